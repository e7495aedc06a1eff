"""`jaxbound radius`, `tail` and `sample-size`, each of which prints a number from both sides."""

import argparse
import dataclasses
import math
from typing import Any

import jaxbound
from jaxbound._core.errors import InputError
from jaxbound._core.progress import progress_bar
from jaxbound._core.text import exp_range, rounded_down, rounded_up
from jaxbound._read.numbers import parse_number
from jaxbound.cli._arguments import live_symbols, read_delta, read_draws, read_numbers, read_pmf
from jaxbound.cli._every_n import read_looks, what_to_keep
from jaxbound.cli._printing import how_proved, print_json, print_report
from jaxbound.results import RadiusResult, SampleSizeResult

_CAVEAT = "The proof is for this N alone: the least valid radius does not fall steadily with N."
_FOR_EVERY_PMF = "The proof holds whatever w is, and at every larger N."


def run_radius(args: argparse.Namespace) -> None:
    n, delta, looks = read_draws(args.n), read_delta(args.delta), read_looks(args)
    k, result = _answer(args, n, delta, looks)
    if args.json:
        problem = {"k": k, "n": n, "delta": delta}
        print_json(dataclasses.asdict(result) | {"width": result.width} | problem | looks)
        return
    lower, xi = float(result.lower), float(result.xi)
    rows = [
        ["bound", "ξ", "N·ξ", ""],
        ["upper", rounded_up(xi), rounded_up(xi, n), how_proved(result)],
        ["lower", rounded_down(lower), rounded_down(lower, n), ""],
    ]
    scope = "" if args.symbols is None else ", whatever w is"
    findings = [f"Proved: P{{D(ŵ‖w) > {rounded_up(xi)}}} ≤ {delta}{scope}"]
    if looks:
        del rows[-1]
        findings = [
            f"Proved: P{{D(ŵ‖w) > ξ_N at any N}} ≤ {delta}{scope}",
            f"The radii ξ_N hold at every N at once. At N = {n}, it is {rounded_up(xi)}.",
            what_to_keep(looks, "pmf" if args.symbols is None else "k"),
        ]
    if lower > 0:
        percent = math.ceil(result.width * 1e4) / 100
        findings.append(f"The least such ξ is at most {percent:g}% smaller.")
    name = args.pmf if args.symbols is None else "every pmf"
    print_report(name, {"k": k, "N": n, "δ": delta}, rows, findings)


def _answer(
    args: argparse.Namespace, n: int, delta: float, looks: dict[str, Any]
) -> tuple[int, RadiusResult]:
    """Also return the number of symbols."""
    options = read_numbers(args, "tolerance", "effort")
    if options and looks:
        raise InputError("--tolerance and --effort are for a bracket, and --anytime has none")
    if args.symbols is not None:
        if options or args.normalize or args.samples:
            flags = "--tolerance, --effort, --normalize and --samples"
            raise InputError(f"{flags} need a PMF, not --symbols")
        k = parse_number(args.symbols, "the number of symbols")
        result = jaxbound.uniform_radius(k, n, delta, method=args.method, **looks)
        return int(k), result
    pmf = read_pmf(args)
    with progress_bar("bracketing the radius"):
        result = jaxbound.radius(
            pmf, n, delta, method=args.method, normalize=True, **options, **looks
        )
    return live_symbols(pmf), result


def run_tail(args: argparse.Namespace) -> None:
    n, xi, pmf = read_draws(args.n), parse_number(args.xi, "xi"), read_pmf(args)
    options = read_numbers(args, "tolerance", "effort")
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


def run_sample_size(args: argparse.Namespace) -> None:
    xi, delta = parse_number(args.xi, "xi"), read_delta(args.delta)
    k, found = _size(args, xi, delta)
    known = args.symbols is None
    sizes = {name: int(getattr(found, name)) for name in ("n", "too_few", "always_enough")}
    proved, note = float(found.proved_xi), _CAVEAT if known else _FOR_EVERY_PMF
    if args.json:
        problem = {"k": k, "xi": xi, "delta": delta}
        print_json(sizes | {"proved_xi": proved, "status": found.status, "note": note} | problem)
        return
    rows = [["draws", "N", ""], ["enough", str(sizes["n"]), f"proves ξ = {rounded_up(proved)}"]]
    if sizes["too_few"]:
        fails = "is proved to fail" if known else "is proved to fail for some pmf"
        rows.append(["too few", str(sizes["too_few"]), fails])
    rows.append(["always enough", str(sizes["always_enough"]), "passes, as does every larger N"])
    findings = [f"Proved: P{{D(ŵ‖w) > {xi}}} ≤ {delta} at N = {sizes['n']}", note]
    print_report(args.pmf if known else "every pmf", {"k": k, "ξ": xi, "δ": delta}, rows, findings)


def _size(args: argparse.Namespace, xi: float, delta: float) -> tuple[int, SampleSizeResult]:
    """Also return the number of symbols."""
    options = read_numbers(args, "effort")
    if args.symbols is not None:
        if options or args.normalize or args.samples:
            raise InputError("--effort, --normalize and --samples need a PMF, not --symbols")
        k = parse_number(args.symbols, "the number of symbols")
        with progress_bar("searching for N"):
            found = jaxbound.uniform_sample_size(k, xi, delta)
        return int(k), found
    pmf = read_pmf(args)
    with progress_bar("searching for N"):
        found = jaxbound.sample_size_bracket(pmf, xi, delta, normalize=True, **options)
    return live_symbols(pmf), found
