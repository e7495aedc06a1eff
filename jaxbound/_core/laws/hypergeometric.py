"""The law of one of two samples given their pooled counts, as binomial counts given their sum."""

import dataclasses
import math

import numpy as np

from jaxbound._core.laws.model import Centre, CountLaw
from jaxbound._core.laws.multinomial import Multinomial
from jaxbound._core.numerics import Counts, Floats, margins
from jaxbound._core.numerics.deviance import log_r


@dataclasses.dataclass(frozen=True, eq=False)
class Hypergeometric(CountLaw):
    """N draws without replacement, from an urn that has more than N balls.

    Attributes:
        sizes: Each kind's pooled count.
        rows: The multinomials that give the draws, and the balls that are left, their means.
    """

    sizes: Counts
    rows: tuple[Multinomial, ...]

    @classmethod
    def of(cls, pooled: Floats, n: int) -> "Hypergeometric":
        """Make one kind of the symbols of each positive pooled count, the commonest first."""
        negated, copies = np.unique(-pooled[pooled > 0], return_counts=True)
        sizes, total = -negated.astype(np.int64), int(pooled.sum())
        drawn, left = (Multinomial.of_kinds(sizes.tolist(), copies, m) for m in (n, total - n))
        log_normaliser = float(log_r(n) + log_r(total - n) - log_r(total))
        counts = n, copies, drawn.mean, drawn.base, np.minimum(sizes, n), log_normaliser
        return cls(*counts, total, sizes, (drawn, left))

    @property
    def centre(self) -> Centre:
        drawn, left = self.rows
        variance = drawn.mean * (left.n / (drawn.n + left.n))
        return Centre(drawn.base, drawn.excess, variance, np.minimum(drawn.mean, left.mean))

    def trials(self, mean: Floats) -> Floats:
        """A set's count is also that of the draws among its own balls, if those are fewer."""
        balls_each = max(1 + self.rows[1].n / self.n, 2) * (1 + margins.SHARE_MARGIN)
        return np.minimum(mean * balls_each, self.n)

    def phi(self, kind: Counts, count: Counts) -> Floats:
        """Return the sum of φ over both samples."""
        return self.rows[0].phi(kind, count) + self.rows[1].phi(kind, self.sizes[kind] - count)

    def log_mass(self, kind: Counts, count: Counts) -> Floats:
        size = self.sizes[kind]
        return log_r(size) - log_r(count) - log_r(size - count) - self.phi(kind, count)

    def bend(self, kind: Counts, lo: Counts, hi: Counts) -> Floats:
        (drawn, left), size = self.rows, self.sizes[kind]
        return drawn.bend(kind, lo, hi) + left.bend(kind, size - hi, size - lo)

    def ways(self, kind: int, count: int, left: int) -> int:
        return math.comb(int(self.sizes[kind]), count)
