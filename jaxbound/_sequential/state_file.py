"""The file in which `watch` keeps its state. One run holds it, and replaces it whole."""

import contextlib
import hashlib
import json
import os
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Self

import filelock

from jaxbound._core.errors import InputError, OutputError, log
from jaxbound._core.formats import Format
from jaxbound._write.output import write_whole

FORMAT = Format("jaxbound-watch", 1)
_OPENING = 256
# A large state is saved less often, so that saving takes about a tenth of the time at most.
_SECONDS_BETWEEN_SAVES, _REST_AFTER_SAVING = 1.0, 10


def digest_of(fields: Any) -> str:
    return hashlib.sha256(json.dumps(fields, sort_keys=True).encode()).hexdigest()


@contextlib.contextmanager
def claimed(path: str) -> Iterator[dict[str, Any] | None]:
    """Lock the file, and give its fields if it exists."""
    real = Path(os.path.realpath(path))
    lock = real.with_name(f".{real.name}.jaxbound.lock")
    with contextlib.ExitStack() as stack:
        try:
            # Once so that no lock is left beside a file that is refused, and once more under it.
            _fields(path)
            stack.enter_context(filelock.FileLock(lock, timeout=0))
            fields = _fields(path)
        except filelock.Timeout:
            remedy = f"if none is, delete {lock.name} beside it"
            raise InputError(f"another run is using {path!r}; {remedy}") from None
        except OSError as error:
            raise OutputError(f"cannot use {path!r}: {error.strerror or error}") from None
        yield fields


def _fields(path: str) -> dict[str, Any] | None:
    if not os.path.exists(path):
        return None
    with open(path, "rb") as file:
        # It may be a long log, named by mistake.
        if FORMAT.name.encode() not in (opening := file.read(_OPENING)):
            raise InputError(f"{path!r} is not a state of jaxbound watch; name a new file")
        data = opening + file.read()
    try:
        fields = FORMAT.checked(json.loads(data))
        if fields.pop("checksum") != digest_of(fields):
            raise ValueError("it is damaged, since its checksum is wrong")
    except (json.JSONDecodeError, UnicodeError, KeyError, RecursionError):
        fault = "it is damaged"
    except ValueError as error:
        fault = str(error)
    else:
        return fields
    raise InputError(f"cannot go on from {path!r}: {fault}; use a backup, or name a new file")


class Saver:
    """Save what `fields` gives from time to time, even while a pipe is silent, and at the end."""

    def __init__(self, path: str | None, fields: Callable[[], dict[str, Any]]) -> None:
        self._path, self._fields, self._has_changed = path, fields, False
        self._lock, self._is_over = threading.Lock(), threading.Event()

    def __enter__(self) -> Self:
        if self._path is not None:
            threading.Thread(target=self._save_often, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._is_over.set()
        self._save()

    @contextlib.contextmanager
    def changing(self) -> Iterator[None]:
        """Bad input changes nothing. After any other failure, nothing is saved."""
        with self._lock:
            had_changed, self._has_changed = self._has_changed, False
            try:
                yield
            except InputError:
                self._has_changed = had_changed
                raise
            self._has_changed = True

    def _save(self) -> None:
        with self._lock:
            if self._has_changed and self._path is not None:
                fields = FORMAT.header() | self._fields()
                text = json.dumps(fields | {"checksum": digest_of(fields)}, separators=(",", ":"))
                write_whole(self._path, f"{text}\n".encode())
                self._has_changed = False

    def _save_often(self) -> None:
        took = 0.0
        while not self._is_over.wait(max(_SECONDS_BETWEEN_SAVES, _REST_AFTER_SAVING * took)):
            start = time.thread_time()
            try:
                self._save()
            except OutputError as error:
                log.warning("%s; the run goes on, and will try again", error)
            took = time.thread_time() - start
