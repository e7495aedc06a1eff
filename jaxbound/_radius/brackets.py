"""The radius from both sides, by the bracket's routes. Under "auto" a tuned stage backs them up."""

import functools
import math
from typing import Any, NamedTuple

import numpy as np

from jaxbound._bracket.chooser import refine
from jaxbound._bracket.search import RadiusSearch
from jaxbound._core.laws.divergences import KL
from jaxbound._core.laws.model import Statistic
from jaxbound._core.numerics import Floats, log_space
from jaxbound._core.status import Status
from jaxbound._execution.rows import Fields, Rows, each_row
from jaxbound._radius.ceilings import ceiling
from jaxbound._radius.measure import Measure
from jaxbound._radius.methods import Method, Options, methods_of

AUTO = methods_of("radius")["auto"]
# So many roundings put a radius clear of the one that `tail` takes on each side of a threshold.
_ROUNDINGS = 3
# A bracket that is narrower than this has little to gain from `sharp`.
_SHARP_EXCESS = 1.03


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
    measure = Measure(options.statistic, w, n)
    found = by_routes(method, options, measure, delta)
    is_kl = measure.divergence.family == KL
    is_near = not is_kl and found.xi <= _SHARP_EXCESS * found.lower
    if method is not AUTO or is_near or (found.status == Status.OK and cover is None):
        return found
    backing = "cover" if is_kl else "sharp"
    if cover is None:
        _, row = Rows.of(w, n=np.asarray(float(n)), delta=np.asarray(delta))
        stage = methods_of("radius")[backing]
        cover = float(stage.radii(row, Options(statistic=options.statistic))["xi"][0])
    if cover < found.xi:
        found = found._replace(xi=cover, method=backing)
    return found.judged(options.tolerance)


def by_routes(
    method: Method,
    options: Options,
    measure: Measure,
    delta: float,
    start: tuple[Any, Any] | None = None,
) -> Radius:
    """Bracket from `start`, which is the least bound in closed form."""
    law, statistic = measure.model
    if law.k == 1 or delta == 1:
        return Radius(0.0, 0.0, method.routes[0], Status.OK)
    xi, name = start or ceiling(measure.divergence, law.k, law.n, delta, measure.least)
    xi, name = float(xi), str(name)
    # A little is kept back for the roundings.
    search = _Search(measure, delta, min(measure.t_at(xi), measure.top), options.tolerance * 0.995)
    refine(measure.model, search, measure.routes(method), options.effort)
    if search.lower > statistic.finite_top:
        return Radius(math.inf, math.inf, search.prover, Status.OK)
    if search.method and (proved := measure.xi_at(search.upper, _ROUNDINGS)) < xi:
        xi, name = proved, search.method
    found = Radius(xi, measure.xi_at(search.lower, -_ROUNDINGS), name, Status.DECLINED)
    # A total variation may be too small to be told from the rounding of the shares.
    if xi <= measure.xi_at(0.0, round(3 * _ROUNDINGS / options.tolerance)) and search.settled:
        return found._replace(status=Status.OK)
    return found.judged(options.tolerance) if search.attempts else found


class _Search(RadiusSearch):
    """A search whose tolerance is on ξ. Its upper end is proved only once it has a `method`.

    Attributes:
        prover: The route that proved the lower end.
    """

    def __init__(self, measure: Measure, delta: float, upper: float, tolerance: float) -> None:
        super().__init__(measure, delta, upper, "", tolerance)
        self._measure, self.prover = measure, ""

    def resolution(self, t: float, hazard: float) -> float:
        measure, blur = self._measure, super().resolution(t, hazard)
        if measure.divergence.factor is not None:
            return blur
        # Below order 1, Rényi's divergence rises without bound as S nears its largest value.
        return max(t - measure.t_at(measure.xi_at(t) * (1 - self.tolerance)), blur / 64)

    def narrow(self, method: str, lower: float, upper: float) -> None:
        measure = self._measure
        if upper < self.upper:
            upper = min(upper, _lattice_point(measure.model.statistic, upper))
        if lower > self.lower:
            self.prover = method
        super().narrow(method, lower, upper)
        if measure.divergence.factor is None and self.width > 0:
            self.width = 1 - measure.xi_at(self.lower) / measure.xi_at(self.upper)


def _lattice_point(statistic: Statistic, t: float) -> float:
    """Return a value with no larger a tail than t, just above the last point of any lattice."""
    if statistic.lattice is None:
        return t
    origin, step = statistic.lattice
    place = math.floor((statistic.moved(t, 2) - origin) / step)
    return statistic.moved(max(origin + place * step, 0.0), 2)
