"""Merged enumeration: walk the networks, and join the paths that reach a node with one value."""

import functools
import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from jaxbound._bracket.bounds import Work
from jaxbound._core.numerics import Counts, Floats, margins
from jaxbound._core.numerics.log_space import log_down, log_up
from jaxbound._testing.contingency.network import Network, Stage, ranked

# In units of work: a stage, an atom along an edge, one along a filling, and a new exact value.
_STAGE_COST, _PAIR_COST, _ATOM_COST, _KEY_COST = 2e4, 0.15, 1.5, 25.0
_MOST_ATOMS, _MOST_KEYS = 2**24, 2**19
# A larger count is not split into primes, so it ties only with itself.
_MOST_FACTORED, _DIGIT_BITS, _MOST_DIGITS = 128, 52, 512
_UNDERFLOW = 1e-280


class Stratum(NamedTuple):
    """A network, and the observed tables that have it for their law, of shape (copies, r, c)."""

    network: Network
    tables: Counts


class _Keys:
    """Whole numbers that add up as the terms do. Two tables with one total of them tie exactly."""

    def __init__(self, strata: Sequence[Stratum]) -> None:
        self._statistic = strata[0].network.statistic
        self._digits: dict[str, int] = {}
        self._logarithm = functools.cache(self._logarithm_of)
        self._unit = 1
        if self._statistic == "pearson":
            for network, _ in strata:
                sides = network.rows.tolist(), [stage.total for stage in network.stages]
                self._unit = math.lcm(self._unit, math.prod(math.lcm(*side) for side in sides))

    def of(self, network: Network, counts: Counts, total: int) -> Any:
        """Take fillings of a column with this total, a row each."""
        if self._statistic == "pearson":
            scale = Fraction(self._unit * int(network.rows.sum()), total)
            # Left to itself, NumPy would make floats of a list with a number just past 2⁶³.
            factors = np.array([int(scale / row) for row in network.rows.tolist()], object)
            return counts.astype(object) ** 2 @ factors
        distinct, places = np.unique(counts, return_inverse=True)
        logs = np.array([*map(self._logarithm, distinct.tolist())], object)[places].sum(axis=1)
        # Until a table is whole, its value also depends on the draws that each mean has had.
        kinds = np.unique(network.means[:, 0], return_inverse=True)[1].tolist()
        return logs + counts.astype(object) @ [self._digit(f"mean {kind}") for kind in kinds]

    def _logarithm_of(self, count: int) -> int:
        """Return the powers of each prime in count^count, or in count!, as one number's digits."""
        if count > _MOST_FACTORED:
            return self._digit(f"count {count}")
        number, found = count**count if self._statistic == "kl" else math.factorial(count), 0
        for factor in range(2, count + 1):
            while number % factor == 0:
                number, found = number // factor, found + self._digit(f"prime {factor}")
        return found

    def _digit(self, name: str) -> int:
        return 1 << _DIGIT_BITS * self._digits.setdefault(name, len(self._digits))


def enumerated(
    strata: Sequence[Stratum], below: float, above: float, useless: float, work: Work
) -> tuple[float, float]:
    """Bound ln P{S ≥ S at the tables}, whose computed value is between `below` and `above`.

    A path leaves the walk once its side of those is sure. The least likely are given up when the
    work is short, and then count only in the upper bound. The walk ends if they reach `useless`.
    """
    steps = sum(len(network.stages) * len(tables) for network, tables in strata)
    counts = np.concatenate([stage.counts.ravel() for each, _ in strata for stage in each.stages])
    if np.unique(counts).size > _MOST_DIGITS or not work.spend(_STAGE_COST * steps):
        return -math.inf, 0.0
    exact, ranges = _Keys(strata), [_ranges(network) for network, _ in strata]
    # What the later tables can add. Taking a huge range off a total would lose the small ones.
    each_range = np.repeat([ends[0] for ends in ranges], [len(each.tables) for each in strata], 0)
    later = [np.zeros((2, 1)), *np.cumsum(each_range[:0:-1], axis=0)]
    atoms, values, keys = sparse.csr_array(np.ones((1, 1))), np.zeros(1), np.zeros(1, object)
    own, beyond, lost, log_error = 0, 0.0, 0.0, 0.0
    for (network, tables), ends in zip(strata, ranges, strict=True):
        chances, _, error = network.chances()
        fillings = [exact.of(network, stage.counts, stage.total) for stage in network.stages]
        for j, stage in enumerate(network.stages):
            own += exact.of(network, tables[:, :, j], stage.total).sum()
        for _ in tables:
            to_come, log_error = later.pop(), log_error + error
            for stage, chance, filling, ahead in zip(
                network.stages, chances, fillings, ends[1:], strict=True
            ):
                if not atoms.nnz:
                    break
                allowed, steps = work.left / min(steps, 2 + steps / 3), steps - 1
                lost += _thin(atoms, stage, allowed, work)
                log_error += 4 * margins.ROUNDOFF * (atoms.nnz + chance.size)
                taken = lost < useless and _step(atoms, values, keys, stage, chance, filling, work)
                if not taken:
                    return -math.inf, 0.0
                atoms, values, keys = taken
                node = np.repeat(np.arange(atoms.shape[0]), np.diff(atoms.indptr))
                least, most = values[atoms.indices] + (ahead + to_come)[:, node]
                beyond += float(atoms.data[least > above].sum())
                atoms.data[(least > above) | (most < below)] = 0
                log_error += 4 * margins.ROUNDOFF * atoms.nnz
                atoms.eliminate_zeros()
    ties = float(atoms.data[keys[atoms.indices] == own].sum())
    lower, upper = beyond + ties - _UNDERFLOW, beyond + float(atoms.data.sum()) + lost + _UNDERFLOW
    log_lower = log_down(math.log(lower) - log_error) if lower > 0 else -math.inf
    return log_lower, log_up(math.log(upper) + log_error)


def _ranges(network: Network) -> list[Floats]:
    """Return the least and the most that paths add from each node, at each stage and at the end."""
    found = [np.zeros((2, 1))]
    for stage in reversed(network.stages):
        least, most = stage.values[stage.filling] + found[-1][:, stage.child]
        ends = np.minimum.reduceat(least, stage.starts), np.maximum.reduceat(most, stage.starts)
        found.append(np.array(ends))
    return found[::-1]


def _thin(atoms: sparse.csr_array, stage: Stage, allowed: float, work: Work) -> float:
    """Give up the atoms that have the least mass for their work, and return that mass."""
    edges = np.diff(stage.starts, append=stage.child.size)
    fillings = np.minimum(edges, stage.values.size)
    costs = np.repeat(_PAIR_COST * edges + _ATOM_COST * fillings, np.diff(atoms.indptr))
    allowed, lost = min(allowed, _ATOM_COST * _MOST_ATOMS), 0.0
    if costs.sum() > allowed:
        order = np.argsort(-atoms.data / costs)
        given_up = order[np.cumsum(costs[order]) > allowed]
        lost = float(atoms.data[given_up].sum())
        atoms.data[given_up] = costs[given_up] = 0
        atoms.eliminate_zeros()
    work.spend(min(float(costs.sum()), work.left))
    return lost


def _step(
    atoms: sparse.csr_array,
    values: Floats,
    keys: Any,
    stage: Stage,
    chance: Floats,
    filling_keys: Any,
    work: Work,
) -> tuple[sparse.csr_array, Floats, Any] | None:
    """Take the atoms, a row for each node and a column for each value, along a stage's edges."""
    fillings = stage.values.size
    is_used = np.diff(atoms.indptr)[stage.parent] > 0
    moves, move = ranked(
        (stage.parent * fillings + stage.filling)[is_used], atoms.shape[0] * fillings
    )
    moved = atoms[moves // fillings]
    codes = moved.indices * np.int64(fillings) + np.repeat(moves % fillings, np.diff(moved.indptr))
    sums, place = ranked(codes, values.size * fillings)
    if sums.size > _MOST_KEYS or not work.spend(_KEY_COST * sums.size):
        return None
    before, added = np.divmod(sums, fillings)
    known: dict[int, int] = {}
    new_keys = (keys[before] + filling_keys[added]).tolist()
    merged = np.array([known.setdefault(key, len(known)) for key in new_keys], np.int64)
    new_values = np.empty(len(known))
    new_values[merged] = values[before] + stage.values[added]
    moved = sparse.csr_array((moved.data, merged[place], moved.indptr), (moves.size, len(known)))
    shape = int(stage.child.max()) + 1, moves.size
    edges = sparse.csr_array((chance[is_used], (stage.child[is_used], move)), shape)
    return edges @ moved, new_values, np.array([*known], object)
