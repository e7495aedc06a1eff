"""No route ever puts the truth outside its bracket."""

import numpy as np
import pytest
from scipy import special, stats

import jaxbound as jb
from jaxbound._bracket.fourier import prover
from tests import oracles
from tests.oracles import enumeration

# The oracle's probabilities come from float64 log-factorials.
ORACLE_ERROR = 1e-9


def large_mean_problems(seed, count):
    """Problems that can be both enumerated and coupled."""
    rng = np.random.default_rng(seed)
    for _ in range(count):
        k = rng.integers(2, 4)
        n = int(10 ** rng.uniform(2.3, 4.3)) if k == 2 else rng.choice([250, 400])
        yield rng.dirichlet(np.full(k, 20)), n, 10 ** rng.uniform(-4, -0.01)


def problems(method):
    if method == "coupling":
        return large_mean_problems(seed=3, count=30)
    return zip(*enumeration.small_problems(seed=len(method), count=75), strict=True)


@pytest.mark.parametrize(
    ("method", "each", "effort"),
    [
        ("enumeration", 4, 1),
        pytest.param("fourier", 4, 1e-3, marks=pytest.mark.slow),
        ("coupling", 12, 1),
    ],
)
def test_tails_against_enumeration_at_and_beside_atoms(method, each, effort):
    rng, informative = np.random.default_rng(0), []
    for w, n, delta in problems(method):
        _, divergence, probability = enumeration.outcomes(w, n)
        odds = probability.astype(float) ** 0.5
        atoms = np.append(
            rng.choice(divergence, each - 1, p=odds / odds.sum()), oracles.truth(w, n, delta)
        ).astype(float)
        thresholds = np.concatenate([atoms, atoms * (1 - 1e-7), atoms * rng.uniform(0, 2, each)])
        found = jb.tail(w, n, thresholds, method=method, tolerance=0.6, effort=effort)
        for xi, lower, upper in zip(thresholds, found.lower, found.upper, strict=True):
            assert lower <= probability[divergence > xi].sum() * (1 + ORACLE_ERROR)
            assert upper >= probability[divergence > xi * (1 - 1e-13)].sum() * (1 - ORACLE_ERROR)
        informative += list((found.method == method) & (found.lower > found.upper / 5))
    assert len(informative) >= 900
    assert np.mean(informative) > 0.6


@pytest.mark.parametrize(
    ("method", "effort", "typical_width"),
    [("auto", 1, 1e-7), ("fourier", 0.003, 0.01), ("coupling", 1, 0.3)],
)
def test_radii_against_enumeration(method, effort, typical_width):
    widths = []
    for w, n, delta in problems(method):
        found = jb.radius(w, n, delta, method=method, effort=effort)
        assert found.lower <= oracles.truth(w, n, delta) < found.xi
        widths.append(found.width)
    assert np.median(widths) <= typical_width


@pytest.mark.parametrize("method", ["auto", "fourier"])
@pytest.mark.parametrize(
    ("w", "n", "delta"),
    [
        ([1, 1, 1], 1, 0.5),
        ([1, 1, 1], 1, 0.999),
        ([1, 1], 5, 0.01),
        ([1, 1, 1], 30, 0.9),
        ([1 - 1e-12, 1e-12], 100, 0.01),
        ([1 - 1e-12, 1e-12], 100, 1e-11),
        ([0.5, 0.5, 1e-320], 40, 1e-300),
        ([5, 3, 2], 250, 1e-100),
    ],
    ids=str,
)
def test_hard_cases(w, n, delta, method):
    found, truth = jb.radius(w, n, delta, method=method, effort=0.01), oracles.truth(w, n, delta)
    assert found.lower <= truth < found.xi
    assert found.xi <= 1.000001 * truth or method == "fourier"


@pytest.mark.parametrize(
    ("pmf", "n", "delta", "methods"),
    [
        ("uniform:10", 10**5, 0.01, ["fourier", "coupling"]),
        ("zipf:20", 10**5, 1e-6, ["fourier", "coupling"]),
        ("zipf:3", 10**4, 0.3, ["enumeration", "fourier", "coupling"]),
        pytest.param(
            "zipf:2", 10**8, 1e-30, ["enumeration", "fourier", "coupling"], marks=pytest.mark.slow
        ),
        ("uniform:200", 12, 0.05, ["enumeration", "fourier"]),
        ("geometric:7", 60, 1e-12, ["enumeration", "fourier"]),
    ],
)
def test_the_routes_overlap(pmf, n, delta, methods):
    w = jb.io.load_pmf(pmf)
    radii = [jb.radius(w, n, delta, method=method, tolerance=0.02) for method in methods]
    assert max(each.lower for each in radii) < min(each.xi for each in radii)
    assert max(each.width for each in radii) < 0.1
    tails = [jb.tail(w, n, radii[0].xi * 0.9, method=each, tolerance=0.3) for each in methods]
    assert max(each.lower for each in tails) <= min(each.upper for each in tails)
    assert [each.method for each in radii] == [each.method for each in tails] == methods


@pytest.mark.parametrize("rare_mean", [0.01, 0.7, 6])
@pytest.mark.parametrize("delta", [0.5, 0.01, 1e-6])
def test_coupling_inside_fourier_against_the_limit_law(monkeypatch, rare_mean, delta):
    """At this N, S is a Poisson count's φ plus half a χ², to many more digits than are asked."""
    degrees, real = [], prover.Tilt

    def spy(leaves, its_degrees, lam, beta):
        degrees.append(its_degrees)
        return real(leaves, its_degrees, lam, beta)

    monkeypatch.setattr(prover, "Tilt", spy)
    n, counts = 10**15, np.arange(80)
    found = jb.radius([0.4, 0.3, 0.2, 0.1, rare_mean / n], n, delta)
    rest = n * np.array([[found.lower], [found.xi]]) - special.kl_div(counts, rare_mean)
    below, above = stats.chi2.sf(2 * rest, 3) @ stats.poisson.pmf(counts, rare_mean)
    assert above < delta < below
    assert found.width <= 0.01
    assert set(degrees) == {3}


@pytest.mark.parametrize(
    ("pmf", "n"), [("zipf:300", 300), ("geometric:200:0.97", 10**4), ("uniform:500", 10**11)]
)
def test_simulation_agrees_at_large_k(pmf, n):
    w = np.array(list(jb.io.load_pmf(pmf).values()))
    w, samples, delta = w / w.sum(), 20_000, 0.1
    counts = np.random.default_rng(1).multinomial(n, w, samples)
    divergence = special.kl_div(counts, n * w).sum(axis=1) / n
    noise = 4 * np.sqrt(delta / samples)
    radius = jb.radius(w, n, delta, tolerance=0.002)
    assert np.mean(divergence > radius.xi) - noise < delta
    assert np.mean(divergence > radius.lower) + noise > delta
    tail = jb.tail(w, n, np.quantile(divergence, 1 - delta))
    assert tail.lower - noise < delta < tail.upper + noise
    assert radius.status == tail.status == "ok"
