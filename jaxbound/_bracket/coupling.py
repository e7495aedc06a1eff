"""The Gaussian coupling: when every mean is large, √S is within a known blur of √(χ²/2)."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from jaxbound._bracket.bounds import Bounds, Work
from jaxbound._bracket.search import Search
from jaxbound._core.laws.kl import KlStatistic
from jaxbound._core.laws.model import Model
from jaxbound._core.laws.multinomial import Multinomial
from jaxbound._core.numerics import Floats
from jaxbound._core.numerics.log_space import log_add_up, log_subtract_down, log_sum, log_up
from jaxbound._core.numerics.margins import CHI_SQUARED_MARGIN, COUPLING_MARGIN

_ERFC_UNDERFLOW = 600.0
# The errors of fewer splits than this cancel too little to be worth bounding.
FEWEST_TO_CANCEL = 16
# The box's risk is so many nats below the χ²'s tail at first, and then below each end.
_BOX_SPARE, _END_SPARE = 11.0, 3.5


class Coupling(NamedTuple):
    """The part of S that lies among some symbols, as half a χ².

    Attributes:
        blur: The most that the square roots of the two differ inside the box. Infinite if unproved.
        below, above: The most that the part is below and above half the χ². Each holds by itself,
            at the same risk as the blur.
    """

    degrees: int
    blur: float
    log_outside: float
    below: float = math.inf
    above: float = math.inf

    def width(self, t: float) -> float:
        """Return about how much the coupling widens a bracket on S near t."""
        return min(4 * self.blur * math.sqrt(t), self.below + self.above)

    def widen(self, bounds: Bounds) -> Bounds:
        """Turn bounds for the statistic with χ²/2 in place of that part into bounds for S."""
        if self.degrees == 0:
            return bounds

        def lower(t: float) -> float:
            root = math.sqrt(max(t, 0)) + self.blur
            moved = min(root**2, max(t, 0) + self.below) * (1 + COUPLING_MARGIN)
            return log_subtract_down(bounds.lower(moved), self.log_outside)

        def upper(t: float) -> float:
            root = math.sqrt(max(t, 0)) * (1 - COUPLING_MARGIN) - self.blur
            moved = max(max(root, 0) ** 2, t * (1 - COUPLING_MARGIN) - self.above)
            return log_add_up(bounds.upper(moved), self.log_outside) if moved > 0 else 0.0

        return Bounds(lower, upper, size=bounds.size)


def coupled_law(model: Model) -> Multinomial | None:
    """Return the law if the coupling applies: to a multinomial's divergence from its own pmf."""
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
    # Each split takes the rarest symbol from those that remain. The last sum is the root.
    mean = np.concatenate([leaves, np.cumsum(leaves)[1:]]) * (1 - COUPLING_MARGIN)
    side_level = level + math.log(mean.size)
    least = (mean - np.sqrt(2 * side_level * mean) * (1 + COUPLING_MARGIN))[:-1]
    if least.min() < 2:
        return Coupling(leaves.size - 1, math.inf, 0.0)
    blur = math.sqrt(np.sum(1 / (least - 1)) / 2) * (1 + COUPLING_MARGIN)
    shifts = martingale_shifts(mean[: leaves.size], mean[leaves.size :], level)
    return Coupling(leaves.size - 1, blur, log_up(-level), *shifts)


def martingale_shifts(leaves: Floats, sums: Floats, level: float) -> tuple[float, float]:
    """Bound Σ(z² − Z²)/2 from below and above, by Bernstein's inequality for its martingale."""
    if sums.size < FEWEST_TO_CANCEL:
        return math.inf, math.inf
    side_level = level + math.log(4 * sums.size)
    reach = math.sqrt(2 * side_level)
    # The means of a split's two sides, when its total is the least that the box allows.
    part = np.maximum(1 - reach * (1 + COUPLING_MARGIN) / np.sqrt(sums), 0)
    sides = np.stack([leaves[1:], np.append(leaves[0], sums[:-1])]) * part
    if (errors := split_errors(sides, reach)) is None:
        return math.inf, math.inf
    bias, square, largest = errors
    sum_level = level + math.log(2)
    linear = float(largest.max()) * sum_level / 3
    noise = linear + math.sqrt(linear**2 + 2 * sum_level * float(square.sum()))
    # Leaving out each Z beyond its reach moves the mean.
    noise += sums.size * (side_level + 2) * math.exp(-side_level)
    return noise * (1 + COUPLING_MARGIN), (noise + float(bias.sum())) * (1 + COUPLING_MARGIN)


def split_errors(sides: Floats, reach: float) -> tuple[Floats, Floats, Floats] | None:
    """Bound the mean of (z² − Z²)/2, and its mean square and its size where |Z| ≤ reach.

    The two sides of each split have means of at least `sides`, of shape (2, splits).
    """
    least = sides - reach * (1 + COUPLING_MARGIN) * np.sqrt(sides) - 2
    if least.min() < 1 or sides.min() < 22:
        return None
    # The square of z's slope, where Z is 0 and where it is at its reach.
    central, extreme = (1 / (sides - 2)).sum(axis=0), (1 / least).sum(axis=0)
    square = (central + 1.6 / reach * (extreme - central)) * (1 + np.sqrt(extreme) / 2) ** 2
    return central / 12 + 4 * central**2, square, reach * np.sqrt(extreme) + extreme / 2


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
    series = 1 - 1 / (2 * t)
    if side > 0:
        series += 3 / (4 * t * t)
    return math.log(series / math.sqrt(math.pi * t)) - t


def cost(model: Model, search: Search) -> float:
    return 100.0 * model.law.k


def attempts(model: Model, search: Search, work: Work) -> Iterator[Bounds]:
    """Yield bounds, if the coupling applies. They are so cheap that no work is counted."""

    def within(level: float) -> Bounds | None:
        coupling = couple(model, model.law.copies.size, level)
        is_proved = math.isfinite(coupling.blur)
        return coupling.widen(half_chi_squared(coupling.degrees)) if is_proved else None

    level = search.level + search.spare_level()
    if search.t_is_given and search.t > 0 and coupled_law(model):
        # A box that just meets the tolerance ends the search, though a larger one costs no more.
        level = max(level, _BOX_SPARE - half_chi_squared(model.law.k - 1).upper(search.t))
    if first := within(level):
        yield first
    # Then the blur is large, and each end is served by a box that fits its own tail.
    if search.t_is_given and (upper := within(_END_SPARE - search.upper)):
        lower = within(_END_SPARE + search.level) or upper
        yield upper._replace(lower=lambda t: max(lower.lower(t), upper.lower(t)))
