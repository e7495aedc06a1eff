"""With default settings, the radii are as small as promised."""

import numpy as np
import pytest

import jaxbound as jb
from tests.oracles.poisson_limit import poisson_limit, survey_problems

# N·ξ of a first attempt with 8 cells and 300 steps, which the cover must come within 1% of.
FIGURES = [
    ("uniform:3", 100, 0.05, 6.14),
    ("benford", 1000, 0.01, 14.34),
    ("uniform:10", 1000, 0.01, 15.18),
    ("uniform:10", 1e12, 0.01, 15.16),
]
# Each of these compiles a shape of its own.
MORE_FIGURES = [
    ("0.9,0.07,0.02,0.01", 50, 0.01, 8.15),
    ("uniform:10", 1000, 1e-9, 35.60),
    ("english_letters.csv", 100, 0.05, 23.72),
    ("uniform:100", 20, 0.01, 42.27),
    ("zipf:100", 1e4, 0.01, 75.25),
    ("zipf:1000", 1000, 0.01, 467.84),
    ("english_words_5000.csv", 20000, 0.05, 2966.68),
    ("uniform:10000", 10, 0.01, 74.8),
]


@pytest.mark.parametrize(
    ("pmf", "n", "delta", "figure"),
    FIGURES + [pytest.param(*row, marks=pytest.mark.exhaustive) for row in MORE_FIGURES],
)
def test_cover_reaches_the_figures(request, pmf, n, delta, figure):
    source = request.getfixturevalue("data") / pmf if pmf.endswith(".csv") else pmf
    result = jb.tune(jb.io.load_pmf(source), n, delta, stages="cover")
    assert result.status == "ok"
    assert n * result.xi <= 1.01 * figure


def test_the_stages_before_the_cover():
    stages = jb.tune(np.ones(10), 1000, 0.01).stages
    assert 1000 * stages["paper"].xi == pytest.approx(54.2216, abs=5e-5)
    assert 54.136 <= 1000 * stages["paper_tuned"].xi <= 54.14
    assert stages["paper_tuned"].rho == pytest.approx(0.663, abs=0.002)
    assert stages["paper_tuned"].varpi == pytest.approx(0.00423, abs=2e-5)
    assert 1000 * stages["cells"].xi <= 1.01 * 22.04


@pytest.mark.slow
def test_paper_tuned_finds_a_distant_optimum():
    stage = jb.tune(np.ones(100), 1e4, 0.01, stages="paper_tuned").stages["paper_tuned"]
    assert 1e4 * stage.xi == pytest.approx(504.63, abs=0.005)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("k", "count"),
    [(10, 64)]
    + [pytest.param(*row, marks=pytest.mark.exhaustive) for row in [(3, 64), (100, 16), (1000, 4)]],
)
def test_cover_is_within_2_percent_of_the_poisson_limit(k, count):
    w, n, delta = survey_problems(k, count, seed=k)
    limits = [poisson_limit(*problem) for problem in zip(w, n, delta, strict=True)]
    assert np.max(n * jb.tune(w, n, delta, stages="cover").xi / limits) <= 1.02


@pytest.mark.slow
@pytest.mark.parametrize("n", [50, 2500, 25_000, 500_000, 1e12])
def test_the_poisson_limit_holds_where_lambda_is_least(n):
    w = np.ones(5000)
    assert n * jb.tune(w, n, 0.1, stages="cover").xi <= 1.02 * poisson_limit(w, n, 0.1)
