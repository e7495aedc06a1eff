"""The moments of tables given both margins, each as one coefficient of a circular convolution."""

import functools
import itertools
import math
import operator
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from jaxbound._core.numerics import Complexes, Counts, Floats, margins
from jaxbound._core.numerics.log_space import log_sum, log_up
from jaxbound._core.progress import stop_if_given_up
from jaxbound._testing.contingency import lattice, terms
from jaxbound._testing.contingency.product import Tilted, repeated

# In units of work: one point of a column's spectrum, and one count of a cell at one frequency.
POINT_COST, _COUNT_COST = 0.2, 1.0
_POINTS_AT_ONCE, _POINTS_IN_CACHE = 2**18, 2**15
_CENTRING_STEPS, _LONGEST_STEP = 16, 0.5
_ROUGH_LEVEL = 8.0
_LEAST_MASS = 1e-200


class _Cells(NamedTuple):
    """Each cell's counts inside the windows, with shape (strata, r, c, counts).

    Attributes:
        gap: The count less the whole number nearest to its mean.
        shortfall: For the rows and for the columns, each total less the sum of those numbers.
        log_mass: −∞ for a count that is impossible, or that only fills out the array.
    """

    window: lattice.Windows
    gap: Floats
    shortfall: tuple[Floats, Floats]
    log_mass: Floats
    terms: Floats


class Tables:
    """Strata of one shape and of like sizes, whose rows' totals rise. `copies` share margins."""

    def __init__(
        self, rows: Counts, columns: Counts, copies: Counts, statistic: str, cap: float
    ) -> None:
        self._rows, self._columns = rows.astype(float), columns.astype(float)
        self._copies, self._statistic, self._cap = copies, statistic, cap
        self._cells = functools.lru_cache(maxsize=1)(self._cells_at)

    def tilted(self, lam: float, level: float, is_rough: bool = False) -> Tilted:
        rows, copies, cells = self._rows, self._copies, self._cells(level)
        beta, gamma = _centring(cells, lam)
        if is_rough:
            # A steep term grows with the aliases, which would then rule the tilted law.
            rough = _ROUGH_LEVEL if self._cap == math.inf else min(level / 2, 4 * _ROUGH_LEVEL)
            lengths = lattice.fast_lengths(lattice.rough_lengths(rows, rough).max(axis=0))
            return self._measure(cells, lengths, beta, gamma, lam)
        lengths = lattice.shortest_lengths(rows, copies, cells.window, beta, level)
        extra = log_sum(lattice.log_aliases(rows, cells.window, lengths, beta) + np.log(copies))
        return self._measure(cells, lengths, beta, gamma, lam)._replace(extra=log_up(extra))

    def _cells_at(self, level: float) -> _Cells:
        rows, columns = self._rows, self._columns
        while True:
            lo, widths, _ = window = lattice.windows(rows, columns, self._copies, level)
            if np.prod(widths.max(axis=1), dtype=float) <= 8 * lattice.MOST_POINTS:
                break
            level /= 1.5
        sizes = (widths[:-1] + widths[1:] - 1)[..., None]
        place = np.arange(sizes.max())
        count = (np.diff(lo, axis=1) - widths[:-1] + 1)[..., None] + place
        most = np.minimum(rows[:, :, None], columns[:, None, :])[..., None]
        is_possible = (count >= 0) & (count <= most) & (place < sizes)
        mean = terms.expected(rows, columns)[..., None]
        base = np.rint(mean)
        count = np.where(is_possible, count, base)
        shortfall = rows - base.sum(axis=(2, 3)), columns - base.sum(axis=(1, 3))
        log_mass = np.where(is_possible, terms.log_mass(count, mean), -np.inf)
        values = np.minimum(terms.term(self._statistic, count, mean), self._cap)
        return _Cells(window, count - base, shortfall, log_mass, values)

    def _measure(
        self, cells: _Cells, lengths: list[int], beta: Floats, gamma: Floats, lam: float
    ) -> Tilted:
        rows, columns, copies, window = self._rows, self._columns, self._copies, cells.window
        pull = (beta[:, :, None] + gamma[:, None, :])[..., None] * cells.gap
        logs = cells.log_mass + lam * cells.terms + pull
        top = logs.max(axis=3, keepdims=True)
        weights = np.exp(logs - top)
        totals = _column_totals(weights, window.widths)
        weights[:, 0] /= np.maximum(totals, _LEAST_MASS)[..., None]
        targets = np.cumsum(rows, axis=1)[:, :-1] - window.lo.sum(axis=2)[:, 1:-1]
        spectra = _Spectra(weights, window.widths, lengths, targets)

        largest = cells.terms.max(axis=3).sum(axis=(1, 2))
        rounding = spectra.rounding
        scale = spectra.coefficients(cells.terms, np.zeros(1)).real + rounding
        shifts = beta * cells.shortfall[0], gamma * cells.shortfall[1]
        log_scale = np.log(scale[:, 0]) + np.log(np.maximum(totals, _LEAST_MASS)).sum(axis=1)
        log_scale += top.sum(axis=(1, 2, 3)) + terms.log_normaliser(rows, columns)
        log_scale -= shifts[0].sum(axis=1) + shifts[1].sum(axis=1)
        depth = np.where(np.isinf(logs), 0.0, -cells.log_mass).max(axis=3).sum(axis=(1, 2))
        tilts = np.abs(beta)[:, :, None] + np.abs(gamma)[:, None, :]
        sizes = depth + lam * largest + (tilts * (np.abs(cells.gap).max(axis=3) + 1)).sum((1, 2))
        draws = float(copies @ rows.sum(axis=1))
        log_error = terms.rounding(float(copies @ sizes), copies.sum() * tilts[0].size, draws)

        def moments(frequencies: Floats) -> tuple[Complexes, Floats]:
            errors = rounding + 64 * margins.ROUNDOFF * largest[:, None] * frequencies
            values = spectra.coefficients(cells.terms, frequencies)
            return repeated(values / scale, errors / scale, copies)

        def log_moment(other: float) -> float:
            found = self._measure(cells, lengths, beta, gamma, other)
            return found.log_scale + 2 * found.log_error

        cost = len(rows) * spectra.cost
        return Tilted(
            float(copies @ log_scale), log_error, moments, log_moment, cost, window.log_outside
        )


def _centring(cells: _Cells, lam: float) -> tuple[Floats, Floats]:
    """Tilt each row and each column until independent cells have about the right totals.

    A steep term gives a cell two modes, so a step that overshoots halves the next one's limit.
    """
    tilts = [np.zeros_like(each) for each in cells.shortfall]
    limits, last = [each + _LONGEST_STEP for each in tilts], [each.copy() for each in tilts]
    fixed = cells.log_mass + lam * cells.terms
    for side in (1, 0) * (_CENTRING_STEPS if lam else 0):
        logs = fixed + (tilts[0][:, :, None] + tilts[1][:, None, :])[..., None] * cells.gap
        weights = np.exp(logs - logs.max(axis=3, keepdims=True))
        weights /= weights.sum(axis=3, keepdims=True)
        mean = np.vecdot(weights, cells.gap)
        variance = np.vecdot(weights, cells.gap**2) - mean**2
        miss, spread = cells.shortfall[side] - mean.sum(2 - side), variance.sum(2 - side) + 0.1
        if side == 0 and np.all(miss**2 < 0.1 * spread):
            break
        limits[side] = np.where(miss * last[side] < 0, np.abs(last[side]) / 2, 1.2 * limits[side])
        last[side] = np.clip(miss / spread, -limits[side], limits[side])
        tilts[side] += last[side]
    return tilts[0], tilts[1]


def _column_totals(weights: Floats, widths: Counts) -> Floats:
    """Return the weight of all the ways to fill each column."""
    totals = np.empty((len(weights), widths.shape[1]))
    for j in range(totals.shape[1]):
        steps = _steps(weights[:, :, j], widths[:, j])
        totals[:, j] = functools.reduce(np.matmul, steps)[:, 0, 0]
    return totals


def _steps(cells: np.ndarray, widths: Counts) -> list[np.ndarray]:
    """Return each cell of a column as a matrix, from one running total to the next."""
    return [
        sliding_window_view(cells[..., k, : before + after - 1], after, axis=-1)[..., ::-1, :]
        for k, (before, after) in enumerate(itertools.pairwise(widths))
    ]


class _Spectra:
    """Convolves the columns, whose weights each sum to at most 1, at any frequency of S."""

    def __init__(
        self, weights: Floats, widths: Counts, lengths: list[int], targets: Floats
    ) -> None:
        self._weights, self._widths, self._lengths = weights, widths, lengths
        # The running totals before this one are taken from the top, and the rest from the bottom.
        self._middle = middle = (len(lengths) - 1) // 2
        # These are conjugates, as `vecdot` takes them.
        self._phases = []
        for k in (*range(middle), *range(len(lengths) - 1, middle - 1, -1)):
            turns = np.mod(targets[:, k, None], lengths[k]) * np.arange(lengths[k]) % lengths[k]
            self._phases.append(np.exp(-1j * math.tau / lengths[k] * turns) / lengths[k])
        points, sizes = math.prod(lengths), np.array(lengths)[:, None]
        folded = np.maximum(widths[1 + middle] / lengths[middle], 1)
        self._size = points * folded.max() + int((widths[:-1] * widths[1:]).max())
        steps = (widths[1:-2] * widths[2:-1]).sum()
        self.cost = POINT_COST * float(points * np.sum(1 + folded) / 2 + 2 * steps)
        self.cost += _COUNT_COST * 2 * float(widths.sum())
        each = np.sqrt(sizes) * margins.FFT_ERROR * np.log2(sizes + 1)
        each = each + margins.ROUNDOFF * (2 * widths[1:-1] + 64)
        self.rounding = math.expm1(float(each.sum() + 4 * margins.ROUNDOFF * (sizes + 32).sum()))

    def coefficients(self, values: Floats, frequencies: Floats) -> Complexes:
        """Return an array of shape (strata, frequencies)."""
        block = max(int(_POINTS_AT_ONCE / (self._size * len(values))), 1)
        parts = np.split(frequencies, np.arange(block, frequencies.size, block))
        return np.concatenate([self._of_block(values, part) for part in parts], axis=1)

    def _of_block(self, values: Floats, frequencies: Floats) -> Complexes:
        stop_if_given_up()
        lengths, middle, sides = self._lengths, self._middle, []
        for j, widths in enumerate(self._widths.T):
            counts = np.s_[:, None, :, j, : (widths[:-1] + widths[1:]).max() - 1]
            turns = values[counts] * frequencies[:, None, None]
            cells = self._weights[counts] * np.exp(1j * math.tau * (turns - np.rint(turns)))
            steps = _steps(cells, widths)
            top = _side(steps[: middle + 1], lengths)
            bottom = _side([step.mT for step in steps[:middle:-1]], lengths[::-1])
            sides.append((top[..., None, :], bottom[..., None, :, :]))
        # A few lines of the spectra at a time, so that they stay in the processor's cache.
        line, lines = top[..., 0].size * lengths[middle], []
        step = max(_POINTS_IN_CACHE // line, 1)
        for start in range(0, bottom.shape[-2], step):
            some = np.s_[..., start : start + step, :]
            spectra = (_spectrum(a, b[some], lengths[middle]) for a, b in sides)
            product = functools.reduce(operator.imul, spectra)
            lines.append(np.vecdot(self._phases[-1][:, None, None, None], product))
        # One axis at a time, so that no sum is long enough for its rounding to matter.
        found = np.concatenate(lines, axis=-1)
        for phase in reversed(self._phases[:-1]):
            found = np.vecdot(phase[:, None], found.reshape(len(phase), -1, phase.shape[1]))
        return found.reshape(len(values), -1)


def _side(steps: list[Complexes], lengths: list[int]) -> Complexes:
    """Transform over every running total but the last, which stays as the last axis."""
    found = steps[0]
    for step, length in zip(steps[1:], lengths, strict=False):
        found = _spectrum(found[..., None, :], step.mT[..., None, :, :], length).mT
        found = found.reshape(*found.shape[:2], -1, found.shape[-1])
    return found


def _spectrum(a: Complexes, b: Complexes, length: int) -> Complexes:
    """Wrap the product of two arrays round a circle along the last axis, and transform it."""
    width = a.shape[-1]
    wrapped = np.empty((*np.broadcast_shapes(a.shape, b.shape)[:-1], length), complex)
    np.multiply(a[..., :length], b[..., :length], out=wrapped[..., :width])
    wrapped[..., width:] = 0
    for start in range(length, width, length):
        part = np.s_[..., start : start + length]
        wrapped[..., : width - start] += a[part] * b[part]
    return fft.fft(wrapped, overwrite_x=True)
