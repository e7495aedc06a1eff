"""The moments of Ŝ at evenly spaced frequencies, with a bound on their rounding."""

import math

import numpy as np

from jaxbound._bracket.convolution import Convolution
from jaxbound._bracket.inversion import Spectrum
from jaxbound._bracket.tilt import Tilt, Tilts
from jaxbound._numerics.margins import ROUNDOFF


def spectrum_of(
    convolution: Convolution, tilts: Tilts, tilt: Tilt, far: Tilt, period: float, count: int
) -> Spectrum:
    copies = tilts.law.copies[tilts.leaves.kind]
    turns = tilts.leaves.phi / period
    # The last term is for the 1-norm of a leaf, which is 1 but for the rounding of its sum.
    roundings = 64 * (count * copies @ (tilt.mass * turns) + tilts.law.k) + 2 * copies.sum()
    moments = convolution.coefficients(tilt.mass, turns, count)
    rounding = convolution.rounding(ROUNDOFF * float(roundings))
    if tilts.degrees:
        ratio = math.tau * np.arange(count) / period / (1 - tilt.lam)
        moments *= np.exp(-tilts.degrees / 2 * (np.log1p(ratio**2) / 2 - 1j * np.arctan(ratio)))
        rounding += 64 * ROUNDOFF * (tilts.degrees + 2) * float(np.abs(moments).max())
    return Spectrum(
        tilt.lam,
        period,
        moments,
        rounding,
        tilt.log_scale,
        tilt.log_error,
        far.lam,
        tilts.log_moment(far),
        convolution.log_outside,
    )
