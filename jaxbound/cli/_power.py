"""`jaxbound power`."""

import argparse
import re
from typing import Any

import jaxbound
from jaxbound._core.errors import InputError
from jaxbound._core.progress import progress_bar
from jaxbound._read.pmf import is_text_file, read
from jaxbound.cli import _printing, _sides
from jaxbound.cli._arguments import read_delta, read_draws, read_layout, read_numbers

_NOT_RAW = "--samples is for PMF alone, so give the alternative as counts or shares"


def run_power(args: argparse.Namespace) -> None:
    options = read_numbers(args, "power", "tolerance", "effort")
    options |= {"delta": read_delta(args.delta), "statistic": args.statistic}
    if args.n is not None:
        options["n"] = read_draws(args.n)
    pmf, alternative, notes = _read_pmfs(args)
    ask: Any = jaxbound.draws_for_power if args.n is None else jaxbound.power
    with progress_bar("bracketing the power"):
        result = ask(pmf, alternative, normalize=args.normalize, **options)
    _printing.print_result(args, result, _printing.against(args.alternative, args.pmf), notes)


def _read_pmfs(args: argparse.Namespace) -> tuple[Any, Any, list[str]]:
    if args.pmf.strip() == args.alternative.strip() == "-":
        raise InputError("standard input can be one of the pmfs, but not both; name a file")
    layout = read_layout(args)
    own = {
        name: getattr(args, f"alternative_{name}") for name in ("column", "symbol_column", "header")
    }
    pmf = read(args.pmf, layout, () if args.samples else None)
    may_be_raw = args.samples and is_text_file(args.alternative)
    try:
        other = _sides.read_beside(args.alternative, layout._replace(**own), "alternative")
    except InputError as error:
        cause = re.sub("(; pass|, or use) --alternative-samples.*", "", str(error))
        raise InputError(f"{cause}; {_NOT_RAW}" if may_be_raw else cause) from None
    if may_be_raw and other.may_be_raw:
        raise InputError(f"{args.alternative!r} looks like raw observations; {_NOT_RAW}")
    sides = {"Pmf": pmf.how, "Alternative": other.how}
    notes = [f"{name} read from: {how}" for name, how in sides.items() if how]
    return pmf.values, other.values, notes
