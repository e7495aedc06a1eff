"""Choose a table's column of values and its column of symbols, or say which flag would."""

from jaxbound._core.errors import ColumnError, InputError
from jaxbound._data.names import VALUE_TITLE, and_up
from jaxbound._read.layout import Layout
from jaxbound._read.numerals import counts_up, is_numeral, whole_numbers
from jaxbound._read.table import Table


def chosen_columns(table: Table, layout: Layout) -> tuple[int, int | None]:
    """Return the places of the values and of any symbols."""
    name = layout.symbol_column
    if name is None and table.width > 1 and "symbol" in map(str.casefold, table.titles or ()):
        name = "symbol"
    symbol = None if name is None or name == "0" else table.find(name)
    value = _values(table, symbol, layout) if layout.column is None else table.find(layout.column)
    if value == symbol:
        raise InputError("the values and the symbols are one column; pick another with --column")
    return value, _symbols(table, value, layout) if name is None else symbol


def _values(table: Table, symbol: int | None, layout: Layout) -> int:
    """The values are the one column of numbers that neither numbers nor labels the rows."""
    others = [place for place in range(table.width) if place != symbol]
    numeric = [place for place in others if _is_numeric(table, place)]
    if not numeric:
        if others and ("" in table.cells or any(map(is_numeral, table.columns[others[-1]].cells))):
            # Its bad cell will be named.
            return others[-1]
        raise InputError("it has no column of numbers; pass --samples if these are observations")
    if numeric[1:] and numeric[0] == 0 and not is_titled_values(table, 0):
        is_parted = layout.header is False and table.separator == ","
        is_pair = table.width == 2 and (is_parted or _labels_the_rows(table, 0))
        # A title like `count` on the last numbers leaves those before them to name the rows.
        is_counted = len(numeric) == 2 and is_titled_values(table, numeric[1])
        if is_pair or is_counted or _numbers_the_rows(table):
            numeric.pop(0)
            if numeric == [1, 2] and not is_titled_values(table, 1):
                is_indexed = table.titles and not table.title(0) and _labels_the_rows(table, 1)
                numeric = [2] if is_indexed or is_titled_values(table, 2) else numeric
    elif table.width == len(numeric) == 2 and not is_titled_values(table, 1):
        # The values come first in share,digit, but not in n,families.
        numeric = [0] if _labels_the_rows(table, 1) > _labels_the_rows(table, 0) else numeric
    if numeric[1:]:
        remedy = "pick the values with --column, and any symbols with --symbol-column"
        if not table.titles:
            remedy += " (or pass --header if the first row is one, or quote numbers with commas)"
        raise ColumnError(f"the columns {table.names(numeric)} hold numbers; {remedy}")
    return numeric[0]


def _symbols(table: Table, value: int, layout: Layout) -> int | None:
    """The symbols are the first column without repeats, of texts or of numbers that are labels."""
    taken = value, None if layout.beside is None else table.find(layout.beside)
    free = [i for i in range(table.width) if i not in taken and any(table.columns[i].cells)]
    texts = [i for i in free if not _is_numeric(table, i)]
    distinct = [i for i in free if len({*table.columns[i].cells}) == len(table)]
    words = [i for i in distinct if i in texts]
    if words and words[0] < value:
        return words[0]
    numbers = [i for i in distinct if i < value or (table.width == 2 and table.titles)]
    numbers = [i for i in numbers if i not in texts and not _holds_other_values(table, i)]
    is_sure = is_titled_values(table, value) or (layout.column is None and table.width == 2)
    labels = [i for i in numbers if is_sure or _labels_the_rows(table, i)]
    if labels[:1] == [0] and _numbers_the_rows(table):
        # Row numbers give way to any other symbols, and pandas' own are none.
        is_index = table.titles and not table.title(0) and counts_up(table.columns[0].cells)
        labels = labels[1:] if labels[1:] or is_index else labels
    elif not (labels or texts) and numbers[:1] == [0] and whole_numbers(table.columns[0].cells):
        remedy = "pass --symbol-column 1 if they are, or --symbol-column 0 to go by position"
        raise ColumnError(f"the numbers in column {table.names([0])} may be symbols; {remedy}")
    return next(iter(labels + words + texts), None)


def is_titled_values(table: Table, place: int) -> bool:
    return VALUE_TITLE.search(table.title(place)) is not None


def _holds_other_values(table: Table, place: int) -> bool:
    """A column called `n` or `count` still has the symbols if it counts up, as in n,families."""
    cells = table.columns[place].cells
    return is_titled_values(table, place) and not (len(cells) > 2 and counts_up(cells))


def _is_numeric(table: Table, place: int) -> bool:
    """A column of values with a bad cell is still one. Labels such as 10+ are text."""
    cells = [cell for cell in table.columns[place].cells[:1000] if cell]
    return 2 * sum(map(is_numeral, cells)) >= max(len(cells), 1) and not any(map(and_up, cells))


def _numbers_the_rows(table: Table) -> bool:
    """After sorting or filtering, pandas' row numbers no longer count up, but have no title."""
    cells = _without_total(table.columns[0].cells)
    return counts_up(cells) or bool(table.titles and not table.title(0) and whole_numbers(cells))


def _labels_the_rows(table: Table, place: int) -> bool:
    """Say whether whole numbers look like symbols: they have few gaps, or no header and rise."""
    if table.titles and not table.title(place):
        return True
    cells = _without_total(table.columns[place].cells)
    numbers = whole_numbers(cells) or []
    if not numbers or len({*numbers}) < len(numbers) or is_numeral(table.title(place)):
        return False
    if table.titles:
        return max(numbers) - min(numbers) < 2 * len(numbers)
    rises = len(numbers) > 2 and numbers == sorted(numbers)
    return counts_up(cells) or (rises and not counts_up(table.columns[table.width - 1].cells))


def _without_total(cells: list[str]) -> list[str]:
    return cells if is_numeral(cells[-1]) or len(cells) < 3 else cells[:-1]
