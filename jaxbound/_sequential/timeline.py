"""The evidence over a whole stream, in memory that does not grow with it."""

import math

import numpy as np

from jaxbound._core.limits import MAX_DRAWS
from jaxbound._core.numerics import Floats

_STRETCHES_PER_E_FOLD = 100


class Timeline:
    """The least and the greatest ln E in each stretch of time, over which N grows by 1%."""

    def __init__(self) -> None:
        size = int(_STRETCHES_PER_E_FOLD * math.log(MAX_DRAWS)) + 1
        self._n, self._signed = np.zeros((2, size)), np.full((2, size), -np.inf)

    def add(self, before: int, path: Floats) -> None:
        n = before + np.arange(1.0, path.size + 1)
        stretches, starts = np.unique((_STRETCHES_PER_E_FOLD * np.log(n)).astype(int), True)
        for stretch, start, part in zip(stretches, starts, np.split(path, starts[1:]), strict=True):
            for side, signed in enumerate((part, -part)):
                if signed[at := signed.argmax()] > self._signed[side, stretch]:
                    self._signed[side, stretch], self._n[side, stretch] = signed[at], n[start + at]

    def points(self) -> tuple[Floats, Floats]:
        n, first = np.unique(self._n, return_index=True)
        return n[1:], (self._signed * [[1], [-1]]).take(first[1:])
