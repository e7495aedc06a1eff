"""Choose the lump, box, tilt, period and sizes. No choice made here can make a bound invalid."""

import math
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array

from jaxbound._core import saddle
from jaxbound._core.descent import logit
from jaxbound._core.limits import (
    LATTICE_POINTS,
    MAX_FFT_POINTS,
    MAX_FREQUENCIES,
    MAX_LATTICE_SYMBOLS,
    MAX_OUTCOMES,
    MAX_STRAYS,
)
from jaxbound._core.numerics.rough import rough_deviance
from jaxbound._radius.tuning.box import Box, initial_box_params, place_box
from jaxbound._radius.tuning.problem import Problem
from jaxbound._radius.tuning.sharp.plan import Plan, from_the_end, in_lump, squared_blur, with_lump
from jaxbound._radius.tuning.sharp.sizes import Sizes

# The parts of t that the majorant, and each of the box, the aliases and the wrapping, may cost.
_RESOLUTION, _SPARE = 0.012, 0.001
# The part of δ that an enumerated box may spend.
_WINDOW_SHARE = 1e-4
# So many points of FFT, times k^1.5, are worth 1% of t.
_WORK_PER_PERCENT = 5000.0
# Past this part of t, a loss counts for several times as much work.
_MOST_LOSS = 0.022
POINTS, _NEWTON_STEPS, _MOST_LAM = 32, 10, 12.0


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


def make_plan(sizes: Sizes, problem: Problem, fineness: Array, proved: Array) -> tuple[Plan, Aim]:
    """Plan an attempt, after one that `proved` this N·ξ. Too much work gives no frequencies."""
    # A χ² of so many degrees gives a first t, and the part of δ that is worth `_SPARE` of it.
    level, likely = -problem.log_delta + 1e-6, problem.total(jnp.minimum(problem.mean, 1.0))
    degrees = jnp.maximum(likely - 1, 0.5)
    rough_t = degrees / 2 + jnp.sqrt(degrees * level) + level / 2
    steepness = jnp.maximum(jnp.minimum(level, 12.0), jnp.sqrt(degrees * jnp.minimum(level, 4.0)))
    spare = jnp.minimum(_SPARE * steepness, jnp.minimum(level, 1.0) / 10) / fineness**2
    lumped = _lump(sizes, problem, level - jnp.log(spare), degrees, rough_t, fineness)

    whole = with_lump(problem, lumped)
    shares = jnp.stack([jnp.minimum(_WINDOW_SHARE, spare), spare])
    fine, coarse = (Box(*each) for each in jax.vmap(_box, (None, 0))(whole, shares))
    is_few = jnp.prod(fine.hi[:-2] - fine.lo[:-2] + 1) <= MAX_OUTCOMES
    suits_lattice = ~is_few & (problem.n - fine.lo[-2] <= MAX_STRAYS) & (lumped == 1)
    suits_lattice &= jnp.sum(fine.hi > 0) <= MAX_LATTICE_SYMBOLS
    # The lattice takes its step from the first attempt.
    by_lattice = suits_lattice & (fineness > 1)
    step = jnp.where(by_lattice, jnp.minimum(proved, problem.trivial) / (LATTICE_POINTS - 64), 0.0)
    is_exact, lumped = is_few | by_lattice, jnp.where(is_few, 1, lumped)
    box = Box(*(jnp.where(is_exact, *pair) for pair in zip(fine, coarse, strict=True)))
    lo, hi = _opened(box, problem, lumped, is_few)

    shape = (lumped - 1).astype(float) / 2
    blur = jnp.sqrt(squared_blur(lo[:-1], problem, lumped))
    inner = jnp.sqrt(rough_t * jnp.maximum(2 * shape, 1.0) / jnp.maximum(degrees, 1.0))
    stretch = jnp.clip(blur / inner, 1e-8, 0.5)
    is_leaf = jnp.append(problem.live & ~in_lump(problem, lumped), True)
    widths, gamma = jnp.where(is_leaf, hi - lo + 1, 1.0), (shape, 1 + stretch)
    tilt, period, t, top, markov = _tilt(
        _points(lo, widths, whole.mean, is_leaf), level, spare, gamma
    )

    length = _length(sizes, widths, tilt.sum_variance, spare)
    allowed = 2 * spare * jnp.exp(tilt.lam * t - tilt.log_moment - level)
    damped = _damping_frequency(shape, allowed) * (1 - tilt.lam * (1 + stretch)) * period / math.tau
    resolving = period / (2 * _RESOLUTION * t) * fineness
    points = length.astype(float) * jnp.sum(widths > 1).astype(float)
    counts = _frequencies(sizes.block, resolving, jnp.where(shape > 0, damped, jnp.inf), points)
    # An exact window needs no saddle point, and a certificate must not hold a failed one's NaN.
    series = length, *counts, period, tilt.lam, tilt.beta, stretch
    plan = Plan._make([lo, hi, lumped, *(jnp.where(is_exact, 0, each) for each in series), step])
    return plan, Aim(top, 2 * blur * inner, markov, suits_lattice)


def _opened(box: Box, problem: Problem, lumped: Array, is_listed: Array) -> Box:
    """Free the sides that the proof has no use for, so that they spend no risk."""
    inside = jnp.append(in_lump(problem, lumped), is_listed)
    lo, hi = jnp.where(inside & (lumped == 1), 0.0, box.lo), jnp.where(inside, problem.n, box.hi)
    is_everything = jnp.append(jnp.zeros_like(problem.live), lumped.astype(float) >= problem.k)
    return Box(*(jnp.where(is_everything, problem.n, side) for side in (lo, hi)))


def _length(sizes: Sizes, widths: Array, variance: Array, spare: Array) -> Array:
    """Hold every leaf, and let only `spare` of a sum with this variance wrap round."""
    least = jnp.maximum(jnp.max(widths), jnp.sqrt(2 * variance * jnp.log(2 / spare)))
    return jnp.array(sizes.lengths)[jnp.sum(np.array(sizes.lengths[:-1], float) < least)]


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
    sizes: Sizes, problem: Problem, depth: Array, degrees: Array, t: Array, fineness: Array
) -> Array:
    """Weigh what the coupling costs in t against the length of the FFTs, for every lump."""
    mean = jnp.where(problem.live, problem.mean, 0.0)
    reach = jnp.sqrt(2 * (depth + jnp.log(problem.k) - 2))
    inner = jnp.arange(float(mean.size))[::-1]
    least, total = mean - reach * jnp.sqrt(mean), from_the_end(mean)
    splits = 1 / jnp.maximum(least, 1.0) + 1 / jnp.append(total[1:], jnp.inf)
    blur = jnp.sqrt(from_the_end(jnp.where(inner > 0, splits, 0.0)) / 2)
    loss = 2 * blur * jnp.sqrt(inner / jnp.maximum(degrees, 1.0) / t) + blur**2 / t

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
    work = leaves * frequencies * jnp.maximum(length, sizes.lengths[0])
    price = work / (100 * _WORK_PER_PERCENT * jnp.maximum(problem.k, 10.0) ** 1.5 * fineness)
    price += jnp.maximum(work / MAX_FFT_POINTS - 0.5, 0.0)
    price += jnp.maximum(length / sizes.lengths[-1] - 0.95, 0.0)
    applies = (inner == 0) | (least > 8)
    return mean.size - jnp.argmin(jnp.where(applies, loss + price, jnp.inf))


def _points(lo: Array, widths: Array, mean: Array, is_leaf: Array) -> saddle.Points:
    """Take every count of a narrow leaf, and evenly spaced ones of a wide one."""
    stride = jnp.maximum(widths / POINTS, 1.0)[:, None]
    steps = stride * jnp.arange(float(POINTS))[None] + (stride - 1) / 2
    log_weights = jnp.where(steps < widths[:, None], jnp.log(stride), -jnp.inf)
    gaps = (lo - mean)[:, None] + steps
    phi = rough_deviance(gaps, mean[:, None])
    return saddle.Points.of(lo[:, None] + steps, gaps, phi, log_weights, is_leaf)


def _tilt(
    points: saddle.Points, level: Array, spare: Array, gamma: saddle.Gamma
) -> tuple[saddle.Tilted, Array, Array, Array, Array]:
    """Return the tilt, a short period with small aliases, a guess at t, `top` and `markov`."""
    most = jnp.where(gamma[0] > 0, 0.998 / gamma[1], _MOST_LAM)
    depth = level - jnp.log(spare)
    levels = jnp.stack([jnp.maximum(level - 1, level / 2), 2 * depth])

    def solve(level: Array) -> tuple[saddle.Tilted, saddle.Tilted]:
        def guarded(now: saddle.Tilted, lam: Array) -> Array:
            odds = jnp.sqrt(2 * level / now.variance)
            first = 0.9 * jnp.minimum(most, 1.0) * odds / (1 + odds)
            lam = jnp.clip(lam, now.lam / 2, jnp.minimum(1.6 * now.lam, (now.lam + most) / 2))
            return jnp.where(now.lam > 0, lam, first)

        return saddle.solve(points, jnp.sqrt(2 * level), _NEWTON_STEPS, guarded, gamma)

    both, bases = jax.vmap(solve)(levels)
    near, far, base = both.at(0), both.at(1), bases.at(0)

    def log_moment_of(tilt: saddle.Tilted) -> Array:
        widening = (math.tau * tilt.sum_variance + 1) / (math.tau * base.sum_variance + 1)
        return tilt.log_moment - base.least_log_moment - jnp.log(widening) / 2

    log_moments = log_moment_of(both)
    chernoff = (log_moments[0] + level) / near.lam
    markov = jnp.minimum(near.log_excess / near.lam, chernoff / 2)
    t = chernoff - markov

    # Aliases above t need (λ′ − λ)·T ≥ this. Those below need λ·T ≥ depth, or are known if T > t.
    above = jnp.maximum(log_moments[1] - far.lam * t - far.log_excess + depth, 1.0)
    past_t = jnp.maximum(t + 0.7 * markov, (above + jnp.maximum(level - 2, 1.5)) / far.lam)
    period = jnp.minimum((depth + above) / far.lam, past_t)
    lam = jnp.minimum(far.lam - above / period, near.lam + 1 / jnp.sqrt(near.variance))
    period = jnp.where(period < past_t, jnp.minimum(depth / lam, past_t), period)

    def settle(_: int, now: saddle.Tilted) -> saddle.Tilted:
        return saddle.tilted(points, *saddle.moved(now, lam), gamma)

    tilt = jax.lax.fori_loop(0, 4, settle, near)
    return tilt._replace(log_moment=log_moment_of(tilt)), period, t, chernoff + period / 4, markov
