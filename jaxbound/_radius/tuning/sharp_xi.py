"""The tightest batched radius as a differentiable function, and the estimate behind its slopes."""

import jax.numpy as jnp
from jaxtyping import Array, ArrayLike

from jaxbound._core.numerics.precision import default_device, round_up
from jaxbound._core.programs.any_precision import Kernel
from jaxbound._radius.tuning import trend
from jaxbound._radius.tuning.cover import search as cover_search
from jaxbound._radius.tuning.problem import Problem
from jaxbound._radius.tuning.sharp.search import search
from jaxbound._radius.tuning.sharp.sizes import Sizes
from jaxbound._radius.tuning.traceable import PROBLEM_AXES, Traced, symbols_of

# Only with more symbols can `sharp` run out of work, so only there is the cover worth compiling.
_WIDEST_WITHOUT_COVER = 128


def _solve(w: Array, n: Array, delta: Array, sizes: Sizes) -> tuple[Array, Array]:
    problem, nothing = Problem.of(w, n, delta), jnp.asarray(jnp.nan)
    xi = jnp.minimum(search(w, n, delta, sizes)["xi"], problem.radius(_in_closed_form(problem)))
    if w.size > _WIDEST_WITHOUT_COVER:
        settings = cover_search.DEFAULT_CELLS, int(cover_search.default_steps(w.size))
        xi = jnp.minimum(xi, cover_search.search(problem, nothing, *settings)[0]["xi"])
    return xi, nothing


def _in_closed_form(problem: Problem) -> Array:
    """Return a valid N·ξ that needs no search. docs/proofs/sharp.md has the proofs."""
    degrees, level = problem.k - 1, -problem.log_delta
    by_moments = round_up(degrees + jnp.sqrt(2 * degrees * level) + level)
    strays = round_up(jnp.min(jnp.where(problem.live, problem.rest, jnp.inf)))
    with_no_stray = round_up(strays / (1 - strays / problem.n))
    is_certain = (strays <= problem.delta) & (strays <= 0.5)
    least = jnp.minimum(by_moments, jnp.where(is_certain, with_no_stray, jnp.inf))
    return jnp.minimum(least, problem.trivial)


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
        ξ in nats, of shape (...), in JAX's default float and rounded up.

    Example:
        >>> import jaxbound as jb
        >>> print(f"{jb.sharp_xi([0.5, 0.3, 0.2], 1000, 0.01):.4f}")
        0.0047
    """
    sizes = Sizes.of(symbols_of(w), default_device().platform)
    return Traced(_solve, (sizes,), trend.truth)(w, n, delta)


def smooth_xi(w: ArrayLike, n: ArrayLike, delta: ArrayLike) -> Array:
    """Estimate the least ξ with P{D(ŵ‖w) > ξ} ≤ δ. This is NOT a bound: it can be too small.

    It is the saddle-point estimate whose slopes are the gradient of `sharp_xi`, and is much quicker
    to compile and to run. Descend on it under `jit`, `vmap`, `scan` and `grad`, and then prove the
    result with `sharp_xi` or `jaxbound.tune`. w is (..., k), and n and delta broadcast against
    (...). Other input that `jaxbound.tune` would refuse gives NaN.

    Args:
        w: The true pmf, as weights along the last axis. They are normalised.
        n: The number of draws, any real from 1.
        delta: The risk, in (0, 1].

    Returns:
        An estimate of ξ in nats, of shape (...), in JAX's default float.

    Example:
        >>> import jaxbound as jb
        >>> print(f"{jb.smooth_xi([0.5, 0.3, 0.2], 1000, 0.01):.4f}")
        0.0048
    """
    symbols_of(w)
    return Kernel(trend.estimate, core_axes=PROBLEM_AXES)(w, n, delta)
