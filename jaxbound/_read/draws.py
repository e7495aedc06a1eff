"""Read a stream's lines as symbols of a pmf. A line that may be misread is never an alarm."""

import csv
import re
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from jaxbound._core.errors import MISSING_REMEDY, InputError, log
from jaxbound._core.limits import MAX_LINE
from jaxbound._core.numerics import Counts
from jaxbound._core.text import listed
from jaxbound._data import names
from jaxbound._data.matching import spelled_as
from jaxbound._data.observed import GAPS
from jaxbound._data.symbols import Ranked, Unnamed
from jaxbound._read.entries import TOTAL
from jaxbound._read.layout import Layout, place_of_column
from jaxbound._read.strays import OR_RULE_IT_OUT, refuse_a_slip, refuse_a_total
from jaxbound._read.stream import TOO_LONG, Lines, UnreadableError
from jaxbound._read.text_file import ENCODINGS
from jaxbound._read.values import is_numeral

_SKIPPED, _ENDED = -1, -2
_MOST_REMEMBERED = 2**24
_NOT_DATA = re.compile(r'[\s,;\x1a\u200b]*|"?#+([ \t].*)?|"?sep=."?[,;\t]*')
_UNREADABLE = re.compile(r"[\0-\x08\x0a-\x1f\x7f-\x9f\ufffd]")
NAME_THEM = "name the pmf's symbols, as in a=0.9,b=0.1, or in a file with the columns symbol,weight"


class Draws:
    """The place of each observation among the pmf's symbols, in an array for each read.

    A symbol that the pmf lacks has the place after the last, and ends the stream.

    Attributes:
        symbols: The pmf's, and then any that it lacks.
        is_numbered: Whether the pmf names no symbols, so that they are taken to be 1 to k.
    """

    def __init__(self, source: str, pmf: Mapping[str, float], layout: Layout) -> None:
        self.symbols, self.lines, self._layout = list(pmf), Lines(source), layout
        self.is_numbered = isinstance(pmf, Unnamed | Ranked)
        self._places = {names.spelling_of(symbol): i for i, symbol in enumerate(pmf)}
        self._by_value = {names.value_of(symbol): i for i, symbol in enumerate(pmf)}
        self._states = _States(() if self.is_numbered else self.symbols)
        self._k, self._is_even = len(pmf), len({*pmf.values()}) == 1
        self._memory, self._has_seen_last = _Memory(self), False
        self._header: str | None = None
        self._first: str | None = None
        self._fault: str | None = None
        # The separator and the place of the column that is read, once its header has come.
        self._column: tuple[str, int] | None = None
        self._width = 1
        self._lines_before, self._kept = 0, np.zeros(0, np.int64)

    def __iter__(self) -> Iterator[Counts]:
        try:
            for lines in self.lines:
                places = np.fromiter(map(self._memory.__getitem__, lines), np.int64, len(lines))
                end = int(places.argmin()) if _ENDED in places else len(lines)
                self._kept = np.flatnonzero(places[:end] >= 0)
                if self._kept.size:
                    yield places[self._kept]
                self._lines_before += end
                if self._fault:
                    raise UnreadableError(self._fault)
        except UnreadableError as error:
            raise InputError(f"{self.lines.name}: line {self._lines_before + 1}: {error}") from None
        if self._first is None:
            raise InputError(f"{self.lines.name}: it is empty: there are no observations")

    def line_of(self, index: int) -> int:
        """Return the number of the line of an observation in the last array."""
        return self._lines_before + int(self._kept[index]) + 1

    def place_of(self, line: str) -> tuple[int, bool]:
        """Also say whether the same line would always be read so."""
        if self._fault or len(self.symbols) > self._k:
            return _ENDED, False
        try:
            was_ready = self._layout.column is None or self._column is not None
            symbol = self._cell(line)
            return (_SKIPPED, was_ready) if symbol is None else self._observed(symbol)
        except InputError as error:
            self._fault = str(error)
            return _ENDED, False

    def _cell(self, line: str) -> str | None:
        if len(line) > MAX_LINE:
            raise InputError(TOO_LONG)
        # Files that were joined have a byte-order mark at the start of each.
        text = line.lstrip("\ufeff").strip()
        if text and self._layout.column is None and names.spelling_of(text) in self._places:
            return text
        # In a table, a line that has all its cells is a row, even if it starts as a comment does.
        is_row = self._column and text[:1] == "#" and text.count(self._column[0]) + 1 == self._width
        if _NOT_DATA.fullmatch(text) and not (is_row and self._width > 1):
            return None
        if "\x1b[" in text:
            raise InputError(f"{text!r:.40} has a terminal's escapes; turn the writer's colour off")
        if re.fullmatch(r",\d*[1-9]0*", text):
            # It may have a decimal comma, and not an empty first cell.
            self._refuse_a_slip(text)
        if _UNREADABLE.search(text):
            raise InputError(f"{text!r:.40} is not text; save the file in UTF-8")
        mark = self._column[0] if self._column else _separator_of(text)
        try:
            cut = csv.reader(
                [line.strip("\ufeff ")], delimiter=mark, strict=True, skipinitialspace=True
            )
            cells = [cell.strip() or cell for cell in next(cut)]
        except csv.Error:
            raise InputError(f"{text!r:.40} is not CSV; close its quotation mark") from None
        if self._layout.column is not None:
            return self._picked(self._layout.column, [cell.strip() for cell in cells], mark)
        if len(filled := [cell for cell in cells if cell.strip()] or cells[:1]) > 1:
            remedy = "write numbers without commas, and " * is_numeral(text) + "pick a --column"
            raise InputError(f"{text!r:.40} has several cells; {remedy}")
        return filled[0]

    def _picked(self, name: str, cells: list[str], mark: str) -> str | None:
        """The first line settles the column. One that is picked by its title has a header."""
        if self._column is None:
            is_title = not (name.isdecimal() and len(name) < 3)
            place = place_of_column(name, cells if is_title else None, len(cells))
            self._column, self._width = (mark, place), len(cells)
            if is_title:
                self._header, self._layout = cells[place], self._layout._replace(header=True)
                return None
        if len(cells) != self._width:
            remedy = "mend it, or quote what holds the separator"
            raise InputError(
                f"it has {len(cells)} cells, and the first line {self._width}; {remedy}"
            )
        return cells[self._column[1]]

    def _observed(self, symbol: str) -> tuple[int, bool]:
        if self._first is None and self._header is None and self._is_header(symbol):
            self._header = symbol
            return _SKIPPED, False
        if (place := self._find(symbol)) is None and symbol in GAPS:
            if self._layout.missing == "drop":
                return _SKIPPED, True
            if not (symbol or self._layout.missing):
                raise InputError(f"it has an empty cell; {MISSING_REMEDY}")
            if self._layout.missing:
                symbol, place = names.MISSING, self._places.get(None)
        if place is None and symbol == self._header and self._layout.header:
            return _SKIPPED, True
        if place is None and self._layout.totals == "drop" and TOTAL.fullmatch(symbol):
            return _SKIPPED, True
        if place is None:
            self._refuse_a_misreading(symbol)
            self.symbols.append(symbol)
        self._has_seen_last |= place == self._k - 1
        self._first = symbol if self._first is None else self._first
        return self._k if place is None else place, True

    def _is_header(self, symbol: str) -> bool:
        if self._layout.header is not None:
            return self._layout.header
        if self._find(symbol) is not None or symbol in GAPS:
            return False
        # pandas writes 0 above a Series without a name.
        if is_numeral(symbol) and (symbol != "0" or self.is_numbered):
            return False
        if all(map(is_numeral, self.symbols)) and not re.match(r"\W*\d|[\[{]", symbol):
            log.warning("%s: %r is taken for a header", self.lines.name, symbol[:40])
            return True
        self._refuse_a_slip(symbol)
        doubt = "may be a header or an observation; pass --header or --no-header"
        raise InputError(f"{symbol!r:.40} {doubt}")

    def _find(self, symbol: str) -> int | None:
        if (place := self._places.get(names.spelling_of(symbol))) is not None:
            self._states.are_used = bool(self._states.are_used)
            return place
        if self._is_even and self.symbols[-1] != "0" and self._may_count_from_0(symbol):
            # The weights are equal, so 0 can take the place of k.
            last, self.symbols[-1] = self.symbols[-1], "0"
            self._places["0"] = self._places.pop(last)
            self._by_value[names.value_of("0")] = self._by_value.pop(names.value_of(last))
        place = self._states.settled(symbol, self._by_value.get(names.value_of(symbol)))
        if place is not None or self.is_numbered:
            return place
        # The first observation tells whether 10 is a bit string or a number.
        spelled = spelled_as([self._first or symbol, symbol], self.symbols)[1]
        return self._places.get(names.spelling_of(spelled))

    def _may_count_from_0(self, symbol: str) -> bool:
        return self.is_numbered and not self._has_seen_last and names.whole_number(symbol) == 0

    def _refuse_a_misreading(self, symbol: str) -> None:
        self._refuse_a_slip(symbol)
        shown, states = f"{symbol!r:.40}", names.states([symbol])
        if symbol == self._header:
            raise InputError(f"the header {shown} comes again; pass --header or --no-header")
        refuse_a_total(symbol, self._layout.totals)
        is_doubted = self._first is None and (self.is_numbered or self._header is not None)
        if is_doubted and symbol in GAPS:
            raise InputError(f"{shown} may be a missing value; {MISSING_REMEDY}")
        if self._first is None and is_numeral(symbol) and not any(map(is_numeral, self.symbols)):
            theirs = f"the pmf has {listed(self.symbols)}"
            raise InputError(f"{shown} is a number, but {theirs}; match them, {OR_RULE_IT_OUT}")
        is_zero = self._may_count_from_0(symbol)
        is_state = states is not None and states.size == self._k
        if self.is_numbered and (self._first is None or is_zero or is_state):
            raise InputError(f"{shown} is not among the places 1 to {self._k}; {NAME_THEM}")
        if self._first is None and self._header is not None and not is_numeral(symbol):
            remedy = "remove the lines above the data, and pass --no-header"
            raise InputError(f"{shown} may be a header too; {remedy}")

    def _refuse_a_slip(self, symbol: str) -> None:
        seen = {self.symbols[place] for place in self._memory.values() if place >= 0}
        refuse_a_slip(symbol, self.symbols, seen, self.lines.is_cut, self._width == 1)
        if self.lines.form == ENCODINGS["cp1252"] and not symbol.isascii():
            doubt = "which may be from another encoding; save the file in UTF-8"
            raise InputError(f"the pmf lacks {symbol!r:.40}, {doubt}")


def _separator_of(line: str) -> str:
    bare = re.sub('".*?"', "", line)
    return next((mark for mark in "\t;" if mark in bare), ",")


class _States:
    """Match bit strings, hex keys and whole numbers with one another, a line at a time.

    Attributes:
        are_used: Whether the stream spells states, so that 0010 is 2, or None until a line tells.
    """

    def __init__(self, symbols: Sequence[str]) -> None:
        found = names.states(symbols) if symbols else None
        self._theirs = found if found and found.sure else None
        numbers = self._theirs.numbers if self._theirs else [*map(names.whole_number, symbols)]
        self._places = {n: i for i, n in enumerate(numbers) if n is not None}
        self._size = (self._theirs and self._theirs.size) or max(self._places, default=0) + 1
        self.are_used: bool | None = False if None in numbers else None

    def settled(self, symbol: str, by_value: int | None) -> int | None:
        """Return the place of a symbol, by its value or its state as the stream has it."""
        ours, number = names.states([symbol]), names.whole_number(symbol) if self._theirs else None
        if ours and (not ours.size or ours.fit(self._size)):
            number = ours.numbers[0]
        by_state = None if number is None else self._places.get(number)
        if self.are_used is None and by_state != by_value:
            if None not in (by_state, by_value):
                raise InputError(f"{symbol!r} may be bits or a number; spell it as the pmf does")
            self.are_used = by_value is None
        return by_state if self.are_used else by_value


class _Memory(dict[str, int]):
    """Lines repeat, so each is read once. Comments need not, so it forgets when it is full."""

    def __init__(self, draws: Draws) -> None:
        self._read, self._size = draws.place_of, 0

    def __missing__(self, line: str) -> int:
        place, always = self._read(line)
        if always:
            if self._size > _MOST_REMEMBERED:
                self.clear()
                self._size = 0
            self[line], self._size = place, self._size + len(line) + 100
        return place
