"""The errors of the coupling's splits, one at a time and in sum."""

import math

import numpy as np
import pytest
from scipy import special, stats

import jaxbound as jb
from jaxbound._bracket import coupling
from jaxbound._bracket.bounds import Work
from jaxbound._bracket.fourier.planner import make_plan
from jaxbound._bracket.fourier.prover import prove
from jaxbound._bracket.search import RadiusSearch
from jaxbound._core.laws.kl import KlStatistic


def half_square(x, m, p):
    """Return z(x)²/2."""
    return special.kl_div(x, m * p) + special.kl_div(m - x, m * (1 - p))


@pytest.mark.parametrize(
    ("left", "right", "reach"),
    [(22, 22, 3), (22, 9000, 4), (45, 45, 6), (300.5, 61.5, 7), (1e4, 1e4, 6), (2000, 1e6, 3)],
)
def test_one_split_against_its_exact_law(left, right, reach):
    bias, square, largest = coupling.split_errors(np.array([[left], [right]], float), reach)
    # The bounds also serve any larger total.
    for m in (int(left + right), int(1.5 * (left + right))):
        p = left / (left + right)
        law = stats.binom(m, p)
        counts = np.arange(min(m, 4 * int(left) + 100) + 1)
        assert 0 <= law.pmf(counts) @ half_square(counts, m, p) - 0.5 <= bias[0]
        normal, step = np.linspace(-reach, reach, 100_001, retstep=True)
        x = np.searchsorted(law.cdf(counts), stats.norm.cdf(normal))
        errors = half_square(x, m, p) - normal**2 / 2
        assert np.abs(errors).max() <= largest[0]
        assert stats.norm.pdf(normal) @ errors**2 * step <= square[0]


def test_means_too_small_for_the_reach_are_refused():
    assert coupling.split_errors(np.array([[21.0], [1e3]]), 3) is None
    assert coupling.split_errors(np.array([[1e3], [40.0]]), 6) is None


def test_the_sum_of_the_errors_in_a_simulated_chain():
    w, n, samples, level = np.linspace(2, 1, 300), 40_000, 500, 3.0
    w, rng = w / w.sum(), np.random.default_rng(0)
    found = coupling.couple(KlStatistic.of(w, n).model, w.size, level)
    counts = rng.multinomial(n, w, samples)
    x, m, p = counts[:, 1:], counts.cumsum(axis=1)[:, 1:], (w / w.cumsum())[1:]
    uniform = stats.binom.cdf(x, m, p) - rng.random(x.shape) * stats.binom.pmf(x, m, p)
    errors = special.kl_div(counts, n * w).sum(axis=1) - np.sum(special.ndtri(uniform) ** 2, 1) / 2
    assert -found.below < errors.min() < errors.max() < found.above
    assert found.width(w.size / 2) < found.blur * math.sqrt(w.size / 2)


@pytest.mark.parametrize(("k", "mean"), [(40, 3000), (2000, 90), (100_000, 120)])
def test_the_coupling_encloses_the_inversion_with_no_lump(k, mean):
    model = KlStatistic.of(np.ones(k), k * mean).model
    search = RadiusSearch(model.statistic, 0.05, 10.0 * k, "start", 0.05 / k**0.5)
    plan = make_plan(model, search, 1.0, 0, Work(0.1))
    inverted, found = prove(model, plan), coupling.couple(model, 1, 7.0)
    coupled = found.widen(coupling.half_chi_squared(k - 1))
    assert plan.lumped == 0
    assert found.above < math.inf
    for t in k / 2 + math.sqrt(k / 2) * np.array([1.6, 2.0, 2.4]):
        assert coupled.lower(t) < inverted.lower(t) < inverted.upper(t) < coupled.upper(t) < 0


@pytest.mark.parametrize("k", [3, 10, 30])
@pytest.mark.parametrize("tail", [1e-2, 1e-5, 3e-8, 1e-12])
def test_a_tail_of_huge_means_loses_little_to_its_box(k, tail):
    n = 1e12
    found = jb.tail(np.ones(k) / k, n, stats.chi2.isf(tail, k - 1) / (2 * n), method="coupling")
    assert found.lower < tail < found.upper < 1.002 * found.lower


@pytest.mark.parametrize("n", [134, 600, 5000])
@pytest.mark.parametrize("t", [0.5, 2.0, 6.0, 17.5])
def test_a_tail_from_two_boxes_holds_the_binomials(n, t):
    x, p = np.arange(n + 1), 0.37
    exact = stats.binom.pmf(x, n, p)[half_square(x, n, p) > t].sum()
    found = jb.tail([p, 1 - p], n, t / n, method="coupling")
    assert found.lower <= exact <= found.upper
    assert n < 600 or found.lower > exact / 10
