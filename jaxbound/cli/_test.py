"""`jaxbound test`."""

import argparse

import jaxbound
from jaxbound._core.errors import InputError
from jaxbound._core.progress import progress_bar
from jaxbound._testing.report import exit_status
from jaxbound._write.picture import write_picture
from jaxbound.cli import _options, _printing, _sides
from jaxbound.results import FitResult, SequentialResult

_FOR_ONE_LOOK = {
    "statistic": "its p-value is for one look",
    "min_tv": "its interval is for one look",
    "max_tv": "its interval is for one look",
    "pool_rare": "its pool would change as N grows; name the symbols with --pool",
    "plot": "its band is for one look; jaxbound watch draws a timeline",
    "tolerance": "there is no bracket to refine",
    "effort": "there is no bracket to refine",
}


def run_test(args: argparse.Namespace) -> int:
    looks, options = _options.read_looks(args), _options.read_test_options(args)
    if looks:
        _refuse_flags_for_one_look(args)
        options = {"delta": options["delta"], "pool": args.pool, "horizon": looks["horizon"]}
    options |= {"normalize": args.normalize, "exact_reference": _options.exact_reference(args)}
    _options.check_report(args, args.counts, args.against)
    counts, pmf = _sides.read_sides(args)
    result: FitResult | SequentialResult
    if looks:
        result = jaxbound.sequential_test(counts.values, pmf.values, **options)
    else:
        with progress_bar("bracketing the p-value"):
            result = jaxbound.goodness_of_fit(counts.values, pmf.values, **options)
    if args.plot is not None and isinstance(result, FitResult):
        write_picture(args.plot, jaxbound.plot.fit_summary(result, options["delta"]))
    title = _printing.against(args.counts, args.against)
    _printing.print_result(args, result, title, _sides.as_read(counts, pmf))
    return int(exit_status(result))


def _refuse_flags_for_one_look(args: argparse.Namespace) -> None:
    for name, why in _FOR_ONE_LOOK.items():
        value = getattr(args, name)
        if value is not None and (name, value) != ("statistic", "kl"):
            raise InputError(f"--{name.replace('_', '-')} does not go with --anytime: {why}")
