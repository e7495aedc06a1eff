"""The leaves of a plan as the convolution takes them, and the error of their logarithms."""

import math

import jax.numpy as jnp
from jax.scipy.special import erfc
from jaxtyping import Array

from jaxbound._core.laws.divergences import KL
from jaxbound._core.numerics import margins
from jaxbound._core.numerics.divergence import deviance, log_r
from jaxbound._core.spectra import moments as spectra
from jaxbound._core.spectra.sizes import Sizes
from jaxbound._radius.tuning.sharp.plan import Leaves, Plan


def moments(leaves: Leaves, plan: Plan, needed: Array, sizes: Sizes) -> spectra.Moments:
    """Σ P·exp((λ + 2πij/T)·S + β·(sum − N)) is about r_N·exp(log_scale)·values[j].

    The sum is over the counts in the box whose total is N, modulo the FFT's length.
    """
    stride, blur = _stride(leaves, plan)
    needed &= jnp.max(leaves.width) + blur <= stride * plan.length.astype(float)
    number, count = leaves.last - leaves.first + 1, jnp.where(needed, plan.computed, 0)
    request = spectra.Request(number, count, plan.length, plan.is_narrow)
    return spectra.moments(_leaf, (leaves, plan), request, leaves.mean.size, 1, sizes)


def _stride(leaves: Leaves, plan: Plan) -> tuple[Array, Array]:
    """Return the counts in a place, and the most that the others leave unsaid of the lump's."""
    if leaves.terms.family == KL:
        return jnp.ones(()), jnp.zeros(())
    is_other = (jnp.arange(leaves.width.size) != leaves.last) & (plan.stride > 1)
    return plan.stride, jnp.sum(jnp.where(is_other, jnp.minimum(plan.stride, leaves.width - 1), 0))


def _leaf(given: tuple[Leaves, Plan], back: Array, places: Array) -> tuple[Array, Array, Array]:
    """The lump comes first. It is rolled, so that the places of an outcome sum to 0."""
    (leaves, plan), is_lump = given, back == 0
    y, (stride, blur) = leaves.last - back, _stride(leaves, plan)
    mean, lo, hi = leaves.mean[y], leaves.lo[y], leaves.lo[y] + leaves.width[y] - 1
    left_over = jnp.mod(leaves.shortfall, stride)
    shortfall = jnp.where(is_lump, jnp.round((leaves.shortfall - left_over) / stride), 0.0)
    roll = jnp.mod(shortfall, places.size).astype(places.dtype)
    steps = ((places + roll) & (places.size - 1)).astype(float)
    least = start = lo + stride * steps
    if leaves.terms.family == KL:
        phi = deviance(start, mean)
        logs, terms = -phi - log_r(start), phi + jnp.where(is_lump, leaves.unseen, 0.0)
    else:
        least = jnp.where(is_lump, start + left_over - blur, start)
        most = start + jnp.where(is_lump, left_over, jnp.where(stride > 1, stride, 0.0))
        ends = jnp.clip(jnp.stack([least, most]), lo, hi)
        likeliest = jnp.clip(jnp.floor(mean), *ends)
        logs = -deviance(likeliest, mean) - log_r(likeliest)
        logs = jnp.where(is_lump | (stride == 1), logs, _log_stretch(start, stride, mean, steps))
        is_coupled = is_lump & (plan.lumped > 1)
        coupled = leaves.gain * (deviance(ends, mean) + leaves.term_error)
        terms = jnp.where(is_coupled, coupled, leaves.terms.above(ends, mean))
        terms = jnp.max(terms, axis=0) + jnp.where(is_lump, leaves.unseen_term, 0.0)
        terms = jnp.minimum(terms * plan.unit, plan.cap)
    logs -= jnp.where(is_lump, leaves.unseen, 0.0)
    logs += plan.lam * terms + plan.beta * (steps - shortfall)
    largest = jnp.max(jnp.where(least <= hi, terms, 0.0))
    return jnp.where(least <= hi, logs, -jnp.inf), terms / plan.period, largest[None]


def _log_stretch(start: Array, stride: Array, mean: Array, steps: Array) -> Array:
    """Bound ln(Φ(z(start + stride)) − Φ(z(start))), for the signed root z. The first has no end."""
    ends = jnp.stack([start, start + stride])
    phi = deviance(ends, mean)
    is_endless = jnp.stack([steps == 0, steps < 0])
    tails = jnp.where(is_endless, 0.0, erfc(jnp.sqrt(phi)) / 2)
    is_above = (ends > mean) & ~is_endless
    signed = jnp.where(is_above, -tails, tails)
    mass = signed[1] - signed[0] + jnp.where(is_above[0] == is_above[1], 0.0, 1.0)
    margin = 4 * margins.TERM_ERROR * jnp.sum((1 + phi) * tails, axis=0) + margins.UNDERFLOW_MARGIN
    return jnp.log(mass + margin)


def log_error(found: spectra.Moments, leaves: Leaves, plan: Plan) -> Array:
    """Bound the error in the logarithm of each outcome's term."""
    number = (leaves.last - leaves.first + 1).astype(float)
    length, frequencies = plan.length.astype(float), plan.computed.astype(float)
    in_terms = leaves.term_error
    if leaves.terms.family != KL:
        in_terms = 4 * margins.TERM_ERROR * found.sums[0]
    by_terms = (2 * plan.lam + math.tau * frequencies / plan.period) * in_terms
    shortfall = jnp.abs(leaves.shortfall) / _stride(leaves, plan)[0] + 1
    sizes = jnp.abs(plan.beta) * (number * length + shortfall) + 64 * number
    return by_terms + 2 * leaves.term_error + 4 * margins.TERM_ERROR * sizes
