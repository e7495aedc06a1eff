"""`--anytime` and `--horizon`."""

import argparse
from typing import Any

from jaxbound._core.errors import InputError
from jaxbound.cli._arguments import read_draws


def read_horizon(args: argparse.Namespace) -> int | None:
    try:
        return None if args.horizon is None else read_draws(args.horizon)
    except InputError as error:
        raise InputError(f"--horizon: {error}") from None


def read_looks(args: argparse.Namespace) -> dict[str, Any]:
    """Return the library's arguments, which are also keys of the JSON. One look has none."""
    if args.horizon is not None and not args.anytime:
        raise InputError("--horizon goes with --anytime")
    return {"anytime": True, "horizon": read_horizon(args)} if args.anytime else {}


def what_to_keep(looks: dict[str, Any], fixed: str) -> str:
    """Say what a later look must not change."""
    horizon = "no horizon" if looks["horizon"] is None else f"the horizon {looks['horizon']}"
    return f"Look as often as you like, with the same {fixed}, the same δ and {horizon}."
