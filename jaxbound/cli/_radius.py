"""`jaxbound radius`."""

import argparse
import dataclasses
import math

import jaxbound
from jaxbound._errors import InputError
from jaxbound._files.numbers import parse_number
from jaxbound._progress import progress_bar
from jaxbound._text import rounded_down, rounded_up
from jaxbound.cli._arguments import live_symbols, read_delta, read_draws, read_numbers, read_pmf
from jaxbound.cli._printing import how_proved, print_json, print_report
from jaxbound.cli._runtime import use_compilation_cache
from jaxbound.results import RadiusResult


def run(args: argparse.Namespace) -> None:
    n, delta = read_draws(args.n), read_delta(args.delta)
    k, result = _answer(args, n, delta)
    if args.json:
        problem = {"k": k, "n": n, "delta": delta}
        print_json(dataclasses.asdict(result) | {"width": result.width} | problem)
        return
    lower, xi = float(result.lower), float(result.xi)
    rows = [
        ["bound", "ξ", "N·ξ", ""],
        ["upper", rounded_up(xi), rounded_up(xi, n), how_proved(result)],
        ["lower", rounded_down(lower), rounded_down(lower, n), ""],
    ]
    scope = "" if args.symbols is None else ", whatever w is"
    findings = [f"Proved: P{{D(ŵ‖w) > {rounded_up(xi)}}} ≤ {delta}{scope}"]
    if lower > 0:
        percent = math.ceil(result.width * 1e4) / 100
        findings.append(f"The least such ξ is at most {percent:g}% smaller.")
    name = args.pmf if args.symbols is None else "every pmf"
    print_report(name, {"k": k, "N": n, "δ": delta}, rows, findings)


def _answer(args: argparse.Namespace, n: int, delta: float) -> tuple[int, RadiusResult]:
    """Also return the number of symbols."""
    options = read_numbers(args, "tolerance", "effort")
    use_compilation_cache()
    if args.symbols is not None:
        if options or args.normalize:
            raise InputError("--tolerance, --effort and --normalize need a PMF, not --symbols")
        k = parse_number(args.symbols, "the number of symbols")
        result = jaxbound.uniform_radius(k, n, delta, method=args.method)
        return int(k), result
    pmf = read_pmf(args)
    with progress_bar("bracketing the radius"):
        result = jaxbound.radius(pmf, n, delta, method=args.method, normalize=True, **options)
    return live_symbols(pmf), result
