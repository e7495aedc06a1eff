"""Run a command, and turn its outcome into an exit status."""

import contextlib
import gc
import importlib
import logging
import os
import sys
import traceback
from collections.abc import Sequence
from typing import NoReturn

from jaxbound._core.errors import InputError, LostProcessError
from jaxbound._core.text import printable
from jaxbound.cli import _interrupt, _parser, _runtime
from jaxbound.cli._interrupt import INTERRUPTED
from jaxbound.cli._streams import Stream, hold_closed_descriptors

_BAD_INPUT, _INTERNAL_ERROR, _LOST_PROCESS, _BROKEN_PIPE = 2, 3, 4, 141


def console() -> NoReturn:
    """Run the process's own command line, and exit."""
    # Tracing makes a great many small objects. Collecting them often, and once more at exit,
    # takes a third of a short run.
    gc.set_threshold(500_000)
    hold_closed_descriptors()
    _interrupt.watch_for_ctrl_c()
    status = main()
    if status in (INTERRUPTED, _LOST_PROCESS):
        # On its way out JAX would wait for work that is not wanted, or for the rest of a cluster.
        os._exit(status)
    gc.freeze()
    sys.exit(status)


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command line, and return its exit status.

    Args:
        argv: The arguments after `jaxbound`. None takes the process's own.

    Returns:
        The exit status: 0, 1 for an alarm or a failed proof, 2 for bad input, or another of
        docs/reference/cli.md.

    Example:
        >>> from jaxbound.cli import main
        >>> main(["tail", "1,1", "-n", "10", "--xi", "0.1"])  # doctest: +ELLIPSIS
        1,1: k = 2, N = 10, ...
        0
    """
    out = Stream(sys.stdout, "standard output", stops=True)
    notes = Stream(sys.stderr, "standard error", stops=False)
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(notes):
        logging.basicConfig(format="%(name)s: %(message)s")
        try:
            return _run(sys.argv[1:] if argv is None else argv, out, notes)
        except (Exception, KeyboardInterrupt) as error:
            return _reported(error)
        finally:
            notes.flush()


def _run(arguments: Sequence[str], out: Stream, notes: Stream) -> int:
    try:
        args = _parser.parse(arguments)
    except SystemExit:
        # That is how --help and --version end.
        out.require_written()
        raise
    _runtime.take_gpu_memory_as_needed()
    name = args.command.replace("-", "_")
    module = "_brackets" if name in ("radius", "tail", "sample_size") else f"_{name}"
    command = getattr(importlib.import_module(f"jaxbound.cli.{module}"), f"run_{name}")
    status = command(args)
    out.require_written()
    notes.require_written()
    return status or 0


def _reported(error: BaseException) -> int:
    """Say what went wrong, if standard error can take it, and return its status."""
    if isinstance(error, _interrupt.Terminated):
        return _interrupt.TERMINATED
    # An interrupted import, for one, raises something else.
    if isinstance(error, KeyboardInterrupt) or _interrupt.was_pressed:
        return INTERRUPTED
    if isinstance(error, BrokenPipeError):
        return _BROKEN_PIPE
    if isinstance(error, InputError | LostProcessError):
        print(f"jaxbound: error: {printable(str(error))}", file=sys.stderr)
        return _BAD_INPUT if isinstance(error, InputError) else _LOST_PROCESS
    traceback.print_exception(error)
    print("jaxbound: internal error: this is a bug in jaxbound", file=sys.stderr)
    return _INTERNAL_ERROR
