"""The quadrature: its lemma against whole sums, and its brackets against sums over outcomes."""

import math

import numpy as np
import pytest
from bracket.test_large_means import direct
from scipy import special, stats

import jaxbound as jb
from jaxbound._bracket.bounds import Work
from jaxbound._bracket.chooser import refine
from jaxbound._bracket.quadrature import planner
from jaxbound._bracket.quadrature.nodes import Nodes
from jaxbound._bracket.quadrature.sieve import Plan, Sieve
from jaxbound._bracket.search import TailSearch
from jaxbound._core.laws.hypergeometric import Hypergeometric
from jaxbound._core.laws.model import Model
from jaxbound._core.laws.multinomial import Multinomial, kinds_of
from jaxbound._core.laws.statistics import STATISTICS, Collisions
from jaxbound._testing.power import _alternative

EVERY = STATISTICS | {"collisions": Collisions}
UNCUT = np.array([math.inf])


def laws(scale=1):
    yield Multinomial.of(np.array([5.0, 3.1, 0.01]), 3000 * scale)
    yield Hypergeometric.of(np.array([2500.0 * scale, 900 * scale, 6]), 1300 * scale)


def weights_of(model, kind, ends, s, beta):
    count = np.arange(ends[0], ends[1] + 1)
    law, statistic = model
    gap, kinds = count - law.base[kind], np.full(count.size, kind)
    logs = (
        law.log_mass(kinds, count)
        + beta * gap
        + np.multiply.outer(s, statistic.terms(kinds, count))
    )
    return np.exp(logs), gap


@pytest.mark.parametrize("name", EVERY)
def test_a_spectrum_is_within_its_error_at_any_stride_and_window(name):
    rng, ratios = np.random.default_rng(0), []
    for law in (*laws(), *laws(40)):
        model = Model(law, EVERY[name](law))
        for _ in range(20):
            spread = law.centre.variance[0] ** 0.5
            ends = (law.base[0] + spread * rng.uniform([-9, 1], [-1, 9])).astype(np.int64)
            stride = np.array([int(spread * rng.uniform(0.1, 1.5))])
            nodes = Nodes(model, np.array([0]), ends[:, None], stride, UNCUT)
            lam, beta = rng.uniform(-1, 0.9), rng.normal() / spread
            s, step = lam + 0.1j * rng.exponential() * np.arange(4), rng.exponential(0.2) / spread
            shape = nodes.shape(lam, beta)
            weights, gap = weights_of(model, 0, ends, s, beta)
            weights /= math.exp(shape.log_total.item())
            assert weights[0].real.sum() <= 1
            assert weights[0].real.max() <= shape.mode.item()

            spectra, errors = nodes.spectra(s, beta, shape.log_total, step, 5)
            exact = weights @ np.exp(1j * step * np.outer(gap, np.arange(-5, 6)))
            ratios.append(np.max(np.abs(spectra[0] - exact) / errors[0, :, None]))
            angles = np.geomspace(rng.uniform(1, 9) / spread, math.pi, 40)
            outer = np.abs(weights @ np.exp(1j * np.outer(gap, [*angles, *-angles])))
            assert np.all(outer.max(axis=1) <= shape.beyond(s, angles[0])[0])
    assert 0.05 < max(ratios) <= 1


def test_a_leaf_that_reaches_0_or_is_cut_takes_no_stride():
    law = next(laws())
    model, stride = Model(law, STATISTICS["kl"](law)), np.array([3])
    for lo, cap in ((1, UNCUT), (1500, np.array([9.0]))):
        with pytest.raises(ArithmeticError, match="not smooth"):
            Nodes(model, np.array([0]), np.array([[lo], [2200]]), stride, cap)


# An infinite term needs a cap, which this plan lacks.
@pytest.mark.parametrize("name", sorted(STATISTICS.keys() - {"reverse_kl"}))
@pytest.mark.parametrize(("stride", "length", "negligible"), [(2, 501, 1e-7), (30, 151, 0.1)])
def test_any_plan_encloses_the_coefficients(name, stride, length, negligible):
    law = Hypergeometric.of(np.array([4000.0, 2500, 2500, 2500, 900, 6, 1, 1]), 4300)
    model, spread = Model(law, STATISTICS[name](law)), np.sqrt(law.centre.variance)
    ends = np.clip(law.base + np.array([[-8], [8]]) * spread, 0, law.most).astype(np.int64)

    def strides(kinds, s, angle):
        return np.where(kinds < 3, stride, 1)

    plan = Plan(ends, np.full(5, math.inf), strides, 0.3, 0.002, length, 0.1, negligible)
    sieve, omegas = Sieve(model, plan, []), np.linspace(0, 2, 9)
    values, errors = sieve.coefficients(omegas, Work(1))
    for omega, value, error in zip(omegas, values, errors, strict=True):
        product = np.ones(1)
        for kind in law.symbols:
            leaf = weights_of(model, kind, ends[:, kind], 0.3 + 1j * omega, 0.002)[0]
            product = np.convolve(product, leaf)
        log_scale = sieve.scales[0].log_scale + 0.002 * (law.n - law.copies @ law.base)
        exact = product[law.n - law.copies @ ends[0]] * math.exp(law.log_normaliser - log_scale)
        assert abs(exact - value) <= error
    assert name == "tv" or stride > 2 or errors[1] < 1e-3 * abs(values[1])


def bracket(model, t, route="quadrature", effort=0.05):
    search = TailSearch(model.statistic, t / model.statistic.scale, lambda _: (0.0, ""), 0.04)
    refine(model, search, [route], effort)
    return search.lower, search.upper


@pytest.mark.parametrize("name", STATISTICS)
@pytest.mark.parametrize("effort", [1e-9, 0.01])
def test_the_bracket_encloses_the_tail_with_a_series_or_by_chernoffs_bound(name, effort):
    for law in laws():
        model = Model(law, STATISTICS[name](law))
        values, mass = direct(model)
        for t in (3.1, 9.3, 21.7):
            exact = math.log(mass[values > t].sum())
            lower, upper = bracket(model, t, effort=effort)
            assert lower <= exact <= upper
            # A steep statistic's tail is that of one stray count, which no tilt fits.
            assert model.statistic.is_steep or upper < exact + math.log(100)


@pytest.mark.parametrize("name", STATISTICS)
def test_chernoffs_bound_on_each_side_of_an_alternatives_mean(name):
    null = Multinomial.of(w := np.array([5.0, 3, 2]), 6000)
    model, _ = _alternative(null, STATISTICS[name](null), kinds_of(w), np.array([7.0, 2, 1]))
    values, mass = direct(model)
    mean = np.dot(values, mass)
    for t in mean + np.sqrt(np.dot((values - mean) ** 2, mass)) * np.array([-4.5, 3, 4.5]):
        (lower, upper), tail = np.exp(bracket(model, t, effort=1e-9)), mass[values > t].sum()
        assert lower <= tail <= upper
        assert min(upper, 1 - lower) < 60 * min(tail, 1 - tail)


@pytest.mark.parametrize("name", EVERY)
@pytest.mark.slow
def test_it_agrees_with_the_convolution_on_many_symbols(name):
    law = Hypergeometric.of(np.floor(4000 / np.arange(1.0, 151) ** 1.4), 4000)
    model = Model(law, EVERY[name](law))
    t = model.statistic.degrees / 2 + 3 * math.sqrt(model.statistic.degrees / 2)
    (lower, upper), (low, high) = (
        bracket(model, t, each, 0.3) for each in ("quadrature", "fourier")
    )
    assert max(lower, low) <= min(upper, high)
    assert upper - lower < 0.2


def test_the_parts_of_a_total_variation_are_at_most_it_and_one_is_equal():
    for law in laws():
        statistic, rng = STATISTICS["tv"](law), np.random.default_rng(0)
        counts = law.base + rng.integers(0, 4, (50, 3)) * np.array([0, -1, 1]) * rng.choice(
            [1, 0], (50, 3)
        )
        counts[:, 0] += law.n - counts.sum(axis=1)
        whole, *parts = (
            each.terms(np.arange(3), counts).sum(axis=1) for each in (statistic, *statistic.parts)
        )
        assert len(parts) == 2
        assert np.max(parts, axis=0) == pytest.approx(whole)


def test_chernoffs_bound_is_left_out_where_it_cannot_help():
    law = next(laws())
    model = Model(law, STATISTICS["pearson"](law))
    search = TailSearch(model.statistic, 10.0, lambda _: (-50.0, ""), 0.04)
    assert not list(planner.attempts(model, search, Work(1e-9)))


def test_two_large_samples_with_many_symbols():
    place = np.arange(5000)
    found = jb.compare(20_000 + place, 20_000 + place + 236 * (-1) ** place)
    assert found.p_lower < stats.chi2.sf(2 * found.statistic, 4999) * 1.05
    assert 5e-30 < found.p_lower <= found.p_value < 9e-30


def test_pearsons_test_of_many_large_means():
    w = 1 / np.arange(1.0, 20_001) / special.digamma([20_001, 1]).dot([1, -1])
    counts = np.rint(1e9 * w + 1.05 * np.sqrt(1e9 * w) * (-1) ** np.arange(w.size))
    counts[0] += 1e9 - counts.sum()
    found = jb.goodness_of_fit(counts, w, statistic="pearson")
    assert 1.4e-23 < found.p_lower <= found.p_value < 1.9e-23


def test_the_total_variation_of_a_huge_and_lopsided_sample():
    p = 0.0007525740345047122
    found = jb.goodness_of_fit([21778367449, 28920034344694], [p, 1 - p], statistic="tv")
    assert found.log_p_lower <= -145.4 <= found.log_p_value < -145.4 + math.log(20)


def test_a_perfect_fit_whose_weights_are_rounded():
    counts = np.arange(1, 41) * 10
    assert jb.goodness_of_fit(counts, counts / counts.sum()).p_value == 1


@pytest.mark.parametrize("w", [np.r_[9e14, np.full(300, 1e9)], 1e4 + np.arange(3000)])
def test_the_power_of_the_total_variation_against_a_clear_change(w):
    v = w + np.sqrt(w) * np.r_[0, 1.5 * (-1) ** np.arange(w.size - 1)]
    found = jb.power(w / w.sum(), v / v.sum(), int(w.sum()), statistic="tv", effort=0.01)
    assert found.lower > 0.999
