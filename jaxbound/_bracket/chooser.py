"""Run the routes, the cheapest first, until one settles the search."""

import math
from collections.abc import Iterable

from jaxbound._bracket import coupling, enumeration, exact, normal, unseen
from jaxbound._bracket.bounds import WORK_LIMIT, Work
from jaxbound._bracket.estimate import steep_threshold
from jaxbound._bracket.fourier import planner as fourier
from jaxbound._bracket.quadrature import planner as quadrature
from jaxbound._bracket.search import RadiusSearch, Search
from jaxbound._core.laws.model import Model

ROUTES = {
    "unseen": unseen,
    "enumeration": enumeration,
    "fourier": fourier,
    "quadrature": quadrature,
    "coupling": coupling,
    "normal": normal,
}

# Enumeration is exact, so it goes first whenever it is this cheap.
_NEGLIGIBLE = 2.0**23
# Its predicted cost can be far too high, but not by more than this.
_HOPELESS = 2.0**60


def refine(model: Model, search: Search, names: Iterable[str], effort: float) -> float:
    """Narrow the search's bracket, and return the effort that it took.

    Each route has the work limit, times `effort`, to itself.
    """
    if model.statistic.is_steep and not search.t_is_given:
        search.t = min(max(search.t, steep_threshold(model, search.level)), search.upper)
    costs = {name: ROUTES[name].cost(model, search) for name in names}
    if costs.get("enumeration", math.inf) < _NEGLIGIBLE:
        costs["enumeration"] = 0
    spent = 0.0
    for name in sorted(costs, key=costs.__getitem__):
        if costs[name] > _HOPELESS and len(costs) > 1:
            continue
        work = Work(effort)
        is_final = _run(name, model, search, work)
        spent += effort - work.left / WORK_LIMIT
        if is_final:
            break
    return spent


def _run(name: str, model: Model, search: Search, work: Work) -> bool:
    """Say whether this route has left nothing for the others."""
    before = search.attempts
    for bounds in ROUTES[name].attempts(model, search, work):
        search.take(name, bounds)
        if search.settled:
            return True
    if name == "enumeration" and search.attempts > before and isinstance(search, RadiusSearch):
        t = exact.exact_quantile(model, search.delta)
        if t is not None:
            search.narrow(name, t, t)
            return True
    return False
