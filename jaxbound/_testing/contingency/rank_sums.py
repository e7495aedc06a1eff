"""The law of a trend's sum of scores, listed column by column. It suits a row with few draws."""

import numpy as np

from jaxbound._bracket.bounds import Work
from jaxbound._core.numerics import Counts, Floats, margins
from jaxbound._core.numerics.blocks import with_ranges
from jaxbound._testing.contingency import terms

# In units of work: a column, and one of its counts from one atom.
_COLUMN_COST, _BRANCH_COST = 2e4, 30.0
_MOST_BRANCHES = 2**22


def law(strata: Counts, scores: Counts, work: Work) -> tuple[Counts, Floats, float] | None:
    """Return each value of W, its log probability, and their error, if the work allows."""
    sizes = strata.sum(axis=1)
    may_overflow = np.sum(sizes * np.abs(scores, dtype=float)) >= 2.0**62
    if may_overflow or not work.spend(_COLUMN_COST * np.count_nonzero(sizes)):
        return None
    sums, logs, depth, steps = np.zeros(1, np.int64), np.zeros(1), 0.0, 0
    for rows, columns, own in zip(strata.sum(axis=2), sizes, scores, strict=True):
        left, later = np.full(sums.size, rows[0]), rows.sum()
        means = terms.expected(rows, columns)
        logs = logs + terms.log_normaliser(rows, columns)
        for j in np.argsort(columns)[np.count_nonzero(columns == 0) :]:
            later -= columns[j]
            lo = np.maximum(left - later, 0)
            branches = np.minimum(left, columns[j]) - lo + 1
            size = branches.sum(dtype=float)
            if size > _MOST_BRANCHES or not work.spend(_BRANCH_COST * size):
                return None
            at, count, _, _ = with_ranges(lo, branches)
            distinct, which = np.unique(count, return_inverse=True)
            masses = terms.log_mass(np.array([distinct, columns[j] - distinct]).T, means[:, j])
            left, sums = left[at] - count, sums[at] + count * own[j]
            order = np.lexsort((sums, left))
            left, sums, logs = left[order], sums[order], (logs[at] + masses.sum(1)[which])[order]
            starts = np.flatnonzero(np.append(1, np.diff(left) | np.diff(sums)))
            left, sums, logs = left[starts], sums[starts], np.logaddexp.reduceat(logs, starts)
            depth, steps = depth - masses.sum(axis=1).min(), steps + at.size + 4
    summing = 8 * margins.ROUNDOFF * steps * (depth + 20 * strata.size)
    return sums, logs, 2 * terms.rounding(depth, strata.size, int(sizes.sum())) + summing
