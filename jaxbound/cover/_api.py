"""The cover's pieces, for one problem (w, n, delta), for callers who run their own loop."""

import jax
import jax.numpy as jnp
from jax.typing import ArrayLike
from jaxtyping import Array

from jaxbound._numerics.precision import as_float64
from jaxbound._tuning.box import place_box
from jaxbound._tuning.cover.harden import Cover, proved_threshold
from jaxbound._tuning.cover.objective import Params, evaluate
from jaxbound._tuning.cover.search import DEFAULT_CELLS, harden_params
from jaxbound._tuning.cover.start import start
from jaxbound._tuning.problem import Problem


def initial_params(
    w: ArrayLike, n: ArrayLike, delta: ArrayLike, num_cells: int = DEFAULT_CELLS
) -> Params:
    """Return the parameters that `jaxbound.tune` starts from."""
    return start(Problem.of(w, n, delta), num_cells, as_float64(jnp.nan))


def objective(
    params: Params, w: ArrayLike, n: ArrayLike, delta: ArrayLike, temperature: ArrayLike = 0.01
) -> Array:
    """Return the smooth stand-in for ξ that the descent minimises. It is not a bound."""
    problem = Problem.of(w, n, delta)
    whole = jnp.asarray(False)
    return evaluate(params, problem, as_float64(temperature), whole).smooth / problem.n


def harden(params: Params, w: ArrayLike, n: ArrayLike, delta: ArrayLike) -> tuple[Array, Cover]:
    """Return a proved ξ for any parameters, at worst the trivial one, and the cover tried."""
    params, problem = jax.lax.stop_gradient((params, Problem.of(w, n, delta)))
    box = jnp.stack(place_box(params.box, problem, jnp.asarray(True))[0])
    stacked = jax.tree.map(lambda leaf: leaf[None], params)
    hardened = harden_params(stacked, box[None], jnp.zeros(1), problem)
    return hardened.xi, hardened.candidate


def certify(cover: Cover, w: ArrayLike, n: ArrayLike, delta: ArrayLike) -> Array:
    """Return the ξ that a cover proves, or infinity if it fails a premise of the theorem."""
    problem = Problem.of(w, n, delta)
    return problem.radius(proved_threshold(Cover(*map(as_float64, cover)), problem))
