"""The tuned radius as a differentiable function."""

from typing import Any

import jax
import jax.numpy as jnp
import optax
from jaxtyping import Array, ArrayLike

from jaxbound._data import check_cover_settings
from jaxbound._radius.tuning import trend
from jaxbound._radius.tuning.cover.objective import evaluate
from jaxbound._radius.tuning.cover.search import COLD, DEFAULT_CELLS, default_steps, search
from jaxbound._radius.tuning.problem import Problem
from jaxbound._radius.tuning.traceable import Traced, symbols_of


def _solve(w: Array, n: Array, delta: Array, *settings: Any) -> tuple[Array, Array]:
    """The slope in δ is the smooth objective's, at the tuned parameters."""
    fields, params = search(Problem.of(w, n, delta), jnp.asarray(jnp.nan), *settings)

    def at_the_optimum(delta: Array) -> Array:
        problem = Problem.of(w, n, delta)
        return evaluate(params, problem, jnp.asarray(COLD), jnp.asarray(False)).smooth / n

    return fields["xi"], jnp.where(fields["trivial"], 0.0, jax.jacfwd(at_the_optimum)(delta))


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

    At a whole n the value is the hardened cover's. Between two whole numbers it is interpolated,
    and proves nothing. The gradient in w and n is that of the cover's smooth limit, and so is a
    trend, not the limit of finite differences. w is (..., k), and n and delta broadcast against
    (...). Other input that `jaxbound.tune` would refuse gives NaN.

    Args:
        w: The true pmf, as weights along the last axis. They are normalised.
        n: The number of draws, any real from 1.
        delta: The risk, in (0, 1].
        num_cells: The cover's cells for each symbol.
        steps: The steps of descent. The default is 50, or 120 below 8 symbols.
        optimizer: An optax optimiser. Each new object is compiled anew.

    Returns:
        ξ in nats, of shape (...), in JAX's default float and rounded up.

    Example:
        >>> import jaxbound as jb
        >>> print(f"{jb.tuned_xi([0.5, 0.3, 0.2], 1000, 0.01):.3f}")
        0.008
    """
    k = symbols_of(w)
    check_cover_settings(k, num_cells, steps)
    settings = (num_cells, int(default_steps(k)) if steps is None else steps, optimizer)
    return Traced(_solve, settings, trend.chernoff)(w, n, delta)
