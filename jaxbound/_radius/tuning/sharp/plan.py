"""A plan, and what its box and lump prove before any count is summed.

The symbols are in order, the rarest first. The lump is the last few, and is one more entry, after
them, in every array of k + 1. docs/proofs/sharp.md has the proof.
"""

from typing import Any, NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from jaxbound._core.numerics import margins, precision
from jaxbound._core.numerics.divergence import deviance
from jaxbound._radius.tuning.box import Box, proved_log_rho
from jaxbound._radius.tuning.problem import Problem
from jaxbound._radius.tuning.sharp.terms import Terms


class Plan(NamedTuple):
    """Any values are safe to prove from.

    Attributes:
        lo, hi: The box.
        lumped: How many symbols are in the lump. With 1, nothing is coupled.
        length: M, of the FFTs. With 0 the box is summed exactly, which needs only `step`.
        frequencies, period: J and T.
        computed: How many of the moments are computed. The lump's χ² bounds the others.
        lam, beta: The tilt exp(λ·S + β·count).
        stretch: η. The lump's inner part of S is at most (1 + η)·χ²/2, plus a constant.
        step: The spacing of an exact sum's lattice, or 0 to list every outcome.
        is_narrow: Whether the FFTs are in complex64.
        unit, cap: In the series, each term is multiplied by the first and then cut at the second.
        stride: How many counts share a place of the FFTs. KL uses none of these three.
    """

    lo: Float[Array, " k+1"]
    hi: Float[Array, " k+1"]
    lumped: Int[Array, ""]
    length: Int[Array, ""]
    frequencies: Int[Array, ""]
    computed: Int[Array, ""]
    period: Float[Array, ""]
    lam: Float[Array, ""]
    beta: Float[Array, ""]
    stretch: Float[Array, ""]
    step: Float[Array, ""]
    is_narrow: Bool[Array, ""]
    unit: Float[Array, ""]
    cap: Float[Array, ""]
    stride: Float[Array, ""]

    @property
    def is_listed(self) -> Array:
        return (self.length == 0) & (self.step == 0)


class Leaves(NamedTuple):
    """The counts to sum over: the symbols outside the lump, from `first`, and then the lump.

    Attributes:
        first, last: The places of the first leaf and of the lump.
        unseen: The sum of the means before `first`, whose counts are 0.
        unseen_term: The sum of their g.
        shortfall: N less the sum of the leaves' `lo`.
        term_error: A bound on the error of any outcome's computed sum of φ.
        gain: A bound on g/φ for the symbols of a lump of several.
    """

    mean: Float[Array, " k"]
    lo: Float[Array, " k"]
    width: Float[Array, " k"]
    first: Int[Array, ""]
    last: Int[Array, ""]
    unseen: Float[Array, ""]
    shortfall: Float[Array, ""]
    term_error: Float[Array, ""]
    terms: Terms
    unseen_term: Float[Array, ""]
    gain: Float[Array, ""]


def in_lump(problem: Problem, lumped: Array) -> Bool[Array, " k"]:
    return jnp.arange(problem.mean.size) >= problem.mean.size - lumped


def with_lump(problem: Problem, lumped: Array) -> Problem:
    """Append the lump as one more symbol. It is not live if it holds them all."""
    inside = in_lump(problem, lumped)
    mean, rest = (problem.total(jnp.where(side, problem.mean, 0.0)) for side in (inside, ~inside))
    live = rest > 0
    mean = jnp.where(live, mean, problem.n)
    origin = jnp.round(mean)
    lump: dict[str, Any] = {"live": live}
    lump |= {"too_rare": False, "mean": mean, "rest": jnp.where(live, rest, 1.0)}
    lump |= {"origin": origin, "offset": mean - origin, "headroom": problem.n - origin}
    return problem._replace(**{k: jnp.append(getattr(problem, k), v) for k, v in lump.items()})


def from_the_end(values: Array) -> Array:
    """Return the sum of each value and those after it."""
    return jnp.cumsum(values[::-1])[::-1]


def squared_blur(lo: Float[Array, " k"], problem: Problem, lumped: Array) -> Array:
    """Bound b² from above. Each split takes the rarest symbol from what is left of the lump."""
    inside = in_lump(problem, lumped)
    mean, lo = jnp.where(inside, problem.mean, 0.0), jnp.where(inside, lo, 0.0)
    means, los = from_the_end(mean), from_the_end(lo)
    kept = los[:-1] / means[:-1]
    left = jnp.minimum(kept * mean[:-1], lo[:-1] - 1)
    right = jnp.minimum(kept * means[1:], los[1:] - 1)
    total = jnp.sum(jnp.where(inside[:-1], 1 / left + 1 / right, 0.0)) / 2
    holds = (lumped == 1) | jnp.all(~inside | (lo >= 2))
    return jnp.where(holds, precision.round_up(total), jnp.inf)


def lump_gain(box: Box, problem: Problem, lumped: Array, terms: Terms) -> Array:
    inside = in_lump(problem, lumped)
    lo, hi = (jnp.where(inside, side[:-1] / problem.mean, 1.0) for side in box)
    return jnp.where(lumped > 1, terms.gain(jnp.min(lo), jnp.max(hi)), 1.0)


def proved_leaves(plan: Plan, problem: Problem, terms: Terms) -> tuple[Leaves, Array]:
    """Also bound ln ϱ from below, where the box spends (1 − ϱ)·δ. It is −∞ if a premise fails."""
    size, whole = problem.mean.size, with_lump(problem, plan.lumped)
    log_rho = proved_log_rho(Box(plan.lo, plan.hi), whole)
    place, last = jnp.arange(size), size - plan.lumped
    kept = problem.live & (place < last)
    first = jnp.min(jnp.where(kept & (plan.hi[:-1] != 0), place, last))
    is_leaf = (place >= first) & (place <= last)

    def of_leaves(values: Array, otherwise: float) -> Array:
        return jnp.where(place == last, values[-1], jnp.where(is_leaf, values[:-1], otherwise))

    mean, lo, hi = of_leaves(whole.mean, 1.0), of_leaves(plan.lo, 0.0), of_leaves(plan.hi, 0.0)
    shortfall = problem.n - jnp.sum(lo)
    unseen = problem.total(jnp.where(place < first, problem.mean, 0.0))
    # Where outcomes are listed, the lump has what the others leave, whatever its box allows.
    others = jnp.where(place == last, 0.0, jnp.stack([hi, lo]))
    left = jnp.maximum(problem.n - jnp.sum(others, axis=1), 0.0)
    ends = jnp.where((place == last)[None] & plan.is_listed, left[:, None], jnp.stack([lo, hi]))
    error = 2 * problem.mean_error
    drifts = error * (jnp.abs(ends - mean[None]) + error * mean[None])
    errors = jnp.max(2 * margins.TERM_ERROR * deviance(ends, mean[None]) + drifts, axis=0)
    term_error = jnp.sum(jnp.where(is_leaf, errors, 0.0)) + margins.TOO_RARE_MARGIN
    term_error += (2 * margins.TERM_ERROR + error) * unseen

    sound = (plan.lumped >= 1) & (last >= 0) & jnp.all(problem.live | (place < first))
    sound &= jnp.all(~problem.too_rare | (place < first)) & (jnp.sum(lo) < 2.0**52)
    sound &= whole.live[-1] | ((plan.lo[-1] == problem.n) & (plan.hi[-1] == problem.n))
    at_zero = terms.above(jnp.zeros(size), problem.mean)
    of_terms = terms, problem.total(jnp.where(place < first, at_zero, 0.0))
    gain = lump_gain(Box(plan.lo, plan.hi), problem, plan.lumped, terms)
    leaves = Leaves(
        mean, lo, hi - lo + 1, first, last, unseen, shortfall, term_error, *of_terms, gain
    )
    return leaves, jnp.where(sound & problem.well_posed, log_rho, -jnp.inf)
