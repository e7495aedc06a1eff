"""Seeded tables that are small enough to list, and each route forced on them."""

import math
from unittest import mock

import numpy as np

from jaxbound._bracket.bounds import Work
from jaxbound._testing.contingency import network, reach
from jaxbound._testing.contingency.bracket import Bracket
from jaxbound._testing.contingency.exact import StrataTest

STATISTICS = ("kl", "pearson", "probability")
ROUTES = ("types", "enumeration", "unmerged", "thinned", "transform", "paths")
# Strata, rows, columns and the most draws in a stratum.
_SHAPES = [(1, 3, 3, 24), (1, 3, 4, 16), (1, 4, 4, 12), (1, 5, 5, 8), (3, 2, 2, 20), (2, 3, 3, 12)]


def seeded_strata(seed):
    """Some are even, so that they tie, and others are skewed or far from independent."""
    rng = np.random.default_rng(seed)
    strata, r, c, most = _SHAPES[seed % len(_SHAPES)]
    w = rng.dirichlet(np.full(r * c, rng.choice([0.3, 1, 50]))).reshape(r, c)
    w += rng.choice([0, 0, 0.5]) * np.eye(r, c)
    if rng.random() < 0.4:
        return rng.multinomial(most // r, w / w.sum(axis=1, keepdims=True), (strata, r))
    draws = rng.integers(most // 2, most + 1, strata)
    return rng.multinomial(draws, w.ravel() / w.sum()).reshape(strata, r, c)


def forced(route, groups, statistic, tolerance=0.04):
    """Return the bounds on p that one route proves."""
    if route == "unmerged":
        # That is how large tables are enumerated.
        with mock.patch.object(network, "_MOST_DRAWS_TO_MERGE", 0):
            return forced("enumeration", groups, statistic)
    if route == "paths":
        built = (network.network(each.rows, each.columns, statistic, Work(1)) for each in groups)
        groups = [g._replace(network=n, has_paths=True) for g, n in zip(groups, built, strict=True)]
    test, bracket = StrataTest(groups, [], statistic), Bracket(tolerance)
    if not groups:
        test.narrow(bracket, 1.0)
    elif route == "types":
        bracket.narrow(route, *test.by_types())
    elif route in ("enumeration", "thinned"):
        test.enumerate(bracket, 1.0 if route == "enumeration" else _barely_enough(groups))
    else:
        test.invert(bracket, 1 / 64)
    return math.exp(bracket.lower), math.exp(bracket.upper)


def _barely_enough(groups):
    """Return an effort that pays for the stages, and for only some of their atoms."""
    stages = sum(group.tables.shape[0] * group.tables.shape[2] for group in groups)
    return (2e4 * stages + 500) / Work(1).left


def chained(strata, statistic, exact=0):
    """Return the chain's bounds on p. So many of the groups of strata keep the exact test."""
    groups, bracket = reach.alike_strata(np.asarray(strata)), Bracket(0.04)
    StrataTest(groups[:exact], groups[exact:], statistic).narrow(bracket, 1.0)
    return math.exp(bracket.lower), math.exp(bracket.upper)
