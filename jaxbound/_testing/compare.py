"""`jaxbound.compare`: a proved p-value for two samples against each other."""

from __future__ import annotations

import numbers
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from typing import Any, overload

import numpy as np

from jaxbound import _data
from jaxbound._core.errors import InputError, log
from jaxbound._core.numerics import ArrayLike, BySymbol, Floats
from jaxbound._core.progress import Progress, late_bar
from jaxbound._data import matching
from jaxbound._data.containers import as_narwhals
from jaxbound._data.names import GAPS, is_missing
from jaxbound._data.observed import FEW, note_on_spellings
from jaxbound._data.pooling import pooled
from jaxbound._data.symbols import ByColumn
from jaxbound._data.tally import tally
from jaxbound._testing import doubts
from jaxbound._testing.pair import TITLES, compared
from jaxbound._testing.results import CompareResult
from jaxbound._testing.tables.compare_tables import compare_tables
from jaxbound._testing.tables.results import TablesResult
from jaxbound._testing.verdicts import ANY_K, Pools, Settings

_NUMERAL = re.compile(r"[\s+-]*\.?\d[\d\s.,'_]*(e[+-]?\d+)?[\s%]*", re.IGNORECASE)
_COUNT_NAME = re.compile(r"count|freq|^(n|len|size|total)$", re.IGNORECASE)
_MOST_VALUES = 12
_PAIRS = "observations"
_Flat = np.ndarray | Sequence[Any]


# Only a frame or a dict can be a table.
@overload
def compare(a: _Flat, b: _Flat, *args: Any, **options: Any) -> CompareResult: ...
@overload
def compare(a: Any, b: Any, *args: Any, **options: Any) -> CompareResult | TablesResult: ...
def compare(
    a: BySymbol,
    b: BySymbol,
    delta: ArrayLike = 0.05,
    statistic: str | None = None,
    *,
    samples: bool | None = None,
    paired: bool = False,
    min_tv: float | None = None,
    max_tv: float | None = None,
    pool: Pools = None,
    pool_rare: float | None = None,
    tolerance: float = 0.04,
    effort: float = 1.0,
    progress: bool | Progress | None = True,
) -> CompareResult | TablesResult:
    """Test whether two independent samples of i.i.d. draws are from one pmf, which is unknown.

    This is the exact test given the pooled counts. `p_value` is proved to be at least
    P{T ≥ observed}, so a false alarm has a probability of at most δ, whatever the pmf is.

    Args:
        a: Whole numbers of shape (..., k), or a dict, Counter, series or data frame with a sample
            a row. A flat list, array or series of words or booleans is taken for raw
            observations.
        b: The other sample, which broadcasts against a. Where both name their symbols they are
            matched by name, and a symbol that one lacks has a count of 0 there.
        delta: The risk of a false alarm. It broadcasts against (...).
        statistic: T: "kl", "pearson", "probability" (Fisher's), "tv", "hellinger", "reverse_kl" or
            "renyi:A". Choose it before you see the counts. None is "kl", or on a sparse alphabet
            the ladder, which tests poolings too.
        samples: Take a and b for raw observations, even if they are numbers. Frames then go to
            `compare_tables`, as do those with no numbers, and the tallies of frames. Left as
            None, a long series of a few numbers is refused, and so is a long frame with one column
            or with one that numbers its rows. False reads them as counts.
        paired: Take a and b for raw observations of the same items, before and after, in one
            order. The test is McNemar's, or with more symbols that of symmetry. A missing value is
            a symbol, and many numbers are put in bins. `compare_tables` has options for both.
        min_tv: Alarm only if the total variation between the two pmfs is also proved to be above
            this.
        max_tv: Ask whether the total variation is at most this. The result's `within` is True
            if that is proved, False if it is proved to be above, and otherwise None.
        pool: Symbols to merge on both sides: ranges such as "10:", ":2" or "3:5", or a dict such
            as {"other": ["x", "y"]}.
        pool_rare: Merge the symbols whose expected count in the smaller sample is below this.
        tolerance: Refine until (p_value − p_lower)/p_value is at most this. Below exp(−20) it
            applies to the logarithm. If it is out of reach, the status is "wide".
        effort: A factor on the work limit, which is a few seconds for each route.
        progress: Whether a long batch shows a bar on a terminal, or a function of the pairs
            done and their total.

    Returns:
        A `CompareResult`, with the p-value's bracket, the alarm, the size of the change, and each
        symbol's contribution. For two tables, a `TablesResult`, and for pairs a `PairedResult`.

    Raises:
        ValueError: On bad input, naming the cause and the row.

    Example:
        >>> import jaxbound as jb
        >>> found = jb.compare({"ok": 8, "failed": 2}, {"ok": 2, "failed": 8})
        >>> print(f"{found.p_value:.4f}", found.alarm)
        0.0230 True
        >>> before, after = [1] * 900 + [0] * 100, [0] * 25 + [1] * 878 + [0] * 97
        >>> print(f"{jb.compare(before, after, paired=True).p_value:.1e}")
        2.7e-05
    """
    are_tables = any(_is_table(side, bool(samples or paired)) for side in (a, b))
    if paired and (samples is False or (isinstance(a, Mapping) and not are_tables)):
        raise InputError("counts have lost which observations are pairs; give the raw ones")
    if are_tables or paired:
        options: Any = {"min_tv": min_tv, "max_tv": max_tv, "pool": pool, "pool_rare": pool_rare}
        options |= {"delta": delta, "tolerance": tolerance, "effort": effort, "paired": paired}
        options |= {"a": a, "b": b}
        if not are_tables:
            options |= {"a": {_PAIRS: a}, "b": {_PAIRS: b}, "columns": _PAIRS}
        with late_bar(progress, "testing") as report:
            found = compare_tables(statistic=statistic, progress=report, **options)
        if not are_tables and (note := found.columns[_PAIRS].note):
            log.warning("of the observations: %s", note)
        return found if are_tables else found.columns[_PAIRS]
    settings = Settings.of(statistic, min_tv, max_tv, pool_rare, tolerance, effort)
    risks, are_raw = _data.checked_delta(delta), [samples or _is_words(side) for side in (a, b)]
    if samples is None:
        _doubt_counts(a, b)
    try:
        one, other = (
            _data.named_counts(tally(side) if is_raw else side, title, ANY_K)
            for side, is_raw, title in zip((a, b), are_raw, TITLES, strict=True)
        )
        if one.values.ndim > 1:
            doubts.doubt_the_rows(a, b)
        matched = matching.matched_by(one, other)
        lone_names = doubts.names_on_one_side(one, other)
        one, other = pooled(one, other, pool, matching.paired)
        with late_bar(progress, "testing") as report:
            result = compared(one, other, risks, settings, matched, report)
    except InputError as error:
        if not any(hasattr(side, "columns") for side in (a, b)):
            raise
        raise InputError(f"{error}; if the frames hold raw rows, pass samples=True") from None

    def test(first: Floats, second: Floats) -> CompareResult:
        return compared(one._replace(values=first), other._replace(values=second), risks, settings)

    doubts.doubt_the_order(lone_names, one.values, other.values, result.alarm, test)
    if matched == "name":
        doubts.doubt_the_spelling(result.symbols, one.values, other.values, result.alarm, test)
    if all(are_raw) and result.k > max(FEW, 0.9 * np.max(result.n_a + result.n_b)):
        remedy = "jaxbound.compare_tables({'x': a}, {'x': b}) puts numbers in bins"
        log.warning("nearly all observations are distinct, so little can be seen; %s", remedy)
    if result.a.ndim == 1:
        lone = (np.compress(side == 0, result.symbols).tolist() for side in (result.b, result.a))
        if note := note_on_spellings(*lone):
            log.warning("%s", note)
    settings.warn(result.status)
    return result


def _doubt_counts(a: Any, b: Any) -> None:
    """Raw status codes or ratings would pass for counts, with a symbol for each row."""
    if not all(_repeats(side) or _has_raw_rows(side) for side in (a, b)):
        return
    doubt = "the numbers look like raw observations; pass samples=True if they are, or "
    doubt += "samples=False if they are counts"
    if as_narwhals(a) is not None:
        raise InputError(doubt)
    # The counts of many rare symbols repeat too, but have both zeros and twos.
    if np.min(a) > 0 or np.max(a) == 1:
        log.warning("%s", doubt)


def _has_raw_rows(given: Any) -> bool:
    """A frame of counts has several symbols, and no column that numbers its rows."""
    held = as_narwhals(given)
    titles = [*map(str, getattr(held, "columns", ()))]
    if not titles or len(given) <= FEW or any(map(_COUNT_NAME.search, titles)):
        return False
    numbers = (column.to_numpy() for column in held.iter_columns() if column.dtype.is_numeric())
    return len(titles) == 1 or any(np.all(each[1:] - each[:-1] == 1) for each in numbers)


def _repeats(given: Any) -> bool:
    """Say whether these are many numbers without symbols, of which few are distinct."""
    if not (
        isinstance(given, list | tuple) or getattr(given, "ndim", 0) == 1 or hasattr(given, "name")
    ):
        return False
    index: Any = getattr(given, "index", None)
    if hasattr(index, "dtype") and (index.name or index.dtype.kind != "i"):
        return False
    if _COUNT_NAME.search(str(getattr(given, "name", ""))) or not isinstance(given, Sized):
        return False
    if len(given) <= FEW or not _may_be_counts(given):
        return False
    cells = np.asarray(given, object)
    return cells.ndim == 1 and len({*map(str, cells[:1000])}) <= _MOST_VALUES


def _is_table(given: Any, samples: bool) -> bool:
    """Say whether these can only be the raw rows of a table, or their tallies."""
    if isinstance(given, Mapping):
        has_columns = any(isinstance(column, Iterable) for column in given.values())
        return isinstance(given, ByColumn) or (samples and has_columns)
    if not hasattr(held := as_narwhals(given), "columns"):
        return False
    columns = (column.to_native() for column in held.iter_columns())
    return samples or not any(map(_may_be_counts, columns))


def _present(cells: Iterable[Any]) -> Iterator[Any]:
    plain = (cell.as_py() if hasattr(cell, "as_py") else cell for cell in cells)
    return (cell for cell in plain if not is_missing(cell))


def _may_be_counts(column: Any) -> bool:
    first = next(_present(column), None)
    return isinstance(first, numbers.Number) and not isinstance(first, bool)


def _is_words(given: Any) -> bool:
    """Numerals in text may be counts that were never converted. An iterator is left unread."""
    if isinstance(given, Mapping | str) or getattr(given, "ndim", 1) != 1:
        return False
    if hasattr(given, "columns") or not isinstance(given, Sized) or isinstance(given, Iterator):
        return False
    for cell in _present(given):  # type: ignore[arg-type]
        if not isinstance(cell, str):
            return isinstance(cell, bool | np.bool_)
        if not (cell in GAPS or _NUMERAL.fullmatch(cell)):
            return True
    return False
