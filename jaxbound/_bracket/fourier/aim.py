"""What an inversion is built around: its windows, tilts and period. No proof trusts them."""

import math
from collections.abc import Callable
from typing import NamedTuple

from jaxbound._bracket.bounds import Work
from jaxbound._bracket.coupling import Coupling, couple
from jaxbound._bracket.fourier.plan import MOST_LEAF_ENTRIES, lumped_tree
from jaxbound._bracket.fourier.saddle import ShapedTilt, Tilts
from jaxbound._bracket.fourier.sketch import Sketch
from jaxbound._bracket.search import Search
from jaxbound._bracket.windows import Windows, place_windows, proved_windows
from jaxbound._core.laws.model import Model
from jaxbound._core.numerics import Counts

LEAST_FREQUENCIES, HIGHEST_T = 12, 2.0**490
# The most nats by which the tilt's Chernoff bound may exceed the best one.
_MOST_LOSS = 3.0
_MOST_ATTEMPTS = 8
# For each entry of the leaves that a plan is made from.
_PLANNING_COST = 23
_CAP_GROWTH, _MOST_MISSED = 1.1, 1.25
# With every mean so many times the threshold, a steep term is still nearly φ.
_NEVER_STEEP = 200


class Aim(NamedTuple):
    """The threshold and the tail that an attempt is built around."""

    t: float
    level: float
    hazard: float
    tilt: ShapedTilt


class Prepared(NamedTuple):
    """The part of a plan that comes before its series, and what that is planned from."""

    lumped: int
    coupling: Coupling
    level: float
    ends: Counts
    windows: Windows
    tilts: Tilts
    aim: Aim


def cap_of(model: Model, search: Search) -> float:
    """Cut steep terms a little above the thresholds in question, or rare counts rule the tilt."""
    statistic = model.statistic
    highest = search.t if search.t_is_given else min(search.upper, _MOST_MISSED * search.t)
    ample = _NEVER_STEEP * (highest + 10) * max(statistic.order - 1, 1) ** 2
    if not statistic.is_steep or model.law.mean.min() > ample:
        return math.inf
    return _CAP_GROWTH * highest + 2 + (statistic.lattice.step if statistic.lattice else 0)


def tilts_and_period(
    tilts: Tilts, aim: Aim, depth: float, step: float, most: int
) -> tuple[ShapedTilt, ShapedTilt, float]:
    """Return λ, λ′ and a short period at which the aliases of t are below exp(−depth)."""
    far = tilts.at_level(2 * depth + max(tilts.untilted.scale().log_moment, 0))
    excess = max(far.scale().log_moment - far.lam * aim.t + depth, 1)
    # The lower bound comes a few steps under t, where the far alias is larger.
    period = (depth + excess) / far.lam
    step = max(min(step, period / LEAST_FREQUENCIES), period / most)
    excess += far.lam * min(2.5 * step, aim.t)
    shortest = far.lam * depth / (depth + excess)
    tilt = tilts.at(min(shortest, aim.tilt.lam + 1 / aim.tilt.spread))
    # Away from the saddle point the tail is a smaller part of the sum, and every error a larger.
    loss = tilts.rate(aim.tilt, aim.t) - tilts.rate(tilt, aim.t)
    if loss > _MOST_LOSS and tilt.lam < aim.tilt.lam < far.lam:
        tilt = tilts.at(aim.tilt.lam + (tilt.lam - aim.tilt.lam) * _MOST_LOSS / loss)
    return tilt, far, max(depth / tilt.lam, excess / (far.lam - tilt.lam))


def prepare(
    model: Model,
    lumped: int,
    search: Search,
    spare: float,
    work: Work,
    deepest: float = math.inf,
    depth: Callable[[float], float] = float,
) -> Prepared | None:
    """Place windows that are wide enough for the tail which they show.

    With a `deepest` level they may be of any size, and otherwise they must fit in memory.
    `depth` turns the level that is needed into that of the windows.
    """
    (kept, tree), level = lumped_tree(model, lumped), min(search.level, deepest)
    prepared = None
    for _ in range(_MOST_ATTEMPTS):
        coupling = couple(model, lumped, level + spare)
        ends = place_windows(tree, kept.law, depth(level + spare))
        windows = proved_windows(tree, kept.law, ends)
        if windows is None or math.isinf(coupling.blur):
            break
        if deepest == math.inf and windows.entries(kept.law) > MOST_LEAF_ENTRIES:
            break
        sketch = Sketch.of(kept, windows, work)
        if not work.spend(_PLANNING_COST * sketch.entries):
            break
        tilts = Tilts(sketch.leaves(), coupling.degrees)
        aim = aim_of(tilts, search)
        capped = aim._replace(level=min(aim.level, level + 1))
        prepared = Prepared(lumped, coupling, level + spare, ends, windows, tilts, capped)
        if min(aim.level, deepest) <= level + 1 or windows.log_outside == -math.inf:
            break
        level = min(aim.level + 1, 2 * level + 10, deepest)
    return prepared


def aim_of(tilts: Tilts, search: Search) -> Aim:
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
    return Aim(t, level, tilt.lam + 0.8 * math.exp(-(below**2) / 2) / tilt.spread, tilt)
