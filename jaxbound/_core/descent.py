"""The optax loop that every tuned stage runs."""

import dataclasses
import math
from collections.abc import Callable
from typing import Any, Generic, NamedTuple, TypeVar

import jax
import jax.numpy as jnp
import optax
from jax.flatten_util import ravel_pytree
from jaxtyping import Array

Params = TypeVar("Params")

_WARM_UP_STEPS = 3


class Evaluation(NamedTuple):
    """What a loss reports.

    Attributes:
        estimate: N·ξ as hardening would find it, roughly. It is not a bound.
        counts: The ends of the boxes or cells, which hardening needs should this step be the best.
    """

    smooth: Array
    estimate: Array
    counts: Array


class Descent(NamedTuple, Generic[Params]):
    """What a descent leaves for hardening.

    Attributes:
        params: The best step's and the first step's, along a leading axis of 2. So are the next
            two.
        history: The estimate before each step, and after the last.
    """

    params: Params
    counts: Array
    estimates: Array
    history: Array
    diverged: Array


class Course(NamedTuple):
    """A descent that is yet to be run, in one loop or in many legs.

    Attributes:
        state: The carry and the history, before any step.
        advance: From a state, the first step to take and the first not to, to the next state.
        finish: From the last state to the result.
    """

    state: tuple[Any, Array]
    advance: Callable[[Any, Any, Any], Any]
    finish: Callable[[Any], Any]

    def then(self, conclude: Callable[[Any], Any]) -> "Course":
        return self._replace(finish=lambda state: conclude(self.finish(state)))

    def run(self) -> Any:
        return self.finish(self.advance(self.state, 0, self.state[1].size))


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Stepped:
    """A kernel that is mostly one descent, so that the runner can take it in legs.

    Attributes:
        prepare: From a row and the settings to the arrays that every leg needs.
        course: From those and the settings.
        steps: From the settings to the length of its history.
    """

    prepare: Callable[..., Any]
    course: Callable[..., Course]
    steps: Callable[..., int]

    def __call__(self, row: Any, *settings: Any) -> Any:
        return self.course(self.prepare(row, *settings), *settings).run()


class Schedule(NamedTuple):
    """When a descent does what. A step's index is 0 at the start, and `steps` after the last.

    Attributes:
        steps: It may be traced, so that problems with different numbers share a program.
        most_steps: A number that is not traced, and is no less. NaN fills the rest of the history.
        is_whole: From an index to whether counts are rounded there. They always are at 0.
        settles_at: From this index on, each step sets out from the best so far. So one that does
            not help is taken back, and as the rate decays the descent ends at its best.
    """

    steps: Any
    most_steps: int
    is_whole: Callable[[Array], Array]
    settles_at: int | None = None


def as_reported(fixed: Array, tuned_logit: Array) -> Array:
    return jnp.where(jnp.isnan(fixed), jax.nn.sigmoid(tuned_logit), fixed)


def logit(p: Array) -> Array:
    return jnp.log(p) - jnp.log1p(-p)


def went_astray(end: Array, start: Array) -> Array:
    """Say whether an N·ξ is further above its start than noise or rounding a box can put it."""
    return end > 1.25 * jnp.abs(start) + 1


def soft_and_hard_maximum(values: Array, axis: int) -> tuple[Array, Array]:
    """Return ln Σ exp, and the maximum, which must be finite and has no gradient."""
    top = jnp.max(jax.lax.stop_gradient(values), axis=axis)
    return top + jnp.log(jnp.sum(jnp.exp(values - jnp.expand_dims(top, axis)), axis=axis)), top


def adam(rate: float, steps: Any, b1: float = 0.6, b2: float = 0.5) -> optax.GradientTransformation:
    """Adam with a cosine decay, and a short memory to suit the kinks of a maximum."""

    def schedule(count: Any) -> Array:
        step = jnp.asarray(count, dtype=float)
        decay = (1 + jnp.cos(jnp.pi * step / jnp.maximum(steps, 1.0))) / 2
        return rate * decay * jnp.minimum((step + 1) / _WARM_UP_STEPS, 1.0)

    return optax.adam(schedule, b1=b1, b2=b2)


def _spread(values: Params, like: Params) -> Array:
    """Repeat one value for each array of parameters into a flat vector."""
    filled = jax.tree.map(lambda value, leaf: jnp.full(leaf.shape, value), values, like)
    return ravel_pytree(filled)[0]


def descend(
    loss: Callable[[Params, Array, Array], Evaluation],
    start: Params,
    scale: Params,
    rounded: Any,
    optimizer: optax.GradientTransformation,
    schedule: Schedule,
    counts_shape: tuple[int, ...],
) -> Course:
    """Set out to minimise `loss(params, progress, whole)`, keeping the best step with whole counts.

    The course ends in a `Descent`.

    The optimiser moves one flat vector z, with params = start + scale·z. So one learning rate
    suits every parameter, a scale of 0 holds one, and XLA has few kernels to compile.

    Where counts are rounded, the parameters that are True in `rounded` stay put.
    """
    steps, most_steps, is_whole, settles_at = schedule
    last = steps if isinstance(steps, int) else steps.astype(int)
    optimizer = optax.with_extra_args_support(optimizer)
    origin, unravel = ravel_pytree(start)
    scales, rests = _spread(scale, start), _spread(rounded, start)

    def as_params(z: Array) -> Params:
        return unravel(origin + scales * z)

    def step(index: Array, so_far: Any) -> Any:
        (z, state, kept, least), history = so_far
        progress = jnp.asarray(index, float) / jnp.maximum(steps, 1.0)
        is_first = index == 0
        whole = is_first | is_whole(index)

        def smooth(z: Array) -> tuple[Array, Evaluation]:
            now = loss(as_params(z), progress, whole)
            return now.smooth, now

        grad, now = jax.grad(smooth, has_aux=True)(z)
        extras = {"value": now.smooth, "grad": grad, "value_fn": lambda z: smooth(z)[0]}
        # optax mixes integers with floats, which a caller's strict promotion would refuse.
        with jax.numpy_dtype_promotion("standard"):
            updates, state = optimizer.update(grad, state, z, **extras)
        better = is_first | (whole & jnp.isfinite(now.estimate) & ~(now.estimate >= least))
        record = jnp.concatenate([z, now.counts.ravel()])
        kept = jnp.where(jnp.stack([better, is_first])[:, None], record[None], kept)
        if settles_at is not None:
            z = jnp.where(index >= settles_at, kept[0, : z.size], z)
        z = jnp.where(whole & rests, z, z + updates)
        least = jnp.where(better, now.estimate, least)
        return (z, state, kept, least), history.at[index].set(now.estimate)

    def advance(so_far: Any, first: Any, stop: Any) -> Any:
        stop = stop if isinstance(last, int) else jnp.minimum(stop, last + 1)
        return jax.lax.fori_loop(first, stop, step, so_far)

    def finish(so_far: Any) -> Descent[Params]:
        (_, _, kept, least), history = so_far
        diverged = ~jnp.isfinite(history[last]) | went_astray(history[last], history[0])
        params = jax.vmap(as_params)(kept[:, : origin.size])
        counts = kept[:, origin.size :].reshape(2, *counts_shape)
        return Descent(params, counts, jnp.stack([least, history[0]]), history, diverged)

    z = jnp.zeros_like(origin)
    carry = (z, optimizer.init(z), jnp.zeros((2, z.size + math.prod(counts_shape))), jnp.zeros(()))
    return Course((carry, jnp.full(most_steps + 1, jnp.nan)), advance, finish)
