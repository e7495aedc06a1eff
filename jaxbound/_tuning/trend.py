"""Smooth estimates of N·ξ, whose slopes are the radii's gradients. None of them is a bound.

The truth is a sawtooth in w and N, and so is every proved radius. These follow its trend.
"""

import math
from collections.abc import Callable

import jax
import jax.numpy as jnp
from jax.scipy.special import ndtri
from jaxtyping import Array

from jaxbound._numerics.divergence import deviance
from jaxbound._numerics.rough import rough_deviance
from jaxbound._tuning import saddle
from jaxbound._tuning.problem import Problem

Trend = Callable[[Problem], Array]
_Score = Callable[[saddle.Tilted, saddle.Tilted], Array]

_POINTS, _NEWTON_STEPS, _MOST_LAM = 192, 40, 8.0
# Below this mean every count is summed. Above it the sum is as good as an integral.
_LARGE_MEAN = 48.0


def _points(problem: Problem) -> saddle.Points:
    """The points move with a large mean, since at fixed ones the ends would add noise."""
    mean, index = problem.mean[:, None], jnp.arange(float(_POINTS))[None]
    # Counts that are far too unlikely to matter fade out, which lets λ pass 1. A large mean keeps
    # λ below 1, and its tilted counts reach further.
    levels = 1.5 + 8 * mean / (mean + 200)
    fading = jax.lax.stop_gradient(12 - levels * problem.log_delta + jnp.log(problem.k))
    root, reach = jnp.sqrt(jnp.maximum(mean, _LARGE_MEAN)), jnp.sqrt(1.7 * fading)
    below = jnp.minimum(reach, root)
    step = (reach + below) / _POINTS
    x = step * (index + 0.5) - below
    is_large = mean >= _LARGE_MEAN
    gaps = jnp.where(is_large, x * (2 * root + x), index - mean)
    log_weights = jnp.where(is_large, jnp.log(2 * step * (root + x)), 0.0)
    counts = jnp.where(is_large, (root + x) ** 2, index)
    phi = jnp.where(is_large, rough_deviance(gaps, mean), deviance(counts, mean))
    log_weights -= jnp.minimum(phi / fading, 4.0) ** 8
    return saddle.Points.of(counts, gaps, phi, log_weights, problem.live)


def chernoff(problem: Problem) -> Array:
    """Return the cover's limit, with endless cells and no box."""
    return _quantile(problem, _signed_root, jnp.sqrt(1e-6 - 2 * problem.log_delta))


def truth(problem: Problem) -> Array:
    """Return the quantile of S by Skovgaard's formula, for Poisson counts given their sum."""
    return _quantile(problem, _normal_score, -ndtri(jnp.minimum(problem.delta, 1 - 1e-9)))


def _signed_root(now: saddle.Tilted, base: saddle.Tilted) -> Array:
    """Return the z for which Chernoff's bound at `now.mean` is exp(−z²/2)."""
    return jnp.where(now.lam < 0, -1.0, 1.0) * jnp.sqrt(jnp.maximum(2 * now.rate(base), 1e-20))


def _normal_score(now: saddle.Tilted, base: saddle.Tilted) -> Array:
    """Return the z with P{S > now.mean} ≈ 1 − Φ(z). At λ = 0 it is 0/0, and is taken as 0."""
    scaled = now.lam * jnp.sqrt(now.variance * now.sum_variance / base.sum_variance)
    root, is_tiny = _signed_root(now, base), jnp.abs(scaled) < 1e-4
    return jnp.where(is_tiny, scaled, root + jnp.log(jnp.where(is_tiny, 1.0, scaled / root)) / root)


def _quantile(problem: Problem, score: _Score, target: Array) -> Array:
    """Return the tilted mean of S at which the score is `target`, and the sum's mean is N."""
    points = _points(problem)
    given = points, saddle.tilted(points, jnp.zeros(()), jnp.zeros(())), target
    held = jax.lax.stop_gradient(given)

    def newton(_: int, now: saddle.Tilted) -> saddle.Tilted:
        miss = jnp.where(now.lam == 0, 0.5, held[2] - score(now, held[1]))
        slope = jnp.maximum(now.lam * now.variance / _signed_root(now, held[1]), now.variance**0.5)
        lam = jnp.minimum(now.lam + jnp.clip(miss / slope, -0.5, 0.5), _MOST_LAM)
        return saddle.tilted(held[0], *saddle.moved(now, lam))

    def state(tilt: Array, points: saddle.Points, base: saddle.Tilted, target: Array) -> Array:
        now = saddle.tilted(points, tilt[0], tilt[1])
        return jnp.stack([score(now, base) - target, now.surplus, now.mean])

    found = jax.lax.fori_loop(0, _NEWTON_STEPS, newton, held[1])
    tilt = jnp.stack([found.lam, found.beta])
    (a, b), (c, d), by_tilt = jax.jacfwd(state)(tilt, *held)
    inverse = jnp.array([[d, -b], [-c, a]]) / (a * d - b * c)

    # Each step that is not held makes one more derivative that of the implicit function.
    def unheld(tilt: Array, _: None) -> tuple[Array, Array]:
        now = state(tilt, *given)
        step = inverse @ now[:2]
        return tilt - step, now[2] - by_tilt @ step

    return jax.lax.scan(unheld, tilt, length=2)[1][-1]


def _likeliest(problem: Problem) -> Array:
    return problem.total(deviance(jnp.round(problem.mean), problem.mean))


def _largest(problem: Problem) -> Array:
    rarest = jnp.min(jnp.where(problem.live, problem.mean, math.inf))
    return problem.n * jnp.log(problem.n / rarest)


def slopes(trend: Trend, t: Array, w: Array, n: Array, delta: Array) -> tuple[Array, ...]:
    """Return the slopes in w, n and δ of a proved t = N·ξ.

    A t that is the S of the likeliest outcome, or of the furthest, stays that, and has its slopes.
    Where the trend is too far from t to describe it, they are 0.
    """

    def with_slopes(estimate: Trend) -> tuple[Array, tuple[Array, ...]]:
        return jax.value_and_grad(lambda *given: estimate(Problem.of(*given)), (0, 1, 2))(
            w, n, delta
        )

    (smooth, found), (least, at_least), (most, at_most) = map(
        with_slopes, (trend, _likeliest, _largest)
    )
    describes = jnp.abs(smooth - t) < 0.5 * t + 2

    def chosen(found: Array, at_least: Array, at_most: Array) -> Array:
        slope = jnp.where(t >= 0.999 * most, at_most, jnp.where(describes, found, 0.0))
        slope = jnp.where(t <= 1.001 * least, at_least, slope)
        return jnp.where(jnp.isfinite(slope) & (t > 0), slope, 0.0)

    by_w, by_n, by_delta = map(chosen, found, at_least, at_most)
    return jnp.where(w > 0, by_w, 0.0), by_n, jnp.minimum(by_delta, 0.0)
