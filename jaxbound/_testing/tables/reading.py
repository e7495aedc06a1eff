"""One way to read two tables: which rows and columns are tested, and with what symbols."""

import contextlib
import dataclasses
import functools
import math
from typing import Any

import numpy as np

from jaxbound._core.errors import InputError
from jaxbound._core.numerics import Counts
from jaxbound._data import units
from jaxbound._data.column_symbols import Column, column_of
from jaxbound._data.observed import Joint, Observed
from jaxbound._execution.rows import Progress
from jaxbound._testing.tables.family import Family, with_pools
from jaxbound._testing.tables.raw_tables import Tables
from jaxbound._testing.tables.results import TablesResult
from jaxbound._testing.verdicts import Settings

KEEPS_TO_A_SIDE = "its values keep to one table or the other, as an id's or a period's would"
_ONE_SYMBOL = "symbols that differ only in spelling are taken for one"


@dataclasses.dataclass(frozen=True)
class Reading:
    """The `doubted` columns stay in the family, untested."""

    tables: Tables
    bins: int | None
    missing: str | None
    unit: str | None
    pool: Any
    delta: float
    settings: Settings
    doubted: tuple[str, ...] = ()
    merges_twins: bool = False

    @functools.cached_property
    def columns(self) -> dict[str, Column]:
        """Every column of the family, whether or not it has symbols to test."""
        titles = (title for title in self.tables.titles if title not in self.doubted)
        return {title: self._column(title) for title in titles}

    def result(self, progress: Progress | None = None) -> TablesResult:
        passed_over = dict.fromkeys(self.tables.new, "only the second table has it")
        passed_over |= dict.fromkeys(self.doubted, KEEPS_TO_A_SIDE)
        if self.unit is not None:
            passed_over[self.unit] = self._about_the_unit()
        passed_over |= {t: c.passed_over for t, c in self.columns.items() if c.passed_over}
        tested = {title: column for title, column in self.columns.items() if column.symbols}
        if not tested:
            reasons = ", ".join(f"{t!r:.40} ({passed_over[t]})" for t in self.tables.titles[:5])
            remedy = "to test one all the same, name it (--column, columns=)"
            raise InputError(f"every shared column was passed over: {reasons}; {remedy}")
        m = len(self.tables.titles)
        family = Family(with_pools(tested, self.pool), m, self.delta, self.settings)
        return family.result(passed_over, progress)

    def likeliest_unit(self) -> str | None:
        """Name any column that looks like an id. Among one row for each unit, a coarser one may."""
        joints = {}
        for title in self.tables.unnamed:
            # A column that cannot be counted, such as one of lists, is no id.
            with contextlib.suppress(InputError):
                if self.unit is None or self.tables.have_rows([title], self.unit):
                    joints[title] = Joint.of(self._sides(title))
        return units.likeliest_unit(joints)

    def _column(self, title: str) -> Column:
        sides, is_unit = self._sides(title), title == self.unit
        if is_unit:
            sides = [*map(_presence, sides)]
        column = column_of(sides, self.bins, self.missing, self.tables.are_chosen)
        if self.merges_twins and column.twins:
            column = column.renamed(column.twins, column.symbols)
            column = column._replace(unpooled=None, note=_ONE_SYMBOL)
        if is_unit:
            has_gaps = len(column.symbols) > 1
            column = (column if has_gaps else Column())._replace(passed_over=self._about_the_unit())
        if self.tables.are_chosen and not column.symbols:
            why = column.passed_over or "it is empty"
            raise InputError(f"the column {title!r} cannot be tested: {why}")
        if title not in self.tables.second:
            return column._replace(note="the second table has lost it")
        if column.passed_over:
            return column._replace(note="only its missing values are tested")
        return column

    def _sides(self, title: str) -> list[Observed]:
        sides = self.tables.sides(title)
        return sides if self.unit is None else [*map(Observed.at, sides, self._rows)]

    def _about_the_unit(self) -> str:
        sizes = f"{self._rows[0].size:,} and {self._rows[1].size:,} rows"
        return f"it is the unit, and one row for each value leaves {sizes}"

    @functools.cached_property
    def _rows(self) -> list[Counts]:
        """The row of each unit, in each table."""
        assert self.unit is not None
        if not self.tables.have_rows(self.tables.titles, self.unit):
            raise InputError("a unit needs raw rows; give columns of one length, and not tallies")
        rows = units.one_row_each(self.tables.sides(self.unit))
        few, many = sorted(each.size for each in rows)
        if math.comb(few + many, min(few, 50)) * self.delta < 2 * len(self.tables.titles):
            too_few = f"the unit {self.unit!r:.40} leaves {few} and {many} rows, too few to test"
            raise InputError(f"{too_few}; to leave that column out, pass --ignore (ignore=)")
        return rows


def _presence(side: Observed) -> Observed:
    return side._replace(values=np.where(side.gaps(), "", "(present)").astype(object))
