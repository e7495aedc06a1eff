"""The moments at each frequency: proved negligible by a small subtree, or else computed."""

import math
from collections.abc import Callable

import numpy as np

from jaxbound._bracket.bounds import Work
from jaxbound._bracket.fourier.convolution import Convolution
from jaxbound._bracket.fourier.inversion import Moments
from jaxbound._bracket.fourier.plan import FourierPlan, chi_squared_logs
from jaxbound._bracket.fourier.tilt import Tilt
from jaxbound._bracket.tree import Tree, subtree
from jaxbound._bracket.windows import Windows
from jaxbound._core.numerics import Counts, Floats, margins

# Frequencies are taken in growing bands, so that work which runs out has gone to the lowest.
_LEAST_BAND, _BAND_GROWTH = 32, 3
# Fewer trials than this do not show that a witness is of no use.
_FAIR_TRIAL = 8


class Sweep:
    """The moments of one tilt. Which frequencies are skipped, and by what, affects only width."""

    def __init__(
        self,
        tree: Tree,
        windows: Windows,
        whole: Convolution,
        tilt: Tilt,
        degrees: int,
        plan: FourierPlan,
    ) -> None:
        self._tree, self._windows, self._whole, self._tilt = tree, windows, whole, tilt
        self._degrees, self._plan = degrees, plan
        self._turns, self._modes = tilt.leaves.terms / plan.period, tilt.modes()
        law, mass = tilt.leaves.law, tilt.mass
        copies = law.copies[tilt.leaves.kind]
        # The last term is for the 1-norm of a leaf, which is 1 but for the rounding of its sum.
        roundings = 64 * (plan.frequencies * copies @ (mass * self._turns) + law.k)
        self._leaf_error = margins.ROUNDOFF * float(roundings + 2 * copies.sum())

    def moments(self, known: Floats | float, work: Work) -> Moments:
        """Return the moments below J, or below a smaller J if the work runs out.

        `known` bounds the modulus of the root's coefficient at each frequency.
        """
        plan, count = self._plan, self._plan.frequencies
        factor = np.exp(chi_squared_logs(self._degrees, plan.lam, plan.period, np.arange(count)))
        decay = np.abs(factor) * (1 + margins.NORM_ERROR)
        values = np.zeros(count, np.complex128)
        bounds = decay * np.minimum(known, self._modes.min())
        witnesses, made = list(plan.witnesses), {}
        # Those that no witness will try come first.
        start, end = 0, max(min((first for _, first in witnesses), default=count), 1)
        reached = count
        while start < count == reached:
            j = np.arange(start, min(end, count))
            j = j[bounds[j] > plan.negligible]
            for node, first in witnesses.copy():
                if not (tried := j[j >= first]).size:
                    continue
                if node not in made:
                    made[node] = self._witness(node)
                part, bound = made[node]
                tried = tried[: work.take(tried.size, part.points, part.overhead)]
                if not tried.size:
                    continue
                bounds[tried] = np.minimum(bounds[tried], decay[tried] * bound(tried))
                j = j[bounds[j] > plan.negligible]
                # The lattice shows at high frequencies, so a witness that fails will fail again.
                saved = np.sum(bounds[tried] <= plan.negligible) * self._whole.points
                if tried.size >= _FAIR_TRIAL and saved < tried.size * part.points:
                    witnesses.remove((node, first))
            if (taken := work.take(j.size, self._whole.points)) < j.size:
                reached, j = int(j[taken]), j[:taken]
            if j.size:
                found = self._whole.coefficients(self._tilt.mass, self._turns, j)
                values[j], bounds[j] = found * factor[j], 0
            start, end = end, max(_BAND_GROWTH * end, _LEAST_BAND)
        if reached < count:
            count = max(reached, _best_count(abs(values[0]), bounds)) if reached else 0
        rounding = self._whole.rounding(self._leaf_error)
        if self._degrees:
            rounding += 64 * margins.ROUNDOFF * (self._degrees + 2) * float(np.abs(values).max())
        return Moments(values[:count], bounds[:count], rounding)

    def _witness(self, node: int) -> tuple[Convolution, Callable[[Counts], Floats]]:
        """Return a node's convolution, and the bound that it gives on the root's coefficient."""
        (tree, kept), (lo, hi, _) = subtree(self._tree, node), self._windows
        part = Convolution(tree, Windows(lo[kept], hi[kept], -math.inf))
        inside = np.zeros_like(self._tree.copies)
        inside[kept] = tree.copies
        entries = inside[self._tilt.leaves.kind] > 0
        mass, turns = self._tilt.mass[entries], self._turns[entries]
        # One leaf must lie outside the copies that are counted, to give its mode.
        power, kinds = int(self._tree.copies[node]), self._modes.size
        outside = (self._tree.copies > power * inside)[:kinds]
        if outside.any():
            mode = self._modes[outside].min()
        else:
            mode, power = self._modes.min(), power - 1

        def bound(j: Counts) -> Floats:
            return mode * np.minimum(part.norms(mass, turns, j, self._leaf_error), 1) ** power

        return part, bound


def _best_count(first: float, bounds: Floats) -> int:
    """Guess the J at which the polynomials' gap and the bounds in place of moments cost least."""
    count = np.arange(1, bounds.size + 1)
    return int(np.argmin(first / count + np.cumsum(bounds / count))) + 1
