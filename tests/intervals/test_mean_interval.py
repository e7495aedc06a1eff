"""`mean_interval`: exact and simulated coverage, and its ends against mpmath."""

import collections
import math
import subprocess
import sys

import mpmath as mp
import numpy as np
import pytest
from scipy import optimize, special

import jaxbound as jb
from tests.oracles.enumeration import outcomes, small_problems

METHODS = ["ball", "halfspace", "fan"]


def attained_mean(counts, f, xi):
    """The mean of a pmf in the ball, from the family that holds the largest."""
    p = [mp.mpf(int(count)) / int(sum(counts)) for count in counts]
    f = [mp.mpf(float(value)) for value in f]

    def pmf(gap):
        w = [share / (max(f) + gap - value) for share, value in zip(p, f, strict=True)]
        return [weight / sum(w) for weight in w]

    def divergence(w):
        return sum(a * mp.log(a / b) for a, b in zip(p, w, strict=True) if a)

    low, high = mp.mpf(10) ** -40, mp.mpf(10) ** 20
    for _ in range(70):
        middle = mp.sqrt(low * high)
        low, high = (middle, high) if divergence(pmf(middle)) > xi else (low, middle)
    # What is left of the radius moves mass to the largest value, seen or not.
    kept = mp.exp(divergence(pmf(high)) - xi)
    return kept * mp.fdot(pmf(high), f) + (1 - kept) * max(f)


def test_the_ends_are_outside_the_ball_and_within_rounding_of_it():
    rng = np.random.default_rng(6)
    for _ in range(25):
        k = rng.integers(2, 6)
        counts = rng.multinomial(int(10 ** rng.uniform(0, 15)), rng.dirichlet(np.full(k, 0.2)))
        counts[rng.integers(k)] *= np.count_nonzero(counts) < 2 or rng.random() < 0.5
        f = rng.normal(size=k) + rng.choice([0, 1000])
        found = jb.mean_interval(counts, f, 10 ** rng.uniform(-12, 0))
        assert 0 <= found.upper - attained_mean(counts, f, mp.mpf(found.xi)) < 1e-9
        assert 0 <= -found.lower - attained_mean(counts, -f, mp.mpf(found.xi)) < 1e-9


@pytest.mark.parametrize("method", METHODS)
def test_exact_coverage(method):
    rng, worst = np.random.default_rng(6), 0
    for w, n, delta in zip(*small_problems(seed=7, count=40, k=3), strict=True):
        w, f = w[w > 0], rng.normal(size=np.count_nonzero(w)) ** 3
        counts, _, probability = outcomes(w, min(n, 40))
        found, mean = jb.mean_interval(counts, f, delta, method=method), w @ f / w.sum()
        missed = probability[(found.lower > mean + 1e-14) | (found.upper < mean - 1e-14)].sum()
        worst = max(worst, missed / delta)
    assert 0.1 < worst <= 1


@pytest.mark.parametrize("method", METHODS)
def test_simulated_coverage_with_unseen_symbols(method):
    w, f = 0.7 ** np.arange(30), np.arange(30) ** 2
    counts = np.random.default_rng(6).multinomial(50, w / w.sum(), 2000)
    found, mean = jb.mean_interval(counts, f, 0.1, method=method), w @ f / w.sum()
    assert np.mean((found.lower <= mean) & (mean <= found.upper)) >= 0.9


def test_the_halfspace_inverts_the_binary_divergence_and_is_far_tighter():
    counts, f = np.full(100, 10), np.arange(100) < 30
    found = jb.mean_interval(counts, f, 0.05, method="halfspace")

    def excess(mean):
        return 1000 * special.rel_entr([0.3, 0.7], [mean, 1 - mean]).sum() - math.log(40)

    ends = optimize.brentq(excess, 0.01, 0.3), optimize.brentq(excess, 0.3, 0.99)
    assert (found.lower, found.upper) == pytest.approx(ends, abs=1e-9)
    ball = jb.mean_interval(counts, f, 0.05)
    assert ball.upper - ball.lower > 4 * (found.upper - found.lower)


def test_the_fan_wins_where_the_values_seldom_reach_their_ends():
    counts, f = np.round(1e4 * 0.7 ** np.arange(50)), np.arange(50)
    ball, halfspace, fan = (jb.mean_interval(counts, f, 0.05, method=m).lower for m in METHODS)
    assert fan > max(ball, halfspace) + 0.03


def test_the_regret_of_the_fan_is_above_its_sum():
    for n in (1, 2, 3, 10, 1000):
        terms = (
            mp.binomial(n, j) * mp.mpf(j) ** j * mp.mpf(n - j) ** (n - j) for j in range(n + 1)
        )
        xi = jb.mean_interval([n] + [0] * 999, range(1000), 1e-3, method="fan").xi
        least = min(mp.log(2e3 * sum(terms) / n**n) / n, jb.published.guo_richardson(1000, n, 1e-3))
        assert least <= xi < 1.02 * least


def test_corbets_butterflies(data):
    species = list(jb.io.load_pmf(data / "corbet_butterflies.csv").values())[:15]
    counts = np.append(np.repeat(np.arange(1, 16), np.int64(species)), 0)
    found = jb.mean_interval(counts, counts == 0, 0.05)
    assert (counts.size, counts.sum()) == (436, 2029)
    assert found.lower == 0
    assert found.upper == pytest.approx(-math.expm1(-289.2 / 2029), rel=1e-3)


@pytest.mark.parametrize("method", METHODS)
def test_a_given_radius_stands_in_for_the_risk(method):
    counts, f = [[30, 70, 0], [0, 0, 0]], [0, 1, 4]
    by_risk = jb.mean_interval(counts, f, 0.05, method=method)
    given = jb.mean_interval(counts, f, xi=[[by_risk.xi[0]], [0], [math.inf]], method=method)
    assert given.lower[:, 0] == pytest.approx([by_risk.lower[0], 0.7, 0], abs=1e-9)
    assert given.upper[:, 0] == pytest.approx([by_risk.upper[0], 0.7, 4], abs=1e-9)
    assert given.lower[1, 0] < 0.7 < given.upper[1, 0]
    assert given.status.tolist() == [["ok", "no_draws"]] * 3


@pytest.mark.parametrize(
    ("size", "message"),
    [({}, "either"), ({"delta": 0.1, "xi": 0.1}, "not both"), ({"xi": -1}, "0 or more")],
)
def test_one_of_the_risk_and_the_radius_is_needed(size, message):
    with pytest.raises(ValueError, match=message):
        jb.mean_interval([1, 1], [0, 1], **size)


def test_it_does_not_wait_for_jax():
    script = "import sys, jaxbound as jb; jb.mean_interval([1, 2], [0, 1], 0.1); "
    script += "jb.proportion_intervals([1, 2], 0.1); sys.exit('jax' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


def test_names_batches_and_constants():
    named = jb.mean_interval(collections.Counter("bab"), {"a": 1, "b": 2, "c": 9}, 0.5)
    batch = jb.mean_interval([1, 2, 0], [[1, 2, 9], [1e189] * 3], [[0.5], [0.1]])
    assert (named.lower, named.upper) == pytest.approx((batch.lower[0, 0], batch.upper[0, 0]))
    assert batch.lower[:, 1].tolist() == batch.upper[:, 1].tolist() == [1e189] * 2


@pytest.mark.parametrize(
    ("counts", "values", "message"),
    [
        ([1, 1], [0, math.inf], "value 2 of the values is infinite"),
        ([1, 1], [0, 1e250], "past"),
        ([1, 1], [0, 1, 2], "2 symbols in the counts and 3"),
        ({"a": 1, "b": 1}, {"a": 1}, "'b', which the values lack"),
        ([0.5, 0.5], [0, 1], "whole number"),
    ],
)
def test_bad_input(counts, values, message):
    with pytest.raises(ValueError, match=message):
        jb.mean_interval(counts, values, 0.05)
