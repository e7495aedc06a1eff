"""The radii for every pmf: `poisson`, the least of all, the sample size, and the late `lower`."""

import copy
import dataclasses
import json
import pickle

import numpy as np
import pytest

import jaxbound as jb
from jaxbound._radius import closed_forms, radius
from jaxbound.cli import main
from tests.oracles import simplex

DELTAS = np.array([0.9, 0.5, 0.05, 1e-3, 1e-9])
# k, N, δ, and t from Guo & Richardson's bound and from the comparison, computed apart.
FIGURES = [
    (3, 100, 0.05, 7.37, 6.92),
    (10, 10, 0.01, 12.20, 14.02),
    (10, 1000, 0.01, 21.25, 15.74),
    (10, 1000, 1e-9, 43.15, 36.04),
    (100, 10**4, 0.01, 132.12, 81.67),
    (436, 2029, 0.05, 481.20, 289.20),
    (1000, 1000, 0.01, 829.56, 631.10),
    (5000, 20000, 0.05, 5149.69, 3018.36),
]


@pytest.mark.parametrize(("k", "n", "delta", "published", "compared"), FIGURES)
def test_the_radius_is_the_lesser_figure(k, n, delta, published, compared):
    found = jb.uniform_radius(k, n, delta)
    assert n * found.xi == pytest.approx(min(published, compared), rel=1e-3)
    assert found.method == ("poisson" if compared < published else "guo_richardson")
    forced = jb.uniform_radius(k, n, delta, method="poisson")
    assert n * forced.xi == pytest.approx(compared, rel=1e-3)


@pytest.mark.parametrize(
    ("k", "n", "steps"), [(2, 1, 200), (2, 500, 400), (3, 5, 40), (3, 70, 24), (4, 18, 12)]
)
def test_exact_coverage(k, n, steps):
    radii = [jb.uniform_radius(k, n, DELTAS, method=name).xi for name in ("auto", "poisson")]
    misses = simplex.worst_miss(simplex.dense_pmfs(k, n, steps), n, n * np.concatenate(radii))
    assert np.all(misses <= np.tile(DELTAS, 2))
    assert misses.max() > 0.05


@pytest.mark.parametrize(("k", "mean"), [(300, 0.3), (300, 1.5), (300, 2), (1000, 1.4)])
def test_simulation_near_the_worst_mean(k, mean):
    n = round(k * mean)
    _, statistic = simplex.simulated(np.full(k, 1 / k), n, 2000)
    deltas = np.array([0.9, 0.5, 0.05])
    t = n * jb.uniform_radius(k, n, deltas, method="poisson").xi
    assert np.all(np.mean(statistic > t[:, None], axis=1) <= deltas)
    assert t[1] < 1.2 * np.median(statistic)


def test_the_corners_of_the_limits():
    k, n, delta = np.ix_([2, 3, 10**5], [1, 10**15], [1, 1 - 1e-12, 1e-300])
    t = n * jb.uniform_radius(k, n, delta, method="poisson").xi
    assert np.all((t > -np.log(delta)) & (t < 0.72 * k - 1.3 * np.log(delta)))
    # The mean of S nears 0.58020 a symbol, where each has a mean of 1.34.
    assert t[2, 1, 0] == pytest.approx(58020, rel=1e-3)
    assert t[2, 1, 0] > 58020
    assert jb.uniform_radius(1, 10, 0.1, method="poisson").xi == 0


@pytest.mark.parametrize(("k", "n", "delta"), [(2, 50, 0.3), (40, 30, 1e-3), (9, 10**9, 1e-200)])
def test_the_tail_inverts_the_radius(k, n, delta):
    w = np.geomspace(1, 1e-6, k)
    xi = jb.radius(w, n, delta, method="poisson", normalize=True).xi
    found = jb.tail(w, n, xi, method="poisson", normalize=True)
    assert found.upper == pytest.approx(delta, rel=1e-4)


def survey(count, most_symbols):
    rng = np.random.default_rng(count)
    k = np.round(3 * (most_symbols / 3) ** (rng.random(count) ** 3))
    return k, np.exp(-np.exp(rng.uniform(-9, np.log(690), count)))


@pytest.mark.parametrize(
    ("count", "most"), [(100, 1000), pytest.param(3000, 10**4, marks=pytest.mark.slow)]
)
def test_no_skipped_bound_would_be_the_least(count, most):
    k, delta = survey(count, most)
    edge = np.ceil(8 * (k - np.log(delta)) ** 2 / (k - 2)) + 1
    assert closed_forms.has_ample_draws(k, edge, delta).all()
    n = np.ceil(edge * np.resize([1, 1, 1e5, 0.01], count))
    every = closed_forms.uniform_radii(k, n, delta)
    assert np.array_equal(jb.uniform_radius(k, n, delta).xi, np.min([*every.values()], axis=0))


def test_a_batch_of_several_blocks_is_its_rows():
    k, delta = survey(2500, 10**5)
    found = jb.uniform_radius(k, [[7], [10**7]], delta, method="poisson")
    assert found.xi.shape == found.method.shape == found.status.shape == (2, 2500)
    assert found.xi[1, -1] == jb.uniform_radius(k[-1], 10**7, delta[-1], method="poisson").xi


def test_lower_is_found_on_first_use_and_once(monkeypatch):
    calls, find = [], radius.uniform_lower
    monkeypatch.setattr(radius, "uniform_lower", lambda *row: calls.append(row) or find(*row))
    n = np.array([9.0, 5.0, 9.0])
    found = jb.uniform_radius(2, n, 0.1)
    n[:] = 1
    twins = pickle.loads(pickle.dumps(found)), copy.deepcopy(found)
    assert "xi=" in repr(found)
    assert (calls, hasattr(found, "upper")) == ([], False)
    assert np.all((found.lower > 0) & (found.lower < found.xi) & (found.width < 1))
    assert calls == [(2, 9, 0.1, "kl"), (2, 5, 0.1, "kl")]
    assert all(np.array_equal(twin.lower, found.lower) for twin in twins)


def test_a_result_with_no_lower_yet_is_a_radius_result():
    def fresh():
        return jb.uniform_radius(2, 9, 0.1)

    assert list(fresh().to_frame()) == ["xi", "lower", "method", "status"]
    assert isinstance(fresh(), jb.results.RadiusResult)
    assert dataclasses.replace(fresh(), xi=1.0).lower == dataclasses.asdict(fresh())["lower"] > 0
    with pytest.raises(dataclasses.FrozenInstanceError):
        fresh().lower = 0


@pytest.mark.parametrize(("k", "xi", "delta"), [(2, 0.1, 0.05), (3, 0.2, 0.01), (4, 0.6, 0.3)])
def test_the_sample_size_is_the_first_that_passes(k, xi, delta):
    found = jb.uniform_sample_size(k, xi, delta)
    n, too_few = int(found.n), int(found.too_few)
    radii = jb.uniform_radius(k, np.arange(1, 3 * n), delta).xi
    assert np.array_equal(radii <= xi, np.arange(1, 3 * n) >= n)
    assert (found.proved_xi, found.always_enough, found.status) == (radii[n - 1], n, "ok")
    assert n / 3 < too_few < n
    assert simplex.worst_miss(simplex.dense_pmfs(k, n, 12), n, [n * xi]) <= delta
    assert simplex.worst_miss(simplex.dense_pmfs(k, too_few, 12), too_few, [too_few * xi]) > delta


def test_the_sample_size_at_its_edges():
    found = jb.uniform_sample_size([1, 3, 3], [0.1, np.inf, 0.1], [0.1, 0.1, 1])
    assert (found.n.tolist(), found.too_few.tolist()) == ([1, 1, 1], [0, 0, 0])
    for given, message in [((3, 1e-16, 0.1), "limit"), ((3, 0, 0.1), "xi"), ((2.5, 1, 1), "whole")]:
        with pytest.raises(ValueError, match=message):
            jb.uniform_sample_size(*given)


def test_the_command_for_a_sample_size(capsys):
    line = ["sample-size", "--symbols", "2", "--xi", "0.02", "--delta", "0.05"]
    assert main([*line, "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert (printed["n"], printed["k"]) == (np.ceil(np.log(2 / 0.05) / 0.02), 2)
    assert main(line) == 0
    assert "whatever w is" in capsys.readouterr().out
    assert main([*line, "--effort", "2"]) == 2
