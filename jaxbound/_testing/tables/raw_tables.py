"""Take the columns of two tables of raw rows from whatever holds them, and pair them by title."""

import collections
import datetime
import functools
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from jaxbound._core.errors import InputError, log
from jaxbound._core.limits import MAX_SYMBOLS
from jaxbound._core.text import listed
from jaxbound._data import named_counts
from jaxbound._data.containers import as_narwhals, is_pandas
from jaxbound._data.likeness import outline
from jaxbound._data.names import is_missing, name_of
from jaxbound._data.observed import Observed
from jaxbound._data.symbols import ByColumn, refuse_repeats
from jaxbound._data.tally import places_in, tally

_FORMS = "a data frame, a dict of columns, or what jaxbound.tally returns for a frame"


class Tables:
    """Two tables, whose columns are read as they are needed.

    Attributes:
        titles: Those that share δ, which no value has a say in.
        unnamed: The shared titles that the caller has neither chosen nor ignored.
        new: Those that only the second table has.
        about: What a result says of where the tables came from.
    """

    def __init__(self, a: Any, b: Any, columns: Any, ignore: Any) -> None:
        first, second = columns_of(a, "first"), columns_of(b, "second")
        second = dict(zip(_titled_as(second, first), second.values(), strict=True))
        self.first, self.second, self.are_chosen = first, second, columns is not None
        self._read: dict[str, list[Observed]] = {}
        self.about: dict[str, Any] = {}
        ignore = () if ignore is None else ignore
        ignored = named_titles(ignore, {"this pair of tables": first | second})
        chosen = self.named(columns) if self.are_chosen else []
        self.titles = [t for t in (chosen if self.are_chosen else first) if t not in ignored]
        self.unnamed = [t for t in first if t in second and t not in (*chosen, *ignored)]
        self.new = [t for t in second if not (self.are_chosen or t in first or t in ignored)]
        if not self.titles and (self.are_chosen or ignored):
            raise InputError("no column is left to test; name some, or ignore fewer")
        if not any(title in second for title in first):
            ours, theirs = (listed([*table]) or "none" for table in (first, second))
            has = f"the first has {ours}, and the second {theirs}"
            raise InputError(f"the tables share no column: {has}; give them the same titles")
        if self.new:
            log.warning("only the second table has %s, which is not tested", listed(self.new))

    def named(self, titles: Any) -> list[str]:
        return named_titles(
            titles, {"the first table": self.first, "the second table": self.second}
        )

    def sides(self, title: str) -> list[Observed]:
        """A column that the second table lacks is missing in each of its rows."""
        if title not in self._read:
            try:
                self._read[title] = self._both(title)
            except InputError as error:
                remedy = ", or leave it out (--ignore, ignore=)" if self.titles[1:] else ""
                raise InputError(f"the column {title!r}: {error}{remedy}") from None
        return self._read[title]

    def refuse_unlike_row_labels(self) -> None:
        """Rows are lined up by place, which the labels of pandas may contradict."""
        columns = (*self.first.values(), *self.second.values())
        labels = [column.index for column in columns if is_pandas(column)]
        if not all(each.equals(labels[0]) for each in labels):
            raise InputError(
                "the row labels differ; line the rows up by label with "
                "first.align(second, join='inner'), or by place with reset_index(drop=True)"
            )

    def _both(self, title: str) -> list[Observed]:
        first = observed_in(self.first[title])
        if title in self.second:
            return [first, observed_in(self.second[title])]
        rows = self.sides(next(t for t in self.first if t in self.second))[1].counts.sum()
        blank = np.array([""], object), np.array([rows]), lambda: np.zeros(rows, np.int64)
        return [first, Observed(*blank)]

    def have_rows(self, titles: list[str], unit: str) -> bool:
        """Say whether these columns have the unit's rows, as tallies and loose lists have not."""
        sizes = [side.counts.sum() for side in self.sides(unit)]
        return all(
            side.rows and side.counts.sum() == size
            for title in [unit, *titles]
            for side, size in zip(self.sides(title), sizes, strict=True)
        )


def columns_of(table: Any, which: str) -> dict[str, Any]:
    """Return each column as it is held, under its title."""
    if hasattr(held := as_narwhals(table), "columns"):
        items = [(column.name, column.to_native()) for column in held.iter_columns()]
    elif fields := getattr(getattr(table, "dtype", None), "names", None):
        items = [(field, table[field]) for field in fields]
    elif isinstance(table, Mapping):
        items = list(table.items())
    else:
        raise InputError(f"the {which} table must be {_FORMS}, not a {type(table).__name__}")
    for title, column in items:
        # The dicts of pandas' `to_dict()` map rows to values, and would pass for counts.
        is_tally = isinstance(table, ByColumn) or isinstance(column, collections.Counter)
        is_flat = isinstance(column, Iterable) and not isinstance(column, Mapping | str | bytes)
        if not (is_flat or (is_tally and isinstance(column, Mapping))):
            held = f"the column {str(title)!r} of the {which} table is a {type(column).__name__}"
            raise InputError(f"{held}; give a list or a Counter, or use jaxbound.compare on counts")
    refuse_repeats([str(title) for title, _ in items], f"the titles of the {which} table")
    return {str(title): column for title, column in items}


def _titled_as(titles: Iterable[str], others: Iterable[str]) -> list[str]:
    """Spell titles as the others are, where they differ only in case or punctuation."""
    titles, others = list(titles), set(others)
    ours = collections.Counter(map(outline, set(titles) - others))
    theirs = collections.defaultdict(list)
    for title in others - set(titles):
        theirs[outline(title)].append(title)
    twins = {key: found[0] for key, found in theirs.items() if len(found) == ours[key] == 1}
    return [title if title in others else twins.get(outline(title), title) for title in titles]


def named_titles(columns: Any, tables: dict[str, dict[str, Any]]) -> list[str]:
    """Return the titles that are named, which each of these tables must have."""
    is_many = isinstance(columns, Iterable) and not isinstance(columns, str)
    asked = dict.fromkeys(map(str, columns if is_many else [columns]))
    titles = _titled_as(asked, next(iter(tables.values())))
    for which, table in tables.items():
        if lacking := [title for title in titles if title not in table]:
            there = f"its columns are {listed([*table], 10)}"
            raise InputError(f"{which} has no column {listed(lacking)}; {there}")
    return titles


def observed_in(column: Any) -> Observed:
    if isinstance(column, Observed):
        return column
    rows = None
    if not isinstance(column, Mapping):
        if (numbers := _as_numbers(column)) is not None:
            values, times = np.unique(numbers, return_counts=True)
            # A float32 stands for the decimal that it was made from.
            is_narrow = values.dtype in (np.float32, np.float16)
            meant = values.astype(str).astype(float) if is_narrow else values
            return Observed(meant, times, lambda: np.searchsorted(values, numbers))
        cells = [*column] if isinstance(column, Iterator) else column
        column = tally(cells)
        rows = functools.cache(functools.partial(places_in, column, cells))
    counts = list(column.values())
    for start in range(0, len(counts), MAX_SYMBOLS):
        named_counts([counts[start : start + MAX_SYMBOLS]], "a column's tally")
    is_float = all(type(key) is float for key in column)
    values = np.array([*column], float) if is_float else np.array([*map(_text, column)], object)
    return Observed(values, np.array(counts, np.int64), rows)


def _as_numbers(column: Any) -> np.ndarray | None:
    """Spare a column of millions of numbers a step of Python for each."""
    if (held := as_narwhals(column)) is not None and not hasattr(held, "columns"):
        # A null would make floats of whole numbers, and merge the long ones.
        is_exact = not (held.dtype.is_integer() and held.null_count())
        column = held.to_numpy() if held.dtype.is_numeric() and is_exact else None
    is_flat = type(column) is np.ndarray and column.ndim == 1
    return column if is_flat and column.dtype.kind in "iuf" else None


def _without_types(key: Any) -> Any:
    """Give equal tuples one text: one NaN makes floats of a table's whole numbers."""
    if isinstance(key, tuple):
        return tuple(map(_without_types, key))
    key = key.item() if isinstance(key, np.number | np.bool_ | np.character) else key
    is_whole = isinstance(key, bool) or (isinstance(key, float) and key.is_integer())
    return None if is_missing(key) else int(key) if is_whole else key


def _text(key: Any) -> str:
    if is_missing(key):
        return ""
    if isinstance(key, tuple):
        return str(_without_types(key))
    if isinstance(key, np.timedelta64):
        return str(key / np.timedelta64(1, "s"))
    if isinstance(key, datetime.timedelta):
        return str(key.total_seconds())
    return key.decode(errors="backslashreplace") if isinstance(key, bytes) else str(name_of(key))
