"""Search for the I-projection onto {q: heights @ q ≥ 0}. No bound rests on how well it does."""

import math
from typing import NamedTuple

import numpy as np
from scipy import optimize

from jaxbound._numerics import Floats, log_space

_MOST_STEPS = 400
_DAMPING_RANGE = (1e-40, 1e12)
_NOISE, _LEVEL_STEPS = 1e-15, 6
_RIDGE = 1e-12
_CONVERGED = 1e-10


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
        means, sizes = self.heights @ q, np.abs(self.heights) @ q
        inside = np.all(means >= -gap * sizes - 1e-12)
        allowed = gap * -self.log_moment(theta) + 1e-14 * theta @ sizes
        return bool(inside and abs(theta @ means) <= allowed)


def project(family: Family) -> Floats:
    """Minimise the convex `log_moment` over θ ≥ 0, by damped Newton steps."""
    theta, value, damping = np.zeros(len(family.heights)), 0.0, 1e-3
    level_steps = 0
    for _ in range(_MOST_STEPS):
        if family.is_nearest(theta, _CONVERGED) or value < family.log_p.min() - 1:
            break
        proposed = _newton_step(family, theta, damping)
        its_value = family.log_moment(proposed)
        # The slope is known more finely than the value, so the last steps seem to gain nothing.
        is_level = 0 <= its_value - value < _NOISE * theta.sum() and level_steps < _LEVEL_STEPS
        level_steps += is_level
        if its_value < value or is_level:
            theta, value, damping = proposed, its_value, max(damping / 5, _DAMPING_RANGE[0])
        elif (damping := damping * 10) > _DAMPING_RANGE[1]:
            break
    return theta


def _newton_step(family: Family, theta: Floats, damping: float) -> Floats:
    """Minimise the damped quadratic model over θ ≥ 0."""
    q = family.tilted(theta)
    slope = family.heights @ q
    centred = (family.heights - slope[:, None]) * np.sqrt(q)
    curvature = centred @ centred.T
    # Constraints may repeat, or be each other's negatives.
    curvature += np.diag(_RIDGE * len(theta) * np.diag(curvature) + damping)
    root = np.linalg.cholesky(curvature)
    # As a step with bounds, a small one is not lost beside θ.
    target = -np.linalg.solve(root, slope)
    step = optimize.lsq_linear(root.T, target, (-theta, np.inf), method="bvls", tol=1e-30).x
    return np.maximum(theta + step, 0)
