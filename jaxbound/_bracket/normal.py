"""The normal law: where every mean is very large, a count's probability is nearly its density.

docs/proofs/large-means.md has the proof, and names the numbers ρ, ε, b, s and c.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from jaxbound._bracket.bounds import Bounds, Work
from jaxbound._bracket.coupling import coupled_law, half_chi_squared
from jaxbound._bracket.search import Search
from jaxbound._core.laws.hypergeometric import Hypergeometric
from jaxbound._core.laws.model import Model
from jaxbound._core.laws.multinomial import Multinomial
from jaxbound._core.numerics import margins
from jaxbound._core.numerics.log_space import log_add_up, log_subtract_down, log_sum, log_up

_UP, _DOWN = 1 + margins.COUPLING_MARGIN, 1 - margins.COUPLING_MARGIN
_MOST_RHO, _MOST_SKEW, _MOST_SPREAD, _LEAST_VARIANCE = 0.25, 0.5, 0.5, 1e3
# The largest noncentrality, in units of S, whose series is summed.
_MOST_SHIFT = 2e4


class Likeness(NamedTuple):
    """How near the law is to a normal one, and S to its quadratic, inside a box.

    Attributes:
        shift: The law's quadratic, at the gap between its means and the statistic's.
        grain: b, the most that the root of either quadratic moves within one count.
        skew: ε for the law.
        stretch: The least and the most of the statistic over the law's shifted quadratic.
        slip: What rounding adds to the blur of √S.
    """

    degrees: int
    shift: float
    grain: float
    skew: float
    stretch: tuple[float, float]
    slip: float
    log_outside: float


def likeness(model: Model, level: float) -> Likeness | None:
    """Take a box that is left with a risk of about exp(−level), or decline."""
    law, statistic = model
    if (null := statistic.centre) is None or not isinstance(law, Multinomial | Hypergeometric):
        return None
    own = law.centre
    if min(own.variance.min(), null.variance.min()) < _LEAST_VARIANCE:
        return None
    reach, spread = math.sqrt(2.2 * (level + math.log(2 * law.k))), np.sqrt(own.variance)
    apart = (own.base - null.base) + (own.excess - null.excess)
    rho = float(np.max(reach * spread / own.least_mean)) * _UP
    null_rho = float(np.max((reach * spread + np.abs(apart) + 2) / null.least_mean)) * _UP
    shift = float(law.copies @ (apart**2 / own.variance)) / 2
    if not (max(rho, null_rho) <= _MOST_RHO and shift <= _MOST_SHIFT and reach > 1):
        return None
    skew, null_skew = _skew(1.0, rho), _skew(statistic.order, null_rho)
    if null_skew > _MOST_SKEW:
        return None
    ratios = own.variance / null.variance
    stretch = (1 - null_skew) * ratios.min() * _DOWN, (1 + null_skew) * ratios.max() * _UP
    grain = math.sqrt(float(law.copies @ (1 / np.minimum(own.variance, null.variance))) / 2) * _UP
    slip = math.sqrt(law.n) * margins.SIMPLIFYING_ERROR + math.sqrt(shift) * margins.COUPLING_MARGIN
    exponent = (1 - skew) * (reach - 1 / spread.min()) ** 2 / 2 * _DOWN
    log_outside = log_up(math.log(2 * law.k) - exponent)
    return Likeness(law.k - 1, shift, grain, skew, stretch, slip, log_outside)


def _skew(order: float, rho: float) -> float:
    """Return ε: how far a power divergence's term is from its quadratic, within ρ of its mean."""
    if order == 1:
        return rho / (3 * (1 - rho)) * _UP
    return abs(order - 2) * rho / 3 * max((1 - rho) ** (order - 3), (1 + rho) ** (order - 3)) * _UP


def bounds_of(model: Model, near: Likeness) -> Bounds:
    degrees, shift, grain, skew, (least, most), slip, log_outside = near

    def log_weighted_tail(root: float, side: int) -> float:
        """Bound the law's mass on the cells where the shifted quadratic's root is above this."""
        typical = max(root - math.sqrt(shift), math.sqrt(degrees / 2))
        spread = (skew + 1.8 * grain / typical) * _UP
        if root <= 0 or spread > _MOST_SPREAD:
            return 0.0 if side > 0 else -math.inf
        precision, constant = 1 - side * spread, (1.8 * grain * typical + 3 * grain**2) * _UP
        tail, t = half_noncentral(degrees, precision * shift), precision * root**2
        if side > 0:
            log_tail = tail.upper(t * _DOWN)
        else:
            log_tail = log_subtract_down(tail.lower(t * _UP), log_outside)
        return log_tail + side * (constant + degrees / 2 * abs(math.log(precision))) * _UP

    def lower(t: float) -> float:
        root = math.sqrt(max(model.statistic.moved(t, 1), 0) + 6 * grain**2) + 1.5 * grain
        return -log_up(-log_weighted_tail((root / math.sqrt(least) + grain + slip) * _UP, -1))

    def upper(t: float) -> float:
        root = math.sqrt(max(model.statistic.moved(t, -1) - 6 * grain**2, 0)) * _DOWN - 1.5 * grain
        root = root / math.sqrt(most) * _DOWN - grain - slip
        return log_add_up(log_weighted_tail(root, 1), log_outside)

    return Bounds(lower, upper, size=degrees // 2 + int(shift))


def half_noncentral(degrees: int, shift: float) -> Bounds:
    """Bound the tail of ½·‖Z + m‖² with ½·‖m‖² = shift, as a Poisson mixture of central ones."""
    central = half_chi_squared(degrees)
    if shift == 0:
        return central
    j = np.arange(count := math.ceil(shift + 12 * math.sqrt(shift) + 50))
    log_weights = (
        j * math.log(shift) - shift - np.array([math.lgamma(each + 1) for each in range(count)])
    )
    log_gammas = np.array([math.lgamma(degrees / 2 + each + 1) for each in range(count - 1)])
    log_rest = log_up(-(count * (math.log(count) - math.log(shift)) - count + shift) * _DOWN)

    def log_tail(t: float, side: int) -> float:
        first = central.upper(t) if side > 0 else central.lower(t)
        gains = (degrees / 2 + j[:-1]) * math.log(t) - t - log_gammas
        found = log_sum(log_weights + np.logaddexp.accumulate(np.append(first, gains)))
        terms = count + degrees
        size = t + shift + terms * (abs(math.log(t)) + abs(math.log(shift)) + 2 * math.log(terms))
        return found + side * margins.CHI_SQUARED_MARGIN * size * (1 + count / 256)

    return Bounds(lambda t: log_tail(t, -1), lambda t: log_add_up(log_tail(t, 1), log_rest))


def cost(model: Model, search: Search) -> float:
    return 100.0 * model.law.k


def attempts(model: Model, search: Search, work: Work) -> Iterator[Bounds]:
    """Yield bounds, unless the coupling applies, which is the tighter. No work is counted."""
    if coupled_law(model):
        return
    # The guess at a given threshold's tail is better the second time.
    for _ in range(2 if search.t_is_given else 1):
        if (near := likeness(model, search.level + search.spare_level())) is not None:
            yield bounds_of(model, near)
