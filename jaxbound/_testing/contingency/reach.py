"""Which strata have the exact test, and which the chain. Only their margins have a say."""

import collections
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jaxbound._bracket.bounds import WORK_LIMIT, Work
from jaxbound._core.numerics import Counts
from jaxbound._execution.rows import distinct_rows
from jaxbound._testing.contingency import lattice
from jaxbound._testing.contingency.network import EDGE_COST, Network, network
from jaxbound._testing.contingency.transform import POINT_COST

# The transform is priced for a p-value of about 0.01.
_LEVEL = 11.0
# In units of work, whatever the effort is. The first degrees of freedom are inverted at many
# frequencies. They show most of those to be negligible, so later strata have few.
_REACH, MANY, _FEW, _FIRST_DEGREES = 2.4e8, 512, 32, 12
# A network is not looked for while the transform of one frequency costs less than this.
CHEAP, _NETWORKS_EFFORT, _NETWORK_SHARE = 3000.0, 0.9, 0.15
_LARGE_MEAN = 16

_Totals = tuple[int, ...]


class Alike(NamedTuple):
    """The strata that have the same margins, with rows that rise and the largest column last.

    Attributes:
        tables: Of shape (copies, r, c). A pair's two orders are one column.
        rows: Their totals. A pair's are free, which totals that cannot bind stand for.
        given: The same strata in the order of their labels, which is what the chain follows.
        cost: The work of one frequency.
        network: If one was built.
        has_paths: Whether the moments come from it, and not from the transform.
    """

    tables: Counts
    rows: Counts
    given: list[Counts]
    cost: float
    network: Network | None = None
    has_paths: bool = False

    @property
    def columns(self) -> Counts:
        return self.tables[0].sum(axis=0)

    @property
    def degrees(self) -> int:
        copies, r, c = self.tables.shape
        return copies * (r - 1) * max(c - 1, 1)


def alike_strata(strata: Counts) -> list[Alike]:
    """Drop what is empty, and each stratum whose statistic cannot vary. Group the others."""
    found: dict[tuple[_Totals, _Totals], list[Counts]] = collections.defaultdict(list)
    for run in _runs(np.hstack([strata.sum(axis=2), strata.sum(axis=1)])):
        first = strata[run[0]]
        tables = strata[np.ix_(run, first.any(axis=1), first.any(axis=0))]
        if min(tables.shape[1:]) > 1 and first.sum() > max(tables.shape[1:]):
            rows, columns = _row_totals(tables), _row_totals(tables.mT)
            found[min(rows, columns), max(rows, columns)].append(tables)
    return [_arranged(one, other, given) for (one, other), given in sorted(found.items())]


def _runs(keys: Counts) -> list[Counts]:
    """Return the places of each distinct row."""
    which = distinct_rows(keys)[1]
    return np.split(np.argsort(which, kind="stable"), np.cumsum(np.bincount(which))[:-1])


def _row_totals(tables: Counts) -> _Totals:
    return tuple(sorted(tables[0].sum(axis=1).tolist()))


def _arranged(one: _Totals, other: _Totals, given: list[Counts]) -> Alike:
    cost, _, rows = min(
        (transform_cost(a, len(b)), len(a), a) for a, b in ((one, other), (other, one))
    )
    laid = []
    for each in given:
        tables = each if _row_totals(each) == rows else each.mT
        columns = np.roll(np.argsort(-tables[0].sum(axis=0)), -1)
        laid.append(tables[:, np.argsort(tables[0].sum(axis=1))][:, :, columns])
    return Alike(np.concatenate(laid), np.array(rows), given, cost)


def transform_cost(rows: Sequence[int], columns: int) -> float:
    """Guess the work of one frequency, from the rows' rising totals."""
    lengths = lattice.rough_lengths(np.array(rows, float), _LEVEL)
    points = math.exp(min(np.log(lengths).sum(), 100))
    points += 2 * float(lengths[:-1] @ lengths[1:])
    return columns * (POINT_COST * points + 4 * float(lengths.sum()))


def alike_pairs(pairs: Counts) -> list[Alike]:
    """Group the pairs by their totals. A total of 1 gives one value, whichever way it falls."""
    pairs = pairs.T[pairs.sum(axis=0) > 1]
    runs = [pairs[run, :, None] for run in _runs(pairs.sum(axis=1, keepdims=True)) if run.size]
    runs.sort(key=lambda tables: tables[0].sum())
    return [Alike(each, np.full(2, each[0].sum()), [each], math.inf) for each in runs]


def within_reach(groups: list[Alike], statistic: str) -> tuple[list[Alike], list[Alike]]:
    """Return the groups for the exact test, the cheapest first, and those for the chain."""
    work, priced = Work(_NETWORKS_EFFORT), []
    for group in sorted(groups, key=lambda group: group.cost):
        paths = None
        if group.cost > CHEAP:
            # Building a network is worth only a part of what the transform would take.
            allowed = min(work.left, _NETWORK_SHARE * MANY * group.cost)
            mine = Work(allowed / WORK_LIMIT)
            paths = network(group.rows, group.columns, statistic, mine)
            work.left -= allowed - mine.left
        cost = min(group.cost, EDGE_COST * paths.edges) if paths else group.cost
        priced.append(group._replace(cost=cost, network=paths, has_paths=cost < group.cost))
    exact, chained, left, degrees = [], [], _REACH, 0
    for group in sorted(priced, key=lambda group: group.cost):
        cost = group.cost * (MANY if degrees < _FIRST_DEGREES else _FEW)
        # With large counts the chain is as keen, so the transform gives way while it is narrow.
        cost *= 2 if group.tables[0].mean() >= _LARGE_MEAN else 1
        # Alone, a network can be walked at far less than the cost of its moments.
        if cost <= left or (group.network and len(groups) == 1):
            exact.append(group)
            left, degrees = left - cost, degrees + group.degrees
        else:
            chained.append(group)
    return exact, chained
