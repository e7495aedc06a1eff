"""The table that every file becomes. Its cells are text, and each row knows its line."""

import dataclasses
import functools
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from jaxbound._core.errors import ColumnError, InputError
from jaxbound._core.numerics import Counts, Flags, Texts
from jaxbound._core.text import listed


class LineError(InputError):
    """A fault on one line. A stream's lines above it still count."""

    line: int

    @classmethod
    def at(cls, line: Any, fault: str, unit: str = "line") -> Self:
        error = cls(f"{unit} {line} {fault}")
        error.line = int(line)
        return error


def normalised(cell: str) -> str:
    """Trim a cell and compose its accents. One of blanks alone was in quotes, and is a symbol."""
    return unicodedata.normalize("NFC", cell.strip() or cell)


class Column(NamedTuple):
    """Cells that are kept once each: that of row i is texts[codes[i]]."""

    codes: np.ndarray
    texts: Texts

    @staticmethod
    def of(texts: Sequence[str], codes: Any = slice(None)) -> "Column":
        """Give equal texts one code. With no `codes`, the texts are the cells."""
        places: dict[str, int] = {}
        merged = np.array([places.setdefault(text, len(places)) for text in texts], np.int32)
        return Column(merged[codes], np.array([*places], object))

    @property
    def cells(self) -> list[str]:
        return self.texts[self.codes].tolist()

    def holds(self, text: str) -> Flags:
        codes = np.flatnonzero(self.texts == text)
        return self.codes == int(codes[0]) if codes.size else np.zeros(self.codes.size, bool)

    def counts(self) -> Counts:
        return np.bincount(self.codes, minlength=self.texts.size)

    def compact(self) -> "Column":
        """Forget the texts that no row has."""
        used = self.counts() > 0
        if used.all():
            return self
        return Column((np.cumsum(used, dtype=np.int32) - 1)[self.codes], self.texts[used])


@dataclasses.dataclass(frozen=True)
class Table:
    """The rows below any header.

    Attributes:
        width: How many columns it should have. Any others hold cells that lie outside it.
        form: Its format or its encoding, unless it is text in UTF-8.
        unit: What `lines` numbers, for messages.
        decimal: Its decimal mark, if its format has only one.
        has_start: Whether it has the first rows of its file. A piece of a stream may not.
        has_end: Whether it has the last.
        is_cut: Whether its last line has no end, and so may be half written.
    """

    columns: list[Column]
    lines: Counts
    width: int
    titles: list[str] | None = None
    form: str = ""
    unit: str = "line"
    decimal: str | None = None
    separator: str = ""
    has_start: bool = True
    has_end: bool = True
    is_cut: bool = False

    @staticmethod
    def of(rows: Sequence[Sequence[str]], lines: Any = None, **more: Any) -> "Table":
        columns = [Column.of([*map(normalised, cells)]) for cells in zip(*rows, strict=True)]
        lines = np.arange(1, len(rows) + 1) if lines is None else np.asarray(lines)
        return Table(columns, lines, len(columns), **more)

    def __len__(self) -> int:
        return self.lines.size

    def replace(self, **changes: Any) -> "Table":
        return dataclasses.replace(self, **changes)

    def rows(self, kept: Any) -> "Table":
        columns = [Column(codes[kept], texts) for codes, texts in self.columns]
        return self.replace(columns=columns, lines=self.lines[kept])

    @functools.cached_property
    def cells(self) -> Texts:
        return np.stack([texts[codes] for codes, texts in self.columns], axis=1)

    @property
    def has_gaps(self) -> bool:
        """Whether any line between its first row and its last is no row."""
        return bool(self.lines[-1] - self.lines[0] >= len(self))

    def title(self, place: int) -> str:
        return self.titles[place] if self.titles else ""

    def names(self, places: Iterable[int]) -> str:
        return listed([self.title(i) or str(i + 1) for i in places], 10)

    def find(self, name: str) -> int:
        return place_of_column(name, self.titles, self.width)

    def fault(self, row: Any, fault: str) -> LineError:
        return LineError.at(self.lines[row], fault, self.unit)

    def overflows(self) -> Flags:
        """Say which rows have a cell outside the table, which may have pushed others aside."""
        outside = [~column.holds("") for column in self.columns[self.width :]]
        return np.any([np.zeros(len(self), bool), *outside], axis=0)

    def whole(self) -> "Table":
        if (overflows := self.overflows()).any():
            raise self.overflow(overflows.argmax())
        return self.replace(columns=self.columns[: self.width])

    def overflow(self, row: Any) -> LineError:
        than = "the header" if self.titles else "the others"
        return self.fault(row, f"has more cells than {than}; quote what holds the separator")

    def described(self, how: str) -> str:
        return f"{how} ({self.form})" if self.form else how


def place_of_column(name: str, titles: list[str] | None, width: int) -> int:
    """Find a column by its title, or else by its number from 1."""
    for spelled in (str, str.casefold):
        wanted = spelled(normalised(name))
        places = [i for i, title in enumerate(titles or ()) if spelled(title) == wanted]
        if len(places) > 1:
            raise InputError(f"two columns are called {name!r}; pick one by its number")
        if places:
            return places[0]
    if name.isdecimal() and 1 <= float(name) <= width:
        return int(name) - 1
    every = [(titles[i] if titles else "") or str(i + 1) for i in range(width)]
    raise ColumnError(f"there is no column {name!r}; the columns are {listed(every, 10)}")
