"""How far each file of a stream has been counted. A file is known by its lines, not its name."""

import collections
import hashlib
import itertools
import math
import os
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from jaxbound._core.errors import InputError, log
from jaxbound._core.limits import MAX_BOOKMARKS
from jaxbound._read.layout import Wanted
from jaxbound._read.source import SHEET
from jaxbound._read.stream import Part, parts_of
from jaxbound._read.table import Table

# Lines with so many nats in their order do not open two files by chance.
_TELLING = 20
# All of a short file's lines are more likely copied than drawn again, if they have so many.
_SELDOM_AGAIN = 7
_NUMBER = re.compile(r"\b\d{1,9}\b")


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
        lines = _text_of(first).split("\n")[:-1]
        self._openings, self._opening_lines = _openings(lines)
        self._keys: list[str | int] = [*self._openings, self._inode]
        mark = next((self._marks[key] for key in self._keys if key in self._marks), None)
        if mark and not _last_that_holds([mark], parts_of(path, wanted)):
            if mark.key != self._inode:
                raise InputError(
                    f"it opens as a file that was counted down to line {mark.line:,}, but those "
                    "lines have been changed or cut; pipe in the lines that are new, or start "
                    "another --state"
                )
            del self._marks[mark.key]
            mark = None
        if mark is None or mark.key == self._inode:
            mark = self._copied(lines, parts_of(path, wanted), mark.line if mark else 0) or mark
        self.current, skip = mark, mark.line if mark else 0
        return self._followed(itertools.chain([first], parts), skip), skip

    def _copied(self, lines: list[str], parts: Iterator[Part], skip: int) -> Bookmark | None:
        """Find another inode's mark below line `skip` that holds, as after `cp` or `rsync`."""
        marks = [m for m in self._marks.values() if isinstance(m.key, int) and m.line > skip]
        if not (found := marks and _last_that_holds(marks, parts)):
            return None
        is_copy = _nats(lines[: found.line]) >= _SELDOM_AGAIN
        verdict = "are passed over" if is_copy else "count as new, being too alike to prove a copy"
        note = "the first %s lines equal those of another file that was counted; they %s"
        log.warning(note, f"{found.line:,}", verdict)
        return found if is_copy else None

    def move_to(self, line: int) -> None:
        key = self._openings[-1] if line >= self._opening_lines else self._inode
        for old in self._keys:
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


def _openings(lines: list[str]) -> tuple[list[str], float]:
    """Return the digests of the first 8, 16, 32, … lines until they tell, and how many do."""
    # Comments and the rows' own numbers may be the same in every file of a log.
    rows = enumerate(line for line in lines if not line.startswith("#"))
    unnumbered, varied = itertools.starmap(_unnumbered, rows), list[str]()
    digests, size = list[str](), 8
    while size <= len(lines):
        digests.append(hashlib.sha256("\n".join(lines[:size]).encode()).hexdigest())
        comments = sum(line.startswith("#") for line in lines[:size])
        varied += itertools.islice(unnumbered, size - comments - len(varied))
        if _nats(varied) >= _TELLING:
            return digests, size
        size *= 2
    return digests, math.inf


def _unnumbered(row: int, line: str) -> str:
    return _NUMBER.sub(lambda number: "" if abs(int(number[0]) - row) <= 1 else number[0], line)


def _nats(lines: list[str]) -> float:
    counts = collections.Counter(lines).values()
    return sum(count * math.log(len(lines) / count) for count in counts)


def _last_that_holds(marks: list[Bookmark], parts: Iterator[Part]) -> Bookmark | None:
    digest, found, waiting = _Digest(), None, sorted(marks, key=lambda mark: -mark.line)
    while waiting and (part := next(parts, None)) is not None:
        digest.add(part)
        while waiting:
            text = digest.down_to(waiting[-1].line)
            if digest.line < waiting[-1].line:
                break
            if (mark := waiting.pop()).digest == text:
                found = mark
    return found
