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


def rows_at_once(rows: int) -> int:
    """Return enough of a batch's rows to keep every device and thread busy for a while."""
    hardware = Hardware.of(None, None, rows)
    each = hardware.exact.batch_rows(rows, RowSize(1, _ROW_BYTES))
    return 8 * hardware.threads * each * len(hardware.exact.devices)


def brackets(
    rows: int,
    fineness: float,
    counts: Floats,
    weights: Floats,
    samples: int,
    statistic: str,
    tolerance: float,
) -> tuple[Floats, Floats]:
    """Bracket each ln p, to about the tolerance over `fineness`. The batch has so many rows."""
    hardware, (family, order) = Hardware.of(None, None, rows), family_and_order(statistic)
    # The commonest symbol goes first. A few widths serve every alphabet.
    live = int(np.count_nonzero(weights, axis=1).max())
    commonest = np.argsort(-weights, axis=1)[:, :live]
    width = live if live <= 16 else 1 << (live - 1).bit_length()
    # An accelerator would otherwise fill its batch with copies of the last row's work.
    padding = [(0, 1), (0, width - live)]
    sides = [np.pad(np.take_along_axis(each, commonest, 1), padding) for each in (counts, weights)]
    given = *sides, *(np.full(len(counts) + 1, each) for each in (order, tolerance / fineness))
    sizes = placed(hardware, functools.partial(_sizes, width))
    settings, size = (samples, family, sizes), RowSize(width, _ROW_BYTES)
    kept = "lower", "upper"
    found = run(kernel, settings, given, hardware.exact, size, kept, threads=hardware.threads)
    return found["lower"][:-1], found["upper"][:-1]


def _sizes(width: int, platform: str) -> Sizes:
    sizes = Sizes.of(width, platform)
    return sizes._replace(lengths=_LENGTHS, block=_BLOCK, frequencies=_FREQUENCIES)


def kernel(row: Any, samples: int, family: str, sizes: Sizes) -> dict[str, Array]:
    counts, weights, order, tolerance = row
    null = Null(Cells.of(jnp.sum(counts), weights, samples, jnp), family, order)
    observed = jnp.sum(null.term(counts))
    make_plan, given = (
        functools.partial(planner.make_plan, sizes),
        (null, counts, observed, tolerance),
    )
    # So the plan is read from a buffer, and each of its whole numbers has one value.
    shapes = jax.eval_shape(make_plan, *given)
    blank = jax.tree.map(lambda each: jnp.zeros(each.shape, each.dtype), shapes)
    tile, needed = sizes.tile(counts.size * planner.POINTS), (observed > 0).astype(int)
    plan = where_needed(make_plan, tile, needed, blank, *given)
    lower, upper = prove(null, observed, plan, sizes)
    return {"lower": lower, "upper": upper}
