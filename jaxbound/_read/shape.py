"""Settle from a text's first lines how all of it is cut, whether it comes whole or in pieces."""

import re
from typing import Any, NamedTuple

import numpy as np

from jaxbound._core.errors import ColumnError, InputError, log
from jaxbound._core.numerics import Texts
from jaxbound._read import separators, totals
from jaxbound._read.cut import NO_SEPARATOR, cut_until_fault, width_of
from jaxbound._read.header import Head
from jaxbound._read.layout import Wanted, titles_among
from jaxbound._read.numerals import is_numeral
from jaxbound._read.table import Table, place_of_column

_HEAD = re.compile(r"(?:\n*+.*\n?){0,1000}")
_MOST_CATEGORIES = 980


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
