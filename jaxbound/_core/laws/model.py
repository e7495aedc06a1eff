"""A law of counts, a statistic of them, and the pair that the bracket works on."""

import abc
import dataclasses
import functools
import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from jaxbound._core.numerics import Counts, Floats

Exact = Fraction | int
HIGHEST_CONTOUR = 9.0
# A search may go so far past `finite_top`, to show that its answer is infinite.
PAST_THE_TOP = 1.05


class _OfACount:
    """A function of each symbol's count: a law's ln P, or a statistic's term less its kink."""

    def bend(self, kind: Counts, lo: Counts, hi: Counts) -> Floats:
        """Bound |its second derivative| at complex u with lo ≤ Re u ≤ hi, if it is analytic.

        |Im u| is at most `HIGHEST_CONTOUR` times the root of each sample's count there.
        """
        return np.full(lo.shape, math.inf)


@dataclasses.dataclass(frozen=True, eq=False)
class CountLaw(_OfACount, abc.ABC):
    """Independent counts X_y of two or more symbols, given that they sum to n, with 1 ≤ n < 2⁵³.

    Symbols that the law and the statistic both treat alike are one kind. The total of any set of
    symbols must obey Chernoff's bounds for a binomial of `trials` and the same mean, as it does
    in a multinomial and in a hypergeometric law (Hoeffding, 1963).

    Attributes:
        copies: How many symbols each kind has.
        mean: The mean count of one symbol of each kind, given the sum, rounded once.
        base: The whole number nearest to each mean.
        most: Each kind's largest count, at most n. Every count from 0 to it must be possible.
        log_normaliser: −ln P{Σ X_y = n}, as accurate as `log_mass`.
        ways_bits: About how many bits a product of `ways` can have.
    """

    n: int
    copies: Counts
    mean: Floats
    base: Counts
    most: Counts
    log_normaliser: float
    ways_bits: int

    @functools.cached_property
    def symbols(self) -> Counts:
        """The kind of each symbol."""
        return np.repeat(np.arange(self.copies.size), self.copies)

    @property
    def k(self) -> int:
        return self.symbols.size

    def trials(self, mean: Floats) -> Floats | int:
        """Return that number for sets with these means: at least twice the mean, or else n."""
        return self.n

    @abc.abstractmethod
    def log_mass(self, kind: Counts, count: Counts) -> Floats:
        """Return ln P{X_y = count} in float64, to within TERM_ERROR × (1 + its size)."""

    @abc.abstractmethod
    def ways(self, kind: int, count: int, left: int) -> int:
        """Return a symbol's whole factor in an outcome's weight, with `left` draws to place."""


class Lattice(NamedTuple):
    """The numbers origin + j·step for whole j. Both are rounded once, and 0 ≤ origin < step."""

    origin: float
    step: float


class Centre(NamedTuple):
    """For each kind of a law: its mean as base + excess, its variance, and its least cell's mean.

    The variance is that of the independent count, so its inverse is Σ 1/mean over the samples.
    """

    base: Counts
    excess: Floats
    variance: Floats
    least_mean: Floats


class Statistic(_OfACount, abc.ABC):
    """S = Σ_y g_y(n_y), whose terms are float64 from 0 to 2⁵⁰⁰. It must be hashable.

    The routes bound the tail of Ŝ, the sum of the terms as they are computed.

    Attributes:
        scale: S over the value that users see, such as N for a divergence.
        degrees: A guess at 2·E S, the degrees of a χ² that is like 2S. No proof uses it.
        tie_roundings: How many of its roundings can part the Ŝ of two outcomes that tie.
        lattice: One that holds S at every outcome, if any is known.
        is_steep: Whether a term can outgrow its count's −ln P, so that it is best cut.
        is_smooth: Whether a term is nearly quadratic where its mean is large. No proof uses it.
        is_logarithm: Whether the values of `exactly` are to be multiplied, and not added.
        is_ordered: Whether their totals are ordered as S is. If not, equal ones still mean a tie.
        centre: That of the null law, if S is its power divergence or its `Improbability`.
        order: That of the power divergence, or 1.
        finite_top: A t that Ŝ passes just where some sample has a count of 0, if there is one.
    """

    scale: float
    degrees: float
    tie_roundings = 2
    lattice: Lattice | None = None
    is_steep = is_smooth = is_logarithm = False
    centre: Centre | None = None
    is_ordered = True
    order = 1.0
    finite_top = math.inf

    @abc.abstractmethod
    def terms(self, kind: Counts, count: Counts) -> Floats:
        """Return g_y(count). `kind` may be one number for all the counts."""

    def exactly(self, kind: int, count: int) -> Exact:
        """Return a number for the term, whose total over the symbols is ordered exactly as S is."""
        raise NotImplementedError

    def exact_bits(self, reach: float) -> float:
        """Guess the size of such a total, if the counts' distances from `base` sum to `reach`."""
        return math.inf

    @property
    def parts(self) -> tuple["Statistic", ...]:
        """Statistics of which S is the largest at every outcome, and which may tilt better."""
        return (self,)

    @property
    def overlap(self) -> "Statistic | None":
        """If there are two parts, a statistic that is at least the lesser at every outcome."""
        return None

    def kink(self, kind: Counts) -> Floats:
        """Return the c ≥ 0 for which a term is smooth but for c·|count − some number|."""
        return np.zeros(kind.shape)

    @abc.abstractmethod
    def past_rounding(self, value: float, times: int) -> float:
        """Move a value of S/scale up or down, by so many times the most that Ŝ/scale can err.

        That includes the rounding of the sums and of t less a sum. It also includes what Ŝ may
        move at each level of a tree, as atoms merge: 2⁻⁴² of itself, or 2⁻¹⁰⁶⁴ if that is more.
        """

    def moved(self, t: float, times: int) -> float:
        """Do the same to a value of S."""
        return self.scale * self.past_rounding(t / self.scale, times)

    def reported(self, total: Floats) -> Floats:
        """Return the T of docs/guides/tests.md, from S/scale."""
        return total

    def rough_level(self, t: float) -> float:
        """Guess −ln P{S > t}. No proof uses it."""
        return max(math.sqrt(t) - math.sqrt(self.degrees / 2), 0) ** 2


class Altered(Statistic):
    """Another statistic, with each term raised by `lift` ≥ 0 and then cut at `cap`.

    For a law whose kinds are not the statistic's, `kinds` gives the statistic's for each.
    """

    def __init__(
        self,
        whole: Statistic,
        lift: float = 0.0,
        cap: float = math.inf,
        kinds: Counts | None = None,
    ) -> None:
        self._whole, self._lift, self._cap, self._kinds = whole, lift, cap, kinds
        self.scale, self.degrees, self.order = whole.scale, whole.degrees, whole.order
        self.is_steep, self.is_smooth = whole.is_steep, whole.is_smooth

    def _own(self, kind: Counts) -> Counts:
        return kind if self._kinds is None else self._kinds[kind]

    def terms(self, kind: Counts, count: Counts) -> Floats:
        return np.minimum(self._whole.terms(self._own(kind), count) + self._lift, self._cap)

    @property
    def parts(self) -> tuple[Statistic, ...]:
        parts = self._whole.parts
        # A lift stands for symbols that are never drawn, which the parts would count differently.
        if len(parts) == 1 or self._lift or self._cap < math.inf:
            return (self,)
        return tuple(Altered(part, kinds=self._kinds) for part in parts)

    @property
    def overlap(self) -> Statistic | None:
        overlap = self._whole.overlap if len(self.parts) > 1 else None
        return overlap and Altered(overlap, kinds=self._kinds)

    def kink(self, kind: Counts) -> Floats:
        return self._whole.kink(self._own(kind))

    def bend(self, kind: Counts, lo: Counts, hi: Counts) -> Floats:
        if self._cap < math.inf:
            return super().bend(kind, lo, hi)
        return self._whole.bend(self._own(kind), lo, hi)

    def past_rounding(self, value: float, times: int) -> float:
        return self._whole.past_rounding(value, times)


class Model(NamedTuple):
    """A statistic under a law. The two must have the same n, and number their kinds alike.

    `Multinomial.of` sorts and merges its weights. For a law that is not the statistic's own
    reference, see `Altered`.
    """

    law: CountLaw
    statistic: Statistic
