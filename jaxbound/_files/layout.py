"""What a user can say about a table, where the file alone leaves room for doubt."""

from typing import NamedTuple

from jaxbound._errors import InputError


class Layout(NamedTuple):
    """The options of `load_pmf`.

    Attributes:
        column: The values' column: its title, or its number from 1.
        decimal: The decimal mark of numbers such as 1,234 that can be read both ways.
    """

    column: str | None = None
    symbol_column: str | None = None
    decimal: str | None = None
    header: bool | None = None

    @staticmethod
    def of(column: object, symbols: object, decimal: str | None, header: object) -> "Layout":
        if decimal not in (None, ".", ","):
            raise InputError(f"decimal must be '.' or ',', not {decimal!r}")
        titles = (None if title is None else str(title) for title in (column, symbols))
        return Layout(next(titles), next(titles), decimal, None if header is None else bool(header))

    @property
    def picked(self) -> list[str]:
        return [name for name in (self.column, self.symbol_column) if name is not None]

    def or_else(self, other: "Layout") -> "Layout":
        """Fill what this leaves unsaid from another."""
        return Layout._make(b if a is None else a for a, b in zip(self, other, strict=True))

    def without_columns(self) -> "Layout":
        return self._replace(column=None, symbol_column=None)


class MissingColumnError(InputError):
    """A column was asked for that the source does not have."""
