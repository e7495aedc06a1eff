"""The symbols' intervals in a test's report, and what the total variation gains from them."""

import collections
import pickle

import numpy as np
import pytest
from scipy import stats

import jaxbound as jb
from jaxbound._testing.change import change_between
from jaxbound._testing.size import size_of
from tests.oracles import exact_tests

ROUGHLY = {"tolerance": 1, "effort": 0.01}


def outcomes(n, k):
    return np.array([*exact_tests.outcomes(n, [n] * k)], float)


@pytest.mark.parametrize(
    ("k", "n", "m", "is_open", "least"),
    [(2, 30, 20, False, 0.4), (3, 6, 5, False, 0.03), (2, 40, 22, True, 0.03)],
)
def test_all_that_a_report_says_holds_together(k, n, m, is_open, least):
    a, b, delta, worst = outcomes(n, k), outcomes(m, k), 0.5, 0
    pairs = np.repeat(a, len(b), axis=0), np.tile(b, (len(a), 1))
    size = size_of(pairs, np.full(len(pairs[0]), delta), is_open=is_open)
    lower, upper = size.gaps.ends(np.divmod(np.arange(pairs[0].size), k)).reshape(2, -1, k)
    every = np.divmod(np.arange(pairs[0].size), k)
    assert np.all(size.gaps.ends(every, 4)[0] <= lower.ravel())
    assert np.all(size.change.tv_lower > np.maximum(lower, -upper).max(axis=1) - 1e-8)
    for p, other in np.random.default_rng(0).dirichlet([0.7] * k, (100, 2)):
        for q in (p, other):
            tv, missed = np.abs(q - p).sum() / 2, np.any((lower > q - p) | (upper < q - p), axis=1)
            missed |= (size.change.tv_lower > tv) | (size.change.tv_upper < tv)
            mass = np.outer(stats.multinomial.pmf(a, n, p), stats.multinomial.pmf(b, m, q))
            worst = max(worst, mass.ravel() @ missed)
    assert least * delta < worst <= delta


@pytest.mark.parametrize("w", [[0.3, 0.7], [1, 0], [0.6, 0.3, 0.1], [0.9, 0.1, 0]])
@pytest.mark.parametrize("is_open", [False, True])
def test_one_sample_is_covered(w, is_open):
    k, n, delta, worst = len(w), 40, 0.3, 0
    a = outcomes(n, k)
    change = size_of([a], np.full(len(a), delta), np.tile(w, (len(a), 1)), is_open=is_open).change
    for p in [w, *np.random.default_rng(0).dirichlet([0.7] * k, 200)]:
        tv = np.abs(np.subtract(p, w)).sum() / 2
        missed = (change.tv_lower > tv) | (change.tv_upper < tv)
        worst = max(worst, stats.multinomial.pmf(a, n, p) @ missed)
    assert delta / 30 < worst <= delta


def test_two_symbols_give_both_ends():
    found = jb.compare([500, 9500], [600, 9400], min_tv=0.003)
    own = jb.difference_intervals([500, 9500], [600, 9400], 0.0495)
    assert found.alarm
    assert found.differences.lower == pytest.approx(own.lower)
    assert [found.tv_lower, found.tv_upper] == pytest.approx([own.lower[0], own.upper[0]], 1e-6)
    assert "0.340% to 1.67%" in found.summary()
    assert found.to_dict()["differences"]["upper"]["1"] == found.differences.upper[0]
    fit, exact = jb.goodness_of_fit([600, 9400], [5, 95]), stats.binomtest(600, 10_000)
    ends = np.subtract(exact.proportion_ci(1 - 0.0495), 0.05)
    assert [fit.tv_lower, fit.tv_upper] == pytest.approx(ends, 1e-6)


@pytest.mark.parametrize("k", [3, 10, 50])
@pytest.mark.parametrize("kind", [dict, collections.Counter])
def test_the_lower_end_sees_one_symbol_that_moves(k, kind):
    a, b = (np.r_[x, [(10_000 - x) // (k - 1)] * (k - 1)] for x in (100, 200))
    assert change_between([a[None], b[None]], np.array([0.05])).tv_lower == 0
    a, b = (kind(dict(enumerate(side))) for side in (a, b))
    assert jb.compare(a, b, **ROUGHLY).tv_lower > 0.003
    assert jb.goodness_of_fit(b, dict(a), exact_reference=True, **ROUGHLY).tv_lower > 0.005


def test_a_sparse_alphabet_loses_little():
    rng, delta = np.random.default_rng(0), np.array([0.05])
    samples = [rng.multinomial(5000, w, 1) for w in rng.dirichlet([0.3] * 2000, 2)]
    alone, found = change_between(samples, delta), size_of(samples, delta, is_open=True).change
    assert 0 < alone.tv_lower - found.tv_lower < 0.005
    assert found.tv_upper - found.tv < 1.07 * (alone.tv_upper - alone.tv)


@pytest.mark.parametrize("k", [2, 4])
@pytest.mark.parametrize("is_pmf", [False, True])
def test_a_long_batch_has_the_verdicts_of_its_rows(k, is_pmf):
    rng, asked = np.random.default_rng(0), 0.09
    w = np.full(k, 1 / k)
    a, b = rng.multinomial(600, w, 150), rng.multinomial(900, rng.dirichlet([20] * k, 150))

    def verdicts(times):
        first, second, pmf = (np.tile(each, (times, 1)) * 1.0 for each in (a, b, a * 0 + w))
        given = ([second], pmf) if is_pmf else ([first, second], None)
        size = size_of(given[0], np.full(len(pmf), 0.05), given[1], is_open=False, asked=asked)
        return [
            [(change.tv_lower > asked)[:150].tolist(), (change.tv_upper <= asked)[:150].tolist()]
            for change in (size.change, size.rough)
        ]

    (short, rough), (long, _) = verdicts(1), verdicts(7)
    assert long == short != rough


def test_only_symbols_that_the_data_did_not_choose_have_intervals():
    a, b = np.array([500.0, 2, 1, 300]), np.array([400.0, 1, 3, 400])
    whole, found = jb.compare(a, b).differences, jb.compare(a, b, pool_rare=5)
    a[0] = 0
    found = pickle.loads(pickle.dumps(found))
    assert found.differences.to_dict() == whole.to_dict()
    lines = {line.split()[0]: line for line in found.summary().splitlines() if line}
    assert "% to " in lines["4"]
    assert "% to " not in lines["(rare)"]
    assert jb.compare([a, b], b).differences is None
    tables = [{"x": [1] * 40 + [2] * n, "ms": np.arange(40 + n) / 7} for n in (5, 50)]
    columns = jb.compare_tables(*tables).columns
    assert columns["ms"].differences is None
    assert columns["x"].tv_lower == pytest.approx(columns["x"].differences.lower[1])
    assert columns["x"].tv_lower > 0.1


def test_a_lone_symbol_is_not_taken_for_the_only_one():
    assert jb.compare({"ok": 100}, {"ok": 100}, max_tv=0.001).within is None


@pytest.mark.parametrize("is_pmf", [False, True])
def test_two_names_are_not_taken_for_the_only_ones(is_pmf):
    """A third symbol with a share of 0.0025 goes unseen in 8% of the samples."""
    seen = {"ok": 1000, "error": 0}
    if is_pmf:
        found = jb.goodness_of_fit(seen, {"ok": 0.99815, "error": 0.00185}, max_tv=0.0024)
    else:
        found = jb.compare({"ok": 998_150, "error": 1850}, seen, max_tv=0.0024)
    assert found.within is None
    assert 0.015 < (1 - found.tv_upper) ** 1000 <= 0.025
