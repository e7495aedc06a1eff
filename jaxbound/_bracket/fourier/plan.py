"""All that is chosen for one inversion, as plain numbers."""

import functools
import math
from typing import NamedTuple

import numpy as np

from jaxbound._bracket.coupling import coupled_law
from jaxbound._bracket.tree import Tree, build_tree, smallest_first
from jaxbound._core.laws.kl import KlStatistic
from jaxbound._core.laws.model import Altered, Model
from jaxbound._core.numerics import Complexes, Counts

MOST_FREQUENCIES, MOST_LEAF_ENTRIES = 2**16, 2**23


class FourierPlan(NamedTuple):
    """Any values are safe to prove from. Good ones give a narrow bracket.

    Attributes:
        lumped: How many of the first kinds become one symbol, whose inner splits are coupled.
        coupling_level: The coupling's box is left with the risk exp(−this).
        windows: lo and hi, of shape (2, nodes), for each node of `lumped_tree` but its root.
        lam, beta: The tilt exp(λ·S + β·count) of the series.
        far_lam, far_beta: The larger tilt that bounds the aliases above the threshold.
        period, frequencies: T and J. The prover stops short of J if its work runs out.
        negligible: A moment is skipped if it is proved to be at most this, over exp(log_scale).
        witnesses: Inner nodes whose norms may prove that, each with the first frequency to try
            it at, in the order to try them.
        smooth: Whether to bound the moments by the leaves' likeness to Gaussians too.
        cap: Each term is cut here, which changes no tail below it.
    """

    lumped: int
    coupling_level: float
    windows: Counts
    lam: float
    beta: float
    far_lam: float
    far_beta: float
    period: float
    frequencies: int
    negligible: float = 0.0
    witnesses: tuple[tuple[int, int], ...] = ()
    smooth: bool = False
    cap: float = math.inf


@functools.lru_cache(maxsize=1)
def lumped_tree(model: Model, lumped: int) -> tuple[Model, Tree]:
    """Return what is left to convolve, and its tree. Nothing is lumped that cannot be coupled."""
    if lumped and (law := coupled_law(model)):
        model = KlStatistic(law.lumped(lumped)).model
    return model, build_tree(model.law, smallest_first)


def cut(model: Model, cap: float) -> Model:
    return model if cap == math.inf else Model(model.law, Altered(model.statistic, cap=cap))


def chi_squared_logs(degrees: int, lam: float, period: float, j: Counts) -> Complexes:
    """Return ln(M(λ + 2πij/T)/M(λ)) for half a χ², which needs λ < 1 if it has any degrees."""
    if not degrees:
        return np.zeros(j.size, np.complex128)
    ratio = math.tau * j / period / (1 - lam)
    return -degrees / 2 * (np.log1p(ratio**2) / 2 - 1j * np.arctan(ratio))
