"""Choose a table's column of values and its column of symbols, or say which flag would."""

import re

from jaxbound._core.errors import ColumnError, InputError, log
from jaxbound._data.names import and_up, whole_number
from jaxbound._read.grid import Table
from jaxbound._read.header import SYMBOL_TITLE, VALUE_TITLE, counts_up, is_dense
from jaxbound._read.layout import Layout
from jaxbound._read.values import is_numeral

_ROW_TITLE = re.compile(r"|#|rownames|row( ?(no\.?|number))?|index|idx?|rank|n[or]\.?|unnamed: 0")


def choose_columns(table: Table, layout: Layout) -> tuple[int, int | None]:
    """Return the places of the values and of any symbols."""
    value, symbol = (None if name is None else table.find(name) for name in layout[:2])
    if value is not None and value == symbol:
        raise InputError("--column and --symbol-column name the same column")
    free = [i for i in data_columns(table) if i not in (value, symbol)]
    # R's tables have row numbers, then the symbols, then their Freq.
    if symbol is None and value in (None, 2) and free in ([1], [1, 2]) and table.width == 3:
        symbol = 1 if table.title(2) == "Freq" and not _holds_values(table, 1) else None
    if symbol is None and len(free) + (value is not None) > 1:
        symbol = _symbols_among(table, free, value)
    rest = [i for i in free if i != symbol] if value is None else [value]
    numeric = [i for i in rest if _is_numeric(table, i)] or rest[-1:]
    if symbol is None and table.width == len(numeric) == 2 and _is_pair(table):
        return 1, 0
    if not numeric:
        raise InputError("it has no column of values; pass --samples if these are observations")
    if len(numeric) > 1:
        bare = " (or pass --header if the first row is one, or quote numbers that hold commas)"
        remedy = "pick the values with --column" + bare * (not table.titles)
        raise ColumnError(f"the columns {table.names(numeric)} hold numbers; {remedy}")
    return numeric[0], symbol


def data_columns(table: Table) -> list[int]:
    """Return every column but one that only numbers the rows."""
    title, counted = table.title(0).casefold(), counts_up(table.column(0))
    titled = bool(table.titles and _ROW_TITLE.fullmatch(title))
    if len(table.cells) == 1 or table.width < 3:
        # Beside nothing but values, an id or a rank names the rows as well as numbers them.
        names = title if len(table.cells) == 1 else title in ("id", "rank")
        skip = table.width > 1 and titled and counted and not names
    elif titled:
        # After sorting or filtering, row numbers no longer count up.
        labelled = not _is_numeric(table, 1) or _may_label(table, 1)
        skip = counted or (_is_numeric(table, 0) and labelled)
    else:
        skip = counted and not (table.titles and _is_numeric(table, 1))
    return list(range(skip, table.width))


def _symbols_among(table: Table, free: list[int], value: int | None) -> int | None:
    """Find the symbols by their title, or else as the first column that could name the rows."""
    if titled := [i for i in free if SYMBOL_TITLE.fullmatch(table.title(i))]:
        return titled[0]
    texts = [i for i in free if not _is_numeric(table, i)]
    numbers = [i for i in free if value is not None and not _holds_values(table, i)]
    distinct = [
        i for i in sorted({*texts, *numbers}) if len({*table.column(i)}) == len(table.cells)
    ]
    likely = [i for i in distinct if i in texts or _may_label(table, i)]
    chosen = next(iter(likely + texts), None)
    if passed := [i for i in distinct if i != chosen and (i in likely or i < (value or 0))]:
        used = "the rows go by position" if chosen is None else f"{table.names([chosen])} is"
        note = "column %s is not taken for the symbols (%s); pass --symbol-column if it should be"
        log.warning(note, table.names(passed[:1]), used)
    return chosen


def _holds_values(table: Table, place: int) -> bool:
    return VALUE_TITLE.search(table.title(place)) is not None


def _is_numeric(table: Table, place: int) -> bool:
    """A column of values with a bad cell is still one. Labels such as 10+ are text."""
    cells = [cell for cell in table.column(place) if cell]
    return 2 * sum(map(is_numeral, cells)) >= max(len(cells), 1) and {*map(and_up, cells)} == {None}


def _may_label(table: Table, place: int) -> bool:
    numbers = [n for n in map(whole_number, table.column(place)) if n is not None]
    enough = len(numbers) >= max(len(table.cells) - 1, 1)
    return enough and is_dense(numbers) and not _holds_values(table, place)


def _is_pair(table: Table) -> bool:
    """Say whether two columns of numbers are a symbol and then its value."""
    if table.titles:
        labels = not table.title(0) or _may_label(table, 0)
        return not _holds_values(table, 0) and (_holds_values(table, 1) or labels)
    if None in map(whole_number, filter(is_numeral, table.column(0))):
        return False
    left, right = ([whole_number(cell) or 0 for cell in table.column(i)] for i in (0, 1))
    # The first of two rows may be the symbols of the second, and a count may come first.
    if counts_up(table.column(0)) or (len(left) == 2 and right[0] == left[0] + 1):
        return counts_up(table.column(0))
    if left == sorted(left):
        return not counts_up(table.column(1))
    return right != sorted(right) and (_may_label(table, 0) or not _may_label(table, 1))
