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

_TILE = "tile"


def most_in_tile(count: Array) -> Array:
    """Share a loop's length within a tile, so that its state needs no mask for each row."""
    return jax.lax.pmax(count, _TILE)


def where_needed(
    work: Callable[..., Result], tile: int, cost: Array, otherwise: Result, *operands: Any
) -> Result:
    """Return `work(*operands)` where `cost` is positive, and `otherwise` elsewhere.

    Rows of like cost share a tile. `work` may close over no traced value. The result is read
    from a buffer, so XLA cannot compute it twice with different roundings.
    """

    # Batching calls `on_rows` again, and this keeps it from tracing `work` again.
    on_tile = jax.vmap(jax.jit(work), axis_name=_TILE)

    @custom_vmap
    def on_rows(cost: Array, results: Any, operands: Any) -> Any:
        if cost.size == 1:
            # XLA would lift the work out of a loop whose every turn reads the same row.
            return jax.lax.cond(cost[0] > 0, lambda: on_tile(*operands), lambda: results)
        size, order = min(tile, cost.size), jnp.argsort(-cost)
        needed = jnp.sum(cost > 0)

        def one_tile(index: Array, results: Any) -> Any:
            # The last tile repeats its last row.
            at = order[jnp.minimum(index * size + jnp.arange(size), needed - 1)]
            found = on_tile(*jax.tree.map(lambda a: a[at], operands))
            at = jnp.where(index * size + jnp.arange(size) < needed, at, cost.size)
            return jax.tree.map(lambda old, new: old.at[at].set(new, mode="drop"), results, found)

        return jax.lax.fori_loop(0, -(-needed // size), one_tile, results)

    @on_rows.def_vmap
    def on_more_rows(count: int, batched: Any, *arguments: Any) -> tuple[Any, Any]:
        def flat(leaf: Array, is_batched: bool) -> Array:
            leaf = leaf if is_batched else jnp.broadcast_to(leaf, (count, *leaf.shape))
            return leaf.reshape(count * leaf.shape[1], *leaf.shape[2:])

        found = on_rows(*jax.tree.map(flat, arguments, tuple(batched)))
        found = jax.tree.map(lambda leaf: leaf.reshape(count, -1, *leaf.shape[1:]), found)
        return found, jax.tree.map(lambda _: True, found)

    one_row = jax.tree.map(lambda leaf: jnp.asarray(leaf)[None], (cost, otherwise, operands))
    return jax.tree.map(lambda leaf: leaf[0], on_rows(*one_row))
