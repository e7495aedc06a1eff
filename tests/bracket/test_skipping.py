"""A skipped moment is below its bound, and skipping saves the work that it should."""

import math

import numpy as np
import pytest
from scipy import stats

import jaxbound as jb
from jaxbound._bracket.bounds import Work
from jaxbound._bracket.fourier.convolution import Convolution
from jaxbound._bracket.fourier.moments import Sweep
from jaxbound._bracket.fourier.plan import FourierPlan, lumped_tree
from jaxbound._bracket.fourier.saddle import Tilts
from jaxbound._bracket.fourier.sketch import Sketch
from jaxbound._bracket.fourier.tilt import Tilt
from jaxbound._bracket.tree import subtree
from jaxbound._bracket.windows import Windows, leaves_of, place_windows, proved_windows
from jaxbound._core.laws.kl import KlStatistic

PERIOD, COUNT = 9.0, 120
# Distinct weights, equal ones that one node's copies use up, a mixture, and a lattice.
PROBLEMS = [
    (1 / np.arange(1.0, 10), 300),
    (np.ones(8), 100),
    (np.array([9.0, 3, 3, 3, 3, 3, 1, 1, 1e-3]), 60),
    (np.ones(12), 5),
]


def parts(w, n, level):
    model, tree = lumped_tree(KlStatistic.of(w, n).model, 0)
    windows = proved_windows(tree, model.law, place_windows(tree, model.law, level))
    return model, tree, windows


def direct_vectors(tree, windows, tilt, j):
    """Return every node's vector, with no FFT."""
    waves = tilt.mass * np.exp(2j * np.pi * j * tilt.leaves.terms / PERIOD)
    vectors = np.split(waves, tilt.leaves.starts[1:])
    for joined in tree.rounds:
        for node, a, b in zip(*joined, strict=True):
            shift = windows.lo[node] - windows.lo[a] - windows.lo[b]
            vectors.append(np.convolve(vectors[a], vectors[b])[shift:][: windows.width[node]])
    return vectors


@pytest.mark.parametrize(("w", "n"), PROBLEMS)
@pytest.mark.parametrize(("level", "degrees"), [(1.0, 0), (9.0, 3)])
def test_every_node_bounds_every_moment(w, n, level, degrees):
    model, tree, windows = parts(w, n, level)
    tilt = Tilt(leaves_of(model, windows), degrees, 0.3, -0.02)
    vectors = [direct_vectors(tree, windows, tilt, j) for j in range(COUNT)]
    factor = (1 - 2j * np.pi * np.arange(COUNT) / PERIOD / 0.7) ** (-degrees / 2)
    exact = factor * [each[-1][0] for each in vectors]
    whole, skipped = Convolution(tree, windows), 0
    for node in range(model.law.copies.size, tree.mean.size - 1):
        below, kept = subtree(tree, node)
        part = Convolution(below, Windows(windows.lo[kept], windows.hi[kept], 0.0))
        entries = np.isin(tilt.leaves.kind, kept)
        turns = tilt.leaves.terms[entries] / PERIOD
        norms = part.norms(tilt.mass[entries], turns, np.arange(COUNT), 0.0)
        direct = np.array([np.abs(each[node]).sum() for each in vectors])
        assert np.all((direct <= norms) & (norms <= direct + 1e-7))

        # The mode, with any lump's factor, reaches this only in the upper half.
        negligible = 0.99 * tilt.modes().min() * abs(factor[COUNT // 2])
        plan = FourierPlan(
            0, 1.0, None, 0.3, 0.0, 0.6, 0.0, PERIOD, COUNT, negligible, ((node, 0),)
        )
        found = Sweep(tree, windows, whole, tilt, degrees, plan).moments(1.0, Work(1))
        assert np.all(np.abs(found.values - exact) <= found.skipped + found.rounding)
        assert found.skipped.max() <= negligible
        assert found.rounding < 1e-9
        skipped += np.count_nonzero(found.skipped)
    assert skipped > COUNT / 4


def test_norms_hold_across_fillings_of_the_buffer():
    model, tree, windows = parts(1 / np.arange(1.0, 5), 20_000, 9.0)
    tilt, (below, kept) = Tilt(leaves_of(model, windows), 0, 0.3, 0.0), subtree(tree, 4)
    part = Convolution(below, Windows(windows.lo[kept], windows.hi[kept], 0.0))
    entries, frequencies = np.isin(tilt.leaves.kind, kept), 3 * np.arange(500)
    assert frequencies.size * part.points > 2**20
    norms = part.norms(tilt.mass[entries], tilt.leaves.terms[entries] / PERIOD, frequencies, 0.0)
    for place in (0, 1, 250, 499):
        direct = np.abs(direct_vectors(tree, windows, tilt, frequencies[place])[4]).sum()
        assert direct <= norms[place] <= direct + 1e-7


def test_a_sketch_has_nearly_the_tilts_of_the_whole():
    model, _, windows = parts(1 / np.arange(1.0, 1500), 10**6, 9.0)
    sketch = Sketch.of(model, windows, Work(1))
    assert sketch.entries < windows.entries(model.law) / 8
    rough, full = (Tilts(each, 0).at(0.1) for each in (sketch.leaves(), leaves_of(model, windows)))
    assert rough.scale().log_moment == pytest.approx(full.scale().log_moment, abs=0.05)
    assert rough.mean == pytest.approx(full.mean, abs=full.spread / 20)


def test_a_small_problem_is_sketched_only_where_work_is_short():
    model, _, windows = parts(1 / np.arange(1.0, 60), 10**5, 9.0)
    ample, short = (Sketch.of(model, windows, Work(effort)).entries for effort in (1, 0.01))
    assert short * 4 < ample == windows.entries(model.law)


def test_a_p_value_of_a_hundred_large_means_is_narrow_within_its_work():
    w = 1 / np.arange(1.0, 101)
    counts = np.random.default_rng(3).multinomial(10**6, w / w.sum())
    found = jb.goodness_of_fit(counts, w / w.sum())
    assert found.status == "ok"
    # With Williams's correction, the χ² limit is good to about five digits here.
    statistic = 2e6 * jb.kl(counts / 1e6, w / w.sum())
    limit = stats.chi2.sf(statistic / (1 + (np.sum(w.sum() / w) - 1) / (6e6 * 99)), 99)
    assert found.p_lower < limit < found.p_value < found.p_lower / 0.96


@pytest.mark.slow
@pytest.mark.parametrize(
    ("k", "n"),
    [(1000, 10**7), (10**4, 10**7), pytest.param(10**5, 10**7, marks=pytest.mark.exhaustive)],
)
def test_radii_of_many_middling_means_are_narrow_and_agree_with_simulation(k, n):
    w, samples, delta = 1 / np.arange(1.0, k + 1), 1000, 0.3
    found, rng = jb.radius(w, n, delta, normalize=True), np.random.default_rng(k)
    drawn = np.array([stats.entropy(rng.multinomial(n, w / w.sum()), w) for _ in range(samples)])
    noise = 4 * math.sqrt(delta / samples)
    assert np.mean(drawn > found.xi) - noise < delta < np.mean(drawn > found.lower) + noise
    assert found.status == "ok"
