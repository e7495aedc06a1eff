"""Intervals for the information and the capacity of a sampled channel.

See docs/proofs/intervals.md.
"""

from __future__ import annotations

import functools

import numpy as np

from jaxbound import _data
from jaxbound._core.numerics import ArrayLike, BySymbol, Floats
from jaxbound._data.tables import checked_table, with_inputs
from jaxbound._intervals.batch import log_size, quantity_result
from jaxbound._intervals.quantities.capacity import capacity_ends
from jaxbound._intervals.quantities.information import channel_ends, largest_information, pairs_ends
from jaxbound._intervals.results import QuantityResult
from jaxbound._radius.anytime import checked_looks


def information_interval(
    table: BySymbol,
    delta: ArrayLike,
    inputs: BySymbol | None = None,
    *,
    unseen: int | None = None,
    normalize: bool = False,
    anytime: bool = False,
    horizon: float | None = None,
) -> QuantityResult:
    """Bound the mutual information I(X; Y), from a table that counts each x with each y.

    The interval holds I with a probability of at least 1 − δ. With no `inputs`, the table is one
    sample of i.i.d. pairs, of a size that was fixed in advance. With `inputs`, each row is a sample
    of a channel's outputs for one input. The row totals and `inputs` must then not depend on
    those outputs. Every possible x needs a row, and every possible y a column or a place in
    `unseen`.

    Args:
        table: Whole numbers of shape (..., inputs, outputs), a pandas frame, a dict of dicts, or a
            tally of pairs. A row may be all 0. A table of a batch that has no draws gets the widest
            interval, and the status "no_draws".
        delta: The risk, in (0, 1]. It broadcasts against (...).
        inputs: The pmf of X, as counts, probabilities or percentages of shape (..., inputs). Where
            it and the table both name the inputs they are matched by name, and one that the table
            lacks was never sent.
        unseen: How many more outputs are possible than the table has columns. A tally of pairs
            needs it, even if it is 0.
        normalize: Accept `inputs` with any sum.
        anytime: Whether to hold at every size of the table at once, so that you may look after
            each draw and stop when you like. A channel's inputs may then depend on its outputs.
            The table's rows and columns must not change between looks.
        horizon: With `anytime`, the number of pairs, or of draws in a channel's row, at which
            to be tightest. It is no limit. Keep it and δ the same at every look.

    Returns:
        A `QuantityResult`, with `lower`, `upper` and the plug-in `estimate`, in nats. The estimate
        leaves out the inputs that were never sent.

    Raises:
        ValueError: On bad input, naming the cause and the row.

    Example:
        >>> import jaxbound as jb
        >>> found = jb.information_interval([[4500, 500], [500, 4500]], 0.05, inputs=[0.5, 0.5])
        >>> print(f"{found.lower:.2f} {found.estimate:.2f} {found.upper:.2f}")
        0.35 0.37 0.39
    """
    counts, looks = checked_table(table, unseen), checked_looks(anytime, horizon)
    if inputs is None:
        shape, tables, risks = _broadcast_tables(counts.values, delta)
        drawn, most = tables.sum(axis=(1, 2)) > 0, log_size(min(tables.shape[1:]))
        ends_of = functools.partial(pairs_ends, looks=looks)
        return quantity_result(ends_of, [tables, risks], drawn, most, shape)

    cells, weights = with_inputs(counts, inputs, normalize)
    shape, tables, risks = _broadcast_tables(cells, delta, inputs=np.empty(weights.shape[:-1]))
    weights = np.broadcast_to(weights, (*shape, weights.shape[-1])).reshape(tables.shape[:2])
    drawn = np.any(tables.any(axis=2) & (weights > 0), axis=1)
    most = np.minimum(largest_information(weights), log_size(tables.shape[2]))
    ends_of = functools.partial(channel_ends, looks=looks)
    return quantity_result(ends_of, [tables, risks, weights], drawn, most, shape)


def capacity_interval(
    table: BySymbol,
    delta: ArrayLike,
    *,
    unseen: int | None = None,
    anytime: bool = False,
    horizon: float | None = None,
) -> QuantityResult:
    """Bound a channel's capacity, from a table that counts the outputs for each of its inputs.

    The interval holds the capacity with a probability of at least 1 − δ. The row totals must not
    depend on the outputs. They may be fixed in advance, or come from inputs that were drawn at
    random. Every input needs a row, and every possible output a column or a place in `unseen`.

    Args:
        table: Counts in any form that `information_interval` takes. An input that was
            never sent has a row of 0, and raises the upper end. A table of a batch that has no
            draws gets the widest interval, and the status "no_draws".
        delta: The risk, in (0, 1]. It broadcasts against (...).
        unseen: How many more outputs are possible than the table has columns. A tally of pairs
            needs it, even if it is 0.
        anytime: Whether to hold at every size of the table at once, so that you may look after
            each draw and stop when you like. The inputs may then depend on past outputs.
            The table's rows and columns must not change between looks.
        horizon: With `anytime`, the number of draws in a row at which to be tightest.
            It is no limit. Keep it and δ the same at every look.

    Returns:
        A `QuantityResult`, with `lower`, `upper` and the plug-in `estimate`, in nats for each use
        of the channel. Its `inputs` is a pmf on the rows that reaches `lower`.

    Raises:
        ValueError: On bad input, naming the cause and the row.

    Example:
        >>> import jaxbound as jb
        >>> found = jb.capacity_interval([[4500, 500], [500, 4500]], 0.05)
        >>> print(f"{found.lower:.2f} {found.estimate:.2f} {found.upper:.2f}", found.inputs)
        0.34 0.37 0.39 [0.5 0.5]
    """
    shape, tables, risks = _broadcast_tables(checked_table(table, unseen).values, delta)
    drawn, most = tables.sum(axis=(1, 2)) > 0, log_size(min(tables.shape[1:]))
    uniform = np.full(tables.shape[:2], 1 / tables.shape[1])
    ends_of = functools.partial(capacity_ends, looks=checked_looks(anytime, horizon))
    return quantity_result(ends_of, [tables, risks], drawn, most, shape, uniform)


def _broadcast_tables(
    counts: Floats, delta: ArrayLike, **others: Floats
) -> tuple[tuple[int, ...], Floats, Floats]:
    """Return the batch's shape, and a table and a δ for each of its problems."""
    *batch, rows, columns = counts.shape
    flat = counts.reshape(*batch, rows * columns)
    given = {"delta": _data.checked_delta(delta), **others}
    shape, cells, (risks, *_) = _data.broadcast_rows(flat, given, "the tables")
    return shape, cells.reshape(-1, rows, columns), risks
