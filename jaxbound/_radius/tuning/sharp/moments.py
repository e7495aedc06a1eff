"""The moments of S in the box, at evenly spaced frequencies: one FFT for each leaf and each."""

import functools
import math
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Complex, Float

from jaxbound._core.limits import MAX_FREQUENCIES
from jaxbound._core.numerics import margins
from jaxbound._core.numerics.divergence import deviance, log_r
from jaxbound._core.numerics.rotation import rotation
from jaxbound._radius.tuning.needed import most_in_tile, where_needed
from jaxbound._radius.tuning.sharp.plan import Leaves, Plan
from jaxbound._radius.tuning.sharp.sizes import Sizes


class Moments(NamedTuple):
    """Σ P·exp((λ + 2πij/T)·S + β·(sum − N)) is about r_N·exp(log_scale)·values[j].

    The sum is over the counts in the box whose total is N, modulo the FFT's length.
    """

    values: Complex[Array, " frequencies"]
    log_scale: Float[Array, ""]


def moments(leaves: Leaves, plan: Plan, needed: Array, sizes: Sizes) -> Moments:
    """Compute the moments, or give NaN if they are not `needed` or no FFT has the plan's length."""
    found = Moments(jnp.zeros(MAX_FREQUENCIES, jnp.complex128), jnp.full((), jnp.nan))
    cost = (leaves.last - leaves.first + 1) * MAX_FREQUENCIES + plan.computed
    needed &= jnp.max(leaves.width) <= plan.length.astype(float)
    tilt = plan.lam, plan.beta, plan.period, plan.computed
    for length in sizes.lengths:
        work = functools.partial(_at_length, length, sizes.block)
        its_cost = jnp.where(needed & (plan.length == length), cost, 0)
        found = where_needed(work, sizes.tile(length * sizes.block), its_cost, found, leaves, *tilt)
    return found


def _at_length(
    length: int, block: int, leaves: Leaves, lam: Array, beta: Array, period: Array, count: Array
) -> Moments:
    places = jnp.arange(length)
    # The lump is rolled, so that the coefficient to read is the first.
    roll = jnp.mod(leaves.shortfall, length).astype(places.dtype)

    def one_block(index: Array, found: Moments) -> Moments:
        def one_leaf(back: Array, so_far: tuple[Array, Array]) -> tuple[Array, Array]:
            y, is_lump = jnp.maximum(leaves.last - back, 0), back == 0
            is_leaf = leaves.last - back >= leaves.first
            steps = ((places + jnp.where(is_lump, roll, 0)) & (length - 1)).astype(float)
            counts = leaves.lo[y] + steps
            phi = deviance(counts, leaves.mean[y]) + jnp.where(is_lump, leaves.unseen, 0.0)
            logs = (lam - 1) * phi + beta * steps - log_r(counts)
            # Past its own leaves, a row multiplies by 1.
            phi, logs = jnp.where(is_leaf, phi, 0.0), jnp.where(is_leaf, logs, 0.0)
            logs = jnp.where(steps < jnp.where(is_leaf, leaves.width[y], 1.0), logs, -jnp.inf)
            top = jnp.max(logs)
            mass = jnp.exp(logs - top)
            total = jnp.sum(mass)
            # Or XLA would work these out again for each frequency.
            mass, turns = jax.lax.optimization_barrier((mass / total, phi / period))
            j = (block * index + jnp.arange(block)).astype(float)
            spectra = jnp.fft.fft(rotation(j[:, None] * turns[None], mass[None]))
            return so_far[0] * spectra, so_far[1] + top + jnp.log(total)

        start = jnp.ones((block, length), jnp.complex128), -beta * leaves.shortfall
        number = most_in_tile(leaves.last - leaves.first + 1)
        product, log_scale = jax.lax.fori_loop(0, number, one_leaf, start)
        values = jnp.mean(product, axis=1)
        return Moments(
            jax.lax.dynamic_update_slice(found.values, values, (block * index,)), log_scale
        )

    blank = Moments(jnp.zeros(MAX_FREQUENCIES, jnp.complex128), jnp.zeros(()))
    return jax.lax.fori_loop(0, most_in_tile(-(-count // block)), one_block, blank)


def errors(leaves: Leaves, plan: Plan) -> tuple[Array, Array]:
    """Bound the error in the logarithm of each outcome's term, and the FFTs' error in a value."""
    number = (leaves.last - leaves.first + 1).astype(float)
    length, frequencies = plan.length.astype(float), plan.computed.astype(float)
    by_phi = (2 * (plan.lam + 1) + math.tau * frequencies / plan.period) * leaves.term_error
    sizes = jnp.abs(plan.beta) * (number * length + jnp.abs(leaves.shortfall)) + 64 * number
    by_rotation = number * margins.ROTATION_ERROR
    each = margins.FFT_ERROR * jnp.log2(length) * jnp.sqrt(length) + 8 * margins.ROUNDOFF
    # A row may be multiplied by the FFT of a unit for each leaf that its tile's others have.
    by_fft = 2 * (leaves.mean.size * each + 2 * length * margins.ROUNDOFF)
    return by_phi + 4 * margins.TERM_ERROR * sizes + by_rotation, by_fft
