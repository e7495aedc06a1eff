import csv
import functools
from pathlib import Path

import numpy as np
import pytest
from scipy import optimize, special

import jaxbound as jb
from tests.oracles import simplex

# t from the R package multChernoff.
with (Path(__file__).parent.parent / "joint.csv").open() as table:
    FIGURES = list(csv.DictReader(table))


@pytest.mark.parametrize("row", FIGURES, ids=lambda row: row["k"])
def test_it_is_no_larger_than_guo_and_richardson_s(row):
    k, n = ([*map(int, row[name].split())] for name in "kn")
    assert jb.joint_radius(k, n, float(row["delta"])).t <= 1.001 * float(row["t"])


def by_guo_and_richardson(k, n, delta):
    def log_g(k, n, lam):
        m = np.arange(n)
        return special.logsumexp([0, *np.cumsum(np.log((n - m) / n * (m + k - 1) / (m + 1) * lam))])

    def t(lam):
        return (sum(log_g(*each, lam) for each in zip(k, n, strict=True)) - np.log(delta)) / lam

    return min(optimize.minimize_scalar(t, bounds=(1e-4, 1), options={"xatol": 1e-7}).fun, t(1))


@pytest.mark.parametrize("count", [10, pytest.param(300, marks=pytest.mark.slow)])
def test_so_it_is_on_other_problems(count):
    rng = np.random.default_rng(count)
    for _ in range(count):
        size = rng.integers(2, 5)
        k, n = np.round([[2], [1]] * 5000 ** (rng.random((2, size)) ** [[3], [1]])).astype(int)
        delta = np.exp(-np.exp(rng.uniform(-3, 6.5)))
        assert jb.joint_radius(k, n, delta).t <= 1.001 * by_guo_and_richardson(k, n, delta)


@pytest.mark.parametrize(
    ("k", "n"), [((2, 2), (1, 1)), ((2, 2), (40, 9)), ((3, 4), (9, 3)), ((2, 3, 2), (5, 3, 8))]
)
def test_exact_coverage(k, n):
    deltas = np.array([0.9, 0.3, 0.01, 1e-6])
    t = jb.joint_radius(k, n, deltas).t
    laws = [simplex.law(simplex.dense_pmfs(*each, 8), each[1]) for each in zip(k, n, strict=True)]
    rng, worst = np.random.default_rng(0), 0
    for _ in range(600):
        chosen = [(s[at], p[at]) for s, p in laws for at in [rng.integers(len(s))]]
        statistics, probabilities = zip(*chosen, strict=True)
        total = functools.reduce(np.add.outer, statistics).ravel()
        chance = functools.reduce(np.multiply.outer, probabilities).ravel()
        worst = np.maximum(worst, (total > t[:, None]) @ chance)
    assert np.all(worst <= deltas)
    assert worst[0] > 0.1


def test_simulation_near_the_worst_mean():
    _, statistic = simplex.simulated(np.full(50, 0.02), 75, 20_000)
    totals = statistic.reshape(-1, 20).sum(axis=1)
    t = jb.joint_radius(50, [75] * 20, 0.5).t
    assert np.median(totals) < t < 1.07 * np.median(totals)


def test_one_multinomial_has_the_uniform_radius():
    for k, n in [(2, 50), (10, 10), (100, 10**15)]:
        t = pytest.approx(n * jb.uniform_radius(k, n, 0.05).xi, rel=1e-7)
        assert jb.joint_radius(k, n, 0.05).t == t
        assert jb.joint_radius([k, 1, 9], [n, 30, 0], 0.05).t == t
    assert jb.joint_radius([1, 4], [5, 0], 0.05).t == jb.joint_radius([3, 4], 5, 1).t == 0


def test_a_batch_is_its_rows():
    n = np.random.default_rng(0).integers(0, 100, (400, 3))
    found = jb.joint_radius([2, 5, 30], n, [[0.1], [1e-300]])
    assert found.t.shape == found.status.shape == (2, 400)
    assert found.t[1, -1] == pytest.approx(jb.joint_radius([2, 5, 30], n[-1], 1e-300).t, rel=1e-9)
    assert list(found.to_frame()) == ["t", "status"]


@pytest.mark.parametrize(
    ("k", "n", "delta", "message"),
    [
        ([2, 3], [5, 5, 5], 0.1, "an entry for each multinomial"),
        ([], [], 0.1, "multinomials, not 0"),
        ([2, 0], 5, 0.1, "number of symbols"),
        (2, [5, -1], 0.1, "N must be"),
        (2, [5, 0.5], 0.1, "N must be"),
        (2, [5, np.nan], 0.1, "N must be"),
        (2, [5, 5], 0, "delta"),
        (2, [[5, 5]] * 2, [0.1] * 3, "differ"),
    ],
)
def test_bad_input(k, n, delta, message):
    with pytest.raises(ValueError, match=message):
        jb.joint_radius(k, n, delta)
