"""A divergence's terms as the kernel takes them: from above, though the means are rounded."""

import dataclasses

import jax
import jax.numpy as jnp
from jaxtyping import Array

from jaxbound._core.laws.divergences import KL, POWER, term
from jaxbound._core.numerics import margins
from jaxbound._core.numerics.divergence import deviance

# The ratio g/φ is read no nearer to r = 1 than this, where both are 0.
_LEAST_STEP = 2.0**-20
_MOST_GAIN = 1e3


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Terms:
    """The g of S = Σ g(n_y; μ_y). Only the family is compiled in.

    Attributes:
        drift: Twice a bound on the relative error of a mean.
    """

    family: str = dataclasses.field(metadata={"static": True})
    order: Array
    drift: Array

    @jax.jit
    def above(self, count: Array, mean: Array) -> Array:
        """Bound g from above, up to `LARGEST_TERM`. For KL, `Leaves.term_error` is left to add."""
        if self.family == KL:
            return deviance(count, mean)
        gap = count - mean
        g = term(self.family, self.order, count, gap, mean, jnp.log(mean), jnp)
        slope = jnp.abs(self.order - 1) * g + jnp.abs(gap) + self.drift * mean
        drift = self.drift * (slope if self.family == POWER else mean)
        return (g + drift) * (1 + 2 * margins.TERM_ERROR)

    def gain(self, least: Array, most: Array) -> Array:
        """Bound g/φ where count/mean is between these, or return infinity."""
        if self.family != POWER:
            return jnp.asarray(1.0 if self.family == KL else jnp.inf)
        least = jnp.minimum(least * (1 - self.drift), 1 - _LEAST_STEP)
        ends = jnp.stack([least, jnp.maximum(most * (1 + self.drift), 1 + _LEAST_STEP)])
        one = jnp.ones(2)
        gain = jnp.max(self.above(ends, one) / deviance(ends, one)) * (1 + margins.HARDENING_MARGIN)
        return jnp.where(gain <= _MOST_GAIN, gain, jnp.inf)
