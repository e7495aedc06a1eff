"""The windows and the lengths of a table's transform, and what each changes in its law.

A column is read as its running totals down the rows. Every array leads with an axis of strata.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import fft

from jaxbound._core.numerics import Counts, Floats, margins
from jaxbound._core.numerics.log_space import log_sum
from jaxbound._core.search import bisect, whole_halfway
from jaxbound._testing.contingency import terms

MOST_POINTS = 2**22


class Windows(NamedTuple):
    """Column j's total over its first k rows is from lo[:, k, j], for widths[k, j] values."""

    lo: Floats
    widths: Counts
    log_outside: float


def windows(rows: Floats, columns: Floats, copies: Counts, level: float) -> Windows:
    """Leave out about exp(−level) in all. A running total is hypergeometric."""
    total, above = rows.sum(axis=1)[:, None, None], np.cumsum(rows, axis=1)[:, :-1, None]
    # The second side is that of the rest of the column, whose upper end is the total's lower.
    drawn, size = np.stack([above, total - above]), columns[:, None, :]
    mean, most = drawn * size / total, np.minimum(drawn, size)
    each = -level - math.log(2 * copies.sum() * mean[0, 0].size)

    def log_tail(count: Floats) -> Floats:
        return np.where(
            count > most, -np.inf, _log_tail(np.minimum(count, most), drawn, size, total)
        )

    inside = np.floor(mean)
    outside = np.minimum(most + 1, inside + np.ceil(np.sqrt(-2 * each * mean) - each))
    steps = int((outside - inside).max()).bit_length()
    outside, _ = bisect(
        lambda count: log_tail(count) <= each, outside, inside, steps, whole_halfway
    )
    risk = log_sum(log_tail(outside) + np.log(copies)[:, None, None])
    hi, lo = outside[0] - 1, size - (outside[1] - 1)
    widths = np.pad((hi - lo).max(axis=0).astype(np.int64), ((1, 1), (0, 0))) + 1
    lo = np.concatenate([0 * size, lo, size], axis=1)
    return Windows(lo, widths, risk + margins.WINDOW_RISK_MARGIN)


def _log_tail(count: Floats, drawn: Floats, size: Floats, total: Floats) -> Floats:
    """Bound ln P{X ≥ count} by a geometric series, since each mass falls faster than the last."""
    count, drawn, size, total = np.broadcast_arrays(count, drawn, size, total)
    cells = np.stack([count, size - count, drawn - count, total - drawn - size + count], axis=-1)
    sides = np.stack([drawn, total - drawn], axis=-1), np.stack([size, total - size], axis=-1)
    means = terms.expected(*sides[::-1]).reshape(cells.shape)
    logs = terms.log_mass(np.maximum(cells, 0), means).sum(axis=-1) + terms.log_normaliser(*sides)
    logs += margins.HARDENING_MARGIN * (100 + np.abs(logs) + np.abs(count - means[..., 0]) / 2**16)
    ratio = cells[..., 1] * cells[..., 2] / ((count + 1) * np.maximum(cells[..., 3] + 1, 1))
    rest = 1 - ratio * (1 + 8 * margins.ROUNDOFF)
    is_proved = (rest > 0) & (cells[..., 3] >= 0)
    return np.where(is_proved, logs - np.log(np.where(is_proved, rest, 1)), 0.0)


def rough_lengths(rows: Floats, level: float) -> Floats:
    """Guess the lengths whose aliases have the mass exp(−level). The largest row is last."""
    level += math.log(rows.shape[-1] * (rows.shape[-1] - 1))
    variance = 1 / (1 / rows[..., :-1] + 1 / rows[..., -1:])
    return np.minimum(np.sqrt(2 * level * variance) + level / 8, np.cumsum(rows, -1)[..., :-1] + 1)


def log_aliases(rows: Floats, window: Windows, lengths: list[int], beta: Floats) -> Floats:
    """Bound the mass of the tables whose running row totals are off by multiples of the lengths.

    It is relative to the law's, for each stratum. A draw that row i gains has the weight exp(β_i).
    """
    start = window.lo.sum(axis=2)[:, 1:-1] - np.cumsum(rows, axis=1)[:, :-1]
    ends = start.min(axis=0), start.max(axis=0) + (window.widths[1:-1] - 1).sum(axis=1)
    shifts = [
        length * np.arange(min(-(-lo // length), 0), max(hi // length, 0) + 1)
        for lo, hi, length in zip(*ends, lengths, strict=True)
    ]
    # For each shift of the running total, the ways to it that have been off somewhere.
    last, logs = np.zeros(1), np.full((len(rows), 1), -np.inf)
    for row, tilt, shift in zip(rows.T, beta.T, [*shifts, np.zeros(1)], strict=True):
        row, gain = row[:, None, None], shift - last[:, None]
        steps = terms.log_mass(np.maximum(row + gain, 0), row) - terms.log_mass(row, row)
        pull = tilt[:, None, None] * gain
        steps += pull + margins.HARDENING_MARGIN * (100 + np.abs(steps) + np.abs(pull))
        steps[row + gain < 0] = -np.inf
        first_time = np.where(shift != 0, steps[:, last == 0][:, 0], -np.inf)
        logs = np.logaddexp(np.logaddexp.reduce(logs[:, :, None] + steps, axis=1), first_time)
        last = shift
    return logs[:, 0] + margins.WINDOW_RISK_MARGIN


def shortest_lengths(
    rows: Floats, copies: Counts, window: Windows, beta: Floats, level: float
) -> list[int]:
    """Look for few points whose aliases are under exp(−level), or else take the most that fit."""
    sizes = np.log(copies)

    def passes(lengths: list[int]) -> bool:
        return log_sum(log_aliases(rows, window, lengths, beta) + sizes) <= -level

    wanted = rough_lengths(rows, level + math.log(copies.sum())).max(axis=0)
    room = (MOST_POINTS / np.prod(wanted)) ** (1 / wanted.size)
    scale = min(1.0, room)
    while not passes(lengths := fast_lengths(scale * wanted)):
        if scale >= room:
            return lengths
        scale = min(1.1 * scale, room)
    shrinking = list(range(len(lengths)))
    while shrinking and math.prod(lengths) * len(rows) > 256:
        k = shrinking.pop(0)
        shorter = [
            *lengths[:k],
            fft.prev_fast_len(max(lengths[k] * 15 // 16, 1)),
            *lengths[k + 1 :],
        ]
        if shorter != lengths and passes(shorter):
            lengths = shorter
            shrinking.append(k)
    return lengths


def fast_lengths(lengths: Floats) -> list[int]:
    return [fft.next_fast_len(math.ceil(length)) for length in lengths]
