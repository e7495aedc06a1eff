"""ln C for each published bound of the form P{N·D > t} ≤ C·exp(−t), at k symbols and n draws."""

import functools
import math

import numpy as np

from jaxbound._logs import lowered, raised


def log_tails(k: int, n: float, t: float) -> dict[str, float]:
    """Bound ln P{N·D ≥ t}, by each published bound that has a closed form."""
    free = k - 1
    log_factors = {
        "agrawal": free * (1 + math.log(t / free)) if t > free else math.inf,
        "types": log_types(k, n),
        "sanov": log_sanov(k, n),
        "two_halfspaces": log_two_halfspaces(k),
    }
    return {name: min(raised(log) - lowered(t), 0.0) for name, log in log_factors.items()}


def log_sanov(k: int, n: float) -> float:
    return k * math.log1p(n)


@functools.lru_cache(maxsize=1)
def log_types(k: int, n: float) -> float:
    """Return ln of the number of outcomes, C(n+k−1, k−1)."""
    return math.fsum(np.log1p(n / np.arange(1, k)))


def log_two_halfspaces(k: int) -> float:
    return math.log(2) if k == 2 else math.inf
