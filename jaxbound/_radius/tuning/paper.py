"""Theorem V.1 and its corollary, with ϱ and ϖ left free, and the descent on those two."""

import math
from collections.abc import Callable

import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike

from jaxbound._core.descent import Evaluation, Schedule, adam, descend, logit
from jaxbound._core.numerics.margins import PAPER_MARGIN
from jaxbound._core.programs.any_precision import Kernel
from jaxbound._core.status import CODES, Status
from jaxbound._radius.tuning.problem import Problem

G0 = 24.0  # The largest value of `jaxbound.paper.extent_ratio`.
_ROUND_UP = 1 + PAPER_MARGIN
_STEPS = 150
_OPTIMIZER = adam(0.4, _STEPS)
_SCHEDULE = Schedule(_STEPS, _STEPS, lambda index: index >= 0)


def _line(k: Array, n: Array, rho: Array, varpi: Array | None) -> tuple[Array, Array]:
    """Return a and b such that N·ξ = a + b·ln(1/δ), from eq. 40, 49, 53 and 56."""
    varpi = 1 / (G0 * k) if varpi is None else varpi
    in_domain = (k >= 1) & (n >= 2) & (rho > 0) & (rho < 1) & (varpi > 0) & (varpi < 1)
    green = jnp.log2(jnp.log2(jnp.where(n >= 2, n, 2.0)))
    cells = green + 2 * (1 + math.sqrt(2)) / jnp.sqrt(varpi) - jnp.log2(varpi) + 2
    extent = G0 / 2 * k * varpi
    offset = k * jnp.log(cells) - jnp.log(rho) + extent * jnp.log(2 * k / (1 - rho))
    return jnp.where(in_domain, offset, 0.0) * _ROUND_UP, jnp.where(in_domain, 1 + extent, 0.0)


def _elementwise(formula: Callable[..., Array], *given: ArrayLike | None) -> Array:
    given = given[:-1] if given[-1] is None else given
    return Kernel(formula, core_axes=(0,) * len(given), is_bound=True)(*given)


def xi(
    k: ArrayLike,
    n: ArrayLike,
    delta: ArrayLike,
    rho: ArrayLike = 0.5,
    varpi: ArrayLike | None = None,
) -> Array:
    """Return the radius of Theorem V.1, for any pmf on k symbols.

    The defaults, ϱ = 1/2 and ϖ = 1/(24k), give eq. 59. The result is infinite unless N ≥ 2,
    δ is in (0, 1], and ϱ and ϖ are in (0, 1). The paper's proof has a hole at rare symbols, so
    `jaxbound.tune` reports this number only after checking it against a published bound.

    Args:
        k: The number of symbols.
        n: The number of draws.
        delta: The risk, in (0, 1].
        rho: ϱ, the share of δ that the halfspaces get.
        varpi: ϖ, the scale of the cells. None is 1/(24k).

    Returns:
        ξ = [k·ln m + ln(1/(ϱδ)) + 12·k·ϖ·ln(2k/((1 − ϱ)·δ))]/N in nats, where m bounds the number
        of Algorithm 1's cells.

    Example:
        >>> import jaxbound as jb
        >>> print(f"{1000 * jb.paper.xi(10, 1000, 0.01):.4f}")
        54.2216
    """
    return _elementwise(_radius, k, n, delta, rho, varpi)


def _radius(k: Array, n: Array, delta: Array, rho: Array, varpi: Array | None = None) -> Array:
    offset, slope = _line(k, n, rho, varpi)
    radius = (offset - slope * jnp.log(delta) * _ROUND_UP) / n
    return jnp.where((slope > 0) & (delta > 0) & (delta <= 1), radius, jnp.inf)


def delta(
    k: ArrayLike, n: ArrayLike, xi: ArrayLike, rho: ArrayLike = 0.5, varpi: ArrayLike | None = None
) -> Array:
    """Return the risk that Theorem V.1 gives to a radius ξ: the inverse of `xi`, at most 1.

    Args:
        k: The number of symbols.
        n: The number of draws.
        xi: The radius, in nats.
        rho: ϱ, the share of δ that the halfspaces get.
        varpi: ϖ, the scale of the cells. None is 1/(24k).

    Returns:
        The δ at which `jaxbound.paper.xi` is ξ, rounded up.

    Example:
        >>> import jaxbound as jb
        >>> print(f"{jb.paper.delta(10, 1000, 0.0542216):.5f}")
        0.01000
    """
    return _elementwise(_risk, k, n, xi, rho, varpi)


def _risk(k: Array, n: Array, xi: Array, rho: Array, varpi: Array | None = None) -> Array:
    offset, slope = _line(k, n, rho, varpi)
    exponent = (offset - n * xi / _ROUND_UP) / jnp.where(slope > 0, slope, 1.0)
    # The floor keeps a far tail from being flushed to 0.
    return jnp.where(slope > 0, jnp.exp(jnp.clip(exponent, -708.0, 0.0)), 1.0)


def search(problem: Problem, rho: Array, varpi: Array, tuned: bool) -> dict[str, Array]:
    """Return eq. 59, or that expression minimised from there over whichever parameter is NaN."""
    k, n, delta = problem.k, problem.n, problem.delta

    def solution(values: Array, history: Array) -> dict[str, Array]:
        rho, varpi = values
        radius = _radius(k, n, delta, rho, varpi)
        status = jnp.where(jnp.isfinite(radius), CODES[Status.OK], CODES[Status.OUTSIDE_DOMAIN])
        return {"xi": radius, "status": status, "rho": rho, "varpi": varpi, "history": history}

    def loss(logits: Array, progress: Array, whole: Array) -> Evaluation:
        t = n * _radius(k, n, delta, *jax.nn.sigmoid(logits))
        return Evaluation(t, t, jnp.zeros(0))

    printed = jnp.stack([0.5, 1 / (G0 * k)])
    if not tuned:
        return solution(printed, jnp.zeros(0))
    given = jnp.stack([rho, varpi])
    free = jnp.isnan(given)
    start = logit(jnp.where(free, printed, given))
    scale = free.astype(start.dtype)
    descent = descend(loss, start, scale, False, _OPTIMIZER, _SCHEDULE, (0,)).run()
    return solution(jnp.where(free, jax.nn.sigmoid(descent.params[0]), given), descent.history / n)
