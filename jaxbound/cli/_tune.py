"""`jaxbound tune`."""

import argparse
import dataclasses
import functools

import jaxbound
from jaxbound._core.errors import InputError
from jaxbound._core.progress import progress_bar
from jaxbound._core.result import heading
from jaxbound._radius import tune_report
from jaxbound._write.output import check_outputs, write_whole
from jaxbound._write.picture import picture_format, write_picture
from jaxbound.cli._arguments import live_symbols, read_delta, read_draws, read_numbers, read_pmf
from jaxbound.cli._printing import print_json, print_lines
from jaxbound.results import RadiusResult, Stage


def run_tune(args: argparse.Namespace) -> None:
    # All that can be refused is refused before JAX loads.
    n, delta, pmf = read_draws(args.n), read_delta(args.delta), read_pmf(args)
    check_outputs([path for path in (args.certificate, args.plot) if path is not None], args.pmf)
    if args.plot is not None:
        picture_format(args.plot)
    options = read_numbers(args, "rho", "varpi")
    options |= {"num_cells": args.num_cells, "steps": args.steps}
    if args.certify and args.certificate is None:
        raise InputError("--certify needs --certificate FILE")
    if args.cover_only:
        options["stages"] = args.certify or "cover"

    @functools.cache
    def begun() -> RadiusResult | None:
        """Bracket the truth, once `tune` has accepted its input, and while its stages compile."""
        found = None if args.no_bracket else jaxbound.radius(pmf, n, delta, normalize=True)
        if not args.json:
            problem = {"k": live_symbols(pmf), "n": n, "delta": delta}
            print_lines([*heading(args.pmf, problem), tune_report.titles(found)])
        return found

    def on_stage(name: str, stage: Stage) -> None:
        bracket = begun()
        if not args.json:
            print_lines([tune_report.row(name, stage.xi, stage.note, n, bracket)])

    with progress_bar("compiling and tuning") as progress:
        options |= {"progress": progress, "on_stage": on_stage}
        result = jaxbound.tune(pmf, n, delta, normalize=True, **options)
    if (bracket := begun()) and result.xi < bracket.xi:
        bracket = result.bracket

    certified = result.stages[args.certify] if args.certify else result
    if args.certificate is not None:
        write_whole(args.certificate, certified.certificate.to_json().encode())
    if args.plot is not None:
        write_picture(args.plot, jaxbound.plot.summary(result))
    if args.json:
        print_json(dataclasses.replace(result, given={"bracket": bracket}).to_dict())
    else:
        print_lines(tune_report.ending(result, bracket, float(certified.xi)))
