"""A bound in closed form on the tail of any test's statistic, from which a search starts."""

import functools
import math

import numpy as np

from jaxbound._bracket.search import Ceiling
from jaxbound._core.laws.hypergeometric import Hypergeometric
from jaxbound._core.laws.kl import KlStatistic
from jaxbound._core.laws.statistics import NullLaw, NullStatistic
from jaxbound._core.numerics import Floats, margins
from jaxbound._radius.closed_forms import least_log_tail

# The values of 1 − λ that are tried for two samples.
_SLACKS = 2.0 ** -np.arange(0.125, 40, 0.125)


def ceiling_of(law: NullLaw, statistic: KlStatistic | NullStatistic) -> Ceiling:
    of_kl: Ceiling = functools.partial(least_log_tail, law.k, law.n)
    if isinstance(law, Hypergeometric):
        of_kl = functools.partial(_two_sample_tail, _two_sample_moments(law))
    if isinstance(statistic, KlStatistic):
        return of_kl
    moved_means = math.sqrt(law.n) * margins.SIMPLIFYING_ERROR

    def ceiling(t: float) -> tuple[float, str]:
        root = math.sqrt(statistic.least_kl(t)) * (1 - margins.STATISTIC_MARGIN) - moved_means
        return min(of_kl(max(root, 0.0) ** 2), statistic.own_ceiling(t), key=lambda bound: bound[0])

    return ceiling


def _two_sample_moments(law: Hypergeometric) -> Floats:
    """Bound ln E exp(λ·Σφ) given the margins, by the independent binomials' moments."""
    # Each is at most 1/(1 − λ), and at most (its size + 1)^λ. The sizes fall from kind to kind.
    logs, slack = np.log1p(law.sizes[::-1]), _SLACKS
    few = np.searchsorted(logs, -np.log(slack) / (1 - slack))
    count, total = (np.append(0, np.cumsum(law.copies[::-1] * each))[few] for each in (1, logs))
    moments = (1 - slack) * total - (law.k - count) * np.log(slack) + law.log_normaliser
    return (moments + 1e-9) * (1 + margins.HARDENING_MARGIN)


def _two_sample_tail(log_moments: Floats, t: float) -> tuple[float, str]:
    exponents = log_moments - (1 - _SLACKS) * (t * (1 - margins.LOG_MARGIN))
    return min(float(exponents.min()), 0.0), "agrawal"
