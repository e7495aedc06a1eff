"""The gradients of `sharp_xi` and `tuned_xi`, and their values between whole numbers of draws."""

import functools

import jax
import numpy as np
import pytest
from scipy import stats

import jaxbound as jb
from jaxbound._core.laws.divergences import KULLBACK_LEIBLER
from jaxbound._radius.tuning import trend

W = np.array([0.55, 0.25, 0.1, 0.05, 0.03, 0.012, 0.006, 0.002])
# The rare symbols grow, and the common ones shrink.
DIRECTION = np.linspace(-1, 1, 8)
STEPS = np.linspace(-0.3, 0.3, 7)
RADII = ["sharp_xi", pytest.param("tuned_xi", marks=pytest.mark.slow)]


@functools.cache
def value_and_grad(name):
    compiled = jax.jit(jax.value_and_grad(getattr(jb, name), argnums=(0, 1, 2)))
    return lambda *given: jax.device_get(compiled(*given))


def along(w, steps=STEPS, direction=DIRECTION):
    moved = w * np.exp(steps[:, None] * direction)
    return moved / moved.sum(axis=1, keepdims=True)


@pytest.mark.parametrize(("n", "delta"), [(60.0, 0.01), (200.0, 1e-4), (150.0, 0.5)])
@pytest.mark.slow
def test_a_directional_derivative_is_the_slope_through_the_truth(n, delta):
    truth = jb.radius(along(W), n, delta, tolerance=0.004)
    xi, (by_w, _, _) = value_and_grad("sharp_xi")(W, n, delta)
    assert by_w @ (W * DIRECTION) == pytest.approx(np.polyfit(STEPS, truth.xi, 1)[0], rel=0.15)
    assert truth.lower[3] <= xi <= 1.04 * truth.lower[3]
    assert abs(by_w @ W) < 1e-12


@pytest.mark.parametrize("delta", [0.5, 0.01, 1e-9, 1e-30, 1e-200])
@pytest.mark.slow
def test_at_large_counts_the_slopes_are_those_of_chi_squared(delta):
    n = 1e12
    xi, (by_w, by_n, by_delta) = value_and_grad("sharp_xi")(W, n, delta)
    density = 2 * stats.chi2.pdf(stats.chi2.isf(delta, 7), 7)
    assert n * by_delta == pytest.approx(-1 / density, rel=0.02)
    assert n * by_n == pytest.approx(-xi, rel=1e-4, abs=0)
    assert np.abs(n * by_w).max() < 1e-3


@pytest.mark.parametrize("name", RADII)
def test_the_gradient_hardly_moves_from_one_n_to_the_next(name):
    scaled = [n * value_and_grad(name)(W, n, 0.01)[1][0] for n in (1e4, 10001.0, 10001.5, 10002.0)]
    assert np.abs(np.diff(scaled, axis=0)).max() < 0.005
    # E S has the term Σ 1/(12μ), so the rarest symbol's slope is about −1/(12μ·w), and more.
    assert -15 < scaled[0][-1] < -2


@pytest.mark.parametrize("name", RADII)
def test_between_whole_numbers_it_interpolates(name):
    low, between, high = (value_and_grad(name)(W, n, 0.01)[0] for n in (80.0, 80.25, 81.0))
    assert between == pytest.approx(0.75 * low + 0.25 * high, rel=1e-9)


@pytest.mark.parametrize(
    ("w", "n", "delta"),
    [
        ([1, 1, 0, 0], 100, 0.05),
        ([1, 1, 1e-300, 1e-200], 100, 1e-200),
        ([1, 0, 0, 0], 100, 0.05),
        ([1, 1, 1, 1], 1, 0.05),
        ([1, 1, 1, 1], 100, 1),
        ([1, 1, 1, 1], 1e15, 0.999),
    ],
)
def test_gradients_are_finite(w, n, delta):
    found = value_and_grad("sharp_xi")(np.pad(np.array(w, float), (0, 4)), float(n), float(delta))
    assert all(np.all(np.isfinite(leaf)) for leaf in jax.tree.leaves(found))
    assert not found[1][0][4:].any()
    assert found[1][2] <= 0


def test_a_radius_at_the_likeliest_outcome_has_that_outcomes_slope():
    w = np.array([1, 1e-4, 0, 0, 0, 0, 0, 0])
    xi, (by_w, _, _) = value_and_grad("sharp_xi")(w, 200.0, 0.05)
    assert (xi, by_w[1]) == pytest.approx((1e-4, 1), rel=1e-3)


def test_bad_input_gives_nan():
    for given in [(-W, 100.0, 0.01), (W, 0.5, 0.01), (W, 100.0, 0.0), (W, np.nan, 0.01)]:
        assert np.isnan(value_and_grad("sharp_xi")(*given)[0])
    for w in (1.0, {"a": 1.0}):
        with pytest.raises(ValueError, match="array of weights"):
            jb.sharp_xi(w, 10, 0.1)


@pytest.mark.exhaustive
def test_second_derivatives_are_the_slopes_of_the_first():
    def radius(x):
        return jb.tuned_xi(W * jax.numpy.exp(x[0] * DIRECTION), 1000 * x[1], 0.01 * x[2])

    def gradient(x):
        w = W * np.exp(x[0] * DIRECTION)
        by_w, by_n, by_delta = value_and_grad("tuned_xi")(w, 1000 * x[1], 0.01 * x[2])[1]
        return np.array([by_w @ (w * DIRECTION), 1000 * by_n, 0.01 * by_delta])

    x = np.array([0.0, 1, 1])
    slopes = [
        (gradient(x + step) - gradient(x - step))[i] / 0.1 for i, step in enumerate(np.eye(3) / 20)
    ]
    # The slope in δ carries the noise of the descent, and its differences more so.
    assert np.diag(jax.hessian(radius)(x)) == pytest.approx(slopes, rel=0.15)


@pytest.mark.exhaustive
def test_it_composes_with_vmap_inside_and_outside_grad():
    n = np.array([30.0, 500.5, 1e5])
    rows = jax.vmap(jax.value_and_grad(jb.sharp_xi), (None, 0, None))(W, n, 0.01)
    rows = jax.device_get(rows)
    for xi, by_w, draws in zip(*rows, n, strict=True):
        one, slopes = value_and_grad("sharp_xi")(W, draws, 0.01)
        assert (xi, *by_w) == pytest.approx((float(one), *slopes[0]), rel=1e-5)
    total = np.asarray(jax.grad(lambda w: jb.sharp_xi(w, n, 0.01).sum())(W))
    assert total == pytest.approx(rows[1].sum(axis=0))


@pytest.mark.slow
def test_the_covers_slope_is_the_one_through_its_values():
    values = [value_and_grad("tuned_xi")(w, 100.0, 0.01)[0] for w in along(W)]
    by_w = value_and_grad("tuned_xi")(W, 100.0, 0.01)[1][0]
    assert by_w @ (W * DIRECTION) == pytest.approx(np.polyfit(STEPS, values, 1)[0], rel=0.15)


@pytest.mark.slow
def test_a_survey_of_slopes():
    rng, slopes, misses = np.random.default_rng(0), jax.jit(trend.slopes, static_argnums=(0, 1)), []
    for _ in range(20):
        w, n = np.sort(rng.dirichlet(np.full(12, 0.5)))[::-1], float(rng.integers(20, 100))
        delta, direction = 10 ** rng.uniform(-6, -1), np.linspace(-1, 1, 12)
        t = n * jb.radius(along(w, direction=direction), n, delta, tolerance=0.004).xi
        slope = (
            n * slopes(trend.truth, KULLBACK_LEIBLER, t[3] / n, w, n, delta)[0] @ (w * direction)
        )
        misses.append(abs(float(slope) / np.polyfit(STEPS, t, 1)[0] - 1))
    assert np.median(misses) < 0.05
    assert max(misses) < 0.15
