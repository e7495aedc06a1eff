"""Tell a grid's header from its titles and from its first row of values."""

import re
from typing import NamedTuple

import pandas as pd

from jaxbound._errors import InputError, log
from jaxbound._files.layout import Layout, MissingColumnError
from jaxbound._files.values import is_numeral, may_be_value
from jaxbound._text import listed

MOST_LINES_ABOVE = 100
VALUE_TITLE = re.compile(
    r"(?<![a-z])(counts?|freq(uency|uencies)?|weights?|prob(s|ability|abilities)?|percent(age)?s?"
    r"|pct|shares?|proportions?|observed|expected|occurrences)(?![a-z])|%|^[npw]$",
    re.IGNORECASE,
)
SYMBOL_TITLE = re.compile(
    r"symbols?|labels?|category|class|outcome|digit|letter|word|token|name|key|code|status|face|bin",
    re.IGNORECASE,
)
ROW_TITLE = re.compile(
    r"|#|rownames|row( ?(no\.?|number))?|index|idx|id|rank|no\.?|nr\.?|unnamed: 0", re.I
)
TOTAL = re.compile(r"\W*((grand |sub|sub-)?totals?\b.*|sum|all|overall)\W*", re.IGNORECASE)
_HEADING = re.compile(rf"{SYMBOL_TITLE.pattern}|table|figure|sheet", re.IGNORECASE)
_YEAR = re.compile(r"199\d|20(?!00)[0-3]\d")


class Table(NamedTuple):
    """The rows of a grid below its header, if it has one.

    Attributes:
        body: Its columns are numbered from 0, and its index is the line number.
    """

    titles: list[str] | None
    body: pd.DataFrame

    def column(self, name: str) -> int:
        """Find a column by its title, or else by its number."""
        for spelled in (str, str.casefold):
            places = [i for i, t in enumerate(self.titles or ()) if spelled(t) == spelled(name)]
            if len(places) > 1:
                raise InputError(f"two columns are called {name!r}; pick one by its number")
            if places:
                return places[0]
        if name.isdecimal() and 1 <= float(name) <= self.body.shape[1]:
            return int(name) - 1
        every = self.names(range(self.body.shape[1]))
        raise MissingColumnError(f"there is no column {name!r}; the columns are {every}")

    def names(self, places: "range | list[int]") -> str:
        return listed([(self.titles and self.titles[i]) or str(i + 1) for i in places], 10)

    def title(self, place: int) -> str:
        return self.titles[place] if self.titles else ""


def counts_up(fields: pd.Series) -> bool:
    """Say whether a column numbers its rows, from 0 or from 1."""
    first = fields.iloc[0]
    fields = fields.iloc[:-1] if TOTAL.fullmatch(fields.iloc[-1]) else fields
    return first in ("0", "1") and all(f == str(i) for i, f in enumerate(fields, int(first)))


def find_header(grid: pd.DataFrame, layout: Layout) -> int | None:
    """Return the place of the header among the rows of a table of numbers, if it has one."""
    rows = grid.head(MOST_LINES_ABOVE).to_numpy().tolist()
    if layout.header is False:
        return None
    if (named := row_with(rows, layout.picked)) is not None:
        return named
    above = next((i for i, row in enumerate(rows) if any(map(is_numeral, row))), len(rows))
    texts = [i for i, row in enumerate(rows[: above + 3]) if not any(map(is_numeral, row))]
    headings = [i for i in texts if _spans(rows[i], rows[min(above, len(rows) - 1)])]
    for i in reversed(headings):
        # A title may hold a year, and then only an unmistakable header can come after it.
        beyond_doubt = above < 2 and any(map(SYMBOL_TITLE.fullmatch, rows[i]))
        if any(map(VALUE_TITLE.search, rows[i])) and (i < above or beyond_doubt):
            return i
    if above < len(rows) and _heads_numbers(rows[above]):
        return above
    for i in headings:
        # A gap parts a title from the rows of text below it.
        if i == above - 1 or (i < above and grid.index[i + 1] == grid.index[i] + 1):
            return i
    if layout.header:
        return min(above, len(rows) - 1)
    _doubt_first_row(grid.index[0], rows)
    return None


def _doubt_first_row(line: int, rows: list[list[str]]) -> None:
    """A header or a title with a number in it looks like a symbol and its count."""
    if len(rows) < 2 or len(rows[0]) != 2 or not rows[0][1].isdecimal():
        return
    (label, value), numbered = rows[0], all(is_numeral(row[0]) for row in rows[1:])
    if _HEADING.fullmatch(label) or (numbered and len(rows) > 2 and not may_be_value(label)):
        raise InputError(
            f"line {line} ({label!r:.40}, {value:.20}) may be a header or a symbol and its value; "
            "pass --header or --no-header"
        )
    if _YEAR.fullmatch(value) and not any(_YEAR.fullmatch(row[1]) for row in rows[1:]):
        note = "%r is read as a symbol with the value %s; pass --header if that is a year"
        log.warning(note, label, value)


def _spans(row: list[str], values: list[str]) -> bool:
    """Say whether a row of text has a title for these columns, but perhaps for the first."""
    if len(row) < 3:
        return not may_be_value(row[-1])
    return sum(map(bool, row)) >= max(sum(map(bool, values)) - 1, 2)


def row_with(rows: list[list[str]], titles: list[str]) -> int | None:
    """Find the first row that has one of these titles. A small number is not one."""
    wanted = {title.casefold() for title in titles if not (title.isdecimal() and len(title) < 3)}
    return next((i for i, row in enumerate(rows) if wanted & {c.casefold() for c in row}), None)


def _heads_numbers(row: list[str]) -> bool:
    """Recognise `symbol,2024`, and the `,0` that pandas writes above a Series without a name."""
    return len(row) > 1 and (row[0].casefold() in ("symbol", "symbols") or row == ["", "0"])


def split(grid: pd.DataFrame, header: int | None) -> Table:
    """Drop what is above the header, and the columns that only it filled."""
    if header is None:
        return Table(None, grid.set_axis(range(grid.shape[1]), axis=1))
    grid = grid.iloc[header:]
    grid = grid.loc[:, (grid != "").any()]
    titles, body = grid.iloc[0].tolist(), grid.iloc[1:].set_axis(range(grid.shape[1]), axis=1)
    if body.empty:
        raise InputError("it is empty: there are no rows below the header")
    if titles[-1]:
        return Table(titles, body)
    # R leaves out the title of its row numbers.
    if len(titles) > 2 and counts_up(body[0]) and not body[1].map(is_numeral).any():
        return Table(["", *titles[:-1]], body)
    last = body[len(titles) - 1]
    raise InputError(
        f"line {last.index[last != ''][0]} has more cells than the header on line {grid.index[0]}; "
        "put numbers and symbols that hold the separator in quotes"
    )
