"""The bounds that hold for every pmf: each over a batch, and the least of them all."""

import math

import numpy as np

from jaxbound._core.numerics import ArrayLike, Floats, Texts, log_space
from jaxbound._core.status import Status
from jaxbound._execution.rows import Fields, Rows
from jaxbound._radius.methods import METHODS, Method, Options
from jaxbound._radius.poisson import has_ample_draws


def batch(method: Method, rows: Rows, options: Options) -> Fields:
    assert method.uniform is not None
    xi = method.uniform(rows.k, rows.n, rows.delta)
    options.advance(len(xi))
    return {"xi": xi, "status": status_of(xi)}


def status_of(xi: Floats, if_infinite: Status = Status.OUTSIDE_DOMAIN) -> Texts:
    return np.array([str(if_infinite), str(Status.OK)], object)[(xi < math.inf).astype(int)]


def uniform_radii(k: ArrayLike, n: ArrayLike, delta: ArrayLike) -> dict[str, Floats]:
    """Return ξ by each method, but for one that is for a k which no row has."""
    suited = (each for each in METHODS if each.only_k is None or np.any(np.equal(k, each.only_k)))
    return {each.name: each.uniform(k, n, delta) for each in suited if each.uniform}


def least_radius(k: ArrayLike, n: ArrayLike, delta: ArrayLike) -> tuple[Floats, Texts]:
    """Return the least of `uniform_radii`, and its name. Of equals, it is the first by name.

    The arguments are checked already. A method is run only on the rows where it can be the least.
    """
    columns = np.broadcast_arrays(*(np.asarray(each, np.float64) for each in (k, n, delta)))
    sizes, draws, risks = (column.ravel() for column in columns)
    xi, names = np.full(sizes.size, math.inf), np.empty(sizes.size, object)
    scarce = ~has_ample_draws(sizes, draws, risks)
    for each in sorted(METHODS, key=lambda each: each.name):
        suited = (scarce | (not each.outdone)) & (sizes == (each.only_k or sizes))
        if each.uniform and (rows := np.flatnonzero(suited)).size:
            radii = each.uniform(sizes[rows], draws[rows], risks[rows])
            less = radii < xi[rows]
            xi[rows[less]], names[rows[less]] = radii[less], each.name
    # Enumeration is the name that `radius` gives to these.
    certain = (sizes == 1) | (risks == 1)
    xi[certain], names[certain] = 0.0, "enumeration"
    return xi.reshape(columns[0].shape)[()], names.reshape(columns[0].shape)[()]


def log_tail(method: Method, k: int, n: float, t: float) -> float:
    """Bound ln P{N·D ≥ t}."""
    assert method.log_factor is not None
    return min(log_space.log_up(method.log_factor(k, n, t)) - log_space.log_down(t), 0.0)


def least_log_tail(k: int, n: float, t: float) -> tuple[float, str]:
    """Also name the method that proves it."""
    return min((log_tail(each, k, n, t), each.name) for each in METHODS if each.log_factor)
