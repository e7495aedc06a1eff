"""What one row of the cover takes. The other stages take no more, so it sizes their batches too."""

from jaxbound._execution.hardware import RowSize
from jaxbound._radius.tuning.cover.harden import BLOCK, stretch_count
from jaxbound._radius.tuning.cover.search import DEFAULT_CELLS


def row_size(symbols: int, cells: int = DEFAULT_CELLS, itemsize: int = 8) -> RowSize:
    """Count a few tables to search, and a few to harden."""
    searching = 8 * symbols * cells * 3 * max(cells, 8)
    hardening = 4 * min(symbols, 2 * BLOCK) * max(cells, 8) * stretch_count(cells)
    step = symbols * max(cells / 8, 1) ** 2
    return RowSize(symbols, itemsize * max(searching, hardening), step)
