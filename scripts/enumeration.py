"""The exact law of D(ŵ‖w), by listing every outcome. It uses no jaxbound code."""

import functools
import itertools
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
    """Return every count vector, with its divergence and its probability."""
    p = np.asarray(w, dtype=np.longdouble)
    p = p[p > 0] / p.sum()
    counts = compositions(int(n), p.size)
    q = counts.astype(np.longdouble) / n
    # In this form the rounding of p cancels, which matters when w is near 1.
    divergence = np.sum(q * np.log1p(np.where(counts > 0, q - p, 0) / p) - (q - p), axis=1)
    log_ways = special.gammaln(n + 1) - special.gammaln(counts + 1).sum(axis=1)
    return counts, divergence, np.exp(log_ways + counts @ np.log(p))


class ExactLaw:
    def __init__(self, w: ArrayLike, n: float) -> None:
        _, self._divergence, self._probability = outcomes(w, n)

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
