"""Cut a text into a table of cells, by pandas."""

import io
import re
from typing import TYPE_CHECKING, Any

import numpy as np

from jaxbound._core.errors import InputError
from jaxbound._core.limits import MAX_SYMBOLS
from jaxbound._core.numerics import Counts
from jaxbound._read.table import Column, LineError, Table, normalised

if TYPE_CHECKING:
    import pandas as pd

NO_SEPARATOR = "\x1f"
# This stands for a cell that was in quotes, or that is filled in a column that was not read.
FILLED = "\x02"
UNREAD = np.array(["", FILLED], object)
# Editors leave a lone tab, an end-of-file mark or a space of no width on an empty line.
_BLANKS = {"", "\t", "\x1a", "\u200b"}


class QuoteError(LineError):
    """A quotation mark is not closed. In a stream, its end may be yet to come."""


def quoted_cell(separator: str) -> str:
    mark = re.escape(separator)
    return rf'(?<![^\n{mark} ])"(?:[^"]++|"")*+"(?= *(?:{mark}|\n|\Z))'


def width_of(text: str, separator: str) -> int:
    if separator not in text:
        return 1
    bare = re.sub(quoted_cell(separator), FILLED, text)
    bare = re.sub(" +", " ", bare) if separator == " " else bare
    if (width := 1 + max(line.count(separator) for line in bare.split("\n"))) > MAX_SYMBOLS + 2:
        raise InputError(f"a line has more than the limit of {MAX_SYMBOLS:,} cells; shorten it")
    return width


def cut(text: str, separator: str, first_line: int = 1, types: list[Any] | None = None) -> Table:
    """Return the rows that are not empty.

    `types` are pandas', for each column. Of a column whose type is None, only whether each cell is
    empty is read.
    """
    if '""' in text and separator not in text:
        # In a lone column, only quotes tell an empty cell from an empty line.
        text = re.sub(r'(?m)^""$', FILLED, text)
    types = types or [object] * width_of(text, separator)
    if (frame := _frame(text, separator, types)) is None:
        # A quotation mark is open, or a late line is wider than the first ones.
        _lines_of_rows(text, separator, first_line)
        types = types + [object] * (width_of(text, separator) - len(types))
        if (frame := _frame(text, separator, types)) is None:
            raise InputError("it is not CSV; check its quotation marks")
    lines = np.arange(first_line, first_line + len(frame))
    if '"' in text and len(frame) < text.count("\n") + (not text.endswith("\n")):
        lines = _lines_of_rows(text, separator, first_line)[: len(frame)]
    if set(types) == {object} and len(frame) < len(types):
        # pandas is slow to give each of many short columns.
        columns = [Column.of([*map(normalised, cells)]) for cells in frame.to_numpy().T.tolist()]
    else:
        columns = [(column_of if types[i] else _unread)(cells) for i, cells in frame.items()]
    kept = np.any([_is_filled(column) for column in columns], axis=0)
    if len(columns) == 1 and FILLED in text:
        columns = [Column.of([cell.strip(FILLED) for cell in columns[0].texts], columns[0].codes)]
    table = Table(columns, lines, len(columns), separator=separator)
    return table if kept.all() else table.rows(kept)


def _frame(text: str, separator: str, types: list[Any]) -> "pd.DataFrame | None":
    # Only a table is worth the wait for pandas.
    import pandas as pd

    most_cells = 2**25 + 2 * len(text)
    if len(text) * len(types) > most_cells and text.count("\n") * len(types) > most_cells:
        raise InputError("one line has far more cells than the rest; quote what holds a separator")
    # A first line of the full width spares pandas a guess at it.
    data = io.BytesIO((separator.join(['""'] * len(types)) + "\n" + text).encode())
    options: Any = {"na_filter": False, "skip_blank_lines": False, "skipinitialspace": True}
    options |= {"names": range(len(types)), "dtype": {i: t or "S1" for i, t in enumerate(types)}}
    try:
        # In pieces, pandas would not notice a row that is too wide at the start of one.
        return pd.read_csv(data, sep=separator, low_memory=False, **options).iloc[1:]
    except pd.errors.ParserError:
        return None


def _lines_of_rows(text: str, separator: str, first_line: int) -> Counts:
    """Find the line on which each row begins, where cells in quotes may hold line breaks."""
    bare = re.sub(quoted_cell(separator), lambda cell: FILLED + "\0" * cell[0].count("\n"), text)
    spans = [1 + row.count("\0") for row in bare.split("\n")]
    lines = first_line + np.cumsum([0, *spans])
    if stray := re.search(rf'(?<![^\n{re.escape(separator)}]) *"', bare):
        line = lines[bare.count("\n", 0, stray.start())]
        raise QuoteError.at(line, 'is not CSV: close its quotation mark, or write it as ""')
    return lines


def column_of(cells: "pd.Series") -> Column:
    """Write cells of any type as text. A null is an empty cell."""
    if cells.dtype == "category":
        codes, values = cells.array.codes, cells.cat.categories
    else:
        codes, values = cells.factorize()
    # A float32 stands for the decimal that it was made from.
    given = [*values.to_numpy()] if values.dtype == "f4" else values.tolist()
    texts = [normalised(str(value)) for value in given]
    if codes.min(initial=0) < 0:
        # pandas gives a null the code −1.
        return Column.of([*texts, ""], codes)
    return Column(codes, np.array(texts, object)) if texts == given else Column.of(texts, codes)


def _unread(cells: "pd.Series") -> Column:
    return Column((cells.to_numpy() != b"").astype(np.int8), UNREAD)


def _is_filled(column: Column) -> np.ndarray:
    return np.array([text not in _BLANKS for text in column.texts], bool).take(column.codes)


def cut_until_fault(
    text: str, separator: str, first_line: int = 1, types: list[Any] | None = None
) -> tuple[Table, str, QuoteError | None]:
    """Cut a text that may stop inside a cell. Also return the text that is left, and why."""
    try:
        return cut(text, separator, first_line, types), "", None
    except QuoteError as fault:
        rest = text.split("\n", fault.line - first_line)[-1]
        return cut(text.removesuffix(rest), separator, first_line, types), rest, fault
