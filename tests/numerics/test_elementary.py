"""The functions that `ball_max` trusts keep within the errors that it allows them."""

import math

import jax
import numpy as np
import pytest

from jaxbound._core.numerics import elementary

pytestmark = pytest.mark.parametrize("dtype", [np.float32, np.float64])


def roundings(function, x, exact):
    """Give the signed errors of NumPy and of XLA, in units of u."""
    found = np.stack([function(x), jax.jit(function)(x)])
    assert found.dtype == x.dtype
    return (found - exact) / np.abs(exact) / elementary.roundoff(x)


def test_log1p(dtype):
    rng = np.random.default_rng(0)
    small = 10 ** rng.uniform(-30, 0, 10**4)
    x = dtype(np.concatenate([small, -small, small - 1, 1 / small, rng.uniform(-1, 3, 10**5)]))
    x = x[x > -1]
    errors = roundings(elementary.log1p, x, np.log1p(np.longdouble(x)))
    assert np.abs(errors).max() < elementary.LOG_ROUNDINGS / 4


def test_expm1_is_just_below(dtype):
    rng = np.random.default_rng(0)
    small = 10 ** rng.uniform(-30, 0, 10**4)
    x = dtype(np.concatenate([small, -small, -1 / small, rng.uniform(-45, 1, 10**5)]))
    errors = roundings(elementary.expm1_below, x, np.expm1(np.longdouble(x)))
    assert np.abs(errors / elementary.EXP_ROUNDINGS + 1).max() < 0.5
    assert elementary.expm1_below(dtype([5])) < math.expm1(5)


def test_a_long_sum_loses_no_small_terms(dtype):
    terms = np.full(99_999, np.finfo(dtype).eps / 4, dtype)
    terms[0] = 1
    errors = roundings(elementary.folded_sum, terms, np.longdouble(terms)[::-1].sum())
    assert np.abs(errors).max() <= elementary.sum_roundings(len(terms)) == 29


def test_a_scale_and_its_inverse_are_normal_powers_of_two(dtype):
    kind = np.finfo(dtype)
    scale, inverse = elementary.binary_scale(dtype([0, kind.tiny / 4, 1, 3, kind.max]))
    assert scale.tolist() == [kind.tiny, kind.tiny, 1, 2, 1 / kind.tiny]
    assert np.all(scale * inverse == 1)
