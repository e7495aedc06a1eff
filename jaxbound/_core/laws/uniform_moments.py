"""The least bound on ln E exp(λS) that holds for every pmf, on the host or traced.

`xp` is NumPy or `jax.numpy`, and the margins suit the arguments' precision. Bounds have a last
axis for `TILTS`. docs/proofs/poisson.md has the proofs.
"""

import functools
import math
from typing import Any

import numpy as np

from jaxbound._core.laws import poisson_moments
from jaxbound._core.numerics import Floats, margins
from jaxbound._core.numerics.elementary import device_margin, in_precision_of

TILTS = np.append(poisson_moments.TILTS, 1.0)
# Below this, ln(1 + y) is bounded by a fraction, as 1 + y would lose too many digits of y.
_SMALL = 1 / 16
# The geometric series of the terms that are left out has no ratio above this.
_LARGEST_RATIO = 15 / 16


def log_moments(k: Any, n: Any, terms: int, xp: Any = np) -> Any:
    """Take the Poisson comparison or Guo & Richardson's G, of which so many terms are summed.

    k and n are arrays of floats of one shape. One symbol, or no draws, gives 0.
    """
    varies = (k > 1) & (n >= 1)
    k, n = xp.where(varies, k, 2.0), xp.where(varies, n, 1.0)
    poisson = poisson_moments.log_moments(k, n, xp)
    poisson = xp.concatenate([poisson, xp.full_like(poisson[..., :1], math.inf)], axis=-1)
    return xp.where(varies[..., None], xp.minimum(poisson, log_g(k, n, terms, xp)), 0.0)


def log_g(k: Any, n: Any, terms: int, xp: Any = np) -> Any:
    """Bound Guo & Richardson's ln G alone, for k ≥ 2 and n ≥ 1."""
    k, n = k[..., None], n[..., None]
    return xp.minimum(_log_g_by_series(k, n, terms, xp), _log_g_by_tangent(k, n, xp))


def _for_quotients(like: Any, count: int) -> float:
    return device_margin(like, count * margins.DEVICE_QUOTIENT_STEPS)


def _step(like: Any) -> float:
    return float(np.finfo(like.dtype).eps)


def _log_g_by_series(k: Any, n: Any, terms: int, xp: Any) -> Any:
    m, tilts = xp.arange(terms, dtype=k.dtype), in_precision_of(k, TILTS, xp)
    ratios = xp.where(n > m, n - m, 0.0) / n * ((m + k - 1) / (m + 1)) * _for_quotients(k, 2)
    # The ratios fall, so this is the largest term. Below the cap, no lost power of λ matters.
    log_peak = xp.sum(xp.log(xp.maximum(ratios, 1.0)), axis=-1, keepdims=True)
    fits = log_peak < 0.7 * math.log(np.finfo(k.dtype).max)
    ratios = xp.where(fits, ratios, 0.0)
    coefficients, powers = xp.cumprod(ratios, axis=-1), in_precision_of(k, _powers(terms), xp)
    ratio = ratios[..., -1:] * tilts
    rest = coefficients[..., -1:] * powers[-1] * ratio / (1 - xp.minimum(ratio, _LARGEST_RATIO))
    bound = _log(1 + coefficients @ powers + rest * _for_quotients(k, 1), xp)
    bound += _step(k) * (margins.MOMENT_STEPS * (terms / 4 + 8) * bound + margins.LOG_STEPS)
    return xp.where(fits & (ratio <= _LARGEST_RATIO), bound, math.inf)


@functools.cache
def _powers(terms: int) -> Floats:
    with np.errstate(under="ignore"):
        powers = TILTS ** np.arange(1.0, terms + 1)[:, None]
    # Subnormal numbers are slow.
    return np.where(powers < margins.LEAST_PROBABILITY, 0.0, powers)


def _log_g_by_tangent(k: Any, n: Any, xp: Any) -> Any:
    """G is E (1 + λΓ/N)^N for Γ ~ Gamma(k − 1). Take the logarithm's tangent at λΓ/N = y."""
    tilts = in_precision_of(k, TILTS, xp)
    # Any y > 0 is valid. The best solves y² + (1 − λ − c)·y = c.
    c = tilts * (k - 1) / n
    gap = c - (1 - tilts)
    larger = (xp.abs(gap) + xp.sqrt(gap * gap + 4 * c)) / 2
    y = xp.where(gap > 0, larger, c / larger)
    gain = n * _log1p_above(y, xp) + (k - 1) * _log1p_above(tilts / ((1 - tilts) + y), xp)
    return gain * _for_quotients(k, 3) * (1 + 8 * margins.MOMENT_STEPS * _step(k)) - n * y / (1 + y)


def _log1p_above(y: Any, xp: Any) -> Any:
    """Bound ln(1 + y) from above, but for rounding. XLA's `log1p` is not accurate enough."""
    return xp.where(y < _SMALL, y * ((6 + y) / (6 + 4 * y)), _log(1 + y, xp))


def _log(x: Any, xp: Any) -> Any:
    """Bound ln x from above for x ≥ 1, on a device whose logarithm is poor."""
    return xp.log(x) * device_margin(x, margins.DEVICE_LOG_STEPS)
