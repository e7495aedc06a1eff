"""`jaxbound.region_bound`: the I-projection bound on a polytope.

docs/proofs/questions.md has a proof.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from jaxbound import _data
from jaxbound._core.errors import InputError
from jaxbound._core.numerics import ArrayLike, BySymbol, Floats
from jaxbound._core.numerics.log_space import exp_up, log_sum
from jaxbound._core.numerics.margins import (
    LONG_SUM_MARGIN,
    ROUNDOFF,
    SUBNORMAL_MARGIN,
    UNDERFLOW_MARGIN,
)
from jaxbound._core.status import Status
from jaxbound._data.matching import exactly_aligned
from jaxbound._execution.rows import by_row
from jaxbound._radius.halfspaces.projection import Family, project
from jaxbound._radius.notes import warn
from jaxbound._radius.results import RegionResult

_MOST_CONSTRAINTS = 1000
# A gap in the exponent that leaves the bound as good as the best.
_GAP = 1e-6
# A row of a `RegionResult`, from `log_upper` on.
_Region = tuple[float, float, Floats, Status]


def region_bound(
    w: BySymbol, n: ArrayLike, a: BySymbol, b: ArrayLike, *, normalize: bool = False
) -> RegionResult:
    """Bound P{a @ ŵ ≥ b} by exp(−N·D(w*‖w)), for n i.i.d. draws from w.

    w* is the pmf of that region nearest to w. The region is convex, so it lies beyond one
    halfspace, and Sanov's factor of (N+1)^k is not needed.

    Args:
        w: Counts, probabilities or percentages, of shape (..., k), or a dict or Series.
        n: The number of draws. It broadcasts against (...).
        a: One constraint of shape (k,), or m that all hold, of shape (m, k). Negate a row and its
            b for ≤. A dict, Series or DataFrame is matched to w by name, and must name all of it.
        b: Of shape (...) for one constraint, or (..., m).
        normalize: Accept weights with any sum.

    Returns:
        A `RegionResult`, with the bound `upper` and the nearest pmf `w_star`.

    Raises:
        ValueError: On bad input, naming the cause and the row.

    Example:
        >>> import jaxbound as jb
        >>> heads = jb.region_bound([0.5, 0.5], 10, [1, 0], 0.8)
        >>> print(f"{heads.upper:.6f}", heads.w_star.round(6))
        0.145519 [0.8 0.2]
    """
    named, pmf = exactly_aligned(_data.named_reals(a, "a"), _data.named_pmf(w, normalize))
    matrix = named.values
    levels = _data.as_floats(_by_label(b, a), "b")
    if matrix.ndim == 1:
        matrix, levels = matrix[None], levels[..., None]
    if matrix.ndim > 2 or not 0 < len(matrix) <= _MOST_CONSTRAINTS:
        raise InputError(f"a must have 1 to {_MOST_CONSTRAINTS} rows, not the shape {matrix.shape}")
    if levels.ndim and levels.shape[-1] != len(matrix):
        raise InputError(f"b must have a value for each of a's {len(matrix)} rows: {levels.shape}")
    levels = _data.named_reals(levels + np.zeros(len(matrix)), "b").values
    each_b = levels.reshape(-1, len(matrix))
    which = np.arange(len(each_b), dtype=float).reshape(levels.shape[:-1])

    def answer(w: Floats, n: float, which: float) -> _Region:
        with np.errstate(under="ignore"):
            return _region(w, n, matrix, each_b[int(which)])

    log_upper, *others = by_row(answer, pmf.values, None, n=_data.checked_n(n), b=which)
    what = "the search for the nearest pmf did not converge"
    warn(others[-1] == Status.UNCONVERGED, what, "the bound is proved, but may be loose")
    return RegionResult(exp_up(log_upper), log_upper, *others)


def _by_label(b: Any, a: Any) -> Any:
    """Put a Series of levels in the order of the rows of a DataFrame of constraints."""
    both_labelled = hasattr(a, "columns") and hasattr(b, "reindex") and b.ndim == 1
    if not both_labelled or b.index.equals(a.index):
        return b
    if not (b.index.is_unique and set(b.index) == set(a.index)):
        raise InputError("b must have the labels of a's rows, or none")
    return b.reindex(a.index)


def _region(w: Floats, n: float, a: Floats, b: Floats) -> _Region:
    live = w > 0
    heights = _heights(a.compress(live, axis=1), b[:, None], live.size)
    total = math.fsum(w)
    family = Family(w[live] / total, np.log(w[live]) - math.log(total), heights)
    theta = project(family)

    # A product with θ = 0 is exact, and adds no rounding to its sum.
    used = np.flatnonzero(theta)
    slack = 4 * ROUNDOFF * (used.size + 2) * (theta[used] @ np.abs(heights[used]))
    slack += UNDERFLOW_MARGIN * theta.sum()
    exponents, w_star = theta @ heights + slack, np.zeros(w.size)
    if exponents.max() < 0:
        return -math.inf, math.inf, w_star + math.nan, Status.EMPTY
    kl = max(-_log_moment_above(family, exponents, abs(math.log(total))), 0.0)
    w_star[live] = family.tilted(theta)
    status = Status.OK if family.is_nearest(theta, _GAP) else Status.UNCONVERGED
    return 0.0 - n * kl * (1 - LONG_SUM_MARGIN), kl, w_star, status


def _heights(a: Floats, b: Floats, k: int) -> Floats:
    """Turn a, in place, into a − b with rows of size at most 1."""
    # An outcome that meets a constraint but for rounding, the user's or ours, is counted in.
    error = np.abs(a)
    error += np.abs(b)
    error *= 2 * ROUNDOFF * (k + 8)
    error += UNDERFLOW_MARGIN
    a -= b
    a += error
    a /= np.maximum(np.abs(a, out=error).max(axis=1, keepdims=True), UNDERFLOW_MARGIN)
    return a


def _log_moment_above(family: Family, exponents: Floats, log_total: float) -> float:
    """Bound ln Σ w·exp(exponents) from above, in the better of two ways."""
    logs = family.log_p + exponents
    # Each logarithm is moved by its own error, so terms that do not count cost nothing.
    far = log_sum(logs + LONG_SUM_MARGIN * (np.abs(exponents) - family.log_p + 2 * log_total + 1))
    far += LONG_SUM_MARGIN * (abs(far) + 1)
    if not (far > -1 and exponents.max() < 600):
        return far
    terms = family.p * np.expm1(exponents)
    excess = terms.sum() + LONG_SUM_MARGIN * np.abs(terms).sum()
    excess += SUBNORMAL_MARGIN * math.exp(exponents.max())
    near = math.log1p(excess)
    return min(far, near + LONG_SUM_MARGIN * abs(near))
