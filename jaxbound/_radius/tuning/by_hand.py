"""The kernels behind a descent of the user's own, which `cells` and `cover` share."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike

from jaxbound._core.errors import InputError
from jaxbound._core.numerics.margins import SHARE_MARGIN
from jaxbound._core.numerics.precision import require_shape
from jaxbound._core.programs.any_precision import Kernel
from jaxbound._radius.tuning.box import place_box
from jaxbound._radius.tuning.cells import harden as cells_harden
from jaxbound._radius.tuning.cells import objective as cells
from jaxbound._radius.tuning.cover import harden as cover_harden
from jaxbound._radius.tuning.cover import objective as cover
from jaxbound._radius.tuning.cover import start as cover_start
from jaxbound._radius.tuning.cover.harden import Cover
from jaxbound._radius.tuning.cover.search import harden_params
from jaxbound._radius.tuning.hardening import Hardened, harden_one
from jaxbound._radius.tuning.problem import Problem

Params = cells.Params | cover.Params


def cells_at_the_start(w: Array, n: Array, delta: Array, max_cells: int) -> cells.Params:
    free = jnp.asarray(jnp.nan)
    return cells.start(Problem.of(w, n, delta), max_cells, free, free)


def cover_at_the_start(w: Array, n: Array, delta: Array, num_cells: int) -> cover.Params:
    return cover_start.start(Problem.of(w, n, delta), num_cells, jnp.asarray(jnp.nan))


def objective(params: Params, *given: ArrayLike) -> Array:
    """The others are w, n, δ, the temperature, and whether counts are whole."""
    return Kernel(_objective)(params, *given)


def _objective(
    params: Params, w: Array, n: Array, delta: Array, heat: Array, whole: Array
) -> Array:
    problem = Problem.of(w, n, delta)
    _require_fit(params, w.size)
    evaluate: Any = cells.evaluate if isinstance(params, cells.Params) else cover.evaluate
    return evaluate(params, problem, heat, whole != 0).smooth / n


def harden(params: Params, w: ArrayLike, n: ArrayLike, delta: ArrayLike) -> tuple[Array, Any]:
    return Kernel(_radius_and_evidence, is_bound=True, has_slopes=False)(params, w, n, delta)


def _radius_and_evidence(*given: Any) -> tuple[Array, Any]:
    xi, _, evidence = proof(*given)
    return xi, evidence


def proof(params: Params | Cover, w: Array, n: Array, delta: Array) -> tuple[Array, Array, Any]:
    """Return ξ, whether it is trivial, and the `Cover` or the boundaries that were rounded to."""
    problem, whole = Problem.of(w, n, delta), jnp.asarray(True)
    found: Hardened[Any]
    if isinstance(params, Cover):
        # The checker sums the shares exactly, and a file cannot hold the NaN of an unused row.
        lowered = params._replace(shares=params.shares * (1 - SHARE_MARGIN))
        found = harden_one(cover_harden.proved_threshold, lowered, problem)
        return found.xi, found.trivial, cover.masked(found.candidate, problem)
    _require_fit(params, w.size)
    if isinstance(params, cells.Params):
        boundaries = cells.evaluate(params, problem, jnp.ones(()), whole).counts
        found = harden_one(cells_harden.proved_threshold, boundaries, problem)
    else:
        box = jnp.stack(place_box(params.box, problem, whole)[0])
        stacked = jax.tree.map(lambda leaf: leaf[None], params)
        found = harden_params(stacked, box[None], jnp.zeros(1), problem)
    return found.xi, found.trivial, found.candidate


def radius(evidence: Any, w: ArrayLike, n: ArrayLike, delta: ArrayLike) -> Array:
    """Return what a `Cover` or boundaries prove as they stand, which may be infinite."""
    return Kernel(_radius, is_bound=True)(evidence, w, n, delta)


def _radius(evidence: Any, w: Array, n: Array, delta: Array) -> Array:
    is_cover, problem = isinstance(evidence, Cover), Problem.of(w, n, delta)
    prove: Callable[..., Array] = (cover_harden if is_cover else cells_harden).proved_threshold
    return problem.radius(prove(evidence, problem))


def _require_fit(params: Params, k: int) -> None:
    """Parameters for another alphabet could otherwise broadcast."""
    require_shape("rho_logit", params.box.rho_logit, ())
    if (symbols := params.box.side_logits.shape[1:]) != (k,):
        raise InputError(f"w must have the shape {symbols} for these parameters, not ({k},)")
    require_shape("side_logits", params.box.side_logits, (2, k))
    table = (*params[-1].shape[:1], k)
    for name, value in zip(params._fields[1:], params[1:], strict=True):
        require_shape(name, value, () if name in ("varpi_logit", "log_lam", "tilt") else table)
