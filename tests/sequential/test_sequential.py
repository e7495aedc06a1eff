"""The sequential test: its value, its chance of ever alarming, and its delay."""

import itertools
import math

import mpmath as mp
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import jaxbound as jb
from jaxbound._sequential.martingale import Martingale, SequentialTest
from jaxbound._sequential.mixture import tuned_mixture
from scripts.benchmarks import sequential as benchmark
from tests.oracles.crossing import crossing_chance

RARE = np.array([0.9, 0.09, 0.009, 0.00099, 0.00001])


def exact_log_e(counts, w, alphas, shares):
    def log_beta(x):
        return mp.fsum(map(mp.loggamma, x)) - mp.loggamma(mp.fsum(x))

    with mp.workdps(60):
        counts, w = [mp.mpf(int(n)) for n in counts], [mp.mpf(float(x)) for x in w]
        null = mp.fsum(n * mp.log(x / mp.fsum(w)) for n, x in zip(counts, w, strict=True))
        alphas = [[mp.mpf(float(a)) for a in alpha] for alpha in alphas]
        logs = [log_beta([*map(mp.fadd, a, counts)]) - log_beta(a) - null for a in alphas]
        return mp.log(mp.fsum(s * mp.exp(x) for s, x in zip(shares, logs, strict=True)))


@pytest.mark.parametrize(
    ("counts", "w", "alpha", "expected"),
    [
        ([14, 6], [0.5, 0.5], 0.5, -0.09207483385774573),
        ([49944, 50056], [0.5, 0.5], [5000, 5000], -1.1419516536116134),
        ([146, 110, 103, 141], [0.3, 0.2, 0.2, 0.3], [1.2, 0.8, 0.8, 1.2], -6.733889400046678),
        ([4, 5, 0, 1, 1, 1, 0, 0], [0.125] * 8, 0.5, 2.0331656964771057),
        ([295, 3, 2], [0.98, 0.01, 0.01], [9.8, 0.1, 0.1], -4.01658488924258),
        ([0, 1, 0, 0], [0.25] * 4, 25, 0.0),
    ],
)
def test_reference_values(counts, w, alpha, expected):
    found = jb.sequential_test(counts, w, prior=alpha).log_e_value
    assert found == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("n", [1, 40, 10**4, 10**9, 10**15 - 10])
@pytest.mark.parametrize("w", [[1, 2], [0.1, 0.7, 0.2], RARE, [1, 1e-200]], ids=str)
def test_the_evidence_is_accurate_and_rounds_to_the_safe_side(w, n):
    w, rng = np.array(w, float), np.random.default_rng(n)
    near, far = rng.multinomial(n, w / w.sum()), rng.multinomial(n, np.ones(w.size) / w.size)
    mixture = tuned_mixture(w, 0.05, None)
    shares = [mp.exp(each) for each in mixture.log_shares]
    assert 1 - 1e-9 < mp.fsum(shares) <= 1 - 1e-13
    priors = [(None, mixture.alpha, shares)]
    priors += [(a, [a], [1]) for a in (np.full(w.size, 1e-100), np.full(w.size, 0.5))]
    for counts, (prior, alphas, its_shares) in itertools.product((near, far), priors):
        exact = exact_log_e(counts, w, alphas, its_shares)
        # Many looks take another path than one does.
        for looks in (1, 40):
            found = jb.sequential_test([counts] * looks, w, prior=prior, normalize=True)
            assert 0 <= exact - found.log_e_value[0] <= 1e-8 + 2e-13 * n**0.5 + 1e-11 * abs(exact)
            assert min(mp.exp(-exact), 1) <= found.p_value[0] <= 1


def test_a_strong_prior_far_from_the_pmf_rounds_down():
    prior = [1e15, 3e14]
    found = jb.sequential_test([900, 100], [1, 1], prior=prior).log_e_value
    assert 0 <= exact_log_e([900, 100], [1, 1], [prior], [1]) - found < 20


@pytest.mark.parametrize(
    ("w", "draws", "delta", "horizon", "least"),
    [
        ([1, 1], 500, 0.05, 30, 0.4),
        ([0.99, 0.01], 500, 0.05, None, 0.02),
        ([0.5, 0.3, 0.2], 120, 0.2, 20, 0.4),
        pytest.param([0.97, 0.029, 0.001], 300, 0.05, 100, 0.15, marks=pytest.mark.slow),
        pytest.param([1, 1, 1], 300, 0.01, 50, 0.3, marks=pytest.mark.slow),
    ],
)
def test_the_exact_chance_of_ever_alarming(w, draws, delta, horizon, least):
    chance = crossing_chance(w, draws, lambda n: jb.sequential_test(n, w, delta, horizon).alarm)
    assert least * delta < chance <= delta


@pytest.mark.parametrize("w", [RARE, 0.7 ** np.arange(30)], ids=["5", "30"])
def test_simulated_paths_with_rare_symbols_seldom_alarm(w):
    looks = np.unique(np.geomspace(1, 1e7, 80).astype(int))
    counts = benchmark.paths(w / w.sum(), looks, 600)
    alarms = jb.sequential_test(counts, w, 0.2, 1000, normalize=True).alarm
    assert 0.03 < alarms.any(axis=1).mean() <= 0.2


@pytest.mark.parametrize(
    ("w", "raised", "horizon"),
    [
        ([1, 1], np.s_[:1], 10**4),
        ([930, 50, 19, 1], np.s_[-1:], 1000),
        ([999, 1], np.s_[-1:], 1200),
        pytest.param([1] * 10, np.s_[::2], 10**8, marks=pytest.mark.slow),
        pytest.param([1] * 100, np.s_[::4], 100, marks=pytest.mark.slow),
    ],
)
def test_the_delay_at_the_horizon_is_near_that_of_the_best_prior(w, raised, horizon):
    w, looks = np.divide(w, sum(w)), np.arange(1, 101) * (horizon // 50)
    counts = benchmark.paths(benchmark.drifted(w, raised, horizon), looks, 300)
    best = benchmark.best_fixed_delay(counts, w, looks, horizon)
    tuned = benchmark.median_delay(jb.sequential_test(counts, w, 0.05, horizon).alarm, looks)
    assert 0.7 * horizon < best < 1.3 * horizon
    assert tuned <= 1.1 * best


@pytest.mark.slow
@pytest.mark.parametrize("horizon", [1, 10**15])
@pytest.mark.parametrize("delta", [1e-300, 0.999])
def test_tuning_copes_with_the_limits(delta, horizon):
    for w in ([1e299, 5e-324, 1], np.arange(1, 10**5 + 1) ** -3.0):
        counts = np.zeros(len(w))
        counts[1] = 10**12
        assert jb.sequential_test(counts, w, delta, horizon, normalize=True).alarm


def test_a_row_depends_on_neither_its_batch_nor_the_order_of_symbols():
    counts = np.random.default_rng(0).multinomial(300, RARE, (3, 2))
    pmfs, risks = np.array([RARE, RARE[::-1]]), np.array([[0.05], [1e-9], [0.05]])
    batch = jb.sequential_test(counts, pmfs, risks, 500)
    assert batch.to_frame().shape == (6, 5)
    for i, j in np.ndindex(3, 2):
        # A symbol that is neither possible nor seen changes nothing.
        alone = jb.sequential_test([*counts[i, j, ::-1], 0], [*pmfs[j, ::-1], 0], risks[i, 0], 500)
        assert batch.log_e_value[i, j] == pytest.approx(alone.log_e_value, abs=1e-10)
        assert batch.alarm[i, j] == alone.alarm == bool(j)


def test_a_batch_that_threads_share_keeps_its_order():
    counts = np.random.default_rng(0).integers(1, 99, (600_000, 2))
    whole, some = (jb.sequential_test(c, [1, 2], prior=1) for c in (counts, counts[::999]))
    np.testing.assert_allclose(whole.log_e_value[::999], some.log_e_value, atol=1e-10)


def test_names_pools_and_a_prior_follow_their_symbols():
    w, seen = {"a": 5, "b": 3, "c": 2}, pd.DataFrame({"c": [9], "a": [4], "b": [7]})
    for prior in ([1, 2, 30], {"c": 30, "a": 1, "b": 2}):
        found = jb.sequential_test(seen, w, prior=prior)
        exact = exact_log_e([4, 7, 9], [5, 3, 2], [[1, 2, 30]], [1])
        assert found.log_e_value[0] == pytest.approx(float(exact))
        assert (found.matched, found.largest[0, 0]) == ("name", "a")
    merged = jb.sequential_test(seen, w, prior=[1, 2, 30], pool={"rest": ["b", "c"]})
    exact = exact_log_e([4, 16], [5, 5], [[1, 32]], [1])
    assert merged.log_e_value[0] == pytest.approx(float(exact))
    np.testing.assert_allclose(found.contributions, jb.goodness_of_fit(seen, w).contributions)


def test_only_an_impossible_symbol_gives_a_p_of_0(caplog):
    found = jb.sequential_test({"a": 3, "z": 1}, {"a": 1, "b": 1})
    assert (found.p_value, found.log_e_value, found.impossible) == (0, math.inf, ("z",))
    assert "'z'" in caplog.text
    for w in ([1, 1], [5e-324, 1e299]):
        assert 0 < jb.sequential_test([10**15, 0], w, 1e-300, normalize=True).p_value < 1e-300


def test_no_draws_and_one_symbol_are_no_evidence():
    found = jb.sequential_test([[0, 0], [10**15, 0]], [1, 0])
    assert (found.p_value.tolist(), found.status.tolist()) == ([1, 1], ["no_draws", "ok"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"horizon": 0}, "horizon must be a positive whole"),
        ({"horizon": [5, 6]}, "one number"),
        ({"horizon": 5, "prior": 1}, "give only one"),
        ({"prior": [1, 0]}, "prior must be from"),
        ({"prior": math.nan}, "prior must be from"),
        ({"prior": [1, 1, 1]}, "equally long"),
        ({"prior": [[1, 1], [2, 2]]}, "one α"),
        ({"delta": 0}, "delta must be"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        jb.sequential_test([3, 4], [1, 1], **options)


@pytest.mark.parametrize("prior", [None, [1, 2]])
def test_an_empty_batch_of_pmfs_is_refused(prior):
    with pytest.raises(ValueError, match="batch is empty"):
        jb.sequential_test([3, 4], np.zeros((0, 2)), prior=prior)


@pytest.mark.parametrize("piece", [1, 7, 10**4])
@pytest.mark.parametrize("seed", range(3))
def test_a_martingale_stops_at_the_first_alarming_draw(seed, piece):
    w = np.array([5.0, 0, 3, 2])
    draws = np.random.default_rng(seed).choice(4, 2000, p=[0.4, 0, 0.3, 0.3])
    looks = jb.sequential_test(np.eye(4)[draws].cumsum(axis=0), w)
    martingale, n = Martingale(SequentialTest(w, 0.05, None)), 0
    while not (found := martingale.first_alarm(np.eye(4)[draws[:n]].sum(0), draws[n : n + piece])):
        n += piece
    assert n + found[0] == looks.alarm.argmax() + 1
    assert found[1] == pytest.approx(looks.p_value[looks.alarm.argmax()])


@pytest.mark.parametrize(("factor", "alarm"), [(1 + 1e-12, True), (1 - 1e-12, False)])
def test_a_martingale_decides_a_near_thing_as_the_test_does(factor, alarm):
    delta = factor * jb.sequential_test([9, 0], [1, 1], prior=1).p_value
    martingale = Martingale(SequentialTest(np.ones(2), delta, None, np.ones(2)))
    assert bool(martingale.first_alarm(np.zeros(2), np.array([0] * 9 + [1]))) == alarm


def test_a_martingale_alarms_with_the_least_prior_and_weight():
    test = SequentialTest(np.array([1, 1e-300]), 0.05, None, np.full(2, 1e-100))
    assert Martingale(test).first_alarm(np.zeros(2), np.array([1, 1, 0]))[0] == 1


def test_a_timeline_is_of_one_stream():
    looks = jb.sequential_test([[[6, 4], [70, 30]]] * 2, [1, 1])
    with pytest.raises(ValueError, match="one stream"):
        jb.plot.timeline(looks.n, looks.log_e_value, Figure().subplots())
