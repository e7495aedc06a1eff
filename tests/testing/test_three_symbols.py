"""The sum over two windows, for three symbols with large counts."""

import numpy as np
import pytest

from jaxbound._radius.methods import Options
from jaxbound._testing import three_symbols
from jaxbound._testing.count_null import one_sample, two_samples
from jaxbound._testing.p_values import PValues
from tests.oracles import exact_tests as oracle

NAMES = (*oracle.STATISTICS, *oracle.POWERS)


def bracket(counts, weights, samples, statistic):
    rows = np.array([[counts], [weights]], float)
    with np.errstate(under="ignore"):
        return np.exp(three_symbols.brackets(*rows, samples, statistic, 0.04))[:, 0]


@pytest.mark.parametrize("statistic", NAMES)
@pytest.mark.parametrize("spare", [0.5, 14.0])
def test_small_outcomes_are_bracketed_whatever_the_windows(monkeypatch, statistic, spare):
    monkeypatch.setattr(three_symbols, "_FEWEST_OUTCOMES", 1)
    monkeypatch.setattr(three_symbols, "_SPARE_LEVEL", spare)
    for counts, w in (([9, 14, 7], [1, 2, 2]), ([1, 0, 20], [1, 1, 6]), ([8, 8, 8], [1, 1, 1])):
        lower, upper = bracket(counts, w, 1, statistic)
        every, p = oracle.one_sample(statistic, w, sum(counts))
        assert lower <= p[every.index(tuple(counts))] <= upper
    for a, b in (([9, 4, 7], [5, 14, 9]), ([1, 6, 3], [0, 4, 19])):
        lower, upper = bracket(a, np.add(a, b), 2, statistic)
        every, p, _ = oracle.two_samples(statistic, np.add(a, b).tolist(), sum(a))
        assert lower <= p[every.index(tuple(a))] <= upper


@pytest.mark.parametrize("statistic", ["kl", "pearson", "probability"])
@pytest.mark.parametrize(("null", "samples"), [(one_sample, 1), (two_samples, 2)])
def test_large_counts_agree_with_the_search(statistic, null, samples):
    counts, weights = [1090, 0, 420, 700], [3000, 0, 1400, 2100]
    search = PValues(np.array([counts]), np.array([weights], float), np.zeros(1, int), np.ones(1))
    search.solve(null, statistic, Options())
    found, (lower, upper) = search.fields(), bracket(counts, weights, samples, statistic)
    assert lower <= found["p_value"][0]
    assert found["p_lower"][0] <= upper <= 1.01 * lower
