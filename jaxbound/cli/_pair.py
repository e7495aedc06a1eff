"""The two sources of `jaxbound compare`, read as counts or as logs of raw rows."""

import argparse
import os
from typing import Any

from jaxbound._core.errors import ColumnError, InputError, log
from jaxbound._core.text import listed
from jaxbound._data.observed import FEW
from jaxbound._data.tables import MOSTLY
from jaxbound._read.counts import restore_shared_rows
from jaxbound._read.layout import FLAGS, Layout, Reading
from jaxbound._read.logs import Log, read_logs
from jaxbound._read.pmf import is_name, is_text_file, read
from jaxbound._read.table import place_of_column

IF_RAW = "if these are raw observations, pass --samples"
_IF_COUNTS = "for the counts of several groups, use `jaxbound independence`"
_FOR_RAW_ROWS = "by", "paired", "bins", "unit", "ignore"
_FOR_TABLES = "--unit and --ignore are for two tables of several columns"


def sources_and_columns(args: argparse.Namespace) -> tuple[list[str], list[str]]:
    """Take back from the last --column any sources that came after it."""
    sources = [source for source in (args.a, args.b) if source is not None]
    columns = [name for names, _ in args.column for name in names]
    names, follows_a = args.column[-1] if args.column else ([], True)
    taken, needed = 0, 2 if args.by is None else 1
    while taken < min(needed - len(sources), len(names) - 1) and _is_source(names[-1 - taken]):
        taken += 1
    late: list[str] = names[len(names) - taken :]
    del columns[len(columns) - taken :]
    sources = sources + late if follows_a else late + sources
    if args.by is not None and len(sources) != 1:
        raise InputError("--by takes one file, in which that column gives each row's group")
    if args.by is not None or (
        len(sources) == 1 and len(columns) == 2 and is_text_file(sources[0])
    ):
        sources *= 2
    elif len(sources) < 2:
        lost = f" ({names[-1]!r:.60} is no file, so it is taken for a column)" if names[1:] else ""
        one = "one file and two of its columns, or its groups by --by"
        one = "one file and --column BEFORE AFTER" if args.paired else one
        raise InputError(f"give two samples, A and B, or {one}{lost}")
    elif sources[0].strip() == sources[1].strip() == "-" and len(columns) != 2:
        raise InputError("standard input can be one of the samples, but not both; name a file")
    for source in filter(is_name, sources):
        remedy = "to test counts against a pmf, use jaxbound test --against"
        raise InputError(f"{source.strip()!r} names a pmf, which is no sample; {remedy}")
    return sources, [column.strip() for column in columns]


def _is_source(text: str) -> bool:
    return is_text_file(text) or os.path.exists(text) or is_name(text) or "," in text


def is_one_file(sources: list[str]) -> bool:
    return is_text_file(sources[0]) and len({*map(os.path.realpath, sources)}) == 1


def are_two_columns(args: argparse.Namespace, sources: list[str], columns: list[str]) -> bool:
    """Say whether A and B are two columns of one file."""
    return args.by is None and is_one_file(sources) and len(columns) == 2


def _layout(args: argparse.Namespace) -> Layout:
    return Layout(None, *(getattr(args, name) for name in FLAGS[1:]))


def read_counts(args: argparse.Namespace, sources: list[str], columns: list[str]) -> list[Reading]:
    if given := [f"--{x}" for x in _FOR_RAW_ROWS if getattr(args, x) is not None]:
        other = _IF_COUNTS if given[0] == "--by" else "leave it out"
        raise InputError(f"{given[0]} is for raw observations; pass --samples too, or {other}")
    if len(columns) > 2:
        remedy = "to test several columns of raw rows, pass --samples"
        raise InputError(f"counts take one --column, or one for A and one for B; {remedy}")
    if sources[0].strip() == sources[1].strip() == "-":
        raise InputError("standard input can be read only once; name the file")
    layout = _layout(args)
    picks: Any = (columns * 2)[:2] or [None, None]
    if not any(map(is_text_file, sources)):
        return [read(source, layout._replace(column=picks[0])) for source in sources]
    readings = []
    for source, column, other in zip(sources, picks, picks[::-1], strict=True):
        if not is_text_file(source):
            readings.append(read(source, Layout(decimal=layout.decimal)))
            continue
        beside = other if is_one_file(sources) else None
        try:
            readings.append(read(source, layout._replace(column=column, beside=beside)))
        except InputError as error:
            is_short = isinstance(error, ColumnError) and is_one_file(sources) and not columns
            remedy = "; to compare two of its columns, pass --column A B" if is_short else ""
            if args.samples is None and "--samples" not in str(error):
                remedy += f"; {IF_RAW}"
            raise InputError(f"{error}{remedy}") from None
        if args.samples is None and readings[-1].may_be_raw:
            remedy = "pass --samples if they are, or --no-samples if they are counts"
            raise InputError(f"{source!r}: its rows look like raw observations; {remedy}")
    restore_shared_rows(*(each.values for each in readings))
    if len(columns) == 2 and args.samples is None and not is_one_file(sources):
        log.warning("A is the column %r and B is %r, as counts; %s", *columns, IF_RAW)
    return readings


def read_tables(
    args: argparse.Namespace, sources: list[str], columns: list[str], whole: bool
) -> tuple[list[dict[str, Any]], dict[str, Any], list[Log]]:
    """Return both tables, or the long one, the options that name their columns, and what was read.

    A lone column gets one title. Unless they are read `whole`, the tables may have only `columns`.
    """
    if args.symbol_column is not None:
        raise InputError("raw observations are their own symbols; pick their column with --column")
    for source in sources:
        if not (is_text_file(source) or os.path.exists(source)) and "," in source:
            raise InputError(
                f"--samples reads files, and {source!r:.60} is none; for counts, omit it"
            )
    picked = columns if args.by is None or whole else [*columns, args.by]
    logs = read_logs(sources, _layout(args), picked, whole)
    first, second = (each.columns for each in logs)
    columns, ignored = (
        [part for c in names for part in ([c] if c in first | second else c.split(","))]
        for names in (columns, args.ignore or ())
    )
    if args.by is not None:
        options = _named(args, logs[0], logs[0], columns, ignored)
        by = _title(logs[0], args.by)
        if not args.paired:
            _note_listed_counts(logs[0], by)
        return [first], options | {"by": by}, logs[:1]
    if are_two_columns(args, sources, columns):
        return _two_columns(args, logs[0], columns)
    if min(len(first), len(second)) == 1 and (args.unit is not None or ignored):
        raise InputError(_FOR_TABLES)
    if args.paired and args.unit is None and not all(each.is_a_list for each in logs):
        raise InputError(
            "two files are paired line by line only if each has one column and no empty line; "
            "name the column of the items' ids by --unit, or put both columns in one file and "
            "pass --column BEFORE AFTER"
        )
    if len(columns) < 2 and len(first) == len(second) == 1:
        # Only a title that a file has can be asked for.
        if columns and not all(_may_have(each, columns[0]) for each in logs):
            _title(next(each for each in logs if not _may_have(each, columns[0])), columns[0])
        return _lone([*first, *second], logs)
    if len(columns) == 1 and any(len(e.columns) == 1 and not e.has_titles for e in logs):
        return _lone([_title(e, columns[0] if len(e.columns) > 1 else "1") for e in logs], logs)
    if not all(each.has_titles for each in logs):
        first, second = _by_position(logs)
    named = logs[0]._replace(columns=first)
    either = logs[0]._replace(columns=first | second)
    return [first, second], _named(args, named, either, columns, ignored), logs


def _named(
    args: argparse.Namespace, first: Log, either: Log, columns: list[str], ignored: list[str]
) -> dict[str, Any]:
    return {
        "columns": [_title(first, name) for name in columns] or None,
        "ignore": [_title(either, name) for name in ignored],
        "unit": None if args.unit is None else _title(first, args.unit),
    }


def _two_columns(args: argparse.Namespace, table: Log, columns: list[str]) -> Any:
    """Only where they are paired do the columns share their rows, and so a unit."""
    if args.ignore or (args.unit is not None and not args.paired):
        raise InputError(_FOR_TABLES)
    titles = [_title(table, name) for name in columns]
    if args.missing is None and any(table.columns[title].gaps().any() for title in titles):
        why = "to leave out those items" if args.paired else "if one is only shorter"
        remedy = f"pass --missing drop {why}, or --missing keep"
        raise InputError(f"the columns {listed(columns)} have empty cells; {remedy}")
    tables, options, read = _lone(titles, [table] * 2)
    if args.unit is not None:
        if (unit := _title(table, args.unit)) in titles:
            raise InputError(f"the column {unit!r:.40} cannot be both a side and the unit")
        tables = [each | {unit: table.columns[unit]} for each in tables]
        options["unit"] = unit
    return tables, options, read


def with_the_rest(
    args: argparse.Namespace, sources: list[str], columns: list[str]
) -> list[dict[str, Any]] | None:
    """Return the whole tables, if they have more columns than these and can all be read."""
    try:
        tables, _, _ = read_tables(args, sources, columns, whole=True)
    except InputError:
        return None
    return tables if len(tables[0]) > len(columns) + (args.by is not None) else None


def _note_listed_counts(table: Log, by: str) -> None:
    """A list of counts has a row for most pairs of a group and a value, and no second one."""
    groups = table.columns[by]
    for title, column in table.columns.items():
        cells = groups.values.size * column.values.size
        if title != by and column.values.size <= FEW and MOSTLY * cells <= table.rows <= cells:
            pairs = {*zip(groups.codes(), column.codes(), strict=True)}
            if len(pairs) == table.rows:
                log.warning("no group has a value of %r twice; %s", title, _IF_COUNTS)
                return


def _lone(titles: list[str], logs: list[Log]) -> Any:
    tables = [{titles[0]: e.columns[title]} for title, e in zip(titles, logs, strict=True)]
    read = [e._replace(columns={t: e.columns[t]}) for t, e in zip(titles, logs, strict=True)]
    return tables, {"columns": titles[:1]}, read


def _may_have(table: Log, name: str) -> bool:
    titles = {title.casefold() for title in table.columns}
    return name == "1" or name.casefold() in titles or not (table.has_titles or name.isdecimal())


def _by_position(logs: list[Log]) -> list[dict[str, Any]]:
    widths = [len(each.columns) for each in logs]
    if widths[0] != widths[1]:
        has = f"A has {widths[0]} columns and B has {widths[1]}, with no header to match them by"
        raise InputError(f"{has}; give both a header, or pick one by its title with --column")
    log.warning("a table has no header, so columns are matched by position; else pass --header")
    titles = max(logs, key=lambda each: each.has_titles).columns
    return [dict(zip(titles, each.columns.values(), strict=True)) for each in logs]


def _title(table: Log, name: str) -> str:
    return [*table.columns][place_of_column(name, [*table.columns], len(table.columns))]
