"""The normal law and the bound by smoothness, each against direct sums."""

import math

import mpmath
import numpy as np
import pytest
from scipy import special, stats

from jaxbound._bracket import normal
from jaxbound._bracket.fourier.convolution import Convolution
from jaxbound._bracket.fourier.smoothness import smooth_bounds
from jaxbound._bracket.fourier.tilt import Tilt
from jaxbound._bracket.tree import build_tree, smallest_first
from jaxbound._bracket.windows import leaves_of, place_windows, proved_windows
from jaxbound._core.laws.hypergeometric import Hypergeometric
from jaxbound._core.laws.model import Model
from jaxbound._core.laws.multinomial import Multinomial, kinds_of
from jaxbound._core.laws.statistics import STATISTICS, statistic_of
from jaxbound._testing.power import _alternative

SMOOTH = ("kl", "pearson", "probability")


def direct(model):
    """Return S and the probability, from SciPy, of the likely outcomes of 2 or 3 distinct kinds."""
    law, statistic = model
    reach = 9 * np.sqrt(law.centre.variance) + 9
    ranges = [
        np.arange(max(int(m - r), 0), int(m + r)) for m, r in zip(law.mean, reach, strict=True)
    ]
    counts = np.stack(np.meshgrid(*ranges[1:]), axis=-1).reshape(-1, law.k - 1)
    counts = np.column_stack([law.n - counts.sum(axis=1), counts])
    counts = counts[np.all((counts >= 0) & (counts <= law.most), axis=1)]
    logs = counts * np.log(law.mean)
    if isinstance(law, Hypergeometric):
        logs = -special.gammaln(law.sizes - counts + 1)
    mass = special.softmax((logs - special.gammaln(counts + 1)).sum(axis=1))
    return statistic.terms(np.arange(law.k), counts).sum(axis=1), mass


def models(name):
    for pooled, n in (([3e7, 1e7], 2 * 10**7), ([9e7, 1e6], 10**6), ([9e4, 2e4, 1.1e4], 20_000)):
        law = Hypergeometric.of(np.array(pooled), n)
        yield Model(law, statistic_of(name, law))
    w = np.array([70.0, 1])
    null = Multinomial.of(w, 10**7)
    for v in (w, w + np.array([0, 0.004]), w - np.array([0, 0.012])):
        yield _alternative(null, statistic_of(name, null), kinds_of(w), v)[0]


@pytest.mark.parametrize("name", [*SMOOTH, "hellinger", "reverse_kl", "renyi:6"])
def test_the_normal_law_encloses_the_tail(name):
    for model in models(name):
        values, mass = direct(model)
        bounds = normal.bounds_of(model, normal.likeness(model, 20))
        for t in (1e-9, 0.01, 0.5, 2, 6, 12, 25):
            lower, upper = math.exp(bounds.lower(t)), math.exp(bounds.upper(t))
            assert lower <= mass[values > t].sum() <= upper
            assert t != 2 or model.law.centre.variance.min() < 1e5 or upper < 1.3 * lower


def test_the_normal_law_declines_rare_symbols_and_other_statistics():
    large, mixed = (Hypergeometric.of(np.array([1e9, 2e9, last]), 10**9) for last in (1e9, 50))
    assert normal.likeness(Model(large, STATISTICS["kl"](large)), 10) is not None
    assert normal.likeness(Model(large, STATISTICS["tv"](large)), 10) is None
    assert normal.likeness(Model(mixed, STATISTICS["kl"](mixed)), 10) is None


@pytest.mark.parametrize(("degrees", "shift"), [(1, 1e-9), (2, 3.0), (9, 40.0), (301, 500.0)])
def test_the_noncentral_tail(degrees, shift):
    bounds = normal.half_noncentral(degrees, shift)
    for t in np.array([0.01, 0.8, 1.5]) * (shift + degrees):
        j = np.arange(3000)
        gammas = special.gammaincc(degrees / 2 + j, t)
        exact = float(mpmath.log(math.fsum(stats.poisson.pmf(j, shift) * gammas)))
        assert bounds.lower(t) < exact < bounds.upper(t)
        # The series is cut where its Poisson weights fall to about exp(−80).
        assert exact < -50 or bounds.upper(t) - bounds.lower(t) < 1e-6


# An infinite term needs a cap, which these leaves lack.
@pytest.mark.parametrize("name", sorted(STATISTICS.keys() - {"reverse_kl"}))
@pytest.mark.parametrize("level", [2, 40])
def test_smoothness_bounds_every_moment(name, level):
    """Narrow windows make the part that inner nodes cut off the larger."""
    law = Hypergeometric.of(np.array([9000.0, 5000, 5000, 4000, 3000, 2000, 900, 3]), 5000)
    tree = build_tree(law, smallest_first)
    ends = place_windows(tree, law, level)
    ends[:, : law.copies.size] = place_windows(tree, law, 40)[:, : law.copies.size]
    windows = proved_windows(tree, law, ends)
    leaves, period, j = leaves_of(Model(law, STATISTICS[name](law)), windows), 30.0, np.arange(400)
    tilt, far = (Tilt(leaves, 0, lam, 0.0) for lam in (0.3, 0.8))
    moduli = np.abs(Convolution(tree, windows).coefficients(tilt.mass, leaves.terms / period, j))
    bounds = smooth_bounds(tilt, far, windows.log_outside, period, j.size)
    assert np.all(moduli <= bounds)
    if name != "tv" and level == 40:
        assert bounds[1] < 6 * moduli[1]
        assert bounds[50] < 0.3 * moduli[0]


def test_the_windows_of_an_urn_leave_out_no_more_than_they_claim():
    for pooled, n in (([300.0, 40, 3], 100), ([50.0, 30], 70), ([1e6, 10], 400_000)):
        law = Hypergeometric.of(np.array(pooled), n)
        tree, total = build_tree(law, smallest_first), int(sum(pooled))
        for level in (1, 6, 30):
            lo, hi = ends = place_windows(tree, law, level)
            urn = stats.hypergeom(total, np.rint(tree.mean[:-1] * total / n), n)
            outside = np.sum(urn.cdf(lo - 1) + urn.sf(hi))
            assert (
                outside <= math.exp(proved_windows(tree, law, ends).log_outside) <= math.exp(-level)
            )
