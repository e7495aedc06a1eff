"""Cut a text into cells, which stay text. Every table of every command is cut here."""

import io
import re
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from jaxbound._core.errors import InputError, log
from jaxbound._core.limits import MAX_SYMBOLS
from jaxbound._core.numerics import Counts, Texts
from jaxbound._core.text import listed
from jaxbound._read.layout import place_of_column
from jaxbound._read.values import QUOTED

NO_SEPARATOR = "\x1f"
MORE_CELLS = "line {} has more cells than the header; quote what holds the separator"


class Table(NamedTuple):
    """Cells, with each row's line and each column's place in the text."""

    cells: Texts
    lines: np.ndarray
    places: Counts
    titles: list[str] | None = None

    @property
    def width(self) -> int:
        return len(self.places)

    def rows(self, kept: Any) -> "Table":
        return self._replace(cells=self.cells[kept], lines=self.lines[kept])

    def filled(self) -> "Table":
        """Drop the rows and the columns that are empty."""
        rows, columns = ((self.cells != "").any(axis) for axis in (1, 0))
        return Table(self.cells[rows][:, columns], self.lines[rows], self.places[columns])

    def column(self, place: int) -> list[str]:
        return self.cells[:, place].tolist()

    def title(self, place: int) -> str:
        return self.titles[place] if self.titles else ""

    def names(self, places: Iterable[int]) -> str:
        return listed([self.title(i) or str(i + 1) for i in places], 10)

    def find(self, name: str) -> int:
        return place_of_column(name, self.titles, self.width)


def unquoted(text: str, separator: str) -> str:
    """Put one character in place of each cell that is in quotes."""
    cell = rf'(?<![^\n{re.escape(separator)} ])"(?:[^"]++|"")*+"(?= *(?:{re.escape(separator)}|$))'
    return re.sub(cell, QUOTED, text, flags=re.MULTILINE) if '"' in text else text


def width_of(text: str, separator: str, most_rows: int | None) -> int:
    text = "\n".join(text[: 2**22].split("\n", most_rows)[:most_rows]) if most_rows else text
    lines = unquoted(text, separator).split("\n")
    if (width := 1 + max(line.count(separator) for line in lines)) > MAX_SYMBOLS + 1:
        raise InputError(f"a line has more than the limit of {MAX_SYMBOLS:,} cells; shorten it")
    return width


def table_of(text: str, separator: str, most_rows: int | None = None) -> Table:
    frame = cut(text, separator, [object] * width_of(text, separator, most_rows), most_rows)
    codes, distinct = pd.factorize(frame.to_numpy().ravel())
    cells = stripped(distinct)[codes].reshape(frame.shape)
    return Table(cells, np.arange(len(cells)), np.arange(frame.shape[1])).filled()


def stripped(cells: Any) -> Texts:
    """Only quotes can make a cell of blanks, and that is a symbol."""
    return np.array([cell.strip() or cell for cell in np.asarray(cells)], object)


def cut(text: str, separator: str, types: list[Any], most_rows: int | None = None) -> pd.DataFrame:
    """Return a column of each type. Row i is line i, and row 0 is empty."""
    lines = most_rows or text.count("\n") + (not text.endswith("\n"))
    if '"' in text and separator not in text and '""' in text:
        # In a lone column, only quotes tell an empty cell from an empty line.
        text = re.sub(r'(?m)^""$', QUOTED, text)
    if lines * len(types) > 2**25 + 2 * len(text):
        raise InputError("one line has far more cells than the rest; quote what holds a separator")
    # A first line of the full width spares pandas a guess at it.
    data = io.BytesIO((separator.join(['""'] * len(types)) + "\n" + text).encode())
    options = {"names": range(len(types)), "dtype": dict(enumerate(types)), "nrows": most_rows}
    options |= {"na_filter": False, "skip_blank_lines": False, "skipinitialspace": True}
    try:
        frame = pd.read_csv(data, sep=separator, low_memory=False, **options)
    except pd.errors.ParserError as error:
        _check_quotes(text, separator)
        line = int(re.findall(r"(?:line|row) (\d+)", str(error))[0]) - 1
        raise InputError(MORE_CELLS.format(line)) from None
    if most_rows is None and len(frame) <= lines and '"' in text:
        _check_quotes(text, separator)
        log.warning("some cells in quotes hold line breaks, so there are fewer rows than lines")
    return frame


def _check_quotes(text: str, separator: str) -> None:
    if stray := re.search(rf'(?<![^\n{re.escape(separator)}]) *"', unquoted(text, separator)):
        line = stray.string.count("\n", 0, stray.start()) + 1
        raise InputError(f'line {line} is not CSV: close its quotation mark, or write it as ""')
