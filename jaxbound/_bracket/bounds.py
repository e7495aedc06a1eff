"""What every route returns, and the work that it may spend."""

import math
from collections.abc import Callable
from typing import NamedTuple

from jaxbound._core.laws.model import Statistic
from jaxbound._core.numerics import Counts
from jaxbound._core.progress import stop_if_given_up

# In points of FFT convolution. Work is counted and not timed, so every run gives the same answer.
WORK_LIMIT = 2.0**27


class Bounds(NamedTuple):
    """Bounds on ln P{Ŝ > t}, for 0 ≤ t ≤ 2⁵⁰⁰. Ŝ is S but for the rounding of each term.

    Attributes:
        stepped: Whether they jump at each atom, so that it pays to look for one to the last digits.
        size: How many terms one evaluation takes.
        at_least: From an outcome's sorted counts, and two thresholds around its near ties, to
            bounds on ln P{S ≥ S there} with every near tie compared exactly. None if that is too
            much work.
    """

    lower: Callable[[float], float]
    upper: Callable[[float], float]
    stepped: bool = False
    size: int = 0
    at_least: Callable[[Counts, float, float], tuple[float, float] | None] | None = None


def below_cap(bounds: Bounds, cap: float) -> Bounds:
    """Turn bounds for a statistic whose terms are cut at `cap` into bounds for the whole one."""
    if cap == math.inf:
        return bounds
    return bounds._replace(upper=lambda t: bounds.upper(min(t, math.nextafter(cap, 0))))


def on_lattice(bounds: Bounds, statistic: Statistic) -> Bounds:
    """Read each bound where it is best between two points of a lattice, where the tail is flat."""
    if statistic.lattice is None:
        return bounds
    origin, step = statistic.lattice

    def flat_around(t: float) -> tuple[float, float]:
        # Each end is made from the origin, which a step down and a step up would round away.
        j = math.floor((t - origin) / step)
        start, end = (max(origin + place * step, 0) for place in (j, j + 1))
        first, last = statistic.moved(start, 1), statistic.moved(end, -1)
        return (first, last) if first <= t <= last else (t, t)

    return bounds._replace(
        lower=lambda t: bounds.lower(flat_around(t)[0]),
        upper=lambda t: bounds.upper(flat_around(t)[1]),
        stepped=True,
    )


class Work:
    """What one route may still spend."""

    def __init__(self, effort: float) -> None:
        self.left = WORK_LIMIT * effort

    def spend(self, units: float) -> bool:
        """Take these units if they are there, and say whether they were."""
        stop_if_given_up()
        if units > self.left:
            return False
        self.left -= units
        return True

    def take(self, count: int, each: float, overhead: float = 0.0) -> int:
        """Pay for as many of `count` items as there is work for, and say how many."""
        taken = int(min(count, max(self.left - overhead, 0) / each))
        if taken:
            self.left -= taken * each + overhead
        return taken
