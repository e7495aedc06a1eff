"""Multiply the leaves' spectra on a grid of frequencies and angles, and drop what grows negligible.

docs/proofs/large-means.md has the proof. Any plan is safe to prove from.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from jaxbound._bracket.bounds import Work
from jaxbound._bracket.fourier.tilt import Scale
from jaxbound._bracket.quadrature.nodes import ANGLES_AT_ONCE, Nodes, Shape, first_and_last
from jaxbound._core.laws.model import Model
from jaxbound._core.numerics import Complexes, Counts, Floats, margins

# The numbers in one array: of a run of kinds, and at the very most.
_AT_ONCE, _MOST_AT_ONCE = 2**18, 2**24
_MOST_ANGLES = 2**16
# The angles beyond the grid are bounded in bands that grow by this factor.
_BAND_GROWTH = 1.3
# They are left out once, where a part of the grid may be dropped after every run of kinds.
_BEYOND_SHARE = 100
# For a run of kinds, a node, an entry of its powers, a product of two, and a point of a spectrum.
_RUN_COST, NODE_COST, _POWER_COST, _PRODUCT_COST, _POINT_COST = 2e4, 4, 0.05, 0.006, 0.4
_RAISING_COST = 2


class Plan(NamedTuple):
    """What is chosen for one tilt.

    Attributes:
        ends: The least and the largest count of each kind's window.
        caps: Where each kind's term is cut.
        strides: From some kinds, an s and the largest angle to the stride for each kind.
        length: L, which is odd. The total is known only modulo this.
        swing: What is added to β, and taken from it, to bound the totals that are L away.
        negligible: A part of the grid is dropped once its moduli sum to less.
    """

    ends: Counts
    caps: Floats
    strides: Callable[[Counts, complex, float], Counts]
    lam: float
    beta: float
    length: int
    swing: float
    negligible: float


class Sieve:
    """The root's coefficient at any frequency, for the leaves' windows alone.

    Attributes:
        scales: Those of the plan's tilt, and of each of the others that were given.
    """

    def __init__(self, model: Model, plan: Plan, others: list[tuple[float, float]]) -> None:
        self._model, self._plan, law = model, plan, model.law
        if not (plan.length % 2 and plan.swing > 0 and plan.negligible > 0):
            raise ArithmeticError("a plan of a quadrature fails a premise")
        self._shortfall = law.n - int(law.copies @ law.base)
        tilts = [(plan.lam, plan.beta + side * plan.swing) for side in (0, -1, 1)] + others
        runs, start, strides = [], 0, []
        while start < law.copies.size:
            kinds, stride, _ = self._run(start, law.copies.size, plan.lam, 0.0, (0, 0))
            nodes, start = self._nodes(kinds, stride), start + kinds.size
            runs.append([np.stack(nodes.shape(*tilt)) for tilt in tilts])
            strides.append(stride)
        shapes = [Shape(*each) for each in np.concatenate(runs, axis=2)]
        own, *rest = (self._scale(*each) for each in zip(shapes, tilts, strict=True))
        self.scales, self._log_totals = [own, *rest[2:]], shapes[0].log_total
        is_wide = np.concatenate(strides) > 1
        self._wide, self._copies = Shape(*np.stack(shapes[0])[:, is_wide]), law.copies[is_wide]
        swung = np.array([each.log_scale + each.log_error for each in rest[:2]])
        swung += own.log_error - own.log_scale - plan.swing * plan.length * (1 - margins.LOG_MARGIN)
        self._other_totals = float(np.exp(np.minimum(swung, 0)).sum())

    def _scale(self, shape: Shape, tilt: tuple[float, float]) -> Scale:
        (lam, beta), law = tilt, self._model.law
        logs = [*(law.copies * shape.log_total[:, 0]).tolist(), -beta * self._shortfall]
        error = 64 * margins.ROUNDOFF * (float(np.abs(logs).sum()) + 40 * law.k)
        error += 2 * margins.TERM_ERROR * (1 + abs(law.log_normaliser))
        return Scale(lam, math.fsum(logs) + law.log_normaliser, error, math.log(shape.mode.min()))

    def _run(
        self, start: int, most: int, s: complex, angle: float, box: tuple[int, int]
    ) -> tuple[Counts, Counts, int]:
        """Return as many of the next kinds as fit in the cache, their strides, and their nodes."""
        most = min(most, _AT_ONCE // 32)
        kinds = np.arange(start, min(start + most, self._model.law.copies.size))
        stride = self._plan.strides(kinds, s, angle)
        nodes = np.maximum.accumulate(first_and_last(self._plan.ends[:, kinds], stride)[1] + 1)
        sizes = (nodes * (sum(box) / 4 + 4) + math.prod(box)) * np.arange(1, kinds.size + 1)
        count = max(int(np.searchsorted(sizes, _AT_ONCE)), 1)
        return kinds[:count], stride[:count], int(nodes[count - 1])

    def _nodes(self, kinds: Counts, stride: Counts) -> Nodes:
        return Nodes(self._model, kinds, self._plan.ends[:, kinds], stride, self._plan.caps[kinds])

    def _first_box(self, s: Complexes) -> tuple[int, float]:
        """Return how many angles to take on each side of 0, and a bound for those beyond."""
        plan = self._plan
        starts = np.unique(np.ceil(_BAND_GROWTH ** np.arange(math.log(plan.length, _BAND_GROWTH))))
        starts = starts[(starts > 1) & (2 * starts < plan.length)]
        # The bound grows with the frequency, so the last row's holds for every row.
        beyond = self._wide.beyond(s[-1], math.tau * starts / plan.length)
        with np.errstate(under="ignore"):
            each = np.exp(self._copies @ np.log(beyond + margins.SPECTRUM_ERROR * beyond))
            bands = 2 * np.diff(starts, append=(plan.length + 1) // 2) * each
        rest = np.cumsum(bands[::-1])[::-1]
        if (enough := np.flatnonzero(rest < _BEYOND_SHARE * plan.negligible)).size:
            return int(starts[enough[0]]) - 1, float(rest[enough[0]])
        return plan.length // 2, 0.0

    def coefficients(self, omegas: Floats, work: Work) -> tuple[Complexes, Floats] | None:
        """Return them and their errors, at frequencies that rise evenly from 0 or above."""
        plan, copies, s = self._plan, self._model.law.copies, self._plan.lam + 1j * omegas
        step, (reach, beyond) = math.tau / plan.length, self._first_box(s)
        if reach > _MOST_ANGLES or s.size * (2 * reach + 1) > _MOST_AT_ONCE / 4:
            return None
        product = np.ones((s.size, 2 * reach + 1), np.complex128)
        bound, missed = product.real.copy(), np.zeros(product.shape)
        dropped = np.full(s.size, beyond)
        start = 0
        while start < copies.size and bound.size:
            (rows, columns), reach = bound.shape, bound.shape[1] // 2
            run = start, start // 4 + 1, s[rows - 1], step * reach, (rows, columns)
            kinds, stride, nodes = self._run(*run)
            powers = rows + min(columns, ANGLES_AT_ONCE)
            each = nodes * (NODE_COST + _POWER_COST * powers)
            point = _POINT_COST + _RAISING_COST * np.mean(copies[kinds] > 1)
            each += bound.size * (_PRODUCT_COST * nodes + point)
            too_large = nodes * powers > _MOST_AT_ONCE
            if too_large or not work.spend(_RUN_COST + kinds.size * each):
                return None
            grid = s[:rows], plan.beta, self._log_totals[kinds], step, reach
            spectra, errors = self._nodes(kinds, stride).spectra(*grid)
            factor, its_bound, its_error = _product(spectra, errors, copies[kinds])
            missed = missed * its_bound + np.abs(product) * its_error
            product, bound = product * factor, bound * its_bound
            kept = _kept(bound, plan.negligible)
            is_dropped = np.ones(bound.shape, bool)
            is_dropped[kept] = False
            dropped[:rows] += np.sum(bound * is_dropped, axis=1)
            product, bound, missed = product[kept], bound[kept], missed[kept]
            start += kinds.size

        rows, reach = bound.shape[0], bound.shape[1] // 2
        turns = np.arange(-reach, reach + 1) * (self._shortfall % plan.length) % plan.length
        values = np.zeros(s.size, np.complex128)
        values[:rows] = product @ np.exp(-1j * step * turns) / plan.length
        dropped[:rows] += np.minimum(bound + np.abs(product), missed).sum(axis=1)
        errors = (dropped / plan.length + self._other_totals) * (1 + margins.NORM_ERROR)
        errors += margins.UNDERFLOW_MARGIN
        # No total is likelier than one leaf's likeliest count.
        mode = math.exp(self.scales[0].log_coefficient)
        return np.where(errors < mode, values, 0), np.where(errors < mode, errors, mode)


def _product(
    spectra: Complexes, errors: Floats, copies: Counts
) -> tuple[Complexes, Floats, Floats]:
    """Multiply the spectra of some kinds. Also bound the true product's modulus, and the error."""
    moduli = np.abs(spectra)
    # The true spectra lie in the unit disc, so these only come nearer to them.
    if moduli.max() > 1:
        spectra /= np.maximum(moduli, 1)
    moduli = np.minimum(moduli + errors[:, :, None], 1)
    # Each leaf's error is multiplied by the others' moduli, true or computed.
    part = ((copies[:, None] * errors)[:, :, None] / moduli).sum(axis=0)
    many = copies > 1
    for each in (spectra, moduli):
        each[many] **= copies[many, None, None]
    bound = moduli.prod(axis=0)
    return spectra.prod(axis=0), bound, bound * part


def _kept(bound: Floats, negligible: float) -> tuple[slice, slice]:
    """Leave out the last rows and the outer columns, while they are negligible."""
    rows = int(np.max(np.flatnonzero(bound.sum(axis=1) > negligible), initial=-1)) + 1
    both_sides = (bound + bound[:, ::-1])[:rows, : bound.shape[1] // 2]
    outer = int(np.sum(np.cumsum(both_sides, axis=1).max(axis=0, initial=0) <= negligible))
    return slice(rows), slice(outer, bound.shape[1] - outer)
