"""Plan, prove, and plan more finely where the result shows that it would pay."""

import functools
import itertools
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike

from jaxbound._core.laws.divergences import KL
from jaxbound._core.limits import LATTICE_POINTS, MAX_OUTCOMES, MAX_STRAYS
from jaxbound._core.numerics.deviance import LARGEST_TERM
from jaxbound._core.numerics.precision import as_float64
from jaxbound._core.programs.needed import where_needed
from jaxbound._core.spectra.sizes import Sizes
from jaxbound._radius.tuning.problem import Problem
from jaxbound._radius.tuning.sharp import lattice, planner, series, window
from jaxbound._radius.tuning.sharp.moments import moments
from jaxbound._radius.tuning.sharp.plan import Plan, in_lump, proved_leaves
from jaxbound._radius.tuning.sharp.terms import Terms
from jaxbound._radius.tuning.sharp.tilt import POINTS

_FINENESS = (1.0, 6.0)
# Twice what the majorant is meant to cost is the usual gap to the minorant.
_WIDEST_GAP = 0.036


class Attempt(NamedTuple):
    """What a plan proves.

    Attributes:
        proved: A threshold on S, or infinity.
        checked: The threshold that passed, before the coupling's shift.
        gap: How far below that the minorant puts the truth.
    """

    proved: Array
    checked: Array
    gap: Array
    log_rho: Array


def prove(
    plan: Plan, top: Array, problem: Problem, terms: Terms, needed: Array, sizes: Sizes
) -> Attempt:
    """Find the least threshold that any plan proves. `top` only says where to look."""
    leaves, log_rho = proved_leaves(plan, problem, terms)
    needed &= log_rho > -jnp.inf
    atom = jnp.full((), jnp.inf)

    is_exact = needed & (plan.length == 0) & (plan.lumped == 1)
    cost = jnp.where(is_exact, leaves.last - leaves.first + 1, 0)
    exact = leaves, problem, problem.log_delta + log_rho
    # Where rows are many enough for complex64, a short list is worth compiling too.
    ends = (0, MAX_OUTCOMES // 4, MAX_OUTCOMES) if sizes.narrows else (0, MAX_OUTCOMES)
    outcomes = window.outcomes(leaves)
    for fewer, most in itertools.pairwise(ends):
        fits = plan.is_listed & (outcomes > fewer) & (outcomes <= most)
        listed = functools.partial(window.proved_threshold, most)
        atom = where_needed(listed, sizes.tile(most), jnp.where(fits, cost, 0), atom, *exact)
    tile, its_cost = sizes.tile(4 * MAX_STRAYS * LATTICE_POINTS), jnp.where(plan.step > 0, cost, 0)
    atom = where_needed(lattice.proved_threshold, tile, its_cost, atom, *exact, plan.step)

    def invert(*given: Any) -> tuple[Array, Array, Array]:
        *parts, top = given
        summed, unit = series.series_of(*parts), parts[3].unit
        t, lower = series.find_threshold(summed, top)
        return series.proved_threshold(summed, t) / unit, t, (t - lower) / unit

    needed &= (plan.length > 0) & series.is_in_range(leaves, plan)
    given = moments(leaves, plan, needed, sizes), leaves, log_rho, plan, problem, top
    exactly = atom, atom, jnp.where(atom < jnp.inf, 0.0, jnp.inf)
    proved, checked, gap = where_needed(
        invert, sizes.tile(4096), needed.astype(int), exactly, *given
    )
    return Attempt(jnp.where(proved < LARGEST_TERM / 2, proved, jnp.inf), checked, gap, log_rho)


def search(
    w: Array, n: Array, delta: Array, sizes: Sizes, family: str = KL, power: ArrayLike = 1.0
) -> dict[str, Array]:
    """Return the fields of a `SharpStage`. Its `xi` bounds S/N, and is infinite if unproved."""
    w = as_float64(w)
    # Their bits put subnormal weights in order too.
    order = jnp.argsort(jax.lax.bitcast_convert_type(w, jnp.int64))
    problem = Problem.of(w[order], n, delta)
    terms = Terms(family, as_float64(power), 2 * problem.mean_error)
    make_plan = functools.partial(planner.make_plan, sizes)
    tile = sizes.tile(w.size * POINTS)
    # Where a count of 0 is clearly likelier than δ, the reverse KL's radius is infinite.
    is_infinite = (terms.order == 0) & (problem.chance_of_a_zero() > 1.001 * problem.delta)
    is_open = (problem.trivial > 0) & ~is_infinite

    def attempt(best: Any, fineness: Array) -> tuple[Any, Array]:
        so_far, *planned = best
        is_settled = (so_far.gap < _WIDEST_GAP * so_far.proved) & ~planned[1].suits_lattice
        needed = is_open & ~is_settled
        given = problem, terms, fineness, so_far.proved
        plan, aim = where_needed(make_plan, tile, needed.astype(int), tuple(planned), *given)
        found = prove(plan, aim.top, problem, terms, needed, sizes)
        better = found.proved < so_far.proved
        best = jax.tree.map(functools.partial(jnp.where, better), (found, plan, aim), best)
        return best, best[0].proved

    zero, count, box = jnp.zeros(()), jnp.zeros((), int), jnp.zeros(w.size + 1)
    plan = Plan._make([box, box, count + 1, *[count] * 3, *[zero] * 5, zero > 0, *[zero] * 3])
    never = zero + jnp.inf
    start = Attempt(never, never, never, zero), plan, planner.Aim(zero, zero, zero, zero > 0)
    (found, plan, aim), history = jax.lax.scan(attempt, start, jnp.array(_FINENESS))

    back = jnp.argsort(order)
    fields = {name: getattr(plan, name) for name in Plan._fields[: Plan._fields.index("is_narrow")]}
    fields |= {"lumped": in_lump(problem, plan.lumped)[back].astype(int)}
    lo, hi = (side.astype(int) for side in (plan.lo, plan.hi))
    fields |= {"lo": lo[back], "hi": hi[back], "threshold": found.checked}
    fields |= {"lump": jnp.stack([lo[-1], hi[-1]]), "rho": jnp.exp(found.log_rho)}
    fields |= {"xi": problem.radius(found.proved), "history": history / problem.n}
    return fields | {"beats_cover": _beats_cover(found, plan, aim, problem)}


def _beats_cover(found: Attempt, plan: Plan, aim: planner.Aim, problem: Problem) -> Array:
    """Guess that no cover can win. One may with one likely symbol, or near the trivial bound."""
    likely = problem.total(jnp.where(problem.mean >= 1, 1.0, 0.0))
    loses_less = found.gap + aim.coupling < jnp.minimum(aim.markov, jnp.sqrt(likely)) / 2
    loses_less = jnp.where(plan.length > 0, loses_less, plan.is_listed)
    return loses_less & (likely >= 2) & (found.proved < 0.8 * problem.trivial)
