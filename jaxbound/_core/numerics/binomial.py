"""A proved bound on a binomial's tail, and its inverse.

docs/proofs/proportions.md has the proofs.
"""

from typing import Any

import numpy as np
from scipy import special

from jaxbound._core.numerics import Floats, margins
from jaxbound._core.numerics.deviance import deviance, log_r

_MOST_LEVELS, _MOST_STEPS = 2**12, 50
# So many tails stay in the processor's cache.
_AT_ONCE = 2**14
_LEAST_ODDS = float(np.finfo(np.float64).tiny)


def log_tail(
    count: Floats, n: Any, mean: Floats, rest: Floats, levels: int
) -> tuple[Floats, Floats]:
    """Bound ln P{X ≥ count} from above, for a binomial X of n trials and 0 < mean < count ≤ n.

    `rest` is n − mean. The lesser of the two is taken as exact, and the other may be rounded. The
    bound holds at any even number of `levels`. Also return its slope in the log odds.
    """
    p, others = mean / n, n - count
    gap = np.where(mean < rest, count - mean, rest - others)

    def level(j: int) -> tuple[Floats, Floats]:
        return j * p * np.maximum(others - (j - 1), 0), gap + j * (1 + p)

    above, beside = level(levels + 1)
    ratio = 2 * above / (beside + np.sqrt(beside**2 + 4 * above * (1 + 1 / (levels + 1))))
    for j in range(levels, 0, -1):
        above, beside = level(j)
        ratio = above / (beside + ratio)
    slope = gap + ratio

    phi = deviance(count, gap, mean, np.log(mean)) + deviance(others, -gap, rest, np.log(rest))
    log_mass = log_r(n) - log_r(count) - log_r(others) - phi
    margin = margins.MASS_MARGIN * (1 + phi) + 16 * levels * margins.ROUNDOFF
    bound = log_mass + np.log(count * (rest / n) / slope) + margin
    return np.where(gap > 0, bound, 0.0), slope


def least_share(count: Floats, n: Floats, risk: Floats) -> tuple[Floats, Floats]:
    """Return a p with P{X ≥ count} ≤ risk ≤ ½ rounded down, and 1 − p rounded up.

    It is Clopper and Pearson's lower end, but for rounding. The arguments are vectors.
    """
    share, other_share = np.zeros(len(count)), np.ones(len(count))
    levels = np.where(count > 0, _levels(count, n, risk), 0)
    for depth in np.unique(levels[levels > 0]).tolist():
        alike = np.flatnonzero(levels == depth)
        for at in np.split(alike, range(_AT_ONCE, alike.size, _AT_ONCE)):
            with np.errstate(under="ignore"):
                mean, rest = _search(count[at], n[at], risk[at], depth)
                # The larger of the two was rounded once already.
                share[at] = np.nextafter(np.nextafter(mean, 0) / n[at], 0)
            other_share[at] = np.minimum(np.nextafter(np.nextafter(rest, np.inf) / n[at], 2), 1)
    return share, other_share


def _levels(count: Floats, n: Floats, risk: Floats) -> Floats:
    """Say how deep the fraction must go. It is slowest near the mean of a wide binomial."""
    z, spread = -special.ndtri(risk), np.sqrt(count * (n - count) / n)
    needed = 6 + np.minimum((13 / np.maximum(z, 0.1)) ** 2, (45 * spread) ** (2 / 3))
    return np.minimum(2 ** np.ceil(np.log2(needed)), _MOST_LEVELS).astype(int)


def _first_odds(count: Floats, n: Floats, risk: Floats) -> Floats:
    """Guess from the normal law, bent so that it also suits a count near 0 or n."""
    others, z = n - count + 1, -special.ndtri(risk) / np.sqrt(n + 1)
    fall, rise = z * np.sqrt(others / count), z * np.sqrt(count / others)
    return count / others * np.exp(-fall) / (1 + rise + rise**2 / 3)


def _search(count: Floats, n: Floats, risk: Floats, levels: int) -> tuple[Floats, Floats]:
    """Take Newton's steps in the log odds. Return the last mean that was proved, and n less it."""
    proved_mean, proved_rest = np.zeros_like(n), n.copy()
    at, odds = np.arange(len(n)), _first_odds(count, n, risk)
    allowed = np.log(risk) * (1 + margins.LOG_MARGIN)
    for _ in range(_MOST_STEPS):
        odds = np.maximum(odds, _LEAST_ODDS)
        lesser = n[at] * (np.minimum(odds, 1) / (1 + odds))
        mean, rest = np.where(odds < 1, (lesser, n[at] - lesser), (n[at] - lesser, lesser))
        bound, slope = log_tail(count[at], n[at], mean, rest, levels)
        spare = allowed[at] - bound
        proved = spare >= 0
        proved_mean[at[proved]], proved_rest[at[proved]] = mean[proved], rest[proved]
        # Aim short by the noise of the bound, and by the spacing of the floats.
        short = margins.LOG_MARGIN * (1 - allowed[at]) + 8 * margins.ROUNDOFF * slope
        unsettled = np.where(proved, spare > 3 * short, odds > _LEAST_ODDS)
        at, odds = at[unsettled], (odds * np.exp((spare - short) / slope))[unsettled]
        if not at.size:
            break
    return proved_mean, proved_rest
