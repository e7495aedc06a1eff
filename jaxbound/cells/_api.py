"""The pieces of `cells`, for one problem (w, n, delta), for callers who run their own loop."""

import jax
import jax.numpy as jnp
from jax.typing import ArrayLike
from jaxtyping import Array

from jaxbound._numerics.precision import as_float64
from jaxbound._tuning.cells.harden import proved_threshold
from jaxbound._tuning.cells.objective import Params, evaluate, start
from jaxbound._tuning.cells.search import DEFAULT_MAX_CELLS
from jaxbound._tuning.hardening import harden_best
from jaxbound._tuning.problem import Problem


def initial_params(
    w: ArrayLike, n: ArrayLike, delta: ArrayLike, max_cells: int = DEFAULT_MAX_CELLS
) -> Params:
    """Return the parameters that `jaxbound.tune` starts from."""
    free = as_float64(jnp.nan)
    return start(Problem.of(w, n, delta), max_cells, free, free)


def objective(
    params: Params, w: ArrayLike, n: ArrayLike, delta: ArrayLike, temperature: ArrayLike = 0.01
) -> Array:
    """Return the smooth stand-in for ξ that the descent minimises. It is not a bound."""
    problem = Problem.of(w, n, delta)
    whole = jnp.asarray(False)
    return evaluate(params, problem, as_float64(temperature), whole).smooth / problem.n


def harden(params: Params, w: ArrayLike, n: ArrayLike, delta: ArrayLike) -> tuple[Array, Array]:
    """Return a proved ξ for any parameters, at worst the trivial one, and the boundaries tried."""
    params, problem = jax.lax.stop_gradient((params, Problem.of(w, n, delta)))
    boundaries = evaluate(params, problem, as_float64(1.0), jnp.asarray(True)).counts
    # Hardening reads its candidates from a stack of two or more.
    stacked, estimates = jnp.stack([boundaries] * 2), jnp.array([0.0, jnp.inf])
    hardened = harden_best(proved_threshold, stacked, estimates, problem)
    return hardened.xi, hardened.candidate


def certify(boundaries: ArrayLike, w: ArrayLike, n: ArrayLike, delta: ArrayLike) -> Array:
    """Return the ξ that whole boundaries (k, cells + 1) prove, or infinity if they prove none."""
    problem = Problem.of(w, n, delta)
    return problem.radius(proved_threshold(as_float64(boundaries), problem))
