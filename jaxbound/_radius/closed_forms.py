"""The bounds that hold for every pmf: each over a batch, and the least of them all."""

import functools
import math

import numpy as np

from jaxbound import published
from jaxbound._core.chernoff import least_threshold
from jaxbound._core.laws.poisson_moments import TILTS, log_moments
from jaxbound._core.numerics import ArrayLike, Flags, Floats, Texts, log_space
from jaxbound._core.numerics.blocks import in_blocks
from jaxbound._core.status import Status
from jaxbound._execution.rows import Fields, Rows
from jaxbound._radius.methods import Method, Options, Uniform, uniform_bounds

# A batch of p-values asks at many t.
_last_log_moments = functools.lru_cache(maxsize=1)(log_moments)


def poisson(k: ArrayLike, n: ArrayLike, delta: ArrayLike) -> Floats:
    """Return the radius of the Poisson comparison, as `published.py` does its own."""

    def radii(k: Floats, n: Floats, delta: Floats) -> Floats:
        return np.where(k > 1, least_threshold(log_moments(k, n), -np.log(delta), TILTS) / n, 0.0)

    problems = published._checked(k, n, delta)
    found = in_blocks(radii, TILTS.size, *(column.ravel() for column in problems))
    return found.reshape(problems[0].shape)[()]


def _log_poisson(k: int, n: float, t: float) -> float:
    return float(np.min(_last_log_moments(k, n) + (1 - TILTS) * t))


def has_ample_draws(k: Floats, n: Floats, delta: Floats) -> Flags:
    """Say where the comparison is known, by a survey, to be below the published bounds."""
    return n * (k - 2) >= 8 * (k - np.log(delta)) ** 2


def batch(method: Method, rows: Rows, options: Options) -> Fields:
    assert method.uniform is not None
    xi = method.uniform.radius(rows.k, rows.n, rows.delta)
    options.advance(len(xi))
    return {"xi": xi, "status": status_of(xi)}


def status_of(xi: Floats, if_infinite: Status = Status.OUTSIDE_DOMAIN) -> Texts:
    return np.array([str(if_infinite), str(Status.OK)], object)[(xi < math.inf).astype(int)]


def uniform_radii(k: ArrayLike, n: ArrayLike, delta: ArrayLike) -> dict[str, Floats]:
    """Return ξ by each method, but for one that is for a k which no row has."""
    return {
        name: bound.radius(k, n, delta)
        for name, bound in uniform_bounds().items()
        if bound.only_k is None or np.any(np.equal(k, bound.only_k))
    }


def least_radius(k: ArrayLike, n: ArrayLike, delta: ArrayLike) -> tuple[Floats, Texts]:
    """Return the least of `uniform_radii`, and its name. Of equals, it is the first by name.

    The arguments are checked already. A method is run only on the rows where it can be the least.
    """
    columns = np.broadcast_arrays(*(np.asarray(each, np.float64) for each in (k, n, delta)))
    sizes, draws, risks = (column.ravel() for column in columns)
    xi, names = np.full(sizes.size, math.inf), np.empty(sizes.size, object)
    scarce = ~has_ample_draws(sizes, draws, risks)
    for name, bound in sorted(uniform_bounds().items()):
        suited = scarce if bound.outdone else np.ones_like(scarce)
        if bound.only_k:
            suited = suited & (sizes == bound.only_k)
        if (rows := np.flatnonzero(suited)).size:
            radii = bound.radius(sizes[rows], draws[rows], risks[rows])
            less = radii < xi[rows]
            xi[rows[less]], names[rows[less]] = radii[less], name
    # Enumeration is the name that `radius` gives to these.
    certain = (sizes == 1) | (risks == 1)
    xi[certain], names[certain] = 0.0, "enumeration"
    return xi.reshape(columns[0].shape)[()], names.reshape(columns[0].shape)[()]


def log_tail(bound: Uniform, k: int, n: float, t: float) -> float:
    """Bound ln P{N·D ≥ t}."""
    assert bound.log_factor is not None
    return min(log_space.log_up(bound.log_factor(k, n, t)) - log_space.log_down(t), 0.0)


def least_log_tail(k: int, n: float, t: float) -> tuple[float, str]:
    """Return the least of those bounds, and the name of its method."""
    bounds = uniform_bounds().items()
    return min((log_tail(bound, k, n, t), name) for name, bound in bounds if bound.log_factor)
