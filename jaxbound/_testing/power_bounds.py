"""The chance that a test alarms when the draws are from another pmf. See docs/proofs/testing.md."""

import math
from typing import NamedTuple

import numpy as np

from jaxbound._bracket.chooser import ROUTES, refine
from jaxbound._bracket.outcome import PARTED_FROM
from jaxbound._bracket.search import Ceiling, RadiusSearch
from jaxbound._bracket.sharing import PValueSearch, refine_together
from jaxbound._bracket.tree import build_tree, smallest_first
from jaxbound._bracket.windows import place_windows, proved_windows
from jaxbound._core.choices import plain_statistic
from jaxbound._core.laws.kl import KlStatistic
from jaxbound._core.laws.model import Altered, Centre, Model, Statistic
from jaxbound._core.laws.multinomial import Multinomial, kinds_of, whole_weights
from jaxbound._core.laws.statistics import LARGEST_TERM, STATISTICS, StatisticOf
from jaxbound._core.numerics import Counts, Floats, margins
from jaxbound._core.numerics.log_space import exp_down, exp_up, log_down, log_subtract_down
from jaxbound._core.status import Status
from jaxbound._radius.methods import Options
from jaxbound._testing.ceilings import ceiling_of
from jaxbound._testing.ladder import rungs_of

# A value of S so many roundings above the threshold is no tie with it.
_PAST_TIES = 6
# The parts of the tolerance for the threshold's bracket, and for each tail at it.
_THRESHOLD_SHARE, _TAIL_SHARE = 0.45, 0.5
# About the most that the power moves with the threshold, for each standard deviation of S.
_STEEPEST = 0.4
# It moves faster where S piles up under the alternative, so a finer threshold is then tried.
_FINENESS = (1, 16, 256)
_LEVELS = (40, 20, 10, 5)


class Power(NamedTuple):
    lower: float
    upper: float
    threshold: float
    status: Status


class _AbsoluteSearch(PValueSearch):
    """For a tail to within an absolute tolerance."""

    def width_of(self, lower: float, upper: float) -> float:
        return math.exp(upper) - math.exp(lower)

    def stretch(self, level: float) -> float:
        return min(math.exp(min(level, 10)), 0.1 / self.tolerance + 1)


def power_of(
    name: str | None, options: Options, w: Floats, v: Floats, n: float, delta: float
) -> Power:
    """Bracket P{the exact p-value is at most δ}, for n draws from v that are tested against w."""
    if delta == 1 or not (rungs := rungs_of(w, n, name)):
        return _of_one_test(STATISTICS[plain_statistic(name)], options, w, v, n, delta)
    # The ladder alarms if any rung does, so its power is between the best one's and their sum.
    lower = upper = 0.0
    for rung in rungs:
        pooled = rung.weights(w), rung.weights(v), n, delta * rung.share
        # Both pmfs are rounded.
        found, slack = _of_one_test(rung.statistic, options, *pooled), math.exp(2 * rung.slack(n))
        lower, upper = max(lower, found.lower / slack), min(upper + found.upper * slack, 1.0)
        if lower >= 1 - options.tolerance:
            return Power(lower, 1.0, math.nan, Status.OK)
    return Power(
        lower, upper, math.nan, Status.OK if upper - lower <= options.tolerance else Status.WIDE
    )


def _of_one_test(
    statistic_of: StatisticOf, options: Options, w: Floats, v: Floats, n: float, delta: float
) -> Power:
    null = Multinomial.of(w, int(n))
    statistic = statistic_of(null)
    if delta == 1:
        return Power(1.0, 1.0, 0.0, Status.OK)
    lower = upper = loud = 0.0
    possible = v * (w > 0)
    for fineness in _FINENESS if null.k > 1 else ():
        ceiling = ceiling_of(null, statistic)
        search = _threshold(Model(null, statistic), ceiling, delta, options, fineness)
        silent, sure = (
            _last_tie(statistic, search.lower, null.k),
            statistic.moved(search.upper, _PAST_TIES),
        )
        silent, sure = (0.0, math.inf) if sure > LARGEST_TERM / 2 else (silent, sure)
        low, high, is_settled = 0.0, 0.0, True
        if possible.any():
            model, centres = _alternative(null, statistic, kinds_of(w), v[w > 0])
            low, high, is_settled = _tails(model, centres, (silent, sure), options)
        if fineness == 1 or high - low < upper - lower:
            lower, upper, loud = low, high, sure
        if upper - lower <= options.tolerance or not (is_settled and search.settled):
            break

    # A draw of a symbol that w rules out alarms too.
    if (outside := math.fsum(v[w == 0])) > 0:
        lower, upper = _with_impossible(lower, upper, n, outside, math.fsum(possible))
    is_ok = upper - lower <= options.tolerance
    seen = statistic.reported(np.array(loud / statistic.scale))
    return Power(lower, upper, float(seen), Status.OK if is_ok else Status.WIDE)


def _last_tie(statistic: Statistic, t: float, k: int) -> float:
    """Pass the values that the test takes for ties with t, and no others, since those may alarm.

    It allows one rounding for `kl` and two for the rest. A tail's search takes one more back.
    """
    # Out there the test compares near ties exactly. Two symbols have none.
    if statistic.is_steep and t > PARTED_FROM / 2 and k > 2:
        return t
    roundings = 2 if isinstance(statistic, KlStatistic) else 3
    return statistic.moved(t, roundings) * (1 - margins.STATISTIC_MARGIN / 2)


def _threshold(
    model: Model, ceiling: Ceiling, delta: float, options: Options, fineness: int
) -> RadiusSearch:
    """Bracket the largest value of S that does not alarm."""
    statistic = model.statistic
    start = statistic.degrees / 2 + 1
    while ceiling(start)[0] > log_down(math.log(delta)) and start < LARGEST_TERM:
        start *= 1.5
    mean = statistic.degrees / 2
    likely = mean + math.sqrt(-2 * mean * math.log(delta)) - math.log(delta)
    blur = _THRESHOLD_SHARE * options.tolerance / _STEEPEST * math.sqrt(2 * likely - mean)
    search = RadiusSearch(statistic, delta, start, "", blur / likely / fineness)
    if start < LARGEST_TERM:
        refine(model, search, ROUTES, options.effort)
    return search


def _alternative(
    null: Multinomial, statistic: Statistic, kinds: Counts, v: Floats
) -> tuple[Model, Counts]:
    """Return S under v, and the count near which each kind's term is least."""
    pairs, copies = np.unique(np.stack([-v, kinds])[:, v > 0], axis=1, return_counts=True)
    law = Multinomial.of_kinds(whole_weights(-pairs[0]), copies, null.n)
    # The symbols that v rules out add a constant, which the others share.
    never = kinds[v == 0]
    lift = math.fsum(statistic.terms(never, np.zeros_like(never))) / law.k
    moved = Altered(statistic, lift, kinds=(own := pairs[1].astype(np.int64)))
    at_the_means = float(copies @ moved.terms(np.arange(copies.size), law.base))
    moved.lattice, moved.degrees = statistic.lattice, statistic.degrees + 2 * at_the_means
    if statistic.centre is not None and not never.size:
        moved.centre = Centre(*(field[own] for field in statistic.centre))
    return Model(law, moved), null.base[own]


def _tails(
    model: Model, centres: Counts, thresholds: tuple[float, float], options: Options
) -> tuple[float, float, bool]:
    """Bound P{S > the second threshold} from below, and P{S > the first} from above.

    Also say whether both tails met their tolerance.
    """
    law, statistic = model
    if law.k == 1:
        value = float(statistic.terms(np.zeros(1, np.int64), np.array([law.n]))[0])
        silent, loud = thresholds
        least, most = statistic.moved(value, -1), statistic.moved(value, 1)
        return float(least > loud), float(most > silent), True
    if thresholds[1] == math.inf:
        return 0.0, 1.0, False
    tolerance = _TAIL_SHARE * options.tolerance
    searches = [
        _AbsoluteSearch(statistic, t / statistic.scale, lambda _: (0.0, ""), tolerance)
        for t in thresholds
    ]
    log_certain = _log_sure_alarm(model, centres, searches[1].t)
    for search in searches:
        search.narrow("", log_certain, 0.0)
    waiting = [search for search in searches if not search.settled]
    refine_together(model, waiting, options.effort, lambda count: None)
    lower, upper = exp_down(np.array(searches[1].lower)), exp_up(np.array(searches[0].upper))
    return float(lower), float(upper), all(search.settled for search in searches)


def _log_sure_alarm(model: Model, centres: Counts, t: float) -> float:
    """Bound ln P{Ŝ > t} from below, if S passes t wherever each count is in its window."""
    (law, statistic), kinds = model, np.arange(centres.size)
    tree = build_tree(law, smallest_first)
    for level in _LEVELS:
        if (windows := proved_windows(tree, law, place_windows(tree, law, level))) is not None:
            near = np.clip(
                centres + np.array([[-1], [0], [1]]), windows.lo[kinds], windows.hi[kinds]
            )
            least = math.fsum(law.copies * statistic.terms(kinds, near).min(axis=0))
            if statistic.moved(least, -1) > t:
                return log_subtract_down(0.0, windows.log_outside)
    return -math.inf


def _with_impossible(
    lower: float, upper: float, n: float, outside: float, inside: float
) -> tuple[float, float]:
    """Add the chance that some draw falls outside, to bounds that are given that none does."""
    if inside == 0:
        return 1.0, 1.0
    some = -math.expm1(-n * math.log1p(min(outside / inside, 1e300)))
    low, high = (end + (1 - end) * some for end in (lower, upper))
    margin = margins.LOG_MARGIN
    return max(low * (1 - margin) - 1e-300, 0.0), min(high * (1 + margin) + 1e-300, 1.0)
