"""The chain: Lancaster's sum joins the p-values of its links, as values of half a χ²."""

import functools
import math
from collections.abc import Callable, Sequence

import numpy as np
from scipy import optimize

from jaxbound._bracket.coupling import half_chi_squared
from jaxbound._core.numerics import Counts, Floats, margins
from jaxbound._execution.rows import Fields, groups
from jaxbound._radius.methods import Options
from jaxbound._testing.contingency.bracket import Bracket
from jaxbound._testing.contingency.links import Link
from jaxbound._testing.count_null import one_sample, two_samples
from jaxbound._testing.ladder import tested

_ROUNDS, _FINEST = 3, 1e-4
# So few links are never taken for a batch, whose kernel is for wider brackets.
_LINKS_AT_ONCE = 128
# A sparse chain has so many columns for each degree. Most of its links need only this share of the
# effort, and would spend the rest to no purpose.
_SPARSE, _FIRST_SHARE = 8, 1 / 10

# It narrows the bracket on a table's exact p-value, with some effort.
OfTable = Callable[[Counts, Bracket, float], None]


def of_two_rows(tables: Counts, delta: float, statistic: str | None, options: Options) -> Fields:
    """Ask the test of two samples of each table, or that of a fair coin if it has one column."""
    which, risks = np.arange(len(tables)), np.full(len(tables), delta)
    if tables.shape[2] == 1:
        coins = np.ones((len(tables), 2))
        return tested(tables[:, :, 0], coins, which, risks, one_sample, statistic, options, 1)[0]
    smaller, pooled = tables[which, tables.sum(axis=2).argmin(axis=1)], tables.sum(1, dtype=float)
    return tested(smaller, pooled, which, risks, two_samples, statistic, options, 2)[0]


class Chain:
    """Bounds on the sum of the half-χ² values whose tails are the links' p-values."""

    def __init__(self, links: Sequence[Link], statistic: str, of_table: OfTable) -> None:
        self._links, self._statistic, self._of_table = links, statistic, of_table
        self.degrees = sum(link.degrees for link in links)
        self._ends = np.array([[0.0], [math.inf]]).repeat(len(links), axis=1)
        # The tolerance that each was last asked for, and the effort with which it missed that.
        self._tolerance, self._missed = np.full(len(links), math.inf), np.zeros(len(links))

    @property
    def ends(self) -> tuple[float, float]:
        lower, upper = map(math.fsum, self._ends.tolist())
        return lower * (1 - margins.LOG_MARGIN), upper * (1 + margins.LOG_MARGIN)

    def narrow(self, tolerance: float, variance: float, effort: float) -> None:
        """Aim at this tolerance for the p-value, of a sum to which other strata add `variance`."""
        count = len(self._links)
        wanted = np.full(count, max(tolerance / math.sqrt(count), _FINEST))
        is_sparse = sum(link.table.shape[1] for link in self._links) > _SPARSE * self.degrees
        shares = (_FIRST_SHARE, 1) if is_sparse else (1,)
        for _ in range(_ROUNDS):
            for each in (share * effort / math.sqrt(count) for share in shares):
                is_due = np.where(self._missed, self._missed < each, wanted < self._tolerance)
                self._test(np.flatnonzero(is_due), wanted[is_due], each)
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
        """Test together the links of one shape whose tolerances are within a factor of 2."""
        shapes = np.array([self._links[place].table.shape for place in places]).reshape(-1, 2).T
        halvings = np.ceil(-np.log2(tolerances))
        for (r, _, times, _), some in groups(
            places.size, *shapes, halvings, places // _LINKS_AT_ONCE
        ):
            at, tolerance = places[some], 2.0**-times
            tables = np.array([self._links[place].table for place in at])
            brackets = [Bracket(tolerance) for _ in at]
            if r == 2:
                # A risk of 1 leaves no link in doubt.
                found = of_two_rows(tables, 1.0, self._statistic, Options(tolerance, effort))
                for bracket, *ends in zip(
                    brackets, found["log_p_lower"], found["log_p_value"], strict=True
                ):
                    bracket.narrow("", *ends)
            else:
                for table, bracket in zip(tables, brackets, strict=True):
                    self._of_table(table, bracket, effort)
            for place, bracket in zip(at, brackets, strict=True):
                degrees, (least, most) = self._links[place].degrees, self._ends[:, place]
                least = max(least, with_tail(degrees, bracket.upper, -1))
                self._ends[:, place] = least, min(most, with_tail(degrees, bracket.lower, 1))
                self._tolerance[place], self._missed[place] = tolerance, effort * bracket.is_wide


@functools.lru_cache(maxsize=1024)
def with_tail(degrees: int, log_p: float, side: int) -> float:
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
