"""A table with a problem a row. Its cells stay text here, and the sweep judges each."""

import re
from typing import Any

import numpy as np

from jaxbound._core.errors import InputError
from jaxbound._read.grid import MORE_CELLS, table_of, unquoted
from jaxbound._read.layout import Layout
from jaxbound._read.printed import with_title_for_row_names
from jaxbound._read.text_file import opened

_HEADER = re.compile(r'^(?!#)(.*[\t;,"])?[ "]*pmf[ "]*([\t;,"].*)?$', re.IGNORECASE | re.MULTILINE)


def read_problem_table(path: str) -> dict[str, Any]:
    """Return the columns by their titles. A row that does not fit has its fault as its pmf."""
    with opened(path, 2**28) as (text, _):
        if (header := _HEADER.search(text)) is None:
            raise InputError("it has no header with a column pmf; add one, as in pmf,n,delta")
        mark = next(
            (mark for mark in "\t;," if mark in header[0]), " " if '" "' in header[0] else ","
        )

        def unless_a_comment(line: re.Match[str]) -> str:
            """A row that fills the table is a problem, even if it starts with #1 or #N/A."""
            cells = [cell.strip() for cell in unquoted(line[0], mark).split(mark)]
            return line[0] * (len(cells) == header[0].count(mark) + 1 and any(cells[1:]))

        rows = re.sub(r'(?m)^ *"?#.*', unless_a_comment, text[header.start() :])
        rows = with_title_for_row_names(rows, mark, Layout()) if rows[0] == '"' else rows
        table = table_of("\n" * text.count("\n", 0, header.start()) + rows, mark)
        titles = [title.lower() for title in table.cells[0]]
        columns = {title: table.cells[1:, i] for i, title in enumerate(titles) if title}
        if "pmf" not in columns or len(columns) < sum(map(bool, titles)):
            raise InputError(f"line {table.lines[0]} must name pmf, and no column twice: {titles}")
    # A cell past the last title may have pushed the others out of their columns.
    for row in np.flatnonzero((table.cells[:, titles.index([*columns][-1]) + 1 :] != "").any(1)):
        table.cells[row] = ""
        columns["pmf"][row - 1] = InputError(MORE_CELLS.format(table.lines[row]))
    return columns
