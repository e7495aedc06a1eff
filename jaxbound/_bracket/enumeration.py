"""Enumeration: list the atoms of S for each half of the symbols, and meet in the middle."""

import functools
import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from jaxbound._bracket.bounds import WORK_LIMIT, Bounds, Work
from jaxbound._bracket.search import Search
from jaxbound._bracket.ties import ExactValues, Parents
from jaxbound._bracket.tree import build_tree, interleaved
from jaxbound._bracket.windows import Leaves, leaves_of, place_windows, proved_windows, rough_widths
from jaxbound._core.laws.model import Model
from jaxbound._core.numerics import Counts, Floats, deviance, log_space, margins
from jaxbound._core.numerics.blocks import with_ranges

_MOST_ATOMS = 2**23
_ATOM_COST, _NODE_COST, _LOOKUP_COST = 10, 4000, 2
# What an attempt leaves out is so many nats below the tail. Finding an atom takes the fewer.
_SPARE_LEVEL, _SPARE_FOR_AN_ATOM = 25, 14
_MOST_ATTEMPTS = 10
# Values that agree in all but these last bits are one atom.
_MERGED_BITS = 10
# Comparing near ties exactly may take so many times the work limit.
_TIES_EFFORT = 2


class _Atoms(NamedTuple):
    """The outcomes of some symbols, sorted by their total count and then by their part of S."""

    draws: Counts
    value: Floats
    log_mass: Floats
    log_error: float


def _level(search: Search, attempt: int) -> float:
    return search.level + (_SPARE_LEVEL if attempt or search.t_is_given else _SPARE_FOR_AN_ATOM)


def cost(model: Model, search: Search) -> float:
    """Predict the work from the number of atoms in the larger half."""
    law = model.law
    widths = rough_widths(law.mean, law.trials(law.mean), _level(search, 0) + math.log(4 * law.k))

    def log_outcomes(symbols: Counts) -> float:
        return deviance.log_outcome_count(symbols.size + 1, law.n)

    def log_atoms(symbols: Counts) -> float:
        # Equal symbols give multisets, and those are no more than the partitions of N.
        place = np.arange(symbols.size) - np.searchsorted(symbols, symbols)
        multisets = np.log((widths[symbols] + place) / (place + 1)).sum()
        partitions = math.pi * math.sqrt(2 / 3 * law.n * np.count_nonzero(place == 0)) - 2
        return min(multisets, log_outcomes(symbols), max(partitions, 0))

    every = law.symbols
    log_pairs = min(log_atoms(every[::4]) + log_atoms(every[2::4]), log_outcomes(every[::2]))
    lookups = math.exp(min(log_atoms(every[1::2]), 100)) * search.lookups
    pairs = math.exp(min(log_pairs, 100))
    return 2 * _ATOM_COST * pairs + _LOOKUP_COST * lookups + _NODE_COST * law.copies.size


def attempts(model: Model, search: Search, work: Work) -> Iterator[Bounds]:
    """Yield bounds that leave out less and less, until nothing is left out or the work is spent."""
    law, effort = model.law, work.left / WORK_LIMIT
    tree, last_level = build_tree(law, interleaved), 0.0
    for attempt in range(_MOST_ATTEMPTS):
        level = _level(search, attempt)
        if level <= last_level + 1:
            return
        last_level = level
        windows = proved_windows(tree, law, place_windows(tree, law, level))
        if windows is None:
            return
        size = windows.entries(law)
        if size > _MOST_ATOMS or not work.spend(_ATOM_COST * size + _NODE_COST * tree.mean.size):
            return
        leaves = leaves_of(model, windows)
        atoms = [
            _Atoms(leaves.draws[part], leaves.terms[part], leaves.log_mass[part], 0.0)
            for part in map(slice, leaves.starts, [*leaves.starts[1:], None])
        ]
        parents = []
        for nodes, left, right in tree.rounds[:-1]:
            for lo, hi, a, b in zip(windows.lo[nodes], windows.hi[nodes], left, right, strict=True):
                joined = _join(atoms, a, b, (lo, hi), work)
                if joined is None:
                    return
                atoms.append(joined[0])
                parents.append(joined[1])

        _, (a,), (b,) = tree.rounds[-1]
        a, b = sorted((int(a), int(b)), key=lambda half: atoms[half].draws.size)
        few, many = atoms[a], atoms[b]
        stepped = search.t_is_given or work.spend(_LOOKUP_COST * search.lookups * few.draws.size)
        known = leaves, [each.log_mass for each in atoms], parents, Work(_TIES_EFFORT * effort)
        exact = functools.partial(ExactValues(model.statistic, *known).at_least, (a, b))
        yield _meet(few, many, leaves, windows.log_outside, exact)._replace(stepped=stepped)
        if windows.log_outside == -math.inf:
            return


def _join(
    atoms: list[_Atoms], left: int, right: int, window: tuple[int, int], work: Work
) -> tuple[_Atoms, Parents] | None:
    """Pair the atoms whose counts sum to within the window, or give up if they are too many."""
    a, b, (lo, hi) = atoms[left], atoms[right], window
    first = np.searchsorted(b.draws, lo - a.draws)
    partners = np.searchsorted(b.draws, hi - a.draws, "right") - first
    pairs = int(partners.sum())
    if pairs > _MOST_ATOMS or not work.spend(_ATOM_COST * pairs):
        return None
    i, j, ends, offsets = with_ranges(first, partners)
    count, value = a.draws[i] + b.draws[j], a.value[i] + b.value[j]
    # Two sorts, of which the second is by radix, take half the time of `lexsort`.
    order = np.argsort(value)
    narrow = (count[order] - lo).astype(np.min_scalar_type(hi - lo))
    order = order[np.argsort(narrow, kind="stable")]
    count, value, log_mass = count[order], value[order], (a.log_mass[i] + b.log_mass[j])[order]

    new = np.diff(count, prepend=-1) | np.diff(value.view(np.int64) >> _MERGED_BITS, prepend=-1)
    starts = np.flatnonzero(new)
    log_error = a.log_error + b.log_error + _summing_error(log_mass, starts)
    found = _Atoms(count[starts], value[starts], np.logaddexp.reduceat(log_mass, starts), log_error)
    return found, Parents(int(left), int(right), ends, offsets, order, np.append(starts, pairs))


def _summing_error(log_mass: Floats, starts: Counts) -> float:
    """Bound the error of adding up, one by one, each run of these probabilities."""
    longest = np.diff(starts, append=log_mass.size).max()
    return float(8 * margins.ROUNDOFF * (longest + 2) * (np.abs(log_mass).max() + 20))


def _meet(
    few: _Atoms,
    many: _Atoms,
    leaves: Leaves,
    log_outside: float,
    exact: Callable[..., float | None],
) -> Bounds:
    starts = np.flatnonzero(np.diff(many.draws, prepend=-1))
    ends = np.append(starts[1:], many.draws.size)
    log_beyond = np.append(many.log_mass, -np.inf)
    for start, end in zip(starts[ends > starts + 1], ends[ends > starts + 1], strict=True):
        log_beyond[start:end] = np.logaddexp.accumulate(many.log_mass[start:end][::-1])[::-1]
    log_error = few.log_error + many.log_error + _summing_error(many.log_mass, starts)
    log_error += leaves.log_error + _summing_error(few.log_mass, starts[:1])

    # NumPy sorts complex numbers by their real and then their imaginary parts.
    keys = many.draws + 1j * many.value
    needed, value = leaves.law.n - few.draws[::-1], few.value[::-1]
    log_mass = few.log_mass[::-1] + leaves.law.log_normaliser
    last = np.searchsorted(many.draws, needed, "right")

    @functools.lru_cache(maxsize=2)
    def first_above(t: float) -> Counts:
        return np.searchsorted(keys, needed + 1j * (t - value), "right")

    def log_tail(t: float) -> float:
        first = first_above(t)
        return log_space.log_sum((log_mass + log_beyond[first])[first < last])

    def at_least(counts: Counts, below: float, t: float) -> tuple[float, float] | None:
        partners = first_above(t) - first_above(below)
        if not 0 < partners.sum() <= _MOST_ATOMS:
            return None
        i, j, _, _ = with_ranges(first_above(below), partners)
        logs = log_mass[i] + many.log_mass[j]
        if (log_ties := exact((needed.size - 1 - i, j), logs, counts)) is None:
            return None
        found, error = float(np.logaddexp(log_tail(t), log_ties)), log_error + margins.TIES_MARGIN
        log_lost = np.logaddexp(log_outside, logs.max() + math.log(margins.UNDERFLOW_MARGIN) + 60)
        return log_space.log_down(found - error), log_space.log_add_up(found + error, log_lost)

    return Bounds(
        lambda t: log_space.log_down(log_tail(t) - log_error),
        lambda t: log_space.log_add_up(log_tail(t) + log_error, log_outside),
        size=needed.size,
        at_least=at_least,
    )
