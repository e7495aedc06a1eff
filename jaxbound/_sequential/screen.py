"""Guess at the p-values of many windows at once, so that only those that come near are proved.

Nothing here needs trust: a wrong guess costs a test's time, or delays an alarm.
A row of `weights` is the pmf, or of two samples their pooled counts.
"""

import functools

import numpy as np
from scipy import special

from jaxbound._core.numerics import Counts, Flags, Floats
from jaxbound._testing.ladder import FEW_DRAWS, FEWEST_SPARSE

# A window is tested if its p-value is guessed to be within so many nats of its risk.
_SLACK = 3.0
# A rung of the ladder has about exp(−this) of the risk.
_PRICE_OF_A_RUNG = 1.5
_LOG_MEANS = np.linspace(-30, 6, 721)
_TINY = 1e-300


def near(counts: Floats, weights: Floats, risks: Floats, samples: int) -> Counts:
    """Return the rows whose test may alarm."""
    means, fraction = expected(counts, weights, samples)
    levels = -np.log(risks) - _SLACK
    # Pearson's sum needs no logarithm and is above Σφ, which is about −ln p at the least.
    gaps = counts - means
    with np.errstate(over="ignore"):
        pearson = np.einsum("ly,ly->l", gaps, gaps / (means + _TINY)) / (1 - fraction[:, 0])
    if not (rows := np.flatnonzero(pearson >= levels)).size:
        return rows
    weights = weights if len(weights) == 1 else weights[rows]
    return rows[surprise(counts[rows], weights, samples) >= levels[rows]]


def surprise(counts: Floats, weights: Floats, samples: int) -> Floats:
    """Guess at −ln p for each row."""
    means, fraction = expected(counts, weights, samples)
    is_rare = (means > 0) & (means < 1)
    is_sparse = is_rare.sum(axis=1) >= FEWEST_SPARSE
    # Too little is known of the sum of many rare symbols' terms, so the rungs speak for those.
    found = _of_terms(counts, means, fraction, ~(is_rare & is_sparse[:, None]))
    if is_sparse.any():
        rungs = _of_rungs(counts[is_sparse], means[is_sparse], fraction[is_sparse])
        found[is_sparse] = np.maximum(found[is_sparse], rungs) - _PRICE_OF_A_RUNG
    return found


def may_be_large(counts: Floats, weights: Floats, risks: Floats, samples: int, tv: float) -> Flags:
    """Say where the change is far enough above a total variation that this might be proved."""
    means, fraction = expected(counts, weights, samples)
    size = counts.sum(axis=1) * (1 - fraction[:, 0])
    excess = np.abs(counts - means).sum(axis=1) / (2 * size) - tv
    return excess > np.sqrt(-np.log(risks) * tv * (1 - tv) / (2 * size))


def terms(counts: Floats, means: Floats, fraction: Floats) -> Floats:
    """Return each symbol's φ, with that of the earlier sample if the window is a fraction."""
    found = special.kl_div(counts, means)
    if np.any(fraction):
        pooled = means / fraction
        found += special.kl_div(np.maximum(np.rint(pooled) - counts, 0), pooled - means)
    return found


def expected(counts: Floats, weights: Floats, samples: int) -> tuple[Floats, Floats]:
    """Return the expected counts, and the window's fraction of two samples, which is 0 of one."""
    scale = (np.einsum("ly->l", counts) / np.einsum("ly->l", weights))[:, None]
    return weights * scale, scale * (samples - 1)


def _of_terms(counts: Floats, means: Floats, fraction: Floats, is_counted: Flags) -> Floats:
    """Take Σφ for a shifted gamma variable with its mean and variance, as a χ² is."""
    total = np.where(is_counted, terms(counts, means, fraction), 0).sum(axis=1)
    spread = fraction * (1 - fraction)
    logs = np.log(means * is_counted * ((1 - fraction) / (1 - spread)) + _TINY)
    place = np.maximum((logs - _LOG_MEANS[0]) / (_LOG_MEANS[1] - _LOG_MEANS[0]) + 0.5, 0)
    mean, variance = (each.take(place.astype(int), mode="clip").sum(axis=1) for each in _moments())
    # The counts have a fixed sum, which takes one degree of freedom.
    mean, shape = np.maximum(mean - 0.5, 0), np.maximum(variance - 0.5, 0.5)
    x = np.clip(total - mean + shape, shape, 1 / _TINY)
    return x - shape * np.log(x) + special.gammaln(shape) + np.log(x - shape + 1 + np.sqrt(shape))


@functools.cache
def _moments() -> tuple[Floats, Floats]:
    """Tabulate the mean and the variance of a Poisson count's φ."""
    x, means = np.arange(600.0)[:, None], np.exp(_LOG_MEANS)
    with np.errstate(under="ignore"):
        masses, phi = (
            np.exp(x * _LOG_MEANS - means - special.gammaln(x + 1)),
            special.kl_div(x, means),
        )
        mean = (masses * phi).sum(axis=0)
        return mean, (masses * (phi - mean) ** 2).sum(axis=0)


def _of_rungs(counts: Floats, means: Floats, fraction: Floats) -> Floats:
    """Guess at the ladder's best rung: its groups, its collisions, or the rarest symbols."""
    n = counts.sum(axis=1, keepdims=True)
    # The rows are in nearly one order, so each is then quickly sorted.
    common = np.argsort(-means[-1])
    order = common[np.argsort(-means[:, common], axis=1, kind="stable")]
    counts, means = (np.take_along_axis(each, order, axis=1) for each in (counts, means))
    starts_kind = np.diff(means, axis=1, prepend=np.inf) < 0
    row, place = np.nonzero(starts_kind)
    got, due = (np.cumsum(each[:, ::-1], axis=1)[:, ::-1][row, place] for each in (counts, means))
    found = np.zeros(len(counts))
    rarest = terms(got, due, fraction[row, 0]) * (got > due)
    np.maximum.at(found, row, rarest - _PRICE_OF_A_RUNG)

    before = np.zeros_like(means)
    before[row, place] = np.maximum(n[row, 0] - due, 0)
    before = np.maximum.accumulate(before, axis=1)
    for size in np.maximum([n / 16, n / 256, 0 * n], FEW_DRAWS):
        is_new = (means >= size) | (np.diff(np.floor(before / size), axis=1, prepend=-1) > 0)
        group = np.cumsum(is_new, axis=1) - 1
        width = int(group[:, -1].max()) + 1
        group += width * np.arange(len(group))[:, None]
        sums = (np.bincount(group.ravel(), x.ravel(), width * len(x)) for x in (counts, means))
        seen, due = (np.asarray(each, float).reshape(-1, width) for each in sums)
        found = np.maximum(found, _of_terms(seen, due, fraction, due > 0))
    return np.maximum(found, _of_collisions(counts, means, fraction))


def _of_collisions(counts: Floats, means: Floats, fraction: Floats) -> Floats:
    """Take the pairs of equal draws for a Poisson count of clumps, by Bennett's inequality."""
    x, means = (each * (means < FEW_DRAWS) for each in (counts, means))
    pairs = means * np.maximum(means - fraction, 0) / 2
    # Less its regression on the counts, which have a fixed sum.
    slope = np.maximum(means - fraction, 0)
    excess = (x * (x - 1) / 2 - pairs - slope * (x - means)).sum(axis=1)
    variance = pairs.sum(axis=1) * (1 - fraction[:, 0]) ** 2 + 1e-12
    clump = 1 + 4 * (pairs * slope).sum(axis=1) / (pairs.sum(axis=1) + 1e-12)
    clumps = variance / clump**2
    return special.kl_div(clumps + np.maximum(excess, 0) / clump, clumps)
