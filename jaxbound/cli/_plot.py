"""`jaxbound plot`."""

import argparse

import numpy as np
import pandas as pd

import jaxbound
from jaxbound._core.choices import SWEEP_AXES
from jaxbound._core.errors import InputError
from jaxbound._read import numbers
from jaxbound._write import output, picture
from jaxbound.cli._printing import print_json, print_lines
from jaxbound.io import load_sweep


def run_plot(args: argparse.Namespace) -> None:
    picture.picture_format(args.out)
    output.check_outputs([args.out], args.folder)
    rows = load_sweep(args.folder)
    for condition in args.where:
        rows = _where(rows, condition)
    picture.write_picture(args.out, jaxbound.plot.sweep_summary(rows, args.x, args.y))
    if args.json:
        print_json({"out": args.out, "rows": len(rows)})
    else:
        print_lines([f"{args.out}: {len(rows):,} rows"])


def _where(rows: pd.DataFrame, condition: str) -> pd.DataFrame:
    axis, equals, text = condition.partition("=")
    axis = axis.lower()
    if not equals or axis not in SWEEP_AXES:
        raise InputError(f"--where takes AXIS=VALUE, with one of {', '.join(SWEEP_AXES)}")
    column = rows["asked" if axis == "method" else axis]
    if axis in ("pmf", "method", "statistic"):
        # A stack's name stands for all its rows.
        kept = (column == text) | column.str.startswith(f"{text}[")
    else:
        value = np.nan if text == "default" else numbers.parse_number(text, axis)
        kept = np.isclose(column, value, rtol=1e-9, atol=0, equal_nan=True)
    if not kept.any():
        raise InputError(f"no row has {condition}; some have {column.unique()[:5].tolist()}")
    return rows[kept]
