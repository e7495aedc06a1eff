"""The premises of the theorem, and the maximum over a box."""

import jax
import jax.numpy as jnp
import mpmath as mp
import numpy as np
import pytest

import jaxbound as jb
from jaxbound._radius.tuning.box import Box, proved_log_rho
from jaxbound._radius.tuning.problem import Problem
from tests import oracles

COIN = ([1, 1], 100, 0.05)
SOUND = jb.cover.Cover(
    lo=[30, 30], hi=[70, 70], anchors=[[42, 58]] * 2, shares=[[0.5, 0.5]] * 2, lam=0.8, beta=0.0
)


def test_a_sound_cover_proves_the_theorems_value():
    exact = oracles.theorem_xi(*COIN, SOUND)
    assert exact <= float(jb.cover.certify(SOUND, *COIN)) <= exact * (1 + 1e-5)


@pytest.mark.parametrize(
    "change",
    [
        {"lo": [0, 0], "hi": [25, 25], "beta": 2.0},
        {"lo": [75, 75], "hi": [100, 100], "beta": -2.0},
        {"lo": [45, 45], "hi": [55, 55]},
        {"lo": [30.5, 30]},
        {"lo": [-1, 30]},
        {"hi": [101, 70]},
        {"shares": [[0.6, 0.5]] * 2},
        {"shares": [[1.5, -0.5]] * 2},
        {"shares": [[0, 0]] * 2},
        {"anchors": [[-42, 58]] * 2},
        {"anchors": [[0, 0]] * 2},
        {"anchors": [[np.nan, 58]] * 2},
        {"anchors": [[np.inf, 58]] * 2},
        {"lam": 0.0},
        {"lam": -1.0},
        {"beta": np.nan},
    ],
    ids=str,
)
def test_a_broken_premise_proves_nothing(change):
    assert jb.cover.certify(SOUND._replace(**change), *COIN) == np.inf


@pytest.mark.parametrize("row", [[30, 50.5, 71], [30, 72, 71], [45, 50, 56], [0, 10, 26]], ids=str)
def test_broken_boundaries_prove_nothing(row):
    assert jb.cells.certify([row, [30, 50, 71]], *COIN) == np.inf


def test_an_anchor_at_zero_covers_only_the_count_zero():
    """With wide stretches, a tangent taken at 0 would credit its share to the counts beyond."""
    w, n, delta = [1e-5, 1 - 1e-5], 10**5, 0.05
    anchors, shares = [[0, 30], [n - 1, n - 1]], [[0.999, 0.001], [0.5, 0.5]]
    cover = jb.cover.Cover([0, n - 300], [300, n], anchors, shares, 0.01, 0.0)
    at_one = 0.01 * oracles.phi(1, 1) - mp.log(0.001 * 30 * mp.exp(1 - 30))
    assert at_one / 0.01 / n < oracles.theorem_xi(w, n, delta, cover)
    assert oracles.theorem_xi(w, n, delta, cover) <= float(jb.cover.certify(cover, w, n, delta))


def test_a_sharp_peak_between_the_points_is_found():
    """Two far anchors leave a narrow spike, which each shift moves within its stretch."""
    w, n, delta = [1, 1], 2000, 0.05
    for shift in range(0, 16, 2):
        anchors = [[400, 1900 + shift]] * 2
        cover = jb.cover.Cover([0, 0], [n, n], anchors, [[0.5, 0.5]] * 2, 0.01, 0.0)
        terms = [[-oracles.phi(x, c) for c in anchors[0]] for x in range(930, 1000)]
        peak = max(
            -0.99 * oracles.phi(x, 1000) - mp.log((mp.exp(a) + mp.exp(b)) / 2)
            for x, (a, b) in zip(range(930, 1000), terms, strict=True)
        )
        exact = (2 * peak - mp.log(delta)) / 0.01 / n
        assert exact <= float(jb.cover.certify(cover, w, n, delta)) <= 1.03 * exact


@pytest.mark.slow
def test_box_risk_is_just_above_the_binomial_tails():
    rng = np.random.default_rng(3)
    for _ in range(150):
        n, p = float(round(10 ** rng.uniform(0, 15))), 10 ** rng.uniform(-13, -0.3)
        w, mean = np.array([p, 1 - p]), n * p
        reach = rng.uniform(2, 7, 2) * np.sqrt(mean)
        lo, hi = max(np.floor(mean - reach[0]), 0), min(np.ceil(mean + reach[1]), n)
        box = Box(jnp.array([lo, n - hi]), jnp.array([hi, n - lo]))
        exact = oracles.box_risk(w, n, box.lo.tolist(), box.hi.tolist())
        delta = min(max(2 * float(exact), 1e-200), 1)
        spent = -np.expm1(float(proved_log_rho(box, Problem.of(w, n, delta))))
        assert exact / delta <= spent <= 1.25 * exact / delta + 1e-8


def test_the_trivial_radius_sits_strictly_above_its_atom():
    for w in ([1, 1, 1], [0.1, 0.2, 0.7], [1e-3, 0.3, 0.699]):
        result = jb.tune(w, 1, 1e-5, stages="cover")
        atom = float(jb.kl([1, 0, 0], w))
        assert result.certificate.kind == "trivial"
        assert atom < result.xi < atom * (1 + 1e-8)


def test_traced_callers_get_nan_for_bad_input():
    w = jnp.array([[1, 1], [2, -1], [1, jnp.nan], [0, 0], [1, 1], [1, 1], [1, 1], [1, 1]])
    n = jnp.array([100, 100, 100, 100, 0, 100.5, 100, 100])
    delta = jnp.array([0.05] * 6 + [0, 1.5])
    radii = jax.vmap(jb.cover.certify, (None, 0, 0, 0))(SOUND, w, n, delta)
    assert np.isnan(radii).tolist() == [False] + [True] * 7


@pytest.mark.parametrize(
    "call",
    [
        lambda: jb.cover.certify(SOUND._replace(shares=[[1.0]] * 2), *COIN),
        lambda: jb.cover.certify(SOUND._replace(lam=[0.8, 0.8]), *COIN),
        lambda: jb.cover.certify(SOUND._replace(lo=[30]), *COIN),
        lambda: jb.cover.certify(SOUND, [1, 1], 100, [0.9, 1e-20]),
        lambda: jb.cover.certify(SOUND, [[1, 1]] * 2, 100, 0.05),
        lambda: jb.cells.certify([[30, 50, 71]], *COIN),
        lambda: jb.cells.certify([[30, 50, 71]] * 2, [1, 1], [100, 100], 0.05),
    ],
)
def test_shapes_that_would_broadcast_into_a_false_proof_are_refused(call):
    with pytest.raises(ValueError, match="must have the shape"):
        call()


def test_one_symbols_box_must_hold_its_only_count():
    assert jb.cells.certify([[0, 91]], [1], 100, 0.01) == np.inf


@pytest.mark.parametrize("dtype", [jnp.float32, jnp.bfloat16])
def test_a_narrow_subnormal_keeps_its_symbol(dtype):
    w = np.array([1, 1e-39], dtype=dtype)
    problem = jax.jit(Problem.of)(w, 10, 1e-50)
    assert problem.mean[1] == pytest.approx(10 * float(w[1]), rel=1e-12, abs=0)
