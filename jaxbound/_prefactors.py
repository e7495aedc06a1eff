"""ln C for each published bound of the form P{N·D > t} ≤ C·exp(−t), at k symbols and n draws."""

import math

from jaxbound._numerics.deviance import log_outcome_count
from jaxbound._numerics.log_space import log_down, log_up


def log_tails(k: int, n: float, t: float) -> dict[str, float]:
    """Bound ln P{N·D ≥ t}, by each published bound that has a closed form."""
    free = k - 1
    log_factors = {
        "agrawal": free * (1 + math.log(t / free)) if t > free else math.inf,
        "types": log_outcome_count(k, n),
        "sanov": log_sanov(k, n),
        "two_halfspaces": log_two_halfspaces(k),
    }
    return {name: min(log_up(log) - log_down(t), 0.0) for name, log in log_factors.items()}


def ceiling(k: int, n: float, t: float) -> tuple[float, str]:
    return min((log, name) for name, log in log_tails(k, n, t).items())


def log_sanov(k: int, n: float) -> float:
    return k * math.log1p(n)


def log_two_halfspaces(k: int) -> float:
    return math.log(2) if k == 2 else math.inf
