"""All that a test needs of its null hypothesis. `count_null.py` has those of one sample and two."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

from jaxbound._bracket.outcome import Outcome
from jaxbound._bracket.search import Search
from jaxbound._core.laws.model import Statistic
from jaxbound._core.numerics import Counts, Flags, Floats


class Observed(NamedTuple):
    """What some samples show, a row each.

    Attributes:
        parts: Each cell's term over the statistic's scale, or infinity if its count is impossible.
        kl: Σφ/N, over the cells of every sample.
        is_least: Whether no outcome is known to have a smaller S, so that the p-value is 1.
    """

    parts: Floats
    kl: Floats
    is_least: Flags


class NullModel(Protocol):
    """A statistic S under the null hypothesis, with proved bounds on its tail.

    Attributes:
        statistic: It gives the searches the scale and the rounding of S.
        is_small: Whether its tails are cheap, and have heavy atoms that would mislead `estimate`.
    """

    statistic: Statistic
    is_small: bool

    def observe(self, counts: Counts) -> Observed:
        """Measure some samples, a row each."""

    def outcomes(self, counts: Counts, values: Floats) -> tuple[list[Outcome], Counts]:
        """Return the distinct outcomes of samples whose S/scale are these, and each row's place."""

    def ceiling(self, t: float) -> tuple[float, str]:
        """Bound ln P{S ≥ t} at once, and name the method. A search starts from this."""

    def refine(self, search: Search, effort: float) -> float:
        """Give `search.take` ever finer `Bounds` until it is settled. Return the effort spent."""

    def estimate(self, t: float, level: float) -> float:
        """Guess P{S > t}, or return 0. It only spares work, where there can be no alarm."""


# From the weights that fix the law, the number of draws and the statistic's name.
NullOf = Callable[[Floats, int, str], NullModel]
