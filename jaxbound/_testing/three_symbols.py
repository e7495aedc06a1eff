"""The p-values of rows with three possible symbols and large counts, each one exact sum, in NumPy.

An outcome is the counts of the two rarer symbols. docs/proofs/batches.md has the proof.
"""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from jaxbound._core.laws.cells import Cells, family_and_order
from jaxbound._core.laws.divergences import KL
from jaxbound._core.numerics import Floats, margins
from jaxbound._core.numerics.deviance import LARGEST_TERM
from jaxbound._core.numerics.log_space import log_add_up, log_down, log_sum

# With fewer outcomes the search enumerates as quickly, and compares near ties exactly.
FEWEST_DRAWS, _FEWEST_OUTCOMES = 512, 2**15
_MOST_OUTCOMES, _OUTCOMES_AT_ONCE = 2**26, 2**16
# The windows end so many nats past the observed Σφ. Past the last, masses could underflow.
_SPARE_LEVEL, _DEEPEST = 14.0, 200.0


def brackets(
    counts: Floats, weights: Floats, samples: int, statistic: str, tolerance: float
) -> tuple[Floats, Floats]:
    """Bound ln p from below and above. Of the near ties, the lower end counts the observed one."""
    order = np.argsort(weights, axis=1)[:, -3:]
    counts, weights = (np.take_along_axis(each, order, axis=1) for each in (counts, weights))
    cells = Cells.of(counts.sum(axis=1), weights, samples)
    found = [_of_row(cells.indexed(row), seen, statistic) for row, seen in enumerate(counts)]
    lower, upper = np.transpose(found)
    return lower, upper


def _of_row(cells: Cells, seen: Floats, statistic: str) -> tuple[float, float]:
    family, order = family_and_order(statistic)
    value = cells.term(family, order, seen).sum()
    level = float(cells.term(KL, 1.0, seen).sum()) + _SPARE_LEVEL
    variance = cells.mean * (1 if cells.size is None else 1 - cells.n / cells.total)
    reach = np.sqrt(2 * level * variance) + level / 2
    lo, hi = np.maximum(np.floor(cells.mean - reach), 0), np.minimum(cells.mean + reach, cells.most)
    first, second = (hi - lo + 1).astype(np.int64).tolist()[:2]
    # A term that was cut has no known rank.
    is_too_far = level > _DEEPEST or value > LARGEST_TERM / 2
    if is_too_far or not _FEWEST_OUTCOMES <= first * second <= _MOST_OUTCOMES:
        return -math.inf, 0.0
    outside = np.array([lo - 1, lo + np.array([first, second, 0])])
    is_possible = (outside >= 0) & (outside <= cells.most)
    log_outside = log_sum(-cells.term(KL, 1.0, outside)[:, :2][is_possible[:, :2]])

    # The third symbol's count falls as either of the others rises.
    steps = np.arange(first + second - 1.0)[:, None]
    count = np.hstack([lo[:2] + steps, cells.n - lo[:2].sum() - steps])
    terms, logs = cells.term(family, order, count).T.copy(), cells.log_mass(count).T.copy()
    doubt = 3 * float(cells.rounding(family, order, value))
    masses = np.exp(logs)
    third_term, third_mass = (sliding_window_view(each[2], second) for each in (terms, masses))
    sums, size = np.zeros(2), max(_OUTCOMES_AT_ONCE // second, 1)
    for start in range(0, first, size):
        some = slice(start, min(start + size, first))
        gap = terms[1, :second] + third_term[some] + (terms[0, some, None] - value)
        mass = masses[1, :second] * third_mass[some]
        sums += [masses[0, some] @ np.vecdot(mass, gap > side * doubt) for side in (1, -1)]

    own = math.exp(cells.log_mass(seen).sum())
    error = 4 * float(cells.log_mass_error(750.0)[0]) + margins.TIES_MARGIN
    lower, upper = sums[0] + own - margins.UNDERFLOW_MARGIN, sums[1] + margins.UNDERFLOW_MARGIN
    normaliser = float(cells.log_normaliser())
    log_lower = log_down(math.log(lower) + normaliser - error) if lower > 0 else -math.inf
    return log_lower, min(log_add_up(math.log(upper) + normaliser, log_outside) + error, 0.0)
