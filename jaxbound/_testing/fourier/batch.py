"""Run the kernel on some rows of a batch."""

import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array

from jaxbound._core.laws.cells import Cells, family_and_order
from jaxbound._core.numerics import Floats
from jaxbound._core.programs.needed import where_needed
from jaxbound._core.spectra.sizes import Sizes
from jaxbound._execution.hardware import Hardware, RowSize
from jaxbound._execution.placing import placed
from jaxbound._execution.runner import run
from jaxbound._testing.fourier import planner
from jaxbound._testing.fourier.plan import Null
from jaxbound._testing.fourier.prover import prove

_LENGTHS, _FREQUENCIES, _BLOCK = (64, 128, 256, 512, 1024, 2048, 4096), 2048, 16
# A row holds a few arrays of every frequency.
_ROW_BYTES = 16 * 16 * _FREQUENCIES
_LEAST_ROWS, _LEAST_WIDTH = 4096, 8
# Finer than this, few rows can be bracketed with those frequencies.
_LEAST_TOLERANCE = 0.002


class Batch:
    """The kernel for a batch of so many rows, with up to so many possible symbols in each.

    Attributes:
        rows_at_once: Enough rows to keep every device and thread busy for a while.
    """

    def __init__(self, rows: int, symbols: int) -> None:
        # A few shapes serve every batch.
        rows, self._width = (
            max(rows, _LEAST_ROWS),
            max(1 << (symbols - 1).bit_length(), _LEAST_WIDTH),
        )
        self._hardware, self._size = Hardware.of(None, None, rows), RowSize(self._width, _ROW_BYTES)
        exact, threads = self._hardware.exact, self._hardware.threads
        self.rows_at_once = 8 * threads * exact.batch_rows(rows, self._size) * len(exact.devices)

    def brackets(
        self,
        fineness: float,
        counts: Floats,
        weights: Floats,
        samples: int,
        statistic: str,
        tolerance: float,
    ) -> tuple[Floats, Floats]:
        """Bracket each ln p, to about the tolerance over `fineness`."""
        hardware, rows, (family, order) = self._hardware, len(counts), family_and_order(statistic)
        if tolerance / fineness < _LEAST_TOLERANCE:
            return np.full(rows, -np.inf), np.zeros(rows)
        commonest = np.argsort(-weights, axis=1)[:, : self._width]
        # A last row with no draws is what fills out the batch, and costs nothing.
        padding = [(0, 1), (0, self._width - commonest.shape[1])]
        sides = [np.pad(np.take_along_axis(a, commonest, 1), padding) for a in (counts, weights)]
        given = *sides, *(np.full(rows + 1, each) for each in (order, tolerance / fineness))
        settings = samples, family, placed(hardware, functools.partial(_sizes, self._width))
        kept = "lower", "upper"
        found = run(
            kernel, settings, given, hardware.exact, self._size, kept, threads=hardware.threads
        )
        return found["lower"][:-1], found["upper"][:-1]


def _sizes(width: int, platform: str) -> Sizes:
    sizes = Sizes.of(width, platform)
    return sizes._replace(lengths=_LENGTHS, block=_BLOCK, frequencies=_FREQUENCIES)


def kernel(row: Any, samples: int, family: str, sizes: Sizes) -> dict[str, Array]:
    counts, weights, order, tolerance = row
    null = Null(Cells.of(jnp.sum(counts), weights, samples, jnp), family, order)
    observed = jnp.sum(null.term(counts))
    make_plan = functools.partial(planner.make_plan, sizes)
    given = null, counts, observed, tolerance
    # So the plan is read from a buffer, and each of its whole numbers has one value.
    shapes = jax.eval_shape(make_plan, *given)
    blank = jax.tree.map(lambda each: jnp.zeros(each.shape, each.dtype), shapes)
    tile, needed = sizes.tile(counts.size * planner.POINTS), (observed > 0).astype(int)
    plan = where_needed(make_plan, tile, needed, blank, *given)
    lower, upper = prove(null, observed, plan, sizes)
    return {"lower": lower, "upper": upper}
