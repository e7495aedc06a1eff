"""The cover's search in float32, between two steps in float64. Only the last is trusted."""

import math
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array

from jaxbound._core.descent import Descent
from jaxbound._core.numerics import Flags, Floats
from jaxbound._radius.tuning.cover import search
from jaxbound._radius.tuning.problem import Problem

# Rarer symbols are searched as if they had this probability.
_RAREST = 1e-28
_RHO_RANGE = (1e-30, 1 - 1e-6)


def suits(w: Floats, n: Floats, delta: Floats, rho: Floats) -> Flags:
    """Say where float32's range costs no tightness: where a raised symbol still never occurs."""
    least = _RAREST * w.sum(axis=1, keepdims=True)
    raised = np.sum((w > 0) & (w < least), axis=1)
    extreme = (rho < _RHO_RANGE[0]) | (rho > _RHO_RANGE[1])
    return (raised * n * _RAREST <= 1e-4 * delta) & ~extreme


def describe(problem: Problem, rho: Array) -> tuple[Any, Any]:
    """Return the problem and ϱ as they are, and as the search sees them."""
    least = _RAREST * problem.n
    raised = problem._replace(
        mean=jnp.maximum(problem.mean, least),
        rest=jnp.maximum(problem.rest, least),
        offset=jnp.where(problem.mean < least, least, problem.offset),
        delta=jnp.maximum(problem.delta, math.ldexp(1, -120)),
    )
    return (problem, rho), _cast((raised, rho), jnp.float32)


# With x64 off, as it must be for this, nothing is float64.
explore = search.explore


def conclude(row: tuple[Descent[Any], tuple[Problem, Array]]) -> tuple[Array, Array]:
    descent, wide = row
    fields, _ = search.conclude(_cast(descent, jnp.float64), *wide)
    return fields["xi"], fields["status"]


def _cast(tree: Any, dtype: Any) -> Any:
    return jax.tree.map(lambda leaf: leaf if leaf.dtype == bool else leaf.astype(dtype), tree)
