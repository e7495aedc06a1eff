"""The pmfs that are near the counts, and the interval in which each probability then lies."""

import math
from typing import Any, NamedTuple

import numpy as np

from jaxbound._core.numerics import Flags, Floats, margins
from jaxbound._core.search import bisect

# Intervals stop here, and the prover charges for what lies below.
LEAST_MASS = 2.0**-600
_LOG_LEAST_MASS = math.log(LEAST_MASS)
# A ball may be enlarged, and one of no size has no multiplier.
_LEAST_T = 2.0**-20
_LOG_REACHES, _HALVINGS = (-65.0, 6.1), 22
_PSI_RANGE, _PSI_SERIES = 0.25, [1 / math.factorial(j) for j in range(13, 1, -1)]


def psi(x: Floats) -> Floats:
    """Return eˣ − 1 − x, within 40 roundings."""
    near = np.abs(x) < _PSI_RANGE
    small, series = np.where(near, x, 0.0), np.zeros(np.shape(x))
    for coefficient in _PSI_SERIES:
        series *= small
        series += coefficient
    return np.where(near, series * small * small, np.expm1(x) - x)


class Ball(NamedTuple):
    """Σ_x n_x·D(p_x‖w_x) ≤ t, with the axes (problem, row, symbol).

    A probability is held as d = ln(w/base), which keeps its digits when w is very near p.

    Attributes:
        base: p where that is positive, 1 at an unseen symbol, and 0 at an impossible one.
        seen: Whether a symbol's count is positive.
        lo, hi: The interval of d.
        n: The draws of each row.
        error: Bounds the relative error of p, and of any sum over the symbols of all the rows.
    """

    base: Floats
    log_base: Floats
    seen: Flags
    lo: Floats
    hi: Floats
    n: Floats
    t: Floats
    error: Floats

    @classmethod
    def around(cls, counts: Floats, t: Floats, possible: Flags | bool = True) -> "Ball":
        """Return the ball around these counts. A row with no draws may be any possible pmf."""
        n = counts.sum(axis=-1, keepdims=True)
        total = np.maximum(n, 1)
        error = np.full(len(t), (counts[0].size + 256) * 4 * margins.NORMALISING_ERROR)
        return cls._of(counts / total, (n - counts) / total, n[..., 0], t, possible, error)

    def mixed(self, counts: Floats, weights: Floats) -> "Ball":
        """Return a ball that holds Σ_x weights_x·w_x. Each row with a weight must have draws."""
        n = self.n[..., None]
        share = weights[..., None] / np.maximum(n, 1)
        p, rest = (np.sum(share * each, axis=1, keepdims=True) for each in (counts, n - counts))
        # D is convex, so that of the mixtures is at most Σ_x weights_x·D_x.
        xi = self.largest_mean_divergence(weights)
        scale = 2.0 ** np.ceil(-np.log2(xi))
        return self._of(p, rest, scale[:, None], xi * scale, True, self.error)

    @classmethod
    def _of(
        cls, p: Floats, rest: Floats, n: Floats, t: Floats, possible: Flags | bool, error: Floats
    ) -> "Ball":
        seen, t = p > 0, np.maximum(t, _LEAST_T)
        base = np.where(seen, p, np.where(possible, 1.0, 0.0))
        log_base = np.log(np.where(seen, p, 1.0))
        with np.errstate(divide="ignore"):
            xi = (t[:, None] / n * (1 + margins.HARDENING_MARGIN))[..., None]
        # An unseen symbol has at most 1 − exp(−ξ).
        most = np.minimum(np.log(-np.expm1(-xi)) + margins.HARDENING_MARGIN, 0.0)
        lo, hi = np.full(p.shape, -np.inf), most + np.zeros(p.shape)
        lo[seen], hi[seen] = _reach(p[seen], rest[seen], np.broadcast_to(xi, p.shape)[seen])
        lo = np.maximum(lo, _LOG_LEAST_MASS - log_base)
        lo, hi = (np.where(base > 0, end, 0.0) for end in (lo, hi))
        return cls(base, log_base, seen, lo, hi, n, t, error)

    @property
    def p(self) -> Floats:
        return np.where(self.seen, self.base, 0.0)

    def largest_mean_divergence(self, weights: Floats) -> Floats:
        """Bound Σ_x weights_x·D(p_x‖w_x), over the rows that have draws."""
        by_row = weights / np.where(self.n > 0, self.n, np.inf)
        return self.t * by_row.max(axis=1) * (1 + self.error)

    def some(self, problems: Any) -> "Ball":
        return Ball(*(field[problems] for field in self))


def _reach(p: Floats, rest: Floats, xi: Floats) -> Floats:
    """Return a d on each side, past which one symbol against the rest is farther than ξ."""
    sides = np.array([[-1.0], [1.0]])

    def is_outside(log_reach: Floats) -> Flags:
        d = sides * np.exp(log_reach)
        move = p * np.expm1(d) * (1 - margins.HARDENING_MARGIN)
        with np.errstate(all="ignore"):
            of_rest = np.where(rest > 0, rest * psi(np.log1p(-move / rest)), -move)
        return (move >= rest) | (p * psi(d) + of_rest > xi)

    # The first outer ends are below LEAST_MASS and above 1. Later ones are checked.
    inner, outer = (np.full((2, p.size), end) for end in _LOG_REACHES)
    outer, _ = bisect(is_outside, outer, inner, _HALVINGS)
    return sides * np.exp(outer) * (1 + margins.HARDENING_MARGIN)
