"""Two tables of raw rows, each tallied by column. One may settle the other's header."""

from collections.abc import Sequence
from typing import NamedTuple

from jaxbound._core.errors import InputError
from jaxbound._data.observed import Observed
from jaxbound._read.cut import UNREAD
from jaxbound._read.header import HeaderError
from jaxbound._read.layout import Layout, Wanted
from jaxbound._read.observations import data_columns, plain_column, without_totals
from jaxbound._read.reader import table_of
from jaxbound._read.separators import about_commas
from jaxbound._read.source import bytes_of, name_of_source, named
from jaxbound._read.table import Table


class Log(NamedTuple):
    """Each column's tally by its title, or by its number from 1 if there are no titles.

    Attributes:
        is_a_list: Whether it has one column, and no line was passed over among its rows.
    """

    columns: dict[str, Observed]
    rows: int
    has_titles: bool
    form: str
    is_a_list: bool


def read_logs(
    sources: Sequence[str], layout: Layout, picked: Sequence[str], whole: bool
) -> list[Log]:
    """Where the `picked` titles are found, no other column is tallied unless it is read `whole`."""
    only_picked = not (whole or any(map(str.isdecimal, picked)))
    tables, logs = _tables(sources, Wanted(layout, (), picked, only_picked)), {}
    for source, table in tables.items():
        with named(source):
            logs[source] = _log(without_totals(table, layout), layout)
    for source, other in zip(sources, sources[::-1], strict=True):
        table, theirs = tables[source], logs[other].columns.values()
        has_empty_lines = table.width == 1 and table.has_gaps
        if has_empty_lines and not layout.missing and any(each.gaps().any() for each in theirs):
            raise InputError(
                f"{name_of_source(source)} has empty lines, and {name_of_source(other)} has "
                "missing values; pass --missing keep to count both, or --missing drop"
            )
    return [logs[source] for source in sources]


def _tables(sources: Sequence[str], wanted: Wanted) -> dict[str, Table]:
    """A row in doubt is a header if both files have it, and data if it is in the other's rows."""
    tables: dict[str, Table] = {}
    doubts: dict[str, tuple[HeaderError, bytes]] = {}
    for source in dict.fromkeys(sources):
        try:
            with named(source):
                data = bytes_of(source, wanted.most_bytes)
                tables[source] = table_of(data, source, wanted)
        except HeaderError as doubt:
            doubts[source] = doubt, data
    for source, other in zip(sources, sources[::-1], strict=True):
        if source in doubts:
            error, data = doubts[source]
            theirs = doubts[other][0].titles if other in doubts else tables[other].titles
            columns = [] if other in doubts else tables[other].columns
            is_shared = other != source and _folded(error.titles) == _folded(theirs or ())
            pairs = zip(error.titles, columns, strict=False)
            if not (is_shared or any(cell in column.texts for cell, column in pairs)):
                raise error
            with named(source):
                layout = wanted.layout._replace(header=is_shared)
                tables[source] = table_of(data, source, wanted._replace(layout=layout))
    return tables


def _folded(titles: Sequence[str]) -> set[str]:
    return {title.casefold() for title in titles if title}


def _log(table: Table, layout: Layout) -> Log:
    is_bare = table.width == 2 and table.separator == "," and not table.titles
    if is_bare and layout.header is None and not layout.decimal:
        first_rows = table.rows(slice(100)).cells
        if all(cell.lstrip("-").isdecimal() for cell in first_rows.ravel().tolist()):
            raise InputError(about_commas(",".join(first_rows[0])))
    columns: dict[str, Observed] = {}
    for place in data_columns(table):
        if table.columns[place].texts is UNREAD:
            continue
        column = plain_column(table, place, layout)
        if (title := table.title(place) or str(place + 1)) in columns:
            raise InputError(f"two columns are called {title!r}; rename one")
        if table.title(place) or any(column.texts):
            columns[title] = Observed(column.texts, column.counts(), column.codes.copy)
    is_a_list = table.width == 1 and not table.has_gaps
    return Log(columns, len(table), table.titles is not None, table.form, is_a_list)
