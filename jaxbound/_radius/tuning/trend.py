"""Smooth estimates of S's quantile, whose slopes are the radii's gradients. None is a bound.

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
from jaxbound._core.laws.divergences import ABSOLUTE, KL, KULLBACK_LEIBLER, Divergence, term
from jaxbound._core.numerics.deviance import LARGEST_TERM
from jaxbound._core.numerics.divergence import deviance
from jaxbound._core.numerics.rough import rough_deviance
from jaxbound._radius.tuning.problem import Problem

Trend = Callable[[Problem, Divergence], Array]
_Given = tuple[saddle.Points, Array]
_Guard = Callable[[saddle.Points, saddle.Tilted, Array], Array]

_POINTS, _NEWTON_STEPS, _MOST_LAM = 192, 40, 8.0
# Below this mean every count is summed. Above it the sum is as good as an integral.
_LARGE_MEAN = 48.0
# The parts of δ to set aside for the largest terms.
_SHARES = (0.01, 0.15, 0.5, 0.85)
_LOG_NEVER = -1e4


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


def chernoff(problem: Problem, divergence: Divergence = KULLBACK_LEIBLER) -> Array:
    """Return the cover's limit, with endless cells and no box. The cover is for KL alone."""
    target = jnp.sqrt(1e-6 - 2 * problem.log_delta)
    return _mean_at_root(saddle.signed_root, _guarded, (_points(problem), target))


def truth(problem: Problem, divergence: Divergence = KULLBACK_LEIBLER) -> Array:
    """Return the quantile of S by Skovgaard's formula, for Poisson counts given their sum."""
    points = _points(problem)
    if divergence.family == KL:
        return _quantile(points, problem.delta, _guarded)
    if divergence.family == ABSOLUTE:
        return _of_absolute_gaps(problem, points)
    return _of_powers(problem, points, divergence)


def _quantile(points: saddle.Points, risk: Array, guard: _Guard) -> Array:
    return _mean_at_root(_normal_score, guard, (points, -ndtri(jnp.minimum(risk, 1 - 1e-9))))


def _of_absolute_gaps(problem: Problem, points: saddle.Points) -> Array:
    """Return the less of two estimates, each of which errs upwards.

    A tilt parts a count in two heaps, which misleads the formula if that count outweighs the rest.
    So the second estimate gives the commonest symbol's gap one sign, at half of the risk.
    """
    commonest = jnp.argmax(jnp.where(problem.live, problem.mean, 0.0))
    both = _without_ripple(problem, points.gaps)
    one = both.at[commonest].set(-points.gaps[commonest])
    unit = jax.lax.stop_gradient(1 + jnp.sqrt(problem.rest[commonest] / (1 - problem.log_delta)))

    def quantile(terms: Array, risk: Array) -> Array:
        return unit * _quantile(points._replace(phi=terms / unit), risk, _wary)

    return _least(jax.vmap(quantile)(jnp.stack([both, one]), problem.delta * np.array([1, 0.5])))


def _without_ripple(problem: Problem, gaps: Array) -> Array:
    """Return |gap|, rounded off so that its mean has no kink each time that μ passes a point.

    At a small mean the kinks are as far apart as the trend's own features, and are kept.
    """
    spacing, mean = jnp.maximum(jnp.diff(gaps, append=gaps[:, -1:]), 0.5), problem.mean[:, None]
    # Unlike `abs`, this has the mean of its two slopes at 0.
    size = gaps * jnp.sign(gaps)
    x = size / spacing
    ripple = spacing * (jnp.maximum(0.5 - x, 0.0) ** 2 - jnp.maximum(1 - x, 0.0) / 12)
    return size + jnp.where(problem.live[:, None], ripple * mean**2 / (mean**2 + 9), 0.0)


def _of_powers(problem: Problem, points: saddle.Points, divergence: Divergence) -> Array:
    """Return the least of a few estimates, each of which errs upwards.

    One large term can make up most of the tail, and the formula is poor there. So each estimate
    cuts off the largest terms, and pays for them in full with a share of δ.
    """
    mean = problem.mean[:, None]
    terms = jnp.where(problem.live[:, None], _term(divergence, mean + points.gaps, mean), 0.0)
    log_terms, mass = jnp.log(terms + 1e-100), _binomial_mass(problem, points)
    # Infinite terms are paid for first.
    unseen = jnp.minimum(_chance_of_infinity(problem, divergence), 0.999 * problem.delta)
    if divergence.order == 0:
        mass = jnp.where(terms < LARGEST_TERM, mass, 0.0)
    # The cut is gradual, over a few nats of probability, so that the estimate is smooth.
    softness = 5 / (8 - problem.log_delta)

    def cut_off(level: Array) -> Array:
        x = jnp.clip((log_terms - level) / (2 * softness) + 0.5, 0.0, 1.0)
        return x * x * (3 - 2 * x)

    def quantile(share: Array) -> Array:
        aside = share * (problem.delta - unseen)
        log_rate = jnp.log(-jnp.log1p(-aside))
        level = _crossing(lambda level: jnp.log(jnp.sum(mass * cut_off(level)) + 1e-300) - log_rate)
        kept = 1 - cut_off(level)
        log_kept = jnp.where(kept > 0, jnp.log(jnp.where(kept > 0, kept, 1.0)), _LOG_NEVER)
        # In this unit λ is near 1, as it is for φ.
        unit = jax.lax.stop_gradient(jnp.maximum(jnp.exp(level) / (4 - log_rate), 1.0))
        scaled = jnp.where(kept > 0, terms / unit, 0.0)
        rest = points._replace(phi=scaled, log_mass=points.log_mass + log_kept)
        risk = (problem.delta - unseen - aside) / (1 - unseen - aside)
        return jnp.maximum(unit * _quantile(rest, risk, _wary), jnp.exp(level - softness))

    return _least(jax.vmap(quantile)(jnp.array(_SHARES)))


def _binomial_mass(problem: Problem, points: saddle.Points) -> Array:
    """Return about how likely each point is, given that the counts sum to N."""
    rest = jnp.maximum(problem.rest[:, None], 1e-100)
    others = rough_deviance(-jnp.minimum(points.gaps, rest), rest)
    is_possible = points.gaps < rest + 0.5
    return jax.nn.softmax(jnp.where(is_possible, points.log_mass - others, _LOG_NEVER), axis=1)


def _least(estimates: Array) -> Array:
    return jnp.min(jnp.where(jnp.isnan(estimates), math.inf, estimates))


def _crossing(falling: Callable[[Array], Array]) -> Array:
    """Return the ln g at which a falling function is 0."""

    def bisect(falling: Callable[[Array], Array], start: Array) -> Array:
        def halve(step: Array, x: Array) -> Array:
            return x + jnp.sign(falling(x)) * 200 * 0.5**step

        return jax.lax.fori_loop(0, 32, halve, start)

    def divide(change: Callable[[Array], Array], by: Array) -> Array:
        """Beyond the last outcome it is flat, and the root is taken to stay where it is."""
        slope = change(jnp.ones(()))
        return by / jnp.where(slope < 0, slope, math.inf)

    return jax.lax.custom_root(falling, jnp.zeros(()), bisect, divide)


def _term(divergence: Divergence, count: Array, mean: Array) -> Array:
    if divergence.family == KL:
        return deviance(count, mean)
    return term(divergence.family, divergence.order, count, count - mean, mean, jnp.log(mean), jnp)


def _chance_of_infinity(problem: Problem, divergence: Divergence) -> Array:
    """Return about how likely some count is to be 0, if that makes the divergence infinite."""
    return problem.chance_of_a_zero() if divergence.order == 0 else jnp.zeros(())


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


def _guarded(points: saddle.Points, now: saddle.Tilted, lam: Array) -> Array:
    step = jnp.where(now.lam == 0, 0.5 / jnp.sqrt(now.variance), lam - now.lam)
    # Steps of two sizes cannot lead back to λ = 0.
    return jnp.minimum(now.lam + jnp.clip(step, -0.47, 0.5), _MOST_LAM)


def _wary(points: saddle.Points, now: saddle.Tilted, lam: Array) -> Array:
    """Also stop where a far count overtakes the likeliest, or the steps would leap to and fro."""
    step = _guarded(points, now, lam) - now.lam
    before = points.log_mass + now.lam * points.phi + now.beta * points.gaps
    gain = step * (points.phi - now.slope * points.gaps)
    likeliest = jnp.argmax(before, axis=1, keepdims=True)
    behind, gain = (each - jnp.take_along_axis(each, likeliest, 1) for each in (before, gain))
    return now.lam + step / jnp.maximum(jnp.max(gain / (1 - behind)), 1.0)


@functools.partial(jax.custom_jvp, nondiff_argnums=(0, 1))
def _root(score: saddle.Score, guard: _Guard, given: _Given) -> Array:
    """Return λ and β."""
    found, _ = saddle.solve(*given, _NEWTON_STEPS, functools.partial(guard, given[0]), score=score)
    return jnp.stack([found.lam, found.beta])


@_root.defjvp
def _implicit_root(
    score: saddle.Score, guard: _Guard, primals: Any, tangents: Any
) -> tuple[Array, Array]:
    tilt = _root(score, guard, *primals)
    change = jax.jvp(functools.partial(_state, score, tilt), primals, tangents)[1]
    return tilt, -_linearised(score, tilt, *primals)[0] @ change[:2]


@functools.partial(jax.custom_jvp, nondiff_argnums=(0, 1))
def _mean_at_root(score: saddle.Score, guard: _Guard, given: _Given) -> Array:
    """Return the tilted mean of S at which the score is the target, and the sum's mean is N."""
    return _state(score, _root(score, guard, given), given)[2]


@_mean_at_root.defjvp
def _by_multipliers(
    score: saddle.Score, guard: _Guard, primals: Any, tangents: Any
) -> tuple[Array, Array]:
    """Lagrange's multipliers stand in for the root's slopes, and leave much less to compile."""
    tilt = _root(score, guard, *primals)
    state, change = jax.jvp(functools.partial(_state, score, tilt), primals, tangents)
    multipliers = _linearised(score, tilt, *primals)[1]
    multipliers = jnp.where(jnp.isfinite(multipliers), multipliers, 0.0)
    return state[2], change[2] - jnp.sum(multipliers * change[:2])


def _likeliest(problem: Problem, divergence: Divergence) -> Array:
    counts = jnp.maximum(jnp.round(problem.mean), float(divergence.order == 0))
    return problem.total(_term(divergence, counts, problem.mean))


def _largest(problem: Problem, divergence: Divergence) -> Array:
    """Return the S of every draw being the rarest symbol."""
    rarest = jnp.min(jnp.where(problem.live, problem.mean, math.inf))
    if divergence.family == KL:
        return problem.n * jnp.log(problem.n / rarest)
    rest = jnp.maximum(problem.n - rarest, 1e-300)
    return jnp.sum(_term(divergence, problem.n * np.eye(2)[0], jnp.stack([rarest, rest])))


def _times_n(divergence: Divergence, total: Array, n: Array) -> Array:
    """Turn S into N·ξ."""
    if divergence.factor is not None:
        return divergence.factor * total
    # Below order 1, Rényi's divergence is infinite at a finite S, which no outcome quite has.
    order = divergence.order
    most = (1 - 1e-15) / (order * (1 - order)) if order < 1 else LARGEST_TERM
    return n * divergence.of_mean_term(jnp.minimum(total / n, most), xp=jnp)


def estimate(w: Array, n: Array, delta: Array, divergence: Divergence = KULLBACK_LEIBLER) -> Array:
    """Return the trend of the least valid ξ, for any real n from 1."""
    problem = Problem.of(w, n, delta)
    smooth, least, most = (each(problem, divergence) for each in (truth, _likeliest, _largest))
    # Where every draw is the commonest symbol but for a chance of δ, that one outcome decides.
    commonest = jnp.max(jnp.where(problem.live, problem.mean, 0.0))
    is_certain = n * jnp.log(commonest / n) >= jnp.log1p(-delta)
    t = jnp.where(is_certain, least, jnp.minimum(jnp.maximum(smooth, least), most))
    xi = _times_n(divergence, t, n) / n
    xi = jnp.where(_chance_of_infinity(problem, divergence) > delta, math.inf, xi)
    whole = Problem.of(*jax.lax.stop_gradient((w, jnp.floor(n), delta)))
    return jnp.where(whole.trivial > 0, xi, 0.0) * jnp.where(whole.well_posed, 1.0, jnp.nan)


def slopes(
    trend: Trend, divergence: Divergence, xi: Array, w: Array, n: Array, delta: Array
) -> tuple[Array, Array, Array]:
    """Return the slopes in w, n and δ of a proved ξ. Those of an infinite one are 0.

    A ξ that is the likeliest outcome's, or the furthest one's, stays that, and has its slopes.
    Where the trend is too far from ξ to describe it, N·ξ is taken as constant.
    """
    xi, *held = jax.lax.stop_gradient((jnp.where(jnp.isinf(xi), 0.0, xi), w, n, delta))
    t = held[1] * xi

    def nearest(w: Array, n: Array, delta: Array) -> Array:
        problem = Problem.of(w, n, delta)
        sums = (each(problem, divergence) for each in (trend, _likeliest, _largest))
        smooth, least, most = (_times_n(divergence, each, n) for each in sums)
        described = jnp.where(jnp.abs(smooth - t) < 0.5 * t + 2, smooth, 0.0)
        return jnp.where(t <= 1.001 * least, least, jnp.where(t >= 0.999 * most, most, described))

    found = jax.grad(nearest, (0, 1, 2))(w, n, delta)
    by_w, by_n, by_delta = (
        jnp.where(jnp.isfinite(each) & (t > 0), each, 0.0) / n for each in found
    )
    by_w, by_delta = jnp.where(w > 0, by_w, 0.0), jnp.minimum(by_delta, 0.0)
    # This adds 0, and gives ξ its slopes when these are themselves differentiated.
    xi += by_w @ (w - held[0]) + (by_n - xi / n) * (n - held[1]) + by_delta * (delta - held[2])
    return by_w, by_n - xi / n, by_delta
