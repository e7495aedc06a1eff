"""The Poisson comparison: bounds on ln E exp(λS) for every pmf.

They rest on a table that bounds h(λ, μ) = ln E exp(λ·φ(X; μ)) for a Poisson X of mean μ, when it is
joined by lines in μ and is level past the last. scripts/poisson_table.py writes and proves it.
docs/proofs/poisson.md has the proofs.
"""

import functools
import math
from pathlib import Path
from typing import Any

import numpy as np

from jaxbound._core.numerics import Floats, margins
from jaxbound._core.numerics.deviance import deviance
from jaxbound._core.numerics.elementary import device_margin, in_precision_of

_TABLE = np.loadtxt(Path(__file__).with_suffix(".csv"), delimiter=",")
TILTS, MEANS, BOUNDS = _TABLE[0, 1:], _TABLE[1:, 0], _TABLE[1:, 1:]
# The most that h can be at any smaller mean. It is concave.
_RISING = np.maximum.accumulate(BOUNDS)
_SLOPES = np.diff(_RISING, axis=0, append=_RISING[-1:]) / np.diff(MEANS, append=math.inf)[:, None]

# Each η at which the ball's constraint is priced.
PRICES = 2.0 ** -np.array([1, 1.5, 2, 2.5, 3, 3.5, 4, 4.5, 5, 5.5, 6, 7, 8, 9, 10, 12])
# The least count of each bin. The last bin has no end, and starts below the last mean.
_BINS = np.concatenate([np.arange(16), np.round(2 ** np.arange(4, 16, 0.25))])


def log_moments(k: Any, n: Any, xp: Any = np) -> Any:
    """Bound ln E exp(λS) for n draws on k symbols, with a last axis for `TILTS`.

    `xp` is NumPy or `jax.numpy`.
    """
    mean = xp.divide(n, k)
    means, rising, slopes = (in_precision_of(mean, each, xp) for each in (MEANS, _RISING, _SLOPES))
    row = xp.searchsorted(means, mean, side="right") - 1
    each = rising[row] + (mean - means[row])[..., None] * slopes[row]
    margin = margins.MOMENT_STEPS * float(xp.finfo(each.dtype).eps)
    factor = (1 + margin) * device_margin(each, margins.DEVICE_QUOTIENT_STEPS)
    return each * (xp.asarray(k) * factor)[..., None]


def known_log_moments(w: Floats, n: Floats) -> Floats:
    """Bound ln E exp(λS) by Σ h(λ, μ_y), for weights of shape (rows, k) and an n for each row."""
    scaled = w / w.max(axis=1, keepdims=True)
    means = np.minimum(scaled * (n / scaled.sum(axis=1))[:, None], MEANS[-1])
    below = np.searchsorted(MEANS[:-1], means, side="right") - 1
    part = (means - MEANS[below]) / np.diff(MEANS)[below]
    # Each symbol is shared between the two rows of the table that its mean lies between.
    places, size = (below + MEANS.size * np.arange(len(w))[:, None]).ravel(), len(w) * MEANS.size
    tally = np.bincount(places, ((1 - part) * (w > 0)).ravel(), size)
    tally += np.bincount(places + 1, part.ravel(), size)
    return tally.reshape(len(w), -1) @ BOUNDS * (1 + margins.HARDENING_MARGIN)


def priced_moments(counts: Floats) -> Floats:
    """Bound ln E exp(λS) − λη·S(w) over every w, where S(w) is that of these counts.

    The counts have the shape (rows, k), and the result (rows, `PRICES`, `TILTS`).
    """
    rows, bins = len(counts), _BINS.size
    places = np.searchsorted(_BINS, counts, side="right") - 1 + bins * np.arange(rows)[:, None]
    tally = np.bincount(places.ravel(), minlength=rows * bins).reshape(rows, bins)
    return np.tensordot(tally.astype(np.float64), _priced_peaks(), 1)


@functools.cache
def _priced_peaks() -> Floats:
    """Bound h(λ, μ) − λη·φ(n; μ) over every μ and each bin's n. No entry is negative."""
    scaled = BOUNDS / TILTS * (1 + margins.LONG_SUM_MARGIN)
    charges = PRICES[:, None] * _least_deviances()[:, None, :] * (1 - margins.HARDENING_MARGIN)
    return np.array([np.max(scaled - each[..., None], axis=1) for each in charges]) * TILTS


def _least_deviances() -> Floats:
    """Return values at `MEANS` whose broken line is below φ(n; μ), for each bin's every n."""
    least, most = _BINS[:, None], np.append(_BINS[1:] - 1, math.inf)[:, None]
    # On each stretch, take the tangent at the point that is nearest to the bin.
    point = np.clip(least, MEANS[:-1], MEANS[1:])
    count, positive = np.clip(point, least, most), np.where(point > 0, point, 1.0)
    value = deviance(count, count - point, point, np.log(positive))
    slope = np.where(count > 0, (point - count) / positive, 1.0)
    left, right = (value + slope * (ends - point) for ends in (MEANS[:-1], MEANS[1:]))
    return np.minimum(np.c_[left, right[:, -1]], np.c_[left[:, 0], right])
