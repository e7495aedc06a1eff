"""Observed counts under a law: each symbol's part of Ŝ, and the probability of their ties."""

import numpy as np

from jaxbound._bracket.law import Law
from jaxbound._numerics.arrays import Counts, Floats
from jaxbound._numerics.deviance import log_r
from jaxbound._numerics.margins import TERM_ERROR


def _kinds(w: Floats) -> Counts:
    return np.unique(-w[w > 0], return_inverse=True)[1]


def contributions_of(law: Law, w: Floats, counts: Counts) -> Floats:
    """Return φ for each of the (rows, k) counts, under the law of w."""
    parts = np.where(counts > 0, np.inf, 0.0)
    parts[:, w > 0] = law.phi(_kinds(w), counts[:, w > 0])
    return parts


def log_rearrangements(law: Law, w: Floats, counts: Counts) -> Floats:
    """Bound from below ln P{a row's counts, in any order among symbols of equal weight}.

    Those outcomes all have exactly the same S. No row may hold an impossible symbol.
    """
    live = counts[:, w > 0]
    by_kind = np.lexsort((live, np.broadcast_to(_kinds(w), live.shape)))
    live, kind = np.take_along_axis(live, by_kind, axis=1), law.symbols
    new_kind = np.diff(kind, prepend=-1) != 0
    new_count = new_kind | (np.diff(live, axis=1, prepend=-1) != 0)
    gains = _log_factorials_of_runs(new_kind) + log_r(law.n)
    losses = _log_factorials_of_runs(new_count) + np.sum(law.phi(kind, live) + log_r(live), axis=1)
    return gains - losses - 4 * TERM_ERROR * (gains + losses)


def _log_factorials_of_runs(starts: np.ndarray) -> Floats:
    """Return Σ ln(length!) over the runs that start at these places of the last axis."""
    place = np.arange(starts.shape[-1])
    return np.log1p(place - np.maximum.accumulate(place * starts, axis=-1)).sum(axis=-1)
