"""The statistic S = N·D(ŵ‖w) = Σ φ(n_y; μ_y), and what is known of it at observed counts."""

import functools
import math

import numpy as np

from jaxbound._core.laws.model import Exact, Model, Statistic
from jaxbound._core.laws.multinomial import Multinomial
from jaxbound._core.numerics import Counts, Floats, margins


class KlStatistic(Statistic):
    """N times the divergence from the pmf of `reference`, whatever law the counts follow."""

    is_smooth = is_logarithm = True
    tie_roundings = 1

    def __init__(self, reference: Multinomial) -> None:
        self.reference, self.scale, self.degrees = reference, reference.n, _degrees(reference)
        self.centre = reference.centre

    @classmethod
    def of(cls, w: Floats, n: float) -> "KlStatistic":
        return cls(Multinomial.of(w, int(n)))

    @property
    def model(self) -> Model:
        return Model(self.reference, self)

    def terms(self, kind: Counts, count: Counts) -> Floats:
        return self.reference.phi(kind, count)

    def bend(self, kind: Counts, lo: Counts, hi: Counts) -> Floats:
        return self.reference.bend(kind, lo, hi)

    @functools.cached_property
    def _cofactors(self) -> list[int]:
        """The least whole numbers that are in proportion to 1/weight."""
        weights = self.reference.as_meant().weights
        multiple = math.lcm(*weights)
        return [multiple // weight for weight in weights]

    def exactly(self, kind: int, count: int) -> Exact:
        return (count * self._cofactors[kind]) ** count

    def exact_bits(self, reach: float) -> float:
        law = self.reference.as_meant()
        return law.n * (law.n.bit_length() + law.copies.size * law.total.bit_length())

    def reported(self, total: Floats) -> Floats:
        return self.scale * total

    def past_rounding(self, value: float, times: int) -> float:
        """Also pass the rounding of `jaxbound.kl`. The result is negative if it passes 0."""
        root = math.sqrt(value) * (1 + times * margins.STATISTIC_MARGIN)
        root += times * (self.reference.k + 8) * margins.NORMALISING_ERROR
        return root * abs(root)


def _degrees(law: Multinomial) -> float:
    # For a Poisson count 2·E φ is summed up to a mean of 8. It then nears 1 as 1/mean does.
    mean, count = np.clip(law.mean, margins.LEAST_PROBABILITY, 8), np.arange(1, 32)
    poisson = np.cumprod(mean[:, None] / count, axis=1) * np.exp(-mean)[:, None]
    twice = 2 * (poisson @ (count * np.log(count)) - mean * np.log(mean))
    each = 1 + (twice - 1) / np.maximum(law.mean / 8, 1)
    return max(float(law.copies @ each) - 1, 1e-3)
