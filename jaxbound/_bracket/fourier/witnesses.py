"""Guess which subtrees will prove which moments negligible, and what work is then left.

A moment falls with the frequency as that of half a χ² does, until the lattice of counts shows.
No proof uses these guesses.
"""

import math
from typing import NamedTuple

import numpy as np

from jaxbound._bracket.fourier.plan import chi_squared_logs
from jaxbound._bracket.fourier.smoothness import log_suprema
from jaxbound._bracket.tree import Tree
from jaxbound._bracket.windows import Windows
from jaxbound._core.numerics import Counts, Floats

# Below so much work in all, a witness's kernels cost more to start than they save.
LEAST_WORTH_SKIPPING = 2.0**22
# A witness has so many times the degrees of the last, and at most this part of the whole cost.
_DEGREE_GROWTH, _DEAREST = 1.5, 0.5
# Subtrees come in few sizes, so a witness is about so many times larger than it need be.
_OVERSIZE = 1.4
# A convolution takes about so many points for each count in an inner node's window.
_POINTS_PER_COUNT = 1.6


class Fall(NamedTuple):
    """At each frequency: the nats that a witness must prove, and those that one degree gives."""

    wanted: Floats
    each: Floats

    @classmethod
    def of(cls, nats: float, lumped_degrees: int, lam: float, period: float, count: int) -> "Fall":
        """For moments that are negligible once they have fallen by so many nats."""
        each = -chi_squared_logs(1, min(lam, 0.9), period, np.arange(count)).real
        return cls(nats - lumped_degrees * each, np.maximum(each, 1e-100))

    def less_smooth(self, variance: Floats, copies: Counts, lam: float, period: float) -> "Fall":
        """Want nothing where the leaves' likeness to Gaussians should prove enough."""
        # The two widest leaves give no decay.
        spreads = np.sqrt(np.sort(np.repeat(variance, copies))[:-2] / (1 - min(lam, 0.9)))
        octaves, times = np.unique(np.floor(2 * np.log2(spreads[spreads > 2])), return_counts=True)
        inverse, chirp = 2 ** (-(octaves + 0.5) / 2), 1 / (1 - min(lam, 0.9))
        shape = 0.4 * inverse, np.full(inverse.size, chirp), 0.3 * inverse, 0.25 * chirp * inverse
        proved = -log_suprema(times, np.stack(shape), period, self.wanted.size)
        return self._replace(wanted=np.where(proved > self.wanted, -1.0, self.wanted))

    def parts(self, mean: Floats, copies: Counts, width: Floats | Counts) -> Floats:
        """Guess the part of a whole convolution of these leaves that each frequency takes."""
        degrees, floor = _degrees_and_floor(mean)
        order = np.argsort(-degrees / width, kind="stable")
        cost, degrees, floor = (
            np.append(0, np.cumsum((copies * each)[order])) for each in (width, degrees, floor)
        )
        # A node's total is given, which takes one symbol's worth.
        needed = np.interp(self.wanted / self.each + 1, degrees, cost)
        needed = np.maximum(needed, np.interp(self.wanted, floor, cost)) * _OVERSIZE / cost[-1]
        return np.where(needed > _DEAREST, 1, needed) * (self.wanted > 0)


def _degrees_and_floor(mean: Floats) -> tuple[Floats, Floats]:
    """Guess a symbol's degrees, which are few if it is rare, and the most nats that it gives.

    At random phases a leaf's spectrum is about as large as its 2-norm.
    """
    degrees = np.minimum(mean, 1) ** 2
    return degrees, degrees * np.log1p(2 * math.tau * mean) / 4


def choose_witnesses(tree: Tree, windows: Windows, fall: Fall) -> tuple[tuple[int, int], ...]:
    """Return ever larger nodes, each the cheapest for its degrees, and where to begin with each."""
    kinds = int(tree.rounds[0][0][0])
    (degrees, floor), cost = _degrees_and_floor(tree.mean), windows.width.astype(np.float64)
    whole = cost[:kinds].sum() + _POINTS_PER_COUNT * cost[kinds:].sum()
    for nodes, left, right in tree.rounds:
        degrees[nodes], floor[nodes] = degrees[left] + degrees[right], floor[left] + floor[right]
        cost[nodes] = _POINTS_PER_COUNT * cost[nodes] + cost[left] + cost[right] * (left != right)
    free = tree.copies * (1 - 1 / np.maximum(degrees, 1))
    degrees, floor = degrees * free, floor * free
    nodes = kinds + np.flatnonzero(cost[kinds:-1] <= _DEAREST * whole)
    nodes = nodes[np.argsort(cost[nodes], kind="stable")]
    chosen, least = [], 1.0
    while (nodes := nodes[degrees[nodes] >= least]).size:
        node = int(nodes[0])
        proved = np.minimum(degrees[node] * fall.each, floor[node])
        enough = np.flatnonzero((fall.wanted > 0) & (proved >= fall.wanted))
        if enough.size:
            chosen.append((node, int(enough[0])))
        least = _DEGREE_GROWTH * degrees[node]
    return tuple(chosen)
