"""The search for P{S ≥ S at an outcome}, whose lower end counts only the exact ties."""

import math
from typing import NamedTuple

import numpy as np

from jaxbound._bracket.bounds import Bounds
from jaxbound._bracket.search import Ceiling
from jaxbound._bracket.sharing import PValueSearch
from jaxbound._core.laws.model import Statistic
from jaxbound._core.numerics import Counts
from jaxbound._core.numerics.log_space import log_down

# Near ties are compared exactly if they may add more than this to the logarithm.
_WORTH_COMPARING = 1e-6
# From this S on, the rounding of Pearson's statistic can hide a whole draw.
PARTED_FROM = 2.0**24


class Outcome(NamedTuple):
    """What is observed.

    Attributes:
        counts: In the order of the law's symbols.
        value: Ŝ/scale.
        log_ties: At most the logarithm of the probability of the outcomes that tie with it.
        is_parted: Whether the upper end, too, leaves out the near ties that prove to be less.
    """

    counts: Counts
    value: float
    log_ties: float
    is_parted: bool


class OutcomeSearch(PValueSearch):
    """A p-value's search. `lower` and `upper` are for the tails just above and below the outcome.

    Attributes:
        log_p_lower, log_p_value: The bracket on the p-value.
    """

    def __init__(
        self, statistic: Statistic, outcome: Outcome, ceiling: Ceiling, tolerance: float
    ) -> None:
        super().__init__(statistic, outcome.value, ceiling, tolerance, statistic.tie_roundings)
        self._outcome, self.log_p_lower, self.log_p_value = outcome, outcome.log_ties, 0.0
        if statistic.is_steep and self.t > PARTED_FROM:
            # Without its near ties, the tail may be as small as the outcome's own probability.
            self.level = max(self.level, min(-outcome.log_ties, 2 * self.level))
        # On a lattice that is far coarser than the rounding, every near tie is exact.
        step = statistic.lattice.step if statistic.lattice else 0.0
        self._has_ties_above = self.below > 0 and step > 4 * (self.t - self.below)
        if self._has_ties_above:
            self.t = self.below
        self.narrow(self.method, self.lower, self.upper)

    @property
    def gap(self) -> float:
        """The width of the bracket on the p-value, near ties and all."""
        return self.width_of(self.log_p_lower, self.log_p_value)

    def read(self, method: str, bounds: Bounds) -> None:
        self.narrow(method, bounds.lower(self.t), bounds.upper(self.below))
        if bounds.at_least is None or self._has_ties_above:
            return
        log_with_near_ties = bounds.lower(self.below)
        if log_with_near_ties < self.log_p_lower + _WORTH_COMPARING:
            return
        if found := bounds.at_least(self._outcome.counts, self.below, self.t):
            self.log_p_lower = max(self.log_p_lower, found[0])
            if self._outcome.is_parted:
                self.log_p_value = min(self.log_p_value, found[1])
            else:
                # No more work can take out what only nearly ties.
                self._log_atom = max(self._log_atom, log_with_near_ties)
            self.narrow(self.method, self.lower, self.upper)

    def narrow(self, method: str, lower: float, upper: float) -> None:
        super().narrow(method, lower, upper)
        log_ties = -math.inf if self._has_ties_above else self._outcome.log_ties
        with_ties = log_down(float(np.logaddexp(self.lower, log_ties)))
        self.log_p_lower = max(self.log_p_lower, with_ties)
        self.log_p_value = min(self.log_p_value, self.upper)
        self.width = self.width_of(max(self.log_p_lower, self._log_atom), self.log_p_value)
