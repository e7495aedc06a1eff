"""Vectorised work on the host, a few rows at a time, so that it stays in the processor's cache."""

from collections.abc import Callable

import numpy as np

from jaxbound._core.numerics import Floats

_VALUES_AT_ONCE = 2**16


def in_blocks(answer: Callable[..., Floats], width: int, *columns: Floats) -> Floats:
    """Join `answer(*columns)` over runs of rows. It holds about `width` values for each row."""
    size = max(_VALUES_AT_ONCE // width, 1)
    starts = range(0, max(len(columns[0]), 1), size)
    return np.concatenate([answer(*(each[at : at + size] for each in columns)) for at in starts])
