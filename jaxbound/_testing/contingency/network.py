"""Every table with some margins, as the paths through a network with a stage for each column.

A node holds what is left of each row's total. Rows that the statistic treats alike are sorted
there, so that one path stands for many tables.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from jaxbound._bracket.bounds import WORK_LIMIT, Work
from jaxbound._core.numerics import Complexes, Counts, Floats, margins
from jaxbound._core.numerics.blocks import with_ranges
from jaxbound._core.numerics.deviance import log_outcome_count
from jaxbound._testing.contingency import terms
from jaxbound._testing.contingency.product import Tilted, repeated

# With more draws, the terms about a common mean would be too large to keep their digits.
_MOST_DRAWS_TO_MERGE = 2**12
# In units of work: a cell of a column as it is filled, a row of a stage, and an edge's moment.
_CELL_COST, _ROW_COST, EDGE_COST = 3.0, 2000.0, 0.3
_EDGES_AT_ONCE, _MOST_BRANCHES = 2**17, 2**15
_SAMPLED_NODES = 16


class Stage(NamedTuple):
    """The edges of one column, sorted by the nodes that they leave.

    Attributes:
        starts: Where each node's edges begin.
        filling: Each edge's place in `counts` and `values`.
        counts: The distinct ways to fill the column, of shape (fillings, r).
        total: The column's.
    """

    starts: Counts
    parent: Counts
    child: Counts
    filling: Counts
    log_weight: Floats
    counts: Counts
    values: Floats
    total: int


class Network(NamedTuple):
    """A stratum's law. Its values are S plus a constant, which `value_of` has too."""

    stages: list[Stage]
    rows: Counts
    means: Floats
    statistic: str

    @property
    def edges(self) -> int:
        return sum(stage.child.size for stage in self.stages)

    def value_of(self, tables: Counts) -> float:
        return float(terms.term(self.statistic, tables, self.means).sum())

    def chances(self, lam: float = 0.0, cap: float = math.inf) -> tuple[list[Floats], float, float]:
        """Tilt the paths. Return each edge's chance from its node, ln(total), and its error."""
        found, ahead, size, summing = [], np.zeros(1), 0.0, 0.0
        for stage in reversed(self.stages):
            gains = lam * np.minimum(stage.values, cap)[stage.filling]
            logs = stage.log_weight + gains + ahead[stage.child]
            top = np.maximum.reduceat(logs, stage.starts)
            chance = np.exp(logs - top[stage.parent])
            total = np.add.reduceat(chance, stage.starts)
            found.append(chance / total[stage.parent])
            ahead = top + np.log(total)
            size += float(np.max(gains + np.abs(stage.log_weight)))
            summing += margins.ROUNDOFF * (chance.size + 64 * size)
        error = terms.rounding(size, self.means.size, int(self.rows.sum())) + summing
        return found[::-1], float(ahead[0]), 2 * error


def network(rows: Counts, columns: Counts, statistic: str, work: Work) -> Network | None:
    """Build it, if the work allows. The rows' totals rise, and the columns are filled in order."""
    log_first = min(log_outcome_count(rows.size, int(columns[0])), np.log1p(rows[:-1]).sum())
    if log_first - math.lgamma(rows.size + 1) > math.log1p(work.left / _CELL_COST):
        # Even with every row alike, the first column would have too many fillings.
        return None
    is_merged = statistic != "pearson" and rows.sum() <= _MOST_DRAWS_TO_MERGE
    kinds = np.zeros_like(rows) if is_merged else np.unique(rows, return_inverse=True)[1]
    means = terms.expected(np.full(rows.size, rows.mean()) if is_merged else rows, columns)
    # With its kind's offset, a count is sorted only among those of its kind.
    offsets = (kinds * (int(rows[-1]) + 1)).astype(np.min_scalar_type(-rows.size * (rows[-1] + 1)))
    nodes = rows[None].astype(offsets.dtype)
    stages: list[Stage] = []
    for total, mean in zip(columns.tolist(), means.T, strict=True):
        # The middle stages are the largest, so an early one must leave as much again.
        if _seems_too_dear(nodes, kinds, total, work, 2 if 2 * len(stages) < columns.size else 1):
            return None
        if not (filled := _fillings(nodes, kinds, total, work)):
            return None
        parent, counts, log_ways = filled
        left, counts = (
            np.sort(each + offsets) - offsets for each in (nodes[parent] - counts, counts)
        )
        (first, child), (distinct, filling) = _distinct(left), _distinct(counts)
        starts, nodes, counts = (
            np.searchsorted(parent, range(len(nodes))),
            left[first],
            counts[distinct].astype(np.int64),
        )
        # Millions of fillings share a few counts.
        places = counts - counts.min(axis=0)
        grid = counts.min(axis=0) + np.arange(places.max() + 1)[:, None]
        log_mass, values = (
            np.take_along_axis(each, places, axis=0).sum(axis=1)
            for each in (terms.log_mass(grid, mean), terms.term(statistic, grid, mean))
        )
        log_weight = log_ways + log_mass[filling]
        stages.append(Stage(starts, parent, child, filling, log_weight, counts, values, total))
    # The two orders of a pair have no totals to meet, and so end at many nodes.
    stages[-1].child[:] = 0
    return Network(stages, rows, means, statistic)


def _seems_too_dear(nodes: Counts, kinds: Counts, total: int, work: Work, times: int) -> bool:
    """Try a few of the nodes, so that a stage which cannot be paid for costs little."""
    if (step := len(nodes) // _SAMPLED_NODES) < 4:
        return False
    sample = Work((work.left / (times * step) + _ROW_COST * kinds.size) / WORK_LIMIT)
    return _fillings(nodes[step // 2 :: step], kinds, total, sample) is None


def _fillings(
    nodes: Counts, kinds: Counts, total: int, work: Work
) -> tuple[Counts, Counts, Floats] | None:
    """Share a column's total among each node's rows, and return how many ways each stands for.

    Rows of one kind that have as much left are twins. Their counts are listed in one order only.
    """
    parent, left = np.arange(len(nodes)), np.full(len(nodes), total)
    counts, log_ways, ties = nodes[:, :0], np.zeros(len(nodes)), np.ones(len(nodes), np.int64)
    later, twins = nodes.sum(axis=1, dtype=np.int64), np.ones(len(nodes), np.int64)
    for i in range(kinds.size):
        later = later - nodes[:, i]
        is_twin = (nodes[:, i] == nodes[:, i - 1]) & (i > 0 and kinds[i] == kinds[i - 1])
        twins = np.where(is_twin, twins + 1, 1)
        lo, hi = np.maximum(left - later[parent], 0), np.minimum(left, nodes[parent, i])
        last = counts[:, -1] if i else hi
        hi = np.where(is_twin[parent], np.minimum(hi, last), hi)
        branches = np.maximum(hi - lo + 1, 0)
        if branches.max() > _MOST_BRANCHES or not work.spend(
            _ROW_COST + _CELL_COST * branches.sum(dtype=float) * (1 + 2 * (i == kinds.size - 1))
        ):
            return None
        at, count, _, _ = with_ranges(lo, branches)
        parent, left = parent[at], left[at] - count
        ties = np.where(is_twin[parent] & (count == last[at]), ties[at] + 1, 1)
        log_ways = log_ways[at] + np.log(twins[parent] / ties)
        counts = np.column_stack([counts[at], count.astype(nodes.dtype)])
    return parent, counts, log_ways


def _distinct(rows: Counts) -> tuple[Counts, Counts]:
    """Do as `distinct_rows` does. Read as numbers, short rows of small counts sort much faster."""
    keys, size = np.zeros(len(rows), np.int64), 1
    for column in rows.T:
        base = int(column.max()) - int(column.min()) + 1
        if size * base >= 2**63:
            keys, size = np.unique(keys, return_inverse=True)[1], len(rows)
        keys, size = keys * base + (column - column.min()), size * base
    distinct, kinds = ranked(keys, size)
    places = np.empty(distinct.size, np.int64)
    places[kinds] = np.arange(len(rows))
    return places, kinds


def ranked(codes: Counts, limit: int) -> tuple[Counts, Any]:
    """Return the distinct codes, below `limit`, and each one's rank. A table may spare the sort."""
    if limit > 8 * codes.size:
        return np.unique(codes, return_inverse=True)
    is_seen = np.zeros(limit, bool)
    is_seen[codes] = True
    return np.flatnonzero(is_seen), (np.cumsum(is_seen) - 1)[codes]


class Paths(NamedTuple):
    """Strata that share a network, as a part of a sum. Each column's value is cut at `cap`."""

    network: Network
    copies: int
    cap: float

    def tilted(self, lam: float, level: float, is_rough: bool = False) -> Tilted:
        stages, (_, log_whole, whole_error) = self.network.stages, self.network.chances()
        chances, log_total, error = self.network.chances(lam, self.cap)
        values = [np.minimum(stage.values, self.cap) for stage in stages]
        largest, edges = sum(each.max() for each in values), self.network.edges

        def of_block(frequencies: Floats) -> Complexes:
            ahead = np.ones((frequencies.size, 1), complex)
            for stage, chance, value in reversed([*zip(stages, chances, values, strict=True)]):
                turns = frequencies[:, None] * value
                phases = np.exp(1j * math.tau * (turns - np.rint(turns)))
                each = phases.take(stage.filling, axis=1) * ahead.take(stage.child, axis=1) * chance
                ahead = np.add.reduceat(each, stage.starts, axis=1)
            return ahead.T

        def moments(frequencies: Floats) -> tuple[Complexes, Floats]:
            blocks = np.array_split(
                frequencies, -(-frequencies.size // max(_EDGES_AT_ONCE // edges, 1))
            )
            errors = margins.ROUNDOFF * (64 * (largest * frequencies + len(stages)) + 8 * edges)
            return repeated(np.hstack([*map(of_block, blocks)]), errors[None], self.copies)

        def log_moment(other: float) -> float:
            _, log_other, other_error = self.network.chances(other, self.cap)
            return self.copies * (log_other - log_whole + other_error + whole_error)

        log_scale, log_error = (
            self.copies * (log_total - log_whole),
            self.copies * (error + whole_error),
        )
        return Tilted(log_scale, log_error, moments, log_moment, EDGE_COST * edges + 50)
