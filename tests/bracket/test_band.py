"""The band around a multinomial's counts: it holds, and its ends are the binomial quantiles."""

import math

import mpmath as mp
import numpy as np
import pytest

from jaxbound._testing.band import count_band
from tests.oracles.enumeration import outcomes, small_problems


def band(w, n, delta):
    w = np.asarray(w, float)
    return count_band(n * (w / math.fsum(w)), n, delta)


def beyond(end, n, p, q):
    """Return P{X > end} for a binomial X, by a sum if it is short, or else as a beta integral."""
    if not 0 <= end < n:
        return mp.mpf(end < 0)
    log_choices = mp.loggamma(n + 1) - mp.loggamma(end + 2) - mp.loggamma(n - end)
    term = mp.exp(log_choices + (end + 1) * mp.log(p) + (n - end - 1) * mp.log(q))
    if n * p * q < 1e3:
        total = 0
        for count in range(end + 1, n + 1):
            total, term = total + term, term * (n - count) * p / ((count + 1) * q)
            if term < total * 1e-25:
                break
        return total
    step = min(mp.sqrt(p * q / n), p * q / abs(end - n * p))

    def density(gap):
        return mp.exp(end * mp.log1p(-gap / p) + (n - end - 1) * mp.log1p(gap / q))

    area = mp.quad(density, [0, 3 * step, 12 * step, 60 * step], method="gauss-legendre")
    return term * (end + 1) / p * area


def assert_quantiles(w, n, delta, spare):
    """Each end leaves out at most its risk, and would leave more if it moved past `spare`."""
    lo, hi = band(w, n, delta)
    with mp.workdps(40):
        risk, total = mp.mpf(delta) / (2 * len(w)), mp.fsum(w)
        for y in range(len(w)):
            p, q = w[y] / total, mp.fsum(np.delete(w, y)) / total
            for end, shares in ((int(hi[y]), (p, q)), (n - int(lo[y]), (q, p))):
                assert beyond(end, n, *shares) <= risk < beyond(end - 1 - spare, n, *shares)


def test_all_counts_are_inside_together_by_enumeration():
    used = []
    for w, n, delta in zip(*small_problems(seed=3, count=100, k=4), strict=True):
        w = w[w > 0]
        (counts, _, probability), (lo, hi) = outcomes(w, n), band(w, int(n), delta)
        used.append(probability[np.any((counts < lo) | (counts > hi), axis=1)].sum() / delta)
    assert 0.3 < max(used) <= 1


@pytest.mark.parametrize("delta", [1, 0.05, 1e-12, 1e-300])
@pytest.mark.parametrize(
    ("w", "n"),
    [
        ([0.3, 0.7], 1),
        ([9, 3, 3, 1], 100),
        ([1, 1e-300, 1e-5], 1000),
        ([1, 1e-300, 3e-14, 1e-17], 10**15),
    ],
)
def test_where_counts_are_few_the_ends_are_the_exact_quantiles(w, n, delta):
    assert_quantiles(np.array(w, float), n, delta, spare=0)


@pytest.mark.parametrize("delta", [0.05, 1e-300])
@pytest.mark.parametrize(("n", "spare"), [(10**6, 1), (10**11, 1), (10**15, 2)])
def test_where_counts_are_many_the_ends_are_next_to_them(n, spare, delta):
    assert_quantiles(np.array([0.1, 0.35, 0.55]), n, delta, spare)


def test_certain_impossible_and_underflowing_symbols():
    assert np.array_equal(band([0, 2, 0], 7, 1), [[0, 7, 0]] * 2)
    assert np.array_equal(band([1e300, 5e-324], 10**15, 1e-300), [[10**15, 0]] * 2)
    assert not np.any(band([1, 1], 0, 0.05))
