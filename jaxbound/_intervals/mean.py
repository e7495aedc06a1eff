"""`jaxbound.mean_interval`: bounds on Σ w_y·f_y for an unknown w.

docs/proofs/questions.md has the proofs.
"""

from __future__ import annotations

import functools
import math

import numpy as np

from jaxbound import _data, published
from jaxbound._core.errors import InputError
from jaxbound._core.numerics import ArrayLike, BySymbol, Floats, margins
from jaxbound._core.numerics.largest_mean import largest_mean
from jaxbound._data.matching import aligned
from jaxbound._data.symbols import SymbolValues
from jaxbound._intervals.results import IntervalResult
from jaxbound._radius.anytime import Looks, checked_looks
from jaxbound._radius.closed_forms import least_radius


def mean_interval(
    counts: BySymbol,
    values: BySymbol,
    delta: ArrayLike | None = None,
    *,
    method: str = "ball",
    xi: ArrayLike | None = None,
    unseen: int | None = None,
    anytime: bool = False,
    horizon: float | None = None,
) -> IntervalResult:
    """Bound the mean Σ w_y·f_y from the counts of i.i.d. draws from an unknown w.

    The interval holds the mean with a probability of at least 1 − δ. List every possible symbol,
    with a count of 0 if it was not seen: one that is left out is taken to be impossible.

    Args:
        counts: Whole numbers of shape (..., k), or a dict, Counter, Series or DataFrame. A row
            of a batch that has no draws gets the whole range of f, and the status "no_draws".
        values: f, with a finite number for each symbol. It broadcasts against the counts. Where
            both name their symbols they are matched by name, and the counts may lack some.
        delta: The risk, in (0, 1]. It broadcasts against (...).
        method: "ball" ranges over the KL confidence set, and holds for every f at once, even one
            chosen from the data. The others hold for one f that was fixed in advance, and do not
            widen with k. "halfspace" uses only the range of f, and is the tighter if f is often
            near its ends. "fan" adapts to the spread of f.
        xi: A radius in nats to use in place of the one that δ gives, so give one of the two. It
            broadcasts as δ does. With "ball", the interval has the mean of every w with
            D(ŵ‖w) ≤ ξ, and so has the risk of that ball, such as `confidence_radius`'s.
        unseen: 0 says that the values list every possible symbol. A tally needs it, unless the
            values name a symbol that it lacks.
        anytime: Whether to hold at every N at once, so that you may look after each draw and
            stop when you like. It needs delta, and the method "ball".
        horizon: With `anytime`, the N at which to be tightest. It is no limit. Keep it and δ the
            same at every look.

    Returns:
        An `IntervalResult`, with `lower`, `upper` and the sample's `mean`.

    Raises:
        ValueError: On bad input, naming the cause and the row.

    Example:
        >>> import jaxbound as jb
        >>> rolls = jb.mean_interval([95, 104, 99, 110, 92, 100], [1, 2, 3, 4, 5, 6], 0.05)
        >>> print(f"{rolls.lower:.2f} {rolls.upper:.2f}")
        3.20 3.80
    """
    looks = checked_looks(anytime, horizon)
    radius_of = _data.checked_method(method, _RADII)
    if (delta is None) == (xi is None):
        raise InputError("give either delta, a risk, or xi, a radius, and not both")
    if looks is not None:
        if xi is not None:
            raise InputError("anytime needs delta: a given xi holds wherever its own ball does")
        if method != "ball":
            raise InputError(
                f"the method {method!r} is for one N that is fixed in advance; "
                "with anytime, it must be ball"
            )
        radius_of = functools.partial(_anytime_radius, looks)
    seen, valued = valued_counts(_data.named_counts(counts), values, unseen)
    size = {"delta": _data.checked_delta(delta)} if xi is None else {"xi": _data.checked_xi(xi)}
    columns = {"values": np.empty(valued.values.shape[:-1]), **size}
    shape, draws, (_, given) = _data.broadcast_rows(seen.values, columns, "the counts")
    f = np.broadcast_to(valued.values, (*shape, valued.k)).reshape(draws.shape)
    _data.require_subnormals()

    # A row with no draws keeps these.
    lower, upper = f.min(axis=1), f.max(axis=1)
    mean, radii = np.full(len(f), np.nan), np.full(len(f), np.inf)
    drawn = draws.any(axis=1)
    if drawn.any():
        n, f, given = draws[drawn].sum(axis=1), f[drawn], given[drawn]
        p = draws[drawn] / n[:, None]
        radii[drawn] = radius_of(f, n, given) if xi is None else given
        largest = _largest_by_halfspace if method == "halfspace" else largest_mean
        with np.errstate(under="ignore"):
            lower[drawn] = 0.0 - largest(p, -f, radii[drawn])
            upper[drawn] = largest(p, f, radii[drawn])
            mean[drawn] = np.sum(p * f, axis=1)
    return IntervalResult(*(field.reshape(shape)[()] for field in (lower, upper, mean, radii)))


def valued_counts(
    listed: SymbolValues, values: BySymbol, unseen: int | None
) -> tuple[SymbolValues, SymbolValues]:
    """Match the counts to the values, and refuse them if a possible symbol may lack a value."""
    seen, valued = aligned(listed, _data.named_reals(values, "the values"), refuse_unknown=True)
    remedy = "give each possible symbol a value, and pass unseen=0"
    # Values for the seen symbols alone may have been made from the tally itself.
    if unseen is None and seen.is_tally and seen.k == listed.k:
        raise InputError(f"a tally cannot list the symbols that were not seen; {remedy}")
    if unseen not in (None, 0):
        raise InputError(f"an unseen symbol with no value could make the mean anything; {remedy}")
    return seen, valued


def _ball_radius(f: Floats, n: Floats, delta: Floats) -> Floats:
    return least_radius(f.shape[1], n, delta)[0]


def _halfspace_radius(f: Floats, n: Floats, delta: Floats) -> Floats:
    return published.two_halfspaces(2, n, delta)


def _anytime_radius(looks: Looks, f: Floats, n: Floats, delta: Floats) -> Floats:
    return looks.radii(f.shape[1], n, -np.log(delta))[0]


def distinct_values(f: Floats) -> Floats:
    """Count each row's values. Symbols of one value are one symbol to a fixed f."""
    return 1.0 + np.count_nonzero(np.diff(np.sort(f, axis=1), axis=1), axis=1)


def _fan_radius(f: Floats, n: Floats, delta: Floats) -> Floats:
    regret = np.log1p(np.sqrt(math.pi / 2 * n)) / n
    fan = (published.two_halfspaces(2, n, delta) + regret) * (1 + margins.LONG_SUM_MARGIN)
    return np.minimum(fan, least_radius(distinct_values(f), n, delta)[0])


def _largest_by_halfspace(p: Floats, f: Floats, xi: Floats) -> Floats:
    """Move each symbol's mass to the two ends of f, keeping the mean. That is the worst case."""
    ends = np.stack([f.min(axis=1), f.max(axis=1)], axis=1)
    span = np.where(ends[:, 0] < ends[:, 1], ends[:, 1] - ends[:, 0], 1.0)
    on_top = np.sum(p * ((f - ends[:, :1]) / span[:, None]), axis=1)
    on_top = np.minimum(on_top * (1 + margins.LONG_SUM_MARGIN) + margins.UNDERFLOW_MARGIN, 1)
    return largest_mean(np.stack([1 - on_top, on_top], axis=1), ends, xi)


_RADII = {"ball": _ball_radius, "halfspace": _halfspace_radius, "fan": _fan_radius}
