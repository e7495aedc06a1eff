"""The Fourier series that turn moments into bounds on a tail. docs/proofs/bracket.md has them."""

import jax
import jax.numpy as jnp
from jaxtyping import Array

from jaxbound._core.numerics import margins
from jaxbound._core.numerics.extremal import extremal_pair
from jaxbound._core.numerics.rotation import rotation

# Below this λT/J the coefficients cancel. Past this error in a logarithm, its own bound fails.
LEAST_DECAY, MOST_LOG_ERROR = 2.0**-12, 1 / 8


def extremal_terms(reach: Array, count: Array, most: int) -> tuple[Array, ...]:
    """Return the minorant's and the majorant's `count` coefficients, and a bound on their size.

    `reach` is λT. Each array is filled out with zeros to the length `most`.
    """
    j, decay = jnp.arange(float(most)), reach / count
    power = rotation(-j / count, jnp.exp(-decay))
    with jax.numpy_dtype_promotion("standard"):
        pair = extremal_pair(power / (1 - power), j / count, decay, count)
        return tuple(jnp.where(j < count, each, 0) for each in pair)


def summed(terms: Array, turns: Array) -> tuple[Array, Array]:
    """Return Re Σ_j terms_j·exp(−2πij·turns), and what the rounding of its phases can add."""
    j = jnp.arange(float(terms.size))
    total = jnp.sum((terms * rotation(-j * turns)).real)
    return total, 64 * margins.ROUNDOFF * jnp.abs(turns) * jnp.sum(j * jnp.abs(terms))
