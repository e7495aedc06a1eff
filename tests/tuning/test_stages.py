"""No radius may be exceeded with probability above δ, however it was reached."""

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest

import jaxbound as jb
from tests import oracles
from tests.oracles import enumeration

COUNT = 512


def assert_valid(radii, w, n, delta):
    assert np.all(np.asarray(radii) >= 0)
    for row, xi in enumerate(np.asarray(radii)):
        assert oracles.exact_tail(w[row], n[row], xi) <= delta[row], (w[row], n[row], delta[row])


def trivial(w):
    return -np.log(np.where(w > 0, w, 1).min(axis=1))


@pytest.fixture(scope="module")
def problems():
    return enumeration.small_problems(seed=0, count=COUNT)


@pytest.fixture(scope="module")
def tuned(problems):
    return jb.tune(*problems, stages=("paper", "paper_tuned", "cells"))


@pytest.mark.slow
@pytest.mark.parametrize("stage", ["paper", "paper_tuned", "cells", "cover"])
def test_every_stage_against_enumeration(problems, tuned, stage):
    assert_valid(tuned.stages[stage].xi, *problems)
    assert set(tuned.stages[stage].status) <= {"ok", "outside_domain"}


@pytest.mark.slow
def test_each_freedom_tightens(tuned):
    paper, paper_tuned, cells, cover = (stage.xi for stage in tuned.stages.values())
    assert np.all(paper_tuned <= paper)
    assert np.all(cells < paper_tuned)
    # With a few draws, rounding the box can cost the cover more than it costs cells.
    assert np.mean(cover <= cells) > 0.95
    assert np.all((cover < cells)[tuned.n * np.where(tuned.w > 0, tuned.w, 1).min(axis=1) > 10])


@pytest.mark.slow
def test_the_cover_is_near_the_truth(problems, tuned):
    truths = np.array([oracles.truth(*problem) for problem in zip(*problems, strict=True)])
    assert np.median(tuned.stages["cover"].xi / truths) < 1.3


@pytest.mark.slow
def test_certificates_hold_in_exact_arithmetic(tuned):
    certificates = tuned.stages["cover"].certificate[:120]
    assert {certificate.kind for certificate in certificates} == {"cover", "trivial"}
    for certificate in certificates:
        assert oracles.certified_xi(certificate) <= certificate.xi


@pytest.mark.slow
@pytest.mark.parametrize("method", [jb.cells, jb.cover], ids=["cells", "cover"])
def test_random_untuned_parameters(problems, method):
    def harden(key, noise, *problem):
        start = method.initial_params(*problem)
        shifts = optax.tree.random_like(key, start)
        return method.harden(optax.tree.add_scale(start, noise, shifts), *problem)[0]

    keys = jax.random.split(jax.random.key(0), COUNT)
    noise = jnp.resize(jnp.array([0.03, 0.3, 1, 3, 30, 1e4, jnp.nan]), COUNT)
    radii = np.asarray(jax.jit(jax.vmap(harden))(keys, noise, *problems))
    assert np.all(np.isfinite(radii))
    assert_valid(radii, *problems)
    assert np.sum(radii < 0.99 * trivial(problems[0])) > 100


def test_arbitrary_covers(problems):
    """Boxes, anchors and shares that no search would choose, with anchors and shares at 0."""
    w, n, delta = problems
    rng = np.random.default_rng(1)
    mean, top = n[:, None] * w, n[:, None]
    spread = (np.sqrt(mean) + 1) * rng.uniform(-0.5, 12, (2, *w.shape))
    lo = np.clip(np.round(mean - spread[0]), 0, top)
    hi = np.clip(np.round(mean + spread[1]), lo, top)
    shape = (*w.shape, 3)
    anchors = rng.uniform(lo[..., None], hi[..., None] + 1, shape) * (rng.random(shape) > 0.2)
    shares = 0.999 * rng.dirichlet(np.ones(3), w.shape) * (rng.random(shape) > 0.1)
    cover = jb.cover.Cover(
        lo, hi, anchors, shares, rng.lognormal(size=COUNT), rng.normal(size=COUNT)
    )
    radii = np.asarray(jax.vmap(jb.cover.certify)(cover, w, n, delta))
    assert_valid(radii, *problems)
    proved = np.flatnonzero(np.isfinite(radii))
    assert proved.size > 200
    for row in proved[:80]:
        exact = oracles.theorem_xi(w[row], n[row], delta[row], [field[row] for field in cover])
        assert exact <= radii[row]


@pytest.mark.parametrize(
    ("pmf", "n", "delta", "released"),
    [
        ("zipf:8", 300, 0.01, 18.3088),
        ("zipf:8", 12, 0.1, 10.9878),
        ("zipf:8:2", 40, 1e-4, 20.8510),
        ("uniform:8", 1e9, 0.01, 18.6654),
    ],
)
def test_the_descent_of_cells_settles_at_its_best(pmf, n, delta, released):
    cells = jb.tune(jb.io.load_pmf(pmf), n, delta, stages="cells").stages["cells"]
    best = cells.history.min()
    assert np.all(cells.history[-5:] <= 1.001 * best)
    assert cells.xi == pytest.approx(best, rel=2e-3)
    assert n * cells.xi <= 1.0001 * released


def blows_up_after(steps):
    return optax.adam(lambda count: jnp.where(count < steps, 0.03, jnp.nan))


@pytest.mark.parametrize(
    "optimizer",
    [
        pytest.param(optax.sgd(1e6), marks=pytest.mark.slow),
        pytest.param(optax.scale(3.0), marks=pytest.mark.slow),
        blows_up_after(60),
    ],
    ids=["huge", "uphill", "nan"],
)
@pytest.mark.slow
def test_a_diverging_optimiser_costs_only_tightness(optimizer):
    w, n, delta = [0.5, 0.3, 0.15, 0.05], 60, 0.05
    result = jb.tune(w, n, delta, stages="cover", optimizer=optimizer)
    assert result.status == "diverged"
    assert oracles.certified_xi(result.certificate) <= result.xi <= 1.01 * result.history[0]
    assert oracles.exact_tail(w, n, result.xi) <= delta


@pytest.mark.slow
def test_simulation_agrees_at_a_large_alphabet():
    w = 1 / np.arange(1, 301)
    w /= w.sum()
    result = jb.tune(w, 500, 0.1, stages=["cells"])
    divergences = np.asarray(jb.kl(np.random.default_rng(2).multinomial(500, w, 20_000), w))
    truth = np.quantile(divergences, 0.9)
    assert truth < result.xi < 1.1 * truth
    assert result.xi < result.stages["cells"].xi
