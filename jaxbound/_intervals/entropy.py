"""Intervals for the entropy of an unknown w, and its divergence from q.

See docs/proofs/intervals.md.
"""

from __future__ import annotations

import functools

import numpy as np

from jaxbound import _data
from jaxbound._core.errors import InputError
from jaxbound._core.numerics import ArrayLike, BySymbol
from jaxbound._data.matching import aligned
from jaxbound._intervals.batch import log_size, quantity_result
from jaxbound._intervals.quantities.distance import largest_tv, tv_ends
from jaxbound._intervals.quantities.divergence import entropy_ends, kl_ends, largest_kl
from jaxbound._intervals.results import QuantityResult
from jaxbound._radius.anytime import checked_looks

# For each kind of divergence: its interval, and its largest value at each q.
_KINDS = {"kl": (kl_ends, largest_kl), "tv": (tv_ends, largest_tv)}


def entropy_interval(
    counts: BySymbol,
    delta: ArrayLike,
    *,
    unseen: int | None = None,
    anytime: bool = False,
    horizon: float | None = None,
) -> QuantityResult:
    """Bound the entropy H(w) = −Σ w_y·ln w_y from the counts of i.i.d. draws from an unknown w.

    The interval holds H(w) with a probability of at least 1 − δ, at any N that was fixed in
    advance. Every possible symbol must be counted, with a 0 or in `unseen`: one that is left out
    is taken to be impossible, and the upper end may then be too low.

    Args:
        counts: Whole numbers of shape (..., k), or a dict, Counter, Series or DataFrame. A row
            of a batch that has no draws gets 0 to ln k, and the status "no_draws".
        delta: The risk, in (0, 1]. It broadcasts against (...).
        unseen: How many more symbols are possible than the counts list. A tally needs it, even
            if it is 0.
        anytime: Whether to hold at every N at once, so that you may look after each draw and
            stop when you like. The number of symbols must not change between looks.
        horizon: With `anytime`, the N at which to be tightest. It is no limit. Keep it and δ the
            same at every look.

    Returns:
        A `QuantityResult`, with `lower`, `upper` and the plug-in `estimate`, in nats.

    Raises:
        ValueError: On bad input, naming the cause and the row.

    Example:
        >>> import jaxbound as jb
        >>> found = jb.entropy_interval([5000, 3000, 1500, 500], 0.05)
        >>> print(f"{found.lower:.2f} {found.estimate:.2f} {found.upper:.2f}")
        1.13 1.14 1.16
    """
    seen = _data.with_unseen(_data.named_counts(counts), unseen)
    columns = {"delta": _data.checked_delta(delta)}
    shape, draws, (risks,) = _data.broadcast_rows(seen.values, columns, "the counts")
    ends_of = functools.partial(entropy_ends, looks=checked_looks(anytime, horizon))
    return quantity_result(ends_of, [draws, risks], draws.sum(axis=1) > 0, log_size(seen.k), shape)


def divergence_interval(
    counts: BySymbol,
    q: BySymbol,
    delta: ArrayLike,
    kind: str = "kl",
    *,
    unseen: int | None = None,
    normalize: bool = False,
    anytime: bool = False,
    horizon: float | None = None,
) -> QuantityResult:
    """Bound how far an unknown w is from a given pmf q, from the counts of i.i.d. draws from w.

    The interval holds the divergence with a probability of at least 1 − δ. N and q must be fixed
    before the counts are seen. Every possible symbol must be in the counts, in q or in `unseen`.

    Args:
        counts: Whole numbers of shape (..., k), or a dict, Counter, Series or DataFrame. A row
            of a batch that has no draws gets the widest interval, and the status "no_draws".
        q: Counts, probabilities or percentages, which broadcast against the counts. Where both
            name their symbols they are matched by name. One that only q names is unseen, and one
            that only the counts name has a weight of 0.
        delta: The risk, in (0, 1]. It broadcasts against (...).
        kind: "kl" for D(w‖q) in nats, or "tv" for the total variation ½·Σ|w_y − q_y|. If q has a
            weight of 0, no sample rules out an infinite D, so `upper` is infinite. So is `lower`,
            if that symbol was seen.
        unseen: How many more symbols are possible than either side lists. q gives them no weight.
            A tally needs it, even if it is 0.
        normalize: Accept a q with any sum.
        anytime: Whether to hold at every N at once, so that you may look after each draw and
            stop when you like. q and the symbols must not change between looks.
        horizon: With `anytime`, the N at which to be tightest. It is no limit. Keep it and δ the
            same at every look.

    Returns:
        A `QuantityResult`, with `lower`, `upper` and the plug-in `estimate`.

    Raises:
        ValueError: On bad input, naming the cause and the row.

    Example:
        >>> import jaxbound as jb
        >>> found = jb.divergence_interval([5000, 3000, 1500, 500], [1, 1, 1, 1], 0.05, kind="tv")
        >>> print(f"{found.lower:.2f} {found.estimate:.2f} {found.upper:.2f}")
        0.29 0.30 0.31
    """
    if not (isinstance(kind, str) and kind in _KINDS):
        raise InputError(f"kind must be one of {', '.join(_KINDS)}, not {kind!r}")
    ends, largest = _KINDS[kind]
    ends_of = functools.partial(ends, looks=checked_looks(anytime, horizon))
    sides = aligned(_data.named_counts(counts), _data.named_pmf(q, normalize))
    seen = _data.with_unseen(sides[0], unseen)
    given = _data.with_unseen(sides[1], unseen or 0)
    columns = {"q": np.empty(given.values.shape[:-1]), "delta": _data.checked_delta(delta)}
    shape, draws, (_, risks) = _data.broadcast_rows(seen.values, columns, "the counts")
    weights = np.broadcast_to(given.values, (*shape, given.k)).reshape(draws.shape)
    columns_by_row = [draws, risks, weights]
    return quantity_result(ends_of, columns_by_row, draws.sum(axis=1) > 0, largest(weights), shape)
