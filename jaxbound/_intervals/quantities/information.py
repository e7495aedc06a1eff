"""The mutual information of a channel at given inputs, or of a sample of pairs."""

from collections.abc import Sequence

import numpy as np

from jaxbound._core.numerics import Counts, Flags, Floats, margins
from jaxbound._intervals.quantities.blahut import information, output_pmf
from jaxbound._intervals.quantities.chernoff import Halfspace, least_blend, plug_in
from jaxbound._intervals.quantities.divergence import log_pmf
from jaxbound._intervals.quantities.ends import Ends
from jaxbound._intervals.quantities.risks import (
    Risks,
    channel_ball,
    growing_channel_balls,
    sample_ball,
    sample_threshold,
)
from jaxbound._intervals.quantities.sums import largest, largest_on_channel, sum_up
from jaxbound._intervals.sums.ball import Ball
from jaxbound._intervals.sums.terms import Curve
from jaxbound._radius.anytime import Looks

_ROUNDS = 3
# Of ξ: the mass that keeps a test channel positive.
_FLOOR = 1e-4
# The outputs' pmf could lose its digits to underflow with a rarer input than this.
_RAREST_INPUT = 1e-100
# The ball alone is the narrower with fewer cells of pairs, or a smaller N × degrees of freedom.
_FEWEST_CELLS, _LEAST_EVIDENCE = 6, 5000


def channel_ends(table: Floats, delta: Floats, inputs: Floats, looks: Looks | None) -> Ends:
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
        some, given = ball.some(at), (weights[at], log_q[at], risks.level[at])
        outputs = some.mixed(table[at], weights[at])
        return _by_halfspaces(some, *given, [(outputs, log_q[at])], (lower[at], upper[at]))

    return Ends(lower, upper, estimate, ball.t, risks.ball).narrow(risks.level, by_halfspaces)


def pairs_ends(table: Floats, delta: Floats, looks: Looks | None) -> Ends:
    """The joint pmf has a ball, and so has each marginal where there are halfspaces."""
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

    marginals = (rows, log_rows), (_, log_columns) = [marginal(table.sum(axis=a)) for a in (2, 1)]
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
        some = [(each.some(at), log_q[at]) for each, log_q in marginals]
        given = whole[at], log_r[at], risks.level[at]
        return _by_halfspaces(ball.some(at), *given, some, (lower[at], upper[at]))

    totals = table.sum(axis=2)
    estimate = information(totals / n[:, None], table / np.maximum(totals, 1)[..., None])
    spent = np.where(risks.level < np.inf, 3 * risks.ball, risks.ball)
    return Ends(lower, upper, estimate, ball.t, spent).narrow(risks.level, by_halfspaces)


def suits_halfspaces(n: Floats, symbols: int) -> Flags:
    """Decide from each row's total alone."""
    return n.sum(axis=1) * np.count_nonzero(n, axis=1) * (symbols - 1) >= _LEAST_EVIDENCE


def largest_information(inputs: Floats) -> Floats:
    """Return the entropy of the inputs, rounded up."""
    entropy = -np.sum(inputs / inputs.sum(axis=1, keepdims=True) * log_pmf(inputs), axis=1)
    return entropy + (np.count_nonzero(inputs, axis=1) > 1) * margins.HARDENING_MARGIN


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
    """Hölder's inequality parts the information density into ln(w/r) and a term for each marginal.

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
        rise += [spread, are_pairs * xi]
        astray += [skew, xi]
    falls = Halfspace(
        weights,
        log_r,
        level,
        offset=sum_up(ball, -centre, error, *fall),
        ball_offset=sum_up(ball, *astray),
        penalty=np.zeros(weights.shape),
        known=-np.maximum(known[0], 0.0),
    )
    rises = falls._replace(
        offset=sum_up(ball, centre, error, *rise),
        ball_offset=np.zeros(level.shape),
        penalty=are_pairs * weights,
        known=known[1],
    )
    lower = -least_blend(ball, falls, 1, len(marginals))
    return lower, least_blend(ball, rises, -1, len(marginals))
