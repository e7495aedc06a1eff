"""`jaxbound sweep`."""

import argparse
import os
import time
from typing import Any

from jaxbound._errors import InputError
from jaxbound._files.layout import Layout
from jaxbound._files.pmf import is_text_file
from jaxbound._files.problem_table import read_problem_table
from jaxbound._progress import rate_bar
from jaxbound._questions.radius import TOLERANCE
from jaxbound._sweep import pmfs, problems
from jaxbound._sweep.columns import NAMES
from jaxbound._sweep.settings import Settings
from jaxbound._sweep.store import RESULTS
from jaxbound._sweep.tally import Tally
from jaxbound.cli._arguments import read_layout, read_numbers
from jaxbound.cli._printing import print_json, print_lines
from jaxbound.cli._runtime import join_cluster, use_compilation_cache


def run(args: argparse.Namespace) -> None:
    if not args.out:
        raise InputError("--out must be the path of a folder")
    options = {"tolerance": TOLERANCE, "effort": 1.0} | read_numbers(args, "tolerance", "effort")
    settings = Settings.of(args.steps, args.precision, args.normalize, **options)
    use_compilation_cache()
    join_cluster(args)
    # These load JAX, which has to come after the cache is set up.
    from jaxbound._sweep.hardware import Hardware
    from jaxbound._sweep.run import Run
    from jaxbound._sweep.solver import Solver

    def prepare() -> Solver:
        solver = Solver(_problems(args), settings, Hardware.of(None, args.batch_rows))
        solver.require_a_good_row()
        return solver

    sweep, tally, began = Run(prepare, args.out), Tally(), time.perf_counter()
    with rate_bar(sweep.cluster.leads) as progress:
        sweep.complete(progress)
    seconds = time.perf_counter() - began
    for chunk in sweep.chunks():
        tally.add(chunk)
    if not sweep.cluster.leads:
        return
    tally.warn()
    summary = {
        "results": os.path.join(args.out, RESULTS),
        "rows": sweep.rows,
        "resumed": sweep.resumed,
        "statuses": dict(tally.statuses),
        "seconds": seconds,
        "rows_per_second": (sweep.rows - sweep.resumed) / seconds,
        "devices": sweep.solver.hardware.describe(),
        "processes": sweep.cluster.size,
    }
    (print_json if args.json else _print_summary)(summary)


def _problems(args: argparse.Namespace) -> problems.Problems:
    arguments = {name: getattr(args, name) and ",".join(getattr(args, name)) for name in NAMES}
    layout = read_layout(args)
    if layout != Layout() and not any(map(is_text_file, args.pmf or ())):
        raise InputError("--column, --symbol-column, --decimal and --header describe a --pmf file")
    if args.table is not None:
        table = read_problem_table(args.table)
        return problems.from_table(table, arguments, args.paired, os.path.dirname(args.table))
    sources = [pmfs.source_of(text, text.strip(), layout) for text in args.pmf]
    # A mistyped name would otherwise tie the folder to a sweep that nobody wanted.
    for source in sources:
        if source.fault:
            raise InputError(source.fault)
    return problems.from_pmfs(pmfs.Pmfs(sources), arguments, args.paired)


def _print_summary(summary: dict[str, Any]) -> None:
    statuses = ", ".join(f"{count:,} {status}" for status, count in summary["statuses"].items())
    lines = [f"{summary['results']}: {summary['rows']:,} rows ({statuses})"]
    if summary["resumed"]:
        lines.append(f"{summary['resumed']:,} were stored already.")
    if solved := summary["rows"] - summary["resumed"]:
        hosts = f" in each of {summary['processes']} processes" * (summary["processes"] > 1)
        lines.append(
            f"{solved:,} took {summary['seconds']:.1f} s on {summary['devices']}{hosts}: "
            f"{summary['rows_per_second']:,.0f} rows a second, with any compiling."
        )
    print_lines(lines)
