"""The chain's risk, by listing every table, and its p-value beside the exact test's."""

import itertools
import math

import mpmath
import numpy as np
import pytest
from scipy import special, stats

import jaxbound as jb
from jaxbound._testing.contingency import chain, links, reach
from jaxbound._testing.contingency.exact import StrataTest
from tests.contingency.cases import chained
from tests.oracles import tables as oracle


def check_the_risk(strata, statistic, exact=0):
    """At each δ that could be the first to alarm, the chance of an alarm must be at most δ."""
    found = []
    for outcome in itertools.product(*map(oracle.law_of, strata)):
        tables, ways = zip(*outcome, strict=True)
        found.append((chained(tables, statistic, exact)[1], math.prod(ways)))
    p, ways = np.array(sorted(found), float).T
    risks = np.cumsum(ways) / ways.sum()
    assert np.all(risks <= p * (1 + 1e-12))
    assert np.max((risks / p)[p < 0.5]) > 0.3


@pytest.mark.parametrize("statistic", ["kl", "pearson", "probability"])
def test_the_chance_of_an_alarm_is_at_most_delta(statistic):
    check_the_risk([np.diag([4, 3, 3])], statistic)


@pytest.mark.slow
def test_the_same_with_a_head_of_three_rows():
    table = np.array([[1, 1, 0, 1], [1, 0, 1, 0], [0, 1, 0, 1], [1, 0, 1, 0]])
    assert [link.table.shape for link in links.links_of(table, "kl", 9)] == [(3, 4), (2, 4)]
    check_the_risk([table], "kl")


@pytest.mark.slow
def test_the_same_in_pieces(monkeypatch):
    monkeypatch.setattr(links, "_LEAST_VARIANCES", np.array([0.04, 0.01, 0.01]))
    table = np.array([[3, 2, 1, 1], [2, 2, 2, 0]])
    assert len([*links.links_of(table, "pearson", 3)]) > 1
    check_the_risk([table], "pearson")


@pytest.mark.slow
def test_the_same_beside_a_stratum_that_has_the_exact_test():
    check_the_risk([np.diag([4, 5]), np.diag([6, 7])], "kl", exact=1)


@pytest.mark.parametrize("statistic", ["kl", "pearson", "probability"])
def test_a_chain_beside_an_exact_stratum_has_bounds_in_closed_form(statistic, monkeypatch):
    strata = [[[20, 3], [2, 25]], [[90, 10], [15, 80]]]
    inverted = chained(strata, statistic, exact=1)
    monkeypatch.setattr(StrataTest, "invert", lambda *_: None)
    lower, upper = chained(strata, statistic, exact=1)
    assert 0 < lower <= inverted[0] <= inverted[1] <= upper < 1e-4


def test_pearsons_rare_cell_is_bounded_by_the_mean():
    """One draw makes S huge, with a chance of 1 in 1000 or so."""
    groups = reach.alike_strata(np.array([[[1, 0, 0], [0, 300, 200], [0, 200, 300]]]))
    lower, upper = StrataTest(groups, [], "pearson").by_types()
    assert lower < math.log(1e-3) < upper < math.log(0.01)


def test_a_link_that_was_wide_gets_a_greater_effort():
    table = np.random.default_rng(0).poisson(12, (2, 12))
    one = chain.Chain([links.Link(table, 11)], "kl", None)
    one.narrow(0.04, 0.0, 1e-6)
    assert np.ptp(one.ends) > 1
    one.narrow(0.04, 0.0, 1.0)
    assert np.ptp(one.ends) < 0.2


def test_the_degrees_depend_on_the_margins_alone():
    rows, columns = [4000, 3000, 3000, 40, 6], [5000, 3000, 1500, 500, 30, 10, 6]
    tables = stats.random_table(rows, columns, seed=0).rvs(30)
    dealt = [[*links.links_of(table, "kl", 24)] for table in tables]
    assert len({sum(link.degrees for link in each) for each in dealt}) == 1
    assert min(map(len, dealt)) > 4


def test_a_chain_is_lancasters_sum_of_the_rows_p_values():
    table = np.array([[31, 18, 12], [9, 14, 20], [20, 21, 12], [10, 9, 13]]).T
    by_total = table[np.argsort(-table.sum(axis=1))]
    steps = [jb.compare(by_total[i], by_total[:i].sum(axis=0)).p_value for i in (1, 2)]
    p = stats.chi2.sf(stats.chi2.isf(steps, 3).sum(), 6)
    assert chained([table], "kl") == pytest.approx((p, p), rel=1e-4)


@pytest.mark.parametrize("degrees", [1, 2, 9, 500])
@pytest.mark.parametrize("log_p", [-1e-9, -0.7, -30.0, -1e5])
def test_the_inverse_of_the_tail_is_rounded_outwards(degrees, log_p):
    def log_tail(x):
        return mpmath.log(mpmath.gammainc(degrees / 2, x, regularized=True))

    lower, upper = (chain.with_tail(degrees, log_p, side) for side in (-1, 1))
    with mpmath.workdps(40):
        assert log_tail(upper) <= log_p <= log_tail(lower)
    assert upper - lower < 1e-5 * upper or log_p > -1e-6


@pytest.mark.parametrize("draws", [10**5, 10**6, 10**11])
def test_a_large_table_has_nearly_the_p_value_of_g(draws):
    w = np.outer(np.arange(8, 18), np.arange(10, 20)).astype(float)
    w[0, 0] *= 1 + 70 / math.sqrt(draws)
    table = np.random.default_rng(0).multinomial(draws, w.ravel() / w.sum()).reshape(10, 10)
    found = jb.independence(table)
    p = stats.chi2.sf(2 * special.rel_entr(table, found.expected).sum(), 81)
    assert (found.method, found.status) == ("chain", "ok")
    assert 0.9 * p < found.p_value < 1.3 * p


def test_the_margins_alone_choose_the_test():
    def is_chained(table):
        return bool(reach.within_reach(reach.alike_strata(np.array([table])), "pearson")[1])

    for totals, expected in (([125] * 4, False), ([600] * 6, True)):
        near, far = stats.random_table(totals, totals, seed=0).rvs(), np.diag(totals)
        assert is_chained(near) == is_chained(far) == expected


def test_a_chain_past_the_limit_is_refused():
    strata = np.random.default_rng(0).poisson(1000, (600, 5, 5))
    with pytest.raises(ValueError, match="its chain would test 2,400 rows"):
        jb.independence(strata)
