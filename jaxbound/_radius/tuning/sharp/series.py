"""From the moments to a threshold: an untrusted search, and the check that it must pass."""

import math
from typing import NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Complex, Float

from jaxbound._core.laws.divergences import KL
from jaxbound._core.limits import MAX_FREQUENCIES
from jaxbound._core.numerics import margins, precision
from jaxbound._core.numerics.divergence import log_r
from jaxbound._core.numerics.rotation import rotation
from jaxbound._core.spectra.moments import Moments
from jaxbound._core.spectra.series import LEAST_DECAY, MOST_LOG_ERROR, extremal_terms, summed
from jaxbound._radius.tuning.problem import Problem
from jaxbound._radius.tuning.sharp import moments
from jaxbound._radius.tuning.sharp.plan import Leaves, Plan, squared_blur

_GRID = 4096
_LEAST_ROOM, _LARGEST, _LEAST_UNIT = 2.0**-10, 2.0**30, 2.0**-510
# The search keeps this far inside what the check allows.
_CAUTION = 1e-6


class Series(NamedTuple):
    """A Fourier series that bounds the tail. `lesser_terms` are the minorant's, and prove nothing.

    P{S > t + shift} ≤ δ if exp(log_scale − λt)·(Re Σ_j terms_j·e^(−2πijt/T) + error) is at most
    ϱδ, plus the known aliases if t < T. It needs t < `cap`.
    """

    terms: Complex[Array, " frequencies"]
    lesser_terms: Complex[Array, " frequencies"]
    error: Float[Array, ""]
    log_scale: Float[Array, ""]
    log_risk: Float[Array, ""]
    log_risk_and_aliases: Float[Array, ""]
    shift: Float[Array, ""]
    lam: Float[Array, ""]
    period: Float[Array, ""]
    cap: Float[Array, ""]

    def log_allowed(self, t: Array) -> Array:
        """Bound from below the logarithm of what the sum of the terms may be."""
        is_early = precision.round_up(t) < self.period
        log_risk = jnp.where(is_early, self.log_risk_and_aliases, self.log_risk)
        size = jnp.abs(log_risk) + jnp.abs(self.log_scale) + self.lam * t + 1
        return log_risk - self.log_scale + self.lam * t - margins.TERM_ERROR * size


def _lump_scale(leaves: Leaves, plan: Plan) -> Array:
    """Return what multiplies the lump's inner Σφ."""
    return leaves.gain * plan.unit


def is_in_range(leaves: Leaves, plan: Plan) -> Array:
    """Check the plan's numbers. Each test is written as what must hold, so that NaN fails it."""
    decay = plan.lam * plan.period / plan.frequencies.astype(float)
    sizes = jnp.stack([plan.lam, plan.period, plan.stretch, decay])
    holds = jnp.all((sizes >= 1 / _LARGEST) & (sizes <= _LARGEST)) & (decay >= LEAST_DECAY)
    holds &= (plan.computed >= 1) & (plan.computed <= plan.frequencies)
    holds &= plan.frequencies <= MAX_FREQUENCIES
    # Half a χ² has no moment at λ ≥ 1.
    scale = _lump_scale(leaves, plan) * (1 + plan.stretch)
    holds &= (plan.lumped == 1) | (plan.lam * scale <= 1 - _LEAST_ROOM)
    holds &= (plan.stride >= 1) & (plan.stride <= _LARGEST) & (plan.stride % 1 == 0)
    holds &= (plan.unit >= _LEAST_UNIT) & (plan.unit <= 1 / _LEAST_UNIT)
    holds &= (plan.unit == 1) | (leaves.terms.family != KL)
    return holds & (jnp.abs(plan.beta) <= _LARGEST)


def series_of(
    found: Moments, leaves: Leaves, log_rho: Array, plan: Plan, problem: Problem
) -> Series:
    """Make the series from the moments. Its error is infinite if they are too inexact to bound."""
    j, count = jnp.arange(float(MAX_FREQUENCIES)), plan.frequencies.astype(float)
    shape = (plan.lumped - 1).astype(float) / 2
    scale = jnp.where(shape > 0, _lump_scale(leaves, plan) * (1 + plan.stretch), 0.0)
    room = 1 - plan.lam * scale
    ratio = math.tau * j / plan.period * scale / room
    damping = jnp.exp(-shape / 2 * jnp.log(1 + ratio * ratio))
    turns, is_accurate = _turns_of(ratio)
    values = found.values * rotation(shape * turns, damping)
    is_computed = j < plan.computed.astype(float)
    values = jnp.where(is_computed, values, 0j)

    minorant, majorant, size = extremal_terms(plan.lam * plan.period, count, MAX_FREQUENCIES)

    log_error = moments.log_error(found, leaves, plan) + margins.TERM_ERROR * (shape + 1) * 16
    largest = jnp.abs(found.values[0]) + found.error
    unknown = jnp.abs(majorant) * damping * jnp.where(is_computed, found.error, largest)
    error = (2 * log_error + margins.COEFFICIENT_ERROR) * (largest + found.error) * jnp.sum(size)
    error += jnp.sum(unknown) * (1 + margins.NORM_ERROR + log_error)
    error = jnp.where((log_error <= MOST_LOG_ERROR) & is_accurate, error, jnp.inf)
    log_scale = found.log_scale + log_r(problem.n) - shape * jnp.log(room) + log_error

    log_risk = problem.log_delta + log_rho
    inside = 1 - problem.delta * (1 - jnp.exp(log_rho)) - margins.HARDENING_MARGIN
    reach = plan.lam * plan.period
    log_aliases = jnp.log(jnp.maximum(inside, 0.0) / (1 - jnp.exp(-reach))) - reach
    log_aliases -= margins.HARDENING_MARGIN * (1 + reach)
    top = jnp.maximum(log_risk, log_aliases)
    both = top + jnp.log(jnp.exp(log_risk - top) + jnp.exp(log_aliases - top))
    shift = squared_blur(plan.lo[:-1], problem, plan.lumped) * (1 + 1 / plan.stretch)
    shift *= _lump_scale(leaves, plan)
    terms = majorant * values, minorant * values
    return Series(*terms, error, log_scale, log_risk, both, shift, plan.lam, plan.period, plan.cap)


def _turns_of(slope: Array) -> tuple[Array, Array]:
    """Return arctan in turns, and whether it is right: some builds of XLA miscompile it."""
    turns = jnp.arctan(slope) / math.tau
    unit = rotation(turns)
    miss = jnp.abs(unit.imag - slope * unit.real)
    holds = (miss <= margins.ANGLE_ERROR * (1 + slope)) & (turns >= 0) & (turns <= 0.25)
    return turns, jnp.all(holds)


def find_threshold(series: Series, top: Array) -> tuple[Array, Array]:
    """Return the least t in the period below `top` that should pass, and the minorant's t."""
    j, step = jnp.arange(float(MAX_FREQUENCIES)), series.period / _GRID
    start = jnp.maximum(top - series.period, 0.0)
    t = start + step * jnp.arange(float(_GRID))
    halves = rotation(j * (start / series.period), jnp.where(j > 0, _GRID / 2, _GRID))
    terms = jnp.conj(jnp.stack([series.terms, series.lesser_terms])) * halves[None]
    upper, lower = jnp.fft.irfft(terms, _GRID)
    allowed = jnp.exp(series.log_allowed(t) - _CAUTION)
    passes = (upper + series.error * (1 + _CAUTION) <= allowed) & (t < series.cap * (1 - _CAUTION))
    least = jnp.min(jnp.where(passes, t, jnp.inf))
    return least, jnp.max(jnp.where((lower - series.error > allowed) & (t < least), t, 0.0))


def proved_threshold(series: Series, t: Array) -> Array:
    """Return a threshold just above t + shift if t passes the check, or else infinity."""
    total, by_turns = summed(series.terms, t / series.period)
    total += series.error + by_turns
    passes = (t >= 0) & (total > 0) & (precision.round_up(jnp.log(total)) <= series.log_allowed(t))
    passes &= precision.round_up(t) < series.cap
    proved = precision.round_up(t + series.shift)
    return jnp.where(passes & (proved >= 0), proved, jnp.inf)
