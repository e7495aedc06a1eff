import math
from pathlib import Path

import mpmath as mp
import numpy as np
import pytest
from scipy import optimize

from jaxbound import published
from tests import oracles
from tests.oracles import enumeration

BOUNDS = [getattr(published, name) for name in published.__all__]


def test_guo_richardson_matches_the_authors_r_package():
    """The figures are half the critical values of multChernoff."""
    table = Path(__file__).with_name("guo_richardson.csv")
    k, n, delta, t = np.loadtxt(table, delimiter=",", skiprows=1).T
    np.testing.assert_allclose(n * published.guo_richardson(k, n, delta), t, atol=1e-4, rtol=0)


def test_guo_richardson_matches_the_butterfly_figure():
    assert 2 * 2029 * published.guo_richardson(436, 2029, 0.05) == pytest.approx(
        962.40297, abs=2e-4
    )


def guo_richardson_by_mpmath(k, n, delta):
    def threshold(lam):
        total, term, m = mp.mpf(0), mp.mpf(1), 0
        while term > total * 1e-20:
            total += term
            term *= mp.mpf(n - m) / n * (m + k - 1) / (m + 1) * lam
            m += 1
        return (mp.log(total) - mp.log(delta)) / lam

    best = optimize.minimize_scalar(
        lambda lam: float(threshold(lam)), bounds=(1e-4, 1), options={"xatol": 1e-8}
    )
    return min(threshold(best.x), threshold(1) if n <= 1e7 else mp.inf)


@pytest.mark.parametrize(
    ("k", "n", "delta"),
    [(2, 1, 0.5), (3, 10**15, 0.01), (2, 10**4, 1e-40), (300, 10**5, 0.9), (1000, 2000, 1e-100)],
)
def test_guo_richardson_is_just_above_its_exact_value(k, n, delta):
    exact = guo_richardson_by_mpmath(k, n, delta)
    assert exact * (1 - 1e-12) <= n * published.guo_richardson(k, n, delta) <= exact * (1 + 1e-8)


def test_closed_forms_round_up():
    k, n, delta = 7, 10**12, 1e-5
    level = -mp.log(delta)
    agrawal = mp.findroot(lambda t: t - (k - 1) * (1 + mp.log(t / (k - 1))) - level, 30)
    for computed, exact in [
        (published.sanov(k, n, delta), k * mp.log(n + 1) + level),
        (published.types(k, n, delta), mp.log(math.comb(n + k - 1, k - 1)) + level),
        (published.agrawal(k, n, delta), agrawal),
        (published.two_halfspaces(2, n, delta), mp.log(2) + level),
    ]:
        assert exact / n <= computed <= exact / n * (1 + 1e-12)


@pytest.mark.parametrize("k", [2, 3, 5000, 100_000])
@pytest.mark.parametrize("delta", [1.0, 0.05, 1e-300])
def test_guo_richardson_tends_to_agrawal_from_below(k, delta):
    n = np.array([1, 1e15])
    ratios = published.guo_richardson(k, n, delta) / published.agrawal(k, n, delta)
    assert 0 < ratios[0] <= ratios[1] <= 1
    assert ratios[1] > 1 - 1e-6


@pytest.mark.parametrize("bound", BOUNDS)
def test_valid_against_enumeration(bound):
    w, n, delta = enumeration.small_problems(seed=5, count=100)
    radii = bound(np.sum(w > 0, axis=1), n, delta)
    for row in range(100):
        assert oracles.exact_tail(w[row], n[row], radii[row]) <= delta[row]


@pytest.mark.parametrize("bound", BOUNDS)
def test_one_symbol_and_bad_input(bound):
    assert bound(1, 10, 0.1) == 0
    with pytest.raises(ValueError, match="delta"):
        bound(3, 10, 0)


def test_two_halfspaces_claims_nothing_for_three_symbols():
    assert published.two_halfspaces(3, 10, 0.1) == math.inf
