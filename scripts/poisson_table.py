"""Write jaxbound/_core/laws/poisson_moments.csv, once Arb has proved it. It uses no jaxbound code.

The table bounds h(λ, μ) = ln E exp(λ·φ(X; μ)) for a Poisson X of mean μ. It has a column for each
λ and a row for each μ. `proves` checks all that docs/proofs/poisson.md claims of a column.
"""

import functools
import itertools
import math
from fractions import Fraction
from pathlib import Path

import numpy as np
from flint import arb, arb_poly

TABLE = Path(__file__).parent.parent / "jaxbound/_core/laws/poisson_moments.csv"
# They crowd towards 0 and 1, so that the nearest one costs about the same part of any radius.
TILTS = [(j / 64) ** 2 * (3 - j / 32) for j in range(1, 64)]
MEANS = [0.0] + [float(f"{2 ** (i / 8):.4g}") for i in range(-12 * 8, 16 * 8 + 1)]
# The premises of the bound for large means: the least (1 − λ)·μ, and the least 1 − λ.
LARGE, LEAST_REST = 24, 2.0**-11
# The part of h that is added to it, which leaves the proof room. Less takes more stretches.
ROOM = 4e-5
_MOST_HALVINGS = 12
# The series is summed until its terms have fallen by about exp(−this).
_TAIL_LEVEL = 30


class Moment:
    """h(λ, μ) = ln G(z) − (1 − λ)·μ at one λ, where z = μ^(1−λ) and G(z) = Σ (n/e)^(λn)·zⁿ/n!."""

    def __init__(self, lam: float) -> None:
        self.lam, self.rest = arb(lam), 1 - arb(lam)
        self._coefficients = [arb(1)]
        self._series = functools.cache(self._first_terms)
        self.log_g = functools.cache(self._log_g)

    def _first_terms(self, count: int) -> arb_poly:
        for n in map(arb, range(len(self._coefficients), count + 1)):
            self._coefficients.append((self.lam * n * (n.log() - 1) - (n + 1).lgamma()).exp())
        return arb_poly(self._coefficients[:count])

    def _log_g(self, mean: float) -> arb:
        """Bound ln G from above."""
        if mean == 0:
            return arb(0)
        z, count, enough = arb(mean) ** self.rest, 8, _TAIL_LEVEL / float(self.rest)
        while count < mean or count * (math.log(count / mean) - 1) + mean < enough:
            count += count // 4
        head = self._series(count)(z)
        # From the term n on, each is at most (μ/(n + 1))^(1−λ) times the one before.
        ratio = (arb(mean) / (count + 1)) ** self.rest
        assert ratio < 1
        return (head + self._coefficients[count] * z**count / (1 - ratio)).log().upper()

    def is_large(self, mean: float) -> bool:
        return bool(self.rest * mean >= LARGE and self.rest >= LEAST_REST)

    def if_large(self, mean: float) -> arb:
        """Bound h where `is_large`. The bound is convex in μ, and falls."""
        m = self.rest * mean
        return -self.rest.log() / 2 + self.lam * (1 / (12 * m) + 3 / (10 * m * m))

    def is_below(self, a: float, b: float, at_a: arb, at_b: arb, halvings: int = 0) -> bool:
        """Say whether h is proved to be at most the line through these values, from a to b."""
        if self.is_large(a):
            return bool(self.if_large(a) <= at_a and self.if_large(b) <= at_b)
        # ln G is below its chord in z, and z is below its tangent in μ.
        middle = (a + b) / 2
        z_a, z_b, z = (arb(mean) ** self.rest if mean else arb(0) for mean in (a, b, middle))
        slope = (self.log_g(b) - self.log_g(a)) / (z_b - z_a)

        def line(mean: float) -> arb:
            tangent = z * (1 + self.rest * (arb(mean) / middle - 1))
            return self.log_g(a) + slope * (tangent - z_a) - self.rest * mean

        if slope > 0 and line(a) <= at_a and line(b) <= at_b:
            return True
        between = at_a + (at_b - at_a) * (arb(middle) - a) / (arb(b) - a)
        halves = [(a, middle, at_a, between), (middle, b, between, at_b)]
        return halvings < _MOST_HALVINGS and all(self.is_below(*h, halvings + 1) for h in halves)


def proves(lam: float, means: list[float], bounds: list[float]) -> bool:
    """Say whether the bounds, joined by lines and level after the last, are above h at every μ.

    Their running maximum must be concave too.
    """
    moment, stretches = Moment(lam), list(itertools.pairwise(means))
    if not (0 < lam < 1 and means[0] == 0 and all(a < b for a, b in stretches)):
        return False
    rising = itertools.pairwise(map(Fraction, itertools.accumulate(bounds, max)))
    slopes = [
        (high - low) / (Fraction(b) - Fraction(a))
        for (a, b), (low, high) in zip(stretches, rising, strict=True)
    ]
    ends = zip(stretches, itertools.pairwise(map(arb, bounds)), strict=True)
    return (
        slopes == sorted(slopes, reverse=True)
        and moment.is_large(means[-1])
        and bool(moment.if_large(means[-1]) <= bounds[-1])
        and all(moment.is_below(*stretch, *values) for stretch, values in ends)
    )


def column(lam: float) -> list[float]:
    """Propose bounds at `MEANS`: h, and enough more to clear it between them."""
    moment = Moment(lam)

    def h(mean: float) -> float:
        large = moment.is_large(mean)
        return float(moment.if_large(mean) if large else moment.log_g(mean) - moment.rest * mean)

    means = np.array(MEANS[1:])
    values = np.array([h(mean) for mean in means.tolist()])
    middles = np.array([h(mean) for mean in ((means[1:] + means[:-1]) / 2).tolist()])
    bulge = np.pad(np.maximum(middles - (values[1:] + values[:-1]) / 2, 0), 1, "edge")
    scaled = (1 - lam) * means
    room = ROOM * np.minimum(values, lam) * np.clip(scaled, 1, LARGE**3 / scaled**2 + 1e-3)
    values += np.maximum(bulge[1:], bulge[:-1]) + room
    # The first stretch is a little steeper than the next, so that the bound is concave.
    at_zero = values[0] - 1.01 * means[0] * (values[1] - values[0]) / (means[1] - means[0])
    return [float(f"{value * (1 + 1e-6):.7g}") for value in (at_zero, *values)]


def main() -> None:
    columns = [column(lam) for lam in TILTS]
    for lam, bounds in zip(TILTS, columns, strict=True):
        if not proves(lam, MEANS, bounds):
            raise SystemExit(f"the column of λ = {lam} is not proved, so nothing is written")
    rows = [[math.nan, *TILTS], *zip(MEANS, *columns, strict=True)]
    heading = "# Written by scripts/poisson_table.py: lambda across, and the mean down.\n"
    TABLE.write_text(heading + "".join(",".join(map(repr, row)) + "\n" for row in rows))


if __name__ == "__main__":
    main()
