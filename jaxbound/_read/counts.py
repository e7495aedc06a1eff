"""A table as a value for each symbol."""

import collections
import re
from typing import Any

import numpy as np

from jaxbound._core.errors import MISSING_REMEDY, ColumnError, InputError
from jaxbound._data.names import MISSING, VALUE_TITLE, and_up
from jaxbound._data.observed import FEW
from jaxbound._data.symbols import Unnamed
from jaxbound._read import totals
from jaxbound._read.layout import Layout, Reading
from jaxbound._read.numerals import counts_up, is_numeral, parse_values, whole_numbers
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
    value, symbol = _columns(table, layout)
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
        remedy = "write one; if it is a title or a note, start it with '# ', or pass --header"
        raise table.fault(cells.index(""), f"has an empty cell where a value goes; {remedy}")
    places = (f"the value on {table.unit} {line}" for line in table.lines.tolist())
    in_percent = _PERCENT_TITLE.search(table.title(value)) is not None
    mark = table.decimal or layout.decimal
    values = parse_values(dict(zip(places, cells, strict=True)), mark, in_percent)
    marked = totals.totals_among(table.cells, np.array(values)[:, None])
    totals.settled(table, marked, layout.totals).whole()
    is_total = (marked & (layout.totals == "drop")).tolist()
    if symbol is None:
        return Unnamed.of(
            [number for number, gone in zip(values, is_total, strict=True) if not gone]
        )
    weights = Weights()
    weights.dropped = {}
    for row, (name, number) in enumerate(zip(table.columns[symbol].cells, values, strict=True)):
        if is_total[row]:
            if name and not totals.LABEL.fullmatch(name):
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
    runs_down = table.width == 2 and len(table.title(1)) > 1 and _is_titled_values(table, 1)
    first, *others = table.cells[0]
    return is_numeral(first) and any(map(is_numeral, others)) and not runs_down


def _columns(table: Table, layout: Layout) -> tuple[int, int | None]:
    """Return the places of the values and of any symbols."""
    symbol = None if layout.symbol_column in (None, "0") else table.find(layout.symbol_column or "")
    if layout.symbol_column is None and "symbol" in map(str.casefold, table.titles or ()):
        symbol = table.find("symbol") if table.width > 1 else None
    value = _values(table, symbol, layout) if layout.column is None else table.find(layout.column)
    if value == symbol:
        raise InputError("the values and the symbols are one column; pick another with --column")
    if symbol is None and layout.symbol_column is None:
        beside = None if layout.beside is None else table.find(layout.beside)
        symbol = _symbols(table, value, beside, layout.column is None and table.width == 2)
    return value, symbol


def _values(table: Table, symbol: int | None, layout: Layout) -> int:
    """The values are the one column of numbers that neither numbers nor labels the rows."""
    others = [place for place in range(table.width) if place != symbol]
    numeric = [place for place in others if _is_numeric(table, place)]
    if not numeric:
        if (others and any(map(is_numeral, table.columns[others[-1]].cells))) or "" in table.cells:
            return (others or [0])[-1]
        raise InputError("it has no column of numbers; pass --samples if these are observations")
    titled = [place for place in numeric if _is_titled_values(table, place)]
    if numeric[1:] and numeric[0] == 0 and 0 not in titled and symbol != 0:
        is_parted = layout.header is False and table.separator == ","
        is_pair = table.width == 2 and (titled or is_parted or _labels_the_rows(table, 0))
        numeric = numeric[1:] if is_pair or _numbers_the_rows(table) else numeric
    # Beside a column with a title like `count`, one other column of numbers has the symbols.
    has_symbols = symbol is not None or len(numeric) < len(others) - _numbers_the_rows(table)
    if len(numeric) == 2 and len(titled) == 1 and not has_symbols:
        return titled[0]
    if numeric[1:]:
        remedy = "pick the values with --column, and any symbols with --symbol-column"
        if not table.titles:
            remedy += " (or pass --header if the first row is one, or quote numbers with commas)"
        raise ColumnError(f"the columns {table.names(numeric)} hold numbers; {remedy}")
    return numeric[0]


def _symbols(table: Table, value: int, beside: int | None, is_pair: bool) -> int | None:
    """The symbols are the first column without repeats, of texts or of numbers that are labels."""
    free = [
        i for i in range(table.width) if i not in (value, beside) and any(table.columns[i].cells)
    ]
    texts = [i for i in free if not _is_numeric(table, i)]
    distinct = [i for i in free if len({*table.columns[i].cells}) == len(table)]
    numbers = [i for i in distinct if i not in texts and not _is_titled_values(table, i)]
    numbers = [i for i in numbers if i < value or (table.width == 2 and table.titles)]
    is_counted = _is_titled_values(table, value)
    labels = [i for i in numbers if is_counted or is_pair or _labels_the_rows(table, i)]
    candidates = sorted([i for i in texts if i in distinct] + labels)
    if candidates[:1] == [0] and _numbers_the_rows(table):
        # Row numbers give way to any other symbols, and pandas' own are none.
        others = [i for i in candidates[1:] if i < value or not table.title(0)]
        if others or (table.titles and not table.title(0) and counts_up(table.columns[0].cells)):
            return next(iter(others), None)
    if not (candidates or texts) and numbers[:1] == [0] and whole_numbers(table.columns[0].cells):
        remedy = "pass --symbol-column 1 if they are, or --symbol-column 0 to go by position"
        raise ColumnError(f"the numbers in column {table.names([0])} may be symbols; {remedy}")
    return next(iter(candidates + texts), None)


def _is_titled_values(table: Table, place: int) -> bool:
    return VALUE_TITLE.search(table.title(place)) is not None


def _is_numeric(table: Table, place: int) -> bool:
    """A column of values with a bad cell is still one. Labels such as 10+ are text."""
    cells = [cell for cell in table.columns[place].cells[:1000] if cell]
    return 2 * sum(map(is_numeral, cells)) >= max(len(cells), 1) and not any(map(and_up, cells))


def _numbers_the_rows(table: Table) -> bool:
    """After sorting or filtering, pandas' row numbers no longer count up, but have no title."""
    cells = _without_total(table.columns[0].cells)
    return counts_up(cells) or bool(table.titles and not table.title(0) and whole_numbers(cells))


def _labels_the_rows(table: Table, place: int) -> bool:
    """Say whether whole numbers look like symbols: they have few gaps, or no title and rise."""
    numbers = whole_numbers(_without_total(table.columns[place].cells)) or []
    if table.titles and not table.title(place):
        return True
    if not numbers or len({*numbers}) < len(numbers):
        return False
    if table.titles:
        return max(numbers) - min(numbers) < 2 * len(numbers)
    last = table.columns[table.width - 1].cells
    is_long = len(numbers) > 2 and not counts_up(last)
    return counts_up([*map(str, numbers)]) or (is_long and numbers == sorted(numbers))


def _without_total(cells: list[str]) -> list[str]:
    return cells if is_numeral(cells[-1]) or len(cells) < 3 else cells[:-1]


def _looks_like_a_log(table: Table, value: int, symbol: int | None) -> bool:
    """A column of whole numbers in a log would pass for counts, with its ids for the symbols."""
    if _is_titled_values(table, value) or "symbol" in map(str.casefold, table.titles or ()):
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
