"""The exact law of a divergence, by listing every outcome. It uses no jaxbound code."""

import functools
import itertools
import math
from decimal import Decimal, localcontext
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special


@functools.lru_cache(maxsize=256)
def compositions(n: int, k: int) -> NDArray[np.int64]:
    """Return every vector of k counts that sums to n."""
    if k == 1:
        return np.array([[n]])
    bars = np.array(list(itertools.combinations(range(n + k - 1), k - 1)))
    return np.diff(bars, axis=1, prepend=-1, append=n + k - 1) - 1


def outcomes(w: ArrayLike, n: float) -> tuple[Any, Any, Any]:
    """Return every count vector, with its divergence, good to 2⁻⁴⁸ of itself, and its probability.

    Exact fractions do the work of a long double, which Windows and Apple silicon lack.
    """
    weights = [Fraction(each) for each in np.asarray(w, float).tolist() if each > 0]
    pmf, n = [each / sum(weights) for each in weights], int(n)
    counts = compositions(n, len(pmf))
    terms = np.array([_phi(n, n * p)[column] for p, column in zip(pmf, counts.T, strict=True)])
    # Summed in order of size, outcomes that differ by a swap of equal weights tie exactly.
    divergence = np.sort(terms, axis=0).sum(axis=0) / n
    log_ways = special.gammaln(n + 1) - special.gammaln(counts + 1).sum(axis=1)
    return counts, divergence, np.exp(log_ways + counts @ [_log(p) for p in pmf])


def _log(x: Fraction) -> float:
    """Take the logarithm of a number that may be below every float."""
    shift = 0 if x > 1e-300 else x.denominator.bit_length() - x.numerator.bit_length()
    return math.log(x * 2**shift) - shift * math.log(2)


def _phi(n: int, mean: Fraction) -> NDArray[np.float64]:
    """Return c·ln(c/mean) − c + mean for each count c up to n. No term is negative."""
    counts, whole, rounded = np.arange(n + 1.0), round(mean), float(mean)
    gaps, some = (counts - whole) - float(mean - whole), np.maximum(counts, 1)
    logs = np.log(some / rounded) if mean > 1e-200 else np.log(some) - _log(mean)
    phi = counts * logs - gaps
    # Near the mean that cancels, and mean·Σ (−x)^j/(j·(j − 1)) from j = 2 does not.
    near = np.abs(gaps) < 0.6 * rounded
    x, j = gaps[near] / rounded, np.arange(80, 1, -1)
    phi[near] = gaps[near] * x * np.polyval(1 / (j * (j - 1)), -x)
    return phi


def divergences(name: str, w: ArrayLike, counts: NDArray[np.int64]) -> NDArray[np.float64]:
    """Return another divergence of each row of counts, by its definition, in 80 digits."""
    with localcontext(prec=80):
        weights, n = [Decimal(each) for each in np.asarray(w, float) if each > 0], counts[0].sum()
        order = Decimal(float(name.removeprefix("renyi:"))) if ":" in name else Decimal(1)
        part, whole = {
            "tv": (lambda p, q: abs(p - q), lambda total: total / 2),
            "pearson": (lambda p, q: (p - q) ** 2 / q, lambda total: total),
            "hellinger": (lambda p, q: (p * q).sqrt(), lambda total: 1 - total),
            "reverse_kl": (lambda p, q: q * (q.ln() - p.ln()), lambda total: total),
            "renyi": (lambda p, q: q * (p / q) ** order, lambda total: total - 1),
        }[name.partition(":")[0]]
        totals = np.zeros(len(counts), object)
        for weight, column in zip(weights, counts.T, strict=True):
            parts = [part(Decimal(count) / int(n), weight / sum(weights)) for count in range(n + 1)]
            totals += np.array(parts, object)[column]
        found = np.array([float(whole(total)) for total in totals])
        if ":" in name:
            # Rényi's logarithm, of 1 + found, needs more digits where that sum is tiny or huge.
            far = ~(np.abs(found) < 0.5)
            found[~far], found[far] = np.log1p(found[~far]), [*map(_ln, totals[far])]
            found /= float(order - 1)
    return np.where(found > 1e-70, found, 0.0)


def _ln(x: Decimal) -> float:
    return math.log(x.scaleb(-x.adjusted())) + x.adjusted() * math.log(10)


class ExactLaw:
    def __init__(self, w: ArrayLike, n: float, statistic: str = "kl") -> None:
        counts, self._divergence, self._probability = outcomes(w, n)
        if statistic != "kl":
            self._divergence = divergences(statistic, w, counts)

    def tail(self, xi: float) -> float:
        """Return P{D > xi}."""
        return min(float(self._probability[self._divergence > xi].sum()), 1.0)

    def truth(self, delta: float) -> float:
        """Return the least valid radius."""
        order = np.argsort(-self._divergence)
        beyond = np.searchsorted(np.cumsum(self._probability[order]), delta, "right")
        return float(self._divergence[order][beyond])


def small_problems(seed: int, count: int, k: int = 5) -> tuple[Any, Any, Any]:
    """Return problems that can be listed: skewed, with rare and impossible symbols, N from 1 up."""
    rng = np.random.default_rng(seed)
    w, n = np.zeros((count, k)), np.zeros(count, dtype=int)
    for row in range(count):
        live = int(rng.integers(2, k + 1))
        weights = rng.dirichlet(np.full(live, rng.choice([0.2, 1, 30]))) + 1e-30
        if rng.random() < 0.3:
            weights[np.argmin(weights)] = 10 ** rng.uniform(-14, -2)
        w[row, rng.permutation(k)[:live]] = weights / weights.sum()
        n[row] = np.exp(rng.uniform(0, np.log({2: 3000, 3: 250, 4: 60, 5: 30}[live])))
    delta = np.where(rng.random(count) < 0.4, rng.random(count), 10 ** rng.uniform(-11, -1, count))
    return w, n, delta
