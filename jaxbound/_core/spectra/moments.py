"""The moments of a sum of terms, given the sum of the counts: an FFT for each leaf and frequency.

Each leaf is worked out once, in float64. Only what repeats is narrowed, and docs/proofs/sharp.md
bounds the error of that.
"""

import functools
import math
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Complex, Float

from jaxbound._core.limits import MAX_FFT_POINTS
from jaxbound._core.numerics import margins
from jaxbound._core.numerics.rotation import rotation
from jaxbound._core.programs.needed import most_in_tile, where_needed
from jaxbound._core.spectra.sizes import Sizes

# From what is given, a leaf's number and the places 0 to M − 1, to the logarithm of each place's
# mass, its term over the period, and any numbers that are to be summed over the leaves.
Leaf = Callable[[Any, Array, Array], tuple[Array, Array, Array]]
# In complex64 a phase is a whole number of these parts of a turn, so its multiples are exact.
PARTS = 2.0**32
# A sum may run in any order. Adding so many parts of it first bounds its roundings.
_FOLDS = 16


class Request(NamedTuple):
    """One row's work. Its moments are NaN if it has no `frequencies`, or no FFT has its length."""

    leaves: Array
    frequencies: Array
    length: Array
    is_narrow: Array


class Moments(NamedTuple):
    """Σ (Π masses)·exp(2πij·Σ turns) is exp(log_scale)·values[j], each value within `error`.

    The sum is over a place for each leaf, where the places sum to 0 modulo the length.
    """

    values: Complex[Array, " frequencies"]
    log_scale: Float[Array, ""]
    error: Float[Array, ""]
    sums: Float[Array, " sums"]


def moments(leaf: Leaf, given: Any, request: Request, k: int, sums: int, sizes: Sizes) -> Moments:
    """Take at most k leaves, each of which has so many `sums`."""
    blank = jnp.full((), jnp.nan)
    found = Moments(jnp.zeros(sizes.frequencies, jnp.complex128), blank, blank, jnp.zeros(sums))
    request = request._replace(is_narrow=request.is_narrow & sizes.narrows)
    # Rows of one precision share tiles.
    cost = (request.frequencies + sizes.frequencies * request.is_narrow.astype(int)) * (k + 1)
    for length in sizes.lengths:
        room = min(k, max(MAX_FFT_POINTS // (sizes.block * length), 1))
        suits = (request.length == length) & (request.leaves <= room)
        suits &= (request.frequencies > 0) & (request.frequencies <= sizes.frequencies)
        work = functools.partial(_at_length, leaf, length, room, sums, sizes)
        tile = sizes.tile(length * sizes.block * sizes.group)
        its_cost = jnp.where(suits, cost + request.leaves, 0)
        found = where_needed(work, tile, its_cost, found, given, request)
    return found


def _at_length(
    leaf: Leaf, length: int, room: int, sums: int, sizes: Sizes, given: Any, request: Request
) -> Moments:
    leaves, count, _, is_narrow = request

    def entries(number: Array) -> tuple[Array, ...]:
        logs, turns, its_sums = leaf(given, jnp.minimum(number, leaves - 1), jnp.arange(length))
        top = jnp.max(logs)
        mass = jnp.exp(logs - top)
        total = jnp.sum(mass)
        mass, turns = mass / total, jnp.where(mass > 0, turns - jnp.round(turns), 0.0)
        scalars = jnp.append(its_sums, jnp.stack([top + jnp.log(total), jnp.linalg.norm(mass)]))
        return mass, turns, jnp.where(number < leaves, scalars, 0.0)

    def one_group(index: Array, table: Any) -> Any:
        rows = jax.vmap(entries)(index * sizes.group + jnp.arange(sizes.group))
        return jax.tree.map(lambda old, new: _written(old, new, index * sizes.group), table, rows)

    room = -(-room // sizes.group) * sizes.group
    blank = tuple(jnp.zeros((room, columns)) for columns in (length, length, sums + 2))
    groups = most_in_tile(-(-leaves // sizes.group))
    mass, turns, scalars = jax.lax.fori_loop(0, groups, one_group, blank)

    values = coefficients(sizes, mass, turns, leaves, jnp.where(is_narrow, 0, count))
    if sizes.narrows:
        whole = turns * PARTS, leaves, jnp.where(is_narrow, count, 0)
        table = mass.astype(jnp.float32), *(each.astype(jnp.int32) for each in whole)
        if sizes.elsewhere:
            shape = jax.ShapeDtypeStruct(values.shape, jnp.complex64)
            narrow = jax.pure_callback(sizes.elsewhere, shape, *table, vmap_method="broadcast_all")
        else:
            narrow = coefficients(sizes, *table)
        values = jnp.where(is_narrow, narrow.astype(values.dtype), values)
    totals = jnp.sum(scalars, axis=0)
    error = _error(scalars[:, -1], length, count.astype(float), is_narrow)
    return Moments(values, totals[-2], error, totals[:-2])


def coefficients(sizes: Sizes, mass: Array, turns: Array, leaves: Array, count: Array) -> Array:
    """Return the mean of the product of the leaves' spectra, at the first `count` frequencies."""
    block, group, length = sizes.block, sizes.group, mass.shape[1]
    kind = np.result_type(mass.dtype, np.complex64)
    groups = most_in_tile(-(-leaves // group))

    def one_block(index: Array, values: Array) -> Array:
        j = (block * index + jnp.arange(block, dtype=index.dtype)).astype(turns.dtype)

        def one_group(at: Array, product: Array) -> Array:
            masses = jax.lax.dynamic_slice_in_dim(mass, at * group, group)
            spectra = spectra_of(masses, jax.lax.dynamic_slice_in_dim(turns, at * group, group), j)
            is_leaf = at * group + jnp.arange(group, dtype=at.dtype) < leaves
            return product * jnp.prod(jnp.where(is_leaf[:, None, None], spectra, 1), axis=0)

        product = jax.lax.fori_loop(0, groups, one_group, jnp.ones((block, length), kind))
        product = functools.reduce(operator.add, jnp.split(product, _FOLDS, axis=1))
        return _written(values, jnp.sum(product, axis=1) * (1 / length), block * index)

    blocks = most_in_tile(-(-count // block))
    return jax.lax.fori_loop(0, blocks, one_block, jnp.zeros(sizes.frequencies, kind))


def spectra_of(mass: Array, turns: Array, j: Array) -> Complex[Array, "leaves frequencies length"]:
    phases = j[None, :, None] * turns[:, None]
    if turns.dtype == jnp.int32:
        phases = phases.astype(jnp.float32) * (1 / PARTS)
    return jnp.fft.fft(rotation(phases, mass[:, None]))


def _written(whole: Array, part: Array, start: Array) -> Array:
    return jax.lax.dynamic_update_slice_in_dim(whole, part, start, 0)


def step_error(length: Any, frequencies: Any, is_narrow: Any, xp: Any = jnp) -> Any:
    """Bound the relative error of one leaf's spectrum, in the 2-norm."""
    wide = margins.FFT_ERROR * xp.log2(length) + margins.ROTATION_ERROR
    narrow = margins.NARROW_FFT_ERROR * xp.log2(length) + margins.NARROW_ROTATION_ERROR
    return xp.where(is_narrow, narrow + math.tau * frequencies / PARTS, wide)


def _error(norms: Array, length: int, frequencies: Array, is_narrow: Array) -> Array:
    """Two leaves go by Cauchy–Schwarz and Parseval, and the others' spectra are at most 1."""
    step = step_error(float(length), frequencies, is_narrow)
    unit = jnp.where(is_narrow, margins.NARROW_ROUNDOFF, margins.ROUNDOFF)
    number, total = jnp.sum(norms > 0).astype(float), jnp.sum(norms)
    live = jnp.where(norms > 0, norms, 1.0)
    is_least = jnp.arange(norms.size) == jnp.argmin(live)
    least, second = jnp.min(live), jnp.min(jnp.where(is_least, 1.0, live))
    by_spectra = step * least * (total - least + second)
    arithmetic = unit * (3 * number + 1.5 * (_FOLDS + length / _FOLDS))
    growth = step * (1 + math.sqrt(length) * total) + arithmetic
    return (by_spectra + arithmetic * least * second) * jnp.exp(growth + margins.NORM_ERROR)


def rough_narrow_error(widths: Array, length: Array, variance: Array, frequencies: Any) -> Array:
    """Guess complex64's error in a series, over its first moment. `variance` is the total's."""
    norms = jnp.sqrt(jnp.minimum(2.5 / widths, 1.0))
    second, others = jnp.sort(norms)[1], jnp.sum(jnp.where(widths > 1, norms, 0.0))
    by_sum = 2 * (_FOLDS + length / _FOLDS) * margins.NARROW_ROUNDOFF * second
    error = jnp.min(norms) * (step_error(length, frequencies, True) * others + by_sum)
    return 2 * error * jnp.sqrt(1 + math.tau * variance)
