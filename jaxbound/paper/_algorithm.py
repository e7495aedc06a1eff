"""Algorithm 1: the cell boundaries that the paper uses for every pmf."""

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Float, Int

from jaxbound._numerics.precision import as_float64

# Octave j, from 2^(j − n_o) to twice that, is cut in steps of 2^(j/2 − n_o).
_STEP = 2.0 ** (np.arange(64) / 2)
_OCTAVE_START = np.concatenate([[0.0], np.cumsum(np.ceil(_STEP))])


def cell_boundaries(
    n: ArrayLike, varpi: ArrayLike, length: int = 1024
) -> tuple[Float[Array, " length"], Int[Array, ""]]:
    """Run Algorithm 1, with lines 9 and 13 repaired, for one N and one ϖ.

    Every cell but the first has (ν_{i+1} − ν_i)²/ν_i ≤ ϖ. The boundaries move in jumps, so their
    gradient is 0.

    Args:
        n: The number of draws.
        varpi: ϖ, in (0, 1).
        length: The static length of the result. If it is too short the boundaries are NaN; 5/√ϖ +
            80 is always enough.

    Returns:
        The boundaries 0 = ν_0 < ν_1 < … = 1, padded with ones, and how many there are.

    Example:
        >>> import jax, jaxbound as jb
        >>> with jax.enable_x64(True):
        ...     boundaries, count = jb.paper.cell_boundaries(16, 0.25)
        ...     print([round(nu, 6) for nu in boundaries.tolist()[:count]])
        [0.0, 0.015625, 0.0625, 0.125, 0.25, 0.5, 0.853553, 1.0]
    """
    n, varpi = jax.lax.stop_gradient((as_float64(n), as_float64(varpi)))
    # Both ceilings are taken exactly: a computed log2 can miss a power of two.
    n_c = jnp.sum(2.0 ** (2.0 ** np.arange(7)) < n)
    n_o = 1 - jnp.frexp(varpi)[1].astype(n_c.dtype)

    index = jnp.arange(length)
    doubly_exponential = jnp.ldexp(1.0, -(2 ** jnp.clip(n_c + 1 - index, 0, n_c)))

    starts = jnp.asarray(_OCTAVE_START)
    position = jnp.maximum(index - (n_c + 2), 0).astype(starts.dtype)
    octave = jnp.searchsorted(starts, position, side="right") - 1
    stepped = jnp.ldexp(1.0, octave) + (position - starts[octave]) * jnp.asarray(_STEP)[octave]

    count = n_c + 3 + starts[n_o].astype(n_c.dtype)
    inner = jnp.ldexp(jnp.where(index < n_c + 2, doubly_exponential, stepped), -n_o)
    boundaries = jnp.where(index == 0, 0.0, jnp.where(index < count - 1, inner, 1.0))
    return jnp.where((count <= length) & (varpi > 0) & (varpi < 1), boundaries, jnp.nan), count
