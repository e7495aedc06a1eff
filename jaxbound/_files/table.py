"""A text table of symbols and values. What could be misread is refused, with its line."""

import math
import re
from typing import NamedTuple

import pandas as pd

from jaxbound._errors import InputError, log
from jaxbound._files import columns, separators
from jaxbound._files.grid import grid_of, without_preamble
from jaxbound._files.header import SYMBOL_TITLE, TOTAL, VALUE_TITLE, Table, find_header, split
from jaxbound._files.layout import Layout
from jaxbound._files.values import is_numeral, may_be_value, parse_values
from jaxbound._inputs.symbols import Unnamed
from jaxbound._limits import MAX_SYMBOLS

_PERCENT_TITLE = re.compile(r"%|percent|(?<![a-z])pct(?![a-z])", re.IGNORECASE)


class Entry(NamedTuple):
    """A value of a table, with its place for messages.

    Attributes:
        labels: All else that stands with the value.
    """

    place: str
    symbol: str
    field: str
    labels: list[str]


def parse_table(text: str, layout: Layout) -> dict[str, float]:
    text, declared = without_preamble(text)
    if len(re.findall(r"\w.*", text[: 2**23])) > 2 * MAX_SYMBOLS:
        raise InputError(f"the table has more than the limit of {MAX_SYMBOLS:,} symbols")
    grid = grid_of(text, declared or separators.separator_of_values(text, layout))
    grid = _without_comments(grid)
    if grid.empty:
        raise InputError("it is empty: there are no rows of values")
    table = split(grid, find_header(grid, layout))
    if not layout.picked and _runs_across(table):
        if grid.columns[-1] - grid.columns[0] >= grid.shape[1]:
            raise InputError(f"line {table.body.index[0]} has an empty cell among its values")
        return _weights_of(_across(table), table.titles is not None, layout.decimal, False)
    _refuse_ragged(table)
    value, symbol = columns.choose_columns(table, layout)
    in_percent = _PERCENT_TITLE.search(table.title(value)) is not None
    return _weights_of(_down(table, value, symbol), symbol is not None, layout.decimal, in_percent)


def _without_comments(grid: pd.DataFrame) -> pd.DataFrame:
    """Drop the rows that start with # and have no number. Among values, a space must follow it."""
    kept, among_values = [], False
    for row in grid.to_numpy().tolist():
        first, *others = (field for field in row if field)
        has_number = any(map(is_numeral, [first, *others]))
        could_be_data = among_values or may_be_value(first) or (first == "#" and others)
        kept.append(has_number or not first.startswith("# " if could_be_data else "#"))
        among_values |= has_number
    return grid.loc[kept]


def _runs_across(table: Table) -> bool:
    """Say whether the values are along the only row."""
    titles = table.titles or []
    if len(table.body) > 1 or any(map(SYMBOL_TITLE.fullmatch, titles[1:])):
        return False
    fields = table.body.iloc[0].tolist()[1:]
    # One letter, as in S,N, is likelier to be a symbol than a title.
    heads_values = len(titles) == 2 and len(titles[1]) > 1 and VALUE_TITLE.search(titles[1])
    if heads_values or (len(titles) == 2 and SYMBOL_TITLE.fullmatch(titles[0])):
        return False
    return bool(fields) and is_numeral(table.body.iloc[0, 0]) and any(map(is_numeral, fields))


def _across(table: Table) -> list[Entry]:
    line, row = table.body.index[0], table.body.iloc[0].tolist()
    places = columns.data_columns(table) if table.titles else range(len(row))
    title = table.title
    return [Entry(f"line {line}, column {i + 1}", title(i), row[i], [title(i)]) for i in places]


def _refuse_ragged(table: Table) -> None:
    """Without a header, nothing says which field a short row lacks."""
    short = (table.body == "").any(axis=1)
    if table.titles is None and table.body.shape[1] > 2 and short.any():
        raise InputError(
            f"line {short.idxmax()} has fewer cells than others; part the columns by one "
            "separator, and quote symbols and numbers that hold it"
        )


def _down(table: Table, value: int, symbol: int | None) -> list[Entry]:
    entries = []
    for line, row in zip(table.body.index, table.body.to_numpy().tolist(), strict=True):
        name = "" if symbol is None else row[symbol]
        entries.append(Entry(f"line {line}", name, row[value], row[:value] + row[value + 1 :]))
    return entries


def _weights_of(
    entries: list[Entry], named: bool, decimal: str | None, in_percent: bool
) -> dict[str, float]:
    for place, symbol, field, labels in entries:
        if not field:
            title = "; if it is a title or a note, start it with '# '"
            which = repr(symbol or " ".join(labels).strip())
            raise InputError(f"{place} has an empty cell where the value of {which} goes{title}")
    places = [f"the value on {entry.place}" for entry in entries]
    values = parse_values([entry.field for entry in entries], places, decimal, in_percent)
    _refuse_total(entries, values)
    if not named:
        return Unnamed.of(values)
    weights: dict[str, float] = {}
    for (place, symbol, _, _), value in zip(entries, values, strict=True):
        if not symbol:
            raise InputError(f"{place} has an empty cell where its symbol goes")
        if symbol.startswith("# "):
            doubt = f"may be a comment or the symbol {symbol!r}"
            raise InputError(f"{place} {doubt}; remove or rename it")
        if symbol in weights:
            raise InputError(f"{place} repeats the symbol {symbol!r}")
        weights[symbol] = value
    return weights


def _refuse_total(entries: list[Entry], values: list[float]) -> None:
    """A word list may hold "total", so the value must also be a sum, or last and the largest."""
    whole, largest, running = sum(values), max(values), 0.0
    for entry, value in zip(entries, values, strict=True):
        label = next(filter(TOTAL.fullmatch, entry.labels), None)
        is_last = entry is entries[-1]
        is_sum = math.isclose(2 * value, whole, rel_tol=0.01) or value == running
        fits = 0 < value < whole and (is_sum or (is_last and value == largest))
        if label and (fits or label == "Total"):
            raise InputError(f"{entry.place} ({label!r}) may be a total; remove or rename it")
        if is_last and len(values) > 3 and value > 1 and value == running:
            log.warning("%s is the sum of the values before it, but is kept", entry.place)
        running += value
