"""`jaxbound.uniform_sample_size`: a number of draws that is enough for every pmf."""

from __future__ import annotations

import bisect
import math

import numpy as np

from jaxbound import _data
from jaxbound._core.limits import MAX_DRAWS
from jaxbound._core.numerics import ArrayLike, Floats
from jaxbound._core.status import Status
from jaxbound._execution.rows import by_row
from jaxbound._radius.closed_forms import least_radius
from jaxbound._radius.radius import uniform_lower
from jaxbound._radius.results import SampleSizeResult
from jaxbound._radius.sample_size import Size, past_the_limit, surely_enough

# The search for an N that fails: its tries, and how far below its guess each one is.
_TRIES, _BELOW = 8, 0.99


def uniform_sample_size(k: ArrayLike, xi: ArrayLike, delta: ArrayLike) -> SampleSizeResult:
    """Return an N with a proof that P{D(ŵ‖w) > ξ} ≤ δ for every pmf w on k symbols.

    It is the least N at which `uniform_radius` is at most ξ, and every larger N passes too. The
    arguments broadcast.

    Args:
        k: The number of symbols, seen or not.
        xi: The radius in nats, above 0.
        delta: The risk, in (0, 1].

    Returns:
        A `SampleSizeResult`, whose status is "ok". At `too_few` draws, some pmf is proved to fail.

    Raises:
        ValueError: On bad input, or if more than 1e15 draws are needed.

    Example:
        >>> import jaxbound as jb
        >>> print(jb.uniform_sample_size(10, 0.01, 0.01).n)
        1575
    """
    columns = {"xi": _data.checked_positive(xi, "xi"), "delta": _data.checked_delta(delta)}
    n, proved, too_few, enough, status = by_row(
        _uniform_size, _data.checked_k(k)[..., None], None, **columns
    )
    return SampleSizeResult(n.astype(np.int64), proved, too_few.astype(np.int64), enough, status)


def _uniform_size(symbols: Floats, xi: float, delta: float) -> Size:
    k = int(symbols[0])

    def radius(n: int) -> float:
        return float(least_radius(k, n, delta)[0])

    sizes = range(1, min(surely_enough(k, xi, delta), MAX_DRAWS) + 1)
    # Bisection ends at an N that it saw pass, or past them all.
    n = 1 + bisect.bisect_left(sizes, True, key=lambda n: radius(n) <= xi)
    if n > MAX_DRAWS:
        raise past_the_limit(xi)
    return n, radius(n), _too_few(k, n, xi, delta), n, Status.OK


def _too_few(k: int, n: int, xi: float, delta: float) -> int:
    """Descend from an N that passes to one at which a hard pmf fails, or give 0."""
    for tries in range(_TRIES):
        if (lower := uniform_lower(k, n, delta)) > xi:
            return n
        # N·ξ falls with N too, so each step is longer than the last.
        if (n := min(math.floor(n * _BELOW * (lower / xi) ** (1 + tries)), n - 1)) < 1:
            break
    return 0
