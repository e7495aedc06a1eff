"""KL divergence and its per-symbol part φ, accurate near the mean and at zeros."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike

from jaxbound._core.limits import SUM_RANGE
from jaxbound._core.numerics import deviance as on_host
from jaxbound._core.numerics.elementary import bits
from jaxbound._core.numerics.forks import require_own_jax
from jaxbound._core.numerics.margins import LEAST_PROBABILITY
from jaxbound._core.numerics.masks import refuse_masked, refuse_unlike_labels
from jaxbound._core.numerics.precision import as_float64

# For each precision: the least probability that is kept, and the range of the sum of the weights.
_RANGES = {"float64": (LEAST_PROBABILITY, SUM_RANGE), "float32": (2.0**-126, (1e-20, 1e37))}


def as_default_float(value: ArrayLike) -> Array:
    """Convert to float64 if that is on, and to float32 if not."""
    require_own_jax()
    refuse_masked(value, "an argument")
    return as_float64(value) if jax.enable_x64.value else jnp.asarray(value, jnp.float32)


@jax.jit
def log_ratio(a: Array, b: Array) -> Array:
    """Return ln(a/b) for positive a and b, to a small relative error, without overflow."""
    near, v, rest = on_host.near_ratio(a - b, a + b, jnp)
    return jnp.where(near, 2 * (v + rest), jnp.log(a) - jnp.log(b))


def positive_or_one(value: Array) -> Array:
    """Replace what a logarithm or a division cannot take, ahead of a `where` that drops it."""
    return jnp.where(value > 0, value, 1.0)


@jax.custom_jvp
@jax.jit
def deviance(count: Array, mean: Array) -> Array:
    """Return φ(count; mean) = count·ln(count/mean) − count + mean, with 0·ln 0 = 0."""
    return jnp.where(
        count == 0, mean, on_host.deviance(count, count - mean, mean, jnp.log(mean), jnp)
    )


@deviance.defjvp
def _deviance_jvp(
    primals: tuple[Array, Array], tangents: tuple[Array, Array]
) -> tuple[Array, Array]:
    count, mean = primals
    safe_mean = positive_or_one(mean)
    # The slope in a count of 0 is −∞. Calling it 0 keeps gradients finite.
    by_count = jnp.where(count > 0, log_ratio(positive_or_one(count), safe_mean), 0.0)
    by_mean = jnp.where(count > 0, (mean - count) / safe_mean, 1.0)
    return deviance(count, mean), by_count * tangents[0] + by_mean * tangents[1]


@jax.jit
def log_r(count: Array) -> Array:
    """Return ln(n!·e^n/n^n) for whole n ≥ 0."""
    return on_host.log_r(count, jnp)


class Normalised(NamedTuple):
    """The pmf that weights stand for, along the last axis.

    Attributes:
        p: w/Σw, with too rare symbols raised to a floor. It is NaN for weights that are no pmf.
    """

    p: Array
    live: Array
    too_rare: Array
    total: Array


def normalised(weights: ArrayLike) -> Normalised:
    """Normalise weights, without letting a rare symbol become an impossible one."""
    w = as_default_float(weights)
    least, sums = _RANGES[w.dtype.name]
    # A subnormal compares equal to 0, but its bits do not.
    live = bits(jax.lax.stop_gradient(w)) > 0
    total = jnp.sum(w, axis=-1, keepdims=True)
    too_rare = live & ((w < least) | (w / total < least))
    floor = jnp.maximum(least / jax.lax.stop_gradient(total), least)
    p = jnp.where(too_rare, floor, w / total)
    in_range = (total >= sums[0] / 2) & (total <= 2 * sums[1])
    is_pmf = in_range & jnp.all(w >= 0, axis=-1, keepdims=True)
    return Normalised(jnp.where(is_pmf, p, jnp.nan), live, too_rare, total[..., 0])


def as_pmfs(*weights: ArrayLike) -> list[Array]:
    """Normalise weights on the same symbols, and broadcast their leading axes."""
    refuse_unlike_labels(*weights)
    pmfs = [normalised(each).p for each in weights]
    if len({pmf.shape[-1] for pmf in pmfs}) > 1:
        raise ValueError(f"the pmfs differ in length: {[pmf.shape[-1] for pmf in pmfs]}")
    return jnp.broadcast_arrays(*pmfs)


def kl(p: ArrayLike, w: ArrayLike) -> Array:
    """Return D(p‖w) = Σ p·ln(p/w) in nats, along the last axis.

    Both arguments are normalised first, so either may be counts. The result is never
    negative, and is infinite where p has mass and w has none. Gradients are finite at zeros.
    It is in float64 if that is on, and otherwise in float32.

    Args:
        p: Another pmf on the same symbols, such as counts.
        w: The true pmf, as weights along the last axis. They are normalised.

    Returns:
        The divergence, with the shape of the leading axes.

    Example:
        >>> import jaxbound as jb
        >>> print(f"{jb.kl([6, 4, 0], [0.5, 0.5, 0]):.5f}")
        0.02014
    """
    return jnp.sum(deviance(*as_pmfs(p, w)), axis=-1)


def in_sublevel_set(p: ArrayLike, w: ArrayLike, xi: ArrayLike) -> Array:
    """Say whether D(p‖w) ≤ ξ, which is membership of Γ_ξ(w) (Tope & Morris, eq. 3).

    Args:
        p: Another pmf on the same symbols, such as counts.
        w: The true pmf, as weights along the last axis. They are normalised.
        xi: The radius, in nats.

    Returns:
        True or False for each row.

    Example:
        >>> import jaxbound as jb
        >>> print(jb.in_sublevel_set([0.6, 0.4], [0.5, 0.5], 0.03))
        True
    """
    return kl(p, w) <= as_default_float(xi)
