import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxbound as jb
from tests.oracles import simplex

ROWS = 256
compiled = jax.jit(jb.uniform_xi)
slopes = jax.jit(jax.vmap(jax.grad(jb.uniform_xi, (0, 1, 2))))


@pytest.fixture(autouse=True)
def _float32(_float64):
    with jax.enable_x64(False):
        yield


def traced(function, *columns):
    """Every call has one shape, so that it is compiled once."""
    columns = np.broadcast_arrays(*columns)
    found = function(*(jnp.asarray(np.resize(each, ROWS), float) for each in columns))
    assert {leaf.dtype for leaf in jax.tree.leaves(found)} == {jnp.result_type(float)}
    return np.asarray(found, np.float64)[..., : columns[0].size]


def problems(seed):
    rng = np.random.default_rng(seed)
    k = np.round(2 * 5e4 ** (rng.random(ROWS) ** 4))
    n = np.round(9e14 ** (rng.random(ROWS) ** 3)).astype(np.float32)
    return k, n, np.exp(-np.exp(rng.uniform(-8, np.log(85), ROWS))).astype(np.float32)


@pytest.mark.parametrize("x64", [False, True])
@pytest.mark.parametrize("seeds", [1, pytest.param(8, marks=pytest.mark.slow)])
def test_it_is_just_above_the_uniform_radius(seeds, x64):
    for k, n, delta in map(problems, range(seeds)):
        with jax.enable_x64(x64):
            xi = traced(compiled, k, n, delta)
        ratio = xi / jb.uniform_radius(k, n, delta).xi
        # The host's margin on Guo & Richardson's sum is wider than float64 needs.
        assert ratio.min() > (1 - 1e-6 if x64 else 1)
        assert ratio.max() < 1.01
        assert np.median(ratio) < (1.0001 if x64 else 1.0005)


def test_float32_is_never_below_float64():
    for given in map(problems, range(40)):
        narrow = traced(compiled, *given)
        with jax.enable_x64(True):
            assert np.all(narrow > traced(compiled, *given))


@pytest.mark.parametrize(("k", "n", "steps"), [(2, 1, 200), (2, 60, 300), (3, 7, 40), (4, 12, 10)])
def test_exact_coverage(k, n, steps):
    deltas = np.array([1 - 1e-9, 0.5, 0.05, 1e-3, 1e-9])
    t = n * traced(compiled, k, n, deltas)
    assert np.all(simplex.worst_miss(simplex.dense_pmfs(k, n, steps), n, t) <= deltas)


def test_the_gradient_is_that_of_the_radius():
    k, n = np.array([2, 3, 10, 10, 500, 500]), np.array([30, 20.5, 9.5, 1e3, 100.5, 1e12])
    found = traced(slopes, k, n, 0.01)
    with jax.enable_x64(True):
        for slope, (by_n, by_delta) in zip(found[1:], [(1e-6 * n, 0), (0, 1e-8)], strict=True):
            up, down = (traced(compiled, k, n + s * by_n, 0.01 + s * by_delta) for s in (1, -1))
            np.testing.assert_allclose(slope, (up - down) / (2 * (by_n + by_delta)), rtol=0.01)


def test_the_radius_falls_at_whole_numbers_of_draws():
    assert np.all(traced(slopes, 1000, np.arange(1, 14), 0.01)[1] < 0)


def test_every_gradient_is_finite():
    assert np.isfinite(traced(slopes, *problems(0))).all()
    assert np.isfinite(traced(slopes, [1, 2, 1e5, 1e5], [[1], [1e15]], 1.0)).all()


def test_no_draws_and_an_underflowed_risk_give_infinity():
    given = 5, [0, 0.5, 1e-42, 10, 10], [0.1, 0.1, 0.1, 0, 1e-42]
    assert np.all(traced(compiled, *given) == np.inf)
    assert np.all(traced(slopes, *given) == 0)


def test_a_bad_traced_value_gives_nan():
    for place, bad in enumerate([[0, 2.5, 1e6], [-1, 2e15], [-0.1, 1.5]]):
        for k in (1, 5):
            given = [k, 10, 0.1]
            given[place] = [*bad, np.nan, np.inf, -np.inf]
            assert np.isnan(traced(compiled, *given)).all()


def test_it_runs_in_a_scan_over_whole_counts():
    def step(visits, state):
        visits = visits.at[state].add(1)
        return visits, jax.vmap(lambda n: jb.uniform_xi(4, n, 0.05))(visits)

    _, radii = jax.lax.scan(step, jnp.zeros(2, int), jnp.array([0, 0, 1]))
    one, two = jb.uniform_radius(4, [1, 2], 0.05).xi
    np.testing.assert_allclose(radii, [[one, np.inf], [two, np.inf], [two, one]], rtol=1e-3)


def test_host_values_keep_their_range():
    xi = jb.uniform_xi(10, 10**15, 1e-300)
    assert 1 < float(xi) / jb.uniform_radius(10, 10**15, 1e-300).xi < 1.001
    assert jb.uniform_xi(1, 5, 0.1) == 0


@pytest.mark.parametrize(
    ("k", "n", "delta", "message"),
    [
        (2.5, 10, 0.1, "number of symbols"),
        (3, -1, 0.1, "N must be"),
        (3, 1e16, 0.1, "N must be"),
        (3, 10, 0, "delta"),
        ([3, 4], [1, 2, 3], 0.1, "broadcast"),
    ],
)
def test_a_bad_host_value_is_refused(k, n, delta, message):
    with pytest.raises(ValueError, match=message):
        jb.uniform_xi(k, n, delta)


def test_a_mask_is_not_taken_for_a_number():
    with pytest.raises(ValueError, match="not bool"):
        jb.uniform_xi(jnp.array(True), 10, 0.1)


def test_it_allows_for_a_logarithm_that_is_as_poor_as_a_tpus(monkeypatch):
    log, k, n, delta = jnp.log, *problems(0)
    sound = traced(compiled, k, n, delta)
    monkeypatch.setattr(jnp, "log", lambda x: log(x) * (1 - 4030 * 2.0**-23))
    # A shape that no other test has is traced anew, with that logarithm.
    xi = traced(lambda *columns: compiled(*(each[None] for each in columns))[0], k, n, delta)
    assert np.all(xi >= jb.uniform_radius(k, n, delta).xi)
    assert np.any(xi < sound * (1 - 1e-4))
