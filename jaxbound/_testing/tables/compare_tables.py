"""`jaxbound.compare_tables`: test every column that two tables share, as one family."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from jaxbound import _data
from jaxbound._core.errors import InputError, log
from jaxbound._core.numerics import BySymbol, Counts, RawRows
from jaxbound._core.status import Status
from jaxbound._core.text import listed
from jaxbound._data import likeness, units
from jaxbound._data.column_symbols import Column, column_of
from jaxbound._data.names import is_missing
from jaxbound._data.observed import Joint, Observed
from jaxbound._execution.rows import Progress
from jaxbound._testing.doubts import about_twins
from jaxbound._testing.tables.family import Family, with_pools
from jaxbound._testing.tables.raw_tables import columns_of, named_titles, observed, titled_as
from jaxbound._testing.tables.results import TablesResult
from jaxbound._testing.verdicts import Pools, Settings

_MOST_BINS = 1000
_ONE_SYMBOL = "symbols that differ only in spelling are taken for one"
_IN_BURSTS = "its values are shared unevenly between the tables, as a user's id would be"
_KEEPS_TO_A_SIDE = "its values keep to one table or the other, as an id's or a period's would"


def compare_tables(
    a: BySymbol | RawRows,
    b: BySymbol | RawRows,
    delta: float = 0.05,
    statistic: str | None = None,
    *,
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
        statistic: "kl", "pearson", "probability" or "tv". Choose it before you see the tables.
            None is "kl", or for a sparse column the ladder, as in `compare`.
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
    """
    settings = Settings.of(statistic, min_tv, max_tv, pool_rare, tolerance, effort)
    if (risk := _data.checked_delta(delta)).ndim:
        raise InputError("two tables have one delta; give a single number")
    _data.check_setting(0 if bins is None else bins, "bins", 0, _MOST_BINS)
    if bins == 1:
        raise InputError("one bin can show no change; give 2 or more, or 0 for no bins")
    if missing not in ("keep", "drop", None):
        raise InputError(f"missing must be 'keep' or 'drop', not {missing!r}")

    tables = _Tables(a, b, columns, ignore)
    bins = 0 if pool is not None and len(tables.titles) == 1 else bins
    (unit,) = [None] if unit is None else tables.named(str(unit))
    test = _Test(tables, bins, missing, unit, pool, float(risk), settings)
    tested, passed_over = test.columns()
    if not tested:
        reasons = ", ".join(f"{t!r:.40} ({passed_over[t]})" for t in tables.titles[:5])
        remedy = "to test one all the same, name it (--column, columns=)"
        raise InputError(f"every shared column was passed over: {reasons}; {remedy}")
    result = test.result(tested, passed_over, progress)
    if result.alarm:
        result = test.confirmed(result, tested)
    settings.warn(np.array([each.status for each in result.columns.values()]).squeeze()[()])
    return result


class _Tables:
    """Two tables, whose columns are read as they are needed.

    Attributes:
        titles: Those that share δ, which no value has a say in.
        unnamed: The shared titles that the caller has neither chosen nor ignored.
        new: Those that only the second table has.
    """

    def __init__(self, a: Any, b: Any, columns: Any, ignore: Any) -> None:
        first, second = columns_of(a, "first"), columns_of(b, "second")
        second = dict(zip(titled_as(second, first), second.values(), strict=True))
        self.first, self.second, self.are_chosen = first, second, columns is not None
        self._read: dict[str, list[Observed]] = {}
        ignored = named_titles(
            () if ignore is None else ignore, {"this pair of tables": first | second}
        )
        chosen = self.named(columns) if self.are_chosen else []
        self.titles = [t for t in (chosen if self.are_chosen else first) if t not in ignored]
        self.unnamed = [t for t in first if t in second and t not in (*chosen, *ignored)]
        self.new = [t for t in second if not (self.are_chosen or t in first or t in ignored)]
        if not self.titles and (self.are_chosen or ignored):
            raise InputError("no column is left to test; name some, or ignore fewer")
        if not any(title in second for title in first):
            ours, theirs = (listed([*table]) or "none" for table in (first, second))
            has = f"the first has {ours}, and the second {theirs}"
            raise InputError(f"the tables share no column: {has}; give them the same titles")
        if self.new:
            log.warning("only the second table has %s, which is not tested", listed(self.new))

    def named(self, titles: Any) -> list[str]:
        return named_titles(
            titles, {"the first table": self.first, "the second table": self.second}
        )

    def sides(self, title: str) -> list[Observed]:
        """A column that the second table lacks is missing in each of its rows."""
        if title not in self._read:
            try:
                self._read[title] = [observed(self.first[title]), self._in_second(title)]
            except InputError as error:
                remedy = ", or leave it out (--ignore, ignore=)" if self.titles[1:] else ""
                raise InputError(f"the column {title!r}: {error}{remedy}") from None
        return self._read[title]

    def _in_second(self, title: str) -> Observed:
        if title in self.second:
            return observed(self.second[title])
        rows = self.sides(next(t for t in self.first if t in self.second))[1].counts.sum()
        return Observed(np.array([""], object), np.array([rows]), lambda: np.zeros(rows, np.int64))

    def have_rows(self, titles: list[str], unit: str) -> bool:
        """Say whether these columns have the unit's rows, as tallies and loose lists have not."""
        sizes = [side.counts.sum() for side in self.sides(unit)]
        every = (zip(self.sides(title), sizes, strict=True) for title in [unit, *titles])
        return all(side.rows and side.counts.sum() == n for each in every for side, n in each)

    def likeliest_unit(self, unit: str | None, rows: list[Counts]) -> str | None:
        """Among one row for each unit, a coarser one may still repeat."""
        joints = {}
        for title in self.unnamed:
            # A column that cannot be counted, such as one of lists, is no id.
            with contextlib.suppress(InputError):
                if unit is None:
                    joints[title] = Joint.of(self.sides(title))
                elif self.have_rows([title], unit):
                    joints[title] = Joint.of([*map(_at, self.sides(title), rows)])
        return units.likeliest_unit(joints)


@dataclasses.dataclass(frozen=True)
class _Test:
    """One reading of the tables. The `doubted` columns stay in the family, untested."""

    tables: _Tables
    bins: int | None
    missing: str | None
    unit: str | None
    pool: Any
    delta: float
    settings: Settings
    doubted: tuple[str, ...] = ()
    merges_twins: bool = False

    def columns(self) -> tuple[dict[str, Column], dict[str, str]]:
        """Return those that are tested, and the reason for each whose values are not."""
        tables, rows, tested = self.tables, self._rows, {}
        passed_over = dict.fromkeys(tables.new, "only the second table has it")
        passed_over |= dict.fromkeys(self.doubted, _KEEPS_TO_A_SIDE)
        if self.unit is not None:
            sizes = f"{rows[0].size:,} and {rows[1].size:,} rows"
            passed_over[self.unit] = f"it is the unit, and one row for each value leaves {sizes}"
        for title in (title for title in tables.titles if title not in self.doubted):
            sides = tables.sides(title)
            sides = [*map(_at, sides, rows)] if rows else sides
            if title == self.unit:
                sides = [*map(_presence, sides)]
            column = column_of(sides, self.bins, self.missing, tables.are_chosen)
            if self.merges_twins and column.twins:
                counts = likeness.merged(column.symbols, column.counts, column.twins)
                column = column._replace(counts=counts, unpooled=None, note=_ONE_SYMBOL)
            if title == self.unit:
                column = column._replace(passed_over=passed_over[title])
                column = column if column.symbols[1:] else Column(passed_over=column.passed_over)
            if tables.are_chosen and not column.symbols:
                why = column.passed_over or "it is empty"
                raise InputError(f"the column {title!r} cannot be tested: {why}")
            if column.passed_over:
                passed_over[title] = column.passed_over
                column = column._replace(note="only its missing values are tested")
            if title not in tables.second:
                column = column._replace(note="the second table has lost it")
            if column.symbols:
                tested[title] = column
        return tested, passed_over

    @functools.cached_property
    def _rows(self) -> list[Counts]:
        if self.unit is None:
            return []
        if not self.tables.have_rows(self.tables.titles, self.unit):
            raise InputError("a unit needs raw rows; give columns of one length, and not tallies")
        rows = units.one_row_each(self.tables.sides(self.unit))
        few, many = sorted(each.size for each in rows)
        if math.comb(few + many, min(few, 50)) * self.delta < 2 * len(self.tables.titles):
            too_few = f"the unit {self.unit!r:.40} leaves {few} and {many} rows, too few to test"
            raise InputError(f"{too_few}; to leave that column out, pass --ignore (ignore=)")
        return rows

    def result(
        self, tested: dict[str, Column], passed_over: dict[str, str], progress: Progress | None
    ) -> TablesResult:
        m = len(self.tables.titles)
        family = Family(with_pools(tested, self.pool), m, self.delta, self.settings)
        return family.result(passed_over, progress)

    def confirmed(self, result: TablesResult, tested: dict[str, Column]) -> TablesResult:
        """Keep the alarms that also hold on the tables' other reading, or ask if none does."""
        tables = self.tables
        unit = tables.likeliest_unit(self.unit, self._rows)
        apart = [t for t in result.alarms if tested[t].is_apart and not tables.are_chosen]
        spelled = [t for t in result.alarms if tested[t].spellings]
        twins = {t: found for t in result.alarms if (found := tested[t].twins)}
        questions = [f"in the column {t!r:.40}, {about_twins(twins[t])}" for t in twins]
        questions += [_about_gaps(title, tested[title].spellings) for title in spelled]
        questions += [_about_an_id(title, True, False) for title in apart]
        if not (unit or questions):
            return result
        question = _about_an_id(unit, unit in apart, True) if unit else questions[0]
        if unit and not tables.have_rows(tables.titles, unit):
            raise InputError(question)
        missing = "keep" if spelled else self.missing
        doubted = tuple(title for title in apart if title != unit)
        changes: Any = {"missing": missing, "unit": unit or self.unit, "doubted": doubted}
        other = dataclasses.replace(self, merges_twins=bool(twins), **changes)
        again = None
        # A pool's symbols may all be gone.
        with contextlib.suppress(InputError):
            columns, passed_over = other.columns()
            again = other.result(columns, passed_over, None) if columns else None
        if again is None or not {*again.alarms} & {*result.alarms}:
            raise InputError(question)
        if unit:
            again.passed_over[unit] = f"{_IN_BURSTS}, so {again.passed_over[unit]}"
        for title in {*again.alarms} - {*result.alarms}:
            unsure: Any = {"alarm": np.False_, "status": str(Status.UNDECIDED)}
            again.columns[title] = dataclasses.replace(again.columns[title], **unsure)
        return again


def _at(side: Observed, rows: Counts) -> Observed:
    assert side.rows is not None
    counts = np.bincount(side.rows()[rows], minlength=side.values.size)
    return Observed(side.values, counts).where(counts > 0)


def _presence(side: Observed) -> Observed:
    return side._replace(values=np.where(side.gaps(), "", "(present)").astype(object))


def _about_an_id(title: str, is_apart: bool, may_be_unit: bool) -> str:
    remedy = "--ignore (ignore=) to leave it out, or --column (columns=) to test it"
    if may_be_unit:
        remedy = f"--unit (unit=) if rows that share it belong together, {remedy}"
    cause = _KEEPS_TO_A_SIDE if is_apart else _IN_BURSTS
    return f"the column {title!r:.40} is in doubt: {cause}; pass {remedy}"


def _about_gaps(title: str, spellings: tuple[str, ...]) -> str:
    ours, theirs = ("an empty cell" if is_missing(s) else repr(s) for s in spellings)
    return (
        f"the column {title!r:.40} has {ours} in the first table and {theirs} in the second; if "
        "both mean a missing value pass --missing keep (missing='keep'), and if not it has changed"
    )
