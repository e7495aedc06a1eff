"""The audit of the other divergences: against enumeration, and against simulation at large N."""

import logging

import numpy as np
from scipy import special, stats

import jaxbound as jb
from scripts.benchmarks._timing import Floats
from scripts.benchmarks.audit.findings import ORACLE_ERROR, Findings, judged
from scripts.benchmarks.audit.radii import FORCED_EFFORT, IMPROBABLE, judged_radii, problems
from tests.oracles.enumeration import ExactLaw

DIVERGENCES = ("tv", "pearson", "hellinger", "reverse_kl", "renyi:0.2", "renyi:1.5", "renyi:8")
METHODS = ("auto", "enumeration", "fourier", "sharp")
DIVERGENCES_PER_SEED, MOST_DRAWS = 20, 300
# These reach the quadrature and the normal law, which no problem that can be listed does.
HUGE = [("zipf:3", 10**12), ("geometric:20:0.5", 10**10), ("uniform:30", 150), ("zipf:200", 10**8)]
HUGE_DELTAS, SAMPLES = (0.3, 0.01), 200_000
# The oracle cannot tell a smaller divergence from the rounding of the weights.
ORACLE_ZERO = 1e-13


def judged_divergence(
    name: str, methods: tuple[str, ...], w: Floats, n: Floats, delta: Floats
) -> Findings:
    """Judge the radius by each method, and by the routes the tail near the truth too."""
    laws = [ExactLaw(*problem, name) for problem in zip(w, n, strict=True)]
    truths = np.array([law.truth(risk) for law, risk in zip(laws, delta, strict=True)])
    # Half the thresholds are just under an atom, and half are beyond one.
    thresholds = np.clip(truths * np.resize([1 - 1e-7, 1.4], len(n)), ORACLE_ZERO, 1e300)
    tails = np.array([law.tail(xi) for law, xi in zip(laws, thresholds, strict=True)])
    finite = np.where(truths < np.inf, truths, np.nan)
    uniform = jb.uniform_radius(np.count_nonzero(w, axis=1), n, delta, statistic=name)
    uppers = {f"{name}, for every pmf": uniform.xi}
    found: Findings = {}
    for method in methods:
        effort = 1.0 if method in ("auto", "enumeration") else FORCED_EFFORT
        radius = jb.radius(w, n, delta, statistic=name, method=method, effort=effort)
        uppers[f"{name}, {method}"] = radius.xi
        if method in jb.list_methods("tail"):
            wrong = ~(radius.lower <= truths)
            found[f"{name}, {method}: lower"] = judged(wrong, radius.lower, finite)
            tail = jb.tail(w, n, thresholds, statistic=name, method=method, effort=effort)
            wrong = ~(tail.upper >= tails * (1 - ORACLE_ERROR))
            found[f"{name}, tail, {method}"] = judged(wrong, tail.upper, tails, least=0)
            wrong = ~(tail.lower <= tails * (1 + ORACLE_ERROR))
            found[f"{name}, tail, {method}: lower"] = judged(wrong, tail.lower, tails, least=0)
    with np.errstate(invalid="ignore"):
        return judged_radii(laws, delta, uppers) | found


def enumerated_divergences(seed: int) -> Findings:
    logging.getLogger("jaxbound").setLevel(logging.ERROR)
    w, n, delta = (each[:DIVERGENCES_PER_SEED] for each in problems(seed))
    found: Findings = {}
    for name in DIVERGENCES:
        found |= judged_divergence(name, METHODS, w, np.minimum(n, MOST_DRAWS), delta)
    return found


def by_definition(name: str, shares: Floats, w: Floats) -> Floats:
    """Return the divergence of each row, in forms that keep their digits at a large N."""
    gaps = shares - w
    if name == "tv":
        return np.abs(gaps).sum(axis=1) / 2
    if name == "pearson":
        return (gaps**2 / w).sum(axis=1)
    if name == "hellinger":
        return ((np.sqrt(shares) - np.sqrt(w)) ** 2).sum(axis=1) / 2
    if name == "reverse_kl":
        return (gaps - special.xlog1py(w, gaps / w)).sum(axis=1)
    order = float(name.removeprefix("renyi:"))
    above_1 = (w * np.expm1(special.xlog1py(order, gaps / w)) - order * gaps).sum(axis=1)
    return np.log1p(above_1) / (order - 1)


def sampled_divergences(case: tuple[str, int]) -> Findings:
    logging.getLogger("jaxbound").setLevel(logging.ERROR)
    pmf, n = case
    w = np.array([*jb.io.load_pmf(pmf).values()])
    w /= w.sum()
    shares, risks = np.random.default_rng(0).multinomial(n, w, SAMPLES) / n, np.array(HUGE_DELTAS)
    found: Findings = {}
    for name in DIVERGENCES:
        samples, radius = by_definition(name, shares, w), jb.radius(w, n, risks, statistic=name)
        truths = np.quantile(samples, 1 - risks, method="higher")
        truths[truths == np.inf] = np.nan
        beyond = np.sum(samples > radius.xi[:, None], axis=1)
        too_many = stats.binom.sf(beyond - 1, SAMPLES, risks) < IMPROBABLE
        found[name] = judged(too_many, radius.xi, truths)
        reached = np.sum(samples >= radius.lower[:, None], axis=1)
        too_few = stats.binom.cdf(reached, SAMPLES, risks) < IMPROBABLE
        found[f"{name}: lower"] = judged(too_few, radius.lower, truths)
    return found
