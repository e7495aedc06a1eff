"""`jaxbound.sample_size`: a number of draws at which a radius is proved."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from jaxbound import _inputs, published
from jaxbound._bracket import enumeration
from jaxbound._bracket.search import RadiusSearch
from jaxbound._errors import InputError
from jaxbound._laws.kl import KlStatistic
from jaxbound._limits import MAX_DRAWS
from jaxbound._numerics.arrays import Counts, Floats
from jaxbound._numerics.margins import QUOTIENT_MARGIN
from jaxbound._questions.radius import TOLERANCE, Radius, radius_of_row
from jaxbound._questions.rows import by_row, warn

# The answer is to be at most this factor above the N that follows the last one that fails.
EXCESS = 1.02
_CLOSE = 1.003
_TOLERANCES = (TOLERANCE, TOLERANCE / 4, TOLERANCE / 16)
# The descent takes steps no longer than this, or it could pass over every N that fails.
_LEAST_FACTOR = 0.75
# Looking past a crossing: how far, with how many values of N, and with how much work in all.
_REACH, _PROBES, _MOST_PROBES, _PROBING_WORK = 0.4, 40, 240, 2.0**26


class SampleSize(NamedTuple):
    n: int
    xi: float
    """The radius that is proved at n."""
    too_few: int
    """The largest N below n that was proved to fail, or 0."""
    always_enough: int
    """From this N on a published bound proves the radius. It may be past the limit on N."""
    status: str


def sample_size(
    w: Any,
    xi: Any,
    delta: Any,
    *,
    effort: float = 1.0,
    normalize: bool = False,
    progress: Callable[[int, int], None] | None = None,
) -> Counts:
    """Return an N with a proof that P{D(ŵ‖w) > ξ} ≤ δ for exactly N i.i.d. draws from w.

    The least valid radius does not fall steadily with N, so the proof is for this N alone. It is
    at most 2% above the N from which every one passes, unless a warning says that is unproved.

    Args:
        w: Counts, probabilities or percentages, of shape (..., k), or a dict or Series.
        xi: The radius in nats, above 0. It broadcasts against (...), as does delta.
        delta: The risk, in (0, 1].
        effort: As for `radius`, which is called about ten times.
        normalize: Accept weights with any sum.
        progress: Called with the rows done and their total.

    Raises:
        ValueError: On bad input, or if more than 1e15 draws are needed.

    >>> print(sample_size([0.3, 0.7], 0.02, 0.05))
    102
    """
    fields = sample_size_fields(w, xi, delta, effort, normalize, progress)
    return np.asarray(fields["n"], np.int64)[()]


def sample_size_fields(
    w: Any,
    xi: Any,
    delta: Any,
    effort: float,
    normalize: bool,
    progress: Callable[[int, int], None] | None = None,
) -> dict[str, Any]:
    """Return each field of `SampleSize` for the batch."""
    weights = _inputs.checked_pmf(w, normalize).weights
    columns = {"xi": _inputs.checked_positive(xi, "xi"), "delta": _inputs.checked_delta(delta)}
    _, effort = _inputs.checked_work_limits(TOLERANCE, effort)
    fields = by_row(_sample_size, weights, columns, (effort,), progress)
    what = f"an effort of {effort:g} cannot show that N is within 2% of the least"
    warn(fields["status"] == "wide", what, "the radius is proved at this N all the same")
    return fields


def _sample_size(w: Floats, xi: float, delta: float, effort: float) -> SampleSize:
    k = np.count_nonzero(w)
    # Both bounds on N·ξ are free of N. No divergence passes ln(1/min w).
    t = min(published.agrawal(k, 1, delta), published.two_halfspaces(k, 1, delta))
    statistic = KlStatistic.of(w, 1)
    largest = statistic.past_rounding(statistic.largest, 8)
    ceiling = (
        1 if xi >= largest else math.floor(min(float(t) / xi * (1 + QUOTIENT_MARGIN), 1e300)) + 1
    )
    n, too_few = min(ceiling, MAX_DRAWS), 0
    for tolerance in _TOLERANCES:
        trials = _Trials(w, xi, delta, tolerance, effort)
        if tolerance == TOLERANCE and not trials.passes(n):
            raise InputError(f"xi = {xi:g} needs more than the limit of {MAX_DRAWS:g} draws")
        if trials.passes(n):
            n = _past_later_failures(trials, _crossing(trials, n), ceiling)
            proved = trials.at(n).xi
        # If this fails, every N passes from no earlier than n/EXCESS.
        witness = math.ceil(n / EXCESS) - 1
        too_few = max(too_few * (too_few < n), trials.last_failure(n))
        if too_few < witness and trials.fails(witness):
            too_few = witness
        if too_few >= witness or trials.at(witness).status != "ok":
            break
    return SampleSize(n, proved, too_few, ceiling, "ok" if too_few >= witness else "wide")


class _Trials:
    """The brackets of `radius` at each N that has been tried."""

    def __init__(self, w: Floats, xi: float, delta: float, *options: float) -> None:
        self.w, self.xi, self.delta, self._options = w, xi, delta, options
        self._found: dict[int, Radius] = {}

    def at(self, n: int) -> Radius:
        if n not in self._found:
            self._found[n] = radius_of_row(self.w, n, self.delta, "auto", *self._options)
        return self._found[n]

    def passes(self, n: int) -> bool:
        return self.at(n).xi <= self.xi

    def fails(self, n: int) -> bool:
        return self.at(n).lower > self.xi

    def last_failure(self, below: int) -> int:
        return max((n for n in self._found if n < below and self.fails(n)), default=0)


def _crossing(trials: _Trials, high: int) -> int:
    """Descend from an N that passes, to one that passes just above one that does not."""
    low, last_factor = 0, 1.0
    while high > low * _CLOSE + 1:
        # Where N·ξ does not change with N, this is the crossing.
        factor = max(trials.at(high).xi / trials.xi, 1e-300)
        if low == 0:
            # It can change as fast as N does, so each step is longer than the last.
            last_factor = max(min(factor / _CLOSE**0.5, last_factor**2), _LEAST_FACTOR)
            guess = high * last_factor
        else:
            share = math.log(factor) / (math.log(factor * trials.xi / trials.at(low).xi) - 1e-12)
            guess = high * (low / high) ** min(max(share, 0.2), 0.8)
        n = min(max(round(guess), low + 1), high - 1)
        low, high = (low, n) if trials.passes(n) else (n, high)
    return high


def _past_later_failures(trials: _Trials, n: int, ceiling: int) -> int:
    """Where enumeration is cheap, the radius is jagged in N. Look for a later crossing."""
    statistic = KlStatistic.of(trials.w, n)
    if statistic.reference.k == 1 or trials.delta == 1:
        return n
    search = RadiusSearch(statistic, trials.delta, n * trials.xi, "", TOLERANCE)
    probes = min(int(_PROBING_WORK / enumeration.cost(statistic.model, search)), _MOST_PROBES)
    last = min(ceiling, MAX_DRAWS)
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
