"""A file or a pipe as a run of tables, each as soon as its lines arrive, in constant memory."""

import codecs
import contextlib
import functools
import itertools
import os
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeVar

from jaxbound._core.errors import InputError, log
from jaxbound._core.limits import MAX_LINE
from jaxbound._read import json, reader
from jaxbound._read.cut import cut_until_fault
from jaxbound._read.layout import Wanted
from jaxbound._read.shape import Shape, shape_of
from jaxbound._read.source import check_bytes, text_of, unpacked
from jaxbound._read.table import LineError, Table

_BYTES_AT_ONCE, _MOST_WAITING = 2**20, 100
_JSON_LIST = re.compile(rb'\[\s*(["{\[]|[\w.-]+\s*,|\Z)')
_NO_COMMENT = re.compile(r"^[^#\n]", re.MULTILINE)
_Result = TypeVar("_Result")


class Lines(NamedTuple):
    """A run of whole lines, with its encoding. The last run may end in a part of one."""

    text: str
    form: str
    is_last: bool


# A file that is not lines of text comes as one table.
Part = Lines | Table


def until_fault(step: Callable[[Table], _Result], table: Table) -> Iterator[_Result]:
    """Give the result of the rows above a fault before raising it, since they may alarm first."""
    try:
        result = step(table)
    except LineError as fault:
        yield from until_fault(step, table.rows(table.lines < fault.line).replace(has_end=False))
        raise
    yield result


def tables_of(
    parts: Iterator[Part], wanted: Wanted, has_begun: Callable[[Table], bool], skip: int = 0
) -> Iterator[Table]:
    """Give the rows below line `skip`. The first lines wait until their table `has_begun`."""
    first = next(parts)
    texts: Any = itertools.chain([first], parts)
    for table in [first] if isinstance(first, Table) else _tables(texts, wanted, has_begun, skip):
        yield table.rows(table.lines > skip).replace(has_start=False) if skip else table


def parts_of(source: str, wanted: Wanted, may_grow: bool = False) -> Iterator[Part]:
    """Of a file that `may_grow`, a last line with no end is left unread."""
    with unpacked(source) as file:
        is_stored = os.path.isfile(source)
        read = functools.partial(file.read if is_stored else file.read1, _BYTES_AT_ONCE)
        pieces: Iterator[bytes] = iter(read, b"")
        start = next(pieces, b"")
        pieces = itertools.chain([start], pieces)
        if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            pieces = (text.encode() for text in codecs.iterdecode(pieces, "utf-16", "replace"))
        opening = start.removeprefix(codecs.BOM_UTF8).lstrip()
        if reader.is_typed(start) or (_JSON_LIST.match(opening) and b"]\n[" not in opening):
            # Such a file cannot be read in parts.
            data = start + file.read(wanted.most_bytes)
            check_bytes(len(data), wanted.most_bytes)
            yield reader.table_of(data, source, wanted)
        else:
            yield from _texts(pieces, is_stored, may_grow)


def _texts(pieces: Iterator[bytes], looks_ahead: bool, may_grow: bool) -> Iterator[Lines]:
    data = b""
    for piece in pieces:
        # A file keeps its last piece back, so that its last rows are known for what they are.
        held, data = (piece, data) if looks_ahead else (b"", data + piece)
        if end := max(data.rfind(b"\n"), data.rfind(b"\r", 0, -1)) + 1:
            yield Lines(*text_of(data[:end]), False)
        if len(data) - end > MAX_LINE:
            raise InputError(f"a line is longer than the limit of {MAX_LINE:,} bytes; shorten it")
        data = data[end:] + held
    if may_grow and (end := max(data.rfind(b"\n"), data.rfind(b"\r")) + 1) < len(data):
        log.warning("the last line has no end yet, so it is left for the next run")
        data = data[:end]
    yield Lines(*text_of(data), True)


def _tables(
    texts: Iterator[Lines], wanted: Wanted, has_begun: Callable[[Table], bool], skip: int
) -> Iterator[Table]:
    shape: Shape | None = None
    text, line, titles, is_first = "", 1, None, True
    for more, form, is_last in texts:
        text += more
        if line < skip and (titles or shape):
            # A row begins on line `skip`, so no cell in quotes is cut.
            ends_of_lines = text.count("\n")
            passed = min(skip - line, ends_of_lines)
            text = text.split("\n", passed)[-1] if passed < ends_of_lines else ""
            line += passed
        ends: Any = {"has_start": is_first, "has_end": is_last}
        if titles or (shape is None and (json.begins_an_object(text) or json.is_json_lines(text))):
            table = json.table_of_lines(text, line, titles).replace(**ends)
            text, line, titles, is_first = "", line + text.count("\n"), table.titles, False
            yield table
            continue
        if shape is None and is_last and not text.strip():
            return
        if shape is None:
            is_short = len(text) < MAX_LINE and len(_NO_COMMENT.findall(text)) < _MOST_WAITING
            if is_short and not is_last and not _is_ready(text, wanted, has_begun):
                continue
            shape, text, line = shape_of(text, wanted)
        rows = text
        if wanted.layout.missing == "keep":
            # Empty lines count as missing values only if something follows them.
            rows = text[: len(stripped) + 1] if (stripped := text.rstrip("\n")) else ""
        table, rest, fault = cut_until_fault(
            shape.tidied(rows), shape.separator, line, shape.types()
        )
        table = shape.placed(table).replace(form=form, is_cut=not text.endswith("\n"), **ends)
        yield from until_fault(shape.without_headers, table)
        if fault and (is_last or len(rest) > MAX_LINE):
            raise fault
        line += rows.count("\n") - rest.count("\n")
        text, is_first = rest + text[len(rows) :], False


def _is_ready(text: str, wanted: Wanted, has_begun: Callable[[Table], bool]) -> bool:
    """A title, a header and an observation look alike until a symbol of the pmf has come."""
    with contextlib.suppress(InputError):
        shape, _, _ = shape_of(text, wanted)
        return wanted.layout.header is False or has_begun(shape.placed(shape.head))
    return False
