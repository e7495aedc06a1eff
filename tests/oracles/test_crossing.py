"""The oracle for repeated looks, against a list of every path."""

import itertools

import numpy as np
import pytest

from tests.oracles.crossing import crossing_chance


@pytest.mark.parametrize("w", [[1], [1, 3], [0.2, 0.5, 0.3], [2, 0, 1], [4, 1, 2, 3]], ids=str)
def test_the_chance_is_that_of_the_paths_that_cross(w):
    def crosses(counts):
        return counts[..., 0] - counts[..., 1:].max(axis=-1, initial=0) >= 2

    pmf = np.divide(w, sum(w))
    paths = np.array(list(itertools.product(range(len(w)), repeat=7)))
    ever = crosses(np.eye(len(w), dtype=int)[paths].cumsum(axis=1)).any(axis=1)
    assert crossing_chance(w, 7, crosses) == pytest.approx(pmf[paths[ever]].prod(axis=1).sum())
