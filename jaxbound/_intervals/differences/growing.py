"""A bound on a difference of means that holds however the two samples grow.

The arguments are those of `means.py`, and docs/proofs/differences.md has the proof.
"""

import numpy as np

from jaxbound._core.numerics import Floats, margins
from jaxbound._core.numerics.deviance import log_r
from jaxbound._intervals.differences.means import SIGNS
from jaxbound._intervals.sums.ball import Ball
from jaxbound._intervals.sums.largest import largest
from jaxbound._intervals.sums.terms import Curve


def largest_at_any_time(counts: Floats, f: Floats, delta: Floats) -> Floats:
    """Bound the second mean less the first. With the other end's bound, it has a risk of δ."""
    n = counts.sum(axis=2)
    regrets = 2 * log_r(n) - log_r(2 * n)
    ball = Ball.around(counts, (regrets.sum(axis=1) - np.log(delta)) * (1 + margins.SHARE_MARGIN))
    return largest(Curve.on(ball, linear=SIGNS * f[:, None]), ball).bound
