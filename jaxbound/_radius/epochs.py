"""Epochs of time and their shares of the risk, for a radius that holds at every N.

Any epochs are valid, if they are fixed before the draws and their shares sum to at most 1. The
descent runs in NumPy, so that no JAX setting can change it. docs/proofs/anytime.md derives its
steps.
"""

import functools
import math
from typing import NamedTuple

import numpy as np

from jaxbound._core.laws.uniform_moments import TILTS, log_moments
from jaxbound._core.limits import MAX_DRAWS
from jaxbound._core.numerics import Floats, margins

# The descent works at these values of ln N.
_KNOTS = np.linspace(0, math.log(MAX_DRAWS), 140)
_STEPS, _TERMS = 8, 64
# In ln N. Narrower epochs would gain under 0.2% of t.
_LEAST_WIDTH = 2.0**-9
# With no horizon, a look at this N counts half as much as an early one.
_HALF_INTEREST = 1e6
# The horizon's part of the interest, and how far that reaches before and after it, in ln N.
_FOCUS, _BEFORE, _AFTER = 0.8, 1.5, 0.5
# A larger number of draws may have been rounded up on its way to float32.
_EXACT_DRAWS = 2**24


class Epochs(NamedTuple):
    """Each epoch lasts until the next one starts. The first starts at 1, and the last has no end.

    Attributes:
        starts: Whole numbers, which rise.
        costs: At least ln(δ/δ_j), for risks δ_j that sum to δ.
    """

    starts: Floats
    costs: Floats

    @property
    def sure_starts(self) -> Floats:
        """An n that has reached one of these is in that epoch or later, even if it was rounded."""
        return self.starts * np.where(self.starts > _EXACT_DRAWS, 1 + 4 / _EXACT_DRAWS, 1)


def rounded_problem(k: Floats, level: Floats) -> tuple[Floats, Floats]:
    """Round k and ln(1/δ) to quarter octaves, so that a batch needs few descents."""
    k, level = (2 ** (np.round(4 * np.log2(each)) / 4) for each in (np.maximum(k, 2), 1 + level))
    return np.round(k), level - 1


@functools.lru_cache(maxsize=128)
def tuned_epochs(k: float, level: float, horizon: float | None) -> Epochs:
    """Return the epochs for what `rounded_problem` gave."""
    widths, slopes = _descend(k, level, _interest(_KNOTS, horizon))
    passed = np.append(0, np.cumsum(np.diff(_KNOTS) * 2 / (widths[:-1] + widths[1:])))
    # A radius is tightest where an epoch starts, so one starts at the horizon.
    anchor = horizon or 1.0
    if anchor > _EXACT_DRAWS:
        # Leave room for `sure_starts`, and for its own rounding to float32.
        anchor = float(math.floor(anchor * (1 - 8 / _EXACT_DRAWS)))
    marks = np.arange(np.interp(math.log(anchor), _KNOTS, passed) % 1, passed[-1])
    starts = np.unique(np.append(np.round(np.exp(np.interp(marks, passed, _KNOTS))), [1, anchor]))
    # The mark of the horizon itself may have been rounded off it.
    starts = starts[(starts == anchor) | (np.abs(starts / anchor - 1) > _LEAST_WIDTH / 4)]

    places = np.log(starts)
    spans = np.diff(places, append=places[-1] + widths[-1])
    masses = _interest(places, horizon) * np.interp(places, _KNOTS, slopes) * spans
    return Epochs(starts, np.log(math.fsum(masses) / masses) + margins.SHARE_MARGIN)


def _interest(places: Floats, horizon: float | None) -> Floats:
    """Return how much a tight radius matters at each ln N, as a density."""
    scale, end = math.log(_HALF_INTEREST), _KNOTS[-1]
    broad = 1 / (1 + (places / scale) ** 2) / (scale * math.atan(end / scale))
    if horizon is None:
        return broad
    peak = math.log(horizon)
    near = np.exp(np.minimum((places - peak) / _BEFORE, (peak - places) / _AFTER))
    area = -_BEFORE * math.expm1(-peak / _BEFORE) - _AFTER * math.expm1((peak - end) / _AFTER)
    return _FOCUS * near / area + (1 - _FOCUS) * broad


def _descend(k: float, level: float, interest: Floats) -> tuple[Floats, Floats]:
    """Lower the mean of ln t at the epochs' ends. Return their widths, and d ln t/d ln(1/δ_j).

    ln t is concave in ln(1/δ_j), so it lies below its tangent, which each step minimises.
    """
    n = np.exp(_KNOTS)
    with np.errstate(under="ignore"):
        moments = log_moments(np.full(n.size, k), np.round(n), _TERMS)
    widths, slopes = np.full(n.size, 0.1), np.ones(n.size)
    for _ in range(_STEPS):
        density = interest * slopes / np.sum(interest * slopes * _KNOTS[1])
        # No epoch is shorter than one draw.
        shares = np.minimum(density * np.maximum(widths, np.log1p(1 / n)), 0.5)
        exponents = moments + (level - np.log(shares))[:, None]
        slopes = 1 / exponents[np.arange(n.size), np.argmin(exponents / TILTS, axis=1)]
        widths = np.maximum(slopes, _LEAST_WIDTH)
    return widths, slopes
