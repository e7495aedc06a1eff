"""Σ w·ln(w/r), which is D(w‖q) at r = q, and minus the entropy at r = 1."""

import numpy as np

from jaxbound._core.numerics import Counts, Flags, Floats, margins
from jaxbound._intervals.quantities.chernoff import Halfspace, least_blend, plug_in
from jaxbound._intervals.quantities.ends import Ends
from jaxbound._intervals.quantities.risks import Risks, sample_ball
from jaxbound._intervals.quantities.sums import largest, sum_up
from jaxbound._intervals.sums.terms import Curve
from jaxbound._radius.anytime import Looks

# With fewer, the ball alone is the narrower.
_FEWEST_SYMBOLS = 4


def entropy_ends(counts: Floats, delta: Floats, looks: Looks | None) -> Ends:
    risks = Risks.split(delta, counts.shape[1] >= _FEWEST_SYMBOLS, looks)
    negated = _ends(counts, np.zeros(counts.shape), None, risks, looks)
    return Ends(-negated.upper, -negated.lower, -negated.estimate, *negated[3:])


def kl_ends(counts: Floats, delta: Floats, q: Floats, looks: Looks | None) -> Ends:
    """Where q has a zero, D is either infinite or that of a w on q's own symbols."""
    possible = q > 0
    bounded, ruled_out = possible.all(axis=1), np.any((counts > 0) & ~possible, axis=1)
    risks = Risks.split(
        delta, possible.sum(axis=1) >= _FEWEST_SYMBOLS, looks, sides=np.where(bounded, 2, 1)
    )
    # A row that is ruled out has its answer, and only needs some counts to work on.
    counts = np.where(ruled_out[:, None], possible, counts)
    ends = _ends(counts, log_pmf(q), possible, risks, looks)
    lower, estimate = (np.where(ruled_out, np.inf, each) for each in (ends.lower, ends.estimate))
    upper, t = np.where(bounded, ends.upper, np.inf), np.where(ruled_out, np.inf, ends.t)
    return Ends(lower, upper, estimate, t, ends.ball_delta)


def largest_kl(q: Floats) -> Floats:
    """Return ln(1/min q), rounded up."""
    most = -log_pmf(q).min(axis=1) + (q.shape[1] > 1) * margins.HARDENING_MARGIN
    return np.where(q.all(axis=1), most, np.inf)


def log_pmf(weights: Floats) -> Floats:
    """Return ln(weights/Σweights) with no underflow, and 0 at a weight of 0."""
    total = weights.sum(axis=-1, keepdims=True)
    return np.log(np.where(weights > 0, weights, total)) - np.log(total)


def _ends(
    counts: Floats, log_reference: Floats, possible: Flags | None, risks: Risks, looks: Looks | None
) -> Ends:
    ball, log_r = sample_ball(counts, risks.ball, looks, possible), log_reference[:, None]
    whole = np.ones(ball.n.shape)
    estimate, error = plug_in(ball, whole, log_r)
    below, above = (
        largest(Curve.on(ball, entropic=sign, log_reference=log_r), ball).bound for sign in (-1, 1)
    )

    def by_halfspaces(at: Counts) -> tuple[Floats, Floats]:
        some, one = ball.some(at), whole[at]
        falls = Halfspace(
            one,
            log_r[at],
            risks.level[at],
            offset=sum_up(some, -estimate[at], error[at], some.largest_mean_divergence(one)),
            ball_offset=np.zeros(len(at)),
            penalty=np.zeros(one.shape),
            known=below[at],
        )
        offset = sum_up(some, estimate[at], error[at])
        rises = falls._replace(offset=offset, penalty=one, known=above[at])
        return -least_blend(some, falls, 1), least_blend(some, rises, -1)

    return Ends(-below, above, estimate, ball.t, risks.ball).narrow(risks.level, by_halfspaces)
