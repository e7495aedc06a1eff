"""A bound on Σ N_i·D_i for independent multinomials, whatever their pmfs are."""

import functools

import numpy as np

from jaxbound._core.laws.uniform_moments import TILTS, least_threshold, log_moments
from jaxbound._core.numerics import Floats, margins
from jaxbound._core.numerics.blocks import in_blocks
from jaxbound._radius.closed_forms import least_radius

# Where Guo & Richardson's series needs more terms, t is so large that a tangent is nearly as good.
_TERMS = 1024


def joint_threshold(k: Floats, n: Floats, delta: Floats) -> Floats:
    """Return t for each row of checked input. n is of shape (rows, multinomials), and may hold 0.

    k broadcasts against n, and delta is of shape (rows,).
    """
    k, n = np.broadcast_arrays(np.asarray(k, np.float64), np.asarray(n, np.float64))
    varies = (k > 1) & (n > 0)
    # The series ends at the term N.
    terms = min(2 ** int(n.max()).bit_length(), _TERMS)
    t = in_blocks(functools.partial(_thresholds, terms), n.shape[1] * TILTS.size, k, n, delta)
    # Alone, a multinomial has bounds that are not on a moment, and every λ.
    if (alone := varies.sum(axis=1) == 1).any():
        at = varies & alone[:, None]
        own = np.nextafter(n[at] * least_radius(k[at], n[at], delta[alone])[0], np.inf)
        t[alone] = np.minimum(t[alone], own)
    return np.where(varies.any(axis=1) & (delta < 1), t, 0.0)


def _thresholds(terms: int, k: Floats, n: Floats, delta: Floats) -> Floats:
    distinct, which = np.unique((k + 1j * n).ravel(), return_inverse=True)
    with np.errstate(under="ignore"):
        moments = functools.partial(log_moments, terms=terms)
        each = in_blocks(moments, max(terms, TILTS.size), distinct.real, distinct.imag)
    total = each[which.reshape(k.shape)].sum(axis=1) * (1 + margins.LONG_SUM_MARGIN)
    return least_threshold(total, -np.log(delta))
