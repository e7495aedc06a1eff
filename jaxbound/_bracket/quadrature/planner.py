"""Choose the windows, strides and frequencies of a quadrature. None can make a bound invalid."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from jaxbound._bracket.bounds import WORK_LIMIT, Bounds, Work, below_cap, on_lattice
from jaxbound._bracket.coupling import coupled_law
from jaxbound._bracket.fourier import aim
from jaxbound._bracket.fourier.inversion import Moments, invert
from jaxbound._bracket.fourier.plan import MOST_FREQUENCIES, cut
from jaxbound._bracket.fourier.saddle import ShapedTilt, Tilts
from jaxbound._bracket.fourier.sketch import Sketch
from jaxbound._bracket.fourier.tilt import Tilt
from jaxbound._bracket.quadrature.nodes import first_and_last
from jaxbound._bracket.quadrature.sieve import NODE_COST, Plan, Sieve
from jaxbound._bracket.search import Search
from jaxbound._bracket.windows import Windows, rough_widths
from jaxbound._core.laws.model import Altered, Model, Statistic
from jaxbound._core.numerics import Counts, Floats
from jaxbound._core.numerics.log_space import log_add_up, log_subtract_down, log_sum, log_up

# A leaf's aliases, and its mass at the ends of its window, are to be so many nats below it.
_NATS = 26
# A leaf is given a stride if its window has more counts than this, and its bends sum to less.
_NARROW, _MOST_BEND = 50, 0.1
_MOST_STRETCH = 2**10
# The nodes of all kinds together: where they are few and cheap, and at most for a kink's sake.
_FEWEST_NODES, _MOST_NODES = 2**10, 2**25
# What the kinks may cost the moments in all.
_KINK_ERROR = 2e-3
# Beyond this mean, a convolution seldom meets its tolerance.
_HUGE_MEAN = 1e8
# A radius that stays wide is tried again, so much finer.
_FINENESS, _NEAR_LEVEL = (1.0, 2.0, 4.0), 3
# The totals that are told apart span so many deviations, and so many counts more.
_SPAN, _SPAN_COUNTS, _MOST_DOUBLINGS = 7.5, 24, 2
_FIRST_BAND, _FREQUENCY_SHARE = 16, 0.6
# Weighing the leaves costs so many times their nodes, and the first band so many more.
_WEIGHING, _FIRST_COST = 2.5, 4.5
# Nothing is proved below exp(−this), and each small term is at least so many nats below the tail.
_DEEPEST, _SPARE = 720, 8
_HIGHEST_T = 2.0**90
# So many standard deviations below the mean, a series would lose the tail's distance from 1.
_FAR_BELOW = 4
_NARROW_TAIL, _NARROW_RADIUS, _FAIR_CHANCE = 0.3, 0.03, 4


def _is_far_below(search: Search, mean: float, spread: float | None = None) -> bool:
    return search.t_is_given and search.t < mean - _FAR_BELOW * (spread or math.sqrt(mean))


def cost(model: Model, search: Search) -> float:
    law = model.law
    if _is_far_below(search, model.statistic.degrees / 2):
        return 200.0 * law.k
    widths = rough_widths(law.mean, law.trials(law.mean), search.level + math.log(4 * law.k) + 6)
    kinks = model.statistic.kink(np.arange(law.mean.size))
    nodes = np.where(law.mean > 100, np.minimum(40 + 4000 * (kinks > 0), widths), widths).sum()
    # With few symbols that are not rare, the moments fall slowly.
    degrees = float(law.copies @ np.minimum(law.mean, 1) ** 2) + 1
    series = WORK_LIMIT / 32 * (1 + 4000 / degrees)
    # With a kink, no other route for large means applies.
    if kinks.any() and law.mean.max() > _HUGE_MEAN:
        series = min(series, WORK_LIMIT)
    return (_WEIGHING + _FIRST_COST) * NODE_COST * nodes + series


def attempts(model: Model, search: Search, work: Work) -> Iterator[Bounds]:
    """Yield bounds. For a radius, go on while most of the work is left."""
    if search.t > _HIGHEST_T or (search.t_is_given and search.upper < -_DEEPEST):
        return
    # Its width falls slowly with the work, so it seldom beats a bracket that is nearly settled.
    gain = _FAIR_CHANCE * work.left * search.width / search.tolerance
    # Nor does it beat a convolution where no leaf is wide.
    is_no_better = gain < cost(model, search) or model.law.mean.max() < _NARROW
    if search.width < (_NARROW_TAIL if search.t_is_given else _NARROW_RADIUS) and is_no_better:
        return
    allowed = work.left
    for fineness in _FINENESS:
        if (bounds := _of_parts(model, search, fineness, work)) is None:
            return
        yield bounds
        # Chernoff's bound alone has no terms, and would be no finer.
        if search.t_is_given or not bounds.size or work.left < 0.75 * allowed:
            break
    # Near the mean two parts overlap too much, while one tilt does suit the whole.
    is_near = model.statistic.overlap and not search.t_is_given and search.level < _NEAR_LEVEL
    if is_near and (bounds := _of_parts(model, search, 1.0, work, split=False)):
        yield bounds


def _of_parts(
    model: Model, search: Search, fineness: float, work: Work, split: bool = True
) -> Bounds | None:
    """Join the bounds of each statistic of which S is the largest, or bound S whole."""
    (law, statistic), found = model, []
    wanted = [*statistic.parts] if split else [statistic]
    overlap = None
    if len(wanted) > 1 and not _is_far_below(search, statistic.degrees / 2):
        overlap = statistic.overlap
        wanted += filter(None, [overlap])
    for done, part in enumerate(wanted):
        own = Work(work.left / WORK_LIMIT / (len(wanted) - done))
        work.left -= own.left
        found.append(_bounds(Model(law, part), search, fineness, own))
        work.left += own.left
    both = found.pop() if overlap else None
    parts = [each for each in found if each is not None]
    if len(parts) < len(found):
        return None

    # The quadrature is of the exact terms, which are within one rounding of the computed ones.
    def lower(t: float) -> float:
        above = statistic.moved(max(t, 0), 1)
        logs = np.array([each.lower(above) for each in parts])
        either = log_subtract_down(log_sum(logs), both.upper(above)) if both else -math.inf
        return max(float(logs.max()), either)

    def upper(t: float) -> float:
        below = statistic.moved(t, -1) if t > 0 else -1.0
        if below < 0:
            return 0.0
        return log_up(log_sum(np.array([each.upper(below) for each in parts])))

    return on_lattice(Bounds(lower, upper, size=sum(each.size for each in parts)), statistic)


def _bounds(model: Model, search: Search, fineness: float, work: Work) -> Bounds | None:
    """Invert if the work allows. Otherwise Chernoff's bound may help, and its work is free."""
    cap, spare = aim.cap_of(model, search), max(search.spare_level(fineness), _SPARE)
    if _is_far_below(search, model.statistic.degrees / 2):
        spare = _NATS
    prepared = aim.prepare(cut(model, cap), 0, search, spare, Work(math.inf), _DEEPEST)
    if prepared is None:
        return None
    planner = _Planner(model, cap, prepared)
    if planner.is_too_wide:
        return None
    tilts, t = planner.tilts, search.t
    if _is_far_below(search, tilts.untilted.mean, tilts.untilted.spread):
        return planner.chernoff(tilts.below_mean(t))
    target = aim.aim_of(tilts, search)
    target = target._replace(level=min(target.level, prepared.aim.level + 1))
    if bounds := planner.series(target, search, fineness, work):
        return bounds
    if not search.t_is_given:
        return planner.chernoff(target.tilt) if search.lower == 0 else None
    # A multinomial's divergence has the coupling, and a bound in closed form.
    worth = 3 if coupled_law(model) else 0.5
    is_of_use = max(-tilts.rate(target.tilt, t), -_DEEPEST) < search.upper - worth
    return planner.chernoff(target.tilt) if is_of_use else None


class _CutByKind(Altered):
    """A statistic with a cap for each kind."""

    def __init__(self, whole: Statistic, caps: Floats) -> None:
        super().__init__(whole)
        self._caps = caps

    def terms(self, kind: Counts, count: Counts) -> Floats:
        return np.minimum(super().terms(kind, count), self._caps[kind])


class _Planner:
    """The leaves' windows, and their tilts.

    A quadrature errs by the mass at its ends, so a wide leaf's window ends where that is tiny.
    """

    def __init__(self, model: Model, cap: float, prepared: aim.Prepared) -> None:
        self._model, self._cap, self._log_outside = model, cap, prepared.windows.log_outside
        (law, statistic), kinds = model, np.arange(model.law.copies.size)
        lam, proved = prepared.aim.tilt.lam, np.stack(prepared.windows[:2])[:, kinds]
        law_bend, term_bend = (
            np.minimum(each.bend(kinds, law.base, law.base), 1) for each in model
        )
        left = np.maximum(law_bend - lam * term_bend, law_bend / (1 + 2 * prepared.level / _NATS))
        reach = np.sqrt(2 * _NATS / left) + 2 * lam * statistic.kink(kinds) / law_bend
        reach = np.minimum(reach, 2.0**53).astype(np.int64)
        lo, hi = np.minimum(proved[0], law.base - reach), np.maximum(proved[1], law.base + reach)
        bends = np.stack([each.bend(kinds, lo - 1, hi + (hi - lo) // 16 + 1) for each in model])
        self._is_wide = (bends.sum(axis=0) < _MOST_BEND) & (proved[1] - proved[0] > _NARROW)
        self._ends = lo, hi = np.where(self._is_wide, [lo, hi], proved)
        # Only a dominant symbol's kink does this, where the statistic has no parts.
        is_stretched = hi - lo > _MOST_STRETCH * (proved[1] - proved[0] + 1)
        self.is_too_wide = bool(np.any(is_stretched & (statistic.kink(kinds) > 0)))
        self._bends = np.where(self._is_wide, bends, 1.0)
        rise = np.abs(statistic.terms(kinds, hi) - statistic.terms(kinds, lo))
        self._slope = rise / (hi - lo + 1) + self._bends[1] * (hi - lo) / 2
        self._caps = np.where(self._is_wide, math.inf, cap)
        as_summed = Model(law, _CutByKind(statistic, self._caps))
        sketch = Sketch.of(as_summed, Windows(lo, hi, self._log_outside), Work(1))
        self.tilts = Tilts(sketch.leaves(), 0)

    def _strides(self, kinds: Counts, s: complex, angle: float) -> Counts:
        """Return strides at which these kinds' aliases are small, up to that s and angle."""
        (law, statistic), (law_bend, term_bend) = self._model, self._bends[:, kinds]
        width, count = np.diff(self._ends[:, kinds], axis=0)[0] + 1, law.copies.size
        kink = statistic.kink(kinds)
        room = np.sqrt(2 * _NATS * (law_bend + abs(s) * term_bend))
        for_kink = np.sqrt(3 * np.sqrt(law_bend) * abs(s) * kink * law.k / _KINK_ERROR)
        room = np.maximum(room, np.minimum(for_kink, math.tau * _MOST_NODES / count / width))
        stride = math.tau / (angle + s.imag * (self._slope[kinds] + 2 * kink) + room)
        stride = np.minimum(stride, width / max(_FEWEST_NODES / count, 17))
        return np.where(self._is_wide[kinds], np.maximum(stride, 1), 1).astype(np.int64)

    def _plan(self, tilt: ShapedTilt, spare: float) -> Plan:
        length = 2 * math.ceil((_SPAN * math.sqrt(tilt.variance) + _SPAN_COUNTS) / 2) + 1
        swing = math.asinh(length / (tilt.variance + 1))
        # A kinked leaf may have a second mode, far off, which its variance does not show.
        for _ in range(_MOST_DOUBLINGS):
            swung = (Tilt(tilt.leaves, 0, tilt.lam, tilt.beta + by) for by in (-swing, swing))
            if max(each.log_scale for each in swung) - tilt.log_scale < swing * length - _NATS:
                break
            length, swing = 2 * length + 1, swing / 2
        leaves = self._ends, self._caps, self._strides
        return Plan(*leaves, tilt.lam, tilt.beta, length, swing, math.exp(-spare))

    def chernoff(self, tilt: ShapedTilt) -> Bounds | None:
        """Bound the tail on the tilt's side of the mean."""
        sieve = Sieve(self._model, self._plan(tilt, _SPARE), [])
        (scale,) = sieve.scales
        if tilt.lam == 0 or not math.isfinite(scale.log_moment):
            return None
        if (found := sieve.coefficients(np.zeros(1), Work(math.inf))) is not None:
            (value,), (error,) = found
            least = min(log_up(math.log(abs(value) + error)), scale.log_coefficient)
            scale = scale._replace(log_coefficient=least)

        def log_far(t: float) -> float:
            return log_add_up(scale.chernoff(t), self._log_outside)

        if tilt.lam > 0:
            return below_cap(Bounds(lambda t: -math.inf, log_far), self._cap)
        return Bounds(lambda t: log_subtract_down(0.0, log_far(t)), lambda t: 0.0)

    def series(self, target: aim.Aim, search: Search, fineness: float, work: Work) -> Bounds | None:
        """Take ever larger bands of frequencies, until there are enough or the work is spent."""
        strides = self._strides(np.arange(self._is_wide.size), target.tilt.lam, 0.0)
        each = NODE_COST * float(np.sum(first_and_last(self._ends, strides)[1] + 1))
        if work.left < (_WEIGHING + _FIRST_COST) * each or not work.spend(_WEIGHING * each):
            return None
        spare = search.spare_level(fineness)
        step = search.resolution(target.t, target.hazard) / fineness
        aimed = target, target.level + spare, _FREQUENCY_SHARE * step, MOST_FREQUENCIES
        tilt, far, period = aim.tilts_and_period(self.tilts, *aimed)
        if not all(2.0**-100 < each < 2.0**100 for each in (tilt.lam, far.lam - tilt.lam, period)):
            return None
        sieve = Sieve(self._model, self._plan(tilt, spare + 6), [(far.lam, far.beta)])
        near, farther = sieve.scales
        if not math.isfinite(near.log_moment + farther.log_moment):
            return None
        bands: list[Any] = []
        done, count = 0, math.ceil(min(period / (_FREQUENCY_SHARE * step), MOST_FREQUENCIES))
        while done < count:
            j = np.arange(done, done + max(min(done // 2, count - done), _FIRST_BAND), 1.0)
            if (band := sieve.coefficients(math.tau / period * j, work)) is None:
                break
            bands.append(band)
            done += j.size
        if not bands:
            return None
        values, errors = map(np.concatenate, zip(*bands, strict=True))
        bounds = invert(Moments(values, errors, 0.0), period, near, farther, self._log_outside)
        return below_cap(bounds, self._cap)
