"""A number of draws at which a radius is proved, for a known pmf or for every pmf."""

from __future__ import annotations

import functools
import math
from typing import Any

import numpy as np

from jaxbound import _data, published
from jaxbound._bracket import enumeration
from jaxbound._bracket.search import RadiusSearch
from jaxbound._core.errors import InputError
from jaxbound._core.laws.divergences import ABSOLUTE, KL, Divergence
from jaxbound._core.laws.kl import KlStatistic
from jaxbound._core.limits import MAX_DRAWS
from jaxbound._core.numerics import ArrayLike, BySymbol, Counts, Floats, margins
from jaxbound._core.result import givens
from jaxbound._core.search import bisect, least_size
from jaxbound._core.status import Status
from jaxbound._execution.rows import Progress, by_row
from jaxbound._radius.brackets import AUTO, Radius, radius_of_row
from jaxbound._radius.ceilings import ceiling, closed_radii, largest
from jaxbound._radius.closed_forms import poisson
from jaxbound._radius.measure import Measure
from jaxbound._radius.methods import TOLERANCE, Options
from jaxbound._radius.notes import warn
from jaxbound._radius.radius import uniform_lower
from jaxbound._radius.results import SampleSizeResult

# The answer is to be at most this factor above the N that follows the last one that fails.
_EXCESS = 1.02
_CLOSE = 1.003
_TOLERANCES = (TOLERANCE, TOLERANCE / 4, TOLERANCE / 16)
# The descent takes steps no longer than this, or it could pass over every N that fails.
_LEAST_FACTOR = 0.75
# Looking past a crossing: how far, with how many values of N, and with how much work in all.
_REACH, _PROBES, _MOST_PROBES, _PROBING_WORK = 0.4, 40, 240, 2.0**26
# A row of a `SampleSizeResult`.
_Size = tuple[int, float, int, int, Status]
# For every pmf, the search for an N that fails: its tries, and how far below its guess each one is.
_TRIES, _BELOW = 8, 0.99


def sample_size(
    w: BySymbol,
    xi: ArrayLike,
    delta: ArrayLike,
    *,
    statistic: str = "kl",
    effort: float = 1.0,
    normalize: bool = False,
    progress: Progress | None = None,
) -> Counts:
    """Return an N with a proof that P{D(ŵ‖w) > ξ} ≤ δ for exactly N i.i.d. draws from w.

    The least valid radius does not fall steadily with N, so the proof is for this N alone. It is
    at most 2% above the N from which every one passes, unless a warning says that is unproved.
    This is no power calculation: for the draws that a test needs, use `draws_for_power`.

    Args:
        w: Counts, probabilities or percentages, of shape (..., k), or a dict or Series.
        xi: The radius, above 0. It broadcasts against (...), as does delta.
        delta: The risk, in (0, 1].
        statistic: The divergence: "kl", "tv", "pearson", "hellinger", "reverse_kl" or "renyi:A".
        effort: As for `radius`, which is called about ten times.
        normalize: Accept weights with any sum.
        progress: Called with the rows done and their total.

    Returns:
        N, as a NumPy integer or an array of them. `sample_size_bracket` also gives its evidence.

    Raises:
        ValueError: On bad input, or if more than 1e15 draws are needed.

    Example:
        >>> import jaxbound as jb
        >>> print(jb.sample_size([0.3, 0.7], 0.02, 0.05))
        102
    """
    return sample_size_bracket(
        w, xi, delta, statistic=statistic, effort=effort, normalize=normalize, progress=progress
    ).n


def sample_size_bracket(
    w: BySymbol,
    xi: ArrayLike,
    delta: ArrayLike,
    *,
    statistic: str = "kl",
    effort: float = 1.0,
    normalize: bool = False,
    progress: Progress | None = None,
) -> SampleSizeResult:
    """Find the N of `sample_size`, with an N below it that fails and one from which all pass.

    An N passes if P{D(ŵ‖w) > ξ} ≤ δ is proved for N draws, and fails if the opposite is.

    Args:
        w: Counts, probabilities or percentages, of shape (..., k), or a dict or Series.
        xi: The radius, above 0. It broadcasts against (...), as does delta.
        delta: The risk, in (0, 1].
        statistic: The divergence: "kl", "tv", "pearson", "hellinger", "reverse_kl" or "renyi:A".
        effort: As for `radius`, which is called about ten times.
        normalize: Accept weights with any sum.
        progress: Called with the rows done and their total.

    Returns:
        A `SampleSizeResult`, which is what `jaxbound sample-size` prints.

    Raises:
        ValueError: On bad input, or if more than 1e15 draws are needed.

    Example:
        >>> import jaxbound as jb
        >>> found = jb.sample_size_bracket([0.3, 0.7], 0.02, 0.05)
        >>> print(found.too_few, found.n, found.always_enough)
        101 102 185.0
    """
    weights = _data.checked_pmf(w, normalize).weights
    columns = {"xi": _data.checked_positive(xi, "xi"), "delta": _data.checked_delta(delta)}
    _, effort = _data.checked_work_limits(TOLERANCE, effort)
    answer = functools.partial(_sample_size, Divergence.named(statistic), effort)
    given = givens(k=np.sum(weights > 0, axis=-1), **columns, statistic=statistic)
    result = _result(*by_row(answer, weights, progress, **columns), given=given)
    what = f"an effort of {effort:g} cannot show that N is within 2% of the least"
    warn(result.status == Status.WIDE, what, "the radius is proved at this N all the same")
    return result


def uniform_sample_size(
    k: ArrayLike, xi: ArrayLike, delta: ArrayLike, *, statistic: str = "kl"
) -> SampleSizeResult:
    """Return an N with a proof that P{D(ŵ‖w) > ξ} ≤ δ for every pmf w on k symbols.

    It is the least N at which `uniform_radius` is at most ξ, and every larger N passes too. The
    arguments broadcast.

    Args:
        k: The number of symbols, seen or not.
        xi: The radius, above 0.
        delta: The risk, in (0, 1].
        statistic: The divergence, as for `uniform_radius`. No N is enough for "reverse_kl".

    Returns:
        A `SampleSizeResult`, whose status is "ok". At `too_few` draws, some pmf is proved to fail.

    Raises:
        ValueError: On bad input, or if more than 1e15 draws are needed.

    Example:
        >>> import jaxbound as jb
        >>> print(jb.uniform_sample_size(10, 0.01, 0.01).n)
        1575
    """
    columns = {"xi": _data.checked_positive(xi, "xi"), "delta": _data.checked_delta(delta)}
    sizes = _data.checked_k(k)
    answer = functools.partial(_uniform_size, Divergence.named(statistic))
    found = by_row(answer, sizes[..., None], None, **columns)
    return _result(
        *found, given=givens(k=sizes, **columns, statistic=statistic), _for_every_pmf=True
    )


def _result(n: Floats, xi: Floats, too_few: Floats, *others: Any, **more: Any) -> SampleSizeResult:
    return SampleSizeResult(n.astype(np.int64), xi, too_few.astype(np.int64), *others, **more)


def _surely_enough(divergence: Divergence, k: int, xi: float, delta: float, least: float) -> Any:
    """Return an N from which every pmf with no share below `least` passes, or infinity."""
    # These bounds on N·D hold at every N. The comparison's rises with N, and is level long
    # before the limit.
    compared = MAX_DRAWS * poisson(k, MAX_DRAWS, delta)
    t = min(compared, published.agrawal(k, 1, delta), published.two_halfspaces(k, 1, delta))
    if divergence.family == KL:
        return math.floor(min(float(t) / xi * (1 + margins.QUOTIENT_MARGIN), 1e300)) + 1

    def passes(n: float) -> bool:
        kl = t / n * (1 + margins.QUOTIENT_MARGIN)
        return bool(min(closed_radii(divergence, k, n, delta, least, kl).values()) <= xi)

    if not passes(1e300):
        return math.inf
    return math.ceil(bisect(passes, 1e300, 0.5, 64, lambda a, b: math.sqrt(a) * math.sqrt(b))[0])


def _past_the_limit(xi: float) -> InputError:
    return InputError(f"xi = {xi:g} is not proved within the limit of {MAX_DRAWS:g} draws")


def _sample_size(
    divergence: Divergence, effort: float, w: Floats, xi: float, delta: float
) -> _Size:
    measure, always = Measure(divergence.name, w, 1), 1
    most = measure.past_rounding(float(largest(divergence, measure.least)), 8)
    if xi < most and measure.law.k > 1:
        always = _surely_enough(divergence, measure.law.k, xi, delta, measure.least)
    n, too_few = min(always, MAX_DRAWS), 0
    for tolerance in _TOLERANCES:
        trials = _Trials(w, xi, delta, Options(tolerance, effort, divergence.name))
        if tolerance == TOLERANCE and not trials.passes(n):
            raise _past_the_limit(xi)
        if trials.passes(n):
            n = _past_later_failures(trials, _crossing(trials, n), always)
            proved = trials.at(n).xi
        # If this fails, every N passes from no earlier than n/_EXCESS.
        witness = math.ceil(n / _EXCESS) - 1
        too_few = max(too_few if too_few < n else 0, trials.last_failure(n))
        if too_few < witness and trials.fails(witness):
            too_few = witness
        if too_few >= witness or trials.at(witness).status != Status.OK:
            break
    return n, proved, too_few, always, Status.OK if too_few >= witness else Status.WIDE


class _Trials:
    """The brackets of `radius` at each N that has been tried."""

    def __init__(self, w: Floats, xi: float, delta: float, options: Options) -> None:
        self.w, self.xi, self.delta, self._options = w, xi, delta, options
        # ξ falls about as 1/N, or for the total variation as its root.
        self._power = 2 if options.statistic == "tv" else 1
        self._found: dict[int, Radius] = {}

    def at(self, n: int) -> Radius:
        if n not in self._found:
            self._found[n] = radius_of_row(AUTO, self._options, self.w, n, self.delta)
        return self._found[n]

    def passes(self, n: int) -> bool:
        return self.at(n).xi <= self.xi

    def fails(self, n: int) -> bool:
        return self.at(n).lower > self.xi

    def growth(self, n: int) -> float:
        """Guess the factor from n to the crossing."""
        return min(max(self.at(n).xi / self.xi, 1e-100), 1e100) ** self._power

    def last_failure(self, below: int) -> int:
        return max((n for n in self._found if n < below and self.fails(n)), default=0)


def _crossing(trials: _Trials, passing: int) -> int:
    """Descend from an N that passes, to one that passes just above one that does not."""
    last_factor = 1.0

    def guess(short: int, enough: int) -> int | None:
        nonlocal last_factor
        if enough <= short * _CLOSE + 1:
            return None
        factor = trials.growth(enough)
        if short == 0:
            # It can change as fast as N does, so each step is longer than the last.
            last_factor = max(min(factor / _CLOSE**0.5, last_factor**2), _LEAST_FACTOR)
            return round(enough * last_factor)
        share = math.log(factor) / (math.log(factor / trials.growth(short)) - 1e-12)
        return round(enough * (short / enough) ** min(max(share, 0.2), 0.8))

    return least_size(trials.passes, guess, passing)


def _past_later_failures(trials: _Trials, n: int, always: int) -> int:
    """Where enumeration is cheap, the radius is jagged in N. Look for a later crossing."""
    statistic = KlStatistic.of(trials.w, n)
    if statistic.reference.k == 1 or trials.delta == 1:
        return n
    search = RadiusSearch(statistic, trials.delta, min(n * trials.xi, 1e300), "", TOLERANCE)
    probes = min(int(_PROBING_WORK / enumeration.cost(statistic.model, search)), _MOST_PROBES)
    last = min(always, MAX_DRAWS)
    while probes > 0:
        ahead = n + np.unique(np.geomspace(1, _REACH * n + _PROBES, _PROBES).astype(np.int64))
        tried = ahead[ahead < last][:probes].tolist()
        failed = max((later for later in tried if trials.fails(later)), default=0)
        if not failed:
            break
        probes -= len(tried)
        passed = (later for later in range(failed + 1, failed + _PROBES) if later <= last)
        n = next((later for later in passed if trials.passes(later)), n)
        if n < failed:
            break
    return n


def _uniform_size(divergence: Divergence, symbols: Floats, xi: float, delta: float) -> _Size:
    k = int(symbols[0])
    if divergence.order == 0 and k > 1 and delta < 1:
        raise InputError(
            "no N bounds reverse_kl for every pmf: a symbol may be too rare to be drawn"
        )

    def radius(n: int) -> float:
        return float(ceiling(divergence, k, n, delta)[0])

    always = min(_surely_enough(divergence, k, xi, delta, 0.0), MAX_DRAWS)
    n = least_size(lambda n: radius(n) <= xi, enough=always + 1)
    if n > MAX_DRAWS:
        raise _past_the_limit(xi)
    return n, radius(n), _too_few(divergence, k, n, xi, delta), n, Status.OK


def _too_few(divergence: Divergence, k: int, n: int, xi: float, delta: float) -> int:
    """Descend from an N that passes to one at which a hard pmf fails, or give 0."""
    power = 2 if divergence.family == ABSOLUTE else 1
    for tries in range(_TRIES):
        if (lower := uniform_lower(k, n, delta, divergence.name)) > xi:
            return n
        # N·ξ falls with N too, so each step is longer than the last.
        if (n := min(math.floor(n * _BELOW * (lower / xi) ** (power + tries)), n - 1)) < 1:
            break
    return 0
