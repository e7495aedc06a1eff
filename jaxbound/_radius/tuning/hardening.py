"""Pick, among a search's candidates, the one that proves the least."""

from collections.abc import Callable
from typing import Any, Generic, NamedTuple, TypeVar

import jax
import jax.numpy as jnp
from jaxtyping import Array

from jaxbound._core.descent import went_astray
from jaxbound._core.status import CODES, Status
from jaxbound._radius.tuning.problem import Problem

Candidate = TypeVar("Candidate")

_NO_ESTIMATE = 1e300


class Hardened(NamedTuple, Generic[Candidate]):
    """The least radius that any candidate proves.

    Attributes:
        trivial: Whether `xi` is the trivial bound, because no candidate proves less.
        winner: The index of `candidate`.
        thresholds: What each candidate proves, or NaN if it was passed over.
    """

    xi: Array
    trivial: Array
    winner: Array
    candidate: Candidate
    thresholds: Array

    def fields(self, diverged: Array) -> dict[str, Array]:
        """Report on a search whose candidates begin with its best step and its first."""
        misled = went_astray(self.thresholds[0], self.thresholds[1])
        failed = jnp.isinf(self.thresholds[self.winner])
        status = jnp.where(failed, CODES[Status.UNPROVED], CODES[Status.OK])
        status = jnp.where(diverged | misled, CODES[Status.DIVERGED], status)
        # With nothing to tune, what the optimiser did is of no account.
        status = jnp.where(self.xi == 0, CODES[Status.OK], status)
        return {"xi": self.xi, "status": status, "trivial": self.trivial}


def harden_one(
    prove: Callable[[Candidate, Problem], Array], candidate: Candidate, problem: Problem
) -> Hardened[Candidate]:
    """Prove N·ξ for one candidate. It is stacked twice, so that it too is read from a buffer."""
    stacked = jax.tree.map(lambda leaf: jnp.stack([leaf, leaf]), candidate)
    return harden_best(prove, stacked, jnp.array([0.0, jnp.inf]), problem)


def harden_best(
    prove: Callable[[Candidate, Problem], Array],
    candidates: Candidate,
    estimates: Array,
    problem: Problem,
) -> Hardened[Candidate]:
    """Prove N·ξ for the stacked candidates, and keep the least, or the trivial bound.

    They are tried in the order of their estimates, until no estimate is below what is proved.
    """
    estimates = jnp.where(estimates < _NO_ESTIMATE, estimates, _NO_ESTIMATE)

    def untried(thresholds: Array) -> Array:
        return jnp.where(jnp.isnan(thresholds), estimates, jnp.inf)

    def promising(carry: Any) -> Array:
        thresholds, least, _, _ = carry
        return jnp.min(untried(thresholds)) < least

    def try_next(carry: Any) -> Any:
        thresholds, least, _, _ = carry
        index = jnp.argmin(untried(thresholds))
        # XLA may recompute a value, with other roundings, at each use. What a loop reads from a
        # buffer is one value, so the candidate returned is bit for bit the one that was proved.
        candidate = jax.tree.map(lambda leaf: leaf[index], candidates)
        threshold = prove(candidate, problem)
        tried = threshold, index, candidate
        kept = jax.tree.map(lambda a, b: jnp.where(threshold <= least, a, b), tried, carry[1:])
        return jnp.where(jnp.arange(estimates.size) == index, threshold, thresholds), *kept

    blank = jax.tree.map(lambda leaf: jnp.zeros_like(leaf[0]), candidates)
    start = jnp.full(estimates.size, jnp.nan), jnp.asarray(jnp.inf), jnp.asarray(0), blank
    thresholds, least, index, candidate = jax.lax.while_loop(promising, try_next, start)
    xi = problem.radius(jnp.minimum(problem.trivial, least))
    return Hardened(xi, problem.trivial <= least, index, candidate, thresholds)
