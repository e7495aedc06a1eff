"""Choose the statistic's scale, the tilt and the period. Nothing here is trusted."""

import math
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array

from jaxbound._core import saddle
from jaxbound._core.laws.divergences import ABSOLUTE, KL, POWER
from jaxbound._core.numerics.rough import rough_deviance
from jaxbound._core.search import bisect
from jaxbound._radius.tuning.sharp.scale import chernoff_cut
from jaxbound._radius.tuning.sharp.terms import Terms

POINTS, _NEWTON_STEPS, _MOST_LAM = 32, 10, 12.0


class Ranges(NamedTuple):
    """The counts of each symbol, and then of the lump, which may add a gamma variable to S.

    Attributes:
        gain: What multiplies the lump's φ.
    """

    lo: Array
    widths: Array
    mean: Array
    is_leaf: Array
    gamma: saddle.Gamma
    gain: Array


class Tilt(NamedTuple):
    """All but `rough` are of S times `unit`.

    Attributes:
        t, rough: Guesses at the threshold. The second is rather high.
        top, markov: As in `Aim`.
    """

    law: saddle.Tilted
    period: Array
    t: Array
    top: Array
    markov: Array
    unit: Array
    cap: Array
    rough: Array


def tilt_for(
    ranges: Ranges, terms: Terms, level: Array, spare: Array, fineness: Array, proved: Array
) -> Tilt:
    """Plan an attempt, after one that `proved` this t."""
    points, (shape, scale) = _points(ranges, terms), ranges.gamma
    unit, cap, rough = jnp.ones(()), jnp.asarray(jnp.inf), proved
    if terms.family != KL:
        rough, unit = chernoff_cut(points, ranges.gamma, level)
        # Far above t, a cut term would outweigh all others under the tilt.
        cap = unit * jnp.where(proved < jnp.inf, 1.02 * proved, 1.05 * rough * fineness**0.2)
        largest = jnp.max(jnp.where(points.log_mass > -jnp.inf, points.phi, 0.0))
        cap = jnp.where(unit * largest < cap / 2, jnp.inf, cap)
        points = points._replace(phi=jnp.minimum(points.phi * unit, cap))
    gamma, aimed = (shape, scale * unit), points
    if terms.family == ABSOLUTE:
        aimed = _one_sided(ranges, terms, unit)
    # A scaled statistic has its saddle point near λ = 1, and is slower to settle.
    is_scaled = terms.family != KL
    near, base, lam, period, chernoff, markov = _aim(aimed, gamma, level, spare, is_scaled)

    def settle(_: int, now: saddle.Tilted) -> saddle.Tilted:
        return saddle.tilted(points, *saddle.moved(now, lam), gamma)

    def falls_short(beta: Array) -> Array:
        return saddle.tilted(points, lam, beta).surplus < 0

    if terms.family == ABSOLUTE:
        # Between two heaps, Newton's method would leap to and fro.
        beta, _ = bisect(falls_short, -3 * lam * unit, 3 * lam * unit, 16, xp=jnp)
        law = saddle.tilted(points, lam, beta)
    else:
        law = jax.lax.fori_loop(0, 4 * (1 + is_scaled), settle, near)
    law = law._replace(log_moment=_log_moment(law, base))
    return Tilt(law, period, chernoff - markov, chernoff + period / 4, markov, unit, cap, rough)


def _points(ranges: Ranges, terms: Terms) -> saddle.Points:
    """Take every count of a narrow leaf, and evenly spaced ones of a wide one."""
    lo, widths, mean = (each[:, None] for each in ranges[:3])
    stride = jnp.maximum(widths / POINTS, 1.0)
    steps = stride * jnp.arange(float(POINTS))[None] + (stride - 1) / 2
    if terms.family == POWER:
        # A count of 0 may have a term unlike any other.
        steps = jnp.floor(steps)
    log_weights = jnp.where(steps < widths, jnp.log(stride), -jnp.inf)
    counts, gaps = lo + steps, (lo - mean) + steps
    points = saddle.Points.of(counts, gaps, rough_deviance(gaps, mean), log_weights, ranges.is_leaf)
    if terms.family == KL:
        return points
    values = jnp.where(ranges.is_leaf[:, None], terms.above(counts, mean), 0.0)
    lump = jnp.where(ranges.gamma[0] > 0, ranges.gain * points.phi[-1], values[-1])
    return points._replace(phi=values.at[-1].set(lump))


def _one_sided(ranges: Ranges, terms: Terms, unit: Array) -> saddle.Points:
    """A tilt on |n − μ| parts a dominant count in two heaps. Aim at the one where it falls short.

    There S is twice what the others gain, and the count is freed from its box to make that up.
    """
    reach = 5 * jnp.sqrt(ranges.mean[-1])
    lo = ranges.lo.at[-1].set(jnp.maximum(jnp.floor(ranges.lo[-1] - reach), 0.0))
    points = _points(ranges._replace(lo=lo, widths=ranges.widths.at[-1].add(2 * reach)), terms)
    return points._replace(phi=(2 * unit * jnp.maximum(points.gaps, 0.0)).at[-1].set(0.0))


def _log_moment(tilt: saddle.Tilted, base: saddle.Tilted) -> Array:
    widening = (math.tau * tilt.sum_variance + 1) / (math.tau * base.sum_variance + 1)
    return tilt.log_moment - base.least_log_moment - jnp.log(widening) / 2


def _aim(
    points: saddle.Points, gamma: saddle.Gamma, level: Array, spare: Array, is_scaled: bool
) -> tuple[saddle.Tilted, saddle.Tilted, Array, Array, Array, Array]:
    """Return the saddle point, the law with no tilt, λ, T, Chernoff's t, and what that loses.

    The period is short, and its aliases are small.
    """
    most = jnp.where(gamma[0] > 0, 0.998 / gamma[1], _MOST_LAM)
    depth = level - jnp.log(spare)
    levels = jnp.stack([jnp.maximum(level - 1, level / 2), 2 * depth])

    def solve(level: Array) -> tuple[saddle.Tilted, saddle.Tilted]:
        def guarded(now: saddle.Tilted, lam: Array) -> Array:
            odds = jnp.sqrt(2 * level / now.variance)
            first = jnp.minimum(most, 1.0) * (0.98 if is_scaled else 0.9 * odds / (1 + odds))
            lam = jnp.clip(lam, now.lam / 2, jnp.minimum(1.6 * now.lam, (now.lam + most) / 2))
            return jnp.where(now.lam > 0, lam, first)

        steps = _NEWTON_STEPS * (1 + is_scaled)
        return saddle.solve(points, jnp.sqrt(2 * level), steps, guarded, gamma)

    both, bases = jax.vmap(solve)(levels)
    near, far, base = both.at(0), both.at(1), bases.at(0)
    log_moments = _log_moment(both, base)
    chernoff = (log_moments[0] + level) / near.lam
    markov = jnp.minimum(near.log_excess / near.lam, chernoff / 2)
    t = chernoff - markov

    # Aliases above t need (λ′ − λ)·T ≥ this. Those below need λ·T ≥ depth, or are known if T > t.
    above = jnp.maximum(log_moments[1] - far.lam * t - far.log_excess + depth, 1.0)
    past_t = jnp.maximum(t + 0.7 * markov, (above + jnp.maximum(level - 2, 1.5)) / far.lam)
    period = jnp.minimum((depth + above) / far.lam, past_t)
    lam = jnp.minimum(far.lam - above / period, near.lam + 1 / jnp.sqrt(near.variance))
    period = jnp.where(period < past_t, jnp.minimum(depth / lam, past_t), period)
    return near, base, lam, period, chernoff, markov
