"""The binomial's tail and its inverse, against mpmath."""

import mpmath as mp
import numpy as np
import pytest

from jaxbound._core.numerics import binomial
from tests import oracles


def tails(seed, size):
    """Counts from 1 to N ≤ 1e15, and risks from 1e-305 to ½."""
    rng = np.random.default_rng(seed)
    n = np.floor(10 ** rng.uniform(0, 15, size))
    count = np.where(rng.random(size) < 0.3, np.ceil(n * rng.random(size)), n ** rng.random(size))
    count = np.where(rng.random(size) < 0.4, n + 1 - np.floor(count), np.floor(count))
    risks = [*10 ** rng.uniform([[-305], [-9]], -1, (2, size)), rng.uniform(0, 0.5, size), 0.5]
    return count, n, np.choose(rng.integers(4, size=size), risks)


def tail(count, n, p, q, factor):
    """Take the lesser of p and q as exact, and move it by a factor to a larger tail."""
    pair = (p * factor, 1 - p * factor) if p < q else (1 - q / factor, q / factor)
    return oracles.upper_tail(int(count), int(n), *pair)


@pytest.mark.parametrize("size", [25, pytest.param(150, marks=pytest.mark.slow)])
def test_a_share_is_safe_and_within_rounding_of_the_root(size):
    count, n, risk = tails(size, size)
    shares = binomial.least_share(count, n, risk)
    for x, trials, allowed, p, q in zip(count, n, risk, *shares, strict=True):
        assert abs(p + q - 1) < 1e-15
        assert tail(x, trials, p, q, mp.mpf(1)) <= allowed
        assert p == 0 or tail(x, trials, p, q, 1 + mp.mpf(1e-9)) > allowed


@pytest.mark.parametrize("levels", [0, 2, 8, 64])
def test_the_bound_holds_at_any_depth(levels):
    rng = np.random.default_rng(levels)
    n = np.floor(10 ** rng.uniform(0, 4, 40))
    count = np.ceil(n * rng.random(40))
    mean = count * (1 - 10 ** rng.uniform(-5, 0, 40))
    bounds, _ = binomial.log_tail(count, n, mean, n - mean, levels)
    for x, trials, mu, bound in zip(count, n, mean, bounds, strict=True):
        p = mp.mpf(mu) / trials
        assert (
            0
            < bound - mp.log(oracles.upper_tail(int(x), int(trials), p, 1 - p))
            < 0.5 / (1 + levels)
        )


def test_the_search_settles_and_fails_only_below_the_normal_floats(monkeypatch):
    count, n, risk = tails(0, 3000)
    count[0], n[0], risk[0] = 1, 1e15, 1e-305
    share, _ = binomial.least_share(count, n, risk)
    assert np.array_equal(share == 0, (count == 1) & (risk / n < np.finfo(float).tiny))
    monkeypatch.setattr(binomial, "_MOST_STEPS", 12)
    assert np.array_equal(binomial.least_share(count, n, risk)[0], share)
