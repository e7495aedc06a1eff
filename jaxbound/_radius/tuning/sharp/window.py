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

_HALVINGS, _LEAST_T, _COUNTS_AT_ONCE = 28, 2.0**-60, 256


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

    is_other = jnp.arange(leaves.width.size) != leaves.last
    others_lo, others_span = (
        jnp.sum(jnp.where(is_other, a, 0)) for a in (leaves.lo, leaves.width - 1)
    )

    def one_leaf(step: Array, so_far: tuple[Array, ...]) -> tuple[Array, ...]:
        digits, taken, terms, logs = so_far
        y, is_lump = jnp.minimum(leaves.first + step, leaves.last), step == number - 1
        rest = jnp.floor((digits + 0.5) / leaves.width[y])
        digit = jnp.where(is_lump, others_span - taken, digits - rest * leaves.width[y])
        least = jnp.where(is_lump, n - others_lo - others_span, leaves.lo[y])
        width = jnp.where(is_lump, others_span + 1, leaves.width[y])
        term, log = (each[digit.astype(int)] for each in _tabulated(most, leaves, y, least, width))
        is_outcome = (least + digit >= 0) & (~is_lump | (digits == 0))
        terms = jnp.where(is_outcome, terms + term, 0.0)
        new = rest, taken + digit, terms, jnp.where(is_outcome, logs + log, -jnp.inf)
        return tuple(jnp.where(step < number, *pair) for pair in zip(new, so_far, strict=True))

    filled = (jnp.full(most, each) for each in (0.0, leaves.unseen_term, -leaves.unseen))
    start = jnp.arange(float(most)), *filled
    return jax.lax.fori_loop(0, most_in_tile(number), one_leaf, start)[2:]


def _tabulated(most: int, leaves: Leaves, y: Array, least: Array, width: Array) -> Array:
    """Return the term and the log mass of so many of a leaf's counts, which outcomes share."""

    def one_part(index: Array, table: Array) -> Array:
        count = least + (index * _COUNTS_AT_ONCE + jnp.arange(_COUNTS_AT_ONCE)).astype(float)
        count, mean = jnp.maximum(count, 0.0), leaves.mean[y]
        part = jnp.stack([leaves.terms.above(count, mean), -deviance(count, mean) - log_r(count)])
        return jax.lax.dynamic_update_slice_in_dim(table, part, index * _COUNTS_AT_ONCE, 1)

    parts = jnp.ceil(jnp.minimum(width, most) / _COUNTS_AT_ONCE).astype(int)
    return jax.lax.fori_loop(0, most_in_tile(parts), one_part, jnp.zeros((2, most)))
