"""The saddle point of independent Poisson counts, tilted by exp(λ·φ + β·n), from a few points.

Nothing here is trusted. It starts the cover, places the plan of `sharp`, and gives the radii their
gradients.
"""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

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

    def at(self, place: Any) -> "Tilted":
        """Pick one of a batch."""
        return Tilted(*(each[place] for each in self))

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


# From a tilt, and the law with none, to a normal deviate that rises with λ.
Score = Callable[[Tilted, Tilted], Array]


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


def signed_root(now: Tilted, base: Tilted) -> Array:
    """Return the z for which Chernoff's bound at `now.mean` is exp(−z²/2)."""
    return jnp.where(now.lam < 0, -1.0, 1.0) * jnp.sqrt(jnp.maximum(2 * now.rate(base), 1e-20))


def solve(
    points: Points,
    target: Array,
    steps: int,
    guarded: Callable[[Tilted, Array], Array],
    gamma: Gamma = _NONE,
    score: Score = signed_root,
) -> tuple[Tilted, Tilted]:
    """Take Newton's steps to the tilt at which the score is `target`, and the sum's mean is N.

    Also return the law with no tilt. `guarded` turns the last tilt and Newton's λ into the λ to try
    next. It must also choose the first, since the score says nothing at λ = 0.
    """

    def newton(step: Array, so_far: tuple[Tilted, Tilted]) -> tuple[Tilted, Tilted]:
        now, base = so_far
        # Near λ = 0 this is 0/0, and tends to the spread of S.
        slope = now.lam * now.variance / signed_root(now, base)
        slope = jnp.maximum(slope, jnp.sqrt(now.variance) / 4)
        lam = guarded(now, now.lam + (target - score(now, base)) / slope)
        # The step before the first finds the law with no tilt, so that `tilted` is compiled once.
        lam, beta = jnp.where(step < 0, 0.0, jnp.stack(moved(now, lam)))
        now = tilted(points, lam, beta, gamma)
        return now, jax.tree.map(functools.partial(jnp.where, step < 0), now, base)

    blank = Tilted(*jnp.zeros(len(Tilted._fields), target.dtype))
    return jax.lax.fori_loop(-1, steps, newton, (blank, blank))
