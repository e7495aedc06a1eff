"""The upper end of a capacity, which is at most the largest D(w_x‖q) for any q."""

from typing import NamedTuple

import numpy as np

from jaxbound._core.numerics import Counts, Floats, margins
from jaxbound._intervals import blahut
from jaxbound._intervals.halfspaces import MOST_TILT, blended_curve, plug_in
from jaxbound._intervals.information import smoothed
from jaxbound._intervals.sums.ball import Ball, psi
from jaxbound._intervals.sums.largest import largest, sum_up
from jaxbound._intervals.sums.terms import Curve

_BALL_ROUNDS, _HALFSPACE_ROUNDS = 4, 3
# Stands in for a failed bound, in the search.
_LARGEST_RISE = 1e3
_HOLDER_POWERS = np.geomspace(1e-5, 1, 41)


class Channel(NamedTuple):
    """What is known of each channel of a batch.

    Attributes:
        rows: A ball for each row of each channel in turn.
        cap: No input that reaches the capacity has a larger probability.
    """

    ball: Ball
    rows: Ball
    cap: Floats

    def some(self, at: Counts) -> "Channel":
        rows = np.arange(self.ball.n.size).reshape(self.ball.n.shape)[at].ravel()
        return Channel(self.ball.some(at), self.rows.some(rows), self.cap[at])

    def by_row(self, values: Floats) -> Floats:
        return values.repeat(self.ball.n.shape[1], axis=0)

    @property
    def per_draw(self) -> Floats:
        return self.cap[:, None] / np.where(self.ball.n > 0, self.ball.n, np.inf)


class Plan(NamedTuple):
    """An output pmf q, the price λ of each row's N·D, and the inputs that q was made from."""

    log_q: Floats
    price: Floats
    inputs: Floats

    def some(self, at: Counts) -> "Plan":
        return Plan(*(field[at] for field in self))


def by_ball(channel: Channel, inputs: Floats) -> tuple[Floats, Plan]:
    """Bound the capacity of the inputs that were sent. Also return where the search ended."""
    ball, allowed = channel.ball, channel.cap * channel.ball.t
    log_q = smoothed(blahut.output_pmf(inputs, ball.p), _movable(channel, inputs))
    plan, upper = Plan(log_q, np.zeros(len(inputs)), inputs), np.full(len(inputs), np.inf)
    for done in range(_BALL_ROUNDS):
        curve = Curve.on(ball, entropic=1, log_reference=plan.log_q)
        bounds, rows = _row_bounds(channel, plan, curve)
        upper = np.minimum(upper, _worst_row(ball, bounds))
        rises = np.clip(bounds - blahut.divergences(ball.p, plan.log_q), 0, _LARGEST_RISE)
        plan = _repriced(channel, _recentred(channel, plan, rows, bounds, 2 / (2 + done)), rows)
        if done == 0:
            # To first order, a row rises as the root of what it spends.
            spent = np.maximum(_spent(ball, plan, rows), allowed)
            price = np.sum(plan.inputs * rises, axis=1) / (2 * np.sqrt(spent * allowed))
            plan = plan._replace(price=np.where(spent > allowed, price, 0.0))
    return upper, plan


def by_halfspace(channel: Channel, plan: Plan, level: Floats, upper: Floats) -> Floats:
    """Bound the capacity by the halfspace of the true best inputs, whose outputs are near q."""
    ball, each, _ = channel
    least = np.full(len(level), np.inf)
    for done in range(_HALFSPACE_ROUNDS):
        theta, power, gamma = _exponents(channel, plan, level, upper)
        by_row = theta[:, None] * channel.per_draw * (1 + margins.EXP_MARGIN)
        tilts = by_row / (1 - by_row / power[:, None])
        trust = (1 - margins.EXP_MARGIN) / (1 + gamma)
        if done == 0:
            plan = plan._replace(price=plan.price * (1 - trust))
        curve = blended_curve(ball, np.ones(ball.n.shape), plan.log_q, -1, tilts, trust)
        over_ball, rows = _row_bounds(channel, plan, curve)
        centres = plug_in(each, np.ones(each.n.shape), channel.by_row(plan.log_q))
        fixed = sum_up(each, *centres, channel.by_row(level / theta)) * channel.by_row(trust)
        bounds = sum_up(each, fixed, over_ball.ravel()).reshape(ball.n.shape)
        least = np.minimum(least, _worst_row(ball, bounds))
        blended = rows + trust[:, None, None] * (ball.p - rows) * (ball.n[..., None] > 0)
        plan = _repriced(channel, _recentred(channel, plan, blended, bounds, 1.0), rows)
    return least


def _row_bounds(channel: Channel, plan: Plan, curve: Curve) -> tuple[Floats, Floats]:
    """Bound λ·cap·t + Σ f(w_x) − λ·N_x·D(p_x‖w_x) for each row. Also return its peak."""
    ball, each, cap = channel
    found = largest(curve.reshaped(each), each, each.n * channel.by_row(plan.price)[:, None])
    bounds = sum_up(each, found.bound, channel.by_row(plan.price * cap * ball.t))
    w = found.w.reshape(ball.base.shape)
    return bounds.reshape(ball.n.shape), w / w.sum(axis=-1, keepdims=True)


def _worst_row(ball: Ball, bounds: Floats) -> Floats:
    return np.max(bounds, axis=1, where=ball.n > 0, initial=0.0)


def _exponents(
    channel: Channel, plan: Plan, level: Floats, upper: Floats
) -> tuple[Floats, Floats, Floats]:
    """Choose θ and Hölder's power by a first-order model. Also return γ, which is a bound."""
    ball, each, cap = channel
    per_draw = channel.per_draw
    tops = (each.base * np.exp(each.hi) * (each.n[..., None] > 0)).reshape(ball.base.shape)
    tops = np.sort(tops, axis=1)
    most = cap[:, None] * tops[:, -1] + (1 - cap[:, None]) * tops[:, -2:-1].sum(axis=1)
    reach = np.maximum((np.log(most) - plan.log_q[:, 0]).max(axis=1), 0) + margins.HARDENING_MARGIN
    gammas = psi(np.outer(reach, _HOLDER_POWERS)) / np.outer(psi(-reach), _HOLDER_POWERS)

    variances = blahut.variances(ball.p, plan.log_q) + 2 * each.t.reshape(ball.n.shape) * per_draw
    noise, scarcest = np.sum(plan.inputs * variances * per_draw, axis=1), per_draw.max(axis=1)
    rises = np.sqrt(2 * level * noise)[:, None] + np.outer(level * scarcest, 1 / _HOLDER_POWERS)
    of_ball = np.minimum(upper - blahut.information(plan.inputs, ball.p), _LARGEST_RISE)
    choice = np.argmin((rises + gammas * of_ball[:, None]) / (1 + gammas), axis=1)
    power = _HOLDER_POWERS[choice]
    theta = 1 / (scarcest / power + np.maximum(np.sqrt(noise / (2 * level)), scarcest / MOST_TILT))
    return theta, power, gammas[np.arange(len(cap)), choice] * (1 + ball.error)


def _recentred(channel: Channel, plan: Plan, rows: Floats, bounds: Floats, step: float) -> Plan:
    """Move q towards where the rows' bounds are equal. Each changes with q as D(row‖q) does."""
    costs = np.where(np.isfinite(bounds), blahut.divergences(rows, plan.log_q) - bounds, 0.0)
    inputs = blahut.best_inputs(rows, channel.ball, lambda _: costs)
    q = step * blahut.output_pmf(inputs, rows) + (1 - step) * np.exp(plan.log_q)
    return Plan(smoothed(q, _movable(channel, inputs) * step), plan.price, inputs)


def _repriced(channel: Channel, plan: Plan, rows: Floats) -> Plan:
    """Move λ towards where the rows spend cap·t. To first order, that falls as 1/λ²."""
    ratio = _spent(channel.ball, plan, rows) / (channel.cap * channel.ball.t)
    return plan._replace(price=plan.price * np.sqrt(np.clip(ratio, 1 / 4, 4)))


def _spent(ball: Ball, plan: Plan, rows: Floats) -> Floats:
    return np.sum(plan.inputs * ball.n * blahut.divergences(ball.p, np.log(rows)), axis=1)


def _movable(channel: Channel, inputs: Floats) -> Floats:
    """Return about the mass that the balls can move to an output."""
    t = channel.rows.t.reshape(inputs.shape)
    return np.sum(inputs**2 * t / (t + channel.ball.n), axis=1)
