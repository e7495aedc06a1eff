"""The tightest batched radius, as a differentiable function."""

import jax.numpy as jnp
from jaxtyping import Array, ArrayLike

from jaxbound._numerics.precision import default_device
from jaxbound._questions.traceable import Traced, checked_weights
from jaxbound._tuning import trend
from jaxbound._tuning.cover import search as cover_search
from jaxbound._tuning.problem import Problem
from jaxbound._tuning.sharp.search import search
from jaxbound._tuning.sharp.sizes import Sizes


def _solve(w: Array, n: Array, delta: Array, sizes: Sizes) -> tuple[Array, Array]:
    settings = cover_search.DEFAULT_CELLS, int(cover_search.default_steps(w.size))
    nothing = jnp.asarray(jnp.nan)
    cover = cover_search.search(Problem.of(w, n, delta), nothing, *settings)[0]
    return jnp.minimum(search(w, n, delta, sizes)["xi"], cover["xi"]), nothing


def sharp_xi(w: ArrayLike, n: ArrayLike, delta: ArrayLike) -> Array:
    """Return a ξ near the least with P{D(ŵ‖w) > ξ} ≤ δ, under `jit`, `vmap` and `grad`.

    At a whole n the value is a proved radius, from the stage `sharp`. Between two whole numbers
    it is interpolated, and proves nothing. The gradient is the trend of the truth, which is a
    sawtooth, and so is not the limit of finite differences. w is (..., k), and n and delta
    broadcast against (...). Other input that `jaxbound.tune` would refuse gives NaN.

    Args:
        w: The true pmf, as weights along the last axis. They are normalised.
        n: The number of draws, any real from 1.
        delta: The risk, in (0, 1].

    Returns:
        ξ in nats, of shape (...).

    Raises:
        RuntimeError: Without float64, which `jax.enable_x64(True)` turns on.

    Example:
        >>> import jax, jaxbound as jb
        >>> with jax.enable_x64(True):
        ...     print(f"{jb.sharp_xi([0.5, 0.3, 0.2], 1000, 0.01):.4f}")
        0.0047
    """
    w = checked_weights(w)
    sizes = Sizes.of(w.shape[-1], default_device().platform)
    return Traced(_solve, (sizes,), trend.truth)(w, n, delta)
