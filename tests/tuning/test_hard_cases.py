"""Cases that break a naive search or its rounding. Each answer is finite, and is checked."""

import functools

import numpy as np
import pytest
from scipy import stats

import jaxbound as jb
from scripts.benchmarks._timing import simulated
from tests import oracles


def padded(*weights):
    return [*weights] + [0] * (10 - len(weights))


HARD = {
    "two symbols": (padded(1, 1), 1000, 0.01),
    "nearly certain": (padded(1 - 1e-12, 1e-12), 100, 0.05),
    "nearly certain, huge N": (padded(1 - 1e-12, 1e-12), 1e15, 0.05),
    "nine rare symbols": (padded(1 - 9e-12, *[1e-12] * 9), 100, 0.01),
    "huge N": ([1] * 10, 1e15, 0.01),
    "huge N, rare symbols": (padded(0.6, 0.4, 1e-9, 1e-15, 1e-20), 1e15, 1e-6),
    "float32": (padded(*np.float32([0.6, 0.4, 1e-9]).tolist()), 1e15, 0.01),
    "large risk": ([1] * 10, 1000, 0.999),
    "risk 1e-15": ([1] * 10, 1000, 1e-15),
    "risk 1e-100": ([1] * 10, 1e6, 1e-100),
    "risk 1e-300": (padded(5, 3, 2), 1e6, 1e-300),
    "one draw": (padded(5, 3, 2), 1, 0.1),
    "two draws": ([1] * 10, 2, 0.1),
    "tiny w": (padded(0.5, 0.5, 1e-300), 1000, 0.01),
    "subnormal w": (padded(0.5, 0.5, 5e-324), 1000, 0.01),
    "subnormal w that matters": (padded(1, 1e-310), 1e15, 1e-300),
}


def case(name, *more):
    """A small δ takes more cells, and so compiles again. One such case stands for them all."""
    compiles = HARD[name][2] < 1e-5 and name != "risk 1e-300"
    return pytest.param(name, *more, marks=[pytest.mark.slow] * compiles)


@functools.cache
def tuned(name):
    return jb.tune(*HARD[name], stages="cover")


@pytest.mark.parametrize("name", [*map(case, HARD)])
def test_hard_cases_are_finite_and_hold_in_exact_arithmetic(name):
    certificate = tuned(name).certificate
    assert oracles.certified_xi(certificate) <= certificate.xi < np.inf


@pytest.mark.parametrize(
    ("name", "most"),
    [
        case("two symbols", np.log(2 / 0.01)),
        case("nine rare symbols", 1e-8),
        case("huge N", 15.3),
        case("large risk", 5.3),
        case("risk 1e-100", 1.01 * 254.92),
        case("risk 1e-300", 702),
        case("tiny w", 5.5),
        case("subnormal w", 5.5),
    ],
)
def test_hard_cases_stay_tight(name, most):
    assert tuned(name).status == "ok"
    assert tuned(name).n * tuned(name).xi <= most


@pytest.mark.parametrize("name", [*map(case, HARD)])
def test_hard_cases_pass_the_checker(name):
    pytest.importorskip("flint")
    assert jb.verify(tuned(name).certificate).reason == ""


@pytest.mark.parametrize(
    ("w", "n", "delta"),
    [
        ([1, 1, 1], 1, 0.5),
        ([1, 1, 1], 60, 1e-15),
        ([1, 1], 200, 1e-20),
        ([1 - 1e-12, 1e-12], 100, 0.05),
        ([1, 1], 5, 0.1),
    ],
)
def test_hard_cases_of_fourier_inversion(w, n, delta):
    found = jb.radius(w, n, delta, method="fourier", effort=0.01)
    assert found.lower <= oracles.truth(w, n, delta) <= found.xi < np.inf


@pytest.mark.slow
@pytest.mark.parametrize(
    ("k", "n"),
    [(1000, 10**6)] + [pytest.param(10_000, n, marks=pytest.mark.exhaustive) for n in (10, 20_000)],
)
def test_large_alphabets_pass_the_checker_and_simulation(k, n):
    pytest.importorskip("flint")
    tuned = jb.tune(np.ones(k), n, 0.01, stages="cover")
    assert jb.verify(tuned.certificate).reason == ""
    samples = simulated(np.ones(k), n, 1000)
    beyond = np.sum(samples > n * jb.radius(np.ones(k), n, 0.01).xi)
    assert beyond <= stats.binom.isf(1e-6, samples.size, 0.01)
