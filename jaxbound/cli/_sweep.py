"""`jaxbound sweep`."""

import argparse

import jaxbound
from jaxbound._core.choices import SWEEP_AXES
from jaxbound._core.errors import NO_VERDICT
from jaxbound._core.status import Status
from jaxbound._read.layout import FLAGS
from jaxbound.cli import _cluster, _printing
from jaxbound.cli._arguments import read_numbers

_AS_GIVEN = ("out", "format", "table", "paired", "steps", "precision", "normalize", "batch_rows")


def run_sweep(args: argparse.Namespace) -> int:
    options = read_numbers(args, "tolerance", "effort") | {
        name: getattr(args, name) for name in FLAGS
    }
    options |= {name: getattr(args, name) for name in _AS_GIVEN}
    options |= {name: ",".join(lists) for name in SWEEP_AXES[2:] if (lists := getattr(args, name))}
    leads = _cluster.join_cluster(args)
    result = jaxbound.store_sweep(args.pmf, **options)
    if leads:
        _printing.print_result(args, result)
    return NO_VERDICT if Status.BAD_INPUT in result.statuses else 0
