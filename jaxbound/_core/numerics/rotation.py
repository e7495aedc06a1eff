"""exp(2πi·turns) by a polynomial. XLA's sine is not vectorised, and this one's error is known."""

import math

import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike

# Of a quarter of the angle, which is at most π/4. The first terms left out are below 2^-58.
_COSINE = [(-1) ** j / math.factorial(2 * j) for j in range(9)]
_SINE = [(-1) ** j / math.factorial(2 * j + 1) for j in range(9)]


@jax.jit
def rotation(turns: Array, size: ArrayLike = 1.0) -> Array:
    """Return size·exp(2πi·turns), to within `margins.ROTATION_ERROR` of its size."""
    angle = (turns - jnp.round(turns)) * (math.tau / 4)
    square = angle * angle
    cosine, sine = _horner(_COSINE, square), _horner(_SINE, square) * angle
    for _ in range(2):
        cosine, sine = (cosine - sine) * (cosine + sine), 2 * sine * cosine
    return jax.lax.complex(size * cosine, size * sine)


def _horner(coefficients: list[float], x: Array) -> Array:
    total = coefficients[-1] * x
    for coefficient in coefficients[-2:0:-1]:
        total = (total + coefficient) * x
    return total + coefficients[0]
