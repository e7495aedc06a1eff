"""A table's column as raw observations. Every command that takes them reads them here."""

import collections
import os
import re
from collections.abc import Collection

import numpy as np

from jaxbound._core.errors import MISSING_REMEDY, ColumnError, InputError
from jaxbound._data.matching import spelled_as
from jaxbound._data.names import GAPS, MISSING, states
from jaxbound._read import totals
from jaxbound._read.layout import Layout, Reading, Wanted
from jaxbound._read.numerals import is_numeral, with_points
from jaxbound._read.reader import read_table
from jaxbound._read.source import Source, named
from jaxbound._read.strays import refuse_a_slip
from jaxbound._read.table import Column, Table

_MOST_STRAYS = 20
# A number, with any sign or unit that stands before or after it.
_AMOUNT = re.compile(
    r"(-?[^\w\s.,+−-]? ?)([+−-]?\d(?:[\d.,'’ \u00a0\u2009\u202f]{0,40}\d)?)(\D*|[eE][+-]?\d+)"
)
_NOT_PLAIN = re.compile(r"\d[,'’ \u00a0\u2009\u202f]\d|−\d|\.\d{3}\.")
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}(\.\d{3})?|0")


def read_tally(source: Source, layout: Layout, known: Collection[str]) -> Reading:
    """`known` are the symbols that are expected, which tell a first observation from a header."""
    with named(source):
        if os.fspath(source).lower().endswith(".npy"):
            raise InputError("it is an array; load it, and pass it to jaxbound.tally")
        table = read_table(source, Wanted(layout, known, layout.picked, only_picked=True))
        place = place_of_observations(table, layout)
        rows = observations_of(without_totals(table, layout, known), place, layout, known)
        (column,) = rows.columns
        tally = collections.Counter(dict(zip(column.texts, column.counts().tolist(), strict=True)))
        unknown = [text for text in tally if text not in known]
        for text in unknown[:_MOST_STRAYS] if table.width == 1 else ():
            parts = text.split()
            if parts[1:] and all(map(is_numeral, parts)) and not states([*tally]):
                fault = f"({text!r:.40}) is several numbers; give each observation a line"
                raise rows.fault(column.holds(text).argmax(), fault)
        if known and unknown:
            spelled = dict(zip(tally, spelled_as([*tally], [*known]), strict=True))
            in_order, seen = sorted(known), {*spelled.values()}
            for text in [text for text in unknown if spelled[text] not in known][:_MOST_STRAYS]:
                refuse_a_slip(rows, text, in_order, seen, layout)
    how = f"observations in column {table.names([place])}"
    return Reading(tally, table.described(how), table.width)


def place_of_observations(table: Table, layout: Layout) -> int:
    if layout.column is not None:
        return table.find(layout.column)
    places = data_columns(table)
    if len(places) > 1:
        remedy = "pick the observations with --column, or quote those that hold the separator"
        raise ColumnError(f"it has the columns {table.names(places)}; {remedy}")
    return places[0]


def data_columns(table: Table, fewest: int = 1) -> range:
    """pandas and R write the names of the rows first, with no title. Keep `fewest` columns."""
    has_names = table.width > fewest and table.titles is not None and not table.title(0)
    return range(1 if has_names else 0, table.width)


def without_totals(table: Table, layout: Layout, known: Collection[str] = ()) -> Table:
    if layout.totals == "keep" or not len(table):
        return table.whole()
    kept = totals.kept_rows(table, totals.in_a_log(table, known), layout.totals)
    return (table if kept.all() else table.rows(kept)).whole()


def observations_of(
    table: Table, place: int, layout: Layout, known: Collection[str], as_written: bool = False
) -> Table:
    """Return one column of symbols, with its missing values and any stray totals settled."""
    if as_written:
        column = table.columns[place].compact()
    else:
        column = plain_column(table, place, layout, known)
    texts, is_dropped = column.texts.tolist(), np.zeros(column.texts.size, bool)
    for code, text in enumerate(texts):
        if text in known:
            continue
        if not (text or layout.missing):
            raise table.fault(column.holds("").argmax(), f"has an empty cell; {MISSING_REMEDY}")
        if layout.missing and text in GAPS:
            texts[code], is_dropped[code] = MISSING, layout.missing == "drop"
        elif known and layout.totals == "drop":
            is_dropped[code] = totals.LABEL.fullmatch(text) is not None
    rows = table.replace(columns=[Column.of(texts, column.codes) if layout.missing else column])
    if is_dropped.any():
        rows = rows.rows(~is_dropped[column.codes])
        return rows.replace(columns=[rows.columns[0].compact()])
    return rows


def plain_column(table: Table, place: int, layout: Layout, known: Collection[str] = ()) -> Column:
    """Write a column of numbers as Python does, unless that would merge two of its texts."""
    column, mark = table.columns[place].compact(), table.decimal or layout.decimal
    texts = column.texts.tolist()
    if all(text.endswith(".0") or text in GAPS for text in texts):
        # One missing value makes pandas write whole numbers so.
        plain = [re.sub(r"^(-?\d+)\.0$", r"\1", text) for text in texts]
    elif _may_hide_numbers(texts, table.separator, mark):
        amounts = {text: found for text in texts if (found := _AMOUNT.fullmatch(text))}
        try:
            numbers = with_points([found[2] for found in amounts.values()], mark)
        except InputError as error:
            if any(text in known for text in amounts if not text.isdecimal()):
                return column
            raise InputError(f"in the column {table.names([place])}, {error}") from None
        if numbers is None or 2 * len(amounts) <= len({*texts} - GAPS):
            return column
        written = {m[0]: f"{m[1]}{x}{m[3]}" for m, x in zip(amounts.values(), numbers, strict=True)}
        plain = [written.get(text, text) for text in texts]
    else:
        return column
    changed = {old for old, new in zip(texts, plain, strict=True) if old != new}
    if len({*plain}) < len(plain) or any(text in known for text in changed):
        return column
    return Column(column.codes, np.array(plain, object))


def _may_hide_numbers(texts: list[str], separator: str, mark: str | None) -> bool:
    """Most columns have none of these marks, which is quicker to see than a pattern."""
    if not any(map(_AMOUNT.fullmatch, texts[:: 1 + len(texts) // 1000])):
        return False
    joined = "\n".join(texts)
    # A quantum computer's registers have spaces too.
    is_marked = not joined.isascii() or any(each in joined for each in (",", "'", " ", "."))
    if is_marked and _NOT_PLAIN.search(joined) and joined.strip("01 \n"):
        return True
    # Beside 987, the point in 1.234 may group thousands, but not in a file that commas part.
    may_group = all(_THOUSANDS.fullmatch(text) or text in GAPS for text in texts)
    return may_group and (mark == "," or (separator != "," and any(map(str.isdecimal, texts))))
