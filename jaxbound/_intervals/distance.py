"""Both ends of the total variation ½·Σ|w − q|. docs/proofs/intervals.md has the proof."""

import numpy as np

from jaxbound._core.numerics import Counts, Floats, margins
from jaxbound._intervals.batch import Ends
from jaxbound._intervals.risks import Risks, sample_ball
from jaxbound._intervals.sums.ball import Ball, psi
from jaxbound._intervals.sums.largest import largest, sum_up
from jaxbound._intervals.sums.terms import Distance
from jaxbound._radius.anytime import Looks

# With fewer, the ball alone is the narrower.
_FEWEST_SYMBOLS = 6


def tv_ends(counts: Floats, delta: Floats, q: Floats, looks: Looks | None) -> Ends:
    n, q = counts.sum(axis=1), (q / q.sum(axis=1, keepdims=True))[:, None]
    risks = Risks.split(delta, counts.shape[1] >= _FEWEST_SYMBOLS, looks)
    ball = sample_ball(counts, risks.ball, looks)
    estimate = np.abs(ball.p - q).sum(axis=(1, 2)) / 2
    below, above = (largest(Distance(np.full(q.shape, s), q), ball).bound for s in (-0.5, 0.5))

    def by_halfspaces(at: Counts) -> tuple[Floats, Floats]:
        """Hoeffding's bound, for the mass of the symbols at which w is above q."""
        some, reach = ball.some(at), np.sqrt(risks.level[at] / (2 * n[at]))
        lower = -sum_up(some, -estimate[at], some.error, reach, _most_misplaced(some, q[at]))
        return lower, sum_up(some, estimate[at], some.error, reach)

    return Ends(-below, above, estimate, ball.t, risks.ball).narrow(risks.level, by_halfspaces)


def _most_misplaced(ball: Ball, q: Floats) -> Floats:
    """Bound Σ|p − q| over the symbols at which w is not on p's side of q.

    Each of those spends at least n·φ(p; q) of t, so this is a knapsack.
    """
    p, q, error = ball.p[:, 0], q[:, 0], ball.error[:, None]
    # Rounding may have moved q away from p.
    nearer = np.clip(p, q * (1 - error), q * (1 + error) + margins.UNDERFLOW_MARGIN)
    deviance = np.where(
        p > 0, p * psi(np.log(np.where(p > 0, nearer, 1) / ball.base[:, 0])), nearer
    )
    cost = ball.n * deviance * (1 - error)
    gain = np.where(cost <= ball.t[:, None], np.abs(p - q) + error * (p + q), 0.0)

    # Any price is valid. The best is the rate of the first symbol that no longer fits.
    cost = np.where(gain > 0, cost, 0.0)
    rates = gain / np.maximum(cost, margins.LEAST_PROBABILITY)
    order = np.argsort(-rates, axis=1)
    over = np.cumsum(np.take_along_axis(cost, order, 1), axis=1) > ball.t[:, None]
    price = np.where(over, np.take_along_axis(rates, order, 1), 0.0).max(axis=1)
    return sum_up(ball, price * ball.t, np.maximum(gain - price[:, None] * cost, 0).sum(axis=1))


def largest_tv(q: Floats) -> Floats:
    """Return 1 − min q, rounded up."""
    least = q.min(axis=1) / q.sum(axis=1) * (1 - (q.shape[1] - 1) * 4 * margins.NORMALISING_ERROR)
    return np.minimum((1 - least) * (1 + margins.EXP_MARGIN), 1.0)
