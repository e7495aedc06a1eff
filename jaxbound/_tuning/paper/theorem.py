"""Theorem V.1 and its corollary, with ϱ and ϖ left free."""

import math

import jax.numpy as jnp
from jax.typing import ArrayLike
from jaxtyping import Array

from jaxbound._numerics.margins import PAPER_MARGIN
from jaxbound._numerics.precision import as_float64

G0 = 24.0
"""The largest value of `extent_ratio`."""

_ROUND_UP = 1 + PAPER_MARGIN


def _line(k: Array, n: Array, rho: Array, varpi: ArrayLike | None) -> tuple[Array, Array]:
    """Return a and b such that N·ξ = a + b·ln(1/δ), from eq. 40, 49, 53 and 56."""
    varpi = 1 / (G0 * k) if varpi is None else as_float64(varpi)
    in_domain = (k >= 1) & (n >= 2) & (rho > 0) & (rho < 1) & (varpi > 0) & (varpi < 1)
    green = jnp.log2(jnp.log2(jnp.where(n >= 2, n, 2.0)))
    cells = green + 2 * (1 + math.sqrt(2)) / jnp.sqrt(varpi) - jnp.log2(varpi) + 2
    extent = G0 / 2 * k * varpi
    offset = k * jnp.log(cells) - jnp.log(rho) + extent * jnp.log(2 * k / (1 - rho))
    return jnp.where(in_domain, offset, 0.0) * _ROUND_UP, jnp.where(in_domain, 1 + extent, 0.0)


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

    >>> round(1000 * float(xi(10, 1000, 0.01)), 4)
    54.2216
    """
    n, delta = as_float64(n), as_float64(delta)
    offset, slope = _line(as_float64(k), n, as_float64(rho), varpi)
    radius = (offset - slope * jnp.log(delta) * _ROUND_UP) / n
    return jnp.where((slope > 0) & (delta > 0) & (delta <= 1), radius, jnp.inf)


def delta(
    k: ArrayLike,
    n: ArrayLike,
    xi: ArrayLike,
    rho: ArrayLike = 0.5,
    varpi: ArrayLike | None = None,
) -> Array:
    """Return the risk that Theorem V.1 gives to a radius ξ: the inverse of `xi`, at most 1.

    >>> round(float(delta(10, 1000, 0.0542216)), 5)
    0.01
    """
    n = as_float64(n)
    offset, slope = _line(as_float64(k), n, as_float64(rho), varpi)
    exponent = (offset - n * as_float64(xi) / _ROUND_UP) / jnp.where(slope > 0, slope, 1.0)
    # The floor keeps a far tail from being flushed to 0.
    return jnp.where(slope > 0, jnp.exp(jnp.clip(exponent, -708.0, 0.0)), 1.0)
