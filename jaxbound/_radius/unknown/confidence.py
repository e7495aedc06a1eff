"""`jaxbound.confidence_radius`: a confidence set for an unknown w, tuned to the counts."""

from __future__ import annotations

from jaxbound import _data
from jaxbound._core.numerics import ArrayLike, BySymbol
from jaxbound._core.status import Status
from jaxbound._execution.rows import shaped
from jaxbound._radius.closed_forms import status_of
from jaxbound._radius.unknown.confidence_bound import confidence_xi
from jaxbound._radius.unknown.results import ConfidenceResult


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
