"""Find the size of a statistic that may be nothing like a χ². Nothing here is trusted."""

import math

import jax
import jax.numpy as jnp
from jaxtyping import Array

from jaxbound._core import saddle
from jaxbound._core.numerics.deviance import LARGEST_TERM
from jaxbound._core.search import bisect

_LEAST_LOG_T, _LOG_TILTS, _HALVINGS = -40.0, (-5.0, 9.0), (16, 11)


def chernoff_cut(points: saddle.Points, gamma: saddle.Gamma, level: Array) -> tuple[Array, Array]:
    """Return the least t that Chernoff's bound passes with every term cut at t, and its λ.

    The counts are taken as independent. A steep term has no moments until it is cut, and Newton's
    method is lost among its heaps, so both numbers are found by bisection.
    """
    log_mass, (shape, scale) = jax.nn.log_softmax(points.log_mass, axis=1), gamma

    def tilt_at(log_t: Array) -> tuple[Array, Array]:
        """Return λ·t, and the rate there."""
        t = jnp.exp(log_t)
        cut = jnp.minimum(points.phi / t, 1.0)

        def mean_and_rate(log_tilt: Array) -> tuple[Array, Array]:
            tilt = jnp.exp(log_tilt)
            logs = log_mass + tilt * cut
            top = jnp.max(logs, axis=1)
            mass = jnp.exp(logs - top[:, None])
            total, weighted = jnp.sum(jnp.stack([mass, mass * cut]), axis=2)
            room = jnp.where(shape > 0, jnp.maximum(1 - tilt * scale / t, 1e-9), 1.0)
            rate = tilt - jnp.sum(top + jnp.log(total)) + shape * jnp.log(room)
            return jnp.sum(weighted / total) + shape * scale / t / room, rate

        def may_grow(log_tilt: Array) -> Array:
            mean, rate = mean_and_rate(log_tilt)
            return (mean < 1) & (rate < 1.05 * level)

        log_tilt, _ = bisect(
            may_grow, jnp.asarray(_LOG_TILTS[0]), jnp.asarray(_LOG_TILTS[1]), _HALVINGS[1], xp=jnp
        )
        return jnp.exp(log_tilt), mean_and_rate(log_tilt)[1]

    # If no t passes, some term is infinite, and the largest finite sum is the place to look.
    finite = jnp.where((points.phi < LARGEST_TERM) & (log_mass > -jnp.inf), points.phi, 0.0)
    most = jnp.sum(jnp.max(finite, axis=1)) + jnp.where(shape > 0, 3 * scale * (shape + level), 0.0)
    ends = jnp.log(1.05 * most + math.exp(_LEAST_LOG_T)), jnp.asarray(_LEAST_LOG_T)
    log_t, _ = bisect(lambda log_t: tilt_at(log_t)[1] >= level, *ends, _HALVINGS[0], xp=jnp)
    return jnp.exp(log_t), tilt_at(log_t)[0] * jnp.exp(-log_t)
