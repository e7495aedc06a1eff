"""The audit of the Fourier kernels, on problems with too many outcomes for `sharp` to list."""

import logging

import numpy as np
from scipy import special

import jaxbound as jb
from scripts.benchmarks._timing import Floats
from scripts.benchmarks.audit.divergences import DIVERGENCES, by_definition
from scripts.benchmarks.audit.findings import ORACLE_ERROR, Findings, judged
from tests.oracles.enumeration import compositions

STATISTICS = ("kl", *DIVERGENCES)
TESTS = [(samples, name) for samples in (1, 2) for name in (*STATISTICS, "probability")]
RADII, P_VALUES = 200, 400
# Values this near are taken for ties.
_TIE = 1e-9
# Here one term can dwarf the rest, so that values as near as that need not tie.
_STEEPEST = "renyi:8"


def _divergences(name: str, counts: Floats, w: Floats) -> Floats:
    shares = counts / counts.sum(axis=1, keepdims=True)
    with np.errstate(divide="ignore", invalid="ignore"):
        return (
            special.kl_div(shares, w).sum(axis=1)
            if name == "kl"
            else by_definition(name, shares, w)
        )


def _pmf(rng: np.random.Generator, k: int) -> Floats:
    """Draw weights that may be equal, skewed or very rare."""
    w = rng.dirichlet(np.full(k, rng.choice([0.5, 3, 30]))) + 1e-9
    w = np.ceil(8 * w) if rng.random() < 0.2 else w
    return w / w.sum()


def _log_multinomial(counts: Floats, w: Floats) -> Floats:
    logs = special.xlogy(counts, w) - special.gammaln(counts + 1)
    return logs.sum(axis=1) + special.gammaln(counts[0].sum() + 1)


def swept(name: str) -> Findings:
    """Judge `sharp` at each precision. The last symbol is impossible."""
    rng = np.random.default_rng(STATISTICS.index(name))
    w, n = np.array([_pmf(rng, 7) for _ in range(RADII)]), rng.integers(6, 17, RADII)
    delta = 10 ** -(0.05 + 9 * rng.random(RADII) ** 2)
    precisions = {"complex64 allowed": None, "complex128": "float64"}
    problems = np.pad(w, [(0, 0), (0, 1)]), n, delta
    radii = [
        jb.sweep(*problems, paired=True, statistic=name, precision=each, progress=False).xi
        for each in precisions.values()
    ]
    truths, risks = np.zeros(RADII), np.zeros((2, RADII))
    for row in range(RADII):
        counts = compositions(int(n[row]), 7).astype(float)
        values, mass = _divergences(name, counts, w[row]), np.exp(_log_multinomial(counts, w[row]))
        falling = np.argsort(-values)
        truths[row] = values[falling][np.searchsorted(mass[falling].cumsum(), delta[row], "right")]
        risks[:, row] = [mass[~(values <= xi[row] * (1 + _TIE))].sum() for xi in radii]
    truths[truths == np.inf] = np.nan
    return {
        f"`sharp`, {name}, {title}": judged(risk > delta * (1 + ORACLE_ERROR), xi.values, truths)
        for title, risk, xi in zip(precisions, risks, radii, strict=True)
    }


def _listed_test(
    rng: np.random.Generator, samples: int, name: str
) -> tuple[Floats, Floats, float, float]:
    """Return some counts, the pmf or the other sample, and the least and most that p may be."""
    w, n = _pmf(rng, 4), int(rng.integers(25, 50))
    counts = compositions(n, 4).astype(float)
    if samples == 1:
        cells, shares, log_mass = counts, w, _log_multinomial(counts, w)
    else:
        pooled = rng.multinomial(n + rng.integers(0, 80) + n - 4, w) + 1.0
        counts = counts[np.all(counts <= pooled, axis=1)]
        cells, total = np.hstack([counts, pooled - counts]), pooled.sum()
        shares = np.append(pooled * n, pooled * (total - n)) / total**2
        log_mass = -special.gammaln(cells + 1).sum(axis=1)
        log_mass -= special.logsumexp(log_mass)
    values = -log_mass if name == "probability" else _divergences(name, cells, shares)
    # A flatter law reaches the far tails too.
    at = rng.choice(len(counts), p=special.softmax(log_mass * rng.uniform(0.25, 1)))
    mass = np.exp(log_mass)
    least = most = mass[values >= values[at] * (1 - _TIE)].sum()
    if name == _STEEPEST:
        least = mass[values > values[at] * (1 + _TIE)].sum() + mass[at]
    return counts[at], w if samples == 1 else cells[at, 4:], least, most


def batched(test: tuple[int, str]) -> Findings:
    """Judge a batch that is large enough for the kernel. Few rows miss so wide a tolerance."""
    logging.getLogger("jaxbound").setLevel(logging.ERROR)
    (samples, name), rng = test, np.random.default_rng(TESTS.index(test))
    rows = [_listed_test(rng, samples, name) for _ in range(P_VALUES)]
    counts, other, least, most = map(np.array, zip(*rows, strict=True))
    function = jb.goodness_of_fit if samples == 1 else jb.compare
    found = function(counts, other, 1e-30, name, tolerance=0.25, progress=False)
    title = f"`{function.__name__}`, {name}"
    too_low, too_high = (
        found.p_value < least * (1 - ORACLE_ERROR),
        found.p_lower > most * (1 + ORACLE_ERROR),
    )
    return {
        title: judged(too_low, found.p_value, least, least=0),
        f"{title}: lower": judged(too_high, found.p_lower, most, least=0),
    }
