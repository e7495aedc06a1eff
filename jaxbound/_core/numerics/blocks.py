"""Vectorised work on the host, a few rows at a time, so that it stays in the processor's cache."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from jaxbound._core.numerics import Counts, Floats

_VALUES_AT_ONCE = 2**16
# Rows that are taken together can share work, so a run of them is long.
_LONGEST_RUN = 2**16


def in_blocks(answer: Callable[..., Floats], width: int, *columns: Floats) -> Floats:
    """Join `answer(*columns)` over runs of rows. It holds about `width` values for each row."""
    size = max(_VALUES_AT_ONCE // width, 1)
    if len(columns[0]) <= size:
        return answer(*columns)
    starts = range(0, len(columns[0]), size)
    return np.concatenate([answer(*(each[at : at + size] for each in columns)) for at in starts])


def in_runs(answer: Callable[[slice], dict[str, Any]], count: int) -> dict[str, Any]:
    """Join the fields that `answer` gives for runs of rows, holding only one run's work at once."""
    if count <= _LONGEST_RUN:
        return answer(slice(None))
    size = math.ceil(count / math.ceil(count / _LONGEST_RUN))
    joined: dict[str, Any] = {}
    for start in range(0, count, size):
        for name, values in answer(run := slice(start, start + size)).items():
            if name not in joined:
                joined[name] = np.empty((count, *values.shape[1:]), values.dtype)
            joined[name][run] = values
    return joined


def along_the_longer_axis(table: Any) -> Floats:
    """Lay out floats so that NumPy's loops are long, which is faster where rows are short."""
    return np.asarray(table, float, order="F" if len(table) > table.shape[1] else "C")


def with_ranges(first: Counts, sizes: Counts) -> tuple[Counts, Counts, Counts, Counts]:
    """Pair each place with so many numbers from `first` on, and list the pairs end to end.

    Also return where each place's pairs end in that list, and how far they lie above its numbers.
    """
    places, ends = np.repeat(np.arange(first.size), sizes), np.cumsum(sizes)
    offsets = ends - sizes - first
    return places, np.arange(places.size) - offsets[places], ends, offsets


def row_sums(table: Any) -> Any:
    """Sum whole numbers or flags. Over short rows, `sum` takes several times as long."""
    return np.einsum("ij->i", table, dtype=np.int64 if table.dtype == bool else None)
