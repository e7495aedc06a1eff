"""Enumeration in whole numbers, for a δ that equals a tail and that no rounding can decide."""

import collections
import itertools
from fractions import Fraction

import numpy as np

from jaxbound._core.laws.model import Model

_MOST_STEPS = 300_000
_MOST_BITS = 2**12
# Every float64 is a whole multiple of 1/_SCALE.
_SCALE = 2**1074


def exact_quantile(model: Model, delta: float) -> float | None:
    """Return the least t with P{Ŝ > t} ≤ δ < 1, or None if the problem is not tiny."""
    law, statistic = model
    n, steps = law.n, 0
    if law.ways_bits > _MOST_BITS or n * law.k > _MOST_STEPS:
        return None
    # The weight of each (draws so far, Ŝ so far).
    states = {(0, 0): 1}
    for place, kind in enumerate(law.symbols.tolist(), start=1):
        terms = statistic.terms(kind, np.arange(law.most[kind] + 1)).tolist()
        values = [int(Fraction(term) * _SCALE) for term in terms]
        grown: dict[tuple[int, int], int] = collections.defaultdict(int)
        for (used, value), weight in states.items():
            counts = range(n - used if place == law.k else 0, min(n - used + 1, len(values)))
            steps += len(counts)
            if steps > _MOST_STEPS:
                return None
            for count in counts:
                ways = law.ways(kind, count, n - used)
                grown[used + count, value + values[count]] += weight * ways
        states = grown

    allowed = Fraction(delta) * sum(states.values())
    atoms = sorted(states, reverse=True)
    tails = itertools.accumulate(states[atom] for atom in atoms)
    return next(atom[1] / _SCALE for atom, tail in zip(atoms, tails, strict=True) if tail > allowed)
