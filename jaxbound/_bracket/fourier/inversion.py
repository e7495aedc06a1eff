"""From the moments E exp((λ + iω)·Ŝ) at evenly spaced ω to bounds on the tail."""

import math
from typing import NamedTuple

import numpy as np

from jaxbound._bracket.bounds import Bounds
from jaxbound._bracket.fourier.tilt import Scale
from jaxbound._core.numerics import Complexes, Floats, log_space, margins
from jaxbound._core.numerics.extremal import extremal_pair


class Moments(NamedTuple):
    """M(λ + 2πij/T)/exp(log_scale) inside the windows, for each j below J.

    Attributes:
        values: 0 where a frequency was skipped.
        skipped: A bound on the modulus of what each value leaves out.
        rounding: What each of the two may err by.
    """

    values: Complexes
    skipped: Floats
    rounding: Floats | float


def extremal_coefficients(decay: float, count: int) -> tuple[Complexes, Complexes, Floats]:
    """Return the minorant, the majorant and their sizes, for the period `count` and any decay."""
    u = np.arange(count) / count
    series = np.exp(-decay - 1j * math.tau * u) / -np.expm1(-decay - 1j * math.tau * u)
    return extremal_pair(series, u, decay, count)


def invert(moments: Moments, period: float, tilt: Scale, far: Scale, log_outside: float) -> Bounds:
    lam, log_scale, log_error = tilt[:3]
    far_lam, log_chernoff = far.lam, far.chernoff
    (values, skipped, rounding), count = moments, moments.values.size
    minorant, majorant, size = extremal_coefficients(lam * period / count, count)
    moduli = np.abs(values) + skipped
    fixed_error = float(size @ (2 * rounding + margins.COEFFICIENT_ERROR * moduli))
    fixed_error += float(np.maximum(np.abs(minorant), np.abs(majorant)) @ skipped)
    j = np.flatnonzero(values)
    values, minorant, majorant = values[j], minorant[j], majorant[j]
    error_by_turn = 64 * margins.ROUNDOFF * float(size[j] @ (j * moduli[j]))

    def log_series(coefficients: Complexes, t: float, side: int) -> float:
        turns = j * (t / period)
        total = np.sum(coefficients * values * np.exp(1j * math.tau * (np.rint(turns) - turns)))
        total = total.real + side * (fixed_error + error_by_turn * abs(t) / period)
        if total <= 0:
            return -math.inf
        margin = log_error + 8 * margins.ROUNDOFF * (abs(log_scale) + abs(lam * t))
        return math.log(total) + log_scale - lam * t + side * margin

    def upper(t: float) -> float:
        return log_space.log_add_up(min(log_series(majorant, t, 1), log_chernoff(t)), log_outside)

    def lower(t: float) -> float:
        # The periodic function counts the tails at t ∓ period, t ∓ 2·period, ... as well.
        above = log_chernoff(t) + _log_series_sum((far_lam - lam) * period)
        aliases = log_space.log_add_up(_log_series_sum(lam * period), above)
        return log_space.log_subtract_down(log_series(minorant, t, -1), aliases)

    return Bounds(lower, upper, size=j.size)


def _log_series_sum(x: float) -> float:
    """Bound ln Σ_{m ≥ 1} exp(−m·x) from above."""
    return -log_space.log_down(x + math.log(-math.expm1(-x))) if x > 0 else math.inf
