"""The default test of a sparse alphabet: exact, and hard to fool."""

import itertools
import math
import re

import numpy as np
import pytest
from scipy import special, stats

import jaxbound as jb
from jaxbound._testing import ladder
from jaxbound.cli import main
from tests.oracles.enumeration import compositions

ZIPF = np.arange(1.0, 2001) ** -1.2 / np.sum(np.arange(1.0, 2001) ** -1.2)
SMALL = np.array([12, 6, 3, 1, 1, 0.7])
VERDICT_ONLY = {"tolerance": 1}


@pytest.fixture
def _on_small_alphabets(monkeypatch):
    monkeypatch.setattr(ladder, "FEWEST_SPARSE", 3)
    monkeypatch.setattr(ladder, "FEW_DRAWS", 1.5)


def by_enumeration(outcomes, chances, w, n, own):
    """Return each outcome's p-value, with near ties and without. `own` is for two samples."""
    ends = []
    for rung in ladder.rungs_of(w, n):
        counts, weights = rung.counts(outcomes), rung.weights(w)
        mean = n * weights / weights.sum()
        if rung.name == "collisions":
            terms = counts * (counts - 1 - 2 * (mean - own)) / np.maximum(mean, n / mean.size)
        else:
            terms = special.kl_div(counts, mean)
            terms += special.kl_div(weights - counts, weights - mean) if own else 0
        values = terms.sum(axis=1)
        ends.append(
            [(values[None] > values[:, None] + by) @ chances / rung.share for by in (-1e-9, 1e-9)]
        )
    return np.minimum(np.min(ends, axis=0), 1)


def assert_exact(found, chances, most, least):
    assert len(set(found.rung)) >= 3
    assert np.all((found.p_value >= most * (1 - 1e-9)) & (found.p_value <= 1.05 * most))
    assert np.all((found.p_lower <= most * (1 + 1e-9)) & (found.p_lower >= 0.95 * least))
    for delta in (0.001, 0.05, 0.3):
        assert delta / 20 < chances @ (found.p_value <= delta) <= delta


@pytest.mark.usefixtures("_on_small_alphabets")
def test_one_sample_and_its_power_against_enumeration():
    outcomes, w, v = compositions(8, 6), SMALL / SMALL.sum(), np.array([3, 3, 1, 0, 4, 1]) / 12
    chances, found = stats.multinomial.pmf(outcomes, 8, w), jb.goodness_of_fit(outcomes, w)
    assert_exact(found, chances, *by_enumeration(outcomes, chances, w, 8, 0))
    power, exact = jb.power(w, v, 8), stats.multinomial.pmf(outcomes, 8, v) @ found.alarm
    assert 0.7 * exact < power.lower <= exact <= power.upper


@pytest.mark.usefixtures("_on_small_alphabets")
def test_two_samples_against_enumeration():
    pooled = np.array([9, 5, 3, 2, 2, 1, 1])
    outcomes = np.array([a for a in itertools.product(*map(range, pooled + 1)) if sum(a) == 9])
    chances = special.comb(pooled, outcomes).prod(axis=1) / math.comb(23, 9)
    found = jb.compare(outcomes, pooled - outcomes)
    assert_exact(found, chances, *by_enumeration(outcomes, chances, pooled * 1.0, 9, 9 / 23))


def broken():
    rank = np.arange(ZIPF.size)
    yield "only the top", ZIPF * (rank < 300)
    yield "hotter", ZIPF ** (1 / 1.12)
    yield "one in four", np.where(rank < 200, ZIPF, 4 * ZIPF * (rank % 4 == 0))
    yield "a spike", np.where(rank == 1000, 0.015, ZIPF)


@pytest.mark.parametrize(("name", "v"), [*broken()], ids=[name for name, _ in broken()])
@pytest.mark.slow
def test_broken_samplers_are_caught(name, v):
    counts = np.random.default_rng(0).multinomial(1000, v / v.sum(), 5)
    assert jb.goodness_of_fit(counts, ZIPF, **VERDICT_ONLY).alarm.mean() >= 0.8
    if name == "only the top":
        assert not jb.goodness_of_fit(counts, ZIPF, statistic="kl", **VERDICT_ONLY).alarm.any()


@pytest.mark.parametrize(
    ("n", "alter", "most"),
    [
        (10**4, lambda w: w * (np.arange(w.size) < 50), 1e-200),
        (10**5, lambda w: w ** (1 / 1.05), 1e-150),
    ],
    ids=["top 50", "hotter"],
)
@pytest.mark.slow
def test_a_large_vocabulary_that_loses_or_gains_its_tail(n, alter, most):
    w = np.arange(1.0, 50_001) ** -1.2
    counts = np.random.default_rng(0).multinomial(n, alter(w) / alter(w).sum())
    assert jb.goodness_of_fit(counts, w / w.sum(), effort=0.1).p_value < most


@pytest.mark.parametrize("w", [ZIPF, np.ones(2000)], ids=["zipf", "equal"])
@pytest.mark.slow
def test_an_order_that_the_data_chose_changes_nothing(w):
    a, b = np.random.default_rng(1).multinomial(300, w / w.sum(), 2)
    order = np.lexsort((b, -a))
    for test, other in ((jb.goodness_of_fit, w), (jb.compare, b)):
        plain, sorted_by_counts = test(a, other), test(a[order], other[order])
        assert sorted_by_counts.p_value == pytest.approx(plain.p_value, rel=1e-6)
        assert (plain.alarm, plain.rung != "") == (False, True)


def test_only_sparse_rows_climb_and_an_impossible_symbol_still_alarms():
    w = np.append(ZIPF[:100], 0)
    counts = np.array(
        [np.random.default_rng(2).multinomial(n, w / w.sum()) for n in (50, 5000, 50)]
    )
    counts[2, -1] = 1
    found = jb.goodness_of_fit(counts, w, normalize=True)
    assert [bool(rung) for rung in found.rung] == [True, False, True]
    assert (
        found.p_value[1] == jb.goodness_of_fit(counts[1], w, statistic="kl", normalize=True).p_value
    )
    assert found.p_value[2] == 0


def test_it_can_be_asked_for_where_no_symbol_is_sparse():
    hotter = ZIPF ** (1 / 1.02)
    counts = np.random.default_rng(0).multinomial(45_000, hotter / hotter.sum())
    default, asked = (
        jb.goodness_of_fit(counts, ZIPF, 1e-6, each, **VERDICT_ONLY) for each in (None, "ladder")
    )
    assert (default.rung, default.alarm, asked.alarm, asked.statistic_name) == (
        "",
        False,
        True,
        "kl",
    )
    assert jb.goodness_of_fit([50] * 40, [1] * 40, statistic="ladder").rung == ""


def test_the_report_says_where_the_mass_went(capsys):
    top = ZIPF * (np.arange(2000) < 300)
    counts = ",".join(map(str, np.random.default_rng(0).multinomial(1000, top / top.sum())))
    assert main(["test", counts, "--against", "zipf:2000:1.2"]) == 1
    printed = capsys.readouterr().out
    assert "the ladder, of several poolings. Its best rung: " in printed
    assert re.search(r"1,7\d\d rarest symbols have a count of \d, and expect 1\d\d\.", printed)
