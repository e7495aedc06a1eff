"""`proportion_intervals`: exact coverage, and its ends against Clopper and Pearson's."""

import collections

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import jaxbound as jb
from tests.oracles.enumeration import compositions
from tests.oracles.simplex import dense_pmfs, law


def worst_risk(k, n, delta):
    """Over a grid with its corners, and over pmfs that lie just outside the ends."""
    counts, rng = compositions(n, k), np.random.default_rng(0)
    found, steps = jb.proportion_intervals(counts, delta), {2: 500, 3: 40, 4: 15}[k]
    edges = np.append(found.lower * (1 - 1e-12), found.upper * (1 + 1e-12))
    near = rng.choice(np.unique(edges), (1000, k)) * (rng.random((1000, k)) < 0.8)
    near[:, -1] = 1 - near[:, :-1].sum(axis=1)
    w = np.concatenate([dense_pmfs(k, n, steps), near[near[:, -1] >= 0]])
    _, probability = law(w, n)
    missed = ((w[:, None] < found.lower) | (w[:, None] > found.upper)).any(axis=2)
    return np.sum(probability * missed, axis=1).max()


@pytest.mark.parametrize(("k", "most"), [(2, 200), (3, 20), (4, 9)])
@pytest.mark.parametrize("delta", [1, 0.3, 0.05, 1e-4])
def test_exact_coverage(k, most, delta):
    risks = [worst_risk(k, n, delta) for n in (1, 2, 3, 5, 7, most)]
    assert 0.45 * delta < max(risks) <= delta


def clopper_pearson(counts, risk):
    rest = counts.sum(axis=-1, keepdims=True) - counts
    lower, upper = stats.beta.ppf(risk, counts, rest + 1), stats.beta.isf(risk, counts + 1, rest)
    return np.nan_to_num(lower, nan=0), np.nan_to_num(upper, nan=1)


@pytest.mark.parametrize("k", [2, 3, 4, 30])
def test_no_wider_than_bonferroni_and_consistent_with_a_sum_of_one(k):
    rng = np.random.default_rng(k)
    n = np.int64(10 ** rng.uniform(0, 6, 400))
    counts = rng.multinomial(n, rng.dirichlet(np.full(k, 0.3), 400))
    delta = np.minimum(10 ** rng.uniform(-8, 1, 400), 1)
    found = jb.proportion_intervals(counts, delta)
    lower, upper = clopper_pearson(counts, delta[:, None] / (2 if k == 2 else 2 * k))
    np.testing.assert_allclose(found.lower, lower, rtol=1e-9)
    assert np.all(found.upper <= upper * (1 + 1e-9))
    np.testing.assert_allclose(found.upper[n > 1000], upper[n > 1000], rtol=1e-9)
    assert np.all((found.lower <= found.estimate) & (found.estimate <= found.upper))
    # Each end is reached by a pmf inside all the other intervals.
    assert np.all(found.upper - found.lower + found.lower.sum(1, keepdims=True) <= 1 + 1e-14)
    assert np.all(found.lower - found.upper + found.upper.sum(1, keepdims=True) >= 1 - 1e-14)


def test_unseen_symbols_cost_little_where_draws_are_few():
    found = jb.proportion_intervals([60, 40], 0.05, unseen=99_998)
    assert found.upper.shape == (100_000,)
    assert found.upper[-1] == pytest.approx(1 - (0.025 / 16) ** 0.01)
    assert 1 / 17 < found.upper[-1] < clopper_pearson(found.observed, 0.025e-5)[1][-1] / 2


def test_the_largest_input():
    counts = np.append(np.arange(99_999), 10**15 - 99_999 * 49_999)
    found = jb.proportion_intervals(counts, 1e-300)
    assert np.all(np.diff(found.upper) > 0)
    assert found.upper[0] == pytest.approx(np.log(2e305) / 1e15, rel=1e-9, abs=0)
    assert np.all((found.lower[2:] > 0) & (found.lower[2:] < found.estimate[2:]))


def test_a_batch_has_the_ends_of_its_rows_and_may_have_one_with_no_draws():
    counts, delta = np.array([[5, 3, 2], [0, 0, 0], [2, 3, 500]]), np.array([[0.05], [0.5]])
    batch = jb.proportion_intervals(counts, delta)
    assert batch.status.tolist() == [["ok", "no_draws", "ok"]] * 2
    assert np.all((batch.lower[:, 1] == 0) & (batch.upper[:, 1] == 1))
    assert np.isnan(batch.estimate[:, 1]).all()
    for i, j in [(0, 0), (0, 2), (1, 0), (1, 2)]:
        alone = jb.proportion_intervals(counts[j], delta[i, 0])
        assert np.array_equal([alone.lower, alone.upper], [batch.lower[i, j], batch.upper[i, j]])
    frame = batch.to_frame()
    assert frame.loc[1, 2, "3"].tolist()[:4] == [500, 500 / 505, alone.lower[2], alone.upper[2]]
    assert frame.status[0, 1].tolist() == ["no_draws"] * 3


def test_names_and_a_lone_symbol():
    tally = jb.proportion_intervals(collections.Counter("bab"), 0.1, unseen=1)
    assert (tally.symbols, tally.status, tally.n) == (("b", "a", "unseen 1"), "ok", 3)
    assert type(tally.status) is str
    assert tally.to_frame().observed.to_dict() == {"b": 2, "a": 1, "unseen 1": 0}
    table = jb.proportion_intervals(pd.DataFrame({"b": [2, 9], "a": [1, 9]}), 0.1, unseen=1)
    assert table.to_frame().loc[0].equals(tally.to_frame())
    assert jb.proportion_intervals([7], 0.1).lower.tolist() == [1]
    assert jb.proportion_intervals([7], 0.1, unseen=1).lower[0] == pytest.approx(0.05 ** (1 / 7))


@pytest.mark.parametrize(
    ("counts", "delta", "unseen", "message"),
    [
        ([0.5, 0.5], 0.1, 0, "whole number"),
        ([0, 0], 0.1, 0, "total of the counts"),
        ([1, 1], 0, 0, "delta"),
        ([1, 1], 0.1, -1, "unseen"),
        ([[1, 1]] * 2, [0.1] * 3, 0, "differ"),
    ],
)
def test_bad_input(counts, delta, unseen, message):
    with pytest.raises(ValueError, match=message):
        jb.proportion_intervals(counts, delta, unseen=unseen)
