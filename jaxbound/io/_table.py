"""A text table of symbols and values. What could be misread is refused, with its line."""

import logging
import math
import re
from typing import NamedTuple

from jaxbound._errors import InputError
from jaxbound._inputs import MAX_SYMBOLS
from jaxbound._inputs.symbols import Unnamed
from jaxbound.io._cells import cells_of, separator_of, without_preamble
from jaxbound.io._columns import choose_columns, data_columns
from jaxbound.io._header import SYMBOL_TITLE, TOTAL, VALUE_TITLE, Table, find_header, split
from jaxbound.io._layout import Layout
from jaxbound.io._values import is_numeral, parse_values, sums_to_a_whole

_PERCENT_TITLE = re.compile(r"%|percent|(?<![a-z])pct(?![a-z])", re.IGNORECASE)
# A line that may end in one number with commas in it, and have no other comma.
_ONE_NUMBER = re.compile(r'([^,"]*\s)?(\d+(,\d+)*) ?%?')
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(,\d{3})*")

_log = logging.getLogger("jaxbound")


class _Entry(NamedTuple):
    place: str
    symbol: str
    cell: str
    labels: list[str]
    """All else that stands with the value."""


def parse_table(text: str, layout: Layout) -> dict[str, float]:
    text, declared = without_preamble(text)
    if len(re.findall(r"\w.*", text[: 2**23])) > 2 * MAX_SYMBOLS:
        raise InputError(f"the table has more than the limit of {MAX_SYMBOLS:,} symbols")
    grid = cells_of(text, declared or _separator(text, layout))
    grid = grid[[not _is_note(row) for row in grid.to_numpy().tolist()]] if grid.size else grid
    if grid.empty:
        raise InputError("it is empty: there are no rows of values")
    table = split(grid, find_header(grid, layout))
    if not layout.picked and _runs_across(table):
        if grid.columns[-1] - grid.columns[0] >= grid.shape[1]:
            raise InputError(f"line {table.body.index[0]} has an empty cell among its values")
        return _weights(_across(table), table.titles is not None, layout.decimal, False)
    _refuse_ragged(table)
    value, symbol = choose_columns(table, layout)
    in_percent = _PERCENT_TITLE.search(table.title(value)) is not None
    return _weights(_down(table, value, symbol), symbol is not None, layout.decimal, in_percent)


def _separator(text: str, layout: Layout) -> str | None:
    """Commas may also be inside numbers that stand alone, or after a space."""
    separator = separator_of(text, "\t;, ")
    if separator != "," or layout.header is False:
        return separator
    lines = [line.strip() for line in text.split("\n") if line.strip()]
    first = next((i for i, line in enumerate(lines) if re.search(r"\d ?%?$", line)), 0)
    found = [_ONE_NUMBER.fullmatch(line) for line in lines[first:]]
    numbers = [match[2] for match in found if match]
    if len(numbers) < max(len(found), 2) or any("," in line for line in lines[:first][-1:]):
        return separator
    inside = " " if any(match and match[1] for match in found) else None
    decimals = [float(n.replace(",", ".")) if n.count(",") < 2 else math.inf for n in numbers]
    if all(value < 1 for value in decimals) and sums_to_a_whole(decimals):
        return inside
    grouped = (inside or first or any("," not in n for n in numbers)) and all(
        map(_THOUSANDS.fullmatch, numbers)
    )
    if layout.decimal is not None and (grouped or layout.decimal == ","):
        return inside
    if grouped or first or sums_to_a_whole(decimals):
        raise InputError(
            f"the comma in {lines[first]!r:.60} may be part of a number; pass --decimal , if it is "
            "the decimal mark, --decimal . if it groups thousands, or --no-header if it parts "
            "two columns"
        )
    return separator


def _is_note(row: list[str]) -> bool:
    """A row that starts with # and has no number is a comment, unless it is a fault like #N/A."""
    cells = [cell for cell in row if cell]
    is_comment = re.fullmatch(r"#+|#+[^A-Z].*|#[A-Z][a-z].*", cells[0], re.DOTALL)
    is_header = cells[0] == "#" and len(cells) == len(row) > 1
    return bool(is_comment) and not is_header and not any(map(is_numeral, cells[1:]))


def _runs_across(table: Table) -> bool:
    """Say whether the values are along the only row."""
    titles = table.titles or []
    if len(table.body) > 1 or any(map(SYMBOL_TITLE.fullmatch, titles[1:])):
        return False
    cells = table.body.iloc[0].tolist()[1:]
    # One letter, as in S,N, is likelier to be a symbol than a title.
    heads_values = len(titles) == 2 and len(titles[1]) > 1 and VALUE_TITLE.search(titles[1])
    if heads_values or (len(titles) == 2 and SYMBOL_TITLE.fullmatch(titles[0])):
        return False
    return bool(cells) and is_numeral(table.body.iloc[0, 0]) and any(map(is_numeral, cells))


def _across(table: Table) -> list[_Entry]:
    line, row = table.body.index[0], table.body.iloc[0].tolist()
    places = data_columns(table) if table.titles else range(len(row))
    return [
        _Entry(f"line {line}, column {i + 1}", table.title(i), row[i], [table.title(i)])
        for i in places
    ]


def _refuse_ragged(table: Table) -> None:
    """Without a header, nothing says which cell a short row lacks."""
    short = (table.body == "").any(axis=1)
    if table.titles is None and table.body.shape[1] > 2 and short.any():
        raise InputError(
            f"line {short.idxmax()} has fewer cells than others; part the columns by one "
            "separator, and quote symbols and numbers that hold it"
        )


def _down(table: Table, value: int, symbol: int | None) -> list[_Entry]:
    entries = []
    for line, row in zip(table.body.index, table.body.to_numpy().tolist(), strict=True):
        name = "" if symbol is None else row[symbol]
        entries.append(_Entry(f"line {line}", name, row[value], row[:value] + row[value + 1 :]))
    return entries


def _weights(
    entries: list[_Entry], named: bool, decimal: str | None, in_percent: bool
) -> dict[str, float]:
    for place, symbol, cell, labels in entries:
        if not cell:
            title = "; if it is a title or a note, start it with '# '"
            which = repr(symbol or " ".join(labels).strip())
            raise InputError(f"{place} has an empty cell where the value of {which} goes{title}")
    places = [f"the value on {entry.place}" for entry in entries]
    values = parse_values([entry.cell for entry in entries], places, decimal, in_percent)
    _refuse_total(entries, values)
    if not named:
        return Unnamed.of(values)
    weights: dict[str, float] = {}
    for (place, symbol, _, _), value in zip(entries, values, strict=True):
        if not symbol:
            raise InputError(f"{place} has an empty cell where its symbol goes")
        if symbol.startswith("# "):
            raise InputError(
                f"{place} may be a comment or the symbol {symbol!r}; remove or rename it"
            )
        if symbol in weights:
            raise InputError(f"{place} repeats the symbol {symbol!r}")
        weights[symbol] = value
    return weights


def _refuse_total(entries: list[_Entry], values: list[float]) -> None:
    """A word list may hold "total", so the value must also be a sum, or last and the largest."""
    whole, largest, running = sum(values), max(values), 0.0
    for entry, value in zip(entries, values, strict=True):
        label = next(filter(TOTAL.fullmatch, entry.labels), None)
        is_last = entry is entries[-1]
        is_sum = math.isclose(2 * value, whole, rel_tol=0.01) or value == running
        if label and 0 < value < whole and (is_sum or (is_last and value == largest)):
            raise InputError(f"{entry.place} ({label!r}) may be a total; remove or rename it")
        if is_last and len(values) > 3 and value > 1 and value == running:
            _log.warning(
                "%s is the sum of the values before it, but is read as one more", entry.place
            )
        running += value
