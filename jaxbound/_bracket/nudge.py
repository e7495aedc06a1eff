"""The last rounding of a radius or a threshold, and the width that is left."""

import math

import numpy as np

from jaxbound._inputs import Floats

# The nudges alone can be this large, so a smaller radius is not told from 0.
_RESOLUTION = 2.0**-64


def nudged(xi: float, k: int, nudges: int) -> float:
    """Move ξ up or down. One nudge passes the rounding of Ŝ/N, and that of `jaxbound.kl`.

    The result is negative if it passes 0.
    """
    root = math.sqrt(xi) * (1 + nudges * 2.0**-32) + nudges * (k + 8) * 2.0**-51
    return root * abs(root)


def relative_width(lower: Floats | float, xi: Floats | float) -> Floats:
    with np.errstate(invalid="ignore"):
        return np.where(np.less(xi, _RESOLUTION), 0.0, 1 - np.divide(lower, xi))[()]
