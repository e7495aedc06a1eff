"""exp(2πi·turns) by a polynomial. XLA's sine is not vectorised, and this one's error is known."""

import math

import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike

# Of a quarter of the angle, which is at most π/4. The first terms left out are below 2^-58,
# and in float32, which takes five of each, below 2^-25.
_COSINE = [(-1) ** j / math.factorial(2 * j) for j in range(9)]
_SINE = [(-1) ** j / math.factorial(2 * j + 1) for j in range(9)]


@jax.jit
def rotation(turns: Array, size: ArrayLike = 1.0) -> Array:
    """Return size·exp(2πi·turns), to within `ROTATION_ERROR` or its narrow twin, of its size."""
    angle = (turns - jnp.round(turns)) * (math.tau / 4)
    square, terms = angle * angle, 5 if turns.dtype == jnp.float32 else None
    cosine, sine = _horner(_COSINE[:terms], square), _horner(_SINE[:terms], square) * angle
    for _ in range(2):
        cosine, sine = (cosine - sine) * (cosine + sine), 2 * sine * cosine
    return jax.lax.complex(size * cosine, size * sine)


def _horner(coefficients: list[float], x: Array) -> Array:
    total = coefficients[-1] * x
    for coefficient in coefficients[-2:0:-1]:
        total = (total + coefficient) * x
    return total + coefficients[0]
