"""A few leaves that have nearly the tilts of many, to plan from. No proof uses them."""

import dataclasses
from typing import Literal, NamedTuple

import numpy as np

from jaxbound._bracket.bounds import Work
from jaxbound._bracket.windows import Leaves, Windows, leaves_of
from jaxbound._core.laws.model import Altered, CountLaw, Model
from jaxbound._core.numerics import Counts, Floats

_MOST_ENTRIES_IN_FULL = 2**16
# With less work left than this for each entry, planning in full would starve the proof.
_WORK_AN_ENTRY = 400
# Of so many kinds, those whose means are within this part are one, unless one has more symbols.
_FEWEST_TO_MERGE, _ALIKE, _HEAVY = 256, 1 / 64, 64
# A kind lists at least so many counts.
_LEAST_COUNTS, _AT_A_KINK = 48, 384


class Sketch(NamedTuple):
    """A model, its leaves' windows, and the stride at which each is read."""

    model: Model
    windows: Windows
    stride: Counts | Literal[1]

    @classmethod
    def of(cls, model: Model, windows: Windows, work: Work) -> "Sketch":
        law, statistic = model
        if windows.entries(law) <= min(_MOST_ENTRIES_IN_FULL, work.left / _WORK_AN_ENTRY):
            return cls(model, windows, 1)
        kinds, copies = _standing_for_all(law)
        mean = law.mean[kinds]
        counts = round(float(copies @ mean)), copies, mean, law.base[kinds], law.most[kinds]
        few = _Few(*counts, law.log_normaliser, law.ways_bits, law, kinds)
        windows = windows._replace(lo=windows.lo[kinds], hi=windows.hi[kinds])
        listed = np.where(statistic.kink(kinds) > 0, _AT_A_KINK, _LEAST_COUNTS)
        stride = np.maximum(windows.width // listed, 1)
        return cls(Model(few, Altered(statistic, kinds=kinds)), windows, stride)

    @property
    def entries(self) -> float:
        return float(np.sum(self.windows.width[: self.model.law.copies.size] / self.stride))

    def leaves(self) -> Leaves:
        return leaves_of(*self)


@dataclasses.dataclass(frozen=True, eq=False)
class _Few(CountLaw):
    """Some kinds of another law."""

    whole: CountLaw
    kinds: Counts

    def log_mass(self, kind: Counts, count: Counts) -> Floats:
        return self.whole.log_mass(self.kinds[kind], count)

    def ways(self, kind: int, count: int, left: int) -> int:
        return self.whole.ways(self.kinds[kind], count, left)


def _standing_for_all(law: CountLaw) -> tuple[Counts, Counts]:
    """Of each run of kinds with nearly one mean, return the most typical, and the run's symbols."""
    if law.copies.size < _FEWEST_TO_MERGE:
        return np.arange(law.copies.size), law.copies
    steps = np.floor(np.log(np.maximum(law.mean, 1e-9)) / _ALIKE)
    is_heavy = law.copies > _HEAVY
    is_new = (np.diff(steps, prepend=np.inf) != 0) | is_heavy | np.roll(is_heavy, 1)
    starts, run = np.flatnonzero(is_new), np.cumsum(is_new) - 1
    copies = np.add.reduceat(law.copies, starts)
    typical = np.add.reduceat(law.copies * law.mean, starts) / copies
    return np.lexsort((np.abs(law.mean - typical[run]), run))[starts], copies
