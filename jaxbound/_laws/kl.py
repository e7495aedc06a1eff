"""The statistic S = N·D(ŵ‖w) = Σ φ(n_y; μ_y), and what is known of it at observed counts."""

import math

import numpy as np

from jaxbound._laws.model import Model, Statistic
from jaxbound._laws.multinomial import Multinomial, kinds_of
from jaxbound._numerics import Counts, Floats, margins
from jaxbound._numerics.deviance import log_r


class KlStatistic(Statistic):
    """N times the divergence from the pmf of `reference`, whatever law the counts follow.

    Attributes:
        largest: A bound on the divergence of any outcome, ln(1/min w).
    """

    is_smooth = True

    def __init__(self, reference: Multinomial) -> None:
        self.reference, self.scale, self.degrees = reference, reference.n, _degrees(reference)
        self.centre = reference.centre
        log_odds = math.log(reference.total) - math.log(min(reference.weights))
        self.largest = log_odds * (1 + margins.STATISTIC_MARGIN)

    @classmethod
    def of(cls, w: Floats, n: float) -> "KlStatistic":
        return cls(Multinomial.of(w, int(n)))

    @property
    def model(self) -> Model:
        return Model(self.reference, self)

    def terms(self, kind: Counts, count: Counts) -> Floats:
        return self.reference.phi(kind, count)

    def bend(self, kind: Counts, lo: Counts, hi: Counts) -> Floats:
        return self.reference.bend(kind, lo, hi)

    def reported(self, total: Floats) -> Floats:
        return self.scale * total

    def past_rounding(self, value: float, times: int) -> float:
        """Also pass the rounding of `jaxbound.kl`. The result is negative if it passes 0."""
        root = math.sqrt(value) * (1 + times * margins.STATISTIC_MARGIN)
        root += times * (self.reference.k + 8) * margins.NORMALISING_ERROR
        return root * abs(root)


def _degrees(law: Multinomial) -> float:
    # For a Poisson count 2·E φ is summed up to a mean of 8. It then nears 1 as 1/mean does.
    mean, count = np.clip(law.mean, margins.LEAST_PROBABILITY, 8), np.arange(1, 32)
    poisson = np.cumprod(mean[:, None] / count, axis=1) * np.exp(-mean)[:, None]
    twice = 2 * (poisson @ (count * np.log(count)) - mean * np.log(mean))
    each = 1 + (twice - 1) / np.maximum(law.mean / 8, 1)
    return max(float(law.copies @ each) - 1, 1e-3)


def log_rearrangements(law: Multinomial, w: Floats, counts: Counts) -> Floats:
    """Bound from below ln P{a row's counts, in any order among symbols of equal weight}.

    Those outcomes all have exactly the same S. No row may hold an impossible symbol.
    """
    live = counts[:, w > 0]
    by_kind = np.lexsort((live, np.broadcast_to(kinds_of(w), live.shape)))
    live, kind = np.take_along_axis(live, by_kind, axis=1), law.symbols
    new_kind = np.diff(kind, prepend=-1) != 0
    new_count = new_kind | (np.diff(live, axis=1, prepend=-1) != 0)
    gains = _log_factorials_of_runs(new_kind) + log_r(law.n)
    losses = _log_factorials_of_runs(new_count) + np.sum(law.phi(kind, live) + log_r(live), axis=1)
    return gains - losses - 4 * margins.TERM_ERROR * (gains + losses)


def _log_factorials_of_runs(starts: np.ndarray) -> Floats:
    """Return Σ ln(length!) over the runs that start at these places of the last axis."""
    place = np.arange(starts.shape[-1])
    return np.log1p(place - np.maximum.accumulate(place * starts, axis=-1)).sum(axis=-1)
