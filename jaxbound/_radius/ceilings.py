"""The radius of each divergence in closed form. docs/proofs/divergences.md has the proofs."""

import math
from typing import Any

import numpy as np
from scipy import special

from jaxbound._core.laws.divergences import ABSOLUTE, KL, Divergence, steep_side
from jaxbound._core.numerics import ArrayLike, Floats, Texts, margins
from jaxbound._radius.closed_forms import least_radius

_UP = 1 + margins.HARDENING_MARGIN


def ceiling(
    divergence: Divergence, k: ArrayLike, n: ArrayLike, delta: ArrayLike, least: ArrayLike = 0.0
) -> tuple[Floats, Texts]:
    """Return a valid ξ, and the name of its proof. The arguments are checked, and broadcast.

    It holds for every pmf on k symbols whose shares are all at least `least`, but for rounding.
    """
    kl, kl_name = least_radius(k, n, delta)
    if divergence.family == KL:
        return kl, kl_name
    radii = closed_radii(divergence, k, n, delta, least, kl)
    table = np.array(np.broadcast_arrays(*radii.values()))
    names = np.array([*radii], object)[table.argmin(axis=0)]
    is_certain = np.equal(k, 1) | np.equal(delta, 1)
    names = np.where(is_certain | (names == "kl"), np.asarray(kl_name, object), names)
    return np.where(is_certain, 0.0, table.min(axis=0))[()], names[()]


def closed_radii(
    divergence: Divergence, k: Any, n: Any, delta: Any, least: Any, kl: Any
) -> dict[str, Floats]:
    """Return each bound, given the KL radius. None rises with n, or falls with `kl`."""
    k, n, delta, least, kl = (np.asarray(each, np.float64) for each in (k, n, delta, least, kl))
    with np.errstate(divide="ignore", over="ignore", under="ignore", invalid="ignore"):
        if divergence.family == ABSOLUTE:
            radii = _of_total_variation(np.maximum(k, 2), n, -np.log(delta), kl)
        else:
            radii = _of_power(divergence, k, n, delta, _rounded_down(least), kl)
        return {"largest": largest(divergence, least)} | {
            name: xi * _UP for name, xi in radii.items()
        }


def largest(divergence: Divergence, least: Any) -> Floats:
    """Bound the divergence of every outcome: that of drawing the rarest symbol alone."""
    with np.errstate(divide="ignore"):
        if divergence.family == ABSOLUTE:
            return (1 - _rounded_down(least)) * _UP
        return divergence.of_renyi(-np.log(_rounded_down(least))) * _UP


def _rounded_down(least: Any) -> Floats:
    """Allow for the rounding of a share, which is coarse where it is subnormal."""
    return np.maximum(least / _UP - 2 * math.ulp(0.0), 0.0)


def _of_total_variation(k: Floats, n: Floats, level: Floats, kl: Floats) -> dict[str, Floats]:
    each_level = (level + k * math.log(2) + np.log1p(-(2 ** (1 - k)))) * _UP
    z = -special.ndtri_exp(-each_level) * (1 + margins.WINDOW_RISK_MARGIN)
    z = np.where(special.log_ndtr(-z) <= -each_level, z, math.inf)
    return {
        "kl": np.sqrt(kl / 2),
        "weissman": np.sqrt(each_level / (2 * n)),
        "zubkov_serov": z / (2 * np.sqrt(n)) + 1 / n,
        "mcdiarmid": np.sqrt((k - 1) / n) / 2 + np.sqrt(level / (2 * n)),
    }


def _of_power(
    divergence: Divergence, k: Floats, n: Floats, delta: Floats, least: Floats, kl: Floats
) -> dict[str, Floats]:
    order = divergence.order
    log_ratio, phi, excess = steep_side(order)

    def place(most_phi: Floats) -> Any:
        """Find a ratio that no count passes, if each φ(count; mean)/N is at most this."""
        return np.searchsorted(phi, np.where(least > 0, most_phi / least * _UP, math.inf))

    stretched = np.where(kl > 0, kl * excess[place(kl)], 0.0)
    radii = {"kl": divergence.of_mean_term(stretched, 1)}
    level = np.log(k) - np.log(delta)
    furthest = np.abs(log_ratio[place(level / n)])
    if order > 1:
        radii["chernoff"] = divergence.of_renyi(furthest)
        of_pearson = np.log1p((k - 1) / n / delta) if order <= 2 else math.inf
        radii["markov"] = divergence.of_renyi(np.minimum(level, of_pearson))
    elif order > 0:
        radii["kl"] = np.minimum(radii["kl"], divergence.of_renyi(kl))
    else:
        radii["chernoff"] = furthest
    return radii
