"""Give any file as text, and put its name before whatever is wrong with it."""

import contextlib
import gzip
import io
import os
import re
import sys
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from jaxbound._core.errors import InputError
from jaxbound._read.typed import as_text, check_bytes

Source = str | os.PathLike[str]
SHEET = re.compile(r"(.+\.xls[xm])\[(.+)\]", re.IGNORECASE)
ENCODINGS = {"utf_8": "", "utf_16": "UTF-16", "cp1252": "Windows-1252"}


@contextlib.contextmanager
def opened(source: Source, most_bytes: int, only: Sequence[str] = ()) -> Iterator[tuple[str, str]]:
    """Give the text of a file, or of standard input for `-`, and its form unless that is UTF-8.

    Of a Parquet file that has the columns in `only`, no others are read.
    """
    is_input = isinstance(source, str) and source.strip() == "-"
    found = SHEET.fullmatch(os.fspath(source))
    path, sheet = Path(found[1] if found else source), found[2] if found else None
    name = "standard input" if is_input else repr(os.fspath(source))
    try:
        if is_input and sys.stdin is None:
            raise InputError("it is closed; name a file in place of -")
        with sys.stdin.buffer if is_input else path.open("rb") as file:
            data = file.read(most_bytes + 1)
        if data.startswith(b"\x1f\x8b") and len(data) <= most_bytes:
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(most_bytes + 1)
        check_bytes(len(data), most_bytes)
        text, form = text_of_bytes(data, sheet, only, most_bytes)
        name += f" ({'not UTF-8, so ' * (form == ENCODINGS['cp1252'])}{form})" * bool(form)
        del data
        yield text, form
    except InputError as error:
        raise type(error)(f"{name}: {error}") from None
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{name} is a damaged gzip file ({error}); copy it again") from None
    except OSError as error:
        raise InputError(f"{name}: {error.strerror or error}") from None


def text_of_bytes(
    data: bytes, sheet: str | None, only: Sequence[str], most: int
) -> tuple[str, str]:
    import charset_normalizer

    if (is_zip := data.startswith(b"PK\3\4")) or data[:4] == data[-4:] == b"PAR1":
        return as_text(data, is_zip, sheet, only, most)
    found = charset_normalizer.from_bytes(data, cp_isolation=[*ENCODINGS], threshold=float("inf"))
    # Its own favourite is often Windows-1252 for a short file in UTF-8.
    match = min(found, key=lambda match: match.encoding == "cp1252", default=None)
    if match is None or "\0" in (text := str(match)):
        raise InputError("it is not text, xlsx or Parquet; save it as CSV in UTF-8")
    text = io.IncrementalNewlineDecoder(None, translate=True).decode(text, final=True)
    # Files that were joined have a byte-order mark at the start of each.
    return text.replace("\n\ufeff", "\n"), ENCODINGS[match.encoding]
