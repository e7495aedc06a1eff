"""The null models of one sample and of two: independent counts, given their sum."""

import functools
import math

import numpy as np

from jaxbound._bracket.estimate import estimated_tail
from jaxbound._bracket.outcome import PARTED_FROM, Outcome
from jaxbound._bracket.sharing import by_every_route
from jaxbound._core.laws.hypergeometric import Hypergeometric
from jaxbound._core.laws.kl import KlStatistic
from jaxbound._core.laws.model import Model, Statistic
from jaxbound._core.laws.multinomial import Multinomial, kinds_of
from jaxbound._core.laws.statistics import Collisions, NullLaw, NullStatistic, statistic_of
from jaxbound._core.numerics import Counts, Floats, margins
from jaxbound._execution.rows import distinct_rows
from jaxbound._radius.closed_forms import least_log_tail
from jaxbound._testing.null_model import Observed

# A small problem has no more symbols, or no more draws, than these.
_SMALL = 64
# The values of 1 − λ that are tried for two samples.
_SLACKS = 2.0 ** -np.arange(0.125, 40, 0.125)


def one_sample(w: Floats, n: int, statistic: str) -> "CountNull":
    return CountNull(Multinomial.of(w, n), w, statistic)


def two_samples(pooled: Floats, n: int, statistic: str) -> "CountNull":
    return CountNull(Hypergeometric.of(pooled, n), pooled, statistic)


class CountNull:
    """The `NullModel` of a law that was made from these weights. The routes bound its tail."""

    def __init__(self, law: NullLaw, weights: Floats, statistic: str) -> None:
        self.law, self.is_small = law, min(law.n, law.k) <= _SMALL
        self.statistic: Statistic = statistic_of(statistic, law)
        self._live, self._kinds = weights > 0, kinds_of(weights)
        model = Model(law, self.statistic)
        self.refine, self.estimate = by_every_route(model), functools.partial(estimated_tail, model)

    def observe(self, counts: Counts) -> Observed:
        statistic, live = self.statistic, counts[:, self._live]
        parts = np.where(counts > 0, np.inf, 0.0)
        parts[:, self._live] = statistic.terms(self._kinds, live) / statistic.scale
        totals = parts.sum(axis=1)
        is_least = np.isfinite(totals)
        if isinstance(statistic, KlStatistic):
            return Observed(parts, totals, is_least if self.law.k == 1 else totals == 0)
        assert isinstance(statistic, NullStatistic)
        kl = np.where(is_least, self.law.phi(self._kinds, live).sum(axis=1) / self.law.n, np.inf)
        if self.law.k > 1:
            is_least[is_least] = [statistic.past_rounding(s, -3) <= 0 for s in totals[is_least]]
            is_least[is_least] = [*map(statistic.is_least, _in_order(self._kinds, live[is_least]))]
        return Observed(parts, kl, is_least)

    def outcomes(self, counts: Counts, values: Floats) -> tuple[list[Outcome], Counts]:
        counts = _in_order(self._kinds, counts[:, self._live])
        first, which = distinct_rows(counts)
        counts, values = counts[first], values[first]
        # A pmf's weights are roundings, so its near ties count unless they are plainly apart.
        is_parted = self.statistic.is_steep & (values * self.statistic.scale > PARTED_FROM)
        is_parted |= isinstance(self.law, Hypergeometric)
        is_parted &= self.statistic.is_ordered
        # All infinite values tie, and together they are the tail past the finite ones.
        top = self.statistic.moved(self.statistic.finite_top, 8) / self.statistic.scale
        log_ties = np.where(values > top, -np.inf, self._log_rearrangements(counts))
        known = np.minimum(values, top).tolist(), log_ties.tolist(), is_parted.tolist()
        return [*map(Outcome, counts, *known)], which

    def ceiling(self, t: float) -> tuple[float, str]:
        if not isinstance(self.statistic, NullStatistic):
            return self._ceiling_of_kl(t)
        return self.statistic.ceiling(t, self._ceiling_of_kl)

    def _ceiling_of_kl(self, t: float) -> tuple[float, str]:
        if isinstance(self.law, Multinomial):
            return least_log_tail(self.law.k, self.law.n, t)
        exponents = _two_sample_moments(self.law) - (1 - _SLACKS) * (t * (1 - margins.LOG_MARGIN))
        return min(float(exponents.min()), 0.0), "agrawal"

    def _log_rearrangements(self, counts: Counts) -> Floats:
        """Bound from below ln P{a row's sorted counts, in any order among the symbols of a kind}.

        Two samples of one size may also change places, if the statistic treats them alike.
        """
        law, is_even_handed = self.law, not isinstance(self.statistic, Collisions)
        new_kind = np.diff(law.symbols, prepend=-1) != 0
        new_count = new_kind | (np.diff(counts, axis=1, prepend=-1) != 0)
        gains = _log_factorials_of_runs(new_kind) + law.log_normaliser
        losses = _log_factorials_of_runs(new_count) - law.log_mass(law.symbols, counts).sum(axis=1)
        if is_even_handed and isinstance(law, Hypergeometric) and law.n == law.rows[1].n:
            swapped = _in_order(law.symbols, law.sizes[law.symbols] - counts)
            gains = gains + math.log(2) * np.any(swapped != counts, axis=1)
        margin = 4 * margins.TERM_ERROR + margins.TESTED_SUM_MARGIN
        return gains - losses - margin * (gains + losses + law.k)


@functools.lru_cache(maxsize=1)
def _two_sample_moments(law: Hypergeometric) -> Floats:
    """Bound ln E exp(λ·Σφ) given the margins, by the independent binomials' moments."""
    # Each is at most 1/(1 − λ), and at most (its size + 1)^λ. The sizes fall from kind to kind.
    logs, slack = np.log1p(law.sizes[::-1]), _SLACKS
    few = np.searchsorted(logs, -np.log(slack) / (1 - slack))
    count, total = (np.append(0, np.cumsum(law.copies[::-1] * each))[few] for each in (1, logs))
    moments = (1 - slack) * total - (law.k - count) * np.log(slack) + law.log_normaliser
    return (moments + 1e-9) * (1 + margins.HARDENING_MARGIN)


def _in_order(kinds: Counts, counts: Counts) -> Counts:
    """Sort each row's counts by their symbols' kinds, and within a kind by size."""
    order = np.lexsort((counts, np.broadcast_to(kinds, counts.shape)))
    return np.take_along_axis(counts, order, axis=1)


def _log_factorials_of_runs(starts: np.ndarray) -> Floats:
    """Return Σ ln(length!) over the runs that start at these places of the last axis."""
    place = np.arange(starts.shape[-1])
    return np.log1p(place - np.maximum.accumulate(place * starts, axis=-1)).sum(axis=-1)
