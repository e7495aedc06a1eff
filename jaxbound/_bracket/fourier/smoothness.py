"""Bound the moments at every frequency at once, where leaves are nearly Gaussian chirps.

Any Gaussian and any quadratic give a valid bound. docs/proofs/large-means.md has the proof.
"""

import math

import numpy as np

from jaxbound._bracket.fourier.tilt import Tilt
from jaxbound._core.numerics import Counts, Floats, margins

# From this variance on, a Gaussian's values at the integers sum to 1 within 1e-30.
_LEAST_VARIANCE = 4.0
_BAND_GROWTH = 1.06
_DEGREES_GIVEN_UP = 2


def smooth_bounds(tilt: Tilt, far: Tilt, log_outside: float, period: float, count: int) -> Floats:
    """Bound the modulus of the root's coefficient at each j below `count`. Nothing is lumped."""
    law, starts, kind, _, gap, terms = tilt.leaves[:6]

    def mean_of(values: Floats) -> Floats:
        return np.add.reduceat(tilt.mass * values, starts)

    off = gap - mean_of(gap)[kind]
    variance = mean_of(off**2)
    spread = np.sqrt(np.maximum(variance, _LEAST_VARIANCE))
    z, peak = off / spread[kind], 1 / (math.sqrt(math.tau) * spread)
    with np.errstate(under="ignore"):
        gaussian = peak[kind] * np.exp(-(z**2) / 2)
        unlike = np.add.reduceat(np.abs(tilt.mass - gaussian) - gaussian, starts) + 1
        # The terms' parts along 1, z and z² − 1, which are orthogonal if the leaf is Gaussian.
        level, slope, curve = mean_of(terms), mean_of(terms * z), mean_of(terms * (z**2 - 1)) / 2
        parts = level[kind], slope[kind] * z, curve[kind] * z**2, -curve[kind]
        sizes = mean_of(terms + sum(map(np.abs, parts)))
        bent = mean_of(np.abs(terms - sum(parts))) + margins.TERM_ERROR * sizes
        squares = np.add.reduceat(tilt.mass**2, starts)

    # Two symbols give their 2-norms in place of their suprema.
    copies, log_norms = law.copies.copy(), 0.0
    for _ in range(_DEGREES_GIVEN_UP):
        widest = np.argmin(np.where(copies > 0, squares, np.inf))
        copies[widest] -= 1
        log_norms += math.log(squares[widest] * (1 + margins.NORM_ERROR)) / 2
    used = (variance >= _LEAST_VARIANCE) & (copies > 0)
    shapes = np.stack([peak, 2 * curve, unlike + margins.NORM_ERROR, bent])
    log_whole = log_norms + log_suprema(copies[used], shapes[:, used], period, count)

    # That is for the leaves' windows alone. Hölder's inequality bounds what the others cut off.
    share, (_, log_scale, log_error, _) = tilt.lam / far.lam, tilt.scale()
    logs = share * far.scale().log_moment, (1 - share) * log_outside, log_error, -log_scale
    log_cut = -math.inf
    if logs[1] > -math.inf:
        log_cut = sum(logs) + margins.LOG_MARGIN * (1 + sum(map(abs, logs)))
    with np.errstate(under="ignore"):
        return np.exp(np.minimum(np.logaddexp(log_whole, log_cut), 0)) * (1 + margins.NORM_ERROR)


def log_suprema(copies: Counts, shapes: Floats, period: float, count: int) -> Floats:
    """Bound ln Π sup|a leaf's spectrum| at each j below `count`, a band of them at a time."""
    peak, chirp, unlike, bent = shapes
    edges = np.unique(np.floor(_BAND_GROWTH ** np.arange(math.log(count, _BAND_GROWTH) + 2)))
    omegas = math.tau / period * np.stack([edges[:-1], edges[1:] - 1])
    logs = [0.0]
    for low, high in omegas.T.tolist():
        falling, rising = (np.sqrt(np.hypot(1, omega * chirp)) for omega in (low, high))
        supremum = (1 / falling + peak * rising + unlike + high * bent) * (1 + margins.NORM_ERROR)
        logs.append(float(copies @ np.log(np.minimum(supremum, 1 + margins.NORM_ERROR))))
    return np.array(logs)[np.searchsorted(edges, np.arange(count), "right")]
