"""Chernoff's bound at its best tilt: P{S ≥ t} ≤ exp(M(λ) − λt), where M bounds ln E exp(λS).

Every λ > 0 is valid, so no choice of one needs trust. `xp` is NumPy or `jax.numpy`.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from jaxbound._core.numerics import Floats, margins
from jaxbound._core.numerics.elementary import device_margin, in_precision_of, roundoff
from jaxbound._core.search import bisect

_HALVINGS = 26


def least_threshold(moments: Any, level: Any, tilts: Floats, xp: Any = np) -> Any:
    """Return the least t at which the bound is exp(−level), rounded up past t/N too.

    `moments` has M at each of the `tilts`, along its last axis.
    """
    thresholds = (moments + level[..., None]) / in_precision_of(moments, tilts, xp)
    margin = 1 + margins.MOMENT_STEPS * 2 * roundoff(thresholds)
    margin *= device_margin(thresholds, 2 * margins.DEVICE_QUOTIENT_STEPS)
    return xp.min(thresholds, axis=-1) * margin


def searched_threshold(log_moment: Callable[[float], float], level: float) -> float:
    """Return the least t over every λ in (0, 1], for a convex M that may be infinite. Not rounded.

    SciPy's minimisers take longer to import than a radius takes to find.
    """
    step = 2.0**-_HALVINGS

    def threshold(lam: float) -> float:
        return (log_moment(lam) + level) / lam

    def is_falling(lam: float) -> bool:
        return threshold(lam + step) < threshold(lam)

    return threshold(bisect(is_falling, 0.0, 1.0, _HALVINGS)[1])
