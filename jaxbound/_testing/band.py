"""A range for each count, such that all hold together. docs/proofs/testing.md has the proof."""

import math

import numpy as np

from jaxbound._core.numerics import Counts, Flags, Floats, binomial
from jaxbound._core.numerics.margins import LOG_MARGIN, NORMALISING_ERROR
from jaxbound._core.search import bisect, whole_halfway

_OUTWARDS = np.array([[-1.0], [1.0]])
_LEVELS = 64
# A share that underflowed moves its mean, and so any tail, by under a sixteenth of this.
_LOST_MEAN = 2.0**-1020


def count_band(expected: Floats, n: int, delta: float) -> tuple[Counts, Counts]:
    """Return lo and hi with P{lo ≤ counts ≤ hi} ≥ 1 − δ, for N draws with these means.

    Each is a binomial quantile at δ/(2k), or lies just outside it. The means may be off by four
    roundings, as those of a `FitResult` are.
    """
    lo, hi = ends = np.zeros((2, expected.size), np.int64)
    live = expected > 0
    if not live.any():
        return lo, hi
    log_risk = math.log(delta - _LOST_MEAN * expected.size) - math.log(2 * live.sum())
    # Of a count and the count of all others, the one with the smaller mean is known more finely.
    lesser, commonest = expected.copy(), expected.argmax()
    if mirrored := expected[commonest] > n / 2:
        lesser[commonest] = math.fsum(np.delete(expected, commonest))
    means, kind = np.unique(lesser[live], return_inverse=True)
    ends[:, live] = _ends(means, n, log_risk)[:, kind]
    if mirrored:
        ends[:, commonest] = n - ends[::-1, commonest]
    return lo, hi


def _ends(means: Floats, n: int, log_risk: float) -> Floats:
    """Find the lower and upper ends that a binomial count passes with at most this risk, each."""
    # A tail grows as the mean moves towards it. Where the floor counts, the lower end is 0.
    low, high = means * (1 + 2 * NORMALISING_ERROR * _OUTWARDS) + _LOST_MEAN
    # A count is low when the count of all the others is high.
    mean, rest = np.stack([n - low, high]), np.stack([low, n - high])

    def holds(end: Floats) -> Flags:
        with np.errstate(under="ignore", divide="ignore", invalid="ignore"):
            # An end of n needs no proof, so what is found for it is of no account.
            log_tail, _ = binomial.log_tail(np.minimum(end + 1, n), n, mean, rest, _LEVELS)
        return log_tail <= log_risk * (1 + LOG_MARGIN)

    # Bernstein's inequality gives an end to start from, which is checked like any other.
    guess = np.minimum(np.ceil(mean - log_risk + np.sqrt(-2 * log_risk * mean * rest / n)), n)
    outer, inner = np.where(holds(guess), guess, n), np.floor(mean) - 1
    outer, _ = bisect(holds, outer, inner, int(np.max(outer - inner)).bit_length(), whole_halfway)
    return np.stack([n - outer[0], outer[1]])
