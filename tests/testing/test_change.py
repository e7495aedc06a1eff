"""The size of a change, and the pools of a test."""

import numpy as np
import pytest
from scipy import stats

import jaxbound as jb
from jaxbound._testing.change import change_between, change_between_bins
from tests.oracles import exact_tests


def tv(p, q):
    return np.abs(np.subtract(p, q)).sum(axis=-1) / 2


def misses(change, truth):
    return (change.tv_lower > truth) | (change.tv_upper < truth)


@pytest.mark.parametrize("delta", [0.05, 0.9])
@pytest.mark.parametrize(("k", "n_a", "n_b"), [(2, 300, 150), (3, 24, 20)])
def test_exact_coverage_of_two_samples(k, n_a, n_b, delta):
    a, b = (np.array([*exact_tests.outcomes(n, [n] * k)], float) for n in (n_a, n_b))
    pairs = np.repeat(a, len(b), axis=0), np.tile(b, (len(a), 1))
    change, worst = change_between(pairs, np.full(len(pairs[0]), delta)), 0
    for p, q in np.random.default_rng(0).dirichlet([0.4] * k, (40, 2)):
        for other in (p, q):
            mass = np.outer(stats.multinomial.pmf(a, n_a, p), stats.multinomial.pmf(b, n_b, other))
            worst = max(worst, mass.ravel() @ misses(change, tv(p, other)))
    assert delta / 200 < worst <= delta


@pytest.mark.parametrize("delta", [0.05, 0.9])
@pytest.mark.parametrize("q", [[0.5, 0.5], [0.999, 0.001], [1.0, 0.0]])
def test_exact_coverage_of_one_sample(q, delta):
    n = 3000
    seen, shares = np.arange(n + 1.0), np.geomspace(1e-4, 0.6, 200)[:, None]
    counts = np.column_stack([n - seen, seen])
    change = change_between([counts], np.full(n + 1, delta), np.tile(q, (n + 1, 1)))
    missed = stats.binom.pmf(seen, n, shares) * misses(change, np.abs(shares - q[1]))
    assert delta / 30 < missed.sum(axis=1).max() <= delta


@pytest.mark.parametrize(("k", "n"), [(20, 200), (300, 3000), (3000, 100)])
def test_sampling_noise_is_not_taken_for_a_change_whatever_the_alphabet(k, n):
    a, b = np.random.default_rng(1).multinomial(n, np.full(k, 1 / k), (2, 300))
    change = change_between([a, b], np.full(300, 0.5))
    assert np.mean(change.tv_lower > 0) < 0.1 < 0.15 < change.tv.mean()


def test_bins_whose_edges_come_from_the_samples():
    rng, n, lowers = np.random.default_rng(2), 4000, []
    for _ in range(200):
        values = rng.normal([[0], [0.3]], 1, (2, n))
        edges = np.quantile(values, np.linspace(0, 1, 11)[1:-1], method="lower")
        counts = [np.bincount(np.searchsorted(edges, row))[None] * 1.0 for row in values]
        truth = tv(*(np.diff(stats.norm.cdf([-np.inf, *edges, np.inf], mean)) for mean in (0, 0.3)))
        change = change_between_bins(counts, np.array([0.2]))
        assert not misses(change, truth)
        lowers.append(change.tv_lower / truth)
    assert 0.6 < np.mean(lowers) < 0.8


def test_the_interval_is_narrow_and_adapts_to_a_dominant_symbol():
    even = jb.compare(
        [210_000, 190_000, 200_000, 200_000, 200_000], [200_000] * 5, tolerance=1, effort=0.01
    )
    assert 0.0068 < even.tv_lower < even.tv == pytest.approx(0.01)
    assert 0.01 < even.tv_upper < 0.0121
    skewed = jb.goodness_of_fit([997_000, 2000, 1000], [998, 1, 1], tolerance=1, effort=0.01)
    assert 0.00075 < skewed.tv_lower < 0.001 < skewed.tv_upper < 0.00118


@pytest.mark.parametrize("test", [jb.compare, jb.goodness_of_fit])
def test_min_tv_withholds_the_alarm_for_a_small_change(test):
    counts, reference = [[503_000, 497_000], [520_000, 480_000], [500_000] * 2], [500_000] * 2
    assert test(counts, reference).alarm.tolist() == [True, True, False]
    found = test(counts, reference, min_tv=0.01)
    assert found.alarm.tolist() == [False, True, False]
    assert found.p_value[0] < 1e-4
    assert not test(counts[1], reference, min_tv=found.tv_lower[1]).alarm


SEEN = {"a": 50, "b": 30, "x": 9, "y": 8, 7: 3}


@pytest.mark.parametrize(
    "pool", ["other=x, y,7", {"other": ["x", "y", 7.0]}, "other=*", {"other": "*"}]
)
def test_a_pool_by_name(pool, caplog):
    found = jb.goodness_of_fit(SEEN, {"a": 5, "b": 3, "other": 2}, pool=pool)
    assert (found.symbols, found.observed.tolist()) == (("a", "b", "other"), [50, 30, 20])
    assert (found.p_lower, caplog.text) == (1, "")


def test_pools_of_two_samples(caplog):
    found = jb.compare(SEEN, {"other": 4, "a": 9, "x": 1, 8: 2}, pool=["other=x,y,z", "5:"])
    assert found.symbols == ("a", "b", "other", "5+")
    assert found.p_value == jb.compare([50, 30, 17, 3], [9, 0, 5, 2]).p_value
    assert "neither side has 'z'" in caplog.text


@pytest.mark.parametrize(
    ("test", "pool", "message"),
    [
        (jb.compare, "other=*", "with two samples"),
        (jb.goodness_of_fit, "rest=*", "that one in the pmf"),
        (jb.goodness_of_fit, ["p=x,y", "q=y"], "overlap"),
        (jb.goodness_of_fit, ["p=x", "p=y"], "one name"),
        (jb.goodness_of_fit, ["p=7", "5:"], "overlap"),
        (jb.goodness_of_fit, {"other": "x"}, "a list of symbols"),
        (jb.goodness_of_fit, "other=", "a pool is"),
    ],
)
def test_bad_pools(test, pool, message):
    with pytest.raises(ValueError, match=message):
        test(SEEN, {"a": 5, "b": 3, "other": 2}, pool=pool)


def test_rare_symbols_are_pooled_by_the_reference_alone():
    w = [90, 6, 2, 2, 0]
    found = jb.goodness_of_fit([[80, 0, 20, 0, 0], [40, 5, 2, 3, 0]], w, pool_rare=5)
    assert found.symbols == ("1", "2", "5", "(rare)")
    assert found.observed.tolist() == [[80, 0, 0, 20], [40, 0, 0, 10]]
    assert found.p_value[1] == jb.goodness_of_fit([40, 10], [9, 1]).p_value
    assert found.tv[0] == pytest.approx(0.18)
    assert jb.goodness_of_fit([40, 5, 2, 2, 1], w, pool_rare=5).impossible == ("5",)


def test_rare_symbols_are_pooled_by_the_margins_alone():
    pooled, n = [20, 9, 3, 2, 1], 15
    every, _, weights = exact_tests.two_samples("kl", pooled, n)
    found = jb.compare(every, np.subtract(pooled, every), 0.1, pool_rare=2)
    assert found.symbols == ("1", "2", "(rare)")
    assert np.all(found.a + found.b == [20, 9, 6])
    assert 0.05 < np.dot(found.alarm, weights) / sum(weights) <= 0.1
