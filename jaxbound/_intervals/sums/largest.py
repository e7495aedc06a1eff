"""The largest value of a sum over each ball of a batch: search on the device, then prove."""

from typing import Any, NamedTuple

import jax
import numpy as np

from jaxbound._core.numerics import Floats
from jaxbound._execution.hardware import Hardware, RowSize
from jaxbound._execution.runner import run
from jaxbound._intervals.sums.ball import Ball
from jaxbound._intervals.sums.prover import proved_largest
from jaxbound._intervals.sums.search import search
from jaxbound._intervals.sums.terms import Curve, Multipliers, Terms

# A shape is compiled for one problem at a time, and for a tile of about so many symbols.
_TILE_SYMBOLS, _MOST_ALONE = 256, 64


class Largest(NamedTuple):
    """A proved bound, and a w near which the sum reaches it."""

    bound: Floats
    w: Floats


def largest(terms: Terms, ball: Ball, penalty: Floats | float = 0.0) -> Largest:
    """Bound Σ f(w) − Σ_x penalty_x·D(p_x‖w_x) over each ball."""
    penalties = np.zeros(ball.n.shape) + penalty
    count, rows, symbols = ball.base.shape
    sizes = (count, _padded_size(rows, 1), _padded_size(symbols, 4))

    def padded(leaf: Any) -> Any:
        return np.pad(leaf, [(0, size - has) for size, has in zip(sizes, leaf.shape, strict=False)])

    width = sizes[1] * sizes[2]
    tile = 1 if count <= _MOST_ALONE else max(_TILE_SYMBOLS // width, 1)
    problems = jax.tree.map(padded, (terms, ball, penalties))
    group = Hardware.for_one_call(tile).exact
    eta, nu, *points = run(search, (), problems, group, RowSize(width))
    found = Multipliers(eta, nu[:, :rows], *(each[:, :rows, :symbols] for each in points))
    w = ball.base * np.exp(np.clip(np.nan_to_num(found.peak), ball.lo, ball.hi))
    return Largest(proved_largest(terms, ball, penalties, found), w)


def largest_on_channel(curve: Curve, ball: Ball, rows: Ball | None) -> Largest:
    """Bound the sum over a channel's ball, or row by row if `rows` has a ball for each in turn."""
    if rows is None:
        return largest(curve, ball)
    found = largest(curve.reshaped(rows), rows)
    bound = sum_up(ball, *found.bound.reshape(ball.n.shape).T)
    return Largest(bound, found.w.reshape(ball.base.shape))


def _padded_size(size: int, least: int) -> int:
    """Round up to one of few compiled sizes: powers of 4, then of 2, then two in each octave."""
    padded = least
    while padded < size:
        padded *= 4 if padded < 64 else 2
    return 3 * padded // 4 if 256 < size <= 3 * padded // 4 else padded


def sum_up(ball: Ball, *parts: Floats) -> Floats:
    """Add numbers that are each a bound, or within the ball's `error` of one."""
    return sum(part + ball.error * np.abs(part) for part in parts) + np.zeros(len(ball.t))
