"""The p-values of a batch of tests: by quick methods, and then by a search for each null law."""

import functools
import math
from typing import Any

import numpy as np

from jaxbound._bracket.outcome import OutcomeSearch
from jaxbound._bracket.search import FAR_LEVEL
from jaxbound._bracket.sharing import refine_together
from jaxbound._core.errors import log
from jaxbound._core.laws.cells import Cells
from jaxbound._core.numerics import Counts, Flags, Floats
from jaxbound._core.numerics.blocks import along_the_longer_axis, row_sums
from jaxbound._core.numerics.deviance import LARGEST_TERM
from jaxbound._core.numerics.log_space import exp_down, exp_up
from jaxbound._core.progress import stop_if_given_up
from jaxbound._core.status import Status
from jaxbound._execution.rows import Fields, distinct_rows
from jaxbound._radius.methods import Options
from jaxbound._testing import quick
from jaxbound._testing.null_model import NullModel, NullOf

# A bracket that holds δ is tried again with each of these factors on the effort, ever finer.
_MORE_EFFORT, _FINER = (1, 4, 16), 16
# A broad one is left if p is estimated at so many times δ, from windows so many nats below δ.
_WELL_ABOVE, _ESTIMATING_LEVEL = 2, 8
# A p-value whose logarithm is proved to be this near 0 needs no search.
_NEARLY_1 = 1e-3
# A tolerance of 1 would be met by no bracket at all.
WIDEST = 0.9
# A lone small test tries for its digits down to exp(−this), with this part of the effort.
_FARTHEST, _FAR_EFFORT = 100, 1 / 8
_STATUSES = np.array(
    [*map(str, (Status.OK, Status.WIDE, Status.UNDECIDED, Status.NO_DRAWS))], object
)


class PValues:
    """Samples, a row each, and what is known of their p-values.

    Attributes:
        parts: Each symbol's term over the statistic's scale, or infinity if it is impossible.
        kl: Σφ/N, of every sample's cells.
    """

    def __init__(self, counts: Counts, weights: Floats, which: Counts, delta: Floats) -> None:
        """Row i has the pmf, or the pooled counts, weights[which[i]]."""
        self._weights, self._which = weights, which
        self._counts, self._n, self._delta = counts, row_sums(counts), delta
        self.parts = np.zeros(counts.shape)
        self.kl, self._value, self._log_upper, self._log_lower = np.zeros((4, len(counts)))
        self._is_open = self._n > 0
        self._log_lower[self._is_open] = -np.inf
        self._method = np.array(["enumeration"], object).repeat(len(counts))
        self._wide, self._seems_calm = np.zeros((2, len(counts)), bool)

    def offer(self, is_offered: Flags, samples: int, statistic: str, options: Options) -> None:
        """Let the quick methods settle what they can of these rows, before `solve`."""
        is_possible = self._weights > 0
        live = row_sums(is_possible)[self._which]
        if samples == 1 and not is_possible.all():
            live[np.any((self._counts > 0) & ~is_possible[self._which], axis=1)] = 1
        total = self._n if samples == 1 else row_sums(self._weights)[self._which]
        live[~(is_offered & self._is_open)] = 0
        for bracketer in quick.bracketers(quick.Outline(self._weights, self._which, total, live)):
            waiting, size = np.flatnonzero(bracketer.suits & self._is_open), bracketer.rows_at_once
            for start in range(0, waiting.size, size):
                stop_if_given_up()
                self._try(bracketer, waiting[start : start + size], samples, statistic, options)

    def _try(
        self, method: quick.Bracketer, rows: Counts, samples: int, statistic: str, options: Options
    ) -> None:
        counts = along_the_longer_axis(self._counts.take(rows, axis=0))
        weights = along_the_longer_axis(self._weights.take(self._which[rows], axis=0))
        with np.errstate(under="ignore"):
            cells = Cells.of(self._n[rows].astype(float), weights, samples)
            if not (is_in_range := cells.is_in_range()).all():
                if is_in_range.any():
                    self._try(method, rows[is_in_range], samples, statistic, options)
                return
            lower, upper = method.brackets(counts, weights, samples, statistic, options.tolerance)
            found = quick.measured(cells, counts, statistic)
        self.parts[rows], self._value[rows], self.kl[rows] = found
        self._narrow(rows, lower, upper, method.method)
        # Far out the tolerance is on the logarithm, as it is for a search.
        stretch = np.maximum(-upper - FAR_LEVEL, 1)
        is_narrow = lower >= upper + stretch * math.log1p(-min(options.tolerance, WIDEST))
        settled = rows[is_narrow & ~self._undecided(rows)]
        self._is_open[settled] = False
        options.advance(settled.size)

    def solve(self, null_of: NullOf, statistic: str, options: Options) -> None:
        """Search for the p-values that are still open, one law at a time."""
        if empty := int(np.sum(self._n == 0)):
            options.advance(empty)
        if not (waiting := np.flatnonzero(self._is_open)).size:
            return
        log.debug("%d of %d rows go to the search for one law", waiting.size, self._n.size)
        used, which = np.unique(self._which[waiting], return_inverse=True)
        laws, draws = distinct_rows(self._weights[used])[1][which], self._n[waiting]
        order = np.lexsort((draws, laws))
        changes = np.flatnonzero(np.diff(draws[order]) | np.diff(laws[order]))
        for rows in np.split(waiting[order], changes + 1):
            w, n = self._weights[self._which[rows[0]]], int(self._n[rows[0]])
            null = null_of(w, n, statistic)
            self.parts[rows], self.kl[rows], is_least = null.observe(self._counts[rows])
            totals = self.parts[rows].sum(axis=1)
            self._value[rows] = null.statistic.reported(totals)
            is_open = np.isfinite(totals) & ~is_least
            certain = np.where(np.isinf(totals[~is_open]), -np.inf, 0.0)
            self._log_upper[rows[~is_open]] = self._log_lower[rows[~is_open]] = certain
            done = self._bracket(null, rows[is_open], options) if is_open.any() else 0
            options.advance(rows.size - done)

    def _bracket(self, null: NullModel, rows: Counts, options: Options) -> int:
        """Return how many rows `advance` has heard of: one for each distinct search."""
        outcomes, which = null.outcomes(self._counts[rows], self.parts[rows].sum(axis=1))
        # Past the largest term, only the outcome's own ties are known to be as extreme.
        largest = LARGEST_TERM / 2 / null.statistic.scale
        is_past = np.array([each.value > largest for each in outcomes])
        for at in np.flatnonzero(is_past):
            outcomes[at] = outcomes[at]._replace(value=largest, is_parted=False)
        # Every bracket meets a tolerance of 1, so only one that holds δ needs work.
        is_lazy = options.tolerance == 1 and not null.is_small
        tolerance = options.tolerance if is_lazy else min(options.tolerance, WIDEST)
        distinct = [OutcomeSearch(null.statistic, one, null.ceiling, tolerance) for one in outcomes]
        searches = [distinct[place] for place in which]
        # With only single draws, every outcome is a rearrangement, and nothing is left to do.
        waiting = [each for each in distinct if not is_lazy and each.log_p_lower < -_NEARLY_1]
        refine_together(null.refine, waiting, options.effort, options.advance)
        if self._n.size == 1 and null.is_small and waiting:
            _narrow_a_far_tail(null, waiting[0], options.effort)
        self._record(rows, searches)

        self._settle(null, rows, searches, options)
        self._wide[rows] = [s.gap > options.tolerance and not s.underflows for s in searches]
        past = is_past[which]
        self._log_lower[rows[past]] = [outcomes[place].log_ties for place in which[past]]
        self._wide[rows[past]] = True
        return len(waiting)

    def _settle(self, null: NullModel, rows: Counts, searches: list[Any], options: Options) -> None:
        """Work on where δ is inside the bracket, unless p is estimated to be well above it."""
        each = np.array(searches, object)
        estimate = functools.cache(null.estimate)
        is_broad = self._log_upper[rows] - math.log(_WELL_ABOVE) > self._log_lower[rows]
        for place in np.flatnonzero(self._undecided(rows) & is_broad):
            delta = self._delta[rows[place]]
            likely = estimate(searches[place].t, _ESTIMATING_LEVEL - math.log(delta))
            # Far out, one rare count can make a steep statistic's estimate much too high.
            doubt = np.clip(math.sqrt(0.05 / delta), 1, 100) if null.statistic.is_steep else 1
            enough = min(_WELL_ABOVE * doubt * delta, (1 + delta) / 2)
            self._seems_calm[rows[place]] = likely > enough
        for factor in _MORE_EFFORT:
            if not (places := np.flatnonzero(self._undecided(rows))).size:
                break
            doubtful = list(dict.fromkeys(each[places]))
            before = [(search.lower, search.upper) for search in doubtful]
            narrow = [search for search in doubtful if search.settled]
            for search in narrow:
                search.tighten(_FINER)
            # A wide bracket has had the first effort already.
            waiting = [s for s in (doubtful if factor > 1 else narrow) if not s.settled]
            refine_together(null.refine, waiting, options.effort * factor, lambda count: None)
            self._record(rows[places], list(each[places]))
            # A large problem has no lower bound at all until the effort is enough.
            is_stuck = before == [(search.lower, search.upper) for search in doubtful]
            if factor > 1 and is_stuck and all(search.lower > -math.inf for search in doubtful):
                break

    def _record(self, rows: Counts, searches: list[OutcomeSearch]) -> None:
        lower, upper = np.array([(each.log_p_lower, each.log_p_value) for each in searches]).T
        self._narrow(rows, lower, upper, np.array([each.method for each in searches], object))

    def _narrow(self, rows: Counts, lower: Floats, upper: Floats, method: Any) -> None:
        """Keep the better of each end, and the method of the upper one."""
        is_better = upper <= self._log_upper[rows]
        self._method[rows[is_better]] = method if isinstance(method, str) else method[is_better]
        self._log_upper[rows[is_better]] = upper[is_better]
        self._log_lower[rows] = np.fmax(self._log_lower[rows], lower)

    def _undecided(self, rows: Any) -> Any:
        is_inside = holds(self._log_lower[rows], self._log_upper[rows], self._delta[rows])
        return is_inside & ~self._seems_calm[rows]

    def fields(self) -> Fields:
        """Return what the results of one sample and of two have in common."""
        states = self._wide, self._undecided(np.s_[:]), self._n == 0
        fields = verdict_fields(self._log_lower, self._log_upper, self._delta, *states)
        return fields | {
            "statistic": self._value,
            "method": self._method,
            "contributions": self.parts,
        }


def holds(log_lower: Any, log_upper: Any, delta: Any) -> Any:
    """Say whether δ is inside a bracket, so that it gives no verdict."""
    return (exp_down(log_lower) <= delta) & (delta < exp_up(log_upper))


def verdict_fields(
    log_lower: Any, log_upper: Any, delta: Any, is_wide: Any, is_undecided: Any, is_empty: Any
) -> Fields:
    """Return a bracket as every test's result has it. Of the three states, the later one rules."""
    p_value = exp_up(log_upper)
    return {
        "p_value": p_value,
        "p_lower": exp_down(log_lower),
        "log_p_value": log_upper,
        "log_p_lower": log_lower,
        "alarm": p_value <= delta,
        "status": _STATUSES[np.maximum(np.maximum(is_wide, 2 * is_undecided), 3 * is_empty)],
    }


def _narrow_a_far_tail(null: NullModel, search: OutcomeSearch, effort: float) -> None:
    """Far out the tolerance is on the logarithm, but a little more work often gives the digits."""
    stretch = search.stretch(-search.upper)
    if search.settled and stretch > 1 and search.upper > -_FARTHEST:
        search.tighten(stretch)
        if not search.settled:
            refine_together(null.refine, [search], effort * _FAR_EFFORT, lambda count: None)
        search.tighten(1 / stretch)
