"""The multinomial law, as Poisson counts given their sum, with means that are exact at any N."""

import dataclasses
import math
from fractions import Fraction

import numpy as np

from jaxbound._core.laws.model import Centre, CountLaw
from jaxbound._core.numerics import Counts, Floats, margins
from jaxbound._core.numerics.deviance import deviance, log_r

SIMPLE, _MOST_ALIKE = 10**6, 2**32


@dataclasses.dataclass(frozen=True, eq=False)
class Multinomial(CountLaw):
    """N draws from the pmf weights/total.

    Attributes:
        log_mean: The logarithm of each mean, which holds where a mean is subnormal.
        excess: mean − base, rounded once.
    """

    weights: list[int]
    total: int
    log_mean: Floats
    excess: Floats

    @classmethod
    def of(cls, w: Floats, n: int) -> "Multinomial":
        """Make one kind of the symbols of each positive weight, the commonest first."""
        values, copies = np.unique(w[w > 0], return_counts=True)
        return cls.of_kinds(whole_weights(values[::-1]), copies[::-1], n)

    @classmethod
    def of_kinds(cls, weights: list[int], copies: Counts, n: int) -> "Multinomial":
        total = _weigh(weights, copies)
        scaled = [n * weight for weight in weights]
        base = [(2 * each + total) // (2 * total) for each in scaled]
        excess = [(each - whole * total) / total for each, whole in zip(scaled, base, strict=True)]
        mean = np.array([each / total for each in scaled])
        log_mean = np.log(np.maximum(mean, margins.LEAST_PROBABILITY))
        for kind in np.flatnonzero(mean < margins.LEAST_PROBABILITY):
            log_mean[kind] = math.log(scaled[kind]) - math.log(total)
        counts = n, copies, mean, np.array(base), np.full(mean.size, n), float(log_r(n))
        return cls(*counts, n * total.bit_length(), weights, total, log_mean, np.array(excess))

    def lumped(self, kinds: int) -> "Multinomial":
        """Make one symbol of all those of the first kinds."""
        lump = _weigh(self.weights[:kinds], self.copies[:kinds])
        copies = np.concatenate([[1], self.copies[kinds:]])
        return self.of_kinds([lump, *self.weights[kinds:]], copies, self.n)

    def simplified(self) -> "Multinomial":
        """Find the small whole weights that these are roundings of, as 0.1 and 0.7 are of 1 and 7.

        No ratio to the largest weight moves by more than 2⁻⁵⁰ of itself.
        """
        largest, ratios, common = max(self.weights), [], 1
        if largest <= SIMPLE:
            return self
        for weight in self.weights:
            ratios.append(simple := (exact := Fraction(weight, largest)).limit_denominator(SIMPLE))
            common = math.lcm(common, simple.denominator)
            if common > SIMPLE or abs(simple - exact) * 2**50 > exact:
                return self
        return self.of_kinds([int(ratio * common) for ratio in ratios], self.copies, self.n)

    def as_meant(self) -> "Multinomial":
        """Do the same if no rounding margin of a statistic can tell the two laws apart."""
        return self.simplified() if self.n <= _MOST_ALIKE else self

    @property
    def rows(self) -> tuple["Multinomial", ...]:
        """The multinomials that give each sample its expected counts."""
        return (self,)

    @property
    def centre(self) -> Centre:
        return Centre(self.base, self.excess, self.mean, self.mean)

    def gap(self, kind: Counts, count: Counts) -> Floats:
        """Return the count less its mean, within two roundings of the result."""
        return (count - self.base[kind]) - self.excess[kind]

    def phi(self, kind: Counts, count: Counts) -> Floats:
        return deviance(count, self.gap(kind, count), self.mean[kind], self.log_mean[kind])

    def log_mass(self, kind: Counts, count: Counts) -> Floats:
        return -self.phi(kind, count) - log_r(count)

    def bend(self, kind: Counts, lo: Counts, hi: Counts) -> Floats:
        """That of φ too. The trigamma function at u + 1 is at most 1/Re u in modulus."""
        return np.where(lo > 0, 1 / np.maximum(lo, 1), math.inf)

    def ways(self, kind: int, count: int, left: int) -> int:
        return math.comb(left, count) * self.weights[kind] ** count


def whole_weights(values: Floats) -> list[int]:
    """Return the least whole numbers that are in exactly these proportions."""
    ratios = [value.as_integer_ratio() for value in values.tolist()]
    scale = max(bottom for _, bottom in ratios)
    weights = [top * (scale // bottom) for top, bottom in ratios]
    common = math.gcd(*weights)
    return [weight // common for weight in weights]


def kinds_of(w: Floats) -> Counts:
    """Return the kind that `of` gives to each symbol of positive weight."""
    return np.unique(-w[w > 0], return_inverse=True)[1]


def _weigh(weights: list[int], copies: Counts) -> int:
    return sum(weight * times for weight, times in zip(weights, copies.tolist(), strict=True))
