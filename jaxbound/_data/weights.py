"""The checks on whatever has a number for each symbol: a pmf, counts or values."""

from typing import Any, NamedTuple

import numpy as np

from jaxbound._core.errors import DECIMAL_OPTION, NORMALIZE_OPTION, InputError, log
from jaxbound._core.limits import MAX_DRAWS, MAX_SYMBOLS, SUM_RANGE
from jaxbound._core.numerics import Flags, Floats
from jaxbound._data import numbers
from jaxbound._data.containers import unpacked
from jaxbound._data.options import check_setting
from jaxbound._data.symbols import SymbolValues, padded, refuse_a_list, with_distinct_symbols

_LARGEST_REAL = 1e200


class Pmf(NamedTuple):
    """Weights of shape (..., k), as given: the law is weights/Σweights, exactly."""

    weights: Floats
    symbols: tuple[str, ...] | None


def checked_pmf(w: Any, normalize: bool = False) -> Pmf:
    """Accept counts, probabilities or percentages, for a question that matches no symbols."""
    refuse_a_list(pmf := _weights(w, normalize))
    symbols = pmf.symbols or pmf.numbering
    return Pmf(pmf.values, symbols and tuple(map(str, symbols)))


def named_pmf(
    w: Any, normalize: bool = False, title: str = "the pmf", most_k: int = MAX_SYMBOLS
) -> SymbolValues:
    return _for_matching(_weights(w, normalize, title, most_k))


def _weights(
    w: Any, normalize: bool, title: str = "the pmf", most_k: int = MAX_SYMBOLS
) -> SymbolValues:
    pmf = as_table(w, title, most_k=most_k)
    noted = np.argwhere(check_weights(pmf.values, normalize, pmf.symbols, title))
    if np.any(pmf.values != 1):
        refuse_one_column(pmf)
    if len(noted):
        at = tuple(int(i) for i in noted[0])
        others = f", like {len(noted) - 1} more rows" if len(noted) > 1 else ""
        log.warning(
            "%s%s and is renormalised%s",
            numbers.row_prefix(at),
            sums_to(pmf.values[at], title),
            others,
        )
    return pmf


def named_counts(counts: Any, title: str = "the counts", most_k: int = MAX_SYMBOLS) -> SymbolValues:
    """Accept whole numbers of shape (..., k). Only a row of a batch may have no draws."""
    table = as_table(counts, title, most_k=most_k)
    values = checked_entries(table, signed=False)
    why = "shares and percentages do not say how many draws there were"
    remedy = f"for thousands with a separator, pass {DECIMAL_OPTION}"
    fault = f"is {{:.9g}}, not a whole number; {why} ({remedy})"
    _refuse_entry(values != np.floor(values), table, fault)
    with np.errstate(over="ignore"):
        totals = np.maximum(values.sum(axis=-1), values.ndim > 1)
    numbers.checked_whole(totals, f"the total of {title}", MAX_DRAWS)
    return _for_matching(table)


def with_unseen(counts: SymbolValues, unseen: Any) -> SymbolValues:
    """Add so many symbols that are possible, but that the counts do not list."""
    more = checked_unseen(counts, unseen)
    refuse_one_column(counts)
    refuse_a_list(counts)
    return padded(counts, counts.k + more)


def checked_unseen(counts: SymbolValues, unseen: Any) -> int:
    """None is 0 for counts that could have listed a symbol with no draws. A tally could not."""
    if unseen is None and counts.is_tally:
        raise InputError(
            "a tally of draws cannot list the symbols that were not seen; say how many more are "
            "possible with --unseen (unseen= in Python), which is 0 if there are none"
        )
    check_setting(0 if unseen is None else unseen, "unseen", 0, MAX_SYMBOLS - counts.k)
    return int(unseen or 0)


def named_reals(given: Any, name: str) -> SymbolValues:
    """Accept numbers of either sign, of shape (..., k). True and False are 1 and 0."""
    table = as_table(given, name, weights=False)
    values = checked_entries(table, signed=True)
    _refuse_entry(np.abs(values) > _LARGEST_REAL, table, f"is past ±{_LARGEST_REAL:g}")
    return _for_matching(table)


def _for_matching(table: SymbolValues) -> SymbolValues:
    if table.may_be_columns and table.symbols is None:
        remedy = "pass a data frame if they are columns, or a list if they are rows"
        raise InputError(f"the lists in the dict of {table.title} may be rows or columns; {remedy}")
    return with_distinct_symbols(table)


def refuse_one_column(table: SymbolValues) -> None:
    if table.k == 1 and table.values.size > 1:
        remedy = "if they are one list, flatten it, or pass the column as a series"
        raise InputError(f"each row of {table.title} has only one symbol; {remedy}")


def as_table(
    given: Any,
    name: str = "the pmf",
    most: int = numbers.MAX_BATCH_SYMBOLS,
    weights: bool = True,
    most_k: int = MAX_SYMBOLS,
) -> SymbolValues:
    """Check the form of the numbers, but not their values."""
    numbers.check_size(given, name, most)
    lacking = 0.0 if weights else np.nan
    table = given if isinstance(given, SymbolValues) else unpacked(given, name, lacking)
    values = numbers.as_floats(table.values, name, most, booleans=not weights)
    if values.ndim == 0:
        raise InputError(f"{name} must be a list with a value for each symbol, not one number")
    if values.shape[-1] == 0:
        raise InputError(f"{name} must not be empty")
    numbers.checked_k(values.shape[-1], most=most_k)
    return table._replace(values=values, most_k=most_k)


def checked_entries(table: SymbolValues, signed: bool) -> Floats:
    """Require a finite number for each symbol."""
    values = table.values
    _refuse_entry(np.isnan(values), table, "is NaN")
    if not signed:
        _refuse_entry(values < 0, table, "is negative ({:g})")
    _refuse_entry(np.isinf(values), table, "is infinite")
    return values


def _refuse_entry(bad: Flags, table: SymbolValues, fault: str) -> None:
    def message(at: tuple[int, ...]) -> str:
        which = f"symbol {table.symbols[at[-1]]!r}" if table.symbols else f"value {at[-1] + 1}"
        where = f"{numbers.row_prefix(at[:-1])}{which} of {table.title}"
        return f"{where} {fault.format(table.values[at])}"

    numbers.refuse(bad, message)


def sums_to(weights: Floats, title: str = "the pmf") -> str:
    with np.errstate(over="ignore"):
        return f"{title} sums to {weights.sum():.9g}"


def check_weights(
    weights: Floats, normalize: bool, symbols: Any = None, title: str = "the pmf"
) -> Flags:
    """Check their values and their sum. Say which rows are renormalised enough to need a note."""
    checked_entries(SymbolValues(weights, symbols, title), signed=False)
    with np.errstate(over="ignore"):
        total = weights.sum(axis=-1)

    def sums(at: tuple[int, ...]) -> str:
        return numbers.row_prefix(at) + sums_to(weights[at], title)

    least, most = SUM_RANGE
    numbers.refuse(total == 0, lambda at: f"{sums(at)}: all its values are zero")
    numbers.refuse((total < least) | (total > most), lambda at: f"{sums(at)}, outside {SUM_RANGE}")
    if normalize:
        return np.zeros(total.shape, bool)
    counts = np.all(weights == np.floor(weights), axis=-1)
    off = np.where(counts, 0.0, np.minimum(np.abs(total - 1), np.abs(total / 100 - 1)))
    remedy = f"to rescale it, pass {NORMALIZE_OPTION}"
    numbers.refuse(off > 0.01 + 1e-12, lambda at: f"{sums(at)}, not 1 or 100; {remedy}")
    # Below this, the difference is only float32's rounding.
    return off > 1e-6
