"""Right answers that share no code with the package."""

import csv
from fractions import Fraction
from pathlib import Path

import mpmath as mp
import numpy as np

from tests.oracles.enumeration import ExactLaw

mp.mp.dps = 50

# P{D ≥ observed} from the R package XNomial.
with Path(__file__).with_name("exact_p_values.csv").open() as table:
    P_VALUES = list(csv.DictReader(table))


def exact_tail(w, n, xi):
    return ExactLaw(w, n).tail(xi)


def truth(w, n, delta):
    return ExactLaw(w, n).truth(delta)


def phi(count, mean):
    count, mean = mp.mpf(count), mp.mpf(mean)
    return (count * mp.log(count / mean) if count else 0) - count + mean


def exact_pmf(w):
    """w/Σw, and 1 minus it, from w's exact bits."""
    weights = [Fraction(float(x)) for x in w]
    total = sum(weights)
    ratios = [(x / total, 1 - x / total) for x in weights]
    return [tuple(mp.mpf(r.numerator) / r.denominator for r in pair) for pair in ratios]


def upper_tail(x, n, p, q):
    """P{X ≥ x} for a binomial X: summed, or integrated where the terms are too many."""
    if x > n or p == 0:
        return mp.mpf(0)
    log_term = mp.loggamma(n + 1) - mp.loggamma(x + 1) - mp.loggamma(n - x + 1)
    term = mp.exp(log_term + x * mp.log(p) + (n - x) * mp.log(q))
    if n * p * q > 1e5:
        # The incomplete beta integral, from its peak at t = p down.
        def density(t):
            return mp.exp((x - 1) * mp.log(t / p) + (n - x) * mp.log((1 - t) / q))

        scale = mp.sqrt(p * q / n)
        # 24 points in each stretch give 18 digits, out to 38 standard deviations.
        ends = [p - j * scale for j in (40, 8, 2, 0.5, 0)]
        return term * x / p * mp.quad(density, ends, method="gauss-legendre", maxdegree=4)
    total = mp.mpf(0)
    while x <= n and term > total * mp.mpf(10) ** -25:
        total += term
        term *= (n - x) * p / ((x + 1) * q)
        x += 1
    return total


def box_risk(w, n, lo, hi):
    n = int(n)
    return sum(
        upper_tail(int(b) + 1, n, p, q) + upper_tail(n - int(a) + 1, n, q, p)
        for (p, q), a, b in zip(exact_pmf(w), lo, hi, strict=True)
        if p > 0
    )


def _maximum(function, lo, hi):
    """Over every integer, or in a wide box over a grid and then around its highest peaks."""
    if hi - lo <= 400:
        return max(function(x) for x in range(lo, hi + 1))
    grid = [lo + (hi - lo) * j // 100 for j in range(101)]
    values = [function(x) for x in grid]
    best = max(values)
    for j in sorted(range(101), key=values.__getitem__)[-3:]:
        a, b = grid[max(j - 1, 0)], grid[min(j + 1, 100)]
        best = max(best, *(function(a + (b - a) * i // 30) for i in range(31)))
    return best


def theorem_xi(w, n, delta, cover):
    """The cover theorem's ξ, with its premises asserted and exact binomial tails."""
    lo, hi, anchors, shares, lam, beta = (np.asarray(field).tolist() for field in cover)
    n, total = int(n), mp.mpf(0)
    assert lam > 0
    for (p, _), a, b, cs, pis in zip(exact_pmf(w), lo, hi, anchors, shares, strict=True):
        assert min(cs) >= 0
        assert min(pis) >= 0
        assert sum(map(Fraction, pis)) <= 1
        if p == 0:
            continue

        def argument(x, mean=n * p, cs=cs, pis=pis):
            terms = (pi * (c / mean) ** x * mp.exp(mean - c) for c, pi in zip(cs, pis, strict=True))
            return lam * phi(x, mean) + beta * (x - mean) - mp.log(sum(terms))

        total += _maximum(argument, int(a), int(b))
    left = delta - box_risk(w, n, lo, hi)
    assert left > 0
    return (total - mp.log(left)) / lam / n


def certified_xi(certificate):
    """The least ξ that a certificate's evidence supports."""
    if certificate.cover is not None:
        return theorem_xi(certificate.w, certificate.n, certificate.delta, certificate.cover)
    if certificate.delta == 1:
        return mp.mpf(0)
    return -mp.log(min(p for p, _ in exact_pmf(certificate.w) if p > 0))
