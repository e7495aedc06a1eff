"""A table's cells as Poisson counts given both margins, and their terms in each statistic."""

import math
from typing import Any

import numpy as np

from jaxbound._core.numerics import Floats, margins
from jaxbound._core.numerics.deviance import deviance, log_r

# No ln r_n is larger, up to the most draws that a test takes.
_LARGEST_LOG_R = 20


def expected(rows: Any, columns: Any) -> Floats:
    """Return the cells' means, of shape (..., r, c), from the totals of the rows and columns."""
    rows = np.asarray(rows, float)[..., None]
    return rows * np.asarray(columns)[..., None, :] / np.maximum(rows.sum(-2, keepdims=True), 1)


def _phi(count: Any, mean: Floats) -> Floats:
    return deviance(count, count - mean, mean, np.log(np.maximum(mean, margins.LEAST_PROBABILITY)))


def log_mass(count: Any, mean: Floats) -> Floats:
    """Return ln P{X = count} for a Poisson X."""
    return -_phi(count, mean) - log_r(count)


def log_normaliser(rows: Any, columns: Any) -> Floats:
    """Return −ln P{independent counts with the `expected` means have these totals}."""
    return log_r(rows).sum(axis=-1) + log_r(columns).sum(axis=-1) - log_r(rows.sum(axis=-1))


def term(statistic: str, count: Any, mean: Floats) -> Floats:
    """Return a cell's part of S: half of G, half of χ², or −ln P less its least value."""
    if statistic == "kl":
        return _phi(count, mean)
    if statistic == "pearson":
        return (count - mean) ** 2 / (2 * np.maximum(mean, margins.LEAST_PROBABILITY))
    return np.maximum(log_mass(np.floor(mean), mean) - log_mass(count, mean), 0.0)


def rounding(value: float, cells: float, draws: float) -> float:
    """Bound the error in a sum of terms, or of log masses, whose size is about `value` or less.

    The root is for the rounding of the means, which moves a term by a few roundings of its gap.
    """
    size = abs(value) + _LARGEST_LOG_R * cells
    return margins.HARDENING_MARGIN * size + 32 * margins.ROUNDOFF * math.sqrt(draws * size)
