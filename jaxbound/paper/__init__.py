"""Section V of Tope & Morris (2021), as traceable functions.

docs/proofs/paper.md lists the misprints that are repaired here.
"""

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Float, Int

from jaxbound._core.numerics.divergence import (
    as_default_float,
    in_sublevel_set,
    kl,
    positive_or_one,
)
from jaxbound._radius.halfspaces.halfspace import in_halfspace
from jaxbound._radius.tuning.paper import G0, delta, xi

__all__ = [
    "G0",
    "bounding_box",
    "cell_boundaries",
    "delta",
    "extent_ratio",
    "gamma",
    "in_shingle",
    "trajectory",
    "xi",
]

# Octave j, from 2^(j − n_o) to twice that, is cut in steps of 2^(j/2 − n_o).
_STEP = 2.0 ** (np.arange(64) / 2)
_OCTAVE_START = np.concatenate([[0.0], np.cumsum(np.ceil(_STEP))])


def in_shingle(p: ArrayLike, w_star: ArrayLike, w: ArrayLike, extent: ArrayLike) -> Array:
    """Say whether p is outside Λ(w*, w) and within D(w*‖w) + `extent` of w (eq. 27).

    Args:
        p: Another pmf on the same symbols, such as counts.
        w_star: The pmf at which the halfspace touches its sublevel set.
        w: The true pmf, as weights along the last axis. They are normalised.
        extent: The shingle's depth, in nats.

    Returns:
        True or False for each row.

    Example:
        >>> import jaxbound as jb
        >>> print(jb.paper.in_shingle([0.82, 0.18], [0.8, 0.2], [0.5, 0.5], 0.05))
        True
    """
    depth = kl(w_star, w) + as_default_float(extent)
    return ~in_halfspace(p, w_star, w) & in_sublevel_set(p, w, depth)


def gamma(k: ArrayLike, n: ArrayLike, delta_box: ArrayLike) -> Array:
    """Return γ = √(ln(2k/δ_bb)/(2N)), the scale of a box that is to spend δ_bb (eq. 49).

    Args:
        k: The number of symbols.
        n: The number of draws.
        delta_box: δ_bb, the risk of leaving the box.

    Returns:
        γ, with the arguments' broadcast shape.

    Example:
        >>> import jaxbound as jb
        >>> print(f"{jb.paper.gamma(10, 1000, 0.005):.4f}")
        0.0644
    """
    k, n, delta_box = map(as_default_float, (k, n, delta_box))
    return jnp.sqrt(jnp.log(2 * k / delta_box) / (2 * n))


def bounding_box(w: ArrayLike, gamma: ArrayLike) -> tuple[Array, Array]:
    """Return w ∓ γ·√(6w), clipped to [0, 1], element by element (eq. 46 and 47).

    This is the paper's box. Its upper side keeps to its risk only where w ≥ 6γ², so no tuned
    bound uses it.

    Args:
        w: The probability of each symbol. It is not normalised.
        gamma: γ, the scale of the box.

    Returns:
        The lower sides, and the upper ones.

    Example:
        >>> import jaxbound as jb
        >>> print("{:.4f} {:.4f}".format(*jb.paper.bounding_box(0.1, 0.05)))
        0.0613 0.1387
    """
    w, gamma = jnp.broadcast_arrays(as_default_float(w), as_default_float(gamma))
    reach = jnp.where(w > 0, gamma * jnp.sqrt(6 * positive_or_one(w)), 0.0)
    return jnp.maximum(w - reach, 0.0), jnp.minimum(w + reach, 1.0)


def trajectory(w: ArrayLike, gamma: ArrayLike, boundaries: ArrayLike) -> Array:
    """Squeeze boundaries in [0, 1] into each w's bounding box (eq. 48), on a new last axis.

    Args:
        w: The probability of each symbol. It is not normalised.
        gamma: γ, the scale of the box.
        boundaries: The cells' boundaries in [0, 1], as from `cell_boundaries`.

    Returns:
        ν·upper + (1 − ν)·lower, for each w and each boundary ν.

    Example:
        >>> import jaxbound as jb
        >>> print(jb.paper.trajectory(0.1, 0.05, [0, 0.5, 1]).round(4))
        [0.0613 0.1    0.1387]
    """
    lower, upper = bounding_box(w, gamma)
    nu = jnp.expand_dims(as_default_float(boundaries), range(lower.ndim))
    return nu * upper[..., None] + (1 - nu) * lower[..., None]


def extent_ratio(w: ArrayLike, gamma: ArrayLike, boundaries: ArrayLike) -> Array:
    """Return g(w, γ): the most that squeezing scales a cell's χ² extent, over γ² (eq. 50, 51).

    It never passes G0 = 24. The cell at 0 and any padding are left out.

    Args:
        w: The probability of each symbol. It is not normalised.
        gamma: γ, the scale of the box.
        boundaries: The cells' boundaries in [0, 1], as from `cell_boundaries`.

    Returns:
        g, for each w.

    Example:
        >>> import jaxbound as jb
        >>> print(f"{jb.paper.extent_ratio(0.5, 1e-6, [0, 0.25, 0.5, 1]):.3f}")
        12.000
    """
    w, gamma = jnp.broadcast_arrays(as_default_float(w), as_default_float(gamma))
    nu = as_default_float(boundaries)
    lower, upper = bounding_box(w, gamma)
    # A cell's width cancels from the ratio, which leaves only its lower end.
    starts = jnp.where(nu[1:] > nu[:-1], nu[:-1], 0.0)
    squeezed = positive_or_one(trajectory(w, gamma, starts))
    worst = jnp.max(jnp.broadcast_to(starts, squeezed.shape) / squeezed, axis=-1)
    return ((upper - lower) / gamma) ** 2 * worst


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
        >>> import jaxbound as jb
        >>> boundaries, count = jb.paper.cell_boundaries(16, 0.25)
        >>> print([round(nu, 6) for nu in boundaries.tolist()[:count]])
        [0.0, 0.015625, 0.0625, 0.125, 0.25, 0.5, 0.853553, 1.0]
    """
    n, varpi = jax.lax.stop_gradient((as_default_float(n), as_default_float(varpi)))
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
