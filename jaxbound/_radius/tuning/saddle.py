"""The saddle point of independent Poisson counts, tilted by exp(λ·φ + β·n), from a few points.

Nothing here is trusted. It places the plan of `sharp`, and gives the radii their gradients.
"""

import math
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Float

# The shape and scale of a gamma variable that is added to S.
Gamma = tuple[Any, Any]
_NONE = (0.0, 1.0)


class Points(NamedTuple):
    """Counts that stand for each symbol's, less its mean, with φ and ln of their weight."""

    gaps: Float[Array, "k points"]
    phi: Float[Array, "k points"]
    log_mass: Float[Array, "k points"]

    @staticmethod
    def of(counts: Array, gaps: Array, phi: Array, log_weights: Array, live: Array) -> "Points":
        """A symbol that is not `live` has the one point 0."""
        # Ramanujan's form of ln r_n is within 3e-4, and its constant is changed to suit n = 0.
        cubic = ((8 * counts + 4) * counts + 1) * counts + math.pi**-3
        log_mass = log_weights - phi - jnp.log(math.pi**3 * cubic) / 6
        return Points(*(jnp.where(live[:, None], each, 0.0) for each in (gaps, phi, log_mass)))


class Tilted(NamedTuple):
    """The law of S and of the counts' sum, under a tilt.

    Attributes:
        log_moment: ln E exp(λ·S + β·(sum − N)), up to a constant.
        mean, variance: Of S, given that the sum is N.
        surplus, sum_variance: The sum's mean less N, and its variance.
        slope: −dβ/dλ at a fixed mean of the sum.
    """

    lam: Array
    beta: Array
    log_moment: Array
    mean: Array
    variance: Array
    surplus: Array
    sum_variance: Array
    slope: Array

    @property
    def least_log_moment(self) -> Array:
        """Return about what `log_moment` is at the best β, where the surplus is 0."""
        return self.log_moment - self.surplus**2 / (2 * self.sum_variance)

    def rate(self, base: "Tilted") -> Array:
        """Return −ln of Chernoff's bound at `mean`, with the best β. `base` has no tilt."""
        return self.lam * self.mean - self.least_log_moment + base.least_log_moment

    @property
    def log_excess(self) -> Array:
        """Return about how many nats Chernoff's bound is above the tail."""
        return jnp.log1p(self.lam * jnp.sqrt(math.tau * self.variance))


def tilted(points: Points, lam: Array, beta: Array, gamma: Gamma = _NONE) -> Tilted:
    (gaps, phi, log_mass), (shape, scale) = points, gamma
    logs = log_mass + lam * phi + beta * gaps
    top = jnp.max(jax.lax.stop_gradient(logs), axis=1)
    # Each sum is compiled apart, so these are taken as one.
    powers = jnp.stack([jnp.ones_like(phi), phi, gaps, phi * phi, phi * gaps, gaps * gaps])
    sums = jnp.sum(powers * jnp.exp(logs - top[:, None])[None], axis=2)
    log_totals, (a, b, aa, ab, bb) = top + jnp.log(sums[0]), sums[1:] / sums[:1]
    parts = jnp.stack([log_totals, a, b, aa - a * a, ab - a * b, bb - b * b])
    log_moment, mean, surplus, variance, cross, sum_variance = jnp.sum(parts, axis=1)
    sum_variance += 1e-9
    slope, room = cross / sum_variance, jnp.where(shape > 0, 1 - lam * scale, 1.0)
    log_moment -= shape * jnp.log(room)
    mean += shape * scale / room - slope * surplus
    variance = jnp.maximum(variance - slope * cross, 1e-12) + shape * (scale / room) ** 2
    return Tilted(lam, beta, log_moment, mean, variance, surplus, sum_variance, slope)


def moved(now: Tilted, lam: Array) -> tuple[Array, Array]:
    """Return λ, or as near as is safe, and Newton's β for it."""
    # For a gamma law this is half of the way to λ = 1, where the counts part in two heaps.
    reach = 0.5 * jnp.maximum(now.mean, 1.0) / now.variance
    lam = jnp.clip(lam, now.lam - 2 * reach, now.lam + reach)
    # Few counts grow as exp(β), and many in step with it.
    miss = now.surplus / now.sum_variance
    pull = jnp.log1p(jnp.clip(miss, -0.7, 6.0))
    return lam, now.beta - pull - (lam - now.lam) * now.slope


def saddle(
    points: Points, base: Tilted, level: Array, most: ArrayLike, steps: int, gamma: Gamma = _NONE
) -> Tilted:
    """Tilt so that the counts' means sum to N, and Chernoff's bound is exp(−level).

    `base` has no tilt, and λ stays below `most`.
    """
    odds = jnp.sqrt(2 * level / base.variance)
    first = 0.9 * jnp.minimum(most, 1.0) * odds / (1 + odds)

    def newton(_: int, now: Tilted) -> Tilted:
        # The root of the rate is nearer to linear in λ.
        root = jnp.sqrt(jnp.maximum(now.rate(base), 1e-12))
        lam = now.lam + 2 * root * (jnp.sqrt(level) - root) / (now.lam * now.variance)
        lam = jnp.clip(lam, now.lam / 2, jnp.minimum(1.6 * now.lam, (now.lam + most) / 2))
        return tilted(points, *moved(now, jnp.where(now.lam > 0, lam, first)), gamma)

    return jax.lax.fori_loop(0, steps, newton, base)
