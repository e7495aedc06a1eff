"""The oracle that most tests of validity use, against 700 digits."""

import mpmath as mp
import numpy as np
import pytest

from tests import oracles
from tests.oracles import enumeration


@pytest.mark.parametrize(
    ("w", "n"),
    [
        ([0.3, 0.7], 3000),
        ([0.1, 0.2, 0.3, 0.4], 10),
        ([1, 1e-14, 3e-9], 20),
        ([1, 1e-300], 40),
        ([2, 5e-324, 0, 1], 6),
        ([1e308, 1e308, 1e-10], 4),
        ([7], 5),
    ],
    ids=str,
)
def test_each_outcome_is_right(w, n):
    counts, divergence, probability = enumeration.outcomes(w, n)
    assert probability.sum() == pytest.approx(1, rel=1e-11)
    with mp.workdps(700):
        pmf = [p for p, _ in oracles.exact_pmf(w) if p > 0]
        for at in np.unique(np.linspace(0, len(counts) - 1, 101).astype(int)):
            pairs = list(zip(counts[at].tolist(), pmf, strict=True))
            exact = sum(oracles.phi(count, n * p) for count, p in pairs) / n
            assert abs(divergence[at] - exact) <= exact / 2**48 + 5e-324
            exact = mp.factorial(n) * mp.fprod(p**count / mp.factorial(count) for count, p in pairs)
            assert abs(probability[at] - exact) <= 1e-11 * exact + 5e-324


def test_outcomes_that_swap_equal_weights_tie():
    counts, divergence, _ = enumeration.outcomes([0.1] * 5, 12)
    assert len(set(divergence)) <= len(np.unique(np.sort(counts), axis=0))
