"""The leaves tilted by exp(λ·term + β·count), for any λ and β."""

import math
from typing import NamedTuple

import numpy as np

from jaxbound._bracket.windows import Leaves
from jaxbound._core.numerics import Floats
from jaxbound._core.numerics.margins import ROUNDOFF


class Scale(NamedTuple):
    """E exp(λ·Ŝ) inside the windows is exp(log_scale) times a coefficient.

    Attributes:
        log_error: A bound on the error in the logarithm of any outcome's weight.
        log_coefficient: An upper bound.
    """

    lam: float
    log_scale: float
    log_error: float
    log_coefficient: float

    @property
    def log_moment(self) -> float:
        return self.log_scale + self.log_coefficient + 2 * self.log_error

    def chernoff(self, t: float) -> float:
        """Bound ln P{λ·Ŝ ≥ λ·t} inside the windows."""
        log_moment, loss = self.log_moment, self.lam * t
        return log_moment - loss + 8 * ROUNDOFF * (abs(log_moment) + abs(loss))


class Tilt:
    """E exp(λ·Ŝ) inside the windows is exp(log_scale) × P{draws from `mass` sum to N}.

    Ŝ includes half a χ² of so many degrees, which needs λ < 1.

    Attributes:
        mass: A pmf on each leaf's window.
        shortfall: N less the sum of the symbols' `base`.
    """

    def __init__(self, leaves: Leaves, degrees: int, lam: float, beta: float) -> None:
        self.leaves, self.lam, self.beta = leaves, lam, beta
        law, starts, kind = leaves.law, leaves.starts, leaves.kind
        logs = leaves.log_mass + lam * leaves.terms + beta * leaves.gap
        top = np.maximum.reduceat(logs, starts)
        self.mass = np.exp(logs - top[kind])
        total = np.add.reduceat(self.mass, starts)
        self.mass /= total[kind]
        self.shortfall = law.n - int(law.copies @ law.base)
        self._chi_log = -degrees / 2 * math.log1p(-lam) if degrees else 0.0
        log_totals = top + np.log(total * leaves.stride)
        log_scale = math.fsum((law.copies * log_totals).tolist()) - beta * self.shortfall
        self.log_scale = log_scale + law.log_normaliser + self._chi_log

    def scale(self) -> Scale:
        law, starts, _, _, gap, terms, log_mass, leaf_error, _ = self.leaves
        sizes = np.maximum.reduceat(
            abs(self.lam) * terms + np.abs(self.beta * gap) - log_mass, starts
        )
        size = float(law.copies @ (sizes + 20)) + abs(self.beta * self.shortfall) + self._chi_log
        log_error = leaf_error + 64 * ROUNDOFF * size
        return Scale(self.lam, self.log_scale, log_error, math.log(self.modes().min()))

    def modes(self) -> Floats:
        """Return each leaf's largest mass. No value of a sum is likelier than any term's mode."""
        return np.maximum.reduceat(self.mass, self.leaves.starts) / self.leaves.stride
