"""What every route returns."""

from collections.abc import Callable
from typing import NamedTuple


class Bounds(NamedTuple):
    """Bounds on ln P{Ŝ > t}, as functions of t. Ŝ is S but for the rounding of each φ."""

    lower: Callable[[float], float]
    upper: Callable[[float], float]
    sharp: bool = False
    """Whether they jump at each atom, so that it pays to look for one to the last digits."""
    size: int = 0
    """How many terms one evaluation takes."""
