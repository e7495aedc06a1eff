"""How a table is dealt out as the links of a chain, each of which has an exact test."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from jaxbound._core.numerics import Counts
from jaxbound._testing import two_symbols
from jaxbound._testing.contingency import reach, terms

# Rows with fewer draws for each column are sparse. So many of the first are tested together as
# the transform takes at this cost.
_SPARSE, _HEAD_COST = 4, 1.2e5
# For each degree of the chain: the least product of the variances of a piece's 1, 2 or 3 columns.
_LEAST_VARIANCES = np.array([36.0, 9.0, 9.0])
_MOST_TO_SPLIT, _LARGE_MEAN = 2**14, 8


class Link(NamedTuple):
    """A table to test given its margins, or a pair's two counts as one column.

    Attributes:
        degrees: Its weight in the chain. A stratum's margins fix the sum over its links.
    """

    table: Counts
    degrees: int


def links_of(table: Counts, statistic: str, whole: int) -> Iterator[Link]:
    """Take the rows by falling total, and equal ones in order. The chain has `whole` degrees."""
    if table.shape[1] == 1:
        yield Link(table, 1)
        return
    # The fewer and the larger the rows, the less their atoms cost.
    table = max(table, table.T, key=lambda each: (-len(each), sorted(each.sum(axis=1).tolist())))
    table = table[np.argsort(-table.sum(axis=1), kind="stable")]
    head, before, degrees = _head(table), np.cumsum(table, axis=0), _degrees(table, statistic)
    if head > 2:
        yield Link(table[:head], sum(degrees[1:head]))
    for i in range(head if head > 2 else 1, len(table)):
        yield from _pieces(np.array([table[i], before[i - 1]]), degrees[i], whole)


def _degrees(table: Counts, statistic: str) -> list[int]:
    """Give each row the degrees of a χ² that varies as much as its part of the statistic does.

    That is c − 1 for large counts. A sparse row tells less, and would drown the others.
    """
    columns, copies = np.unique(table.sum(axis=0), return_counts=True)
    count, found = np.arange(3 * _LARGE_MEAN + 8), []
    for total in table.sum(axis=1).tolist():
        mean = columns * (total / table.sum(dtype=float))
        is_small = mean < _LARGE_MEAN
        small = mean[is_small, None]
        mass = copies[is_small, None] * np.exp(terms.log_mass(count, small))
        gap = terms.term(statistic, count, small)
        gap -= (np.vecdot(mass, gap) / copies[is_small])[:, None]
        # The row's total is given, which takes out what moves with it.
        variance = np.sum(mass * gap**2) - np.sum(mass * gap * count) ** 2 / total
        share = min((2 * variance + copies[~is_small].sum()) / copies.sum(), 1.0)
        found.append(max(round(share * (table.shape[1] - 1)), 1))
    return found


def _head(table: Counts) -> int:
    """Say how many rows go first, together. Two sparse rows alone would have heavy atoms."""
    totals, head, c = table.sum(axis=1).tolist(), 2, table.shape[1]
    while totals[1] < _SPARSE * c and head + 1 < len(table):
        if reach.transform_cost(totals[head::-1], c) > _HEAD_COST:
            break
        head += 1
    return head


def _pieces(rows: Counts, degrees: int, whole: int) -> Iterator[Link]:
    """Deal the largest columns of two rows first, in the fewest at a time whose atoms are light.

    A small piece is summed exactly, and far sooner than the whole link is bracketed. Its atoms
    make its p-value a little too large, which a chain of many degrees can afford less.
    """
    rows = rows[:, np.argsort(-rows.sum(axis=0), kind="stable")]
    while 0 < (size := _piece_size(rows, whole)) < degrees:
        yield Link(np.column_stack([rows[:, :size], rows[:, size:].sum(axis=1)]), size)
        rows, degrees = rows[:, size:], degrees - size
    yield Link(rows, degrees)


def _piece_size(rows: Counts, degrees: int) -> int:
    """Return the fewest columns that make a light piece and leave a light rest, or else 0."""
    pooled, total, most = rows.sum(axis=0), rows.sum(), _LEAST_VARIANCES.size
    if not 0 < total <= two_symbols.MOST_DRAWS or degrees > _MOST_TO_SPLIT:
        return 0
    later = np.cumsum(pooled[::-1])[::-1]
    variances = np.prod(rows.sum(axis=1) / total) * pooled * (1 - pooled / np.maximum(later, 1))

    def is_light(some: np.ndarray) -> bool:
        return some.size > most or np.prod(some) >= _LEAST_VARIANCES[some.size - 1] * degrees

    sizes = range(1, min(most, pooled.size - 2) + 1)
    return next((k for k in sizes if is_light(variances[:k]) and is_light(variances[k:-1])), 0)
