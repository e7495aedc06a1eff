"""`jaxbound independence`."""

import argparse
import collections
import csv
from typing import Any

import numpy as np

import jaxbound
from jaxbound._core.errors import InputError
from jaxbound._core.progress import progress_bar
from jaxbound._core.text import listed
from jaxbound._data import crosstab
from jaxbound._read.channel import View, read_channel
from jaxbound._read.layout import FLAGS, Layout
from jaxbound._read.table import normalised
from jaxbound._testing.report import exit_status
from jaxbound._write.picture import write_picture
from jaxbound.cli import _options, _printing
from jaxbound.cli._arguments import read_delta, read_numbers

_REMEDY = "name the two variables by --column ROWS COLUMNS, and any third by --strata"


def run_independence(args: argparse.Namespace) -> int:
    if args.table is None and not args.column[1:]:
        raise InputError("give a TABLE: a file, or rows of counts such as '30,10;12,28'")
    source = args.column.pop() if args.table is None else args.table
    options = read_numbers(args, "tolerance", "effort")
    options["delta"] = read_delta(args.delta)
    options |= {"statistic": args.statistic, "alternative": args.alternative}
    if args.order is not None:
        options["order"] = [*map(normalised, next(csv.reader([args.order], skipinitialspace=True)))]
    _options.check_report(args, source)
    table, notes = _read(args, source)
    with progress_bar("bracketing the p-value"):
        result = jaxbound.independence(table, samples=False, **options)
    if args.plot is not None:
        write_picture(args.plot, jaxbound.plot.independence(result))
    _printing.print_result(args, result, source, notes)
    return int(exit_status(result))


def _read(args: argparse.Namespace, source: str) -> tuple[Any, list[str]]:
    names = [name.strip() for name in args.column]
    if len(names) > (2 if args.samples else 3):
        raise InputError("--column takes ROWS and COLUMNS, and without --samples then the counts")
    picks = names[:2] if names[1:] else []
    if picks and args.symbol_column is not None:
        raise InputError("--column has named the rows already; leave out --symbol-column")
    layout = Layout(*names[len(picks) :] or [None], *(getattr(args, name) for name in FLAGS[1:]))
    view = View("group", "outcome", _REMEDY, picks, args.strata, crosstab.check_shape, False)
    seen = read_channel(source, layout, args.samples, view)
    notes = [f"Read as: {seen.how}"] if seen.how else []
    is_keyed = isinstance(seen.values, dict) and all(isinstance(x, tuple) for x in seen.values)
    if not is_keyed:
        if names or args.strata is not None:
            raise InputError("--column and --strata pick among a file's columns, and this has none")
        return seen.values, notes
    if not seen.values:
        raise InputError(
            "nothing is left of the table, once its totals and missing values are dropped"
        )
    if args.strata is not None:
        notes.append(f"The strata are in column {listed([args.strata])}")
    is_grid = not isinstance(seen.values, collections.Counter)
    table = crosstab.of_keys(seen.values, is_grid)
    if is_grid and len(table.columns) == 2:
        # As in arm,visitors,buyers, which the numbers cannot tell from arm,others,buyers.
        whole, part = np.argsort(-table.counts.sum(axis=(0, 1)), kind="stable")
        if np.all(table.counts[..., whole] >= table.counts[..., part]):
            larger, smaller = (listed([table.columns[place]]) for place in (whole, part))
            notes.append(f"Assumed: {larger} does not include {smaller}, as a total would")
    return table, notes
