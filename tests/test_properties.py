"""Seeded properties. Every pmf is padded to 5 or 7 symbols, so that few shapes are compiled."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import jaxbound as jb
from tests.oracles.enumeration import ExactLaw

STEPS = 12
quick = settings(max_examples=40, derandomize=True, database=None, deadline=None)

weights = st.integers(1, 20) | st.floats(-14, 0).map(lambda exponent: 10**exponent)
pmfs = st.lists(weights, min_size=1, max_size=5).map(lambda w: np.pad(w, (0, 5 - len(w))))
risks = st.floats(1e-5, 1) | st.floats(-5, 0).map(lambda exponent: 10**exponent)
small_problems = st.tuples(pmfs, st.integers(1, 24), risks)
problems = st.tuples(pmfs, st.integers(1, 24) | st.integers(1, 10**15), risks)


def tuned(w, n, delta):
    return jb.tune(w, n, delta, stages="cover", steps=STEPS, normalize=True)


def same(xi):
    """Below this, a radius is made of rounding margins, which grow with the sum's order."""
    return pytest.approx(xi, rel=1e-3, abs=1e-18)


@quick
@given(small_problems)
def test_every_radius_is_valid(problem):
    w, n, delta = problem
    law, cover = ExactLaw(w, n), tuned(*problem)
    bracket = jb.radius(*problem, normalize=True)
    for xi in (cover.xi, bracket.xi, *cover.baselines.values()):
        assert law.tail(xi) <= delta
    assert bracket.lower == 0 or law.tail(bracket.lower * (1 - 1e-9)) >= delta * (1 - 1e-9)


@quick
@given(problems)
def test_every_certificate_is_proved(problem):
    pytest.importorskip("flint")
    assert jb.verify(tuned(*problem).certificate).reason == ""


@quick
@given(problems, st.permutations(range(7)))
def test_neither_the_order_nor_impossible_symbols_change_the_cover(problem, order):
    w, *rest = problem
    assert tuned(np.pad(w, (0, 2))[order], *rest).xi == same(tuned(*problem).xi)


@quick
@given(small_problems, st.permutations(range(8)))
def test_neither_changes_the_bracket(problem, order):
    w, *rest = problem
    moved, plain = (jb.radius(v, *rest, normalize=True) for v in (np.pad(w, (0, 3))[order], w))
    assert (moved.xi, moved.lower) == (plain.xi, plain.lower)


@settings(quick, max_examples=8)
@given(st.lists(problems, min_size=2, max_size=6))
@pytest.mark.slow
def test_a_batch_is_its_rows(batch):
    w, n, delta = map(np.array, zip(*batch, strict=True))
    rows = jb.sweep(w, n, delta, "cover", paired=True, steps=STEPS, normalize=True, batch_rows=4)
    assert rows.xi.tolist() == same([tuned(*problem).xi for problem in batch])
