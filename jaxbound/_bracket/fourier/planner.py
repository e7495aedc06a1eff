"""Choose the lump, windows, tilts, period and frequencies of an inversion, and refine them.

No choice made here can make a bound invalid.
"""

import bisect
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from jaxbound._bracket.bounds import Bounds, Work
from jaxbound._bracket.coupling import Coupling, couple
from jaxbound._bracket.fourier.plan import (
    MOST_FREQUENCIES,
    MOST_LEAF_ENTRIES,
    FourierPlan,
    lumped_tree,
)
from jaxbound._bracket.fourier.saddle import ShapedTilt, Tilts
from jaxbound._bracket.fourier.tilt import Tilt
from jaxbound._bracket.search import Search
from jaxbound._bracket.windows import (
    Windows,
    leaves_of,
    place_windows,
    proved_windows,
    rough_widths,
)
from jaxbound._laws.model import Model
from jaxbound._numerics import Counts

_FEWEST_OF_USE, _LEAST_FREQUENCIES = 4, 12
# Each attempt has at least so many times the frequencies of the last.
_GROWTH = 1.4
# The most nats by which the tilt's Chernoff bound may exceed the best one.
_MOST_LOSS = 3.0
_MOST_ATTEMPTS = 8
_TILTING_COST, _READING_COST = 30, 60
# The parts of the allowed blur that the coupling may take, and that the frequencies aim for.
_COUPLING_SHARE, _FREQUENCY_SHARE = 0.4, 0.75


class _Aim(NamedTuple):
    """The threshold and the tail that an attempt is built around."""

    t: float
    level: float
    hazard: float
    tilt: ShapedTilt


def cost(model: Model, search: Search) -> float:
    return _rough_plan(model, search, 1.0)[1]


def attempts(model: Model, search: Search, work: Work) -> Iterator[Bounds]:
    """Yield finer and finer bounds, until the work is spent or the frequencies are at their cap."""
    # Only this route needs JAX.
    from jaxbound._bracket.fourier.prover import prove

    fineness, frequencies = 1.0, 0
    for _ in range(_MOST_ATTEMPTS):
        plan = make_plan(model, search, fineness, frequencies, work)
        if plan is None or (bounds := prove(model, plan)) is None:
            return
        frequencies = plan.frequencies
        yield bounds
        fineness *= min(max(1.3 * search.width / search.tolerance, 1.5), 8)


def _rough_blur(degrees: float, search: Search, fineness: float) -> float:
    hazard = max(1 - degrees / 2 / max(search.t, 1e-9), 0) + 1 / math.sqrt(degrees + 2)
    return search.resolution(search.t, hazard) / fineness


def _rough_plan(model: Model, search: Search, fineness: float) -> tuple[int, float]:
    """Return how many kinds the coupling can take over, and predict the work on the others."""
    law, degrees = model.law, model.statistic.degrees
    level = search.level + search.spare_level(fineness)
    blur = _rough_blur(degrees, search, fineness)

    def too_many(kinds: int) -> bool:
        return 4 * couple(model, kinds, level).blur * math.sqrt(search.t) > _COUPLING_SHARE * blur

    lumped = bisect.bisect_left(range(1, law.copies.size), True, key=too_many)
    rest = law.mean[lumped:]
    means = np.append(rest, [min(law.copies[lumped:] @ rest, law.n / 2)] * 3)
    points = 4 * rough_widths(means, law.n, level + math.log(4 * law.k)).sum()
    period = 2 * level - search.level
    period += math.sqrt(degrees) * (math.sqrt(2 * level) - math.sqrt(search.level))
    frequencies = min(max(period / max(blur, 1e-9) / _FREQUENCY_SHARE, 1), MOST_FREQUENCIES)
    return lumped, float((points + _READING_COST) * max(frequencies, _LEAST_FREQUENCIES))


def make_plan(
    model: Model, search: Search, fineness: float, fewest: int, work: Work
) -> FourierPlan | None:
    """Plan for more frequencies than `fewest`, and as finely as the work allows."""
    from jaxbound._bracket.fourier.convolution import Convolution

    # Where the work does not suffice, a coarser coupling takes over more of the symbols.
    for coarseness in 2 ** np.arange(0, 8, 0.5):
        lumped, predicted = _rough_plan(model, search, fineness / coarseness)
        if predicted <= work.left:
            break
    spare = search.spare_level(fineness / coarseness)
    prepared = _prepare(model, lumped, search, spare, work)
    if prepared is None:
        return None
    coupling, level, ends, windows, tilts, aim = prepared

    convolution = Convolution(lumped_tree(model, lumped)[1], windows)
    each = convolution.points + _READING_COST
    most = min(MOST_FREQUENCIES, int(work.left / each))
    if not convolution.fits or most < max(_GROWTH * fewest, _FEWEST_OF_USE):
        return None
    blur, coupled = search.resolution(aim.t, aim.hazard) / fineness, 4 * coupling.blur * aim.t**0.5
    step = _FREQUENCY_SHARE * max(blur - coupled, coupled / 2, 1e-100)
    tilt, far, period = _tilts_and_period(tilts, aim, aim.level + spare, step, most)
    count = min(math.ceil(max(period / step, _GROWTH * fewest, _LEAST_FREQUENCIES)), most)
    work.spend(count * each)
    return FourierPlan(lumped, level, ends, tilt.lam, tilt.beta, far.lam, far.beta, period, count)


def _tilts_and_period(
    tilts: Tilts, aim: _Aim, depth: float, step: float, most: int
) -> tuple[Tilt, Tilt, float]:
    """Return λ, λ′ and a short period at which the aliases of t are below exp(−depth)."""
    far = tilts.at_level(2 * depth + max(tilts.untilted.log_moment(), 0))
    excess = max(far.log_moment() - far.lam * aim.t + depth, 1)
    # The lower bound comes a few steps under t, where the far alias is larger.
    period = (depth + excess) / far.lam
    step = max(min(step, period / _LEAST_FREQUENCIES), period / most)
    excess += far.lam * min(2.5 * step, aim.t)
    shortest = far.lam * depth / (depth + excess)
    tilt = tilts.at(min(shortest, aim.tilt.lam + 1 / aim.tilt.spread))
    # Away from the saddle point the tail is a smaller part of the sum, and every error a larger.
    loss = tilts.rate(aim.tilt, aim.t) - tilts.rate(tilt, aim.t)
    if loss > _MOST_LOSS and tilt.lam < aim.tilt.lam < far.lam:
        tilt = tilts.at(aim.tilt.lam + (tilt.lam - aim.tilt.lam) * _MOST_LOSS / loss)
    return tilt, far, max(depth / tilt.lam, excess / (far.lam - tilt.lam))


def _prepare(
    model: Model, lumped: int, search: Search, spare: float, work: Work
) -> tuple[Coupling, float, Counts, Windows, Tilts, _Aim] | None:
    """Place windows that are wide enough for the tail which they show."""
    (kept, tree), level = lumped_tree(model, lumped), search.level
    prepared = None
    for _ in range(_MOST_ATTEMPTS):
        coupling = couple(model, lumped, level + spare)
        ends = place_windows(tree, kept.law.n, level + spare)
        windows = proved_windows(tree, kept.law, ends)
        if windows is None or math.isinf(coupling.blur):
            break
        entries = windows.entries(kept.law)
        if entries > MOST_LEAF_ENTRIES or not work.spend(_TILTING_COST * entries):
            break
        tilts = Tilts(leaves_of(kept, windows), coupling.degrees)
        aim = _aim(tilts, search)
        capped = aim._replace(level=min(aim.level, level + 1))
        prepared = coupling, level + spare, ends, windows, tilts, capped
        if aim.level <= level + 1 or windows.log_outside == -math.inf:
            break
        level = min(aim.level + 1, 2 * level + 10)
    return prepared


def _aim(tilts: Tilts, search: Search) -> _Aim:
    """Estimate whichever of the threshold and the tail is not given, by the saddle point."""
    tilt = tilts.at_mean(search.t) if search.t_is_given else tilts.at_level(search.level)
    # Chernoff's bound is above the tail by about this factor.
    log_excess = math.log1p(tilt.lam * tilt.spread * math.sqrt(math.tau))
    t, level = search.t, search.level
    if search.t_is_given and search.lower == -math.inf:
        level = max(tilts.rate(tilt, t) + log_excess, -search.upper, 1)
    if not search.t_is_given and search.width > 0.2:
        t = t + (level - log_excess - tilts.rate(tilt, t)) / tilt.lam
        t = min(max(t, search.lower, tilts.untilted.mean / 20), search.upper)
    below = min(max(tilt.mean - t, 0) / tilt.spread, 4)
    return _Aim(t, level, tilt.lam + 0.8 * math.exp(-(below**2) / 2) / tilt.spread, tilt)
