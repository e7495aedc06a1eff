"""Choose the lump, the box and the sizes. No choice made here can make a bound invalid."""

import math
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike

from jaxbound._core.descent import logit
from jaxbound._core.laws.divergences import ABSOLUTE, KL, POWER
from jaxbound._core.limits import (
    LATTICE_POINTS,
    MAX_FFT_POINTS,
    MAX_FREQUENCIES,
    MAX_LATTICE_SYMBOLS,
    MAX_OUTCOMES,
    MAX_STRAYS,
)
from jaxbound._core.search import bisect
from jaxbound._core.spectra.moments import rough_narrow_error
from jaxbound._core.spectra.sizes import Sizes
from jaxbound._radius.tuning.box import Box, initial_box_params, place_box, proved_log_rho
from jaxbound._radius.tuning.problem import Problem
from jaxbound._radius.tuning.sharp.plan import (
    Plan,
    from_the_end,
    in_lump,
    lump_gain,
    squared_blur,
    with_lump,
)
from jaxbound._radius.tuning.sharp.terms import Terms
from jaxbound._radius.tuning.sharp.tilt import Ranges, Tilt, tilt_for

# The parts of t that the majorant, and each of the box, the aliases and the wrapping, may cost.
_RESOLUTION, _SPARE = 0.012, 0.001
# The part of δ that an enumerated box may spend.
_WINDOW_SHARE = 1e-4
# So many points of FFT, times k^1.5, are worth 1% of t.
_WORK_PER_PERCENT = 5000.0
# Past this part of t, a loss counts for several times as much work.
_MOST_LOSS = 0.022
# The parts of t that complex64, and a stride that only saves work, may cost.
_NARROW_LOSS, _STRIDE_LOSS = 0.003, 0.008
_MANY_DEGREES = 30


class Aim(NamedTuple):
    """What the planner expects, in units of t.

    Attributes:
        top: A threshold that should pass.
        coupling: What the coupling costs.
        markov: About the least that a bound from one moment, as the cover is, loses.
        suits_lattice: Whether the next attempt can sum on the lattice.
    """

    top: Array
    coupling: Array
    markov: Array
    suits_lattice: Array


def make_plan(
    sizes: Sizes, problem: Problem, terms: Terms, fineness: Array, proved: Array
) -> tuple[Plan, Aim]:
    """Plan an attempt, after one that `proved` this t. Too much work gives no frequencies."""
    # A χ² of so many degrees gives a first t, and the part of δ that is worth `_SPARE` of it.
    level, likely = -problem.log_delta + 1e-6, problem.total(jnp.minimum(problem.mean, 1.0))
    degrees = jnp.maximum(likely - 1, 0.5)
    rough_t = degrees / 2 + jnp.sqrt(degrees * level) + level / 2
    steepness = jnp.maximum(jnp.minimum(level, 12.0), jnp.sqrt(degrees * jnp.minimum(level, 4.0)))
    spare = jnp.minimum(_SPARE * steepness, jnp.minimum(level, 1.0) / 10) / fineness**2
    lumped = _lump(sizes, problem, terms, level - jnp.log(spare), degrees, rough_t, fineness)

    whole = with_lump(problem, lumped)
    shares = jnp.stack([jnp.minimum(_WINDOW_SHARE, spare), spare])
    fine, coarse = (Box(*each) for each in jax.vmap(_box, (None, 0))(whole, shares))
    is_few = jnp.prod(fine.hi[:-2] - fine.lo[:-2] + 1) <= MAX_OUTCOMES
    suits_lattice = ~is_few & (problem.n - fine.lo[-2] <= MAX_STRAYS) & (lumped == 1)
    suits_lattice &= jnp.sum(fine.hi > 0) <= MAX_LATTICE_SYMBOLS
    # The lattice takes its step from the first attempt.
    by_lattice = suits_lattice & (fineness > 1)
    is_exact, lumped = is_few | by_lattice, jnp.where(is_few, 1, lumped)
    box = Box(*(jnp.where(is_exact, *pair) for pair in zip(fine, coarse, strict=True)))
    if terms.family == POWER:
        is_worth = (fineness > 1) & (degrees > _MANY_DEGREES) & ~is_exact
        leap = jnp.where(is_worth, 3 * (rough_t - degrees / 2), jnp.inf)
        box = _without_leaps(box, whole, terms, leap)
    lo, hi = _opened(box, problem, lumped, is_few, terms)

    shape = (lumped - 1).astype(float) / 2
    blur = jnp.sqrt(squared_blur(lo[:-1], problem, lumped))
    inner = jnp.sqrt(rough_t * jnp.maximum(2 * shape, 1.0) / jnp.maximum(degrees, 1.0))
    stretch = jnp.clip(blur / inner, 1e-8, 0.5)
    is_leaf = jnp.append(problem.live & ~in_lump(problem, lumped), True)
    widths = jnp.where(is_leaf, hi - lo + 1, 1.0)
    gain = lump_gain(Box(lo, hi), problem, lumped, terms)
    ranges = Ranges(lo, widths, whole.mean, is_leaf, (shape, gain * (1 + stretch)), gain)
    tilt = tilt_for(ranges, terms, level, spare, fineness, proved)
    law, period = tilt.law, tilt.period

    # By how much the tilted law's first moment outweighs the tail.
    excess = jnp.exp(law.log_moment + level - law.lam * tilt.t)
    length, stride, is_narrow = _transform(sizes, terms, widths, tilt, excess, spare, fineness)
    scale = gain * tilt.unit
    damped = _damping_frequency(shape, 2 * spare / excess) * period / math.tau
    damped *= (1 - law.lam * scale * (1 + stretch)) / scale
    resolving = period / (2 * _RESOLUTION * tilt.t) * fineness
    work = length.astype(float) * jnp.sum(widths > 1).astype(float)
    counts = _frequencies(sizes.block, resolving, jnp.where(shape > 0, damped, jnp.inf), work)
    # An exact window needs no saddle point, and a certificate must not hold a failed one's NaN.
    series = length, *counts, period, law.lam, law.beta * stride, stretch
    blanked = (jnp.where(is_exact, 0, each) for each in series)
    most = jnp.minimum(proved, problem.trivial if terms.family == KL else 1.1 * tilt.rough)
    step = jnp.where(by_lattice, most / (LATTICE_POINTS - 64), 0.0)
    plan = Plan._make([lo, hi, lumped, *blanked, step, is_narrow, tilt.unit, tilt.cap, stride])
    return plan, Aim(tilt.top, 2 * blur * inner, tilt.markov, suits_lattice)


def _without_leaps(box: Box, problem: Problem, terms: Terms, most: Array) -> Box:
    """Leave out the counts whose terms are above `most`, if that spends under half of δ.

    Beside a narrow bulk they are in the tail anyway, and a tilt that suited it would favour them.
    """
    sides, mean = jnp.stack(box), jnp.stack([problem.mean] * 2)
    kept, _ = bisect(lambda count: terms.above(count, mean) <= most, mean, sides, 24, xp=jnp)
    is_steep = (terms.above(sides, mean) > most) & problem.live[None]
    cut = jnp.where(is_steep, jnp.stack([jnp.ceil(kept[0]), jnp.floor(kept[1])]), sides)
    return Box(*jnp.where(proved_log_rho(Box(*cut), problem) > math.log(0.5), cut, sides))


def _opened(box: Box, problem: Problem, lumped: Array, is_listed: Array, terms: Terms) -> Box:
    """Free the sides that the proof has no use for, so that they spend no risk."""
    inside = jnp.append(in_lump(problem, lumped), is_listed)
    lo = jnp.where(inside & (lumped == 1), 0.0, box.lo)
    hi = jnp.where(inside & ((lumped == 1) | (terms.order <= 1)), problem.n, box.hi)
    is_everything = jnp.append(jnp.zeros_like(problem.live), lumped.astype(float) >= problem.k)
    return Box(*(jnp.where(is_everything, problem.n, side) for side in (lo, hi)))


def _transform(
    sizes: Sizes,
    terms: Terms,
    widths: Array,
    tilt: Tilt,
    excess: Array,
    spare: Array,
    fineness: Array,
) -> tuple[Array, Array, Array]:
    """Return the FFT's length, its stride, and whether it is narrow.

    It holds every leaf, and only `spare` of the tilted sum wraps round.
    """
    least = jnp.maximum(jnp.max(widths), jnp.sqrt(2 * tilt.law.sum_variance * jnp.log(2 / spare)))
    # Only where the terms are straight lines does a stride cost little.
    bearable = _STRIDE_LOSS * tilt.t / (tilt.unit * fineness) if terms.family == ABSOLUTE else 0.0
    length, stride = _length(sizes.lengths, widths, least, bearable)
    stride = jnp.ones(()) if terms.family == KL else stride
    variance = tilt.law.sum_variance / stride**2
    error = rough_narrow_error(widths / stride, length.astype(float), variance, 64.0)
    return (
        length,
        stride,
        error * excess / tilt.law.lam < _NARROW_LOSS * tilt.t / jnp.sqrt(fineness),
    )


def _length(
    lengths: tuple[int, ...], widths: Array, least: Array, bearable: ArrayLike
) -> tuple[Array, Array]:
    """Return the first length that holds `least` counts with a bearable blur, and its stride."""
    places, others = np.array(lengths, float), jnp.sum(widths > 1).astype(float)
    strides = jnp.maximum(jnp.ceil(least / places), jnp.ceil(jnp.max(widths) / (places - others)))
    strides = jnp.where(least <= places, 1.0, jnp.where(others < places, strides, jnp.inf))
    at = jnp.sum(((strides > 1) & (strides * others > bearable))[:-1])
    return jnp.array(lengths)[at], strides[at]


def _frequencies(block: int, resolving: Array, damped: Array, points: Array) -> tuple[Array, Array]:
    """Return J and how many to compute, where each takes so many points.

    `resolving` are enough for the majorant, and the lump's χ² bounds all those past `damped`.
    """
    blocks = jnp.fmin(jnp.ceil(damped / block), jnp.round(resolving / block + 0.2))
    most = jnp.minimum(jnp.floor(MAX_FFT_POINTS / (points * block)), MAX_FREQUENCIES // block)
    computed = jnp.minimum(jnp.fmax(blocks, 1.0), most) * block
    frequencies = jnp.where(computed >= damped, MAX_FREQUENCIES, computed)
    return frequencies.astype(int), computed.astype(int)


def _box(problem: Problem, share: Array) -> Array:
    params = initial_box_params(problem, -logit(share))
    box = place_box(params, problem, jnp.asarray(True))[0].counts(problem)
    return jnp.where(problem.live[None], jnp.abs(jnp.stack(box)), 0.0)


def _damping_frequency(shape: Array, allowed: Array) -> Array:
    """Return the ω/(1 − λ) past which a gamma's moments add about this part of the first."""
    shape = jnp.maximum(shape, 0.1)
    fall = jnp.maximum(-jnp.log(allowed * math.pi * jnp.sqrt(shape)), 1.0)
    return jnp.sqrt(jnp.expm1(jnp.minimum(2 * fall / shape, 100.0)))


def _lump(
    sizes: Sizes,
    problem: Problem,
    terms: Terms,
    depth: Array,
    degrees: Array,
    t: Array,
    fineness: Array,
) -> Array:
    """Weigh what the coupling costs in t against the length of the FFTs, for every lump."""
    if terms.family == ABSOLUTE:
        return jnp.ones((), int)
    mean = jnp.where(problem.live, problem.mean, 0.0)
    reach = jnp.sqrt(2 * (depth + jnp.log(problem.k) - 2))
    inner = jnp.arange(float(mean.size))[::-1]
    least, total = mean - reach * jnp.sqrt(mean), from_the_end(mean)
    splits = 1 / jnp.maximum(least, 1.0) + 1 / jnp.append(total[1:], jnp.inf)
    blur = jnp.sqrt(from_the_end(jnp.where(inner > 0, splits, 0.0)) / 2)
    loss = 2 * blur * jnp.sqrt(inner / jnp.maximum(degrees, 1.0) / t) + blur**2 / t
    if terms.family == POWER:
        # The gain, at the edge of the rarest symbol's range.
        skew = jnp.abs(terms.order - 1) * (reach + 0.5) / (3 * jnp.sqrt(jnp.maximum(least, 1.0)))
        loss += jnp.where(
            inner > 0, jnp.expm1(skew) * jnp.sqrt(inner / jnp.maximum(degrees, 1.0)), 0.0
        )

    kept = jnp.cumsum(mean) - mean
    wrapping = 3.6 * jnp.sqrt(kept * 2 * t / jnp.maximum(degrees, 1.0))
    length = jnp.maximum(2 * reach * jnp.sqrt(kept * total / problem.n), wrapping) + 8
    room = jnp.clip(degrees / 2 / t, 0.02, 1.0)
    period = jnp.minimum(1.25 * t + 3, 2 * depth / (1.05 - room))
    resolving = period / (2 * _RESOLUTION * t)
    damped = _damping_frequency(inner / 2, jnp.asarray(1e-3)) * 1.3 * room * period / math.tau
    loss += jnp.where(damped < jnp.maximum(resolving, sizes.block), _RESOLUTION / 3, _RESOLUTION)
    loss += 5 * jnp.maximum(loss - _MOST_LOSS, 0.0)
    frequencies = jnp.maximum(jnp.minimum(damped, resolving), sizes.block)
    leaves = jnp.cumsum(jnp.minimum(mean * jnp.exp(depth), 1.0))
    shortest, longest = sizes.lengths[0], sizes.lengths[-1]
    work = leaves * frequencies * jnp.clip(length, shortest, longest)
    price = work / (100 * _WORK_PER_PERCENT * jnp.maximum(problem.k, 10.0) ** 1.5 * fineness)
    price += jnp.maximum(work / MAX_FFT_POINTS - 0.5, 0.0)
    too_long = jnp.maximum(length / longest - 0.95, 0.0)
    if terms.family == POWER:
        steep = jnp.where(mean * jnp.exp(depth) > 1, jax.lax.rsqrt(mean), 0.0)
        by_stride = 1.5 * jnp.ceil(length / longest) * (jnp.cumsum(steep) - steep) / t
        too_long = jnp.where(too_long > 0, 6 * by_stride, 0.0)
    price += too_long
    applies = (inner == 0) | (least > 8)
    return mean.size - jnp.argmin(jnp.where(applies, loss + price, jnp.inf))
