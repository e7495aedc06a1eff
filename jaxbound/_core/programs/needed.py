"""A branch that, under `vmap`, runs only for the rows that need it.

A batched `lax.cond` runs for every row. Here those rows are gathered into tiles of one static
size, so a batch of mixed rows is one compiled program, and costs what its rows cost.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
from jax.custom_batching import custom_vmap
from jaxtyping import Array

Result = TypeVar("Result")


@custom_vmap
def most_in_tile(count: Array) -> Array:
    """Share a loop's length within a tile, so that its state needs no mask for each row."""
    return count


@most_in_tile.def_vmap
def _most_of_the_rows(size: int, batched: Any, counts: Array) -> tuple[Array, bool]:
    return jnp.max(counts), False


def where_needed(
    work: Callable[..., Result], tile: int, cost: Array, otherwise: Result, *operands: Any
) -> Result:
    """Return `work(*operands)` where `cost` is positive, and `otherwise` elsewhere.

    Rows of like cost share a tile. `work` may close over no traced value. The result is read
    from a buffer, so XLA cannot compute it twice with different roundings.
    """
    # This keeps batching from tracing `work` again.
    work = jax.jit(work)

    @custom_vmap
    def on_one_row(cost: Array, otherwise: Any, operands: Any) -> Any:
        return jax.lax.cond(cost > 0, lambda: work(*operands), lambda: otherwise)

    @custom_vmap
    def on_rows(cost: Array, results: Any, operands: Any) -> Any:
        if cost.size == 1:
            # XLA would lift the work out of a loop whose every turn reads the same row.
            found = on_one_row(*jax.tree.map(lambda leaf: leaf[0], (cost, results, operands)))
            return jax.tree.map(lambda leaf: leaf[None], found)
        size, order = min(tile, cost.size), jnp.argsort(-cost)
        needed = jnp.sum(cost > 0)

        def one_tile(index: Array, results: Any) -> Any:
            # The last tile repeats its last row.
            at = order[jnp.minimum(index * size + jnp.arange(size), needed - 1)]
            found = jax.vmap(work)(*jax.tree.map(lambda a: a[at], operands))
            at = jnp.where(index * size + jnp.arange(size) < needed, at, cost.size)
            return jax.tree.map(lambda old, new: old.at[at].set(new, mode="drop"), results, found)

        return jax.lax.fori_loop(0, -(-needed // size), one_tile, results)

    @on_one_row.def_vmap
    def on_a_batch(count: int, batched: Any, *arguments: Any) -> tuple[Any, Any]:
        found = on_rows(*_all_batched(count, batched, arguments))
        return found, jax.tree.map(lambda _: True, found)

    @on_rows.def_vmap
    def on_more_rows(count: int, batched: Any, *arguments: Any) -> tuple[Any, Any]:
        found = on_rows(*jax.tree.map(_joined, _all_batched(count, batched, arguments)))
        found = jax.tree.map(lambda leaf: leaf.reshape(count, -1, *leaf.shape[1:]), found)
        return found, jax.tree.map(lambda _: True, found)

    return on_one_row(cost, otherwise, operands)


def _all_batched(count: int, batched: Any, arguments: Any) -> Any:
    def spread(leaf: Array, is_batched: bool) -> Array:
        return leaf if is_batched else jnp.broadcast_to(leaf, (count, *jnp.shape(leaf)))

    return jax.tree.map(spread, arguments, tuple(batched))


def _joined(leaf: Array) -> Array:
    return jax.lax.collapse(leaf, 0, 2)
