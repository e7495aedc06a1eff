"""What a user can say about a table that leaves room for doubt, and what is read from it."""

from typing import Any, NamedTuple

from jaxbound._core.errors import ColumnError, InputError
from jaxbound._core.text import listed

_CHOICES = {"decimal": (".", ","), "missing": ("keep", "drop"), "totals": ("keep", "drop")}


class Layout(NamedTuple):
    column: str | None = None
    symbol_column: str | None = None
    decimal: str | None = None
    header: bool | None = None
    missing: str | None = None
    totals: str | None = None

    @staticmethod
    def of(*options: Any) -> "Layout":
        for name, (one, other) in _CHOICES.items():
            if (choice := getattr(Layout(*options), name)) not in (None, one, other):
                raise InputError(f"{name} must be {one!r} or {other!r}, not {choice!r}")
        typed = zip((str, str, str, bool, str, str), options, strict=True)
        return Layout._make(None if option is None else kind(option) for kind, option in typed)

    @property
    def picked(self) -> list[str]:
        return [name for name in (self.column, self.symbol_column) if name is not None]


def place_of_column(name: str, titles: list[str] | None, width: int) -> int:
    """Find a column by its title, or else by its number from 1."""
    for spelled in (str, str.casefold):
        places = [i for i, title in enumerate(titles or ()) if spelled(title) == spelled(name)]
        if len(places) > 1:
            raise InputError(f"two columns are called {name!r}; pick one by its number")
        if places:
            return places[0]
    if name.isdecimal() and 1 <= float(name) <= width:
        return int(name) - 1
    every = [(titles[i] if titles else "") or str(i + 1) for i in range(width)]
    raise ColumnError(f"there is no column {name!r}; the columns are {listed(every, 10)}")


class Reading(NamedTuple):
    """The values of a source, where in it they were, and how many columns it has.

    The `titles` are those of a table's values and of its symbols.
    """

    values: Any
    how: str = ""
    width: int = 0
    titles: tuple[str, str] = ("", "")
