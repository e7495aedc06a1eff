"""The multinomial law on the host, with means that are exact at any N.

P{counts} = r_N·Π exp(−φ(n_y; μ_y))/r_{n_y}, where r_n = n!·e^n/n^n, and S = Σ φ(n_y; μ_y).
"""

import dataclasses
import functools
import math

import numpy as np

from jaxbound._inputs import Counts, Floats

# A bound on the relative error of one computed φ or ln r_n.
TERM_ERROR = 2.0**-36
# A smaller mean may be subnormal, so only its logarithm is trusted.
DUST = 2.0**-1000

_SERIES_RANGE = 0.2
_SERIES = 1 / np.arange(23, 2, -2)
_SMALL_LOG_R = np.array([0.0] + [math.lgamma(n + 1) + n - n * math.log(n) for n in range(1, 32)])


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
        log_mean = np.log(np.maximum(mean, DUST))
        for kind in np.flatnonzero(mean < DUST):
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
        mean, count = np.clip(self.mean, DUST, 8), np.arange(1, 32)
        poisson = np.cumprod(mean[:, None] / count, axis=1) * np.exp(-mean)[:, None]
        twice = 2 * (poisson @ (count * np.log(count)) - mean * np.log(mean))
        each = 1 + (twice - 1) / np.maximum(self.mean / 8, 1)
        return max(float(self.copies @ each) - 1, 1e-3)

    def phi(self, kind: Counts, count: Counts) -> Floats:
        gap = (count - self.base[kind]) - self.excess[kind]
        return deviance(count, gap, self.mean[kind], self.log_mean[kind])


def _weigh(weights: list[int], copies: Counts) -> int:
    return sum(weight * times for weight, times in zip(weights, copies.tolist(), strict=True))


def deviance(count: Counts | Floats, gap: Floats, mean: Floats, log_mean: Floats) -> Floats:
    """Return φ(count; mean), given gap = count − mean."""
    v = gap / np.maximum(count + mean, DUST)
    near = v * (gap + 2 * count * v * v * np.polyval(_SERIES, v * v))
    far = count * (np.log(np.maximum(count, DUST)) - log_mean) - gap
    return np.where((np.abs(v) < _SERIES_RANGE) & (count > 0), near, far)


def log_r(count: Counts | int) -> Floats:
    """Return ln(n!·e^n/n^n), from Stirling's series where that is exact to 2e-14."""
    size = _SMALL_LOG_R.size
    x = np.maximum(count, size).astype(np.float64)
    series = np.log(math.tau * x) / 2 + (1 / 12 - (1 / 360 - 1 / 1260 / x**2) / x**2) / x
    return np.where(count < size, _SMALL_LOG_R[np.minimum(count, size - 1)], series)
