"""How a sweep is cut: alphabets into a few padded widths, and rows into chunks."""

from collections.abc import Iterator

import numpy as np

from jaxbound._core.numerics import Counts
from jaxbound._execution.hardware import Hardware, power_of_two
from jaxbound._radius.methods import Method
from jaxbound._radius.tuning.cover.size import row_size
from jaxbound._sweep.chunk import Span
from jaxbound._sweep.problems import Problems

# A width is worth compiling once padding would waste about as long as compiling takes.
_SYMBOLS_PER_COMPILATION = 100_000
_LEAST_SHRINKING, _MOST_PADDING = 0.8, 64
_BATCHES_PER_CHUNK = 16
_SYMBOLS_PER_CHUNK = 2**20
_PUBLISHED_ROWS, _BRACKET_ROWS = 2**14, 2**5


def padded_widths(widths: Counts, rows: Counts) -> Counts:
    """Choose the widths to compile, given the rows of each alphabet size. They are sorted."""
    sizes, codes = np.unique(widths, return_inverse=True)
    chosen, waste = [sizes[-1]], 0
    for size, count in zip(sizes[::-1], np.bincount(codes, rows)[::-1], strict=True):
        waste += count * (chosen[-1] - size)
        wasteful = waste > _SYMBOLS_PER_COMPILATION and size <= _LEAST_SHRINKING * chosen[-1]
        if wasteful or size * _MOST_PADDING < chosen[-1]:
            chosen.append(size)
            waste = 0
    return np.array(chosen[::-1])


class Chunking:
    def __init__(self, problems: Problems, hardware: Hardware) -> None:
        lengths, widths = problems.runs()
        self._widths = padded_widths(widths, lengths)
        sizes = np.array([_chunk_rows(int(w), problems.methods, hardware) for w in self._widths])
        # A run's length in chunks, so that a chunk of mixed rows costs about what any other does.
        chunks = lengths / sizes[np.searchsorted(self._widths, widths)]
        self._edges = np.append(0.0, np.cumsum(lengths))
        self._positions = np.append(0.0, np.cumsum(chunks))

    def padded(self, widths: Counts) -> Counts:
        return self._widths[np.searchsorted(self._widths, widths)]

    def cut(self, span: Span) -> Iterator[Span]:
        """Cut rows into chunks. From the end of any chunk, the same ones follow."""
        start = span.start
        while start < span.stop:
            position = np.interp(start, self._edges, self._positions)
            stop = round(np.interp(position + 1, self._positions, self._edges))
            stop = min(max(stop, start + 1), span.stop)
            yield Span(start, stop)
            start = stop


def _chunk_rows(width: int, methods: list[Method], hardware: Hardware) -> int:
    """Return as many rows as the slowest method does in a second or so."""
    most = power_of_two(_SYMBOLS_PER_CHUNK / width)
    sizes = []
    for method in methods:
        if method.is_stage:
            group = hardware.search if method.name == "cover" else hardware.exact
            batch = group.batch_rows(most, row_size(width)) * len(group.devices)
            sizes.append(batch * max(min(_BATCHES_PER_CHUNK, most // batch), 1))
        else:
            rows = _PUBLISHED_ROWS if method.uniform else _BRACKET_ROWS
            sizes.append(min(rows, most))
    return min(sizes, default=most)
