"""The yardstick for the cover, and seeded problems to measure it on. It uses no jaxbound code."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, special

Floats = NDArray[np.float64]


def _log_mgf(mean: float, lam: float) -> float:
    """Return ln E exp(λ·φ(X; mean)) for a Poisson X."""
    if mean * (1 - lam) > 3000:
        return -0.5 * math.log1p(-lam)
    spread = 12 * math.sqrt(mean / (1 - lam))
    x = np.arange(max(0, int(mean - spread)), mean + spread + 60 / (1 - lam))
    log_poisson = x * math.log(mean) - mean - special.gammaln(x + 1)
    phi = special.xlogy(x, x) - x * math.log(mean) - x + mean
    return float(np.logaddexp.reduce(lam * phi + log_poisson))


def poisson_limit(w: Floats, n: float, delta: float) -> float:
    """Return N·ξ of a cover with unlimited cells, no box and β = 0."""
    means, repeats = np.unique(n * w[w > 0] / w.sum(), return_counts=True)

    def threshold(lam: float) -> float:
        return float(repeats @ [_log_mgf(mean, lam) for mean in means] - math.log(delta)) / lam

    found = optimize.minimize_scalar(threshold, bounds=(0.005, 0.995), options={"xatol": 1e-3})
    return float(found.fun)


def survey_problems(k: int, count: int, seed: int) -> tuple[Floats, Floats, Floats]:
    """Return pmfs of six shapes, with N from 50 up and δ from 1e-9 to 0.1."""
    rng = np.random.default_rng(seed)
    ranks = np.arange(1.0, k + 1)
    shapes = [
        lambda: np.where(ranks <= rng.integers(1, 8), 1, 10 ** rng.uniform(-9, -2)),
        lambda: np.ones(k),
        lambda: ranks ** -rng.uniform(0.5, 4),
        lambda: rng.dirichlet(np.full(k, 10 ** rng.uniform(-1.3, 1))),
        lambda: np.maximum(rng.uniform(0.3, 0.95) ** ranks, 1e-250),
        lambda: 10 ** rng.uniform(-12, 0, k),
    ]
    w = np.array([shapes[row % len(shapes)]() for row in range(count)])
    n = np.round(50 * 10 ** (10 * rng.random(count) ** 2))
    delta = 10 ** np.clip(rng.uniform(-10, 0, count), -9, -1)
    return w / w.sum(axis=1, keepdims=True), n, delta
