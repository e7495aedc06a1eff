"""The bytes and the text of a file or of standard input, and its name in any error."""

import contextlib
import gzip
import io
import os
import re
import sys
import zlib
from collections.abc import Iterator
from typing import Any

from jaxbound._core.errors import InputError

Source = str | os.PathLike[str]
SHEET = re.compile(r"(.+\.xls[xm])\[(.+)\]", re.IGNORECASE)
WINDOWS = "Windows-1252"
_ENCODINGS = {"utf_8": "", "utf_16": "UTF-16", "cp1252": WINDOWS}


def is_standard_input(source: Source) -> bool:
    return isinstance(source, str) and source.strip() == "-"


def is_stored(source: str) -> bool:
    """Say whether it can be read again, as a pipe cannot."""
    return not is_standard_input(source) and (os.path.isfile(source) or not os.path.exists(source))


def stored_file(source: str) -> str | None:
    """Return the name of a file, even one that the shell has made standard input."""
    if not is_standard_input(source):
        return source if is_stored(source) else None
    with contextlib.suppress(OSError, AttributeError, ValueError):
        number = sys.stdin.fileno()
        path = os.path.realpath(f"/dev/fd/{number}")
        is_named = os.path.isfile(path) and not path.startswith("/dev/fd/")
        if is_named and not os.lseek(number, 0, os.SEEK_CUR):
            return path
    return None


def name_of_source(source: Source) -> str:
    return "standard input" if is_standard_input(source) else repr(os.fspath(source))


@contextlib.contextmanager
def named(source: Source) -> Iterator[None]:
    """Put the source's name before whatever is wrong with it."""
    name = name_of_source(source)
    try:
        yield
    except InputError as error:
        error.args = (f"{name}: {error}",)
        raise
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{name} is a damaged gzip file ({error}); copy it again") from None
    except OSError as error:
        raise InputError(f"{name}: {error.strerror or error}") from None


class _Pipe(io.RawIOBase):
    """gzip would wait for a full buffer, and a pipe's lines are wanted as they come."""

    def __init__(self, file: Any) -> None:
        self._file = file

    def read(self, size: int = -1) -> bytes:
        return self._file.read1(size)


@contextlib.contextmanager
def unpacked(source: Source) -> Iterator[Any]:
    """Open a source as bytes, through gzip if it is compressed."""
    if is_standard_input(source) and sys.stdin is None:
        raise InputError("it is closed; name a file in place of -")
    path = SHEET.sub(r"\1", os.fspath(source))
    with sys.stdin.buffer if is_standard_input(source) else open(path, "rb") as given:
        file: Any = given if hasattr(given, "peek") else io.BufferedReader(given)
        is_packed = file.peek(1).startswith(b"\x1f")
        yield gzip.GzipFile(fileobj=_Pipe(file), mode="rb") if is_packed else file


def bytes_of(source: Source, most: int) -> bytes:
    with unpacked(source) as file:
        data = file.read(most + 1)
    check_bytes(len(data), most)
    return data


def check_bytes(size: int, most: int) -> None:
    if size > most:
        raise InputError(f"unpacked, it is larger than the limit of {most >> 20} MiB; trim it")


def text_of(data: bytes) -> tuple[str, str]:
    """Return the text, and its encoding unless that is UTF-8."""
    import charset_normalizer

    found = charset_normalizer.from_bytes(data, cp_isolation=[*_ENCODINGS], threshold=float("inf"))
    # Its own favourite is often Windows-1252 for a short file in UTF-8.
    match = min(found, key=lambda match: match.encoding == "cp1252", default=None)
    if match is None or "\0" in (text := str(match)):
        raise InputError("it is not text, gzip, xlsx or Parquet; save it as CSV in UTF-8")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    # Files that were joined have a byte-order mark at the start of each.
    return text.replace("\ufeff", ""), _ENCODINGS[match.encoding]
