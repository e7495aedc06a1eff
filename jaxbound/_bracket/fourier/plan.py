"""All that is chosen for one inversion, as plain numbers."""

import functools
from typing import NamedTuple

from jaxbound._bracket.coupling import coupled_law
from jaxbound._bracket.tree import Tree, build_tree, smallest_first
from jaxbound._laws.kl import KlStatistic
from jaxbound._laws.model import Model
from jaxbound._numerics import Counts

MOST_FREQUENCIES, MOST_LEAF_ENTRIES = 2**16, 2**22


class FourierPlan(NamedTuple):
    """Any values are safe to prove from. Good ones give a narrow bracket.

    Attributes:
        lumped: How many of the first kinds become one symbol, whose inner splits are coupled.
        coupling_level: The coupling's box is left with the risk exp(−this).
        windows: lo and hi, of shape (2, nodes), for each node of `lumped_tree` but its root.
        lam, beta: The tilt exp(λ·S + β·count) of the series.
        far_lam, far_beta: The larger tilt that bounds the aliases above the threshold.
        period, frequencies: T and J.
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


@functools.lru_cache(maxsize=1)
def lumped_tree(model: Model, lumped: int) -> tuple[Model, Tree]:
    """Return what is left to convolve, and its tree. Nothing is lumped that cannot be coupled."""
    if lumped and (law := coupled_law(model)):
        model = KlStatistic(law.lumped(lumped)).model
    return model, build_tree(model.law, smallest_first)
