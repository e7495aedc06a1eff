"""A table that counts each input with each output: a grid, a list of pairs, or raw pairs."""

import collections
import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from jaxbound._core.errors import MISSING_REMEDY, InputError
from jaxbound._core.limits import MAX_SYMBOLS
from jaxbound._data import tables
from jaxbound._data.names import MISSING
from jaxbound._data.observed import GAPS
from jaxbound._read import columns, grid, json, printed, separators
from jaxbound._read.grid import Table
from jaxbound._read.header import below, counts_up, row_with
from jaxbound._read.layout import Layout, Reading
from jaxbound._read.pmf import is_text_file, opened_table
from jaxbound._read.stacks import open_stack
from jaxbound._read.values import is_numeral, may_be_value, parse_values

_MOST_RAW_CELLS = 2**25
_TOO_LARGE = f"the table has more than the limit of {MAX_SYMBOLS:,} cells; is it --samples?"


def read_crosstab(source: str, layout: Layout, raw: bool) -> Reading:
    """Give the rows of counts, or the count of each pair of names."""
    if not (raw or is_text_file(source)):
        return Reading(_not_from_text(source))
    with opened_table(source, layout, raw) as (text, form, separator, layout):
        if json.looks_like_json(text, raw):
            return Reading(_from_json(text, raw), "JSON")
        text, declared = separators.without_preamble(text, layout)
        separator = separator or declared or separators.separator_of(text, "\t;, ")
        cells = text.count("\n") + text.count(separator)
        if raw and cells > _MOST_RAW_CELLS:
            raise InputError(f"it has more than the limit of {_MOST_RAW_CELLS:,} cells; tally it")
        if not raw and (cells > 2**23 or len(re.findall(r"\w.*", text)) > MAX_SYMBOLS + 100):
            raise InputError(_TOO_LARGE)
        table = _headed(
            printed.with_title_for_row_names(text, separator, layout), separator, layout, raw
        )
        found = _pairs(table, layout, None) if raw else _list_or_grid(table, layout)
    return found._replace(how=found.how + f" ({form})" * bool(form))


def _not_from_text(source: str) -> Any:
    if source.lower().endswith(".npy") and (stack := open_stack(source)):
        if stack.rows * stack.width > MAX_SYMBOLS:
            raise InputError(_TOO_LARGE)
        return stack.read(np.arange(stack.rows))
    rows = [[cell.strip() for cell in row.split(",")] for row in source.split(";")]
    whole = all(re.fullmatch(r"0|[1-9]\d*", cell) for row in rows for cell in row)
    if not whole or len(rows) < 2 or len({*map(len, rows)}) > 1:
        raise InputError(f"{source!r:.60} is not a file, or rows of counts such as '90,10;20,80'")
    return [[float(cell) for cell in row] for row in rows]


def _from_json(text: str, raw: bool) -> Any:
    given = json.loaded(text, 10 * MAX_SYMBOLS, f"{MAX_SYMBOLS:,} cells")
    named, rows = isinstance(given, dict), given.values() if isinstance(given, dict) else given
    try:
        if raw or not all(isinstance(row, dict if named else list) for row in rows):
            raise TypeError
        if named:
            return {x: {y: float(str(n)) for y, n in row.items()} for x, row in given.items()}
        counts = np.array([[float(str(count)) for count in row] for row in rows])
    except (TypeError, ValueError):
        forms = "a list of equally long lists, or an object of objects, and holds counts"
        raise InputError(f"in JSON a table is {forms}; give one") from None
    if tables.pairs_among(counts.T.tolist()) is not None:
        raise InputError("its lists may be rows or (x, y, count); give an object of objects")
    return counts


def _headed(text: str, separator: str, layout: Layout, raw: bool) -> Table:
    table = grid.table_of(text, separator)
    if table.width < 2:
        raise InputError("it needs a row for each input and a column for each output")
    if (named := row_with(table, layout)) is not None:
        return below(table, named)
    # A title has no number, and leaves some of its row empty.
    filled = (table.cells[:100, 1:] != "").sum(axis=1)
    has_number = [any(map(is_numeral, row)) for row in table.cells[:100]]
    table = table.rows(slice(np.argmax((filled == filled.max()) | has_number), None))
    if layout.header is not None:
        return below(table, 0 if layout.header else None)
    (corner, *others), rest = table.cells[0].tolist(), table.cells[1:]
    if raw:
        sure = all(map(is_numeral, rest[:100].ravel())) and not any(map(is_numeral, others))
        is_data = all(cell in rest[:, i] for i, cell in enumerate([corner, *others]))
    else:
        over_numbers = not is_numeral(corner) and all(map(is_numeral, rest[:100, 0]))
        sure = over_numbers or not all(map(may_be_value, others))
        distinct = len({corner, *others}) == table.width == len(rest)
        is_data = is_numeral(corner) and not (distinct or tables.are_labels([corner, *others]))
    if not (sure or is_data or not corner):
        raise InputError(f"line {table.lines[0]} may be a header; pass --header or --no-header")
    return below(table, 0 if sure or not corner else None)


def _list_or_grid(table: Table, layout: Layout) -> Reading:
    places = columns.data_columns(table) if table.width > 3 else list(range(table.width))
    cells, titles = [table.column(i) for i in places], [table.title(i) for i in places]
    texts = [i for i, column in enumerate(cells) if not any(map(may_be_value, column))]
    counts = tables.place_of_counts(titles, cells, texts)
    if layout.column is not None and counts is None and tables.pairs_among(cells) is None:
        raise InputError("--column picks the counts of a list of pairs, and this is none; drop it")
    if layout.column is not None or counts is not None:
        return _pairs(
            table, layout, table.find(layout.column) if layout.column else places[counts or 0]
        )
    if layout.symbol_column is None and tables.pairs_among(cells) is not None:
        inputs = places[texts[0]] + 1 if texts else 0
        remedy = f"pass --column with the counts' column if it is, or else --symbol-column {inputs}"
        raise InputError(f"it may be a list of pairs and their counts; {remedy}")
    if layout.symbol_column is None and table.width == 2 and tables.may_be_raw(table.cells):
        raise InputError("its rows repeat; pass --samples for raw pairs, or else --symbol-column 0")
    return _grid(table, layout)


def _pairs(table: Table, layout: Layout, counts: int | None) -> Reading:
    """--symbol-column has the inputs. With no column of `counts`, --column has the outputs."""
    picks = layout.symbol_column, layout.column if counts is None else None
    first, second = (None if name is None else table.find(name) for name in picks)
    every = (
        range(table.width)
        if table.width == 2 + (counts is not None)
        else columns.data_columns(table)
    )
    free = [i for i in every if i not in (first, second, counts)] * (None in (first, second))
    places = [i for i in (first, *free, second) if i is not None]
    if len({*places} - {counts}) != 2:
        remedy = "pick the inputs with --symbol-column and the outputs with --column"
        wanted = (
            remedy if counts is None else "keep one of inputs, one of outputs and one of counts"
        )
        raise InputError(f"it has the columns {table.names(range(table.width))}; {wanted}")
    (at_x, xs), (at_y, ys) = (pd.factorize(table.cells[:, place]) for place in places)
    tables.check_cells(len(xs), len(ys))
    if counts is None:
        _, rows, seen = np.unique(at_x * len(ys) + at_y, return_index=True, return_counts=True)
        fields, layout = [*map(str, seen)], layout._replace(totals="keep")
    else:
        rows, fields = np.arange(len(at_x)), table.column(counts)
    cells = zip(table.lines[rows], xs[at_x[rows]], ys[at_y[rows]], fields, strict=True)
    tally = collections.Counter(_counted(sorted(cells), layout))
    if tuple(map(table.title, places)) in tally:
        raise InputError("its header comes again below; remove it there")
    inputs, outputs = (table.names([place]) for place in places)
    return Reading(tally, f"pairs, with the inputs in column {inputs} and the outputs in {outputs}")


def _grid(table: Table, layout: Layout) -> Reading:
    labels = _column_of_labels(table, layout)
    places = [i for i in range(table.width) if i != labels and (i or table.title(0) or not labels)]
    tables.check_cells(len(table.cells), len(places))
    outputs = [table.title(i) or str(i + 1) for i in places]
    inputs = [*map(str, range(1, len(table.cells) + 1))] if labels is None else table.column(labels)
    rows = zip(table.lines, inputs, table.cells[:, places], strict=True)
    cells = [(at, x, y, n) for at, x, row in rows for y, n in zip(outputs, row, strict=True)]
    if layout.totals == "drop":
        every = _counted(cells, layout._replace(totals="keep", missing="keep"))
        if all(tables.sums_last(np.reshape([*every.values()], (len(inputs), -1)))):
            cells = [cell for cell in cells if cell[1] != inputs[-1] and cell[2] != outputs[-1]]
    counts = _counted(cells, layout)
    if labels is not None:
        return Reading(counts, f"a grid, with the inputs in column {table.names([labels])}")
    values = np.reshape([*counts.values()], (len({x for x, _ in counts}), -1))
    if all(tables.sums_last(values)) and not layout.totals:
        raise InputError("its last row and column are sums; pass --totals drop or --totals keep")
    return Reading(values, "a grid of counts alone")


def _column_of_labels(table: Table, layout: Layout) -> int | None:
    if layout.symbol_column is not None:
        return None if layout.symbol_column == "0" else table.find(layout.symbol_column)
    titles, firsts = table.titles or ["0"], table.column(0)
    # A crosstab has a word over its inputs, and may have row numbers before them.
    numbered = not titles[0] and table.width > 3 and counts_up(firsts)
    place = int(numbered and all(map(is_numeral, titles[2:])))
    if not is_numeral(titles[place]) and all(map(is_numeral, titles[place + 1 :])):
        return place
    if not titles[0] or not all(map(may_be_value, firsts)) or not any(map(is_numeral, firsts)):
        return 0
    titled = table.titles and not is_numeral(titles[0]) and len({*firsts}) == len(firsts)
    if table.width > 2 and (titled or tables.are_labels(firsts)):
        remedy = "pass --symbol-column 1 for inputs, or --symbol-column 0 for counts"
        raise InputError(f"its first column may be inputs or counts; {remedy}")
    return None


def _counted(cells: Iterable[tuple[Any, str, str, str]], layout: Layout) -> dict[Any, float]:
    """Each cell has its line, its input, its output and its count."""
    places: dict[tuple[str, str], str] = {}
    fields, gaps = {}, GAPS if layout.missing else {""}
    for line, x, y, count in cells:
        place = f"line {line} ({x!r:.40}, {y!r:.40})"
        if (x, y) in places:
            raise InputError(f"{place} is repeated; sum its counts, or pass --samples")
        if (is_total := any(map(tables.MARGIN.fullmatch, (x, y)))) and not layout.totals:
            raise InputError(f"{place} may be a total; pass --totals drop or --totals keep")
        if not (x and y) and not layout.missing:
            raise InputError(f"{place} lacks a name; fill in any merged cells, or {MISSING_REMEDY}")
        if count.endswith("%") or not (count or layout.missing):
            raise InputError(f"{place} has no count; write one, or pass --missing drop for a 0")
        if not (is_total and layout.totals == "drop") and not (
            gaps & {x, y} and layout.missing == "drop"
        ):
            places[x, y] = place
            fields[f"count {len(places)}, on {place},"] = count or "0"
    counts: dict[Any, float] = collections.defaultdict(float)
    for pair, value in zip(places, parse_values(fields, layout.decimal), strict=True):
        counts[tuple(MISSING if name in gaps else name for name in pair)] += value
    return dict(counts)
