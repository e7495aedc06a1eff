"""What a user can say about a table that leaves room for doubt, and what is read from it."""

from typing import Any, NamedTuple

from jaxbound._core.errors import InputError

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


class Reading(NamedTuple):
    """The values of a source, where in it they were, and how many columns it has.

    Attributes:
        may_be_raw: Whether it was read as counts, but looks like a log of observations.
    """

    values: Any
    how: str = ""
    width: int = 0
    may_be_raw: bool = False
