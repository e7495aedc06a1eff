"""The radius from both sides, by the bracket's routes. Under "auto" the cover backs them up."""

import functools
from typing import NamedTuple

import numpy as np

from jaxbound._bracket.chooser import refine
from jaxbound._bracket.search import RadiusSearch
from jaxbound._core.laws.kl import KlStatistic
from jaxbound._core.numerics import Floats, log_space
from jaxbound._core.status import Status
from jaxbound._execution.rows import Fields, Rows, each_row
from jaxbound._radius import closed_forms
from jaxbound._radius.methods import Method, Options, methods_of

AUTO = methods_of("radius")["auto"]
# So many roundings put a radius clear of the one that `tail` takes on each side of a threshold.
_ROUNDINGS = 3


class Radius(NamedTuple):
    xi: float
    lower: float
    method: str
    status: Status

    def judged(self, tolerance: float) -> "Radius":
        closed = log_space.relative_width(self.lower, self.xi) <= tolerance
        return self._replace(status=Status.OK if closed else Status.WIDE)


def batch(method: Method, rows: Rows, options: Options) -> Fields:
    columns = each_row(functools.partial(radius_of_row, method, options), rows[:3], options.advance)
    return Radius(*columns)._asdict()


def radius_of_row(
    method: Method, options: Options, w: Floats, n: float, delta: float, cover: float | None = None
) -> Radius:
    """Bracket one row. `cover` is the cover's radius, if that is known already."""
    found = by_routes(method, options, KlStatistic.of(w, n), delta)
    if method is not AUTO or (found.status == Status.OK and cover is None):
        return found
    if cover is None:
        _, row = Rows.of(w, n=np.asarray(float(n)), delta=np.asarray(delta))
        cover = float(methods_of("radius")["cover"].radii(row, Options())["xi"][0])
    if cover < found.xi:
        found = found._replace(xi=cover, method="cover")
    return found.judged(options.tolerance)


def best_published(k: int, n: float, delta: float) -> tuple[float, str]:
    xi, name = closed_forms.least_radius(k, n, delta)
    return float(xi), str(name)


def by_routes(
    method: Method,
    options: Options,
    statistic: KlStatistic,
    delta: float,
    start: tuple[float, str] | None = None,
) -> Radius:
    """Bracket from `start`, which is the least bound for every pmf."""
    law = statistic.reference
    if law.k == 1 or delta == 1:
        return Radius(0.0, 0.0, method.routes[0], Status.OK)
    ceiling, name = start or best_published(law.k, law.n, delta)
    # A little is kept back for the roundings.
    search = RadiusSearch(statistic, delta, law.n * ceiling, name, options.tolerance * 0.995)
    refine(statistic.model, search, method.routes, options.effort)
    xi = statistic.past_rounding(search.upper / law.n, _ROUNDINGS)
    lower = max(statistic.past_rounding(search.lower / law.n, -_ROUNDINGS), 0.0)
    name = search.method if xi < ceiling else name
    found = Radius(min(xi, ceiling), lower, name, Status.DECLINED)
    return found.judged(options.tolerance) if search.attempts else found
