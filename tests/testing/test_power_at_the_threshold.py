"""The power, where much of the alternative's mass lies right at the test's threshold."""

import numpy as np
import pytest
from scipy import special, stats

import jaxbound as jb
from tests.oracles.exact_tests import STATISTICS


@pytest.mark.parametrize("statistic", STATISTICS)
def test_outcomes_that_nearly_tie_count_as_the_test_counts_them(statistic):
    seen = np.arange(101)
    counts, mass = np.column_stack([seen, 100 - seen]), stats.binom.pmf(seen, 100, 0.4)
    for lean in (0, 1e-11, 2e-11, 4e-11, 6e-11, 1e-9):
        w = [0.5 + lean, 0.5 - lean]
        alarms = mass @ jb.goodness_of_fit(counts, w, 0.05, statistic).alarm
        found = jb.power(w, [0.4, 0.6], 100, 0.05, statistic)
        assert found.lower <= alarms <= found.upper
        assert found.status == "ok" or 0 < lean < 1e-9


def test_a_rare_symbol_that_vanishes_gets_a_narrow_bracket():
    """S is then that symbol's mean plus half a χ² of one degree, which piles up just above it."""
    n, rare = 7_000_000, 1e-6
    found = jb.power([1, 1, rare], [1, 1, 0], n, normalize=True)
    assert found.status == "ok"
    limit = special.chdtrc(1, 2 * (found.threshold - n * rare / 2))
    assert found.lower == pytest.approx(limit, abs=0.006)
