"""`jaxbound compare`."""

import argparse
import os
from typing import Any

import numpy as np

import jaxbound
from jaxbound._core.choices import plain_statistic
from jaxbound._core.errors import InputError
from jaxbound._core.progress import progress_bar
from jaxbound._core.text import exp_range, listed, printable, shortened, title_for_two
from jaxbound._data.column_symbols import APART
from jaxbound._read.pmf import is_text_file
from jaxbound._testing.ladder_report import about_the_ladder
from jaxbound._write.picture import write_picture
from jaxbound.cli import _pair, _printing, _testing
from jaxbound.cli._verdict import Question
from jaxbound.results import ColumnResult, CompareResult, TablesResult

_FAMILY_KEYS = "p_value", "p_lower", "log_p_value", "log_p_lower", "alarm", "m", "status"
_COLUMN_KEYS = (
    *("adjusted_p", "adjusted_p_lower", "log_adjusted_p", "log_adjusted_p_lower"),
    *("binned", "note"),
)


def run_compare(args: argparse.Namespace) -> int:
    sources, columns = _pair.sources_and_columns(args)
    question = Question.of(args)
    options = _testing.read_options(args, *sources) | {"delta": question.delta}
    ask = _of_logs if args.samples else _of_counts
    result, read = ask(args, sources, columns, options)
    is_whole = isinstance(result, TablesResult)
    meaning = f"{listed(result.alarms)} changed" if is_whole else "the samples are not from one pmf"
    verdict, delta = question.verdict(result, meaning), question.delta
    if args.plot is not None:
        is_one_file = _pair.is_one_file(sources) and len(columns) == 2
        first, second = columns if is_one_file else sources
        write_picture(args.plot, jaxbound.plot.compare_summary(result, delta, (first, second)))
    name = " against ".join(shortened(source.strip(), 19) for source in sources)
    if args.json:
        given = question.as_json(verdict) | {"statistic_name": plain_statistic(args.statistic)}
        _printing.print_json(_as_json(result) | given)
    elif is_whole:
        _print_tables(name, result, read, args.top, delta, verdict.line)
    else:
        _print_pair(name, result, read, args.top, delta, verdict.line)
    return verdict.status


def _of_counts(
    args: argparse.Namespace, sources: list[str], columns: list[str], options: dict[str, Any]
) -> tuple[Any, list[str]]:
    a, b = _pair.read_counts(args, sources, columns)
    try:
        with progress_bar("bracketing the p-value"):
            result = jaxbound.compare(a.values, b.values, **options)
    except InputError as error:
        may_be_raw = args.samples is None and any(map(is_text_file, sources))
        if not (may_be_raw and " counts" in str(error)):
            raise
        raise InputError(f"{error}; {_pair.IF_RAW}") from None
    read = [f"{side} read from: {how}" for side, how in (("A", a.how), ("B", b.how)) if how]
    return result, [*read, f"Symbols matched by {result.matched}"]


def _of_logs(
    args: argparse.Namespace, sources: list[str], columns: list[str], options: dict[str, Any]
) -> tuple[Any, list[str]]:
    given = {name: getattr(args, name) for name in ("bins", "missing")}

    def tested(tables: list[dict[str, Any]], named: dict[str, Any]) -> TablesResult:
        a, b = tables
        with progress_bar("bracketing the p-values") as progress:
            return jaxbound.compare_tables(a, b, progress=progress, **options, **given, **named)

    is_whole = not (columns and all(map(os.path.isfile, sources))) or bool(args.unit or args.ignore)
    tables, named, logs = _pair.read_tables(args, sources, columns, is_whole)
    result = tested(tables, named)
    if _pair.is_one_file(sources) and len(columns) == 2:
        _refuse_unlike_columns(result, columns)
    # Only an alarm needs the other columns, to see whether the rows are independent.
    elif result.alarm and not is_whole and (every := _pair.with_the_rest(args, sources, columns)):
        result = tested(every, named)
    is_lone, read = named["columns"] is not None and result.m == 1, []
    for side, each in zip("AB", logs, strict=True):
        its = [*each.columns] if len(each.columns) == 1 or not is_lone else [*result.columns]
        where = f"{'the columns' if its[1:] else 'column'} {listed(its, 10)}"
        form = f" ({each.form})" * bool(each.form)
        read.append(f"{side} read from: {each.rows:,} rows of {where}{form}")
    if not is_lone:
        by = "title" if all(each.has_titles for each in logs) else "position"
        return result, [*read, f"Columns matched by {by}, and symbols by value"]
    (column,) = result.columns.values()
    how = "Numbers put in bins at the quantiles of both samples together"
    notes = [f"Note: {column.note}"] * bool(column.note)
    notes += [f"Note on {listed([title])}: {why}" for title, why in result.passed_over.items()]
    return column, [*read, how if column.binned else "Symbols matched by value", *notes]


def _refuse_unlike_columns(result: TablesResult, titles: list[str]) -> None:
    (column,) = result.columns.values()
    if column.alarm and column.note == APART:
        raise InputError(
            f"the columns {listed(titles)} share no value, so they may not be two samples of one "
            "thing; save each sample, such as the rows of each group, as a file of its own"
        )


def _as_json(result: CompareResult | TablesResult) -> dict[str, Any]:
    if isinstance(result, TablesResult):
        columns = {title: _as_json(column) for title, column in result.columns.items()}
        fields = {name: getattr(result, name) for name in (*_FAMILY_KEYS, "alarms", "passed_over")}
        return fields | {"columns": columns}
    names = "n_a", "n_b", "k", *(_COLUMN_KEYS if isinstance(result, ColumnResult) else ())
    return _testing.as_json(result, "a", "b") | {name: getattr(result, name) for name in names}


def _print_pair(
    name: str, result: CompareResult, read: list[str], top: int, delta: float, verdict: str
) -> None:
    problem = {"k": result.k, "N": f"{result.n_a} and {result.n_b}", "δ": delta}
    findings = [
        *map(printable, read),
        "",
        f"{title_for_two(result.statistic_name)} = {result.statistic:.6g}",
        *about_the_ladder(result),
        _testing.proved_p(result),
        _testing.size_of_change(result, delta),
        verdict,
    ]
    _printing.print_report(name, problem, _movers(result, top), findings)


def _movers(result: CompareResult, top: int) -> list[list[str]]:
    sizes = int(result.n_a), int(result.n_b)

    def row(name: str, places: Any) -> list[str]:
        a, b = int(np.sum(result.a[places])), int(np.sum(result.b[places]))
        shares = (f"{100 * count / max(n, 1):.4g}%" for count, n in zip((a, b), sizes, strict=True))
        rise = b * sizes[0] - a * sizes[1] if np.ndim(places) == 0 else 0
        way = "" if not rise else "only in A" if not b else "only in B" if not a else ""
        way = way or ("up in B" if rise > 0 else "down in B" if rise < 0 else "")
        return [name, str(a), str(b), *shares, f"{np.sum(result.contributions[places]):.4g}", way]

    order, shown = result.order, top or len(result.symbols)
    rows = [
        ["symbol", "A", "B", "share of A", "share of B", title_for_two(result.statistic_name), ""]
    ]
    rows += [row(shortened(result.symbols[i], _testing.LONGEST_SYMBOL), i) for i in order[:shown]]
    return rows + [row(f"({rest.size} more)", rest) for rest in [order[shown:]] if rest.size]


def _print_tables(
    name: str, result: TablesResult, read: list[str], top: int, delta: float, verdict: str
) -> None:
    rows = [["column", "k", "p ≤", "adjusted p ≤", "TV seen", "TV proved", ""]]
    for title in result.ranked:
        each = result.columns[title]
        ps = (_at_most(log) for log in (each.log_p_value, each.log_adjusted_p))
        marks = ["ALARM"] * bool(each.alarm) + ["in bins"] * each.binned
        marks += ["not proved large"] * bool(each.adjusted_p <= delta and not each.alarm)
        marks += [str(each.status)] * (each.status != "ok")
        sizes = f"{each.tv:.3g}", " to ".join(_testing.tv_ends(each))
        label = shortened(title, _testing.LONGEST_SYMBOL)
        rows.append([label, str(each.k), *ps, *sizes, ", ".join(marks)])
    findings = []
    for title in result.alarms:
        movers = _printing.aligned(_movers(result.columns[title], top))
        movers += about_the_ladder(result.columns[title])
        findings += [printable(f"What moved in {listed([title])}:"), *movers, ""]
    notes = [f"Passed over {listed([t])}: {why}" for t, why in result.passed_over.items()]
    notes += [f"Note on {listed([t])}: {c.note}" for t, c in result.columns.items() if c.note]
    lower, upper = exp_range(float(result.log_p_lower), float(result.log_p_value))
    findings += [
        *map(printable, read + notes),
        "",
        f"Proved: {lower} ≤ least adjusted p ≤ {upper} (Holm's correction, for {result.m} columns)",
        f"The intervals for the total variation (TV) all hold with a probability of at least "
        f"1 − {delta}.",
        printable(verdict),
    ]
    problem = {"columns tested": len(result.columns), "δ": delta}
    _printing.print_report(name, problem, rows, findings)


def _at_most(log_p: Any) -> str:
    return exp_range(float(log_p), float(log_p), digits=3)[1]
