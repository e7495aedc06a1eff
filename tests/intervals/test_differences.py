"""Differences of shares and of means: coverage by enumeration, and width."""

import collections
import itertools
import json

import mpmath
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import jaxbound as jb
from jaxbound._intervals.differences import ranks
from jaxbound._intervals.differences.shares import share_differences
from tests.oracles import exact_tests
from tests.oracles.quantities import newcombe_width

EDGES = np.geomspace(1e-4, 0.02, 8)
SHARES = np.r_[np.linspace(0, 1, 81), EDGES, 1 - EDGES]


def every_pair(k, n, m):
    a, b = (np.array([*exact_tests.outcomes(size, [size] * k)]) for size in (n, m))
    return a[:, None], b[None]


def pmfs(k, count=150):
    """Pairs of pmfs inside the simplex, near its edges and on them. A third of them are equal."""
    rng = np.random.default_rng(k)
    pairs = np.concatenate([rng.dirichlet([a] * k, (count // 3, 2)) for a in (0.05, 0.5, 3)])
    pairs[::3, 1] = pairs[::3, 0]
    return [*pairs, *itertools.product(np.eye(k), repeat=2)]


def chance(a, b, p, q, event):
    first, second = a[:, 0], b[0]
    masses = (stats.multinomial.pmf(c, c[0].sum(), w) for c, w in ((first, p), (second, q)))
    return next(masses) @ event @ next(masses)


@pytest.mark.parametrize(
    ("n", "m", "delta", "least"),
    [
        (1, 1, 0.5, 0.04),
        (3, 40, 0.05, 0.3),
        (18, 14, 0.3, 0.3),
        (9, 9, 1e-4, 0.05),
        pytest.param(60, 45, 0.05, 0.4, marks=pytest.mark.slow),
    ],
)
def test_two_symbols_cover(n, m, delta, least):
    a, b = every_pair(2, n, m)
    found = jb.difference_intervals(a, b, delta)
    lower, upper, worst = found.lower[..., 0], found.upper[..., 0], 0
    assert np.allclose(found.lower[..., 1], -upper, rtol=0, atol=1e-12)
    second = stats.binom.pmf(b[0, :, 0], m, SHARES[:, None])
    for p in SHARES:
        truth = (SHARES - p)[:, None, None]
        missed = stats.binom.pmf(a[:, 0, 0], n, p) @ ((lower > truth) | (upper < truth))
        worst = max(worst, np.sum(missed * second, axis=1).max())
    assert least * delta < worst <= delta


@pytest.mark.parametrize("delta", [0.05, 0.8])
def test_three_symbols_cover_together(delta):
    a, b = every_pair(3, 11, 7)
    found = jb.difference_intervals(a, b, delta)
    worst = max(
        chance(a, b, p, q, np.any((found.lower > q - p) | (found.upper < q - p), axis=-1))
        for p, q in pmfs(3)
    )
    assert delta / 10 < worst <= delta


@pytest.mark.slow
@pytest.mark.parametrize(("n", "m"), [(10**6, 10**6), (10**15, 3 * 10**14)])
def test_rare_events_in_large_samples_cover(n, m):
    x, means = np.arange(45), np.linspace(0.1, 18, 60)
    found = jb.difference_intervals(np.c_[x, n - x][:, None], np.c_[x, m - x][None], 0.1)
    masses, worst = stats.poisson.pmf(x, means[:, None]), 0
    for (p, first), (q, second) in itertools.product(zip(means, masses, strict=True), repeat=2):
        missed = (found.lower[..., 0] > q / m - p / n) | (found.upper[..., 0] < q / m - p / n)
        worst = max(worst, first @ missed @ second)
    assert 0.04 < worst <= 0.1


@pytest.mark.parametrize(("x", "n", "y", "m"), [(12, 40, 22, 45), (0, 9, 30, 5000), (7, 7, 2, 3)])
@pytest.mark.parametrize("delta", [0.05, 1e-9])
def test_every_point_that_the_ranks_do_not_refute_is_inside(x, n, y, m, delta):
    (lower,), (upper,) = ranks.difference_ends(*np.c_[[x, n, y, m, delta]], 64)
    b, c = stats.norm.isf([delta / 200, 0.49 * delta])

    def in_the_box(count, size):
        p = np.linspace(*stats.binomtest(count, size).proportion_ci(1 - delta / 100), 700)
        least = stats.norm.isf(stats.binom.sf(count - 1, size, p))
        most = stats.norm.ppf(stats.binom.cdf(count, size, p))
        return p, np.sqrt(p * (1 - p) / size), np.maximum(least, -b), np.minimum(most, b)

    p, s, least_a, most_a = (each[:, None] for each in in_the_box(x, n))
    q, t, least_b, most_b = in_the_box(y, m)
    reach = c * np.hypot(s, t)
    kept = (q - p)[(s * least_a - t * most_b <= reach) & (t * least_b - s * most_a <= reach)]
    assert lower <= kept.min() < kept.max() <= upper
    assert upper - lower < (1.03 if delta > 0.01 else 1.1) * np.ptp(kept)


@pytest.mark.parametrize(("x", "n"), [(0, 10**15), (3, 4), (40, 10**15), (10**15 - 9, 10**15)])
@pytest.mark.parametrize("side", [1e-3, 1e-300])
def test_the_scores_are_on_the_safe_side_of_exact_ones(x, n, side):
    counts = np.array([x, n - x], float)
    fall, rise = ranks._largest_fall(counts, np.full(2, n * 1.0), np.full(2, side))
    knots = np.linspace(-fall, rise, 769)
    with np.errstate(under="ignore"):
        scores = ranks._least_scores(*np.c_[[x, n]][..., None] * 1.0, knots[None], side)[0]
    with mpmath.workdps(360):
        for knot, score in zip(knots[1::59], scores[1::59], strict=False):
            p, some = (x + mpmath.mpf(knot)) / n, range(x + 1) if x < n / 2 else range(x + 1, n + 1)
            mass = sum(mpmath.binomial(n, i) * p**i * (1 - p) ** (n - i) for i in some)
            tail = min(mass if x < n / 2 else 1 - mass, 1 - mpmath.mpf(side))
            assert mpmath.ncdf(-score) >= tail - 1e-12 * min(tail, 1 - tail)


@pytest.mark.parametrize(("least", "ratio"), [(5, 1.5), (20, 1.25), (500, 1.06), (1e10, 1.02)])
def test_the_width_beside_newcombes(least, ratio):
    corners = [*itertools.product([1, 2, 1e4], repeat=4)]
    others = np.exp(np.random.default_rng(0).exponential(1.0, (120, 4)).clip(0, 9))
    a, b = np.split(np.round(least * np.r_[corners, others]), 2, axis=1)
    found = jb.difference_intervals(a, b)
    ratios = (found.upper - found.lower)[:, 0] / newcombe_width(a, b, 0.05)
    assert 1 < ratios.min() <= ratios.max() <= ratio


def test_an_unknown_alphabet_is_covered():
    rng, delta, missed = np.random.default_rng(0), 0.6, 0
    p, q = np.r_[0.7, 0.25, [0.05 / 30] * 30], np.r_[0.6, 0.399, [0.001 / 30] * 30]
    for a, b in zip(rng.multinomial(60, p, 40), rng.multinomial(200, q, 40), strict=True):
        seen = np.flatnonzero(a + b)
        at = 0 * seen, np.arange(seen.size)
        lower, upper = share_differences(a[None, seen], b[None, seen], np.array([delta]), True, at)
        missed += np.any((lower > (q - p)[seen]) | (upper < (q - p)[seen]))
    assert 0 < missed < 40 * delta


def test_a_lone_name_is_not_taken_for_the_only_one():
    a = {"ok": 30}
    found = jb.difference_intervals(a, a)
    assert (1 - found.upper[0]) ** 30 <= 0.025
    assert found.lower == -found.upper
    assert jb.difference_intervals(a, a, unseen=0).upper == 0
    with pytest.raises(ValueError, match="unseen"):
        jb.difference_intervals(a, a, anytime=True)


def test_a_tally_or_unlike_lists_hold_for_any_alphabet():
    a, b = {"ok": 9500, "bad": 500, "odd": 2}, {"bad": 600, "ok": 9400}
    closed = jb.difference_intervals(a, b | {"odd": 0})
    for found in (
        jb.difference_intervals(a, b),
        jb.difference_intervals(collections.Counter(a), pd.Series(b | {"odd": 0})),
    ):
        assert "whatever other symbols" in found.summary()
        assert found.symbols == ("ok", "bad", "odd")
        assert np.all((found.lower < closed.lower) & (closed.upper < found.upper))
        assert found.lower[1] > 0.9 * closed.lower[1] > 0
    assert jb.difference_intervals(a, b, unseen=0).to_dict() == closed.to_dict()
    assert jb.difference_intervals(a, b, unseen=2).symbols[3:] == ("unseen 1", "unseen 2")
    for more in ({"anytime": True}, {"values": {"ok": 1, "bad": 0, "odd": 0}}):
        with pytest.raises(ValueError, match="unseen"):
            jb.difference_intervals(a, b, **more)


@pytest.mark.parametrize(("f", "delta"), [([0, 1, 5], 0.9), ([-2, 3, 3], 0.2), ([0, 9, 10], 0.05)])
def test_a_mean_is_covered(f, delta):
    a, b = every_pair(3, 12, 7)
    found = jb.difference_intervals(a, b, delta, f)
    worst = max(
        chance(a, b, p, q, (found.lower > (q - p) @ f) | (found.upper < (q - p) @ f))
        for p, q in pmfs(3)
    )
    assert delta / 100 < worst <= delta


@pytest.mark.parametrize("p", [[0.1, 0.1, 0.2, 0.3, 0.3], [0.97, 0.02, 0, 0.005, 0.005]])
def test_a_mean_of_large_samples_nearly_spends_its_risk(p):
    rng, q, f = np.random.default_rng(0), np.array([0.5, 0.3, 0.1, 0.05, 0.05]), [1, 2, 3, 4, 5]
    a, b = rng.multinomial(10**5, p, 3000), rng.multinomial(10**6, q, 3000)
    found, truth = jb.difference_intervals(a, b, 0.3, f), (q - p) @ f
    assert 0.18 < np.mean((found.lower > truth) | (found.upper < truth)) < 0.3


@pytest.mark.parametrize(("n", "ratio"), [(10, 0.95), (1000, 0.55), (10**6, 0.35)])
def test_one_halfspace_beats_two_intervals(n, ratio):
    counts, f = np.array([[1, 1, 2, 3, 3], [1, 1, 1, 3, 4]]) * n // 10, [1, 2, 3, 4, 5]
    found = jb.difference_intervals(*counts, values=f)
    for method in ("ball", "fan", "halfspace"):
        apart = jb.mean_interval(counts, f, 0.025, method=method)
        assert found.upper - found.lower < ratio * np.sum(apart.upper - apart.lower)


def test_values_go_with_their_symbols():
    expected = jb.difference_intervals([5, 9, 0], [7, 2, 4], values=[1, 2, 4])
    for a, b, values in [
        ({"x": 5, "y": 9}, {"z": 4, "y": 2, "x": 7}, {"z": 4, "x": 1, "y": 2}),
        ([5, 9, 0], [7, 2, 4], {"x": 1, "y": 2, "z": 4}),
        ({1: 5, 2: 9, 3: 0}, collections.Counter({3: 4, 1: 7, 2: 2}), [1, 2, 4]),
    ]:
        found = jb.difference_intervals(a, b, values=values, unseen=0)
        assert found.to_frame().iloc[0, :3].tolist() == pytest.approx(
            [expected.lower, expected.upper, 27 / 13 - 23 / 14]
        )


@pytest.mark.slow
def test_peeking_is_covered_when_the_past_chooses_the_next_sample():
    most, delta = 7, 0.9
    x = np.array([(i, n - i) for n in range(most + 1) for i in range(n + 1)])
    found = jb.difference_intervals(x[:, None], x[None], delta, anytime=True)
    lower, upper = found.lower[..., 0], found.upper[..., 0]
    p, q = np.meshgrid(SHARES[::4], SHARES[::4])

    # The greatest chance of a miss that any rule for sampling and stopping can reach.
    risk = {}
    for (i, a), (j, b) in itertools.product([*enumerate(map(tuple, x))][::-1], repeat=2):
        ways = [1.0 * ((lower[i, j] > q - p) | (upper[i, j] < q - p))]
        if sum(a) < most:
            ways.append(p * risk[(a[0] + 1, a[1]), b] + (1 - p) * risk[(a[0], a[1] + 1), b])
        if sum(b) < most:
            ways.append(q * risk[a, (b[0] + 1, b[1])] + (1 - q) * risk[a, (b[0], b[1] + 1)])
        risk[a, b] = np.max(ways, axis=0)
    assert delta / 10 < risk[(0, 0), (0, 0)].max() <= delta


@pytest.mark.slow
def test_peeking_at_a_mean_is_covered_and_beats_two_intervals():
    rng, p, q = np.random.default_rng(0), np.array([0.6, 0.3, 0.1]), np.array([0.5, 0.49, 0.01])
    steps = np.unique(np.geomspace(1, 3000, 25).astype(int))
    a, b = (rng.multinomial(n, w, (100, n.size)).cumsum(1) for n, w in ((steps, p), (steps**2, q)))
    found = jb.difference_intervals(a, b, 0.9, [0, 1, 5], anytime=True)
    truth = (q - p) @ [0, 1, 5]
    missed = (found.lower > truth) | (found.upper < truth)
    assert 0 < missed.any(axis=1).mean() < 0.9
    last = a[0, -1], a[1, -1]
    joint = jb.difference_intervals(*last, values=[0, 1, 5], anytime=True)
    apart = jb.mean_interval(last, [0, 1, 5], 0.025, anytime=True)
    assert joint.upper - joint.lower < 0.8 * np.sum(apart.upper - apart.lower)


@pytest.mark.parametrize("values", [None, [2, 5, 5], [2, 5, 3], [4, 4, 4]])
@pytest.mark.parametrize("delta", [1e-300, 1.0])
def test_a_batch_is_its_rows_and_takes_the_extremes(values, delta):
    rows = [[0, 0, 0], [3, 4, 400], [10**15, 0, 0], [1, 0, 0], [4e14, 6e14, 0]]
    found = jb.difference_intervals(rows, [[[0, 1, 0]], [[5e14, 4e14, 9]]], delta, values)
    span = 1 if values is None else np.ptp(values)
    assert found.status.tolist() == [["no_draws", *["ok"] * 4]] * 2
    assert np.all((found.lower[:, 0] == -span) & (found.upper[:, 0] == span))
    assert np.all((found.lower <= found.estimate)[:, 1:] & (found.estimate <= found.upper)[:, 1:])
    alone = jb.difference_intervals(rows[1], [5e14, 4e14, 9], delta, values)
    assert np.array_equal(alone.upper, found.upper[1, 1])
    assert len(found.to_frame()) == found.lower.size
    json.dumps(found.to_dict(), allow_nan=False)


@pytest.mark.parametrize(
    ("b", "more", "message"),
    [
        ([1, 2, 3], {}, "equally long"),
        ([0.5, 0.5], {}, "whole number"),
        ([0, 0], {}, "total"),
        ([2**53, 1], {}, "total"),
        ([1, 2], {"delta": 0}, "delta"),
        ([1, 2], {"values": [1, 2, 3]}, "equally long"),
        ([1, 2], {"values": [1, np.inf]}, "values"),
        ([1, 2], {"anytime": "yes"}, "anytime"),
    ],
)
def test_bad_input(b, more, message):
    with pytest.raises(ValueError, match=message):
        jb.difference_intervals([3, 4], b, **more)
