"""The laws of a batch, against mpmath."""

import itertools

import jax
import jax.numpy as jnp
import mpmath
import numpy as np
import pytest

from jaxbound._core.laws.cells import Cells, family_and_order
from jaxbound._core.numerics.deviance import LARGEST_TERM

STATISTICS = "kl", "tv", "pearson", "hellinger", "reverse_kl", "renyi:7", "probability"
# The draws, the weights that are given, those that are meant, and the number of samples.
LAWS = [
    (7, [0.1, 0.0, 0.7, 0.2], [1, 0, 7, 2], 1),
    (10**9, [0.1, 0.7, 0.2], [1, 7, 2], 1),
    (1000, [1e-30, 0.3, 1.0], [1e-30, 0.3, 1.0], 1),
    (5, [4.0, 0.0, 9.0, 1.0], [4, 0, 9, 1], 2),
    (10**7, [3e7, 1e9 + 7, 11.0], [3e7, 1e9 + 7, 11], 2),
]


def exact_term(statistic, count, mean):
    family, order = family_and_order(statistic)
    if family == "absolute":
        return abs(count - mean)
    if order == 1:
        return (count * mpmath.log(count / mean) if count else 0) - count + mean
    if order == 0:
        return mean * mpmath.log(mean / count) + count - mean if count else mpmath.inf
    return mean * ((count / mean) ** order - 1 - order * (count / mean - 1)) / (order * (order - 1))


def exact_log_mass(count, mean, size):
    if size is None:
        return count * mpmath.log(mean) - mean - mpmath.loggamma(count + 1)
    chance = mean / size
    return mpmath.log(mpmath.binomial(size, count) * chance**count * (1 - chance) ** (size - count))


@pytest.mark.parametrize(("n", "given", "meant", "samples"), LAWS)
@mpmath.workdps(60)
def test_the_errors_are_within_their_bounds(n, given, meant, samples):
    cells, rng = Cells.of(np.array(float(n)), np.array(given), samples), np.random.default_rng(0)
    live = np.flatnonzero(given)
    outcomes = rng.multinomial(n, np.divide(given, sum(given)), 6)
    if samples == 2:
        outcomes = outcomes[np.all(outcomes <= given, axis=1)]
    assert cells.is_in_range()
    assert len(outcomes)
    for weights, counts in itertools.product((given, meant), outcomes):
        means = [n * mpmath.mpf(each) / mpmath.fsum(weights) for each in weights]
        sizes = [None if samples == 1 else int(each) for each in weights]
        masses = {y: exact_log_mass(int(counts[y]), means[y], sizes[y]) for y in live}
        found = cells.log_mass(counts.astype(float))
        assert all(abs(found[y] - masses[y]) <= cells.log_mass_error(found)[y] for y in live)
        for statistic in STATISTICS:
            if statistic == "probability":
                exact = mpmath.fsum(cells.top()) - sum(masses.values())
            else:
                pairs = [(int(counts[y]), means[y]) for y in live]
                if samples == 2:
                    pairs += [(sizes[y] - int(counts[y]), sizes[y] - means[y]) for y in live]
                exact = sum(exact_term(statistic, *pair) for pair in pairs)
            total = cells.term(*family_and_order(statistic), counts.astype(float)).sum()
            if exact == mpmath.inf:
                assert total >= LARGEST_TERM
            else:
                assert abs(total - exact) <= cells.rounding(*family_and_order(statistic), total)


@pytest.mark.parametrize("samples", [1, 2])
def test_the_outcomes_have_a_probability_of_1_in_all(samples):
    cells = Cells.of(np.array([5.0]), np.array([[4.0, 0.0, 9.0, 1.0]]), samples)
    counts = np.array(
        [each for each in itertools.product(range(-1, 7), repeat=4) if sum(each) == 5]
    )
    logs = cells.log_mass(counts.astype(float)).sum(axis=1) + cells.log_normaliser()
    assert np.exp(logs).sum() == pytest.approx(1, rel=1e-12)


@pytest.mark.parametrize("samples", [1, 2])
@pytest.mark.parametrize("statistic", ["kl", "hellinger", "probability"])
def test_jax_agrees_with_numpy(samples, statistic):
    family, order = family_and_order(statistic)

    def measured(n, weights, counts, order, xp):
        cells = Cells.of(n, weights, samples, xp)
        wide = cells.indexed(np.s_[..., None])
        ends = cells.log_normaliser(xp), cells.rounding(family, order, n), cells.is_in_range(xp)
        return wide.log_mass(counts, xp), wide.term(family, order, counts, xp), *ends

    given = np.array(40.0), np.array([30.0, 0.0, 70.0]), np.arange(-1.0, 45)[None], np.array(order)
    with jax.enable_x64(True):
        found = jax.jit(measured, static_argnums=4)(*given, jnp)
    for ours, theirs in zip(found, measured(*given, np), strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-11, atol=1e-13)
