"""Run a command, and turn its outcome into an exit status."""

import gc
import importlib
import logging
import os
import sys
import traceback
from collections.abc import Sequence
from typing import NoReturn

from jaxbound._errors import InputError, LostProcessError
from jaxbound.cli import _parser, _runtime

_BAD_INPUT, _INTERNAL_ERROR, _LOST_PROCESS = 2, 3, 4
_INTERRUPTED, _BROKEN_PIPE = 130, 141


def console() -> NoReturn:
    """Run the process's own command line, and exit."""
    # Tracing makes a great many small objects. Collecting them often, and once more at exit,
    # takes a third of a short run.
    gc.set_threshold(500_000)
    status = main()
    if status in (_INTERRUPTED, _LOST_PROCESS):
        # On its way out JAX would wait for the rest of a cluster, who are not coming.
        sys.stderr.flush()
        os._exit(status)
    gc.freeze()
    sys.exit(status)


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command line, and return its exit status.

    Args:
        argv: The arguments after `jaxbound`. None takes the process's own.

    Returns:
        The exit status: 0, 1 for an alarm or a failed proof, 2 for bad input, or another of
        docs/cli.md.

    Example:
        >>> from jaxbound.cli import main
        >>> main(["tail", "1,1", "-n", "10", "--xi", "0.1"])  # doctest: +ELLIPSIS
        1,1: k = 2, N = 10, ...
        0
    """
    logging.basicConfig(format="%(name)s: %(message)s")
    try:
        args = _parser.parse(sys.argv[1:] if argv is None else argv)
        if args.command not in ("verify", "plot"):
            _runtime.use_compilation_cache()
        name = args.command.replace("-", "_")
        module = "_brackets" if name in ("radius", "tail", "sample_size") else f"_{name}"
        status = getattr(importlib.import_module(f"jaxbound.cli.{module}"), f"run_{name}")(args)
        sys.stdout.flush()
    except (InputError, LostProcessError) as error:
        from jaxbound._text import printable

        print(f"jaxbound: error: {printable(str(error))}", file=sys.stderr)
        return _BAD_INPUT if isinstance(error, InputError) else _LOST_PROCESS
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        # Python flushes once more as it exits, and would fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _BROKEN_PIPE
    except Exception:
        traceback.print_exc()
        print("jaxbound: internal error: this is a bug in jaxbound", file=sys.stderr)
        return _INTERNAL_ERROR
    return status or 0
