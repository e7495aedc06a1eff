"""The p-value of some strata: by enumeration, by their moments, and with a chain for the rest."""

import collections
import math
from collections.abc import Sequence

import numpy as np

from jaxbound._bracket.bounds import WORK_LIMIT, Work
from jaxbound._bracket.coupling import half_chi_squared
from jaxbound._core.numerics import Counts, margins
from jaxbound._core.numerics.deviance import LARGEST_TERM, deviance, log_outcome_count
from jaxbound._core.numerics.log_space import log_add_up, log_down, log_up
from jaxbound._testing.contingency import planner, reach, terms
from jaxbound._testing.contingency.bracket import Bracket
from jaxbound._testing.contingency.chain import Chain
from jaxbound._testing.contingency.enumeration import Stratum, enumerated
from jaxbound._testing.contingency.links import links_of
from jaxbound._testing.contingency.network import Paths, network
from jaxbound._testing.contingency.product import HalfChiSquared, Part
from jaxbound._testing.contingency.reach import Alike
from jaxbound._testing.contingency.transform import Tables

_FIRST_SHARE, _FIRST_EFFORT = 0.5, 1 / 24
# Of each route. The reach is priced for a p-value of 0.01, and a smaller one costs more.
_EFFORT = 3.0
_STEEPEST, _CAP_GROWTH = 4.0, 1.1
_FIRST_PART = 8
# Windows widen with the tail's depth. Only cheap strata go on where no float64 shows the p-value.
_DEEPEST = 745.0


class StrataTest:
    """The sum of the exact strata's statistics and of the chained ones' half-χ² values."""

    def __init__(self, exact: Sequence[Alike], chained: Sequence[Alike], statistic: str) -> None:
        self._exact, self._statistic = exact, statistic
        tables = (table for group in chained for some in group.given for table in some)
        degrees = sum(group.degrees for group in chained)
        links = [link for table in tables for link in links_of(table, statistic, degrees)]
        self._chain = Chain(links, statistic, self._of_table) if links else None
        self._cells = sum(group.tables.size for group in exact)
        self._draws = sum(int(group.tables.sum()) for group in exact)
        self._degrees = sum(group.degrees for group in exact)
        self._plain = math.fsum(_value_of(group, statistic) for group in exact)

    def _of_table(self, table: Counts, bracket: Bracket, effort: float) -> None:
        groups = reach.within_reach(reach.alike_strata(table[None]), self._statistic)
        StrataTest(*groups, self._statistic).narrow(bracket, effort)

    def narrow(self, bracket: Bracket, effort: float) -> None:
        if self._chain:
            self._narrow_with_chain(self._chain, bracket, effort)
        elif not self._exact:
            bracket.narrow("enumeration", 0.0, 0.0)
        else:
            bracket.narrow("types", *self.by_types())
            self._by_every_route(bracket, effort)

    def _by_every_route(self, bracket: Bracket, effort: float) -> None:
        """Enumeration is exact, so it goes first, with a part of what the moments would take."""
        first = 0.0
        if all(group.network or group.cost <= reach.CHEAP for group in self._exact):
            inverting = reach.MANY * max(group.cost for group in self._exact) / WORK_LIMIT
            first = min(max(_FIRST_SHARE * inverting, _FIRST_EFFORT), _EFFORT)
            self.enumerate(bracket, first * effort)
        if not bracket.is_tight:
            self.invert(bracket, effort)
        if bracket.is_wide and bracket.upper > -_DEEPEST and first < _EFFORT / 2:
            self.enumerate(bracket, _EFFORT * effort)

    def _narrow_with_chain(self, chain: Chain, bracket: Bracket, effort: float) -> None:
        chain.narrow(bracket.tolerance / (2 if self._exact else 1), self._degrees / 2, effort)
        lower, upper = chain.ends
        tails = half_chi_squared(chain.degrees)
        log_lower = tails.lower(max(upper, 1e-300)) if upper < math.inf else -math.inf
        if not self._exact:
            bracket.narrow("chain", log_lower, tails.upper(lower) if lower else 0.0)
            return
        # A sum passes its observed value only if one of its two parts passes half of that.
        half = (max(self._around(self._plain)[0], 0.0) + lower) / 2 * (1 - margins.LOG_MARGIN)
        log_own, log_half = self.by_types(half)
        log_upper = log_add_up(log_half, tails.upper(half) if half else 0.0)
        bracket.narrow("chain", log_down(log_own + log_lower), log_upper)
        self.invert(bracket, effort)
        bracket.method = "chain"

    def _around(self, value: float) -> tuple[float, float]:
        """Return thresholds such that the computed value of any tie lies between them."""
        error = 3 * terms.rounding(value, self._cells, self._draws)
        return value - error, value + error

    def enumerate(self, bracket: Bracket, effort: float) -> None:
        work, strata = Work(effort / 2), []
        for group in self._exact:
            paths = group.network or network(group.rows, group.columns, self._statistic, work)
            if paths is None:
                return
            strata.append(Stratum(paths, group.tables))
        value = math.fsum(paths.value_of(tables) for paths, tables in strata)
        useless = max(math.exp(bracket.upper) / 2, margins.UNDERFLOW_MARGIN)
        found = enumerated(strata, *self._around(value), useless, Work(effort))
        bracket.narrow("enumeration", *found)

    def invert(self, bracket: Bracket, effort: float) -> None:
        value = math.fsum(
            group.network.value_of(group.tables)
            if group.network and group.has_paths
            else _value_of(group, self._statistic)
            for group in self._exact
        )
        below, above = self._around(value)
        degrees, steepest, least = self._degrees, _STEEPEST, value - self._plain
        parts: list[Part] = []
        if self._chain:
            lower, upper = self._chain.ends
            below, above = below + lower, above + min(upper, LARGEST_TERM)
            degrees, steepest = degrees + self._chain.degrees, 1 - 1e-6
            parts.append(HalfChiSquared(self._chain.degrees))
        # No term is negative, so a cut above the threshold changes no tail there.
        cap = _CAP_GROWTH * above + 2 if self._statistic == "pearson" else math.inf
        parts += _parts(self._exact, self._statistic, cap)
        law = planner.Sum(parts, least + degrees / 2, math.sqrt(degrees / 2), least, steepest)
        if any(group.cost > reach.CHEAP for group in self._exact):
            law = law._replace(deepest=_DEEPEST)
        planner.narrow(law, below, above, bracket, Work(_EFFORT * effort))

    def by_types(self, least: float | None = None) -> tuple[float, float]:
        """Bound ln P{the tables} from below, and ln P{S ≥ theirs, or `least`} from above.

        The second is the number of tables times the probability of the likeliest that can count.
        """
        log_own = log_count = log_normaliser = 0.0
        least_mean = math.inf
        for group in self._exact:
            rows, columns, (copies, r, c) = group.rows, group.columns, group.tables.shape
            means = terms.expected(rows, columns)
            own = (
                terms.log_normaliser(rows, columns)
                if c > 1
                else terms.log_normaliser(columns, columns)
            )
            log_normaliser += copies * float(own)
            log_own += float(terms.log_mass(group.tables, means).sum())
            free = columns[: max(c - 1, 1)].tolist()
            log_count += copies * sum(log_outcome_count(r, total) for total in free)
            least_mean = min(least_mean, float(means.min()))
        below, above = self._around(self._plain)
        least = max(below, 0.0) if least is None else least
        error = terms.rounding(log_own - log_count, self._cells, self._draws)
        log_likeliest = -least
        if self._statistic == "probability":
            log_likeliest += log_own + above
        if self._statistic == "pearson":
            gap = math.sqrt(-2 * log_likeliest * least_mean)
            log_likeliest = -float(deviance(least_mean + gap, gap, least_mean, np.log(least_mean)))
            log_likeliest *= 1 - margins.HARDENING_MARGIN
        log_upper = log_up(log_count + log_normaliser + log_likeliest + error)
        if self._statistic == "pearson" and least:
            # A rare cell defeats the count, but not Markov's inequality.
            log_upper = min(log_upper, log_up(math.log(self._degrees / least)))
        return log_own + log_normaliser - error, log_upper


def _value_of(group: Alike, statistic: str) -> float:
    means = terms.expected(group.rows, group.columns)
    return float(terms.term(statistic, group.tables, means).sum())


def _parts(groups: Sequence[Alike], statistic: str, cap: float) -> list[Part]:
    """Take the strata of one shape and about one size together, a few at first and then more."""
    parts: list[Part] = []
    batches = collections.defaultdict(list)
    for group in groups:
        if group.network and group.has_paths:
            parts.append(Paths(group.network, len(group.tables), cap))
        else:
            batches[group.tables.shape[1:], round(math.log2(group.cost))].append(group)
    for batch in batches.values():
        while batch:
            size = min(_FIRST_PART << len(parts), max(int(2**17 / batch[0].cost), 1))
            some, batch = batch[:size], batch[size:]
            rows, columns = np.array([g.rows for g in some]), np.array([g.columns for g in some])
            copies = np.array([len(group.tables) for group in some])
            parts.append(Tables(rows, columns, copies, statistic, cap))
    return parts
