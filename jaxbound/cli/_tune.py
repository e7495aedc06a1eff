"""`jaxbound tune`."""

import argparse

import jaxbound
from jaxbound._files.output import check_outputs, write_whole
from jaxbound._progress import progress_bar
from jaxbound.cli import _tune_report
from jaxbound.cli._arguments import read_delta, read_draws, read_numbers, read_pmf
from jaxbound.cli._pictures import picture_format, write_picture
from jaxbound.cli._printing import print_json
from jaxbound.cli._runtime import use_compilation_cache


def run(args: argparse.Namespace) -> None:
    # All that can be refused is refused before JAX loads.
    n, delta, pmf = read_draws(args.n), read_delta(args.delta), read_pmf(args)
    check_outputs([path for path in (args.certificate, args.plot) if path is not None], args.pmf)
    if args.plot is not None:
        picture_format(args.plot)
    options = read_numbers(args, "rho", "varpi") | {
        name: value
        for name, value in (("num_cells", args.num_cells), ("steps", args.steps))
        if value is not None
    }
    if args.cover_only:
        options["stages"] = "cover"

    use_compilation_cache()
    with progress_bar("compiling and tuning") as progress:
        result = jaxbound.tune(pmf, n, delta, normalize=True, progress=progress, **options)

    if args.certificate is not None:
        write_whole(args.certificate, result.certificate.to_json().encode())
    if args.plot is not None:
        write_picture(args.plot, jaxbound.plot.summary(result))
    bracket = None
    if not args.no_bracket:
        with progress_bar("bracketing the truth"):
            bracket = result.bracket
    if args.json:
        print_json(_tune_report.as_json(result, bracket))
    else:
        _tune_report.print_table(result, bracket, args.pmf)
