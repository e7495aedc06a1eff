"""The JAX kernels of Fourier inversion: convolve the leaves up a tree, at many frequencies.

Every node's vector lives in one flat buffer on the device. A kernel fills one block of it, so its
shape depends on the FFT's length and the buffer's size alone. New problems compile nothing new.
"""

import functools
import math
from collections.abc import Iterator
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array

from jaxbound._bracket.tree import Tree
from jaxbound._bracket.windows import Windows
from jaxbound._core.numerics import Complexes, Counts, Floats, margins, precision
from jaxbound._core.programs.program import PLAIN, Program
from jaxbound._core.progress import stop_if_given_up

_BLOCK = 2**14
_BUFFER_SIZES = (2**19, 2**22, 2**25)
_LEAST_LENGTH = 16


class _Step(NamedTuple):
    """Nodes that take FFTs of one length. Each one's window starts at `shift` in the result."""

    length: int
    nodes: Counts
    left: Counts
    right: Counts
    shift: Counts


def _with_leaves(buffer: Array, at: Array, polar: Array) -> Array:
    mass, angle = polar
    block = jax.lax.complex(mass * jnp.cos(angle), mass * jnp.sin(angle))
    return jax.lax.dynamic_update_slice(buffer, block, (at,))


def _with_nodes(length: int, buffer: Array, at: Array, rows: Array) -> tuple[Array, Array]:
    """Convolve pairs of vectors. Also return the first entry of each result's window."""

    def spectrum(start: Array, width: Array) -> Array:
        vector = jax.lax.dynamic_slice(buffer, (start,), (length,))
        return jnp.fft.fft(jnp.where(jnp.arange(length) < width, vector, 0))

    def convolve(row: Array) -> tuple[Array, Array]:
        vector = jnp.fft.ifft(spectrum(row[0], row[1]) * spectrum(row[2], row[3]))
        return vector, vector[row[4]]

    block, firsts = jax.vmap(convolve)(rows)
    return jax.lax.dynamic_update_slice(buffer, block.ravel(), (at,)), firsts


def _block(buffer: Array, at: Array) -> Array:
    return jax.lax.dynamic_slice(buffer, (at,), (_BLOCK,))


@functools.cache
def _write_nodes(length: int) -> Program:
    return Program(_with_nodes, length, aim=PLAIN, donated=(0,))


_write_leaves, _read = Program(_with_leaves, aim=PLAIN, donated=(0,)), Program(_block, aim=PLAIN)


class Convolution:
    """The product of the leaves' polynomials, cut to the windows. A whole tree's root is at N."""

    def __init__(self, tree: Tree, windows: Windows) -> None:
        self._copies, self._width = tree.copies, windows.width
        self._steps: list[_Step] = []
        for nodes, left, right in tree.rounds:
            shift = windows.lo[nodes] - windows.lo[left] - windows.lo[right]
            a, b = self._width[left], self._width[right]
            # What wraps round a circular convolution this long misses the window.
            least = np.max([a, b, shift + self._width[nodes], a + b - 1 - shift], axis=0)
            lengths = 2 ** np.frexp(np.maximum(least, _LEAST_LENGTH) - 1)[1].astype(np.int64)
            for length in np.unique(lengths).tolist():
                parts = (each[lengths == length] for each in (nodes, left, right, shift))
                self._steps.append(_Step(length, *parts))
        self._leaf_width = self._width[: tree.rounds[0][0][0]]
        self._longest = max(step.length for step in self._steps)
        # The entries of the buffer that one frequency takes.
        self.points = sum(s.length * s.nodes.size for s in self._steps)
        self.points += int(self._leaf_width.sum())
        # Each kernel fills a whole block, however few the frequencies.
        self.overhead = _BLOCK * (len(self._steps) + 1)
        # A slice that ran off the buffer's end would be moved, so the end stays empty.
        self._spare = max(_BLOCK, self._longest)
        self.fits = self.points + self._spare <= _BUFFER_SIZES[-1]

    def rounding(self, leaf_error: float) -> float:
        """Bound a coefficient's error, from leaves of 1-norm 1 that err by `leaf_error` in all.

        No coefficient is above 1 in size, so the cap that keeps this finite loses nothing.
        """
        levels = sum(math.log2(s.length) * int(self._copies[s.nodes].sum()) for s in self._steps)
        root = math.sqrt(self._longest)
        return math.expm1(min(root * (4 * margins.FFT_ERROR * levels + leaf_error), 100)) / root

    def coefficients(self, mass: Floats, turns: Floats, frequencies: Counts) -> Complexes:
        """Return the root's first entry for the leaves mass·exp(2πi·j·turns), at each j given."""
        with precision.real_float64():
            fillings = self._fillings(mass, turns, frequencies)
            return np.concatenate([np.concatenate(firsts)[:count] for _, count, firsts in fillings])

    def norms(self, mass: Floats, turns: Floats, frequencies: Counts, leaf_error: float) -> Floats:
        """Bound the 1-norm of the root's exact vector from above, at each j given."""
        root, found = self._steps[-1], []
        window = slice(root.shift[0], root.shift[0] + self._width[-1])
        with precision.real_float64():
            for buffer, count, _ in self._fillings(mass, turns, frequencies):
                # The root's vectors are the last that were written.
                end, size = count * self.points, count * root.length
                blocks = [_read(buffer, at) for at in range(end - size, end, _BLOCK)]
                vectors = np.concatenate(blocks)[:size].reshape(count, root.length)
                found.append(np.abs(vectors[:, window]).sum(axis=1))
        error = math.sqrt(self._longest) * self.rounding(leaf_error)
        return (np.concatenate(found) + error) * (1 + margins.NORM_ERROR)

    def _fillings(
        self, mass: Floats, turns: Floats, frequencies: Counts
    ) -> Iterator[tuple[Array, int, list[Array]]]:
        """Yield the buffer, how many frequencies it holds, and the root's first entries."""
        count = frequencies.size
        # Too few frequencies at once would leave most of each block empty.
        wanted = self.points * min(count, max(_BLOCK * len(self._steps) // self.points, 1))
        size = next((s for s in _BUFFER_SIZES if wanted + self._spare <= s), _BUFFER_SIZES[-1])
        at_once = (size - self._spare) // self.points
        buffer = jnp.zeros(size, np.complex128)
        for j in np.array_split(frequencies, -(-count // at_once)):
            stop_if_given_up()
            buffer = self._leaves(buffer, mass, np.outer(j, turns))
            buffer, firsts = self._nodes(buffer, j.size)
            yield buffer, j.size, firsts

    def _leaves(self, buffer: Array, mass: Floats, turns: Floats) -> Array:
        polar = np.zeros((2, -(-turns.size // _BLOCK) * _BLOCK))
        polar[0, : turns.size].reshape(turns.shape)[:] = mass
        # Fresh arrays of this size would cost more than the arithmetic.
        angle = np.rint(turns.ravel(), out=polar[1, : turns.size])
        np.multiply(math.tau, np.subtract(turns.ravel(), angle, out=angle), out=angle)
        for at in range(0, turns.size, _BLOCK):
            buffer = _write_leaves(buffer, at, polar[:, at : at + _BLOCK])
        return buffer

    def _nodes(self, buffer: Array, frequencies: int) -> tuple[Array, list[Array]]:
        # A node's window at the f-th frequency begins at start + f·stride.
        start, stride = np.cumsum(self._width) - self._width, np.empty_like(self._width)
        stride[:] = self._leaf_width.sum()
        free, f = frequencies * int(stride[0]), np.arange(frequencies)[:, None]
        for length, nodes, left, right, shift in self._steps:
            each = max(_BLOCK // length, 1)
            used = frequencies * nodes.size
            rows = np.zeros((-(-used // each) * each, 5), np.int64)
            fields = rows[:used].reshape(frequencies, nodes.size, 5)
            fields[..., 0], fields[..., 1] = start[left] + f * stride[left], self._width[left]
            fields[..., 2], fields[..., 3] = start[right] + f * stride[right], self._width[right]
            fields[..., 4] = shift
            firsts = []
            for row in range(0, used, each):
                at = free + row * length
                buffer, first = _write_nodes(length)(buffer, at, rows[row : row + each])
                firsts.append(first)
            start[nodes] = free + np.arange(nodes.size) * length + shift
            stride[nodes] = nodes.size * length
            free += used * length
        return buffer, firsts
