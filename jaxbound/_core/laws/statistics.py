"""The statistics of a test, for one sample or two. docs/guides/tests.md defines them."""

import abc
import functools
import math
from collections.abc import Callable
from fractions import Fraction

import numpy as np

from jaxbound._core.laws.divergences import POWER, Divergence, steep_side, term
from jaxbound._core.laws.hypergeometric import Hypergeometric
from jaxbound._core.laws.kl import KlStatistic
from jaxbound._core.laws.model import HIGHEST_CONTOUR, Exact, Lattice, Statistic
from jaxbound._core.laws.multinomial import Multinomial
from jaxbound._core.numerics import Counts, Floats, margins
from jaxbound._core.numerics.deviance import LARGEST_TERM, deviance, log_outcome_count, log_r
from jaxbound._core.numerics.log_space import log_up

NullLaw = Multinomial | Hypergeometric

# Past this common multiple of the weights, a lattice is too fine to be of use.
_FINEST = 2**40
# Whole factors below this are taken out of a square root.
_MOST_ROOT = 32
# A larger term is too rare to count towards a typical S.
_TYPICAL_TERM = 100.0
_TRADES = 2.0 ** np.arange(-12, 3)


class NullStatistic(Statistic):
    """A statistic whose terms are convex, and least within one count of the null law's `base`."""

    is_smooth = True

    def __init__(self, law: NullLaw) -> None:
        self._law, self.scale = law, 1.0
        self.centre = law.centre if self.is_smooth else None
        # The error of Ŝ that does not shrink with it.
        self._noise = law.k * margins.LEAST_PROBABILITY

    def bend(self, kind: Counts, lo: Counts, hi: Counts) -> Floats:
        return self._law.bend(kind, lo, hi)

    def past_rounding(self, value: float, times: int) -> float:
        return value + times * (value * margins.STATISTIC_MARGIN + self._noise / self.scale)

    def exact_bits(self, reach: float) -> float:
        return self._law.copies.size * (self._law.rows[0].total.bit_length() + 60)

    def is_least(self, counts: Counts) -> bool:
        """Say whether no outcome has a smaller S than these sorted counts, whose Ŝ is about 0.

        Where rounding does not shrink with a term, `exactly` is ordered as that term is.
        """
        if self._noise < margins.TOO_RARE_MARGIN:
            return True
        kinds, counts = np.unique([self._law.symbols, counts], axis=1).tolist()
        for kind, count in zip(kinds, counts, strict=True):
            base, own = int(self._law.base[kind]), range(self._law.most[kind] + 1)
            if abs(count - base) > 1:
                return False
            beside = (self.exactly(kind, each) for each in (count - 1, count + 1) if each in own)
            if self.exactly(kind, count) > min(beside):
                return False
        return True

    @abc.abstractmethod
    def least_kl(self, t: float) -> float:
        """Bound Σφ from below, over every sample's cells, at the outcomes with S ≥ t."""

    def own_ceiling(self, t: float) -> tuple[float, str]:
        """Bound ln P{S ≥ t} under the null law, in any way that does not go through Σφ."""
        return 0.0, ""

    def ceiling(self, t: float, of_kl: Callable[[float], tuple[float, str]]) -> tuple[float, str]:
        """Bound ln P{S ≥ t} and name the method, given such a bound for Σφ."""
        root = math.sqrt(self.least_kl(t)) * (1 - margins.STATISTIC_MARGIN)
        root -= math.sqrt(self._law.n) * margins.SIMPLIFYING_ERROR
        return min(of_kl(max(root, 0.0) ** 2), self.own_ceiling(t), key=lambda bound: bound[0])

    def rough_level(self, t: float) -> float:
        level = super().rough_level(t)
        if self.order == 1:
            return level
        # One stray count of the rarest symbol may be the likeliest way past t.
        return min(level, self.least_kl(max(t - self.degrees / 2, 0)))

    def _rough_degrees(self, cap: float = math.inf) -> float:
        """Guess 2·E S, from the counts of the rare symbols and a half for each of the others."""
        law = self._law
        rare = np.flatnonzero(law.mean < 8)[:, None]
        count = np.minimum(np.arange(32), law.most[rare])
        mass = np.exp(law.log_mass(rare, count)) * (np.arange(32) <= count)
        each = np.ones(law.mean.size)
        each[rare[:, 0]] = 2 * np.sum(mass * np.minimum(self.terms(rare, count), cap), axis=1)
        return max(float(law.copies @ each) - 1, 1e-3)


class TableKl(NullStatistic):
    """Half the G statistic of two samples."""

    is_logarithm = True

    def __init__(self, law: Hypergeometric) -> None:
        super().__init__(law)
        self.degrees = self._rough_degrees()

    def terms(self, kind: Counts, count: Counts) -> Floats:
        return self._law.phi(kind, count)

    def exactly(self, kind: int, count: int) -> Exact:
        other = self._law.rows[0].weights[kind] - count
        return count**count * other**other

    def exact_bits(self, reach: float) -> float:
        total = self._law.rows[0].total
        return total * total.bit_length()

    def least_kl(self, t: float) -> float:
        return t


class PowerDivergence(NullStatistic):
    """The sum of the terms of a power divergence, over every sample's cells."""

    is_steep = True

    def __init__(self, law: NullLaw, divergence: Divergence) -> None:
        super().__init__(law)
        self._divergence, order = divergence, divergence.order
        self.scale = sum(row.n for row in law.rows) / (divergence.factor or 1.0)
        self.order, self.is_logarithm, self.is_ordered = order, order == 0, order.is_integer()
        self._irrationals: dict[Exact, int] = {}
        self.degrees = self._rough_degrees(_TYPICAL_TERM)
        if order == 0:
            # With no count below 1, a sample's terms sum to at most Σ μ·ln μ.
            sums = (law.copies @ (row.mean * np.maximum(row.log_mean, 0)) for row in law.rows)
            self.finite_top = float(sum(sums)) * (1 + margins.WINDOW_RISK_MARGIN) + 1

    def _cells(self, kind: Counts, count: Counts) -> list[tuple[Multinomial, Counts]]:
        """Return each sample's means and count."""
        law = self._law
        if isinstance(law, Multinomial):
            return [(law, count)]
        return [(law.rows[0], count), (law.rows[1], law.sizes[kind] - count)]

    def terms(self, kind: Counts, count: Counts) -> Floats:
        cells = (
            term(POWER, self.order, own, row.gap(kind, own), row.mean[kind], row.log_mean[kind])
            for row, own in self._cells(kind, count)
        )
        return np.minimum(sum(cells), LARGEST_TERM)

    def reported(self, total: Floats) -> Floats:
        return self._divergence.of_mean_term(total / (self._divergence.factor or 1.0))

    def bend(self, kind: Counts, lo: Counts, hi: Counts) -> Floats:
        """|g″(u)| is |u/μ|^(A − 2)/μ."""
        total = np.zeros(lo.shape)
        for (row, one), (_, other) in zip(
            self._cells(kind, lo), self._cells(kind, hi), strict=True
        ):
            least, most = np.minimum(one, other), np.maximum(one, other) + HIGHEST_CONTOUR**2 / 2
            log_size = np.log(np.maximum(most if self.order > 2 else least, 1))
            log_bend = (self.order - 2) * (log_size - row.log_mean[kind]) - row.log_mean[kind]
            bend = np.exp(np.clip(log_bend, -700, 700)) * (1 + margins.HARDENING_MARGIN)
            total += np.where((least > 0) & (log_bend < 700), bend, math.inf)
        return total

    @functools.cached_property
    def _whole_means(self) -> list[list[int]]:
        """The least whole numbers that are in proportion to the means, for each sample and kind."""
        law = self._law
        weights = law.as_meant().weights if isinstance(law, Multinomial) else law.rows[0].weights
        common = math.gcd(*weights) * math.gcd(*(row.n for row in law.rows))
        return [[row.n * weight // common for weight in weights] for row in law.rows]

    def exactly(self, kind: int, count: int) -> Exact:
        """Leave out the parts of the terms that are linear in the counts, whose sum is fixed."""
        counts = [int(own) for _, own in self._cells(np.array(kind), np.array(count))]
        cells = [(own, means[kind]) for own, means in zip(counts, self._whole_means, strict=True)]
        if self.order == 0:
            return Fraction(1, math.prod(own**mean for own, mean in cells))
        if self.is_ordered:
            return sum(mean * Fraction(own, mean) ** int(self.order) for own, mean in cells)
        return sum(self._in_digits(own, mean) for own, mean in cells if own)

    def _in_digits(self, count: int, mean: int) -> int:
        """Write mean·(count/mean)^A as a whole multiple of a power, which has a digit to itself."""
        times, power = mean, Fraction(count, mean)
        if self.order == 0.5:
            times, power = 1, Fraction(count * mean)
            for factor in range(2, _MOST_ROOT):
                while power.numerator % factor**2 == 0:
                    times, power = times * factor, power / factor**2
        place = self._irrationals.setdefault(power, len(self._irrationals))
        return times << self._digit_bits * place

    @functools.cached_property
    def _digit_bits(self) -> int:
        """No sum of those multiples is as large as a digit."""
        most = max(self._law.rows[-1].n, self._law.n, *map(max, self._whole_means))
        return (2 * self._law.k * most).bit_length()

    def exact_bits(self, reach: float) -> float:
        if self.order == 0:
            return self._law.k * min(max(map(max, self._whole_means)), 2**60) * self._digit_bits
        return self._law.copies.size * self._digit_bits * max(self.order, 2)

    def least_kl(self, t: float) -> float:
        _, phi, excess = steep_side(self.order)
        mean = min(float(row.mean.min()) for row in self._law.rows)
        if mean < margins.LEAST_PROBABILITY:
            return t / float(excess[-1])
        with np.errstate(under="ignore"):
            return float(np.max(np.minimum(mean * phi, t / excess)))


class _OfGaps(NullStatistic):
    """A statistic of the gaps between the first sample's counts and their means.

    Attributes:
        _shares: For each sample, the part of all draws that are the other's, or 1 if it is alone.
    """

    def __init__(self, law: NullLaw) -> None:
        super().__init__(law)
        if isinstance(law, Multinomial):
            self._first, self._shares = law.simplified(), [Fraction(1)]
        else:
            self._first = law.rows[0]
            self._shares = [1 - Fraction(row.n, self._first.total) for row in law.rows]


class Pearson(_OfGaps):
    """Half of Pearson's χ². It is the power divergence of order 2, with a lattice."""

    is_steep, order = True, 2.0

    def __init__(self, law: NullLaw) -> None:
        super().__init__(law)
        self.scale = 0.5
        self.degrees = max(float(law.copies @ np.minimum(8 * law.mean, 1)) - 1, 1e-3)
        means = np.maximum(self._first.mean, margins.LEAST_PROBABILITY)
        self._twice_variance = 2 * float(self._shares[0]) * means
        self.lattice = self._lattice()

    def terms(self, kind: Counts, count: Counts) -> Floats:
        with np.errstate(over="ignore", under="ignore"):
            gap = self._first.gap(kind, count)
            return np.minimum(gap * (gap / self._twice_variance[kind]), LARGEST_TERM)

    def bend(self, kind: Counts, lo: Counts, hi: Counts) -> Floats:
        return 2 / self._twice_variance[kind]

    def exactly(self, kind: int, count: int) -> Exact:
        return Fraction(count**2, self._first.weights[kind])

    def _lattice(self) -> Lattice | None:
        """Σ gap²/mean = total/(N·L)·Σ (L/weight)·count² − N, for a common multiple L."""
        first, multiple = self._first, 1
        for weight in first.weights:
            if (multiple := math.lcm(multiple, weight)) > _FINEST:
                return None
        unit = Fraction(first.total, first.n * multiple)
        # With odd factors alone, that sum is even just when N is.
        step = 2 * unit if all(multiple // weight % 2 for weight in first.weights) else unit
        origin, divisor = (first.n * unit - first.n) % step, 2 * self._shares[0]
        return Lattice(float(origin / divisor), float(step / divisor))

    def least_kl(self, t: float) -> float:
        found = 0.0
        for row, share in zip(self._law.rows, self._shares, strict=True):
            if (mean := row.mean.min()) >= margins.LEAST_PROBABILITY:
                gap = math.sqrt(2 * t * share) * np.sqrt(mean)
                found += float(deviance(mean + gap, gap, mean, np.log(mean)))
        return found

    def own_ceiling(self, t: float) -> tuple[float, str]:
        most_mean = self._law.k / 2
        return log_up(math.log(most_mean / max(t, most_mean))), "markov"


class TotalVariation(_OfGaps):
    """The total variation, scaled to about the mean and the variance of half a χ².

    With a `side` it leaves out the commonest symbol. ±1 counts just the gaps of that sign, twice.
    """

    is_smooth = False

    def __init__(self, law: NullLaw, side: int | None = None) -> None:
        super().__init__(law)
        self._side = side
        first, share = self._first, float(self._shares[0])
        variance = np.maximum(law.mean * (1 - law.mean / law.n) * share, 1e-9)
        mean_gap = np.minimum(np.sqrt(2 / math.pi * variance), 2 * variance)
        mean, spread = (float(law.copies @ each) for each in (mean_gap, variance - mean_gap**2))
        self._factor = mean / spread
        self.scale, self.degrees = self._factor * 2 * law.n * share, 2 * mean * self._factor
        self._noise *= 1 + self._factor
        # The gaps sum to 0, so their sizes sum to twice the positive ones.
        grain = math.gcd(first.total, law.n * math.gcd(*first.weights))
        if first.total <= grain * _FINEST:
            self.lattice = Lattice(0.0, float(Fraction(self._factor) * 2 * grain / first.total))

    def terms(self, kind: Counts, count: Counts) -> Floats:
        with np.errstate(under="ignore"):
            gap = self._first.gap(kind, count)
            return self.kink(kind) * (np.abs(gap) + (self._side or 0) * gap)

    @property
    def parts(self) -> tuple[Statistic, ...]:
        """Split by sign if one symbol has most of the draws, since no one tilt suits both signs."""
        if self._side is not None or 2 * self._law.mean[0] <= self._law.n:
            return (self,)
        return TotalVariation(self._law, 1), TotalVariation(self._law, -1)

    @property
    def overlap(self) -> Statistic | None:
        """The mean of the two parts."""
        return TotalVariation(self._law, 0) if len(self.parts) > 1 else None

    def kink(self, kind: Counts) -> Floats:
        return np.where((kind > 0) | (self._side is None), self._factor, 0.0)

    def bend(self, kind: Counts, lo: Counts, hi: Counts) -> Floats:
        return np.zeros(lo.shape)

    def exactly(self, kind: int, count: int) -> Exact:
        return abs(count * self._first.total - self._first.n * self._first.weights[kind])

    def least_kl(self, t: float) -> float:
        return sum((t / self._factor) ** 2 / (2 * row.n) for row in self._law.rows)

    def own_ceiling(self, t: float) -> tuple[float, str]:
        """Some set of symbols has half the sum of the gaps. Serfling's bound holds for each."""
        n, k = self._law.n, self._law.k
        half = t / self._factor / 2 * (1 - margins.STATISTIC_MARGIN)
        gap = max(half - n * margins.SIMPLIFYING_ERROR, 0)
        trials = min(float(n * self._shares[0] + 1), n)
        return log_up(k * math.log(2) - 2 * gap**2 / trials), "serfling"


class Improbability(NullStatistic):
    """−ln P{the outcome}, less a constant that puts the least of each term at 0."""

    is_logarithm = True

    def __init__(self, law: NullLaw) -> None:
        super().__init__(law)
        kinds = np.arange(law.base.size)
        near = np.clip(law.base + np.array([[-1], [0], [1]]), 0, law.most)
        self._top = law.log_mass(kinds, near).max(axis=0)
        self._noise = 2 * margins.TERM_ERROR * float(law.copies @ (1 - self._top))
        self.degrees = self._rough_degrees()
        self._allowances = self._allow()

    def terms(self, kind: Counts, count: Counts) -> Floats:
        return np.maximum(self._top[kind] - self._law.log_mass(kind, count), 0.0)

    @functools.cached_property
    def _first(self) -> Multinomial:
        law = self._law
        return law.as_meant() if isinstance(law, Multinomial) else law.rows[0]

    def exactly(self, kind: int, count: int) -> Exact:
        """Return how many times likelier `base` is than the count."""
        first, base = self._first, int(self._law.base[kind])
        weight, odds = first.weights[kind], _factorial_ratio(count, base)
        if isinstance(self._law, Multinomial):
            return odds * Fraction(first.total, first.n * weight) ** (count - base)
        odds *= _factorial_ratio(weight - count, weight - base)
        return odds * Fraction(first.total - first.n, first.n) ** (count - base)

    def exact_bits(self, reach: float) -> float:
        return reach * (self._first.n * self._first.total).bit_length()

    def reported(self, total: Floats) -> Floats:
        law = self._law
        return np.maximum(total - float(law.copies @ self._top) - law.log_normaliser, 0.0)

    def own_ceiling(self, t: float) -> tuple[float, str]:
        """No outcome that counts is likelier than the one with S = t."""
        law = self._law
        log_outcomes = min(log_outcome_count(law.k, law.n), float(law.copies @ np.log1p(law.most)))
        gains = (log_outcomes + law.log_normaliser) * (1 + margins.HARDENING_MARGIN)
        losses = (t - float(law.copies @ self._top)) * (1 - margins.HARDENING_MARGIN)
        return gains - losses + self._noise, "types"

    def _allow(self) -> Floats:
        """For each ε of _TRADES, return a c with S ≤ (1 + ε)·Σφ + c at every outcome."""
        law, trade = self._law, _TRADES[:, None]
        each = self._top - (log_r(law.sizes) if isinstance(law, Hypergeometric) else 0.0)
        for row in law.rows:
            mean = np.maximum(row.mean, margins.LEAST_PROBABILITY)
            tilt = 1 / (2 * (mean + 0.2) * trade)
            with np.errstate(over="ignore", under="ignore"):
                drift = trade * mean * (np.expm1(tilt) - tilt)
            each = each + np.log(math.tau * (mean + 0.2)) / 2 + np.minimum(drift, 1e100)
        return each @ law.copies * (1 + margins.TESTED_SUM_MARGIN) + 64 * self._noise

    def least_kl(self, t: float) -> float:
        return max(float(np.max((t - self._allowances) / (1 + _TRADES))), 0.0)


class Collisions(NullStatistic):
    """Half of Σ (n·(n − 1) − 2nm)/max(μ, N/k), less its least value. It sees rare symbols repeat.

    m is the mean of a symbol's other draws, given one. Any m that the counts have no say in gives
    an exact test, so for one sample it is taken as it is rounded.
    """

    is_steep, is_smooth = True, False

    def __init__(self, law: NullLaw) -> None:
        super().__init__(law)
        own = law.n / sum(row.n for row in law.rows) if isinstance(law, Hypergeometric) else 0.0
        self._whole, self._part = np.divmod(np.maximum(law.mean - own, 0.0), 1.0)
        self._twice_scale = 2 * np.maximum(law.mean, law.n / law.k)
        if own:
            # Rounding m moves a term by under 2⁻⁵⁰·(√(the term × its scale) + 3).
            self._noise += margins.ROUNDOFF * (32 * law.k + law.n / 2**11)
        self.degrees = self._rough_degrees()

    def terms(self, kind: Counts, count: Counts) -> Floats:
        above = count - self._whole[kind]
        with np.errstate(under="ignore"):
            return np.abs((above - 1) * (above - 2 * self._part[kind])) / self._twice_scale[kind]

    def bend(self, kind: Counts, lo: Counts, hi: Counts) -> Floats:
        return 2 / self._twice_scale[kind]

    def exactly(self, kind: int, count: int) -> Exact:
        law, scale = self._law, Fraction(self._twice_scale[kind])
        others = int(self._whole[kind]) + Fraction(self._part[kind])
        if isinstance(law, Hypergeometric):
            size, own = int(law.sizes[kind]), Fraction(law.n, law.rows[0].n + law.rows[1].n)
            others, scale = (size - 1) * own, max(size * own, Fraction(law.n, law.k))
        return count * (count - 1 - 2 * others) / scale

    def least_kl(self, t: float) -> float:
        return 0.0

    def own_ceiling(self, t: float) -> tuple[float, str]:
        """A term is at most (n − m − ½)² over its scale, and m + ½ is within ½ of μ."""
        most_mean = float(self._law.copies @ ((self._law.mean + 0.3) / self._twice_scale)) * 1.001
        return log_up(math.log(most_mean / max(t, most_mean))), "markov"


def _factorial_ratio(a: int, b: int) -> Fraction:
    return Fraction(math.perm(a, a - b)) if a >= b else Fraction(1, math.perm(b, b - a))


def _of_divergence(name: str, law: NullLaw) -> KlStatistic | NullStatistic:
    if (divergence := Divergence.named(name)).family == POWER:
        return PowerDivergence(law, divergence)
    return KlStatistic(law) if isinstance(law, Multinomial) else TableKl(law)


STATISTICS: dict[str, Callable[[NullLaw], KlStatistic | NullStatistic]] = {
    "pearson": Pearson,
    "probability": Improbability,
    "tv": TotalVariation,
    **{name: functools.partial(_of_divergence, name) for name in ("kl", "hellinger", "reverse_kl")},
}


def statistic_of(name: str, law: NullLaw) -> KlStatistic | NullStatistic:
    """Make one of `STATISTICS`, the ladder's "collisions", or that of "renyi:A"."""
    if name == "collisions":
        return Collisions(law)
    if name in STATISTICS:
        return STATISTICS[name](law)
    return _of_divergence(name, law)
