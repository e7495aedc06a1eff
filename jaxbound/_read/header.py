"""Tell a table's header from its titles and from its first row of values."""

import re

from jaxbound._core.errors import InputError, log
from jaxbound._data.observed import GAPS, is_date
from jaxbound._read.entries import TOTAL
from jaxbound._read.grid import MORE_CELLS, Table
from jaxbound._read.layout import Layout
from jaxbound._read.values import is_numeral, may_be_value

VALUE_TITLE = re.compile(
    r"(?<![a-z])(counts?|freq(uency|uencies)?|weights?|prob(s|ability|abilities)?|percent(age)?s?"
    r"|pct|shares?|proportions?|observed|expected|occurrences)(?![a-z])|%|^[npw]$",
    re.IGNORECASE,
)
SYMBOL_TITLE = re.compile(
    r"symbols?|labels?|category|class|outcome|digit|letter|word|token|name|key|code|status|face|bin",
    re.IGNORECASE,
)
ID_TITLE = re.compile(r"(?i:(.*[\W_])?(id|uuid|index|timestamp))|.*[a-z]I[dD]")
_FEWEST_TO_JUDGE, _MOST_HEADERS = 4, 3
YEAR = re.compile(r"199\d|20(?!00)[0-3]\d")


def counts_up(cells: list[str]) -> bool:
    """Say whether a column numbers its rows, from 0 or from 1."""
    first, cells = cells[0], cells[:-1] if TOTAL.fullmatch(cells[-1]) else cells
    return first in ("0", "1") and all(cell == str(i) for i, cell in enumerate(cells, int(first)))


def is_dense(numbers: list[int]) -> bool:
    """Say whether whole numbers look like symbols, with few repeats and few gaps."""
    return len({*numbers}) > max(0.8 * len(numbers), (max(numbers) - min(numbers)) / 2)


def row_with(table: Table, layout: Layout) -> int | None:
    """Find the first row that has a title which was asked for. A small number is not one."""
    wanted = {t.casefold() for t in layout.picked if not (t.isdecimal() and len(t) < 3)}
    rows = table.cells[: 0 if layout.header is False else 100]
    return next((i for i, row in enumerate(rows) if wanted & {c.casefold() for c in row}), None)


def find_header(table: Table, layout: Layout) -> int | None:
    """Return the place of the header among the rows of a table of numbers, if it has one."""
    if (named := row_with(table, layout)) is not None or layout.header is False:
        return named
    rows = table.cells[:100].tolist()
    above = next((i for i, row in enumerate(rows) if any(map(is_numeral, row))), len(rows))
    first = rows[min(above, len(rows) - 1)]
    headings = [i for i, row in enumerate(rows[: above + 3]) if _spans(row, first)]
    for i in reversed(headings):
        # A title may hold a year, and then only an unmistakable header can come after it.
        beyond_doubt = above < 2 and any(map(SYMBOL_TITLE.fullmatch, rows[i]))
        if any(map(VALUE_TITLE.search, rows[i])) and (i < above or beyond_doubt):
            return i
    # pandas writes `,0` above a Series without a name.
    if above < len(rows) and (first[0].casefold() in ("symbol", "symbols") or first == ["", "0"]):
        return above
    for i in headings:
        # A gap parts a title from the rows of text below it.
        if i == above - 1 or (i < above and table.lines[i + 1] == table.lines[i] + 1):
            return i
    if layout.header:
        return min(above, len(rows) - 1)
    if len(rows) > 1 and table.width == 2 and rows[0][1].isdecimal():
        _doubt_first_row(table.lines[0], *rows)
    return None


def _doubt_first_row(line: int, first: list[str], *rows: list[str]) -> None:
    """A header or a title with a number in it looks like a symbol and its count."""
    (label, value), numbered = first, len(rows) > 1 and all(is_numeral(row[0]) for row in rows)
    heads = SYMBOL_TITLE.fullmatch(label) or label.casefold() in ("table", "figure", "sheet")
    if heads or (numbered and not may_be_value(label)):
        doubt = "may be a header or a symbol and its value; pass --header or --no-header"
        raise InputError(f"line {line} ({label!r:.40}, {value:.20}) {doubt}")
    if YEAR.fullmatch(value) and not any(YEAR.fullmatch(row[1]) for row in rows):
        log.warning("%r is read as a symbol, with %s; pass --header if that is a year", *first)


def _spans(row: list[str], values: list[str]) -> bool:
    """Say whether a row is text, with a title for these columns, but perhaps for the first."""
    enough = sum(map(bool, row)) >= max(sum(map(bool, values)) - 1, 2)
    return (enough if len(row) > 2 else not may_be_value(row[-1])) and not any(map(is_numeral, row))


def refuse_a_second_header(table: Table, wanted: set[int]) -> None:
    """Ask about a row under the header that has words wherever all the later rows have values.

    One word may be a stray, so it counts only in a column whose place is `wanted`.
    """
    if table.titles is None or len(table.cells) < _FEWEST_TO_JUDGE + _MOST_HEADERS:
        return
    later = ([c for c in column if c not in GAPS] for column in table.cells[_MOST_HEADERS:100].T)
    of_values = [bool(cells) and all(map(is_value, cells)) for cells in later]
    first = table.cells[0, of_values].tolist()
    words = [cell for cell in first if not (may_be_value(cell) or cell in GAPS)]
    matters = len(words) > 1 or wanted & {*table.places[of_values].tolist()}
    if words and matters and not any(map(is_value, first)):
        doubt = f"line {table.lines[0]} ({words[0]!r:.40}) is unlike the rows below it"
        raise InputError(f"{doubt}; delete it if it is more of the header, or else move it down")


def is_value(cell: str) -> bool:
    """A number, a date or a time is no title."""
    return is_numeral(cell) or is_date(cell) or bool(re.match(r"\d\d?:\d\d", cell))


def below(table: Table, header: int | None) -> Table:
    """Drop what is above the header, and the columns that only that filled."""
    if header is None:
        return table
    table = table.rows(slice(header, None)).filled()
    titles, table = table.cells[0].tolist(), table.rows(slice(1, None))
    if not table.cells.size:
        raise InputError("it is empty: there are no rows below the header")
    if titles[-1]:
        return table._replace(titles=titles)
    if len(titles) > 2 and counts_up(table.column(0)) and not any(map(is_numeral, table.column(1))):
        return table._replace(titles=["", *titles[:-1]])
    raise InputError(MORE_CELLS.format(table.lines[table.cells[:, -1] != ""][0]))
