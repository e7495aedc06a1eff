"""The one way from a file's bytes to its table."""

import os
import re
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np

from jaxbound._core.errors import ColumnError, InputError, log
from jaxbound._core.limits import MAX_OBSERVATIONS, MAX_SYMBOLS
from jaxbound._core.numerics import Texts
from jaxbound._read import json, separators, totals, typed
from jaxbound._read.cut import NO_SEPARATOR, cut, cut_until_fault, width_of
from jaxbound._read.header import Head
from jaxbound._read.layout import Layout, titles_among
from jaxbound._read.numerals import is_numeral, whole_numbers
from jaxbound._read.source import SHEET, Source, bytes_of, text_of
from jaxbound._read.table import Table, place_of_column

UNIQ = "uniq -c"
_HEAD = re.compile(r"(?:\n*+.*\n?){0,1000}")
_MOST_CATEGORIES = 980
# `uniq -c` pads a count to 7 places, or to 4 on a Mac. The rest of the line is the symbol.
_COUNTED = re.compile(r'( *[1-9]\d{0,17})(?: ("?)(\s?|\S(?:.*?\S)??)\2 *+)?')


class Wanted(NamedTuple):
    """What a view needs of a file.

    Attributes:
        known: For raw observations, the symbols to expect, if any. None is for values.
        picked: The columns that were asked for, by their titles or their numbers.
        only_picked: Whether the other columns may go unread.
        takes_uniq: Whether it may be the output of `uniq -c`, with one symbol a line.
    """

    layout: Layout
    known: Collection[str] | None = None
    picked: Sequence[str] = ()
    only_picked: bool = False
    most_bytes: int = 2**28
    most_rows: int = MAX_OBSERVATIONS
    takes_uniq: bool = False

    @staticmethod
    def values(layout: Layout) -> "Wanted":
        """Ask for a table with a row for each symbol, and perhaps for its totals."""
        return Wanted(layout, None, layout.picked, False, 2**25, MAX_SYMBOLS + totals.LAST_ROWS)


def read_table(source: Source, wanted: Wanted) -> Table:
    return table_of(bytes_of(source, wanted.most_bytes), source, wanted)


def is_typed(data: bytes) -> bool:
    return data.startswith((b"PK\3\4", b"PAR1\x15"))


def table_of(data: bytes, source: Source, wanted: Wanted) -> Table:
    is_raw, name = wanted.known is not None, os.fspath(source)
    if data.startswith(b"PAR1") and is_typed(data):
        only = wanted.picked if wanted.only_picked else ()
        table = typed.table_of_parquet(data, only, wanted.most_bytes)
    elif is_typed(data):
        sheet = found[2] if (found := SHEET.fullmatch(name)) else None
        text, form, decimal = typed.sheet_as_text(data, sheet, wanted.most_bytes)
        table = _table_of_text(text, wanted, "\t").replace(form=form, decimal=decimal)
    else:
        text, form = text_of(data)
        if json.looks_like_json(text) or re.search(r"\.json(\.gz)?$", name, re.IGNORECASE):
            table = json.table_of_json(text, is_raw)
        else:
            if len(text) > wanted.most_rows:
                # Every other line may be empty.
                _check_rows(text.count("\n") // 2, wanted)
            counted = _counted_by_uniq(text, wanted.layout) if wanted.takes_uniq else None
            table = counted or _table_of_text(text, wanted).replace(form=form)
    if not len(table):
        raise InputError("it is empty: there are no rows below the header")
    _check_rows(len(table), wanted)
    return table


def _table_of_text(text: str, wanted: Wanted, separator: str | None = None) -> Table:
    shape, text, line = shape_of(text, wanted, separator)
    is_cut, text = not text.endswith("\n"), shape.tidied(text.rstrip("\n"))
    types = shape.types(text)
    table = shape.placed(cut(text, shape.separator, line, types))
    titles = zip(table.columns, shape.titles or (), strict=False)
    if None in types and any(title and title in column.texts for column, title in titles):
        # Only the other columns can tell whether that is the header again.
        table = shape.placed(cut(text, shape.separator, line, shape.types()))
    return shape.without_headers(table).replace(is_cut=is_cut)


def _check_rows(rows: int, wanted: Wanted) -> None:
    if rows > wanted.most_rows:
        remedy = "is it --samples?" if wanted.most_rows < MAX_OBSERVATIONS else "read it in parts"
        raise InputError(f"it has more than the limit of {wanted.most_rows:,} rows; {remedy}")


class Shape(NamedTuple):
    """What the first lines of a text say of all the rest.

    Attributes:
        head: The first rows below the header, with every column of the text.
        places: The columns that are inside the table.
    """

    wanted: Wanted
    separator: str
    is_ruled: bool
    head: Table
    places: range
    titles: list[str] | None

    def tidied(self, text: str) -> str:
        if len(self.places) == 1 and self.wanted.layout.missing == "keep":
            text = re.sub(r"(?m)^ *\n", '""\n', text)
        text = separators.without_rules(text) if self.is_ruled else text
        known = self.wanted.known or ()
        return separators.without_comments(text, self.separator, self.places.stop, known)

    def types(self, text: str | None = None) -> list[Any]:
        """Given the whole text, leave unread the columns that no one asked for."""
        # pandas sorts the texts of a category, which is slow if they seldom repeat.
        most = _MOST_CATEGORIES if self.head.width < len(self.head) else 0
        types: list[Any] = [
            "category" if c.texts.size < most else object for c in self.head.columns
        ]
        if text is None or len(types) == 1 or not (self.wanted.only_picked and self.wanted.picked):
            return types
        tail = "\n".join(text[-separators.HEAD_CHARACTERS :].split("\n")[1:][-totals.LAST_ROWS :])
        last, _, fault = cut_until_fault(tail, self.separator, 1, types)
        if fault or last.width != len(types) or not len(self.head):
            return types
        sample = np.vstack([self.head.cells[:100], last.cells])[:, self.places]
        if totals.may_end_in_totals(sample, len(text) // (len(tail) + 1) * len(last)):
            return types
        try:
            read = {self.places[self.find(name)] for name in self.wanted.picked}
        except ColumnError:
            return types
        return [kind if place in read else None for place, kind in enumerate(types)]

    def find(self, name: str) -> int:
        return place_of_column(name, self.titles, len(self.places))

    def placed(self, table: Table) -> Table:
        """Give the table its titles, and put last any columns that lie outside it."""
        start, stop = self.places.start, self.places.stop
        columns = table.columns[start:] + table.columns[:start]
        return table.replace(columns=columns, width=stop - start, titles=self.titles)

    def without_headers(self, table: Table) -> Table:
        """Files that were joined each have the header."""
        titles, known = [title for title in self.titles or () if title], self.wanted.known or ()
        again = np.full(len(table), bool(titles) and not any(map(is_numeral, titles)))
        for column, title in zip(table.columns, self.titles or (), strict=False):
            again &= column.holds(title) if again.any() else False
        if not again.any() or (len(titles) == 1 and titles[0] in known):
            return table
        if len(titles) == 1 and not (known or is_numeral(table.cells[again.argmin(), 0])):
            remedy = "delete it there if it is the header, or else give the column another title"
            raise table.fault(again.argmax(), f"({titles[0]!r:.40}) is the header again; {remedy}")
        log.warning("the header comes again on line %d", table.lines[again.argmax()])
        return table.rows(~again)


def shape_of(text: str, wanted: Wanted, separator: str | None = None) -> tuple[Shape, str, int]:
    """Settle the separator and the header. Also return the text below them, and its first line."""
    layout, known, titles = wanted.layout, wanted.known, titles_among(wanted.picked)
    text, line, declared = separators.without_preamble(text, titles)
    start = _HEAD.match(text)[0]  # type: ignore[index]
    is_ruled = separator is None and layout.header is not False and separators.is_ruled(start)
    if is_ruled:
        start, separator = separators.without_rules(start), "|" if "|" in start else NO_SEPARATOR
    separator = separator or declared
    separator = separator or separators.separator_of(start, layout, known is not None, known or ())
    last = next((row for row in reversed(start.split("\n")) if row[:1] not in ("", "#")), "")
    width = width_of(last.rstrip(" ") if separator == " " else last, separator)
    start = separators.without_comments(start, separator, width, known or ())
    head, _, fault = cut_until_fault(start, separator, line)
    if not len(head):
        raise fault or InputError("it is empty: there are no rows")
    texts = start.split("\n")
    titles = titles or ({"symbol"} if known is None else set())
    header = True if is_ruled else layout.header
    top = Head(head, [texts[at - line] for at in head.lines], known).top(header, titles)
    names, first = head.cells[top.row].tolist(), top.row + top.is_header
    if top.is_short:
        names = ["", *names[:-1]]
    places = _places(head.cells[top.row :], names if top.is_header else [], wanted)
    found = names[places.start : places.stop] if top.is_header else None
    shape = Shape(wanted, separator, is_ruled, head.rows(slice(first, None)), places, found)
    below = head.lines[top.row] + top.is_header * (1 + "".join(names).count("\n"))
    parts = text.split("\n", below - line)
    return shape, parts[-1] if len(parts) > below - line else "", int(below)


def _places(cells: Texts, titles: list[str], wanted: Wanted) -> range:
    """Leave out the empty columns at each side, and those past the last title."""
    filled = np.flatnonzero((cells != "").any(axis=0))
    # A pipe's first row is all that is known of it, so a column's number counts the empty ones.
    if not filled.size or (not titles and wanted.known is not None and wanted.picked):
        return range(cells.shape[1])
    last = max((place for place, title in enumerate(titles) if title), default=filled[-1])
    return range(filled[0], last + 1)


def _counted_by_uniq(text: str, layout: Layout) -> Table | None:
    """`uniq -c` is known by its alignment, since its symbols may hold any mark."""
    if not _COUNTED.fullmatch(text.lstrip("\n").partition("\n")[0]) or layout.column == "2":
        return None
    lines = {at: line for at, line in enumerate(text.split("\n"), 1) if line.strip()}
    rows = [(m[1], m[3] or "") for line in lines.values() if (m := _COUNTED.fullmatch(line))]
    padded = {len(count) for count, _ in rows if count[0] == " " or len(count) < 4}
    if len(rows) < len(lines) or padded not in ({4}, {7}) or sum(not row[1] for row in rows) > 1:
        return None
    if padded == {4} and any("  " in symbol for _, symbol in rows):
        return None
    # A table of numbered symbols may be aligned in the same way.
    left = whole_numbers([count.strip() for count, _ in rows]) or []
    have_values = all(is_numeral(symbol.rpartition(" ")[2]) for _, symbol in rows)
    if have_values and left == sorted({*left}) and layout.column is None:
        raise ColumnError("either column may be counts; pass --column 1 for uniq -c, or else 2")
    return Table.of(rows, [*lines], titles=["count", "symbol"], form=UNIQ)
