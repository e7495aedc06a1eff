"""An interval for a difference of means, from one halfspace over both samples together.

Counts have the axes (problem, sample, symbol), and values lie from 0 to 1.
docs/proofs/differences.md has the proofs.
"""

import numpy as np
from scipy import special

from jaxbound._core.limits import MIN_DELTA
from jaxbound._core.numerics import Floats, margins
from jaxbound._core.numerics.largest_mean import largest_mean
from jaxbound._intervals.sums.ball import psi
from jaxbound._radius.closed_forms import least_radius

_UP = 1 + margins.HARDENING_MARGIN
# The parts of δ for each end, and for each sample's ball.
_END_SHARE, _BALL_SHARE = 0.45, 0.05
_ROUNDS, _MOST_TILT = 3, 8.0
# Shevtsova's constant in the Berry–Esseen bound, for terms that need not have one law.
_BERRY_ESSEEN = 0.56
# The upper end asks how far the first mean may be below its sample's, and the second above.
SIGNS = np.array([[-1.0], [1.0]])


def largest_difference(counts: Floats, f: Floats, distinct: Floats, delta: Floats) -> Floats:
    """Bound the second mean less the first. With the other end's bound, it has a risk of δ."""
    n, level = counts.sum(axis=2), -np.log(delta * _END_SHARE) * _UP
    each = (delta * _BALL_SHARE).repeat(2)
    xi = least_radius(distinct.repeat(2), n.ravel(), np.maximum(each, MIN_DELTA))[0]
    # No ball takes so small a risk, and the whole simplex takes none.
    xi[each < MIN_DELTA] = np.inf
    p, signed = counts / n[..., None], SIGNS * f[:, None]
    means = np.sum(p * signed, axis=2)
    gaps = signed - means[..., None]

    def largest(values: Floats) -> Floats:
        k = p.shape[2]
        return largest_mean(p.reshape(-1, k), values.reshape(-1, k), xi).reshape(n.shape)

    above = largest(gaps)
    most_squares, drift = largest(gaps**2), np.maximum(above, largest(-gaps))
    most = np.sqrt(np.sum(np.minimum(most_squares, 0.25) / n, axis=1)) * _UP
    # Hoeffding's bound needs no ball.
    reach = np.minimum(above.sum(axis=1), np.sqrt(level / 2 * np.sum(1 / n, axis=1)))

    steepest = _MOST_TILT * n.min(axis=1)
    theta = np.minimum(np.sqrt(2 * level) / most, steepest)
    for _ in range(_ROUNDS):
        cumulant = np.sum(n * largest(psi((-theta[:, None] / n)[..., None] * gaps)), axis=1)
        reach = np.minimum(reach, (level + cumulant) / theta)
        theta = np.minimum(theta * (level / cumulant) ** 0.4, steepest)

    least_variances = np.maximum(-largest(-(gaps**2)) / _UP - drift**2 * _UP, 0)
    least = np.sqrt(np.sum(least_variances / n, axis=1))
    longest_step = np.max((np.abs(gaps).max(axis=2) + drift) / n, axis=1) * _UP
    with np.errstate(divide="ignore"):
        spare = np.exp(-level) - _BERRY_ESSEEN * longest_step / least
    reach = np.minimum(reach, -special.ndtri(np.maximum(spare, 0)) * most)
    return means.sum(axis=1) + reach * _UP
