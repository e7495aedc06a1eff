"""What the test of one column in three groups or more returns."""

import dataclasses
import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from jaxbound._core.numerics import Counts, Floats
from jaxbound._core.text import (
    LONGEST_SYMBOL,
    Report,
    Table,
    exp_range,
    rounded_down,
    rounded_up,
    shortened,
    title_for_two,
)
from jaxbound._testing import report
from jaxbound._testing.independence.pairs import RowPair
from jaxbound._testing.independence.results import CHAIN, IndependenceResult
from jaxbound._testing.tables.results import InFamily

_MOST_GROUPS_LISTED, _FEWEST_PAIRS_LISTED, _LONGEST_GROUP = 8, 10, 14


@dataclasses.dataclass(frozen=True, eq=False, kw_only=True)
class GroupsResult(InFamily):
    """One column in three groups or more. Its total variation is the largest between two of them.

    It also has the fields of `InFamily`.

    Attributes:
        statistic: The observed T, as for `independence`. With a `rung`, the sum of the groups'.
        p_value: An upper bound on the column's own p-value.
        p_lower: The exact p-value is no smaller.
        log_p_value: The natural logarithm of `p_value`, which holds past float64's range.
        log_p_lower: That of `p_lower`.
        alarm: The family's verdict on this column.
        tv: The largest total variation that was seen, before rare symbols are pooled.
        method: What proved `p_value`. "chain" is another exact test than that given both margins.
        status: "ok", "wide" or "undecided".
        symbols: The names along the last axis of the next two.
        observed: The counts, with a row for each of the `groups`.
        contributions: Each symbol's part of the statistic.
        rung: In a sparse column each group is tested against the rest, by the ladder, and this is
            the best rung. Otherwise it is "".
    """

    statistic: float
    p_value: float
    p_lower: float
    log_p_value: float
    log_p_lower: float
    alarm: bool
    tv: float
    method: str
    status: str
    symbols: tuple[str, ...] = dataclasses.field(repr=False)
    observed: Counts = dataclasses.field(repr=False)
    contributions: Floats = dataclasses.field(repr=False)
    rung: str
    _distances: Floats = dataclasses.field(repr=False)
    _table: IndependenceResult = dataclasses.field(repr=False)

    _COMPUTED = ("k", "within")
    _BY_SYMBOL = ("contributions", "observed")
    _gaps = None
    _meaning = "the groups are not from one pmf"

    @property
    def k(self) -> int:
        """The number of symbols that any group has."""
        return int(self.observed.any(axis=0).sum())

    @property
    def groups(self) -> tuple[str, ...]:
        """The groups' labels, sorted."""
        return self._table.rows

    @property
    def pairs(self) -> tuple[RowPair, ...]:
        """The test of each two groups, as for `independence`, at δ over the number of columns."""
        return self._judged_table.pairs

    @functools.cached_property
    def _judged_table(self) -> IndependenceResult:
        return dataclasses.replace(self._table, alarm=self.alarm)

    def _distance(self, pair: RowPair) -> Floats:
        return self._distances[:, self.groups.index(pair.first), self.groups.index(pair.second)]

    def _entries(self) -> dict[str, Any]:
        names = "tv", "tv_lower", "tv_upper"
        pairs = [p._asdict() | dict(zip(names, self._distance(p), strict=True)) for p in self.pairs]
        return super()._entries() | {"pairs": pairs}

    def _stated(self) -> dict[str, Any]:
        sizes = {"groups": len(self.groups), "k": self.k, "n": self.observed.sum()}
        return sizes | {"delta": self.given["delta"]}

    def _findings(self, notes: Sequence[str], top: int | None) -> Report:
        statistic = f"{title_for_two(self.statistic_name)} = {self.statistic:.6g}"
        size = f"{self._size_of_change()}, for the two groups furthest apart"
        return [*self._what_moved(top), "", *notes, "", statistic, self._proved_p(), size]

    def _what_moved(self, top: int | None) -> Report:
        lines: Report = [self._shares(top)]
        if self.rung:
            test = "The column is sparse, so each group is tested against the rest, by the ladder"
            lines.append(f"{test}. Its best rung: {self.rung}")
        elif self.method == "chain":
            lines.append(CHAIN)
        return [*lines, "", *self._about_the_pairs(top)] if self.alarm else lines

    def _listed_groups(self, most: int) -> Counts:
        """Return the places of the groups that contribute most, in their own order."""
        return np.sort(np.argsort(-self._table.contributions.sum(axis=1), kind="stable")[:most])

    def _shares(self, top: int | None) -> Table:
        groups = self._listed_groups(len(self.groups) if top == 0 else _MOST_GROUPS_LISTED)
        counts, others = self.observed[groups], len(self.groups) - groups.size

        def numbers(places: Any) -> list[str]:
            shares = 100 * counts[:, places].sum(axis=1) / np.maximum(counts.sum(axis=1), 1)
            return [*(f"{x:.4g}%" for x in shares), f"{self.contributions[places].sum():.4g}", ""]

        shown, rest = report.listed_and_rest(self.order, top)
        names = [shortened(self.groups[group], _LONGEST_GROUP) for group in groups]
        more = f"({others} more groups)" if others else ""
        rows = [["symbol", *names, title_for_two(self.statistic_name), more]]
        rows += [[shortened(self.symbols[i], LONGEST_SYMBOL), *numbers([i])] for i in shown]
        if rest.size:
            rows.append([f"({rest.size} more)", *numbers(rest)])
        return Table([*rows, ["(rows)", *map(str, counts.sum(axis=1)), "", ""]])

    def _about_the_pairs(self, top: int | None) -> Report:
        most = len(self.pairs) if top == 0 else max(top or 0, _FEWEST_PAIRS_LISTED)
        rows = [["groups", "adjusted p ≤", "TV seen", "TV proved", ""]]
        for pair in self.pairs[:most]:
            names = (shortened(label, LONGEST_SYMBOL) for label in (pair.first, pair.second))
            bound = exp_range(pair.log_adjusted_p, pair.log_adjusted_p, digits=3)[1]
            seen, lower, upper = self._distance(pair)
            ends = f"{rounded_down(lower, digits=3)} to {rounded_up(upper, digits=3)}"
            mark = "DIFFER" if pair.alarm else ""
            rows.append([" and ".join(names), bound, f"{seen:.3g}", ends, mark])
        differ, every = sum(pair.alarm for pair in self.pairs), math.comb(len(self.groups), 2)
        level = self._table.given["delta"]
        found = f"{differ} of {every:,} pairs are shown to differ, by an adjusted p ≤ {level:.3g}"
        if len(self.pairs) < every:
            found += f". Only {len(self.pairs)} were tested, among the groups that contribute most"
        return [Table(rows), f"{found}. The others may differ too."]
