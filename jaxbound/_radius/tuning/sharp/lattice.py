"""Where few draws miss the commonest symbol, S has heavy atoms however many the symbols are.

Each term is rounded up to a lattice, and the tail is summed for each number of such draws.
"""

import jax
import jax.numpy as jnp
from jaxtyping import Array

from jaxbound._core.limits import LATTICE_POINTS, MAX_STRAYS
from jaxbound._core.numerics import margins, precision
from jaxbound._core.numerics.divergence import deviance, log_r
from jaxbound._core.programs.needed import most_in_tile
from jaxbound._radius.tuning.problem import Problem
from jaxbound._radius.tuning.sharp.plan import Leaves

_TOTALS = MAX_STRAYS + 1
# Far above all the products that may have underflowed.
_LEAST_LOG_RISK = -600.0


def proved_threshold(leaves: Leaves, problem: Problem, log_risk: Array, step: Array) -> Array:
    """Return a t that the outcomes in the box pass with probability at most exp(log_risk)."""
    strays, number = jnp.arange(float(_TOTALS)), leaves.last - leaves.first

    def rounded(y: Array, counts: Array) -> tuple[Array, Array, Array]:
        """Return each count's probability, its term's steps above the least, and that least."""
        is_inside = (counts >= leaves.lo[y]) & (counts < leaves.lo[y] + leaves.width[y])
        counts = jnp.where(is_inside, counts, leaves.lo[y])
        phi, terms = deviance(counts, leaves.mean[y]), leaves.terms.above(counts, leaves.mean[y])
        steps = jnp.ceil((terms - jnp.min(terms)) / step - margins.LATTICE_MARGIN / 2)
        mass = jnp.where(is_inside, jnp.exp(-phi - log_r(counts)), 0.0)
        return mass, jnp.clip(steps, 0, LATTICE_POINTS).astype(int), jnp.min(terms)

    def one_leaf(index: Array, so_far: tuple[Array, Array]) -> tuple[Array, Array]:
        """tails[m, g] is the chance of m draws so far, and of g steps or more."""
        tails, base = so_far
        y, is_leaf = jnp.minimum(leaves.first + index, leaves.last), index < number
        mass, steps, least = rounded(y, strays)
        padded = jnp.concat([jnp.broadcast_to(tails[:, :1], tails.shape), tails], axis=1)
        padded = jnp.concat([jnp.zeros_like(padded), padded])

        def one_count(count: Array, total: Array) -> Array:
            corner = _TOTALS - count, LATTICE_POINTS - steps[count]
            return total + mass[count] * jax.lax.dynamic_slice(padded, corner, tails.shape)

        counts = jnp.minimum(leaves.lo[y] + leaves.width[y], _TOTALS).astype(int)
        counts = most_in_tile(jnp.where(is_leaf, counts, 0))
        grown = jax.lax.fori_loop(0, counts, one_count, jnp.zeros_like(tails))
        return jnp.where(is_leaf, grown, tails), base + jnp.where(is_leaf, least, 0.0)

    start = jnp.zeros((_TOTALS, LATTICE_POINTS)).at[0, 0].set(1.0), leaves.unseen_term
    tails, base = jax.lax.fori_loop(0, most_in_tile(number), one_leaf, start)
    mass, steps, least = rounded(leaves.last, problem.n - strays)
    places = jnp.maximum(jnp.arange(LATTICE_POINTS)[None] - steps[:, None], 0)
    tail = jnp.sum(mass[:, None] * jnp.take_along_axis(tails, places, axis=1), axis=0)

    margin = leaves.term_error + margins.HARDENING_MARGIN * (32 * (problem.k + 2) - log_risk)
    passes = tail <= jnp.exp(log_risk + leaves.unseen - log_r(problem.n) - margin)
    first = jnp.min(jnp.where(passes, jnp.arange(float(LATTICE_POINTS)), jnp.inf))
    steps = jnp.maximum(first - 1, 0.0) + (problem.k + 1) * margins.LATTICE_MARGIN
    t = precision.round_up(base + least + step * steps + 3 * leaves.term_error)
    holds = (problem.n - leaves.lo[leaves.last] <= MAX_STRAYS) & (log_risk >= _LEAST_LOG_RISK)
    return jnp.where(holds & (step >= 2.0**-100) & (t >= 0), t, jnp.inf)
