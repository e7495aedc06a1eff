"""The bracket needs only a `CountLaw` and a `Statistic`. Here they are paired in odd ways."""

import itertools
import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np
import pytest

from jaxbound._bracket.chooser import refine
from jaxbound._bracket.coupling import coupled_law
from jaxbound._bracket.search import RadiusSearch, TailSearch
from jaxbound._core.laws.hypergeometric import Hypergeometric
from jaxbound._core.laws.kl import KlStatistic
from jaxbound._core.laws.model import Model, Statistic
from jaxbound._core.laws.multinomial import Multinomial

ORACLE_ERROR = 1e-12


class Pearson(Statistic):
    """Half of Pearson's χ² from any reference, as a table with each term rounded once."""

    def __init__(self, weights, copies, n):
        total = int(np.dot(weights, copies))
        means = [Fraction(n * weight, total) for weight in weights]
        self.table = np.array([[float(pearson(x, mean)) for x in range(n + 1)] for mean in means])
        self.scale, self.degrees = 0.5, sum(copies) - 1

    def terms(self, kind, count):
        return self.table[kind, count]

    def past_rounding(self, value, times):
        return value * (1 + times * 2.0**-36)


def pearson(count, mean):
    return (count - mean) ** 2 / mean / 2


def phi(count, mean):
    return (count and count * math.log(count / mean)) - count + mean


class Case(NamedTuple):
    """A model, and the S and the whole weight of each of its outcomes, in the order of S."""

    model: Model
    values: np.ndarray
    weights: np.ndarray

    def tail(self, t):
        return self.weights[self.values > t].sum() / self.weights.sum()

    def quantile(self, delta):
        beyond = self.weights.sum() - np.cumsum(self.weights)
        return self.values[np.argmax(beyond <= math.floor(Fraction(delta) * self.weights.sum()))]


def make_case(law, statistic, weights, reference, copies, n):
    """Draw by `weights`, and measure against `reference`. The oracle lists every outcome."""
    if law == "urn":
        counts = Hypergeometric.of(np.repeat(weights, copies) * 1.0, n)
    else:
        counts = Multinomial.of_kinds(weights, np.array(copies), n)
    if statistic == "pearson":
        term, measure = pearson, Pearson(reference, copies, n)
    else:
        term, measure = phi, KlStatistic(Multinomial.of_kinds(reference, np.array(copies), n))

    sizes, reference = np.repeat(weights, copies).tolist(), np.repeat(reference, copies).tolist()
    means = [Fraction(n * each, sum(reference)) for each in reference]
    terms = [[float(term(x, mean)) for x in range(n + 1)] for mean in means]
    found = []
    for bars in itertools.combinations(range(n + len(sizes) - 1), len(sizes) - 1):
        outcome = [b - a - 1 for a, b in itertools.pairwise((-1, *bars, n + len(sizes) - 1))]
        if law == "urn":
            weight = math.prod(map(math.comb, sizes, outcome))
        else:
            weight = math.factorial(n) // math.prod(map(math.factorial, outcome))
            weight *= math.prod(map(pow, sizes, outcome))
        if weight:
            found.append((sum(row[x] for row, x in zip(terms, outcome, strict=True)), weight))
    values, whole = zip(*sorted(found), strict=True)
    return Case(Model(counts, measure), np.array(values), np.array(whole, object))


CASES = {
    "urn, Pearson": ("urn", "pearson", [41, 23, 17, 6], [41, 23, 17, 6], [1, 1, 1, 1], 30),
    "urn, KL, equal colours": ("urn", "kl", [19, 7, 2], [19, 7, 2], [2, 1, 2], 16),
    "urn nearly emptied": ("urn", "pearson", [13, 9, 7, 4], [5, 4, 3, 1], [1, 1, 1, 1], 27),
    "multinomial, Pearson": ("multinomial", "pearson", [11, 7, 3], [11, 7, 3], [1, 2, 1], 28),
    "KL from another pmf": ("multinomial", "kl", [2, 9, 5], [7, 11, 6], [1, 1, 1], 90),
}


@pytest.fixture(scope="module", params=CASES)
def case(request):
    return make_case(*CASES[request.param])


def radius_by(route, case, delta, tolerance, effort=0.02):
    """Return the search, and its two ends on S with the rounding passed."""
    statistic = case.model.statistic
    search = RadiusSearch(statistic, delta, 2 * case.values[-1] + 1, "start", tolerance)
    refine(case.model, search, [route], effort)
    ends = ((search.lower, -1), (search.upper, 1))
    scale = statistic.scale
    return search, *(scale * statistic.past_rounding(end / scale, by) for end, by in ends)


def tail_by(route, case, t, tolerance, effort=0.02):
    statistic = case.model.statistic
    search = TailSearch(statistic, t / statistic.scale, lambda _: (0.0, "start"), tolerance)
    refine(case.model, search, [route], effort)
    return search, math.exp(search.lower), math.exp(search.upper)


@pytest.mark.parametrize(("route", "tolerance"), [("enumeration", 1e-6), ("fourier", 0.02)])
def test_radii_are_valid_and_tight(case, route, tolerance):
    for delta in (0.6, 0.05, 1e-4):
        search, lower, upper = radius_by(route, case, delta, tolerance)
        assert lower <= case.quantile(delta) <= upper
        assert search.method == route
        assert lower >= upper * (1 - 1.01 * tolerance)


@pytest.mark.parametrize(("route", "tolerance"), [("enumeration", 1e-6), ("fourier", 0.1)])
def test_tails_are_valid_at_atoms_and_tight_between_them(case, route, tolerance):
    for delta in (0.4, 0.02, 1e-4):
        atom = case.quantile(delta)
        _, lower, upper = tail_by(route, case, atom, 0.5, effort=1e-3)
        assert lower <= case.tail(atom * (1 + ORACLE_ERROR)) * (1 + ORACLE_ERROR)
        assert upper >= case.tail(atom * (1 - ORACLE_ERROR)) * (1 - ORACLE_ERROR)

        between = (atom + case.values[case.values > atom * (1 + 1e-6)][0]) / 2
        search, lower, upper = tail_by(route, case, between, tolerance)
        assert lower <= case.tail(between) <= upper
        assert search.method == route
        assert lower >= upper * (1 - 1.01 * tolerance)


def test_a_delta_that_is_exactly_a_tail_is_decided_in_whole_numbers():
    # Of the 16 ways to leave one ball in the urn, 1 leaves the rarest colour and 4 the next.
    case = make_case("urn", "pearson", [11, 4, 1], [11, 4, 1], [1, 1, 1], 15)
    for delta, atom in ((1 / 16, 1), (np.nextafter(1 / 16, 0), 2), (5 / 16, 0)):
        search, lower, upper = radius_by("enumeration", case, delta, 1e-12)
        assert search.lower == search.upper
        assert lower <= case.values[atom] == case.quantile(delta) <= upper


def test_the_coupling_takes_only_a_multinomial_with_its_own_divergence():
    weights, copies, n = [3000, 2000], [1, 1], 2500
    own, other = (Multinomial.of_kinds(each, np.array(copies), n) for each in (weights, [1, 1]))
    urn, chi = Hypergeometric.of(np.array(weights, float), n), Pearson(weights, copies, n)

    def attempts(model):
        search = RadiusSearch(model.statistic, 0.05, 1e4, "start", 0.01)
        refine(model, search, ["coupling"], 1.0)
        return search.attempts

    assert attempts(KlStatistic(own).model) == 1
    for pair in ((urn, chi), (urn, KlStatistic(own)), (own, chi), (other, KlStatistic(own))):
        assert coupled_law(Model(*pair)) is None
        assert attempts(Model(*pair)) == 0


def test_terms_that_are_whole_numbers_are_refused_or_bounded():
    """Enumeration merges atoms by the bits of a float64, which an integer does not have."""
    case = make_case("multinomial", "pearson", [1], [1], [4], 2)
    # Each term is 1/4, 1/4 or 9/4, so the table is exact.
    case.model.statistic.table = (4 * case.model.statistic.table).astype(np.int64)
    case = case._replace(values=4 * case.values)
    try:
        _, lower, upper = tail_by("enumeration", case, 8.0, 1e-6)
    except ArithmeticError:
        return
    assert lower <= case.tail(8.0) == 0.25 <= upper


def test_terms_whose_sum_overflows_are_refused_or_bounded():
    case = make_case("multinomial", "pearson", [1], [1], [4], 2)
    # Two draws leave at least two symbols empty.
    case.model.statistic.table = np.array([[1e308, 0, 0]])
    try:
        with np.errstate(all="ignore"):
            _, _, upper = tail_by("enumeration", case, 1.0, 1e-6)
    except ArithmeticError:
        return
    assert upper == 1
