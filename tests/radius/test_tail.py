"""`tail`: exact p-values, far tails, and the ends of its range."""

import math

import mpmath as mp
import numpy as np
import pytest

import jaxbound as jb
from tests import oracles


@pytest.mark.parametrize("method", ["auto", "fourier"])
@pytest.mark.parametrize("row", oracles.P_VALUES, ids=lambda row: row["counts"])
def test_exact_p_values_are_bracketed(row, method):
    w, counts = (np.array(row[name].split(), float) for name in ("w", "counts"))
    xi, p = jb.kl(counts, w), float(row["p"])
    found = jb.tail(w, counts.sum(), xi, method=method, effort=1 if method == "auto" else 0.02)
    assert 0.6 * p < found.lower <= p <= found.upper < p * (1.00001 if method == "auto" else 1.3)


def test_an_atom_at_the_threshold_is_in_the_upper_bound_only():
    found = jb.tail([1, 1], 10, jb.kl(np.array([2.0, 8.0]), np.ones(2)))
    assert (found.lower, found.upper) == pytest.approx((22 / 1024, 112 / 1024), rel=1e-7)
    assert found.status == "ok"


@pytest.mark.parametrize("method", ["enumeration", "fourier", "coupling"])
def test_a_far_tail_keeps_its_logarithm(method):
    n, heads, half = 20_000, 12_500, mp.mpf(0.5)
    xi = jb.kl(np.array([heads - 0.5, n - heads + 0.5]), np.ones(2))
    exact = mp.log(2 * oracles.upper_tail(heads, n, half, half))
    found = jb.tail([1, 1], n, xi, method=method)
    assert exact - 2 < found.log_lower <= exact <= found.log_upper < exact + 2
    farther = jb.tail([1, 1], n, 2 * xi, method=method)
    assert -1300 < farther.log_lower <= farther.log_upper < -1200
    assert farther.lower == 0 < farther.upper


def test_the_ends_of_the_range():
    found = jb.tail([1, 1, 0], 10, [0, math.log(2), 0.7, math.inf])
    assert found.lower == pytest.approx([1 - 252 / 1024, 0, 0, 0], rel=1e-8, abs=0)
    assert found.upper == pytest.approx([1 - 252 / 1024, 2 / 1024, 0, 0], rel=1e-7, abs=0)
    assert jb.tail([1, 1], 9, 0).lower == 1
    assert jb.tail([0, 7], 9, 0).upper == 0


@pytest.mark.parametrize("name", ["agrawal", "types", "sanov", "two_halfspaces"])
def test_a_published_tail_inverts_its_radius(name):
    found = jb.tail([3, 1], 500, getattr(jb.published, name)(2, 500, 1e-3), method=name)
    assert (found.lower, found.upper) == (0, pytest.approx(1e-3, rel=1e-6))


def test_the_chi_squared_cutoff_fires_far_too_often_for_two_digits_of_benford():
    found = jb.tail(jb.io.load_pmf("benford:2"), 265, 112.022 / 2 / 265)
    assert 0.165 < found.lower < 0.176 < found.upper < 0.187


def test_out_of_reach_says_so(caplog):
    w = jb.io.load_pmf("zipf:300")
    found = jb.tail(w, 1e5, [0.002, 10], effort=1e-3)
    assert list(found.status) == ["wide", "ok"]
    assert "1 of 2 rows" in caplog.text
    assert jb.tail([1, 1], 10, 0.1, method="coupling", tolerance=1).status == "declined"


@pytest.mark.parametrize("xi", [-1, math.nan, "one"])
def test_bad_thresholds(xi):
    with pytest.raises(ValueError, match="xi must be"):
        jb.tail([1, 1], 10, xi)
