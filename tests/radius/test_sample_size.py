"""`sample_size`: the N returned passes, and is near the last one that fails."""

import math

import numpy as np
import pytest
from scipy import stats

import jaxbound as jb
from tests.oracles import exact_tail


@pytest.mark.parametrize(
    ("w", "xi", "delta"),
    [
        ([0.3, 0.7], 0.02, 0.05),
        ([0.5, 0.5], 0.01, 0.2),
        ([0.999, 0.001], 0.02, 0.05),
        ([0.9, 0.1], 0.1, 1e-9),
        ([0.5, 0.3, 0.2], 0.1, 0.01),
        ([1, 1, 1, 1], 0.4, 0.05),
    ],
)
def test_it_is_the_last_crossing_of_a_small_problem(w, xi, delta):
    n = jb.sample_size(w, xi, delta)
    every = range(1, math.ceil(jb.published.agrawal(len(w), 1, delta) / xi))
    assert n == 1 + max(size for size in every if exact_tail(w, size, xi) > delta)


def test_the_first_pass_is_not_the_answer():
    assert exact_tail([0.3, 0.7], 89, 0.02) <= 0.05 < exact_tail([0.3, 0.7], 101, 0.02)
    assert jb.sample_size([0.3, 0.7], 0.02, 0.05) == 102


def test_at_a_huge_size_it_is_within_two_percent_of_chi_squared():
    limit = stats.chi2.isf(0.01, 9) / 2 / 1e-12
    assert limit <= jb.sample_size(np.ones(10), 1e-12, 0.01) <= 1.02 * limit


@pytest.mark.parametrize(("name", "xi"), [("benford", 0.01), ("zipf:300", 1.5)])
def test_radius_confirms_it_and_refutes_two_percent_less(name, xi, caplog):
    w = jb.io.load_pmf(name)
    n = jb.sample_size(w, xi, 0.01)
    found = jb.radius(w, [math.ceil(n / 1.02) - 1, n], 0.01, tolerance=0.002)
    assert found.xi[1] <= xi < found.lower[0]
    assert not caplog.text


def test_batches_and_the_ends_of_the_range():
    sizes = jb.sample_size([[1, 0], [1, 1]], [[0.7], [math.inf], [0.01]], [0.05, 1])
    assert sizes.dtype == np.int64
    assert sizes.tolist() == [[1, 1]] * 3


@pytest.mark.parametrize(
    ("xi", "message"), [(0, "above 0"), (math.nan, "above 0"), (1e-20, "limit")]
)
def test_bad_radii(xi, message):
    with pytest.raises(ValueError, match=message):
        jb.sample_size([1, 1], xi, 0.05)


def test_a_radius_just_above_the_largest_divergence_is_not_refused():
    assert jb.sample_size([1, 1], 0.693147181, 0.05) <= 6
    assert jb.sample_size([1, 1], 0.6931472, 0.05) == 1


def test_one_draw_proves_an_infinite_radius():
    assert jb.sample_size([1, 1], [float("inf"), 1e308], 0.1).tolist() == [1, 1]
