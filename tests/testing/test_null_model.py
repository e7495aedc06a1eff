"""A test needs only a `NullModel`. This one is of a 2 × 2 table, and has no `CountLaw` or route."""

import math

import numpy as np
import pytest
from scipy import stats

from jaxbound._bracket.bounds import Bounds
from jaxbound._bracket.outcome import Outcome
from jaxbound._core.laws.model import Statistic
from jaxbound._radius.methods import Options
from jaxbound._testing import ladder
from jaxbound._testing.null_model import Observed


class FirstCell(Statistic):
    scale = degrees = 1.0

    def terms(self, kind, count):
        return np.where(kind == 0, count, 0.0)

    def past_rounding(self, value, times):
        return value + times / 8


class OneSidedFisher:
    """The table's cells are the counts, and its margins are the weights."""

    statistic, is_small = FirstCell(), True

    def __init__(self, margins, n, statistic):
        self.law = stats.hypergeom(n, *margins.astype(int))

    def observe(self, counts):
        parts = self.statistic.terms(np.arange(4), counts)
        return Observed(parts, np.zeros(len(counts)), counts[:, 0] == 0)

    def outcomes(self, counts, values):
        ties = self.law.logpmf(values) - 1e-9
        return [*map(Outcome, counts, values, ties, [False] * len(ties))], np.arange(len(ties))

    def ceiling(self, t):
        return 0.0, ""

    def refine(self, search, effort):
        def log_tail(t):
            return self.law.logsf(math.floor(t))

        search.take(
            "scipy", Bounds(lambda t: log_tail(t) - 1e-9, lambda t: log_tail(t) + 1e-9, True)
        )
        return 0.0

    def estimate(self, t, level):
        return 0.0


def test_a_model_of_ones_own_gets_p_values_and_verdicts():
    tables = np.array([[a, 12 - a, 9 - a, 11 + a] for a in range(9)] + [[30, 10, 12, 28]])
    margins = np.column_stack([tables[:, 0] + tables[:, other] for other in (1, 2)]) * 1.0
    rows, risks = np.arange(len(tables)), np.full(len(tables), 0.05)
    found, _ = ladder.tested(tables, margins, rows, risks, OneSidedFisher, "kl", Options(), None)
    exact = np.array([stats.fisher_exact(t.reshape(2, 2), "greater").pvalue for t in tables])
    assert np.all((found["p_lower"] <= exact) & (exact <= found["p_value"]))
    assert found["p_value"] == pytest.approx(found["p_lower"], rel=0.01)
    assert np.array_equal(found["alarm"], exact <= 0.05)
    assert (set(found["status"]), found["method"][-1]) == ({"ok"}, "scipy")
