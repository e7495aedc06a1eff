"""Exact tests of tables by listing every one, in whole numbers. Nothing here is from jaxbound."""

import collections
import itertools
import math
import operator
from fractions import Fraction

import numpy as np

from tests.oracles.exact_tests import outcomes


def tables_with(rows, columns):
    """Yield every table with these totals, as a tuple of columns."""
    if not columns:
        yield ()
        return
    for column in outcomes(columns[0], rows):
        left = [total - count for total, count in zip(rows, column, strict=True)]
        yield from ((column, *rest) for rest in tables_with(left, columns[1:]))


def law_of(table):
    """Return every table with this one's margins, and how many ways there are to deal each."""
    table = np.asarray(table)
    rows, columns = table.sum(axis=1).tolist(), table.sum(axis=0).tolist()
    top = math.prod(map(math.factorial, columns))
    return [
        (np.transpose(each), top // math.prod(map(math.factorial, itertools.chain(*each))))
        for each in tables_with(rows, columns)
    ]


def rank(name, table):
    """Return a number that is ordered as the statistic is. Strata join as `JOIN` says."""
    cells = np.ravel(table).tolist()
    if name == "kl":
        return math.prod(count**count for count in cells)
    if name == "probability":
        return math.prod(map(math.factorial, cells))
    products = np.outer(table.sum(axis=1), table.sum(axis=0)).ravel().tolist()
    return sum(cells) * sum(Fraction(n * n, m) for n, m in zip(cells, products, strict=True) if m)


JOIN = {"kl": operator.mul, "probability": operator.mul, "pearson": operator.add}


def joined(laws, value_of, join):
    """Return the ways to each total, from each stratum's outcomes and their ways."""
    total = {int(join is operator.mul): 1}
    for law in laws:
        own, both = collections.Counter(), collections.Counter()
        for outcome, ways in law:
            own[value_of(outcome)] += ways
        for (a, ways), (b, others) in itertools.product(total.items(), own.items()):
            both[join(a, b)] += ways * others
        total = both
    return total


def _chance(ways, counts):
    return Fraction(sum(each for value, each in ways.items() if counts(value)), sum(ways.values()))


def p_value(strata, name):
    def of(laws):
        return joined(laws, lambda table: rank(name, table), JOIN[name])

    (seen,) = of([(np.asarray(table), 1)] for table in strata)
    return _chance(of(map(law_of, strata)), lambda value: value >= seen)


def symmetry_p_value(pairs, name):
    def value_of(pair):
        if name == "pearson":
            return Fraction((pair[0] - pair[1]) ** 2, max(sum(pair), 1))
        return rank(name, pair)

    pairs = np.transpose(pairs).tolist()
    laws = ([((i, m - i), math.comb(m, i)) for i in range(m + 1)] for m in map(sum, pairs))
    (seen,) = joined(([(pair, 1)] for pair in pairs), value_of, JOIN[name])
    return _chance(joined(laws, value_of, JOIN[name]), lambda value: value >= seen)


def trend_p_value(strata, alternative):
    sizes = np.sum(strata, axis=(0, 1))
    twice_midranks = 2 * np.cumsum(sizes) - sizes + 1
    ways = joined(map(law_of, strata), lambda table: int(table[0] @ twice_midranks), operator.add)
    seen = int(np.sum(strata, axis=0)[0] @ twice_midranks)
    mean = Fraction(sum(value * each for value, each in ways.items()), sum(ways.values()))
    counts = {
        "less": lambda value: value <= seen,
        "greater": lambda value: value >= seen,
        "two-sided": lambda value: abs(value - mean) >= abs(seen - mean),
    }
    return _chance(ways, counts[alternative])
