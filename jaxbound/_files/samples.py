"""Raw observations, one a line, tallied into counts."""

import collections
from collections.abc import Collection
from typing import NoReturn

import pandas as pd

from jaxbound._errors import InputError
from jaxbound._files import columns, separators
from jaxbound._files.cells import cells_of, without_preamble
from jaxbound._files.header import MOST_LINES_ABOVE, Table, row_with, split
from jaxbound._files.layout import Layout
from jaxbound._files.values import is_numeral
from jaxbound._inputs.symbols import whole_number


def parse_samples(text: str, layout: Layout, known: Collection[str]) -> collections.Counter[str]:
    """`known` are the symbols that are expected, which tell a first observation from a header."""
    text, declared = without_preamble(text)
    grid = cells_of(text, declared or separators.separator_of(text, "\t;,"))
    if grid.empty:
        raise InputError("it is empty: there are no observations")
    table = split(grid, _header(grid, layout, known))
    cells = table.body[_column(table, layout)]
    cells = cells[~cells.isin([c for c in cells.unique() if c.startswith("# ") and c not in known])]
    if (cells == "").any():
        raise InputError(
            f"line {cells.index[cells == ''][0]} has an empty cell for its observation"
        )
    tally = collections.Counter(cells.tolist())
    for symbol in tally:
        if symbol not in known and len(parts := symbol.split()) > 1 and all(map(is_numeral, parts)):
            line = cells.index[cells == symbol][0]
            raise InputError(f"line {line} holds several numbers; give each observation a line")
    # 3 and 3.0 are one number.
    for symbol in [symbol for symbol in tally if "." in symbol and symbol not in known]:
        if (number := whole_number(symbol)) is not None:
            tally[str(number)] += tally.pop(symbol)
    return tally


def _header(grid: pd.DataFrame, layout: Layout, known: Collection[str]) -> int | None:
    rows = grid.head(MOST_LINES_ABOVE).to_numpy().tolist()
    if layout.header is False:
        return None
    if (named := row_with(rows, layout.picked)) is not None:
        return named
    if layout.header:
        return 0
    number = layout.column if layout.column and layout.column.isdecimal() else None
    cells = grid.iloc[:, -1 if number is None else Table(None, grid).column(number)]
    texts = next((i for i, cell in enumerate(cells.head(4)) if is_numeral(cell)), 0)
    if cells.iloc[0] in known or (is_numeral(cells.iloc[0]) and rows[0][0]):
        return None
    if texts and all(map(is_numeral, cells.iloc[texts:].unique())):
        return texts - 1 if texts == 1 or grid.shape[1] > 1 else _ask(grid, cells)
    if grid.shape[1] > 1 and not rows[0][0]:
        return 0
    return None if (cells == cells.iloc[0]).sum() > 1 else _ask(grid, cells)


def _ask(grid: pd.DataFrame, cells: pd.Series) -> NoReturn:
    raise InputError(
        f"line {grid.index[0]} ({cells.iloc[0]!r:.40}) may be a header or an observation; pass "
        "--column with the header's title, --header if it is the first line, or --no-header"
    )


def _column(table: Table, layout: Layout) -> int:
    if layout.column is not None:
        return table.column(layout.column)
    places = columns.data_columns(table)
    if len(places) > 1:
        raise InputError(
            f"it has the columns {table.names(places)}; pick the observations with --column, or "
            "put each on its own line, in quotes if it holds a comma"
        )
    return places[0]
