"""A table of symbols and values. What could be misread is refused, with its line."""

import collections
import re

import numpy as np

from jaxbound._core.errors import InputError
from jaxbound._core.limits import MAX_SYMBOLS
from jaxbound._data.symbols import Unnamed
from jaxbound._read import columns, printed, separators
from jaxbound._read.entries import TOTAL, weights_of
from jaxbound._read.grid import Table, table_of
from jaxbound._read.header import SYMBOL_TITLE, VALUE_TITLE, below, find_header
from jaxbound._read.layout import Layout, Reading
from jaxbound._read.values import is_numeral, may_be_value


def parse_table(text: str, given: str, layout: Layout) -> Reading:
    text, declared = separators.without_preamble(printed.without_notes(text, layout), layout)
    if text.count("\n") > 2**21 or len(re.findall(r"\w.*", text[: 2**23])) > 2 * MAX_SYMBOLS:
        raise InputError(f"it has more than the limit of {MAX_SYMBOLS:,} symbols; is it --samples?")
    separator = given or declared
    table = None if separator else printed.printed_table(text, layout)
    table = table or _cut(text, separator or separators.separator_of_values(text, layout), layout)
    places = [f"line {line}" for line in table.lines]
    if not layout.picked and _runs_across(table):
        kept = columns.data_columns(table) if table.titles else range(table.width)
        if np.ptp(table.places) >= table.width:
            raise InputError(f"{places[0]} has an empty cell among its values; write a 0 in it")
        rows = {f"{places[0]}, column {i + 1}": [table.title(i), table.cells[0, i]] for i in kept}
        return Reading(weights_of(rows, 1, 0 if table.titles else None, layout), "its one row")
    # Without a header, nothing says which cell a short row lacks.
    if not table.titles and table.width > 2 and (short := (table.cells == "").any(axis=1)).any():
        remedy = "part the columns by one separator, and quote symbols and numbers that hold it"
        raise InputError(f"{places[short.argmax()]} has fewer cells than others; {remedy}")
    value, symbol = columns.choose_columns(table, layout)
    rows = dict(zip(places, table.cells.tolist(), strict=True))
    weights = weights_of(rows, value, symbol, layout, table.title(value))
    if isinstance(weights, Unnamed) and table.titles in (["", "count"], ["", "proportion"]):
        weights.row_numbers = tuple(table.column(0))
    if table.titles is printed.UNIQ_TITLES:
        return Reading(collections.Counter(weights), "the counts of uniq -c", 2)
    symbols = "" if symbol is None else f", with the symbols in {table.names([symbol])}"
    titles = table.title(value), "" if symbol is None else table.title(symbol)
    return Reading(weights, f"column {table.names([value])}{symbols}", table.width, titles)


def _cut(text: str, separator: str, layout: Layout) -> Table:
    table = table_of(printed.with_title_for_row_names(text, separator, layout), separator)
    # A comment starts with # and has no number. Among values, a space must follow the mark.
    kept, among_values = [], False
    for first, *others in (filter(None, row) for row in table.cells.tolist()):
        has_number = any(map(is_numeral, [first, *others]))
        could_be_data = among_values or may_be_value(first) or (first == "#" and others)
        kept.append(has_number or not first.startswith("# " if could_be_data else "#"))
        among_values |= has_number
    if not any(kept):
        raise InputError("it is empty: there are no rows of values")
    return below(
        table := _with_totals_in_line(table.rows(kept)).filled(), find_header(table, layout)
    )


def _with_totals_in_line(table: Table) -> Table:
    """A report may label its total at the row's end, and leave the symbol's cell empty."""
    cells = table.cells.copy()
    if (alone := np.flatnonzero(cells[:, -1] != "")).size == 1 and table.width > 2:
        row = cells[alone[0]]
        if not row[0] and TOTAL.fullmatch(row[-1]):
            row[0], row[-1] = row[-1], ""
    return table._replace(cells=cells)


def _runs_across(table: Table) -> bool:
    """Say whether the values are along the only row."""
    titles, (first, *others) = table.titles or [], table.cells[0]
    # One letter, as in S,N, is likelier to be a symbol than a title.
    heads_values = len(titles) == 2 and len(titles[1]) > 1 and VALUE_TITLE.search(titles[1])
    runs_down = heads_values or any(map(SYMBOL_TITLE.fullmatch, titles[len(titles) > 2 :]))
    numbers = is_numeral(first) and any(map(is_numeral, others))
    return len(table.cells) == 1 and numbers and not runs_down
