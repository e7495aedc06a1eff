"""`entropy_interval` and `divergence_interval`."""

import collections
import functools
import math
from unittest import mock

import mpmath as mp
import numpy as np
import pytest

import jaxbound as jb
from jaxbound._intervals import distance, entropy
from jaxbound._intervals.batch import Ends
from jaxbound._intervals.sums import largest
from tests.oracles import phi
from tests.oracles import quantities as oracle


def question(name, q):
    """Return the interval as a function of the counts and δ, and the quantity as one of w."""
    if name == "entropy":
        return jb.entropy_interval, oracle.entropy
    quantity = functools.partial(getattr(oracle, name), q=q)
    return lambda counts, delta: jb.divergence_interval(counts, q, delta, name), quantity


def zipf(k):
    return 1 / np.arange(1, k + 1) / np.sum(1 / np.arange(1, k + 1))


@pytest.fixture
def halfspaces_at_any_size(monkeypatch):
    for module in (distance, entropy):
        monkeypatch.setattr(module, "_FEWEST_SYMBOLS", 2)


NAMES = ["entropy", "kl", "tv"]


def worst_miss(name, q, n, delta, steps):
    interval, quantity = question(name, q)
    tables, pmfs = oracle.all_tables([n], len(q)), oracle.dense_pmfs(len(q), steps)[:, None]
    return oracle.worst_miss(tables, interval(tables[:, 0], delta), pmfs, quantity(pmfs))


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(
    ("q", "n", "steps"), [([3, 1], 40, 2000), ([5, 1, 2], 12, 60), ([4, 3, 2, 1], 6, 20)]
)
def test_exact_coverage(name, q, n, steps, request):
    if name == "tv":
        request.getfixturevalue("one_problem_at_a_time")
    assert 0.003 < worst_miss(name, q, n, 0.3, steps) <= 0.3


@pytest.mark.usefixtures("one_problem_at_a_time")
@pytest.mark.parametrize("name", ["kl", "tv"])
def test_exact_coverage_with_a_zero_in_q(name):
    assert 0.003 < worst_miss(name, [5, 0, 2, 1], 6, 0.3, 20) <= 0.3


@pytest.mark.slow
@pytest.mark.usefixtures("halfspaces_at_any_size")
@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(
    ("q", "n", "delta", "steps"), [([3, 1], 400, 0.05, 2000), ([5, 1, 2], 40, 0.9, 60)]
)
def test_exact_coverage_of_the_halfspaces(name, delta, q, n, steps):
    assert 0.01 * delta < worst_miss(name, q, n, delta, steps) <= delta


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("counts", [[5, 3, 0], [50, 50, 50], [990, 10, 1], [0, 20, 0]])
def test_the_ball_alone_gives_its_own_extremes(name, counts):
    interval, quantity = question(name, [3, 1, 1])
    found = interval(counts, 0.05)
    least, most = oracle.extremes(np.array([counts]), found.t, quantity)
    assert found.ball_delta == 0.05
    assert found.lower <= least <= most <= found.upper
    assert found.upper - found.lower < 1.03 * (most - least)


@pytest.mark.usefixtures("halfspaces_at_any_size")
@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("counts", [[60, 25, 4, 0], [700, 200, 90, 10], [4e5, 3e5, 2e5, 1e5]])
def test_every_pmf_that_the_ball_and_the_halfspaces_allow_is_held(name, counts):
    q, table = np.array([0.3, 0.3, 0.2, 0.2]), np.array([counts])
    interval, quantity = question(name, q)
    found = interval(counts, 0.05)
    level = math.log(2 / (0.05 - found.ball_delta))

    def allowed(w):
        scores = {"entropy": np.log(w), "kl": np.log(w / q), "tv": 1.0 * (w > q)}[name]
        return np.abs(oracle.chernoff_rate(table, w, scores)) <= level

    least, most = oracle.extremes(table, found.t, quantity, allowed)
    assert found.lower <= least <= most <= found.upper
    assert found.upper - found.lower < (1.7 if min(counts) < 1e5 else 1.1) * (most - least)


@pytest.mark.parametrize(
    ("name", "q", "ball", "halfspace"),
    [
        ("entropy", [1] * 3, 1, 0),
        ("entropy", [1] * 4, 0.1, 0.45),
        ("kl", [1] * 4, 0.1, 0.45),
        ("kl", [1, 1, 1, 0], 1, 0),
        ("kl", [1, 1, 1, 1, 0], 0.1, 0.9),
        ("tv", [1] * 5, 1, 0),
        ("tv", [1] * 6, 0.1, 0.45),
    ],
)
def test_the_documented_shares_of_the_risk_are_spent(name, q, ball, halfspace):
    counts = 100 * np.arange(1, len(q) + 1) * q
    with mock.patch.object(Ends, "narrow", autospec=True, side_effect=Ends.narrow) as narrow:
        found = question(name, q)[0](counts, 0.05)
    xi = jb.confidence_radius(counts[counts > 0], ball * 0.05).xi
    assert (found.t, found.ball_delta) == pytest.approx((xi * counts.sum(), ball * 0.05), 1e-9)
    assert np.exp(-narrow.call_args.args[1]) == pytest.approx([halfspace * 0.05])


@pytest.mark.parametrize("delta", [0.05, 1e-300])
@pytest.mark.parametrize("counts", [(3 * 10**14, 7 * 10**14), (2000, 10**15 - 2000), (900, 5000)])
def test_two_symbols_against_fifty_digits(counts, delta):
    n, q = sum(counts), mp.mpf(1) / 8
    quantities = {
        "entropy": lambda v: -v * mp.log(v) - (1 - v) * mp.log(1 - v),
        "kl": lambda v: v * mp.log(v / (1 - q)) + (1 - v) * mp.log((1 - v) / q),
        "tv": lambda v: 1 - q - v,
    }
    for name, quantity in quantities.items():
        found = question(name, [7, 1])[0](counts, delta)

        def excess(v, t=found.t):
            return phi(counts[0], n * v) + phi(counts[1], n * (1 - v)) - t

        p = mp.mpf(counts[0]) / n
        ends = [mp.findroot(excess, (p, end), "bisect", verify=False) for end in (p / 99, 0.5)]
        least, most = sorted(map(quantity, ends))
        slack = 1e-3 * (most - least) + 1e-10
        assert 0 <= least - found.lower < slack
        assert 0 <= found.upper - most < slack


@pytest.mark.parametrize(
    ("k", "n", "width"),
    [(10, 1000, 0.190), (10, 10**5, 0.0144), (100, 10**4, 0.098), (1000, 10**5, 0.047)],
)
def test_the_width_of_entropy(k, n, width):
    found = jb.entropy_interval(np.random.default_rng(0).multinomial(n, zipf(k), 3), 0.05)
    assert np.all(found.upper - found.lower < 1.1 * width)


def simulated_misses(name, w, n, samples):
    interval, quantity = question(name, np.sqrt(np.arange(1, w.size + 1)).round())
    found = interval(np.random.default_rng(1).multinomial(n, w, samples), 0.5)
    return np.mean((found.lower > quantity(w[None])) | (found.upper < quantity(w[None])))


@pytest.mark.parametrize("name", ["entropy", "kl"])
def test_simulated_coverage_with_many_symbols(name):
    assert simulated_misses(name, zipf(100), 10**6, 16) <= 0.25


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(("w", "n"), [(np.full(1000, 1e-3), 1340), (zipf(1000), 10**7)])
def test_simulated_coverage_with_a_thousand_symbols(name, w, n):
    assert simulated_misses(name, w, n, 16) <= 0.25


@pytest.mark.slow
def test_the_most_symbols_and_draws():
    w = zipf(10**5)
    found = jb.entropy_interval(np.random.default_rng(0).multinomial(10**15, w), 1e-9)
    assert found.lower < oracle.entropy(w[None]) < found.upper < found.lower + 3e-6


def test_unseen_symbols_raise_the_upper_end_as_zeros_do():
    listed, unseen = (
        jb.entropy_interval([9, 4, 0, 0], 0.05),
        jb.entropy_interval([9, 4], 0.05, unseen=2),
    )
    assert (listed.lower, listed.upper) == (unseen.lower, unseen.upper)
    assert jb.entropy_interval([9, 4], 0.05).upper == pytest.approx(math.log(2))
    assert unseen.upper > 1.1


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("delta", [1, 0.05, 1e-300])
def test_one_symbol(name, delta):
    found = question(name, [1])[0]([7], delta)
    assert (found.lower, found.estimate, found.upper, found.status) == (0, 0, 0, "ok")


@pytest.mark.parametrize("name", NAMES)
def test_the_interval_widens_as_the_risk_falls(name):
    found = question(name, [1, 1, 1, 1])[0]([7000, 2000, 1000, 0], [1, 0.05, 1e-20, 1e-298, 1e-300])
    assert np.all(np.diff(found.lower[:-1]) < 0)
    assert np.all(np.diff(found.upper[:-1]) > 0)
    assert np.all((found.lower <= found.estimate) & (found.estimate <= found.upper))
    assert found.ball_delta[-1] == 1e-300


def test_a_zero_in_q():
    found = jb.divergence_interval([[90, 10, 0], [90, 10, 1], [0, 0, 0]], [1, 1, 0], 0.05)
    alone = jb.divergence_interval([90, 10], [1, 1], 0.05)
    assert found.lower.tolist() == [pytest.approx(alone.lower), math.inf, 0]
    assert found.estimate[:2].tolist() == [pytest.approx(alone.estimate), math.inf]
    assert np.all(found.upper == math.inf)


def test_the_least_weight_is_not_a_zero():
    found = jb.divergence_interval([50, 50, 0, 0], [0.5, 0.5, 5e-324, 1e-300], 0.05)
    assert 0 == found.lower < 30 < found.upper < 90


@pytest.mark.parametrize(("name", "most"), [("entropy", 3), ("kl", 8), ("tv", math.exp(7 / 8))])
def test_a_batch_broadcasts_and_may_have_no_draws(name, most):
    interval, _ = question(name, [4, 3, 1])
    counts = np.array([[70, 20, 10], [0, 0, 0], [1, 0, 400]])
    found = interval(counts, [[0.05], [0.5]])
    assert found.status.tolist() == [["ok", "no_draws", "ok"]] * 2
    assert (found.lower[1, 1], found.upper[1, 1]) == (0, pytest.approx(math.log(most)))
    assert np.isnan(found.estimate[1, 1])
    alone = interval(counts[2], 0.5)
    assert (found.lower[1, 2], found.upper[1, 2]) == pytest.approx((alone.lower, alone.upper))
    assert list(found.to_frame()) == ["lower", "upper", "estimate", "t", "ball_delta", "status"]


def test_a_batch_that_is_searched_in_tiles_has_the_ends_of_its_parts():
    counts = oracle.all_tables([12], 3)[:, 0]
    whole, part = jb.entropy_interval(counts, 0.05), jb.entropy_interval(counts[::4], 0.05)
    assert len(counts) > largest._MOST_ALONE >= len(part.t)
    np.testing.assert_allclose([whole.lower[::4], whole.upper[::4]], [part.lower, part.upper], 1e-4)


def test_each_row_may_have_its_own_q():
    qs = [[1, 1, 1, 1], [5, 1, 0, 1], [1, 2, 3, 4]]
    found = jb.divergence_interval([70, 20, 0, 9], qs, 0.05)
    alone = [jb.divergence_interval([70, 20, 0, 9], q, 0.05) for q in qs]
    assert found.lower == pytest.approx([each.lower for each in alone])
    assert found.upper == pytest.approx([each.upper for each in alone])


def test_symbols_are_matched_by_name():
    tally = collections.Counter(b=30, a=60)
    named = jb.divergence_interval(tally, {"a": 0.5, "c": 0.1, "b": 0.4}, 0.05, unseen=0)
    placed = jb.divergence_interval([60, 30, 0], [0.5, 0.4, 0.1], 0.05)
    assert (named.lower, named.upper) == pytest.approx((placed.lower, placed.upper))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: jb.entropy_interval([0, 0], 0.05), "total of the counts"),
        (lambda: jb.entropy_interval([0.5, 0.5], 0.05), "not a whole number"),
        (lambda: jb.entropy_interval([1, 2], 0), "delta"),
        (lambda: jb.entropy_interval([1, 2], 0.05, unseen=-1), "unseen"),
        (lambda: jb.divergence_interval([1, 2], [1, 1], 0.05, "js"), "kind must be one of kl, tv"),
        (lambda: jb.divergence_interval([1, 2], [1, 2, 3], 0.05), "2 symbols in the counts"),
        (lambda: jb.divergence_interval([[1, 2]] * 2, [[1, 2]] * 3, 0.05), "differ"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()
