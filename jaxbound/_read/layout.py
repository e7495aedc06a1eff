"""What a user says of a table, what a view wants of it, and what is read from it."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from jaxbound._core.errors import InputError
from jaxbound._core.limits import MAX_OBSERVATIONS, MAX_SYMBOLS
from jaxbound._read.totals import LAST_ROWS

_CHOICES = {"decimal": (".", ","), "missing": ("keep", "drop"), "totals": ("keep", "drop")}
FLAGS = "column", "symbol_column", "decimal", "header", "missing", "totals"


class Layout(NamedTuple):
    """The `FLAGS` about tables. `beside` is a column of the same file that has other values."""

    column: str | None = None
    symbol_column: str | None = None
    decimal: str | None = None
    header: bool | None = None
    missing: str | None = None
    totals: str | None = None
    beside: str | None = None

    @staticmethod
    def of(*options: Any) -> "Layout":
        for name, (one, other) in _CHOICES.items():
            if (choice := getattr(Layout(*options), name)) not in (None, one, other):
                raise InputError(f"{name} must be {one!r} or {other!r}, not {choice!r}")
        kinds = str, str, str, bool, str, str
        typed: Any = [x if x is None else kind(x) for kind, x in zip(kinds, options, strict=True)]
        return Layout(*typed)

    @property
    def picked(self) -> list[str]:
        """The columns that were asked for. A --symbol-column of 0 asks for none."""
        names = self.column, None if self.symbol_column == "0" else self.symbol_column
        return [name for name in names if name is not None]


def titles_among(picked: Any) -> set[str]:
    """Return the names that can only be titles, in lower case. A small number is a place."""
    return {name.casefold() for name in picked if not (name.isdecimal() and len(name) < 3)}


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
        return Wanted(layout, None, layout.picked, False, 2**25, MAX_SYMBOLS + LAST_ROWS)


class Reading(NamedTuple):
    """The values of a source, where in it they were, and how many columns it has.

    Attributes:
        may_be_raw: Whether it was read as counts, but looks like a log of observations.
    """

    values: Any
    how: str = ""
    width: int = 0
    may_be_raw: bool = False
