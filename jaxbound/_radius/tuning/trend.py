"""Smooth estimates of N·ξ, whose slopes are the radii's gradients. None of them is a bound.

The truth is a sawtooth in w and N, and so is every proved radius. These follow its trend.
"""

import functools
import math
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.scipy.special import ndtri
from jaxtyping import Array

from jaxbound._core import saddle
from jaxbound._core.numerics.divergence import deviance
from jaxbound._core.numerics.rough import rough_deviance
from jaxbound._radius.tuning.problem import Problem

Trend = Callable[[Problem], Array]
_Given = tuple[saddle.Points, Array]

_POINTS, _NEWTON_STEPS, _MOST_LAM = 192, 40, 8.0
# Below this mean every count is summed. Above it the sum is as good as an integral.
_LARGE_MEAN = 48.0


def _points(problem: Problem) -> saddle.Points:
    """Choose the counts to sum over. They move with a large mean, or the ends would add noise."""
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
    phi = rough_deviance(gaps, mean)
    log_weights -= jnp.minimum(phi / fading, 4.0) ** 8
    return saddle.Points.of(counts, gaps, phi, log_weights, problem.live)


def chernoff(problem: Problem) -> Array:
    """Return the cover's limit, with endless cells and no box."""
    target = jnp.sqrt(1e-6 - 2 * problem.log_delta)
    return _mean_at_root(saddle.signed_root, (_points(problem), target))


def truth(problem: Problem) -> Array:
    """Return the quantile of S by Skovgaard's formula, for Poisson counts given their sum."""
    target = -ndtri(jnp.minimum(problem.delta, 1 - 1e-9))
    return _mean_at_root(_normal_score, (_points(problem), target))


def _normal_score(now: saddle.Tilted, base: saddle.Tilted) -> Array:
    """Return the z with P{S > now.mean} ≈ 1 − Φ(z). At λ = 0 it is 0/0, and is taken as 0."""
    scaled = now.lam * jnp.sqrt(now.variance * now.sum_variance / base.sum_variance)
    root, is_tiny = saddle.signed_root(now, base), jnp.abs(scaled) < 1e-4
    return jnp.where(is_tiny, scaled, root + jnp.log(jnp.where(is_tiny, 1.0, scaled / root)) / root)


def _state(score: saddle.Score, tilt: Array, given: _Given) -> Array:
    """Return two numbers that are 0 at the root, and then the tilted mean of S."""
    points, target = given
    both = jax.vmap(saddle.tilted, (None, 0, 0))(points, *(tilt[:, None] * np.eye(1, 2)))
    now, base = both.at(0), both.at(1)
    return jnp.stack([score(now, base) - target, now.surplus, now.mean])


def _linearised(score: saddle.Score, tilt: Array, given: _Given) -> tuple[Array, Array]:
    """Return how the tilt and the mean move, if the first two of `_state` are to be raised."""
    (a, b), (c, d), by_tilt = jax.jacfwd(_state, 1)(score, tilt, given)
    inverse = jnp.array([[d, -b], [-c, a]]) / (a * d - b * c)
    return inverse, jnp.sum(by_tilt[:, None] * inverse, axis=0)


def _guarded(now: saddle.Tilted, lam: Array) -> Array:
    step = jnp.where(now.lam == 0, 0.5 / jnp.sqrt(now.variance), lam - now.lam)
    # Steps of two sizes cannot lead back to λ = 0.
    return jnp.minimum(now.lam + jnp.clip(step, -0.47, 0.5), _MOST_LAM)


@functools.partial(jax.custom_jvp, nondiff_argnums=(0,))
def _root(score: saddle.Score, given: _Given) -> Array:
    """Return λ and β."""
    found, _ = saddle.solve(*given, _NEWTON_STEPS, _guarded, score=score)
    return jnp.stack([found.lam, found.beta])


@_root.defjvp
def _implicit_root(score: saddle.Score, primals: Any, tangents: Any) -> tuple[Array, Array]:
    tilt = _root(score, *primals)
    change = jax.jvp(functools.partial(_state, score, tilt), primals, tangents)[1]
    return tilt, -_linearised(score, tilt, *primals)[0] @ change[:2]


@functools.partial(jax.custom_jvp, nondiff_argnums=(0,))
def _mean_at_root(score: saddle.Score, given: _Given) -> Array:
    """Return the tilted mean of S at which the score is the target, and the sum's mean is N."""
    return _state(score, _root(score, given), given)[2]


@_mean_at_root.defjvp
def _by_multipliers(score: saddle.Score, primals: Any, tangents: Any) -> tuple[Array, Array]:
    """Lagrange's multipliers stand in for the root's slopes, and leave much less to compile."""
    tilt = _root(score, *primals)
    state, change = jax.jvp(functools.partial(_state, score, tilt), primals, tangents)
    multipliers = _linearised(score, tilt, *primals)[1]
    multipliers = jnp.where(jnp.isfinite(multipliers), multipliers, 0.0)
    return state[2], change[2] - jnp.sum(multipliers * change[:2])


def _likeliest(problem: Problem) -> Array:
    return problem.total(deviance(jnp.round(problem.mean), problem.mean))


def _largest(problem: Problem) -> Array:
    rarest = jnp.min(jnp.where(problem.live, problem.mean, math.inf))
    return problem.n * jnp.log(problem.n / rarest)


def estimate(w: Array, n: Array, delta: Array) -> Array:
    """Return the trend of the least valid ξ, for any real n from 1."""
    problem = Problem.of(w, n, delta)
    smooth, least, most = truth(problem), _likeliest(problem), _largest(problem)
    # Where every draw is the commonest symbol but for a chance of δ, that one outcome decides.
    commonest = jnp.max(jnp.where(problem.live, problem.mean, 0.0))
    is_certain = n * jnp.log(commonest / n) >= jnp.log1p(-delta)
    t = jnp.where(is_certain, least, jnp.minimum(jnp.maximum(smooth, least), most))
    whole = Problem.of(*jax.lax.stop_gradient((w, jnp.floor(n), delta)))
    return jnp.where(whole.trivial > 0, t / n, 0.0) * jnp.where(whole.well_posed, 1.0, jnp.nan)


def slopes(trend: Trend, t: Array, w: Array, n: Array, delta: Array) -> tuple[Array, ...]:
    """Return the slopes in w, n and δ of a proved t = N·ξ.

    A t that is the S of the likeliest outcome, or of the furthest, stays that, and has its slopes.
    Where the trend is too far from t to describe it, they are 0.
    """

    def nearest(*given: Array) -> Array:
        problem = Problem.of(*given)
        smooth, least, most = trend(problem), _likeliest(problem), _largest(problem)
        described = jnp.where(jnp.abs(smooth - t) < 0.5 * t + 2, smooth, 0.0)
        return jnp.where(t <= 1.001 * least, least, jnp.where(t >= 0.999 * most, most, described))

    found = jax.grad(nearest, (0, 1, 2))(w, n, delta)
    by_w, by_n, by_delta = (jnp.where(jnp.isfinite(each) & (t > 0), each, 0.0) for each in found)
    return jnp.where(w > 0, by_w, 0.0), by_n, jnp.minimum(by_delta, 0.0)
