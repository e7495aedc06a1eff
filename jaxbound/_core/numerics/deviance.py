"""φ and ln r_n on the host. `divergence.py` has φ in JAX, and `rough.py` a quicker one to search.

P{X = n} = exp(−φ(n; μ))/r_n for a Poisson X of mean μ, where r_n = n!·e^n/n^n.
"""

import functools
import math
from typing import Any

import numpy as np

from jaxbound._core.numerics import Counts, Floats, margins

# Below this |a − b|/(a + b), so many terms of atanh's series reach float64's precision.
SERIES_RANGE, SERIES_TERMS = 0.2, 11
_SMALL_LOG_R = np.array([0.0] + [math.lgamma(n + 1) + n - n * math.log(n) for n in range(1, 32)])


def deviance(count: Counts | Floats, gap: Floats, mean: Floats, log_mean: Floats) -> Floats:
    """Return φ(count; mean), given gap = count − mean."""
    v = gap / np.maximum(count + mean, margins.LEAST_PROBABILITY)
    square, series = v * v, np.zeros_like(v)
    # In place, Horner's rule takes half the time of `np.polyval`.
    for term in range(SERIES_TERMS, 0, -1):
        series *= square
        series += 1 / (2 * term + 1)
    near = v * (gap + 2 * count * v * v * series)
    far = count * (np.log(np.maximum(count, margins.LEAST_PROBABILITY)) - log_mean) - gap
    return np.where((np.abs(v) < SERIES_RANGE) & (count > 0), near, far)


def log_r(count: Any, xp: Any = np) -> Any:
    """Return ln(n!·e^n/n^n), from Stirling's series where that is exact to 2e-14.

    `xp` is NumPy or `jax.numpy`.
    """
    size = _SMALL_LOG_R.size
    x = xp.maximum(count, size).astype(np.float64)
    series = xp.log(math.tau * x) / 2 + (1 / 12 - (1 / 360 - 1 / 1260 / x**2) / x**2) / x
    small = xp.asarray(_SMALL_LOG_R)[xp.minimum(count, size - 1).astype(np.int32)]
    return xp.where(count < size, small, series)


@functools.lru_cache(maxsize=1)
def log_outcome_count(k: int, n: float) -> float:
    """Return ln C(n+k−1, k−1). A difference of `lgamma`s would cancel at large n."""
    return math.fsum(np.log1p(n / np.arange(1, k)))
