"""Each premise of docs/proofs/bracket.md, against more precise arithmetic."""

import jax.numpy as jnp
import mpmath as mp
import numpy as np
import pytest
from scipy import fft

from jaxbound._bracket import coupling, tree, windows
from jaxbound._bracket.fourier import convolution, inversion
from jaxbound._core.laws.kl import KlStatistic
from jaxbound._core.laws.multinomial import Multinomial
from jaxbound._core.numerics import deviance, margins
from tests import oracles


@pytest.mark.parametrize("decay", [1e-4, 0.05, 1, 8])
@pytest.mark.parametrize("count", [4, 13, 200])
def test_the_polynomials_enclose_the_periodic_exponential(decay, count):
    minorant, majorant, _ = inversion.extremal_coefficients(decay, count)
    # Both sides of the jump at 0 are here.
    x = np.linspace(0, count, 20 * count + 1)
    exact = np.exp(-decay * x) / -np.expm1(-decay * count)
    waves = np.exp(2j * np.pi * np.outer(x, np.arange(count)) / count)
    noise = 1e-12 * exact[0]
    assert np.all((waves @ minorant).real <= exact + noise)
    assert np.all((waves @ majorant).real >= exact - noise)
    assert (majorant[0] - minorant[0]).real == pytest.approx(1 / count)


def errors_by_long_double(found, vector, inverse):
    if np.finfo(np.longdouble).nmant < 60:
        pytest.skip("there is no finer float here")
    return found - (fft.ifft if inverse else fft.fft)(vector.astype(np.clongdouble))


def errors_by_arb(found, vector, inverse):
    flint = pytest.importorskip("flint")
    with flint.ctx.workprec(100):
        exact = flint.acb.dft(vector.tolist(), inverse)
        return [complex(ball - value) for ball, value in zip(exact, found.tolist(), strict=True)]


@pytest.mark.parametrize(
    ("length", "errors"),
    [
        *((length, errors_by_long_double) for length in (16, 1024, 2**17)),
        *((length, errors_by_arb) for length in (16, 1024)),
        pytest.param(2**17, errors_by_arb, marks=pytest.mark.slow),
    ],
)
def test_this_device_s_fft_is_as_accurate_as_assumed(length, errors):
    rng = np.random.default_rng(length)
    spike, noise = np.eye(1, length, 3)[0], rng.random(length)
    vectors = np.stack([spike, noise, np.exp(100j * noise)])
    for inverse, transform in ((False, jnp.fft.fft), (True, jnp.fft.ifft)):
        for vector, found in zip(vectors, np.asarray(transform(vectors)), strict=True):
            allowed = margins.FFT_ERROR * np.log2(length) * np.linalg.norm(found)
            assert np.linalg.norm(errors(found, vector, inverse)) <= allowed / 4


@pytest.mark.parametrize(("w", "n"), [([5, 3, 3, 3, 1, 0.01], 400), (np.arange(1.0, 40), 25)])
def test_the_kernels_match_direct_convolution_within_their_margin(w, n):
    problem = Multinomial.of(np.array(w, float), n)
    nodes = tree.build_tree(problem, tree.smallest_first)
    placed = windows.proved_windows(nodes, problem, windows.place_windows(nodes, problem, 6.0))
    leaves = windows.leaves_of(KlStatistic(problem).model, placed)
    mass, turns = np.exp(leaves.log_mass), leaves.terms / 17
    kernels = convolution.Convolution(nodes, placed)
    # So many frequencies take more than one filling of the pool.
    found = kernels.coefficients(mass, turns, np.arange(1500))
    for j in (0, 1, 700, 1499):
        angle = 2 * np.pi * (j * turns % 1)
        vectors = np.split(mass * np.exp(1j * angle), leaves.starts[1:])
        for joined in nodes.rounds:
            for node, a, b in zip(*joined, strict=True):
                whole = np.convolve(vectors[a], vectors[b])
                vectors.append(whole[placed.lo[node] - placed.lo[a] - placed.lo[b] :])
                vectors[-1] = vectors[-1][: placed.width[node]]
        assert abs(found[j] - vectors[-1][0]) <= kernels.rounding(0) < 1e-10
    assert abs(found[0]) > 0.01


@pytest.mark.parametrize(
    ("w", "n"), [([5, 3, 2], 40), ([1, 1e-9, 1e-13], 10**12), ([1, 1, 1, 1, 1e-3], 3000)]
)
@pytest.mark.parametrize("level", [3.0, 60.0])
def test_the_windows_risk_is_bounded(w, n, level):
    problem = Multinomial.of(np.array(w, float), n)
    nodes = tree.build_tree(problem, tree.smallest_first)
    placed = windows.proved_windows(nodes, problem, windows.place_windows(nodes, problem, level))
    kinds = problem.symbols
    risk = oracles.box_risk(w, n, placed.lo[kinds], placed.hi[kinds])
    assert risk <= mp.exp(placed.log_outside) <= 1.01 * mp.exp(-level)


@pytest.mark.parametrize("n", [7, 10**6, 10**15])
def test_phi_and_log_r_are_within_their_stated_error(n):
    w = np.array([0.7, 0.3 - 1e-9, 1e-9, 1e-200])
    problem = Multinomial.of(w, n)
    for kind, (p, _) in enumerate(oracles.exact_pmf(w)):
        mean = int(n * p)
        counts = np.unique(np.clip([0, 1, mean, mean + 1, 0.67 * mean, 1.49 * mean, n], 0, n))
        counts = counts.astype(np.int64)
        found = zip(counts.tolist(), problem.phi(kind, counts), deviance.log_r(counts), strict=True)
        for count, phi, log_r in found:
            assert abs(phi / oracles.phi(count, n * p) - 1) <= margins.TERM_ERROR
            exact = mp.loggamma(count + 1) + count - (count and count * mp.log(count))
            assert abs(log_r - exact) <= margins.TERM_ERROR * exact


@pytest.mark.parametrize("degrees", [1, 2, 9, 100, 4999])
def test_the_chi_squared_tail(degrees):
    bounds = coupling.half_chi_squared(degrees)
    for t in (1e-9, 0.3, degrees / 2, 599.0, 601.0, 1e4 + degrees):
        exact = mp.log(mp.gammainc(mp.mpf(degrees) / 2, t, regularized=True))
        assert exact - 1e-5 <= bounds.lower(t) <= exact <= bounds.upper(t) <= exact + 1e-5
