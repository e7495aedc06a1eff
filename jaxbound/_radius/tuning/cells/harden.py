"""From whole boundaries to a proved radius. Nothing here trusts the search."""

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from jaxbound._core.numerics import divergence, precision
from jaxbound._core.numerics.margins import ANCHOR_ERROR, HARDENING_MARGIN
from jaxbound._radius.tuning.box import Box, proved_log_rho
from jaxbound._radius.tuning.cells.objective import anchor
from jaxbound._radius.tuning.problem import Problem


@jax.jit
def proved_threshold(boundaries: Float[Array, "k cells+1"], problem: Problem) -> Array:
    """Return a t with P{N·D > t} ≤ δ, or infinity if the boundaries fail a premise."""
    precision.require_shape("boundaries", boundaries, (problem.mean.size, *boundaries.shape[-1:]))
    first, last = boundaries[:, :-1], boundaries[:, 1:] - 1
    filled = last >= first
    anchors = anchor(first, jnp.maximum(last, first))
    # φ is convex in n, so a cell's extent is reached at one of its ends.
    extents = jnp.max(divergence.deviance(jnp.stack([first, last]), anchors[None]), axis=0)
    # XLA may round the anchor differently for the two ends.
    extents += ANCHOR_ERROR * (last - first + 1)
    costs = jnp.log(jnp.sum(jnp.where(filled, 1.0, 0.0), axis=1))
    costs += jnp.max(jnp.where(filled, extents, 0.0), axis=1)
    log_rho = proved_log_rho(Box(first[:, 0], last[:, -1]), problem)
    t = precision.round_up(problem.total(costs + HARDENING_MARGIN) - problem.log_delta - log_rho)

    sound = (first == jnp.floor(first)) & (last + 1 >= first) & (jnp.isfinite(extents) | ~filled)
    proved = jnp.all(sound | ~problem.live[:, None]) & jnp.isfinite(t)
    return jnp.where(proved, t, jnp.inf)
