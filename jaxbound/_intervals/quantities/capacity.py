"""A channel's capacity. Its lower end is the information of some inputs that suit the counts."""

import numpy as np

from jaxbound._core.limits import MIN_DELTA
from jaxbound._core.numerics import Counts, Flags, Floats
from jaxbound._intervals.quantities import blahut
from jaxbound._intervals.quantities.ends import Ends
from jaxbound._intervals.quantities.information import (
    channel_lower,
    least_informative,
    smoothed,
    suits_halfspaces,
)
from jaxbound._intervals.quantities.redundancy import Channel, by_ball, by_halfspace
from jaxbound._intervals.quantities.risks import (
    Risks,
    channel_ball,
    growing_channel_balls,
    sample_threshold,
)
from jaxbound._intervals.quantities.sums import sum_up
from jaxbound._intervals.sums.ball import Ball
from jaxbound._radius.anytime import Looks

_ROUNDS = 4
# Inputs that reach a positive capacity have no probability above 1 − 1/e.
_LARGEST_INPUT = 0.63213
# With fewer inputs, a ball for each costs more risk than it is worth.
_FEWEST_APART = 3


def capacity_ends(table: Floats, delta: Floats, looks: Looks | None) -> Ends:
    n = table.sum(axis=-1)
    count = np.count_nonzero(n, axis=1)
    # The lower end has no halfspace, so the balls keep more of the risk.
    risks = Risks.split(delta, suits_halfspaces(n, table.shape[2]), looks, sides=1, share=0.5)
    ball, rows = (
        _balls(table, risks.ball) if looks is None else growing_channel_balls(table, delta, looks)
    )
    best = blahut.best_inputs(ball.p, ball, exactly=True)
    # A row's own ball gives its symbols shorter intervals.
    ball = ball._replace(lo=rows.lo.reshape(table.shape), hi=rows.hi.reshape(table.shape))
    lower, inputs = _lower(ball, rows.t.reshape(n.shape), best, None if looks is None else rows)

    # D(w_x‖q) ≤ ln(1/p_x), and it is the capacity wherever p_x is positive.
    cap = np.minimum(_LARGEST_INPUT, np.exp(-lower) * (1 + ball.error))
    channel = Channel(ball, rows, cap)
    upper, plan = by_ball(channel, best)

    def halfspace(at: Counts) -> tuple[Floats, Floats]:
        return lower[at], by_halfspace(channel.some(at), plan.some(at), risks.level[at], upper[at])

    ends = Ends(lower, upper, blahut.information(best, ball.p), ball.t, risks.ball, inputs)
    of_sent = np.where(count > 1, ends.narrow(risks.level, halfspace).upper, 0.0)
    # Each input that was never sent adds at most 1 to exp(C).
    with np.errstate(divide="ignore"):
        upper = np.logaddexp(of_sent, np.log(table.shape[1] - count))
    return ends._replace(upper=sum_up(ball, upper))


def _balls(table: Floats, risk: Floats) -> tuple[Ball, Ball]:
    """Return the joint ball for one look, and a ball for each row."""
    sent = table.any(axis=-1)
    count = sent.sum(axis=1)
    each_risk = risk / 2 / count
    apart = (count >= _FEWEST_APART) & (each_risk >= MIN_DELTA)
    ball = channel_ball(table, np.where(apart, risk / 2, risk))
    return ball, _row_balls(table, ball, sent & apart[:, None], each_risk)


def _row_balls(table: Floats, ball: Ball, has_own: Flags, risk: Floats) -> Ball:
    """Make a problem of each row. It may spend all of the joint t, unless it has its own."""
    rows, at = table.reshape(-1, table.shape[2]), has_own.ravel()
    t, risks = (each.repeat(table.shape[1]) for each in (ball.t, risk))
    if at.any():
        t[at] = np.minimum(t[at], sample_threshold(rows[at], risks[at], None))
    return Ball.around(rows[:, None], t)


def _lower(ball: Ball, row_t: Floats, best: Floats, apart: Ball | None) -> tuple[Floats, Floats]:
    """Return a bound on the information of some inputs, and those. They favour well-known rows."""
    n, t = np.maximum(ball.n, 1), ball.t[:, None]
    log_q = smoothed(blahut.output_pmf(best, ball.p), ball.largest_mean_divergence(best))
    noise = (blahut.variances(ball.p, log_q) + row_t / (row_t + n)) / n

    def first_order_slopes(inputs: Floats) -> Floats:
        joint = inputs * noise * np.sqrt(2 * t / np.sum(inputs**2 * noise, axis=1, keepdims=True))
        return np.minimum(joint, np.sqrt(2 * row_t * noise))

    inputs = blahut.best_inputs(ball.p, ball, first_order_slopes)
    # The model may prefer one input alone, where nothing is lost or gained.
    inputs = np.where(inputs.max(axis=1, keepdims=True) > 0.9, best, inputs)
    lower, kept, nearest = np.zeros(len(best)), best, ball.p
    for done in range(_ROUNDS):
        if done:
            inputs = inputs + (blahut.best_inputs(nearest, ball) - inputs) / (done + 3)
        nearest = least_informative(ball, inputs, nearest, apart)
        bound = channel_lower(ball, inputs, nearest, apart)
        lower, kept = np.maximum(lower, bound), np.where((bound > lower)[:, None], inputs, kept)
    return lower, kept
