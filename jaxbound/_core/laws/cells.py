"""The null laws of a batch of tests, whose rows each have their own w and N, in NumPy or in JAX.

The means are rounded floats, where `Multinomial`'s are exact. docs/proofs/batches.md bounds what
that costs. The bounds hold for the weights as given, and for any simple fractions that they round.
"""

import functools
from typing import Any, NamedTuple

import numpy as np

from jaxbound._core.laws import divergences
from jaxbound._core.numerics import margins
from jaxbound._core.numerics.deviance import log_r

# The family of −ln P{the outcome}, beside those of `divergences`.
PROBABILITY = "probability"
_TABULATED = 2**14


def family_and_order(statistic: str) -> tuple[str, float]:
    if statistic == PROBABILITY:
        return PROBABILITY, 1.0
    divergence = divergences.Divergence.named(statistic)
    return divergence.family, divergence.order


class Cells(NamedTuple):
    """Independent counts, given that they sum to n: Poisson for one sample, and binomial for two.

    Every field is float64, and so is every count. `log_mass`, `log_mass_error` and `term` are
    elementwise, so `indexed` may first reshape the fields. The rest need the symbols' axis last.

    Attributes:
        n: The draws of the sample whose counts these are, with shape (..., 1).
        total: Those of every sample, likewise.
        drift: A bound on the relative error of each mean, likewise.
        mean: Each symbol's mean count, with shape (..., k).
        most: Its largest count, which is 0 if it has no weight.
        size: For two samples its pooled count, and otherwise None.
        other_mean: For two samples its mean in the other one, and otherwise None.
    """

    n: Any
    total: Any
    drift: Any
    mean: Any
    most: Any
    size: Any = None
    other_mean: Any = None

    @staticmethod
    def of(n: Any, weights: Any, samples: int, xp: Any = np) -> "Cells":
        """Take n of shape (...), and weights, or two samples' pooled counts, of shape (..., k).

        Of two samples, n is the size of the smaller.
        """
        n, whole = n[..., None], weights.sum(axis=-1, keepdims=True)
        drift = xp.full_like(n, (weights.shape[-1] + 20) * margins.ROUNDOFF)
        if samples == 1:
            return Cells(n, n, drift, weights / whole * n, xp.where(weights > 0, n, 0.0))
        shares = weights / xp.maximum(whole, 1.0)
        most = xp.minimum(weights, n)
        return Cells(n, whole, drift, shares * n, most, weights, shares * (whole - n))

    def indexed(self, index: Any) -> "Cells":
        """Index every field alike: by some rows, or by `np.s_[..., None]` for an axis of counts."""
        return Cells(*(None if field is None else field[index] for field in self))

    def is_in_range(self, xp: Any = np) -> Any:
        """Say which rows have draws and no mean that is too small. The bounds need both."""
        is_sound = (self.most == 0) | (self.mean >= margins.TOO_RARE_MARGIN)
        return xp.all(is_sound, axis=-1) & (self.n[..., 0] > 0)

    def log_mass(self, count: Any, xp: Any = np) -> Any:
        """Return ln P{X_y = count}, or −∞ for a count below 0 or above `most`."""
        held = xp.minimum(xp.maximum(count, 0.0), self.most)
        found = -self._sum_of_terms(divergences.KL, 1.0, held, xp) - _log_r(held, xp)
        if self.size is not None:
            found = found + (_log_r(self.size, xp) - _log_r(self.size - held, xp))
        return xp.where(held == count, found, -np.inf)

    def log_normaliser(self, xp: Any = np) -> Any:
        """Return −ln P{Σ X_y = n}, to within TERM_ERROR × (1 + its size)."""
        n, total = self.n[..., 0], self.total[..., 0]
        if self.size is None:
            return _log_r(n, xp)
        return _log_r(n, xp) + _log_r(total - n, xp) - _log_r(total, xp)

    def log_mass_error(self, log_mass: Any) -> Any:
        """Bound the error of a finite value of `log_mass`."""
        return 2 * margins.TERM_ERROR * (1 + abs(log_mass)) + 4 * self.drift * self.total

    def term(self, family: str, order: Any, count: Any, xp: Any = np) -> Any:
        """Return a symbol's term of S, over every sample. A count is first clipped to its range.

        A term is at least 0. An infinite one, or one past it, is about `LARGEST_TERM`.
        """
        held = xp.minimum(xp.maximum(count, 0.0), self.most)
        if family == PROBABILITY:
            return xp.maximum(self.top(xp) - self.log_mass(held, xp), 0.0)
        return self._sum_of_terms(family, order, held, xp)

    def top(self, xp: Any = np) -> Any:
        """Return the log mass of the likeliest count, which puts `PROBABILITY`'s least at 0."""
        mode = self.mean
        if self.size is not None:
            # Written as a sum, XLA would fuse it at some uses only, and floor it two ways.
            mode = (self.size + 1) * self.n / xp.maximum(self.total, 1.0)
        return self.log_mass(xp.minimum(xp.floor(mode), self.most), xp)

    def rounding(self, family: str, order: Any, value: Any) -> Any:
        """Bound |Ŝ − S| at any outcome whose Ŝ or S is at most `value`, of shape (...).

        Ŝ is the sum of the terms as they are computed, in any order. So against an observed Ŝ, an
        upper end must count each Ŝ down to 3 of these below, and a lower end only those 3 above.
        The upper end then holds every near tie that the search for one law would count.
        """
        drift, total = self.drift[..., 0], self.total[..., 0]
        error = (margins.HARDENING_MARGIN + 2 * (order + 3) * drift) * value + 8 * drift * total
        if family == PROBABILITY:
            return error + 64 * margins.TERM_ERROR * self.mean.shape[-1]
        return error

    def _sum_of_terms(self, family: str, order: Any, count: Any, xp: Any) -> Any:
        def of_one(count: Any, mean: Any) -> Any:
            if family == divergences.KL and xp is np:
                return _plain_deviance(count, mean)
            log_mean = xp.log(xp.maximum(mean, margins.LEAST_PROBABILITY))
            found = divergences.term(family, order, count, count - mean, mean, log_mean, xp)
            return xp.where(self.most > 0, found, 0.0)

        if self.size is None:
            return of_one(count, self.mean)
        return of_one(count, self.mean) + of_one(self.size - count, self.other_mean)


def _plain_deviance(count: Any, mean: Any) -> Any:
    """Return φ in a third of `deviance`'s time. It errs by less than the mean's rounding does."""
    gap = count - mean
    ratio = np.maximum(gap / np.maximum(mean, margins.LEAST_PROBABILITY), margins.ROUNDOFF - 1)
    return np.maximum(count * np.log1p(ratio) - gap, 0.0)


def _log_r(count: Any, xp: Any) -> Any:
    if xp is np and count.max() < _TABULATED:
        return _tabulated_log_r()[count.astype(np.intp)]
    return log_r(count, xp)


@functools.cache
def _tabulated_log_r() -> Any:
    return log_r(np.arange(_TABULATED))
