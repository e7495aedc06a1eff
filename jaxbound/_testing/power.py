"""`jaxbound.power` and `jaxbound.draws_for_power`: what `goodness_of_fit` can detect."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special

from jaxbound import _data
from jaxbound._core.choices import STATISTIC_NAMES, plain_statistic
from jaxbound._core.errors import InputError
from jaxbound._core.laws.multinomial import whole_weights
from jaxbound._core.limits import MAX_DRAWS
from jaxbound._core.numerics import ArrayLike, BySymbol, Floats
from jaxbound._core.result import givens
from jaxbound._core.status import Status
from jaxbound._data.matching import matched_by, paired
from jaxbound._execution.rows import Progress, counting, each_row
from jaxbound._radius.methods import Options
from jaxbound._radius.notes import warn_of_short_rows
from jaxbound._testing.power_bounds import Power, power_of
from jaxbound._testing.results import PowerResult

# The search for N ends when a size that falls short is this near, or the power is this near.
_NEAR_SIZE, _NEAR_POWER = 0.002, 0.002
# Below so many draws, it goes on until one draw fewer falls short.
_FEW_DRAWS = 1000
_MOST_STRIDE = 16.0


def power(
    w: BySymbol,
    alternative: BySymbol,
    n: ArrayLike,
    delta: ArrayLike = 0.05,
    statistic: str | None = None,
    *,
    tolerance: float = 0.01,
    effort: float = 1.0,
    normalize: bool = False,
    progress: Progress | None = None,
) -> PowerResult:
    """Bracket the chance that the exact test against w alarms, on n draws from another pmf.

    That is the test of `goodness_of_fit`. To find the n for a given power, use `draws_for_power`.

    Args:
        w: The pmf that the counts are tested against: counts, probabilities or percentages, of
            shape (..., k), or a dict or Series.
        alternative: The pmf that the draws are from. Where both name their symbols they are
            matched by name, and a symbol that one lacks has a weight of 0 there.
        n: The number of draws. It broadcasts against (...), as does delta.
        delta: The test's risk of a false alarm.
        statistic: The test's: "kl", "pearson", "probability" or "tv". None is its default.
        tolerance: Refine until upper − lower is at most this. If that is out of reach, the status
            is "wide".
        effort: A factor on the work limit, which is a few seconds for each route.
        normalize: Accept weights with any sum.
        progress: Called with the rows done and their total.

    Returns:
        A `PowerResult`, with lower ≤ the power ≤ upper.

    Raises:
        ValueError: On bad input, naming the cause and the row.

    Example:
        >>> import jaxbound as jb
        >>> found = jb.power([1, 1], [0.6, 0.4], 200)
        >>> print(f"{found.lower:.4f} {found.upper:.4f}")
        0.7868 0.7868
    """
    limits = statistic, tolerance, effort, normalize, progress
    return _solved(_at_size, w, alternative, {"n": _data.checked_n(n)}, delta, *limits)


def draws_for_power(
    w: BySymbol,
    alternative: BySymbol,
    power: ArrayLike = 0.8,
    delta: ArrayLike = 0.05,
    statistic: str | None = None,
    *,
    tolerance: float = 0.01,
    effort: float = 1.0,
    normalize: bool = False,
    progress: Progress | None = None,
) -> PowerResult:
    """Find a number of draws at which the exact test against w is proved to have this power.

    Power rises with N in a sawtooth, so the proof is for that N alone. Check another with `power`.
    `sample_size` answers another question: how near ŵ stays to w when there is no change.

    Args:
        w: The pmf that the counts are tested against, as for `power`.
        alternative: The pmf that the draws are from. It must differ from w.
        power: The chance of an alarm that is wanted, in (0, 1). It broadcasts, as does delta.
        delta: The test's risk of a false alarm.
        statistic: The test's: "kl", "pearson", "probability" or "tv". None is its default.
        tolerance: The widest bracket on the power at each size that is tried.
        effort: A factor on the work limit at each size.
        normalize: Accept weights with any sum.
        progress: Called with the rows done and their total.

    Returns:
        A `PowerResult`, whose `lower` is at least `power` at its `n`.

    Raises:
        ValueError: On bad input, or if no N up to the limit is proved to have this power.

    Example:
        >>> import jaxbound as jb
        >>> found = jb.draws_for_power([1, 1], [0.6, 0.4], 0.8)
        >>> print(found.n, f"{found.lower:.4f}")
        201 0.8104
    """
    wanted = {"power": _data.checked_fraction(power, "power")}
    limits = statistic, tolerance, effort, normalize, progress
    return _solved(_least_size, w, alternative, wanted, delta, *limits)


def _solved(
    answer: Callable[..., Any],
    w: Any,
    alternative: Any,
    given: dict[str, Floats],
    delta: Any,
    *limits: Any,
) -> PowerResult:
    statistic, tolerance, effort, normalize, progress = limits
    if statistic is not None:
        _data.checked_method(statistic, dict.fromkeys(STATISTIC_NAMES), "statistic")
    options = Options(*_data.checked_work_limits(tolerance, effort))
    other = _data.named_pmf(alternative, normalize, "the alternative")
    null = _data.named_pmf(w, normalize)
    matched = matched_by(other, null)
    other, null = paired(other, null)
    columns = {"the alternative": np.empty(other.values.shape[:-1])}
    columns |= given | {"delta": _data.checked_delta(delta)}
    shape, nulls, (_, *rest) = _data.broadcast_rows(null.values, columns)
    others = np.broadcast_to(other.values, (*shape, other.k)).reshape(nulls.shape)
    row = functools.partial(answer, functools.partial(power_of, statistic, options))
    n, *found = each_row(row, [nulls, others, *rest], counting(progress, len(nulls)))
    fields = (each.reshape(shape)[()] for each in (n.astype(np.int64), *found))
    stated = givens(
        k=np.sum(null.values > 0, axis=-1),
        delta=columns["delta"],
        statistic_name=plain_statistic(statistic),
        power=given.get("power"),
        matched=matched,
    )
    result = PowerResult(*fields, given=stated)
    warn_of_short_rows(result.status, "auto", options)
    return result


def _at_size(solve: Callable[..., Power], w: Floats, v: Floats, n: float, delta: float) -> Any:
    return n, *solve(w, v, n, delta)


def _least_size(solve: Callable[..., Power], w: Floats, v: Floats, aim: float, delta: float) -> Any:
    """Close in on a size that is proved to be enough, from above a size that is not."""
    if whole_weights(w) == whole_weights(v):
        raise InputError(
            "the alternative is the pmf itself, so no number of draws can tell them apart"
        )
    tried: dict[int, Power] = {}
    short, enough, n = 0, MAX_DRAWS + 1, _rough_size(w, v, aim, delta)
    while True:
        tried[n] = solve(w, v, n, delta)
        short, enough = (short, n) if tried[n].lower >= aim else (n, enough)
        if short == MAX_DRAWS:
            raise InputError(f"no N up to {MAX_DRAWS:.0e} is proved to have a power of {aim:g}")
        if enough in tried and _is_near(short, enough, tried[enough], aim):
            return enough, *tried[enough]
        n = min(max(_next_size(tried, short, enough, aim, delta), short + 1), enough - 1)


def _is_near(short: int, enough: int, found: Power, aim: float) -> bool:
    near_size = _NEAR_SIZE if found.status == Status.OK else 10 * _NEAR_SIZE
    is_close = enough > _FEW_DRAWS and found.lower - aim <= _NEAR_POWER * min(
        5 * (1 - aim), 5 * aim, 1
    )
    return is_close or enough - short <= max(near_size * enough * (enough > _FEW_DRAWS), 1)


def _rough_size(w: Floats, v: Floats, aim: float, delta: float) -> int:
    """Guess from the noncentral χ², with a distance that is finite where w rules a symbol out."""
    degrees = max(int(np.count_nonzero(w)) - 1, 1)
    shift = special.chndtrinc(special.chdtri(degrees, delta), degrees, 1 - aim)
    distance = 4 * np.sum((np.sqrt(w / w.sum()) - np.sqrt(v / v.sum())) ** 2)
    return int(np.clip(np.nan_to_num(shift, nan=degrees + 8) / max(distance, 1e-30), 1, MAX_DRAWS))


def _next_size(tried: dict[int, Power], short: int, enough: int, aim: float, delta: float) -> int:
    """The normal quantile of the power is about linear in √N."""

    def point(n: int) -> tuple[float, float]:
        return math.sqrt(n), special.ndtri(
            np.clip(tried[n].lower if n else delta, 1e-15, 1 - 1e-15)
        )

    both = short in tried and enough in tried
    (x0, y0), (x1, y1) = map(point, (short, enough) if both else (0, short or enough))
    wanted = special.ndtri(aim + _NEAR_POWER / 2 * min(5 * (1 - aim), 5 * aim, 1))
    guess = max(float(x0 + (x1 - x0) * (wanted - y0) / (y1 - y0)), 0) ** 2 if y1 > y0 else math.inf
    if both:
        # A step that is never too near an end keeps the search as sure as bisection.
        least = (enough / short) ** (0.1 if len(tried) % 3 else 0.5)
        return round(min(max(guess, short * least), enough / least))
    # Each miss on the same side takes a longer step.
    least = min(1 + 0.004 * 3 ** len(tried), _MOST_STRIDE)
    if short:
        return math.ceil(min(max(guess, short * least), short * max(least**2, 2)))
    return math.floor(max(min(guess, enough / least), enough / max(least**2, 2)))
