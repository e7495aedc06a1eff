"""The tuned radius as a differentiable function."""

import functools
from collections.abc import Callable

import jax
import jax.numpy as jnp
import optax
from jaxtyping import Array, ArrayLike

from jaxbound._execution.runner import PROGRAMS_PER_KERNEL
from jaxbound._inputs import check_cover_settings, checked_k
from jaxbound._numerics.precision import as_float64
from jaxbound._tuning.cover.objective import evaluate
from jaxbound._tuning.cover.search import COLD, DEFAULT_CELLS, Solution, default_steps, search
from jaxbound._tuning.problem import Problem

_Settings = tuple[int, int, optax.GradientTransformation | None]
_Arguments = tuple[Array, Array, Array]


def _solve(settings: _Settings, w: Array, n: Array, delta: Array) -> Solution:
    return search(Problem.of(w, n, delta), jnp.asarray(jnp.nan), *settings)


@functools.partial(jax.custom_jvp, nondiff_argnums=(0,))
def _tuned_xi(settings: _Settings, w: Array, n: Array, delta: Array) -> Array:
    return _solve(settings, w, n, delta)[0]["xi"]


@_tuned_xi.defjvp
def _envelope(
    settings: _Settings, primals: _Arguments, tangents: _Arguments
) -> tuple[Array, Array]:
    fields, params = _solve(settings, *jax.lax.stop_gradient(primals))

    def at_the_optimum(w: Array, n: Array, delta: Array) -> Array:
        problem = Problem.of(w, n, delta)
        smooth = evaluate(params, problem, jnp.asarray(COLD), jnp.asarray(False)).smooth
        return jnp.where(fields["trivial"], problem.trivial, smooth) / n

    return fields["xi"], jax.jvp(at_the_optimum, primals, tangents)[1]


@functools.lru_cache(PROGRAMS_PER_KERNEL)
def _program(settings: _Settings, *shapes: tuple[int, ...]) -> Callable[..., Array]:
    """JAX frees compiled code with its function, so each of the `shapes` has its own."""
    return jax.jit(functools.partial(_broadcast, settings))


def _broadcast(settings: _Settings, w: Array, n: Array, delta: Array) -> Array:
    one = functools.partial(_tuned_xi, settings)
    with jax.numpy_rank_promotion("allow"):
        return jnp.vectorize(one, signature="(k),(),()->()")(w, n, delta)


def tuned_xi(
    w: ArrayLike,
    n: ArrayLike,
    delta: ArrayLike,
    *,
    num_cells: int = DEFAULT_CELLS,
    steps: int | None = None,
    optimizer: optax.GradientTransformation | None = None,
) -> Array:
    """Return a proved ξ with P{D(ŵ‖w) > ξ} ≤ δ, under `jit`, `vmap` and `grad`.

    The value is the hardened cover's. The gradient is the smooth objective's at the tuned
    parameters (the envelope theorem), with w normalised inside. w is (..., k), and n and delta
    broadcast against (...). Input that `jaxbound.tune` would refuse gives NaN.

    Args:
        w: The true pmf, as weights along the last axis. They are normalised.
        n: The number of draws.
        delta: The risk, in (0, 1].
        num_cells: The cover's cells for each symbol.
        steps: The steps of descent. The default is 50, or 120 below 8 symbols.
        optimizer: An optax optimiser. Each new object is compiled anew.

    Returns:
        ξ in nats, of shape (...).

    Raises:
        RuntimeError: Without float64, which `jax.enable_x64(True)` turns on.

    Example:
        >>> import jax, jaxbound as jb
        >>> with jax.enable_x64(True):
        ...     print(f"{jb.tuned_xi([0.5, 0.3, 0.2], 1000, 0.01):.3f}")
        0.008
    """
    w = as_float64(w)
    checked_k(w.shape[-1])
    check_cover_settings(w.shape[-1], num_cells, steps)
    settings = (num_cells, int(default_steps(w.shape[-1])) if steps is None else steps, optimizer)
    n, delta = as_float64(n), as_float64(delta)
    return _program(settings, w.shape, n.shape, delta.shape)(w, n, delta)
