"""Choose the tilts, the period and the frequencies for a tail of a sum. No proof trusts them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jaxbound._bracket.bounds import Work
from jaxbound._bracket.fourier.plan import MOST_FREQUENCIES
from jaxbound._bracket.sharing import far_stretch
from jaxbound._testing.contingency.bracket import Bracket
from jaxbound._testing.contingency.product import Part, Product

_NEWTON_STEPS, _MOST_PLANS, _FAR_TRIES = 12, 3, 4
_FIRST_LEVEL, _LEAST_FREQUENCIES, _MOST_GROWTH = 10.0, 12, 6
# A steep term can keep the search for a tilt from settling, so it has its own limit.
_PLANNING_EFFORT = 2.0
# The most nats by which the tilt's Chernoff bound may exceed the best one.
_MOST_LOSS = 2.5
# Of the tolerance: for the series' own gap, and for each of the small terms beside it.
_GAP_SHARE, _SMALL_SHARE = 0.75, 1 / 20
# Once a far tail is narrow on the scale of its logarithm, it may have this part of the work.
_FAR_SHARE = 1 / 3


class Sum(NamedTuple):
    """The law of S, as independent parts, with guesses to start a plan from.

    Attributes:
        mean, spread: Guesses at its mean and its standard deviation.
        least: About its least value, which sets its skew. −∞ is for a sum that has none.
        steepest: The largest λ to try.
        is_whole: Whether S is a whole number.
        deepest: The tail is not followed below exp(−this).
    """

    parts: Sequence[Part]
    mean: float
    spread: float
    least: float
    steepest: float
    is_whole: bool = False
    deepest: float = math.inf


class _Shape(NamedTuple):
    """ln E exp(λS) near one λ, as that of a gamma law."""

    lam: float
    log_moment: float
    mean: float
    spread: float
    scale: float

    def at(self, lam: np.ndarray) -> np.ndarray:
        step = lam - self.lam
        x = np.minimum(self.scale * step, 1 - 1e-9)
        bend = np.where(np.abs(x) < 1e-4, 0.5, (-np.log1p(-x) - x) / np.maximum(x * x, 1e-9))
        return self.log_moment + self.mean * step + (self.spread * step) ** 2 * bend

    def level(self, t: float) -> float:
        """Estimate −ln P{S > t}, if λ is its saddle point."""
        excess = math.log1p(self.lam * self.spread * math.sqrt(math.tau))
        return max(self.lam * t - self.log_moment + excess, 0.3)

    def hazard(self, t: float) -> float:
        below = min(max(self.mean - t, 0) / self.spread, 2)
        return self.lam + 0.8 * math.exp(-(below**2) / 2) / self.spread / (
            1 + self.lam * self.spread
        )


def narrow(law: Sum, below: float, above: float, bracket: Bracket, work: Work) -> None:
    """Narrow a bracket whose lower end is for P{S > above}, and whose upper is for P{S > below}."""
    if bracket.upper < -law.deepest:
        return
    # On a lattice the lower end is read a step before the upper one.
    t, spare = min(below, (below + above) / 2), -math.log(bracket.tolerance * _SMALL_SHARE)
    shape, level = _Shape(0.0, 0.0, law.mean, law.spread, 0.0), min(_FIRST_LEVEL, -bracket.lower)
    level = max(level, -bracket.upper)
    # Windows that are too narrow make the tail seem smaller than it is, so they grow by steps.
    planning = Work(_PLANNING_EFFORT)
    for _ in range(_NEWTON_STEPS):
        shape = _saddle(law, t, level + spare, shape, planning)
        guess = min(max(shape.level(t), -bracket.upper), -bracket.lower, law.deepest)
        if guess <= level + 1 or not planning.left:
            break
        level = min(guess + 1, 2 * level + 10)
    level = min(guess, level + 1)
    budget = work.left
    for _ in range(_MOST_PLANS):
        _invert(law, shape, below, above, level, spare, bracket, work)
        found = min(-bracket.lower, 2 - bracket.upper, law.deepest)
        if not bracket.is_wide or found < level + 1 or work.left < budget / 2:
            return
        level = found


def _saddle(law: Sum, t: float, level: float, shape: _Shape, work: Work) -> _Shape:
    """Find the λ ≥ 0 that puts the mean near t, by Newton's steps inside a bracket."""
    lam, low, high = shape.lam, 0.0, law.steepest
    for _ in range(_NEWTON_STEPS):
        shape = _shape_at(law, lam, t, level, shape, work)
        gap = t - shape.mean
        if abs(gap) < 0.3 * shape.spread or (lam == 0 and gap < 0) or not work.left:
            break
        low, high = (lam, high) if gap > 0 else (low, lam)
        lam += gap / (shape.spread**2 + max(shape.scale * gap, -0.9 * shape.spread**2))
        if not low < lam < high:
            lam = (low + high) / 2
        if high - low < 0.02 / shape.spread:
            break
    return shape


def _shape_at(law: Sum, lam: float, t: float, level: float, last: _Shape, work: Work) -> _Shape:
    """Read the mean from the phase of a moment, and the spread from the modulus of another."""
    omega = np.array([1 / (16 * (abs(t - last.mean) + 4 * last.spread)), 0.3 / last.spread])
    product = Product(law.parts, lam, level, is_rough=True)
    zero, near, far = product.moments(np.append(0, omega) / math.tau)[0].values
    work.spend(min(4 * product.cost, work.left))
    if not (math.isfinite(product.log_scale) and abs(zero) > 0.01):
        # Nothing can be read at so steep a tilt, which is then taken to be too steep.
        return last._replace(mean=max(last.mean, t) + last.spread)
    mean = t + float(np.angle(near * np.exp(-1j * omega[0] * t))) / omega[0]
    spread = math.sqrt(-2 * math.log(min(max(abs(far / zero), 1e-3), 1 - 1e-4))) / omega[1]
    return _Shape(lam, product.log_scale, mean, spread, spread**2 / max(mean - law.least, spread))


def _invert(
    law: Sum,
    shape: _Shape,
    below: float,
    above: float,
    level: float,
    spare: float,
    bracket: Bracket,
    work: Work,
) -> None:
    t, depth, budget = min(below, above), level + spare, work.left
    lam, far_lam = _tilts(law, shape, t, depth)
    product = Product(law.parts, lam, depth)
    period, far_lam, log_far = _period(product, far_lam, t, depth)
    most = MOST_FREQUENCIES
    if law.is_whole and period < most:
        # With a frequency for each whole number, the series are exact at every one of them.
        most = _whole(period)
        period = float(most)
    in_moments = math.exp(min(lam * below - product.log_scale - level, 0.0))
    negligible = bracket.tolerance * _SMALL_SHARE * in_moments / 2
    count = period * shape.hazard(below) / (_GAP_SHARE * bracket.tolerance)
    # A far tail first meets the tolerance on its logarithm, and may stop there.
    wanted = count / far_stretch(level)
    done, gap = 0, math.inf
    while done < most:
        wanted = most if 3 * wanted > most and law.is_whole else min(wanted, most)
        before, done = done, product.extend(period, _whole(wanted), negligible, work)
        bounds = product.bounds(period, far_lam, log_far)
        lower, upper = bounds.lower(above), bounds.upper(below)
        bracket.narrow("fourier", lower, upper)
        last, gap = gap, min(bracket.upper - bracket.lower, 1e300)
        # More frequencies do not narrow an atom, or the small terms.
        is_stuck = before and gap > last * (0.3 + 0.7 * before / done)
        if bracket.is_tight or done == before or is_stuck:
            return
        more = min(upper - lower, 1e3) / (0.92 * bracket.tolerance)
        if bracket.is_wide:
            more = min(more / bracket.stretch, _MOST_GROWTH)
        elif (affordable := _FAR_SHARE * budget / (budget - work.left + 1)) < more:
            # Part of the way would gain little.
            if affordable < max(more / 2, 1.5):
                return
            more = affordable
        wanted = done * max(more, 1.1)


def _whole(count: float) -> int:
    return max(math.ceil(count), _LEAST_FREQUENCIES)


def _tilts(law: Sum, shape: _Shape, t: float, depth: float) -> tuple[float, float]:
    """Return the λ < λ′ that promise the shortest period, at which the aliases are small."""
    steps = np.linspace(-8, 12, 161) / shape.spread
    lams = np.minimum(shape.lam + steps / (1 + np.maximum(shape.scale * steps, 0)), law.steepest)
    lams = np.unique(np.append(lams[lams > 0], law.steepest * np.array([0.01, 0.02])))
    excess = shape.at(lams) - lams * t
    loss = excess - min(excess.min(), 0.0)
    rise = np.maximum(lams - lams[:, None], 1e-150)
    periods = np.maximum(depth / lams[:, None], np.maximum(excess + depth, 1) / rise)
    periods = np.minimum(periods, 1e200) * np.exp(np.clip(loss - _MOST_LOSS, 0, 200))[:, None]
    near, far = np.unravel_index(periods.argmin(), periods.shape)
    return float(lams[near]), float(lams[far])


def _period(product: Product, far_lam: float, t: float, depth: float) -> tuple[float, float, float]:
    """Return the period, λ′ and its moment. A steep term may need a smaller λ′ than was thought."""
    lam, tried = product.lam, []
    for _ in range(_FAR_TRIES):
        log_far = product.log_moment(far_lam)
        needed = min(max(log_far - far_lam * t + depth, 1), 1e100) / (far_lam - lam)
        tried.append((max(needed, depth / lam), far_lam, log_far))
        if needed < 1.2 * depth / lam or tried[-1] > min(tried):
            break
        far_lam = lam + 0.55 * (far_lam - lam)
    return min(tried)
