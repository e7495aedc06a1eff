"""The static sizes of a kernel. They depend on the alphabet and the device, and on no row."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from jaxbound._core.limits import MAX_FFT_LENGTH, MAX_FREQUENCIES

# A CPU is fastest when a tile stays in its cache, and an accelerator needs enough to fill it.
_CPU_POINTS, _ACCELERATOR_POINTS = 2**14, 2**23
# Up to so many symbols: the lengths, the block, and an accelerator's group.
_BY_WIDTH: list[tuple[float, Any, Any, Any]] = [
    (16, (128, 256, 512, 1024, 2048), 16, 2),
    (128, (64, 256, 1024, 4096, 8192), 16, 8),
    (math.inf, (64, 256, 1024, 4096, MAX_FFT_LENGTH), 8, 64),
]


class Sizes(NamedTuple):
    """Each row takes the least length of FFT that suits it. Each takes half a second to compile.

    Attributes:
        block, group: How many frequencies, and how many leaves, are transformed at once.
        points: About how many numbers a tile of rows works on at once.
        frequencies: The most that a row may have.
        narrows: Whether a row may choose complex64.
        elsewhere: What runs the narrow FFTs, if they are for another device than the rest.
    """

    lengths: tuple[int, ...]
    block: int
    group: int
    points: int
    frequencies: int = MAX_FREQUENCIES
    narrows: bool = False
    elsewhere: Callable[..., Any] | None = None

    @staticmethod
    def of(width: int, platform: str) -> "Sizes":
        """Many symbols need longer FFTs before they can be coupled, and fewer frequencies."""
        lengths, block, group = next(sizes for most, *sizes in _BY_WIDTH if width <= most)
        group, points = (1, _CPU_POINTS) if platform == "cpu" else (group, _ACCELERATOR_POINTS)
        return Sizes(lengths, block, group, points)

    def tile(self, points_per_row: int) -> int:
        return max(self.points // points_per_row, 1)
