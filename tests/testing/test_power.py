"""The power of a test, and the draws that it needs."""

import itertools
from fractions import Fraction

import numpy as np
import pytest
from scipy import special, stats

import jaxbound as jb
from jaxbound._bracket import sharing
from tests.oracles import exact_tests
from tests.oracles.exact_tests import STATISTICS

CASES = [
    ([1, 1], [3, 2], 40),
    ([1, 1, 1], [5, 3, 2], 21),
    ([7, 2, 1], [2, 2, 1], 17),
    ([7, 2, 1], [7, 2, 1], 17),
    ([5, 3, 2, 1], [5, 3, 0, 2], 12),
    ([5, 3, 0], [20, 20, 1], 14),
    ([5, 3, 0], [0, 9, 1], 4),
    ([1, 0], [9, 1], 6),
    ([1, 0], [0, 1], 2),
    ([1000, 1000, 1], [10, 1, 1], 9),
    ([1, 1, 1], [50, 1, 1], 25),
]


@pytest.mark.parametrize("statistic", STATISTICS)
def test_power_against_enumeration(statistic):
    for (w, v, n), delta in itertools.product(CASES, (0.05, 0.3)):
        exact, found = (
            exact_tests.power(statistic, w, v, n, delta),
            jb.power(w, v, n, delta, statistic),
        )
        assert Fraction(found.lower) <= exact <= Fraction(found.upper)
        assert found.upper - found.lower < 0.01
        assert found.status == "ok"


@pytest.mark.parametrize("statistic", STATISTICS)
def test_power_by_inversion_alone(statistic, monkeypatch):
    monkeypatch.setattr(sharing, "ROUTES", ["fourier"])
    for w, v, n in CASES[1:5] + CASES[-1:]:
        exact, found = (
            exact_tests.power(statistic, w, v, n, 0.05),
            jb.power(w, v, n, 0.05, statistic, effort=0.003),
        )
        assert Fraction(found.lower) <= exact <= Fraction(found.upper)
        assert found.lower > exact - 0.15


def simulated_power(statistic, w, v, n, threshold):
    draws, mean = np.random.default_rng(0).multinomial(n, v / v.sum(), 40_000), n * w / w.sum()
    values = {
        "kl": lambda: special.kl_div(draws, mean).sum(axis=1),
        "pearson": lambda: ((draws - mean) ** 2 / mean).sum(axis=1),
        "probability": lambda: -stats.multinomial.logpmf(draws, n, mean / n),
        "tv": lambda: np.abs(draws - mean).sum(axis=1) / (2 * n),
    }
    return np.mean(values[statistic]() > threshold)


@pytest.mark.parametrize(
    ("statistic", "k", "tilt", "aim"),
    [
        ("kl", 9, 0.2, 0.8),
        ("pearson", 30, 0.1, 0.9),
        ("probability", 4, 0.3, 0.5),
        ("tv", 12, 0.1, 0.99),
    ],
)
@pytest.mark.slow
def test_the_draws_prove_the_power_and_barely_pass_it(statistic, k, tilt, aim):
    w, v = (np.arange(1, k + 1) ** -exponent for exponent in (1.0, 1 - tilt))
    found = jb.draws_for_power(w, v, aim, 0.05, statistic, normalize=True)
    assert found.lower == jb.power(w, v, found.n, 0.05, statistic, normalize=True).lower >= aim
    simulated = simulated_power(statistic, w, v, found.n, found.threshold)
    assert found.lower - 0.01 < simulated < aim + 0.025
    assert simulated_power(statistic, w, w, found.n, found.threshold) == pytest.approx(
        0.05, abs=0.01
    )


def test_the_test_itself_alarms_that_often():
    w, v = [4, 3, 2, 1], np.array([0.3, 0.3, 0.25, 0.15])
    found = jb.draws_for_power(w, v, 0.8)
    alarms = jb.goodness_of_fit(np.random.default_rng(0).multinomial(found.n, v, 5000), w).alarm
    assert alarms.mean() == pytest.approx(0.8, abs=0.025)
    assert jb.power(w, v, found.n - 1).lower < 0.8


def test_a_power_near_1_at_any_size():
    w, v = np.ones(50), np.arange(100, 150)
    for statistic in STATISTICS:
        found = jb.power(w, v, [3e4, 1e13], statistic=statistic, effort=0.2)
        assert np.all(found.lower > 1 - 1e-6)


def test_a_tiny_change_needs_billions_of_draws():
    w, v = [1, 1, 1], np.array([1 + 1e-5, 1, 1 - 1e-5]) / 3
    found = jb.draws_for_power(w, v, 0.8, statistic="pearson")
    limit = stats.ncx2.sf(stats.chi2.isf(0.05, 2), 2, found.n * 2e-10 / 3)
    assert 0.8 <= found.lower <= limit <= found.upper < 0.81


def test_names_batches_and_certain_answers():
    named = jb.power({"a": 1, "b": 1}, {"b": 0.4, "a": 0.5, "c": 0.1}, [[5], [20]], [0.05, 1])
    assert named.lower[:, 0] == pytest.approx(jb.power([1, 1, 0], [5, 4, 1], [5, 20]).lower)
    assert named.lower[:, 1].tolist() == [1, 1]
    assert named.to_frame().shape == (4, 5)
    assert jb.draws_for_power([1, 0], [9, 1], [0.05, 0.8]).n.tolist() == [1, 16]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([1, 3], [0.25, 0.75]), "the alternative is the pmf itself"),
        (([1, 1], [1, 2], 1.0), r"power must be in \(0, 1\)"),
        (([1, 1], [1, 2, 3]), "3 symbols in the alternative and 2 in the pmf"),
        (([1, 1], [0.3, 0.3]), "the alternative sums to 0.6"),
        (([1, 1], [0.5 + 1e-12, 0.5 - 1e-12]), "no N up to 1e\\+15"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(ValueError, match=message):
        jb.draws_for_power(*arguments)
