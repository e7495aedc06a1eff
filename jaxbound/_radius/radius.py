"""`jaxbound.radius` and `jaxbound.uniform_radius`: the least radius that any method proves."""

from __future__ import annotations

import functools
import math

import numpy as np

from jaxbound import _data
from jaxbound._core.errors import InputError
from jaxbound._core.laws.divergences import Divergence
from jaxbound._core.numerics import ArrayLike, BySymbol, Floats, Texts
from jaxbound._core.result import givens
from jaxbound._core.status import Status
from jaxbound._execution.rows import Fields, Progress, Rows, counting, each_row, shaped
from jaxbound._radius.anytime import Looks, checked_looks, checked_method, given_looks
from jaxbound._radius.brackets import AUTO, by_routes
from jaxbound._radius.ceilings import ceiling
from jaxbound._radius.closed_forms import status_of
from jaxbound._radius.measure import Measure
from jaxbound._radius.methods import TOLERANCE, Options, is_kl
from jaxbound._radius.notes import warn_of_short_rows
from jaxbound._radius.results import RadiusResult, UniformRadiusResult

# The means of the rare symbols in the pmfs that bound the radius for unknown w from below.
_HARD_MEANS = (0.25, 1.0, 2.0)
_HARD_OPTIONS = Options(tolerance=0.02, effort=0.03)


def radius(
    w: BySymbol,
    n: ArrayLike,
    delta: ArrayLike,
    *,
    statistic: str = "kl",
    method: str = "auto",
    tolerance: float = TOLERANCE,
    effort: float = 1.0,
    normalize: bool = False,
    progress: Progress | None = None,
    anytime: bool = False,
    horizon: float | None = None,
) -> RadiusResult:
    """Bracket the least ξ with P{D(ŵ‖w) > ξ} ≤ δ, for n i.i.d. draws from w.

    `xi` is proved to be valid, and `lower` to be at most the least valid radius. w must be known
    in advance, not estimated from the same draws: for an unknown w, use `uniform_radius`.

    Args:
        w: Counts, probabilities or percentages, of shape (..., k), or a dict or Series.
        n: The number of draws. It broadcasts against (...), as does delta.
        delta: The risk, in (0, 1].
        statistic: The divergence: "kl", "tv", "pearson", "hellinger", "reverse_kl" or "renyi:A".
            It takes the place of D. The methods "auto", "enumeration", "fourier" and "sharp" take
            them all, and the others only "kl".
        method: "auto", or one of `list_methods("radius")`: a route ("enumeration", "fourier",
            "coupling"), a stage of `tune`, "poisson" or a published bound.
        tolerance: Refine until (xi − lower)/xi is at most this. If that is out of reach, the
            status is "wide" and a warning is logged.
        effort: A factor on the work limit, which is a few seconds for each route.
        normalize: Accept weights with any sum.
        progress: Called with the rows done and their total.
        anytime: Whether to hold at every N at once, so that you may look after each draw and
            stop when you like. `lower` is then 0, `tolerance` and `effort` have no effect, and
            the method must be one of `list_methods("anytime")`.
        horizon: With `anytime`, the N at which to be tightest. It is no limit. Keep it and δ the
            same at every look.

    Returns:
        A `RadiusResult`, with lower ≤ the least valid ξ ≤ xi.

    Raises:
        ValueError: On bad input, naming the cause and the row.

    Example:
        >>> import jaxbound as jb
        >>> result = jb.radius([1, 1], 10, 0.05)
        >>> print(f"{result.lower:.8f} {result.xi:.8f}", result.method)
        0.19274476 0.19274476 enumeration
    """
    weights = _data.checked_pmf(w, normalize).weights
    columns = {"n": _data.checked_n(n), "delta": _data.checked_delta(delta)}
    looks = _checked_looks(anytime, horizon, statistic)
    chosen = checked_method(method, "radius", looks)
    options = Options(*_data.checked_work_limits(tolerance, effort), statistic)
    _data.require_subnormals()
    shape, rows = Rows.of(weights, **columns)
    given = givens(
        k=np.sum(weights > 0, axis=-1), **columns, statistic=statistic, **given_looks(looks)
    )
    if looks is not None:
        xi, names = looks.radii(rows.k, rows.n, -np.log(rows.delta), method, rows.w)
        counting(progress, len(xi))(len(xi))
        return RadiusResult(**_with_no_lower(xi, names, shape), given=given)
    found = chosen.radii(rows, options._replace(advance=counting(progress, len(rows.w))))
    result = RadiusResult(**shaped(found, shape), given=given)
    warn_of_short_rows(result.status, method, options)
    return result


def uniform_radius(
    k: ArrayLike,
    n: ArrayLike,
    delta: ArrayLike,
    *,
    statistic: str = "kl",
    method: str = "auto",
    anytime: bool = False,
    horizon: float | None = None,
) -> RadiusResult:
    """Return a ξ with P{D(ŵ‖w) > ξ} ≤ δ for every pmf w on k symbols.

    `xi` is the least of the Poisson comparison and the published bounds, or the one that `method`
    names. `lower` is proved to be at most the least radius that holds for every w. It takes about
    0.1 s a row, so it is computed on first use. The arguments broadcast.

    Args:
        k: The number of symbols, seen or not.
        n: The number of draws.
        delta: The risk, in (0, 1].
        statistic: The divergence: "kl", "tv", "pearson", "hellinger", "reverse_kl" or "renyi:A".
            Any but "kl" needs the method "auto". For "tv", ξ is at most half of Weissman's L1
            bound. For "reverse_kl" it is infinite, since a symbol may be too rare to be drawn.
        method: "auto", or one of `list_methods("uniform_radius")`. For a large batch, "poisson"
            is by far the quickest.
        anytime: Whether to hold at every N at once, so that you may look after each draw and
            stop when you like. `lower` is then 0, and the method must be one of
            `list_methods("anytime")`.
        horizon: With `anytime`, the N at which to be tightest. It is no limit. Keep it and δ the
            same at every look.

    Returns:
        A `RadiusResult`, whose `method` names the bound.

    Raises:
        ValueError: On bad input, naming the cause and the row.

    Example:
        >>> import jaxbound as jb
        >>> result = jb.uniform_radius(10, 1000, 0.01)
        >>> print(f"{result.lower:.3f} {result.xi:.3f}", result.method)
        0.011 0.016 poisson
    """
    columns = {"n": _data.checked_n(n), "delta": _data.checked_delta(delta)}
    sizes = _data.checked_k(k)[..., None]
    looks = _checked_looks(anytime, horizon, statistic)
    chosen = checked_method(method, "uniform_radius", looks)
    chosen.require(statistic, "uniform_radius")
    given = givens(k=sizes[..., 0], **columns, statistic=statistic, **given_looks(looks))
    shape, sizes, (draws, risks) = _data.broadcast_rows(sizes, columns, "k")
    _data.require_subnormals()
    if looks is not None:
        xi, names = looks.radii(sizes[:, 0], draws, -np.log(risks), method)
        return RadiusResult(**_with_no_lower(xi, names, shape), given=given, _for_every_pmf=True)
    rows = sizes[:, 0], draws, risks
    if chosen.uniform:
        xi, names = chosen.uniform.radius(*rows), np.full(len(sizes), chosen.name, object)
    else:
        xi, names = ceiling(Divergence.named(statistic), *rows)
    status = status_of(xi, Status.OUTSIDE_DOMAIN if chosen.uniform else Status.OK)
    fields = shaped({"xi": xi, "method": names, "status": status}, shape)
    lower = functools.partial(_lower, statistic, shape, *rows)
    return UniformRadiusResult(**fields, _find_lower=lower, given=given, _for_every_pmf=True)


def _checked_looks(anytime: bool, horizon: float | None, statistic: str) -> Looks | None:
    looks = checked_looks(anytime, horizon)
    if not is_kl(statistic) and looks is not None:
        raise InputError(f"anytime bounds only the statistic kl, not {statistic}")
    return looks


def _with_no_lower(xi: Floats, names: Texts, shape: tuple[int, ...]) -> Fields:
    fields = {"xi": xi, "lower": np.zeros(xi.size), "method": names, "status": status_of(xi)}
    return shaped(fields, shape)


def _lower(statistic: str, shape: tuple[int, ...], *columns: Floats) -> Floats:
    answer = functools.cache(lambda k, n, delta: (uniform_lower(int(k), n, delta, statistic),))
    (lower,) = each_row(answer, columns, lambda rows: None)
    return lower.reshape(shape)[()]


def uniform_lower(k: int, n: float, delta: float, statistic: str = "kl") -> float:
    """Bound the radius of a few hard pmfs from below."""
    divergence = Divergence.named(statistic)
    if divergence.order == 0:
        return math.inf if k > 1 and delta < 1 else 0.0
    # A count strays the most, for its size, when its mean is near 1. A steep term is largest
    # for a symbol that is only just likely enough to be drawn.
    means = [*_HARD_MEANS, *([1.1 * delta / max(k - 1, 1)] if divergence.order > 1 else [])]
    hard = [np.append(n - (k - 1) * m, np.full(k - 1, m)) for m in means if k * m < n]
    measures = (Measure(statistic, w, n) for w in [np.ones(k), *hard])
    start = ceiling(divergence, k, n, delta)
    return max(by_routes(AUTO, _HARD_OPTIONS, each, delta, start).lower for each in measures)
