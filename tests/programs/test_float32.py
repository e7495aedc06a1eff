"""The traceable functions in a program with JAX's defaults. test_validity.py has enumeration."""

import collections

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxbound as jb

rng = np.random.default_rng(0)
TOWARDS, W = rng.dirichlet(np.ones(3), (2, 40)).astype(np.float32)
N = rng.integers(1, 60, 40).astype(np.int32)


@pytest.fixture(autouse=True)
def _float32(_float64):
    with jax.enable_x64(False):
        yield


def in_float64(function, *arguments):
    with jax.enable_x64(True):
        return jax.tree.map(np.asarray, function(*map(np.float64, arguments)))


def assert_next_float32_up(narrow, wide):
    narrow = np.asarray(narrow)
    assert narrow.dtype == np.float32
    assert np.all(narrow >= wide * (1 - 1e-13))
    assert np.all(np.nextafter(narrow, np.float32(0)) < np.maximum(wide, 1.2e-38) * (1 + 1e-13))


WAYS = {
    "eager": lambda function: function,
    "jit": jax.jit,
    "vmap": jax.vmap,
    "jit of vmap": lambda function: jax.jit(jax.vmap(function)),
    "vmap of jit": lambda function: jax.vmap(jax.jit(function)),
    "scan": lambda function: lambda *rows: jax.lax.map(lambda row: function(*row), rows),
    "with its gradient": lambda f: lambda *rows: jax.vmap(jax.value_and_grad(f))(*rows)[0],
}


@pytest.mark.parametrize("way", WAYS)
def test_a_bound_is_the_next_float32_up(way):
    found = WAYS[way](jb.halfspace_bound)(TOWARDS, W, N)
    assert_next_float32_up(found, in_float64(jb.halfspace_bound, TOWARDS, W, N))


def test_the_papers_radius_too():
    found = jax.jit(jb.paper.xi)(3, N + 1, W[:, 0])
    assert_next_float32_up(found, in_float64(jb.paper.xi, 3, N + 1, W[:, 0]))


def test_float64_may_be_turned_on_inside_a_jit():
    @jax.jit
    def inside(*arguments):
        with jax.enable_x64(True):
            return jb.halfspace_bound(*arguments)

    wide = in_float64(jb.halfspace_bound, TOWARDS, W, N)
    assert np.allclose(np.asarray(inside(TOWARDS, W, N)), wide, rtol=1e-13, atol=0)


@pytest.mark.parametrize("widen", [lambda w: w, lambda w: w.astype(jnp.float64)])
def test_and_then_differentiated_from_outside(widen):
    def inside(w):
        with jax.enable_x64(True):
            return jb.halfspace_bound(TOWARDS[0], widen(w), 5).astype(jnp.float32)

    found = jax.value_and_grad(jax.jit(inside))(W[0])
    wide = in_float64(jax.value_and_grad(jb.halfspace_bound, 1), TOWARDS[0], W[0], 5)
    assert np.allclose(np.hstack(found), np.hstack(wide), rtol=1e-5)


def test_a_list_with_a_tracer_is_never_rounded():
    def bound(x, constant):
        return jax.jit(lambda x: jb.halfspace_bound([1, 1], [x, constant], 1))(x)

    with pytest.raises(ValueError, match="one array first"):
        bound(np.float32(1), 0.3)
    wide = in_float64(jb.halfspace_bound, [1, 1], [1, 0.25], 1)
    assert_next_float32_up(bound(np.float32(1), 0.25), wide)
    with jax.enable_x64(True):
        assert bound(np.float32(1), 1e-50) == pytest.approx(2e-25, rel=1e-6, abs=0)


def test_a_named_tuple_is_a_row_of_weights():
    row = collections.namedtuple("Row", "a b")(1.0, 2.0)
    assert jb.halfspace_bound([1, 1], row, 5) == jb.halfspace_bound([1, 1], [1, 2], 5)


def test_shard_map_knows_that_the_results_differ_by_device():
    def total(w):
        own = jb.halfspace_bound(TOWARDS[0], w, 5)
        return jax.lax.psum(own.sum(), "rows")

    mesh = jax.sharding.Mesh(jax.devices()[:1], ("rows",))
    sharded = jax.shard_map(total, mesh=mesh, in_specs=jax.P("rows"), out_specs=jax.P())
    plain = jax.grad(lambda w: jb.halfspace_bound(TOWARDS[0], w, 5).sum())(W)
    assert np.allclose(jax.jit(jax.grad(sharded))(W), plain, rtol=1e-5)


def test_it_works_where_jit_is_disabled():
    with jax.disable_jit():
        value, slope = jax.value_and_grad(jb.halfspace_bound, 2)(TOWARDS[0], W[0], 7.0)
        assert (value, slope < 0) == (jb.halfspace_bound(TOWARDS[0], W[0], 7.0), True)


def test_a_far_tail_is_not_flushed_to_0():
    assert jax.jit(jb.halfspace_bound)(jnp.array([0.9, 0.1]), jnp.ones(2), 1000) > 0


def test_a_subnormal_weight_is_still_possible():
    w = np.array([1, 1e-42], np.float32)
    assert jax.jit(jb.halfspace_bound)(jnp.array([0.999, 0.001]), w, 1) > 0.9


def test_a_constant_is_not_rounded_on_its_way_in():
    w = [1, 1e-60]
    found = jax.jit(lambda n: jb.halfspace_bound([0.999, 0.001], w, n))(1)
    assert_next_float32_up(found, in_float64(jb.halfspace_bound, [0.999, 0.001], w, 1))


@pytest.mark.parametrize("slopes", [jax.grad, jax.jacfwd, jax.hessian])
@pytest.mark.slow
def test_slopes_are_those_of_float64(slopes):
    found = slopes(jb.halfspace_bound, 1)(TOWARDS[0], W[0], 5.0)
    wide = in_float64(slopes(jb.halfspace_bound, 1), TOWARDS[0], W[0], 5.0)
    assert np.allclose(found, wide, rtol=1e-5)


@pytest.mark.slow
def test_the_estimate_is_near_the_truth_and_its_gradient_is_its_own_slope():
    w = np.random.default_rng(1).dirichlet(np.full(8, 3.0), 12).astype(np.float32)
    n = np.geomspace(200, 1e6, 12).round().astype(np.float32)
    estimate = jax.jit(jax.vmap(jax.value_and_grad(jb.smooth_xi), (0, 0, None)))
    xi, slope = map(np.asarray, estimate(w, n, 0.01))
    some = [0, 5, 11]
    truth = jb.radius(w[some], n[some], 0.01, normalize=True).xi
    assert np.allclose(xi[some], truth, rtol=0.03, atol=0)
    step = np.float32(0.02) * w * np.eye(8, dtype=np.float32)[w.argmin(axis=1)]
    above, below = (np.asarray(estimate(w + side * step, n, 0.01)[0]) for side in (1, -1))
    change = np.sum(slope * step, axis=1)
    assert np.allclose((above - below) / 2 / xi, change / xi, rtol=0.05, atol=2e-7)
    assert np.abs(change / xi).max() > 1e-5
    assert np.isnan(estimate(-w, n, 0.01)[0]).all()
