"""Vectorised work on the host, a few rows at a time, so that it stays in the processor's cache."""

from collections.abc import Callable
from typing import Any

import numpy as np

from jaxbound._core.numerics import Floats

_VALUES_AT_ONCE = 2**16


def in_blocks(answer: Callable[..., Floats], width: int, *columns: Floats) -> Floats:
    """Join `answer(*columns)` over runs of rows. It holds about `width` values for each row."""
    size = max(_VALUES_AT_ONCE // width, 1)
    starts = range(0, max(len(columns[0]), 1), size)
    return np.concatenate([answer(*(each[at : at + size] for each in columns)) for at in starts])


def along_the_longer_axis(table: Any) -> Floats:
    """Lay out floats so that NumPy's loops are long, which is faster where rows are short."""
    return np.asarray(table, float, order="F" if len(table) > table.shape[1] else "C")


def row_sums(table: Any) -> Any:
    """Sum whole numbers or flags. Over short rows, `sum` takes several times as long."""
    return np.einsum("ij->i", table, dtype=np.int64 if table.dtype == bool else None)
