"""The checks on whatever has a number for each symbol: a pmf, counts or values."""

import logging
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from jaxbound._errors import DECIMAL_OPTION, NORMALIZE_OPTION, InputError
from jaxbound._inputs.numbers import (
    MAX_BATCH_SYMBOLS,
    as_floats,
    checked_k,
    checked_whole,
    refuse,
    row_prefix,
)
from jaxbound._limits import MAX_DRAWS, SUM_RANGE
from jaxbound._numerics.arrays import Floats

_LARGEST_REAL = 1e200

_log = logging.getLogger("jaxbound")


class Pmf(NamedTuple):
    """Weights of shape (..., k), as given: the law is weights/Σweights, exactly."""

    weights: Floats
    symbols: tuple[str, ...] | None


def checked_pmf(w: Any, normalize: bool = False) -> Pmf:
    """Accept counts, probabilities or percentages as a list, array, dict or pandas Series."""
    pmf = as_pmf(w)
    noted = np.argwhere(check_weights(pmf, normalize))
    if len(noted):
        at = tuple(int(i) for i in noted[0])
        others = f", like {len(noted) - 1} more rows" if len(noted) > 1 else ""
        _log.warning("%s%s and is renormalised%s", row_prefix(at), sums_to(pmf.weights[at]), others)
    return pmf


def checked_counts(counts: Any) -> Floats:
    """Accept whole numbers of shape (..., k), whose totals are within the limits on N."""
    table = as_pmf(counts, name="the counts")
    values = checked_entries(table, "the counts", signed=False)
    refuse(
        values != np.floor(values),
        lambda at: (
            f"{_entry(table, at, 'the counts')} is {values[at]:.9g}, not a whole number; "
            "shares and percentages do not say how many draws there were (for thousands with a "
            f"separator, pass {DECIMAL_OPTION})"
        ),
    )
    with np.errstate(over="ignore"):
        checked_whole(values.sum(axis=-1), "the total of the counts", MAX_DRAWS)
    return values


def checked_reals(given: Any, name: str) -> Floats:
    """Accept numbers of either sign, of shape (..., k). True and False are 1 and 0."""
    table = as_pmf(given, name=name, booleans=True)
    values = checked_entries(table, name, signed=True)
    refuse(
        np.abs(values) > _LARGEST_REAL,
        lambda at: f"{_entry(table, at, name)} is past ±{_LARGEST_REAL:g}",
    )
    return values


def as_pmf(
    w: Any, most: int = MAX_BATCH_SYMBOLS, name: str = "the pmf", booleans: bool = False
) -> Pmf:
    """Check the form of the weights, but not their values."""
    symbols = None
    if isinstance(w, Mapping) or (hasattr(w, "items") and np.ndim(w) == 1):
        pairs = list(w.items())
        symbols, w = tuple(str(symbol) for symbol, _ in pairs), [value for _, value in pairs]
    weights = as_floats(w, name, most, booleans)
    if weights.ndim == 0:
        raise InputError(f"{name} must be a list with a value for each symbol, not one number")
    if weights.shape[-1] == 0:
        raise InputError(f"{name} must not be empty")
    checked_k(weights.shape[-1])
    return Pmf(weights, symbols)


def check_weights(pmf: Pmf, normalize: bool) -> NDArray[np.bool_]:
    """Check the values of the weights. Say which rows are renormalised enough to need a note."""
    return _check_sum(checked_entries(pmf, "the pmf", signed=False), normalize)


def checked_entries(table: Pmf, name: str, signed: bool) -> Floats:
    """Require a finite number for each symbol."""
    values = table.weights
    refuse(np.isnan(values), lambda at: f"{_entry(table, at, name)} is NaN")
    if not signed:
        refuse(values < 0, lambda at: f"{_entry(table, at, name)} is negative ({values[at]:g})")
    refuse(np.isinf(values), lambda at: f"{_entry(table, at, name)} is infinite")
    return values


def _entry(table: Pmf, at: tuple[int, ...], name: str) -> str:
    which = f"symbol {table.symbols[at[-1]]!r}" if table.symbols else f"value {at[-1] + 1}"
    return f"{row_prefix(at[:-1])}{which} of {name}"


def sums_to(weights: Floats) -> str:
    with np.errstate(over="ignore"):
        return f"the pmf sums to {weights.sum():.9g}"


def _check_sum(weights: Floats, normalize: bool) -> NDArray[np.bool_]:
    with np.errstate(over="ignore"):
        total = weights.sum(axis=-1)

    def sums(at: tuple[int, ...]) -> str:
        return row_prefix(at) + sums_to(weights[at])

    least, most = SUM_RANGE
    refuse(total == 0, lambda at: f"{sums(at)}: all its values are zero")
    refuse((total < least) | (total > most), lambda at: f"{sums(at)}, outside {SUM_RANGE}")
    if normalize:
        return np.zeros(total.shape, bool)
    counts = np.all(weights == np.floor(weights), axis=-1)
    off = np.where(counts, 0.0, np.minimum(np.abs(total - 1), np.abs(total / 100 - 1)))
    refuse(
        off > 0.01 + 1e-12,
        lambda at: f"{sums(at)}, not 1 or 100; to rescale it, pass {NORMALIZE_OPTION}",
    )
    # Below this, the difference is only float32's rounding.
    return off > 1e-6
