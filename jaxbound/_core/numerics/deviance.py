"""φ, its relatives of other orders and ln r_n, in NumPy or in JAX, as `xp` says.

P{X = n} = exp(−φ(n; μ))/r_n for a Poisson X of mean μ, where r_n = n!·e^n/n^n. `divergence.py`
gives φ a gradient, and `rough.py` has a quicker one to search with.
"""

import functools
import math
from typing import Any

import numpy as np

from jaxbound._core.numerics import margins

# A steep term stops here, which changes no tail below it. So does an infinite one.
LARGEST_TERM = 2.0**499
# Below this |a − b|/(a + b), so many terms of atanh's series reach float64's precision.
_SERIES_RANGE, _SERIES_TERMS = 0.2, 11
# The same for the power divergence, in the larger of |L| and |A·L|, where L = ln(n/μ).
_POWER_RANGE, _POWER_TERMS = 0.25, 11
_SMALL_LOG_R = np.array([0.0] + [math.lgamma(n + 1) + n - n * math.log(n) for n in range(1, 32)])


def near_ratio(gap: Any, total: Any, xp: Any = np) -> tuple[Any, Any, Any]:
    """Return where v = gap/total is small, v, and atanh(v) − v there."""
    v = gap / total
    square, series = v * v, xp.zeros_like(v)
    # In place, Horner's rule takes half the time of `np.polyval`.
    for term in range(_SERIES_TERMS, 0, -1):
        series += 1 / (2 * term + 1)
        series *= square
    return xp.abs(v) < _SERIES_RANGE, v, v * series


def deviance(count: Any, gap: Any, mean: Any, log_mean: Any, xp: Any = np) -> Any:
    """Return φ(count; mean), given gap = count − mean."""
    near, v, rest = near_ratio(gap, xp.maximum(count + mean, margins.LEAST_PROBABILITY), xp)
    far = count * (xp.log(xp.maximum(count, margins.LEAST_PROBABILITY)) - log_mean) - gap
    return xp.where(near & (count > 0), gap * v + 2 * count * rest, far)


def power_deviance(order: Any, count: Any, gap: Any, mean: Any, log_mean: Any, xp: Any = np) -> Any:
    """Return μ·(r^A − 1 − A·(r − 1))/(A·(A − 1)) for r = count/mean, or `LARGEST_TERM` if less.

    That is μ·L² times the divided difference of exp at 0, L and A·L, where L = ln r. In this form
    nothing cancels as the order A nears 0 or 1.
    """
    some = xp.where(count > 0, count, 1.0)
    near, v, rest = near_ratio(xp.where(count > 0, gap, 0.0), some + mean, xp)
    log = xp.where(near & (count > 0), 2 * (v + rest), xp.log(some) - log_mean)
    less, more = xp.minimum(order, 1.0), xp.maximum(order, 1.0)

    is_small = more * xp.abs(log) < _POWER_RANGE
    small, sums, series = xp.clip(log, -1.0, 1.0), [1.0], 0.0
    for _ in range(_POWER_TERMS):
        sums.append(1 + order * sums[-1])
    for power in range(_POWER_TERMS, -1, -1):
        series = series * small + sums[power] / math.factorial(power + 2)

    def slope(a: Any, b: Any, apart: Any) -> Any:
        """Return μ times exp's slope between a·L and b·L. Past e^400 the term is cut anyway."""
        fall = xp.maximum(apart * xp.abs(log), 2.0**-500)
        top = xp.minimum(log_mean + xp.maximum(a * log, b * log), 400.0)
        return xp.exp(top) * (-xp.expm1(-fall) / fall)

    with np.errstate(under="ignore"):
        far = log * (slope(less, more, more - less) - slope(0.0, less, less)) / more
        found = xp.where(is_small, mean * small * small * series, far)
        unseen = xp.where(order > 0, mean / xp.where(order > 0, order, 1.0), LARGEST_TERM)
    return xp.minimum(xp.where(count > 0, found, unseen), LARGEST_TERM)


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
