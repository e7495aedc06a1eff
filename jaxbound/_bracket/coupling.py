"""The Gaussian coupling: when every mean is large, √S is within a known blur of √(χ²/2)."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from jaxbound._bracket.bounds import Bounds, Work
from jaxbound._bracket.search import Search
from jaxbound._laws.kl import KlStatistic
from jaxbound._laws.model import Model
from jaxbound._laws.multinomial import Multinomial
from jaxbound._numerics.log_space import log_add_up, log_subtract_down, log_sum, log_up
from jaxbound._numerics.margins import CHI_SQUARED_MARGIN, COUPLING_MARGIN

_ERFC_UNDERFLOW = 600.0


class Coupling(NamedTuple):
    """The part of S that lies among some symbols, as half a χ².

    Attributes:
        blur: The most that the square roots of the two differ inside the box. Infinite if unproved.
    """

    degrees: int
    blur: float
    log_outside: float

    def widen(self, bounds: Bounds) -> Bounds:
        """Turn bounds for the statistic with χ²/2 in place of that part into bounds for S."""
        if self.degrees == 0:
            return bounds

        def lower(t: float) -> float:
            root = math.sqrt(max(t, 0)) + self.blur
            inside = bounds.lower(root**2 * (1 + COUPLING_MARGIN))
            return log_subtract_down(inside, self.log_outside)

        def upper(t: float) -> float:
            root = math.sqrt(max(t, 0)) * (1 - COUPLING_MARGIN) - self.blur
            return log_add_up(bounds.upper(root**2), self.log_outside) if root > 0 else 0.0

        return Bounds(lower, upper, size=bounds.size)


def coupled_law(model: Model) -> Multinomial | None:
    """The coupling is proved only for the divergence of a multinomial from its own pmf."""
    law, statistic = model
    applies = type(statistic) is KlStatistic and statistic.reference is law
    return law if applies and type(law) is Multinomial else None


def couple(model: Model, kinds: int, level: float) -> Coupling:
    """Couple the symbols of the first kinds, in a box that is left with risk exp(−level)."""
    leaves = np.repeat(model.law.mean[:kinds], model.law.copies[:kinds])
    if kinds and coupled_law(model) is None:
        return Coupling(leaves.size - 1, math.inf, 0.0)
    if leaves.size < 2:
        return Coupling(0, 0.0, -math.inf)
    # Each split takes the commonest symbol from those that remain. The last sum is the root.
    mean = np.concatenate([leaves, np.cumsum(leaves[::-1])[1:]]) * (1 - COUPLING_MARGIN)
    side_level = level + math.log(mean.size)
    least = (mean - np.sqrt(2 * side_level * mean) * (1 + COUPLING_MARGIN))[:-1]
    if least.min() < 2:
        return Coupling(leaves.size - 1, math.inf, 0.0)
    blur = math.sqrt(np.sum(1 / (least - 1)) / 2) * (1 + COUPLING_MARGIN)
    return Coupling(leaves.size - 1, blur, log_up(-level))


def half_chi_squared(degrees: int) -> Bounds:
    """Bound the tail of χ²/2 by its finite sum of positive terms, for t > 0."""
    powers = np.arange(degrees // 2) + degrees % 2 / 2
    log_factorials = np.array([math.lgamma(power + 1) for power in powers.tolist()])

    def log_tail(t: float, side: int) -> float:
        logs = powers * math.log(t) - log_factorials - t
        if degrees % 2:
            logs = np.append(logs, _log_erfc_of_root(t, side))
        size = t + degrees * (abs(math.log(t)) + math.log(degrees)) + 10
        return log_sum(logs) + side * CHI_SQUARED_MARGIN * size

    return Bounds(lambda t: log_tail(t, -1), lambda t: log_tail(t, 1), size=powers.size)


def _log_erfc_of_root(t: float, side: int) -> float:
    if t < _ERFC_UNDERFLOW:
        return math.log(math.erfc(math.sqrt(t)))
    # The partial sums of the asymptotic series lie on alternate sides.
    series = 1 - 1 / (2 * t) + (side > 0) * 3 / (4 * t * t)
    return math.log(series / math.sqrt(math.pi * t)) - t


def cost(model: Model, search: Search) -> float:
    return 100.0 * model.law.k


def attempts(model: Model, search: Search, work: Work) -> Iterator[Bounds]:
    """Yield bounds, if the coupling applies. They are so cheap that no work is counted."""
    # The guess at a given threshold's tail is better the second time.
    for _ in range(1 + search.t_is_given):
        coupling = couple(model, model.law.copies.size, search.level + search.spare_level())
        if math.isfinite(coupling.blur):
            yield coupling.widen(half_chi_squared(coupling.degrees))
