"""One row's test as the kernel takes it, and a plan for it."""

import dataclasses
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from jaxbound._core.laws.cells import Cells
from jaxbound._core.numerics.divergence import deviance


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Null:
    """A law whose commonest symbol is first, and a statistic. Only the family is compiled in."""

    cells: Cells
    family: str = dataclasses.field(metadata={"static": True})
    order: Array

    def term(self, count: Array) -> Array:
        return self.cells.term(self.family, self.order, count, jnp)

    def rounding(self, value: Array) -> Array:
        return self.cells.rounding(self.family, self.order, value)

    def indexed(self, index: object) -> "Null":
        """Index the symbols' axis of every field."""
        spread = jax.tree.map(lambda a: jnp.broadcast_to(a, self.cells.mean.shape), self.cells)
        return dataclasses.replace(self, cells=spread.indexed(index))

    def log_beyond(self, counts: Float[Array, "2 k"]) -> Float[Array, "2 k"]:
        """Bound ln P{n_y ≤ counts[0]} and ln P{n_y ≥ counts[1]}, but for the rounding of φ.

        This is Chernoff's bound for a binomial of `most` trials, with the mean moved to be safe.
        """
        trials, side = self.cells.most[None], jnp.array([[-1.0], [1.0]])
        mean = self.cells.mean[None] * (1 + side * 2 * self.cells.drift[None])
        held = jnp.clip(counts, 0.0, trials)
        rate = deviance(held, mean) + deviance(trials - held, trials - mean)
        is_beyond = (side * (counts - mean) > 0) & (mean > 0) & (mean < trials)
        return jnp.where(held == counts, jnp.where(is_beyond, -rate, 0.0), -jnp.inf)


class Plan(NamedTuple):
    """Any values are safe to prove from.

    Attributes:
        lo, hi: The box.
        cap: Where each term is cut.
        length, frequencies, period: M, J and T.
        lam, beta: The tilt exp(λ·S + β·count).
        far_lam, far_beta: A steeper one, which bounds the aliases above t.
        gamma: The further tilt on the counts that bounds what wraps round.
    """

    lo: Float[Array, " k"]
    hi: Float[Array, " k"]
    cap: Float[Array, ""]
    length: Int[Array, ""]
    is_narrow: Bool[Array, ""]
    frequencies: Int[Array, ""]
    period: Float[Array, ""]
    lam: Float[Array, ""]
    beta: Float[Array, ""]
    far_lam: Float[Array, ""]
    far_beta: Float[Array, ""]
    gamma: Float[Array, ""]
