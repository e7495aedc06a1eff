"""Rows that belong together, as one user's do: find the column that says so, and pick one."""

import math

import numpy as np

from jaxbound._core.numerics import Counts, Floats
from jaxbound._data.observed import DATES, Joint, Observed

# With no more values than these that repeat, a column is a label of its table, or a category.
_MOST_LABELS, _MOST_CATEGORIES = 2, 12
# On each side, so many more values than by chance keep to it: in deviations, in all, and as a part.
_DEVIATIONS, _LEAST_EXCESS, _LEAST_PART = 3.5, 4, 0.2
# A number's side is foreseen from so many numbers on each side of it.
_NEIGHBOURS, _FEWEST_SWITCHES = 8, 6
# Bursts are looked for among so many values, of which none has more than this part of the rows.
_FEWEST_BURSTS, _LARGEST_BURST = 100, 0.05


def likeness_to_an_id(joint: Joint) -> float:
    """Return 1 if the values that repeat each keep to one table, and 0 if they look independent."""
    repeats, is_numeric = joint.totals > 1, joint.numbers.size > joint.words.size
    present = repeats & (joint.counts > 0)
    if present.sum(axis=1).min() <= _MOST_LABELS:
        return 0.0
    if not is_numeric and joint.is_mostly(joint.forms() == DATES):
        return 0.0
    if not present.all(axis=0).any() or (joint.is_measured and joint.ranges_lie_apart):
        return 1.0
    if repeats.sum() <= _MOST_CATEGORIES:
        return 0.0
    counts, shares = joint.counts[:, repeats], _likely_shares(joint, is_numeric)[:, repeats]
    # In a shift, the numbers that keep to a table lie together.
    sides = (counts[0] == 0)[(counts == 0).any(axis=0)]
    is_shift = is_numeric and np.sum(sides[1:] != sides[:-1]) < _FEWEST_SWITCHES
    part = 0.0 if is_shift else _one_sided_part(counts, shares)
    return part or _LEAST_PART * _come_in_bursts(counts, shares)


def _likely_shares(joint: Joint, is_numeric: bool) -> Floats:
    """Return each side's part of the rows: of those near each number, so a shift is no surprise."""
    near = np.repeat(joint.counts.sum(axis=1, keepdims=True), joint.k, axis=1)
    if is_numeric:
        own = joint.counts[:, : (size := joint.numbers.size)]
        sums = np.cumsum(np.pad(own, [(0, 0), (_NEIGHBOURS + 1, _NEIGHBOURS)]), axis=1)
        near[:, :size] = sums[:, -size:] - sums[:, :size] - own
    return near / near.sum(axis=0)


def _one_sided_part(counts: Counts, shares: Floats) -> float:
    """Both tables must have values of their own, so a tail that one has lost gives 0."""
    with np.errstate(under="ignore"):
        chance = np.sum(shares ** counts.sum(axis=0), axis=1)
    excess = np.sum(counts[::-1] == 0, axis=1) - chance
    if np.any(excess < np.maximum(_DEVIATIONS * np.sqrt(chance), _LEAST_EXCESS)):
        return 0.0
    part = float(np.min(excess / (np.sum(counts > 0, axis=1) - chance)))
    return part if part >= _LEAST_PART else 0.0


def _come_in_bursts(counts: Counts, shares: Floats) -> bool:
    """Say whether the typical value is shared between the tables less evenly than by chance."""
    totals = counts.sum(axis=0)
    if totals.size < _FEWEST_BURSTS or totals.max() > _LARGEST_BURST * totals.sum():
        return False
    variance = totals * np.maximum(shares.prod(axis=0), 0.01)
    squares = np.minimum((counts[0] - totals * shares[0]) ** 2 / variance, 9)
    # Shares that come from the neighbours add noise of their own.
    return bool(squares.mean() > 1.3 + _DEVIATIONS * math.sqrt(2 / totals.size))


def likeliest_unit(joints: dict[str, Joint]) -> str | None:
    """Of columns that are alike in this, take the coarsest: a user, and not one of their visits."""
    parts = {title: math.ceil(4 * likeness_to_an_id(joint)) for title, joint in joints.items()}
    titles = [title for title, part in parts.items() if part]
    return min(titles, key=lambda title: (-parts[title], joints[title].k), default=None)


def units_of_rows(sides: list[Observed]) -> list[Counts]:
    """Number the units alike in both tables. A row whose unit is missing has −1."""
    return [at[side.codes()] for side, at in zip(sides, Joint.of(sides).places, strict=True)]


def one_row_each(each: list[Counts]) -> list[Counts]:
    """Pick for each unit, by a fixed seed, one of its rows in both tables together.

    A row whose unit is missing is a unit by itself.
    """
    units, size = np.concatenate(each), each[0].size
    shuffled = np.random.default_rng(0).permutation(np.flatnonzero(units >= 0))
    rows = shuffled[np.unique(units[shuffled], return_index=True)[1]]
    rows = np.append(rows, np.flatnonzero(units < 0))
    return [rows[rows < size], rows[rows >= size] - size]
