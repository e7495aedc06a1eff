"""Batches of tests: the sum for two symbols, the rows that are left to the search, and progress."""

import io
import math
import sys
import tracemalloc
from fractions import Fraction

import mpmath
import numpy as np
import pandas as pd
import pytest

import jaxbound as jb
from jaxbound._core import progress
from jaxbound._core.numerics import blocks
from jaxbound._testing import p_values, quick, two_symbols
from tests.oracles import exact_tests

EVERY = *exact_tests.STATISTICS, *exact_tests.POWERS
# Equal arms, equal columns, whole and half-whole means, two modes, and nothing special.
MARGINS = [
    ((31, 17), 24),
    ((25, 25), 19),
    ((20, 40), 21),
    ((15, 45), 18),
    ((11, 23), 14),
    ((3, 90), 41),
    ((47, 58), 37),
    ((1, 1), 1),
]
PMFS = [((1, 1), 31), ((1, 9), 30), ((3, 1), 26), ((1, 2), 29), ((7, 500), 40), ((5, 8), 1)]


def summed(counts, weights, samples, statistic):
    counts = np.array(counts, float)
    weights = np.broadcast_to(np.array(weights, float), counts.shape)
    return two_symbols.brackets(counts, weights, samples, statistic, 0.04)


def logs(fractions):
    return np.array([float(mpmath.log(mpmath.mpf(p.numerator) / p.denominator)) for p in fractions])


@pytest.fixture
def searched(monkeypatch):
    """Collect the rows that reach the search for one law."""
    rows, bracket = [], p_values.PValues._bracket

    def noted(batch, null, some, options):
        rows.extend(some)
        return bracket(batch, null, some, options)

    monkeypatch.setattr(p_values.PValues, "_bracket", noted)
    return rows


@pytest.mark.parametrize("statistic", EVERY)
def test_the_sum_is_exact_at_every_outcome(statistic):
    cases = [(2, w, exact_tests.two_samples(statistic, w, n)) for w, n in MARGINS]
    cases += [(1, w, exact_tests.one_sample(statistic, w, n)) for w, n in PMFS]
    loose = total = 0
    for samples, w, (every, exact, *_) in cases:
        (lower, upper), truth = summed(every, w, samples, statistic), logs(exact)
        assert np.all((lower <= truth) & (truth <= upper))
        assert np.all(upper - truth < 1e-7)
        loose, total = loose + np.sum(truth - lower > 1e-7), total + len(every)
    # Only a tie by coincidence is left out of the lower end.
    assert loose <= 0.01 * total


@pytest.mark.slow
@pytest.mark.parametrize("statistic", EVERY)
def test_the_sum_holds_for_every_small_table(statistic):
    for first, second in zip(*np.triu_indices(9), strict=True):
        w = int(first) + 1, int(second) + 1
        for n in range(1, sum(w) // 2 + 1):
            one, two = exact_tests.one_sample, exact_tests.two_samples
            for samples, (every, exact, *_) in enumerate(
                [one(statistic, w, n), two(statistic, w, n)]
            ):
                (lower, upper), truth = summed(every, w, samples + 1, statistic), logs(exact)
                assert np.all((lower <= truth) & (truth <= upper) & (upper - truth < 1e-7))


@pytest.mark.parametrize("statistic", ["pearson", "tv"])
def test_a_tie_is_that_of_the_fraction_that_the_weights_round(statistic):
    every, exact = exact_tests.one_sample(statistic, (1, 9), 30)
    for end in summed(every, [0.1, 0.9], 1, statistic):
        assert end == pytest.approx(logs(exact), abs=1e-7)


@pytest.mark.parametrize("statistic", EVERY)
def test_a_near_tie_counts_only_in_the_upper_end(statistic):
    """With these weights 3 heads are a little less extreme than 7."""
    lower, upper = np.exp(summed([[7, 3]], [1, 1 + 2.0**-46], 1, statistic))[:, 0]
    assert (lower, upper) == pytest.approx(((176 + 56) / 1024, 2 * 176 / 1024))


@pytest.mark.parametrize(("n", "seen"), [(10**5, 90_000), (4 * 10**6, 2_003_000)])
def test_far_tails_and_long_sums(n, seen):
    with mpmath.workdps(30):
        term = total = mpmath.binomial(n, seen) / mpmath.mpf(2) ** n
        for count in range(seen, seen + 8000):
            term *= mpmath.mpf(n - count) / (count + 1)
            total += term
        truth = float(mpmath.log(2 * total))
    found = jb.goodness_of_fit([seen, n - seen], [1, 1])
    assert found.log_p_lower <= truth <= found.log_p_value < found.log_p_lower + 1e-4


def mixed_rows(rng, rows):
    """Rows with no draws, and with one, two and three possible symbols, up to large sizes."""
    w = rng.dirichlet([0.5] * 3, rows) * (rng.random((rows, 3)) < 0.65) + [1e-9, 0, 0]
    w = rng.permuted(w / w.sum(axis=1, keepdims=True), axis=1)
    most = np.where(np.all(w > 0, axis=1), 1.5, 7)
    return w, *(rng.multinomial((10 ** rng.uniform(-0.2, most)).astype(int), w) for _ in "ab")


@pytest.mark.parametrize("statistic", EVERY)
def test_a_batch_agrees_with_the_search(statistic, monkeypatch):
    w, a, b = mixed_rows(np.random.default_rng(0), 24)
    a[:4] += 1

    def both():
        return jb.goodness_of_fit(a, w, statistic=statistic), jb.compare(a, b, statistic=statistic)

    at_once = both()
    monkeypatch.setattr(quick, "bracketers", lambda batch: [])
    for ours, theirs in zip(at_once, both(), strict=True):
        assert np.all((ours.p_lower <= theirs.p_value) & (theirs.p_lower <= ours.p_value))
        assert np.all(ours.p_value <= 1.001 * theirs.p_value)
        assert np.array_equal(ours.alarm, theirs.alarm)
        for name in {"statistic", "contributions", "kl"} & {*vars(ours)}:
            np.testing.assert_allclose(getattr(ours, name), getattr(theirs, name), 1e-7, 1e-10)


@pytest.mark.parametrize("statistic", EVERY)
def test_balanced_tables_need_no_search(statistic, searched):
    x, y = np.random.default_rng(0).binomial(50, 0.4, (2, 300))
    a, b = np.c_[x, 50 - x], np.c_[y, 50 - y]
    jb.compare(a, b, statistic=statistic)
    jb.compare(np.c_[x, y], np.c_[50 - x, 50 - y], statistic=statistic)
    jb.goodness_of_fit(a, [0.5, 0.5], statistic=statistic)
    assert not searched


def test_a_row_whose_bracket_holds_delta_goes_to_the_search(searched):
    p = float(Fraction(4252, 184756))
    jb.compare([[8, 2]] * 3, [[2, 8]] * 3, delta=[0.05, p, 0.01])
    assert searched == [1]


def test_an_infinite_reverse_kl_has_the_chance_of_a_zero_count():
    found = jb.goodness_of_fit([0, 5], [1, 3], statistic="reverse_kl")
    assert found.statistic == math.inf
    assert found.p_lower == pytest.approx((3**5 + 1) / 4**5) == found.p_value


def test_runs_of_rows_change_nothing(monkeypatch):
    w, a, b = mixed_rows(np.random.default_rng(1), 30)

    def both():
        return jb.goodness_of_fit(a, w).to_dict(), jb.compare(a, b).to_dict()

    whole = both()
    monkeypatch.setattr(blocks, "_LONGEST_RUN", 7)
    for parts, one in zip(both(), whole, strict=True):
        for name in ("p_value", "statistic", "tv_upper"):
            assert parts[name] == pytest.approx(one[name], rel=1e-8)
        assert (parts["status"], parts["alarm"]) == (one["status"], one["alarm"])


def test_memory_is_flat_beyond_the_inputs_and_the_results(monkeypatch):
    monkeypatch.setattr(blocks, "_LONGEST_RUN", 2**13)

    def working_bytes(rows):
        a, b = np.random.default_rng(0).multinomial(100, [0.3, 0.7], (2, rows))
        tracemalloc.start()
        found = jb.compare(a, b)
        held, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert found.p_value.size == rows
        return peak - held

    # The inputs are held as floats, with a δ and a place for each row.
    assert working_bytes(2**16) - working_bytes(2**15) < 2**15 * 7 * 8


@pytest.mark.parametrize(
    ("is_terminal", "patience", "wanted", "is_drawn"),
    [
        (True, 0, True, True),
        (False, 0, True, False),
        (True, 60, True, False),
        (True, 0, False, False),
    ],
)
def test_a_long_batch_draws_a_bar_on_a_terminal(
    monkeypatch, is_terminal, patience, wanted, is_drawn
):
    screen = io.StringIO()
    screen.isatty = lambda: is_terminal
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setattr(progress, "_PATIENCE", patience)
    monkeypatch.setenv("TERM", "xterm")
    jb.compare(np.tile([8, 2], (9000, 1)), [2, 8], **({} if wanted else {"progress": False}))
    assert ("testing" in screen.getvalue()) == is_drawn
    assert is_drawn or not screen.getvalue()


def test_progress_hears_of_every_row_once():
    (w, a, b), heard = mixed_rows(np.random.default_rng(2), 30), []
    jb.compare(a, b, progress=lambda *both: heard.append(both))
    jb.goodness_of_fit(a, w, progress=lambda *both: heard.append(both))
    assert {total for _, total in heard} == {30} == {max(heard)[0], heard[-1][0]}


@pytest.mark.parametrize("test", [jb.compare, jb.goodness_of_fit])
def test_frames_whose_rows_are_in_different_orders_are_refused(test):
    first = pd.DataFrame({"ok": [90, 10], "failed": [10, 90]}, index=["x", "y"])
    second = first[::-1] // (1 if test is jb.compare else 10)
    with pytest.raises(ValueError, match="same row labels in different orders"):
        test(first, second)
    assert test(first, second.reindex(first.index)).p_value.tolist() == [1, 1]
