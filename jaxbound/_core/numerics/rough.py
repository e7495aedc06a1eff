"""φ and its relatives as the searches use them: good to search with, not to prove.

Each takes the gap between a count and its mean, which float32 can hold when the count is huge.
"""

import math
from collections.abc import Sequence

import jax
import jax.numpy as jnp
from jaxtyping import Array

# Below this, float32 needs a series where a function's first order cancels.
_SERIES_RANGE = 0.05
_DEVIANCE_SERIES = [(-1) ** j / (j * (j - 1)) for j in range(2, 6)]
_EXP_SERIES = [1 / math.factorial(j) for j in range(2, 6)]


def _mended(direct: Array, scale: Array, x: Array, series: Sequence[float]) -> Array:
    """Near x = 0, replace scale·f(x) by scale·x²·Σ series_j·x^j. Float64 has digits to spare."""
    if x.dtype == jnp.float64:
        return direct
    near = jnp.abs(x) < _SERIES_RANGE
    x = jnp.where(near, x, 0.0)
    total = series[-1] * x
    for coefficient in series[-2::-1]:
        total = (total + coefficient) * x
    return jnp.where(near, scale * x * total, direct)


def rough_log_ratio(gap: Array, mean: Array) -> Array:
    """Return ln((mean + gap)/mean), kept finite at a count of 0."""
    ratio = gap / mean
    return jnp.log1p(jnp.maximum(ratio, float(jnp.finfo(ratio.dtype).epsneg) - 1))


def _deviance_and_slope(gap: Array, mean: Array) -> tuple[Array, Array]:
    slope = rough_log_ratio(gap, mean)
    return _mended((mean + gap) * slope - gap, mean, gap / mean, _DEVIANCE_SERIES), slope


@jax.custom_jvp
def rough_deviance(gap: Array, mean: Array) -> Array:
    """Return φ(mean + gap; mean) for a positive mean, from one logarithm."""
    return _deviance_and_slope(gap, mean)[0]


@rough_deviance.defjvp
def _rough_deviance_jvp(
    primals: tuple[Array, Array], tangents: tuple[Array, Array]
) -> tuple[Array, Array]:
    gap, mean = primals
    value, slope = _deviance_and_slope(gap, mean)
    return value, slope * tangents[0] + (slope - gap / mean) * tangents[1]


def poisson_cumulant(slope: Array, mean: Array) -> Array:
    """Return ln E exp(slope·(X − mean)) for a Poisson X."""
    return _mended(mean * (jnp.expm1(slope) - slope), mean, slope, _EXP_SERIES)
