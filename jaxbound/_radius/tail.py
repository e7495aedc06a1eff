"""`jaxbound.tail`: the false-alarm rate of a threshold, from both sides."""

from __future__ import annotations

import functools
import math

from jaxbound import _data
from jaxbound._bracket.chooser import refine
from jaxbound._bracket.search import TailSearch
from jaxbound._core.laws.multinomial import Multinomial
from jaxbound._core.numerics import ArrayLike, BySymbol, Floats, deviance, log_space, margins
from jaxbound._core.result import givens
from jaxbound._core.status import Status
from jaxbound._execution.rows import Progress, by_row
from jaxbound._radius.ceilings import largest
from jaxbound._radius.closed_forms import log_tail
from jaxbound._radius.measure import Measure
from jaxbound._radius.methods import Method, Options, methods_of
from jaxbound._radius.notes import warn_of_short_rows
from jaxbound._radius.results import TailResult

# A row of a `TailResult`: both logarithms, the method and the status.
_Tail = tuple[float, float, str, Status]


def tail(
    w: BySymbol,
    n: ArrayLike,
    xi: ArrayLike,
    *,
    statistic: str = "kl",
    method: str = "auto",
    tolerance: float = 0.05,
    effort: float = 1.0,
    normalize: bool = False,
    progress: Progress | None = None,
) -> TailResult:
    """Bracket P{D(ŵ‖w) > ξ}, for n i.i.d. draws from w.

    For ξ > 0, outcomes whose divergence is ξ but for rounding count in `upper` and not in `lower`.
    For the p-value of some counts, use `goodness_of_fit`.

    Args:
        w: Counts, probabilities or percentages, of shape (..., k), or a dict or Series.
        n: The number of draws. It broadcasts against (...), as does xi.
        xi: The threshold, from 0 to infinity.
        statistic: The divergence: "kl", "tv", "pearson", "hellinger", "reverse_kl" or "renyi:A".
        method: "auto", or one of `list_methods("tail")`: a route, "poisson" or a published bound.
        tolerance: Refine until (upper − lower)/upper is at most this. Below exp(−20), the gap
            between the logarithms may grow in step with them. If that is out of reach, the
            status is "wide" and a warning is logged.
        effort: A factor on the work limit, which is a few seconds for each route.
        normalize: Accept weights with any sum.
        progress: Called with the rows done and their total.

    Returns:
        A `TailResult`, with lower ≤ the tail ≤ upper, and their logarithms.

    Raises:
        ValueError: On bad input, naming the cause and the row.

    Example:
        >>> import jaxbound as jb
        >>> result = jb.tail([1, 1], 10, 0.1)
        >>> print(f"{result.lower:.6f} {result.upper:.6f}", result.method)
        0.109375 0.109375 enumeration
    """
    weights = _data.checked_pmf(w, normalize).weights
    columns = {"n": _data.checked_n(n), "xi": _data.checked_xi(xi)}
    chosen = _data.checked_method(method, methods_of("tail"))
    chosen.require(statistic, "tail")
    options = Options(*_data.checked_work_limits(tolerance, effort), statistic)
    answer = functools.partial(_tail, chosen, options)
    given = givens(k=(weights > 0).sum(axis=-1), **columns, statistic=statistic)
    result = TailResult(*by_row(answer, weights, progress, **columns), given=given)
    warn_of_short_rows(result.status, method, options)
    return result


def _tail(method: Method, options: Options, w: Floats, n: float, xi: float) -> _Tail:
    measure = Measure(options.statistic, w, n)
    law, most = measure.law, largest(measure.divergence, measure.least)
    if law.k == 1 or xi == math.inf or measure.past_rounding(xi, -1) > most:
        name = method.routes[0] if method.routes else method.name
        return -math.inf, -math.inf, name, Status.OK
    value, top = float(measure.divergence.mean_term(xi)), measure.top / measure.scale
    search = TailSearch(measure, min(value, top), measure.ceiling, options.tolerance)
    if bound := method.uniform:
        status = Status.OK if bound.only_k in (None, law.k) else Status.OUTSIDE_DOMAIN
        return log_tail(bound, law.k, n, max(search.below, 0)), -math.inf, method.name, status
    if xi == 0:
        return *_off_the_mean(law), "enumeration", Status.OK
    refine(measure.model, search, measure.routes(method), options.effort)
    # Past the top the tail is smaller, unless all that is left of it is infinite.
    if value > top and measure.model.statistic.finite_top == math.inf:
        return search.upper, -math.inf, search.method, Status.WIDE
    status = Status.OK if search.settled else Status.WIDE
    if len(method.routes) == 1 and not search.attempts:
        status = Status.DECLINED
    return search.upper, search.lower, search.method, status


def _off_the_mean(law: Multinomial) -> tuple[float, float]:
    """Bound ln P{S > 0} from above and below. S is 0 only if every count is its mean."""
    if any(law.n * weight % law.total for weight in law.weights):
        return 0.0, 0.0
    top, bottom = float(deviance.log_r(law.n)), float(law.copies @ deviance.log_r(law.base))
    error = 2 * margins.TERM_ERROR * (top + bottom)
    upper = log_space.log_up(math.log(-math.expm1(top - bottom - error)))
    return min(upper, 0.0), log_space.log_subtract_down(0.0, top - bottom + error)
