"""`jaxbound.testing`."""

import collections

import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest

import jaxbound as jb
from jaxbound.testing import assert_same_distribution, assert_sampled_from

W = np.array([0.5, 0, 0.3, 0.2])
FAIR, SKEWED = (np.random.default_rng(0).choice(4, 3000, p=p) for p in (W, [0.4, 0, 0.3, 0.3]))
NAMES = np.array(["a", "never", "b\x1b", "c"])
FORMS = {
    "array": lambda draws: (draws, W),
    "list": lambda draws: (draws.tolist(), [5, 0, 3, 2]),
    "jax": lambda draws: (jnp.asarray(draws, jnp.int32), jnp.asarray(W, jnp.float32)),
    "floats": lambda draws: (draws * 1.0, W),
    "a column": lambda draws: (draws[:, None], W),
    "bfloat16": lambda draws: (jnp.asarray(draws, jnp.bfloat16), W),
    "names": lambda draws: (NAMES[draws], dict(zip(NAMES, W, strict=True))),
    "numbers as names": lambda draws: (draws * 7 + 1, {22: 0.2, 1: 0.5, 15: 0.3}),
    "series": lambda draws: (pd.Series(NAMES[draws]), pd.Series(W, NAMES)),
}


@pytest.mark.parametrize("form", FORMS)
def test_fair_draws_pass_and_skewed_ones_fail(form):
    (fair, w), (skewed, _) = FORMS[form](FAIR), FORMS[form](SKEWED)
    assert assert_sampled_from(fair, w).n == 3000
    assert assert_same_distribution(fair, FORMS[form](FAIR[:1500])[0]).k == 3
    for check, other in ((assert_sampled_from, w), (assert_same_distribution, fair)):
        with pytest.raises(AssertionError, match=r"(?s)p ≤ \S+e-\d\d.*\nALARM") as failure:
            check(skewed, other)
        assert "\x1b" not in str(failure.value)


@pytest.mark.parametrize("stray", [1, 4, -1])
def test_one_impossible_draw_fails_and_is_named(stray):
    with pytest.raises(AssertionError, match=f"rules out '{stray}'"):
        assert_sampled_from(np.append(FAIR, stray), W)


def test_a_correct_sampler_fails_with_at_most_the_chance_delta():
    failures = 0
    for draws in np.random.default_rng(1).choice(4, (150, 40), p=W):
        try:
            assert_sampled_from(draws, W, 0.2)
        except AssertionError:
            failures += 1
    assert 15 < failures < 40


@pytest.mark.parametrize(
    "bug",
    [
        lambda x: 1.3 * x,
        lambda x: np.clip(x, -2.2, 2.2),
        lambda x: np.where(x > 2, np.inf, x),
        lambda x: x + 0.3,
    ],
)
@pytest.mark.parametrize("form", [lambda x: x, lambda x: np.round(1e6 * x)])
def test_many_numbers_are_tested_as_values_and_in_bins(form, bug):
    a, b = np.random.default_rng(2).normal(size=(2, 3000))
    assert_same_distribution(form(a), form(b))
    with pytest.raises(AssertionError):
        assert_same_distribution(form(a), form(bug(b)))


def test_rows_that_may_be_draws_are_refused():
    assert assert_sampled_from(FAIR.reshape(30, -1), W).n == 3000
    with pytest.raises(ValueError, match="flatten"):
        assert_same_distribution(FAIR.reshape(30, -1), FAIR)


def test_no_verdict_is_no_failure_and_no_pass():
    with pytest.raises(RuntimeError, match="no verdict"):
        assert_sampled_from([0] * 5, [1, 1], 0.0625)
    with pytest.raises(RuntimeError, match="no value repeats"):
        assert_same_distribution([*"abc"], [*"def"])


def test_the_limit_counts_only_symbols_that_have_weight():
    w = np.zeros(2**21)
    w[:: 2**4] = 1
    assert assert_sampled_from(np.arange(0, 2**21, 2**12), w).k == 2**17
    with pytest.raises(ValueError, match="at most 1,048,576 symbols"):
        jb.goodness_of_fit(np.ones(2**20 + 1), np.ones(2**20 + 1))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (([], W), "one or more"),
        ((collections.Counter(FAIR), W), "no counts"),
        (([0.5], W), "whole number"),
        (([np.nan], W), "whole number"),
        ((["a"], W), "whole number"),
        ((FAIR, 3 * W + 0.1), "divide it"),
        ((FAIR, [W, W]), "one pmf"),
        ((FAIR, W, [0.1, 0.2]), "one delta"),
        ((FAIR, np.log(W + 0.1)), "negative"),
        ((np.eye(4, dtype=int)[FAIR], W), "rows of bits"),
        ((FAIR, jb.tally(FAIR)), "tally of draws"),
    ],
)
def test_bad_input_is_no_failure(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        assert_sampled_from(*arguments)
