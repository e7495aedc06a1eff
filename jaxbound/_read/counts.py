"""A table as a value for each symbol."""

import collections
import re
from typing import Any

import numpy as np

from jaxbound._core.errors import MISSING_REMEDY
from jaxbound._data.names import MISSING
from jaxbound._data.observed import FEW
from jaxbound._data.symbols import Unnamed
from jaxbound._read import totals
from jaxbound._read.columns import chosen_columns, is_titled_values
from jaxbound._read.layout import Layout, Reading
from jaxbound._read.numerals import is_numeral, parse_values, whole_numbers
from jaxbound._read.reader import UNIQ
from jaxbound._read.table import Table

_PERCENT_TITLE = re.compile(r"%|percent|(?<![a-z])pct(?![a-z])", re.IGNORECASE)
# So many rows, with at most half as many values and no more than this, look like observations.
_LEAST_ROWS, _MOST_VALUES = 10, 12


class Weights(dict[str, float]):
    """A table's values, and the rows that were dropped for totals only because they are sums."""

    dropped: dict[str, float]


def restore_shared_rows(one: Any, other: Any) -> None:
    """A row is no total if the other side has its symbol as an ordinary row."""
    for side, beside in ((one, other), (other, one)):
        if isinstance(side, Weights):
            side.update({name: n for name, n in side.dropped.items() if name in beside})


def counts_of(table: Table, layout: Layout) -> Reading:
    if not layout.picked and _runs_across(table):
        first = 1 if table.titles and not table.title(0) else 0
        rows = [(table.title(i), table.cells[0, i]) for i in range(first, table.whole().width)]
        turned = Table.of(rows, range(first + 1, table.width + 1), unit="column")
        weights = weights_of(
            turned.replace(decimal=table.decimal), 1, 0 if table.titles else None, layout
        )
        return Reading(weights, table.described("its one row"))
    # Without a header, nothing says which cell a short row lacks.
    filled = (table.cells != "").sum(axis=1)
    if not table.titles and table.width > 2 and filled.min() < filled.max():
        remedy = "quote what holds the separator, or pass --header if the table has one"
        raise table.fault(filled.argmin(), f"has fewer cells than others; {remedy}")
    value, symbol = chosen_columns(table, layout)
    weights = weights_of(table, value, symbol, layout)
    if isinstance(weights, Unnamed) and table.titles in (["", "count"], ["", "proportion"]):
        weights.row_numbers = tuple(table.columns[0].cells)
    if table.form == UNIQ:
        return Reading(collections.Counter(weights), "the counts of uniq -c", 2)
    symbols = "" if symbol is None else f", with the symbols in {table.names([symbol])}"
    how = table.described(f"column {table.names([value])}{symbols}")
    return Reading(weights, how, table.width, _looks_like_a_log(table, value, symbol))


def weights_of(table: Table, value: int, symbol: int | None, layout: Layout) -> dict[str, float]:
    cells = table.columns[value].cells
    if "" in cells:
        remedy = "write one, or start the line with '# ' if it is a title or a note"
        raise table.fault(cells.index(""), f"has an empty cell where a value goes; {remedy}")
    places = (f"the value on {table.unit} {line}" for line in table.lines.tolist())
    in_percent = _PERCENT_TITLE.search(table.title(value)) is not None
    mark = table.decimal or layout.decimal
    values = parse_values(dict(zip(places, cells, strict=True)), mark, in_percent)
    marked = totals.totals_among(table.cells, np.array(values)[:, None], layout.totals)
    kept = totals.kept_rows(table, marked, layout.totals)
    table.rows(kept).whole()
    if symbol is None:
        return Unnamed.of(np.compress(kept, values).tolist())
    weights = Weights()
    weights.dropped = {}
    for row, (name, number) in enumerate(zip(table.columns[symbol].cells, values, strict=True)):
        if not kept[row]:
            if name and not totals.is_called_total(name):
                weights.dropped[name] = number
        elif not (name or layout.missing):
            raise table.fault(row, f"has an empty cell where its symbol goes; {MISSING_REMEDY}")
        elif name.startswith("# ") and table.separator:
            raise table.fault(row, f"may be a comment or the symbol {name!r}; rename or drop it")
        elif (name or MISSING) in weights:
            raise table.fault(row, f"repeats the symbol {name!r}; sum them, or use --samples")
        elif name or layout.missing == "keep":
            weights[name or MISSING] = number
    return weights


def _runs_across(table: Table) -> bool:
    """Say whether the values are along the only row."""
    if len(table) > 1 or table.width < 2:
        return False
    # One letter, as in S,N, is likelier to be a symbol than a title.
    runs_down = table.width == 2 and len(table.title(1)) > 1 and is_titled_values(table, 1)
    first, *others = table.cells[0]
    return is_numeral(first) and any(map(is_numeral, others)) and not runs_down


def _looks_like_a_log(table: Table, value: int, symbol: int | None) -> bool:
    """A column of whole numbers in a log would pass for counts, with its ids for the symbols."""
    if is_titled_values(table, value) or "symbol" in map(str.casefold, table.titles or ()):
        return False
    rows, values = len(table), {*table.columns[value].cells}
    repeat = rows >= _LEAST_ROWS and len(values) <= min(rows // 2, _MOST_VALUES)
    if symbol is None:
        is_long = rows > FEW or (table.width > 1 and rows >= _LEAST_ROWS)
        return repeat or bool(table.titles and is_long)
    symbols = table.columns[symbol].cells
    if not table.titles:
        return all(re.search(r"\d:\d\d", name) for name in symbols)
    are_ids = all(re.search(r"\d", name) for name in symbols)
    are_coded = not whole_numbers(symbols) and len(values) < rows
    return (are_ids and (rows > FEW or are_coded)) or (repeat and not values & {"0", "1"})
