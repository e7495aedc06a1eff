"""`jaxbound.power` and `jaxbound.draws_for_power`: what `goodness_of_fit` can detect.

docs/proofs/testing.md has the proofs.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import special

from jaxbound import _data
from jaxbound._bracket.outcome import PARTED_FROM
from jaxbound._bracket.search import RadiusSearch
from jaxbound._bracket.sharing import PValueSearch, by_every_route, refine_together
from jaxbound._bracket.tree import build_tree, smallest_first
from jaxbound._bracket.windows import place_windows, proved_windows
from jaxbound._core.choices import STATISTIC_NAMES, order_of, plain_statistic
from jaxbound._core.errors import InputError
from jaxbound._core.laws.model import PAST_THE_TOP, Altered, Centre, CountLaw, Model, Statistic
from jaxbound._core.laws.multinomial import Multinomial, kinds_of, whole_weights
from jaxbound._core.limits import MAX_DRAWS
from jaxbound._core.numerics import ArrayLike, BySymbol, Counts, Floats, margins
from jaxbound._core.numerics.deviance import LARGEST_TERM
from jaxbound._core.numerics.log_space import exp_down, exp_up, log_down, log_subtract_down
from jaxbound._core.result import givens
from jaxbound._core.search import least_size
from jaxbound._core.status import Status
from jaxbound._data.matching import matched_by, paired
from jaxbound._execution.rows import Progress, counting, each_row
from jaxbound._radius.methods import Options
from jaxbound._radius.notes import warn_of_short_rows
from jaxbound._testing.count_null import one_sample
from jaxbound._testing.ladder import rungs_of
from jaxbound._testing.null_model import NullModel
from jaxbound._testing.results import PowerResult

# The search for N ends when a size that falls short is this near, or the power is this near.
_NEAR_SIZE, _NEAR_POWER = 0.002, 0.002
# Below so many draws, it goes on until one draw fewer falls short.
_FEW_DRAWS = 1000
_MOST_STRIDE = 16.0
# A value of S so many roundings above the threshold is no tie with it.
_PAST_TIES = 6
# The parts of the tolerance for the threshold's bracket, and for each tail at it.
_THRESHOLD_SHARE, _TAIL_SHARE = 0.45, 0.5
# About the most that the power moves with the threshold, for each standard deviation of S.
_STEEPEST = 0.4
# It moves faster where S piles up under the alternative, so a finer threshold is then tried.
_FINENESS = (1, 16, 256)
_LEVELS = (40, 20, 10, 5)


class _Power(NamedTuple):
    """A row of a `PowerResult`."""

    n: float
    lower: float
    upper: float
    threshold: float
    status: Status


def power(
    w: BySymbol,
    alternative: BySymbol,
    n: ArrayLike,
    delta: ArrayLike = 0.05,
    statistic: str | None = None,
    *,
    tolerance: float = 0.01,
    effort: float = 1.0,
    normalize: bool = False,
    progress: Progress | None = None,
) -> PowerResult:
    """Bracket the chance that the exact test against w alarms, on n draws from another pmf.

    That is the test of `goodness_of_fit`. To find the n for a given power, use `draws_for_power`.

    Args:
        w: The pmf that the counts are tested against: counts, probabilities or percentages, of
            shape (..., k), or a dict or Series.
        alternative: The pmf that the draws are from. Where both name their symbols they are
            matched by name, and a symbol that one lacks has a weight of 0 there.
        n: The number of draws. It broadcasts against (...), as does delta.
        delta: The test's risk of a false alarm.
        statistic: The test's, as for `goodness_of_fit`. None is its default.
        tolerance: Refine until upper − lower is at most this. If that is out of reach, the status
            is "wide".
        effort: A factor on the work limit, which is a few seconds for each route.
        normalize: Accept weights with any sum.
        progress: Called with the rows done and their total.

    Returns:
        A `PowerResult`, with lower ≤ the power ≤ upper.

    Raises:
        ValueError: On bad input, naming the cause and the row.

    Example:
        >>> import jaxbound as jb
        >>> found = jb.power([1, 1], [0.6, 0.4], 200)
        >>> print(f"{found.lower:.4f} {found.upper:.4f}")
        0.7868 0.7868
    """
    columns = {"n": _data.checked_n(n), "delta": _data.checked_delta(delta)}
    options = Options(*_data.checked_work_limits(tolerance, effort))
    return _solved(_power_at, w, alternative, columns, statistic, options, normalize, progress)


def draws_for_power(
    w: BySymbol,
    alternative: BySymbol,
    power: ArrayLike = 0.8,
    delta: ArrayLike = 0.05,
    statistic: str | None = None,
    *,
    tolerance: float = 0.01,
    effort: float = 1.0,
    normalize: bool = False,
    progress: Progress | None = None,
) -> PowerResult:
    """Find a number of draws at which the exact test against w is proved to have this power.

    Power rises with N in a sawtooth, so the proof is for that N alone. Check another with `power`.
    `sample_size` answers another question: how near ŵ stays to w when there is no change.

    Args:
        w: The pmf that the counts are tested against, as for `power`.
        alternative: The pmf that the draws are from. It must differ from w.
        power: The chance of an alarm that is wanted, in (0, 1). It broadcasts, as does delta.
        delta: The test's risk of a false alarm.
        statistic: The test's, as for `goodness_of_fit`. None is its default.
        tolerance: The widest bracket on the power at each size that is tried.
        effort: A factor on the work limit at each size.
        normalize: Accept weights with any sum.
        progress: Called with the rows done and their total.

    Returns:
        A `PowerResult`, whose `lower` is at least `power` at its `n`.

    Raises:
        ValueError: On bad input, or if no N up to the limit is proved to have this power.

    Example:
        >>> import jaxbound as jb
        >>> found = jb.draws_for_power([1, 1], [0.6, 0.4], 0.8)
        >>> print(found.n, f"{found.lower:.4f}")
        201 0.8104
    """
    columns = {"power": _data.checked_fraction(power, "power"), "delta": _data.checked_delta(delta)}
    options = Options(*_data.checked_work_limits(tolerance, effort))
    return _solved(_enough_draws, w, alternative, columns, statistic, options, normalize, progress)


def _solved(
    answer: Callable[..., _Power],
    w: BySymbol,
    alternative: BySymbol,
    columns: dict[str, Floats],
    statistic: str | None,
    options: Options,
    normalize: bool,
    progress: Progress | None,
) -> PowerResult:
    if statistic is not None:
        order_of(statistic, STATISTIC_NAMES)
    other = _data.named_pmf(alternative, normalize, "the alternative")
    null = _data.named_pmf(w, normalize)
    matched = matched_by(other, null)
    other, null = paired(other, null)
    columns = {"the alternative": np.empty(other.values.shape[:-1])} | columns
    shape, nulls, (_, *rest) = _data.broadcast_rows(null.values, columns)
    others = np.broadcast_to(other.values, (*shape, other.k)).reshape(nulls.shape)
    row = functools.partial(answer, statistic, options)
    n, *found = each_row(row, [nulls, others, *rest], counting(progress, len(nulls)))
    fields = (each.reshape(shape)[()] for each in (n.astype(np.int64), *found))
    stated = givens(
        k=np.sum(null.values > 0, axis=-1),
        delta=columns["delta"],
        statistic_name=plain_statistic(statistic),
        power=columns.get("power"),
        matched=matched,
    )
    result = PowerResult(*fields, given=stated)
    warn_of_short_rows(result.status, "auto", options)
    return result


def _enough_draws(
    statistic: str | None, options: Options, w: Floats, v: Floats, aim: float, delta: float
) -> _Power:
    """Close in on a size that is proved to be enough, from above a size that is not."""
    if whole_weights(w) == whole_weights(v):
        raise InputError(
            "the alternative is the pmf itself, so no number of draws can tell them apart"
        )
    tried: dict[int, _Power] = {}

    def passes(n: int) -> bool:
        tried[n] = _power_at(statistic, options, w, v, n, delta)
        return tried[n].lower >= aim

    def guess(short: int, enough: int) -> int | None:
        if not tried:
            return _rough_size(w, v, aim, delta)
        if _FEW_DRAWS < enough <= MAX_DRAWS and _is_near(short, tried[enough], aim):
            return None
        return _next_size(tried, short, enough, aim, delta)

    if (n := least_size(passes, guess)) > MAX_DRAWS:
        raise InputError(f"no N up to {MAX_DRAWS:.0e} is proved to have a power of {aim:g}")
    return tried[n]


def _near_power(aim: float) -> float:
    return _NEAR_POWER * min(5 * (1 - aim), 5 * aim, 1)


def _is_near(short: int, enough: _Power, aim: float) -> bool:
    near_size = _NEAR_SIZE if enough.status == Status.OK else 10 * _NEAR_SIZE
    return enough.lower - aim <= _near_power(aim) or enough.n - short <= near_size * enough.n


def _rough_size(w: Floats, v: Floats, aim: float, delta: float) -> int:
    """Guess from the noncentral χ², with a distance that is finite where w rules a symbol out."""
    degrees = max(int(np.count_nonzero(w)) - 1, 1)
    shift = special.chndtrinc(special.chdtri(degrees, delta), degrees, 1 - aim)
    distance = 4 * np.sum((np.sqrt(w / w.sum()) - np.sqrt(v / v.sum())) ** 2)
    return int(np.clip(np.nan_to_num(shift, nan=degrees + 8) / max(distance, 1e-30), 1, MAX_DRAWS))


def _next_size(tried: dict[int, _Power], short: int, enough: int, aim: float, delta: float) -> int:
    """Guess the next N to try. The normal quantile of the power is about linear in √N."""

    def point(n: int) -> tuple[float, float]:
        chance = tried[n].lower if n else delta
        return math.sqrt(n), special.ndtri(np.clip(chance, 1e-15, 1 - 1e-15))

    both = short in tried and enough in tried
    (x0, y0), (x1, y1) = map(point, (short, enough) if both else (0, short or enough))
    wanted = special.ndtri(aim + _near_power(aim) / 2)
    guess = max(float(x0 + (x1 - x0) * (wanted - y0) / (y1 - y0)), 0) ** 2 if y1 > y0 else math.inf
    if both:
        # A step that is never too near an end keeps the search as sure as bisection.
        least = (enough / short) ** (0.1 if len(tried) % 3 else 0.5)
        return round(min(max(guess, short * least), enough / least))
    # Each miss on the same side takes a longer step.
    least = min(1 + 0.004 * 3 ** len(tried), _MOST_STRIDE)
    if short:
        return math.ceil(min(max(guess, short * least), short * max(least**2, 2)))
    return math.floor(max(min(guess, enough / least), enough / max(least**2, 2)))


class _AbsoluteSearch(PValueSearch):
    """For a tail to within an absolute tolerance."""

    def width_of(self, lower: float, upper: float) -> float:
        return math.exp(upper) - math.exp(lower)

    def stretch(self, level: float) -> float:
        return min(math.exp(min(level, 10)), 0.1 / self.tolerance + 1)


def _power_at(
    name: str | None, options: Options, w: Floats, v: Floats, n: float, delta: float
) -> _Power:
    """Bracket P{the exact p-value is at most δ}, for n draws from v that are tested against w."""
    if delta == 1 or not (rungs := rungs_of(w, n, name)):
        return _of_one_test(plain_statistic(name), options, w, v, n, delta)
    # The ladder alarms if any rung does, so its power is between the best one's and their sum.
    lower = upper = 0.0
    for rung in rungs:
        pooled = rung.weights(w), rung.weights(v), n, delta * rung.share
        # Both pmfs are rounded.
        found, slack = _of_one_test(rung.statistic, options, *pooled), math.exp(2 * rung.slack(n))
        lower, upper = max(lower, found.lower / slack), min(upper + found.upper * slack, 1.0)
        if lower >= 1 - options.tolerance:
            return _Power(n, lower, 1.0, math.nan, Status.OK)
    status = Status.OK if upper - lower <= options.tolerance else Status.WIDE
    return _Power(n, lower, upper, math.nan, status)


def _of_one_test(
    name: str, options: Options, w: Floats, v: Floats, n: float, delta: float
) -> _Power:
    if delta == 1:
        return _Power(n, 1.0, 1.0, 0.0, Status.OK)
    null = one_sample(w, int(n), name)
    statistic, possible = null.statistic, np.where(w > 0, v, 0.0)
    lower = upper = loud = 0.0
    for fineness in _FINENESS if null.law.k > 1 else ():
        search = _threshold(null, delta, options, fineness)
        silent = _last_tie(statistic, search.lower, null.law.k)
        sure = statistic.moved(search.upper, _PAST_TIES)
        if search.lower > statistic.finite_top:
            # Even an infinite value has a p-value above δ.
            lower, upper, loud = 0.0, 0.0, math.inf
            break
        if sure > LARGEST_TERM / 2 or search.upper >= PAST_THE_TOP * statistic.finite_top:
            silent, sure = 0.0, math.inf
        low, high, is_settled = 0.0, 0.0, True
        if possible.any():
            model, centres = _alternative(null.law, statistic, kinds_of(w), v[w > 0])
            low, high, is_settled = _tails(model, centres, (silent, sure), options)
        if fineness == 1 or high - low < upper - lower:
            lower, upper, loud = low, high, sure
        if upper - lower <= options.tolerance or not (is_settled and search.settled):
            break

    # A draw of a symbol that w rules out alarms too.
    if (outside := math.fsum(v[w == 0])) > 0:
        lower, upper = _with_impossible(lower, upper, n, outside, math.fsum(possible))
    seen = statistic.reported(np.array(loud / statistic.scale))
    status = Status.OK if upper - lower <= options.tolerance else Status.WIDE
    return _Power(n, lower, upper, float(seen), status)


def _last_tie(statistic: Statistic, t: float, k: int) -> float:
    """Pass the values that the test takes for ties with t, and no others, since those may alarm.

    A tail's search takes one more rounding back.
    """
    # Out there the test compares near ties exactly. Two symbols have none.
    if statistic.is_steep and t > PARTED_FROM / 2 and k > 2:
        return t
    return statistic.moved(t, statistic.tie_roundings + 1) * (1 - margins.STATISTIC_MARGIN / 2)


def _threshold(null: NullModel, delta: float, options: Options, fineness: int) -> RadiusSearch:
    """Bracket the largest value of S that does not alarm."""
    statistic = null.statistic
    start = statistic.degrees / 2 + 1
    top = min(PAST_THE_TOP * statistic.finite_top, LARGEST_TERM)
    while null.ceiling(start)[0] > log_down(math.log(delta)) and start < top:
        start *= 1.5
    mean = statistic.degrees / 2
    likely = mean + math.sqrt(-2 * mean * math.log(delta)) - math.log(delta)
    blur = _THRESHOLD_SHARE * options.tolerance / _STEEPEST * math.sqrt(2 * likely - mean)
    search = RadiusSearch(statistic, delta, start, "", blur / likely / fineness)
    if start < LARGEST_TERM:
        null.refine(search, options.effort)
    return search


def _alternative(
    null: CountLaw, statistic: Statistic, kinds: Counts, v: Floats
) -> tuple[Model, Counts]:
    """Return S under v, and the count near which each kind's term is least."""
    pairs, copies = np.unique(np.stack([-v, kinds])[:, v > 0], axis=1, return_counts=True)
    law = Multinomial.of_kinds(whole_weights(-pairs[0]), copies, null.n)
    # The symbols that v rules out add a constant, which the others share.
    never = kinds[v == 0]
    lift = math.fsum(statistic.terms(never, np.zeros_like(never))) / law.k
    lift = min(lift, LARGEST_TERM)
    moved = Altered(statistic, lift, kinds=(own := pairs[1].astype(np.int64)))
    at_the_means = float(copies @ moved.terms(np.arange(copies.size), law.base))
    at_the_means = min(at_the_means, statistic.finite_top)
    moved.lattice, moved.degrees = statistic.lattice, statistic.degrees + 2 * at_the_means
    if statistic.centre is not None and not never.size:
        moved.centre = Centre(*(field[own] for field in statistic.centre))
        moved.finite_top = statistic.finite_top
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
    refine_together(by_every_route(model), waiting, options.effort, lambda count: None)
    lower, upper = exp_down(np.array(searches[1].lower)), exp_up(np.array(searches[0].upper))
    return float(lower), float(upper), all(search.settled for search in searches)


def _log_sure_alarm(model: Model, centres: Counts, t: float) -> float:
    """Bound ln P{Ŝ > t} from below, if S passes t wherever each count is in its window."""
    (law, statistic), kinds = model, np.arange(centres.size)
    tree = build_tree(law, smallest_first)
    for level in _LEVELS:
        if (windows := proved_windows(tree, law, place_windows(tree, law, level))) is not None:
            beside = centres + np.array([[-1], [0], [1]])
            near = np.clip(beside, windows.lo[kinds], windows.hi[kinds])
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
