"""Which rows of two tables are one item, before and after."""

import numpy as np

from jaxbound._core.errors import InputError
from jaxbound._core.numerics import Counts
from jaxbound._core.text import listed
from jaxbound._data import units
from jaxbound._testing.tables.groups import Groups
from jaxbound._testing.tables.raw_tables import Tables

_BY_AN_ID = "name the column of the items' ids by --unit (unit=)"


def paired_rows(tables: Tables, unit: str | None, missing: str | None) -> list[Counts]:
    """Return the row of each item in each table: by its place, or by the id that `unit` has."""
    if isinstance(tables, Groups) and len(tables.labels) > 2:
        raise InputError(f"a pair has two sides, and these are the groups {listed(tables.labels)}")
    if unit is None:
        return _by_place(tables)
    sides = tables.sides(unit)
    ids = units.units_of_rows(sides)
    if np.array_equal(ids[0], ids[1]):
        # The rows are in step, so a unit may have several pairs.
        return units.one_row_each(ids[:1])[:1] * 2
    for side, its in zip(sides, ids, strict=True):
        repeats = (its >= 0) & (np.bincount(its + 1)[its + 1] > 1)
        if repeats.any():
            repeated = side.texts()[side.codes()[repeats.argmax()]]
            raise InputError(
                f"the id {repeated!r:.40} is in several rows of one side, so they cannot be "
                f"paired by {unit!r:.40}; keep one row for each item on each side"
            )
    shared, *rows = np.intersect1d(ids[0], ids[1], return_indices=True)
    rows = [each[shared >= 0] for each in rows]
    if not rows[0].size:
        raise InputError(f"the sides share no id in {unit!r:.40}, so no rows can be paired")
    alone = [its.size - rows[0].size for its in ids]
    if any(alone) and missing != "drop":
        raise InputError(
            f"{alone[0]:,} and {alone[1]:,} rows have an id in {unit!r:.40} that the other side "
            "lacks; pass --missing drop (missing='drop') to leave them out"
        )
    return rows


def _by_place(tables: Tables) -> list[Counts]:
    if isinstance(tables, Groups):
        raise InputError(f"to pair the rows of two groups, {_BY_AN_ID}")
    sizes = {int(side.counts.sum()) for title in tables.titles for side in tables.sides(title)}
    if len(sizes) > 1:
        found = f"these have {min(sizes):,} and {max(sizes):,} rows"
        raise InputError(
            f"pairs need sides of one length, and {found}; line them up, or {_BY_AN_ID}"
        )
    tables.refuse_unlike_row_labels()
    return [np.arange(*sizes)] * 2
