"""`jaxbound.joint_radius`: one bound for several multinomials.

docs/proofs/poisson.md has the proof.
"""

from __future__ import annotations

import functools

import numpy as np

from jaxbound import _data
from jaxbound._core.chernoff import least_threshold
from jaxbound._core.errors import InputError
from jaxbound._core.laws.uniform_moments import TILTS, log_moments
from jaxbound._core.limits import MAX_SYMBOLS
from jaxbound._core.numerics import ArrayLike, Floats, margins
from jaxbound._core.numerics.blocks import in_blocks
from jaxbound._execution.rows import shaped
from jaxbound._radius.closed_forms import least_radius, status_of
from jaxbound._radius.unknown.results import JointResult

# Where Guo & Richardson's series needs more terms, t is so large that a tangent is nearly as good.
_TERMS = 1024


def joint_radius(k: ArrayLike, n: ArrayLike, delta: ArrayLike) -> JointResult:
    """Return a t with P{Σ N_i·D(ŵ_i‖w_i) > t} ≤ δ, for independent samples from any pmfs w_i.

    It is far below the sum of their radii at a share of δ each. Every N_i must be fixed in advance,
    or be independent of the draws: the visit counts of a Markov chain are not.

    Args:
        k: The number of symbols, seen or not, with an entry for each multinomial along the last
            axis. One number serves them all.
        n: The number of draws, likewise. It broadcasts against k, and may be 0.
        delta: The risk, in (0, 1]. It broadcasts against the other axes, which are a batch.

    Returns:
        A `JointResult`, whose `t` is in nats.

    Raises:
        ValueError: On bad input, naming the cause and the row.

    Example:
        >>> import jaxbound as jb
        >>> print(f"{jb.joint_radius([10, 10], [500, 500], 0.01).t:.1f}")
        24.1
    """
    sizes, draws = _data.checked_k(k), _data.as_floats(n, "N")
    _data.checked_n(np.where(draws == 0, 1, draws))
    try:
        sizes, draws = np.broadcast_arrays(np.atleast_1d(sizes), draws)
    except ValueError:
        shapes = f"their shapes are {sizes.shape} and {draws.shape}"
        raise InputError(f"k and n need an entry for each multinomial, but {shapes}") from None
    if not 1 <= (count := draws.shape[-1]) <= MAX_SYMBOLS:
        raise InputError(f"there must be 1 to {MAX_SYMBOLS:,} multinomials, not {count:,}")
    columns = {"delta": _data.checked_delta(delta)}
    shape, draws, (risks,) = _data.broadcast_rows(draws, columns, "k, n")
    t = joint_threshold(np.broadcast_to(sizes, (*shape, count)).reshape(draws.shape), draws, risks)
    return JointResult(**shaped({"t": t, "status": status_of(t)}, shape))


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
    return least_threshold(total, -np.log(delta), TILTS)
