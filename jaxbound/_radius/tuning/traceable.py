"""What the traceable radii share: a real n, a gradient from the trend, and broadcasting."""

import functools
from collections.abc import Callable, Hashable, Mapping
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike

from jaxbound._core.errors import InputError
from jaxbound._core.limits import MAX_ROWS
from jaxbound._core.programs.any_precision import Kernel, shape_of
from jaxbound._data import checked_k
from jaxbound._radius.tuning import trend
from jaxbound._radius.tuning.needed import where_needed

_Arguments = tuple[Array, Array, Array]
# The axes that w, n and δ have in one problem.
PROBLEM_AXES = (1, 0, 0)


class Traced(NamedTuple):
    """A radius for one problem.

    Attributes:
        solve: From w, a whole n, δ and the settings, to ξ and its own slope in δ, or NaN.
    """

    solve: Callable[..., tuple[Array, Array]]
    settings: tuple[Hashable, ...]
    trend: trend.Trend

    def __call__(self, w: ArrayLike, n: ArrayLike, delta: ArrayLike) -> Array:
        return Kernel(_of_one_problem, (self,), PROBLEM_AXES, is_bound=True)(w, n, delta)


def symbols_of(w: ArrayLike) -> int:
    if isinstance(w, Mapping) or not (shape := shape_of(w)):
        raise InputError("w must be an array of weights, with the symbols along its last axis")
    checked_k(shape[-1])
    return shape[-1]


def _of_one_problem(w: Array, n: Array, delta: Array, traced: Traced) -> Array:
    return _radius(traced, w, n, delta)


def _between(traced: Traced, w: Array, n: Array, delta: Array) -> tuple[Array, Array]:
    """Interpolate between the whole numbers beside n. At a whole n, only it is solved."""

    def solve(*given: Array) -> tuple[Array, Array]:
        return traced.solve(*given, *traced.settings)

    def at(side: Array) -> tuple[Array, Array]:
        needed, nothing = (side == 0) | (part > 0), (jnp.zeros(()), jnp.zeros(()))
        return where_needed(solve, MAX_ROWS, needed.astype(int), nothing, w, whole + side, delta)

    whole = jnp.floor(n)
    part = n - whole
    radii, by_delta = (a + part * (b - a) for a, b in jax.lax.map(at, jnp.arange(2.0)))
    return radii, by_delta


@functools.partial(jax.custom_jvp, nondiff_argnums=(0,))
def _radius(traced: Traced, w: Array, n: Array, delta: Array) -> Array:
    return _between(traced, w, n, delta)[0]


@_radius.defjvp
def _along_the_trend(
    traced: Traced, primals: _Arguments, tangents: _Arguments
) -> tuple[Array, Array]:
    held, n = jax.lax.stop_gradient(primals), primals[1]
    xi, own = _between(traced, *held)
    by_w, by_n, by_delta = (each / n for each in trend.slopes(traced.trend, held[1] * xi, *primals))
    by_delta += jnp.where(jnp.isfinite(own), own - jax.lax.stop_gradient(by_delta), 0.0)

    def change(xi: Array, *steps: Array) -> Array:
        return by_w @ steps[0] + (by_n - xi / n) * steps[1] + by_delta * steps[2]

    # This adds 0, and gives ξ its slopes when the rule is itself differentiated.
    xi += change(xi, *(live - still for live, still in zip(primals, held, strict=True)))
    return xi, change(xi, *tangents) * jnp.where(jnp.isnan(xi), jnp.nan, 1.0)
