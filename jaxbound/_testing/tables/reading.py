"""One way to read two tables: which rows and columns are tested, and with what symbols."""

import contextlib
import dataclasses
import functools
import math
from typing import Any

import numpy as np

from jaxbound._core.errors import InputError
from jaxbound._core.numerics import Counts, Floats
from jaxbound._data import likeness, units
from jaxbound._data.column_symbols import Column, column_of
from jaxbound._data.observed import Joint, Observed
from jaxbound._execution.rows import Progress
from jaxbound._testing.tables.family import Family, with_pools
from jaxbound._testing.tables.groups import Groups
from jaxbound._testing.tables.groups_family import GroupsFamily, counts_by_group
from jaxbound._testing.tables.paired_family import PairedFamily
from jaxbound._testing.tables.pairing import paired_rows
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
    is_paired: bool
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
        return self._family(with_pools(tested, self.pool)).result(passed_over, progress)

    def splits(self, column: Column) -> list[Floats]:
        """Return the counts of the two tables, or of each of several groups beside the others."""
        if not self._groups:
            return [column.counts]
        counts = counts_by_group(column, self._groups, len(self.tables.about["groups"]))
        total = counts.sum(axis=0)
        return [np.stack([own, total - own]) for own in counts]

    def twins(self, column: Column) -> dict[str, str]:
        """Pair the symbols that may be two spellings of one."""
        if not self._groups or column.twins is None:
            return column.twins or {}
        found: dict[str, str] = {}
        for counts in self.splits(column):
            for symbol, twin in likeness.twins_across(column.symbols, *counts).items():
                if twin not in found and symbol not in found.values():
                    found[symbol] = twin
        return found

    def likeliest_unit(self) -> str | None:
        """Name any column that looks like an id. Among one row for each unit, a coarser one may."""
        joints = {}
        # Both sides of a pair have the same id, so no id keeps to a side.
        for title in () if self.is_paired else self.tables.unnamed:
            # A column that cannot be counted, such as one of lists, is no id.
            with contextlib.suppress(InputError):
                if self.unit is None or self.tables.have_rows([title], self.unit):
                    joints[title] = Joint.of(self._sides(title))
        return units.likeliest_unit(joints)

    def _family(self, columns: dict[str, Column]) -> Family:
        shared = columns, self.tables, self.delta, self.settings
        if self.is_paired:
            return PairedFamily(*shared)
        return GroupsFamily(*shared, self._groups) if self._groups else Family(*shared)

    @functools.cached_property
    def _groups(self) -> list[Counts]:
        """The group of each row that is tested, in each table, if there are more than two."""
        if not (isinstance(self.tables, Groups) and len(self.tables.labels) > 2):
            return []
        groups = self.tables.groups
        return groups if self.unit is None else [*map(np.take, groups, self._rows)]

    def _column(self, title: str) -> Column:
        sides, is_unit = self._sides(title), title == self.unit
        if is_unit:
            sides = [*map(_presence, sides)]
        column = column_of(sides, self.bins, self.missing, self.tables.are_chosen)
        if self.merges_twins and (twins := self.twins(column)):
            column = column.renamed(twins, column.symbols)._replace(note=_ONE_SYMBOL)
            if not (self.is_paired or self._groups):
                # Two tables are measured on these counts, in which the twins are still apart.
                column = column._replace(unpooled=None)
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
        if self.unit is None and not self.is_paired:
            return sides
        return [*map(Observed.at, sides, self._rows)]

    def _about_the_unit(self) -> str:
        first, second = (rows.size for rows in self._rows)
        sizes = f"{first + second:,} rows" if self._groups else f"{first:,} and {second:,} rows"
        if self.is_paired:
            sizes = f"{first:,} pairs"
        return f"it is the unit, and one row for each value leaves {sizes}"

    @functools.cached_property
    def _rows(self) -> list[Counts]:
        """The row of each unit, or of each pair, in each table."""
        if self.unit is not None and not self.tables.have_rows(self.tables.titles, self.unit):
            raise InputError("a unit needs raw rows; give columns of one length, and not tallies")
        if self.is_paired:
            return paired_rows(self.tables, self.unit, self.missing)
        assert self.unit is not None
        rows = units.one_row_each(units.units_of_rows(self.tables.sides(self.unit)))
        few, many = sorted(each.size for each in rows)
        if math.comb(few + many, min(few, 50)) * self.delta < 2 * len(self.tables.titles):
            too_few = f"the unit {self.unit!r:.40} leaves {few} and {many} rows, too few to test"
            raise InputError(f"{too_few}; to leave that column out, pass --ignore (ignore=)")
        return rows


def _presence(side: Observed) -> Observed:
    return side._replace(values=np.where(side.gaps(), "", "(present)").astype(object))
