"""Minimise convex functions of one number, which may have kinks, from values and slopes."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array

_MOST_PROBES = 40


class Probe(NamedTuple):
    """A function at x. `spent` is any number that is wanted at the minimum."""

    x: Array
    value: Array
    slope: Array
    spent: Array
    tolerance: Array


class _State(NamedTuple):
    steps: Array
    x: Array
    done: Array
    left: Probe
    right: Probe
    least: Array
    kept: Any


def choose(flag: Array, new: Any, old: Any) -> Any:
    """Select between two pytrees, along the leading axes of their leaves."""

    def one(a: Array, b: Array) -> Array:
        return jnp.where(flag.reshape(flag.shape + (1,) * (a.ndim - flag.ndim)), a, b)

    return jax.tree.map(one, new, old)


def minimise(
    probe: Callable[[Array, Any], tuple[Probe, Any]],
    outward: Callable[[Probe, Array], Array],
    start: Array,
    kept: Any,
    floor: float = -jnp.inf,
) -> tuple[Array, Array, Any]:
    """Return each function's least value, its `spent` there, and what its best probe kept.

    Args:
        probe: Evaluates at x, given what the best probe so far kept.
        outward: The next x, from a probe and the steps taken, until the minimum is enclosed.
        floor: The least x.
    """

    def step(state: _State) -> _State:
        new, kept = probe(state.x, state.kept)
        left = choose(new.slope < 0, new, state.left)
        right = choose(new.slope < 0, state.right, new)
        better = (new.value < state.least) | (state.steps == 0)
        least, kept = choose(better, (new.value, kept), (state.least, state.kept))

        # Where the tangents cross is right at a kink, and the secant where it is smooth.
        width, turn = right.x - left.x, right.slope - left.slope
        crossing = (left.value - right.value + right.slope * width) / turn
        secant = -left.slope * width / turn
        inside = jnp.where(state.steps % 2 == 1, secant, crossing)
        inside = jnp.clip(inside, width / 1024, width * (1023 / 1024))
        enclosed = jnp.isfinite(width)
        x = jnp.where(enclosed, left.x + inside, outward(new, state.steps))

        to_floor = jnp.where(new.slope > 0, new.slope * (new.x - floor), jnp.inf)
        gap = jnp.where(enclosed, least - left.value - left.slope * crossing, to_floor)
        done = state.done | ~(gap > new.tolerance) | (new.slope == 0) | ~jnp.isfinite(x)
        return _State(state.steps + 1, jnp.where(done, state.x, x), done, left, right, least, kept)

    zero = jnp.zeros_like(start)
    left, right = (Probe(zero + end, zero, zero, zero, zero) for end in (-jnp.inf, jnp.inf))
    first = _State(jnp.zeros(()), start, zero > 0, left, right, zero + jnp.inf, kept)
    last = jax.lax.while_loop(lambda s: (s.steps < _MOST_PROBES) & ~s.done.all(), step, first)
    left, right = last.left, last.right
    # At a kink, only the mixture of the two sides has no slope.
    share = jnp.where(jnp.isfinite(right.x), 1.0, 0.0)
    share = jnp.where(
        jnp.isfinite(right.x - left.x), left.slope / (left.slope - right.slope), share
    )
    return last.least, left.spent + share * (right.spent - left.spent), last.kept
