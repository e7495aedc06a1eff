"""Part the atoms of an enumeration by their exact values, where only rounding lies between them."""

import functools
import math
import operator
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from jaxbound._bracket.bounds import Work
from jaxbound._bracket.windows import Leaves
from jaxbound._core.laws.model import Exact, Statistic
from jaxbound._core.numerics import Counts, Floats

# For each exact value, its part of some probability.
Shares = dict[Exact, float]

_STEP_COST, _PAIR_COST = 60, 200


class Parents(NamedTuple):
    """How a node's atoms were made. Its children's pairs are numbered, by their first atoms.

    Attributes:
        ends: For each atom of the left child, how many pairs it and those before it have.
        offsets: What each one's pairs' numbers are above the places of their right atoms.
        order, starts: The pairs' numbers, atom by atom, and the bounds of each atom's run.
    """

    left: int
    right: int
    ends: Counts
    offsets: Counts
    order: Counts
    starts: Counts

    def pairs(self, atom: int) -> tuple[Counts, Counts]:
        pair = self.order[self.starts[atom] : self.starts[atom + 1]]
        first = np.searchsorted(self.ends, pair, "right")
        return first, pair - self.offsets[first]


class _OutOfWorkError(Exception):
    pass


class ExactValues:
    """The exact values in any atom, which are worked out as they are asked for."""

    def __init__(
        self,
        statistic: Statistic,
        leaves: Leaves,
        log_masses: list[Floats],
        parents: list[Parents],
        work: Work,
    ) -> None:
        """`log_masses` has every node's atoms, and `parents` every inner node but the root."""
        self._statistic, self._leaves, self._work = statistic, leaves, work
        self._log_masses, self._parents = log_masses, parents
        self._join = operator.mul if statistic.is_logarithm else operator.add
        self._known: dict[tuple[int, int], Shares] = {}

    @functools.cached_property
    def _step_cost(self) -> float:
        leaves = self._leaves
        reach = leaves.law.copies @ np.maximum.reduceat(np.abs(leaves.gap), leaves.starts)
        return _STEP_COST * (1 + (self._statistic.exact_bits(float(reach)) / 1000) ** 1.7)

    def at_least(
        self, nodes: tuple[int, int], atoms: tuple[Counts, Counts], logs: Floats, counts: Counts
    ) -> float | None:
        """Return ln P{S ≥ S at these counts} within some pairs of atoms, if the work allows.

        `logs` has each pair's probability, and the counts are in the order of the law's symbols.
        """
        symbols, top = self._leaves.law.symbols, float(logs.max())
        try:
            self._spend(self._step_cost * symbols.size)
            terms = map(self._statistic.exactly, symbols.tolist(), counts.tolist())
            own = functools.reduce(self._join, terms)
            shares = self._of_pairs(nodes, atoms, logs - top)
        except _OutOfWorkError:
            return None
        counts_too = operator.ge if self._statistic.is_ordered else operator.eq
        total = math.fsum(share for value, share in shares.items() if counts_too(value, own))
        return top + math.log(total) if total else -math.inf

    def _spend(self, units: float) -> None:
        if not self._work.spend(units):
            raise _OutOfWorkError

    def _of_pairs(self, nodes: tuple[int, int], atoms: Iterable[Counts], logs: Floats) -> Shares:
        self._spend(_PAIR_COST * (logs.size + 2))
        found: Shares = {}
        left, right = (each.tolist() for each in atoms)
        for a, b, mass in zip(left, right, map(math.exp, logs.tolist()), strict=True):
            first, second = self._of_atom(nodes[0], a), self._of_atom(nodes[1], b)
            self._spend(self._step_cost * len(first) * len(second))
            for value, share in first.items():
                for other, its_share in second.items():
                    joined = self._join(value, other)
                    found[joined] = found.get(joined, 0.0) + mass * share * its_share
        return found

    def _of_atom(self, node: int, atom: int) -> Shares:
        if (node, atom) in self._known:
            return self._known[node, atom]
        leaves, masses = self._leaves, self._log_masses
        if node < leaves.starts.size:
            self._spend(self._step_cost)
            count = int(leaves.draws[leaves.starts[node] + atom])
            shares = {self._statistic.exactly(node, count): 1.0}
        else:
            made = self._parents[node - leaves.starts.size]
            a, b = made.pairs(atom)
            logs = masses[made.left][a] + masses[made.right][b] - masses[node][atom]
            shares = self._of_pairs((made.left, made.right), (a, b), logs)
        self._known[node, atom] = shares
        return shares
