"""The method `poisson`: a radius and a tail for every pmf, from the Poisson comparison."""

import functools

import numpy as np

from jaxbound import published
from jaxbound._core.laws.poisson_moments import TILTS, log_moments
from jaxbound._core.laws.uniform_moments import least_threshold
from jaxbound._core.numerics import ArrayLike, Flags, Floats
from jaxbound._core.numerics.blocks import in_blocks


def radius(k: ArrayLike, n: ArrayLike, delta: ArrayLike) -> Floats:
    problems = published._checked(k, n, delta)
    radii = in_blocks(_radii, TILTS.size, *(column.ravel() for column in problems))
    return radii.reshape(problems[0].shape)[()]


def _radii(k: Floats, n: Floats, delta: Floats) -> Floats:
    return np.where(k > 1, least_threshold(log_moments(k, n), -np.log(delta), TILTS) / n, 0.0)


def log_factor(k: int, n: float, t: float) -> float:
    """Return ln C, where P{N·D ≥ t} ≤ C·exp(−t)."""
    return float(np.min(_log_moments(k, n) + (1 - TILTS) * t))


# A batch of p-values asks at many t.
_log_moments = functools.lru_cache(maxsize=1)(log_moments)


def has_ample_draws(k: Floats, n: Floats, delta: Floats) -> Flags:
    """Say where the comparison is known, by a survey, to be below the published bounds."""
    return n * (k - 2) >= 8 * (k - np.log(delta)) ** 2
