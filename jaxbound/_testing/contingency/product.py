"""From independent parts of S, at any tilt and period, to bounds on the tail of their sum."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from jaxbound._bracket.bounds import Bounds, Work
from jaxbound._bracket.fourier.inversion import Moments, invert
from jaxbound._bracket.fourier.plan import chi_squared_logs
from jaxbound._bracket.fourier.tilt import Scale
from jaxbound._core.numerics import Complexes, Floats, log_space, margins
from jaxbound._execution.waiting import cores, in_threads

# Frequencies are taken in growing bands, so that work which runs out has gone to the lowest.
_LEAST_BAND = 8
_MOST_THREADS, _WORTH_A_THREAD = 4, 1e5


class Tilted(NamedTuple):
    """The moments of a part at one λ, over a measure that is its law but for two small changes.

    Attributes:
        log_scale: The measure's moment at λ is at most the exponential of this.
        log_error: A bound on the error in that, and in the logarithm of any outcome's weight.
        moments: From frequencies ν, to the moments at λ + 2πiν over that scale, and their errors.
        log_moment: From another λ, to a bound on the logarithm of the same measure's moment.
        cost: The work of one frequency.
        log_outside: A bound on ln P{the outcomes that the measure lacks}.
        extra: A bound on the mass that it has beyond the law's, as a logarithm.
    """

    log_scale: float
    log_error: float
    moments: Callable[[Floats], tuple[Complexes, Any]]
    log_moment: Callable[[float], float]
    cost: float
    log_outside: float = -math.inf
    extra: float = -math.inf


class Part(Protocol):
    """Some strata, whose part of S is independent of every other part."""

    def tilted(self, lam: float, level: float, is_rough: bool = False) -> Tilted:
        """Aim to change the law by under exp(−level). A rough measure is cheap, for planning."""


class HalfChiSquared(NamedTuple):
    """The part that stands for a chain. It has moments only below λ = 1."""

    degrees: int

    def tilted(self, lam: float, level: float, is_rough: bool = False) -> Tilted:
        def moments(frequencies: Any) -> tuple[Complexes, float]:
            logs = chi_squared_logs(self.degrees, lam, 1.0, frequencies)
            return np.exp(logs), 64 * margins.ROUNDOFF * (self.degrees + 2)

        return Tilted(self._log_moment(lam), 0.0, moments, self._log_moment, cost=1.0)

    def _log_moment(self, lam: float) -> float:
        return log_space.log_up(-self.degrees / 2 * math.log1p(-lam)) if lam < 1 else math.inf


def repeated(values: Complexes, errors: Any, copies: Any) -> tuple[Complexes, Floats]:
    """Multiply moments along the first axis, each so many times. The exact ones are at most 1."""
    powers = np.reshape(copies, (-1, 1))
    drift = np.sum(powers * (errors + 64 * margins.ROUNDOFF), axis=0)
    return np.prod(values**powers, axis=0), np.expm1(np.minimum(drift, 1.0))


class Product:
    """The sum of the parts at one tilt."""

    def __init__(
        self, parts: Sequence[Part], lam: float, level: float, is_rough: bool = False
    ) -> None:
        level += math.log(len(parts))
        self.lam, self._parts = lam, [part.tilted(lam, level, is_rough) for part in parts]
        self.log_scale = math.fsum(part.log_scale for part in self._parts)
        self._log_error = sum(part.log_error for part in self._parts)
        self._log_error += margins.LOG_MARGIN * abs(self.log_scale)
        self.cost = sum(part.cost for part in self._parts)
        self._log_outside = _log_total([part.log_outside for part in self._parts])
        # Π(1 + x) − 1 is at most Σx·exp(Σx).
        extra = _log_total([part.extra for part in self._parts])
        self._extra = log_space.log_up(extra + math.exp(extra)) if extra < 0 else math.inf
        self._found = Moments(np.zeros(0, complex), np.zeros(0), np.zeros(0))

    @property
    def _is_precise(self) -> bool:
        return bool(np.all(self._found.rounding < 1))

    def log_moment(self, lam: float) -> float:
        return log_space.log_up(math.fsum(part.log_moment(lam) for part in self._parts))

    def moments(self, frequencies: Floats, negligible: float = 0.0) -> tuple[Moments, float]:
        """Return the moments and their work. One that is proved negligible goes no further."""
        values, live = np.ones(frequencies.size, complex), np.arange(frequencies.size)
        skipped, errors, spent = np.zeros(live.size), np.zeros(live.size), 0.0
        for part in self._parts:
            factor, error = part.moments(frequencies[live])
            spent += part.cost * live.size
            values[live] *= factor
            errors[live] += (error + 8 * margins.ROUNDOFF) * (1 + errors[live])
            is_small = np.abs(values[live]) < negligible
            if part is not self._parts[-1]:
                small, live = live[is_small], live[~is_small]
                skipped[small], values[small] = np.abs(values[small]), 0
            if not live.size:
                break
        return Moments(values, skipped, errors), spent

    def extend(self, period: float, count: int, negligible: float, work: Work) -> int:
        """Go on towards so many frequencies of one period, and return how many there are."""
        each = self.cost
        while (done := self._found.values.size) < count and self._is_precise:
            band = min(max(done // 2, _LEAST_BAND), count - done)
            if done and not (band := min(band, int(work.left / each))):
                break
            frequencies, spent = np.arange(done, done + band) / period, 0.0
            threads = int(min(cores(), _MOST_THREADS, band, 1 + band * each / _WORTH_A_THREAD))
            answer = functools.partial(self.moments, negligible=negligible)
            for more, cost in in_threads(answer, np.array_split(frequencies, threads), threads):
                self._found, spent = Moments(*map(np.append, self._found, more)), spent + cost
            work.spend(min(spent, work.left))
            each = spent / band
        return self._found.values.size

    def bounds(self, period: float, far_lam: float, log_far_moment: float) -> Bounds:
        """Invert the moments that `extend` found. `log_far_moment` is `log_moment(far_lam)`."""
        is_sound = 0 < self.lam < far_lam and math.isfinite(self.log_scale + self._log_error)
        if not (is_sound and self._is_precise):
            return Bounds(lambda t: -math.inf, lambda t: 0.0)
        tilt = Scale(self.lam, self.log_scale, self._log_error, 0.0)
        far = Scale(far_lam, log_far_moment, 0.0, 0.0)
        whole = invert(self._found, period, tilt, far, self._log_outside)
        # The extra mass is in the tail at t, and in that at each t − m·period.
        extra = log_space.log_up(self._extra - math.log(-math.expm1(-self.lam * period)))
        return Bounds(
            lambda t: log_space.log_subtract_down(whole.lower(t), extra),
            lambda t: min(
                whole.upper(t), log_space.log_add_up(tilt.chernoff(t), self._log_outside)
            ),
        )


def _log_total(logs: list[float]) -> float:
    return log_space.log_sum(np.array(logs)) + margins.WINDOW_RISK_MARGIN
