"""Choose the lump, windows, tilts, period and frequencies of an inversion, and refine them.

No choice made here can make a bound invalid.
"""

import bisect
import functools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from jaxbound._bracket.bounds import Bounds, Work
from jaxbound._bracket.coupling import couple, coupled_law
from jaxbound._bracket.fourier.aim import (
    HIGHEST_T,
    LEAST_FREQUENCIES,
    Prepared,
    cap_of,
    prepare,
    tilts_and_period,
)
from jaxbound._bracket.fourier.plan import (
    MOST_FREQUENCIES,
    FourierPlan,
    cut,
    lumped_tree,
)
from jaxbound._bracket.fourier.witnesses import LEAST_WORTH_SKIPPING, Fall, choose_witnesses
from jaxbound._bracket.search import Search
from jaxbound._bracket.windows import (
    place_windows,
    proved_windows,
    rough_widths,
)
from jaxbound._core.laws.model import CountLaw, Model
from jaxbound._core.numerics import Floats

_FEWEST_OF_USE = 3
# The fewest frequencies help only where the period is at most this part of the threshold.
_NARROW_LAW = 0.3
# Each attempt has at least so many times the frequencies of the last.
_GROWTH = 1.4
_MOST_ATTEMPTS = 8
_FOR_LARGE_MEANS = ("normal", "quadrature")
# For each entry of the leaves, and for each frequency.
_PROVING_COST, _READING_COST = 7, 60
# A skipped moment is so many nats below the other small terms, since there are many.
_SKIPPING_DEPTH = 2.0
# A few more frequencies make up for those bounds. Many more are free if the lump alone skips them.
_SKIPPING_GROWTH, _FREE_GROWTH = 1.04, 4
# The most by which the guess at a convolution's points is taken to be too low.
_MOST_MISJUDGED = 8
# The parts of the allowed blur that the coupling may take, and that the frequencies aim for.
_COUPLING_SHARE, _FREQUENCY_SHARE = 0.4, 0.75
# An exact inversion is worth so many times the frequencies that the blur asks for.
_WORTH_A_LATTICE = 2
_FEWEST_SMOOTH, _LEAST_SMOOTH_VARIANCE, _SMOOTH_SPARE = 6, 100, 8


class _Rough(NamedTuple):
    """How many kinds the coupling can take over, and a guess at the work on the others."""

    lumped: int
    level: float
    points: float
    convolutions: float
    frequencies: float

    def work(self, factor: float = 1.0) -> float:
        return factor * self.points * self.convolutions + _READING_COST * self.frequencies


def cost(model: Model, search: Search) -> float:
    return _rough_plan(model, search, 1.0).work()


def attempts(model: Model, search: Search, work: Work) -> Iterator[Bounds]:
    """Yield finer and finer bounds, until the work is spent or the frequencies are at their cap."""
    # Only this route needs JAX.
    from jaxbound._bracket.fourier.prover import prove

    fineness, frequencies, lumped = 1.0, 0, 0
    for _ in range(_MOST_ATTEMPTS):
        plan = make_plan(model, search, fineness, frequencies, work)
        if plan is None or (bounds := prove(model, plan, work)) is None:
            return
        before = search.lower, search.upper
        yield bounds
        # Then the coupling's blur is what is left, and the work allows no smaller lump.
        if before == (search.lower, search.upper) and 1 < lumped <= plan.lumped:
            return
        frequencies, lumped = plan.frequencies, plan.lumped
        fineness *= min(max(1.3 * search.width / search.tolerance, 1.5), 8)


def _variances(law: CountLaw) -> Floats:
    return law.mean * (1 - law.mean / law.trials(law.mean))


def _is_smooth(model: Model) -> bool:
    """Say whether enough leaves are nearly Gaussian, with no coupling to take them over."""
    law, statistic = model
    wide = law.copies @ (_variances(law) >= _LEAST_SMOOTH_VARIANCE)
    return bool(statistic.is_smooth and wide >= _FEWEST_SMOOTH and coupled_law(model) is None)


def _depth(model: Model, level: float) -> float:
    """Return the windows' level. The bound by smoothness pays about the root of their risk."""
    return 2 * level + _SMOOTH_SPARE if _is_smooth(model) else level


def _with_smoothness(model: Model, fall: Fall, lam: float, period: float) -> Fall:
    law = model.law
    return fall.less_smooth(_variances(law), law.copies, lam, period) if _is_smooth(model) else fall


def _rough_blur(degrees: float, search: Search, fineness: float) -> float:
    hazard = max(1 - degrees / 2 / max(search.t, 1e-9), 0) + 1 / math.sqrt(degrees + 2)
    return search.resolution(search.t, hazard) / fineness


def _rough_plan(model: Model, search: Search, fineness: float) -> _Rough:
    law, degrees = model.law, model.statistic.degrees
    level = search.level + search.spare_level(fineness)
    blur = _rough_blur(degrees, search, fineness)

    def too_many(kinds: int) -> bool:
        return couple(model, kinds, level).width(search.t) > _COUPLING_SHARE * blur

    lumped = bisect.bisect_left(range(1, law.copies.size), True, key=too_many)
    rest = law.mean[lumped:]
    means = np.append(rest, [min(law.copies[lumped:] @ rest, law.n / 2)] * 3)
    widths = rough_widths(means, law.trials(means), _depth(model, level) + math.log(4 * law.k))
    points = 4 * widths.sum()
    period = 2 * level - search.level
    period += math.sqrt(degrees) * (math.sqrt(2 * level) - math.sqrt(search.level))
    frequencies = min(max(period / max(blur, 1e-9) / _FREQUENCY_SHARE, 1), MOST_FREQUENCIES)
    convolutions = frequencies = max(frequencies, LEAST_FREQUENCIES)
    if points * frequencies > LEAST_WORTH_SKIPPING:
        coupled, nats = max(int(law.copies[:lumped].sum()) - 1, 0), level - search.level + 6
        fall = Fall.of(nats, coupled, level / period, period, math.ceil(frequencies))
        fall = _with_smoothness(model, fall, level / period, period)
        convolutions = fall.parts(rest, law.copies[lumped:], widths[: rest.size]).sum()
        convolutions = min(convolutions + _PROVING_COST / 4, frequencies)
    return _Rough(lumped, level, float(points), float(convolutions), frequencies)


def _affordable(model: Model, search: Search, fineness: float, left: float) -> tuple[int, float]:
    """Return a lump and its fineness. Where work is short, a coarser coupling takes over more."""
    from jaxbound._bracket.fourier.convolution import Convolution

    factor, counted = 1.0, None
    for coarseness in 2 ** np.arange(0, 8, 0.5):
        rough = _rough_plan(model, search, fineness / coarseness)
        # Work that runs out before the first skip leaves almost no bound, so a near thing is
        # settled by counting the points.
        skips = rough.convolutions < rough.frequencies
        is_near = rough.work(factor) <= left < rough.work(_MOST_MISJUDGED)
        if skips and is_near and rough.lumped != counted:
            kept, tree = lumped_tree(model, counted := rough.lumped)
            ends = place_windows(tree, kept.law, _depth(model, rough.level))
            if windows := proved_windows(tree, kept.law, ends):
                factor = Convolution(tree, windows).points / rough.points
        if rough.work(factor if skips else 1) <= left:
            break
    return rough.lumped, fineness / coarseness


def make_plan(
    model: Model, search: Search, fineness: float, fewest: int, work: Work
) -> FourierPlan | None:
    """Plan for more frequencies than `fewest`, and as finely as the work allows."""
    least, last, part = math.ceil(_GROWTH * fewest), -1, 1.0
    if search.t > HIGHEST_T:
        return None
    lattice, cap = model.statistic.lattice, cap_of(model, search)
    model, spacing = cut(model, cap), lattice.step if lattice else 0.0
    # Each plan, after the width that it promises and the work that its leaves will take.
    plans: list[tuple[float, float, FourierPlan]] = []
    # If the work proves too little after all, a larger lump is tried too.
    while (afforded := _affordable(model, search, fineness, part * work.left))[0] > last:
        # Another route has then done better than this work can.
        if afforded[1] * search.width < search.tolerance and search.method in _FOR_LARGE_MEANS:
            break
        last, spare = afforded[0], search.spare_level(afforded[1])
        depth = functools.partial(_depth, model)
        if (prepared := prepare(model, last, search, spare, work, depth=depth)) is None:
            break
        proving = _PROVING_COST * prepared.windows.entries(lumped_tree(model, last)[0].law)
        blur = search.resolution(prepared.aim.t, prepared.aim.hazard) / fineness
        plan, is_starved = _series(
            model, prepared, blur, spacing, spare, least, work.left - proving
        )
        if plan is not None and plan.frequencies >= least:
            width = prepared.coupling.width(prepared.aim.t) + plan.period / plan.frequencies
            its_cost = proving + _READING_COST * plan.frequencies
            plans.append((width, its_cost, plan._replace(cap=cap)))
        if not is_starved:
            break
        part /= 3
    plans.sort(key=lambda each: each[0])
    return next((plan for _, its_cost, plan in plans if work.spend(its_cost)), None)


def _series(
    model: Model,
    prepared: Prepared,
    blur: float,
    spacing: float,
    spare: float,
    least: int,
    left: float,
) -> tuple[FourierPlan | None, bool]:
    """Complete a plan, and say whether the work left ends before the moments can be skipped.

    `blur` is the one to aim for, and `spacing` is the step of the statistic's lattice, or 0.
    """
    from jaxbound._bracket.fourier.convolution import Convolution

    lumped, coupling, level, ends, windows, tilts, aim = prepared
    kept, tree = lumped_tree(model, lumped)
    convolution = Convolution(tree, windows)
    each = convolution.points + _READING_COST
    if not convolution.fits or left < _FEWEST_OF_USE * each:
        return None, True
    coupled, depth = coupling.width(aim.t), aim.level + spare
    step = _FREQUENCY_SHARE * max(blur - coupled, coupled / 2, 1e-100)
    worth = min(LEAST_WORTH_SKIPPING, left)

    def plan_within(most: int) -> tuple[FourierPlan, Fall | None]:
        tilt, far, period = tilts_and_period(tilts, aim, depth, step, most)
        needed = max(period / step, LEAST_FREQUENCIES)
        count = min(math.ceil(max(needed, least)), most)
        # With a whole number of nodes to each step of a lattice, the polynomials are exact on it.
        is_exact = False
        if spacing * _WORTH_A_LATTICE * needed > period:
            points = math.ceil(period / spacing)
            exact = points * math.ceil(max(least, LEAST_FREQUENCIES) / points)
            if is_exact := exact <= most:
                period, count = points * spacing, exact
        chosen = tilt.lam, tilt.beta, far.lam, far.beta, period, count
        plan = FourierPlan(lumped, level, ends, *chosen)
        if not coupling.degrees and count * each <= worth:
            return plan, None
        log_negligible = min(tilt.lam * aim.t - tilt.log_scale - depth - _SKIPPING_DEPTH, 0)
        nats = math.log(tilt.modes().min()) - log_negligible
        fall = Fall.of(nats, coupling.degrees, tilt.lam, period, count)
        fall = _with_smoothness(model, fall, tilt.lam, period)
        plan = plan._replace(smooth=_is_smooth(model))
        needed *= _FREE_GROWTH if fall.wanted[-1] < 0 else _SKIPPING_GROWTH
        if not is_exact:
            count = max(count, int(min(needed, most, left / 8 / _READING_COST)))
        return plan._replace(frequencies=count, negligible=math.exp(log_negligible)), fall

    (plan, fall), is_starved = plan_within(MOST_FREQUENCIES), False
    if fall is not None:
        parts = fall.parts(kept.law.mean, kept.law.copies, windows.width[: kept.law.mean.size])
        reach = int(np.sum(np.cumsum(convolution.points * parts + _READING_COST) <= left))
        if reach < parts.size:
            (plan, fall), is_starved = plan_within(reach), bool(parts[reach] == 1 > parts[-1])
    if plan.frequencies == _FEWEST_OF_USE and plan.period > _NARROW_LAW * aim.t:
        return None, True
    if fall is not None and np.sum(fall.wanted > 0) * each > worth:
        plan = plan._replace(witnesses=choose_witnesses(tree, windows, fall))
    return plan, is_starved
