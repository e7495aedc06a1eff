"""From a cover to a proved radius. Nothing here trusts the search.

docs/proofs/mathematics.md proves the theorem, and docs/proofs/rounding.md the margins.
"""

import math
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from jaxbound._core.numerics import margins, precision
from jaxbound._core.numerics.divergence import deviance, log_ratio, positive_or_one
from jaxbound._radius.tuning.box import Box, proved_log_rho
from jaxbound._radius.tuning.problem import Problem

_STRETCHES_PER_CELL = 32
# Symbols are hardened in blocks of this many, which keeps memory flat in k.
BLOCK = 128


class Cover(NamedTuple):
    """The parameters of the cover theorem, with counts as float64.

    Attributes:
        lo: The least count of each of the k symbols in the box.
        hi: The largest.
        anchors: Each cell's mean count, of shape (k, cells).
        shares: Each cell's weight. A symbol's shares must sum to at most 1.
        lam: λ, the tilt on N·D.
        beta: β, the tilt on the sum of the counts.
    """

    lo: Float[Array, " k"]
    hi: Float[Array, " k"]
    anchors: Float[Array, "k cells"]
    shares: Float[Array, "k cells"]
    lam: Float[Array, ""]
    beta: Float[Array, ""]


def stretch_count(cells: int) -> int:
    return 2 ** math.ceil(math.log2(_STRETCHES_PER_CELL * max(cells, 8)))


def _stretches(lo: Array, hi: Array, cells: int) -> tuple[Array, Array]:
    """Cut the integers lo..hi into {lo} and equal runs. All the arithmetic is exact."""
    count = stretch_count(cells)
    stride = jnp.maximum(jnp.ceil((hi - lo) / count), 1.0)
    ends = lo + stride * jnp.arange(count + 1.0)
    return jnp.clip(ends - stride + 1, lo, hi), jnp.minimum(ends, hi)


def _peak(cover: Cover, mean: Array) -> Array:
    """Bound the maximum over one symbol's box of λ·φ(n; μ) + β·(n − lo) − ln L(n)."""
    lo, hi, anchors, shares, lam, beta = cover
    first, last = _stretches(lo, hi, anchors.size)
    middle = first + jnp.floor((last - first) / 2)
    half = last - middle

    # ln L(n) = φ(n; μ) + ln Σ π·exp(−φ(n; c)), and this is the second part.
    exponents = jnp.log(shares)[:, None] - deviance(middle[None], anchors[:, None])
    top = jnp.max(exponents, axis=0)
    terms = jnp.exp(exponents - top[None])
    mixture = top + jnp.log(jnp.sum(terms, axis=0))
    # A count of 0 is a stretch by itself, and an anchor of 0 has no term at any other.
    ratios = log_ratio(middle[None], anchors[:, None])
    pulls = terms * jnp.where((middle > 0)[None] & (anchors > 0)[:, None], ratios, 0.0)
    pull = jnp.sum(pulls, axis=0) / jnp.sum(terms, axis=0)
    pull_size = jnp.sum(jnp.abs(pulls), axis=0)

    # With ln L replaced by its tangent at the middle, the largest value is at an end.
    phi, phi_slope = deviance(middle, mean), log_ratio(positive_or_one(middle), mean)
    value = (lam - 1) * phi + beta * (middle - lo) - mixture
    slope = (lam - 1) * phi_slope + beta + pull
    bend = lam / (2 * jnp.maximum(first, 1.0))
    rise = jnp.maximum(*(gap * (slope + bend * gap) for gap in (first - middle, half)))

    size = (
        (lam + 1) * (phi + half * jnp.abs(phi_slope))
        + jnp.abs(beta) * (last - lo)
        + (jnp.abs(mixture) + 16) * (1 + half * pull_size)
        + bend * half**2
    )
    bounds = value + rise + margins.HARDENING_MARGIN * size
    return jnp.max(jnp.where(jnp.isnan(bounds), jnp.inf, bounds))


@jax.jit
def proved_threshold(cover: Cover, problem: Problem) -> Array:
    """Return a t with P{N·D > t} ≤ δ, or infinity if the cover fails a premise."""
    lo, hi, anchors, shares, lam, beta = cover
    mean, error = problem.mean, 2 * problem.mean_error
    table = (mean.size, *anchors.shape[-1:])
    for name, shape in zip(Cover._fields, [mean.shape] * 2 + [table] * 2 + [()] * 2, strict=True):
        precision.require_shape(name, getattr(cover, name), shape)
    peaks = jax.lax.map(
        lambda row: _peak(Cover(row[0], row[1], row[2], row[3], lam, beta), row[4]),
        (lo, hi, anchors, shares, mean),
        batch_size=BLOCK,
    )
    farthest = jnp.maximum(hi - mean, mean - lo) + error * mean
    drift = (lam + 1) * error * farthest
    # Σβ·(lo − μ), exactly: the counts are whole, and the means sum to N.
    recentred = beta * (problem.total(lo) - problem.n)
    level = -problem.log_delta - proved_log_rho(Box(lo, hi), problem)
    size = problem.total(jnp.abs(peaks) + drift) + jnp.abs(recentred) + level
    unseen_drift = (lam + 1) * margins.TOO_RARE_MARGIN
    total = problem.total(peaks + drift) + recentred + level
    t = precision.round_up((total + margins.HARDENING_MARGIN * size + unseen_drift) / lam)

    signs = (anchors >= 0) & (shares >= 0) & ~jnp.signbit(anchors) & ~jnp.signbit(shares)
    sound = jnp.all(signs & (anchors < 2.0**1000), axis=1) & (jnp.sum(shares, axis=1) <= 1)
    sound &= ~problem.too_rare | (hi == 0)
    proved = jnp.all(sound | ~problem.live) & (lam > 0) & (lam < 2.0**500) & jnp.isfinite(t)
    return jnp.where(proved, jnp.maximum(t, 0.0), jnp.inf)
