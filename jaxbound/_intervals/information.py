"""An interval for the mutual information of a channel at given inputs, or of a sample of pairs.

docs/proofs/intervals.md has the proofs.
"""

from __future__ import annotations

import functools
from collections.abc import Sequence

import numpy as np

from jaxbound import _data
from jaxbound._core.numerics import ArrayLike, BySymbol, Counts, Flags, Floats, margins
from jaxbound._data.tables import checked_table, with_inputs
from jaxbound._intervals.batch import Ends, log_size, quantity_result
from jaxbound._intervals.blahut import information, output_pmf
from jaxbound._intervals.halfspaces import Halfspace, least_blend, log_pmf, plug_in
from jaxbound._intervals.results import QuantityResult
from jaxbound._intervals.risks import (
    Risks,
    channel_ball,
    growing_channel_balls,
    sample_ball,
    sample_threshold,
)
from jaxbound._intervals.sums.ball import Ball
from jaxbound._intervals.sums.largest import largest, largest_on_channel, sum_up
from jaxbound._intervals.sums.terms import Curve
from jaxbound._radius.anytime import Looks, checked_looks

_ROUNDS = 3
# Of ξ: the mass that keeps a test channel positive.
_FLOOR = 1e-4
# The outputs' pmf could lose its digits to underflow with a rarer input than this.
_RAREST_INPUT = 1e-100
# The ball alone is the narrower with fewer cells of pairs, or a smaller N × degrees of freedom.
_FEWEST_CELLS, _LEAST_EVIDENCE = 6, 5000


def information_interval(
    table: BySymbol,
    delta: ArrayLike,
    inputs: BySymbol | None = None,
    *,
    unseen: int | None = None,
    normalize: bool = False,
    anytime: bool = False,
    horizon: float | None = None,
) -> QuantityResult:
    """Bound the mutual information I(X; Y), from a table that counts each x with each y.

    The interval holds I with a probability of at least 1 − δ. With no `inputs`, the table is one
    sample of i.i.d. pairs, of a size that was fixed in advance. With `inputs`, each row is a sample
    of a channel's outputs for one input. The row totals and `inputs` must then not depend on
    those outputs. Every possible x needs a row, and every possible y a column or a place in
    `unseen`.

    Args:
        table: Whole numbers of shape (..., inputs, outputs), a pandas frame, a dict of dicts, or a
            tally of pairs. A row may be all 0. A table of a batch that has no draws gets the widest
            interval, and the status "no_draws".
        delta: The risk, in (0, 1]. It broadcasts against (...).
        inputs: The pmf of X, as counts, probabilities or percentages of shape (..., inputs). Where
            it and the table both name the inputs they are matched by name, and one that the table
            lacks was never sent.
        unseen: How many more outputs are possible than the table has columns. A tally of pairs
            needs it, even if it is 0.
        normalize: Accept `inputs` with any sum.
        anytime: Whether to hold at every size of the table at once, so that you may look after
            each draw and stop when you like. A channel's inputs may then depend on its outputs.
            The table's rows and columns must not change between looks.
        horizon: With `anytime`, the number of pairs, or of draws in a channel's row, at which
            to be tightest. It is no limit. Keep it and δ the same at every look.

    Returns:
        A `QuantityResult`, with `lower`, `upper` and the plug-in `estimate`, in nats. The estimate
        leaves out the inputs that were never sent.

    Raises:
        ValueError: On bad input, naming the cause and the row.

    Example:
        >>> import jaxbound as jb
        >>> found = jb.information_interval([[4500, 500], [500, 4500]], 0.05, inputs=[0.5, 0.5])
        >>> print(f"{found.lower:.2f} {found.estimate:.2f} {found.upper:.2f}")
        0.35 0.37 0.39
    """
    counts, looks = checked_table(table, unseen), checked_looks(anytime, horizon)
    answer = functools.partial(quantity_result, of="information", looks=looks, names=counts.rows)
    if inputs is None:
        shape, tables, risks = broadcast_tables(counts.values, delta)
        drawn, most = tables.sum(axis=(1, 2)) > 0, log_size(min(tables.shape[1:]))
        return answer(_pairs_ends, [tables, risks], drawn, most, shape)

    cells, weights = with_inputs(counts, inputs, normalize)
    shape, tables, risks = broadcast_tables(cells, delta, inputs=np.empty(weights.shape[:-1]))
    weights = np.broadcast_to(weights, (*shape, weights.shape[-1])).reshape(tables.shape[:2])
    drawn = np.any(tables.any(axis=2) & (weights > 0), axis=1)
    most = np.minimum(_largest_information(weights), log_size(tables.shape[2]))
    return answer(_channel_ends, [tables, risks, weights], drawn, most, shape)


def broadcast_tables(
    counts: Floats, delta: ArrayLike, **others: Floats
) -> tuple[tuple[int, ...], Floats, Floats]:
    """Return the batch's shape, and a table and a δ for each of its problems."""
    *batch, rows, columns = counts.shape
    flat = counts.reshape(*batch, rows * columns)
    given = {"delta": _data.checked_delta(delta), **others}
    shape, cells, (risks, *_) = _data.broadcast_rows(flat, given, "the tables")
    return shape, cells.reshape(-1, rows, columns), risks


def _channel_ends(table: Floats, delta: Floats, inputs: Floats, looks: Looks | None) -> Ends:
    """Bound I where each row is a sample of its own, and the inputs' pmf is given."""
    weights, used = inputs / inputs.sum(axis=1, keepdims=True), inputs > 0
    table = table * used[..., None]
    n = table.sum(axis=-1)
    # A halfspace needs draws from every input that is used.
    sampled = np.all(~used | ((n > 0) & (weights > _RAREST_INPUT)), axis=1)
    risks = Risks.split(delta, sampled & suits_halfspaces(n, table.shape[2]), looks)
    if looks is None:
        ball, apart = channel_ball(table, risks.ball), None
    else:
        ball, apart = growing_channel_balls(table, delta, looks)

    # An input that was never sent may give any output.
    rows = np.where(n[..., None] > 0, ball.p, 1 / table.shape[2])
    log_q = smoothed(output_pmf(weights, rows), ball.largest_mean_divergence(weights))
    nearest = rows
    for _ in range(_ROUNDS):
        nearest = least_informative(ball, weights, nearest, apart)
    curve = Curve.on(ball, entropic=weights[..., None], log_reference=log_q)
    upper = largest_on_channel(curve, ball, apart).bound
    lower, estimate = channel_lower(ball, weights, nearest, apart), information(inputs, ball.p)

    def by_halfspaces(at: Counts) -> tuple[Floats, Floats]:
        some, known = ball.some(at), (lower[at], upper[at])
        marginals = [(some.mixed(table[at], weights[at]), log_q[at])]
        return _by_halfspaces(some, weights[at], log_q[at], risks.level[at], marginals, known)

    return Ends(lower, upper, estimate, ball.t, risks.ball).narrow(risks.level, by_halfspaces)


def _pairs_ends(table: Floats, delta: Floats, looks: Looks | None) -> Ends:
    """Bound I from pairs. The joint pmf has a ball, and with halfspaces so has each marginal."""
    # The lower end pays for one marginal, so let that be the shorter.
    table = table if table.shape[1] <= table.shape[2] else table.swapaxes(1, 2)
    count, cells, n = len(table), table[0].size, table.sum(axis=(1, 2))
    worthwhile = (cells >= _FEWEST_CELLS) & suits_halfspaces(n[:, None], cells)
    risks = Risks.split(delta, worthwhile, looks, balls=3)
    ball, whole = sample_ball(table.reshape(count, cells), risks.ball, looks), np.ones((count, 1))

    def marginal(counts: Floats) -> tuple[Ball, Floats]:
        own = np.where(risks.level < np.inf, sample_threshold(counts, risks.ball, looks), np.inf)
        around = Ball.around(counts[:, None], np.minimum(own, ball.t))
        return around, smoothed(around.p, around.t / n)

    def product(log_rows: Floats, log_columns: Floats) -> Floats:
        return (log_rows.swapaxes(1, 2) + log_columns).reshape(count, 1, cells)

    rows, log_rows = marginal(table.sum(axis=2))
    columns, log_columns = marginal(table.sum(axis=1))
    log_r = product(log_rows, log_columns)
    upper = largest(Curve.on(ball, entropic=1, log_reference=log_r), ball).bound

    log_near = log_r
    for _ in range(_ROUNDS):
        w = largest(Curve.on(ball, entropic=-1, log_reference=log_near), ball).w
        nearest = _positive(w, ball.t / n).reshape(table.shape)
        log_near = product(*(log_pmf(nearest.sum(axis=a))[:, None] for a in (2, 1)))
    # I ≥ Σ w·ln(Q(x|y)/Q(x)) − D(w_X‖Q), for any Q.
    scores = np.log(nearest / nearest.sum(axis=1, keepdims=True)) - log_rows.swapaxes(1, 2)
    below = largest(Curve.on(ball, linear=-scores.reshape(count, 1, cells)), ball).bound
    astray = largest(Curve.on(rows, entropic=1, log_reference=log_rows), rows).bound
    lower = -sum_up(ball, below, astray, ball.error)

    def by_halfspaces(at: Counts) -> tuple[Floats, Floats]:
        marginals = [(rows.some(at), log_rows[at]), (columns.some(at), log_columns[at])]
        known = lower[at], upper[at]
        return _by_halfspaces(
            ball.some(at), whole[at], log_r[at], risks.level[at], marginals, known
        )

    totals = table.sum(axis=2)
    estimate = information(totals / n[:, None], table / np.maximum(totals, 1)[..., None])
    spent = np.where(risks.level < np.inf, 3 * risks.ball, risks.ball)
    return Ends(lower, upper, estimate, ball.t, spent).narrow(risks.level, by_halfspaces)


def suits_halfspaces(n: Floats, symbols: int) -> Flags:
    """Say whether halfspaces are worth their risk. Only the rows' totals may decide that."""
    return n.sum(axis=1) * np.count_nonzero(n, axis=1) * (symbols - 1) >= _LEAST_EVIDENCE


def _largest_information(inputs: Floats) -> Floats:
    """Return the entropy of the inputs, rounded up."""
    entropy = -np.sum(inputs / inputs.sum(axis=1, keepdims=True) * log_pmf(inputs), axis=1)
    is_certain = np.count_nonzero(inputs, axis=1) == 1
    return np.where(is_certain, entropy, entropy + margins.HARDENING_MARGIN)


def smoothed(pmf: Floats, xi: Floats) -> Floats:
    """Return the logarithm of a positive pmf near this one. The ball can move a mass of about ξ."""
    return log_pmf(pmf + np.maximum(xi, 1e-30)[:, None, None] / pmf.shape[-1])


def least_informative(ball: Ball, weights: Floats, rows: Floats, apart: Ball | None) -> Floats:
    """Step towards the channel of the ball with the least I, which is the least Σ p_x·D(w_x‖q)."""
    xi = ball.largest_mean_divergence(weights)
    log_q = smoothed(output_pmf(weights, rows), _FLOOR * xi)
    curve = Curve.on(ball, entropic=-weights[..., None], log_reference=log_q)
    w = largest_on_channel(curve, ball, apart).w
    w = np.where(weights[..., None] > 0, w, ball.p)
    w = _positive(np.where(ball.n[..., None] > 0, w, np.exp(log_q)), xi)
    return w / w.sum(axis=-1, keepdims=True)


def channel_lower(ball: Ball, weights: Floats, nearest: Floats, apart: Ball | None) -> Floats:
    """Bound I by Σ p_x·w_x(y)·ln(Q(x|y)/p_x), where Q is the posterior of a positive channel."""
    scores = weights[..., None] * np.log(nearest / output_pmf(weights, nearest))
    below = largest_on_channel(Curve.on(ball, linear=-scores), ball, apart).bound
    return -sum_up(ball, below, ball.error)


def _positive(w: Floats, xi: Floats) -> Floats:
    return w + _FLOOR * np.clip(xi, 1e-30, 1.0)[:, None, None] / w.shape[-1]


def _by_halfspaces(
    ball: Ball,
    weights: Floats,
    log_r: Floats,
    level: Floats,
    marginals: Sequence[tuple[Ball, Floats]],
    known: tuple[Floats, Floats],
) -> tuple[Floats, Floats]:
    """Bound I on each side by a halfspace of the information density, and improve on `known`.

    Hölder's inequality splits that density into ln(w/r) and a term for each marginal.
    A channel has one marginal, whose D(p‖w) is at most that of the rows. Pairs have two.
    """
    centre, error = plug_in(ball, weights, log_r)
    are_pairs = len(marginals) == 2
    fall, rise, astray = [ball.largest_mean_divergence(weights)], [], []
    for each, log_q in marginals:
        whole = np.ones(each.n.shape)
        offset, offset_error = plug_in(each, whole, log_q)
        centre, error = centre - offset, error + offset_error
        skew = largest(Curve.on(each, entropic=1, log_reference=log_q), each, 1.0).bound
        spread = largest(Curve.on(each, spread=1, tilt=1, log_reference=log_q), each).bound
        xi = each.largest_mean_divergence(whole)
        fall += [skew]
        rise += [spread, xi] if are_pairs else [spread]
        astray += [skew, xi]
    falls = Halfspace(
        weights=weights,
        log_reference=log_r,
        level=level,
        offset=sum_up(ball, -centre, error, *fall),
        ball_offset=sum_up(ball, *astray),
        penalty=np.zeros(weights.shape),
        known=-np.maximum(known[0], 0.0),
    )
    rises = falls._replace(
        offset=sum_up(ball, centre, error, *rise),
        ball_offset=np.zeros(level.shape),
        penalty=weights if are_pairs else np.zeros(weights.shape),
        known=known[1],
    )
    lower = -least_blend(ball, falls, 1, len(marginals))
    return lower, least_blend(ball, rises, -1, len(marginals))
