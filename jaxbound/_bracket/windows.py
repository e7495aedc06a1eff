"""A window of counts for each node of a tree, the risk of leaving one, and the terms inside."""

import math
from typing import Literal, NamedTuple

import numpy as np

from jaxbound._bracket.tree import Tree
from jaxbound._core.laws.model import CountLaw, Model
from jaxbound._core.numerics import Counts, Flags, Floats, log_space, margins
from jaxbound._core.numerics.deviance import deviance

_NEWTON_STEPS = 6
_DIRECTIONS = np.array([[-1.0], [1.0]])


class Windows(NamedTuple):
    """The counts lo ≤ n ≤ hi of each node, and a bound on ln P{some count is outside}."""

    lo: Counts
    hi: Counts
    log_outside: float

    @property
    def width(self) -> Counts:
        return self.hi - self.lo + 1

    def entries(self, law: CountLaw) -> float:
        """Return how many counts the leaves hold."""
        return float(self.width[: law.copies.size].sum(dtype=np.float64))


class Leaves(NamedTuple):
    """Every count in each kind's window, end to end.

    Attributes:
        gap: The count less its kind's `base`.
        log_error: A bound on the error in the logarithm of any outcome's probability.
        stride: How many counts each entry of a kind stands for. A proof needs 1.
    """

    law: CountLaw
    starts: Counts
    kind: Counts
    draws: Counts
    gap: Floats
    terms: Floats
    log_mass: Floats
    log_error: float
    stride: Counts | Literal[1]


def rough_widths(mean: Floats, n: Floats | int, level: float) -> Floats:
    """Guess the width of the window that a count leaves with probability exp(−level)."""
    mean = np.maximum(mean, margins.LEAST_PROBABILITY)
    spread = np.sqrt(2 * level * mean * np.maximum(1 - mean / n, 0))
    skew = level / (2 + np.log(level + mean) - np.log(mean))
    return np.minimum(np.minimum(mean, spread) + spread + skew, n) + 1


def place_windows(tree: Tree, law: CountLaw, level: float) -> Counts:
    """Choose lo and hi for each node but the root, to leave out about exp(−level), level ≥ 1."""
    (mean, mirrored), n = _lesser_means(tree), law.n
    trials = law.trials(mean)
    level += math.log(2 * tree.copies.sum())
    outside = np.floor(_DIRECTIONS * mean + _reach(mean, trials, level)) * _DIRECTIONS + _DIRECTIONS
    outside += _DIRECTIONS * (_exponent(outside, mean, trials) < level)
    ends = np.clip(outside - _DIRECTIONS, 0, n).astype(np.int64)
    return np.where(mirrored, n - ends[::-1], ends)


def proved_windows(tree: Tree, law: CountLaw, ends: Counts) -> Windows | None:
    """Bound the risk of any ends, and cut off what is impossible. None if they are no windows."""
    (mean, mirrored), n = _lesser_means(tree), law.n
    is_table = isinstance(ends, np.ndarray) and ends.shape == (2, mean.size)
    if not (is_table and ends.dtype == np.int64 and ends.min() >= 0 and ends.max() <= n):
        return None
    outside = np.where(mirrored, n - ends[::-1], ends) + _DIRECTIONS
    exponent = _exponent(outside, mean, law.trials(mean))
    log_outside = log_space.log_sum(np.log(tree.copies[:-1]) - exponent)
    lo, hi = np.append(ends, [[n], [n]], axis=1)
    hi[: law.most.size] = np.minimum(hi[: law.most.size], law.most)
    for nodes, left, right in tree.rounds:
        lo[nodes] = np.maximum(lo[nodes], lo[left] + lo[right])
        hi[nodes] = np.minimum(hi[nodes], hi[left] + hi[right])
    return Windows(lo, hi, log_outside + margins.WINDOW_RISK_MARGIN) if np.all(lo <= hi) else None


def _lesser_means(tree: Tree) -> tuple[Floats, Flags]:
    """Return the finer of each node's mean and that of all others, and whether it is the latter."""
    mean = np.maximum(np.minimum(tree.mean, tree.rest), margins.LEAST_PROBABILITY)
    return mean[:-1], (tree.rest < tree.mean)[:-1]


def _reach(mean: Floats, n: Floats | int, level: float) -> Floats:
    """Return about how far below and above its mean a count's Chernoff exponent is `level`."""
    near = np.stack([n - mean, mean])
    far = near[::-1]
    end = far * (1 - 1e-9)
    # The exponent is convex, so Newton's steps from Bernstein's reach stay on the outer side.
    gap = np.minimum(level / 3 + np.sqrt(level**2 / 9 + 2 * level * near * far / n), end)
    for _ in range(_NEWTON_STEPS):
        grown, shrunk = np.log1p(gap / np.maximum(near, gap * 1e-300)), np.log1p(-gap / far)
        exponent = (near + gap) * grown + (far - gap) * shrunk
        gap = np.clip(gap - (exponent - level) / (grown - shrunk), gap / 1024, end)
    return gap


def _exponent(count: Floats, mean: Floats, n: Floats | int) -> Floats:
    """Bound −ln P{X ≤ count[0]} and −ln P{X ≥ count[1]} from below, for a binomial X."""
    possible = np.clip(count, 0, n)
    gap, rest = possible - mean, n - mean
    exponent = deviance(possible, gap, mean, np.log(mean))
    exponent += deviance(n - possible, -gap, rest, np.log(rest))
    exponent = exponent * (1 - 2 * margins.TERM_ERROR) - 4 * margins.NODE_MEAN_ERROR * np.abs(gap)
    beyond_mean = _DIRECTIONS * gap > margins.NODE_MEAN_ERROR * mean
    return np.where(count != possible, np.inf, np.where(beyond_mean, exponent, 0.0))


def leaves_of(model: Model, windows: Windows, stride: Counts | Literal[1] = 1) -> Leaves:
    law, statistic = model
    width = -(-windows.width[: law.copies.size] // stride)
    starts = np.cumsum(width) - width
    kind = np.repeat(np.arange(width.size), width)
    count = np.arange(kind.size) - starts[kind]
    count = windows.lo[kind] + (count if isinstance(stride, int) else count * stride[kind])
    terms, log_mass = statistic.terms(kind, count), law.log_mass(kind, count)
    sizes = float(law.copies @ (1 - np.minimum.reduceat(log_mass, starts))) + law.log_normaliser
    in_range = 0 <= terms.min() <= terms.max() <= 2.0**500 and math.isfinite(sizes)
    if not (in_range and terms.dtype == log_mass.dtype == np.float64):
        raise ArithmeticError("a law or a statistic has a term that the routes cannot take")
    gap = (count - law.base[kind]).astype(np.float64)
    error = 2 * margins.TERM_ERROR * sizes
    return Leaves(law, starts, kind, count, gap, terms, log_mass, error, stride)
