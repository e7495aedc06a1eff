"""Search for the I-projection onto {q: heights @ q ≥ 0}. No bound rests on how well it does."""

import math
from typing import NamedTuple

import numpy as np
from scipy import optimize

from jaxbound._core.numerics import Floats, log_space
from jaxbound._radius.halfspaces.pivoting import Quadratic

# Only badly conditioned regions use up their steps. Small ones can afford more.
_STEPS_RANGE, _WORK = (400, 2000), 2 * 10**7
_DAMPING_RANGE = (1e-40, 1e12)
_NOISE, _LEVEL_STEPS = 1e-15, 6
_CONVERGED, _ROUGHLY_CONVERGED = 1e-10, 1e-7
_PARTS_OF_A_STEP = (1, 1 / 2, 1 / 4, 1 / 8)
_PLAINLY_NEGATIVE = 1e-9
# With so many symbols and violated constraints, Newton's matrices cost more than these passes.
_MANY, _PASSES, _MOST_ROUNDS = 200, 15, 12
# A round that cuts the residual by less leaves the rest to Newton's steps.
_LEAST_GAIN = 2
_LEAST_VARIANCE = 1e-8


class Family(NamedTuple):
    """The pmfs proportional to p·exp(θ @ heights), for θ ≥ 0. No height is above 1 in size."""

    p: Floats
    log_p: Floats
    heights: Floats

    def log_moment(self, theta: Floats) -> float:
        exponents = theta @ self.heights
        far = log_space.log_sum(self.log_p + exponents)
        if abs(far) > 0.5 or exponents.max() > 600:
            return far
        return math.log1p(float(self.p @ np.expm1(exponents)))

    def tilted(self, theta: Floats) -> Floats:
        logs = self.log_p + theta @ self.heights
        q = np.exp(logs - logs.max())
        return q / q.sum()

    def is_nearest(self, theta: Floats, gap: float) -> bool:
        """Say whether the tilted pmf is in the region, with no more divergence than θ proves."""
        q = self.tilted(theta)
        means = self.heights @ q
        if means.min() < -gap - 1e-12:
            return False
        binding = (theta > 0) | (means < 0)
        sizes = np.abs(self.heights[binding]) @ q
        inside = np.all(means[binding] >= -gap * sizes - 1e-12)
        allowed = gap * -self.log_moment(theta) + 1e-14 * theta[binding] @ sizes
        return bool(inside and abs(theta @ means) <= allowed)

    def residual(self, theta: Floats) -> float:
        """Return the length of the slope, in the directions that θ ≥ 0 allows."""
        means = self.heights @ self.tilted(theta)
        return float(np.linalg.norm(means[(theta > 0) | (means < 0)]))

    def shows_empty(self, theta: Floats) -> bool:
        """Say whether every exponent is negative, by more than rounding could undo."""
        return bool((theta @ self.heights).max() < -_PLAINLY_NEGATIVE * theta.sum())


def project(family: Family) -> Floats:
    """Minimise the convex `log_moment` over θ ≥ 0."""
    theta = np.zeros(len(family.heights))
    violated = int(np.count_nonzero(family.heights @ family.p < 0))
    if min(violated, family.p.size) >= _MANY:
        residual = family.residual(theta)
        for _ in range(_MOST_ROUNDS):
            theta = _quasi_newton(family, theta)
            if family.is_nearest(theta, _ROUGHLY_CONVERGED) or family.shows_empty(theta):
                return theta
            before, residual = residual, family.residual(theta)
            if residual > before / _LEAST_GAIN:
                break
    return _newton(family, theta)


def _quasi_newton(family: Family, start: Floats) -> Floats:
    """Take a round of steps that each cost one pass over the heights."""
    heights, q = family.heights, family.tilted(start)
    variance = np.einsum("ij,ij,j->i", heights, heights, q) - (heights @ q) ** 2
    scale = np.sqrt(np.maximum(variance, _LEAST_VARIANCE))

    def value_and_slope(scaled: Floats) -> tuple[float, Floats]:
        theta = scaled / scale
        value = family.log_moment(theta)
        # Only an empty region goes so low, and there the descent has no end.
        if value < family.log_p.min() - 1:
            return value, np.zeros(theta.size)
        return value, heights @ family.tilted(theta) / scale

    found = optimize.minimize(
        value_and_slope,
        start * scale,
        method="L-BFGS-B",
        jac=True,
        bounds=optimize.Bounds(0, np.inf),
        options={"maxfun": _PASSES, "ftol": 0, "gtol": _CONVERGED},
    )
    return np.maximum(found.x, 0) / scale


def _newton(family: Family, theta: Floats) -> Floats:
    value, damping, level_steps = family.log_moment(theta), 1e-3, 0
    model = None
    for _ in range(np.clip(_WORK // family.heights.size, *_STEPS_RANGE)):
        if family.is_nearest(theta, _CONVERGED) or family.shows_empty(theta):
            break
        if value < family.log_p.min() - 1:
            break
        model = model or Quadratic(family.heights, family.tilted(theta))
        aim = model.least(theta, damping)
        for part in _PARTS_OF_A_STEP:
            proposed = np.maximum(theta + part * (aim - theta), 0)
            its_value = family.log_moment(proposed)
            # The slope is known more finely than the value, so the last steps seem to gain nothing.
            is_level = 0 <= its_value - value < _NOISE * theta.sum() and level_steps < _LEVEL_STEPS
            level_steps += is_level
            if its_value < value or is_level:
                theta, value, model = proposed, its_value, None
                damping = max(damping / 5 if part == 1 else damping, _DAMPING_RANGE[0])
                break
        else:
            if (damping := damping * 10) > _DAMPING_RANGE[1]:
                break
    return theta
