"""The arithmetic of probabilities held as logarithms, rounded to a chosen side."""

import math

import numpy as np

from jaxbound._inputs import Floats

ROUNDOFF = 2.0**-53
_LOG_MARGIN = 2.0**-44


def raised(log: float) -> float:
    """Move a logarithm up, past the rounding of the few operations that made it."""
    return log + _LOG_MARGIN * (1 + abs(log)) if math.isfinite(log) else log


def lowered(log: float) -> float:
    return -raised(-log)


def plus(log_a: float, log_b: float) -> float:
    """Bound ln(a + b) from above."""
    return raised(float(np.logaddexp(log_a, log_b)))


def minus(log_a: float, log_b: float) -> float:
    """Bound ln(a − b) from below. It is −∞ unless a > b."""
    log_a, log_b = lowered(log_a), raised(log_b)
    return lowered(log_a + math.log(-math.expm1(log_b - log_a))) if log_a > log_b else -math.inf


def exp_upper(logs: Floats) -> Floats:
    """Bound probabilities from above. Past float64's range they stay at its least number."""
    with np.errstate(under="ignore"):
        upper = np.minimum(np.nextafter(np.exp(logs) * (1 + 2.0**-50), 2), 1)
    return np.where(logs == -np.inf, 0.0, upper)[()]


def exp_lower(logs: Floats) -> Floats:
    with np.errstate(under="ignore"):
        lower = np.nextafter(np.exp(logs) * (1 - 2.0**-50), 0)
    return np.where(logs == 0, 1.0, lower)[()]


def log_sum(logs: Floats) -> float:
    """Return ln Σ exp(logs)."""
    top = float(logs.max(initial=-math.inf))
    return top + math.log(np.exp(logs - top).sum()) if math.isfinite(top) else top
