"""`jaxbound radius`, `tail` and `sample-size`, each of which prints a number from both sides."""

import argparse

import jaxbound
from jaxbound._core.errors import InputError
from jaxbound._core.progress import progress_bar
from jaxbound._read.numbers import parse_number
from jaxbound.cli._arguments import read_delta, read_draws, read_numbers, read_pmf
from jaxbound.cli._options import read_looks
from jaxbound.cli._printing import print_result


def run_radius(args: argparse.Namespace) -> None:
    n, delta, looks = read_draws(args.n), read_delta(args.delta), read_looks(args)
    options = read_numbers(args, "tolerance", "effort")
    if options and looks:
        raise InputError("--tolerance and --effort are for a bracket, and --anytime has none")
    asked = {"statistic": args.statistic, "method": args.method, **looks}
    if args.symbols is not None:
        k = _read_symbols(args, "tolerance", "effort")
        result = jaxbound.uniform_radius(k, n, delta, **asked)
    else:
        pmf = read_pmf(args)
        with progress_bar("bracketing the radius"):
            result = jaxbound.radius(pmf, n, delta, normalize=True, **asked, **options)
    print_result(args, result, args.pmf or "every pmf")


def run_tail(args: argparse.Namespace) -> None:
    n, xi, pmf = read_draws(args.n), parse_number(args.xi, "xi"), read_pmf(args)
    options = read_numbers(args, "tolerance", "effort") | {"statistic": args.statistic}
    with progress_bar("bracketing the tail"):
        result = jaxbound.tail(pmf, n, xi, method=args.method, normalize=True, **options)
    print_result(args, result, args.pmf)


def run_sample_size(args: argparse.Namespace) -> None:
    xi, delta = parse_number(args.xi, "xi"), read_delta(args.delta)
    options = read_numbers(args, "effort") | {"statistic": args.statistic}
    pmf = read_pmf(args) if args.symbols is None else None
    with progress_bar("searching for N"):
        if pmf is None:
            k = _read_symbols(args, "effort")
            result = jaxbound.uniform_sample_size(k, xi, delta, statistic=args.statistic)
        else:
            result = jaxbound.sample_size_bracket(pmf, xi, delta, normalize=True, **options)
    print_result(args, result, args.pmf or "every pmf")


def _read_symbols(args: argparse.Namespace, *for_a_pmf: str) -> float:
    if any(getattr(args, name) for name in (*for_a_pmf, "normalize", "samples")):
        flags = ", ".join(f"--{name}" for name in for_a_pmf)
        raise InputError(f"{flags}, --normalize and --samples need a PMF, not --symbols")
    return parse_number(args.symbols, "the number of symbols")
