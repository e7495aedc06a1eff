"""The fields of a test of independence, of a trend, or of symmetry."""

from collections.abc import Callable
from typing import Any

import numpy as np

from jaxbound._core.choices import plain_statistic
from jaxbound._core.errors import InputError
from jaxbound._core.limits import MAX_LINKS
from jaxbound._core.numerics import Counts, Floats
from jaxbound._core.numerics.log_space import exp_down, exp_up
from jaxbound._core.status import Status
from jaxbound._execution.rows import Fields
from jaxbound._radius.methods import Options
from jaxbound._testing.contingency import reach, terms, trend
from jaxbound._testing.contingency.bracket import Bracket
from jaxbound._testing.contingency.chain import of_two_rows
from jaxbound._testing.contingency.exact import StrataTest
from jaxbound._testing.verdicts import Settings

_OF_A_P_VALUE = ("p_value", "p_lower", "log_p_value", "log_p_lower", "alarm", "method", "status")
_MORE_EFFORT, _FINER, _WIDEST = (1, 4), 8, 0.9


def table_test(
    strata: Counts, delta: float, settings: Settings, alternative: str = "two-sided"
) -> Fields:
    """Test strata of shape (strata, r, c). Any row, column or stratum may be empty."""
    statistic = plain_statistic(settings.statistic)
    with np.errstate(under="ignore"):
        means = terms.expected(strata.sum(axis=2), strata.sum(axis=1))
        if statistic == "trend":
            ranks = trend.midranks(strata)
            found = _decided(trend.narrowing(strata, alternative), delta, settings)
            parts = np.abs((strata - means) * (ranks - (strata.sum() + 1) / 2)) / 2
            fields = found | {
                "statistic": float(np.sum(strata[:, 0] * ranks)),
                "contributions": parts,
            }
        else:
            fields = _of_strata(strata, statistic, delta, settings) | _seen(
                statistic, strata, means
            )
            if statistic == "probability":
                normalisers = terms.log_normaliser(strata.sum(axis=2), strata.sum(axis=1))
                fields["statistic"] = max(fields["statistic"] - _of_live(normalisers, strata), 0.0)
    return fields if strata.any() else fields | {"status": str(Status.NO_DRAWS)}


def _of_live(values: Floats, strata: Counts) -> float:
    return float(values[strata.any(axis=(1, 2))].sum())


def symmetry_test(pairs: Counts, delta: float, settings: Settings) -> Fields:
    """Test that each pair of counts, of shape (2, pairs), is from a fair coin."""
    statistic, totals = plain_statistic(settings.statistic), pairs.sum(axis=0)
    with np.errstate(under="ignore"):
        if np.count_nonzero(totals) == 1:
            fields = _of_two_rows(pairs.sum(axis=1, keepdims=True), delta, settings)
        else:
            fields = _of_groups(reach.alike_pairs(pairs), statistic, delta, settings)
        seen = _seen(statistic, pairs, totals / 2)
        if statistic == "probability":
            normalisers = terms.log_normaliser(totals[:, None], totals[:, None])
            seen["statistic"] = max(seen["statistic"] - float(normalisers.sum()), 0.0)
    return fields | seen | {"contributions": seen["contributions"].sum(axis=0)}


def _seen(statistic: str, counts: Counts, means: Floats) -> dict[str, Any]:
    """Return the statistic as `compare` reports it, and each cell's part."""
    parts = terms.term(statistic, counts, means) * (2 if statistic == "pearson" else 1)
    whole = -terms.log_mass(counts, means) if statistic == "probability" else parts
    return {"statistic": float(whole.sum()), "contributions": parts}


def _of_strata(strata: Counts, statistic: str, delta: float, settings: Settings) -> Fields:
    live = strata[strata.any(axis=(1, 2))]
    if len(live) == 1:
        table = live[0][live[0].any(axis=1)][:, live[0].any(axis=0)]
        if 2 in table.shape:
            return _of_two_rows(table if len(table) == 2 else table.T, delta, settings)
    return _of_groups(reach.alike_strata(strata), statistic, delta, settings)


def _of_two_rows(table: Counts, delta: float, settings: Settings) -> Fields:
    options = Options(settings.tolerance, settings.effort)
    found = of_two_rows(table[None], delta, plain_statistic(settings.statistic), options)
    return {name: found[name][0] for name in _OF_A_P_VALUE}


def _of_groups(
    groups: list[reach.Alike], statistic: str, delta: float, settings: Settings
) -> Fields:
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
    bracket = Bracket(min(settings.tolerance, _WIDEST))
    narrow(bracket, settings.effort)

    def is_undecided() -> bool:
        return bool(exp_down(np.array(bracket.lower)) <= delta < exp_up(np.array(bracket.upper)))

    for factor in _MORE_EFFORT:
        if is_undecided() and (factor > 1 or not bracket.is_wide):
            bracket.tolerance /= 1 if bracket.is_wide else _FINER
            narrow(bracket, factor * settings.effort)
    bracket.tolerance = settings.tolerance
    p_value = exp_up(np.array(bracket.upper))
    status = Status.WIDE if bracket.is_wide and bracket.upper > -700 else Status.OK
    return {
        "p_value": p_value,
        "p_lower": exp_down(np.array(bracket.lower)),
        "log_p_value": bracket.upper,
        "log_p_lower": bracket.lower,
        "alarm": p_value <= delta,
        "method": bracket.method,
        "status": str(Status.UNDECIDED if is_undecided() else status),
    }
