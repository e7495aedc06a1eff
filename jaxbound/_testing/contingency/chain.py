"""The chain: each row is tested against those before it, and Lancaster's sum joins the p-values."""

import functools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy import optimize

from jaxbound._bracket.coupling import half_chi_squared
from jaxbound._core.numerics import Counts, Floats, margins
from jaxbound._execution.rows import groups
from jaxbound._radius.methods import Options
from jaxbound._testing import two_symbols
from jaxbound._testing.count_null import one_sample, two_samples
from jaxbound._testing.ladder import tested

_ROUNDS, _FINEST = 3, 1e-4
# For each degree of the chain: the least product of the variances of a piece's 1, 2 or 3 columns.
_LEAST_VARIANCES = np.array([36.0, 9.0, 9.0])
_MOST_TO_SPLIT = 2**14
# So few links are never taken for a batch, whose kernel is for wider brackets.
_LINKS_AT_ONCE = 128


class Link(NamedTuple):
    """Counts, and the pooled counts that they were dealt from, or None for a pair's fair coin."""

    counts: Counts
    pooled: Counts | None


def links_of(table: Counts) -> list[Link]:
    """Take the rows by falling total. Equal ones keep their order."""
    table = table[np.argsort(-table.sum(axis=1), kind="stable")]
    return [*map(Link, table[1:], np.cumsum(table, axis=0)[1:])]


def _pieces(link: Link, degrees: int) -> Iterator[Link]:
    """Deal a link's largest columns first, in the fewest at a time whose atoms are light enough.

    A small piece is summed exactly, and far sooner than the whole link is bracketed. Its atoms
    make its p-value a little too large, which a chain of many degrees can afford less.
    """
    counts, pooled = link
    if pooled is None or pooled.sum() > two_symbols.MOST_DRAWS or degrees > _MOST_TO_SPLIT:
        yield link
        return
    order = np.argsort(-pooled, kind="stable")
    counts, pooled = counts[order], pooled[order]
    while pooled.any():
        share = counts.sum() / pooled.sum()
        variances = (share * (1 - share) * pooled * (1 - pooled / pooled.sum()))[: pooled.size - 2]
        is_light = np.cumprod(variances[:3]) >= _LEAST_VARIANCES[: variances.size] * degrees
        if not is_light.any():
            break
        size = int(is_light.argmax()) + 1
        dealt, whole = (np.append(each[:size], each[size:].sum()) for each in (counts, pooled))
        yield Link(min(dealt, whole - dealt, key=np.sum), whole)
        counts, pooled = counts[size:], pooled[size:]
    yield Link(min(counts, pooled - counts, key=np.sum), pooled)


class Chain:
    """Bounds on the sum of the half-χ² values whose tails are the links' p-values."""

    def __init__(self, links: Sequence[Link], statistic: str) -> None:
        self.degrees = sum(link.counts.size - 1 for link in links)
        links = [piece for link in links for piece in _pieces(link, self.degrees)]
        self._links, self._statistic = links, statistic
        self._degrees = np.array([link.counts.size - 1 for link in links])
        self._ends = np.array([[0.0], [math.inf]]).repeat(len(links), axis=1)
        self._tolerance = np.full(len(links), math.inf)

    @property
    def ends(self) -> tuple[float, float]:
        lower, upper = map(math.fsum, self._ends.tolist())
        return lower * (1 - margins.LOG_MARGIN), upper * (1 + margins.LOG_MARGIN)

    def narrow(self, tolerance: float, variance: float, effort: float) -> None:
        """Aim at this tolerance for the p-value, of a sum to which other strata add `variance`."""
        count = len(self._links)
        wanted = np.full(count, max(tolerance / math.sqrt(count), _FINEST))
        for _ in range(_ROUNDS):
            places = np.flatnonzero(wanted < self._tolerance)
            self._test(places, wanted[places], effort / math.sqrt(count))
            # The tail of the sum falls at about this rate.
            excess, spread = self.ends[0] - self.degrees / 2, math.sqrt(self.degrees / 2 + variance)
            hazard = max(excess, 0) / (spread**2 + max(excess, 0)) + 0.6 / spread
            level = max(excess, 0) * hazard / 2
            allowed = 0.8 * tolerance * max(level - 20, 1) / hazard
            widths = self._ends[1] - self._ends[0]
            if widths.sum() <= allowed:
                return
            finer = np.clip(allowed / count / np.maximum(widths, 1e-300), 1 / 16, 1)
            wanted = np.maximum(self._tolerance * np.where(finer < 1, 0.8 * finer, 1), _FINEST)

    def _test(self, places: Counts, tolerances: Floats, effort: float) -> None:
        """Test together the links with as many symbols, and tolerances within a factor of 2."""
        halvings = np.ceil(-np.log2(tolerances))
        keys = groups(places.size, self._degrees[places], halvings, places // _LINKS_AT_ONCE)
        for (degrees, times, _), some in keys:
            links = [self._links[place] for place in places[some]]
            counts = np.array([link.counts for link in links])
            is_pair = links[0].pooled is None
            weights = (
                np.ones(counts.shape)
                if is_pair
                else np.array([link.pooled for link in links], float)
            )
            # A risk of 1 leaves no link in doubt.
            rows = counts, weights, np.arange(len(links)), np.ones(len(links))
            null, options = one_sample if is_pair else two_samples, Options(2.0**-times, effort)
            found, _ = tested(*rows, null, self._statistic, options, samples=1 if is_pair else 2)
            at, is_narrow = places[some], found["status"] == "ok"
            lower = [_with_tail(degrees, log_p, -1) for log_p in found["log_p_value"].tolist()]
            upper = [_with_tail(degrees, log_p, 1) for log_p in found["log_p_lower"].tolist()]
            self._ends[:, at] = (
                np.maximum(self._ends[0, at], lower),
                np.minimum(self._ends[1, at], upper),
            )
            self._tolerance[at] = np.where(is_narrow, 2.0**-times, 0.0)


@functools.lru_cache(maxsize=1024)
def _with_tail(degrees: int, log_p: float, side: int) -> float:
    """Bound from below (−1) or above (1) the x at which half a χ² has this tail."""
    tails = half_chi_squared(degrees)
    tail = tails.lower if side < 0 else tails.upper
    least, most = 1e-300, 2 * (degrees - log_p) + 10
    if log_p == 0 or not (math.isfinite(log_p) and tail(least) > log_p > tail(most)):
        return 0.0 if side < 0 or log_p == 0 else math.inf
    found = optimize.brentq(lambda x: tail(x) - log_p, least, most, xtol=1e-12, rtol=1e-10)
    for move in (1e-9, 1e-6, 1e-3):
        x = found + side * move * (found + 1)
        if x > 0 and side * (log_p - tail(x)) >= 0:
            return x
    return 0.0 if side < 0 else most
