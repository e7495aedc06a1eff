"""`jaxbound compare`."""

import argparse
import os
from typing import Any

import jaxbound
from jaxbound._core.errors import InputError
from jaxbound._core.progress import progress_bar
from jaxbound._core.text import listed
from jaxbound._read.pmf import is_text_file
from jaxbound._testing.report import exit_status
from jaxbound._write.picture import write_picture
from jaxbound.cli import _options, _pair, _printing
from jaxbound.results import CompareResult, TablesResult


def run_compare(args: argparse.Namespace) -> int:
    sources, columns = _pair.sources_and_columns(args)
    options = _options.read_test_options(args)
    _options.check_report(args, *sources)
    ask = _of_logs if args.samples else _of_counts
    result, read = ask(args, sources, columns, options)
    first, second = columns if _pair.are_two_columns(args, sources, columns) else sources
    if args.plot is not None:
        figure = jaxbound.plot.compare_summary(result, options["delta"], (first, second))
        write_picture(args.plot, figure)
    title = _printing.against(*((first, second) if args.paired else sources))
    _printing.print_result(args, result, title if args.by is None else first, read)
    return int(exit_status(result))


def _of_counts(
    args: argparse.Namespace, sources: list[str], columns: list[str], options: dict[str, Any]
) -> tuple[CompareResult | TablesResult, list[str]]:
    a, b = _pair.read_counts(args, sources, columns)
    try:
        with progress_bar("bracketing the p-value"):
            result = jaxbound.compare(a.values, b.values, **options)
    except InputError as error:
        may_be_raw = args.samples is None and any(map(is_text_file, sources))
        if not (may_be_raw and " counts" in str(error)):
            raise
        raise InputError(f"{error}; {_pair.IF_RAW}") from None
    return result, [f"{side} read from: {how}" for side, how in (("A", a.how), ("B", b.how)) if how]


def _of_logs(
    args: argparse.Namespace, sources: list[str], columns: list[str], options: dict[str, Any]
) -> tuple[CompareResult | TablesResult, list[str]]:
    given = {name: getattr(args, name) for name in ("bins", "missing")}
    options = options | given | {"paired": bool(args.paired)}

    def tested(tables: list[Any], named: dict[str, Any]) -> TablesResult:
        a, b = tables[0], tables[1] if args.by is None else None
        with progress_bar("bracketing the p-values") as progress:
            return jaxbound.compare_tables(a, b, progress=progress, **options, **named)

    is_whole = not (columns and all(map(os.path.isfile, sources))) or bool(args.unit or args.ignore)
    tables, named, logs = _pair.read_tables(args, sources, columns, is_whole)
    result = tested(tables, named)
    are_two_columns = _pair.are_two_columns(args, sources, columns)
    if are_two_columns:
        _refuse_unlike_columns(result, columns, bool(args.paired))
    # Only an alarm needs the other columns, to see whether the rows are independent.
    elif result.alarm and not (is_whole or args.paired):
        every = _pair.with_the_rest(args, sources, columns)
        result = tested(every, named) if every else result
    is_lone, read = named["columns"] is not None and result.m == 1, []
    for side, each in zip(("A read", "B read") if logs[1:] else ("Read",), logs, strict=True):
        its = [*each.columns] if len(each.columns) == 1 or not is_lone else [*result.columns]
        where = f"{'the columns' if its[1:] else 'column'} {listed(its, 10)}"
        form = f" ({each.form})" if each.form else ""
        read.append(f"{side} from: {each.rows:,} rows of {where}{form}")
    if are_two_columns and not args.paired:
        read.append("Assumed: A and B are independent. If each row is one item, pass --paired")
    if not is_lone and args.by is not None:
        return result, read
    if not is_lone:
        by = "title" if all(each.has_titles for each in logs) else "position"
        return result, [*read, f"Columns matched by {by}, and symbols by value"]
    (column,) = result.columns.values()
    read += [f"Note on {listed([title])}: {why}" for title, why in result.passed_over.items()]
    return column, read


def _refuse_unlike_columns(result: TablesResult, titles: list[str], are_paired: bool) -> None:
    (column,) = result.columns.values()
    # Every item may have gone from one symbol to the other.
    if column.alarm and column.apart and not (are_paired and column.k == 2):
        raise InputError(
            f"the columns {listed(titles)} share no value, so they may not be two samples of one "
            "thing; if one gives each row's group, pass it to --by, and if they are two "
            "spellings, join them by --pool"
        )
