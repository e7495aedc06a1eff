"""Test some columns of two tables as one family, with Holm's correction."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy as np

from jaxbound._core.choices import TABLE_STATISTICS
from jaxbound._core.errors import InputError
from jaxbound._core.numerics import Floats
from jaxbound._core.status import Status
from jaxbound._data.column_symbols import Column
from jaxbound._data.matching import paired
from jaxbound._data.pooling import parse_pools, pooled
from jaxbound._data.symbols import SymbolValues
from jaxbound._execution.rows import Progress, counting
from jaxbound._testing.change import Change, change_between, change_between_bins
from jaxbound._testing.holm import Adjusted, holm
from jaxbound._testing.pair import TITLES, compared
from jaxbound._testing.size import Size, size_of
from jaxbound._testing.tables.raw_tables import Tables
from jaxbound._testing.tables.results import ColumnResult, TablesResult
from jaxbound._testing.verdicts import Settings

_ALL_POOLED = "all its symbols are in one pool, so no change can be seen"
# The values choose among three intervals for a column's change, which share its risk.
_FOR_SYMBOLS, _FOR_BINS, _FOR_DATES = 0.5, 0.4, 0.1


def _sides(column: Column) -> list[SymbolValues]:
    return [
        SymbolValues(counts, column.symbols, title)
        for counts, title in zip(column.counts, TITLES, strict=True)
    ]


def size_of_column(column: Column, samples: list[Floats], risk: Floats) -> Size:
    """Measure a column's change between rows of its counts, which are independent or binned."""
    if column.binned:
        return Size(change_between_bins(samples, risk * _FOR_BINS))
    if column.is_dated:
        return Size(change_between(samples, risk * _FOR_DATES))
    if column.unpooled is None:
        return size_of(samples, risk * _FOR_SYMBOLS, is_open=True)
    return unmeasured(samples)


def unmeasured(samples: list[Floats]) -> Size:
    """Give the total variation that was seen, and bound it only by 0 and 1."""
    seen = change_between(samples, np.ones(len(samples[0]))).tv
    return Size(Change(seen, np.zeros_like(seen), np.ones_like(seen)))


def with_pools(tested: dict[str, Column], pool: Any) -> dict[str, Column]:
    """Merge each pool in the columns that have some of its symbols."""
    if pool is None:
        return tested
    parse_pools(pool)
    if isinstance(pool, str):
        pool = [pool]
    rejoined: Any = dict if isinstance(pool, Mapping) else list
    its_pools: dict[str, list[Any]] = {title: [] for title in tested if not tested[title].binned}
    for given in pool.items() if isinstance(pool, Mapping) else pool:
        (parsed,) = parse_pools(rejoined([given]))
        # A pool of the rest has no members, and is refused as it is for two samples.
        members = getattr(parsed, "members", bool)
        if not (titles := [title for title in its_pools if members(_sides(tested[title])[0])]):
            raise InputError(f"no column without bins has a symbol of the pool {parsed.name!r}")
        for title in titles:
            its_pools[title].append(given)
    for title, pools in its_pools.items():
        if pools:
            column, given = tested[title], rejoined(pools)
            one, other = _sides(column)
            symbols = pooled(one, other, given, paired)[0].symbols or ()
            merged: Any = parse_pools(given)
            names = {symbol: each.name for each in merged for symbol in each.members(one)}
            note = column.note if symbols[1:] else _ALL_POOLED
            tested[title] = column.renamed(names, symbols)._replace(note=note)
    return tested


@dataclasses.dataclass
class Family:
    """The columns that are tested, out of m that share δ."""

    columns: dict[str, Column]
    tables: Tables
    delta: float
    settings: Settings

    @property
    def m(self) -> int:
        return len(self.tables.titles)

    def result(self, passed_over: dict[str, str], progress: Progress | None) -> TablesResult:
        found = self._refined(progress)
        upper, lower = self._adjusted(found)
        columns = {
            title: self._judged(title, each, *(end[i] for end in (*upper, *lower)))
            for i, (title, each) in enumerate(found.items())
        }
        statuses = {each.status for each in columns.values()}
        alarm = any(each.alarm for each in columns.values())
        if Status.UNDECIDED in statuses and not alarm:
            status = Status.UNDECIDED
        else:
            status = Status.WIDE if statuses & {Status.WIDE, Status.UNDECIDED} else Status.OK
        return TablesResult(
            p_value=upper.p.min(),
            p_lower=lower.p.min(),
            log_p_value=upper.log_p.min(),
            log_p_lower=lower.log_p.min(),
            alarm=alarm,
            m=self.m,
            status=str(status),
            columns=columns,
            passed_over=passed_over,
            given=self.settings.given(self.delta, **self.tables.about),
        )

    def _refined(self, progress: Progress | None) -> dict[str, Any]:
        """Test each column, and again if its bracket holds the threshold at which Holm stops."""
        advance, found, left = counting(progress, len(self.columns)), {}, self.m
        for title in self.columns:
            found[title] = self._tested(title, self.delta / left)
            advance(1)
        while 0 < self._not_rejected(found) < left:
            left = self._not_rejected(found)
            for title, each in found.items():
                if each.p_lower <= self.delta / left < each.p_value:
                    again = self._tested(title, self.delta / left)
                    found[title] = again if again.p_value <= each.p_value else each
        return found

    def _not_rejected(self, found: dict[str, Any]) -> int:
        upper, _ = self._adjusted(found)
        return self.m - int(np.sum(upper.p <= self.delta))

    def _tested(self, title: str, threshold: float) -> Any:
        column, risk = self.columns[title], np.array([self.delta / self.m])
        if column.unpooled is None or column.is_dated:
            size = size_of_column(column, [*column.counts[:, None]], risk)
        else:
            # The data chose this column's symbols, so they get no intervals of their own.
            values = [*column.unpooled[:, None]]
            size = Size(size_of(values, risk * _FOR_SYMBOLS, is_open=True).change)
        one, other = _sides(column)
        own = compared(one, other, np.array(threshold), self.settings, size=size)
        return self._result(ColumnResult, column, **vars(own))

    def _result(self, kind: type, column: Column, **fields: Any) -> Any:
        """Return a column's result as it would be in a family of one."""
        fields["given"] = self.settings.given(self.delta, matched="name", **self.tables.about)
        return kind(
            **fields,
            adjusted_p=fields["p_value"],
            adjusted_p_lower=fields["p_lower"],
            log_adjusted_p=fields["log_p_value"],
            log_adjusted_p_lower=fields["log_p_lower"],
            binned=column.binned,
            apart=column.is_apart,
            note=column.note,
        )

    def _check_statistic(self, what: str) -> None:
        known = [name for name in (*TABLE_STATISTICS, "ladder") if name != "trend"]
        if self.settings.statistic not in (None, *known):
            asked = self.settings.statistic
            raise InputError(f"for {what}, the statistic is one of {', '.join(known)}, not {asked}")

    def _adjusted(self, found: dict[str, Any]) -> tuple[Adjusted, Adjusted]:
        ends = [(c.p_value, c.log_p_value, c.p_lower, c.log_p_lower) for c in found.values()]
        upper, log_upper, lower, log_lower = np.transpose(ends)
        return holm(upper, log_upper, self.m, True), holm(lower, log_lower, self.m, False)

    def _judged(self, title: str, own: Any, *ends: float) -> Any:
        upper, log_upper, lower, log_lower = ends
        status, is_large = own.status, self.settings.is_large(own.tv_lower)
        # A wide bracket that holds δ is one whose p-value is estimated to be well above it.
        if lower <= self.delta < upper and is_large and status != Status.WIDE:
            status = Status.UNDECIDED
        elif status == Status.UNDECIDED:
            is_wide = own.p_lower < own.p_value * (1 - self.settings.tolerance)
            status = Status.WIDE if is_wide else Status.OK
        is_all_pooled = own.k == 1 < len(self.columns[title].symbols)
        return dataclasses.replace(
            own,
            alarm=(upper <= self.delta) & is_large,
            status=str(status),
            adjusted_p=upper,
            adjusted_p_lower=lower,
            log_adjusted_p=log_upper,
            log_adjusted_p_lower=log_lower,
            note=_ALL_POOLED if is_all_pooled else own.note,
        )
