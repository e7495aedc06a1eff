"""A text table of `symbol,count` rows. What could be misread is refused, by line."""

import csv
import io
import math
import re
from typing import NamedTuple

from jaxbound._errors import InputError
from jaxbound._inputs import MAX_SYMBOLS
from jaxbound.io._numbers import THOUSANDS, is_number, parse_number

_MISSING = re.compile(r"|-+|\?|n/?a|null|none|missing|#.*", re.IGNORECASE)
_TOTAL = re.compile(r"(grand |sub)?totals?:?|sum:?|all", re.IGNORECASE)
_SYMBOL_TITLES = ("symbol", "symbols")
_COLUMN_ORDER = "the symbol goes first, and its count second"


class _Row(NamedTuple):
    line: int
    cells: list[str]


def parse_table(text: str) -> dict[str, float]:
    """Read a column of values, with or without a column of symbols before it and a header."""
    rows = _rows(text)
    if rows and _is_header(rows[0].cells):
        header, *rows = rows
        width = len(header.cells)
        if width > 1 and header.cells[-1].lower() in _SYMBOL_TITLES:
            raise InputError(f"line {header.line}: {_COLUMN_ORDER}")
    else:
        width = len(rows[0].cells) if rows else 0
    if not rows:
        raise InputError("the pmf is empty: there are no rows of values")
    if width > 2:
        raise InputError(f"the table has {width} columns; keep only two, the symbol and its count")
    if len(rows) == 1 and width == 2 and all(map(is_number, rows[0].cells)):
        raise InputError(f"line {rows[0].line} may be two counts; give each symbol its own row")

    pmf: dict[str, float] = {}
    for rank, (line, cells) in enumerate(rows, start=1):
        if len(cells) != width:
            raise InputError(
                f"line {line} has {len(cells)} cell(s) where the first row has {width}: {cells!r}; "
                "remove titles and notes, and write numbers without commas"
            )
        symbol = cells[0] if width == 2 else str(rank)
        if symbol in pmf:
            raise InputError(f"line {line} repeats the symbol {symbol!r}")
        pmf[symbol] = _value(line, cells, first=rank == 1)
    _refuse_total(pmf, rows)
    _refuse_thousands(rows)
    return pmf


def _value(line: int, cells: list[str], first: bool) -> float:
    """Read a row's last cell. If it is no number, say what is likely to be wrong."""
    value, title = cells[-1], "; if it is a title, remove it" if first else ""
    if not value:
        raise InputError(
            f"line {line} has an empty cell where the count of {cells[0]!r} goes{title}"
        )
    try:
        return parse_number(value, f"the value on line {line}")
    except InputError as error:
        if re.fullmatch(r"\d[\d.,'\s]*", value):
            raise InputError(f"{error}; use a decimal point, and no thousands separators") from None
        if is_number(cells[0]) and first:
            raise InputError(f"{error}; {_COLUMN_ORDER}") from None
        raise


def _rows(text: str) -> list[_Row]:
    """Split at the first of tab, semicolon, comma and space that cuts the last row with a digit."""
    last = next((line for line in reversed(text.split("\n")) if re.search(r"\d", line)), "")
    delimiter = next((d for d in "\t;, " if _cuts(d, last)), ",")
    rows = [row for row in _split(text, delimiter) if any(row.cells)]
    # A `#` above the table starts a comment, unless a count follows and makes it a symbol.
    while rows and rows[0].cells[0].startswith("#") and not _has_count(rows[0].cells):
        rows.pop(0)
    # Spreadsheets leave empty columns.
    filled = sorted({i for row in rows for i, cell in enumerate(row.cells) if cell})
    return [_Row(line, [cells[i] for i in filled if i < len(cells)]) for line, cells in rows]


def _cuts(delimiter: str, line: str) -> bool:
    return delimiter in re.sub(r'"[^"]*"', "", line).strip(" ")


def _split(text: str, delimiter: str) -> list[_Row]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    rows = []
    try:
        for cells in reader:
            rows.append(_Row(reader.line_num, [cell.strip() for cell in cells]))
            if len(rows) > 3 * MAX_SYMBOLS:
                raise InputError(f"the table has more than the limit of {MAX_SYMBOLS} symbols")
    except csv.Error as error:
        raise InputError(f"line {reader.line_num} is not CSV: {error}") from None
    return rows


def _has_count(cells: list[str]) -> bool:
    return len(cells) == 2 and is_number(cells[1])


def _is_header(cells: list[str]) -> bool:
    """A first row is data if its last cell looks like a value, even a bad or missing one."""
    if len(cells) > 1 and cells[0].lower() in _SYMBOL_TITLES:
        return True
    value = cells[-1]
    return not (is_number(value) or _MISSING.fullmatch(value) or re.match(r"\W*\d", value))


def _refuse_total(pmf: dict[str, float], rows: list[_Row]) -> None:
    """A word list may hold "total", so the row must also be the sum, or last and largest."""
    whole, largest = sum(pmf.values()), max(pmf.values())
    for (symbol, value), row in zip(pmf.items(), rows, strict=True):
        labelled = not symbol or _TOTAL.fullmatch(symbol)
        fits = math.isclose(2 * value, whole, rel_tol=0.01) or (
            row is rows[-1] and value == largest
        )
        if labelled and fits and 0 < value < whole:
            raise InputError(f"line {row.line} ({symbol!r}) may be a total; remove or rename it")


def _refuse_thousands(rows: list[_Row]) -> None:
    """Refuse 1.234 among whole numbers below 1000, where the point may group thousands."""
    values = [row.cells[-1] for row in rows]
    grouped = [row for row in rows if THOUSANDS.fullmatch(row.cells[-1])]
    small = [value for value in values if re.fullmatch(r"[1-9]\d{0,2}|0", value)]
    if grouped and any(map(int, small)) and len(grouped) + len(small) == len(rows):
        line, cells = grouped[0]
        raise InputError(
            f"line {line}: the point in {cells[-1]!r} may group thousands; "
            "remove it if so, and otherwise add a 0 at the end"
        )
