"""From any parameters, or the manual's own loop, to a certificate."""

import doctest
from pathlib import Path

import jax
import numpy as np
import pytest

import jaxbound as jb
from tests.oracles.enumeration import ExactLaw

pytest.importorskip("flint")

W = [0.5, 0.3, 0.2]
PROBLEM = W, 1000, 0.01
stages = pytest.mark.parametrize("stage", [jb.cells, jb.cover], ids=["cells", "cover"])


@stages
def test_any_parameters_give_a_valid_certificate(stage):
    rng, kinds = np.random.default_rng(0), set()
    for w, n, delta in [(W, 40, 0.05), ([3, 0, 1], 300, 1e-9), ([1, 1, 1e-9], 1, 0.6)]:
        start, law = stage.initial_params(w, n, delta), ExactLaw(w, n)
        for noise in (0, 0.3, 3, np.nan):
            params = jax.tree.map(lambda x, s=noise: x + s * rng.normal(size=x.shape), start)
            certificate = jb.certify(params, w, n, delta)
            assert jb.verify(certificate.to_json()).reason == ""
            assert certificate.xi == stage.harden(params, w, n, delta)[0]
            assert law.tail(certificate.xi) <= delta
            kinds.add(certificate.kind)
    assert kinds == {"cover", "trivial"}


def test_a_cover_with_equal_shares_and_an_unused_row():
    problem = [0.5, 0.5, 0], 1000, 0.01
    anchors = np.tile(np.linspace(440, 560, 10), (3, 1))
    anchors[2] = np.nan
    cover = jb.cover.Cover(
        np.full(3, 430.0), np.full(3, 570.0), anchors, np.full((3, 10), 0.1), 0.8, 0.0
    )
    certificate = jb.certify(cover, *problem)
    assert (certificate.kind, jb.verify(certificate.to_json()).reason) == ("cover", "")


@pytest.mark.parametrize(
    "problem", [PROBLEM, (W, 1e15, 1e-5), ([1, 0, 1e-12], 1e13, 0.3), (W, 6, 0.5)], ids=str
)
def test_the_stage_cells_has_a_certificate(problem):
    cells = jb.tune(*problem, stages="cells").stages["cells"]
    assert (cells.certificate.xi, jb.verify(cells.certificate).reason) == (cells.xi, "")


@pytest.mark.slow
@stages
def test_the_manuals_loop_reaches_what_tune_does_in_float32(stage):
    page, shown = Path(__file__).parents[2] / "docs/guides/descent.md", {}
    for example in doctest.DocTestParser().get_examples(page.read_text(encoding="utf-8"))[:3]:
        exec(example.source, shown)
    problem, name = (np.arange(1, 9), 300, 0.001), stage.__name__.split(".")[-1]
    with jax.enable_x64(False), jax.numpy_dtype_promotion("standard"):
        certificate = jb.certify(shown["descend"](stage, problem), *problem)
    assert jb.verify(certificate)
    assert certificate.xi < 1.005 * jb.tune(*problem, stages=name).radii[name]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"params": {"rho": 0.5}}, "not dict"),
        ({"w": [1, 1]}, "for these parameters"),
        ({"w": [W, W]}, "one problem"),
        ({"n": 10.5}, "whole number"),
        ({"delta": 0}, "delta must"),
    ],
)
def test_bad_input_is_named(change, cause):
    given = {"params": jb.cover.initial_params(*PROBLEM), "w": W, "n": 1000, "delta": 0.01}
    with pytest.raises(ValueError, match=cause):
        jb.certify(**given | change)


def test_it_refuses_a_trace():
    with pytest.raises(ValueError, match="outside jit"):
        jax.jit(lambda params: jb.certify(params, *PROBLEM))(jb.cover.initial_params(*PROBLEM))
