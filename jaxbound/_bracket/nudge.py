"""The last rounding of a radius or a threshold, and the width that is left."""

import math

import numpy as np

from jaxbound._numerics.arrays import Floats
from jaxbound._numerics.margins import NORMALISING_ERROR, RESOLUTION, STATISTIC_MARGIN


def nudged(xi: float, k: int, nudges: int) -> float:
    """Move ξ up or down. One nudge passes the rounding of Ŝ/N, and that of `jaxbound.kl`.

    The result is negative if it passes 0.
    """
    root = math.sqrt(xi) * (1 + nudges * STATISTIC_MARGIN) + nudges * (k + 8) * NORMALISING_ERROR
    return root * abs(root)


def relative_width(lower: Floats | float, xi: Floats | float) -> Floats:
    with np.errstate(invalid="ignore"):
        return np.where(np.less(xi, RESOLUTION), 0.0, 1 - np.divide(lower, xi))[()]
