import math

import jax
import jax.numpy as jnp
import mpmath as mp
import numpy as np
import pytest
from jax.test_util import check_grads

import jaxbound as jb
from jaxbound._core.numerics.divergence import deviance, log_ratio
from tests import oracles
from tests.oracles import enumeration


@pytest.mark.parametrize(
    ("p", "w", "expected"),
    [
        ([5, 3, 2], [0.333] * 3, 0.06895927),
        ([6, 4, 0], [0.5, 0.5, 0], 0.02013551),
        ([30, 30, 0], [1, 1, 1], math.log(1.5)),
        ([5, 4, 1], [0.5, 0.5, 0], math.inf),
        ([30001, 69999], [0.3, 0.7], 2.380937e-10),
        ([0.5, 0.5], [1e-300, 1], 344.69462),
    ],
)
def test_kl_values(p, w, expected):
    assert float(jb.kl(p, w)) == pytest.approx(expected, rel=1e-6, abs=0)


def test_phi_and_log_ratio_keep_the_accuracy_that_hardening_assumes():
    rng = np.random.default_rng(0)
    b = 10 ** np.concatenate([rng.uniform(-290, 15, 1500), rng.uniform(-3, 15, 1500)])
    spread = rng.choice([1e-12, 1e-7, 0.01, 0.3, 0.42, 3, 10], b.size) * rng.uniform(-1, 1, b.size)
    a = b * np.exp(spread)
    for x, y, phi, ratio in zip(
        a, b, deviance(a, b).tolist(), log_ratio(a, b).tolist(), strict=True
    ):
        assert abs(phi - oracles.phi(x, y)) <= 2**-36 * phi + 1e-307
        assert abs(ratio - mp.log(mp.mpf(x) / mp.mpf(y))) <= 2**-36 * abs(ratio)


@pytest.mark.slow
def test_gradients_match_finite_differences():
    p, star, w = (
        jnp.array([0.5, 0.3, 0.2]),
        jnp.array([0.2, 0.3, 0.5]),
        jnp.array([0.45, 0.1, 0.45]),
    )
    check_grads(jb.kl, (p, w), order=2, eps=1e-6)
    check_grads(jb.pythagorean_gap, (p, star, w), order=1)
    check_grads(lambda star, w: jb.halfspace_bound(star, w, 7), (star, w), order=1, eps=1e-6)
    check_grads(lambda star, w: jb.sanov_bound(star, w, 70), (star, w), order=1, eps=1e-6)


def test_float32_needs_no_set_up():
    rng = np.random.default_rng(2)
    w = rng.dirichlet(np.full(4, 0.3), 200) + 1e-30
    p, star = w * np.exp(rng.normal(size=(2, 200, 4)) * 10 ** rng.uniform(-2, 0.5, (200, 1)))
    p[::5, 0] = 0
    p, star, w = np.float32([p, star, w])

    def answers():
        slopes = jax.grad(lambda p, w: jb.kl(p, w).sum(), (0, 1))(p, w)
        members = jb.in_sublevel_set(p, w, 0.01), jb.in_halfspace(p, star, w)
        return jb.kl(p, w), jb.pythagorean_gap(p, star, w), slopes[0] * p, slopes[1] * w, *members

    wide = jax.jit(answers)()
    with jax.enable_x64(False):
        narrow = jax.jit(answers)()
    assert (wide[0].dtype, narrow[0].dtype) == (np.float64, np.float32)
    np.testing.assert_allclose(narrow[0], wide[0], rtol=1e-4, atol=1e-11)
    for found, exact in zip(narrow[1:4], wide[1:4], strict=True):
        np.testing.assert_allclose(found, exact, rtol=1e-4, atol=2e-6)
    assert np.array_equal(narrow[4], wide[4])
    assert np.mean(np.equal(narrow[5], wide[5])) > 0.95


def test_float32_keeps_zeros_subnormals_and_bad_weights_apart():
    w = np.float32([[1, 0], [1, 1e-40], [1e-30, 1e-30], [3e38, 3e38], [2, -1], [0, 0]])
    with jax.enable_x64(False):
        impossible, rare, *bad = jb.kl([1, 1], w).tolist()
    assert impossible == math.inf
    assert rare == pytest.approx(62 * math.log(2))
    assert np.isnan(bad).all()


def test_gradients_are_finite_at_zeros():
    pmfs = np.array([[0.5, 0.5, 0], [1, 0, 0], [0.2, 0.3, 0.5]])
    functions = [
        jb.kl,
        lambda p, w: jb.halfspace_bound(p, w, 10),
        lambda p, w: jb.sanov_bound(p, w, 100),
        lambda p, w: jb.pythagorean_gap(p, p, w),
    ]
    pairs = np.repeat(pmfs, 3, axis=0), np.tile(pmfs, (3, 1))
    for function in functions:
        assert np.all(np.isfinite(jax.jit(jax.vmap(jax.grad(function, (0, 1))))(*pairs)))


def test_sublevel_set_is_closed_and_maps_over_rows():
    p, w = jnp.array([[0.5, 0.5], [0.7, 0.3], [0.9, 0.1]]), jnp.array([0.5, 0.5])
    inside = jax.vmap(jb.in_sublevel_set, (0, None, None))(p, w, jb.kl(p[1], w))
    assert inside.tolist() == [True, True, False]


def test_pythagorean_gap_is_the_slack_of_eq_20():
    p, star, w = np.random.default_rng(1).dirichlet(np.ones(4), (3, 200))
    slack = jb.kl(p, star) + jb.kl(star, w) - jb.kl(p, w)
    np.testing.assert_allclose(jb.pythagorean_gap(p, star, w), slack, atol=1e-12)
    eq_4 = np.sum(p * np.log(star / w), axis=1) <= np.sum(star * np.log(star / w), axis=1)
    assert np.array_equal(jb.in_halfspace(p, star, w), eq_4)


@pytest.mark.parametrize("seed", range(10))
def test_halfspace_and_sanov_bounds_against_enumeration(seed):
    star, w = np.random.default_rng(seed).dirichlet(np.ones(3), 2)
    star[0] *= seed % 3 > 0
    counts, divergence, probability = enumeration.outcomes(w, 40)
    beyond = probability[~np.asarray(jb.in_halfspace(counts, star, w))].sum()
    level = float(jb.kl(star, w))
    bound = float(jb.halfspace_bound(star, w, 40))
    assert beyond <= bound == pytest.approx(math.exp(-40 * level), rel=1e-8, abs=0)
    sanov = float(jb.sanov_bound(star, w, 40))
    assert probability[divergence >= level].sum() <= sanov
    assert sanov == pytest.approx(min(1, 41**3 * bound), rel=1e-8, abs=0)


def test_a_subnormal_probability_is_not_read_as_zero():
    assert jb.halfspace_bound([1 - 1e-6, 1e-6], [1, 1e-310], 1) >= math.exp(
        -1e-6 * 310 * math.log(10)
    )
    assert jb.sanov_bound([0.5, 0.5], [1e300, 1e-10], 1) >= 4 * 2e-155


@pytest.mark.parametrize("w", [[3e307, 3e307], [3e-308, 2e-308], [2, -1], [0, 0], [1, np.nan]])
def test_weights_that_cannot_be_normalised_give_nan(w):
    assert np.isnan(jb.halfspace_bound([0.6, 0.4], w, 10))
    assert np.isnan(jb.halfspace_bound(w, [0.6, 0.4], 10))
    assert np.isnan(jb.pythagorean_gap([0.5, 0.5], [0.6, 0.4], w))


def test_pmfs_of_different_lengths_are_refused():
    with pytest.raises(ValueError, match="differ in length"):
        jb.halfspace_bound([0.6, 0.4], [1.0], 10)


def test_a_far_tail_is_not_reported_as_impossible():
    assert 0 < jb.halfspace_bound([0.9, 0.1], [0.5, 0.5], 1e6) < 1e-300
