"""Two samples, and the four statistics of both tests."""

import csv
import itertools
import math
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import jaxbound as jb
from jaxbound._bracket import sharing
from jaxbound._core.laws.hypergeometric import Hypergeometric
from jaxbound._core.laws.multinomial import Multinomial, kinds_of
from jaxbound._core.laws.statistics import STATISTICS as BY_NAME
from jaxbound._testing.count_null import CountNull
from tests.oracles import exact_tests
from tests.oracles.exact_tests import STATISTICS


def references(name):
    with (Path(__file__).parent.parent / f"{name}.csv").open() as file:
        for row in csv.DictReader(file):
            sides = [[*map(int, row.pop(key).split())] for key in list(row)[:2]]
            yield *sides, {statistic: float(p or "nan") for statistic, p in row.items()}


@pytest.mark.parametrize(
    ("name", "test"),
    [
        ("one_sample", jb.goodness_of_fit),
        ("two_sample", jb.compare),
        ("two_sample_hard", jb.compare),
    ],
)
def test_the_p_values_of_r_lie_in_narrow_brackets(name, test):
    """From XNomial, `fisher.test` and a separate enumeration. NaN is where those gave up."""
    for first, second, values in references(name):
        for statistic, p in values.items():
            found = test(first, second, statistic=statistic)
            assert not found.p_lower > p * (1 + 1e-6)
            assert not found.p_value < p * (1 - 1e-6)
            assert found.p_value <= 1.05 * (found.p_lower if math.isnan(p) else p)
            assert found.status == "ok"


def test_a_p_value_counts_the_observed_table():
    found = jb.compare([8, 2], [2, 8])
    assert found.p_lower == pytest.approx(4252 / 184756, rel=1e-8) == found.p_value


def seeded_margins(rng):
    """Among them are equal margins, empty columns, singletons and unequal samples."""
    k = rng.integers(2, 7)
    pooled = rng.integers(0, [40, 16, 9, 7, 5][k - 2], k)
    pooled[: rng.integers(k + 1) * rng.integers(2)] = pooled[0]
    pooled[-2:] += 1
    total = pooled.sum()
    return pooled.tolist(), int(rng.choice([total // 2, rng.integers(1, total)]))


def assert_enclosed(found, exact):
    for lower, upper, p in zip(found.p_lower.tolist(), found.p_value.tolist(), exact, strict=True):
        assert Fraction(lower) <= p <= Fraction(upper)


def survey_two_samples(route, seeds, monkeypatch):
    monkeypatch.setattr(sharing, "ROUTES", [route] * bool(route))
    tables, tight = 0, 0
    for seed, statistic in itertools.product(seeds, STATISTICS):
        rng = np.random.default_rng(seed)
        pooled, n = seeded_margins(rng)
        every, exact, _ = exact_tests.two_samples(statistic, pooled, n)
        some = rng.permutation(len(every))[:40]
        a, exact = np.array(every)[some], [exact[i] for i in some]
        found = jb.compare(
            a, pooled - a, statistic=statistic, effort=0.002 if route == "fourier" else 1
        )
        assert_enclosed(found, exact)
        tables, tight = (
            tables + len(a),
            tight + np.sum(found.p_value <= 1.05 * np.array(exact, float)),
        )
    return tables, tight / tables


@pytest.mark.parametrize(
    ("route", "seeds", "least_tight"), [("enumeration", 12, 1), ("fourier", 5, 0.6), ("", 8, 0)]
)
def test_two_samples_against_enumeration(route, seeds, least_tight, monkeypatch):
    tables, tight = survey_two_samples(route, range(seeds), monkeypatch)
    assert tables > 80 * seeds
    assert tight >= least_tight


@pytest.mark.slow
@pytest.mark.parametrize(
    "route", ["enumeration", "", pytest.param("fourier", marks=pytest.mark.exhaustive)]
)
def test_two_samples_against_enumeration_at_length(route, monkeypatch):
    assert survey_two_samples(route, range(100, 160), monkeypatch)[0] > 5000


@pytest.mark.parametrize(("route", "seeds"), [("enumeration", 12), ("fourier", 3), ("", 6)])
def test_one_sample_against_enumeration(route, seeds, monkeypatch):
    monkeypatch.setattr(sharing, "ROUTES", [route] * bool(route))
    for seed, statistic in itertools.product(range(seeds), STATISTICS[1:]):
        rng = np.random.default_rng(seed)
        k = rng.integers(2, 6)
        w = [1, 2, *rng.choice([0, 1, 1, 2, 7, 500], k - 2).tolist()]
        every, exact = exact_tests.one_sample(
            statistic, w, int(rng.integers(1, [60, 25, 14, 10][k - 2]))
        )
        some = rng.permutation(len(every))[:30]
        found = jb.goodness_of_fit(np.array(every)[some], w, statistic=statistic, effort=0.01)
        assert_enclosed(found, [exact[i] for i in some])
        if route == "enumeration":
            # Below exp(−20) the tolerance is on the logarithm.
            assert np.all((found.p_lower >= 0.96 * found.p_value) | (found.log_p_value < -20))


@pytest.mark.parametrize("statistic", STATISTICS)
def test_the_closed_forms_hold_at_every_outcome(statistic):
    """`least_kl` is what carries a bound on Σφ over to another statistic."""
    for law, w in (
        (Hypergeometric.of(np.array([30.0, 9, 1]), 17), [30, 9, 1]),
        (Hypergeometric.of(np.array([300.0, 200]), 40), [300, 200]),
        (Multinomial.of(np.array([90.0, 9, 1]), 40), [90, 9, 1]),
    ):
        measure, kinds = BY_NAME[statistic](law), kinds_of(np.array(w))
        if isinstance(law, Multinomial):
            every, exact = exact_tests.one_sample(statistic, w, law.n)
        else:
            every, exact, _ = exact_tests.two_samples(statistic, w, law.n)
        values, kl = (f(kinds, np.array(every)).sum(axis=1) for f in (measure.terms, law.phi))
        ceiling = CountNull(law, np.array(w, float), statistic).ceiling
        for t, its_kl, p in zip(values.tolist(), kl, exact, strict=True):
            assert ceiling(t)[0] >= math.log(p)
            assert getattr(measure, "least_kl", float)(t) <= its_kl * (1 + 1e-12)
        assert ceiling(values.max())[0] < 0.1 * math.log(min(exact))


@pytest.mark.parametrize("statistic", STATISTICS)
def test_with_no_drift_the_chance_of_an_alarm_is_at_most_delta(statistic):
    pooled, n = [21, 12, 12, 3], 20
    every, _, weights = exact_tests.two_samples(statistic, pooled, n)
    for delta in (0.01, 0.05, 0.3):
        alarms = jb.compare(every, np.subtract(pooled, every), delta, statistic).alarm
        assert 0.5 * delta < np.dot(alarms, weights) / sum(weights) <= delta


def test_the_statistics_are_the_usual_ones():
    a, b = np.array([[26, 8, 12, 3, 1], [5, 9, 15, 4, 37]])
    expected = {
        "kl": stats.chi2_contingency([a, b], lambda_=0).statistic / 2,
        "pearson": stats.chi2_contingency([a, b]).statistic,
        "probability": -stats.multivariate_hypergeom.logpmf(a, a + b, a.sum()),
        "tv": np.abs(a / a.sum() - b / b.sum()).sum() / 2,
    }
    mean = a.sum() * b / b.sum()
    alone = {
        "kl": stats.power_divergence(a, mean, lambda_=0).statistic / 2,
        "pearson": stats.chisquare(a, mean).statistic,
        "probability": -stats.multinomial.logpmf(a, a.sum(), b / b.sum()),
        "tv": expected["tv"],
    }
    for name in STATISTICS:
        found, swapped = jb.compare(a, b, 0.05, name), jb.compare(b, a, 0.05, name)
        assert found.statistic == pytest.approx(expected[name], rel=1e-10) == swapped.statistic
        assert found.p_value == swapped.p_value
        assert found.largest[0] == "5"
        assert (found.n_a, found.n_b, found.k, found.statistic_name) == (50, 70, 5, name)
        fit = jb.goodness_of_fit(a, b, 0.05, name)
        assert fit.statistic == pytest.approx(alone[name], rel=1e-10)
        assert fit.kl == pytest.approx(alone["kl"] / 50)
    assert jb.goodness_of_fit(a, b, 0.05, "pearson").chi_squared_p == pytest.approx(
        stats.chisquare(a, mean).pvalue, abs=0
    )


def lattice_tail(pmf, values, k, n, least):
    """Return P{Σ values ≥ least, given that k counts of this pmf sum to n}, by one table."""
    table = np.zeros((n + 1, least + 1))
    table[0, 0] = 1
    for _ in range(k):
        grown = np.zeros_like(table)
        for count, (mass, value) in enumerate(zip(pmf, values, strict=True)):
            kept, value = mass * table[: n + 1 - count], min(value, least)
            grown[count:, value:] += kept[:, : least + 1 - value]
            grown[count:, least] += kept[:, least + 1 - value :].sum(axis=1)
        table = grown
    return table[n, least] / table[n].sum()


@pytest.mark.parametrize(("statistic", "order"), [("tv", 1), ("pearson", 2)])
def test_heavy_atoms_are_counted_on_the_lattice(statistic, order):
    k, gaps = 60, np.tile([1, -1, 2, -2, 3, -3], 10)
    least, counts = int(np.sum(np.abs(gaps) ** order)), np.arange(30)
    two = lattice_tail(stats.binom.pmf(counts, 14, 0.5), abs(counts - 7) ** order, k, 420, least)
    one = lattice_tail(stats.poisson.pmf(counts, 3), abs(counts - 3) ** order, k, 180, least)
    for found, p in (
        (jb.compare(7 + gaps, 7 - gaps, statistic=statistic), two),
        (jb.goodness_of_fit(3 + gaps, np.full(k, 1 / k), statistic=statistic), one),
    ):
        assert 0.98 * p < found.p_lower <= p <= found.p_value < 1.02 * p
        assert found.method == "fourier"


def test_decimal_weights_tie_as_their_fractions_do():
    counts = [9, 2, 19]
    for statistic in STATISTICS[1:]:
        p = dict(zip(*exact_tests.one_sample(statistic, [1, 2, 7], 30), strict=True))[*counts]
        found = jb.goodness_of_fit(counts, [0.1, 0.2, 0.7], statistic=statistic)
        assert found.p_lower == pytest.approx(float(p), rel=1e-6) == found.p_value
    assert jb.goodness_of_fit([3, 6, 21], [0.1, 0.2, 0.7], statistic="tv").p_lower == 1


def test_pearson_is_tamed_at_rare_symbols():
    w = 1 / np.arange(1, 301) ** 2
    rng = np.random.default_rng(0)
    draws = rng.multinomial(500, w := w / w.sum(), 20_000)
    values = ((draws - 500 * w) ** 2 / (500 * w)).sum(axis=1)
    found = jb.goodness_of_fit(draws[np.argsort(-values)[400]], w, statistic="pearson")
    assert found.status == "ok"
    assert found.p_value == pytest.approx(0.02, rel=0.2)


@pytest.mark.parametrize("weight", [1e-30, 1e-200, 5e-324])
def test_a_draw_of_a_nearly_impossible_symbol(weight):
    for statistic in STATISTICS:
        found = jb.goodness_of_fit([5, 4, 1], [0.5, 0.5, weight], statistic=statistic)
        assert found.log_p_lower <= found.log_p_value
        assert found.log_p_value >= math.log(weight) + math.log(10 * 126 / 512)
        assert found.alarm == (statistic != "tv")


def test_a_thousand_symbols_and_a_million_draws():
    a, b = np.random.default_rng(1).multinomial(10**6, np.full(1000, 1e-3), 2)
    found = jb.compare(a, b)
    assert found.p_value <= 1.05 * found.p_lower
    assert found.p_value == pytest.approx(stats.chi2.sf(2 * found.statistic, 999), rel=0.05)


@pytest.mark.parametrize("n", [10**10, 10**15])
def test_any_size(n):
    gaps = np.array([3, -1, -2, 0]) * math.isqrt(n) // 2
    a, b = n // 4 + gaps, n // 4 - gaps
    for statistic in STATISTICS[:3]:
        found = jb.compare(a, b, statistic=statistic)
        assert 0.96 * found.p_value < found.p_lower < stats.chi2.sf(28, 3) < found.p_value
    assert jb.compare(n // 4 + 1000 * gaps, b, statistic="tv").log_p_value < -1e6


def test_far_tails_are_in_log_space():
    for statistic in STATISTICS:
        found = jb.compare([3000, 0], [0, 3000], statistic=statistic)
        exact = math.log(2) - math.log(math.comb(6000, 3000))
        assert exact - 1 < found.log_p_lower <= exact <= found.log_p_value < exact + 1
        assert (found.p_lower, found.p_value) == (0, 5e-324)


def test_nearly_equal_samples_have_a_p_value_near_1():
    a = np.arange(100, 400)
    for statistic in STATISTICS:
        assert jb.compare(a, a, statistic=statistic).p_lower == 1
        assert jb.compare(a, a + np.tile([1, -1], 150), statistic=statistic).p_lower > 0.99


def test_symbols_match_by_name_and_one_that_a_side_lacks_is_0(caplog):
    found = jb.compare({"x": 9, "y": 3, 7: 2}, {"z": 6, "7.0": 1, "x": 2})
    assert found.symbols == ("x", "y", "7", "z")
    assert found.p_value == jb.compare([9, 3, 2, 0], [2, 0, 1, 6]).p_value
    assert (found.matched, caplog.text) == ("name", "")
    assert jb.compare({10: 9, 11: 9}, {2: 9, 3: 9}).p_value < 1e-9
    assert "no symbol in common" in caplog.text
    with pytest.raises(ValueError, match="only in spelling, as in 'GET' and 'get'"):
        jb.compare({"GET": 30, "PUT": 5}, {"get": 30, "PUT": 5})


def test_an_order_that_the_data_chose_is_not_matched_by_position():
    seen = jb.tally(["a", "b", "b", "c", "c", "c"])
    for sides in ((seen, [1, 2, 3]), ([1, 2, 3], seen)):
        with pytest.raises(ValueError, match="the data chose their order"):
            jb.compare(*sides)


def test_batches_broadcast_and_a_row_may_be_empty():
    found = jb.compare([[8, 2], [0, 0], [5, 5]], [2, 8], [[0.05], [0.01]])
    assert found.alarm.tolist() == [[True, False, False], [False] * 3]
    assert found.status[0].tolist() == ["ok", "no_draws", "ok"]
    assert (found.p_value[0, 1], found.tv_lower[0, 1], found.tv_upper[0, 1]) == (1, 0, 1)
    assert found.to_frame().shape[0] == 6
    assert jb.compare([5], [9]).p_lower == 1


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (([1, 2], [1, 2, 3]), {}, "2 symbols in the first counts and 3 in the second"),
        (([1, 2], [0.4, 0.6]), {}, "of the second counts is 0.4, not a whole number"),
        (([0, 0], [1, 2]), {}, "the total of the first counts"),
        (([1, 2], [2, 1]), {"statistic": "g"}, "statistic must be one of kl, tv"),
        (([1, 2], [2, 1]), {"min_tv": 5}, "min_tv must be one number from 0 to 1"),
        (([1, 2], [2, 1]), {"pool_rare": -1}, "pool_rare must be"),
        (({"9": 1, "10+": 2}, {"9": 2, "10": 1}), {}, "only one side has '10\\+'"),
    ],
)
def test_bad_input(arguments, options, message):
    with pytest.raises(ValueError, match=message):
        jb.compare(*arguments, **options)
