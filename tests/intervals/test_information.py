"""`information_interval` and `capacity_interval`."""

import functools
import math
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from scipy import special

import jaxbound as jb
from jaxbound._intervals import information, redundancy, risks
from jaxbound._intervals.batch import Ends
from tests.oracles import quantities as oracle

NAMES = ["channel", "pairs", "capacity"]


def question(name, shape):
    """Return the interval as a function of the table and δ, and the quantity as one of w."""
    if name == "capacity":
        return jb.capacity_interval, oracle.capacity
    if name == "pairs":
        return jb.information_interval, functools.partial(oracle.pairs_information, shape=shape)
    inputs = uneven(shape[0])
    quantity = functools.partial(oracle.information, inputs=inputs)
    return functools.partial(jb.information_interval, inputs=inputs), quantity


def uneven(m):
    return np.arange(2, m + 2) / np.arange(2, m + 2).sum()


def as_sampled(name, table):
    """Pairs are one multinomial."""
    return np.reshape(table, (1, -1)) if name == "pairs" else np.array(table)


@pytest.fixture
def halfspaces_at_any_size(monkeypatch):
    monkeypatch.setattr(information, "_FEWEST_CELLS", 1)
    monkeypatch.setattr(information, "_LEAST_EVIDENCE", 1)


def worst_miss(name, draws, k, delta, steps):
    shape = len(draws), k
    if name == "pairs":
        tables = oracle.all_tables([sum(draws)], math.prod(shape))
        pmfs = oracle.dense_pmfs(math.prod(shape), steps // 2)[:, None]
    else:
        tables, rows = oracle.all_tables(draws, k), oracle.dense_pmfs(k, steps)
        pmfs = rows[np.indices([len(rows)] * len(draws)).reshape(len(draws), -1).T]
    interval, quantity = question(name, shape)
    found = interval(tables.reshape(-1, *shape), delta)
    return oracle.worst_miss(tables, found, pmfs, quantity(pmfs))


@pytest.mark.usefixtures("one_problem_at_a_time")
@pytest.mark.parametrize("name", NAMES)
def test_exact_coverage(name):
    assert 1e-4 < worst_miss(name, (5, 3), 2, 0.6, 40) <= 0.6


@pytest.mark.usefixtures("one_problem_at_a_time")
@pytest.mark.parametrize("name", ["channel", "capacity"])
def test_exact_coverage_with_an_input_that_was_never_sent(name):
    assert worst_miss(name, (6, 0), 3, 0.6, 6) <= 0.6


@pytest.mark.slow
@pytest.mark.usefixtures("halfspaces_at_any_size")
@pytest.mark.parametrize(
    ("name", "draws", "k", "steps"),
    [
        ("channel", (30, 20), 2, 40),
        ("channel", (6, 5), 3, 8),
        ("pairs", (8, 8), 2, 40),
        ("capacity", (24, 18), 2, 40),
        ("capacity", (5, 4), 3, 6),
        ("capacity", (6, 6, 5), 2, 5),
    ],
)
def test_exact_coverage_with_halfspaces(name, draws, k, steps):
    assert 0 < worst_miss(name, draws, k, 0.95, steps) <= 0.95


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(
    "table", [[[20, 2], [3, 25]], [[140, 60, 0], [0, 60, 140]], [[9, 1], [0, 0]]]
)
def test_the_ball_alone_holds_its_own_extremes(name, table):
    interval, quantity = question(name, np.shape(table))
    found = interval(table, 0.05)
    least, most = oracle.extremes(as_sampled(name, table), found.t, quantity, steps=100)
    assert found.ball_delta == 0.05
    assert found.lower <= least <= most <= found.upper
    assert found.upper - found.lower < 1.6 * (most - least)


def spy(owner, name):
    return mock.patch.object(owner, name, autospec=True, side_effect=getattr(owner, name))


LARGE, SMALL = [[1400, 600, 0], [10, 300, 700], [50, 900, 50]], [[9, 1, 0], [2, 8, 1], [0, 3, 5]]


@pytest.mark.parametrize(
    ("name", "table", "delta", "ball", "own_balls", "halfspace"),
    [
        ("channel", LARGE, 0.05, 1 / 10, [], 9 / 20),
        ("channel", SMALL, 0.05, 1, [], 0),
        ("channel", [*LARGE, [0, 0, 0]], 0.05, 1, [], 0),
        ("channel", LARGE, 9e-300, 1, [], 0),
        ("pairs", LARGE[:2], 0.05, 1 / 30, [1 / 30] * 2, 9 / 20),
        ("pairs", SMALL[:2], 0.05, 1, [], 0),
        ("pairs", [[4000, 10], [90, 3000]], 0.05, 1, [], 0),
        ("capacity", LARGE, 0.05, 1 / 4, [1 / 12] * 3, 1 / 2),
        ("capacity", [*LARGE, [0, 0, 0]], 0.05, 1 / 4, [1 / 12] * 3, 1 / 2),
        ("capacity", [*LARGE[:2], [0, 0, 0]], 0.05, 1 / 2, [], 1 / 2),
        ("capacity", LARGE, 9e-300, 1 / 2, [], 1 / 2),
        ("capacity", SMALL, 0.05, 1 / 2, [1 / 6] * 3, 0),
        ("capacity", SMALL[:2], 0.05, 1, [], 0),
    ],
)
def test_the_documented_shares_of_the_risk_are_spent(
    name, table, delta, ball, own_balls, halfspace
):
    with spy(risks, "confidence_xi") as radii, spy(Ends, "narrow") as narrow:
        found = question(name, np.shape(table))[0](table, delta)
    shares = [risk / delta for call in radii.call_args_list for risk in call.args[1]]
    assert found.t == pytest.approx(threshold(name, np.array(table), ball * delta), 1e-9)
    assert found.ball_delta / delta == pytest.approx(ball + sum(own_balls))
    assert np.exp(-narrow.call_args.args[1]) / delta == pytest.approx([halfspace])
    if name != "pairs":
        assert shares == pytest.approx(own_balls)
    elif own_balls:
        assert shares == pytest.approx([ball, *own_balls])


def threshold(name, table, risk):
    if name == "pairs":
        return jb.confidence_radius(table.ravel(), risk).xi * table.sum()
    return jb.joint_radius(table.shape[1], table.sum(axis=1), risk).t


def in_own_ball(counts, risk):
    """Return the slack of a pmf in the ball of one sample."""
    xi = jb.confidence_radius(counts, risk).xi
    return lambda w: 1 - special.rel_entr(counts / counts.sum(), w).sum(axis=-1) / xi


def allowed_extremes(name, table, delta, found, own_balls=True):
    """Search the event that the proof rests on, at the shares of δ that go with halfspaces."""
    counts, apart = as_sampled(name, table), name == "capacity" and len(table) >= 3
    share = {"channel": 1 / 10, "pairs": 1 / 30, "capacity": 1 / 4 if apart else 1 / 2}[name]
    level = math.log(2 / delta if name == "capacity" else 2 / (0.9 * delta))
    rows = [in_own_ball(row, delta / 4 / len(table)) for row in table if apart and own_balls]
    marginals = [in_own_ball(table.sum(axis=a), delta / 30) for a in (1, 0) if name == "pairs"]
    width = found.upper - found.lower

    def measure(sign, w, inputs):
        slacks = [slack(w[:, x]) for x, slack in enumerate(rows)]
        if name == "pairs":
            joint = w.reshape(-1, *table.shape)
            x, y = joint.sum(axis=2), joint.sum(axis=1)
            slacks += [marginals[0](x), marginals[1](y)]
            inputs, density = np.ones(1), np.log(joint / x[..., None] / y[:, None]).reshape(w.shape)
        else:
            if name == "channel" or sign < 0:
                inputs = uneven(len(table)) if name == "channel" else found.inputs
            density = np.log(w / oracle.outputs(w, inputs))
        values = np.sum(inputs[..., None] * w * density, axis=(1, 2))
        if name == "capacity" and sign > 0:
            # The proof knows nothing of the best inputs but their cap.
            slacks += [np.minimum(np.exp(-values), 1 - 1 / math.e)[:, None] - inputs]
        if name != "capacity" or sign > 0:
            scores = (inputs / counts.sum(axis=1))[..., None] * density
            slacks += [1 + sign * oracle.chernoff_rate(counts, w, scores) / level]
        return sign * (values - found.estimate) / width, slacks

    t = threshold(name, table, share * delta)
    reach = {sign: oracle.climb(counts, t, functools.partial(measure, sign)) for sign in (-1, 1)}
    return [found.estimate + sign * width * each for sign, each in reach.items()]


def check_all_that_is_allowed(name, table, excess, delta=0.05):
    found = question(name, np.shape(table))[0](table, delta)
    least, most = allowed_extremes(name, np.array(table), delta, found)
    assert found.lower <= least <= most <= found.upper
    assert found.upper - found.lower < excess * (most - least)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(
    ("table", "excess"),
    [
        (LARGE[:2], 1.6),
        ([[7e7, 2e7, 1e7], [1e7, 3e7, 6e7]], 1.1),
        ([[900, 60, 40], [30, 450, 20], [100, 100, 1800]], 1.6),
        ([[9e7, 6e6, 4e6], [3e6, 4.5e7, 2e6], [1e7, 1e7, 1.8e8]], 1.15),
    ],
)
def test_every_pmf_that_the_balls_and_the_halfspaces_allow_is_held(name, table, excess):
    check_all_that_is_allowed(name, table, excess)


# Each table needs the term that it is named for. The interval is too short without it.
NEEDS = {
    "cap": (
        "capacity",
        [[2927, 880, 2487607], [1198824, 3583600, 12822], [127907, 394299, 3613726]],
        1e-40,
        1.1,
    ),
    "astray": ("pairs", [[4367, 10], [0, 14138]], 1e-40, 1.3),
    "spread": ("pairs", [[5, 48], [24, 33]], 0.9, 2.2),
    "holder": ("pairs", [[470, 19539, 165124, 14392], [601287, 65866, 88, 642319]], 1e-40, 1.1),
}


@pytest.mark.usefixtures("halfspaces_at_any_size")
@pytest.mark.parametrize(("name", "table", "delta", "excess"), NEEDS.values(), ids=list(NEEDS))
def test_all_that_is_allowed_is_held_where_a_small_term_matters(name, table, delta, excess):
    check_all_that_is_allowed(name, table, excess, delta)


@pytest.mark.parametrize(
    "table",
    [
        [[190, 10], [1000, 9000], [5000, 5000], [4000, 6000]],
        [[200, 0, 0], [100, 9000, 900], [500, 500, 9000]],
    ],
)
def test_the_rows_own_balls_raise_a_capacitys_lower_end_no_further_than_they_may(table):
    found, table = jb.capacity_interval(table, 0.05), np.array(table)
    without, least = (
        allowed_extremes("capacity", table, 0.05, found, own_balls)[0]
        for own_balls in (False, True)
    )
    assert without + 0.01 < least - 1e-4 < found.lower <= least


@pytest.mark.slow
@pytest.mark.usefixtures("halfspaces_at_any_size")
@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("seed", range(9))
def test_all_that_is_allowed_is_held_in_random_tables(name, seed):
    rng, m = np.random.default_rng(seed), 2 + seed % 3
    rows = rng.dirichlet(np.full(rng.integers(2, 5), 0.5), m)
    table = rng.multinomial(10 ** rng.integers(2, 6, m), rows)
    check_all_that_is_allowed(name, table, 3, [0.9, 0.05, 1e-40][seed // 3])


def binary_ball(p, xi):
    """Return a fine grid of the pmfs m on two symbols with D(p‖m) ≤ ξ, and those divergences."""
    m = np.linspace([0, 1], [1, 0], 10**5)[1:-1]
    divergences = special.rel_entr(p, m).sum(axis=1)
    return m[divergences <= xi], divergences[divergences <= xi]


@pytest.mark.usefixtures("halfspaces_at_any_size")
@pytest.mark.parametrize("name", ["channel", "pairs"])
def test_the_halfspaces_pay_for_each_marginal_over_its_whole_ball(name):
    """The slack in Hölder's inequality hides these terms from any search of the interval."""
    table = np.array([[3, 50], [14, 63]])
    interval, quantity = question(name, table.shape)
    with spy(information, "least_blend") as blend:
        found = interval(table, 0.05)
    falls, rises = (call.args[1] for call in blend.call_args_list)
    counts, r = as_sampled(name, table), np.exp(falls.log_reference[0, 0])
    n = counts.sum(axis=1)
    p = counts / n[:, None]
    if name == "pairs":
        xi, seen, r = found.t / n[0], p.reshape(2, 2), r.reshape(2, 2)
        radii = [jb.confidence_radius(table.sum(axis=a), 0.05 / 30).xi for a in (0, 1)]
        marginals = [(seen.sum(axis=a), r.sum(axis=a), radii[a]) for a in (0, 1)]
    else:
        xi = found.t * np.max(uneven(2) / n)
        marginals = [(uneven(2) @ p, r, xi)]

    fall, rise, astray = xi - quantity(p), quantity(p), 0
    for seen, q, radius in marginals:
        m, spent = binary_ball(seen, radius)
        e = np.log(m / q)
        fall += np.max(np.sum(m * e, axis=1) - spent)
        rise += np.max(np.sum(m * (np.expm1(e) - e), axis=1) + (name == "pairs") * spent)
        astray += np.max(np.sum(m * e, axis=1))
    slacks = np.ravel([falls.offset - fall, rises.offset - rise, falls.ball_offset - astray])
    assert np.all((slacks >= 0) & (slacks / xi < [0.02, 0.02, 0.3]))


@pytest.mark.usefixtures("halfspaces_at_any_size")
@pytest.mark.parametrize("table", [LARGE, SMALL])
def test_a_capacitys_halfspace_has_exponents_that_holder_allows(table):
    chosen, choose = [], redundancy._exponents

    def recorded(*args):
        chosen.append(choose(*args))
        return chosen[-1]

    with (
        mock.patch.object(redundancy, "_exponents", recorded),
        spy(redundancy, "blended_curve") as curves,
    ):
        found = jb.capacity_interval(table, 0.05)
    cap = min(math.exp(-found.lower), 1 - 1 / math.e)
    assert chosen
    for (theta, power, gamma), call in zip(chosen, curves.call_args_list, strict=True):
        *_, tilts, trust = call.args
        shares = theta * cap / np.sum(table, axis=1) * (1 / tilts[0] + 1 / power)
        assert np.all((shares > 0.999) & (shares <= 1))
        assert 0.999 < trust * (1 + gamma) <= 1


def binary_entropy(p):
    return special.entr([p, 1 - p]).sum()


def random_channel(m, k):
    w = np.random.default_rng(m * k).dirichlet(np.ones(k), m)
    return w, oracle.information(w, np.full(m, 1 / m)), oracle.capacity(w)


@pytest.mark.parametrize("n", [2000, 8000])
@pytest.mark.parametrize(
    ("w", "at_uniform", "capacity"),
    [
        (np.array([[0.9, 0.1], [0.1, 0.9]]), *[math.log(2) - binary_entropy(0.1)] * 2),
        (np.array([[0.7, 0.3, 0], [0, 0.3, 0.7]]), *[0.7 * math.log(2)] * 2),
        *(random_channel(m, k) for m, k in [(2, 3), (3, 3), (4, 2), (4, 4)]),
    ],
)
def test_known_channels_are_held_within_the_first_order_width(w, at_uniform, capacity, n):
    (m, k), table = w.shape, np.random.default_rng(0).multinomial(n, w)
    uniform, t = np.full(m, 1 / m), jb.joint_radius(k, [n] * m, 0.05).t
    for found, truth, inputs in [
        (jb.information_interval(table, 0.05, uniform), at_uniform, uniform),
        (jb.information_interval(table, 0.05), at_uniform, uniform),
        (jb.capacity_interval(table, 0.05), capacity, oracle.best_inputs(w)),
    ]:
        assert found.lower < truth < found.upper
        assert found.upper - found.lower < 1.15 * oracle.first_order_width(w, inputs, n, t)
    assert found.estimate == pytest.approx(oracle.capacity(table / n), abs=1e-7)


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("n", [20, 10**6])
def test_simulated_coverage_of_a_large_table(name, n):
    rng = np.random.default_rng(0)
    w = rng.dirichlet(np.ones(16), 16)
    w = w.reshape(1, -1) / 16 if name == "pairs" else w
    interval, quantity = question(name, (16, 16))
    found = interval(rng.multinomial(n * 16 // len(w), w, (8, len(w))).reshape(-1, 16, 16), 0.5)
    assert np.mean((found.lower > quantity(w)) | (found.upper < quantity(w))) <= 0.25


def test_the_inputs_of_a_capacity_reach_its_lower_end_and_shun_a_scarce_row():
    table = np.array([[900, 100], [200, 800], [0, 2]])
    found = jb.capacity_interval(table, 0.05)
    radii = jb.confidence_radius(table, found.ball_delta / 6).xi

    def allowed(w):
        rows = special.rel_entr(table / table.sum(axis=1, keepdims=True), w).sum(axis=-1)
        return np.all(rows <= radii, axis=1)

    quantity = functools.partial(oracle.information, inputs=found.inputs)
    least, _ = oracle.extremes(table, found.t, quantity, allowed)
    assert 0.2 < found.lower <= least < found.lower + 0.01
    assert found.inputs[2] < 0.05
    assert found.inputs.sum() == pytest.approx(1)


def test_no_best_input_is_above_the_cap():
    rng = np.random.default_rng(0)
    w = np.concatenate([rng.dirichlet([0.1] * 3, (500, 2)), [[[1, 0, 0], [0.999, 0.001, 0]]]])
    inputs = oracle.best_inputs(w)[oracle.capacity(w) > 1e-9]
    assert 0.632 < inputs.max() < 1 - 1 / math.e + 1e-6


def test_an_input_that_was_never_sent():
    sent, table = [[900, 100, 0], [100, 900, 0]], [[900, 100, 0], [100, 900, 0], [0, 0, 0]]
    w = np.array([[0.9, 0.1, 0], [0.1, 0.9, 0], [0, 0, 1]])
    found, without = jb.capacity_interval(table, 0.05), jb.capacity_interval(sent, 0.05)
    assert oracle.capacity(w) < found.upper < oracle.capacity(w) + 0.05
    assert (found.lower, found.estimate) == pytest.approx((without.lower, without.estimate), 1e-3)
    assert found.inputs[2] == 0

    assert jb.information_interval(table, 0.05, [1, 1, 1]).upper > oracle.information(
        w, np.ones(3) / 3
    )
    unused, two = (
        jb.information_interval(table, 0.05, [1, 1, 0]),
        jb.information_interval(sent, 0.05, [1, 1]),
    )
    assert (unused.lower, unused.upper) == pytest.approx((two.lower, two.upper), 1e-3)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("table", [[[5]], [[5, 7000, 2]], [[5], [7000], [0]]])
def test_one_input_or_one_output_carries_nothing(name, table):
    found = question(name, np.shape(table))[0](table, 0.05)
    assert (found.lower, found.estimate, found.upper) == (0, 0, 0)


@pytest.mark.parametrize("name", NAMES)
def test_the_most_draws_and_each_end_of_the_risk(name):
    table = np.array([[4, 0.5, 0.5], [1, 3, 1]]) * 1e14
    interval, quantity = question(name, table.shape)
    found, counts = interval(table, [1, 0.05, 1e-300]), as_sampled(name, table)
    truth = quantity(counts / counts.sum(axis=1, keepdims=True))
    assert np.all((found.lower < truth) & (truth < found.upper))
    assert np.all(found.upper - found.lower < [2e-7, 2e-7, 3e-6])


@pytest.mark.parametrize("name", NAMES)
def test_a_batch_broadcasts_and_may_have_no_draws(name):
    tables = np.array([[[9000, 1000, 0], [50, 800, 3]], [[0, 0, 0]] * 2, [[9, 1, 1], [0, 8, 0]]])
    interval, _ = question(name, (2, 3))
    found = interval(tables, [[0.05], [0.5]])
    assert found.status.tolist() == [["ok", "no_draws", "ok"]] * 2
    most = binary_entropy(0.4) if name == "channel" else math.log(2)
    assert (found.lower[0, 1], found.upper[0, 1]) == (0, pytest.approx(most))
    for at, delta in [((0, 0), 0.05), ((1, 0), 0.5), ((1, 2), 0.5)]:
        alone = interval(tables[at[1]], delta)
        assert (found.lower[at], found.upper[at]) == pytest.approx((alone.lower, alone.upper), 1e-4)
    assert found.to_frame().shape == (6, 6)


@pytest.mark.parametrize("name", NAMES)
def test_unseen_outputs_are_columns_of_zeros(name):
    interval, _ = question(name, (2, 3))
    listed, unseen = (
        interval([[9, 1, 0], [2, 8, 0]], 0.05),
        interval([[9, 1], [2, 8]], 0.05, unseen=1),
    )
    assert (listed.lower, listed.upper) == (unseen.lower, unseen.upper)


def test_inputs_are_matched_by_name():
    frame = pd.DataFrame([[90, 10], [30, 170]], index=["low", "high"], columns=["a", "b"])
    named = jb.information_interval(frame, 0.05, {"idle": 0.1, "high": 0.2, "low": 0.7})
    placed = jb.information_interval([[90, 10], [30, 170], [0, 0]], 0.05, [0.7, 0.2, 0.1])
    assert (named.lower, named.upper) == pytest.approx((placed.lower, placed.upper))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: jb.capacity_interval([1, 2], 0.05), "a row for each input"),
        (lambda: jb.capacity_interval([[0, 0], [0, 0]], 0.05), "total of the table"),
        (lambda: jb.capacity_interval([[1e15, 0], [0, 1]], 0.05), "total of the table"),
        (lambda: jb.capacity_interval(np.ones((400, 400)), 0.05), "100,000 cells"),
        (lambda: jb.capacity_interval(np.ones((0, 2)), 0.05), "cells"),
        (lambda: jb.capacity_interval([[0.9, 0.1], [0.1, 0.9]], 0.05), "not a whole number"),
        (lambda: jb.information_interval([[1, 2], [3, 4]], 0.05, [1, 1, 1]), "2 rows and there"),
        (lambda: jb.information_interval([[1, 2], [3, 4]], 0.05, [1, -1]), "negative"),
        (lambda: jb.information_interval([[1, 2], [3, 4]], 2), "delta"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()
