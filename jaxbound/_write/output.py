"""Write output files without losing what was there."""

import contextlib
import os
import secrets
import shutil
from collections.abc import Hashable, Iterator
from pathlib import Path
from typing import Self

from jaxbound._core.errors import InputError, OutputError
from jaxbound._read.source import SHEET, is_standard_input
from jaxbound._read.stacks import ROW_OF_STACK

DRAFTS = ".jaxbound-*.part"


def check_outputs(paths: list[str], *sources: str) -> None:
    """Refuse, before any work, outputs that cannot be written or would replace an input."""
    taken = {_identity(file): "the input" for source in sources for file in _files_of(source)}
    for path in paths:
        real, identity = os.path.realpath(path), _identity(path)
        if identity in taken:
            raise InputError(f"cannot write {path!r}: it is also {taken[identity]}")
        taken[identity] = "another output"
        if os.path.exists(real) and not os.path.isfile(real):
            raise InputError(f"cannot write {path!r}: it is not a regular file")
        if not os.path.isdir(os.path.dirname(real)):
            raise InputError(f"cannot write {path!r}: its folder does not exist")


def _files_of(source: str) -> list[str | int]:
    """A source may be a file, a sheet or a row of one, or standard input, whose descriptor is 0."""
    parts = (form.fullmatch(source) for form in (SHEET, ROW_OF_STACK))
    return [0] if is_standard_input(source) else [source, *(part[1] for part in parts if part)]


def _identity(file: str | int) -> Hashable:
    """Return what a file shares with every link to it, and every spelling of its name."""
    try:
        found = os.stat(file)
    except OSError:
        return file if isinstance(file, int) else os.path.realpath(file)
    return found.st_dev, found.st_ino


class Draft:
    """A file that is written under another name. Unless it is published, it leaves no trace."""

    def __init__(self, path: str | Path) -> None:
        self._name, self._target = str(path), Path(os.path.realpath(path))
        # A process id would not do: hosts and containers that share a folder repeat them.
        self._path = self._target.with_name(DRAFTS.replace("*", secrets.token_hex(8)))
        with self._explained():
            self._file = self._path.open("wb")
        # There may be no file to replace, or no modes on this file system.
        with contextlib.suppress(OSError):
            shutil.copymode(self._target, self._path)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for tidy in (self._file.close, self._path.unlink):
            with contextlib.suppress(OSError):
                tidy()

    @property
    def closed(self) -> bool:
        return self._file.closed

    def write(self, data: bytes | memoryview) -> None:
        with self._explained():
            self._file.write(data)

    def publish(self) -> None:
        """Replace the file in one step, so that a failure leaves the old one as it was."""
        with self._explained():
            self._file.flush()
            # Or a power cut could keep the new name, and lose what it names.
            os.fsync(self._file.fileno())
            self._file.close()
            self._path.replace(self._target)
        _sync_folder(self._target.parent)

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise OutputError(f"cannot write {self._name!r}: {error.strerror or error}") from None


def write_whole(path: str | Path, data: bytes) -> None:
    with Draft(path) as draft:
        draft.write(data)
        draft.publish()


def make_folder(path: Path) -> None:
    """Make a folder, and any that are missing above it, so that they survive a power cut."""
    missing = [each for each in (path, *path.parents) if not each.exists()]
    path.mkdir(parents=True, exist_ok=True)
    for each in missing:
        _sync_folder(each.parent)


def _sync_folder(folder: Path) -> None:
    """Put its names on the disk, where that can be done: Windows and some file systems refuse."""
    with contextlib.suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
