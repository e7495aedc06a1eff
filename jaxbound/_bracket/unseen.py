"""The chance that some count is 0, in closed form. It is the chance of an infinite reverse KL.

docs/proofs/divergences.md has the proofs.
"""

import math
from collections.abc import Iterator

import numpy as np

from jaxbound._bracket.bounds import Bounds, Work
from jaxbound._bracket.search import Search
from jaxbound._core.laws.hypergeometric import Hypergeometric
from jaxbound._core.laws.model import Model
from jaxbound._core.laws.multinomial import Multinomial
from jaxbound._core.numerics import Counts, Floats, margins
from jaxbound._core.numerics.deviance import LARGEST_TERM
from jaxbound._core.numerics.log_space import log_sum

_UP, _DOWN = 1 + margins.HARDENING_MARGIN, 1 - margins.HARDENING_MARGIN
# The Poisson totals that are tried lie so many deviations below N.
_DEVIATIONS = (2.0, 3.0, 4.0, 6.0)


def cost(model: Model, search: Search) -> float:
    """Only a cheap enumeration, which is exact, goes first."""
    return 1.0


def attempts(model: Model, search: Search, work: Work) -> Iterator[Bounds]:
    """Yield bounds, if a count of 0 makes the statistic infinite. No work is counted."""
    law, top = model.law, model.statistic.finite_top
    if top == math.inf or not isinstance(law, Multinomial | Hypergeometric):
        return
    lower, upper = log_unseen(law)
    yield Bounds(
        lambda t: lower if t < LARGEST_TERM else -math.inf, lambda t: upper if t >= top else 0.0
    )


def log_unseen(law: Multinomial | Hypergeometric) -> tuple[float, float]:
    """Bound ln P{some sample lacks some symbol} from below and from above."""
    has_single = isinstance(law, Hypergeometric) and law.sizes.min() == 1
    if has_single or min(row.n for row in law.rows) < law.k:
        return 0.0, 0.0
    missed = np.array([_log_missed(row) for row in law.rows])
    upper = log_sum(missed * _DOWN + np.log(law.copies)) + margins.HARDENING_MARGIN
    if isinstance(law, Hypergeometric):
        return -math.inf, min(upper, 0.0)
    for deviations in _DEVIATIONS:
        if (part := 1 - deviations / math.sqrt(law.n)) > 0:
            log_fewer = math.log(-math.expm1(-(deviations**2) / 2)) * _UP
            upper = min(upper, _log_any(-part * law.mean * _DOWN, law.copies, 1) - log_fewer)
    return _log_any(missed[0] * _UP, law.copies, -1), min(upper, 0.0)


def _log_missed(row: Multinomial) -> Floats:
    """Return ln (1 − w)^N for each kind. A large w is read from the others, which are exact."""
    logs = np.log1p(-np.minimum(row.mean / row.n, 0.5))
    for kind in np.flatnonzero(row.mean > row.n / 2):
        logs[kind] = math.log(row.total - row.weights[kind]) - math.log(row.total)
    return row.n * logs


def _log_any(logs: Floats, copies: Counts, side: int) -> float:
    """Bound ln P{some event happens}, for independent events with these logarithms."""
    total = log_sum(logs + np.log(copies))
    # Where the events are this rare, their sum is within the margin.
    if total > -40:
        with np.errstate(divide="ignore", under="ignore"):
            total = math.log(-math.expm1(float(copies @ np.log1p(-np.exp(logs)))))
    return total + side * margins.HARDENING_MARGIN * (1 + abs(total))
