"""One long table, in which a column says what group each row is in."""

from typing import Any

import numpy as np

from jaxbound._core.errors import InputError, log
from jaxbound._core.limits import MAX_GROUPS
from jaxbound._core.numerics import Counts
from jaxbound._core.text import listed
from jaxbound._data.column_symbols import column_of
from jaxbound._data.likeness import outline
from jaxbound._data.names import GAPS
from jaxbound._data.observed import Observed
from jaxbound._testing.tables.raw_tables import Tables, columns_of, named_titles, observed_in


class Groups(Tables):
    """The rows as two tables, each of whole groups. Two groups are then just two tables.

    Of more, the two serve only to find what keeps to its group, as an id or a time stamp does.

    Attributes:
        labels: Those of the groups, sorted.
        groups: For each of the two tables, the group of each of its rows.
    """

    def __init__(self, table: Any, by: Any, columns: Any, ignore: Any, missing: str | None) -> None:
        held = columns_of(table, "long")
        (self.by,) = named_titles(str(by), {"the table": held})
        if not held.keys() - {self.by}:
            raise InputError(f"the table has only its groups' labels, {self.by!r:.40}, to test")
        ignore = [self.by, *named_titles(() if ignore is None else ignore, {"the table": held})]
        columns = None if columns is None else named_titles(columns, {"the table": held})
        if self.by in (columns or ()):
            raise InputError(f"the column {self.by!r:.40} labels the groups; test another one")
        super().__init__(held, held, columns, ignore)
        self.labels, group = _labelled(self.by, observed_in(held[self.by]), missing)
        self._size, self._rows = group.size, _halves(group)
        self.groups = [group[rows] for rows in self._rows]
        self.refuse_unlike_row_labels()
        sizes = np.bincount(np.concatenate(self.groups)).tolist()
        self.about = {"by": self.by, "groups": dict(zip(map(str, self.labels), sizes, strict=True))}

    def _both(self, title: str) -> list[Observed]:
        whole = observed_in(self.first[title])
        if (size := whole.counts.sum()) != self._size:
            raise InputError(f"it has {size:,} rows, and {self.by!r:.40} has {self._size:,}")
        return [*map(whole.at, self._rows)]


def _labelled(by: str, arm: Observed, missing: str | None) -> tuple[tuple[str, ...], Counts]:
    """Return the sorted labels, and the place of each row's. A row that is dropped has −1."""
    count, rows = np.count_nonzero(arm.counts[~arm.gaps()]), int(arm.counts.sum())
    if count > MAX_GROUPS or count > max(rows / 2, 2):
        raise InputError(
            f"the column {by!r:.40} has {count:,} values in {rows:,} rows, as an id or a "
            f"measurement has; name one with at most {MAX_GROUPS} groups, of several rows each"
        )
    column = column_of([arm, arm], 0, missing or "keep", chosen=True)
    labels, group = column.symbols, column.rows()[0] if column.symbols else np.zeros(0, np.int64)
    if missing is None and labels and labels[0] in GAPS:
        raise InputError(
            f"the column {by!r:.40} has no group in {np.sum(group == 0):,} of its rows, from row "
            f"{np.argmax(group == 0) + 1} on; pass --missing drop (missing='drop') to leave them "
            "out, or --missing keep to take them for a group"
        )
    if len(labels) < 2:
        has = f"only the group {listed(labels)}" if labels else "no group"
        raise InputError(f"the column {by!r:.40} has {has}, and a comparison needs two")
    if dropped := np.sum(group < 0):
        log.warning("%s of the rows have no group in %.40r, and are left out", f"{dropped:,}", by)
    if lone := [label for label, size in zip(labels, column.counts[0], strict=True) if size == 1]:
        log.warning("%s is taken for a group, though only one row has it", listed(lone))
    first_spelling: dict[str, str] = {}
    for label in labels:
        if (twin := first_spelling.setdefault(outline(label), label)) != label:
            log.warning("%.40r and %.40r are taken for two groups", twin, label)
    return labels, group


def _halves(group: Counts) -> list[Counts]:
    """Part the rows between two groups. Groups that follow one another in time stay together."""
    order, starts, sizes = np.unique(group[group >= 0], return_index=True, return_counts=True)
    if order.size > 2:
        order = np.argsort(starts)
    cut = np.argmin(np.abs(np.cumsum(sizes[order])[:-1] - sizes.sum() / 2)) + 1
    return [np.flatnonzero(np.isin(group, half)) for half in np.split(order, [cut])]
