"""The outcomes that tie with an observed one by symmetry alone."""

import math

import numpy as np

from jaxbound._core.laws.hypergeometric import Hypergeometric
from jaxbound._core.laws.model import CountLaw
from jaxbound._core.numerics import Counts, Floats, margins


def in_order(kinds: Counts, counts: Counts) -> Counts:
    """Sort each row's counts by their symbols' kinds, and within a kind by size."""
    order = np.lexsort((counts, np.broadcast_to(kinds, counts.shape)))
    return np.take_along_axis(counts, order, axis=1)


def log_rearrangements(law: CountLaw, counts: Counts, is_even_handed: bool) -> Floats:
    """Bound from below ln P{a row's sorted counts, in any order among the symbols of a kind}.

    Two samples of one size may also change places, if the statistic treats them alike.
    """
    new_kind = np.diff(law.symbols, prepend=-1) != 0
    new_count = new_kind | (np.diff(counts, axis=1, prepend=-1) != 0)
    gains = _log_factorials_of_runs(new_kind) + law.log_normaliser
    losses = _log_factorials_of_runs(new_count) - law.log_mass(law.symbols, counts).sum(axis=1)
    if is_even_handed and isinstance(law, Hypergeometric) and law.n == law.rows[1].n:
        swapped = in_order(law.symbols, law.sizes[law.symbols] - counts)
        gains = gains + math.log(2) * np.any(swapped != counts, axis=1)
    margin = 4 * margins.TERM_ERROR + margins.TESTED_SUM_MARGIN
    return gains - losses - margin * (gains + losses + law.k)


def _log_factorials_of_runs(starts: np.ndarray) -> Floats:
    """Return Σ ln(length!) over the runs that start at these places of the last axis."""
    place = np.arange(starts.shape[-1])
    return np.log1p(place - np.maximum.accumulate(place * starts, axis=-1)).sum(axis=-1)
