"""Where the box has few outcomes, S has heavy atoms: list them all, and sum the tail exactly."""

import jax
import jax.numpy as jnp
from jaxtyping import Array

from jaxbound._core.numerics import margins, precision
from jaxbound._core.numerics.divergence import deviance, log_r
from jaxbound._core.programs.needed import most_in_tile
from jaxbound._core.search import bisect
from jaxbound._radius.tuning.problem import Problem
from jaxbound._radius.tuning.sharp.plan import Leaves

_HALVINGS, _LEAST_T = 38, 2.0**-60


def outcomes(leaves: Leaves) -> Array:
    """Count the outcomes in the box. The lump's count is what the others leave, so it adds none."""
    return jnp.prod(jnp.where(jnp.arange(leaves.width.size) == leaves.last, 1.0, leaves.width))


def proved_threshold(most: int, leaves: Leaves, problem: Problem, log_risk: Array) -> Array:
    """Return a t that the outcomes in the box pass with probability at most exp(log_risk)."""
    terms, logs = _listed(most, leaves, problem.n)
    size = jnp.abs(log_risk) + 32 * (leaves.last - leaves.first + 2).astype(float)
    margin = leaves.term_error + margins.HARDENING_MARGIN * size
    parts = jnp.exp(logs + log_r(problem.n) - log_risk + margin)

    def passes(t: Array) -> Array:
        tail = jnp.sum(jnp.where(terms <= t, 0.0, parts))
        return tail * (1 + margins.HARDENING_MARGIN) + margins.HARDENING_MARGIN <= 1

    ends = jnp.max(terms), jnp.asarray(_LEAST_T)
    above, _ = bisect(passes, *ends, _HALVINGS, lambda a, b: jnp.sqrt(a) * jnp.sqrt(b), jnp)
    atom = jnp.max(jnp.where(terms <= above, terms, 0.0))
    holds = passes(atom) & (outcomes(leaves) <= most)
    return jnp.where(holds, precision.round_up(atom + leaves.term_error), jnp.inf)


def _listed(most: int, leaves: Leaves, n: Array) -> tuple[Array, Array]:
    """Return each outcome's S, and ln(P/r_N). An outcome's number has a digit for each leaf."""
    number = leaves.last - leaves.first + 1

    def one_leaf(step: Array, so_far: tuple[Array, ...]) -> tuple[Array, ...]:
        digits, left, terms, logs = so_far
        y, is_lump = jnp.minimum(leaves.first + step, leaves.last), step == number - 1
        rest = jnp.floor((digits + 0.5) / leaves.width[y])
        count = jnp.where(is_lump, left, leaves.lo[y] + digits - rest * leaves.width[y])
        is_outcome = (count >= 0) & (~is_lump | (digits == 0))
        count = jnp.where(is_outcome, count, 0.0)
        both = deviance(count, leaves.mean[y]), leaves.terms.above(count, leaves.mean[y])
        # Or XLA would work φ out again for each result.
        phi, term = jax.lax.optimization_barrier(both)
        terms = jnp.where(is_outcome, terms + term, 0.0)
        logs = jnp.where(is_outcome, logs - phi - log_r(count), -jnp.inf)
        new = rest, left - count, terms, logs
        return tuple(jnp.where(step < number, *pair) for pair in zip(new, so_far, strict=True))

    filled = (jnp.full(most, each) for each in (n, leaves.unseen_term, -leaves.unseen))
    start = jnp.arange(float(most)), *filled
    return jax.lax.fori_loop(0, most_in_tile(number), one_leaf, start)[2:]
