"""The fields of a test of independence, of a trend, or of symmetry."""

from collections.abc import Callable
from typing import Any

import numpy as np

from jaxbound._bracket.sharing import LOG_UNDERFLOW
from jaxbound._core.choices import plain_statistic
from jaxbound._core.errors import InputError
from jaxbound._core.limits import MAX_LINKS
from jaxbound._core.numerics import Counts, Floats
from jaxbound._core.status import Status
from jaxbound._execution.rows import Fields
from jaxbound._radius.methods import Options
from jaxbound._testing.contingency import reach, terms, trend
from jaxbound._testing.contingency.bracket import Bracket
from jaxbound._testing.contingency.chain import of_two_rows
from jaxbound._testing.contingency.exact import StrataTest
from jaxbound._testing.p_values import WIDEST, holds, verdict_fields
from jaxbound._testing.verdicts import Settings

_OF_A_P_VALUE = ("p_value", "p_lower", "log_p_value", "log_p_lower", "alarm", "method", "status")
# A bracket that holds δ is tried again with each of these factors on the effort, ever finer.
_MORE_EFFORT, _FINER = (1, 1, 4), 4


@np.errstate(under="ignore")
def table_test(
    strata: Counts, delta: float, settings: Settings, alternative: str = "two-sided"
) -> Fields:
    """Test strata of shape (strata, r, c). Any row, column or stratum may be empty."""
    statistic, sides = plain_statistic(settings.statistic), (strata.sum(axis=2), strata.sum(axis=1))
    means = terms.expected(*sides)
    if statistic == "trend":
        fields = _decided(trend.narrowing(strata, alternative), delta, settings)
        ranks = trend.midranks(strata)
        parts = np.abs((strata - means) * (ranks - (strata.sum() + 1) / 2)) / 2
        fields |= {"statistic": float(np.sum(strata[:, 0] * ranks)), "contributions": parts}
    else:
        live = strata[np.ix_(*(strata.any(axis=others) for others in ((1, 2), (0, 2), (0, 1))))]
        if len(live) == 1 and min(live.shape[1:]) == 2:
            fields = _of_two_rows(live[0] if live.shape[1] == 2 else live[0].T, delta, settings)
        else:
            fields = _of_groups(reach.alike_strata(strata), delta, settings)
        fields |= _seen(statistic, strata, means, terms.log_normaliser(*sides))
    return fields if strata.any() else fields | {"status": str(Status.NO_DRAWS)}


@np.errstate(under="ignore")
def symmetry_test(pairs: Counts, delta: float, settings: Settings) -> Fields:
    """Test that each pair of counts, of shape (2, pairs), is from a fair coin."""
    totals = pairs.sum(axis=0)
    if np.count_nonzero(totals) == 1:
        fields = _of_two_rows(pairs.sum(axis=1, keepdims=True), delta, settings)
    else:
        fields = _of_groups(reach.alike_pairs(pairs), delta, settings)
    normalisers = terms.log_normaliser(totals[:, None], totals[:, None])
    seen = _seen(plain_statistic(settings.statistic), pairs, totals / 2, normalisers)
    return fields | seen | {"contributions": seen["contributions"].sum(axis=0)}


def _seen(statistic: str, counts: Counts, means: Floats, normalisers: Floats) -> dict[str, Any]:
    """Return the statistic as `compare` reports it, and each cell's part."""
    parts = terms.term(statistic, counts, means) * (2 if statistic == "pearson" else 1)
    whole = parts.sum()
    if statistic == "probability":
        whole = max(-terms.log_mass(counts, means).sum() - normalisers.sum(), 0.0)
    return {"statistic": float(whole), "contributions": parts}


def _of_two_rows(table: Counts, delta: float, settings: Settings) -> Fields:
    options = Options(settings.tolerance, settings.effort)
    found = of_two_rows(table[None], delta, plain_statistic(settings.statistic), options)
    return {name: found[name][0] for name in _OF_A_P_VALUE}


def _of_groups(groups: list[reach.Alike], delta: float, settings: Settings) -> Fields:
    statistic = plain_statistic(settings.statistic)
    exact, chained = reach.within_reach(groups, statistic)
    links = sum(len(group.tables) * max(min(group.tables.shape[1:]) - 1, 1) for group in chained)
    if links > MAX_LINKS:
        raise InputError(
            f"the table is too large: its chain would test {links:,} rows, and the limit is "
            f"{MAX_LINKS:,}; pool the rare rows and columns"
        )
    return _decided(StrataTest(exact, chained, statistic).narrow, delta, settings)


def _decided(narrow: Callable[[Bracket, float], None], delta: float, settings: Settings) -> Fields:
    """Narrow a bracket to the tolerance, and further while it holds δ."""
    bracket = Bracket(min(settings.tolerance, WIDEST))
    narrow(bracket, settings.effort)
    for factor in _MORE_EFFORT:
        # A wide bracket has had the first effort already.
        if holds(bracket.lower, bracket.upper, delta) and (factor > 1 or not bracket.is_wide):
            bracket.tolerance /= 1 if bracket.is_wide else _FINER
            narrow(bracket, factor * settings.effort)
    bracket.tolerance, ends = settings.tolerance, (bracket.lower, bracket.upper, delta)
    is_wide = bracket.is_wide and bracket.upper > LOG_UNDERFLOW
    return verdict_fields(*ends, is_wide, holds(*ends), False) | {"method": bracket.method}
