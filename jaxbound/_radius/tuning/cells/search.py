"""Descend on ϱ, ϖ and the boundaries, then harden."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array

from jaxbound._core.descent import (
    Course,
    Descent,
    Evaluation,
    Schedule,
    Stepped,
    adam,
    as_reported,
    descend,
)
from jaxbound._radius.tuning.box import BoxParams
from jaxbound._radius.tuning.cells.harden import proved_threshold
from jaxbound._radius.tuning.cells.objective import Params, evaluate, start
from jaxbound._radius.tuning.hardening import harden_best
from jaxbound._radius.tuning.problem import Problem

DEFAULT_MAX_CELLS = 12
_STEPS = 120
_OPTIMIZER = adam(0.1, _STEPS, b1=0.9, b2=0.99)
# Rounding moves N·ξ by as much as tuning does, so whole counts are tried all along the way. The
# real optimum seldom rounds best, so the last steps go back to the best and tune only its widths.
_SETTLES_AT, _INDICES = 96, np.arange(_STEPS + 1)
_SCHEDULE = Schedule(_STEPS, _STEPS, lambda at: (at % 2 == 0) | (at >= _SETTLES_AT), _SETTLES_AT)
# No whole counts attain a real step's estimate, so the history repeats the whole step before it.
_LAST_WHOLE_STEP = np.where(_INDICES < _SETTLES_AT, _INDICES // 2 * 2, _INDICES)
_HOT, _COLD = 0.02, 0.002


def default_max_cells(delta: Any) -> Any:
    """Return more cells than any symbol wants, which is about √(2·ln(2k/δ))."""
    return DEFAULT_MAX_CELLS * 2 ** np.digitize(delta, (1e-20, 1e-100))


def _prepare(row: Any, max_cells: int) -> tuple[Any, ...]:
    problem = Problem.of(row.w, row.n, row.delta)
    params = start(problem, max_cells, row.rho, row.varpi)
    return problem, row.rho, row.varpi, row.equal_cells == 1, params


def _course(given: tuple[Any, ...], max_cells: int) -> Course:
    problem, rho, varpi, equal, params = given

    def loss(params: Params, progress: Array, whole: Array) -> Evaluation:
        return evaluate(params, problem, _HOT * (_COLD / _HOT) ** progress, whole)

    def unless(is_fixed: Array, scale: float) -> Array:
        return jnp.where(is_fixed, 0.0, scale)

    box_scale = BoxParams(unless(~jnp.isnan(rho), 2.0), jnp.asarray(2.0))
    scale = Params(box_scale, unless(~jnp.isnan(varpi), 1.0), unless(equal, 1.0))
    rounded = jax.tree.map(lambda _: True, params)._replace(log_widths=False)
    shape = (problem.mean.size, max_cells + 1)
    course = descend(loss, params, scale, rounded, _OPTIMIZER, _SCHEDULE, shape)
    return course.then(lambda descent: _conclude(descent, problem, rho, varpi))


def _length(max_cells: int) -> int:
    return _STEPS + 1


# From one of `Rows` to the fields of a `CellsStage`. It tunes ϱ and ϖ where they are NaN, and the
# boundaries unless the cells are to stay equal.
search = Stepped(_prepare, _course, _length)


def _conclude(
    descent: Descent[Params], problem: Problem, rho: Array, varpi: Array
) -> dict[str, Array]:
    hardened = harden_best(proved_threshold, descent.counts, descent.estimates, problem)
    best = jax.tree.map(lambda pair: pair[hardened.winner], descent.params)
    rho, varpi = as_reported(rho, best.box.rho_logit), as_reported(varpi, best.varpi_logit)
    fields = {"rho": rho, "varpi": varpi, "boundaries": hardened.candidate}
    history = descent.history[_LAST_WHOLE_STEP] / problem.n
    return hardened.fields(descent.diverged) | fields | {"history": history}
