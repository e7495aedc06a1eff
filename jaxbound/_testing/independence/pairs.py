"""Which rows of a table differ: a test of each pair, with Holm's correction."""

import itertools
import math
from typing import Any, NamedTuple

import numpy as np

from jaxbound._core.limits import MAX_PAIRED_ROWS
from jaxbound._core.numerics import Counts
from jaxbound._core.progress import late_bar
from jaxbound._core.status import Status
from jaxbound._data.crosstab import Crosstab, sorted_places
from jaxbound._execution.rows import Fields, counting
from jaxbound._radius.methods import Options
from jaxbound._testing.contingency.chain import of_two_rows
from jaxbound._testing.contingency.tested import table_test
from jaxbound._testing.holm import holm
from jaxbound._testing.verdicts import Settings

_KEPT = "p_value", "p_lower", "log_p_value", "alarm", "status"
_FEW_PAIRS = 28


class RowPair(NamedTuple):
    """The test of two rows of a table against each other, within any strata.

    Attributes:
        first: The label of the earlier row.
        second: That of the later one.
        p_value: An upper bound on the pair's own p-value, which has no correction.
        p_lower: A lower bound on the same.
        adjusted_p: An upper bound on it after Holm's correction, for all pairs of rows.
        log_adjusted_p: Its natural logarithm, which holds past float64's range.
        alarm: Whether the two are named as different: `adjusted_p` is at most δ, and the whole
            table alarms too.
    """

    first: str
    second: str
    p_value: float
    p_lower: float
    adjusted_p: float
    log_adjusted_p: float
    alarm: bool


def labelled_test(table: Crosstab, delta: float, settings: Settings, alternative: str) -> Fields:
    """The chain breaks ties by place, and the data may have chosen the places, so lots do."""
    strata, rows, columns = (_by_lot(table, axis) for axis in range(3))
    if settings.statistic == "trend":
        rows, columns = table.seen(1), np.sort(columns)
    cells = np.ix_(strata, rows, columns)
    fields = table_test(table.counts[cells], delta, settings, alternative)
    contributions = np.zeros(table.counts.shape)
    contributions[cells] = fields["contributions"]
    return fields | {"contributions": contributions}


def _by_lot(table: Crosstab, axis: int) -> Counts:
    """Shuffle the sorted labels that have draws, since codes may follow first appearance."""
    places = np.array(sorted_places(table.labels[axis]))
    is_seen = np.isin(places, table.seen(axis))
    places[is_seen] = np.random.default_rng(0).permutation(places[is_seen])
    return places


def row_pairs(table: Crosstab, whole: Any, delta: float, settings: Settings) -> tuple[RowPair, ...]:
    """Test the pairs, given the result for the `whole` table. The least p-value comes first.

    A pair that is left out still counts in the correction, with a p-value of 1. That can only raise
    the others', so the data may choose which are left out.
    """
    rows = table.seen(1)
    if not (m := math.comb(rows.size, 2)):
        return ()
    parts = whole.contributions.reshape(table.counts.shape).sum(axis=(0, 2))[rows]
    chosen = np.sort(rows[np.argsort(-parts, kind="stable")[:MAX_PAIRED_ROWS]])
    places = np.array([*itertools.combinations(chosen, 2)])
    if m == 1:
        found = {name: np.array([getattr(whole, name)]) for name in _KEPT}
    elif len(places) <= _FEW_PAIRS:
        found = _each_pair(table, places, delta / m, settings)
    else:
        # A rough bracket will do, unless it lies among the thresholds that Holm's steps may have.
        highest = delta / (m - len(places) + 1)
        found = _each_pair(table, places, highest, settings._replace(tolerance=1.0))
        is_near = (found["alarm"] | (found["status"] == Status.UNDECIDED)) & (
            found["p_value"] > delta / m
        )
        if is_near.any():
            again = _each_pair(table, places[is_near], delta / m, settings)
            for name in ("p_value", "p_lower", "log_p_value"):
                found[name][is_near] = again[name]
    adjusted = holm(found["p_value"], found["log_p_value"], m, upwards=True)
    numbers = np.column_stack([found["p_value"], found["p_lower"], *adjusted]).tolist()
    alarms = ((adjusted.p <= delta) & whole.alarm).tolist()
    return tuple(
        RowPair(table.rows[places[i, 0]], table.rows[places[i, 1]], *numbers[i], alarms[i])  # type: ignore[call-arg]
        for i in np.argsort(found["log_p_value"], kind="stable")
    )


def _each_pair(table: Crosstab, places: Counts, risk: float, settings: Settings) -> Fields:
    with late_bar(True, "testing the pairs") as progress:
        advance = counting(progress, len(places))
        if len(table.counts) == 1:
            options = Options(settings.tolerance, settings.effort, advance=advance)
            return of_two_rows(table.counts[0][places], risk, settings.statistic, options)
        each = []
        for pair in places.tolist():
            each.append(labelled_test(table.taken(1, pair), risk, settings, "two-sided"))
            advance(1)
        return {name: np.array([fields[name] for fields in each]) for name in _KEPT}
