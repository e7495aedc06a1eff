"""Bound a sum over a ball by weak duality, for any multipliers.

docs/proofs/intervals.md has the proof.
"""

from typing import NamedTuple

import numpy as np

from jaxbound._core.numerics import Flags, Floats, margins
from jaxbound._intervals.sums.ball import LEAST_MASS, Ball, psi
from jaxbound._intervals.sums.terms import (
    TILTS,
    Curve,
    Distance,
    Multipliers,
    Terms,
    displaced,
    linear_peak,
)


def proved_largest(terms: Terms, ball: Ball, penalty: Floats, found: Multipliers) -> Floats:
    """Bound Σ f(w) − Σ_x penalty_x·D(p_x‖w_x) over each ball. It is infinite if a premise fails."""
    price = np.where(ball.n > 0, found.eta[:, None] * ball.n + penalty, 0.0)[..., None]
    nu = found.nu[..., None]
    with np.errstate(all="ignore"):
        if isinstance(terms, Curve):
            peaks = _curve_peaks(terms, ball, price, nu, found.touch)
        else:
            peaks = _distance_peaks(terms, ball, price, nu)
        # Σ(w − p) is 1 in a row with no draws, and 0 in the others.
        unplaced = found.nu * ((ball.n == 0) & np.any(ball.base > 0, axis=-1))
        parts = np.column_stack([peaks.reshape(len(peaks), -1), unplaced, found.eta * ball.t])
        bound = parts.sum(axis=1) + ball.error * np.abs(parts).sum(axis=1)
    holds = (found.eta >= 0) & np.all(penalty >= 0, axis=1) & np.isfinite(bound)
    return np.where(holds, bound + margins.UNDERFLOW_MARGIN, np.inf)


class _Point(NamedTuple):
    """F(v) = f(v) − price·φ(p; v) − ν·(v − p) at one v. The value is rounded up."""

    v: Floats
    value: Floats
    slope: Floats
    slope_error: Floats
    concave: Flags


def _point(curve: Curve, ball: Ball, price: Floats, nu: Floats, d: Floats) -> _Point:
    error = ball.error[:, None, None]
    v, move, deviance, pull = displaced(ball, d, psi)
    height, slope, bend, grown = curve.at(ball.log_base + d, psi)
    # An error in x moves f/v, f′ and v·f″ by at most `drift` times it, over `span`.
    span = 1 + np.abs(d) + np.abs(ball.log_base) + np.abs(curve.log_reference)
    tilt = np.abs(curve.tilt)
    bending = curve.spread * tilt * (np.abs(grown) + tilt * (2 + grown))
    drift = 2 * span * (np.abs(curve.entropic) + bending)
    size = np.abs(curve.linear) + drift
    value = v * height - price * deviance - nu * move
    value += error * (v * size + price * deviance + np.abs(nu * move))
    slope_error = error * (size + np.abs(price * pull) + np.abs(nu))
    concave = bend + error * drift <= price * np.where(ball.seen, np.exp(-d), 0.0) * (1 - error)
    return _Point(v, value, slope - price * pull - nu, slope_error, concave)


def _curve_peaks(curve: Curve, ball: Ball, price: Floats, nu: Floats, touch: Floats) -> Floats:
    """F is concave and then convex, so one tangent and the top end bound it."""
    touch = np.clip(touch, ball.lo, ball.hi)
    at = _point(curve, ball, price, nu, touch)
    allowed = at.concave | (touch == ball.lo)
    if not allowed.all():
        touch = np.where(allowed, touch, ball.lo)
        at = _point(curve, ball, price, nu, touch)
    rise = np.maximum(
        (at.slope + at.slope_error) * (at.v * np.expm1(ball.hi - touch)),
        (at.slope - at.slope_error) * (at.v * np.expm1(ball.lo - touch)),
    )
    tangent = at.value + rise + ball.error[:, None, None] * np.abs(rise)
    peaks = np.maximum(tangent, _point(curve, ball, price, nu, ball.hi).value)
    holds = (curve.spread >= 0) & (curve.tilt >= TILTS[0]) & (curve.tilt <= TILTS[1])
    peaks = np.where(holds, peaks + _below_least_mass(curve, price, nu), np.inf)
    return np.where(ball.base > 0, peaks, 0.0)


def _below_least_mass(curve: Curve, price: Floats, nu: Floats) -> Floats:
    """Bound how far F can rise below LEAST_MASS, by the size of each of its terms there."""
    log_v = np.log(LEAST_MASS)
    span = np.abs(curve.log_reference) - log_v
    power = np.exp(log_v + curve.tilt * (log_v - curve.log_reference))
    rest = np.abs(curve.linear) + (np.abs(curve.entropic) + 2 * curve.spread) * span
    return 4 * (curve.spread * power + LEAST_MASS * (rest + price + np.abs(nu)))


def _distance_peaks(distance: Distance, ball: Ball, price: Floats, nu: Floats) -> Floats:
    """|z| is the greater of ±z, and −|z| is at most τ·z for any τ in [−1, 1]."""
    scale, q = distance

    def by_line(slope: Floats) -> Floats:
        touch = linear_peak(ball, slope - nu, price)
        peaks = _curve_peaks(Curve.on(ball, linear=slope), ball, price, nu, touch)
        return peaks - slope * q + ball.error[:, None, None] * (np.abs(scale) * q + np.abs(peaks))

    level = np.clip(np.nan_to_num(nu + price * (1 - ball.p / q)), -np.abs(scale), np.abs(scale))
    d = np.log(q) - ball.log_base
    level = np.where(d <= ball.lo, scale, np.where(d >= ball.hi, -scale, level))
    return np.where(scale > 0, np.maximum(by_line(scale), by_line(-scale)), by_line(level))
