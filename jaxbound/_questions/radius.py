"""`jaxbound.radius` and `jaxbound.uniform_radius`: the least radius that any method proves."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

import jaxbound
from jaxbound import _inputs, published
from jaxbound._bracket.chooser import ROUTES, refine
from jaxbound._bracket.search import RadiusSearch
from jaxbound._laws.kl import KlStatistic
from jaxbound._methods import PUBLISHED, RADIUS_METHODS, STAGES, UNIFORM_METHODS
from jaxbound._numerics.arrays import Floats
from jaxbound._numerics.log_space import relative_width
from jaxbound._questions.rows import by_row, by_row_with_warnings
from jaxbound.results import RadiusResult, TuneResult

TOLERANCE = 0.01
# Three nudges put a radius clear of the one that `tail` takes on each side of a threshold.
_NUDGES = 3
# The means of the rare symbols in the pmfs that bound the radius for unknown w from below.
_HARD_MEANS = (0.25, 1.0, 2.0)
_HARD_TOLERANCE, _HARD_EFFORT = 0.02, 0.03


class Radius(NamedTuple):
    xi: float
    lower: float
    method: str
    status: str


def radius(
    w: Any,
    n: Any,
    delta: Any,
    *,
    method: str = "auto",
    tolerance: float = TOLERANCE,
    effort: float = 1.0,
    normalize: bool = False,
    progress: Callable[[int, int], None] | None = None,
) -> RadiusResult:
    """Bracket the least ξ with P{D(ŵ‖w) > ξ} ≤ δ, for n i.i.d. draws from w.

    `xi` is proved to be valid, and `lower` to be at most the least valid radius. w must be known
    in advance, not estimated from the same draws: for an unknown w, use `uniform_radius`.

    Args:
        w: Counts, probabilities or percentages, of shape (..., k), or a dict or Series.
        n: The number of draws. It broadcasts against (...), as does delta.
        delta: The risk, in (0, 1].
        method: "auto", or one route ("enumeration", "fourier", "coupling"), stage of `tune` or
            published bound.
        tolerance: Refine until (xi − lower)/xi is at most this. If that is out of reach, the
            status is "wide" and a warning is logged.
        effort: A factor on the work limit, which is a few seconds for each route.
        normalize: Accept weights with any sum.
        progress: Called with the rows done and their total.

    Raises:
        ValueError: On bad input, naming the cause and the row.

    >>> result = radius([1, 1], 10, 0.05)
    >>> print(f"{result.lower:.8f} {result.xi:.8f}", result.method)
    0.19274476 0.19274476 enumeration
    """
    weights = _inputs.checked_pmf(w, normalize).weights
    columns = {"n": _inputs.checked_n(n), "delta": _inputs.checked_delta(delta)}
    options = _inputs.checked_refinement(method, RADIUS_METHODS, tolerance, effort)
    fields = by_row_with_warnings(radius_of_row, weights, columns, options, progress)
    return RadiusResult(**fields)


def uniform_radius(k: Any, n: Any, delta: Any, *, method: str = "auto") -> RadiusResult:
    """Return a ξ with P{D(ŵ‖w) > ξ} ≤ δ for every pmf w on k symbols.

    `xi` is the least published bound, or the one that `method` names. `lower` is proved to be at
    most the least radius that holds for every w. The arguments broadcast.

    >>> result = uniform_radius(10, 1000, 0.01)
    >>> print(f"{result.lower:.3f} {result.xi:.3f}", result.method)
    0.011 0.021 guo_richardson
    """
    columns = {"n": _inputs.checked_n(n), "delta": _inputs.checked_delta(delta)}
    sizes = _inputs.checked_k(k)[..., None]
    options = (_inputs.checked_method(method, UNIFORM_METHODS),)
    fields = by_row(lambda k, *row: _uniform(int(k[0]), *row), sizes, columns, options)
    return RadiusResult(**fields)


def radius_beside(tuned: TuneResult) -> RadiusResult:
    """Bracket the one problem that `tune` has answered, without tuning its cover again."""
    found = _bracket(
        KlStatistic.of(tuned.w, float(tuned.n)), float(tuned.delta), "auto", TOLERANCE, 1.0
    )
    return RadiusResult(**_or_cover(found, float(tuned.xi), TOLERANCE)._asdict())


def radius_of_row(
    w: Floats, n: float, delta: float, method: str, tolerance: float, effort: float
) -> Radius:
    k = np.count_nonzero(w)
    if method in PUBLISHED:
        return _published(int(k), n, delta, method)
    if method in STAGES:
        stage = jaxbound.tune(w, n, delta, stages=method, normalize=True).stages[method]
        return Radius(float(stage.xi), 0.0, method, stage.status)
    found = _bracket(KlStatistic.of(w, n), delta, method, tolerance, effort)
    if found.status == "ok" or method != "auto":
        return found
    return _or_cover(found, radius_of_row(w, n, delta, "cover", tolerance, effort).xi, tolerance)


def _or_cover(found: Radius, cover_xi: float, tolerance: float) -> Radius:
    if cover_xi < found.xi:
        found = found._replace(xi=cover_xi, method="cover")
    return _judged(found, tolerance)


def _judged(found: Radius, tolerance: float) -> Radius:
    closed = relative_width(found.lower, found.xi) <= tolerance
    return found._replace(status="ok" if closed else "wide")


def _bracket(
    statistic: KlStatistic,
    delta: float,
    method: str,
    tolerance: float,
    effort: float,
    best_published: Radius | None = None,
) -> Radius:
    """Bracket by the routes, starting from the best published bound."""
    law = statistic.reference
    if law.k == 1 or delta == 1:
        return Radius(0.0, 0.0, "enumeration" if method == "auto" else method, "ok")
    ceiling, _, name, _ = best_published or _published(law.k, law.n, delta, "auto")
    # A little is kept back for the nudges.
    search = RadiusSearch(statistic, delta, law.n * ceiling, name, tolerance * 0.995)
    refine(statistic.model, search, ROUTES if method == "auto" else [method], effort)
    xi = statistic.past_rounding(search.upper / law.n, _NUDGES)
    lower = max(statistic.past_rounding(search.lower / law.n, -_NUDGES), 0.0)
    found = Radius(min(xi, ceiling), lower, search.method if xi < ceiling else name, "declined")
    return _judged(found, tolerance) if search.attempts else found


def _published(k: int, n: float, delta: float, method: str) -> Radius:
    names = PUBLISHED if method == "auto" else [method]
    radii = {name: float(getattr(published, name)(k, n, delta)) for name in names}
    name = min(radii, key=radii.__getitem__)
    return Radius(radii[name], 0.0, name, "ok" if radii[name] < math.inf else "outside_domain")


def _uniform(k: int, n: float, delta: float, method: str) -> Radius:
    if method == "auto" and (k == 1 or delta == 1):
        return Radius(0.0, 0.0, "enumeration", "ok")
    # A count strays the most, for its size, when its mean is near 1.
    hard = [np.append(n - (k - 1) * m, np.full(k - 1, m)) for m in _HARD_MEANS if k * m < n]
    laws = (KlStatistic.of(w, n) for w in [np.ones(k), *hard])
    best = _published(k, n, delta, "auto")
    found = (_bracket(law, delta, "auto", _HARD_TOLERANCE, _HARD_EFFORT, best) for law in laws)
    asked = best if method == "auto" else _published(k, n, delta, method)
    return asked._replace(lower=max(each.lower for each in found))
