"""`jaxbound sweep`."""

import argparse
import dataclasses
from typing import Any

import jaxbound
from jaxbound._core.choices import SWEEP_AXES
from jaxbound._core.errors import NO_VERDICT
from jaxbound._core.status import Status
from jaxbound.cli import _cluster, _printing
from jaxbound.cli._arguments import read_layout, read_numbers

_AS_GIVEN = ("out", "format", "table", "paired", "steps", "precision", "normalize", "batch_rows")


def run_sweep(args: argparse.Namespace) -> int:
    options = read_numbers(args, "tolerance", "effort") | read_layout(args)._asdict()
    options |= {name: getattr(args, name) for name in _AS_GIVEN}
    options |= {name: ",".join(lists) for name in SWEEP_AXES[2:] if (lists := getattr(args, name))}
    leads = _cluster.join_cluster(args)
    result = jaxbound.store_sweep(args.pmf, **options)
    if leads:
        (_printing.print_json if args.json else _print_summary)(dataclasses.asdict(result))
    return NO_VERDICT if Status.BAD_INPUT in result.statuses else 0


def _print_summary(summary: dict[str, Any]) -> None:
    statuses = ", ".join(f"{count:,} {status}" for status, count in summary["statuses"].items())
    lines = [f"{summary['results']}: {summary['rows']:,} rows ({statuses})"]
    if summary["resumed"]:
        lines.append(f"{summary['resumed']:,} were stored already.")
    if solved := summary["rows"] - summary["resumed"]:
        rate = summary["rows_per_second"]
        hosts = f" in each of {summary['processes']} processes" * (summary["processes"] > 1)
        lines.append(
            f"{solved:,} took {summary['seconds']:.1f} s on {summary['devices']}{hosts}: "
            f"{rate:,.{2 if rate < 10 else 0}f} rows a second, with compiling and writing."
        )
    if Status.BAD_INPUT in summary["statuses"]:
        lines.append(
            "A bad row has no radius, and its note says why. Mend it, and use a new --out."
        )
    _printing.print_lines(lines)
