"""Assertions for the tests of a sampler. A correct one fails with a chance of at most δ."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy as np

from jaxbound import _data
from jaxbound._core.errors import NORMALIZE_OPTION, InputError
from jaxbound._core.numerics import ArrayLike, BySymbol, Counts
from jaxbound._core.numerics.masks import refuse_masked
from jaxbound._core.text import exp_range, listed
from jaxbound._data.observed import FEW
from jaxbound._data.symbols import SymbolValues
from jaxbound._data.tally import tally
from jaxbound._testing.compare import compare
from jaxbound._testing.fit import goodness_of_fit
from jaxbound._testing.tables.compare_tables import compare_tables
from jaxbound._testing.verdicts import ANY_K
from jaxbound.results import CompareResult, FitResult

__all__ = ["assert_same_distribution", "assert_sampled_from"]

# Only the verdict is wanted, so a bracket is refined only while δ may well be inside it.
_VERDICT_ONLY: dict[str, Any] = {"statistic": "ladder", "tolerance": 1.0}
_FLATTEN = "make each row one number, or flatten the array if each element is a draw"


def assert_sampled_from(draws: ArrayLike, w: BySymbol, delta: float = 1e-6) -> FitResult:
    """Assert that these are i.i.d. draws from w, by `goodness_of_fit` and its ladder.

    Args:
        draws: Anything that `np.asarray` takes, of any shape. Each is a place in w, from 0, or
            one of its keys if it names its symbols. Any other is an impossible draw.
        w: One pmf, as probabilities or whole weights.
        delta: The most that the chance of failing may be, if the draws are from w.

    Returns:
        The `FitResult`. Its bracket is only as narrow as the verdict needed.

    Raises:
        AssertionError: If the test is proved to alarm. The message is its report.
        RuntimeError: If the test has no verdict.
        ValueError: On bad input.

    Example:
        >>> import jaxbound as jb
        >>> print(jb.testing.assert_sampled_from([0, 2, 1, 0, 0, 1], [0.5, 0.3, 0.2]).n)
        6
    """
    __tracebackhide__ = True
    values, pmf = _checked(draws, delta), _one_pmf(w)
    if np.squeeze(values).ndim > 1 and np.isin(values, (0, 1)).all():
        raise InputError(f"the draws may be rows of bits; {_FLATTEN}")
    if pmf.symbols is not None:
        result = goodness_of_fit(tally(values.ravel()), w, delta, **_VERDICT_ONLY)
        return _judged(result, delta, "the draws do not fit the pmf")
    places, counts = _tallied_places(values.ravel())
    possible = np.flatnonzero(pmf.values)
    if (strays := np.setdiff1d(places, possible)).size:
        raise AssertionError(f"the pmf rules out {listed([*map(str, strays)])}, which was drawn")
    seen = np.zeros(possible.size)
    seen[np.searchsorted(possible, places)] = counts
    result = goodness_of_fit(seen, pmf.values[possible], delta, normalize=True, **_VERDICT_ONLY)
    result = dataclasses.replace(result, symbols=tuple(map(str, possible.tolist())))
    return _judged(result, delta, "the draws do not fit the pmf")


def assert_same_distribution(a: ArrayLike, b: ArrayLike, delta: float = 1e-6) -> CompareResult:
    """Assert that two independent samples of i.i.d. draws have one law, by `compare`.

    Args:
        a: Anything that `np.asarray` takes, with one draw in each element. Each value is a
            symbol. Many distinct numbers are tested in bins too, and each test has half of δ.
        b: The other sample, of any size.
        delta: The most that the chance of failing may be, if they have one law.

    Returns:
        The `CompareResult` of the values. Its bracket is only as narrow as the verdict needed.

    Raises:
        AssertionError: If the test is proved to alarm. The message is its report.
        RuntimeError: If the test has no verdict, or no value repeats, so that it sees nothing.
        ValueError: On bad input.

    Example:
        >>> import jaxbound as jb
        >>> print(jb.testing.assert_same_distribution([*"aabab"], [*"bab"]).k)
        2
    """
    __tracebackhide__ = True
    # Few calls should wait for pandas.
    import pandas as pd

    one, other = (np.atleast_1d(np.squeeze(_checked(side, delta))) for side in (a, b))
    if max(one.ndim, other.ndim) > 1:
        raise InputError(f"each row of a sample may be one draw; {_FLATTEN}")
    kinds = {side.dtype.kind for side in (one, other)}
    if kinds & set("SU") and kinds & set("biuf"):
        raise InputError("one sample is text and the other numbers; give both in one form")
    codes, values = pd.factorize(np.concatenate([one, other]), use_na_sentinel=False)
    sides = np.array([np.bincount(x, minlength=values.size) for x in np.split(codes, [one.size])])
    is_binned, repeats = kinds <= set("iuf") and values.size > FEW, sides.sum(axis=0) > 1
    if not (is_binned or repeats.any()):
        raise RuntimeError("no verdict: no value repeats; draw more, or group the values")

    # The values that were seen once say nothing apart, and may be past the limit on symbols.
    counts = np.column_stack([sides[:, repeats], sides[:, ~repeats].sum(axis=1)])
    risk, meaning = delta / 2 if is_binned else delta, "the samples are not from one law"
    result = compare(counts[0], counts[1], risk, samples=False, **_VERDICT_ONLY)
    result = dataclasses.replace(
        result, symbols=(*map(str, values[repeats].tolist()), "(seen once)")
    )
    if is_binned and not result.alarm:
        bins = int(np.clip(min(one.size, other.size) // 50, 2, 100))
        tables = compare_tables({"x": one}, {"x": other}, risk, columns="x", bins=bins)
        _judged(tables.columns["x"], risk, meaning)
    return _judged(result, risk, meaning)


def _one_pmf(w: BySymbol) -> SymbolValues:
    try:
        pmf = _data.named_pmf(w, most_k=ANY_K)
    except InputError as error:
        raise InputError(
            str(error).replace(f"pass {NORMALIZE_OPTION}", "divide it by that")
        ) from None
    if pmf.values.ndim > 1:
        raise InputError("an assertion takes one pmf; test each row of a batch by itself")
    return pmf


def _checked(draws: Any, delta: Any) -> np.ndarray:
    if np.ndim(delta):
        raise InputError("an assertion has one delta; give a single number")
    refuse_masked(draws, "the draws")
    values = np.asarray(draws)
    if isinstance(draws, Mapping) or not (values.ndim and values.size):
        raise InputError("an assertion takes an array of one or more raw draws, and no counts")
    # JAX's narrow floats are no kind of number to NumPy.
    is_narrow = values.dtype.kind == "V" and np.can_cast(values.dtype, np.float32)
    return values.astype(np.float32) if is_narrow else values


def _tallied_places(draws: np.ndarray) -> tuple[Counts, Counts]:
    if draws.dtype.kind in "biuf":
        found, counts = np.unique(draws, return_counts=True)
        places = found.astype(float)
        if np.all((np.abs(places) < 2**53) & (places == np.trunc(places))):
            return places.astype(np.int64), counts
    raise InputError("w has no names, so each draw must be a whole number: its place, from 0")


def _judged(result: Any, delta: float, meaning: str) -> Any:
    __tracebackhide__ = True
    lower, upper = exp_range(float(result.log_p_lower), float(result.log_p_value), digits=3)
    if result.status == "undecided":
        doubt = f"p is from {lower} to {upper}, and δ = {delta:g}"
        raise RuntimeError(f"no verdict: {doubt}; more draws would settle it")
    if not result.alarm:
        return result
    raise AssertionError(f"{meaning}: p ≤ {upper}, and δ = {delta:g}\n{result.summary()}")
