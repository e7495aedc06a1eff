"""The p-values of a batch of tests. Rows with the same null law share their work."""

import functools
import math
from typing import Any

import numpy as np

from jaxbound._bracket.outcome import OutcomeSearch
from jaxbound._bracket.sharing import refine_together
from jaxbound._core.numerics import Counts, Floats
from jaxbound._core.numerics.deviance import LARGEST_TERM
from jaxbound._core.numerics.log_space import exp_down, exp_up
from jaxbound._core.status import Status
from jaxbound._execution.rows import Fields, distinct_rows
from jaxbound._radius.methods import Options
from jaxbound._testing.null_model import NullModel, NullOf

# A bracket that holds δ is tried again with each of these factors on the effort, ever finer.
_MORE_EFFORT, _FINER = (1, 4, 16), 16
# A broad one is left if p is estimated at so many times δ, from windows so many nats below δ.
_WELL_ABOVE, _ESTIMATING_LEVEL = 2, 8
# A p-value whose logarithm is proved to be this near 0 needs no search.
_NEARLY_1 = 1e-3


class PValues:
    """Samples, a row each, and what is known of their p-values.

    Attributes:
        parts: Each symbol's term over the statistic's scale, or infinity if it is impossible.
        kl: Σφ/N, of every sample's cells.
    """

    def __init__(self, counts: Counts, weights: Floats, which: Counts, delta: Floats) -> None:
        """Row i has the pmf, or the pooled counts, weights[which[i]]."""
        first, distinct = distinct_rows(weights)
        self._weights, self._which = weights[first], distinct[which]
        self._counts, self._n, self._delta = counts, counts.sum(axis=1), delta
        self.parts = np.zeros(counts.shape)
        self.kl, self._value, self._log_upper, self._log_lower = np.zeros((4, len(counts)))
        self._method = np.full(len(counts), "enumeration", object)
        self._wide, self._seems_calm = np.zeros((2, len(counts)), bool)

    def solve(self, null_of: NullOf, statistic: str, options: Options) -> None:
        order = np.lexsort((self._n, self._which))
        changes = np.flatnonzero(np.diff(self._n[order]) | np.diff(self._which[order]))
        for rows in np.split(order, changes + 1):
            w, n = self._weights[self._which[rows[0]]], int(self._n[rows[0]])
            if n == 0:
                options.advance(rows.size)
                continue
            null = null_of(w, n, statistic)
            self.parts[rows], self.kl[rows], is_least = null.observe(self._counts[rows])
            totals = self.parts[rows].sum(axis=1)
            self._value[rows] = null.statistic.reported(totals)
            self._log_upper[rows] = self._log_lower[rows] = np.where(np.isinf(totals), -np.inf, 0.0)
            is_open = np.isfinite(totals) & ~is_least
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
        tolerance = options.tolerance if is_lazy else min(options.tolerance, 0.9)
        distinct = [OutcomeSearch(null.statistic, one, null.ceiling, tolerance) for one in outcomes]
        searches = [distinct[place] for place in which]
        # With only single draws, every outcome is a rearrangement, and nothing is left to do.
        waiting = [each for each in distinct if not is_lazy and each.log_p_lower < -_NEARLY_1]
        refine_together(null.refine, waiting, options.effort, options.advance)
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
            places = np.flatnonzero(self._undecided(rows))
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
        self._log_upper[rows] = [search.log_p_value for search in searches]
        self._log_lower[rows] = [search.log_p_lower for search in searches]
        self._method[rows] = [search.method for search in searches]

    def _undecided(self, rows: Any) -> Any:
        lower, upper = exp_down(self._log_lower[rows]), exp_up(self._log_upper[rows])
        return (lower <= self._delta[rows]) & (self._delta[rows] < upper) & ~self._seems_calm[rows]

    def fields(self) -> Fields:
        """Return what the results of one sample and of two have in common."""
        p_value = exp_up(self._log_upper)
        status = np.where(self._wide, Status.WIDE, Status.OK)
        status = np.where(self._undecided(...), Status.UNDECIDED, status)
        status = np.where(self._n == 0, Status.NO_DRAWS, status)
        return {
            "statistic": self._value,
            "p_value": p_value,
            "p_lower": exp_down(self._log_lower),
            "log_p_value": self._log_upper,
            "log_p_lower": self._log_lower,
            "alarm": p_value <= self._delta,
            "method": self._method,
            "status": status.astype(object),
            "contributions": self.parts,
        }
