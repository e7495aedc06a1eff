"""The largest Σ w·f with D(p‖w) ≤ ξ, by its dual ν − exp(Σ p·ln(ν − f) − ξ), for a pole ν above f.

One code serves NumPy and JAX, in float32 and float64. Symbols lie along the first axis, and
problems along the others. The search for the pole needs no trust. docs/proofs/questions.md has the
proof.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from jaxbound._core.numerics import Floats, elementary
from jaxbound._core.numerics.elementary import (
    Reals,
    folded_sum,
    quotient,
    raised,
    roundoff,
    tiny,
    up,
)

# Called as `jax.lax.while_loop` is.
Loop = Callable[[Callable[[Any], Any], Callable[[Any], Any], Any], Any]

# These count roundings. The pole's must pass the ratio's, which keeps every ratio below 1.
_RATIO_ROUNDINGS, _POLE_ROUNDINGS, _WEIGHT_ROUNDINGS, _GAIN_ROUNDINGS = 10, 32, 16, 4
# Twice the size of any logarithm in the dual.
_LOG_SIZE = 1024
# From this radius on, the bound is the largest value.
WHOLE_SIMPLEX = 1024.0
_MOST_STEPS = 40


class Ball(NamedTuple):
    """A problem with its weights and values scaled to near 1, and the pole that was found for it.

    Attributes:
        p: The weights, which sum to 1 but for rounding.
        xi: The radius, raised for any weight that was flushed to 0.
        unit: The values were divided by this power of 2.
        centre: A number near the mean. Measured from it, nothing cancels when the pole is far.
        heights: Each value less the centre. A symbol with no weight stands at the top.
        reach: The pole less the centre.
    """

    p: Reals
    xi: Reals
    unit: Reals
    centre: Reals
    heights: Reals
    reach: Reals


def _plain_loop(going: Callable[[Any], Any], step: Callable[[Any], Any], state: Any) -> Any:
    while going(state):
        state = step(state)
    return state


def largest_mean(weights: Floats, values: Floats, xi: Floats) -> Floats:
    """Bound it in NumPy, for each row. The weights of a row must have a positive sum."""
    weights, values = np.ascontiguousarray(weights.T), np.ascontiguousarray(values.T)
    with np.errstate(all="ignore"):
        ball = tuned(weights, values, np.minimum(xi, WHOLE_SIMPLEX), _plain_loop)
        return proved_mean(ball, values.max(axis=0))


def tuned(weights: Reals, values: Reals, xi: Reals, loop: Loop) -> Ball:
    xp = values.__array_namespace__()
    _, lift = elementary.binary_scale(weights.max(axis=0))
    weights = weights * lift[None]
    p = weights * quotient(1, folded_sum(weights))[None]
    xi = xi + tiny(xi) * xp.maximum(lift, 1) * (_LOG_SIZE * len(p))

    values = xp.where(p > 0, values, values.max(axis=0, keepdims=True))
    unit, per_unit = elementary.binary_scale(xp.abs(values).max(axis=0))
    centre, heights = _centred(p, values * per_unit[None], loop)
    return Ball(p, xi, unit, centre, heights, _best_reach(p, heights, xi, loop))


def proved_mean(ball: Ball, top: Reals) -> Reals:
    """Evaluate the dual, rounded up, and cut it to the largest value."""
    p, xi, unit, centre, heights, reach = ball
    xp, u = p.__array_namespace__(), roundoff(p)
    # `up` works on bits, so the compiler cannot fuse this product into the logarithm's sum.
    terms = p * elementary.log1p(-up(raised(quotient(heights, reach[None]), _RATIO_ROUNDINGS)))
    roundings = elementary.LOG_ROUNDINGS + _WEIGHT_ROUNDINGS + 2 * elementary.sum_roundings(len(p))
    margin = u * (roundings * folded_sum(xp.abs(terms)) + _WEIGHT_ROUNDINGS * xi)
    exponent = folded_sum(terms) - xi - margin
    gain = raised(reach * -elementary.expm1_below(exponent), _GAIN_ROUNDINGS)
    bound = up(centre + (gain + flush_margin(p))) * unit
    return xp.minimum(xp.where(xp.abs(bound) < tiny(p), tiny(p), bound), top)


def flush_margin(like: Reals) -> float:
    return math.sqrt(tiny(like))


def _centred(p: Reals, values: Reals, loop: Loop) -> tuple[Reals, Reals]:
    """Refine the mean once. A loop's buffer also keeps XLA from rounding it anew at each use."""

    def step(state: Any) -> Any:
        done, centre, _, _ = state
        heights = values - centre[None]
        return done + 1, centre + folded_sum(p * heights), centre, heights

    mean = folded_sum(p * values)
    return loop(lambda state: state[0] < 2, step, (0, mean, mean, values))[2:]


def divergence_at(p: Reals, heights: Reals, reach: Reals) -> tuple[Reals, Reals, Reals]:
    """Return D(p‖w) for w ∝ p/(reach − heights), its fall with ln reach, and the slope of that."""
    xp = p.__array_namespace__()
    ratios = heights / reach[None]
    odds = ratios / (1 - ratios)
    first, second, third = (folded_sum(p * odds**power) for power in (1, 2, 3))
    fall = (second - first**2) / (1 + first)
    bend = ((2 * first + fall) * (first + second) - 2 * (second + third)) / (1 + first)
    return xp.log1p(first) + folded_sum(p * xp.log1p(-ratios)), fall, bend


def _best_reach(p: Reals, heights: Reals, xi: Reals, loop: Loop) -> Reals:
    """Find where that divergence is ξ, by fitted steps in a bracket on the gap above the top."""
    xp, u = p.__array_namespace__(), roundoff(p)
    top = xp.maximum(heights.max(axis=0), 0)
    spread = xp.sqrt(folded_sum(p * heights**2))
    nearest = top * (_POLE_ROUNDINGS * u) + flush_margin(p)
    farthest = nearest + (top + spread) / u
    # A step leaves about the cube of its size as the error, and the dual has the square of that.
    tolerance = u**0.2

    def step(state: Any) -> Any:
        done, settled, gap, low, high = state
        divergence, fall, bend = divergence_at(p, heights, top + gap)
        low, high = xp.where(divergence > xi, gap, low), xp.where(divergence > xi, high, gap)
        change = _change(xi, divergence, fall, bend, gap / (top + gap))
        aim = xp.clip(gap * xp.exp(change), nearest, farthest)
        close = xp.abs(aim - gap) < tolerance * gap
        aim = xp.where(close | ((low < aim) & (aim < high)), aim, low * xp.sqrt(high / low))
        gap = xp.where(settled, gap, aim)
        return done + 1, settled | close | (high - low < tolerance * low), gap, low, high

    def going(state: Any) -> Reals:
        return (state[0] < _MOST_STEPS) & ~state[1].all()

    first = xp.clip(spread / xp.sqrt(2 * xi), nearest, farthest)
    # At ξ = 0 the root is at infinity, and the steps would only follow noise.
    settled = first == farthest
    gap = loop(going, step, (0, settled, first, nearest * (1 - tolerance / 2), 2 * farthest))[2]
    return top + xp.maximum(gap, nearest)


def _change(xi: Reals, divergence: Reals, fall: Reals, bend: Reals, share: Reals) -> Reals:
    """Step to the root of A + B·exp(rate·ln gap), fitted to ln(D/ξ) and its two slopes.

    Newton's step would crawl where D levels off, as it does below a top that has no weight.
    `share` is the part of the reach that lies above the top.
    """
    xp = xi.__array_namespace__()
    divergence, fall = xp.maximum(divergence, tiny(xi)), xp.maximum(fall, tiny(xi))
    newton = xp.log(divergence / xi) * divergence / (fall * share)
    curve = newton * (1 - share + share * (bend / fall + fall / divergence))
    bent = xp.log1p(xp.maximum(curve, -1)) / curve
    return newton * xp.where(xp.abs(curve) > 0, bent, 1)
