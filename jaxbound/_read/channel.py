"""A table of two variables, as a channel has: a grid, a list of pairs, or raw pairs."""

import collections
import itertools
import math
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from jaxbound._core.errors import MISSING_REMEDY, InputError
from jaxbound._core.limits import MAX_SYMBOLS
from jaxbound._core.numerics import Floats
from jaxbound._data import tables
from jaxbound._data.names import GAPS, MISSING
from jaxbound._read import json, totals
from jaxbound._read.layout import Layout, Reading, Wanted
from jaxbound._read.numerals import counts_up, is_numeral, parse_values, rough_number, whole_numbers
from jaxbound._read.observations import data_columns, plain_column, without_totals
from jaxbound._read.pmf import is_text_file
from jaxbound._read.reader import is_typed, table_of
from jaxbound._read.source import bytes_of, named, text_of
from jaxbound._read.stacks import open_stack
from jaxbound._read.table import Table

# A shorter scale is a header only if each row below it has so many times its total, and 10 or more.
_LONG_SCALE, _FAR_LARGER = 4, 4


class View(NamedTuple):
    """What a command asks of such a table. The defaults are for a channel.

    Attributes:
        x, y: What messages call a row and a column.
        remedy: How to say which columns are meant.
        picks: The two columns that label those, if both were named.
        strata: The column of a third variable, whose label then leads each pair.
        check_pairs: Refuses so many distinct labels, if they are too many.
        is_channel: A channel's grid is often square, and its totals are always asked about.
    """

    x: str = "input"
    y: str = "output"
    remedy: str = "pick the inputs with --symbol-column and the outputs with --column"
    picks: Sequence[str] = ()
    strata: str | None = None
    check_pairs: Callable[..., None] = tables.check_cells
    is_channel: bool = True


_CHANNEL = View()


def read_channel(source: str, layout: Layout, raw: bool, view: View = _CHANNEL) -> Reading:
    """Give the rows of counts, or each pair's: a Counter, or a dict in the order of a grid."""
    picked = [*layout.picked, *view.picks, *filter(None, [view.strata])]
    if not (raw or is_text_file(source)):
        return Reading(_not_from_text(source))
    wanted = (Wanted(layout, ()) if raw else Wanted.values(layout))._replace(picked=picked)
    with named(source):
        data = bytes_of(source, wanted.most_bytes)
        text = "" if raw or is_typed(data) else text_of(data)[0]
        if re.match(r'\s*(\[\s*\[|\{\s*"[^"]*"\s*:\s*\{)', text):
            return Reading(_from_json(text), json.FORM)
        table = table_of(data, source, wanted)
        if table.width < 2 or (table.form == json.FORM and not table.titles):
            raise InputError(f"it needs a row for each {view.x} and a column for each {view.y}")
        if raw:
            found = _pairs(table := without_totals(table, layout), layout, view, None, None)
        else:
            found = _list_or_grid(_with_a_scale(table.whole(), layout), layout, view)
    return found._replace(how=table.described(found.how))


def _not_from_text(source: str) -> Any:
    if source.lower().endswith(".npy") and (stack := open_stack(source)):
        tables.check_cells(stack.rows, stack.width)
        return stack.read(np.arange(stack.rows))
    rows = [[cell.strip() for cell in row.split(",")] for row in source.split(";")]
    whole = all(re.fullmatch(r"0|[1-9]\d*", cell) for row in rows for cell in row)
    if not whole or len(rows) < 2 or len({*map(len, rows)}) > 1:
        raise InputError(f"{source!r:.60} is not a file, or rows of counts such as '90,10;20,80'")
    return [[float(cell) for cell in row] for row in rows]


def _from_json(text: str) -> Any:
    given = json.loaded(text, 10 * MAX_SYMBOLS)
    try:
        if isinstance(given, dict):
            return {x: {y: float(str(n)) for y, n in row.items()} for x, row in given.items()}
        counts = np.array([[float(str(count)) for count in list.copy(row)] for row in given])
    except (AttributeError, TypeError, ValueError):
        forms = "a list of equally long lists, or an object of objects, and holds counts"
        raise InputError(f"in JSON a table is {forms}; give one") from None
    if tables.pairs_among(counts.T.tolist()) is not None:
        raise InputError("its lists may be rows or (x, y, count); give an object of objects")
    return counts


def _with_a_scale(table: Table, layout: Layout) -> Table:
    """A first row such as arm,1,2,3,4,5 is a header, unless a row below it may be one too."""
    if table.titles or layout.header is not None or len(table) < 3:
        return table
    first = table.cells[0].tolist()
    words = len([*itertools.takewhile(lambda cell: not is_numeral(cell), first)])
    scale, *below = table.cells[:, words:].tolist()
    if not (words and scale[1:] and (counts_up(scale) or counts_up(scale[::-1]))):
        return table
    steps, *rows = np.array([[*map(rough_number, row)] for row in (scale, *below)])
    if len(scale) < _LONG_SCALE:
        is_small = np.all(np.sum(rows, axis=1) >= max(_FAR_LARGER * steps.sum(), 10))
        # The words of a list of pairs repeat.
        is_header = is_small and len({*map(tuple, table.cells[:, :words])}) == len(table)
    else:
        is_header = not np.all(np.diff(rows) == np.diff(steps), axis=1).any()
    return table.rows(slice(1, None)).replace(titles=first) if is_header else table


def _list_or_grid(table: Table, layout: Layout, view: View) -> Reading:
    tables.check_cells(len(table), table.width // 4 or 1)
    strata = _strata(table, view)
    places = [i for i in data_columns(table, 3 + len(strata)) if i not in strata]
    if view.picks:
        place = _place_of_counts(table, places, layout, view)
        return _list(table, layout, view, place)
    cells, titles = [table.columns[i].cells for i in places], [table.title(i) for i in places]
    texts = [i for i, column in enumerate(cells) if not any(map(is_numeral, column))]
    counts, may_be_list = tables.place_of_counts(titles, cells, texts), tables.pairs_among(cells)
    if counts is None and may_be_list == 2 and texts in ([0], [1]) and layout.symbol_column is None:
        # The words repeat, so they cannot label the rows of a grid.
        counts = may_be_list if table.titles and not view.is_channel else None
    if layout.column is not None and len(places) < 4 and counts is None and may_be_list is None:
        raise InputError("--column picks the counts of a list of pairs, and this is none; drop it")
    if layout.column is not None or counts is not None:
        place = table.find(layout.column) if layout.column else places[counts or 0]
        return _list(table, layout, view, place)
    if len(worded := [places[i] for i in texts if any(cells[i])]) > 1 and table.width > 2:
        fault = f"the columns {table.names(worded)} hold words, so it is no grid of counts"
        raise InputError(f"{fault}; {view.remedy}, and pass --samples if each row is one draw")
    if layout.symbol_column is None and may_be_list is not None:
        inputs = places[texts[0]] + 1 if texts else 0
        remedy = f"pass --column with the counts' column if it is, or else --symbol-column {inputs}"
        raise InputError(f"it may be a list of pairs and their counts; {remedy}")
    if layout.symbol_column is None and table.width == 2 and tables.may_be_raw(table.cells):
        raise InputError("its rows repeat; pass --samples for raw pairs, or else --symbol-column 0")
    return _grid(table, layout, view)


def _strata(table: Table, view: View) -> list[int]:
    return [] if view.strata is None else [table.find(view.strata)]


def _place_of_counts(table: Table, places: list[int], layout: Layout, view: View) -> int:
    """The one column that is left may as well be another variable, unless its title tells."""
    if layout.column is not None:
        return table.find(layout.column)
    left = [i for i in places if i not in map(table.find, view.picks)]
    if len(left) != 1 or not tables.COUNT_TITLE.fullmatch(table.title(left[0])):
        remedy = "pass --samples if each row is one draw, or name the counts third in --column"
        raise InputError(f"it has the columns {table.names(range(table.width))}; {remedy}")
    return left[0]


def _list(table: Table, layout: Layout, view: View, place: int) -> Reading:
    values = _counts(table, [place], layout)
    # A count may be the sum of others by chance. A total has a label that no pair has.
    labels = [table.columns[i] for i in data_columns(table, 3) if i != place]
    is_odd = np.any([(each.counts()[each.codes] == 1) | each.holds("") for each in labels], axis=0)
    marked = totals.totals_among(table.cells, values, layout.totals) & is_odd
    kept = totals.kept_rows(table, marked | _has_a_margin(table.cells), layout.totals)
    return _pairs(table.rows(kept), layout, view, place, values[kept, 0])


def _has_a_margin(labels: np.ndarray) -> np.ndarray:
    return np.array([any(map(tables.MARGIN.fullmatch, row)) for row in labels.tolist()])


def _counts(table: Table, places: list[int], layout: Layout) -> Floats:
    cells = {}
    for row, line in enumerate(table.lines.tolist()):
        for place in places:
            cell = table.cells[row, place]
            if cell.endswith("%"):
                raise table.fault(row, "has no count, but a percentage; give the numbers of draws")
            if not (cell or layout.missing):
                raise table.fault(row, "has no count; write one, or pass --missing drop for a 0")
            cells[f"the count on {table.unit} {line} (column {place + 1})"] = cell or "0"
    return np.reshape(parse_values(cells, table.decimal or layout.decimal), (len(table), -1))


def _pairs(table: Table, layout: Layout, view: View, place: int | None, counts: Any) -> Reading:
    """--symbol-column has the inputs. With no `place` of the counts, --column has the outputs."""
    picks = view.picks or (layout.symbol_column, layout.column if place is None else None)
    first, second = (None if name is None else table.find(name) for name in picks)
    strata = _strata(table, view)
    every = data_columns(table, 2 + len(strata) + (place is not None))
    free = [i for i in every if i not in (first, second, place, *strata)] if None in picks else []
    places = [i for i in (first, *free, second) if i is not None]
    if len(places) != 2 or len({*places} - {place, *strata}) != 2:
        keep = f"keep one of {view.x}s, one of {view.y}s and one of counts"
        remedy = view.remedy if place is None or view.picks else keep
        raise InputError(f"it has the columns {table.names(range(table.width))}; {remedy}")
    variables = [plain_column(table, each, layout) for each in (*strata, *places)]
    view.check_pairs(*(sizes := [each.texts.size for each in variables]))
    codes = np.ravel_multi_index([each.codes for each in variables], sizes)
    _, rows, which = np.unique(codes, return_index=True, return_inverse=True)

    def pair_in(row: int) -> tuple[str, ...] | None:
        return _named(table, row, [texts[codes[row]] for codes, texts in variables], layout)

    # Where a user has named every column that matters, the others may split a pair's count.
    if place is not None and rows.size < codes.size and not view.picks:
        pair_in(row := np.flatnonzero(rows[which] != np.arange(codes.size))[0])
        raise table.fault(row, "is a repeated pair; sum its counts, or pass --samples")
    if place is None and view.picks and (counted := _counts_beside(table, places)) is not None:
        fault = f"it lists each pair once, so the column {table.names([counted])} may have counts"
        raise InputError(f"{fault}; name that third in --column, and leave out --samples")
    tally: Any = collections.Counter()
    for row, count in sorted(zip(rows.tolist(), np.bincount(which, counts).tolist(), strict=True)):
        if pair := pair_in(row):
            tally[pair] += count
    xs, ys = (table.names([each]) for each in places)
    return Reading(tally, f"pairs, with the {view.x}s in column {xs} and the {view.y}s in {ys}")


def _counts_beside(table: Table, places: list[int]) -> int | None:
    """Find a column of whole numbers, beside which the others go through most of their values."""
    columns = {i: table.columns[i].compact() for i in data_columns(table)}
    for place, column in columns.items():
        others = [each for i, each in columns.items() if i != place]
        cells = math.prod(each.texts.size for each in others)
        is_listed = place not in places and tables.MOSTLY * cells <= len(table) <= cells
        if is_listed and whole_numbers(column.cells) and not counts_up(column.cells):
            rows = {*zip(*(each.codes.tolist() for each in others), strict=True)}
            return place if len(rows) == len(table) else None
    return None


def _named(table: Table, row: int, names: list[str], layout: Layout) -> tuple[str, ...] | None:
    """Settle a pair's missing names. None says to drop it."""
    if not (all(names) or layout.missing):
        raise table.fault(row, f"lacks a name; fill in any merged cells, or {MISSING_REMEDY}")
    if layout.missing == "drop" and GAPS & {*names}:
        return None
    return tuple(MISSING if layout.missing and name in GAPS else name for name in names)


def _grid(table: Table, layout: Layout, view: View) -> Reading:
    strata = _strata(table, view)
    labels = _column_of_labels(table, layout, view) if not strata else _beside(table, layout, view)
    first = table.cells[0].tolist()
    may_be_titles = (
        labels is not None
        or tables.are_labels(first)
        or (view.is_channel and len({*first}) == table.width == len(table) - 1)
    )
    if not table.titles and layout.header is None and may_be_titles:
        raise table.fault(0, "may be a header; pass --header or --no-header")
    sides = [] if labels is None else [*strata, labels]
    places = [i for i in data_columns(table) if i not in sides]
    if table.titles:
        places = [i for i in places if table.title(i) or any(table.columns[i].cells)]
    tables.check_cells(len(table), len(places))
    inputs, outputs = table.cells[:, sides], [table.title(i) or str(i + 1) for i in places]
    margins = [_has_a_margin(names) for names in (inputs, np.array(outputs, object)[:, None])]
    how = f"a grid, with the {view.x}s in column {table.names(sides[-1:])}"
    # A pivot table names its totals, and they prove that its empty cells are zeros.
    is_named = all(each[-1:].any() for each in margins) and layout.totals != "keep"
    values = _counts(table, places, layout._replace(missing="drop") if is_named else layout)
    if is_named and not view.is_channel and all(tables.sums_last(values)):
        margins = [np.arange(size) == size - 1 for size in values.shape]
        layout, how = layout._replace(totals="drop"), f"{how}, less its row and column of totals"
    else:
        values = _counts(table, places, layout) if is_named else values
        margins = [margins[0] | totals.sums_among(values), margins[1] | totals.sums_among(values.T)]
    kept = totals.kept_rows(table, margins[0], layout.totals)
    if margins[1].any() and not layout.totals:
        name = outputs[margins[1].argmax()]
        raise InputError(f"the column {name!r:.40} may be a total; {totals.REMEDY}")
    columns = np.flatnonzero(~margins[1] | (layout.totals == "keep"))
    if labels is None:
        return Reading(values[kept][:, columns], "a grid of counts alone")
    counts: dict[Any, float] = {}
    for row in np.flatnonzero(kept).tolist():
        for column in columns:
            if pair := _named(table, row, [*inputs[row], outputs[column]], layout):
                if pair in counts and MISSING not in pair:
                    raise table.fault(row, f"has a repeated pair, {pair!r:.60}; sum its counts")
                counts[pair] = counts.get(pair, 0) + values[row, column]
    return Reading(counts, how)


def _beside(table: Table, layout: Layout, view: View) -> int:
    """Find the labels of a grid that has strata too. They are its words, or else come first."""
    places = [i for i in data_columns(table) if i not in _strata(table, view)]
    texts = [i for i in places if not any(map(is_numeral, table.columns[i].cells))]
    place = (
        (texts or places)[0] if layout.symbol_column is None else table.find(layout.symbol_column)
    )
    if place not in places or not table.titles or len(places) < 3:
        needs = f"a header, a column of {view.x}s, and one of counts for each {view.y}"
        raise InputError(f"beside its strata, a grid needs {needs}; raw rows need --samples")
    return place


def _column_of_labels(table: Table, layout: Layout, view: View) -> int | None:
    if layout.symbol_column is not None:
        return None if layout.symbol_column == "0" else table.find(layout.symbol_column)
    titles, firsts = table.titles or ["0"], table.columns[0].cells
    texts = [i for i, column in enumerate(table.columns) if not any(map(is_numeral, column.cells))]
    if len(texts) == 1 and any(table.columns[texts[0]].cells):
        return texts[0]
    # A crosstab has a word over its inputs, and may have row numbers before them.
    is_numbered = not titles[0] and table.width > 3 and counts_up(firsts)
    place = int(is_numbered and all(map(is_numeral, titles[2:])))
    if not is_numeral(titles[place]) and all(map(is_numeral, titles[place + 1 :])):
        return place
    if not titles[0] or not all(is_numeral(cell) or cell in GAPS for cell in firsts):
        return 0
    is_titled = table.titles and not is_numeral(titles[0]) and len({*firsts}) == len(firsts)
    if table.width > 2 and (is_titled or tables.are_labels(firsts)):
        remedy = f"pass --symbol-column 1 for {view.x}s, or --symbol-column 0 for counts"
        raise InputError(f"its first column may be {view.x}s or counts; {remedy}")
    return None
