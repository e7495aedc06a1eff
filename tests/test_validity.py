"""Every method against enumeration. A method is tested here as soon as it is registered."""

import functools

import numpy as np
import pytest

import jaxbound as jb
from jaxbound._radius import methods
from scripts.benchmarks.audit import divergences as audit_divergences
from scripts.benchmarks.audit import radii as audit_radii
from tests.oracles.enumeration import ExactLaw, small_problems

# The oracle's probabilities come from float64 log-factorials, and it cannot tell less from 0.
ORACLE_ERROR, ORACLE_ZERO = 1e-9, 1e-17
# A forced route that does not suit a problem would otherwise spend seconds on it.
EFFORT = 0.002
# Every pmf is padded to 5 symbols, and most δ are at least 1e-5, so that stages share a shape.
CORNERS = [
    ([1, 0, 0, 0, 0], 7, 0.1),
    ([1, 1, 0, 0, 0], 1, 0.5),
    ([1, 1, 0, 0, 0], 5, 0.0625),
    ([1, 1, 1, 1, 1], 2, 0.999),
    ([1, 1, 1, 0, 0], 30, 0.9),
    ([3, 2, 1, 0, 0], 12, 1),
    ([1 - 1e-12, 0, 1e-12, 0, 0], 100, 0.01),
    ([0.5, 0.5, 1e-300, 0, 0], 40, 1e-5),
    ([5, 3, 0, 0, 0], 2500, 1e-4),
    ([5, 3, 2, 0, 0], 250, 0.05),
]
FAMILIES = ["corners", "random", pytest.param("survey", marks=pytest.mark.slow)]


@functools.cache
def problems(family):
    if family == "corners":
        w, n, delta = map(np.array, zip(*CORNERS, strict=True))
    else:
        w, n, delta = small_problems(seed=len(family) + 10, count=200 if family == "survey" else 24)
        delta = delta if family == "survey" else np.maximum(delta, 1e-5)
    return w, n, delta, [ExactLaw(*row) for row in zip(w, n, strict=True)]


def assert_brackets(found, laws, risks):
    for law, delta, xi, lower in zip(laws, risks, found.xi, found.lower, strict=True):
        assert 0 <= lower <= xi
        assert law.tail(xi) <= delta
        assert lower == 0 or law.tail(lower * (1 - ORACLE_ERROR)) >= delta * (1 - ORACLE_ERROR)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("method", jb.list_methods("radius"))
def test_radius(method, family):
    w, n, delta, laws = problems(family)
    found = jb.radius(w, n, delta, method=method, effort=1 if method == "auto" else EFFORT)
    assert_brackets(found, laws, delta)
    assert set(found.status) <= set(jb.results.Status)
    # Infinity is valid too, so each method must also say something.
    sanov = jb.published.sanov(np.count_nonzero(w, axis=1), n, delta)
    assert np.sum(found.xi <= 2 * sanov) >= 4
    assert np.all(np.isfinite(found.xi) | (found.status == "outside_domain"))


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("method", jb.list_methods("tail"))
def test_tail(method, family):
    w, n, delta, laws = problems(family)
    truths = np.array([law.truth(min(risk, 0.99)) for law, risk in zip(laws, delta, strict=True)])
    # Half the thresholds are just under an atom, and half are beyond one.
    thresholds = np.maximum(truths * np.resize([1 - 1e-7, 1.7], len(n)), 1e3 * ORACLE_ZERO)
    found = jb.tail(w, n, thresholds, method=method, tolerance=0.5, effort=EFFORT)
    exact = np.array([law.tail(xi) for law, xi in zip(laws, thresholds, strict=True)])
    assert np.all(found.lower <= exact * (1 + ORACLE_ERROR))
    assert np.all(found.upper >= exact * (1 - ORACLE_ERROR))
    assert np.any((exact > 0) & (found.upper < 1))


def assert_divergence_is_bounded(name, names, family):
    parts = zip(problems("corners")[:3], problems(family)[:3], strict=True)
    w, n, delta = (np.concatenate(both)[:: 1 if family == "survey" else 2] for both in parts)
    n, delta = np.minimum(n, 100), np.minimum(delta, 0.999)
    found = audit_divergences.judged_divergence(name, names, w, n, delta)
    for title, judged in found.items():
        assert not any(wrong for wrong, _ in judged), title
    for method in names:
        ratios = np.array(found[f"{name}, {method}"])[:, 1]
        assert np.nanmedian(ratios) < (1.001 if method == "auto" else 1.5), method


@pytest.mark.parametrize("family", FAMILIES[1:])
@pytest.mark.parametrize("name", audit_divergences.DIVERGENCES)
def test_other_divergences(name, family):
    assert_divergence_is_bounded(name, ("auto",), family)


@pytest.mark.slow
@pytest.mark.parametrize("name", audit_divergences.DIVERGENCES)
def test_other_divergences_by_sharp(name):
    assert_divergence_is_bounded(name, ("sharp",), "survey")


@pytest.mark.slow
@pytest.mark.parametrize("name", audit_divergences.DIVERGENCES)
def test_other_divergences_by_each_series(name, monkeypatch):
    monkeypatch.setattr(methods, "METHODS", [*methods.METHODS, methods.bracket("quadrature")])
    assert_divergence_is_bounded(name, ("fourier", "quadrature"), "random")


@pytest.mark.parametrize(
    "audit", [audit_radii.alone, pytest.param(audit_radii.in_float32, marks=pytest.mark.slow)]
)
def test_rows_alone_and_float32_programs(audit):
    both = zip(problems("corners")[:3], problems("random")[:3], strict=True)
    # At δ = 1 the oracle has no truth to compare with.
    w, n, delta = (np.concatenate(parts)[2:] for parts in both)
    for name, judged in audit(w, n, np.minimum(delta, 0.999)).items():
        wrong, ratios = np.array(judged).T
        assert not wrong.any(), name
        assert np.nanmedian(ratios) < (1.01 if name.startswith("sharp") else np.inf), name


@pytest.mark.parametrize("method", jb.list_methods("uniform_radius"))
def test_uniform_radius(method):
    w, n, delta, laws = problems("corners")
    found = jb.uniform_radius(np.count_nonzero(w, axis=1), n, delta, method=method)
    assert all(law.tail(xi) <= risk for law, xi, risk in zip(laws, found.xi, delta, strict=True))
    assert np.all(found.lower <= found.xi)
