"""Count how a sweep's rows ended, and warn once of those that need a look."""

from collections import Counter

import numpy as np

from jaxbound._core.errors import log
from jaxbound._core.status import Status
from jaxbound._sweep.chunk import Packed


class Tally:
    def __init__(self) -> None:
        self.statuses: Counter[str] = Counter()
        self._notes: Counter[str] = Counter()
        self._examples: dict[str, str] = {}

    def add(self, chunk: Packed) -> None:
        """Count the next chunk."""
        noted, bad = ~chunk.rows_with("note", ""), chunk.rows_with("status", Status.BAD_INPUT)
        for kind, rows in (("have bad input", bad), ("have a note", noted & ~bad)):
            if rows.any() and kind not in self._examples:
                row = int(rows.argmax())
                place = f"row {self.statuses.total() + row} ({chunk.text('pmf', row)!r:.60})"
                self._examples[kind] = f"{place}: {chunk.text('note', row)}"
            self._notes[kind] += int(rows.sum())
        counts = np.bincount(chunk.arrays["status"]).tolist()
        self.statuses.update(dict(zip(chunk.texts["status"], counts, strict=True)))

    def warn(self) -> None:
        total = self.statuses.total()
        for kind, example in self._examples.items():
            log.warning("%d of %d rows %s, such as %s", self._notes[kind], total, kind, example)
        for status, count in self.statuses.items():
            if status not in (Status.OK, Status.BAD_INPUT):
                log.warning("%d of %d rows have the status %r", count, total, status)
