"""The terms of the divergences, in NumPy and in JAX, against mpmath."""

import jax
import jax.numpy as jnp
import mpmath
import numpy as np
import pytest

from jaxbound._core.laws.divergences import POWER, Divergence, term
from jaxbound._core.numerics import margins
from jaxbound._core.numerics.deviance import LARGEST_TERM

ORDERS = [0, 1e-9, 0.01, 0.5, 1 - 1e-12, 1 + 1e-7, 1.5, 2, 7, 60, 256]


def exact_term(order, count, mean):
    order, count, mean = map(mpmath.mpf, (order, count, mean))
    if count == 0:
        return mean / order if order else mpmath.inf
    ratio = count / mean
    if order == 0:
        return mean * (ratio - 1 - mpmath.log(ratio))
    return mean * (ratio**order - 1 - order * (ratio - 1)) / (order * (order - 1))


@jax.jit
def in_jax(order, count, mean):
    return term(POWER, order, count, count - mean, mean, jnp.log(mean), jnp)


def in_numpy(order, count, mean):
    return term(POWER, order, count, count - mean, mean, np.log(mean))


@pytest.mark.parametrize("computed", [in_numpy, in_jax])
@pytest.mark.parametrize("order", ORDERS)
def test_a_term_is_well_within_its_assumed_error(order, computed):
    rng = np.random.default_rng(0)
    mean = 10 ** np.append(rng.uniform(-3, 15, 500), rng.uniform(-290, -3, 100))
    spread = rng.normal(size=600) * 10 ** rng.uniform(-9, 0.5, 600)
    count = np.round(mean * np.exp(spread)) + rng.integers(0, 3, 600)
    with mpmath.workdps(120):
        exact = [
            min(exact_term(order, *each), LARGEST_TERM) for each in zip(count, mean, strict=True)
        ]
    found = computed(float(order), count, mean)
    np.testing.assert_allclose(found, np.array(exact, float), rtol=margins.TERM_ERROR / 4)


@pytest.mark.parametrize("name", ["renyi:0.001", "renyi:0.5", "renyi:1.0000001", "renyi:200"])
def test_renyis_divergence_is_rounded_to_the_side_that_is_asked(name):
    divergence = Divergence.named(name)
    with mpmath.workdps(60):
        order = mpmath.mpf(divergence.order)
        for value in [1e-30, 1e-8, 0.3, 3.9999999]:
            xi = mpmath.log1p(order * (order - 1) * value) / (order - 1)
            assert divergence.of_mean_term(value, -1) < xi < divergence.of_mean_term(value, 1)
            back = mpmath.expm1((order - 1) * float(xi)) / (order * (order - 1))
            assert divergence.mean_term(float(xi), -1) < back < divergence.mean_term(float(xi), 1)


@pytest.mark.parametrize("name", ["l1", "renyi", "renyi:A", "renyi:0", "renyi:nan", "renyi:1e9", 2])
def test_an_unknown_divergence_is_refused(name):
    with pytest.raises(ValueError, match="must be"):
        Divergence.named(name)
