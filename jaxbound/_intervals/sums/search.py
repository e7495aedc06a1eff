"""Tune the multipliers of one sum's dual. The dual is convex in η, and in each row's ν."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array

from jaxbound._intervals.sums.ball import Ball
from jaxbound._intervals.sums.line import Probe, choose, minimise
from jaxbound._intervals.sums.terms import (
    Curve,
    Distance,
    Multipliers,
    Terms,
    displaced,
    linear_peak,
)

# The part of the sum's rise over the ball that the search may leave unclaimed.
_TOLERANCE = 1e-4
_NOISE = 1e-14
_HALVINGS, _MOST_ROOT_STEPS = 24, 40
# Keeps the tangent clear of the inflection, where the prover cannot tell the sign of F″.
_CLEARANCE = 1e-6

# From ν and the last tangent points: the new ones, and the other place where F may peak.
_Peaks = Callable[[Array, Array], tuple[Array, Any]]


def search(problem: tuple[Terms, Any, Array]) -> Multipliers:
    """Minimise one problem's dual over η, and at each η over every row's ν."""
    terms, ball, penalty = problem
    p = jnp.where(ball.seen, ball.base, 0.0)
    centre = jnp.where(ball.seen, 0.0, ball.lo)
    at_centre, slopes = _value_and_slope(terms, ball, centre)
    slopes = jnp.where(ball.seen, slopes, 0.0)
    unplaced = jnp.where((ball.n == 0) & jnp.any(ball.base > 0, axis=-1), 1.0, 0.0)
    noise = _NOISE * jnp.abs(at_centre).sum(axis=-1)

    def at_eta(eta: Array, best: Multipliers) -> tuple[Probe, Multipliers]:
        price = jnp.where(ball.n > 0, eta * ball.n + penalty, 0.0)[:, None]
        prepare = _curve_peaks if isinstance(terms, Curve) else _distance_peaks
        peaks = prepare(terms, ball, price)  # type: ignore[arg-type]

        def at_nu(nu: Array, kept: Any) -> tuple[Probe, Any]:
            _, last_touch, _ = kept
            touch, other = peaks(nu[:, None], last_touch)
            first = _dual_terms(terms, ball, price, nu[:, None], touch)
            second = _dual_terms(terms, ball, price, nu[:, None], other)
            peak, (value, move, deviance) = choose(
                second[0] > first[0], (other, second), (touch, first)
            )
            rise = jnp.sum(value - at_centre, axis=-1) + nu * unplaced
            tolerance = _TOLERANCE / 8 * (eta * ball.t / nu.size + jnp.abs(rise)) + noise
            slope, spent = unplaced - move.sum(axis=-1), ball.n * deviance.sum(axis=-1)
            return Probe(nu, rise, slope, spent, tolerance), (nu, touch, peak)

        def further_nu(last: Probe, steps: Array) -> Array:
            # A row's mass falls by about 1/price for each unit of ν.
            stride = 1.2 * jnp.abs(last.slope) * (price[:, 0] + unplaced) + last.tolerance
            return last.x - jnp.sign(last.slope) * stride * 6.0**steps

        rise, spent, kept = minimise(at_nu, further_nu, jnp.asarray(best.nu), tuple(best[1:]))
        value = eta * ball.t + rise.sum()
        tolerance = _TOLERANCE * jnp.abs(value) + noise.sum()
        probe = Probe(eta, value, ball.t - spent.sum(), spent.sum(), tolerance)
        return probe, Multipliers._make([eta, *kept])

    def further_eta(last: Probe, steps: Array) -> Array:
        # To first order, what is spent falls as 1/η².
        power = jnp.log(jnp.maximum(last.spent, 0.0) / ball.t) * 0.6 * 2.0**steps
        return last.x * jnp.exp(jnp.clip(power, -2.0 - steps, 2.0 + steps))

    # Start from the first-order optimum, or from what one symbol alone can gain if that is more.
    nu = jnp.sum(p * slopes, axis=-1)
    variance = jnp.sum(p * (slopes - nu[:, None]) ** 2, axis=-1) / jnp.maximum(ball.n, 1.0)
    alone = _dual_terms(terms, ball, 0.0, nu[:, None], ball.hi)[0] - at_centre
    alone = jnp.where(ball.n[:, None] > 0, jnp.abs(alone), 0.0).max()
    eta = jnp.maximum(jnp.sqrt(variance.sum() / (2 * ball.t)), (alone + 1e-100) / (2 * ball.t))
    return minimise(at_eta, further_eta, eta, Multipliers._make([eta, nu, centre, centre]), 0.0)[2]


def _psi(x: Array) -> Array:
    return jnp.expm1(x) - x


def _value_and_slope(terms: Terms, ball: Ball, d: Any) -> tuple[Any, Any]:
    v = ball.base * jnp.exp(d)
    if isinstance(terms, Distance):
        return terms.scale * jnp.abs(v - terms.q), terms.scale * jnp.sign(v - terms.q)
    height, slope, _, _ = terms.at(ball.log_base + d, _psi, jnp)
    return v * height, slope


def _dual_terms(
    terms: Terms, ball: Ball, price: Any, nu: Any, d: Any
) -> tuple[Array, Array, Array]:
    """Return each symbol's F, its v − p, and its φ."""
    _, move, deviance, _ = displaced(ball, d, _psi, jnp)
    return _value_and_slope(terms, ball, d)[0] - price * deviance - nu * move, move, deviance


def _distance_peaks(distance: Distance, ball: Ball, price: Array) -> _Peaks:
    def peaks(nu: Array, touch: Array) -> tuple[Array, Array]:
        half = jnp.abs(distance.scale)
        low, high = (linear_peak(ball, slope - nu, price, jnp) for slope in (-half, half))
        nearest = jnp.clip(jnp.log(distance.q) - ball.log_base, low, high)
        is_convex = distance.scale > 0
        return jnp.where(is_convex, low, nearest), jnp.where(is_convex, high, nearest)

    return peaks


def _curve_peaks(curve: Curve, ball: Ball, price: Array) -> _Peaks:
    """F is concave up to some point. Its peak is the root of F′ before that, or the top end."""

    def slopes(d: Any) -> tuple[Array, Array, Array]:
        """Return F′ + ν, and its first two derivatives in d."""
        _, slope, bend, grown = curve.at(ball.log_base + d, _psi, jnp)
        pull = jnp.where(ball.seen, -jnp.expm1(-d), 1.0)
        stiffness = jnp.where(ball.seen, price * jnp.exp(-d), 0.0)
        growth = curve.spread * curve.tilt**2 * (1 + curve.tilt) * (1 + grown)
        bend += _CLEARANCE * (jnp.abs(bend) + growth)
        return slope - price * pull, bend - stiffness, growth + stiffness

    # Find where F stops being concave. It is mostly at the top end, so that is tried first.
    def halve(state: Any) -> Any:
        steps, low, high = state
        middle = jnp.where(steps == 0, high, (low + high) / 2)
        concave = slopes(middle)[1] <= 0
        return steps + 1, jnp.where(concave, middle, low), jnp.where(concave, high, middle)

    _, top, _ = jax.lax.while_loop(
        lambda s: (s[0] < _HALVINGS) & jnp.any(s[1] < s[2]), halve, (0, ball.lo, ball.hi)
    )
    steepest, flattest = slopes(ball.lo)[0], slopes(top)[0]

    def peaks(nu: Array, touch: Array) -> tuple[Array, Any]:
        def improve(state: Any) -> Any:
            steps, d, low, high, done = state
            slope, first, second = slopes(d)
            excess = slope - nu
            low, high = jnp.where(excess > 0, d, low), jnp.where(excess > 0, high, d)
            # Fit a constant and an exponential, which is exact for a linear f.
            newton = -excess / first
            bent = newton * second / first
            guess = d + newton * jnp.where(jnp.abs(bent) > 1e-8, jnp.log1p(bent) / bent, 1.0)
            guess = jnp.where((guess > low) & (guess < high), guess, (low + high) / 2)
            near = 1e-9 * jnp.abs(first) * jnp.minimum(ball.hi - ball.lo, 1.0)
            done |= ~(jnp.abs(excess) > near + _NOISE * (jnp.abs(nu) + jnp.abs(curve.linear)))
            done |= guess == d
            return steps + 1, jnp.where(done, d, guess), low, high, done

        falling, rising = steepest <= nu, flattest >= nu
        start = jnp.where(falling, ball.lo, jnp.where(rising, top, jnp.clip(touch, ball.lo, top)))
        first = (0, start, ball.lo, top, falling | rising)
        last = jax.lax.while_loop(lambda s: (s[0] < _MOST_ROOT_STEPS) & ~s[4].all(), improve, first)
        return last[1], ball.hi

    return peaks
