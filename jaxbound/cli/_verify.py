"""`jaxbound verify`."""

import argparse
import dataclasses
import importlib.util

import jaxbound
from jaxbound._core.errors import InputError
from jaxbound._core.progress import progress_bar
from jaxbound._core.text import rounded_up
from jaxbound.cli._printing import print_json, print_lines

_NOT_PROVED = 1


def run_verify(args: argparse.Namespace) -> int:
    if importlib.util.find_spec("flint") is None:
        raise InputError("verify needs python-flint: pip install python-flint")
    with progress_bar("verifying") as progress:
        verdict = jaxbound.verify(args.certificate, progress=progress)
    problem = f"k = {verdict.k}, N = {verdict.n}"
    if args.json:
        print_json(dataclasses.asdict(verdict))
    elif verdict:
        claim = f"P{{D(ŵ‖w) > {rounded_up(verdict.xi)}}} ≤ {verdict.delta}"
        print_lines([f"Proved: {claim} ({problem})"])
    else:
        claim = f"ξ = {verdict.xi} at δ = {verdict.delta} ({problem})"
        print_lines([f"NOT proved: {claim}", f"The check that failed is {verdict.reason}."])
    return 0 if verdict else _NOT_PROVED
