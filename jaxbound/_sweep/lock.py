"""Keep a second run out of a sweep's folder."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import filelock

from jaxbound._core.errors import InputError


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    lock = folder / ".jaxbound.lock"
    try:
        held = filelock.FileLock(lock).acquire(timeout=0)
    except filelock.Timeout:
        remedy = f"if none is, delete {lock.name} there"
        raise InputError(f"another run is writing to {str(folder)!r}; {remedy}") from None
    with held:
        yield
