"""The bounds on E exp(λS) that hold for every pmf, and the table behind them."""

import importlib

import jax
import jax.numpy as jnp
import mpmath as mp
import numpy as np
import pytest
from scipy import special

from jaxbound._core.laws import poisson_moments, uniform_moments
from jaxbound._core.laws.poisson_moments import BOUNDS, MEANS, PRICES, TILTS
from tests.oracles import simplex


@pytest.fixture
def script():
    pytest.importorskip("flint")
    return importlib.import_module("scripts.poisson_table")


def h(lam, mean):
    """ln E exp(λ·φ(X; mean)), summed from its definition."""
    spread = 12 * np.sqrt(mean / (1 - lam)) + 60 / (1 - lam)
    x = np.arange(max(0, int(mean - spread)), mean + spread)
    log_poisson = x * np.log(mean) - mean - special.gammaln(x + 1)
    return special.logsumexp(lam * special.kl_div(x, mean) + log_poisson)


def test_arb_proves_every_column(script):
    for lam, bounds in zip(TILTS.tolist(), BOUNDS.T.tolist(), strict=True):
        assert script.proves(lam, MEANS.tolist(), bounds), lam


def test_arb_refuses_a_column_that_is_too_low_anywhere(script):
    lam, bounds = float(TILTS[31]), BOUNDS[:, 31]
    for row in (0, 40, bounds.argmax(), 150, -1):
        lowered = bounds.copy()
        lowered[row] *= 0.5 if row == 0 else 0.999
        assert not script.proves(lam, MEANS.tolist(), lowered.tolist()), row
    assert not script.proves(lam, MEANS[:130].tolist(), bounds[:130].tolist())


def test_arb_refuses_a_column_that_is_right_only_at_its_nodes(script):
    bounds = BOUNDS[:, 31].copy()
    bounds[1:120] = [h(0.5, mean) + 1e-9 for mean in MEANS[1:120]]
    assert not script.proves(0.5, MEANS.tolist(), bounds.tolist())


@pytest.mark.slow
def test_the_script_writes_the_stored_table(script):
    assert (TILTS.tolist(), MEANS.tolist()) == (script.TILTS, script.MEANS)
    np.testing.assert_allclose([*map(script.column, script.TILTS)], BOUNDS.T, rtol=2e-6)


@pytest.mark.parametrize("column", [0, 1, 10, 31, 50, 61, 62])
def test_the_table_is_just_above_the_sum(column):
    lam, means = TILTS[column], np.geomspace(1e-9, 3e5, 53)
    exact, bound = [h(lam, mean) for mean in means], np.interp(means, MEANS, BOUNDS[:, column])
    assert np.all(bound >= exact)
    assert np.all((bound / exact)[means > 1e-3] < 1.002)


@pytest.mark.parametrize("rest", [0.999, 0.5, 0.05])
def test_the_steps_of_the_bound_for_large_means(rest):
    for m in (0.1, 3, 24):
        for shift in range(3):
            x = rest * np.arange(3000)
            terms = np.exp((x + shift) * np.log(m) - m - special.gammaln(x + 1 + shift))
            assert rest * terms.sum() <= 1 + 1e-13
    for m in (24, 40, 500):
        excess = h(1 - rest, m / rest) + np.log(rest) / 2
        assert 1 / (12 * m) < excess / (1 - rest) < 1 / (12 * m) + 0.3 / m**2


@pytest.mark.parametrize(("k", "n"), [(2, 1), (2, 300), (3, 4), (3, 20), (4, 7)])
def test_the_moments_are_above_those_of_every_pmf(k, n):
    statistic, probability = simplex.law(simplex.dense_pmfs(k, n, 12), n)
    statistic = np.where(probability > 0, statistic, 0)
    tilts = uniform_moments.TILTS
    with np.errstate(divide="ignore"):
        logs = np.log(probability)
    exact = np.array([special.logsumexp(logs + lam * statistic, axis=1).max() for lam in tilts])
    assert np.all(poisson_moments.log_moments(k, n) >= exact[:-1])
    assert np.all(uniform_moments.log_moments(np.array(k * 1.0), np.array(n * 1.0), 8) >= exact)


def log_g(k, n, lam):
    total, term, m = mp.mpf(0), mp.mpf(1), 0
    while term > total * 1e-25:
        total += term
        term *= mp.mpf(n - m) / n * (m + k - 1) / (m + 1) * lam
        m += 1
    return mp.log(total)


@pytest.mark.parametrize("precision", ["host", "float32", "float64"])
@pytest.mark.parametrize("bound", ["series", "tangent"])
def test_each_bound_on_g_is_rounded_up(bound, precision):
    cases = [(2, 1), (2, 10**4), (3, 64), (3, 700), (9, 65), (40, 60), (10**5, 3), (10**5, 300)]
    function = getattr(uniform_moments, f"_log_g_by_{bound}")
    xp, terms = np if precision == "host" else jnp, (64,) * (bound == "series")
    with jax.enable_x64(precision != "float32"), jax.numpy_rank_promotion("allow"):
        compiled = (jax.jit if xp is jnp else lambda f: f)(lambda k, n: function(k, n, *terms, xp))
        found = np.asarray(compiled(*xp.asarray(cases, float).T[..., None]), float)
    assert np.isfinite(found).mean() > 0.7
    for (k, n), row in zip(cases, found, strict=True):
        for column in (0, 7, 31, 55, 63):
            exact = log_g(k, n, uniform_moments.TILTS[column])
            assert exact <= row[column]
            assert bound == "series" or row[column] <= exact * 1.001 + 0.45


@pytest.mark.parametrize("count", [0, 1, 2, 7, 15, 16, 18, 19, 100, 3000, 55108, 10**6])
def test_a_priced_moment_is_just_above_its_supremum(count):
    near = count + np.sqrt(count) * np.linspace(-6, 6, 50)
    means = np.concatenate([np.geomspace(1e-6, 1e7, 2000), near[near > 0]])
    charge = special.kl_div(count, means)
    found = poisson_moments.priced_moments(np.array([[count]], float))[0]
    for column in (0, 20, 40, 55):
        table = np.interp(means, MEANS, BOUNDS[:, column])
        largest = np.max(table - TILTS[column] * PRICES[:, None] * charge, axis=1)
        assert np.all(largest <= found[:, column])
        assert np.all(found[:, column] <= 1.02 * largest + 1e-3 * TILTS[column])
