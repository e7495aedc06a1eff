"""The arithmetic of probabilities held as logarithms, rounded to a chosen side."""

import math

import numpy as np

from jaxbound._core.numerics import Floats, margins


def log_up(log: float) -> float:
    """Move a logarithm up, past the rounding of the few operations that made it."""
    return log + margins.LOG_MARGIN * (1 + abs(log)) if math.isfinite(log) else log


def log_down(log: float) -> float:
    return -log_up(-log)


def log_add_up(log_a: float, log_b: float) -> float:
    """Bound ln(a + b) from above."""
    return log_up(float(np.logaddexp(log_a, log_b)))


def log_subtract_down(log_a: float, log_b: float) -> float:
    """Bound ln(a − b) from below. It is −∞ unless a > b."""
    log_a, log_b = log_down(log_a), log_up(log_b)
    return log_down(log_a + math.log(-math.expm1(log_b - log_a))) if log_a > log_b else -math.inf


def exp_up(logs: Floats) -> Floats:
    """Bound probabilities from above. Past float64's range they stay at its least number."""
    with np.errstate(under="ignore"):
        upper = np.minimum(np.nextafter(np.exp(logs) * (1 + margins.EXP_MARGIN), 2), 1)
    return np.where(logs == -np.inf, 0.0, upper)[()]


def exp_down(logs: Floats) -> Floats:
    with np.errstate(under="ignore"):
        lower = np.nextafter(np.exp(logs) * (1 - margins.EXP_MARGIN), 0)
    return np.where(logs == 0, 1.0, lower)[()]


def relative_width(lower: Floats | float, xi: Floats | float) -> Floats:
    with np.errstate(invalid="ignore"):
        is_closed = np.less(xi, margins.RESOLUTION) | np.equal(lower, xi)
        return np.where(is_closed, 0.0, 1 - np.divide(lower, xi))[()]


def log_sum(logs: Floats) -> float:
    """Return ln Σ exp(logs). SciPy's takes many times as long, and is slow to import."""
    top = float(logs.max(initial=-math.inf))
    return top + math.log(np.exp(logs - top).sum()) if math.isfinite(top) else top
