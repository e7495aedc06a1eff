"""The columns of two tables that hold the same items. docs/proofs/paired.md has the proofs."""

import numpy as np

from jaxbound._core.choices import plain_statistic
from jaxbound._core.errors import InputError
from jaxbound._core.numerics import Counts
from jaxbound._data.column_symbols import Column
from jaxbound._execution.rows import Fields
from jaxbound._intervals.differences.paired import paired_changes
from jaxbound._testing.change import Change, change_between_bins
from jaxbound._testing.contingency.tested import symmetry_test
from jaxbound._testing.fit import goodness_of_fit
from jaxbound._testing.holm import least_of
from jaxbound._testing.size import Size
from jaxbound._testing.tables.family import Family, unmeasured
from jaxbound._testing.tables.paired_result import PairedGaps, PairedResult

# The values choose between two intervals for a column's change, which share its risk.
_FOR_SYMBOLS, _FOR_BINS = 0.9, 0.1
# Fewer moves than these, all one way, have a p-value above 0.05.
_FEWEST_TO_SHOW = 6
_RUNGS = "moves", "each symbol against the rest"


class PairedFamily(Family):
    """Tests each column for symmetry: that every move is as likely as the move back."""

    def _tested(self, title: str, threshold: float) -> PairedResult:
        self._check_statistic("pairs")
        if self.settings.pool_rare:
            raise InputError(
                "pairs have no --pool-rare (pool_rare=); name a pool by --pool (pool=)"
            )
        column, k = self.columns[title], len(self.columns[title].symbols)
        rows = np.array(column.rows())
        before, after = rows = rows[:, (rows >= 0).all(axis=0)]
        if not before.size:
            raise InputError(f"no item has a value of {title!r:.40} on both sides")
        counts = np.array([np.bincount(side, minlength=k) for side in rows])
        moves, times = _moves(before, after, k)
        fields = self._of_symmetry(moves, times, counts, threshold)
        parts = fields.pop("contributions")
        size, gaps = self._measured(column, counts, np.hstack([moves, moves[::-1]]), times.ravel())
        return self._result(
            PairedResult,
            column,
            **fields,
            tv=size.rough.tv[0],
            n_a=before.size,
            n_b=after.size,
            symbols=tuple(map(str, column.symbols)),
            a=counts[0],
            b=counts[1],
            contributions=np.bincount(moves.ravel(), np.tile(parts, 2) / 2, k),
            _measured=column.symbols,
            _size=size,
            _paired_gaps=gaps,
            _moves=(moves, times, parts),
        )

    def _of_symmetry(
        self, moves: Counts, times: Counts, counts: Counts, threshold: float
    ) -> Fields:
        """A move that one item made is as likely either way, so it shows only beside others.

        Where a symbol has several, each symbol's gains are tested against its losses as well.
        """
        statistic, totals = self.settings.statistic, times.sum(axis=0)
        settings = self.settings._replace(statistic=plain_statistic(statistic))
        lone_moves = np.bincount(moves[:, totals == 1].ravel()).max(initial=0)
        if statistic not in (None, "ladder") or lone_moves < _FEWEST_TO_SHOW:
            return symmetry_test(times, threshold, settings) | {"rung": ""}
        net = counts[1] - counts[0]
        moved = np.bincount(moves.ravel(), np.tile(totals, 2), net.size)
        busy = np.column_stack([moved + net, moved - net])[moved >= _FEWEST_TO_SHOW] / 2
        risk = threshold / 2
        each = goodness_of_fit(busy, [0.5, 0.5], risk / len(busy), tolerance=settings.tolerance)
        whole, by_symbol = symmetry_test(times, risk, settings), least_of(vars(each))[0]
        fields, best = least_of({name: [whole[name], by_symbol[name]] for name in by_symbol})
        return whole | fields | {"rung": _RUNGS[best]}

    def _measured(
        self, column: Column, counts: Counts, moves: Counts, times: Counts
    ) -> tuple[Size, PairedGaps | None]:
        risk, (before, after) = np.array([self.delta / self.m]), counts[:, None].astype(float)
        if column.binned:
            return Size(change_between_bins([before, after], risk * _FOR_BINS)), None
        if column.unpooled is not None:
            return unmeasured([before, after]), None
        ends, lower, upper = paired_changes(counts, moves, times, risk[0] * _FOR_SYMBOLS)
        seen = np.abs(after - before).sum() / (2 * before.sum())
        change = Change(*np.array([[seen], [lower], [upper]]))
        return Size(change), PairedGaps(before, after, risk * _FOR_SYMBOLS, ends)


def _moves(before: Counts, after: Counts, k: int) -> tuple[Counts, Counts]:
    """Return the symbols i < j that traded items, and n_ij and n_ji. Both have the shape (2, m)."""
    before, after = before[before != after], after[before != after]
    low, high = np.minimum(before, after), np.maximum(before, after)
    trades, trade = np.unique(low * k + high, return_inverse=True)
    times = np.bincount(trade + trades.size * (before > after), minlength=2 * trades.size)
    return np.array(np.divmod(trades, k)), times.reshape(2, -1)
