"""`ball_max`: against mpmath, its exact coverage, and its life inside JAX's transforms."""

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest
from jax.test_util import check_grads

import jaxbound as jb
from jaxbound._core.numerics.largest_mean import largest_mean
from tests.oracles.ball import hard_problems, largest_means
from tests.oracles.enumeration import compositions
from tests.oracles.simplex import dense_pmfs, law

ROWS, K = 2000, 4
SLOPES = jax.jit(jax.grad(lambda *given: jb.ball_max(*given).sum(), (0, 1, 2)))


@pytest.fixture(autouse=True)
def _float32(_float64):
    with jax.enable_x64(False):
        yield


def batched(function, *given):
    """Repeat the rows up to one compiled shape."""
    size = len(given[0])
    shapes = (ROWS, K), (ROWS, K), ROWS
    found = function(*map(np.resize, map(np.float32, given), shapes))
    return jax.tree.map(lambda each: np.asarray(each)[:size], found)


def assert_safe_and_tight(found, counts, values, xi):
    u, p = float(np.finfo(found.dtype).eps) / 2, counts / counts.sum(axis=1, keepdims=True)
    exact = largest_means(counts, values, xi)
    for bound, (mean, largest), shares, f in zip(found.tolist(), exact, p, values, strict=True):
        size = shares @ np.abs(f - np.float64(mean)) + largest - mean
        slack = 120 * u * size + 4 * u * abs(bound) + 1e-18 * float(np.abs(f).max())
        assert 0 <= bound - largest <= float(slack)
        assert bound <= f.max()


def test_values_are_not_rounded_down_on_their_way_in():
    for value in (0.7, 2**24 + 1, 1e-50):
        assert float(jb.ball_max([1, 1], [value] * 2, 0.1)) >= value

    def backup(reward, value):
        return jb.ball_max(jnp.ones(2), reward + value, 1e-4), reward + value

    bound, values = jax.jit(backup)(*jnp.array([[100, 100], [0.3, 0.4]], jnp.bfloat16))
    assert float(bound) >= float(values.min()) == 100.5


def test_the_slopes_are_finite_at_no_radius_and_a_tiny_weight():
    weights = [[1, tiny, 0, 0] for tiny in np.geomspace(1e-38, 1e-10, 500)]
    found = batched(SLOPES, weights, [-1, 0, 1, 1], 0)
    assert all(np.isfinite(each).all() for each in found)


def test_never_below_the_maximum_and_within_rounding_of_it():
    counts, values, xi = hard_problems(0, 1000, K, np.float32)
    p = np.float64(counts)
    p[::2] /= p[::2].sum(axis=1, keepdims=True)
    assert_safe_and_tight(batched(jb.ball_max, p, values, xi), counts, values, xi)


@pytest.mark.slow
def test_float64():
    counts, values, xi = hard_problems(2, 500, 3, np.float64)
    with jax.enable_x64(True):
        found = np.asarray(jb.ball_max(counts, values, xi))
        narrow = jax.eval_shape(jb.ball_max, counts, np.float32(counts), 0.1)
    assert (found.dtype, narrow.dtype) == (np.float64, np.float32)
    assert_safe_and_tight(found, counts, values, xi)


@pytest.mark.slow
@pytest.mark.parametrize(("rows", "k"), [(3000, 2), (1500, 10), (6, 1001)])
def test_other_alphabets_under_vmap(rows, k):
    counts, values, xi = hard_problems(k, rows, k, np.float32)
    found = jax.jit(jax.vmap(lambda c, f, xi: jb.ball_max(c / c.sum(), f, xi)))
    assert_safe_and_tight(np.asarray(found(np.float32(counts), values, xi)), counts, values, xi)


def test_mean_interval_has_the_same_dual_in_float64():
    counts, values, xi = hard_problems(6, 300, 3, np.float64)
    assert_safe_and_tight(jb.mean_interval(counts, values, xi=xi).upper, counts, values, xi)


def test_near_the_upper_end_of_mean_interval():
    rng = np.random.default_rng(3)
    n = np.int64(10 ** rng.uniform(0, 8, ROWS))
    counts = rng.multinomial(n, rng.dirichlet(np.full(K, 0.3), ROWS))
    values = np.float32(rng.normal(size=(ROWS, K)))
    found = batched(jb.ball_max, counts, values, jb.uniform_xi(K, n, 0.05))
    host = jb.mean_interval(counts, values, 0.05)
    assert np.all(np.abs(found - host.upper) <= 0.02 * (host.upper - host.mean) + 3e-7 * abs(found))


@pytest.mark.parametrize(("k", "n"), [(2, 1), (2, 150), (3, 4), (3, 25), (4, 2), (4, 10)])
def test_exact_coverage(k, n):
    counts, rng, worst = compositions(n, k), np.random.default_rng(k), 0
    w = dense_pmfs(k, n, {2: 500, 3: 40, 4: 15}[k])
    _, probability = law(w, n)
    directions = np.float32([np.eye(k)[0], -np.eye(k)[0], *rng.normal(size=(4, k))])
    for delta in (0.5, 0.05, 1e-3):
        xi, missed = jb.uniform_xi(k, np.full(ROWS, n), delta)[: len(counts)], False
        for f in directions:
            # A copy of a value, with no count, leaves the maximum as it is.
            padded = np.pad(counts, [(0, 0), (0, K - k)]), np.pad(f, (0, K - k), "edge")
            bound = batched(jb.ball_max, *padded, xi)
            missed |= (w @ f)[:, None] > np.float64(bound) + 1e-15
        worst = max(worst, np.sum(probability * missed, axis=1).max() / delta)
    assert 0.02 < worst <= 1


F, HUGE = [1, 5, 2, 3], float(np.finfo(np.float32).max)
# Weights, values, ξ, the maximum, and the pmf that attains it.
EDGES = [
    ([0, 0, 0, 0], F, 0.1, 5, [0, 1, 0, 0]),
    ([np.nan] * 4, F, np.nan, 5, [0, 1, 0, 0]),
    ([0, 0, 0, 0], [0, 0, 0, 0], np.inf, 0, [0.25] * 4),
    ([3, 0, 1, 0], F, np.inf, 5, [0, 1, 0, 0]),
    ([3, 1, 1, 0], F, 1e30, 5, [0, 1, 0, 0]),
    ([3, 0, 1, 0], F, 0, 1.25, [0.75, 0, 0.25, 0]),
    ([9, 0, 0, 0], F, np.log(2), 3, [0.5, 0.5, 0, 0]),
    ([3e38, 0, 3e38, 0], F, 0, 1.5, [0.5, 0, 0.5, 0]),
    ([1e-20, 0, 1e-20, 0], F, 0, 1.5, [0.5, 0, 0.5, 0]),
    ([0, 9, 0, 0], F, 0.1, 5, [0, 1, 0, 0]),
    ([3, 0, 1, 0], [0, 0, 0, 0], 0, 0, [0.75, 0, 0.25, 0]),
    ([3, 0, 1, 0], [-7e30] * 4, 0, -7e30, [0.75, 0, 0.25, 0]),
    ([9, 0, 0, 0], [1, 5, -HUGE, 3], np.log(2), 3, [0.5, 0.5, 0, 0]),
    ([9, 0, 0, 0], [-HUGE, HUGE, 0, 0], np.log(4), HUGE / 2, [0.25, 0.75, 0, 0]),
]


def test_edges_and_their_gradients():
    p, values, xi, largest, w = zip(*EDGES, strict=True)
    found = batched(jb.ball_max, p, values, xi)
    assert np.all(found[:5] == largest[:5])
    np.testing.assert_allclose(found, largest, rtol=3e-5)
    by_p, by_values, by_xi = batched(SLOPES, p, values, xi)
    np.testing.assert_allclose(by_values, w, atol=1e-5)
    assert not np.column_stack([by_p, by_xi])[:5].any()
    assert np.isfinite(np.column_stack([by_p, by_xi])[:-1]).all()
    np.testing.assert_allclose(by_p[5], (np.array(F) - 1.25) / 4, rtol=1e-5)


def test_subnormals_are_not_read_as_zero():
    p = [[1, 1, 0, 0], [1e-39, 2e-38, 0, 0], [1, 1, 0, 0]]
    values = [[1e-40, 1e-40, 0, 0], [1, 0, 0, 0], [3e-38, -2e-38, 0, 0]]
    assert np.all(np.float64(batched(jb.ball_max, p, values, [0] * 3)) >= [1e-40, 1 / 21, 5e-39])


def test_bad_numbers_give_nan_in_their_own_row():
    p = [[1, -1, 1, 1], [1, np.nan, 1, 1], [1, np.inf, 1, 1], *[[1, 1, 1, 1]] * 5]
    values = [F, F, F, [1, np.nan, 0, 0], [1, np.inf, 0, 0], F, F, F]
    found = batched(jb.ball_max, p, values, [1, 1, 1, 1, 1, -1, np.nan, 1])
    assert np.isnan(found).tolist() == [True] * 7 + [False]


def test_gradients_match_the_differences_of_mean_interval():
    rng, step = np.random.default_rng(4), 1e-6
    counts = 10**7 * rng.multinomial(30, rng.dirichlet(np.ones(K), ROWS))
    values, xi = np.float32(rng.normal(size=(ROWS, K))), 10 ** rng.uniform(-5, 0.5, ROWS)
    way = rng.normal(size=(ROWS, K))
    added = np.round(counts * way * step)
    slopes = batched(SLOPES, counts, values, xi)
    for place, move in enumerate([added, way * step, xi * step * 100]):
        ahead, behind = [counts, values, xi], [counts, values, xi]
        ahead[place], behind[place] = ahead[place] + move, behind[place] - move
        up, down = (jb.mean_interval(*at[:2], xi=at[2]).upper for at in (ahead, behind))
        expected = (slopes[place] * move).reshape(ROWS, -1).sum(axis=1)
        np.testing.assert_allclose((up - down) / 2, expected, rtol=2e-3, atol=2e-4 * step)


def test_gradients_are_finite_on_hard_problems():
    by_p, w, by_xi = batched(SLOPES, *hard_problems(5, ROWS, K, np.float32))
    assert np.isfinite(by_p).all()
    assert np.all((w >= 0) & (np.abs(w.sum(axis=1, keepdims=True) - 1) < 1e-6))
    assert np.all((by_xi >= 0) & (by_xi < np.inf))


@pytest.mark.slow
def test_second_derivatives():
    # The largest value is seen, unseen and out of reach, and unseen but given mass.
    seen = np.array([[1.0, 1, 1], [1, 1, 0], [1, 1, 0]])
    given = np.array([3.0, 5, 2]), np.array([0.0, 1, 2]), np.array([0.1, 0.01, 0.5])
    with jax.enable_x64(True):
        largest = jax.jit(lambda p, f, xi: jb.ball_max(p[None] * seen, f, xi))
        check_grads(largest, given, order=2, modes=["rev"], eps=1e-5, atol=1e-6, rtol=1e-6)


@pytest.mark.slow
def test_it_broadcasts_inside_scan_and_vmap():
    counts, xi = np.array([[3, 1], [0, 0]]), np.array([0.01, 0.2, 1])

    def iterate(xi):
        def backup(value, _):
            return jnp.array([0.0, 1.0]) + 0.5 * jb.ball_max(counts, value, xi), None

        return jax.lax.scan(backup, jnp.zeros(2), length=30)[0]

    found = np.asarray(jax.jit(jax.vmap(iterate))(xi))
    backed_up = jb.mean_interval(counts, found[:, None], xi=xi[:, None]).upper
    np.testing.assert_allclose(found, [0, 1] + 0.5 * backed_up, rtol=1e-5)


@pytest.mark.parametrize(
    ("p", "values", "xi", "message"),
    [
        ([1, 1], [1, 2, 3], 0.1, "an entry for each symbol"),
        ([1, 1], [1], 0.1, "an entry for each symbol"),
        (1, 1, 0.1, "an entry for each symbol"),
        ([], [], 0.1, "number of symbols"),
        ([[1, 1]] * 2, [1, 2], [0.1] * 3, "rows of p, values, xi differ"),
        ({"a": 1}, [1], 0.1, "p must be an array"),
        ([1, 1], pd.Series({"b": 1, "a": 2}), 0.1, "by position"),
        ([1, 1], np.array([1j, 1]), 0.1, "real numbers"),
    ],
)
def test_bad_shapes_and_types(p, values, xi, message):
    with pytest.raises(ValueError, match=message):
        jb.ball_max(p, values, xi)


@pytest.mark.parametrize("ulp", [-198, 198])
def test_it_allows_for_a_quotient_that_is_as_poor_as_a_tpus(monkeypatch, ulp):
    rng, divide = np.random.default_rng(0), np.divide
    counts, values = rng.integers(0, 50, (300, K)) + np.eye(K)[0], rng.normal(size=(300, K))
    given = [np.float32(each) for each in (counts, values, 10 ** rng.uniform(-6, 1, 300))]
    monkeypatch.setattr(np, "divide", lambda a, b: divide(a, b) * np.float32(1 + ulp * 2.0**-23))
    found = largest_mean(*given)
    monkeypatch.undo()
    assert_safe_and_tight(found, *given)
