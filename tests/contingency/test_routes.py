"""Each route to the exact test of a table, against a list of every table."""

import math
from unittest import mock

import mpmath
import numpy as np
import pytest
from scipy import fft, stats

from jaxbound._bracket.bounds import Work
from jaxbound._core.numerics import margins
from jaxbound._testing.contingency import lattice, reach, terms
from jaxbound._testing.contingency.product import Product
from jaxbound._testing.contingency.tested import symmetry_test, table_test
from jaxbound._testing.contingency.transform import Tables
from jaxbound._testing.verdicts import Settings
from tests.contingency.cases import ROUTES, STATISTICS, forced, seeded_strata
from tests.oracles import tables as oracle

pytestmark = pytest.mark.usefixtures("quiet_underflow")


@pytest.fixture
def quiet_underflow():
    with np.errstate(under="ignore"):
        yield


def check_every_route(seeds):
    for seed in seeds:
        strata, statistic = seeded_strata(seed), STATISTICS[seed // 6 % 3]
        p = oracle.p_value(strata, statistic)
        for route in ROUTES:
            lower, upper = forced(route, reach.alike_strata(strata), statistic)
            assert lower <= p <= upper, (seed, route)
            if route in ("transform", "paths"):
                assert upper <= 1.05 * p, (seed, route)
            if route in ("enumeration", "unmerged"):
                assert lower >= 0.9999 * upper, seed


def test_every_route_holds_the_p_value():
    check_every_route(range(18))


@pytest.mark.exhaustive
@pytest.mark.parametrize("start", range(18, 2018, 250))
def test_every_route_holds_the_p_value_of_thousands(start):
    check_every_route(range(start, start + 250))


@pytest.mark.parametrize("statistic", STATISTICS)
def test_a_poor_plan_costs_only_width(statistic):
    """Shallow levels give narrow windows and heavy aliases, and short periods overlap."""
    table, rng = np.array([[9, 2, 3], [3, 8, 4], [4, 5, 8]]), np.random.default_rng(0)
    (group,) = reach.alike_strata(table[None])
    law, mean = oracle.law_of(table), terms.expected(table.sum(axis=1), table.sum(axis=0))
    values = terms.term(statistic, np.array([each for each, _ in law]), mean).sum(axis=(1, 2))
    chances = np.array([float(ways) for _, ways in law])
    part = Tables(group.rows[None], group.columns[None], np.ones(1, int), statistic, math.inf)
    proved = 0
    for _ in range(40):
        lam, period = rng.uniform(0.05, 0.9), rng.uniform(2, 30)
        product = Product([part], lam, rng.uniform(0.5, 7))
        product.extend(period, int(rng.integers(1, 200)), 0.0, Work(1))
        far = lam + rng.uniform(0.01, 0.5)
        bounds = product.bounds(period, far, product.log_moment(far))
        for t in rng.uniform(0, 9, 8):
            tail = math.log(chances[values > t].sum() / chances.sum())
            assert bounds.lower(t) <= tail <= bounds.upper(t)
            proved += bounds.lower(t) > tail - 0.5
    assert proved > 15


def test_the_aliases_have_the_mass_that_is_charged():
    rows, columns, one = np.array([[6.0, 9, 15]]), np.array([[10.0, 8, 12]]), np.ones(1, int)
    window, beta = lattice.windows(rows, columns, one, 80.0), np.array([[0.2, -0.3, 0.1]])
    shifts = np.array([[5 * a, 7 * b - 5 * a, -7 * b] for a in range(-9, 9) for b in range(-9, 9)])
    shifts = shifts[shifts.any(axis=1) & np.all(rows + shifts >= 0, axis=1)]
    law = stats.multinomial(30, rows[0] / 30)
    exact = law.pmf(rows + shifts) @ np.exp(shifts @ beta[0]) / law.pmf(rows[0])
    found = math.exp(lattice.log_aliases(rows, window, [5, 7], beta)[0])
    assert found == pytest.approx(exact, rel=1e-5)


@pytest.mark.parametrize("level", [1.0, 6.0, 30.0])
def test_the_windows_leave_out_what_is_charged(level):
    rows, columns = np.array([[3.0, 200, 797]]), np.array([[40.0, 1, 959]])
    lo, widths, log_outside = lattice.windows(rows, columns, np.ones(1, int), level)
    law, lo = stats.hypergeom(1000, np.cumsum(rows)[:-1, None], columns), lo[0, 1:-1]
    exact = np.sum(law.cdf(lo - 1) + law.sf(lo + widths[1:-1] - 1))
    assert exact <= math.exp(log_outside) <= min(1.5 * exact, math.exp(-level) * 1.001)


@pytest.mark.parametrize("length", [3, 7, 11, 45, 77, 121, 1344])
def test_the_hosts_ffts_are_as_accurate_as_is_assumed(length):
    x = np.random.default_rng(length).normal(size=(length, 2)) @ [1, 1j]
    exact = fft.fft(x.astype(np.clongdouble))
    error = np.linalg.norm(fft.fft(x) - exact) / np.linalg.norm(exact)
    assert error <= margins.FFT_ERROR * math.log2(length) / 4


@pytest.mark.parametrize("draws", [10**3, 10**9, 10**14])
def test_the_rounding_of_the_terms_is_covered(draws):
    table = np.random.default_rng(0).multinomial(draws, np.outer([1, 2, 4], [3, 4]).ravel() / 49)
    table = table.reshape(3, 2)
    rows, columns = table.sum(axis=1).tolist(), table.sum(axis=0).tolist()
    with mpmath.workdps(50):
        ratios = (
            (n, mpmath.mpf(n) * draws / (rows[i] * columns[j]))
            for (i, j), n in zip(np.ndindex(3, 2), table.ravel().tolist(), strict=True)
        )
        exact = float(sum(n * mpmath.log(ratio) for n, ratio in ratios))
    found = terms.term("kl", table, terms.expected(rows, columns)).sum()
    assert abs(found - exact) <= terms.rounding(found, 6, draws) <= 1e-5


@pytest.mark.parametrize("statistic", STATISTICS)
def test_symmetry_is_bracketed(statistic):
    rng = np.random.default_rng(1)
    for pairs in (rng.poisson([[6], [2]], (2, size)) for size in (1, 2, 3, 4, 5)):
        found = symmetry_test(pairs, 1e-9, Settings(statistic))
        p = oracle.symmetry_p_value(pairs, statistic)
        assert 0.96 * found["p_value"] <= found["p_lower"] <= p <= found["p_value"]
        lower, upper = forced("paths", reach.alike_pairs(pairs), statistic)
        assert lower <= p <= upper <= 1.05 * p


@pytest.mark.parametrize("alternative", ["less", "greater", "two-sided"])
def test_a_trend_is_bracketed(alternative):
    rng = np.random.default_rng(2)
    ends = [[[[5, 0, 0], [0, 2, 4]]], [[[0, 3], [3, 0]]] * 2, [[[2, 2], [2, 2]]]]
    sizes = [(1, 2, 5), (3, 2, 2), (2, 2, 3), (4, 2, 3)] * 5
    for strata in [*map(np.array, ends), *(rng.poisson(rng.uniform(0, 4, each)) for each in sizes)]:
        found = table_test(strata, 1e-9, Settings("trend"), alternative)
        p = oracle.trend_p_value(strata, alternative)
        assert 0.96 * found["p_value"] <= found["p_lower"] <= p <= found["p_value"]


@pytest.mark.parametrize("draws", [3000, 10**6, 10**9])
@pytest.mark.parametrize("deviations", [0.3, 2, 9])
def test_a_large_trend_of_two_columns_is_hypergeometric(draws, deviations):
    law = stats.hypergeom(draws, draws // 5, draws // 3)
    x = int(law.mean() + deviations * law.std())
    table = [[draws // 3 - x, x], [draws - draws // 3 - draws // 5 + x, draws // 5 - x]]
    found = table_test(np.array([table]), 1e-30, Settings("trend"), "greater")
    p = law.pmf(x + np.arange(int(8 * law.std()))).sum()
    assert found["p_lower"] <= p <= found["p_value"] <= 1.05 * p


def test_a_rare_event_in_huge_arms_keeps_its_ties():
    """Given so few events, the arms share them almost as a fair die would."""
    events, arm = np.array([[5, 1, 0], [0, 1, 3]]), 10**6
    table = np.vstack([events, arm - events.sum(axis=0)])
    found = table_test(table[None], 0.05, Settings("probability"))
    p = oracle.p_value([np.vstack([events, 300 - events.sum(axis=0)])], "probability")
    assert found["p_lower"] == pytest.approx(found["p_value"], rel=1e-4)
    assert found["p_value"] == pytest.approx(float(p), rel=0.03)


def test_a_stratum_with_a_huge_range_leaves_the_others_their_ties():
    """The first stratum's one rare draw all but surely falls where it did."""
    small = np.array([[3, 1], [2, 5]])
    p = oracle.p_value([small], "pearson")
    for draws in 10**12 + 10**11 * np.arange(8):
        found = table_test(np.array([[[0, 1], [1, draws]], small]), 0.05, Settings("pearson"))
        assert (found["p_lower"], found["p_value"]) == pytest.approx((p, p), rel=1e-5)


def test_pearsons_keys_stay_whole_past_63_bits():
    """As floats they made ties of tables that are not. The p-value is from exact fractions."""
    table = [[0, 1, 0], [2, 2, 0], [550969584, 550969583, 550969586]]
    found = table_test(np.array([table]), 0.05, Settings("pearson"))
    assert found["p_lower"] <= 0.4814815 <= found["p_value"]


@pytest.mark.parametrize("alternative", ["less", "greater", "two-sided"])
@pytest.mark.parametrize(
    "strata",
    [
        [[[3, 1, 1, 0], [2, 2, 9000, 0]]],
        [[[0, 1, 0], [206, 4690, 3240]], [[1, 0, 1], [9, 70, 900]]],
    ],
)
def test_a_trend_of_a_few_draws_among_many(strata, alternative):
    """Their scores are far apart, so W is too lumpy to invert."""
    found = table_test(np.array(strata), 0.05, Settings("trend"), alternative)
    with mock.patch.object(oracle, "law_of", law_of_a_small_first_row):
        p = oracle.trend_p_value(np.array(strata), alternative)
    assert 0.96 * found["p_value"] <= found["p_lower"] <= p <= found["p_value"]


def law_of_a_small_first_row(table):
    sizes = table.sum(axis=0).tolist()
    rows = oracle.outcomes(int(table[0].sum()), sizes)
    return [(np.array([row]), math.prod(map(math.comb, sizes, row))) for row in rows]


@pytest.mark.parametrize("statistic", STATISTICS)
def test_a_tail_past_underflow_is_not_given_huge_windows(statistic, monkeypatch):
    monkeypatch.delattr(lattice, "windows")
    strata = np.array([[[10**7, 10**6], [10**6, 10**7]], [[5, 2], [3, 4]]])
    found = table_test(strata, 0.05, Settings(statistic))
    assert (found["status"], found["log_p_value"] < -1e4) == ("ok", True)
