"""`jaxbound.uniform_xi`: the radius for every pmf, inside JAX's transforms and in float32."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike

from jaxbound import _data
from jaxbound._core.chernoff import least_threshold
from jaxbound._core.errors import InputError
from jaxbound._core.laws.uniform_moments import TILTS, log_moments
from jaxbound._core.limits import MAX_DRAWS, MAX_SYMBOLS
from jaxbound._core.numerics import Floats, margins
from jaxbound._core.numerics.elementary import device_margin
from jaxbound._core.numerics.forks import require_own_jax
from jaxbound._core.numerics.precision import require_float64_device
from jaxbound._core.search import bisect
from jaxbound._radius.anytime import Looks, checked_looks

# Of Guo & Richardson's series. Where it needs more, a tangent is within 1% of t.
_TERMS = 64


def uniform_xi(
    k: ArrayLike,
    n: ArrayLike,
    delta: ArrayLike,
    *,
    anytime: bool = False,
    horizon: float | None = None,
) -> Array:
    """Return a ξ with P{D(ŵ‖w) > ξ} ≤ δ for every pmf on k symbols, in a form that JAX can trace.

    It works inside `jit`, `vmap`, `scan` and `grad`, in float32, or in float64 if that is enabled.
    It is rounded up, and is within 1% of `uniform_radius` for δ < 1. The arguments broadcast, and
    each may be traced. A bad value in a JAX array gives NaN.

    Args:
        k: The number of symbols, seen or not.
        n: The number of draws. It may be real, so that it has a gradient, but the bound is for
            whole numbers. Below 1, as for an unvisited state, ξ is infinite with a gradient of 0.
        delta: The risk, in (0, 1]. In a JAX array, one that has underflowed gives infinity.
        anytime: Whether to hold at every N at once, so that you may look after each draw and
            stop when you like. Only n may then be traced, as the rest fixes a table on the host.
            ξ moves in steps, and its gradient in n is that of their trend. Past 2²⁴ draws, a step
            comes slightly later than in `uniform_radius`.
        horizon: With `anytime`, the N at which to be tightest. It is no limit. Keep it and δ the
            same at every look.

    Returns:
        ξ in nats.

    Raises:
        ValueError: If the shapes do not broadcast, or on a bad value that is not in a JAX array,
            or if k, delta or the horizon is traced with `anytime`.

    Example:
        >>> import jax, numpy as np, jaxbound as jb
        >>> radii = jax.jit(jb.uniform_xi)(10, np.array([0, 10, 1000]), 0.01)
        >>> print(*(f"{xi:.4f}" for xi in radii))
        inf 1.2200 0.0157
    """
    require_own_jax()
    if jax.enable_x64.value:
        require_float64_device()
    if _is_traced((anytime, horizon)):
        raise InputError("anytime and horizon must not be traced: make them static arguments")
    if (looks := checked_looks(anytime, horizon)) is not None:
        return _at_every_n(looks, k, n, delta)
    # On the host, a risk below float32's range still has its logarithm.
    level = _level(_floats(delta)) if _in_jax(delta) else -np.log(_data.checked_delta(delta))
    given = [_floats(k, _data.checked_k), _floats(n, _checked_draws), jnp.asarray(level, float)]
    _check_shapes([each.shape for each in given])
    return _radius(*given)


def _check_shapes(shapes: list[tuple[int, ...]]) -> None:
    try:
        np.broadcast_shapes(*shapes)
    except ValueError:
        raise InputError(f"the shapes of k, n and delta do not broadcast: {shapes}") from None


def _is_traced(value: Any) -> bool:
    return any(isinstance(leaf, jax.core.Tracer) for leaf in jax.tree.leaves(value))


def _in_jax(value: Any) -> bool:
    return any(isinstance(leaf, jax.Array) for leaf in jax.tree.leaves(value))


def _floats(value: Any, check: Callable[[Any], Floats] = np.asarray) -> Array:
    """Convert to JAX's default float, and check what is still on the host."""
    if not _in_jax(value):
        return jnp.asarray(check(value), float)
    for leaf in jax.tree.leaves(value):
        if (kind := jnp.result_type(leaf)).kind in "bc":
            raise InputError(f"k, n and delta must be real numbers, not {kind.name}")
    return jnp.asarray(value, float)


def _checked_draws(n: Any) -> Floats:
    draws = _data.checked_xi(n, name="N")
    _data.checked_n(np.maximum(np.ceil(draws), 1))
    return draws


@jax.jit
def _level(delta: Array) -> Array:
    """Return ln(1/δ). XLA may take a subnormal number for 0."""
    normal = delta >= jnp.finfo(delta.dtype).tiny
    level = -jnp.log(jnp.where(normal, delta, 1.0)) * device_margin(delta, margins.DEVICE_LOG_STEPS)
    level = jnp.where(normal, level, jnp.inf)
    return jnp.where((delta >= 0) & (delta <= 1), level, jnp.nan)


@jax.jit
def _radius(k: Array, n: Array, level: Array) -> Array:
    k, n = jnp.broadcast_arrays(k, n)
    good = (k >= 1) & (k <= MAX_SYMBOLS) & (k == jnp.floor(k)) & (n >= 0) & (n <= float(MAX_DRAWS))
    drawn, finite = good & (n >= 1), jnp.isfinite(level)
    # What is dropped below is replaced first, or it would spoil the gradient.
    k, n = jnp.where(drawn, k, 2.0), jnp.where(drawn, n, 1.0)
    step = float(jnp.finfo(k.dtype).eps)
    raised = jnp.where(finite, level, 0.0) + margins.LOG_STEPS * step
    # A GPU or a TPU would otherwise multiply matrices with fewer digits.
    with jax.numpy_rank_promotion("allow"), jax.default_matmul_precision("highest"):
        t = least_threshold(log_moments(k, n, _TERMS, jnp), raised, TILTS, jnp)
        two_halfspaces = (math.log(2) + raised) * (1 + margins.MOMENT_STEPS * step)
        two_halfspaces *= device_margin(n, margins.DEVICE_QUOTIENT_STEPS)
        t = jnp.where(k == 1, 0.0, jnp.where(k == 2, jnp.minimum(t, two_halfspaces), t))
        xi = jnp.where(drawn & finite, t / n, jnp.inf)
        return jnp.where(good & ~jnp.isnan(level), xi, jnp.nan)


def _at_every_n(looks: Looks, k: Any, n: ArrayLike, delta: Any) -> Array:
    """Look n up in the radii of `uniform_radius`, so that every precision has the same epochs."""
    if _is_traced((k, delta)):
        raise InputError(
            "with anytime, k and delta fix the epochs and must not be traced: "
            "close over them, or make them static arguments"
        )
    sizes, risks = _data.checked_k(k), _data.checked_delta(delta)
    draws = _floats(n, _checked_draws)
    _check_shapes([sizes.shape, draws.shape, risks.shape])
    pairs = sizes + 1j * risks
    if not pairs.size:
        return jnp.zeros(np.broadcast_shapes(pairs.shape, draws.shape), draws.dtype)
    problems, which = np.unique(pairs, return_inverse=True)
    tables = [_steps(looks, each.real, each.imag) for each in problems.tolist()]
    # Few lengths are compiled.
    length = 2 ** max(table.shape[1] for table in tables).bit_length()
    _data.check_batch(len(tables), length)
    stacked = np.array(
        [np.pad(each, [(0, 0), (0, length - each.shape[1])], "edge") for each in tables]
    )
    narrowed = stacked.astype(draws.dtype)
    raised = np.where(narrowed < stacked, np.nextafter(narrowed, np.inf), narrowed)
    return _look_up(raised, which.reshape(pairs.shape), draws)


@functools.lru_cache(maxsize=32)
def _steps(looks: Looks, k: float, delta: float) -> Floats:
    """Return three rows: the n from which each ξ may be used, that ξ, and its trend's slope."""
    level = -np.log(delta)
    epochs = looks.epochs(k, level)
    xi = looks.radii(k, epochs.starts, level)[0]
    return np.array([epochs.sure_starts, xi, np.gradient(xi, epochs.starts)])


@jax.jit
def _look_up(tables: Array, which: Array, n: Array) -> Array:
    which, n = jnp.broadcast_arrays(which, n)
    good = (n >= 0) & (n <= float(MAX_DRAWS))
    drawn = good & (n >= 1)
    n = jnp.where(drawn, n, 1.0)
    still, first, length = jax.lax.stop_gradient(n), jnp.zeros_like(which), tables.shape[2]

    def has_begun(epoch: Array) -> Array:
        return tables[which, 0, epoch] <= still

    steps = length.bit_length() - 1
    epoch, _ = bisect(has_begun, first, first + length, steps, lambda a, b: (a + b) // 2, jnp)
    # This adds 0, and gives ξ its slope.
    xi = tables[which, 1, epoch] + tables[which, 2, epoch] * (n - still)
    return jnp.where(good, jnp.where(drawn, xi, jnp.inf), jnp.nan)
