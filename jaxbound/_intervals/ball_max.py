"""`jaxbound.ball_max`: the largest mean in a KL ball, traceable.

docs/proofs/questions.md has the proof.
"""

import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike

from jaxbound._core.errors import InputError
from jaxbound._core.numerics import elementary, largest_mean
from jaxbound._core.numerics.elementary import folded_sum
from jaxbound._core.numerics.forks import require_own_jax
from jaxbound._core.numerics.largest_mean import WHOLE_SIMPLEX, Ball
from jaxbound._core.numerics.masks import refuse_masked
from jaxbound._core.numerics.precision import as_float64
from jaxbound._data import checked_k

# A pole that Newton's step would move by more than this is at a limit of its range.
_LOOSEST_ROOT = 0.25
# A value with no weight may lie any way down. Its slope is taken at most so many units down.
_DEEPEST = 2.0**40


def ball_max(p: ArrayLike, values: ArrayLike, xi: ArrayLike) -> Array:
    """Bound Σ w·values from above, over every pmf w with D(p‖w) ≤ ξ.

    It works under `jit`, `vmap`, `scan` and `grad`, in float32 with no set-up, and in float64.
    Its own roundings are to the safe side. Those that JAX has made already are not: `jit` and
    `jnp.array` round float64 values to the nearest float32, and the bound is then for those.
    The least mean is at least `-ball_max(p, -values, xi)`.
    The gradient is that of the exact maximum, so in `values` it is the pmf that attains it.

    Compiled code cannot raise. So a negative or NaN ξ, a negative or infinite weight, NaN among
    other weights, or a value that is not finite gives NaN.

    Args:
        p: Counts or their shares, of shape (..., k). They are normalised. List every possible
            symbol, since the ball also moves mass to one with a weight of 0. A row that is all 0,
            or all NaN as 0/0 is, has no draws, and gets the largest value whatever ξ is.
        values: A number for each symbol, of shape (..., k).
        xi: The radius in nats, such as `jaxbound.uniform_xi` gives. It may be 0 or infinite.

    Returns:
        The bound, which is never above the largest value. Its shape is that of the arguments'
        (...), broadcast. It is in float64 if that is on, unless the arrays given are all narrower.

    Raises:
        ValueError: If the shapes do not fit, or an argument is not an array of real numbers.

    Example:
        >>> import jax, numpy as np, jaxbound as jb
        >>> counts, values = np.array([30, 70, 0]), np.array([0.0, 1.0, 2.0])
        >>> print(f"{jb.ball_max(counts, values, 0.05):.4f}")
        0.8289
        >>> print(*(f"{w:.3f}" for w in jax.grad(jb.ball_max, 1)(counts, values, 0.05)))
        0.176 0.820 0.005
    """
    require_own_jax()
    p, values, xi = _as_reals(p=p, values=values, xi=xi)
    if p.ndim == 0 or p.shape[-1:] != values.shape[-1:]:
        raise InputError(
            f"p has the shape {p.shape} and values {values.shape}; give both an entry for each "
            "symbol, along their last axis"
        )
    checked_k(p.shape[-1])
    shapes = [p.shape[:-1], values.shape[:-1], xi.shape]
    try:
        rows = jnp.broadcast_shapes(*shapes)
    except ValueError:
        raise InputError(f"the rows of p, values, xi differ: {shapes}") from None
    return _ball_max(p, values, xi, rows)


def _as_reals(**given: ArrayLike) -> list[Array]:
    """Convert to the widest float among the arrays, so that a float32 carry stays one."""
    for name, each in given.items():
        # Names would be ignored, so a dict, Series or DataFrame is refused.
        is_named = hasattr(each, "keys") or hasattr(each, "columns")
        refuse_masked(each, name)
        if is_named or (hasattr(each, "dtype") and jnp.iscomplexobj(each)):
            raise InputError(f"{name} must be an array of real numbers, with symbols by position")
    typed = (each for each in given.values() if not getattr(each, "weak_type", False))
    kinds = [each.dtype for each in typed if hasattr(each, "dtype")]
    sizes = [kind.itemsize for kind in kinds if jnp.issubdtype(kind, jnp.floating)]
    if max(sizes, default=8) >= 8 and jax.enable_x64.value:
        return [as_float64(_as_held(each)) for each in given.values()]
    given["values"] = _narrowed_upwards(given["values"])
    return [jnp.asarray(_as_held(each), jnp.float32) for each in given.values()]


def _as_held(value: Any) -> Any:
    """XLA skips a rounding to bfloat16 that is widened at once, but the caller's value has it."""
    is_narrow = isinstance(value, jax.Array) and value.dtype.itemsize < 4
    return jax.lax.optimization_barrier(value) if is_narrow else value


def _narrowed_upwards(values: Any) -> Any:
    if any(isinstance(leaf, jax.Array) for leaf in jax.tree.leaves(values)):
        return values
    wide = np.asarray(values, np.float64)
    with np.errstate(all="ignore"):
        narrow = wide.astype(np.float32)
        return np.where(narrow < wide, np.nextafter(narrow, np.float32(np.inf)), narrow)


@functools.partial(jax.jit, static_argnums=3)
def _ball_max(p: Array, values: Array, xi: Array, rows: tuple[int, ...]) -> Array:
    p, values = (jnp.broadcast_to(each, (*rows, p.shape[-1])) for each in (p, values))
    xi = jnp.broadcast_to(xi, rows)
    no_draws = jnp.all(p == 0, axis=-1) | jnp.all(jnp.isnan(p), axis=-1)
    is_pmf = jnp.all((p >= 0) & (p < jnp.inf), axis=-1)
    usable = jnp.all(jnp.isfinite(values), axis=-1) & (no_draws | (is_pmf & (xi >= 0)))
    blank = no_draws | ~usable
    xi = jnp.where(blank | (xi > WHOLE_SIMPLEX), WHOLE_SIMPLEX, xi)
    p = jnp.where(blank[..., None], 1.0, p)
    values = jnp.where(usable[..., None], _without_subnormals(values), 0.0)

    problem = jnp.moveaxis(p, -1, 0), jnp.moveaxis(values, -1, 0), xi
    held = jax.lax.stop_gradient(problem)
    ball = largest_mean.tuned(*held, jax.lax.while_loop)
    bound = largest_mean.proved_mean(ball, held[1].max(axis=0))
    return jnp.where(usable, _with_slopes(bound, ball, problem), jnp.nan)


def _without_subnormals(values: Array) -> Array:
    """Raise a positive subnormal, which XLA would read as 0."""
    least = elementary.tiny(values)
    flushed = (elementary.bits(jax.lax.stop_gradient(values)) > 0) & (values < least)
    return values + jnp.where(flushed, least, 0.0)


@jax.custom_jvp
def _with_slopes(bound: Array, ball: Ball, problem: tuple[Array, ...]) -> Array:
    return bound


@_with_slopes.defjvp
def _along_the_envelope(primals: tuple, tangents: tuple) -> tuple[Array, Array]:
    (_, ball, problem), (weights, values, xi) = primals, tangents[2]
    by_weights, by_values, by_xi = _slopes(ball, *problem)
    change = jnp.sum(by_weights * weights + by_values * values, axis=0) + by_xi * xi
    return _with_slopes(*primals), change


def _slopes(ball: Ball, weights: Array, values: Array, xi: Array) -> tuple[Array, Array, Array]:
    """Differentiate the dual at its pole. The result can itself be differentiated."""
    _, lift = elementary.binary_scale(jax.lax.stop_gradient(weights).max(axis=0))
    total = folded_sum(weights * lift[None])
    p = weights * lift[None] / total[None]
    heights = jnp.maximum(values / ball.unit[None] - ball.centre[None], -_DEEPEST)
    reach = _moving_reach(ball, p, heights, xi)

    logs = jnp.log1p(-heights / reach[None])
    mean_log = folded_sum(p * logs)
    kept = jnp.exp(mean_log - xi)
    w = p * jnp.exp((mean_log - xi)[None] - logs)
    w /= jnp.maximum(folded_sum(w), 1)[None]
    # What is left of the mass goes to the largest value.
    on_top = (values == values.max(axis=0, keepdims=True)).astype(w.dtype)
    w += on_top * (jnp.maximum(1 - folded_sum(w), 0) / folded_sum(on_top))[None]
    by_xi = reach * kept * ball.unit
    return (mean_log[None] - logs) * (by_xi * lift / total)[None], w, by_xi


def _moving_reach(ball: Ball, p: Array, heights: Array, xi: Array) -> Array:
    """Give the pole its slopes. It follows the root of D = ξ, or if there is none, the top."""
    top = heights.max(axis=0)
    least = jnp.abs(top) * (8 * elementary.roundoff(p)) + largest_mean.flush_margin(p)
    reach = top + jax.lax.stop_gradient(jnp.maximum(ball.reach - top, least))
    divergence, fall, _ = largest_mean.divergence_at(p, heights, reach)
    is_root = jnp.abs(divergence - xi) * reach < _LOOSEST_ROOT * fall * (reach - top)
    is_root &= jnp.isfinite(reach / fall)
    step = (divergence - xi) * jax.lax.stop_gradient(jnp.where(is_root, reach / fall, 0.0))
    return reach + (step - jax.lax.stop_gradient(step))
