"""`goodness_of_fit`: against enumeration and outside figures, in batches, and on awkward input."""

import collections
import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import jaxbound as jb
from jaxbound._bracket import chooser, sharing
from jaxbound.io import load_pmf
from tests.oracles import P_VALUES
from tests.oracles.enumeration import outcomes, small_problems


def exact_p_values(w, n):
    """Return every outcome, with its p-value without and with the ties that rounding blurs."""
    counts, divergence, probability = outcomes(w, n)
    order = np.argsort(-divergence)
    tails = np.append(0, np.cumsum(probability[order])).astype(float)
    least, most = (
        tails[np.searchsorted(-divergence[order], -divergence * (1 - blur), "right")]
        for blur in (1e-17, 1e-13)
    )
    return counts, least, most


@pytest.mark.parametrize("row", P_VALUES, ids=lambda row: row["counts"])
def test_exact_p_values(row):
    w, counts = (np.array(row[name].split(), float) for name in ("w", "counts"))
    found, p = jb.goodness_of_fit(counts, w), float(row["p"])
    assert 0.99 * p < found.p_lower <= p <= found.p_value < 1.0001 * p
    assert found.log_p_value == pytest.approx(math.log(p), abs=1e-4)


def test_figures_from_elsewhere():
    assert round(jb.goodness_of_fit([315, 108, 101, 32], [9, 3, 3, 1]).p_value, 6) == 0.926132
    found = jb.goodness_of_fit([230, 85, 108, 80, 21, 32], [6, 3, 3, 2, 1, 1])
    assert found.p_lower <= 0.01492755
    assert 0.01492745 <= found.p_value < 1.05 * 0.0149275
    g_test = stats.power_divergence(found.observed, found.expected, lambda_=0)
    assert found.chi_squared_p == pytest.approx(g_test.pvalue, rel=1e-9)


def test_every_outcome_of_small_problems_is_bracketed():
    for w, n, delta in zip(*small_problems(seed=6, count=40), strict=True):
        w = w[w > 0]
        counts, least, most = exact_p_values(w, n)
        some = np.random.default_rng(0).permutation(len(counts))[:150]
        found = jb.goodness_of_fit(counts[some], w, delta)
        assert np.all(found.p_lower <= most[some] * (1 + 1e-11))
        assert np.all(least[some] * (1 - 1e-11) <= found.p_value)
        near = most[some] > 1e-8
        assert np.all(found.p_value[near] <= 1.05 * most[some][near])
        assert np.all(least[some][found.alarm] <= delta)


def test_samples_that_share_inversions_are_each_bracketed(monkeypatch):
    monkeypatch.setattr(sharing, "ROUTES", ["fourier"])
    calls = []
    monkeypatch.setattr(sharing, "refine", lambda *a: calls.append(a) or chooser.refine(*a))
    w = np.array([0.41, 0.3, 0.19, 0.1])
    counts, least, most = exact_p_values(w, 60)
    some = np.flatnonzero(most > 1e-6)[::3]
    found = jb.goodness_of_fit(counts[some], w, 1e-9)
    assert np.all(found.p_lower <= most[some] * (1 + 1e-11))
    assert np.all(least[some] * (1 - 1e-11) <= found.p_value)
    assert np.median(found.p_value / most[some]) < 1.04
    assert len(calls) < len(some) / 100


def test_rows_may_differ_in_size_pmf_and_risk():
    reports = []
    found = jb.goodness_of_fit(
        [[8, 2], [16, 4], [8, 2]],
        [[[1, 1]], [[4, 1]]],
        [0.05, 0.05, 0.2],
        progress=lambda *report: reports.append(report),
    )
    fair = 2 * stats.binom.cdf([2, 4, 2], [10, 20, 10], 0.5)
    np.testing.assert_allclose(found.p_value, [fair, [1, 1, 1]], rtol=1e-7)
    np.testing.assert_allclose(found.p_lower, found.p_value, rtol=1e-7)
    assert found.alarm.tolist() == [[False, True, True], [False] * 3]
    assert reports[-1] == (6, 6)


def test_a_risk_inside_the_bracket_is_no_alarm(caplog):
    found = jb.goodness_of_fit([8, 2], [1, 1], 0.109375)
    assert (found.alarm, found.status) == (False, "undecided")
    assert "inside the p-value's bracket" in caplog.text


def test_a_far_p_value_keeps_its_logarithm():
    found = jb.goodness_of_fit([3000, 0, 0], [1, 1, 1])
    exact = -2999 * math.log(3)
    assert exact - 1e-3 < found.log_p_lower <= exact <= found.log_p_value < 0.96 * exact
    assert found.p_lower == 0 < found.p_value
    too_rare = jb.goodness_of_fit([9, 1], [1, 1e-320])
    assert too_rare.log_p_lower <= math.log(10) + math.log(1e-320) <= too_rare.log_p_value < -700


@pytest.mark.parametrize(
    ("counts", "w", "kl"),
    [
        ([5, 3, 2], [0.333] * 3, 0.06895927),
        ([6, 4, 0], [0.5, 0.5, 0], 0.02013551),
        ([30, 30, 0], [1, 1, 1], math.log(1.5)),
        ([30001, 69999], [0.3, 0.7], 2.380937e-10),
        ([1, 1], [1e-300, 1], 344.69462),
        ([6, 4, 0], np.float32([0.6, 0.4, 1e-9]), 1e-9),
        ([3_000_000_000, 1_374_127_904], [3_000_000_000, 1_374_127_904], 0),
    ],
)
def test_inputs_that_trip_other_tools(counts, w, kl, caplog):
    found = jb.goodness_of_fit(counts, w)
    assert found.kl == pytest.approx(kl, rel=1e-6, abs=0)
    assert found.n == sum(counts)
    assert found.contributions.shape == (len(counts),)
    assert found.alarm == (kl > 0.1)
    assert ("renormalised" in caplog.text) == (w[0] == 0.333)
    assert found.p_lower == 1 or kl > 0


def test_an_impossible_symbol_is_named(caplog):
    found = jb.goodness_of_fit({"a": 5, "b": 4, "c": 1}, [0.5, 0.5, 0])
    assert (found.kl, found.p_value, found.log_p_value) == (math.inf, 0, -math.inf)
    assert (found.alarm, found.largest[0]) == (True, "c")
    assert "no weight to 'c'" in caplog.text


def test_a_pmf_estimated_from_the_same_counts_needs_the_uniform_radius():
    p, n, seen = 0.05, 20, np.arange(21)
    estimates = np.stack([seen, n - seen], axis=1)
    divergence, chance = (
        np.asarray(jb.kl(estimates, np.array([p, 1 - p]))),
        stats.binom.pmf(seen, n, p),
    )
    assert 0.36 < chance @ (divergence > jb.radius(estimates, n, 0.05).xi) < 0.38
    assert chance @ (divergence > jb.uniform_radius(2, n, 0.05).xi) <= 0.05


@pytest.mark.parametrize(
    ("counts", "w", "observed", "expected"),
    [
        ({"b": 2, "a": 8}, {"a": 3, "b": 1}, [2, 8], [2.5, 7.5]),
        (pd.Series({"b": 10}), pd.Series({"a": 3, "b": 1}), [10, 0], [2.5, 7.5]),
        (pd.DataFrame({"b": [2], "a": [8]}), {"a": 3, "b": 1}, [[2, 8]], [[2.5, 7.5]]),
        ({2.0: 2, 1.0: 8}, {1: 3, 2: 1}, [2, 8], [2.5, 7.5]),
        ({"b": 2, "a": 8}, [3, 1], [2, 8], [7.5, 2.5]),
        (pd.Series([2, 8]), {5: 3, 6: 1}, [2, 8], [7.5, 2.5]),
        (load_pmf("2,8"), load_pmf("binomial:1:1/4"), [2, 8], [7.5, 2.5]),
        ({0: 2, 1: 8}, load_pmf("uniform:2"), [2, 8], [5, 5]),
        ({1: 3, 0: 6}, load_pmf("zipf:2"), [3, 6], [3, 6]),
        ({"1": 8, ".5": 2}, {".5": 1, "1.0": 3}, [8, 2], [7.5, 2.5]),
        ({2: 9}, load_pmf("zipf:2"), [9, 0], [3, 6]),
        (collections.Counter([1, 1, 1, 0]), [3, 1], [1, 3], [3, 1]),
        (collections.Counter("aab"), load_pmf("uniform:3"), [2, 1, 0], [1, 1, 1]),
    ],
)
def test_symbols_are_matched_by_name_or_else_by_position(counts, w, observed, expected):
    found = jb.goodness_of_fit(counts, w, 1e-300)
    assert found.observed.tolist() == observed
    np.testing.assert_allclose(found.expected, expected)


@pytest.mark.parametrize(
    ("counts", "pool"),
    [
        ([1, 2, 3, 4, 6], "3:"),
        ([1, 2, 3, 10], "3:"),
        ({0: 1, 1: 2, 2: 3, "3+": 10}, "3:"),
        ({0: 1, 1: 2, 2: 3, 3: 4, "4+": 6}, ["3:"]),
        ({0: 1, 1: 2, 2: 3, 4: 10}, ["3:9", ":0"]),
    ],
)
def test_pooling_merges_both_sides(counts, pool):
    found = jb.goodness_of_fit(counts, load_pmf("binomial:4:1/2"), pool=pool)
    assert found.observed.tolist() == [1, 2, 3, 10]
    np.testing.assert_allclose(found.expected, [1, 4, 6, 5])


@pytest.mark.parametrize(
    ("counts", "w", "pool", "message"),
    [
        ([5, 3, 2], [0.2, 0.3, 0.4], None, "sums to 0.9"),
        ([0.5, 0.5], [1, 1], None, "not a whole number"),
        ([0, 0], [1, 1], None, "the total of the counts"),
        ([1, -1], [1, 1], None, "value 2 of the counts is negative"),
        ([1, 1, 1], [1, 1], None, "3 symbols in the counts and 2 in the pmf"),
        ({"x": 1}, {"a": 1, "b": 1}, None, "none is among 'a', 'b'"),
        ({"A": 1, "b": 1}, {"a": 1, "b": 1}, None, "'A' where the pmf has 'a'"),
        (pd.Series([1, 1], ["a", "a"]), [1, 1], None, "'a' is repeated"),
        (pd.Series([9, 1]), {1: 1, 0: 9}, None, "unclear which"),
        ({"1": 1, "1.0": 1}, {1: 1, 2: 1}, None, "'1.0' where the pmf has '1'"),
        ({2: 1, 1: 1}, [3, 1], None, "unclear which"),
        (collections.Counter("ab"), [3, 1], None, "unclear which"),
        ({0: 1, "1+": 1}, {0: 1, 1: 1, 2: 1}, None, "--pool 1:"),
        ({0: 1, "1+": 1}, {0: 1, 1: 1, 2: 1}, "2:", "only partly"),
        ({0: 1, 1: 1, 2: 1}, {0: 1, ">=1": 1}, None, "--pool 1:"),
        ([1, 1], [1, 1], "5:", "holds no symbol"),
        ([1, 1], [1, 1], 1, "FIRST:LAST"),
        ([1, 1], [1, 1], ["1:", "2:"], "overlap"),
    ],
)
def test_bad_input(counts, w, pool, message):
    with pytest.raises(ValueError, match=message):
        jb.goodness_of_fit(counts, w, pool=pool)


@pytest.mark.parametrize("pool", [":1", "2:"])
def test_pooling_keeps_the_match_of_ranks_counted_from_zero(pool):
    counts = {0: 48, 1: 24, 2: 16, 3: 12}
    assert jb.goodness_of_fit(collections.Counter([2, 1, 2, 0]), [1, 1, 2], pool=pool).kl == 0
    assert jb.goodness_of_fit(counts, load_pmf("zipf:4"), pool=pool).kl < 1e-20
