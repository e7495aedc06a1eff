"""A damped Newton step that keeps θ ≥ 0, by block pivoting. It factors no slack constraint."""

import contextlib

import numpy as np
from scipy import linalg, optimize

from jaxbound._core.numerics import Counts, Floats

# Constraints may repeat, or be each other's negatives.
_RIDGE = 1e-12
_MOST_PIVOTS, _FEWEST_TO_ENTER, _PATIENCE = 30, 32, 3
# A constraint enters if it is violated this much more than any that is in, so its copies stay out.
_WORSE = 1.001


class Quadratic:
    """The model of ln Σ q·exp(step @ heights) to second order in the step."""

    def __init__(self, heights: Floats, q: Floats) -> None:
        self._heights, self._q, self._slope = heights, q, heights @ q
        # The curvature is filled in among the constraints that have been free.
        self._place = np.full(len(heights), -1)
        self._centred_rows, self._curvature = np.empty((0, q.size)), np.empty((0, 0))

    def least(self, theta: Floats, damping: float) -> Floats:
        """Return the θ + step ≥ 0 that minimises the damped model, or nearly."""
        free, tried = theta > 0, theta > 0
        fewest_wrong, patience = theta.size + 1, _PATIENCE
        for _ in range(_MOST_PIVOTS):
            step = self._step(theta, np.flatnonzero(free), damping)
            slope = self._slope_after(step)
            leaving = np.flatnonzero(theta + step < 0)
            entering = np.flatnonzero(~free & (slope < _WORSE * slope[free].min(initial=0)))
            if not (wrong := leaving.size + entering.size):
                return theta + step
            room = max(_FEWEST_TO_ENTER, 2 * free.sum())
            free[entering[np.argsort(slope[entering])[:room]]] = True
            free[leaving] = False
            tried |= free
            patience = _PATIENCE if wrong < fewest_wrong else patience - 1
            fewest_wrong = min(wrong, fewest_wrong)
            if patience < 0:
                break
        return self._one_at_a_time(theta, np.flatnonzero(tried), damping)

    def _one_at_a_time(self, theta: Floats, tried: Counts, damping: float) -> Floats:
        """Block pivots can cycle. Lawson and Hanson's single ones cannot, but take longer."""
        root = linalg.cholesky(self._damped_curvature(tried, damping), check_finite=False)
        target = root @ theta[tried] - linalg.solve_triangular(root, self._slope[tried], trans="T")
        least = np.zeros(theta.size)
        # If even these run out, the step leads to θ = 0, and is refused for gaining nothing.
        with contextlib.suppress(RuntimeError):
            least[tried] = optimize.nnls(root, target, maxiter=10 * tried.size)[0]
        return least

    def _slope_after(self, step: Floats) -> Floats:
        if not step.any():
            return self._slope
        exponents = step @ self._heights
        return self._slope + self._heights @ (self._q * (exponents - self._q @ exponents))

    def _step(self, theta: Floats, free: Counts, damping: float) -> Floats:
        """Minimise over the free constraints, with θ + step = 0 for the others."""
        step = -theta
        step[free] = 0
        if free.size:
            solve = self._among_symbols if free.size > self._q.size else self._among_constraints
            step[free] = solve(free, -self._slope_after(step)[free], damping)
        return step

    def _among_constraints(self, free: Counts, pull: Floats, damping: float) -> Floats:
        return _solved(self._damped_curvature(free, damping), pull)

    def _damped_curvature(self, free: Counts, damping: float) -> Floats:
        if (new := free[self._place[free] < 0]).size:
            self._place[new] = len(self._curvature) + np.arange(new.size)
            rows = self._centred(new)
            across = rows @ self._centred_rows.T
            self._curvature = np.block([[self._curvature, across.T], [across, rows @ rows.T]])
            self._centred_rows = np.concatenate([self._centred_rows, rows])
        curvature = self._curvature[self._place[free]].take(self._place[free], axis=1)
        curvature[np.diag_indices(free.size)] += _RIDGE * free.size * np.diag(curvature) + damping
        return curvature

    def _among_symbols(self, free: Counts, pull: Floats, damping: float) -> Floats:
        """Solve the same system by Woodbury's identity, whose matrix is k by k."""
        rows = self._centred(free)
        scale = np.sqrt(_RIDGE * free.size * np.square(rows).sum(axis=1) + damping)
        rows, pull = rows / scale[:, None], pull / scale
        return (pull - rows @ _solved(rows.T @ rows + np.eye(self._q.size), pull @ rows)) / scale

    def _centred(self, constraints: Counts) -> Floats:
        rows = self._heights[constraints]
        rows -= self._slope[constraints, None]
        rows *= np.sqrt(self._q)
        return rows


def _solved(positive_definite: Floats, right: Floats) -> Floats:
    root = linalg.cho_factor(positive_definite.T, lower=True, overwrite_a=True, check_finite=False)
    return linalg.cho_solve(root, right, check_finite=False)
