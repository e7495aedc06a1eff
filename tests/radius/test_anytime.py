"""Radii and intervals that hold at every N at once."""

import doctest
import math
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import special, stats

import jaxbound as jb
from jaxbound._core.laws import poisson_moments
from jaxbound._radius.anytime import Looks
from tests.oracles import quantities as exact
from tests.oracles.crossing import crossing_chance
from tests.oracles.enumeration import outcomes

ANY = {"anytime": True}


def uniform(k, n, delta, **options):
    return jb.uniform_radius(k, n, delta, **ANY, **options).xi


def divergence(counts, w):
    return special.rel_entr(counts / counts.sum(axis=-1, keepdims=True), w).sum(axis=-1)


def chance(w, radii):
    return crossing_chance(w, len(radii), lambda c: divergence(c, w) > radii[c[0].sum() - 1])


# The last column is t with geometric epochs, at δ = 0.05.
@pytest.mark.parametrize(
    ("k", "n", "geometric"),
    [(5, 1e3, 17.6), (10, 1e3, 23.4), (10, 1e6, 24.3), (100, 1e4, 98.4), (1000, 1e6, 700.6)],
)
def test_it_is_as_tight_as_geometric_epochs_and_tighter_with_a_horizon(k, n, geometric):
    # The stretch is longer than an epoch, so no lucky start passes the test.
    draws = np.round(np.linspace(n, 1.15 * n, 200))
    t = draws * uniform(k, draws, 0.05)
    assert t.max() <= 1.02 * geometric
    assert jb.uniform_radius(k, n, 0.05).xi < uniform(k, n, 0.05, horizon=n) < 0.98 * t[0] / n


@pytest.mark.parametrize("horizon", [1, 2, 77, 10**9 + 7, 10**15])
@pytest.mark.parametrize(("k", "delta"), [(2, 0.9), (3, 0.05), (40, 1e-12)])
def test_a_horizon_helps_there_and_is_no_limit(k, delta, horizon):
    assert uniform(k, horizon, delta, horizon=horizon) < uniform(k, horizon, delta)
    draws = 10.0 ** np.arange(16)
    assert np.all(uniform(k, draws, delta, horizon=horizon) < 2 * uniform(k, draws, delta))


@pytest.mark.parametrize(
    ("w", "draws", "delta", "horizon"),
    [
        ([0.5, 0.5], 600, 0.05, None),
        ([0.99, 0.01], 600, 0.5, 100),
        ([0.5, 0.3, 0.2], 200, 0.5, 30),
        ([0.98, 0.015, 0.005], 200, 0.05, None),
        pytest.param([0.9, 0.09, 0.01], 500, 0.95, 200, marks=pytest.mark.slow),
    ],
    ids=str,
)
def test_the_exact_chance_of_ever_crossing(w, draws, delta, horizon):
    n = np.arange(1, draws + 1)
    known = jb.radius(w, n, delta, **ANY, horizon=horizon).xi
    assert np.all(known <= uniform(len(w), n, delta, horizon=horizon))
    assert 0 < chance(w, known) <= delta


def test_the_radius_for_one_look_fails_that_test():
    assert chance([0.5, 0.5], jb.uniform_radius(2, np.arange(1, 601), 0.05).xi) > 0.1


@pytest.mark.parametrize(
    "w",
    [np.ones(10), np.r_[500, np.ones(19)], 0.6 ** np.arange(30), np.r_[1, np.full(99, 1e-3)]],
    ids=["even", "rare", "geometric", "many rare"],
)
def test_simulated_paths(w):
    w, rng, paths, delta = w / w.sum(), np.random.default_rng(0), 400, 0.3
    n = np.arange(1, 1501)
    radii = jb.radius(w, n, delta, **ANY, horizon=500).xi
    counts, weighted = np.zeros((paths, len(w))), np.zeros(paths)
    crossed, crossed_half = np.zeros((2, paths), bool)
    for draws, xi, symbols in zip(n, radii, rng.choice(len(w), (n.size, paths), p=w), strict=True):
        old = counts[np.arange(paths), symbols]
        counts[np.arange(paths), symbols] += 1
        weighted += special.entr(old) - special.entr(old + 1) - np.log(w[symbols])
        statistic = weighted - draws * math.log(draws)
        crossed |= statistic > draws * xi
        crossed_half |= statistic > draws * xi / 2
    np.testing.assert_allclose(statistic, n[-1] * divergence(counts, w))
    assert crossed.mean() <= delta < crossed_half.mean()


@pytest.mark.parametrize("horizon", [None, 1, 1000, 1e15])
@pytest.mark.parametrize(("k", "delta"), [(2, 1), (10, 0.05), (10**5, 1e-300)])
def test_the_risks_sum_to_delta(k, delta, horizon):
    starts, costs = Looks(horizon).epochs(k, -math.log(delta))
    assert starts[0] == 1
    assert np.any((starts <= (horizon or 1)) & (starts > (horizon or 1) * (1 - 1e-6)))
    assert np.all(np.diff(starts) > 0)
    assert np.all(starts == np.floor(starts))
    # Each exponential is within a few roundings, far less than the gap that is asked for.
    assert 1 - 1e-11 < math.fsum(np.exp(-costs)) < 1 - 1e-13


@pytest.mark.parametrize("method", jb.list_methods("anytime"))
@pytest.mark.parametrize("w", [[0.5, 0.5], [0.7, 0.25, 0.05], [0.97, 0.01, 0.01, 0.01]], ids=str)
def test_each_epoch_keeps_to_its_risk_by_the_exact_moment(w, method):
    starts, costs = Looks(20).epochs(len(w), -math.log(0.1))
    starts, tilts = starts[starts <= 40][::3], np.append(poisson_moments.TILTS, 1)
    radii = jb.radius(w, starts, 0.1, method=method, **ANY, horizon=20).xi
    for n, xi, cost in zip(starts, radii, costs[::3], strict=False):
        _, found, probability = outcomes(w, n)
        chernoff = (np.exp(np.outer(tilts, n * (found - xi))) @ probability).min()
        assert chernoff <= 0.1 * math.exp(-cost)


@pytest.mark.parametrize("n", [1, 30, 4000])
def test_the_moment_of_a_known_pmf_is_just_above_the_poisson_one(n):
    w = np.array([0.6, 0.39, 0.01 - 1e-9, 1e-9, 0])
    found = poisson_moments.known_log_moments(w[None] * 7, np.array([float(n)]))[0]
    for at in (5, 31, 50):
        tilt, total = poisson_moments.TILTS[at], 0
        for mean in n * w[:4]:
            x = np.arange(int(mean + 60 * mean**0.5 + 400))
            total += special.logsumexp(
                stats.poisson.logpmf(x, mean) + tilt * special.kl_div(x, mean)
            )
        assert total <= found[at] <= 1.1 * total


def test_the_margin_of_a_known_pmf_covers_its_rounded_means():
    means, bounds = poisson_moments.MEANS, poisson_moments.BOUNDS
    slopes = np.abs(np.diff(bounds, axis=0)) / np.diff(means)[:, None]
    assert np.all(slopes[1:] * means[2:, None] <= 2 * np.minimum(bounds[1:-1], bounds[2:]))
    assert np.all(bounds >= 0)


def test_a_known_pmf_gains_and_its_impossible_symbols_do_not_count():
    found = jb.radius([[1] * 100 + [0], [1] + [1e-9] * 99 + [0]], 1e5, 0.05, normalize=True, **ANY)
    assert np.all(found.xi < np.array([0.95, 0.25]) * uniform(100, 1e5, 0.05))
    assert found.xi[0] == pytest.approx(jb.radius([1] * 100, 1e5, 0.05, **ANY).xi, rel=1e-12)
    assert (found.lower.tolist(), found.status.tolist()) == ([0, 0], ["ok", "ok"])
    assert jb.radius([1, 0], 5, 0.05, **ANY).xi == uniform(1, 5, 0.05) == 0


def test_a_row_does_not_depend_on_its_batch():
    k, n, delta = [[2], [7], [300]], [1, 50, 10**6, 10**15], [[[0.05]], [[1e-300]]]
    together = jb.uniform_radius(k, n, delta, **ANY, horizon=99)
    alone = np.vectorize(lambda *row: uniform(*row, horizon=99))(k, n, delta)
    np.testing.assert_allclose(together.xi, alone, rtol=1e-13)
    assert not together.lower.any()


def test_auto_is_the_least_of_the_methods_and_names_it():
    k, n = [[2], [10], [1000]], [1, 10, 10**5]
    each = {name: uniform(k, n, 0.05, method=name) for name in jb.list_methods("anytime")}
    least = jb.uniform_radius(k, n, 0.05, **ANY)
    assert set(least.method.ravel()) >= {"poisson", "guo_richardson"}
    for name, xi in each.items():
        assert np.all(least.xi <= xi)
        assert np.all((least.xi == xi)[least.method == name])


@pytest.mark.parametrize("method", sorted({*jb.list_methods()} - {*jb.list_methods("anytime")}))
def test_a_method_for_one_look_is_refused_by_name(method):
    with pytest.raises(ValueError, match=f"'{method}' is for one N"):
        jb.radius([1, 1], 10, 0.05, method=method, **ANY)
    with pytest.raises(ValueError, match=f"'{method}' is for one N"):
        uniform(2, 10, 0.05, method=method)


def test_an_unknown_method_is_told_only_those_that_carry_over():
    with pytest.raises(ValueError, match=f"one of {', '.join(jb.list_methods('anytime'))}, not"):
        jb.radius([1, 1], 10, 0.05, method="poison", **ANY)


ASKS = {
    "radius": lambda **o: jb.radius([1, 1], 10, 0.05, **o),
    "uniform_radius": lambda **o: jb.uniform_radius(2, 10, 0.05, **o),
    "uniform_xi": lambda **o: jb.uniform_xi(2, 10, 0.05, **o),
    "mean": lambda **o: jb.mean_interval([3, 4], [0, 1], 0.05, **o),
    "entropy": lambda **o: jb.entropy_interval([3, 4], 0.05, **o),
    "divergence": lambda **o: jb.divergence_interval([3, 4], [1, 1], 0.05, **o),
    "information": lambda **o: jb.information_interval([[3, 4], [1, 2]], 0.05, **o),
    "capacity": lambda **o: jb.capacity_interval([[3, 4], [1, 2]], 0.05, **o),
}


@pytest.mark.parametrize("ask", ASKS.values(), ids=ASKS)
def test_bad_options_are_refused(ask):
    with pytest.raises(ValueError, match="horizon needs anytime"):
        ask(horizon=100)
    with pytest.raises(ValueError, match="True or False"):
        ask(anytime="no")
    for horizon in (0, 2.5, 1e16, math.nan, math.inf, True, "7", [5, 6]):
        with pytest.raises(ValueError, match="the horizon"):
            ask(**ANY, horizon=horizon)


@pytest.mark.parametrize("x64", [False, True])
def test_traced_radii_are_those_of_the_host_rounded_up(x64):
    starts = Looks(500).epochs(10, -math.log(0.05)).starts
    n = np.clip(np.concatenate([starts - 1, starts, starts + 1, starts * 1.01 // 1]), 1, 1e15)
    with jax.enable_x64(x64):
        traced = jax.jit(jax.vmap(lambda n: jb.uniform_xi(10, n, 0.05, **ANY, horizon=500)))
        found = traced(jnp.asarray(n, float))
    assert found.dtype == (np.float64 if x64 else np.float32)
    ratio = np.asarray(found, np.float64) / uniform(10, n, 0.05, horizon=500)
    assert np.all(ratio >= 1 - 1e-14)
    # Past 2²⁴ draws, the first few of an epoch keep the radius of the one before.
    assert np.all(ratio[(n <= 2**24) | (np.arange(n.size) >= 3 * starts.size)] < 1 + 2e-7)
    assert ratio.max() < 1.1


@pytest.mark.parametrize("horizon", [2**24, 2**24 + 1, 2**25 + 1, 10**8, 10**12 + 1, 10**15])
def test_a_traced_radius_has_reached_the_epoch_of_its_horizon(horizon):
    with jax.enable_x64(False):
        found = float(jb.uniform_xi(2, horizon, 0.05, **ANY, horizon=horizon))
    assert 1 - 1e-14 <= found / uniform(2, horizon, 0.05, horizon=horizon) < 1 + 2e-7


def test_scan_grad_and_edges_in_float32():
    def xi(n):
        return jb.uniform_xi(6, n, 1e-60, **ANY)

    with jax.enable_x64(False):
        _, scanned = jax.lax.scan(lambda n, _: (n + 1, xi(n)), 0, length=4)
        n = jnp.array([0, 0.5, 1e4, 1e9, -1, 2e15, math.nan])
        values, slopes = map(np.asarray, jax.jit(jax.vmap(jax.value_and_grad(xi)))(n))
    np.testing.assert_allclose(scanned, [math.inf, *uniform(6, [1, 2, 3], 1e-60)], rtol=2e-7)
    np.testing.assert_array_equal(values[[0, 1, 4, 5, 6]], [math.inf] * 2 + [math.nan] * 3)
    assert not slopes[[0, 1, 4, 5, 6]].any()
    np.testing.assert_allclose(slopes[2:4], -values[2:4] / [1e4, 1e9], rtol=0.05)


def test_traced_radii_broadcast_and_need_a_fixed_problem():
    k, n, delta = [[1], [3], [200]], np.array([1, 40, 10**6]), [[[0.5]], [[1e-6]]]
    np.testing.assert_allclose(jb.uniform_xi(k, n, delta, **ANY), uniform(k, n, delta), rtol=1e-13)
    for traced in (
        lambda k: jb.uniform_xi(k, 5, 0.1, **ANY),
        lambda k: jb.uniform_xi(3, 5, 1 / k, **ANY),
        lambda k: jb.uniform_xi(3, 5, 0.1, **ANY, horizon=k),
    ):
        with pytest.raises(ValueError, match="must not be traced"):
            jax.jit(traced)(3)
    with pytest.raises(ValueError, match="do not broadcast"):
        jb.uniform_xi([2, 3], n, 0.1, **ANY)


@pytest.mark.slow
def test_the_planning_recipe_still_counts_past_the_digits_of_float32():
    page = (Path(__file__).parents[2] / "docs/guides/planning.md").read_text(encoding="utf-8")
    recipe, value = {}, np.eye(6, dtype=np.float32)[2]
    with jax.enable_x64(False):
        for example in doctest.DocTestParser().get_examples(page.split(">>> def learn")[0]):
            exec(example.source, recipe)
        law, empty = np.asarray(recipe["law"], np.float64), recipe["no_counts"]
        counts = empty + jnp.asarray(np.round(4e7 * law), empty.dtype)
        assert np.all(counts + 1 > counts)
        for ball in ("kl_backup", "l1_backup"):
            gain = np.asarray(recipe[ball](counts, 0.01)(jnp.asarray(value))) - law @ value
            assert np.all((gain >= 0) & (gain < 1e-3))


def test_a_mean_has_the_ball_and_no_other_way():
    counts, values = [[30, 50, 20], [0, 0, 0]], [0, 1, 5]
    found = jb.mean_interval(counts, values, 0.05, **ANY, horizon=300)
    same = jb.mean_interval(counts, values, xi=uniform(3, 100, 0.05, horizon=300))
    np.testing.assert_array_equal([found.lower, found.upper], [same.lower, same.upper])
    for method in ("halfspace", "fan"):
        with pytest.raises(ValueError, match=f"'{method}' is for one N"):
            jb.mean_interval(counts, values, 0.05, method=method, **ANY)
    with pytest.raises(ValueError, match="needs delta"):
        jb.mean_interval(counts, values, xi=0.1, **ANY)


COUNTS, Q = np.array([4000, 2500, 1500, 1000, 600, 300, 100, 0]), np.arange(8.0, 0, -1)
SAMPLE_INTERVALS = {
    "entropy": (lambda **o: jb.entropy_interval(COUNTS, 0.05, **o), exact.entropy),
    "kl": (lambda **o: jb.divergence_interval(COUNTS, Q, 0.05, **o), lambda w: exact.kl(w, Q)),
    "tv": (
        lambda **o: jb.divergence_interval(COUNTS, Q, 0.05, "tv", **o),
        lambda w: exact.tv(w, Q),
    ),
    "pairs": (
        lambda **o: jb.information_interval(COUNTS.reshape(2, 4), 0.05, **o),
        lambda w: exact.pairs_information(w, (2, 4)),
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize(("ask", "quantity"), SAMPLE_INTERVALS.values(), ids=SAMPLE_INTERVALS)
def test_an_interval_is_the_range_over_the_whole_ball(ask, quantity):
    found, t = ask(**ANY, horizon=5000), 10_000 * uniform(8, 10_000, 0.05, horizon=5000)
    assert (found.t, found.ball_delta) == (pytest.approx(t, rel=1e-9), 0.05)
    least, most = exact.extremes(COUNTS[None], t, quantity)
    assert found.lower <= least < most <= found.upper
    assert found.upper - found.lower < 1.3 * (most - least)


@pytest.mark.slow
@pytest.mark.parametrize("table", [[[4500, 500], [8, 60]], [[90, 0], [0, 0], [300, 700]]], ids=str)
def test_a_channel_splits_the_risk_among_all_its_rows(table):
    table, inputs = np.array(table), np.full(len(table), 1 / len(table))
    n = table.sum(axis=1)
    t = n * uniform(2, np.maximum(n, 1), 0.05 / len(table))
    # With two outputs a row's ball is a stretch, and a convex function is largest at the corners.
    grid = np.linspace(0, 1, 200_001)
    pmfs = np.c_[grid, 1 - grid]
    inside = [
        special.kl_div(row, row.sum() * pmfs).sum(axis=1) <= own
        for row, own in zip(table, t, strict=True)
    ]
    stretches = [np.linspace(*grid[each][[0, -1]], 9) for each in inside]
    firsts = np.stack(np.meshgrid(*stretches), axis=-1).reshape(-1, len(table))
    channels = np.stack([firsts, 1 - firsts], axis=-1).clip(1e-12)
    for found, values in (
        (jb.information_interval(table, 0.05, inputs, **ANY), exact.information(channels, inputs)),
        (jb.capacity_interval(table, 0.05, **ANY), exact.capacity(channels, 300)),
    ):
        assert (found.t, found.ball_delta) == (pytest.approx(t.sum(), rel=1e-9), 0.05)
        assert found.lower <= values.min() < values.max() <= found.upper
        assert found.upper - found.lower < (1.05 if n.all() else 2) * np.ptp(values)
