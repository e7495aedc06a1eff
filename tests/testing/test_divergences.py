"""The tests and their power with the power divergences, against enumeration."""

import math
from fractions import Fraction

import numpy as np
import pytest

import jaxbound as jb
from jaxbound._bracket import sharing
from jaxbound._testing import quick
from jaxbound.cli import main
from tests.oracles import exact_tests
from tests.oracles.enumeration import divergences
from tests.oracles.exact_tests import POWERS


def assert_encloses(found, exact, width):
    for lower, upper, p in zip(found.p_lower, found.p_value, exact, strict=True):
        assert Fraction(lower) <= p <= Fraction(upper)
        assert upper - lower <= width * upper


@pytest.fixture
def by_search(monkeypatch):
    monkeypatch.setattr(quick, "bracketers", lambda *given: [])


@pytest.mark.parametrize("name", POWERS)
@pytest.mark.parametrize(("w", "n"), [([1, 1, 1], 13), ([4, 1, 2, 0], 9), ([4, 1, 1, 1], 3)])
def test_one_sample_counts_every_tie(name, w, n, by_search):
    every, exact = exact_tests.one_sample(name, w, n)
    assert_encloses(jb.goodness_of_fit(every, w, statistic=name), exact, 1e-5)


@pytest.mark.parametrize("name", POWERS)
@pytest.mark.parametrize(("pooled", "n"), [([2, 2, 4, 4], 6), ([9, 6, 3], 7), ([5, 1, 4], 4)])
def test_two_samples_count_every_tie(name, pooled, n, by_search):
    every, exact, _ = exact_tests.two_samples(name, pooled, n)
    assert_encloses(jb.compare(every, np.subtract(pooled, every), statistic=name), exact, 1e-5)


@pytest.mark.parametrize("name", POWERS)
@pytest.mark.parametrize("route", ["fourier", "quadrature", "unseen"])
def test_each_route_alone(name, route, by_search, monkeypatch):
    monkeypatch.setattr(sharing, "ROUTES", [route])
    options = {"delta": 1, "statistic": name, "tolerance": 0.3, "effort": 0.002}
    every, exact = exact_tests.one_sample(name, [5, 3, 2], 18)
    assert_encloses(jb.goodness_of_fit(every[::23], [5, 3, 2], **options), exact[::23], 1)
    every, exact, _ = exact_tests.two_samples(name, [12, 9, 6], 11)
    found = jb.compare(every[::11], np.subtract([12, 9, 6], every[::11]), **options)
    assert_encloses(found, exact[::11], 1)


@pytest.mark.parametrize("name", POWERS)
@pytest.mark.parametrize(
    ("w", "v", "n"),
    [([2, 1, 1], [1, 3, 1], 16), ([1, 1, 1], [1, 2, 0], 14), ([9, 1, 0], [3, 3, 1], 8)],
)
def test_power(name, w, v, n):
    found = jb.power(w, v, n, 0.05, name)
    assert Fraction(found.lower) <= exact_tests.power(name, w, v, n, 0.05) <= Fraction(found.upper)
    assert found.status == "ok"


def test_reverse_kl_needs_enough_draws_for_a_zero_to_alarm():
    assert jb.power([98, 1, 1], [1, 0, 0], 300, statistic="reverse_kl").upper == 0
    found = jb.draws_for_power([98, 1, 1], [1, 0, 0], statistic="reverse_kl")
    assert found.n == min(n for n in range(999) if 2 * 0.99**n - 0.98**n <= 0.05)


@pytest.mark.parametrize("name", [*POWERS, "renyi:1"])
def test_a_search_and_the_quick_methods_report_alike(name, request):
    def results():
        counts = [[7, 3], [0, 10]]
        return jb.goodness_of_fit(counts, [3, 2], 0.05, name), jb.compare(
            counts, [4, 9], 0.05, name
        )

    quickly = results()
    request.getfixturevalue("by_search")
    for one, other in zip(quickly, results(), strict=True):
        for field in ("statistic", "contributions", "p_value"):
            np.testing.assert_allclose(getattr(one, field), getattr(other, field), rtol=1e-6)
    if name in POWERS:
        expected = divergences(name, [3, 2], quickly[0].observed)
        np.testing.assert_allclose(quickly[0].statistic, expected)


@pytest.mark.parametrize(("k", "n"), [(3, 12), (40, 300), (2000, 16_000), (300, 30_000)])
def test_an_infinite_reverse_kl_has_the_chance_of_a_zero(k, n):
    counts = np.append(np.bincount(np.arange(n) % (k - 1)), 0)
    found = jb.goodness_of_fit(counts, np.ones(k), statistic="reverse_kl")
    terms = (math.comb(k, j) * (-1) ** j * (1 - j / k) ** n for j in range(1, min(k, 40)))
    assert found.p_lower <= -math.fsum(terms) <= found.p_value < 1.05 * found.p_lower
    assert found.statistic == found.contributions[-1] == math.inf
    assert found.impossible == ()
    assert "rules out" not in found.summary()


def test_the_commands_take_them(capsys):
    assert main(["test", "30,10,0", "--against", "1,1,1", "--statistic", "hellinger"]) == 1
    assert main(["compare", "9,3,1", "8,4,0", "--statistic", "reverse_kl"]) == 0
    assert main(["power", "1,1", "--alternative", "3,1", "-n", "40", "--statistic", "renyi:2"]) == 0
    printed = capsys.readouterr().out
    assert all(text in printed for text in ("H² = 0.2113", "reverse KL = inf", "alarms if D_2 >"))
    assert main(["test", "3,1", "--against", "1,1", "--statistic", "renyi:0"]) == 2
