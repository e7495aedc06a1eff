"""How δ is split between the ball and the halfspaces, and the ball that its part buys."""

from typing import NamedTuple

import numpy as np

from jaxbound._core.limits import MIN_DELTA
from jaxbound._core.numerics import Counts, Flags, Floats, margins
from jaxbound._intervals.sums.ball import Ball
from jaxbound._radius.anytime import Looks
from jaxbound._radius.unknown.confidence import confidence_xi
from jaxbound._radius.unknown.joint import joint_threshold

_UP = 1 + margins.SHARE_MARGIN


class Risks(NamedTuple):
    """The parts of δ. They may depend on k, N and δ, but never on the counts.

    Attributes:
        ball: The risk of each ball.
        level: ln(1/δ′) for the risk δ′ of each halfspace. It is infinite where there is none.
    """

    ball: Floats
    level: Floats

    @classmethod
    def split(
        cls,
        delta: Floats,
        worthwhile: Flags | bool,
        looks: Looks | None,
        sides: Counts | int = 2,
        balls: int = 1,
        share: float = 0.1,
    ) -> "Risks":
        """Give the balls a share of δ where halfspaces are worthwhile. Else one ball has it all.

        The halfspaces are for one N, so repeated looks have none.
        """
        each = delta * (share / balls)
        level = -np.log(delta * (1 - share) / sides) * _UP + margins.SHARE_MARGIN
        gains = worthwhile & (each >= MIN_DELTA) & (looks is None)
        return cls(np.where(gains, each, delta), np.where(gains, level, np.inf))


def sample_threshold(counts: Floats, delta: Floats, looks: Looks | None) -> Floats:
    """Return the t of a confidence set for each row of counts, of shape (problems, k)."""
    k, n = counts.shape[1], counts.sum(axis=1)
    xi, _ = confidence_xi(counts, delta) if looks is None else looks.radii(k, n, -np.log(delta))
    return xi * n * _UP


def sample_ball(
    counts: Floats, delta: Floats, looks: Looks | None, possible: Flags | None = None
) -> Ball:
    """Return a confidence set on the possible symbols, for each row. Each must have draws."""
    possible = np.ones(counts.shape, bool) if possible is None else possible
    sizes, t = possible.sum(axis=1), np.empty(len(counts))
    for k in np.unique(sizes):
        at = sizes == k
        t[at] = sample_threshold(counts[at][possible[at]].reshape(-1, k), delta[at], looks)
    return Ball.around(counts[:, None], t, possible[:, None])


def channel_ball(table: Floats, delta: Floats) -> Ball:
    """Return a confidence set for all the rows of each table together."""
    return Ball.around(
        table, joint_threshold(np.array(table.shape[-1], float), table.sum(-1), delta)
    )


def growing_channel_balls(table: Floats, delta: Floats, looks: Looks) -> tuple[Ball, Ball]:
    """Return a ball for each table and one for each of its rows, however the rows have grown.

    Every row has an equal part of δ, since one with no draws yet may get some.
    """
    _, inputs, outputs = table.shape
    n, level = table.sum(axis=-1).ravel(), (np.log(inputs) - np.log(delta)).repeat(inputs) * _UP
    t, sent = np.zeros(n.size), n > 0
    if sent.any():
        t[sent] = looks.radii(outputs, n[sent], level[sent])[0] * n[sent] * _UP
    total = t.reshape(-1, inputs).sum(axis=1) * (1 + margins.LONG_SUM_MARGIN)
    return Ball.around(table, total), Ball.around(table.reshape(-1, 1, outputs), t)
