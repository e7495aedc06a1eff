"""One halfspace for the sample mean of ln(w/r), whose spread is bounded over the ball.

K(w) = Σ_x weights_x·Σ_y w·ln(w/r). A `sign` of 1 is for a lower end, and −1 for an upper one.
"""

from typing import NamedTuple

import numpy as np

from jaxbound._core.numerics import Floats
from jaxbound._intervals.sums.ball import Ball, psi
from jaxbound._intervals.sums.largest import largest, sum_up
from jaxbound._intervals.sums.terms import TILTS, Curve

MOST_TILT = -0.99 * TILTS[0]
_ROUNDS = 5
# A round changes θ by at most the first factor, and a change below the second is not tried.
_MOST_STEP, _SETTLED = 6.0, 1.15
# The least weight of the halfspace's bound, in its blend with the ball's.
_LEAST_TRUST = 0.6
# Another blend is tried only if it may gain this part of level/θ.
_SLACK = 0.02
# No θ is tried that makes an exponent larger than this at the top of a symbol's interval.
_MOST_EXPONENT = 20.0


def log_pmf(weights: Floats) -> Floats:
    """Return ln(weights/Σweights) with no underflow, and 0 at a weight of 0."""
    total = weights.sum(axis=-1, keepdims=True)
    return np.log(np.where(weights > 0, weights, total)) - np.log(total)


def plug_in(ball: Ball, weights: Floats, log_reference: Floats) -> tuple[Floats, Floats]:
    """Return K(p), and a bound on its error."""
    mass = weights[..., None] * ball.p
    size = np.sum(mass * (1 + np.abs(ball.log_base) + np.abs(log_reference)), axis=(1, 2))
    return np.sum(mass * (ball.log_base - log_reference), axis=(1, 2)), ball.error * size


def blended_curve(
    ball: Ball, weights: Floats, log_reference: Floats, sign: int, tilts: Floats, trust: Floats
) -> Curve:
    """Return the terms of trust·Ψ(w) − (1 − trust)·sign·K(w).

    Ψ(w) = Σ_x weights_x·Σ_y w·ψ(sign·s_x·(ln(w/r) − c_x))/s_x, where s is `tilts`, and c_x is the
    mean of ln(p/r) under p_x.
    """
    centre = np.sum(ball.p * (ball.log_base - log_reference), axis=-1, keepdims=True)
    spread = np.divide(weights * trust[:, None], tilts, out=np.zeros(tilts.shape), where=tilts > 0)
    entropic = (-sign * (1 - trust[:, None]) * weights)[..., None]
    return Curve.on(
        ball,
        linear=entropic * centre,
        entropic=entropic,
        spread=spread[..., None],
        tilt=sign * tilts[..., None],
        log_reference=log_reference + centre,
    )


class Halfspace(NamedTuple):
    """Two bounds on one number T, which hold together for every θ.

        T ≤ offset + level/θ + Ψ(w) − Σ_x penalty_x·D(p_x‖w_x)
        T ≤ ball_offset − sign·K(w)

    In Ψ, s_x = θ_x/(1 − marginals·θ_x), where θ_x = θ·weights_x/n_x. Each row with a weight must
    have draws. `known` is a bound on T already, which says when to stop.
    """

    weights: Floats
    log_reference: Floats
    level: Floats
    offset: Floats
    ball_offset: Floats
    penalty: Floats
    known: Floats


def least_blend(ball: Ball, halfspace: Halfspace, sign: int, marginals: int = 0) -> Floats:
    """Bound T over the ball by a weighted mean of its two bounds, with a good weight and θ."""
    theta, most = _first_theta(ball, halfspace, marginals)
    least, at = halfspace.known.copy(), np.arange(len(theta))
    trust, low, high = (np.full(len(theta), each) for each in (1.0, _LEAST_TRUST, 1.0))
    for _ in range(_ROUNDS):
        part = Halfspace(*(field[at] for field in halfspace))
        bound, step, excess = _attempt(ball.some(at), part, sign, marginals, theta, trust)
        least[at] = np.minimum(least[at], bound)
        further = np.minimum(theta * step, most[at])
        # Lean away from whichever of the two bounds is the larger at the worst w.
        low, high = np.where(excess > 0, low, trust), np.where(excess > 0, trust, high)
        promising = bound - np.abs(excess) * (high - low) < least[at] - _SLACK * part.level / theta
        moved = (np.abs(np.log(further / theta)) > np.log(_SETTLED)) | promising
        if not moved.any():
            break
        at, theta, low, high = at[moved], further[moved], low[moved], high[moved]
        trust = high - 0.4 * (high - low)
    return least


def _first_theta(ball: Ball, halfspace: Halfspace, marginals: int) -> tuple[Floats, Floats]:
    """Return the best θ to second order, and the largest to try."""
    logs, per_draw = ball.log_base - halfspace.log_reference, _per_draw(ball, halfspace)
    logs = logs - np.sum(ball.p * logs, axis=-1, keepdims=True)
    highest = np.where(ball.base > 0, np.abs(logs + ball.hi), 0.0).max(axis=(1, 2))
    tilt = np.minimum(MOST_TILT, _MOST_EXPONENT / (1 + highest))
    most = tilt / (1 + marginals * tilt) / per_draw.max(axis=1)
    variances = np.sum(ball.p * logs**2, axis=-1) + 2 * ball.t[:, None] * per_draw
    noise = np.sum(halfspace.weights * per_draw * variances, axis=1)
    return np.minimum(np.sqrt(2 * halfspace.level / noise), most), most


def _per_draw(ball: Ball, halfspace: Halfspace) -> Floats:
    return halfspace.weights / np.maximum(ball.n, 1)


def _attempt(
    ball: Ball, halfspace: Halfspace, sign: int, marginals: int, theta: Floats, trust: Floats
) -> tuple[Floats, Floats, Floats]:
    """Return a bound, a factor for θ, and about how far the first bound is above the second."""
    weights, log_reference, level, offset, ball_offset, penalty, _ = halfspace
    by_row = theta[:, None] * _per_draw(ball, halfspace)
    tilts = by_row / (1 - marginals * by_row)
    curve = blended_curve(ball, weights, log_reference, sign, tilts, trust)
    found = largest(curve, ball, trust[:, None] * penalty)
    parts = trust * offset, trust * level / theta, (1 - trust) * ball_offset, found.bound
    bound = sum_up(ball, *parts)

    w = found.w / found.w.sum(axis=-1, keepdims=True)
    log_w = np.log(np.where(ball.base > 0, w, 1.0))
    second = ball_offset - sign * np.sum(weights[..., None] * w * (log_w - log_reference), (1, 2))
    # At the best θ, level/θ falls as fast as Ψ grows, which is about as θ.
    y, falling = curve.tilt * (log_w - curve.log_reference), trust * level / theta
    growth = np.sum(w * curve.spread * (y * np.expm1(y) - psi(y)), axis=(1, 2))
    step = np.sqrt(falling / np.clip(growth, falling / _MOST_STEP**2, falling * _MOST_STEP**2))
    return bound, step, bound - second
