"""Radii, tails and sample sizes in the other divergences. test_validity.py has their survey."""

import json
import math

import mpmath
import numpy as np
import pytest
from scipy import stats

import jaxbound as jb
from jaxbound._bracket.unseen import log_unseen
from jaxbound._core.laws.divergences import Divergence
from jaxbound._core.laws.hypergeometric import Hypergeometric
from jaxbound._core.laws.multinomial import Multinomial
from jaxbound._core.laws.statistics import statistic_of
from jaxbound._radius.ceilings import closed_radii
from jaxbound.cli import main
from scripts.benchmarks.audit import divergences as audit
from tests.oracles import exact_tests
from tests.oracles.enumeration import ExactLaw

NAMES = ["tv", "pearson", "hellinger", "reverse_kl", "renyi:0.2", "renyi:8"]
ZIPF = 1 / np.arange(1, 31)


@pytest.mark.parametrize("name", NAMES)
def test_each_closed_form_is_valid_by_itself(name):
    risks = np.array([0.9, 0.3, 0.02, 1e-6])
    for w, n in (([1, 1], 1), ([1, 1], 400), ([99, 1], 30), ([1e6, 1], 9), ([5, 3, 2], 90)):
        law, kl = ExactLaw(w, n, name), np.array([*map(ExactLaw(w, n).truth, risks)]) * (1 + 1e-12)
        radii = closed_radii(Divergence.named(name), len(w), n, risks, min(w) / sum(w), kl)
        for proof, each in radii.items():
            tails = [*map(law.tail, np.broadcast_to(each, 4))]
            assert np.all(tails <= risks), (proof, w, n)
        assert n < 400 or min(np.max(each) for each in radii.values()) < 1.6 * law.truth(1e-6)


def test_the_normal_quantile_of_the_bound_for_every_pmf():
    for k, delta in ((2, 0.99), (2, 0.05), (12, 1e-9), (10**5, 1e-300)):
        xi = float(closed_radii(Divergence.named("tv"), k, 4, delta, 0, 0)["zubkov_serov"])
        assert mpmath.ncdf(-4 * (xi - 0.25)) * (mpmath.mpf(2) ** k - 2) < delta


def test_the_total_variation_of_an_unknown_pmf_is_within_weissmans_bound():
    k, n, delta = np.ix_([2, 3, 10, 1000], [1, 30, 1e4, 1e12], [0.5, 1e-9])
    weissman = np.sqrt((np.log(2.0**k - 2) - np.log(delta)) / (2 * n))
    assert np.all(jb.uniform_radius(k, n, delta, statistic="tv").xi <= weissman * (1 + 1e-8))
    found = jb.uniform_radius(2, 10_000, 0.05, statistic="tv")
    assert 0.98 * found.xi < found.lower <= ExactLaw([1, 1], 10_000, "tv").truth(0.05) < found.xi


def test_no_reverse_kl_holds_for_every_pmf():
    found = jb.uniform_radius([1, 2], 10**9, 0.1, statistic="reverse_kl")
    assert found.xi.tolist() == found.lower.tolist() == [0, math.inf]
    with pytest.raises(ValueError, match="no N bounds reverse_kl"):
        jb.uniform_sample_size(2, 0.1, 0.1, statistic="reverse_kl")


@pytest.mark.parametrize("name", NAMES)
def test_sample_sizes(name):
    found = jb.sample_size_bracket([7, 3], 0.04, 0.05, statistic=name)
    sizes = int(found.too_few), int(found.n), int(found.always_enough)
    short, *enough = (ExactLaw([7, 3], n, name).tail(0.04) for n in sizes)
    assert short > 0.05 >= max(enough)
    assert found.n <= 1.02 * (found.too_few + 1)
    assert found.n <= found.always_enough


def test_no_size_is_always_enough_without_a_proof():
    # At N = 2e303 the rare symbol is drawn with a probability of 0.02, and D is then above 1.
    found = jb.sample_size_bracket([1, 1e-305], 0.01, 0.01, statistic="renyi:256")
    assert (found.n, found.always_enough) == (1, math.inf)
    assert found.to_dict()["always_enough"] == "inf"
    assert "always enough" not in str(found)


def test_a_sample_size_for_every_pmf():
    found = jb.uniform_sample_size(3, 0.1, 0.05, statistic="tv")
    assert ExactLaw([1, 1, 1], found.n, "tv").tail(0.1) <= 0.05
    assert 0.6 * found.n < found.too_few < found.n


@pytest.mark.parametrize(("k", "n"), [(3, 20), pytest.param(50, 340, marks=pytest.mark.slow)])
def test_reverse_kl_is_infinite_just_where_a_zero_is_likelier_than_delta(k, n):
    chance = -math.fsum(
        math.comb(k, j) * (-1) ** j * (1 - j / k) ** n for j in range(1, min(k, 30))
    )
    found = jb.radius(np.ones(k), n, [0.98 * chance, 1.1 * chance], statistic="reverse_kl")
    assert (found.xi[0], found.lower[0], found.width[0]) == (math.inf, math.inf, 0)
    assert found.xi[1] < math.log(n)
    assert found.status.tolist() == ["ok", "ok"]
    tail = jb.tail(np.ones(k), n, [1e200, math.inf], statistic="reverse_kl")
    assert tail.lower[0] <= chance <= tail.upper[0] < 1.06 * tail.lower[0]
    assert tail.upper[1] == 0


def test_the_chance_of_a_zero_in_closed_form():
    for w, n in (([1, 1], 2), ([1e9, 1], 50), ([9, 5, 1], 40), ([1, 1, 1], 200)):
        lower, upper = log_unseen(Multinomial.of(np.array(w, float), n))
        assert lower <= math.log(ExactLaw(w, n, "reverse_kl").tail(1e9)) <= upper + 1e-12
    # Beside a huge count, rare ones are nearly independent.
    lower, upper = log_unseen(Multinomial.of(np.array([1e9, 1, 1, 2]), 10**9))
    exact = math.log(1 - (1 - math.exp(-1)) ** 2 * (1 - math.exp(-2)))
    assert exact - 1e-6 < lower < upper < exact + 1e-3
    every, p_values, _ = exact_tests.two_samples("reverse_kl", [12, 9, 6], 11)
    _, upper = log_unseen(Hypergeometric.of(np.array([12.0, 9, 6]), 11))
    assert every[0][0] == 0
    assert math.log(p_values[0]) <= upper < 0


@pytest.mark.parametrize("name", ["hellinger", "reverse_kl", "renyi:2.5", "renyi:30"])
def test_a_terms_bend_holds_off_the_real_line(name):
    order, law = Divergence.named(name).order, Multinomial.of(np.array([3.0, 1]), 4000)
    lo, hi = np.array([2800, 900]), np.array([3200, 1100])
    u = np.linspace(lo, hi, 9)[:, None] + 9j * np.linspace(0, 1, 5)[:, None] * np.sqrt(lo)
    most = np.abs((u / law.mean) ** (order - 2) / law.mean).max(axis=(0, 1))
    bend = statistic_of(name, law).bend(np.arange(2), lo, hi)
    assert np.all((most <= bend) & (bend < 1.5 * most))


def test_the_radius_is_a_point_of_the_lattice():
    found = jb.radius(np.ones(10), 1000, [0.3, 0.05, 1e-6], statistic="tv")
    np.testing.assert_allclose(found.xi * 1000, np.round(found.xi * 1000), rtol=1e-8)
    assert np.all(found.width < 0.01)


def test_renyis_order_1_is_kl():
    for method in ("auto", "poisson"):
        radii = (
            jb.radius([5, 3, 2], 50, 0.1, statistic=s, method=method) for s in ("kl", "renyi:1")
        )
        assert len({each.xi for each in radii}) == 1


def test_one_draw_of_a_rare_symbol_sets_pearsons_radius():
    found = jb.radius(0.5 ** np.arange(1, 31), 30, 1e-9, statistic="pearson", normalize=True)
    assert found.status == "ok"
    assert found.xi == pytest.approx(2**30 / 30**2, rel=0.01)


@pytest.mark.parametrize("name", NAMES[1:])
def test_a_huge_n_has_the_quantile_of_chi_squared(name):
    divergence, quantile = Divergence.named(name), stats.chi2.isf(1e-6, 29) / 2e12
    truth = quantile * (divergence.factor or divergence.order)
    found = jb.radius(ZIPF, 1e12, 1e-6, statistic=name, normalize=True)
    assert 0.99 * truth < found.lower < truth < found.xi < 1.01 * truth


def test_the_total_variation_at_a_huge_n_with_a_dominant_symbol():
    found = jb.radius([9, 1], 1e12, 0.05, statistic="tv", tolerance=0.03)
    assert found.lower < 0.3e-6 * stats.norm.isf(0.025) < found.xi
    assert (found.method, found.status) == ("quadrature", "ok")


@pytest.mark.slow
def test_against_simulation():
    for name, judged in audit.sampled_divergences(("uniform:30", 150)).items():
        wrong, ratios = np.array(judged).T
        assert not wrong.any(), name
        assert not np.any(np.abs(ratios - 1) > 0.05), name


@pytest.mark.parametrize(
    "ask",
    [
        lambda: jb.radius([1, 1], 9, 0.1, statistic="tv", method="cover"),
        lambda: jb.radius([1, 1], 9, 0.1, statistic="tv", method="coupling"),
        lambda: jb.radius([1, 1], 9, 0.1, statistic="tv", anytime=True),
        lambda: jb.tail([1, 1], 9, 0.1, statistic="pearson", method="sanov"),
        lambda: jb.uniform_radius(2, 9, 0.1, statistic="hellinger", method="poisson"),
        lambda: jb.uniform_radius(2, 9, 0.1, statistic="tv", anytime=True),
    ],
)
def test_a_method_for_kl_alone_refuses(ask):
    with pytest.raises(ValueError, match="only the statistic kl"):
        ask()


@pytest.mark.parametrize("name", ["probability", "l1", None, "renyi:-1"])
def test_an_unknown_divergence_is_refused(name):
    for ask in (jb.radius, jb.tail, jb.sample_size):
        with pytest.raises(ValueError, match="must be"):
            ask([1, 1], 9, 0.1, statistic=name)


@pytest.mark.parametrize(
    "command",
    [
        "radius 3,1 -n 20 --delta 0.1",
        "radius --symbols 2 -n 20 --delta 0.1",
        "tail 3,1 -n 20 --xi 0.1",
        "sample-size 3,1 --xi 0.2 --delta 0.1",
        "sample-size --symbols 2 --xi 0.2 --delta 0.1",
    ],
)
def test_a_command_names_the_divergence(command, capsys):
    assert main([*command.split(), "--statistic", "tv"]) == 0
    assert "P{TV(ŵ, w) > " in capsys.readouterr().out
    assert main([*command.split(), "--statistic", "tv", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["statistic"] == "tv"
