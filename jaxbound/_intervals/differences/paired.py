"""The change in each share between two looks at the same items, from the items that moved.

A symbol *gains* the items that move to it, and *loses* those that leave it. docs/proofs/paired.md
has the proofs.
"""

import numpy as np

from jaxbound._core.numerics import Counts, Floats, binomial, margins
from jaxbound._execution.rows import distinct_rows
from jaxbound._intervals.differences.ranks import ONE_END_SHARE, Pieces, Ranges, largest_rises
from jaxbound._intervals.differences.shares import COMMON_SHARE, largest_if_rare

# The parts of δ: for the symbols' intervals, and for three upper bounds on the total variation.
_FOR_SYMBOLS, _FOR_SETS, _FOR_MOMENT, _FOR_MOVED = 0.77, 0.2, 0.02, 0.01
# Every set is tried if no more symbols than these have moved.
_MOST_IN_SETS = 8
# Among many problems the intervals are wide, and coarser pieces cost them little.
_PIECES, _FEWER_PIECES, _MANY = 64, 16, 300


def paired_changes(
    counts: Counts, moves: Counts, times: Counts, delta: float
) -> tuple[Floats, float, float]:
    """Return the ends of each share's change, of shape (2, k), and those of the total variation.

    All of them hold together, whatever other symbols are possible.

    Args:
        counts: Before and after, of shape (2, k).
        moves: The symbols that some items left, above those that they reached.
        times: How many items made each move.
        delta: The risk.
    """
    n, k = int(counts[0].sum()), counts.shape[1]
    losses, gains = (np.bincount(symbols, times, k) for symbols in moves)
    risk, sizes = delta * _FOR_SYMBOLS, np.full((2, k), float(n))
    down, up = np.maximum(
        [
            largest_changes(*pair, n, risk * COMMON_SHARE / (2 * k))
            for pair in ((losses, gains), (gains, losses))
        ],
        largest_if_rare(counts.astype(float), sizes, np.full(k, risk), paired=True),
    )
    least = max(np.maximum(-down, 0).sum(), np.maximum(-up, 0).sum())
    most = _by_the_moment(np.maximum(gains - losses, 0).sum(), times.sum(), n, delta)
    if (moved := np.unique(moves)).size <= _MOST_IN_SETS:
        most = min(most, _of_any_set(np.searchsorted(moved, moves), times, n, delta * _FOR_SETS))
    return np.array([-down, up]), least * (1 - margins.TESTED_SUM_MARGIN), most


def largest_changes(gains: np.ndarray, losses: np.ndarray, n: int, risk: float) -> Floats:
    """Bound the chance of a gain less that of a loss from above, each with this risk."""
    first, kind = distinct_rows(np.column_stack([gains, losses]).astype(float))
    gains, losses = gains[first] * 1.0, losses[first] * 1.0
    # The other end has other boxes, so this one pays for all four sides.
    sizes, risks = np.full(first.size, float(n)), np.full(first.size, risk / ONE_END_SHARE)
    pieces = _PIECES if first.size <= _MANY else _FEWER_PIECES
    # Given the gains, the other items that stay are binomial.
    others = np.maximum(n - gains, 1)
    rise = largest_rises(gains, sizes, others - losses, others, risks, pieces, _of_the_change)
    return np.minimum((gains - losses) / n + rise + margins.SHARE_MARGIN, 1)[kind]


def _of_the_change(gain: Pieces, stay: Pieces, z: Floats) -> Ranges:
    """The change rises by (2 − r) times the rise in g, and (1 − ĝ) times that in r."""
    rest, rounding = 1 - gain.seen, 8 * margins.ROUNDOFF
    low, high = 2 - stay.seen - stay.top, 2 - stay.seen - stay.bottom
    # The second score's weight is for 1 − g of the items, and its count is of 1 − ĝ.
    least, most = np.maximum(rest - gain.top - rounding, 0), rest - gain.bottom + rounding
    corners = [
        rest * rise + np.sqrt(rest * share) * (stay.slack - rise)
        for rise in (stay.bottom, stay.top)
        for share in (least, most)
    ]
    deviation = np.sqrt(high**2 * gain.variance + most * rest * stay.variance)
    reach = z * deviation + np.maximum(low * gain.slack, high * gain.slack) + np.max(corners, 0)
    bottom, top = high * gain.bottom + rest * stay.bottom, low * gain.top + rest * stay.top
    return bottom, reach + margins.SHARE_MARGIN, top


def _of_any_set(moves: Counts, times: Counts, n: int, risk: float) -> float:
    """The total variation is the change of one fixed set, which has one of these counts."""
    sets = np.arange(2 ** (moves.max(initial=-1) + 1))[:, None]
    was_in, is_in = (sets >> symbols & 1 for symbols in moves)
    gains, losses = (is_in > was_in) @ times, (is_in < was_in) @ times
    return float(largest_changes(gains, losses, n, risk).max())


def _by_the_moment(net_gains: float, moved: float, n: int, delta: float) -> float:
    """Chernoff's bound for that set. No more of the items change its share than move at all."""
    stayed = np.array([[n - moved], [n], [delta * _FOR_MOVED]], float)
    moving, nats = float(binomial.least_share(*stayed)[1][0]), -np.log(delta * _FOR_MOMENT) / n
    tilt = min(np.sqrt(2 * nats / moving), 2.0)
    most = (tilt * net_gains / n + 2 * moving * np.sinh(tilt / 2) ** 2 + nats) / np.sinh(tilt)
    return float(min(most * (1 + margins.SHARE_MARGIN), moving))
