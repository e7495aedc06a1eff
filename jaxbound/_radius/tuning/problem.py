"""One problem (w, N, δ), in the form that the kernels share."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Bool, Float

from jaxbound._core.limits import MAX_DRAWS, MAX_SYMBOLS, MIN_DELTA
from jaxbound._core.numerics import divergence, margins, precision

_LOG_SMALLEST_FLOAT = -744.45


class Problem(NamedTuple):
    """A pmf, a number of draws and a risk. Build one with `Problem.of`.

    Attributes:
        k: The number of live symbols.
        live: Whether w_y > 0. Other symbols hold harmless stand-ins, and sums leave them out.
        too_rare: Whether `mean` is only an upper bound, as w_y is too small to compute with.
        mean: μ_y = N·w_y/Σw.
        rest: N − μ_y, summed from the other symbols so that it stays accurate when w_y is near 1.
        origin: The count nearest μ_y. A search counts from here, so that float32 will do at any N.
        offset: μ_y − origin.
        headroom: N − origin.
        mean_error: A bound on the relative rounding error of `mean` and `rest`.
        trivial: The N·ξ that needs no cover: N·ln(1/min w) rounded up, or 0 when δ = 1.
    """

    k: Float[Array, ""]
    n: Float[Array, ""]
    delta: Float[Array, ""]
    log_delta: Float[Array, ""]
    live: Bool[Array, " k"]
    too_rare: Bool[Array, " k"]
    mean: Float[Array, " k"]
    rest: Float[Array, " k"]
    origin: Float[Array, " k"]
    offset: Float[Array, " k"]
    headroom: Float[Array, " k"]
    mean_error: Float[Array, ""]
    trivial: Float[Array, ""]
    well_posed: Bool[Array, ""]

    @staticmethod
    def of(w: ArrayLike, n: ArrayLike, delta: ArrayLike) -> "Problem":
        """Describe n draws from the pmf w/Σw at the risk delta."""
        w, n, delta = precision.as_float64(w), precision.as_float64(n), precision.as_float64(delta)
        precision.require_shape("w", w, w.shape[-1:] or (1,))
        precision.require_shape("n", n, ())
        precision.require_shape("delta", delta, ())
        return _describe(w, n, delta)

    def total(self, per_symbol: Array) -> Array:
        """Sum over the live symbols."""
        return jnp.sum(jnp.where(self.live, per_symbol, 0.0))

    def chance_of_a_zero(self) -> Array:
        """Return about how likely some count is to be 0. No proof uses it."""
        share = jnp.minimum(self.mean / self.n, 1 - 1e-16)
        log_seen = jnp.log1p(-jnp.exp(jnp.minimum(self.n * jnp.log1p(-share), -1e-15)))
        return -jnp.expm1(self.total(log_seen))

    def radius(self, threshold: Array) -> Array:
        """Turn t into ξ = t/N, rounded up. A problem outside the limits gives NaN."""
        return jnp.where(self.well_posed, precision.round_up(threshold / self.n), jnp.nan)


@jax.jit
def _describe(w: Array, n: Array, delta: Array) -> Problem:
    p, live, too_rare, total = divergence.normalised(w)
    largest = jnp.arange(w.size) == jnp.argmax(p)
    others = jnp.where(largest, jnp.sum(jnp.where(largest, 0.0, p)), 1 - p)
    count = jnp.sum(live).astype(w.dtype)
    mean_error = (count + 8) * margins.NORMALISING_ERROR

    log_rarest = jnp.log(jnp.min(jnp.where(live, p, 1.0)))
    log_rarest = jnp.where(jnp.any(too_rare), _LOG_SMALLEST_FLOAT - jnp.log(total), log_rarest)
    trivial = precision.round_up(n * (margins.HARDENING_MARGIN - log_rarest))
    mean = n * jnp.where(live, p, 0.5)
    origin = jnp.round(mean)
    return Problem(
        k=count,
        n=n,
        delta=delta,
        log_delta=jnp.log(delta),
        live=live,
        too_rare=too_rare,
        mean=mean,
        rest=n * jnp.where(live & (count > 1), others, 0.5),
        origin=origin,
        offset=mean - origin,
        headroom=n - origin,
        mean_error=mean_error,
        trivial=jnp.where((count == 1) | (delta == 1), 0.0, trivial),
        well_posed=_well_posed(p, n, delta),
    )


def _well_posed(p: Array, n: Array, delta: Array) -> Array:
    """The host's checks again, for traced callers, who get NaN in place of an error."""
    pmf = ~jnp.isnan(p[0]) & (p.size <= MAX_SYMBOLS)
    draws = (n >= 1) & (n <= MAX_DRAWS) & (n == jnp.floor(n))
    return pmf & draws & (delta >= MIN_DELTA) & (delta <= 1)
