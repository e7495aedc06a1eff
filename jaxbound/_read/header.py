"""The one rule for the header: it is the first full row, if that is unlike the rows below it."""

import collections
import re
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from jaxbound._core.numerics import Texts
from jaxbound._data.matching import spelled_as
from jaxbound._data.names import GAPS
from jaxbound._read.numerals import counts_up, is_numeral
from jaxbound._read.separators import MOST_TITLES
from jaxbound._read.table import LineError, Table

_MOST_ROWS, _MOST_COLUMNS = 1000, 100
# Numbers, dates, times and amounts all begin so. In a typing error, l or O may stand for a digit.
_VALUE, _MISTYPED = re.compile(r"[^\w#]*\d"), re.compile(r"[\WlO]*\d")
_YEAR = re.compile(r"199\d|20(?!00)[0-3]\d")


class HeaderError(LineError):
    """The first row, whose cells are `titles`, may be a header or not."""

    titles: list[str]


class Top(NamedTuple):
    """The first row of a table among those of its file. R's header lacks its first cell."""

    row: int
    is_header: bool
    is_short: bool = False


class _Likeness(NamedTuple):
    """How many cells of a row are like those below them, or unlike them in one of two ways.

    Attributes:
        words: Words above numbers, dates or times.
        new: Texts that never come again, in columns whose other texts repeat.
        alone: Those of them that are the only such text in their column, and that are phrases,
            stand beside an empty cell, or would raise an alarm.
    """

    like: int
    words: int
    new: int
    alone: int


class Head:
    """The first rows of a file, and their `texts`. With `known` symbols, they are observations."""

    def __init__(self, table: Table, texts: list[str], known: Collection[str] | None) -> None:
        self._texts = texts
        self._table, self._known, self._is_raw = table, known or (), known is not None
        filled = table.cells != ""
        self._left = int(filled.any(axis=0).argmax())
        self._reach = filled.shape[1] - filled[:, ::-1].argmax(axis=1)
        self._usual = np.sort(self._reach)[len(table) // 2]
        self._cells: Texts = table.cells[:, self._left : self._left + _MOST_COLUMNS]

    def top(self, header: bool | None, titles: set[str]) -> Top:
        """`titles` are those that were asked for."""
        row = self._below_titles()
        if row and header is not False and self._is_from_r(row - 1, header):
            return Top(row - 1, True, True)
        is_parted = row == 0 or self._follows_a_gap(row)
        if header is None and not self._has(row, titles):
            # A header that was named may stand below anything, unless it is a row of data.
            named = (i for i in range(min(len(self._table), 100)) if self._has(i, titles))
            row = next((i for i in named if not self._likeness(i).like), row)
        is_stated = header is not None
        if header is None:
            header = self._has(row, titles) or self._is_header(row)
        if header is None:
            raise self._doubt(row, titles - {"symbol"})
        if header and self._is_raw:
            self._refuse_a_second_header(row + 1, is_stated)
        if header or is_parted:
            return Top(row, header)
        # Above a table with no header, a short row may be data that lacks a cell.
        if self._likeness(row - 1).words and not self._likeness(row - 1).like:
            remedy = "put an empty line below it if it is a title, or pass --header"
            raise self._table.fault(row - 1, f"has fewer cells than the next; {remedy}")
        return Top(0, False)

    def _below_titles(self) -> int:
        """Pass over rows that are short, or that an empty line parts from a header."""
        top = int(np.argmax(self._reach >= self._usual))
        for row in range(top + 1, min(top + MOST_TITLES, len(self._table) - 1)):
            # In a sentence a space follows each comma, which the next row does not do.
            above = self._texts[row - 1]
            is_sentence = 0 < above.count(", ") == above.count(self._table.separator)
            is_sentence &= self._table.separator == "," and ", " not in self._texts[row]
            is_note = self._reach[row - 1] > self._usual or self._cells[row - 1, 0].startswith("#")
            if self._likeness(row - 1).like and not (is_note or is_sentence):
                break
            like, words, *_ = self._likeness(row)
            if not like and (self._follows_a_gap(row) or (is_sentence and words)):
                top = row
        return top

    def _follows_a_gap(self, row: int) -> bool:
        return bool(self._table.lines[row] > self._table.lines[row - 1] + 1)

    def _has(self, row: int, titles: set[str]) -> bool:
        return any(cell.casefold() in titles for cell in self._table.cells[row])

    def _is_from_r(self, row: int, header: bool | None) -> bool:
        """R writes no title over the names of its rows, which are all different."""
        names, separator = self._cells[row + 1 :, 0].tolist(), self._table.separator
        is_short = self._reach[row] == self._usual - 1 and not self._follows_a_gap(row + 1)
        if not is_short or len({*names}) < len(names):
            return False
        below = self._likeness(row + 1)
        if not below.like and (below.words or below.new > 1):
            return False
        if all(line.startswith('"') for line in self._texts[row:]):
            return True
        if any(map(is_numeral, self._cells[row])):
            return False
        # Without quotes, a title or a comma in a number makes the same shape.
        if self._usual - self._left == 2:
            is_square = len(names) == 2 and all(map(is_numeral, names))
            return not is_square and (bool(header) or self._cells[row, 0] == "x")
        may_be_thousands = all(re.search(r"\d \d{3}$", line) for line in self._texts[row + 1 :])
        is_spaced = separator == " " and counts_up(names) and not may_be_thousands
        return bool(header) or separator == "\t" or is_spaced

    def _likeness(self, row: int) -> _Likeness:
        like = words = new = alone = 0
        for cell, *column in self._cells[row : row + _MOST_ROWS].T.tolist():
            if cell in GAPS and cell not in self._known:
                continue
            below = [each for each in column if each not in GAPS]
            times, near = collections.Counter(below), below[:100]
            is_word = not _MISTYPED.match(cell) and cell not in times
            if is_numeral(cell) or self._is_known(cell):
                like += 1
            elif is_word and near and _are_values(near):
                words += 1
            elif self._is_raw and (cell in times or _has_the_form_of(cell, near)):
                like += 1
            elif 0 < 2 * len(times) <= len(below):
                new += 1
                is_suspect = bool(self._known) or " " in cell or "" in self._cells[row]
                alone += is_suspect and min(times.values()) > 1
        return _Likeness(like, words, new, alone)

    def _is_known(self, cell: str) -> bool:
        known = self._known
        return bool(known) and (cell in known or spelled_as([cell], [*known])[0] in known)

    def _is_header(self, row: int) -> bool | None:
        """None says that it may be either."""
        cells, below = self._cells[row].tolist(), self._cells[row + 1 :]
        like, words, new, _ = self._likeness(row)
        corner, *others = [cell for place, cell in enumerate(cells) if cell or not place]
        # pandas leaves the corner empty, and numbers the columns that have no titles.
        if not (corner or others):
            return False
        has_index = not corner and below.size > 0 and all(below[:, 0])
        numbers = [cell for cell in others if is_numeral(cell)]
        if (has_index or (words and others[1:])) and len(numbers) == like and counts_up(numbers):
            return True
        if has_index and not self._is_raw and others[1:]:
            return True
        if like:
            return None if words or self._may_be_header(cells, below) else False
        if not others and self._is_raw:
            # A word above numbers may be one of several words among them.
            is_above_values = all(_is_value(cell) or cell in GAPS for cell in below[:100, 0])
            return True if words and is_above_values else None
        if words or new or has_index:
            return True
        # Titles may begin with a digit, as 18-24 does. One such cell is likelier a mistyped count.
        return None if self._is_raw else sum(map(_is_value, cells)) > 1

    def _may_be_header(self, cells: list[str], below: Texts) -> bool:
        """A row that is like the others may still have a number for a title, or come again."""
        filled = [cell for cell in cells if cell]
        last = below[:, cells.index(filled[-1])].tolist()
        is_among_numbers = self._is_raw and any(map(_is_value, last))
        if not any(map(is_numeral, filled[:-1])) and filled[-1] not in self._known:
            # pandas writes 0 above values that have no name.
            if filled[-1] == "0" and "0" not in last and (len(last) > 7 or not is_among_numbers):
                return True
            if filled[1:] and _YEAR.fullmatch(filled[-1]) and not any(map(_YEAR.fullmatch, last)):
                return not self._is_raw
        if not self._is_raw or any(_is_value(cell) or self._is_known(cell) for cell in cells):
            return bool(cells == ["0"] and self._known and "0" not in [*self._known, *last])
        if len(cells) == 1:
            return bool(self._known) or 2 * sum(map(_is_value, last)) > len(last)
        is_equal = below == cells
        return 0 < is_equal.all(axis=1).sum() == is_equal.any(axis=1).sum() < len(below) / 10

    def _doubt(self, row: int, lacking: set[str]) -> HeaderError:
        doubt = "may be a header or not; pass --header, --no-header, or --column with a title"
        if lacking:
            doubt = f"has no title {min(lacking)!r:.40}, and {doubt}"
        error = HeaderError.at(self._table.lines[row], f"({self._cells[row, 0]!r:.40}) {doubt}")
        error.titles = self._cells[row].tolist()
        return error

    def _refuse_a_second_header(self, row: int, is_stated: bool) -> None:
        if row + 1 >= len(self._table):
            return
        like, words, new, alone = self._likeness(row)
        is_plain = words or new > 1
        if not like and (is_plain or (alone and not is_stated)):
            first = next(cell for cell in self._cells[row, ::-1] if cell)
            keep = "move it down" if is_plain else "pass --header"
            remedy = f"delete it if it is more of the header, or else {keep}"
            raise self._table.fault(row, f"({first!r:.40}) is unlike the rows below it; {remedy}")


def _are_values(cells: list[str]) -> bool:
    """Half of them are numbers, or nine tenths begin as dates, times and amounts do."""
    numbers, values = (sum(map(test, cells)) / len(cells) for test in (is_numeral, _is_value))
    return numbers >= 0.5 or values >= 0.9


def _is_value(cell: str) -> bool:
    return _VALUE.match(cell) is not None


def _has_the_form_of(cell: str, others: list[str]) -> bool:
    """Say whether a cell differs from one of the others only in its digits, as ids and dates do."""
    form = re.sub(r"\d+", "0", cell)
    return "0" in form and any(form == re.sub(r"\d+", "0", other) for other in others)
