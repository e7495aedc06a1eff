"""`jaxbound.compare_tables`: test every column that two tables share, as one family."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable

import numpy as np

from jaxbound import _data
from jaxbound._core.errors import InputError
from jaxbound._core.numerics import BySymbol, RawRows
from jaxbound._execution.rows import Progress
from jaxbound._testing.tables.groups import Groups
from jaxbound._testing.tables.raw_tables import Tables
from jaxbound._testing.tables.reading import Reading
from jaxbound._testing.tables.results import TablesResult
from jaxbound._testing.tables.second_reading import confirmed
from jaxbound._testing.verdicts import Pools, Settings

_MOST_BINS = 1000


def compare_tables(
    a: BySymbol | RawRows,
    b: BySymbol | RawRows | None = None,
    delta: float = 0.05,
    statistic: str | None = None,
    *,
    by: str | None = None,
    paired: bool = False,
    columns: str | Iterable[str] | None = None,
    ignore: str | Iterable[str] = (),
    unit: str | None = None,
    bins: int | None = None,
    min_tv: float | None = None,
    max_tv: float | None = None,
    pool: Pools = None,
    pool_rare: float | None = None,
    missing: str | None = None,
    tolerance: float = 0.04,
    effort: float = 1.0,
    progress: Progress | None = None,
) -> TablesResult:
    """Test whether each column has the same pmf in two independent tables of i.i.d. rows.

    Each gets the exact test of `compare`, with Holm's correction. The probability that any column
    alarms which has not changed is at most δ, however the columns depend on one another.

    Args:
        a: Raw rows: a frame of pandas, polars or pyarrow, a dict of columns, or what
            `jaxbound.tally` returns for a frame.
        b: The other table. Columns are matched by title, and their symbols by value.
        delta: The risk of any false alarm, and also the risk that any column's interval fails.
        statistic: As for `compare`. Choose it before you see the tables.
            None is "kl", or for a sparse column the ladder, as in `compare`.
        by: In place of b, the title of a column of a that gives each row's group. Two groups are
            two tables, in the order of their sorted labels. With up to 100, each column gets the
            test of `independence`, and its total variation is the largest between two groups.
        paired: Whether the tables hold the same items, before and after. Rows are paired by place,
            or by the id in `unit`. Each column is tested for symmetry, as in `compare`.
        columns: The titles to test. None takes all of the first table's, and pools their dates,
            serial numbers and values that seldom repeat. A column that the second table has lost
            is all missing. Naming fewer gives each a larger share of δ.
        ignore: Titles to leave out, which are not taken for a unit either.
        unit: The title of an id, such as a user's, whose rows are not independent. One row of each
            unit is tested.
        bins: Cut a column with more than 32 distinct numbers into so many bins, at the quantiles
            of both tables together. None is 10, with finer ones in both tails. With 0, every
            number is a symbol.
        min_tv: A column alarms only if its total variation is also proved to be above this.
        max_tv: Ask whether every column's total variation is at most this. See `within`.
        pool: Symbols to merge, as for `compare`, in each column that has them and is not binned.
            If only one column is tested, it is pooled in place of being binned.
        pool_rare: Merge a column's symbols whose expected count in the smaller table is below this.
        missing: "keep" counts None, NaN, empty text and words such as NA as one symbol, and "drop"
            passes over them. None keeps them too, but among words each spelling is a symbol.
        tolerance: The relative width to which each p-value's bracket is refined.
        effort: A factor on the work limit of each column.
        progress: Called with the columns done and their total.

    Returns:
        A `TablesResult`, with one p-value and one alarm, each column's result, and the reason for
        each column that was passed over.

    Raises:
        ValueError: On bad input, if no column can be tested, or if the only alarms may come of an
            id, of rows that are not independent, or of two spellings of a missing value.

    Example:
        >>> import jaxbound as jb
        >>> old = {"id": range(40), "status": [200] * 38 + [500] * 2, "os": ["a", "b"] * 20}
        >>> new = {"id": range(40), "status": [200] * 25 + [500] * 15, "os": ["b", "a"] * 20}
        >>> found = jb.compare_tables(old, new)
        >>> found.alarms, found.passed_over
        (['status'], {'id': 'it numbers the rows'})
        >>> log = {"arm": ["a", "b", "c"] * 20, "status": [200, 200, 500] * 12 + [200] * 24}
        >>> pairs = jb.compare_tables(log, by="arm").columns["status"].pairs
        >>> [(pair.first, pair.second) for pair in pairs if pair.alarm]
        [('a', 'c'), ('b', 'c')]
    """
    settings = Settings.of(statistic, min_tv, max_tv, pool_rare, tolerance, effort)
    if (risk := _data.checked_delta(delta)).ndim:
        raise InputError("two tables have one delta; give a single number")
    _data.check_setting(0 if bins is None else bins, "bins", 0, _MOST_BINS)
    if bins == 1:
        raise InputError("one bin can show no change; give 2 or more, or 0 for no bins")
    if missing not in ("keep", "drop", None):
        raise InputError(f"missing must be 'keep' or 'drop', not {missing!r}")
    if (b is None) == (by is None):
        raise InputError("give two tables, or one and the column of its groups, as by='arm'")

    tables = (
        Tables(a, b, columns, ignore) if by is None else Groups(a, by, columns, ignore, missing)
    )
    if pool is not None and len(tables.titles) == 1:
        bins = 0
    if unit is not None:
        (unit,) = tables.named(str(unit))
    reading = Reading(tables, bins, missing, unit, pool, float(risk), settings, bool(paired))
    result = reading.result(progress)
    if result.alarm:
        result = confirmed(reading, result)
    settings.warn(np.array([each.status for each in result.columns.values()]).squeeze()[()])
    return dataclasses.replace(result, _unit=unit)
