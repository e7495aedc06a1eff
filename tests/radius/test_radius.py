"""`radius` and `uniform_radius`: how tight they are, and how they answer."""

import math

import jax
import numpy as np
import pandas as pd
import pytest

import jaxbound as jb
from tests import oracles

PUBLISHED = jb.published.__all__


def simulated(t):
    return 0.997 * t, 1.003 * t


# A range that holds the true N·ξ, from enumeration, simulation or a separate implementation.
FIGURES = [
    ("uniform:3", 100, 0.05, (3.025, 3.035)),
    ("0.9,0.07,0.02,0.01", 50, 0.01, (5.265, 5.275)),
    ("benford", 1000, 0.01, simulated(10.06)),
    ("uniform:10", 1000, 0.01, simulated(10.84)),
    ("uniform:10", 1e6, 0.01, (10.779, 10.887)),
    ("uniform:10", 1e12, 0.01, (10.825, 10.835)),
    ("uniform:10", 1000, 1e-9, (30.2, 30.5)),
    ("english_letters.csv", 100, 0.05, simulated(18.76)),
    ("uniform:100", 20, 0.01, (39.635, 39.645)),
    ("zipf:100", 1e4, 0.01, simulated(67.68)),
    ("zipf:100", 1e9, 0.01, (67.252, 67.389)),
    ("zipf:1000", 1000, 0.01, simulated(450.7)),
    ("english_words_5000.csv", 20000, 0.05, simulated(2825)),
    ("uniform:5000", 500, 0.01, (1201.10, 1201.46)),
    ("uniform:1000", 100, 0.01, (244.57, 244.70)),
    ("uniform:1000", 300, 0.01, (438.58, 438.97)),
]


@pytest.mark.parametrize(("pmf", "n", "delta", "truth"), FIGURES)
def test_the_bracket_is_within_1_percent_and_meets_the_figure(request, pmf, n, delta, truth):
    source = request.getfixturevalue("data") / pmf if pmf.endswith(".csv") else pmf
    found = jb.radius(jb.io.load_pmf(source), n, delta)
    assert found.xi - found.lower <= 0.01 * found.xi
    assert n * found.lower <= truth[1]
    assert n * found.xi >= truth[0]
    assert found.status == "ok"


@pytest.mark.parametrize(
    ("pmf", "n", "delta"),
    [
        ("benford:2", 265, 0.05),
        ("uniform:10", 1000, 1e-20),
        ("uniform:10", 1000, 1e-100),
        ("uniform:10", 1000, 0.999),
        ("zipf:20000", 2e4, 0.01),
        ("geometric:40", 1e12, 0.01),
        ("uniform:100000", 1e15, 1e-300),
    ],
)
@pytest.mark.slow
def test_the_tolerance_is_reached_elsewhere_too(pmf, n, delta):
    assert jb.radius(jb.io.load_pmf(pmf), n, delta).width <= 0.01


def test_a_finer_tolerance_gives_a_bracket_inside_the_range_of_the_first():
    w = jb.io.load_pmf("benford")
    rough, fine = (jb.radius(w, 200, 0.05, tolerance=each) for each in (0.2, 1e-3))
    assert fine.width <= 1e-3 < rough.width <= 0.2
    assert max(rough.lower, fine.lower) < min(rough.xi, fine.xi)


@pytest.mark.parametrize(
    ("delta", "heads"), [(0.05, 2), (0.109375, 3), (np.nextafter(0.109375, 0), 2), (1e-9, 0)]
)
def test_a_radius_sits_just_above_its_atom_even_when_delta_is_a_tail(delta, heads):
    atom = jb.kl(np.array([heads, 10.0 - heads]), np.ones(2))
    found = jb.radius([1, 1], 10, delta)
    assert atom * (1 - 1e-8) < found.lower < atom < found.xi < atom * (1 + 1e-8)
    assert found.method == "enumeration"


@pytest.mark.parametrize(
    ("w", "n", "delta"), [([0, 3, 0], 10, 0.01), ([5, 3], 10, 1), ([1, 1], 2, 0.5)]
)
def test_a_truth_of_zero(w, n, delta):
    found = jb.radius(w, n, delta)
    assert 0 == found.lower <= found.xi < 1e-25
    assert (found.status, found.width) == ("ok", 0)


def test_a_host_that_flushes_subnormals_is_refused(monkeypatch):
    monkeypatch.setattr(math, "ulp", lambda _: 0.0)
    with pytest.raises(RuntimeError, match="subnormal"):
        jb.radius([1, 1e-310], 10, 0.1)


@pytest.mark.slow
def test_out_of_reach_says_so_and_is_no_worse_than_the_cover_or_a_published_bound(caplog):
    w = jb.io.load_pmf("geometric:1000:0.98")
    for draws, effort, method in ((100, 0.01, "fourier"), (1e6, 0.001, "cover")):
        found = jb.radius(w, draws, 0.01, tolerance=1e-4, effort=effort)
        tuned, finer = jb.tune(w, draws, 0.01, stages="cover"), jb.radius(w, draws, 0.01)
        assert (found.method, found.status) == (method, "wide")
        assert found.lower < finer.xi
        assert finer.lower < found.xi <= min(tuned.xi, *tuned.baselines.values())
    assert "out of reach" in caplog.text


@pytest.mark.parametrize("method", ["coupling", "enumeration"])
def test_a_forced_route_that_does_not_apply_gives_a_bound_for_every_pmf(caplog, method):
    found = jb.radius(jb.io.load_pmf("zipf:50"), 200, 0.01, method=method)
    assert (found.method, found.status, found.lower) == ("poisson", "declined", 0)
    assert found.xi == jb.uniform_radius(50, 200, 0.01).xi
    assert method in caplog.text


def test_a_published_bound_or_a_stage_can_be_forced():
    for name in PUBLISHED:
        found = jb.radius([3, 0, 1], 50, 0.1, method=name)
        assert (found.xi, found.method) == (getattr(jb.published, name)(2, 50, 0.1), name)
    assert jb.radius([1, 1, 1], 50, 0.1, method="two_halfspaces").status == "outside_domain"
    assert 1000 * jb.radius(np.ones(10), 1000, 0.01, method="paper").xi == pytest.approx(54.2216)


def test_a_batch_is_its_rows():
    w, n, calls = np.array([[5, 3, 2, 0], [1, 1, 1, 1]]), np.array([[20], [10**9], [1]]), []
    batch = jb.radius(w, n, 0.05, progress=lambda *counts: calls.append(counts))
    assert batch.xi.shape == batch.method.shape == batch.width.shape == (3, 2)
    assert calls[-1] == (6, 6)
    for i, j in np.ndindex(3, 2):
        one = jb.radius(w[j], n[i, 0], 0.05)
        assert (one.xi, one.method) == (batch.xi[i, j], batch.method[i, j])


def test_order_zeros_containers_and_jax_s_precision_change_nothing():
    w = jb.io.load_pmf("zipf:12")
    expected = jb.radius(w, 300, 0.01)
    assert expected.method == "fourier"
    with jax.enable_x64(False):
        for same in (pd.Series(w), [0, *reversed(w.values()), 0]):
            assert jb.radius(same, 300, 0.01).xi == expected.xi
        assert not jax.config.jax_enable_x64


def test_new_problems_do_not_compile_again(caplog):
    def run(seed):
        rng = np.random.default_rng(seed)
        for k, n in zip(rng.integers(8, 16, 12), rng.integers(100, 1000, 12), strict=True):
            jb.radius(rng.dirichlet(np.ones(k)), n, 0.01, method="fourier", tolerance=0.05)

    run(0)
    with jax.log_compiles():
        run(1)
        jax.jit(lambda x: x + 1)(1.0)
    assert caplog.text.count("Compiling ") == 1


@pytest.mark.parametrize(
    ("arguments", "options", "cause"),
    [
        (([[1, 1], [1, -1]], 10, 0.1), {}, "row 1.*negative"),
        (([1, 1], [10, 0.5], 0.1), {}, "row 1: N"),
        (([1, 1], 10, 0), {}, "delta"),
        (([[1, 1], [1, 2]], [1, 2, 3], 0.1), {}, "rows"),
        (([1, 1], 10, 0.1), {"method": "simulation"}, "one of auto, enumeration"),
        (([1, 1], 10, 0.1), {"tolerance": 0}, "tolerance"),
        (([1, 1], 10, 0.1), {"effort": np.nan}, "effort"),
    ],
    ids=str,
)
def test_bad_input(arguments, options, cause):
    with pytest.raises(ValueError, match=cause):
        jb.radius(*arguments, **options)


@pytest.mark.parametrize(("k", "n", "delta"), [(2, 20, 0.05), (3, 25, 0.01), (4, 6, 0.3)])
def test_the_uniform_radius_holds_for_every_pmf(k, n, delta):
    found = jb.uniform_radius(k, n, delta)
    pmfs = [np.ones(k), *np.random.default_rng(k).dirichlet(np.ones(k), 300)]
    worst = max(oracles.truth(w, n, delta) for w in pmfs)
    assert worst < found.xi
    assert 0.6 * worst < found.lower < 1.05 * worst
    assert found.xi == min(getattr(jb.published, name)(k, n, delta) for name in PUBLISHED)


def test_the_uniform_radius_broadcasts_and_matches_guo_and_richardson_s_butterflies():
    found = jb.uniform_radius([436, 1], 2029, 0.05, method="guo_richardson")
    assert 2 * 2029 * found.xi == pytest.approx([962.40297, 0], abs=2e-3)
    assert jb.uniform_radius(5, 9, 0.1, method="sanov").xi == jb.published.sanov(5, 9, 0.1)
    with pytest.raises(ValueError, match="number of symbols"):
        jb.uniform_radius(2.5, 10, 0.1)
