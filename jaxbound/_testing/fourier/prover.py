"""Bracket P{S ≥ the observed S} from any plan. docs/proofs/batches.md has the proof."""

import jax
import jax.numpy as jnp
from jaxtyping import Array

from jaxbound._core.numerics import margins
from jaxbound._core.programs.needed import where_needed
from jaxbound._core.spectra import series
from jaxbound._core.spectra.moments import Moments, Request, moments
from jaxbound._core.spectra.sizes import Sizes
from jaxbound._testing.fourier.plan import Null, Plan

_UP = 1 + margins.HARDENING_MARGIN
_LARGEST = 2.0**30


def prove(null: Null, observed: Array, plan: Plan, sizes: Sizes) -> tuple[Array, Array]:
    """Bound ln p from below and from above. The bounds are −∞ and 0 if a premise fails."""
    needed, live = _is_sound(null, observed, plan), jnp.sum(null.cells.most > 0)
    request = Request(live, jnp.where(needed, plan.frequencies, 0), plan.length, plan.is_narrow)
    found = moments(_leaf, (null, plan), request, plan.lo.size, 5, sizes)
    nothing, tile = (jnp.asarray(-jnp.inf), jnp.zeros(())), sizes.tile(sizes.frequencies)
    return where_needed(_bracket, tile, needed.astype(int), nothing, null, observed, plan, found)


def _is_sound(null: Null, observed: Array, plan: Plan) -> Array:
    """Each test is written as what must hold, so that NaN fails it."""
    most, (lo, hi), reach = null.cells.most, plan[:2], plan.lam * plan.period
    in_range = (lo >= 0) & (lo <= hi) & (hi <= most) & (hi - lo < plan.length.astype(float))
    holds = jnp.all(in_range & (lo % 1 == 0) & (hi % 1 == 0)) & jnp.all(most[:-1] >= most[1:])
    holds &= (observed + 4 * null.rounding(observed) < plan.cap) & (plan.cap < 2.0**400)
    holds &= (reach >= series.LEAST_DECAY * plan.frequencies.astype(float)) & (reach < 2.0**12)
    holds &= (plan.lam > 0) & (plan.far_lam > plan.lam * (1 + 2.0**-10)) & (plan.gamma > 2.0**-20)
    tilts = jnp.stack([plan.far_lam * plan.cap, plan.beta, plan.far_beta, plan.gamma])
    return holds & jnp.all(jnp.abs(tilts) < _LARGEST) & (plan.frequencies >= 1)


def _leaf(given: tuple[Null, Plan], y: Array, places: Array) -> tuple[Array, Array, Array]:
    """The first leaf is rolled, so that the places of an outcome sum to 0.

    Its sums bound the mass at any one total, under three more tilts. Two more bound the errors.
    """
    (null, plan), own = given, given[0].indexed(y)
    shortfall = jnp.where(y == 0, null.cells.n[0] - jnp.sum(plan.lo), 0.0)
    steps = (places + jnp.mod(shortfall, places.size).astype(places.dtype)) % places.size
    is_inside = steps.astype(float) <= plan.hi[y] - plan.lo[y]
    count = jnp.where(is_inside, plan.lo[y] + steps.astype(float), plan.lo[y])
    both = own.cells.log_mass(count, jnp), jnp.minimum(own.term(count), plan.cap)
    # Or XLA would work these out again for each tilt.
    log_mass, terms = jax.lax.optimization_barrier(both)
    surplus, log_inside = count - plan.lo[y] - shortfall, jnp.where(is_inside, log_mass, -jnp.inf)
    logs = log_inside + plan.lam * terms + plan.beta * surplus
    far = log_inside + plan.far_lam * terms + plan.far_beta * surplus
    tilted = jnp.stack([logs + plan.gamma * surplus, logs - plan.gamma * surplus, far])
    at_a_total = jnp.where(y == 0, jnp.max(tilted, axis=1), jax.nn.logsumexp(tilted, axis=1))
    by_tilts = (jnp.abs(plan.beta) + jnp.abs(plan.far_beta) + plan.gamma) * jnp.abs(surplus)
    by_mass = own.cells.log_mass_error(log_mass) + margins.TERM_ERROR * (by_tilts + 64)
    sizes = jnp.max(jnp.stack([terms, by_mass]), axis=1)
    return logs, terms / plan.period, jnp.append(at_a_total, sizes)


def _bracket(null: Null, observed: Array, plan: Plan, found: Moments) -> tuple[Array, Array]:
    lam, period, count = plan.lam, plan.period, plan.frequencies.astype(float)
    *wrapping, log_far, largest_sum, by_mass = found.sums
    normaliser, rounding = null.cells.log_normaliser(jnp), null.rounding(observed)
    # An outcome's term in any moment, and each logarithm below, is off by at most this.
    log_error = 2 * plan.far_lam * null.rounding(largest_sum + plan.cap)
    log_error += 4 * margins.ROUNDOFF * count * plan.lo.size
    log_error += 2 * by_mass + 4 * margins.TERM_ERROR * (1 + normaliser + jnp.abs(found.log_scale))

    # The rest are in units of exp(log_unit).
    log_unit = found.log_scale + normaliser - lam * observed
    log_error += 4 * plan.far_lam * rounding
    minorant, majorant, size = series.extremal_terms(lam * period, count, found.values.size)
    largest = jnp.abs(found.values[0]) + 2 * found.error
    error = (4 * log_error + margins.COEFFICIENT_ERROR) * largest * jnp.sum(size)

    def end(coefficients: Array, t: Array, side: int) -> Array:
        total, by_phases = series.summed(coefficients * found.values, t / period)
        by_ffts = 1.05 * found.error * jnp.sum(jnp.abs(coefficients))
        return total + side * (error + by_phases + by_ffts)

    def geometric(log_first: Array | float, fall: Array, side: int = 1) -> Array:
        """Return Σ exp(log_first − m·fall) over m ≥ 1, in the unit."""
        slack = 2 * log_error + margins.HARDENING_MARGIN * (1 + fall + jnp.abs(log_first))
        return jnp.exp(log_first - fall - log_unit + side * slack) / -jnp.expm1(-fall)

    log_outside = null.log_beyond(jnp.stack([plan.lo - 1, plan.hi + 1])) / _UP
    log_outside = jax.nn.logsumexp(log_outside) + margins.HARDENING_MARGIN
    inside = jnp.where(observed < period, jnp.maximum(1 - jnp.exp(log_outside) * _UP, 0.0), 0.0)
    upper = end(majorant, observed - 4 * rounding, 1) - inside * geometric(0.0, lam * period, -1)
    upper += jnp.exp(log_outside - log_unit + 2 * log_error)

    above = geometric(log_far + normaliser - plan.far_lam * observed, (plan.far_lam - lam) * period)
    log_wrapping = jnp.logaddexp(*wrapping) + normaliser - lam * observed
    wrapped = geometric(log_wrapping, plan.gamma * plan.length.astype(float))
    spurious = geometric(0.0, lam * period) + above + wrapped / -jnp.expm1(-lam * period)
    lower = end(minorant, observed + 3 * rounding, -1) - spurious * _UP

    holds = log_error <= series.MOST_LOG_ERROR / 8
    slack = margins.HARDENING_MARGIN * (1 + jnp.abs(log_unit))
    log_lower = jnp.where(holds & (lower > 0), jnp.log(lower) + log_unit - slack, -jnp.inf)
    log_upper = jnp.where(holds & (upper > 0), jnp.log(upper) + log_unit + slack, 0.0)
    return jnp.minimum(log_lower, 0.0), jnp.fmin(log_upper, 0.0)
