"""`region_bound`: above the enumerated probability, and at the I-projection."""

import math

import mpmath as mp
import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special

import jaxbound as jb
from tests.oracles import phi
from tests.oracles.enumeration import outcomes, small_problems


def test_it_is_above_the_probability_and_its_projection_is_in_the_region():
    rng, statuses = np.random.default_rng(6), []
    for w, n, _ in zip(*small_problems(seed=8, count=120, k=4), strict=True):
        w = w[w > 0]
        counts, _, probability = outcomes(w, n)
        a = rng.integers(-2, 3, (rng.integers(1, 4), w.size))
        # An outcome on the region's edge, or near it.
        levels = a @ counts[rng.integers(len(counts))] + rng.integers(0, 2, len(a))
        found = jb.region_bound(w, n, a, levels / n)
        assert probability[np.all(counts @ a.T >= levels, axis=1)].sum() <= found.upper * (
            1 + 1e-11
        )
        statuses.append(found.status)
        if found.status == "ok":
            assert np.all(a @ found.w_star >= levels / n - 1e-5)
            attained = special.rel_entr(found.w_star, w).sum()
            assert found.kl == pytest.approx(attained, rel=1e-5, abs=1e-9)
    assert statuses.count("ok") > 80
    assert statuses.count("empty") > 10
    assert statuses.count("unconverged") < 3


@pytest.mark.parametrize(
    ("p", "n", "level"),
    [(0.5, 10, 1), (0.25, 1e15, 0.25 + 1e-7), (1e-300, 5, 0.4), (1e-12, 1e13, 5e-12)],
)
def test_one_symbol_gives_the_binary_divergence(p, n, level):
    found, share = jb.region_bound([p, 1 - p], n, [1, 0], level), mp.mpf(p) / (mp.mpf(p) + (1 - p))
    exact = -n * (phi(level, share) + phi(1 - mp.mpf(level), 1 - share))
    assert exact <= found.log_upper < exact * (1 - 1e-5) + 0.01
    assert found.status == "ok"


def test_equalities_names_and_batches():
    a = [[1, 0, 0], [-1, 0, 0]]
    found = jb.region_bound([2, 1, 1], [[10], [20]], a, [[0.2, -0.2], [0.4, -0.6], [0.6, -0.4]])
    assert found.status[0].tolist() == ["ok", "ok", "empty"]
    np.testing.assert_allclose(found.w_star[0, :2], [[0.2, 0.4, 0.4], [0.5, 0.25, 0.25]])
    assert found.upper[1] == pytest.approx([found.upper[0, 0] ** 2, 1, 0])
    named = jb.region_bound({"x": 2, "y": 2, "z": 0}, 10, {"z": 5, "y": 0, "x": -1}, -0.2)
    assert named.upper == pytest.approx(found.upper[0, 0])


@pytest.mark.parametrize(
    ("a", "b", "message"),
    [
        ([1, 0, 0], 0.5, "3 columns"),
        ([[1, 0], [0, 1]], [1, 2, 3], "each of a's 2 rows"),
        ([1, 0], math.nan, "b is NaN"),
        ({"x": 1, "z": 0}, 0.5, "only one has 'y', 'z'"),
    ],
)
def test_bad_input(a, b, message):
    with pytest.raises(ValueError, match=message):
        jb.region_bound({"x": 1, "y": 1}, 10, a, b)


def test_levels_are_matched_to_constraints_by_label():
    a = pd.DataFrame([[1, 0], [0, 1]], ["x", "y"])
    found = jb.region_bound([1, 3], 10, a, pd.Series({"y": 0.1, "x": 0.6}))
    assert found.w_star == pytest.approx([0.6, 0.4])


def planted(kind, k, m):
    """Return w, a, b and the nearest pmf, which is built to meet the conditions for an optimum."""
    rng = np.random.default_rng(k + m)
    w, a = rng.dirichlet(np.full(k, 2)), rng.normal(size=(m, k))
    binds = np.arange(m) < (7 if kind == "redundant" else m)
    if kind == "repeated":
        a = a[rng.integers(10, size=m)] * rng.choice([1, 2, 0.3], (m, 1))
    elif kind == "equalities":
        a[m // 2 :] = -a[: m // 2]
    elif kind == "nested":
        a = 1.0 * (np.arange(k) < rng.integers(1, k, (m, 1)))
    exponents = (binds * rng.random(m)) @ a
    nearest = special.softmax(np.log(w) + exponents / exponents.std())
    return w, a, a @ nearest - ~binds * rng.random(m) / k, nearest


@pytest.mark.parametrize("k", [4, 60, 400])
@pytest.mark.parametrize("kind", ["active", "redundant", "repeated", "equalities", "nested"])
def test_a_thousand_constraints_reach_a_known_projection(kind, k):
    w, a, b, nearest = planted(kind, k, 1000)
    found, exact = jb.region_bound(w, 100, a, b), special.rel_entr(nearest, w).sum()
    assert found.status == "ok"
    assert exact * (1 - 1e-8) < found.kl <= exact
    assert np.abs(found.w_star - nearest).sum() < 1e-4


@pytest.mark.parametrize(("k", "m"), [(3, 1000), (8, 300), (25, 100)])
def test_it_agrees_with_solvers_of_the_primal_problem(k, m):
    rng, statuses = np.random.default_rng(k), set()
    for shift in (-0.03, -0.003, 0.003, 0.03):
        (w, inside), a = rng.dirichlet(np.full(k, 3), 2), rng.normal(size=(m, k))
        b = a @ inside + shift * rng.random(m)
        found = jb.region_bound(w, 10, a, b)
        statuses.add(found.status)
        assert (found.status == "ok") == optimize.linprog(0 * w, -a, -b, [w * 0 + 1], 1).success
        if found.status == "ok":
            primal = optimize.minimize(
                lambda p, w=w: (special.rel_entr(p, w).sum(), np.log(p / w) + 1),
                inside,
                method="SLSQP",
                jac=True,
                bounds=optimize.Bounds(1e-12, 1),
                constraints=[
                    optimize.LinearConstraint(a, b),
                    optimize.LinearConstraint(np.ones(k), 1, 1),
                ],
                tol=1e-13,
            )
            assert primal.fun * (1 - 1e-8) < found.kl <= primal.fun
    assert statuses == {"ok", "empty"}


@pytest.mark.parametrize("k", [30, 400])
def test_a_region_is_empty_though_it_takes_every_constraint_to_show_it(k):
    w, a, _, nearest = planted("active", k, 300)
    a[-1] = -a[:-1].mean(axis=0)
    assert jb.region_bound(w, 10, a, a @ nearest + 1e-3).status == "empty"
    assert jb.region_bound(w, 10, a, a @ nearest - 1e-3).status == "ok"
