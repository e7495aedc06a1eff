"""Test some columns of two tables as one family, with Holm's correction."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy as np

from jaxbound._core.errors import InputError
from jaxbound._core.numerics import Floats
from jaxbound._core.status import Status
from jaxbound._data.column_symbols import Column
from jaxbound._data.matching import paired
from jaxbound._data.pooling import parse_pools, pooled
from jaxbound._data.symbols import SymbolValues
from jaxbound._execution.rows import Progress, counting
from jaxbound._testing.change import change_between, change_between_bins
from jaxbound._testing.pair import TITLES, compared
from jaxbound._testing.results import CompareResult
from jaxbound._testing.size import Size, size_of
from jaxbound._testing.tables.holm import Adjusted, holm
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


def _size_of(column: Column, risk: Floats) -> Size:
    samples = [*column.counts[:, None]]
    if column.binned:
        return Size(change_between_bins(samples, risk * _FOR_BINS))
    if column.is_dated:
        return Size(change_between(samples, risk * _FOR_DATES))
    if column.unpooled is None:
        return size_of(samples, risk * _FOR_SYMBOLS, is_open=True)
    # The data chose this column's symbols, so they get no intervals of their own.
    return Size(size_of([*column.unpooled[:, None]], risk * _FOR_SYMBOLS, is_open=True).change)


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
    m: int
    delta: float
    settings: Settings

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
            given=self.settings.given(self.delta),
        )

    def _refined(self, progress: Progress | None) -> dict[str, CompareResult]:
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

    def _not_rejected(self, found: dict[str, CompareResult]) -> int:
        upper, _ = self._adjusted(found)
        return self.m - int(np.sum(upper.p <= self.delta))

    def _tested(self, title: str, threshold: float) -> CompareResult:
        column = self.columns[title]
        size = _size_of(column, np.array([self.delta / self.m]))
        one, other = _sides(column)
        return compared(one, other, np.array(threshold), self.settings, size=size)

    def _adjusted(self, found: dict[str, CompareResult]) -> tuple[Adjusted, Adjusted]:
        ends = [(c.p_value, c.log_p_value, c.p_lower, c.log_p_lower) for c in found.values()]
        upper, log_upper, lower, log_lower = np.transpose(ends)
        return holm(upper, log_upper, self.m, True), holm(lower, log_lower, self.m, False)

    def _judged(self, title: str, own: CompareResult, *ends: float) -> ColumnResult:
        upper, log_upper, lower, log_lower = ends
        status, is_large = own.status, self.settings.is_large(own.tv_lower)
        # A wide bracket that holds δ is one whose p-value is estimated to be well above it.
        if lower <= self.delta < upper and is_large and status != Status.WIDE:
            status = Status.UNDECIDED
        elif status == Status.UNDECIDED:
            is_wide = own.p_lower < own.p_value * (1 - self.settings.tolerance)
            status = Status.WIDE if is_wide else Status.OK
        alarm = (upper <= self.delta) & is_large
        fields: Any = vars(own) | {"alarm": alarm, "status": str(status)}
        fields["given"] = self.settings.given(self.delta, matched=own.matched)
        column = self.columns[title]
        return ColumnResult(
            **fields,
            adjusted_p=upper,
            adjusted_p_lower=lower,
            log_adjusted_p=log_upper,
            log_adjusted_p_lower=log_lower,
            binned=column.binned,
            apart=column.is_apart,
            note=_ALL_POOLED if own.k == 1 < len(column.symbols) else column.note,
        )
