"""What `jaxbound test` and `jaxbound compare` share: their options and their findings."""

import argparse
from typing import Any

from jaxbound._core.errors import InputError
from jaxbound._core.text import exp_range, rounded_down, rounded_up
from jaxbound._write.output import check_outputs
from jaxbound._write.picture import picture_format
from jaxbound.cli import _printing
from jaxbound.cli._arguments import read_numbers
from jaxbound.results import CompareResult, FitResult

LONGEST_SYMBOL = 24
_SHARED_KEYS = (
    *("statistic", "statistic_name", "p_value", "p_lower", "log_p_value", "log_p_lower", "alarm"),
    *("tv", "tv_lower", "tv_upper", "method", "status", "matched", "rung"),
)


def read_options(args: argparse.Namespace, *sources: str) -> dict[str, Any]:
    """Check the flags, and that the plot would replace no source."""
    options = read_numbers(args, "min_tv", "pool_rare", "tolerance", "effort")
    if args.top < 0:
        raise InputError(f"--top must be 0 or more, not {args.top}")
    if args.plot is not None:
        picture_format(args.plot)
        check_outputs([args.plot], *sources)
    return options | {"statistic": args.statistic, "pool": args.pool}


def as_json(result: FitResult | CompareResult, *by_symbol: str) -> dict[str, Any]:
    fields, order = {name: getattr(result, name) for name in _SHARED_KEYS}, result.order
    for name in ("contributions", *by_symbol):
        fields[name] = {result.symbols[place]: getattr(result, name)[place] for place in order}
    return fields


def proved_p(result: FitResult | CompareResult) -> str:
    lower, upper = exp_range(float(result.log_p_lower), float(result.log_p_value))
    return f"Proved: {lower} ≤ p ≤ {upper} ({_printing.how_proved(result)})"


def tv_ends(result: FitResult | CompareResult) -> tuple[str, str]:
    lower, upper = float(result.tv_lower), float(result.tv_upper)
    return rounded_down(lower, digits=3), rounded_up(upper, digits=3)


def size_of_change(result: FitResult | CompareResult, delta: float) -> str:
    lower, upper = tv_ends(result)
    claim = f"{lower} ≤ total variation ≤ {upper} ({result.tv:.3g} is seen)"
    return f"Proved, with a probability of at least 1 − {delta}: {claim}"
