"""The static sizes of the kernel. They depend on the alphabet and the device, and on no row."""

import math
from typing import Any, NamedTuple

from jaxbound._core.limits import MAX_FFT_LENGTH

# A CPU is fastest when a tile stays in its cache, and an accelerator needs enough to fill it.
_CPU_POINTS, _ACCELERATOR_POINTS = 2**14, 2**22
# Up to so many symbols: the lengths, and the block. Each length takes half a second to compile.
_BY_WIDTH: list[tuple[float, Any, Any]] = [
    (16, (128, 256, 512, 1024, 2048), 16),
    (128, (64, 256, 1024, 4096, 8192), 16),
    (math.inf, (64, 256, 1024, 4096, MAX_FFT_LENGTH), 8),
]


class Sizes(NamedTuple):
    """Each row takes the least of `lengths` that suits it.

    Attributes:
        block: How many frequencies are transformed at once.
        points: About how many numbers a tile of rows works on at once.
    """

    lengths: tuple[int, ...]
    block: int
    points: int

    @staticmethod
    def of(width: int, platform: str) -> "Sizes":
        """Many symbols need longer FFTs before they can be coupled, and fewer frequencies."""
        lengths, block = next(sizes for most, *sizes in _BY_WIDTH if width <= most)
        points = _CPU_POINTS if platform == "cpu" else _ACCELERATOR_POINTS
        return Sizes(lengths, block, points)

    def tile(self, points_per_row: int) -> int:
        return max(self.points // points_per_row, 1)
