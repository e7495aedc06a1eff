"""Rows that belong together, as one user's do: find the column that says so, and pick one."""

import math

import numpy as np

from jaxbound._inputs.observed import Joint, Observed
from jaxbound._numerics import Counts

# No more values than this are categories, or a label of the whole table.
_FEWEST_UNITS = 12
# On each side, so many more values than by chance keep to it: in deviations, in all, and as a part.
_DEVIATIONS, _LEAST_EXCESS, _LEAST_PART = 3.5, 4, 0.2
# A number's side is foreseen from so many numbers on each side of it.
_NEIGHBOURS, _FEWEST_SWITCHES = 8, 6


def one_sidedness(joint: Joint) -> float:
    """Return about the part of the values that repeat in one table only, beyond chance, or 0.

    Both tables must have such values, so a tail that one of them has lost gives 0. So does a shift.
    """
    repeats, size = joint.totals > 1, joint.numbers.size
    if repeats.sum() <= _FEWEST_UNITS or joint.dates() is not None:
        return 0.0
    alone = repeats & (joint.counts[::-1] == 0)
    if size > joint.words.size:
        if joint.ranges_lie_apart:
            return 1.0
        sides = alone[0, :size][alone[:, :size].any(axis=0)]
        if np.sum(sides[1:] != sides[:-1]) < _FEWEST_SWITCHES:
            return 0.0
    near = np.repeat(joint.counts.sum(axis=1, keepdims=True), joint.k, axis=1)
    if size > joint.words.size:
        sums = np.cumsum(
            np.pad(joint.counts[:, :size], [(0, 0), (_NEIGHBOURS + 1, _NEIGHBOURS)]), 1
        )
        near[:, :size] = sums[:, -size:] - sums[:, :size] - joint.counts[:, :size]
    with np.errstate(under="ignore"):
        chance = np.sum(repeats * (near / near.sum(axis=0)) ** joint.totals, axis=1)
    excess = alone.sum(axis=1) - chance
    if np.any(excess < np.maximum(_DEVIATIONS * np.sqrt(chance), _LEAST_EXCESS)):
        return 0.0
    part = float(np.min(excess / (np.sum(repeats & (joint.counts > 0), axis=1) - chance)))
    return part if part >= _LEAST_PART else 0.0


def likeliest_unit(joints: dict[str, Joint]) -> str | None:
    """Of columns that are alike in this, take the coarsest: a user, and not one of their visits."""
    parts = {title: math.ceil(4 * one_sidedness(joint)) for title, joint in joints.items()}
    titles = [title for title, part in parts.items() if part]
    return min(titles, key=lambda title: (-parts[title], joints[title].k), default=None)


def one_row_each(sides: list[Observed]) -> list[Counts]:
    """Pick by a fixed seed a row for each unit, and one table for a unit that is in both.

    A row whose unit is missing is a unit by itself.
    """
    joint, rng, picked = Joint.of(sides), np.random.default_rng(0), []
    home = np.where(joint.counts.all(axis=0), rng.integers(2, size=joint.k), joint.counts[0] == 0)
    for own, (side, places) in enumerate(zip(sides, joint.places, strict=True)):
        assert side.rows is not None
        units = places[side.rows()]
        shuffled = rng.permutation(np.flatnonzero(units >= 0))
        rows = shuffled[np.unique(units[shuffled], return_index=True)[1]]
        picked.append(np.append(rows[home[units[rows]] == own], np.flatnonzero(units < 0)))
    return picked
