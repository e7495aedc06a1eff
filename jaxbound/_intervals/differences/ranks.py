"""An interval for q − p from two binomial counts, by the normal scores of their ranks.

A *rise* is how far a true share lies above the share that was seen. docs/proofs/differences.md has
the proofs.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import special

from jaxbound._core.numerics import Floats, binomial, margins
from jaxbound._core.numerics.blocks import in_blocks
from jaxbound._core.numerics.deviance import log_r
from jaxbound._execution.rows import distinct_rows

# The part of the risk for each of the box's four sides.
SIDE_SHARE = 1 / 200
ONE_END_SHARE = 0.5 + 2 * SIDE_SHARE
# A side is cut into pieces, and the tail is summed in so many steps on each.
_STEPS = 12
# On each two pieces: the least rise, the most that the scores allow, and the most.
Ranges = tuple[Floats, Floats, Floats]


class Pieces(NamedTuple):
    """Ranges of one sample's rise, of shape (problems, pieces).

    Attributes:
        variance: The most that the variance of the seen share is on the piece.
        slack: The most that the rise exceeds the deviation times the rank's normal score.
        seen: The share that was seen, of shape (problems, 1).
    """

    bottom: Floats
    top: Floats
    variance: Floats
    slack: Floats
    seen: Floats


def difference_ends(
    x: Floats, n: Floats, y: Floats, m: Floats, risk: Floats, pieces: int
) -> tuple[Floats, Floats]:
    """Bound q − p from x of n and y of m draws. The arguments are vectors, and n and m positive."""
    # The rarer outcome keeps more digits, and a table then shares its work with its mirror image.
    is_common = 2 * (x + y) > n + m
    problems = np.column_stack(
        [np.where(is_common, n - x, x), n, np.where(is_common, m - y, y), m, risk]
    )
    first, kind = distinct_rows(problems)
    x, n, y, m, risk = problems[first].T
    # The lower end is the upper one with the samples swapped, and a fall in p is a rise in 1 − p.
    both_ends = np.r_[m - y, n - x], np.r_[m, n], np.r_[x, y], np.r_[n, m], np.r_[risk, risk]
    down, up = largest_rises(*both_ends, pieces).reshape(2, -1)
    seen, rounding = y / m - x / n, 8 * margins.ROUNDOFF * (y / m + x / n + down + up)
    lower, upper = np.clip([seen - down - rounding, seen + up + rounding], -1, 1)[:, kind]
    return np.where(is_common, -upper, lower), np.where(is_common, -lower, upper)


def _of_the_sum(a: Pieces, b: Pieces, z: Floats) -> Ranges:
    reach = np.sqrt(z**2 * a.variance + z**2 * b.variance) + a.slack + b.slack
    return a.bottom + b.bottom, reach, a.top + b.top


def largest_rises(
    x: Floats,
    n: Floats,
    y: Floats,
    m: Floats,
    risk: Floats,
    pieces: int,
    ranges: Callable[[Pieces, Pieces, Floats], Ranges] = _of_the_sum,
) -> Floats:
    """Bound the sum of two samples' rises, except with `ONE_END_SHARE` of the risk.

    Two ends that have the same boxes spend all of it. Other `ranges` bound the rise of another
    function of the two shares.
    """
    z = -special.ndtri(risk * (0.5 - 2 * SIDE_SHARE)) + margins.SCORE_MARGIN
    side = risk * SIDE_SHARE
    counts, sizes = np.concatenate([x, n - x, y, m - y]), np.concatenate([n, n, m, m])
    falls = _largest_fall(counts, sizes, np.tile(side, 4)).reshape(2, 2, -1)
    one, other = np.c_[x, n, falls[0].T, side], np.c_[y, m, falls[1].T, side]

    def of_block(z: Floats, one: Floats, other: Floats) -> Floats:
        a = Pieces(*(field[:, :, None] for field in _pieces(one, pieces)))
        b = Pieces(*(field[:, None, :] for field in _pieces(other, pieces)))
        bottom, reach, top = ranges(a, b, z[:, None, None])
        return (np.minimum(reach, top) * (reach >= bottom)).max(axis=(1, 2), initial=0)

    with np.errstate(under="ignore"):
        return in_blocks(of_block, pieces * max(pieces, _STEPS), z, one, other)


def _largest_fall(count: Floats, n: Floats, risk: Floats) -> Floats:
    """Return how far below the count Clopper and Pearson's lower end lies, in draws."""
    first, kind = distinct_rows(np.column_stack([count, n, risk]))
    count, n = count[first], n[first]
    share, other_share = binomial.least_share(count, n, risk[first])
    fall = np.where(2 * count < n, count - n * share, n * other_share - (n - count))
    rounding = 4 * margins.ROUNDOFF * (np.minimum(count, n - count) + fall)
    return np.minimum(fall + rounding, count)[kind]


def _pieces(boxes: Floats, pieces: int) -> Pieces:
    """Cut the box of each count. Until the end, rises are in draws."""
    x, n, fall, rise, side = boxes.T[..., None]
    along = np.linspace(0, 1, pieces * _STEPS + 1)
    knots = rise * along - fall * (1 - along)
    scores = _least_scores(x, n, knots, side)

    def variance(at: Floats) -> Floats:
        return (x + at) * (n - x - at) / n

    # The variance is concave, with its peak at n/2.
    low, high, peak = knots[:, :-1], knots[:, 1:], n / 2 - x
    at_knots, most = variance(knots), variance(np.clip(peak, low, high))
    worst = np.where(scores < 0, most, np.minimum(at_knots[:, :-1], at_knots[:, 1:]))
    slack = (high - np.sqrt(worst) * scores).reshape(len(x), pieces, -1).max(axis=2)
    bottom, top = low[:, ::_STEPS], high[:, _STEPS - 1 :: _STEPS]
    margin = margins.SCORE_MARGIN * (rise + fall)
    widest = variance(np.clip(peak, bottom, top))
    return Pieces(bottom / n, (top + margin) / n, widest / n**2, (slack + margin) / n, x / n)


def _least_scores(x: Floats, n: Floats, knots: Floats, side: Floats) -> Floats:
    """Bound −Φ⁻¹(P{X ≤ x}) from below at each knot but the last, where that chance is ≤ `side`.

    As the mean falls the chance grows by the integral of a log-concave density, which lies below
    its tangent at the middle of each step.
    """
    middle, step = (knots[:, 1:] + knots[:, :-1]) / 2, np.diff(knots)
    others = n - x
    per_seen, per_other = middle / np.maximum(x, 1), middle / np.maximum(others, 1)
    # Where a count is 0, its logarithm has a factor of 0.
    log_density = x * np.log1p(per_seen) + (others - 1) * np.log1p(-per_other)
    log_density += log_r(n) - log_r(x) - log_r(others)
    climb = np.abs(x / (x + middle) - (others - 1) / (others - middle)) * step / 2
    margin = margins.SCORE_MARGIN + margins.LOG_MARGIN * np.abs(middle)
    masses = step * np.exp(log_density + np.minimum(climb**2 / 6, climb) + margin)
    tails = side + np.cumsum(masses[:, ::-1], axis=1)[:, ::-1]
    tails = np.where(others > 0, tails * (1 + margins.SCORE_MARGIN), 1)
    return np.maximum(-special.ndtri(np.minimum(tails, 1)), special.ndtri(side))
