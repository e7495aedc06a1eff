"""Give a file or a pipe as lines of text, as soon as they arrive and in constant memory."""

import codecs
import gzip
import io
import itertools
import re
import sys
import zlib
from collections.abc import Iterator
from typing import Any

from jaxbound._core.errors import InputError
from jaxbound._core.limits import MAX_LINE
from jaxbound._read.text_file import ENCODINGS, text_of_bytes

TOO_LONG = f"it is longer than the limit of {MAX_LINE:,} characters; give each observation a line"
_BYTES_AT_ONCE = 2**19
_NOT_ASCII = re.compile(rb"[\x80-\xff]+")
# bzip2, xz and Zstandard.
_PACKED = re.compile(rb"BZh\d1AY&SY|\xfd7zXZ|\(\xb5/\xfd")
_CODECS = {form: codec for codec, form in ENCODINGS.items()}


class UnreadableError(InputError):
    """What follows the lines that were given cannot be read."""


class _Arriving:
    """A file whose reads return what has come, and whose first bytes are looked at early."""

    def __init__(self, file: Any) -> None:
        self._file, self.ahead = file, file.read1(_BYTES_AT_ONCE)
        if self.ahead == b"\x1f":
            self.ahead += file.read1(_BYTES_AT_ONCE)

    def read(self, size: int) -> bytes:
        data, self.ahead = self.ahead[:size], self.ahead[size:]
        return data or self._file.read1(size)


class Lines:
    """The lines of a source, or of standard input for `-`, in a list for each read.

    Attributes:
        form: Its encoding, unless that is UTF-8.
        is_cut: Whether the line last given had no end.
    """

    def __init__(self, source: str) -> None:
        self._source, self._is_input = source, source.strip() == "-"
        self.name = "standard input" if self._is_input else repr(source)
        self.form, self.is_cut = "", False

    def __iter__(self) -> Iterator[list[str]]:
        newlines, rest = io.IncrementalNewlineDecoder(None, translate=True), ""
        for text in self._texts():
            *lines, rest = (rest + newlines.decode(text)).split("\n")
            yield lines
            if len(rest) > MAX_LINE:
                raise UnreadableError(TOO_LONG)
        self.is_cut = not newlines.decode("", final=True)
        yield [rest] * bool(rest)

    def _texts(self) -> Iterator[str]:
        """ASCII reads alike in each encoding, so the first other bytes are the ones that tell."""
        pieces, data = self._pieces(), b""
        for piece in pieces:
            odd = _NOT_ASCII.search(data := data + piece)
            start = odd.start() if odd else len(data)
            yield data[:start].decode()
            data = data[start:]
            if odd and (odd.end() - start < len(data) or len(data) > MAX_LINE):
                break
        if odd := _NOT_ASCII.match(data):
            try:
                # An even length cuts no unit of UTF-16.
                _, self.form = text_of_bytes(data[: odd.end() + odd.end() % 2], None, (), 0)
            except InputError:
                raise UnreadableError("it is not text; save the file in UTF-8") from None
            yield from codecs.iterdecode(
                itertools.chain([data], pieces), _CODECS[self.form], "replace"
            )

    def _pieces(self) -> Iterator[bytes]:
        if self._is_input and sys.stdin is None:
            raise InputError(f"{self.name} is closed; name a file in place of -")
        try:
            with sys.stdin.buffer if self._is_input else open(self._source, "rb") as file:
                raw: Any = _Arriving(file)
                if raw.ahead.startswith((b"PK\3\4", b"PAR1\x15", b"\x93NUMPY")):
                    raise InputError(f"{self.name} is not text; save its observations one a line")
                if _PACKED.match(raw.ahead):
                    raise InputError(f"{self.name} is compressed, but not by gzip; unpack it")
                is_gzip = raw.ahead.startswith(b"\x1f\x8b")
                read = gzip.GzipFile(fileobj=raw, mode="rb").read1 if is_gzip else raw.read
                while data := read(_BYTES_AT_ONCE):
                    yield data
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise UnreadableError(f"the gzip file is damaged ({error}); copy it again") from None
        except OSError as error:
            raise InputError(f"{self.name}: {error.strerror or error}") from None
