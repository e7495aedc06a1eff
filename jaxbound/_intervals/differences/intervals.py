"""`jaxbound.difference_intervals`: by how much two unknown pmfs differ."""

from __future__ import annotations

import numpy as np

from jaxbound import _data
from jaxbound._core.numerics import ArrayLike, BySymbol, Floats, margins
from jaxbound._core.numerics.blocks import in_blocks
from jaxbound._core.result import givens
from jaxbound._data.matching import paired
from jaxbound._data.symbols import SymbolValues
from jaxbound._intervals.differences.means import largest_difference
from jaxbound._intervals.differences.results import DifferenceResult, difference_result
from jaxbound._intervals.differences.shares import share_differences
from jaxbound._intervals.mean import distinct_values, valued_counts
from jaxbound._radius.anytime import checked_looks


def difference_intervals(
    a: BySymbol,
    b: BySymbol,
    delta: ArrayLike = 0.05,
    values: BySymbol | None = None,
    anytime: bool = False,
    *,
    unseen: int | None = None,
) -> DifferenceResult:
    """Bound each symbol's share in b less its share in a, or the difference of their means.

    The two samples must be independent, and each of i.i.d. draws. All the intervals hold together
    with a probability of at least 1 − δ, for any two pmfs and sizes. Two symbols need no
    correction for their number.

    Args:
        a: Whole numbers of shape (..., k), or a dict, Counter, Series or DataFrame. A row of a
            batch in which a sample has no draws gets the whole range, and the status "no_draws".
        b: The other sample, which broadcasts against a. Where both name their symbols they are
            matched by name, and a symbol that one lacks has a count of 0 there.
        delta: The risk, in (0, 1]. It broadcasts against (...).
        values: A number for each possible symbol, as for `mean_interval`. There is then one
            interval, for the mean of b less that of a. Fix them before you see the counts.
        anytime: Whether to hold at every look at once, so that you may stop when you like. Which
            sample gets the next draw may depend on all earlier ones. Keep δ, the symbols and any
            values the same at every look.
        unseen: How many more symbols are possible than the counts list, as for
            `proportion_intervals`. Left as None for a tally, a lone name, or two samples that list
            different symbols, the intervals of the shares hold whatever other symbols there are.
            With `values` or `anytime`, those need it.

    Returns:
        A `DifferenceResult`, with `lower`, `upper` and `estimate`. They have the shape
        (..., k + unseen), or (...) for a mean.

    Raises:
        ValueError: On bad input, naming the cause and the row.

    Example:
        >>> import jaxbound as jb
        >>> found = jb.difference_intervals([500, 9500], [600, 9400])
        >>> print(f"{found.lower[0]:.4f} {found.estimate[0]:.4f} {found.upper[0]:.4f}")
        0.0034 0.0100 0.0166
    """
    anytime = checked_looks(anytime, None) is not None
    sides = _data.named_counts(a, "the first counts"), _data.named_counts(b, "the second counts")
    one, other = paired(*sides)
    is_named = any(side.symbols for side in sides)
    # A lone name is seldom the only one that is possible.
    is_tally = one.is_tally or other.is_tally or (is_named and one.k == 1)
    is_open = is_tally and unseen is None and values is None and not anytime
    one, other = (side._replace(is_tally=is_tally and not is_open) for side in (one, other))
    if values is None:
        one, other = (_data.with_unseen(side, unseen) for side in (one, other))
    risks = _data.checked_delta(delta)
    columns = {other.title: np.empty(other.values.shape[:-1]), "delta": risks}
    if values is not None:
        columns["values"] = np.empty(_data.named_reals(values, "the values").values.shape[:-1])
    shape, first, (_, each_risk, *_) = _data.broadcast_rows(one.values, columns, one.title)
    _data.require_subnormals()

    def rows(side: SymbolValues) -> Floats:
        return np.broadcast_to(side.values, (*shape, side.k)).reshape(-1, side.k)

    both, f = one._replace(values=np.stack([first, rows(other)], axis=1)), None
    if values is not None:
        symbols = one.symbols if is_named else None
        both = both._replace(symbols=symbols, ordered=one.ordered and other.ordered)
        both, valued = valued_counts(both, values, unseen)
        f = valued.values
        ends = _of_means(both.values, rows(valued), each_risk, anytime).reshape(2, *shape)
    elif anytime:
        ends = _of_growing_shares(both.values, each_risk).reshape(2, *shape, -1)
    else:
        every = np.divmod(np.arange(first.size), one.k)
        ends = share_differences(first, both.values[:, 1], each_risk, is_open, every)
        ends = ends.reshape(2, *shape, -1)
    first, second = (both.values[:, i].reshape(*shape, -1) for i in range(2))
    given = givens(delta=risks, anytime=anytime, any_alphabet=is_open)
    return difference_result(ends, first, second, both.symbols or (), given, f)


def _of_growing_shares(counts: Floats, delta: Floats) -> Floats:
    """Take each symbol against the rest, as a mean of 1 and 0."""
    k, rest = counts.shape[2], counts.sum(axis=2, keepdims=True) - counts
    tables = np.stack([counts, rest], axis=3).swapaxes(1, 2).reshape(-1, 2, 2)
    risks = (delta if k == 2 else delta / k).repeat(k)
    ends = _of_means(tables, np.tile([1.0, 0.0], (len(tables), 1)), risks, anytime=True)
    return ends if k > 1 else np.zeros_like(ends)


def _of_means(counts: Floats, f: Floats, delta: Floats, anytime: bool) -> Floats:
    """Scale the values to lie from 0 to 1, and bound each row by the way that suits it."""
    least, most, distinct = f.min(axis=1), f.max(axis=1), distinct_values(f)
    span = most - least
    f = (f - least[:, None]) / np.where(span > 0, span, 1)[:, None]
    ends = np.outer([-1.0, 1.0], np.ones(len(f)))
    drawn = (counts.sum(axis=2).min(axis=1) > 0) & (span > 0)

    # Two values make the mean a share.
    is_share = drawn & (distinct == 2) & (not anytime)
    if (at := np.flatnonzero(is_share)).size:
        tops = [np.sum(counts[at] * (f[at] == end)[:, None], axis=2) for end in (1, 0)]
        a, b = np.stack(tops, axis=2).swapaxes(0, 1)
        ends[:, at] = share_differences(a, b, delta[at], False, (np.arange(at.size), at * 0))

    def largest(counts: Floats, f: Floats, distinct: Floats, delta: Floats) -> Floats:
        if not anytime:
            return largest_difference(counts, f, distinct, delta)
        # Only this needs JAX.
        from jaxbound._intervals.differences.growing import largest_at_any_time

        return largest_at_any_time(counts, f, delta)

    if (at := np.flatnonzero(drawn & ~is_share)).size:
        rest, rounding = (f[at], distinct[at], delta[at]), (f.shape[1] + 8) * 8 * margins.ROUNDOFF
        with np.errstate(under="ignore"):
            ends[0, at] = -in_blocks(largest, f.shape[1], counts[at, ::-1], *rest) - rounding
            ends[1, at] = in_blocks(largest, f.shape[1], counts[at], *rest) + rounding
    is_exact = (least + span == most) & (most - span == least)
    return np.clip(ends, -1, 1) * np.where(is_exact, span, np.nextafter(span, np.inf))
