import math

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.test_util import check_grads
from scipy import stats

from jaxbound import paper

cell_boundaries = jax.jit(paper.cell_boundaries)


def algorithm_1(n, varpi):
    """The repaired pseudocode, line by line."""
    n_c, n_o = math.ceil(math.log2(math.log2(n))), math.ceil(-math.log2(varpi))
    nu = [0.0] + [2.0 ** (-n_o - 2 ** (n_c - j)) for j in range(n_c + 1)]
    for k in range(n_o):
        nu.append(2.0 ** (k - n_o))
        while nu[-1] + 2 ** (k / 2 - n_o) < 2.0 ** (k + 1 - n_o):
            nu.append(nu[-1] + 2 ** (k / 2 - n_o))
    return [*nu, 1.0]


def test_algorithm_1_matches_its_pseudocode_under_vmap():
    grid = [(n, v) for n in (2, 3, 16, 17, 65536, 1e15) for v in (0.9, 0.5, 0.25, 1 / 240, 2**-14)]
    padded, counts = jax.jit(jax.vmap(paper.cell_boundaries))(*jnp.array(grid).T)
    for (n, varpi), row, count in zip(grid, np.asarray(padded), counts.tolist(), strict=True):
        nu = row[:count]
        np.testing.assert_allclose(nu, algorithm_1(n, varpi), rtol=1e-13)
        assert np.all(row[count:] == 1)
        assert nu[1] < 1 / n
        assert np.max(np.diff(nu)[1:] ** 2 / nu[1:-1]) <= varpi * (1 + 1e-12)
        assert count <= 5 / math.sqrt(varpi) + 80


def test_too_short_a_length_gives_nan_and_the_length_needed():
    boundaries, count = jax.jit(paper.cell_boundaries, static_argnums=2)(1000, 1e-4, 16)
    assert np.all(np.isnan(boundaries))
    assert count == len(algorithm_1(1000, 1e-4))


@pytest.mark.parametrize(("k", "n", "delta"), [(10, 1000, 0.01), (2, 2, 1.0), (5000, 1e12, 1e-9)])
def test_theorem_is_eq_59_and_the_corollary_inverts_it(k, n, delta):
    kappa = 2 * math.sqrt(24) * (1 + math.sqrt(2))
    cells = math.log2(math.log2(n)) + kappa * math.sqrt(k) + math.log2(24 * k) + 2
    eq_59 = (0.5 * math.log(2 * k) - 1.5 * math.log(delta / 2) + k * math.log(cells)) / n
    assert eq_59 <= paper.xi(k, n, delta) == pytest.approx(eq_59, rel=1e-11, abs=0)
    for free in ((), (0.3, 0.01)):
        risk = paper.delta(k, n, paper.xi(k, n, delta, *free), *free)
        assert risk == pytest.approx(delta, rel=1e-7, abs=0)


def test_outside_its_domain_the_theorem_says_nothing():
    assert (
        paper.xi(3, 1, 0.1) == paper.xi(3, 10, 0.1, 1.0) == paper.xi(3, 10, 0.1, 0.5, 2) == np.inf
    )
    assert paper.xi(3, 10, 2.0) == paper.xi(0, 10, 0.1) == np.inf
    assert paper.delta(3, 1, 5.0) == paper.delta(3, 100, 0.0) == 1


def test_theorem_gradients():
    check_grads(lambda *args: paper.xi(10, *args), (1000.0, 0.01, 0.4, 0.01), order=1, eps=1e-6)
    check_grads(lambda *args: paper.delta(10, *args), (1000.0, 0.06, 0.4, 0.004), order=1, eps=1e-8)
    assert 0 not in jax.grad(paper.xi, argnums=(3, 4))(10, 1000, 0.01, 0.5, 0.004)


def test_trajectory_runs_from_one_side_of_the_box_to_the_other():
    w, gamma = np.array([0, 1e-4, 0.3, 0.99]), float(paper.gamma(4, 1000, 0.005))
    assert gamma == pytest.approx(math.sqrt(math.log(1600) / 2000))
    lower, upper = (
        np.maximum(w - gamma * np.sqrt(6 * w), 0),
        np.minimum(w + gamma * np.sqrt(6 * w), 1),
    )
    expected = np.stack([lower, 0.75 * lower + 0.25 * upper, upper], axis=1)
    np.testing.assert_allclose(paper.trajectory(w, gamma, [0, 0.25, 1]), expected)


def test_extent_ratio_is_eq_51_and_rises_to_g0():
    padded, count = cell_boundaries(1000, 1e-4)
    nu = np.asarray(padded[1:count])
    moved = np.asarray(paper.trajectory(0.2, 0.1, nu))
    eq_51 = np.max(np.diff(moved) ** 2 / moved[:-1] / (0.1**2 * np.diff(nu) ** 2 / nu[:-1]))
    extent_ratio = jax.jit(paper.extent_ratio)
    assert extent_ratio(0.2, 0.1, padded) == pytest.approx(eq_51)
    w, gamma = np.meshgrid(np.linspace(0, 1, 41), np.geomspace(1e-5, 1, 41))
    assert 23.7 < extent_ratio(w, gamma, padded).max() <= paper.G0


def test_geometry_has_finite_gradients_at_zero():
    nu, _ = cell_boundaries(100, 0.01)
    for function in (paper.trajectory, paper.extent_ratio):
        slopes = jax.grad(lambda *args, f=function: f(*args).sum(), argnums=(0, 1, 2))
        grads = jax.jit(slopes)(0.0, 0.1, nu)
        assert all(np.all(np.isfinite(grad)) for grad in grads)


def test_a_shingle_lies_beyond_its_halfspace_and_within_its_extent():
    p = [[0.7, 0.3], [0.82, 0.18], [0.95, 0.05], [0.18, 0.82]]
    inside = jax.jit(paper.in_shingle)(p, [0.8, 0.2], [0.5, 0.5], 0.05)
    assert inside.tolist() == [False, True, False, False]


def test_the_papers_box_overspends_at_a_rare_symbol():
    _, upper = paper.bounding_box(1e-4, paper.gamma(10, 100, 0.005))
    assert stats.binom.sf(math.floor(100 * upper), 100, 1e-4) > 39 * 0.005 / 20
