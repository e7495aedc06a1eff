"""The multinomial law on the host, with means that are exact at any N.

P{counts} = r_N·Π exp(−φ(n_y; μ_y))/r_{n_y}, where r_n = n!·e^n/n^n, and S = Σ φ(n_y; μ_y).
"""

import dataclasses
import functools
import math

import numpy as np

from jaxbound._numerics.arrays import Counts, Floats
from jaxbound._numerics.deviance import deviance
from jaxbound._numerics.margins import LEAST_PROBABILITY


@dataclasses.dataclass(frozen=True, eq=False)
class Law:
    """N draws. Symbols of equal weight are one kind, and the commonest kind comes first."""

    n: int
    weights: list[int]
    copies: Counts
    total: int
    mean: Floats
    log_mean: Floats
    base: Counts
    """The whole number nearest to each mean."""
    excess: Floats
    """mean − base, rounded once."""

    @classmethod
    def of(cls, w: Floats, n: int) -> "Law":
        values, copies = np.unique(w[w > 0], return_counts=True)
        ratios = [value.as_integer_ratio() for value in values[::-1].tolist()]
        scale = max(bottom for _, bottom in ratios)
        weights = [top * (scale // bottom) for top, bottom in ratios]
        common = math.gcd(*weights)
        return cls._exactly([weight // common for weight in weights], copies[::-1], n)

    @classmethod
    def _exactly(cls, weights: list[int], copies: Counts, n: int) -> "Law":
        total = _weigh(weights, copies)
        scaled = [n * weight for weight in weights]
        base = [(2 * each + total) // (2 * total) for each in scaled]
        excess = [(each - whole * total) / total for each, whole in zip(scaled, base, strict=True)]
        mean = np.array([each / total for each in scaled])
        log_mean = np.log(np.maximum(mean, LEAST_PROBABILITY))
        for kind in np.flatnonzero(mean < LEAST_PROBABILITY):
            log_mean[kind] = math.log(scaled[kind]) - math.log(total)
        return cls(n, weights, copies, total, mean, log_mean, np.array(base), np.array(excess))

    def lumped(self, kinds: int) -> "Law":
        """Make one symbol of all those of the commonest kinds."""
        if kinds == 0:
            return self
        lump = _weigh(self.weights[:kinds], self.copies[:kinds])
        copies = np.concatenate([[1], self.copies[kinds:]])
        return self._exactly([lump, *self.weights[kinds:]], copies, self.n)

    @functools.cached_property
    def symbols(self) -> Counts:
        """The kind of each symbol."""
        return np.repeat(np.arange(self.copies.size), self.copies)

    @property
    def k(self) -> int:
        return self.symbols.size

    @functools.cached_property
    def degrees(self) -> float:
        """Guess 2·E S, the degrees of freedom of a χ² that is like 2S."""
        # For a Poisson count 2·E φ is summed up to a mean of 8. It then nears 1 as 1/mean does.
        mean, count = np.clip(self.mean, LEAST_PROBABILITY, 8), np.arange(1, 32)
        poisson = np.cumprod(mean[:, None] / count, axis=1) * np.exp(-mean)[:, None]
        twice = 2 * (poisson @ (count * np.log(count)) - mean * np.log(mean))
        each = 1 + (twice - 1) / np.maximum(self.mean / 8, 1)
        return max(float(self.copies @ each) - 1, 1e-3)

    def phi(self, kind: Counts, count: Counts) -> Floats:
        gap = (count - self.base[kind]) - self.excess[kind]
        return deviance(count, gap, self.mean[kind], self.log_mean[kind])


def _weigh(weights: list[int], copies: Counts) -> int:
    return sum(weight * times for weight, times in zip(weights, copies.tolist(), strict=True))
