"""Count how a sweep's rows ended, and warn once of those that need a look."""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np

from jaxbound._errors import log
from jaxbound._status import Status
from jaxbound._sweep.chunk import Chunk


def counted(chunks: Iterable[Chunk], statuses: Counter[str], warn: bool) -> Iterator[Chunk]:
    """Pass the chunks on, counting into `statuses`. The warnings come after the last."""
    examples: dict[str, str] = {}
    notes: Counter[str] = Counter()
    for chunk in chunks:
        noted, bad = chunk["note"] != "", chunk["status"] == Status.BAD_INPUT
        for kind, rows in (("have bad input", bad), ("have a note", noted & ~bad)):
            for row in np.flatnonzero(rows)[:1]:
                place = f"row {statuses.total() + row} ({chunk['pmf'][row]!r:.60})"
                examples.setdefault(kind, f"{place}: {chunk['note'][row]}")
            notes[kind] += int(rows.sum())
        statuses.update(chunk["status"].tolist())
        yield chunk
    for kind, example in examples.items() if warn else ():
        log.warning("%d of %d rows %s, such as %s", notes[kind], statuses.total(), kind, example)
    for status, count in statuses.items():
        if warn and status not in (Status.OK, Status.BAD_INPUT):
            log.warning("%d of %d rows have the status %r", count, statuses.total(), status)
