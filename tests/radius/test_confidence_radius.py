import collections

import numpy as np
import pytest
from scipy import special, stats

import jaxbound as jb
from jaxbound._bracket.coupling import couple
from jaxbound._core.laws.kl import KlStatistic
from jaxbound._radius.unknown import confidence
from tests import oracles
from tests.oracles import simplex
from tests.oracles.enumeration import compositions

# k, each count, and t at δ = 0.01 from a computation that gives each symbol the whole ball.
FIGURES = [(10, 100, 14.63), (10, 1000, 11.44), (10, 10**4, 11.00)]
FIGURES += [(100, 100, 75.28), (100, 1000, 72.60), (100, 10**4, 68.63)]


@pytest.mark.parametrize(("k", "count", "t"), FIGURES)
def test_it_lies_between_chi_squared_and_the_figure(k, count, t):
    found = k * count * jb.confidence_radius([count] * k, 0.01).xi
    assert stats.chi2.isf(0.01, k - 1) / 2 < found <= 1.002 * t


@pytest.mark.parametrize(
    ("counts", "t"),
    [
        ([200] * 2, 3.678931),
        ([1000] * 3, 4.810959),
        ([1000] * 10, 11.413507),
        ([1000] * 100, 70.542035),
        ([100] * 100, 74.887530),
        ([40, 0, 7, 300], 9.913943),
    ],
)
def test_it_is_no_smaller_than_its_proof_gives(counts, t):
    """The slack in a proof hides a dropped term from enumeration. A smaller t needs a new proof."""
    assert sum(counts) * jb.confidence_radius(counts, 0.01).xi >= t


def slow(*case):
    return pytest.param(*case, marks=pytest.mark.slow)


@pytest.mark.parametrize(
    ("k", "n", "steps", "method"),
    [
        (2, 3, 100, "two_halfspaces"),
        (2, 600, 600, "coupling"),
        (3, 8, 30, "guo_richardson"),
        slow(3, 170, 24, "coupling"),
        (4, 20, 10, "poisson_tuned"),
        slow(4, 60, 10, "poisson_tuned"),
    ],
)
def test_exact_coverage(k, n, steps, method):
    deltas = np.array([0.6, 0.05, 1e-4])
    found = jb.confidence_radius(compositions(n, k), deltas[:, None])
    assert method in found.method
    assert np.all(found.xi <= jb.uniform_radius(k, n, deltas[:, None]).xi)
    assert np.all(simplex.worst_miss(simplex.dense_pmfs(k, n, steps), n, n * found.xi) <= deltas)


@pytest.mark.parametrize(
    ("k", "n", "steps"), [(2, 600, 400), (3, 60, 15), slow(3, 220, 15), slow(4, 40, 8)]
)
def test_the_ball_holds_every_pmf_that_an_exact_test_accepts(k, n, steps):
    """This is what the proof claims, and it is far harder to pass than coverage."""
    w, delta = simplex.dense_pmfs(k, n, steps), 0.2
    statistic, probability = simplex.law(w, n)
    accepted = (statistic <= simplex.least_valid(w, n, delta)[:, None]) & (probability > 0)
    t = n * jb.confidence_radius(compositions(n, k), delta).xi
    assert 0.4 < np.max(statistic / t, where=accepted, initial=0) <= 1


@pytest.mark.parametrize(
    ("k", "mean", "method"),
    [(500, 1.5, "poisson"), (500, 8, "poisson_tuned"), (60, 3000, "coupling")],
)
def test_simulation(k, mean, method):
    n = round(k * mean)
    counts, statistic = simplex.simulated(np.full(k, 1 / k), n, 1000)
    found = jb.confidence_radius(counts, 0.3)
    assert found.method[0].startswith(method)
    assert np.mean(statistic > n * found.xi) <= 0.3
    assert np.median(n * found.xi) < 1.12 * np.quantile(statistic, 0.7)


def test_the_least_means_are_outside_the_ball():
    counts, t = np.array([8, 50, 1e3, 1e9, 1e15]), np.array([[1e-6], [3], [700]])
    for row, means in zip(t, confidence._least_means(counts, t), strict=True):
        for count, mean in zip(counts, means, strict=True):
            assert mean == 0 or (mean < count and oracles.phi(count, mean) >= row[0])


@pytest.mark.parametrize("counts", [[300, 100], [900, 400, 200, 150], [400] * 30])
def test_the_blur_is_above_that_of_every_pmf_in_the_ball(counts):
    counts, k, level = np.array(counts, float), len(counts), 6.0
    nodes, t = np.append(counts, np.cumsum(counts)[1:-1])[None], np.array([k + 3.0])
    # The bracket's box gives a share of its risk to the root too.
    own_level = np.array([level + np.log((2 * k - 1) / (2 * k - 2))])
    blur = confidence._blur(nodes, confidence._least_means(nodes, t[:, None]), t, own_level)[0]
    rng, blurs = np.random.default_rng(0), []
    for _ in range(60):
        step = rng.normal(size=k) * (rng.random(k) < rng.uniform(0.1, 1)) / np.sqrt(counts)
        means = counts * np.exp(np.linspace(0, 12, 200)[:, None] * step)
        means *= counts.sum() / means.sum(axis=1, keepdims=True)
        inside = means[special.kl_div(counts, means).sum(axis=1) <= t][-1]
        model = KlStatistic.of(inside, counts.sum()).model
        blurs.append(couple(model, model.law.copies.size, level).blur)
    assert 0.8 * blur < max(blurs) <= blur


@pytest.mark.parametrize("delta", [0.999, 0.5, 1e-300])
@pytest.mark.parametrize("k", [2, 3, 40, 10**5])
def test_huge_counts_come_near_chi_squared(k, delta):
    count = 10**15 // k
    t = k * count * jb.confidence_radius(np.full(k, count), delta).xi
    limit = stats.chi2.isf(delta, k - 1) / 2
    assert limit <= t <= 1.002 * limit + 1e-3


def test_unseen_symbols_are_counts_of_zero():
    found = jb.confidence_radius(collections.Counter(a=500, b=300), 0.05, unseen=2)
    assert found.xi == jb.confidence_radius([500, 300, 0, 0], 0.05).xi
    assert found.xi > 2 * jb.confidence_radius([500, 300], 0.05).xi


def test_no_draws_one_symbol_and_a_risk_of_one():
    found = jb.confidence_radius([[0, 0], [40, 50], [40, 50]], [0.1, 0.1, 1])
    assert found.xi.tolist() == [np.inf, jb.confidence_radius([50, 40], 0.1).xi, 0]
    assert found.to_frame().status.tolist() == ["no_draws", "ok", "ok"]
    assert jb.confidence_radius([[0, 0]], 0.1).xi.tolist() == [np.inf]
    assert jb.confidence_radius([70], 0.1).xi == 0


@pytest.mark.parametrize(
    ("counts", "delta", "unseen", "message"),
    [
        ([0.5, 0.5], 0.1, 0, "whole number"),
        ([0, 0], 0.1, 0, "total"),
        ([3, -1], 0.1, 0, "negative"),
        ([3, 1], 2, 0, "delta"),
        ([3, 1], 0.1, -1, "unseen"),
    ],
)
def test_bad_input(counts, delta, unseen, message):
    with pytest.raises(ValueError, match=message):
        jb.confidence_radius(counts, delta, unseen=unseen)
