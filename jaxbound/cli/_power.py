"""`jaxbound power`."""

import argparse
import dataclasses
import re
from typing import Any

import numpy as np

import jaxbound
from jaxbound import _data
from jaxbound._core.choices import plain_statistic
from jaxbound._core.errors import InputError
from jaxbound._core.progress import progress_bar
from jaxbound._core.text import STATISTIC_TITLES, printable, rounded_down, rounded_up, shortened
from jaxbound._data.matching import matched_by
from jaxbound._read.pmf import is_text_file, read
from jaxbound.cli import _pair, _printing, _sides
from jaxbound.cli._arguments import read_delta, read_draws, read_layout, read_numbers
from jaxbound.results import PowerResult

_NOT_RAW = "--samples is for PMF alone, so give the alternative as counts or shares"


def run_power(args: argparse.Namespace) -> None:
    delta, options = read_delta(args.delta), read_numbers(args, "power", "tolerance", "effort")
    wanted = options.get("power")
    options |= {} if args.n is None else {"n": read_draws(args.n)}
    pmf, alternative, notes = _read_pmfs(args)
    ask: Any = jaxbound.draws_for_power if args.n is None else jaxbound.power
    with progress_bar("bracketing the power"):
        result = ask(
            pmf,
            alternative,
            delta=delta,
            statistic=args.statistic,
            normalize=args.normalize,
            **options,
        )
    statistic = plain_statistic(args.statistic)
    problem = {"k": int(np.count_nonzero(list(pmf.values()))), "delta": delta}
    if args.json:
        given = {"statistic_name": statistic, "power": wanted}
        _printing.print_json(dataclasses.asdict(result) | problem | given)
        return
    name = f"{shortened(args.alternative.strip(), 19)} against {shortened(args.pmf.strip(), 19)}"
    lower, upper = rounded_down(result.lower, digits=4), rounded_up(result.upper, digits=4)
    why = (
        "the rungs may alarm together"
        if np.isnan(result.threshold)
        else "more --effort may narrow it"
    )
    note = "" if result.status == "ok" else f"wide; {why}"
    rows = [["bound", "power", ""], ["upper", upper, note], ["lower", lower, ""]]
    findings = [*notes, "", *_findings(result, statistic, lower, wanted)]
    _printing.print_report(name, {"k": problem["k"], "N": result.n, "δ": delta}, rows, findings)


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
    if may_be_raw and _pair.looks_like_log(other):
        raise InputError(f"{args.alternative!r} looks like raw observations; {_NOT_RAW}")
    matched = matched_by(*(_data.named_pmf(side.values, True) for side in (other, pmf)))
    sides = {"Pmf": pmf.how, "Alternative": other.how}
    notes = [f"{name} read from: {printable(how)}" for name, how in sides.items() if how]
    return pmf.values, other.values, [*notes, f"Symbols matched by {matched}"]


def _findings(result: PowerResult, statistic: str, lower: str, wanted: float | None) -> list[str]:
    above = "any rung of its ladder does"
    if not np.isnan(result.threshold):
        above = f"{STATISTIC_TITLES[statistic]} > {rounded_up(float(result.threshold))}"
    findings = [
        f"The exact test alarms if {above}.",
        f"Proved: on {result.n:,} draws from the alternative, it alarms with a probability of at "
        f"least {lower}.",
    ]
    sawtooth = "Power rises in a sawtooth, so check any other N with -n."
    return findings + [sawtooth] * (wanted is not None)
