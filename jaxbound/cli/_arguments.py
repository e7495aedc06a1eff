"""The arguments that commands share, read and checked before JAX loads."""

import argparse
from typing import Any

from jaxbound import _data
from jaxbound._read.layout import FLAGS, Layout
from jaxbound._read.numbers import parse_draws, parse_number
from jaxbound._read.pmf import read


def read_draws(text: str) -> int:
    return int(_data.checked_n(parse_draws(text)))


def read_delta(text: str) -> float:
    return float(_data.checked_delta(parse_number(text, "delta")))


def read_layout(args: argparse.Namespace) -> Layout:
    return Layout(*(getattr(args, name) for name in FLAGS))


def read_pmf(args: argparse.Namespace) -> dict[str, float]:
    """Load the pmf and check its sum, with any note. Pass it on with `normalize=True`."""
    pmf = read(args.pmf, read_layout(args), () if args.samples else None).values
    _data.checked_pmf(pmf, args.normalize)
    return pmf


def live_symbols(pmf: dict[str, float]) -> int:
    return sum(weight > 0 for weight in pmf.values())


def read_numbers(args: argparse.Namespace, *names: str) -> dict[str, Any]:
    """Return those of these options that were given."""
    texts = {name: getattr(args, name) for name in names}
    return {name: parse_number(text, name) for name, text in texts.items() if text is not None}
