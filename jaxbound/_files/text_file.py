"""Read a text file, and put its name before whatever is wrong with it."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from jaxbound._errors import InputError

Parsed = TypeVar("Parsed")


def parse_file(path: Path | None, parse: Callable[[str], Parsed], most_bytes: int) -> Parsed:
    """Parse a UTF-8 file, or standard input if the path is None."""
    name = "standard input" if path is None else repr(str(path))
    try:
        with sys.stdin.buffer if path is None else path.open("rb") as file:
            # A pipe has no size, so it has to be read to find out.
            size = 0 if path is None else path.stat().st_size
            data = file.read(most_bytes + 1 if size <= most_bytes else 0)
        if max(size, len(data)) > most_bytes:
            raise InputError(f"it is larger than the limit of {most_bytes >> 20} MiB")
        text = data.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
        # Files that were joined have a byte-order mark at the start of each.
        return parse(text.replace("\n\ufeff", "\n"))
    except OSError as error:
        raise InputError(f"{name}: {error.strerror}") from None
    except UnicodeDecodeError:
        remedy = "save it in UTF-8 (in a spreadsheet, as CSV)"
        raise InputError(f"{name} is not UTF-8 text; {remedy}") from None
    except InputError as error:
        raise type(error)(f"{name}: {error}") from None
