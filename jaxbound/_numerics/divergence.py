"""KL divergence and its per-symbol part φ, accurate near the mean and at zeros."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike

from jaxbound._limits import SUM_RANGE
from jaxbound._numerics import deviance as on_host
from jaxbound._numerics.deviance import SERIES_RANGE, SERIES_TERMS
from jaxbound._numerics.margins import LEAST_PROBABILITY
from jaxbound._numerics.precision import as_float64


def _series(a: Array, b: Array) -> tuple[Array, Array, Array]:
    """Return where a is near b, v = (a − b)/(a + b), and atanh(v) − v."""
    v = (a - b) / (a + b)
    square = v * v
    total = 1 / (2 * SERIES_TERMS + 1) * square
    for term in range(SERIES_TERMS - 1, 0, -1):
        total = (total + 1 / (2 * term + 1)) * square
    return jnp.abs(v) < SERIES_RANGE, v, v * total


@jax.jit
def log_ratio(a: Array, b: Array) -> Array:
    """Return ln(a/b) for positive a and b, to a small relative error, without overflow."""
    near, v, rest = _series(a, b)
    return jnp.where(near, 2 * (v + rest), jnp.log(a) - jnp.log(b))


def positive_or_one(value: Array) -> Array:
    """Replace what a logarithm or a division cannot take, ahead of a `where` that drops it."""
    return jnp.where(value > 0, value, 1.0)


@jax.custom_jvp
@jax.jit
def deviance(count: Array, mean: Array) -> Array:
    """Return φ(count; mean) = count·ln(count/mean) − count + mean, with 0·ln 0 = 0."""
    near, v, rest = _series(count, mean)
    gap = count - mean
    far = count * (jnp.log(count) - jnp.log(mean)) - gap
    return jnp.where(count == 0, mean, jnp.where(near, gap * v + 2 * count * rest, far))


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
    w = as_float64(weights)
    # A subnormal compares equal to 0, but its bits do not.
    live = jax.lax.bitcast_convert_type(jax.lax.stop_gradient(w), jnp.int64) > 0
    total = jnp.sum(w, axis=-1, keepdims=True)
    too_rare = live & ((w < LEAST_PROBABILITY) | (w / total < LEAST_PROBABILITY))
    floor = jnp.maximum(LEAST_PROBABILITY / jax.lax.stop_gradient(total), LEAST_PROBABILITY)
    p = jnp.where(too_rare, floor, w / total)
    in_range = (total >= SUM_RANGE[0] / 2) & (total <= 2 * SUM_RANGE[1])
    is_pmf = in_range & jnp.all(w >= 0, axis=-1, keepdims=True)
    return Normalised(jnp.where(is_pmf, p, jnp.nan), live, too_rare, total[..., 0])


def as_pmfs(*weights: ArrayLike) -> list[Array]:
    """Normalise weights on the same symbols, and broadcast their leading axes."""
    pmfs = [normalised(each).p for each in weights]
    if len({pmf.shape[-1] for pmf in pmfs}) > 1:
        raise ValueError(f"the pmfs differ in length: {[pmf.shape[-1] for pmf in pmfs]}")
    return jnp.broadcast_arrays(*pmfs)


def kl(p: ArrayLike, w: ArrayLike) -> Array:
    """Return D(p‖w) = Σ p·ln(p/w) in nats, along the last axis.

    Both arguments are normalised first, so either may be counts. The result is never
    negative, and is infinite where p has mass and w has none. Gradients are finite at zeros.

    Args:
        p: Another pmf on the same symbols, such as counts.
        w: The true pmf, as weights along the last axis. They are normalised.

    Returns:
        The divergence, with the shape of the leading axes.

    Example:
        >>> import jax, jaxbound as jb
        >>> with jax.enable_x64(True):
        ...     print(f"{jb.kl([6, 4, 0], [0.5, 0.5, 0]):.8f}")
        0.02013551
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
        >>> import jax, jaxbound as jb
        >>> with jax.enable_x64(True):
        ...     print(jb.in_sublevel_set([0.6, 0.4], [0.5, 0.5], 0.03))
        True
    """
    return kl(p, w) <= as_float64(xi)
