"""The radii as differentiable functions, with a real n and a gradient from the trend."""

import functools
from collections.abc import Callable, Hashable, Mapping
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax
from jaxtyping import Array, ArrayLike

from jaxbound._core.errors import InputError
from jaxbound._core.laws.divergences import ABSOLUTE, KL, KULLBACK_LEIBLER, Divergence
from jaxbound._core.limits import MAX_ROWS
from jaxbound._core.numerics.precision import default_device, round_up
from jaxbound._core.programs.any_precision import Kernel, shape_of
from jaxbound._core.programs.needed import where_needed
from jaxbound._core.spectra.sizes import Sizes
from jaxbound._data import check_cover_settings, checked_k
from jaxbound._radius.tuning import trend
from jaxbound._radius.tuning.cover import search as cover_search
from jaxbound._radius.tuning.cover.objective import evaluate
from jaxbound._radius.tuning.cover.search import COLD, DEFAULT_CELLS, default_steps
from jaxbound._radius.tuning.problem import Problem
from jaxbound._radius.tuning.sharp.search import search

# Only with more symbols can `sharp` run out of work, so only there is the cover worth compiling.
_WIDEST_WITHOUT_COVER = 128
_Arguments = tuple[Array, Array, Array]
# The axes that w, n and δ have in one problem.
_PROBLEM_AXES = (1, 0, 0)


def sharp_xi(w: ArrayLike, n: ArrayLike, delta: ArrayLike, *, statistic: str = "kl") -> Array:
    """Return a ξ near the least with P{D(ŵ‖w) > ξ} ≤ δ, under `jit`, `vmap` and `grad`.

    At a whole n the value is a proved radius, from the stage `sharp`. Between two whole numbers
    it is interpolated, and proves nothing. The gradient is the trend of the truth, which is a
    sawtooth, and so is not the limit of finite differences. w is (..., k), and n and delta
    broadcast against (...). Other input that `jaxbound.tune` would refuse gives NaN.

    Args:
        w: The true pmf, as weights along the last axis. They are normalised.
        n: The number of draws, any real from 1.
        delta: The risk, in (0, 1].
        statistic: The divergence, as for `radius`. Under `jit` it is static. The gradient of an
            infinite ξ is 0.

    Returns:
        ξ, of shape (...), in JAX's default float and rounded up. For "kl" it is in nats.

    Example:
        >>> import jaxbound as jb
        >>> print(f"{jb.sharp_xi([0.5, 0.3, 0.2], 1000, 0.01):.4f}")
        0.0047
    """
    sizes = Sizes.of(_symbols_of(w), default_device().platform)
    divergence = Divergence.named(statistic)
    return _Traced(_by_sharp, (sizes, divergence), trend.truth, divergence)(w, n, delta)


def smooth_xi(w: ArrayLike, n: ArrayLike, delta: ArrayLike, *, statistic: str = "kl") -> Array:
    """Estimate the least ξ with P{D(ŵ‖w) > ξ} ≤ δ. This is NOT a bound: it can be too small.

    It is the saddle-point estimate whose slopes are the gradient of `sharp_xi`, and is much quicker
    to compile and to run. Descend on it under `jit`, `vmap`, `scan` and `grad`, and then prove the
    result with `sharp_xi` or `jaxbound.tune`. w is (..., k), and n and delta broadcast against
    (...). Other input that `jaxbound.tune` would refuse gives NaN.

    Args:
        w: The true pmf, as weights along the last axis. They are normalised.
        n: The number of draws, any real from 1.
        delta: The risk, in (0, 1].
        statistic: The divergence in place of D(ŵ‖w), as for `radius`. It cannot be traced.

    Returns:
        An estimate of ξ, of shape (...), in JAX's default float. For "reverse_kl" it is infinite,
        with slopes of 0, where a count of 0 is likelier than δ.

    Example:
        >>> import jaxbound as jb
        >>> print(f"{jb.smooth_xi([0.5, 0.3, 0.2], 1000, 0.01):.4f}")
        0.0048
    """
    _symbols_of(w)
    return Kernel(trend.estimate, (Divergence.named(statistic),), _PROBLEM_AXES)(w, n, delta)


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
    k = _symbols_of(w)
    check_cover_settings(k, num_cells, steps)
    settings = (num_cells, int(default_steps(k)) if steps is None else steps, optimizer)
    return _Traced(_by_cover, settings, trend.chernoff)(w, n, delta)


def _by_sharp(
    w: Array, n: Array, delta: Array, sizes: Sizes, divergence: Divergence
) -> tuple[Array, Array]:
    problem, nothing = Problem.of(w, n, delta), jnp.asarray(jnp.nan)
    mean_term = search(w, n, delta, sizes, divergence.family, divergence.order)["xi"]
    closed = problem.radius(_in_closed_form(problem))
    if divergence.family != KL:
        xi = divergence.of_mean_term(mean_term, 1, jnp)
        return jnp.minimum(xi, _from_kl(divergence, closed, problem)), nothing
    xi = jnp.minimum(mean_term, closed)
    if w.size > _WIDEST_WITHOUT_COVER:
        settings = DEFAULT_CELLS, int(default_steps(w.size))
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


def _from_kl(divergence: Divergence, kl: Array, problem: Problem) -> Array:
    """Return a valid ξ from a KL radius. Rényi's rises with its order, to ln(1/min w)."""
    if divergence.family == ABSOLUTE:
        return round_up(jnp.sqrt(jnp.minimum(kl / 2, 1.0)))
    renyi = kl if divergence.order < 1 else problem.radius(problem.trivial)
    # With one symbol, or a risk of 1, even the reverse KL's radius is 0.
    return round_up(jnp.where(renyi > 0, divergence.of_renyi(renyi, jnp), renyi))


def _by_cover(w: Array, n: Array, delta: Array, *settings: Any) -> tuple[Array, Array]:
    """The slope in δ is the smooth objective's, at the tuned parameters."""
    fields, params = cover_search.search(Problem.of(w, n, delta), jnp.asarray(jnp.nan), *settings)

    def at_the_optimum(delta: Array) -> Array:
        problem = Problem.of(w, n, delta)
        return evaluate(params, problem, jnp.asarray(COLD), jnp.asarray(False)).smooth / n

    return fields["xi"], jnp.where(fields["trivial"], 0.0, jax.jacfwd(at_the_optimum)(delta))


class _Traced(NamedTuple):
    """A radius for one problem.

    Attributes:
        solve: From w, a whole n, δ and the settings, to ξ and its own slope in δ, or NaN.
    """

    solve: Callable[..., tuple[Array, Array]]
    settings: tuple[Hashable, ...]
    trend: trend.Trend
    divergence: Divergence = KULLBACK_LEIBLER

    def __call__(self, w: ArrayLike, n: ArrayLike, delta: ArrayLike) -> Array:
        return Kernel(_radius, (self,), _PROBLEM_AXES, is_bound=True)(w, n, delta)


def _symbols_of(w: ArrayLike) -> int:
    if isinstance(w, Mapping) or not (shape := shape_of(w)):
        raise InputError("w must be an array of weights, with the symbols along its last axis")
    checked_k(shape[-1])
    return shape[-1]


def _between(traced: _Traced, w: Array, n: Array, delta: Array) -> tuple[Array, Array]:
    """Interpolate between the whole numbers beside n. At a whole n, only it is solved."""

    def solve(*given: Array) -> tuple[Array, Array]:
        return traced.solve(*given, *traced.settings)

    def at(side: Array) -> tuple[Array, Array]:
        needed, nothing = (side == 0) | (part > 0), (jnp.zeros(()), jnp.zeros(()))
        return where_needed(solve, MAX_ROWS, needed.astype(int), nothing, w, whole + side, delta)

    whole = jnp.floor(n)
    part = n - whole
    sides = jax.lax.map(at, jnp.arange(2.0))
    radii, by_delta = (jnp.where(jnp.isinf(a), a, a + part * (b - a)) for a, b in sides)
    return radii, by_delta


@functools.partial(jax.custom_jvp, nondiff_argnums=(3,))
def _radius(w: Array, n: Array, delta: Array, traced: _Traced) -> Array:
    return _between(traced, w, n, delta)[0]


@_radius.defjvp
def _along_the_trend(
    traced: _Traced, primals: _Arguments, tangents: _Arguments
) -> tuple[Array, Array]:
    held = jax.lax.stop_gradient(primals)
    xi, own = _between(traced, *held)
    by_w, by_n, by_delta = trend.slopes(traced.trend, traced.divergence, xi, *primals)
    by_delta += jnp.where(jnp.isfinite(own), own - jax.lax.stop_gradient(by_delta), 0.0)

    def change(*steps: Array) -> Array:
        return by_w @ steps[0] + by_n * steps[1] + by_delta * steps[2]

    # This adds 0, and gives ξ its slopes when the rule is itself differentiated.
    xi += change(*(live - still for live, still in zip(primals, held, strict=True)))
    return xi, change(*tangents) * jnp.where(jnp.isnan(xi), jnp.nan, 1.0)
