"""An interval for a channel's capacity.

Its lower end is the information of some inputs that suit the counts, and its upper end comes from
redundancy.py. docs/proofs/intervals.md has the proofs.
"""

from __future__ import annotations

import numpy as np

from jaxbound._core.limits import MIN_DELTA
from jaxbound._core.numerics import ArrayLike, BySymbol, Counts, Floats
from jaxbound._data.tables import checked_table
from jaxbound._intervals import blahut
from jaxbound._intervals.batch import Ends, log_size, quantity_result
from jaxbound._intervals.information import (
    broadcast_tables,
    channel_lower,
    least_informative,
    smoothed,
    suits_halfspaces,
)
from jaxbound._intervals.redundancy import Channel, by_ball, by_halfspace
from jaxbound._intervals.results import QuantityResult
from jaxbound._intervals.risks import (
    Risks,
    channel_ball,
    growing_channel_balls,
    sample_threshold,
)
from jaxbound._intervals.sums.ball import Ball
from jaxbound._intervals.sums.largest import sum_up
from jaxbound._radius.anytime import Looks, checked_looks

_ROUNDS = 4
# Inputs that reach a positive capacity have no probability above 1 − 1/e.
_LARGEST_INPUT = 0.63213
# With fewer inputs, a ball for each costs more risk than it is worth.
_FEWEST_APART = 3


def capacity_interval(
    table: BySymbol,
    delta: ArrayLike,
    *,
    unseen: int | None = None,
    anytime: bool = False,
    horizon: float | None = None,
) -> QuantityResult:
    """Bound a channel's capacity, from a table that counts the outputs for each of its inputs.

    The interval holds the capacity with a probability of at least 1 − δ. The row totals must not
    depend on the outputs. They may be fixed in advance, or come from inputs that were drawn at
    random. Every input needs a row, and every possible output a column or a place in `unseen`.

    Args:
        table: Counts in any form that `information_interval` takes. An input that was
            never sent has a row of 0, and raises the upper end. A table of a batch that has no
            draws gets the widest interval, and the status "no_draws".
        delta: The risk, in (0, 1]. It broadcasts against (...).
        unseen: How many more outputs are possible than the table has columns. A tally of pairs
            needs it, even if it is 0.
        anytime: Whether to hold at every size of the table at once, so that you may look after
            each draw and stop when you like. The inputs may then depend on past outputs.
            The table's rows and columns must not change between looks.
        horizon: With `anytime`, the number of draws in a row at which to be tightest.
            It is no limit. Keep it and δ the same at every look.

    Returns:
        A `QuantityResult`, with `lower`, `upper` and the plug-in `estimate`, in nats for each use
        of the channel. Its `inputs` is a pmf on the rows that reaches `lower`.

    Raises:
        ValueError: On bad input, naming the cause and the row.

    Example:
        >>> import jaxbound as jb
        >>> found = jb.capacity_interval([[4500, 500], [500, 4500]], 0.05)
        >>> print(f"{found.lower:.2f} {found.estimate:.2f} {found.upper:.2f}", found.inputs)
        0.34 0.37 0.39 [0.5 0.5]
    """
    counts, looks = checked_table(table, unseen), checked_looks(anytime, horizon)
    shape, tables, risks = broadcast_tables(counts.values, delta)
    drawn, most = tables.sum(axis=(1, 2)) > 0, log_size(min(tables.shape[1:]))
    uniform = np.full(tables.shape[:2], 1 / tables.shape[1])
    rows = [tables, risks], drawn, most, shape, uniform
    return quantity_result(_capacity_ends, *rows, of="capacity", looks=looks, names=counts.rows)


def _capacity_ends(table: Floats, delta: Floats, looks: Looks | None) -> Ends:
    n = table.sum(axis=-1)
    count = np.count_nonzero(n, axis=1)
    # The lower end has no halfspace, so the balls keep more of the risk.
    risks = Risks.split(delta, suits_halfspaces(n, table.shape[2]), looks, sides=1, share=0.5)
    if looks is None:
        ball, rows = _balls(table, risks.ball)
    else:
        ball, rows = growing_channel_balls(table, delta, looks)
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

    # A row may spend all of the joint t, unless it has a risk of its own.
    rows, own = table.reshape(-1, table.shape[2]), (sent & apart[:, None]).ravel()
    t, risks = ball.t.repeat(table.shape[1]), each_risk.repeat(table.shape[1])
    if own.any():
        t[own] = np.minimum(t[own], sample_threshold(rows[own], risks[own], None))
    return ball, Ball.around(rows[:, None], t)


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
        if done > 0:
            inputs = inputs + (blahut.best_inputs(nearest, ball) - inputs) / (done + 3)
        nearest = least_informative(ball, inputs, nearest, apart)
        bound = channel_lower(ball, inputs, nearest, apart)
        lower, kept = np.maximum(lower, bound), np.where((bound > lower)[:, None], inputs, kept)
    return lower, kept
