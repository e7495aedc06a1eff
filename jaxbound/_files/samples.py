"""Raw observations, one a line, tallied into counts."""

import collections
from collections.abc import Collection
from typing import NoReturn

import pandas as pd

from jaxbound._errors import InputError
from jaxbound._files import columns, separators
from jaxbound._files.grid import grid_of, without_preamble
from jaxbound._files.header import MOST_LINES_ABOVE, Table, row_with, split
from jaxbound._files.layout import Layout
from jaxbound._files.values import is_numeral
from jaxbound._inputs.symbols import whole_number


def parse_samples(text: str, layout: Layout, known: Collection[str]) -> collections.Counter[str]:
    """`known` are the symbols that are expected, which tell a first observation from a header."""
    text, declared = without_preamble(text)
    grid = grid_of(text, declared or separators.separator_of(text, "\t;,"))
    if grid.empty:
        raise InputError("it is empty: there are no observations")
    table = split(grid, _header(grid, layout, known))
    fields = table.body[_column(table, layout)]
    comments = [c for c in fields.unique() if c.startswith("# ") and c not in known]
    fields = fields[~fields.isin(comments)]
    if (fields == "").any():
        line = fields.index[fields == ""][0]
        raise InputError(f"line {line} has an empty cell for its observation")
    tally = collections.Counter(fields.tolist())
    for symbol in tally:
        if symbol not in known and len(parts := symbol.split()) > 1 and all(map(is_numeral, parts)):
            line = fields.index[fields == symbol][0]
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
    fields = grid.iloc[:, -1 if number is None else Table(None, grid).column(number)]
    texts = next((i for i, field in enumerate(fields.head(4)) if is_numeral(field)), 0)
    if fields.iloc[0] in known or (is_numeral(fields.iloc[0]) and rows[0][0]):
        return None
    if texts and all(map(is_numeral, fields.iloc[texts:].unique())):
        return texts - 1 if texts == 1 or grid.shape[1] > 1 else _ask(grid, fields)
    if grid.shape[1] > 1 and not rows[0][0]:
        return 0
    return None if (fields == fields.iloc[0]).sum() > 1 else _ask(grid, fields)


def _ask(grid: pd.DataFrame, fields: pd.Series) -> NoReturn:
    raise InputError(
        f"line {grid.index[0]} ({fields.iloc[0]!r:.40}) may be a header or an observation; pass "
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
