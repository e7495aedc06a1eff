"""The flags that several commands share, as the arguments of their functions."""

import argparse
from typing import Any

from jaxbound._core.errors import InputError
from jaxbound._read.pmf import is_text_file
from jaxbound._write.output import check_outputs
from jaxbound._write.picture import picture_format
from jaxbound.cli._arguments import read_delta, read_draws, read_numbers


def check_report(args: argparse.Namespace, *sources: str | None) -> None:
    """Check --top and --plot, and that the picture would replace no source."""
    if args.top < 0:
        raise InputError(f"--top must be 0 or more, not {args.top}")
    if args.plot is not None:
        picture_format(args.plot)
        check_outputs([args.plot], *filter(None, sources))


def read_test_options(args: argparse.Namespace) -> dict[str, Any]:
    options = read_numbers(args, "min_tv", "max_tv", "pool_rare", "tolerance", "effort")
    return options | {
        "delta": read_delta(args.delta),
        "statistic": args.statistic,
        "pool": args.pool,
    }


def exact_reference(args: argparse.Namespace) -> bool | None:
    """A typed list is a pmf, but a file of whole numbers may be a sample, which None asks about."""
    if args.exact_reference:
        return True
    return None if is_text_file(args.against) or ".npy" in args.against.lower() else False


def read_horizon(args: argparse.Namespace) -> int | None:
    try:
        return None if args.horizon is None else read_draws(args.horizon)
    except InputError as error:
        raise InputError(f"--horizon: {error}") from None


def read_looks(args: argparse.Namespace) -> dict[str, Any]:
    """Return the arguments for --anytime and --horizon. One look has none."""
    if args.horizon is not None and not args.anytime:
        raise InputError("--horizon goes with --anytime")
    return {"anytime": True, "horizon": read_horizon(args)} if args.anytime else {}
