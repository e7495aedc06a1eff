"""A leaf's spectrum from a few evenly spaced counts, and a bound on what that misses.

docs/proofs/large-means.md has the proof, and names the numbers K, Γ, E, D and Y.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from jaxbound._core.laws.model import HIGHEST_CONTOUR, Model
from jaxbound._core.numerics import Complexes, Counts, Floats, margins

# Each block of so many angles is the first block, turned.
ANGLES_AT_ONCE = 256


class Shape(NamedTuple):
    """What is proved of some tilted leaves, a row each. Masses are over exp(log_total).

    Attributes:
        log_total: No less than the logarithm of the leaf's mass.
        mode: The most that the mass of one count can be.
        edge: E, the sum of that most at the window's two ends.
        law_bend, term_bend: The most that the second derivatives of ln P and of the term can be.
        slope: Γ, the most that the term's slope can be.
        kink: Half of the jump in that slope.
    """

    log_total: Floats
    mode: Floats
    edge: Floats
    law_bend: Floats
    term_bend: Floats
    slope: Floats
    kink: Floats

    def _contour(self, s: Any, frequency: Any) -> tuple[Floats, Floats]:
        """Bound an integral at this frequency, along the top of a contour and along its sides."""
        bend = self.law_bend + np.abs(s) * self.term_bend
        room = np.maximum(frequency - np.imag(s) * self.slope, 1e-100)
        # The contour need rise no further than where its top is below exp(−40).
        height = np.minimum(room / bend, HIGHEST_CONTOUR / np.sqrt(bend))
        fall = room - bend * height / 2
        sides = 2 * self.edge / fall + 8 * self.mode * np.abs(s) * self.kink / fall**2
        return np.exp(-fall * height), sides

    def aliasing(self, s: Any, angle: float, stride: Any, area: Any) -> Floats:
        """Bound how far a sum at this stride is from its integral, for a leaf of that area."""
        top, sides = self._contour(s, math.tau / stride - angle)
        return 2 * area * top / np.maximum(1 - top, 1e-100) + sides

    def beyond(self, s: Any, angle: Any) -> Floats:
        """Bound the modulus of a wide leaf's spectrum, from this angle up to π."""
        top, sides = self._contour(s, angle)
        return np.minimum(top + sides + self.aliasing(s, math.pi, 1, 1.0), 1)


def first_and_last(ends: Counts, stride: Counts) -> tuple[Counts, Counts]:
    """Return the first node, and the strides to the last. Over 1, both lie beyond the window."""
    first, least_last = ends[0] - (stride > 1), ends[1] + (stride > 1)
    return first, -((first - least_last) // stride)


class Nodes:
    """Evenly spaced counts in the windows of some kinds, a row each, padded with the last."""

    def __init__(
        self, model: Model, kinds: Counts, ends: Counts, stride: Counts, cap: Floats
    ) -> None:
        """Each kind's term is cut at its `cap`, which is infinite if its stride is over 1."""
        law, statistic = model
        kind, self._stride = kinds[:, None], stride[:, None]
        first, self._last = first_and_last(ends[:, :, None], self._stride)
        place = np.arange(self._last.max() + 1)
        count = first + self._stride * np.minimum(place, self._last)
        self._is_node, self._span = place <= self._last, self._stride * self._last
        self._gap = (count - law.base[kind]).astype(np.float64)
        self._terms = np.minimum(statistic.terms(kind, count), cap[:, None])
        self._log_mass = law.log_mass(kind, count)

        # At a stride of 1 these are never read, and need only be finite.
        self._is_wide, hull = self._stride > 1, (kind, count[:, :1], count[:, -1:])
        law_bend, term_bend = (np.where(self._is_wide, each.bend(*hull), 1.0) for each in model)
        is_uncut = np.isinf(cap[:, None]) | ~self._is_wide
        if not np.all(np.isfinite(law_bend + term_bend) & is_uncut):
            raise ArithmeticError("a leaf that is not smooth was given a stride")
        kink = statistic.kink(kind)
        rise = np.abs(self._terms[:, -1:] - self._terms[:, :1]) + 2 * _largest(self._rounding(1, 0))
        slope = rise / np.maximum(self._span, 1) + term_bend * self._span / 2 + 2 * kink
        self._smoothness = law_bend, term_bend, slope, kink

    def _rounding(self, size: float, tilt: float) -> Floats:
        """Bound the error in each node's ln P + s·term + b·gap, where |s| and |b| are these."""
        sizes = size * self._terms + (1 + size) * (1 - self._log_mass) + tilt * np.abs(self._gap)
        return 4 * margins.TERM_ERROR * sizes

    def _tilted(self, lam: float, beta: float, log_total: Floats | None) -> tuple[Floats, Shape]:
        logs = self._log_mass + lam * self._terms + beta * self._gap
        log_total = _largest(logs) if log_total is None else log_total
        mass = np.exp(logs - log_total) * self._is_node
        law_bend, term_bend, _, kink = self._smoothness
        # Between two nodes, the logarithm is at most so much above the larger.
        bulge = (law_bend + abs(lam) * term_bend) * self._stride**2 / 8
        bulge += abs(lam) * kink * self._stride / 2
        growth = np.exp(bulge * self._is_wide + _largest(self._rounding(abs(lam), abs(beta))))
        last_two = np.take_along_axis(mass, np.maximum(self._last - [0, 1], 0), axis=1)
        mode, edge = _largest(mass) * growth, (_largest(mass[:, :2]) + _largest(last_two)) * growth
        return mass * self._stride, Shape(log_total, mode, edge, *self._smoothness)

    def _error(self, mass: Floats, shape: Shape, s: Any, beta: float, angle: float) -> Floats:
        """Bound how far the nodes' spectrum is from the leaf's, at each s and up to this angle."""
        area = shape.mode * self._span
        missed = sum(shape.aliasing(s, angle, stride, area) for stride in (self._stride, 1))
        missed = np.where(self._is_wide, missed + 1.5 * self._stride * shape.edge, 0.0)
        rounding = self._rounding(float(np.max(np.abs(s))), abs(beta) + angle)
        growth = np.exp(_largest(self._rounding(abs(np.real(s).max()), abs(beta))))
        rounding = np.sum(mass * (rounding + margins.SPECTRUM_ERROR), axis=1, keepdims=True)
        return (missed + growth * rounding) * (1 + margins.NORM_ERROR) + margins.SPECTRUM_ERROR

    def shape(self, lam: float, beta: float) -> Shape:
        mass, shape = self._tilted(lam, beta, None)
        total = mass.sum(axis=1, keepdims=True) + self._error(mass, shape, np.array(lam), beta, 0.0)
        log_total = shape.log_total + np.log(total)
        return Shape(log_total, shape.mode / total, shape.edge / total, *self._smoothness)

    def spectra(
        self, s: Complexes, beta: float, log_total: Floats, step: float, reach: int
    ) -> tuple[Complexes, Floats]:
        """Return each leaf's spectrum at evenly spaced s, and what it may err by at each.

        The last axis has the angles l·step, for l from −reach to reach.
        """
        mass, shape = self._tilted(s[0].real, beta, log_total)
        spacing = (s[-1].imag - s[0].imag) / max(s.size - 1, 1)
        rows = _powers(mass * np.exp(1j * s[0].imag * self._terms), spacing * self._terms, s.size)
        turns, width = step * self._gap, min(2 * reach + 1, ANGLES_AT_ONCE)
        columns = _powers(np.ones(turns.shape, np.complex128), turns, width).swapaxes(1, 2)
        blocks = [
            (rows * np.exp(1j * first * turns)[:, None]) @ columns[:, :, : reach + 1 - first]
            for first in range(-reach, reach + 1, width)
        ]
        return np.concatenate(blocks, axis=2), self._error(mass, shape, s, beta, step * reach)


def _largest(values: Floats) -> Floats:
    return values.max(axis=1, keepdims=True)


def _powers(first: Complexes, angle: Floats, count: int) -> Complexes:
    """Return first·exp(i·j·angle) for each j below `count`, along a new second axis."""
    found = np.empty((first.shape[0], count, first.shape[1]), np.complex128)
    found[:, 0], done = first, 1
    factor = np.exp(1j * angle)[:, None] if count > 1 else first
    while done < count:
        more = min(done, count - done)
        np.multiply(found[:, :more], factor, out=found[:, done : done + more])
        done, factor = done + more, factor * factor
    return found
