"""`jaxbound tail`."""

import argparse
import dataclasses

import jaxbound
from jaxbound._files.numbers import parse_number
from jaxbound._progress import progress_bar
from jaxbound._text import exp_range, rounded_down, rounded_up
from jaxbound.cli._arguments import live_symbols, read_draws, read_numbers, read_pmf
from jaxbound.cli._printing import how_proved, print_json, print_report
from jaxbound.cli._runtime import use_compilation_cache


def run(args: argparse.Namespace) -> None:
    n, xi, pmf = read_draws(args.n), parse_number(args.xi, "xi"), read_pmf(args)
    options = read_numbers(args, "tolerance", "effort")
    use_compilation_cache()
    with progress_bar("bracketing the tail"):
        result = jaxbound.tail(pmf, n, xi, method=args.method, normalize=True, **options)

    k = live_symbols(pmf)
    if args.json:
        print_json(dataclasses.asdict(result) | {"k": k, "n": n, "xi": xi})
        return
    log_lower, log_upper = float(result.log_lower), float(result.log_upper)
    lower, upper = exp_range(log_lower, log_upper)
    rows = [
        ["bound", "P", "ln P", ""],
        ["upper", upper, rounded_up(log_upper), how_proved(result)],
        ["lower", lower, rounded_down(log_lower), ""],
    ]
    findings = [f"Proved: {lower} ≤ P{{D(ŵ‖w) > {xi}}} ≤ {upper}"]
    print_report(args.pmf, {"k": k, "N": n, "ξ": xi}, rows, findings)
