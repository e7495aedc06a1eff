"""Search for good tilts. They keep the answer well above the FFT's rounding.

A steep statistic's tilted mean jumps as λ grows, so λ and β are each found inside a bracket. The
joint steps of `_core/saddle.py`, which suit a compiled loop, take longer here and can miss.
"""

import math
from collections.abc import Callable

import numpy as np

from jaxbound._bracket.fourier.tilt import Tilt
from jaxbound._bracket.windows import Leaves
from jaxbound._core.numerics import Floats

_MOST_LAM = 8.0
_MOST_STEPS = 40
_UNIT_NATS, _NEAR_NATS = 4.0, 5.0


class ShapedTilt(Tilt):
    """A tilt, with estimates of its shape.

    Attributes:
        mean, spread: The tilted mean and standard deviation of S, given the sum.
        surplus, variance: The sum's mean less N, and its variance.
        slope: −dβ/dλ at a fixed mean of the sum.
    """

    def __init__(self, leaves: Leaves, degrees: int, lam: float, beta: float) -> None:
        super().__init__(leaves, degrees, lam, beta)
        law, starts, kind, _, gap, terms = leaves[:6]

        def total(values: Floats) -> float:
            return float(law.copies @ np.add.reduceat(values, starts))

        gap_mean, term_mean = (np.add.reduceat(self.mass * each, starts) for each in (gap, terms))
        gap_off, term_off = gap - gap_mean[kind], terms - term_mean[kind]
        self.variance = total(self.mass * gap_off**2)
        covariance = total(self.mass * gap_off * term_off)
        self.slope = covariance / (self.variance + 1e-9)
        self.surplus = float(law.copies @ gap_mean) - self.shortfall
        chi_mean = degrees / 2 / (1 - lam) if degrees else 0.0
        term_variance = total(self.mass * term_off**2) - self.slope * covariance
        self.mean = float(law.copies @ term_mean) - self.slope * self.surplus + chi_mean
        self.spread = math.sqrt(max(term_variance, 1e-12) + chi_mean**2 / max(degrees / 2, 0.5))


# From a number to how far its tilt misses, the slope of that, and the tilt.
_Miss = Callable[[float], tuple[float, float, ShapedTilt]]


class Tilts:
    """The tilts of some leaves, with half a χ² of so many degrees added to their statistic."""

    def __init__(self, leaves: Leaves, degrees: int) -> None:
        self._leaves, self._degrees = leaves, degrees
        self._most_lam = 1 - 1e-9 if degrees else _MOST_LAM
        # A huge term outweighs its improbability at a tiny λ, so λ is sought in such units.
        steepness = np.max(leaves.terms / (_UNIT_NATS * (_NEAR_NATS - leaves.log_mass)))
        self._unit = 1 / max(float(steepness), 1.0)
        self._last = (0.0, 0.0, 0.0)
        self.untilted = self.at(0.0)

    def at(self, lam: float) -> ShapedTilt:
        """Tilt by λ, with β such that the tilted means sum to about N."""
        last_lam, last_beta, beta_slope = self._last

        def miss(beta: float) -> tuple[float, float, ShapedTilt]:
            tilt = ShapedTilt(self._leaves, self._degrees, lam, beta)
            self._last = (lam, beta, -tilt.slope)
            scale = math.sqrt(tilt.variance) / 10 + 0.01
            return tilt.surplus / scale, tilt.variance / scale, tilt

        return _root(miss, last_beta + beta_slope * (lam - last_lam), -math.inf, math.inf)

    def at_level(self, level: float) -> ShapedTilt:
        """Find the λ at which Chernoff's bound is exp(−level)."""

        def miss(lam: float) -> tuple[float, float, ShapedTilt]:
            tilt = self.at(lam)
            # The root of the rate is nearer to linear in λ.
            root = math.sqrt(max(self.rate(tilt, tilt.mean), 1e-12))
            # A tiny rate is lost in the slack of β, and would make Newton's steps crawl.
            slope = 15 * lam * tilt.spread**2 / max(root, min(lam * tilt.spread / 2, 0.1))
            return 30 * (root - math.sqrt(level)), slope, tilt

        spread = self.untilted.spread * self._unit
        guess = math.sqrt(2 * level) / (spread + math.sqrt(2 * level) / 1.5)
        return self._in_units(miss, min(guess, 0.9), 0.0, self._most_lam)

    def at_mean(self, t: float) -> ShapedTilt:
        """Find the λ ≥ 0 at which the tilted mean of S is t."""
        if t <= self.untilted.mean:
            return self.untilted
        return self._with_mean(t, min(1 - self.untilted.mean / t, 0.9), 0.0, self._most_lam)

    def below_mean(self, t: float) -> ShapedTilt:
        """Find the λ ≤ 0 at which the tilted mean of S is t."""
        guess = (t - self.untilted.mean) / self.untilted.spread**2 / self._unit
        return self._with_mean(t, max(guess, -1), -_MOST_LAM, 0.0) if guess < 0 else self.untilted

    def _with_mean(self, t: float, guess: float, low: float, high: float) -> ShapedTilt:
        def miss(lam: float) -> tuple[float, float, ShapedTilt]:
            tilt = self.at(lam)
            return 10 * (tilt.mean - t) / tilt.spread, 10 * tilt.spread, tilt

        return self._in_units(miss, guess, low, high)

    def _in_units(self, miss: _Miss, guess: float, low: float, high: float) -> ShapedTilt:
        """Find a λ. The guess and the limits are for a statistic whose unit is 1."""

        def scaled(x: float) -> tuple[float, float, ShapedTilt]:
            value, slope, tilt = miss(x * self._unit)
            return value, slope * self._unit, tilt

        return _root(scaled, guess, low, high)

    def rate(self, tilt: Tilt, t: float) -> float:
        """Return about −ln of Chernoff's bound on P{S > t}."""
        return tilt.lam * t - (tilt.log_scale - self.untilted.log_scale)


def _root(miss: _Miss, x: float, low: float, high: float) -> ShapedTilt:
    """Take guarded Newton steps on a rising function, until it is within 1 of 0."""
    stride = 1.0
    for _ in range(_MOST_STEPS):
        value, slope, tilt = miss(x)
        low, high = (low, x) if value > 0 else (x, high)
        if abs(value) <= 1 or high - low < 1e-9 * abs(x) or _at_the_limit(low, high):
            break
        step = -value / max(slope, abs(value) / stride)
        stride *= 2 if abs(step) > 0.99 * stride else 1
        x = x + step if low < x + step < high else (low + high) / 2
    return tilt


def _at_the_limit(low: float, high: float) -> bool:
    return _MOST_LAM - 0.1 < low < high < math.inf or -_MOST_LAM == low < high < 0.1 - _MOST_LAM
