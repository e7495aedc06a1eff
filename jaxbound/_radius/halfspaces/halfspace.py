"""The halfspace bound and what follows from it (Tope & Morris, sections III and IV)."""

import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike

from jaxbound._core.numerics import margins
from jaxbound._core.numerics.divergence import as_pmfs, kl, log_ratio, normalised, positive_or_one
from jaxbound._core.numerics.masks import refuse_unlike_labels
from jaxbound._core.programs.any_precision import Kernel


def pythagorean_gap(p: ArrayLike, w_star: ArrayLike, w: ArrayLike) -> Array:
    """Return D(p‖w*) + D(w*‖w) − D(p‖w), the slack in Tope & Morris's eq. 20.

    It is linear in p, and is at least 0 exactly where p lies in the halfspace Λ(w*, w).

    Args:
        p: Another pmf on the same symbols, such as counts.
        w_star: The pmf at which the halfspace touches its sublevel set.
        w: The true pmf, as weights along the last axis. They are normalised.

    Returns:
        The gap in nats, for each row.

    Example:
        >>> import jaxbound as jb
        >>> print(f"{jb.pythagorean_gap([0.5, 0.5], [0.8, 0.2], [0.5, 0.5]):.5f}")
        0.41589
    """
    p, w_star, w = as_pmfs(p, w_star, w)
    slope = log_ratio(positive_or_one(w_star), positive_or_one(w))
    gap = jnp.sum(jnp.where((w_star > 0) & (w > 0), (w_star - p) * slope, 0.0), axis=-1)
    infinite = jnp.where(w > 0, (w_star == 0) & (p > 0), w_star > 0)
    gap = jnp.where(jnp.any(infinite, axis=-1), jnp.inf, gap)
    return jnp.where(jnp.isnan(p + w_star + w)[..., 0], jnp.nan, gap)


def in_halfspace(p: ArrayLike, w_star: ArrayLike, w: ArrayLike) -> Array:
    """Say whether p is in Λ(w*, w) = {p: Σ p·ln(w*/w) ≤ D(w*‖w)} (Tope & Morris, eq. 4).

    Args:
        p: Another pmf on the same symbols, such as counts.
        w_star: The pmf at which the halfspace touches its sublevel set.
        w: The true pmf, as weights along the last axis. They are normalised.

    Returns:
        True or False for each row.

    Example:
        >>> import jaxbound as jb
        >>> print(jb.in_halfspace([0.9, 0.1], [0.8, 0.2], [0.5, 0.5]))
        False
    """
    return pythagorean_gap(p, w_star, w) >= 0


def _union_bound(w_star: Array, w: Array, n: Array, of_every_type: bool) -> Array:
    """Return min(1, count·exp(−N·D(w*‖w))), rounded up, for a count of 1 or of (N + 1)^k."""
    k = jnp.sum(normalised(w).live).astype(n.dtype)
    log_count = k * jnp.log(n + 1) if of_every_type else 0.0
    divergence = kl(w_star, w)
    finite = ~jnp.isinf(divergence)
    moves = jnp.abs(jnp.subtract(*as_pmfs(w_star, w)))
    # Normalising moves each probability by up to k roundings.
    error = 2 * (moves.shape[-1] + 2) * margins.NORMALISING_ERROR
    drift = jax.lax.stop_gradient(jnp.sum(moves, axis=-1)) * error
    least = jnp.where(finite, divergence, 0.0) * (1 - margins.TERM_ERROR) - drift
    exponent = log_count * (1 + margins.TERM_ERROR) - n * least + margins.TERM_ERROR
    # The floor keeps a far tail from being flushed to 0.
    return jnp.where(finite, jnp.exp(jnp.clip(exponent, -708.0, 0.0)), 0.0)


def _bound(w_star: ArrayLike, w: ArrayLike, n: ArrayLike, of_every_type: bool) -> Array:
    refuse_unlike_labels(w_star, w)
    return Kernel(_union_bound, (of_every_type,), (1, 1, 0), is_bound=True)(w_star, w, n)


def halfspace_bound(w_star: ArrayLike, w: ArrayLike, n: ArrayLike) -> Array:
    """Bound P{ŵ ∉ Λ(w*, w)} by exp(−N·D(w*‖w)), for n i.i.d. draws from w.

    This is Theorem III.1 of Tope & Morris.

    Args:
        w_star: The pmf at which the halfspace touches its sublevel set.
        w: The true pmf, as weights along the last axis. They are normalised.
        n: The number of draws.

    Returns:
        The probability, rounded up.

    Example:
        >>> import jaxbound as jb
        >>> print(f"{jb.halfspace_bound([0.8, 0.2], [0.5, 0.5], 10):.6f}")
        0.145519
    """
    return _bound(w_star, w, n, of_every_type=False)


def sanov_bound(w_star: ArrayLike, w: ArrayLike, n: ArrayLike) -> Array:
    """Bound P{ŵ in a region} by (N+1)^k·exp(−N·D(w*‖w)), for n i.i.d. draws from w.

    w* must minimise D(·‖w) over that region, which need not be convex. This is Theorem IV.1
    of Tope & Morris.

    Args:
        w_star: The pmf of the region that is nearest to w.
        w: The true pmf, as weights along the last axis. They are normalised.
        n: The number of draws.

    Returns:
        The probability, rounded up, and at most 1.

    Example:
        >>> import jaxbound as jb
        >>> print(f"{jb.sanov_bound([0.8, 0.2], [0.5, 0.5], 100):.4g}")
        4.344e-05
    """
    return _bound(w_star, w, n, of_every_type=True)
