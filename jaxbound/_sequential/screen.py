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
_BANDS_AN_OCTAVE, _LEAST_MEAN = 4, 2.0**-20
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
    is_sparse = np.count_nonzero((means > 0) & (means < 1), axis=1) >= FEWEST_SPARSE
    # Too little is known of the sum of many rare symbols' terms, so the rungs speak for those.
    found = _of_terms(counts, means, fraction, (means >= FEW_DRAWS) | ~is_sparse[:, None])
    if is_sparse.any():
        rows = counts[is_sparse], means[is_sparse], fraction[is_sparse]
        rungs = found[is_sparse], _of_rungs(*rows), _of_collisions(*rows)
        found[is_sparse] = np.max(rungs, axis=0) - _PRICE_OF_A_RUNG
    return found


def may_be_large(counts: Floats, weights: Floats, risks: Floats, samples: int, tv: float) -> Flags:
    """Say where the change is far enough above a total variation that this might be proved."""
    means, fraction = expected(counts, weights, samples)
    n = counts.sum(axis=1, keepdims=True)
    size, shares = n * (1 - fraction), np.array([counts, means]) / n
    gaps = (counts - means) / size

    def reach(shares: Floats) -> Floats:
        """Return 70% of the deviations that the risk asks for, on the steadier side."""
        variance = np.maximum(shares * (1 - shares), 0).min(axis=0)
        return np.sqrt(-np.log(risks)[:, None] * variance / size)

    # The interval's lower end is the better of one for all symbols and a sum over single ones.
    commonest = np.maximum(shares.max(axis=2, keepdims=True), 0.5)
    together = np.abs(gaps).sum(axis=1) / 2 - reach(commonest)[:, 0]
    singly = np.maximum(np.array([gaps, -gaps]) - reach(shares), 0).sum(axis=2).max(axis=0)
    return np.maximum(together, singly) > tv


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
    """Take the sum of some φ for a shifted gamma variable with its mean and variance, as χ² is."""
    row = np.repeat(np.arange(len(counts)), np.count_nonzero(is_counted, axis=1))
    counts, means, part = counts[is_counted], means[is_counted], fraction[row, 0]
    # To first order, a binomial count's φ has the moments of a Poisson count's with this mean.
    logs = np.log(means * (1 - part) / (1 - part * (1 - part)) + _TINY)
    place = ((logs - _LOG_MEANS[0]) / (_LOG_MEANS[1] - _LOG_MEANS[0]) + 0.5).astype(int)
    parts = terms(counts, means, part), *(each.take(place, mode="clip") for each in _moments())
    total, mean, variance = np.array([np.bincount(row, x, len(fraction)) for x in parts], float)
    # The counts have a fixed sum, which takes one degree of freedom.
    return _of_gamma(total - np.maximum(mean - 0.5, 0), variance - 0.5)


def _of_gamma(excess: Floats, variance: Floats) -> Floats:
    """Guess at −ln P for a gamma variable of scale 1 to be so far above its mean."""
    shape, excess = np.maximum(variance, 0.5), np.clip(excess, 0, 1 / _TINY)
    x = shape + excess
    return x - shape * np.log(x) + special.gammaln(shape) + np.log(excess + 1 + np.sqrt(shape))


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
    """Guess at the ladder's best pooling, or at a rise in the rarest symbols together."""
    # Narrow bands of weight, from the commonest down, stand for the symbols in their order.
    logs = np.log2(np.maximum(means, _LEAST_MEAN))
    bands = ((logs.max(axis=1, keepdims=True) - logs) * _BANDS_AN_OCTAVE).astype(int)
    counts, means = _summed(bands, counts, means)
    got, due = (np.cumsum(each[:, ::-1], axis=1)[:, ::-1] for each in (counts, means))
    found = np.where(got > due, terms(got, due, fraction), 0).max(axis=1) - _PRICE_OF_A_RUNG
    n = due[:, :1]
    for size in (n / 16, n / 256):
        groups = np.maximum((n - due) / np.maximum(size, FEW_DRAWS), 0).astype(int)
        seen, pooled = _summed(groups, counts, means)
        found = np.maximum(found, _of_terms(seen, pooled, fraction, pooled > 0))
    return found


def _summed(groups: Counts, *tables: Floats) -> list[Floats]:
    """Sum each table's entries within a row, by their groups."""
    rows, width = len(groups), int(groups.max()) + 1
    places = (groups + width * np.arange(rows)[:, None]).ravel()
    sums = (np.bincount(places, table.ravel(), rows * width) for table in tables)
    return [np.asarray(each, float).reshape(rows, width) for each in sums]


def _of_collisions(counts: Floats, means: Floats, fraction: Floats) -> Floats:
    """Guess at the ladder's collisions, which many symbols may reach together, or one alone."""
    is_rare = (means > 0) & (means < FEW_DRAWS)
    k = is_rare.sum(axis=1, keepdims=True)
    usual = counts.sum(axis=1, keepdims=True) / k
    weights, others = is_rare / np.maximum(means, usual), np.maximum(means - fraction, 0)
    pairs = weights * others * means
    excess = np.einsum("ly,ly,ly->l", weights, counts, counts - 1 - 2 * others) + pairs.sum(axis=1)
    rest = 1 - fraction[:, 0]
    many = _of_gamma(excess / (2 * rest), np.einsum("ly,ly->l", pairs, weights) / 2)
    clump = usual + 0.5 + np.sqrt(np.maximum(excess[:, None], 0) * usual)
    return np.minimum(many, (terms(clump, usual, fraction) - np.log(k) / 2)[:, 0])
