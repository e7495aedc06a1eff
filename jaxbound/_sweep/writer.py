"""What a run puts in its folder: each new chunk, and the table of all the rows."""

import contextlib
from typing import Any, NamedTuple

from jaxbound._sweep import tables
from jaxbound._sweep.chunk import Packed, encode
from jaxbound._sweep.problems import Span
from jaxbound._sweep.store import Folder


class Prepared(NamedTuple):
    """A chunk with nothing left to do but write it. A part that is not wanted is None."""

    data: bytes | None
    rendered: Any


class Writer:
    def __init__(self, folder: Folder, format: str, stack: contextlib.ExitStack) -> None:
        """Until `finish`, leaving the stack discards the table."""
        self.folder, self._format, self._table = folder, format, tables.of_format(format)
        self._draft, self._writing = folder.draft(format), contextlib.ExitStack()
        if self._draft:
            stack.enter_context(self._draft)
            self._append = self._writing.enter_context(self._table.appending(self._draft))
            stack.enter_context(self._writing)

    def prepare(self, chunk: Packed, is_new: bool, data: bytes | None) -> Prepared:
        """Do the costly work, on any thread. `data` is the chunk, if it is encoded already."""
        rendered = self._table.render(chunk) if self._draft else None
        return Prepared((data or encode(chunk)) if is_new else None, rendered)

    def write(self, span: Span, prepared: Prepared) -> None:
        """Take the chunks in order."""
        if prepared.data is not None:
            self.folder.write(span, prepared.data)
        if self._draft:
            self._append(prepared.rendered)

    def finish(self) -> None:
        self._writing.close()
        self.folder.finish(self._format, self._draft)
