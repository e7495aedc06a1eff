"""A table that counts each input with each output: a grid, a list of pairs, or raw pairs."""

import collections
import re
from typing import Any

import numpy as np

from jaxbound._core.errors import MISSING_REMEDY, InputError
from jaxbound._core.limits import MAX_SYMBOLS
from jaxbound._core.numerics import Floats
from jaxbound._data import tables
from jaxbound._data.names import GAPS, MISSING
from jaxbound._read import json, totals
from jaxbound._read.layout import Layout, Reading, Wanted
from jaxbound._read.numerals import counts_up, is_numeral, parse_values
from jaxbound._read.observations import data_columns, plain_column, without_totals
from jaxbound._read.pmf import is_text_file
from jaxbound._read.reader import is_typed, table_of
from jaxbound._read.source import bytes_of, named, text_of
from jaxbound._read.stacks import open_stack
from jaxbound._read.table import Table


def read_channel(source: str, layout: Layout, raw: bool) -> Reading:
    """Give the rows of counts, or the count of each pair of names."""
    if not (raw or is_text_file(source)):
        return Reading(_not_from_text(source))
    wanted = Wanted(layout, (), layout.picked) if raw else Wanted.values(layout)
    with named(source):
        data = bytes_of(source, wanted.most_bytes)
        text = "" if raw or is_typed(data) else text_of(data)[0]
        if re.match(r'\s*(\[\s*\[|\{\s*"[^"]*"\s*:\s*\{)', text):
            return Reading(_from_json(text), json.FORM)
        table = table_of(data, source, wanted)
        if table.width < 2 or (table.form == json.FORM and not table.titles):
            raise InputError("it needs a row for each input and a column for each output")
        found = _raw_pairs(table, layout) if raw else _list_or_grid(table.whole(), layout)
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


def _list_or_grid(table: Table, layout: Layout) -> Reading:
    tables.check_cells(len(table), table.width // 4 or 1)
    places = data_columns(table, 3)
    cells, titles = [table.columns[i].cells for i in places], [table.title(i) for i in places]
    texts = [i for i, column in enumerate(cells) if not any(map(is_numeral, column))]
    counts, may_be_list = tables.place_of_counts(titles, cells, texts), tables.pairs_among(cells)
    if layout.column is not None and len(places) < 4 and counts is None and may_be_list is None:
        raise InputError("--column picks the counts of a list of pairs, and this is none; drop it")
    if layout.column is not None or counts is not None:
        place = table.find(layout.column) if layout.column else places[counts or 0]
        values = _counts(table, [place], layout)
        marked = totals.totals_among(table.cells, values, layout.totals) | _has_a_margin(
            table.cells
        )
        kept = totals.kept_rows(table, marked, layout.totals)
        return _pairs(table.rows(kept), layout, place, values[kept, 0])
    if layout.symbol_column is None and may_be_list is not None:
        inputs = places[texts[0]] + 1 if texts else 0
        remedy = f"pass --column with the counts' column if it is, or else --symbol-column {inputs}"
        raise InputError(f"it may be a list of pairs and their counts; {remedy}")
    if layout.symbol_column is None and table.width == 2 and tables.may_be_raw(table.cells):
        raise InputError("its rows repeat; pass --samples for raw pairs, or else --symbol-column 0")
    return _grid(table, layout)


def _has_a_margin(labels: np.ndarray) -> np.ndarray:
    return np.array([any(map(tables.MARGIN.fullmatch, row)) for row in labels.tolist()])


def _counts(table: Table, places: list[int], layout: Layout) -> Floats:
    cells = {}
    for row, line in enumerate(table.lines.tolist()):
        for place in places:
            cell = table.cells[row, place]
            if cell.endswith("%") or not (cell or layout.missing):
                raise table.fault(row, "has no count; write one, or pass --missing drop for a 0")
            cells[f"the count on {table.unit} {line} (column {place + 1})"] = cell or "0"
    return np.reshape(parse_values(cells, table.decimal or layout.decimal), (len(table), -1))


def _raw_pairs(table: Table, layout: Layout) -> Reading:
    table = without_totals(table, layout)
    return _pairs(table, layout, None, np.ones(len(table)))


def _pairs(table: Table, layout: Layout, place: int | None, counts: Floats) -> Reading:
    """--symbol-column has the inputs. With no `place` of the counts, --column has the outputs."""
    picks = layout.symbol_column, layout.column if place is None else None
    first, second = (None if name is None else table.find(name) for name in picks)
    every = data_columns(table, 2 if place is None else 3)
    free = [i for i in every if i not in (first, second, place)] if None in (first, second) else []
    places = [i for i in (first, *free, second) if i is not None]
    if len(places) != 2 or len({*places} - {place}) != 2:
        remedy = "keep one of inputs, one of outputs and one of counts"
        if place is None:
            remedy = "pick the inputs with --symbol-column and the outputs with --column"
        raise InputError(f"it has the columns {table.names(range(table.width))}; {remedy}")
    xs, ys = (plain_column(table, each, layout) for each in places)
    tables.check_cells(xs.texts.size, ys.texts.size)
    codes = xs.codes.astype(np.int64) * ys.texts.size + ys.codes
    _, rows, which = np.unique(codes, return_index=True, return_inverse=True)
    if place is not None and rows.size < codes.size:
        row = np.flatnonzero(rows[which] != np.arange(codes.size))[0]
        _named(table, row, xs.cells[row], ys.cells[row], layout)
        raise table.fault(row, "is a repeated pair; sum its counts, or pass --samples")
    tally: Any = collections.Counter()
    for row, count in sorted(zip(rows.tolist(), np.bincount(which, counts).tolist(), strict=True)):
        if pair := _named(table, row, xs.texts[xs.codes[row]], ys.texts[ys.codes[row]], layout):
            tally[pair] += count
    inputs, outputs = (table.names([each]) for each in places)
    return Reading(tally, f"pairs, with the inputs in column {inputs} and the outputs in {outputs}")


def _named(table: Table, row: int, x: str, y: str, layout: Layout) -> tuple[str, ...] | None:
    """Settle a pair's missing names. None says to drop it."""
    if not ((x and y) or layout.missing):
        raise table.fault(row, f"lacks a name; fill in any merged cells, or {MISSING_REMEDY}")
    if layout.missing == "drop" and GAPS & {x, y}:
        return None
    return tuple(MISSING if layout.missing and name in GAPS else name for name in (x, y))


def _grid(table: Table, layout: Layout) -> Reading:
    labels = _column_of_labels(table, layout)
    first = table.cells[0].tolist()
    may_be_titles = (
        labels is not None
        or tables.are_labels(first)
        or len({*first}) == table.width == len(table) - 1
    )
    if not table.titles and layout.header is None and may_be_titles:
        raise table.fault(0, "may be a header; pass --header or --no-header")
    places = [i for i in data_columns(table) if i != labels]
    tables.check_cells(len(table), len(places))
    values, outputs = _counts(table, places, layout), [table.title(i) or str(i + 1) for i in places]
    inputs = [""] * len(table) if labels is None else table.columns[labels].cells
    margins = [
        totals.sums_among(each) | _has_a_margin(np.array(names, object)[:, None])
        for names, each in ((inputs, values), (outputs, values.T))
    ]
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
            if pair := _named(table, row, inputs[row], outputs[column], layout):
                if pair in counts and MISSING not in pair:
                    raise table.fault(row, f"has a repeated pair, {pair!r:.60}; sum its counts")
                counts[pair] = counts.get(pair, 0) + values[row, column]
    return Reading(counts, f"a grid, with the inputs in column {table.names([labels])}")


def _column_of_labels(table: Table, layout: Layout) -> int | None:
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
        remedy = "pass --symbol-column 1 for inputs, or --symbol-column 0 for counts"
        raise InputError(f"its first column may be inputs or counts; {remedy}")
    return None
