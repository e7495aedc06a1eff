"""The two questions, each with the best bracket so far and what it asks of the next attempt."""

import abc
import math
from collections.abc import Callable

import numpy as np

from jaxbound._bracket.bounds import Bounds
from jaxbound._core.laws.model import Statistic
from jaxbound._core.numerics.log_space import log_down, log_subtract_down, log_up
from jaxbound._core.search import bisect

_ATOM_PRECISION = 2.0**-32
# No radius below this is looked for: `jaxbound.kl` cannot tell it from 0.
_LEAST_XI = 2.0**-100
# Below exp(−this), a tail's bracket may widen in step with its logarithm.
FAR_LEVEL = 20

# From a threshold t to a known bound on ln P{S ≥ t}, and the method that proves it.
Ceiling = Callable[[float], tuple[float, str]]


class Search(abc.ABC):
    """A bracket [lower, upper] that the routes narrow, and the method that proved `upper`.

    Attributes:
        lookups: About how often stepped bounds will be evaluated.
        level: −ln of the tail in question: given, or the best guess.
        t: The threshold on S: given, or the best guess.
    """

    t_is_given: bool
    lookups: int
    level: float
    t: float
    _slack: float  # The part of the tail that the tolerance can spare for each small term.

    def __init__(self, lower: float, upper: float, method: str, tolerance: float) -> None:
        self.lower, self.upper, self.method, self.tolerance = lower, upper, method, tolerance
        self.width = 1.0
        self.attempts = 0

    @property
    def settled(self) -> bool:
        return self.width <= self.tolerance

    def spare_level(self, fineness: float = 1.0) -> float:
        """Return how many nats below the tail a route is to keep each of its small terms."""
        part = self._slack / max(fineness, fineness**1.5)
        return -math.log(min(part, min(self.level, 1) / 8))

    @abc.abstractmethod
    def resolution(self, t: float, hazard: float) -> float:
        """Return the blur in S that the tolerance allows where ln(tail) has the slope −hazard."""

    @abc.abstractmethod
    def take(self, method: str, bounds: Bounds) -> None:
        """Narrow the bracket with all that these bounds prove."""


class RadiusSearch(Search):
    """For the least t with P{Ŝ > t} ≤ δ."""

    t_is_given = False
    lookups = 45

    def __init__(
        self, statistic: Statistic, delta: float, upper: float, method: str, tolerance: float
    ) -> None:
        assert math.isfinite(upper), "start from the largest S, if no bound is known"
        super().__init__(0.0, upper, method, tolerance)
        self.delta, self.level = delta, -math.log(delta)
        degrees = statistic.degrees
        self.t = min(degrees / 2 + math.sqrt(degrees * self.level) + self.level / 2, upper)
        self._least = statistic.scale * _LEAST_XI
        # About the part of the tail that is lost when t grows by a given part of itself.
        steepness = max(min(self.level, 5), math.sqrt(degrees) * min(self.level, 1))
        self._slack = tolerance * steepness / 20

    def resolution(self, t: float, hazard: float) -> float:
        return self.tolerance * t

    def take(self, method: str, bounds: Bounds) -> None:
        def valid(t: float) -> bool:
            return bounds.upper(t) <= log_down(-self.level)

        def invalid(t: float) -> bool:
            return bounds.lower(t) > log_up(-self.level)

        precision = _ATOM_PRECISION if bounds.stepped else self.tolerance / 64
        floor = max(self.lower, self._least)
        upper = lower = self.upper
        if valid(upper):
            upper, lower = _close_in(valid, upper, floor, precision)
        # A lower bound may hold only just below the truth, so it is approached from above.
        above, step = lower, precision
        # If the upper end is still far above the guess, long steps could pass over that stretch.
        if floor < self.t < lower / 2 and upper == self.upper and invalid(self.t):
            lower = self.t
        while lower > floor and not invalid(lower):
            above, lower, step = lower, lower * math.exp(-step), 1.5 * step
        lower = _close_in(invalid, lower, above, precision)[0] if lower > floor else 0.0
        self.narrow(method, lower, upper)

    def narrow(self, method: str, lower: float, upper: float) -> None:
        self.attempts += 1
        if upper < self.upper:
            self.upper, self.method = upper, method
        self.lower = max(self.lower, lower)
        self.width = 1 - self.lower / self.upper if self.upper > 2 * self._least else 0.0
        # The upper end of a steep statistic may be far too high.
        middle = min((self.lower + self.upper) / 2, max(2 * self.lower, self.t))
        self.t = middle if self.lower else min(self.t, self.upper)


def _close_in(
    passes: Callable[[float], bool], good: float, bad: float, precision: float
) -> tuple[float, float]:
    """Close in until the two ends are within this relative precision."""
    steps = math.ceil(math.log2(max(abs(math.log(good / bad)) / precision, 1)))
    return bisect(passes, good, bad, steps, lambda a, b: math.sqrt(a * b))


class TailSearch(Search):
    """For ln P{Ŝ > t} from below and ln P{Ŝ > below} from above: a value, moved to each side."""

    t_is_given = True
    lookups = 4

    def __init__(
        self,
        statistic: Statistic,
        xi: float,
        ceiling: Ceiling,
        tolerance: float,
        roundings: int = 1,
    ) -> None:
        moved = (statistic.past_rounding(xi, by) for by in (-roundings, roundings))
        self.below, self.t = (statistic.scale * each for each in moved)
        super().__init__(-math.inf, *ceiling(max(self.below, 0)), tolerance)
        self.level = max(statistic.rough_level(self.t), -self.upper) + 2
        self._slack = tolerance / 30
        # An atom at the threshold lies in the bracket whole, and no work can take it out.
        self._log_atom = -math.inf
        # The bounds that it has taken, which other thresholds may read.
        self.made: list[tuple[str, Bounds]] = []

    def stretch(self, level: float) -> float:
        """Return the factor on the gap that the logarithms may have, at a tail of exp(−level)."""
        return max(level / FAR_LEVEL, 1)

    def resolution(self, t: float, hazard: float) -> float:
        return self.tolerance * self.stretch(self.level - 2) / hazard

    def take(self, method: str, bounds: Bounds) -> None:
        self.attempts += 1
        self.made.append((method, bounds))
        self.read(method, bounds)
        self.level = min(-self.lower, max(self.level, -2 * self.upper) + 5)

    def read(self, method: str, bounds: Bounds) -> None:
        """Narrow the bracket with bounds that may have been made for another threshold."""
        if bounds.stepped:
            atom = log_subtract_down(bounds.lower(self.below), bounds.upper(self.t))
            self._log_atom = max(self._log_atom, atom)
        self.narrow(method, bounds.lower(self.t), bounds.upper(self.below))

    def narrow(self, method: str, lower: float, upper: float) -> None:
        if upper <= self.upper or self.upper == 0:
            self.upper, self.method = min(0.0, upper), method
        self.lower = max(self.lower, lower)
        self.width = self.width_of(float(np.logaddexp(self.lower, self._log_atom)), self.upper)

    def width_of(self, lower: float, upper: float) -> float:
        return -math.expm1((lower - upper) / self.stretch(-upper)) if upper > -math.inf else 0.0
