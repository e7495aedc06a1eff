"""The columns of three groups or more. docs/guides/tables.md has the proofs."""

import dataclasses
import math

import numpy as np

from jaxbound._core.choices import plain_statistic
from jaxbound._core.numerics import Counts, Floats
from jaxbound._data.column_symbols import Column
from jaxbound._data.crosstab import Crosstab, Order
from jaxbound._data.pooling import with_rare_pooled
from jaxbound._data.symbols import SymbolValues
from jaxbound._execution.rows import Fields
from jaxbound._testing.change import Change
from jaxbound._testing.holm import least_of
from jaxbound._testing.independence.pairs import labelled_test
from jaxbound._testing.independence.results import IndependenceResult
from jaxbound._testing.ladder import rungs_of
from jaxbound._testing.pair import TITLES, compared
from jaxbound._testing.size import Size
from jaxbound._testing.tables.family import Family, size_of_column
from jaxbound._testing.tables.groups_result import GroupsResult

# Single symbols narrow the intervals of only so many pairs, since each takes milliseconds.
_MOST_NARROWED = 45


def counts_by_group(column: Column, groups: list[Counts], size: int) -> Floats:
    """Count a column's symbols in each of so many groups, given that of each row of each table."""
    group, place, k = np.concatenate(groups), np.concatenate(column.rows()), len(column.symbols)
    cells = (group * k + place)[place >= 0]
    return np.bincount(cells, minlength=size * k).reshape(size, k).astype(float)


@dataclasses.dataclass
class GroupsFamily(Family):
    """Tests whether each column is independent of the rows' `groups`."""

    groups: list[Counts]

    def _tested(self, title: str, threshold: float) -> GroupsResult:
        self._check_statistic("three groups or more")
        column, labels = self.columns[title], tuple(self.tables.about["groups"])
        counts, symbols = counts_by_group(column, self.groups, len(labels)), column.symbols
        distances, sizes = self._distances(column, counts), counts.sum(axis=1)
        if self.settings.pool_rare:
            expected = counts.sum(axis=0, keepdims=True) * sizes[sizes > 0].min() / sizes.sum()
            symbols, rows = with_rare_pooled(
                symbols, expected, self.settings.pool_rare, *counts[:, None]
            )
            counts = np.vstack(rows)
        table = Crosstab(counts.astype(np.int64)[None], (), labels, symbols, Order.ACCIDENT)
        statistic = self.settings.statistic
        if rungs_of(counts.sum(axis=0), float(np.median(sizes)), statistic):
            fields = self._each_against_the_rest(counts, symbols, threshold)
        else:
            settings = self.settings._replace(statistic=plain_statistic(statistic))
            fields = labelled_test(table, threshold, settings, "two-sided")
        rung, cells = fields.pop("rung", ""), fields.pop("contributions").reshape(counts.shape)
        given = self.settings.given(self.delta / self.m, alternative="two-sided")
        largest = Change(*np.fmax.reduce(distances.reshape(3, -1), axis=1)[:, None])
        return self._result(
            GroupsResult,
            column,
            **fields,
            tv=largest.tv[0],
            symbols=tuple(map(str, symbols)),
            observed=table.counts[0],
            contributions=cells.sum(axis=0),
            rung=rung,
            _size=Size(largest),
            _distances=distances,
            _table=IndependenceResult(
                **fields, contributions=cells, _table=table, _settings=self.settings, given=given
            ),
        )

    def _distances(self, column: Column, counts: Floats) -> Floats:
        """Return the total variation of each group from each later one, and its two ends."""
        size, pairs = len(counts), math.comb(len(counts), 2)
        distances = np.full((3, size, size), np.nan)
        for first in range(size - 1):
            later = counts[first + 1 :]
            risks = np.full(len(later), self.delta / (self.m * pairs))
            found = size_of_column(column, [counts[[first] * len(later)], later], risks)
            distances[:, first, first + 1 :] = (
                found.rough if pairs > _MOST_NARROWED else found.change
            )
        return distances

    def _each_against_the_rest(
        self, counts: Floats, symbols: tuple[str, ...], threshold: float
    ) -> Fields:
        """Only the test of two samples has a ladder."""
        size, rest = len(counts), counts.sum(axis=0) - counts
        one, other = map(SymbolValues, (counts, rest), [symbols] * 2, TITLES)
        settings = self.settings._replace(min_tv=None, max_tv=None, pool_rare=0.0)
        each = compared(one, other, np.array(threshold / size), settings)
        fields, best = least_of(vars(each))
        return fields | {
            "statistic": each.statistic.sum(),
            "alarm": fields["p_value"] <= threshold,
            "contributions": each.contributions,
            "rung": each.rung[best] or "symbols",
        }
