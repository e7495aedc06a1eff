"""Which values the bracket takes for ties: on a lattice, and within rounding of each other."""

import math
from fractions import Fraction

import numpy as np
import pytest

import jaxbound as jb
from jaxbound._bracket.bounds import Bounds, on_lattice
from jaxbound._core.laws.multinomial import Multinomial
from jaxbound._core.laws.statistics import Pearson
from tests.oracles import exact_tests


@pytest.mark.parametrize("odds", [10**9 + 7, 3 * 10**9 + 1, 10**11 + 3])
def test_a_least_value_far_below_the_step_of_its_lattice_is_counted(odds):
    statistic = Pearson(Multinomial.of(np.array([odds, 1.0]), odds + 2))
    least = statistic.terms(np.arange(2), np.array([odds + 1, 1])).sum()
    assert least < 1e-9 * statistic.lattice.step

    def log_tail(t):
        return 0.0 if t < least else -1.0

    assert on_lattice(Bounds(log_tail, log_tail), statistic).upper(least / 2) == 0


@pytest.mark.parametrize("n", [10**3, 10**8, 10**12])
def test_fishers_test_parts_tables_that_rounding_ties(n):
    """Two single draws are likelier apart than together, by a factor of 1 + 1/(n − 1)."""
    found = jb.compare([0, 0, n], [1, 1, n - 2], statistic="probability")
    assert 0.499 < found.p_lower <= Fraction(n - 1, 2 * n - 1) <= found.p_value < 0.5001


def test_five_rare_draws_among_1e10():
    found = jb.compare([5, 9999999995], [0, 10000000001], statistic="probability")
    exact = Fraction(math.perm(10**10, 5), math.perm(2 * 10**10 + 1, 5))
    assert 0.031249 < found.p_lower <= exact <= found.p_value < 0.031251
    assert found.alarm


def test_a_nearly_impossible_draw_does_not_hide_the_others():
    found = jb.goodness_of_fit([90, 9, 1], [0.5, 0.49999999999999, 1e-14], statistic="pearson")
    assert 4.95e-25 <= found.p_lower <= found.p_value < 5.2e-25


def test_ties_that_are_no_rearrangements_settle_the_verdict():
    found = jb.goodness_of_fit([4, 0, 2, 1, 1, 1, 6, 0, 4, 1], np.ones(10))
    assert (found.status, found.alarm) == ("ok", False)
    assert [found.p_lower, found.p_value] == pytest.approx([0.050744] * 2, abs=1e-6)


def assert_tight(found, exact):
    for lower, p, upper in zip(found.p_lower, exact, found.p_value, strict=True):
        assert lower <= p <= upper
        # A far tail of a batch may have been read from windows that were made for a nearer one.
        assert upper <= lower * (1 + 3e-6) + 1e-13


@pytest.mark.parametrize("name", exact_tests.STATISTICS)
@pytest.mark.parametrize(("w", "n"), [([1, 1, 1, 1, 1], 9), ([1, 2, 4, 8], 12), ([1, 3, 6], 20)])
def test_one_sample_counts_every_tie_of_the_weights_as_they_were_meant(name, w, n):
    counts, exact = exact_tests.one_sample(name, w, n)
    assert_tight(jb.goodness_of_fit(counts, np.divide(w, sum(w)), statistic=name), exact)


@pytest.mark.parametrize("name", exact_tests.STATISTICS)
@pytest.mark.parametrize(("pooled", "n"), [([6, 4, 4, 2, 1, 1], 9), ([8, 6, 3, 1], 6)])
def test_two_samples_count_every_tie(name, pooled, n):
    counts, exact, _ = exact_tests.two_samples(name, pooled, n)
    assert_tight(jb.compare(counts, np.subtract(pooled, counts), statistic=name), exact)


@pytest.mark.parametrize("name", exact_tests.STATISTICS)
def test_weights_that_are_nearly_equal_make_no_ties(name):
    w = [2**42, 2**42 + 1, 2**42 + 3]
    counts, exact = exact_tests.one_sample(name, w, 7)
    found = jb.goodness_of_fit(counts, w, statistic=name)
    for lower, p, upper, status in zip(
        found.p_lower, exact, found.p_value, found.status, strict=True
    ):
        assert p * (1 - 3e-6) <= lower <= p <= upper
        assert (status == "ok") == (lower >= 0.96 * upper)


def test_large_samples_of_one_size_may_change_places():
    found = jb.compare([500_700, 499_300], [499_300, 500_700])
    assert found.p_lower > found.p_value * (1 - 1e-6)


def test_with_no_work_left_the_lower_end_has_only_the_rearrangements(monkeypatch):
    monkeypatch.setattr("jaxbound._bracket.enumeration._TIES_EFFORT", 0)
    found = jb.goodness_of_fit([4, 0, 2, 1, 1, 1, 6, 0, 4, 1], np.ones(10))
    assert found.p_lower < 0.05 < found.p_value
    assert found.status == "undecided"
