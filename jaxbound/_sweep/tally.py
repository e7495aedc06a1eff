"""Count how a sweep's rows ended, and warn once of those that need a look."""

import collections
import logging

import numpy as np

from jaxbound._status import Status
from jaxbound._sweep.chunk import Chunk

_log = logging.getLogger("jaxbound")


class Tally:
    def __init__(self) -> None:
        self.statuses: collections.Counter[str] = collections.Counter()
        self._noted: collections.Counter[str] = collections.Counter()
        self._examples: dict[str, str] = {}

    def add(self, chunk: Chunk) -> Chunk:
        noted, bad = chunk["note"] != "", chunk["status"] == Status.BAD_INPUT
        for kind, rows in (("have bad input", bad), ("have a note", noted & ~bad)):
            for row in np.flatnonzero(rows)[:1]:
                place = f"row {self.statuses.total() + row} ({chunk['pmf'][row]!r:.60})"
                self._examples.setdefault(kind, f"{place}: {chunk['note'][row]}")
            self._noted[kind] += int(rows.sum())
        self.statuses.update(chunk["status"].tolist())
        return chunk

    def warn(self) -> None:
        total = self.statuses.total()
        for kind, example in self._examples.items():
            _log.warning("%d of %d rows %s, such as %s", self._noted[kind], total, kind, example)
        for status, count in self.statuses.items():
            if status not in (Status.OK, Status.BAD_INPUT):
                _log.warning("%d of %d rows have the status %r", count, total, status)
