"""Exact tests by listing every outcome, in whole numbers. Nothing here comes from jaxbound."""

import collections
import itertools
import math
from collections.abc import Iterator, Sequence
from decimal import Decimal, localcontext
from fractions import Fraction

STATISTICS = ("kl", "pearson", "probability", "tv")
POWERS = ("hellinger", "reverse_kl", "renyi:0.3", "renyi:3")

Whole = Sequence[int]
Rank = Fraction | float


def outcomes(n: int, most: Whole) -> Iterator[Whole]:
    """Yield every list of counts that sums to n, with each at most its entry of `most`."""
    first, *others = most
    for count in range(max(n - sum(others), 0), min(first, n) + 1):
        for rest in outcomes(n - count, others) if others else [()]:
            yield count, *rest


def multinomial_weight(counts: Whole, w: Whole) -> int:
    ways = math.factorial(sum(counts)) // math.prod(map(math.factorial, counts))
    return ways * math.prod(map(pow, w, counts))


def power_rank(name: str, cells: list[tuple[int, Fraction]]) -> Rank:
    """Rank counts beside their means, to 60 of 100 digits, so that only true ties are equal."""
    if name == "reverse_kl" and not all(count for count, _ in cells):
        return Fraction(10**100)
    with localcontext(prec=100):
        pairs = [(count, Decimal(mean.numerator) / mean.denominator) for count, mean in cells]
        if name == "reverse_kl":
            total = sum(mean * (mean / count).ln() for count, mean in pairs)
        elif name == "hellinger":
            total = -sum((count * mean).sqrt() for count, mean in pairs)
        else:
            order = Decimal(float(name.removeprefix("renyi:")))
            total = sum(mean * (count / mean) ** order for count, mean in pairs) / (order - 1)
    return round(Fraction(total), 60)


def one_sample_rank(name: str, counts: Whole, w: Whole) -> Rank:
    """Return a number that is ordered as the statistic is, with exact ties."""
    if any(count and not weight for count, weight in zip(counts, w, strict=True)):
        return math.inf
    pairs, n = [(x, weight) for x, weight in zip(counts, w, strict=True) if weight], sum(counts)
    if name == "kl":
        return math.prod(Fraction(x, weight) ** x for x, weight in pairs)
    if name not in STATISTICS:
        return power_rank(name, [(x, Fraction(n * weight, sum(w))) for x, weight in pairs])
    if name == "pearson":
        return sum(Fraction(x * x, weight) for x, weight in pairs)
    if name == "tv":
        return sum(abs(x * sum(w) - n * weight) for x, weight in pairs)
    return -multinomial_weight(counts, w)


def two_sample_rank(name: str, a: Whole, pooled: Whole) -> Rank:
    pairs = [(x, c) for x, c in zip(a, pooled, strict=True) if c]
    if name == "kl":
        return math.prod(x**x * (c - x) ** (c - x) for x, c in pairs)
    if name == "probability":
        return -math.prod(math.comb(c, x) for x, c in pairs)
    if name not in STATISTICS:
        share = Fraction(sum(a), sum(pooled))
        first = [(x, c * share) for x, c in pairs]
        return power_rank(name, first + [(c - x, c * (1 - share)) for x, c in pairs])
    return one_sample_rank(name, a, pooled)


def p_values(ranks: list[Rank], weights: Whole) -> list[Fraction]:
    """Return P{rank ≥ its own} for each outcome."""
    mass: collections.Counter[Rank] = collections.Counter()
    for rank, weight in zip(ranks, weights, strict=True):
        mass[rank] += weight
    order = sorted(mass, reverse=True)
    tails = dict(zip(order, itertools.accumulate(mass[rank] for rank in order), strict=True))
    total = sum(weights)
    return [Fraction(tails[rank], total) for rank in ranks]


def one_sample(name: str, w: Whole, n: int) -> tuple[list[Whole], list[Fraction]]:
    """Return every outcome, and its p-value."""
    every = list(outcomes(n, [n] * len(w)))
    ranks = [one_sample_rank(name, x, w) for x in every]
    return every, p_values(ranks, [multinomial_weight(x, w) for x in every])


def two_samples(name: str, pooled: Whole, n: int) -> tuple[list[Whole], list[Fraction], Whole]:
    """Return every first sample, its p-value, and its weight given the pooled counts."""
    every = list(outcomes(n, pooled))
    weights = [math.prod(map(math.comb, pooled, a)) for a in every]
    return every, p_values([two_sample_rank(name, a, pooled) for a in every], weights), weights


def power(name: str, w: Whole, v: Whole, n: int, delta: float) -> Fraction:
    alarms = (x for x, p in zip(*one_sample(name, w, n), strict=True) if p <= Fraction(delta))
    return Fraction(sum(multinomial_weight(x, v) for x in alarms), sum(v) ** n)
