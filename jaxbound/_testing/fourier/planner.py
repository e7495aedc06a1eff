"""Choose the box, the tilts and the sizes. No choice made here can make a bracket invalid."""

import math

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array

from jaxbound._bracket.search import FAR_LEVEL
from jaxbound._core import saddle
from jaxbound._core.laws.divergences import KL
from jaxbound._core.search import bisect
from jaxbound._core.spectra.moments import rough_narrow_error
from jaxbound._core.spectra.sizes import Sizes
from jaxbound._testing.fourier.plan import Null, Plan

POINTS, _TILTS = 32, 24
# The parts of the tolerance for the series' own gap, and for each of the small terms.
_GAP_SHARE, _SPARE_SHARE = 0.72, 0.04
# The part of that gap that complex64 may take.
_NARROW_SHARE = 0.4
# The tilt may leave the first moment so many nats above its least.
_MOST_EXCESS = 1.0


def make_plan(sizes: Sizes, null: Null, counts: Array, observed: Array, tolerance: Array) -> Plan:
    """Plan a bracket of about this relative width. One that is out of reach has no frequencies."""
    cells, spare = null.cells, -jnp.log(_SPARE_SHARE * tolerance)
    phi, live = cells.term(KL, 1.0, counts, jnp), jnp.sum(cells.most > 0).astype(float)
    by_all = jnp.maximum(jnp.sqrt(jnp.sum(phi)) - jnp.sqrt(live / 4), 0.0) ** 2
    rough_level = jnp.maximum(by_all, jnp.max(phi)) * 1.2 + 2
    lo, hi = _box(null, rough_level + spare + jnp.log(2 * live) - 1, sizes.lengths[-1])
    cap = 1.1 * observed
    path = _path(_points(null, lo, hi, cap), rough_level + spare, cap)

    base, lams = path.at(0), path.lam
    widening = jnp.log((math.tau * path.sum_variance + 1) / (math.tau * base.sum_variance + 1)) / 2
    chernoff = path.least_log_moment - base.least_log_moment - widening - lams * observed
    chernoff = jnp.where(jnp.isnan(chernoff), jnp.inf, chernoff)
    near = path.at(jnp.argmin(chernoff))
    spread = jnp.sqrt(near.variance)
    z = near.lam * spread + (observed - near.mean) / spread
    level = jnp.log(jnp.maximum(2 + z * math.sqrt(math.tau), 1.0)) - jnp.min(chernoff)
    # That of a normal law, raised for the skew.
    hazard = (
        (z + jnp.sqrt(z * z + 3.4 + 1.2 * jnp.clip(z, -1, 1))) / (2 * spread) * (1 + 0.5 / live)
    )

    # For each tilt, the least period at which some steeper one shows the aliases to be small.
    excess, apart = chernoff + level, lams[None] - lams[:, None]
    needs = jnp.maximum(excess + spare + jnp.log(live) / 2, 1.0)
    periods = jnp.where(apart > 0.01 * lams[None], needs[None] / apart, jnp.inf)
    below = jnp.maximum(jnp.minimum(1.05 * observed, (level + spare) / lams), 1 / lams)
    period = jnp.maximum(jnp.min(periods, axis=1), below)
    at = jnp.argmin(jnp.where(excess <= jnp.min(excess[1:]) + _MOST_EXCESS, period, jnp.inf))
    tilt, far, period = path.at(at), path.at(jnp.argmin(periods[at])), period[at]

    depth = spare + excess[at] + jnp.log(2 * jnp.sqrt(live))
    least = jnp.maximum(jnp.max(hi - lo + 1), jnp.sqrt(2 * tilt.sum_variance * depth))
    length = jnp.array([*sizes.lengths, 0])[jnp.sum(np.array(sizes.lengths, float) < least)]
    gamma = jnp.minimum(length.astype(float) / tilt.sum_variance, 2.0)

    # Far out, the tolerance is on the logarithm.
    gap = _GAP_SHARE * tolerance * jnp.clip(0.9 * level - FAR_LEVEL, 1.0, 4.0)
    error = rough_narrow_error(hi - lo + 1, length.astype(float), tilt.sum_variance, 256.0)
    error *= 2 * jnp.exp(excess[at])
    is_narrow = (error < _NARROW_SHARE * gap) & sizes.narrows
    needed = hazard * period / (gap - jnp.where(is_narrow, error, 0.0))
    needed = jnp.where(needed <= 2 * sizes.frequencies, jnp.ceil(needed / sizes.block), 0.0)
    frequencies = jnp.minimum(needed.astype(int) * sizes.block, sizes.frequencies)
    series = length, is_narrow, frequencies, period
    return Plan._make([lo, hi, cap, *series, tilt.lam, tilt.beta, far.lam, far.beta, gamma])


def _box(null: Null, level: Array, longest: int) -> tuple[Array, Array]:
    """Put each side where it spends about exp(−level)."""
    middle = null.cells.mean[None] + jnp.zeros((2, 1))
    ends = middle + jnp.array([[-longest], [longest]], float)

    def passes(counts: Array) -> Array:
        return null.log_beyond(counts) <= -level

    (below, above), _ = bisect(passes, ends, middle, longest.bit_length() + 2, xp=jnp)
    return jnp.maximum(jnp.floor(below) + 1, 0.0), jnp.clip(
        jnp.ceil(above) - 1, 0.0, null.cells.most
    )


def _points(null: Null, lo: Array, hi: Array, cap: Array) -> saddle.Points:
    """Take every count of a narrow range, and evenly spaced ones of a wide one."""
    null, widths = null.indexed(np.s_[:, None]), (hi - lo + 1)[:, None]
    stride = jnp.maximum(widths / POINTS, 1.0)
    steps = jnp.floor(stride * (jnp.arange(float(POINTS))[None] + 0.5))
    counts = lo[:, None] + jnp.minimum(steps, widths - 1)
    log_mass = jnp.where(
        steps < widths, null.cells.log_mass(counts, jnp) + jnp.log(stride), -jnp.inf
    )
    return saddle.Points(counts - null.cells.mean, jnp.minimum(null.term(counts), cap), log_mass)


def _path(points: saddle.Points, depth: Array, cap: Array) -> saddle.Tilted:
    """Follow the saddle point from no tilt to past this depth, in steps that suit the spread."""

    def step(tilt: tuple[Array, Array], index: Array) -> tuple[tuple[Array, Array], saddle.Tilted]:
        now = saddle.tilted(points, *tilt)
        pace = jnp.minimum(jnp.sqrt(2 * (depth + 8) / now.variance), 2 * (depth + 4) / cap)
        return saddle.moved(now, now.lam + pace * jnp.minimum((index + 1) / 4, 1) / 16), now

    return jax.lax.scan(step, (jnp.zeros(()), jnp.zeros(())), jnp.arange(float(_TILTS)))[1]
