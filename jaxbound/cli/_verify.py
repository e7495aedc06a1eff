"""`jaxbound verify`."""

import argparse
import importlib.util

import jaxbound
from jaxbound._core.errors import InputError
from jaxbound._core.progress import progress_bar
from jaxbound.cli._printing import print_result

_NOT_PROVED = 1


def run_verify(args: argparse.Namespace) -> int:
    if importlib.util.find_spec("flint") is None:
        raise InputError("verify needs python-flint: pip install python-flint")
    with progress_bar("verifying") as progress:
        verdict = jaxbound.verify(args.certificate, progress=progress)
    print_result(args, verdict)
    return 0 if verdict else _NOT_PROVED
