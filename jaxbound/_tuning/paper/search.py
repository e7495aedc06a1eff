"""Gradient descent on ϱ and ϖ in the paper's own expression."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array

from jaxbound._status import CODES, Status
from jaxbound._tuning.descent import Evaluation, adam, descend, logit
from jaxbound._tuning.paper.theorem import G0, xi
from jaxbound._tuning.problem import Problem

_STEPS = 150
_OPTIMIZER = adam(0.4, _STEPS)
_EVERY_STEP = np.ones(_STEPS + 1, dtype=bool)


class PaperSolution(NamedTuple):
    xi: Array
    status: Array
    rho: Array
    varpi: Array
    history: Array


def search(problem: Problem, rho: Array, varpi: Array, tuned: bool) -> PaperSolution:
    """Return eq. 59, or that expression minimised from there over whichever parameter is NaN."""
    k, n, delta = problem.k, problem.n, problem.delta

    def solution(values: Array, history: Array) -> PaperSolution:
        rho, varpi = values
        radius = xi(k, n, delta, rho, varpi)
        status = jnp.where(jnp.isfinite(radius), CODES[Status.OK], CODES[Status.OUTSIDE_DOMAIN])
        return PaperSolution(radius, status, rho, varpi, history)

    def loss(logits: Array, progress: Array, whole: Array) -> Evaluation:
        t = n * xi(k, n, delta, *jax.nn.sigmoid(logits))
        return Evaluation(t, t, jnp.zeros(0))

    printed = jnp.stack([0.5, 1 / (G0 * k)])
    if not tuned:
        return solution(printed, jnp.zeros(0))
    given = jnp.stack([rho, varpi])
    free = jnp.isnan(given)
    start = logit(jnp.where(free, printed, given))
    descent = descend(loss, start, free.astype(start.dtype), False, _OPTIMIZER, _EVERY_STEP, (0,))
    return solution(jnp.where(free, jax.nn.sigmoid(descent.params[0]), given), descent.history / n)
