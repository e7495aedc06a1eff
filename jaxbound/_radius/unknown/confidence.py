"""`jaxbound.confidence_radius`: a confidence set for an unknown w, tuned to the counts.

Each route bounds S(w) on the one set {w : S(w) ≤ the least valid t at w}, which holds the true w
with a probability of at least 1 − δ. So taking their least spends no more risk.
docs/proofs/poisson.md has the proofs.
"""

from __future__ import annotations

import functools
import math

import numpy as np

from jaxbound import _data
from jaxbound._bracket import coupling
from jaxbound._core.laws.poisson_moments import PRICES, TILTS, priced_moments
from jaxbound._core.numerics import ArrayLike, BySymbol, Floats, Texts, log_space, margins
from jaxbound._core.numerics.blocks import in_blocks
from jaxbound._core.status import Status
from jaxbound._execution.rows import shaped
from jaxbound._radius.closed_forms import least_radius, status_of
from jaxbound._radius.unknown.results import ConfidenceResult

_UP, _DOWN = 1 + margins.COUPLING_MARGIN, 1 - margins.COUPLING_MARGIN
_SHRINKINGS = 3
# With a smaller count, the coupling's box cannot keep every count above 2.
_FEWEST_TO_COUPLE = 8


def confidence_radius(
    counts: BySymbol, delta: ArrayLike, *, unseen: int | None = None
) -> ConfidenceResult:
    """Return a ξ for these counts, so that D(ŵ‖w) ≤ ξ with a probability of at least 1 − δ.

    It holds whatever w is, and is never above `uniform_radius`. When every count is large it nears
    the χ² approximation. N must be fixed in advance. Every possible symbol must be counted, with a
    0 or in `unseen`: one that is left out is taken to be impossible.

    Args:
        counts: Whole numbers of shape (..., k), or a dict, Counter, Series or DataFrame. A row
            of a batch that has no draws gets an infinite ξ, and the status "no_draws".
        delta: The risk, in (0, 1]. It broadcasts against (...).
        unseen: How many more symbols are possible than the counts list. A tally needs it, even
            if it is 0.

    Returns:
        A `ConfidenceResult`, whose `method` names the bound.

    Raises:
        ValueError: On bad input, naming the cause and the row.

    Example:
        >>> import jaxbound as jb
        >>> result = jb.confidence_radius([1000] * 10, 0.01)
        >>> print(f"{10_000 * result.xi:.1f}", result.method)
        11.4 coupling
    """
    seen = _data.with_unseen(_data.named_counts(counts), unseen)
    columns = {"delta": _data.checked_delta(delta)}
    shape, draws, (risks,) = _data.broadcast_rows(seen.values, columns, "the counts")
    xi, method = confidence_xi(draws, risks)
    fields = {"xi": xi, "method": method, "status": status_of(xi, Status.NO_DRAWS)}
    return ConfidenceResult(**shaped(fields, shape))


def confidence_xi(counts: Floats, delta: Floats) -> tuple[Floats, Texts]:
    """Return ξ and its method, for checked counts of shape (rows, k) and a δ for each row.

    A row with no draws has an infinite ξ, by the method "".
    """
    k, n = counts.shape[1], counts.sum(axis=1)
    xi, method = np.full(n.size, math.inf), np.full(n.size, "", object)
    drawn = n > 0
    xi[drawn], method[drawn] = least_radius(k, n[drawn], delta[drawn])

    def keep(name: str, rows: np.ndarray, t: Floats) -> None:
        radii = t / n[rows] * _UP
        less = radii < xi[rows]
        xi[rows[less]], method[rows[less]] = radii[less], name

    rows = np.flatnonzero(drawn & (xi > 0))
    width = k + PRICES.size * TILTS.size
    keep("poisson_tuned", rows, in_blocks(_by_comparison, width, counts[rows], delta[rows]))
    if (rows := rows[counts[rows].min(axis=1) >= _FEWEST_TO_COUPLE]).size:
        start = xi[rows] * n[rows] * _UP
        keep("coupling", rows, in_blocks(_by_coupling, 2 * k, counts[rows], delta[rows], start))
    return xi, method


def _by_comparison(counts: Floats, delta: Floats) -> Floats:
    """In the set, λS ≤ ln(1/δ) + λη·S + the priced moment. Solve that for S."""
    thresholds = priced_moments(counts)
    thresholds -= np.log(delta)[:, None, None]
    thresholds *= 1 / np.outer(1 - PRICES, TILTS)
    return thresholds.min(axis=(1, 2))


def _by_coupling(counts: Floats, delta: Floats, t: Floats) -> Floats:
    """Shrink a ball S ≤ t that holds the set, to a t that is valid for every w of the ball."""
    k = counts.shape[1]
    # Each split takes the rarest symbol from those that remain. The last sum is the root.
    leaves = -np.sort(-counts, axis=1)
    nodes = np.concatenate([leaves, np.cumsum(leaves, axis=1)[:, 1:]], axis=1)
    # The box's part of the risk, at which its cost about balances the blur's. Any would do.
    balance = np.sqrt(t * k / (3 - np.log(delta))) / leaves[:, -1]
    part = 2 ** np.clip(np.round(np.log2(balance)), -20, -1)
    level = -np.log(delta) - np.log(part)
    risks, which = np.unique(delta * (1 - part), return_inverse=True)
    quantile = np.array([_half_chi_squared_quantile(k - 1, risk) for risk in risks.tolist()])[which]
    for _ in range(_SHRINKINGS):
        means = _least_means(nodes, t[:, None])
        blurred = (np.sqrt(quantile) + _blur(nodes[:, :-1], means[:, :-1], t, level)) ** 2
        if k > coupling.FEWEST_TO_CANCEL:
            for row in np.flatnonzero(means[:, k - 1] > 0):
                _, above = coupling.martingale_shifts(means[row, :k], means[row, k:], level[row])
                blurred[row] = min(blurred[row], quantile[row] + above)
        t = np.minimum(t, blurred * _UP)
    return t


def _least_means(counts: Floats, t: Floats) -> Floats:
    """Bound μ from below where φ(n; μ) ≤ t, by −ln(1 − x) − x ≥ x²/(2 − 4x/3) at x = 1 − μ/n."""
    fall = 3 / (1 + np.sqrt(1 + 4.5 * counts / t))
    return counts * np.maximum(_DOWN - fall, 0)


def _blur(counts: Floats, means: Floats, t: Floats, level: Floats) -> Floats:
    """Bound the coupling's blur over the ball. The columns are the leaves, then the inner nodes."""
    k = counts.shape[1] // 2 + 1
    reach = np.sqrt(2 * (level + math.log(counts.shape[1])))[:, None] * _UP
    least, central = (mean - reach * np.sqrt(mean) for mean in (means, counts[:, :k]))
    applies = least.min(axis=1) >= 2
    extreme, central = (1 / (np.maximum(lo, 2) - 1) for lo in (least, central))
    # The leaves share the ball, so they cannot all be at their least means.
    chords = (extreme[:, :k] * _UP - central) / (counts - means)[:, :k]
    shared = central.sum(axis=1) + np.sqrt(2 * t * np.sum(counts[:, :k] * chords**2, axis=1))
    total = np.minimum(shared, extreme[:, :k].sum(axis=1)) + extreme[:, k:].sum(axis=1)
    return np.where(applies, np.sqrt(total / 2) * _UP, math.inf)


@functools.lru_cache(maxsize=256)
def _half_chi_squared_quantile(degrees: int, risk: float) -> float:
    """Return a t that is checked to have P{χ²/2 > t} ≤ risk, or infinity."""
    # Few calls should wait for SciPy.
    from scipy.special import gammainccinv

    guess, log_tail = float(gammainccinv(degrees / 2, risk)), _chi_squared_bounds(degrees).upper
    tried = (guess * (1 + 2.0**-power) for power in (28, 20, 12, 4) if guess > 0)
    return next((t for t in tried if log_tail(t) <= log_space.log_down(math.log(risk))), math.inf)


_chi_squared_bounds = functools.lru_cache(maxsize=1)(coupling.half_chi_squared)
