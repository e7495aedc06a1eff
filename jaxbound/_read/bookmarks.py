"""How far each file of a stream has been counted. A file is known by its lines, not its name."""

import collections
import hashlib
import itertools
import math
import os
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from jaxbound._core.errors import InputError
from jaxbound._core.limits import MAX_BOOKMARKS
from jaxbound._read.layout import Wanted
from jaxbound._read.source import SHEET
from jaxbound._read.stream import Part, parts_of
from jaxbound._read.table import Table

# Lines with so many nats in their order do not open two files by chance.
_TELLING = 20


class Bookmark(NamedTuple):
    """The last `line` that was counted, and the digest of all down to it.

    Attributes:
        key: The digest of the file's opening. Until that is telling, it is the file's inode.
    """

    key: str | int
    line: int
    digest: str


class _Digest:
    """The digest of a text's first lines, as the text comes."""

    def __init__(self) -> None:
        self.line, self._hash, self._rest = 0, hashlib.sha256(), b""

    def add(self, part: Part) -> None:
        self._rest += _text_of(part).encode()

    def down_to(self, line: int) -> str:
        ends = np.flatnonzero(np.frombuffer(self._rest, np.uint8) == ord("\n"))[: line - self.line]
        if ends.size:
            self._hash.update(self._rest[: ends[-1] + 1])
            self.line, self._rest = self.line + ends.size, self._rest[ends[-1] + 1 :]
        return self._hash.hexdigest()


class Bookmarks:
    """Those of earlier runs, and the `current` one, of the file that is read now."""

    def __init__(self, stored: Iterable[Any] = ()) -> None:
        self._marks = {mark.key: mark for mark in itertools.starmap(Bookmark, stored)}
        self._digest = _Digest()
        self.current: Bookmark | None = None

    def stored(self) -> list[Bookmark]:
        return [*self._marks.values()][-MAX_BOOKMARKS:]

    def open(self, path: str, wanted: Wanted) -> tuple[Iterator[Part], int]:
        """Return the file's parts, and its last line that was counted."""
        parts = parts_of(path, wanted, may_grow=True)
        first, self._inode = next(parts), os.stat(SHEET.sub(r"\1", path)).st_ino
        self._opening, self._opening_lines = _opening(_text_of(first))
        mark = self._marks.get(self._opening) or self._marks.get(self._inode)
        if mark and not _still_holds(mark, parts_of(path, wanted)):
            if mark.key == self._opening:
                raise InputError(
                    f"it opens as a file that was counted down to line {mark.line:,}, but those "
                    "lines have been changed or cut; pipe in the lines that are new, or start "
                    "another --state"
                )
            del self._marks[mark.key]
            mark = None
        self.current, skip = mark, mark.line if mark else 0
        return self._followed(itertools.chain([first], parts), skip), skip

    def move_to(self, line: int) -> None:
        key = self._opening if line >= self._opening_lines else self._inode
        for old in (self._inode, key):
            self._marks.pop(old, None)
        self.current = self._marks[key] = Bookmark(key, line, self._digest.down_to(line))

    def _followed(self, parts: Iterator[Part], skip: int) -> Iterator[Part]:
        for part in parts:
            self._digest.add(part)
            if self._digest.line < skip:
                self._digest.down_to(skip)
            yield part


def _text_of(part: Part) -> str:
    if not isinstance(part, Table):
        return part.text
    rows = dict(zip(part.lines.tolist(), part.cells.tolist(), strict=True))
    return "".join(f"{rows.get(line)!a}\n" for line in range(1, max(rows, default=0) + 1))


def _opening(text: str) -> tuple[str, float]:
    """Return the digest and the number of the first 8, 16, 32, … lines, once they are telling."""
    lines, size = text.split("\n")[:-1], 8
    while size <= len(lines):
        counts = collections.Counter(lines[:size]).values()
        if sum(count * math.log(size / count) for count in counts) >= _TELLING:
            return hashlib.sha256("\n".join(lines[:size]).encode()).hexdigest(), size
        size *= 2
    return "", math.inf


def _still_holds(mark: Bookmark, parts: Iterator[Part]) -> bool:
    digest = _Digest()
    for part in parts:
        digest.add(part)
        found = digest.down_to(mark.line)
        if digest.line == mark.line:
            return found == mark.digest
    return False
