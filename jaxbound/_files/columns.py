"""Choose a table's column of values and its column of symbols, or say which flag would."""

import pandas as pd

from jaxbound._errors import InputError, log
from jaxbound._files.header import ROW_TITLE, SYMBOL_TITLE, VALUE_TITLE, Table, counts_up
from jaxbound._files.layout import Layout
from jaxbound._files.values import is_numeral
from jaxbound._inputs.symbols import and_up, whole_number


def choose_columns(table: Table, layout: Layout) -> tuple[int, int | None]:
    """Return the places of the values and of any symbols."""
    value = None if layout.column is None else table.column(layout.column)
    symbol = None if layout.symbol_column is None else table.column(layout.symbol_column)
    if value is not None and value == symbol:
        raise InputError("--column and --symbol-column name the same column")
    free = [i for i in data_columns(table) if i not in (value, symbol)]
    if symbol is None and len(free) + (value is not None) > 1:
        symbol = _symbols_among(table, free, value)
    if value is not None:
        return value, symbol
    rest = [i for i in free if i != symbol]
    numeric = [i for i in rest if _is_numeric(table.body[i])] or rest[-1:]
    if symbol is None and table.body.shape[1] == len(numeric) == 2 and _is_pair(table):
        return 1, 0
    if not numeric:
        raise InputError("it has symbols, but no column of values")
    if len(numeric) > 1:
        bare = " (or pass --header if the first row is one, or quote numbers that hold commas)"
        raise InputError(
            f"the columns {table.names(numeric)} hold numbers; pick the values with --column"
            + ("" if table.titles else bare)
        )
    return numeric[0], symbol


def data_columns(table: Table) -> list[int]:
    """Return every column but one that only numbers the rows."""
    body, width = table.body, table.body.shape[1]
    titled = table.titles is not None and ROW_TITLE.fullmatch(table.title(0)) is not None
    if len(body) == 1:
        numbers_rows = width > 1 and titled and not table.title(0) and counts_up(body[0])
    elif width < 3:
        # Beside nothing but values, these name the rows as well as number them.
        names_rows = table.title(0).casefold() in ("id", "rank")
        numbers_rows = width == 2 and titled and not names_rows and counts_up(body[0])
    elif titled:
        # After sorting or filtering, row numbers no longer count up.
        numbers_rows = counts_up(body[0]) or (_is_numeric(body[0]) and _labels(table, 1))
    else:
        numbers_rows = counts_up(body[0]) and (table.titles is None or not _is_numeric(body[1]))
    return list(range(int(numbers_rows), width))


def _symbols_among(table: Table, free: list[int], value: int | None) -> int | None:
    """Find the symbols by their title, or else as the first column that could name the rows."""
    if titled := [i for i in free if SYMBOL_TITLE.fullmatch(table.title(i))]:
        return titled[0]
    texts = [i for i in free if not _is_numeric(table.body[i])]
    free = [i for i in free if i in texts or not VALUE_TITLE.search(table.title(i))]
    distinct = [i for i in free if table.body[i].is_unique]
    numbers = [] if value is None else [i for i in distinct if i not in texts]
    likely = [i for i in distinct if i in texts or (i in numbers and _may_label(table, i))]
    chosen = next(iter(likely + texts), None)
    before = [i for i in numbers if value is not None and i < value]
    if passed := sorted({*likely, *before} - {chosen}):
        used = "the rows go by position" if chosen is None else f"{table.names([chosen])} is"
        note = "column %s is not taken for the symbols (%s); pass --symbol-column if it should be"
        log.warning(note, table.names(passed[:1]), used)
    return chosen


def _labels(table: Table, place: int) -> bool:
    return not _is_numeric(table.body[place]) or _may_label(table, place)


def _is_numeric(fields: pd.Series) -> bool:
    """A column of values with a bad field is still one. Labels such as 10+ are text."""
    filled = fields[fields != ""]
    numerals = sum(map(is_numeral, filled))
    return 2 * numerals >= max(len(filled), 1) and all(and_up(field) is None for field in filled)


def _may_label(table: Table, place: int) -> bool:
    """Say whether numbers look like symbols: whole, and with few gaps between them."""
    numbers = [n for n in map(whole_number, table.body[place]) if n is not None]
    if len(numbers) < max(len(table.body) - 1, 1) or VALUE_TITLE.search(table.title(place)):
        return False
    distinct = len(set(numbers))
    return distinct > 0.8 * len(numbers) and max(numbers) - min(numbers) < 2 * distinct


def _is_pair(table: Table) -> bool:
    """Say whether two columns of numbers are a symbol and then its value."""
    first, second = (bool(VALUE_TITLE.search(table.title(i))) for i in (0, 1))
    if first or second:
        return not first
    if table.titles is not None:
        return _may_label(table, 0)
    if not all(whole_number(field) is not None for field in table.body[0] if is_numeral(field)):
        return False
    left, right = ([whole_number(field) or 0 for field in table.body[i]] for i in (0, 1))
    if counts_up(table.body[0]):
        return True
    if len(left) == 2 and right[0] == left[0] + 1:
        # The first row may be the symbols of the second.
        return False
    # `uniq -c` puts the count first.
    if left == sorted(left):
        return not counts_up(table.body[1])
    return right != sorted(right) and (_may_label(table, 0) or not _may_label(table, 1))
