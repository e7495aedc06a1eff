"""The leaves tilted by exp(λ·φ + β·count), and the search for a good λ and β.

Any λ and β give valid bounds. Good ones keep the answer well above the FFT's rounding.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from jaxbound._bracket.law import Law
from jaxbound._bracket.windows import Leaves
from jaxbound._numerics.arrays import Floats
from jaxbound._numerics.deviance import log_r
from jaxbound._numerics.margins import ROUNDOFF

_MOST_LAM = 8.0
_MOST_STEPS = 40


class Tilt(NamedTuple):
    """E exp(λ·Ŝ) inside the windows is exp(log_scale) × P{draws from `mass` sum to N}."""

    lam: float
    beta: float
    mass: Floats
    """A pmf on each leaf's window."""
    log_scale: float
    log_error: float
    """A bound on the error in the logarithm of any outcome's weight."""
    mean: float
    """About the tilted mean of S, given the sum."""
    spread: float
    """About its standard deviation."""


class Tilts:
    """The tilts of some leaves, with half a χ² of so many degrees added to their statistic."""

    def __init__(self, law: Law, leaves: Leaves, degrees: int) -> None:
        self.law, self.leaves, self.degrees = law, leaves, degrees
        self._gap = (leaves.draws - law.base[leaves.kind]).astype(np.float64)
        self._total_gap = law.n - int(law.copies @ law.base)
        self._most_lam = 1 - 1e-9 if degrees else _MOST_LAM
        self._last = (0.0, 0.0, 0.0)
        self.untilted = self.at(0.0)

    def at(self, lam: float) -> Tilt:
        """Tilt by λ, with β such that the tilted means sum to about N."""
        last_lam, last_beta, beta_slope = self._last

        def miss(beta: float) -> tuple[float, float, Tilt]:
            tilt, surplus, variance, slope = self._evaluate(lam, beta)
            self._last = (lam, beta, slope)
            scale = math.sqrt(variance) / 10 + 0.01
            return surplus / scale, variance / scale, tilt

        return _root(miss, last_beta + beta_slope * (lam - last_lam), -math.inf, math.inf)

    def at_level(self, level: float) -> Tilt:
        """Find the λ at which Chernoff's bound is exp(−level)."""

        def miss(lam: float) -> tuple[float, float, Tilt]:
            tilt = self.at(lam)
            # The root of the rate is nearer to linear in λ.
            root = math.sqrt(max(self.rate(tilt, tilt.mean), 1e-12))
            return 30 * (root - math.sqrt(level)), 15 * lam * tilt.spread**2 / root, tilt

        guess = math.sqrt(2 * level) / (self.untilted.spread + math.sqrt(2 * level) / 1.5)
        return _root(miss, min(guess, 0.9), 0.0, self._most_lam)

    def at_mean(self, t: float) -> Tilt:
        """Find the λ ≥ 0 at which the tilted mean of S is t."""
        if t <= self.untilted.mean:
            return self.untilted

        def miss(lam: float) -> tuple[float, float, Tilt]:
            tilt = self.at(lam)
            return 10 * (tilt.mean - t) / tilt.spread, 10 * tilt.spread, tilt

        return _root(miss, min(1 - self.untilted.mean / t, 0.9), 0.0, self._most_lam)

    def rate(self, tilt: Tilt, t: float) -> float:
        """Return about −ln of Chernoff's bound on P{S > t}."""
        return tilt.lam * t - (tilt.log_scale - self.untilted.log_scale)

    def log_moment(self, tilt: Tilt) -> float:
        """Bound ln E exp(λ·Ŝ) inside the windows: a sum is no likelier than any term's mode."""
        mode = np.maximum.reduceat(tilt.mass, self.leaves.starts).min()
        return tilt.log_scale + math.log(mode) + 2 * tilt.log_error

    def _evaluate(self, lam: float, beta: float) -> tuple[Tilt, float, float, float]:
        """Also return the sum's mean less N, its variance, and dβ/dλ at a fixed mean."""
        starts, kind, _, phi, log_mass, leaf_error = self.leaves
        copies, gap = self.law.copies, self._gap

        def by_leaf(values: Floats) -> Floats:
            return np.add.reduceat(values, starts)

        logs = log_mass + lam * phi + beta * gap
        top = np.maximum.reduceat(logs, starts)
        mass = np.exp(logs - top[kind])
        total = by_leaf(mass)
        mass /= total[kind]
        gap_mean, phi_mean = by_leaf(mass * gap), by_leaf(mass * phi)
        gap_off, phi_off = gap - gap_mean[kind], phi - phi_mean[kind]
        variance = float(copies @ by_leaf(mass * gap_off**2))
        covariance = float(copies @ by_leaf(mass * gap_off * phi_off))
        slope = covariance / (variance + 1e-9)
        surplus = float(copies @ gap_mean) - self._total_gap

        shape = self.degrees / 2
        chi_log, chi_mean = (-shape * math.log1p(-lam), shape / (1 - lam)) if shape else (0.0, 0.0)
        phi_variance = float(copies @ by_leaf(mass * phi_off**2)) - slope * covariance
        log_scale = math.fsum((copies * (top + np.log(total))).tolist()) - beta * self._total_gap
        sizes = np.maximum.reduceat(lam * phi + np.abs(beta * gap) - log_mass, starts) + 20
        size = float(copies @ sizes) + abs(beta * self._total_gap) + chi_log
        tilt = Tilt(
            lam,
            beta,
            mass,
            log_scale=log_scale + float(log_r(self.law.n)) + chi_log,
            log_error=leaf_error + 64 * ROUNDOFF * size,
            mean=float(copies @ phi_mean) - slope * surplus + chi_mean,
            spread=math.sqrt(max(phi_variance, 1e-12) + chi_mean**2 / max(shape, 0.5)),
        )
        return tilt, surplus, variance, -slope


def _root(
    miss: Callable[[float], tuple[float, float, Tilt]], x: float, low: float, high: float
) -> Tilt:
    """Take guarded Newton steps on a rising function, until it is within 1 of 0."""
    stride = 1.0
    for _ in range(_MOST_STEPS):
        value, slope, tilt = miss(x)
        low, high = (low, x) if value > 0 else (x, high)
        if abs(value) <= 1 or high - low < 1e-9 * abs(x) or _MOST_LAM - 0.1 < low < high < math.inf:
            break
        step = -value / max(slope, abs(value) / stride)
        stride *= 2 if abs(step) > 0.99 * stride else 1
        x = x + step if low < x + step < high else (low + high) / 2
    return tilt
