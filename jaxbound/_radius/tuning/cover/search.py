"""Descend on the cover's parameters, then harden."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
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
from jaxbound._radius.tuning.cover.harden import Cover, proved_threshold
from jaxbound._radius.tuning.cover.objective import Params, as_cover, box_alone, evaluate
from jaxbound._radius.tuning.cover.start import start, step_scale
from jaxbound._radius.tuning.hardening import Hardened, harden_best
from jaxbound._radius.tuning.problem import Problem

DEFAULT_CELLS = 8
_RISKS, _CELLS_BY_RISK = (1e-5, 1e-15, 1e-50), np.array([DEFAULT_CELLS, 12, 20, 32])
_LEARNING_RATE, _MOST_STEPS = 0.04, 120
# For this part of the steps the box is real. Then it is rounded, and the cells settle into it.
_RELAXED_PART = 0.35
HOT, COLD = 0.05, 0.0015
# The fields of a `CoverStage`, and the parameters behind them.
Solution = tuple[dict[str, Array], Params]


def default_cells(delta: Any) -> Any:
    """Return enough cells for a box whose width grows as √ln(1/δ)."""
    return _CELLS_BY_RISK[np.digitize(delta, _RISKS)]


def default_steps(k: Any, few: int = _MOST_STEPS, many: int = 50) -> Any:
    """Return enough steps. With few symbols the box matters, and takes longer to settle."""
    return (jnp if isinstance(k, jax.Array) else np).where(k < 8, few, many)


def harden_params(
    params: Params, boxes: Array, estimates: Array, problem: Problem
) -> Hardened[Cover]:
    """Harden stacked parameters with their whole boxes, and then each box alone."""
    covers = jax.vmap(as_cover, (0, 0, None))(params, boxes, problem)
    alone = jax.vmap(box_alone, (0, None))(covers, problem)
    candidates, estimates = jax.tree.map(lambda *two: jnp.concat(two), (covers, estimates), alone)
    return harden_best(proved_threshold, candidates, estimates, problem)


def search(problem: Problem, rho: Array, *settings: Any) -> Solution:
    """Tune one cover. `rho` is fixed unless it is NaN, and the settings are those of `_course`."""
    return conclude(explore((problem, rho), *settings), problem, rho)


def _prepare(given: tuple[Problem, Array], cells: int, *_: Any) -> tuple[Problem, Array, Params]:
    problem, rho = given
    return problem, rho, start(problem, cells, rho)


def _course(
    given: tuple[Problem, Array, Params],
    cells: int,
    steps: int | None,
    optimizer: optax.GradientTransformation | None = None,
) -> Course:
    """With no `steps`, the problem takes its default, in a program that serves any."""
    problem, rho, params = given
    taken = default_steps(problem.k).astype(float) if steps is None else steps

    def loss(params: Params, progress: Array, whole: Array) -> Evaluation:
        return evaluate(params, problem, HOT * (COLD / HOT) ** progress, whole)

    box = jax.tree.map(lambda _: True, params.box)
    rounded = jax.tree.map(lambda _: False, params)._replace(box=box)
    scale = step_scale(params, ~jnp.isnan(rho))
    optimizer = adam(_LEARNING_RATE, taken) if optimizer is None else optimizer
    relaxed = jnp.ceil(_RELAXED_PART * taken).astype(int)
    schedule = Schedule(taken, _length(cells, steps) - 1, lambda index: index >= relaxed)
    return descend(loss, params, scale, rounded, optimizer, schedule, (2, problem.mean.size))


def _length(cells: int, steps: int | None, *_: Any) -> int:
    return (_MOST_STEPS if steps is None else steps) + 1


# From a problem and its ϱ to a `Descent`, in float32 or float64.
explore = Stepped(_prepare, _course, _length)


def conclude(descent: Descent[Params], problem: Problem, rho: Array) -> Solution:
    """Harden a descent, in float64."""
    hardened = harden_params(descent.params, descent.counts, descent.estimates, problem)
    params = jax.tree.map(lambda pair: pair[hardened.winner % 2], descent.params)
    fields = hardened.fields(descent.diverged) | hardened.candidate._asdict()
    fields["rho"] = as_reported(rho, params.box.rho_logit)
    return fields | {"history": descent.history / problem.n}, params
