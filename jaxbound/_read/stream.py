"""A file or a pipe as a run of tables, each as soon as its lines arrive, in constant memory."""

import codecs
import contextlib
import functools
import itertools
import os
from collections.abc import Callable, Iterator
from typing import TypeVar

from jaxbound._core.errors import InputError
from jaxbound._core.limits import MAX_LINE
from jaxbound._read import json, reader
from jaxbound._read.cut import cut_until_fault
from jaxbound._read.reader import Shape, Wanted
from jaxbound._read.source import check_bytes, text_of, unpacked
from jaxbound._read.table import LineError, Table

_BYTES_AT_ONCE, _MOST_WAITING = 2**20, 100
_Result = TypeVar("_Result")


def until_fault(step: Callable[[Table], _Result], table: Table) -> Iterator[_Result]:
    """Give the result of the rows above a fault before raising it, since they may alarm first."""
    try:
        result = step(table)
    except LineError as fault:
        yield from until_fault(step, table.rows(table.lines < fault.line))
        raise
    yield result


def tables_of(
    source: str, wanted: Wanted, has_begun: Callable[[Table], bool]
) -> Iterator[tuple[Table, bool]]:
    """Give each table, and whether it is the last. The first lines wait until one `has_begun`."""
    with unpacked(source) as file:
        pieces: Iterator[bytes] = iter(functools.partial(file.read1, _BYTES_AT_ONCE), b"")
        start = next(pieces, b"")
        pieces = itertools.chain([start], pieces)
        if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            pieces = (text.encode() for text in codecs.iterdecode(pieces, "utf-16", "replace"))
        opening = start.removeprefix(codecs.BOM_UTF8).lstrip()
        if reader.is_typed(start) or (opening.startswith(b"[") and b"]\n[" not in opening):
            # Such a file cannot be read in parts.
            data = start + file.read(wanted.most_bytes)
            check_bytes(len(data), wanted.most_bytes)
            yield reader.table_of(data, source, wanted), True
        else:
            yield from _tables(_texts(pieces, os.path.isfile(source)), wanted, has_begun)


def _texts(pieces: Iterator[bytes], looks_ahead: bool) -> Iterator[tuple[str, str, bool]]:
    """Give runs of whole lines, with their encoding and whether they are the last."""
    data = b""
    for piece in pieces:
        # A file keeps its last piece back, so that its last rows are known for what they are.
        held, data = (piece, data) if looks_ahead else (b"", data + piece)
        if end := max(data.rfind(b"\n"), data.rfind(b"\r", 0, -1)) + 1:
            yield *text_of(data[:end]), False
        if len(data) - end > MAX_LINE:
            raise InputError(f"a line is longer than the limit of {MAX_LINE:,} bytes; shorten it")
        data = data[end:] + held
    yield *text_of(data), True


def _tables(
    texts: Iterator[tuple[str, str, bool]], wanted: Wanted, has_begun: Callable[[Table], bool]
) -> Iterator[tuple[Table, bool]]:
    shape: Shape | None = None
    text, line, titles = "", 1, None
    for more, form, is_last in texts:
        text += more
        if titles or (shape is None and (json.begins_an_object(text) or json.is_json_lines(text))):
            table = json.table_of_lines(text, line, titles)
            text, line, titles = "", line + text.count("\n"), table.titles
            yield table, is_last
            continue
        if shape is None:
            if not (
                is_last or text.count("\n") > _MOST_WAITING or _is_ready(text, wanted, has_begun)
            ):
                continue
            shape, text, line = reader.shape_of(text, wanted)
        text = shape.tidied(text.rstrip("\n") + "\n" if is_last and text.endswith("\n") else text)
        table, rest, fault = cut_until_fault(text, shape.separator, line, shape.types())
        table = shape.placed(table).replace(form=form, is_cut=not text.endswith("\n"))
        for rows in until_fault(shape.without_headers, table):
            yield rows, is_last
        if fault and (is_last or len(rest) > MAX_LINE):
            raise fault
        text, line = rest, line + text.count("\n") - rest.count("\n")


def _is_ready(text: str, wanted: Wanted, has_begun: Callable[[Table], bool]) -> bool:
    """A title, a header and an observation look alike until a symbol of the pmf has come."""
    with contextlib.suppress(InputError):
        shape, _, _ = reader.shape_of(text, wanted)
        return has_begun(shape.placed(shape.head))
    return False
