"""Intervals for the entropy of an unknown w, and for its divergence from q.

Both rest on K(w) = Σ w·ln(w/r), which is D(w‖q) at r = q, and minus the entropy at r = 1.
docs/proofs/intervals.md has the proofs.
"""

from __future__ import annotations

import numpy as np

from jaxbound import _data
from jaxbound._core.errors import InputError
from jaxbound._core.numerics import ArrayLike, BySymbol, Counts, Flags, Floats, margins
from jaxbound._data.matching import aligned
from jaxbound._intervals.batch import Ends, log_size, quantity_result
from jaxbound._intervals.distance import largest_tv, tv_ends
from jaxbound._intervals.halfspaces import Halfspace, least_blend, log_pmf, plug_in
from jaxbound._intervals.results import QuantityResult
from jaxbound._intervals.risks import Risks, sample_ball
from jaxbound._intervals.sums.largest import largest, sum_up
from jaxbound._intervals.sums.terms import Curve
from jaxbound._radius.anytime import Looks, checked_looks

# With fewer, the ball alone is the narrower.
_FEWEST_SYMBOLS = 4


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
    looks = checked_looks(anytime, horizon)
    rows = [draws, risks], draws.sum(axis=1) > 0, log_size(seen.k), shape
    return quantity_result(_entropy_ends, *rows, of="entropy", looks=looks)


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
    if not isinstance(kind, str) or kind not in ("kl", "tv"):
        raise InputError(f"kind must be one of kl, tv, not {kind!r}")
    ends, largest_value = (_kl_ends, _largest_kl) if kind == "kl" else (tv_ends, largest_tv)
    looks = checked_looks(anytime, horizon)
    sides = aligned(_data.named_counts(counts), _data.named_pmf(q, normalize))
    seen = _data.with_unseen(sides[0], unseen)
    given = _data.with_unseen(sides[1], unseen or 0)
    columns = {"q": np.empty(given.values.shape[:-1]), "delta": _data.checked_delta(delta)}
    shape, draws, (_, risks) = _data.broadcast_rows(seen.values, columns, "the counts")
    weights = np.broadcast_to(given.values, (*shape, given.k)).reshape(draws.shape)
    drawn, most = draws.sum(axis=1) > 0, largest_value(weights)
    return quantity_result(ends, [draws, risks, weights], drawn, most, shape, of=kind, looks=looks)


def _entropy_ends(counts: Floats, delta: Floats, looks: Looks | None) -> Ends:
    risks = Risks.split(delta, counts.shape[1] >= _FEWEST_SYMBOLS, looks)
    negated = _ends(counts, np.zeros(counts.shape), None, risks, looks)
    return negated._replace(lower=-negated.upper, upper=-negated.lower, estimate=-negated.estimate)


def _kl_ends(counts: Floats, delta: Floats, q: Floats, looks: Looks | None) -> Ends:
    """Where q has a zero, D is either infinite or that of a w on q's own symbols."""
    possible = q > 0
    bounded, ruled_out = possible.all(axis=1), np.any((counts > 0) & ~possible, axis=1)
    risks = Risks.split(
        delta, possible.sum(axis=1) >= _FEWEST_SYMBOLS, looks, sides=np.where(bounded, 2, 1)
    )
    # A row that is ruled out has its answer, and only needs some counts to work on.
    counts = np.where(ruled_out[:, None], possible, counts)
    ends = _ends(counts, log_pmf(q), possible, risks, looks)
    lower, estimate = (np.where(ruled_out, np.inf, each) for each in (ends.lower, ends.estimate))
    upper, t = np.where(bounded, ends.upper, np.inf), np.where(ruled_out, np.inf, ends.t)
    return Ends(lower, upper, estimate, t, ends.ball_delta)


def _largest_kl(q: Floats) -> Floats:
    """Return ln(1/min q), rounded up."""
    margin = margins.HARDENING_MARGIN if q.shape[1] > 1 else 0.0
    return np.where(q.all(axis=1), margin - log_pmf(q).min(axis=1), np.inf)


def _ends(
    counts: Floats, log_reference: Floats, possible: Flags | None, risks: Risks, looks: Looks | None
) -> Ends:
    """Bound K(w) over the ball, and then by a halfspace on each side."""
    ball, log_r = sample_ball(counts, risks.ball, looks, possible), log_reference[:, None]
    whole = np.ones(ball.n.shape)
    estimate, error = plug_in(ball, whole, log_r)
    below, above = (
        largest(Curve.on(ball, entropic=sign, log_reference=log_r), ball).bound for sign in (-1, 1)
    )

    def by_halfspaces(at: Counts) -> tuple[Floats, Floats]:
        some, one = ball.some(at), whole[at]
        falls = Halfspace(
            weights=one,
            log_reference=log_r[at],
            level=risks.level[at],
            offset=sum_up(some, -estimate[at], error[at], some.largest_mean_divergence(one)),
            ball_offset=np.zeros(len(at)),
            penalty=np.zeros(one.shape),
            known=below[at],
        )
        offset = sum_up(some, estimate[at], error[at])
        rises = falls._replace(offset=offset, penalty=one, known=above[at])
        return -least_blend(some, falls, 1), least_blend(some, rises, -1)

    return Ends(-below, above, estimate, ball.t, risks.ball).narrow(risks.level, by_halfspaces)
