"""The folder that keeps compiled programs. Whoever can write to it can run code as its user."""

import contextlib
import functools
import hashlib
import os
import stat
from pathlib import Path

from jaxbound._core.errors import log

MOST_BYTES = 2**28
_ENDING = ".program"
_DIGEST_BYTES = hashlib.sha256().digest_size


def private_folder() -> Path | None:
    """Return the folder, or None if there is to be no cache, or it cannot be trusted."""
    chosen = os.environ.get("JAX_COMPILATION_CACHE_DIR")
    if chosen == "":
        return None
    if chosen is None or "://" in chosen:
        chosen = os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    folder = Path(os.path.expanduser(chosen), "jaxbound")
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if _is_private(folder.stat()):
            return folder
        _note(folder, "others can write to it")
    except OSError as error:
        _note(folder, error.strerror)
    return None


def read(folder: Path, key: str) -> bytes | None:
    """Return what was written under this key, if it is whole and only this user could change it."""
    path = _path(folder, key)
    try:
        with path.open("rb") as file:
            if not _is_private(os.fstat(file.fileno())):
                return None
            digest, data = file.read(_DIGEST_BYTES), file.read(MOST_BYTES)
    except OSError:
        return None
    with contextlib.suppress(OSError):
        os.utime(path)
    return data if digest == _digest(key, data) else None


def write(folder: Path, key: str, data: bytes) -> None:
    """A kill may cut an entry short. Its digest then fails, and it is written again."""
    path = _path(folder, key)
    try:
        _make_room(folder, _DIGEST_BYTES + len(data))
        path.unlink(missing_ok=True)
        with open(path, "xb", opener=functools.partial(os.open, mode=0o600)) as file:
            file.write(_digest(key, data) + data)
    except FileExistsError:
        pass  # Another process is writing the same program.
    except OSError as error:
        _note(folder, error.strerror)


def _make_room(folder: Path, needed: int) -> None:
    """Delete the entries that were used longest ago. Other files are never touched."""
    entries = []
    for path in folder.glob(f"{'[0-9a-f]' * 2 * _DIGEST_BYTES}{_ENDING}"):
        with contextlib.suppress(FileNotFoundError):
            entries.append(((found := path.stat()).st_mtime, found.st_size, path))
    for _, size, path in sorted(entries, reverse=True):
        needed += size
        if needed > MOST_BYTES:
            path.unlink(missing_ok=True)


def _is_private(found: os.stat_result) -> bool:
    if not hasattr(os, "geteuid"):
        # Windows has no such modes, and keeps a user's folder private itself.
        return True
    return found.st_uid == os.geteuid() and not found.st_mode & (stat.S_IWGRP | stat.S_IWOTH)


def _path(folder: Path, key: str) -> Path:
    return folder / f"{hashlib.sha256(key.encode()).hexdigest()}{_ENDING}"


def _digest(key: str, data: bytes) -> bytes:
    """It covers the key, so that one entry cannot be renamed to pass for another."""
    return hashlib.sha256(key.encode() + data).digest()


@functools.cache
def _note(folder: Path, cause: str) -> None:
    log.warning("compiled code is not cached in %r: %s", str(folder), cause)
