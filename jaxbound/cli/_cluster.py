"""Join the other processes of a sweep, before JAX computes."""

import argparse
import os

from jaxbound._core.errors import InputError


def join_cluster(args: argparse.Namespace) -> bool:
    """Join the others, if the flags ask for that. Say whether this process leads."""
    given = [args.coordinator, args.processes, args.process_id]
    if given == [None] * 3 and not args.distributed:
        return True
    if None in given and not (args.distributed and given[1:] == [None] * 2):
        raise InputError(
            "--coordinator, --processes and --process-id go together, "
            "unless --distributed takes the last two from a launcher"
        )
    if args.coordinator is not None:
        host, _, port = args.coordinator.rpartition(":")
        if not (host and port.isdecimal() and 0 < int(port) < 2**16):
            raise InputError(f"--coordinator must be HOST:PORT, not {args.coordinator!r}")
    if args.processes is not None and not 0 <= args.process_id < args.processes:
        raise InputError("--process-id must be from 0 to one less than --processes")
    from jaxbound._sweep.joining import join

    # At the first exchange, Gloo greets its peers on standard output.
    stdout = os.dup(1)
    os.dup2(2, 1)
    try:
        return join(*given).leads
    finally:
        os.dup2(stdout, 1)
        os.close(stdout)
