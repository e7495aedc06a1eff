"""The multinomial law, as Poisson counts given their sum, with means that are exact at any N."""

import dataclasses
import math

import numpy as np

from jaxbound._laws.model import CountLaw
from jaxbound._numerics import Counts, Floats, margins
from jaxbound._numerics.deviance import deviance, log_r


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
        ratios = [value.as_integer_ratio() for value in values[::-1].tolist()]
        scale = max(bottom for _, bottom in ratios)
        weights = [top * (scale // bottom) for top, bottom in ratios]
        common = math.gcd(*weights)
        return cls.of_kinds([weight // common for weight in weights], copies[::-1], n)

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

    def phi(self, kind: Counts, count: Counts) -> Floats:
        gap = (count - self.base[kind]) - self.excess[kind]
        return deviance(count, gap, self.mean[kind], self.log_mean[kind])

    def log_mass(self, kind: Counts, count: Counts) -> Floats:
        return -self.phi(kind, count) - log_r(count)

    def ways(self, kind: int, count: int, left: int) -> int:
        return math.comb(left, count) * self.weights[kind] ** count


def _weigh(weights: list[int], copies: Counts) -> int:
    return sum(weight * times for weight, times in zip(weights, copies.tolist(), strict=True))
