"""Bracket the tails of one law at many thresholds, with the work of a few."""

import collections
import math
from collections.abc import Callable, Sequence

from jaxbound._bracket.bounds import Bounds, Work
from jaxbound._bracket.chooser import ROUTES, refine
from jaxbound._bracket.search import FAR_LEVEL, Search, TailSearch
from jaxbound._core.laws.model import Model

# Past this no float64 shows the p-value, so its logarithm gets a small part of the work. So do
# the far tails that are left when others have had this many times the effort.
LOG_UNDERFLOW, _SMALL_PART, _FAR_EFFORT = -700.0, 1 / 16, 2
# A threshold that stays wide stands for those near it, in ln t, that are not this much wider.
_NEAR, _WIDER, _HOPELESS = 0.15, 1.5, 0.5
# Finer bounds serve more thresholds. A power of two is undone exactly.
_CROWD, _FINER_IN_A_CROWD = 32, 2
_MOST_LOOKUPS = 2000
_LOOKUP_COST, _TERM_COST = 4000, 6
# Reading one result at the other thresholds may take this many times the work of making it.
_READING_EFFORT = 4

# From a search and the effort that it may have, to the effort that was spent on narrowing it.
Refine = Callable[[Search, float], float]


def far_stretch(level: float) -> float:
    """Return the factor on a p-value's tolerance, which far out is on the logarithm."""
    return max(level - FAR_LEVEL, 1)


class PValueSearch(TailSearch):
    """A tail that may lie far out, and whose bounds other thresholds may read."""

    @property
    def underflows(self) -> bool:
        return self.upper < LOG_UNDERFLOW

    def stretch(self, level: float) -> float:
        return far_stretch(level)

    def tighten(self, factor: float) -> None:
        self.tolerance /= factor
        self._slack /= factor

    def resolution(self, t: float, hazard: float) -> float:
        # A guess at the level may be far too high, and the stretch grows fast.
        return self.tolerance * self.stretch(-self.upper) / hazard


def by_every_route(model: Model) -> Refine:
    return lambda search, effort: refine(model, search, ROUTES, effort)


def refine_together(
    narrow: Refine, searches: Sequence[PValueSearch], effort: float, advance: Callable[[int], None]
) -> None:
    """Refine the middle search that is still open, let the others read its bounds, and repeat."""
    waiting = sorted(searches, key=lambda search: search.t)
    spent_far = 0.0
    while waiting:
        target = waiting[len(waiting) // 2]
        is_far = target.upper < -FAR_LEVEL
        spared = target.underflows or (is_far and spent_far > _FAR_EFFORT * effort)
        its_effort = effort * (_SMALL_PART if spared else 1)
        finer = _FINER_IN_A_CROWD if len(waiting) > _CROWD else 1
        target.lookups = min(4 * len(waiting), _MOST_LOOKUPS)
        target.level = max(target.level, 2 - target.upper)
        target.tighten(finer)
        spent = narrow(target, its_effort)
        if is_far:
            spent_far += spent
        target.tighten(1 / finer)

        others = waiting
        for method, bounds in reversed(target.made):
            _read(method, bounds, others, target, Work(_READING_EFFORT * effort))
            others = [search for search in others if search is target or not search.settled]
        target.made.clear()
        others = [search for search in others if not _fares_alike(search, target)]
        advance(len(waiting) - len(others))
        waiting = others


def _fares_alike(search: PValueSearch, target: PValueSearch) -> bool:
    if target.settled:
        return search is target
    distance = abs(math.log(search.t / target.t))
    if target.width > _HOPELESS:
        return distance < _NEAR
    return distance < 3 * _NEAR and search.width < _WIDER * target.width


def _read(
    method: str, bounds: Bounds, searches: list[PValueSearch], target: PValueSearch, work: Work
) -> None:
    """Evaluate the bounds at ever more of these sorted thresholds. The rest lie between two."""
    start = searches.index(target)
    helped = {start}

    def evaluate(place: int) -> None:
        search, before = searches[place], searches[place].width
        search.read(method, bounds)
        if search.width < min(before, _WIDER * max(target.width, search.tolerance)):
            helped.add(place)

    for end in {0, len(searches) - 1} - {start}:
        evaluate(end)
    spans = collections.deque([(0, start), (start, len(searches) - 1)])
    while spans:
        first, last = spans.popleft()
        left, right, middle = searches[first], searches[last], (first + last) // 2
        if middle == first:
            continue
        # Exact values are worth having even where the tolerance is met.
        wanted = bounds.stepped or left.width_of(right.lower, left.upper) > left.tolerance
        wanted = wanted and (first in helped or last in helped)
        if wanted and work.spend(_LOOKUP_COST + _TERM_COST * bounds.size):
            evaluate(middle)
            spans += [(first, middle), (middle, last)]
            continue
        # A tail falls as its threshold grows.
        for search in searches[first + 1 : last]:
            if search.upper > left.upper or search.lower < right.lower:
                search.narrow(left.method, right.lower, left.upper)
