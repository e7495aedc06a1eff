"""The divergences that a radius can bound. Each is a function of S = Σ_y g(n_y; μ_y).

`term` is g, in NumPy or in JAX. docs/proofs/divergences.md has the proofs.
"""

import functools
import math
from typing import Any, NamedTuple

import numpy as np

from jaxbound._core.choices import order_of
from jaxbound._core.numerics import Floats, margins
from jaxbound._core.numerics.deviance import LARGEST_TERM, deviance, power_deviance

# The formulas of g. Within one, divergences differ only by a number, and so share compiled code.
KL, POWER, ABSOLUTE = "kl", "power", "absolute"


def term(
    family: str, order: Any, count: Any, gap: Any, mean: Any, log_mean: Any, xp: Any = np
) -> Any:
    """Return g(count; mean), within `TERM_ERROR` of itself, given gap = count − mean."""
    if family == ABSOLUTE:
        return xp.abs(gap)
    if family == KL:
        return deviance(count, gap, mean, log_mean, xp)
    return power_deviance(order, count, gap, mean, log_mean, xp)


class SteepSide(NamedTuple):
    """Ratios r = count/mean, ever further from 1 on the side where a power's g is above φ.

    Attributes:
        phi: At most φ(r; 1). It rises, and the last is infinite.
        excess: At least g/φ, at every ratio whose φ(·; 1) is at most `phi`.
    """

    log_ratio: Floats
    phi: Floats
    excess: Floats


@functools.lru_cache(maxsize=16)
def steep_side(order: float) -> SteepSide:
    side, furthest = (1, 300) if order > 1 else (-1, 20)
    ratio = np.exp(side * np.geomspace(1e-9, furthest, 4096))
    g, phi = (term(family, order, ratio, ratio - 1, 1.0, 0.0) for family in (POWER, KL))
    excess = np.append(np.where(g < LARGEST_TERM, g / phi, math.inf), math.inf)
    if 0 < order < 1:
        excess[-1] = 1 / order
    up = 1 + margins.HARDENING_MARGIN
    log_ratio = np.append(np.log(ratio), side * math.inf)
    return SteepSide(log_ratio * up, np.append(phi, math.inf) / up, excess * up)


class Divergence(NamedTuple):
    """One row of the table in docs/guides/divergences.md.

    Attributes:
        order: A, of the power divergence whose term this is. It is 1 for "tv", which has none.
        factor: The divergence over S/N, or None for Rényi's, which is a logarithm of it.
        formula: How a report writes it.
    """

    name: str
    family: str
    order: float
    factor: float | None
    formula: str

    @staticmethod
    def named(name: Any) -> "Divergence":
        """Look a name up, or raise `InputError`."""
        order = order_of(name)
        if order is None:
            return _NAMED[name]
        formula = f"D_{name.removeprefix('renyi:').strip()}(ŵ‖w)"
        if order == 1:
            return Divergence(name, KL, order, 1.0, formula)
        return Divergence(name, POWER, order, None, formula)

    def of_mean_term(self, value: Any, side: int = 0, xp: Any = np) -> Any:
        """Turn S/N into the divergence. A `side` of 1 rounds up, and one of −1 down."""
        if self.factor is not None:
            return self.factor * value
        order, nudge = self.order, 1 + side * margins.RENYI_MARGIN
        with np.errstate(divide="ignore", over="ignore"):
            inner = xp.maximum(order * (order - 1) * value * nudge, -1.0)
            return xp.log1p(inner) / (order - 1) * nudge

    def of_renyi(self, renyi: Any, xp: Any = np) -> Any:
        """Turn a bound on Rényi's divergence of the same order into one on this divergence."""
        order = self.order
        if order == 0:
            return xp.full(xp.shape(renyi), math.inf)
        if self.factor is None or order == 1:
            return renyi
        with np.errstate(over="ignore"):
            return self.factor * xp.expm1((order - 1) * renyi) / (order * (order - 1))

    def mean_term(self, xi: Any, side: int = 0) -> Any:
        """Turn the divergence into S/N, rounded likewise."""
        if self.factor is not None:
            return xi / self.factor
        order, nudge = self.order, 1 + side * margins.RENYI_MARGIN
        with np.errstate(over="ignore"):
            return np.expm1((order - 1) * xi * nudge) / (order * (order - 1)) * nudge


# Each factor is a power of 2, so it rounds nothing.
_NAMED = {
    each.name: each
    for each in (
        Divergence("kl", KL, 1.0, 1.0, "D(ŵ‖w)"),
        Divergence("tv", ABSOLUTE, 1.0, 0.5, "TV(ŵ, w)"),
        Divergence("pearson", POWER, 2.0, 2.0, "χ²(ŵ‖w)"),
        Divergence("hellinger", POWER, 0.5, 0.25, "H²(ŵ, w)"),
        Divergence("reverse_kl", POWER, 0.0, 1.0, "D(w‖ŵ)"),
    )
}
KULLBACK_LEIBLER = _NAMED["kl"]
