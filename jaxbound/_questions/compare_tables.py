"""`jaxbound.compare_tables`: test every column that two tables share, as one family."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from jaxbound import _inputs
from jaxbound._errors import InputError, log
from jaxbound._execution.rows import Progress, counting
from jaxbound._inputs.column_symbols import Column, column_of
from jaxbound._inputs.matching import paired
from jaxbound._inputs.observed import Observed
from jaxbound._inputs.pooling import _parse_all, pooled
from jaxbound._inputs.symbols import SymbolValues
from jaxbound._methods.change import Change, change_between, change_between_bins
from jaxbound._methods.holm import Adjusted, holm
from jaxbound._numerics import BySymbol, Floats, RawRows
from jaxbound._questions.pair import TITLES, compared
from jaxbound._questions.raw_tables import chosen_titles, columns_of, observed, titled_as
from jaxbound._questions.testing import Pools, Settings
from jaxbound._status import Status
from jaxbound._text import listed
from jaxbound.results import ColumnResult, CompareResult, TablesResult

_MOST_BINS = 1000
_ALL_POOLED = "all its symbols are in one pool, so no change can be seen"


def compare_tables(
    a: BySymbol | RawRows,
    b: BySymbol | RawRows,
    delta: float = 0.05,
    statistic: str | None = None,
    *,
    columns: str | Iterable[str] | None = None,
    bins: int = 10,
    min_tv: float | None = None,
    pool: Pools = None,
    pool_rare: float | None = None,
    missing: str = "keep",
    tolerance: float = 0.04,
    effort: float = 1.0,
    progress: Progress | None = None,
) -> TablesResult:
    """Test whether each column has the same pmf in two independent tables of i.i.d. rows.

    Each gets the exact test of `compare`, with Holm's correction. The probability that any column
    alarms which has not changed is at most δ, however the columns depend on one another.

    Args:
        a: Raw rows: a frame of pandas, polars or pyarrow, a dict of columns, or what
            `jaxbound.tally` returns for a frame.
        b: The other table. Columns are matched by title, and their symbols by value.
        delta: The risk of any false alarm, and also the risk that any column's interval fails.
        statistic: "kl", "pearson", "probability" or "tv". Choose it before you see the tables.
            None is "kl", or for a sparse column the ladder, as in `compare`.
        columns: The titles to test. None takes all that are shared, but passes over dates, ids
            and text that seldom repeats, but for their missing values. A column that the second
            table has lost is all missing. Naming fewer gives each a larger share of δ.
        bins: Cut a column with more than 32 distinct numbers into so many bins, at the quantiles
            of both tables together. With 0, every number is a symbol.
        min_tv: A column alarms only if its total variation is also proved to be above this.
        pool: Symbols to merge, as for `compare`, in each column that has them and is not binned.
            If only one column is tested, it is pooled in place of being binned.
        pool_rare: Merge a column's symbols whose expected count in the smaller table is below this.
        missing: "keep" counts None, NaN, NA and empty text as one symbol, and "drop" passes over
            them.
        tolerance: The relative width to which each p-value's bracket is refined.
        effort: A factor on the work limit of each column.
        progress: Called with the columns done and their total.

    Returns:
        A `TablesResult`, with one p-value and one alarm, each column's result, and the reason for
        each column that was passed over.

    Raises:
        ValueError: On bad input, or if no shared column can be tested.

    Example:
        >>> import jaxbound as jb
        >>> old = {"id": range(40), "status": [200] * 38 + [500] * 2, "os": ["a", "b"] * 20}
        >>> new = {"id": range(40), "status": [200] * 25 + [500] * 15, "os": ["b", "a"] * 20}
        >>> found = jb.compare_tables(old, new)
        >>> found.alarms, found.passed_over
        (['status'], {'id': 'its title is that of an id or a time, and it has many values'})
    """
    settings = Settings.of(statistic, min_tv, pool_rare, tolerance, effort)
    if (risk := _inputs.checked_delta(delta)).ndim:
        raise InputError("two tables have one delta; give a single number")
    _inputs.check_setting(bins, "bins", 0, _MOST_BINS)
    if bins == 1:
        raise InputError("one bin can show no change; give 2 or more, or 0 for no bins")
    if missing not in ("keep", "drop"):
        raise InputError(f"missing must be 'keep' or 'drop', not {missing!r}")

    first, second = columns_of(a, "first"), columns_of(b, "second")
    second = dict(zip(titled_as(second, first), second.values(), strict=True))
    titles, passed_over = _family(first, second, columns)
    bins = 0 if pool is not None and len(titles) == 1 else bins
    tested = {}
    for title in titles:
        try:
            sides = [observed(first[title]), _observed_or_lost(second, title)]
        except InputError as error:
            remedy = ", or name the other columns (columns=)" * (len(titles) > 1)
            raise InputError(f"the column {title!r}: {error}{remedy}") from None
        column = column_of(title, sides, bins, missing, chosen=columns is not None)
        if column.is_passed_over:
            passed_over[title] = column.note
            tested[title] = column._replace(note="only its missing values are tested")
        elif column.symbols:
            tested[title] = column
        elif columns is not None:
            raise InputError(
                f"the column {title!r} cannot be tested: {column.note or 'it is empty'}"
            )
        else:
            passed_over[title] = column.note
        if title in tested and title not in second:
            tested[title] = tested[title]._replace(note="the second table has lost it")
    if not tested:
        reasons = ", ".join(f"{title!r:.40} ({passed_over[title]})" for title in titles[:5])
        remedy = "to test one all the same, name it (--column, columns=)"
        raise InputError(f"every shared column was passed over: {reasons}; {remedy}")

    family = _Family(_with_pools(tested, pool), len(titles), float(risk), settings)
    result = family.result(passed_over, progress)
    settings.warn(np.array([each.status for each in result.columns.values()]).squeeze()[()])
    return result


def _family(
    first: dict[str, Any], second: dict[str, Any], columns: Any
) -> tuple[list[str], dict[str, str]]:
    """Return the titles that share δ, which no value has a say in, and those that are new."""
    if columns is not None:
        return chosen_titles(columns, first, second), {}
    if not any(title in second for title in first):
        ours, theirs = (listed([*table]) or "none" for table in (first, second))
        has = f"the first has {ours}, and the second {theirs}"
        raise InputError(f"the tables share no column: {has}; give them the same titles")
    if new := [title for title in second if title not in first]:
        log.warning("only the second table has %s, which is not tested", listed(new))
    return [*first], dict.fromkeys(new, "only the second table has it")


def _observed_or_lost(table: dict[str, Any], title: str) -> Observed:
    """A column that the table lacks is missing in each of its rows."""
    if title in table:
        return observed(table[title])
    rows = observed(next(iter(table.values()))).counts.sum()
    return Observed(np.array([""], object), np.array([rows]))


def _sides(column: Column) -> list[SymbolValues]:
    return [
        SymbolValues(counts, column.symbols, title)
        for counts, title in zip(column.counts, TITLES, strict=True)
    ]


def _with_pools(tested: dict[str, Column], pool: Any) -> dict[str, Column]:
    """Merge each pool in the columns that have some of its symbols."""
    if pool is None:
        return tested
    _parse_all(pool)
    is_named = isinstance(pool, Mapping)
    each = [*pool.items()] if is_named else [pool] if isinstance(pool, str) else [*pool]
    rejoined: Any = dict if is_named else list
    its_pools: dict[str, list[Any]] = {title: [] for title in tested if not tested[title].binned}
    for given in each:
        (parsed,) = _parse_all(rejoined([given]))
        # A pool of the rest has no members, and is refused as it is for two samples.
        members = getattr(parsed, "members", bool)
        if not (titles := [title for title in its_pools if members(_sides(tested[title])[0])]):
            raise InputError(f"no column without bins has a symbol of the pool {parsed.name!r}")
        for title in titles:
            its_pools[title].append(given)
    for title, pools in its_pools.items():
        if pools:
            one, other = _sides(tested[title])
            one, other = pooled(one, other, rejoined(pools), paired)
            counts = np.stack([one.values, other.values])
            note = _ALL_POOLED if one.k == 1 else tested[title].note
            tested[title] = Column(one.symbols or (), counts, note=note)
    return tested


@dataclasses.dataclass
class _Family:
    """The columns that are tested, out of m that share δ."""

    columns: dict[str, Column]
    m: int
    delta: float
    settings: Settings

    def result(self, passed_over: dict[str, str], progress: Progress | None) -> TablesResult:
        found = self._refined(progress)
        upper, lower = self._adjusted(found)
        columns = {
            title: self._judged(title, each, *(end[i] for end in (*upper, *lower)))
            for i, (title, each) in enumerate(found.items())
        }
        statuses = {each.status for each in columns.values()}
        status = Status.WIDE if statuses & {Status.WIDE, Status.UNDECIDED} else Status.OK
        alarm = any(each.alarm for each in columns.values())
        return TablesResult(
            p_value=upper.p.min(),
            p_lower=lower.p.min(),
            log_p_value=upper.log_p.min(),
            log_p_lower=lower.log_p.min(),
            alarm=alarm,
            m=self.m,
            status=str(Status.UNDECIDED if Status.UNDECIDED in statuses and not alarm else status),
            columns=columns,
            passed_over=passed_over,
        )

    def _refined(self, progress: Progress | None) -> dict[str, CompareResult]:
        """Test each column, and again if its bracket holds the threshold at which Holm stops."""
        advance, found, left = counting(progress, len(self.columns)), {}, self.m
        for title in self.columns:
            found[title] = self._tested(title, self.delta / left)
            advance(1)
        while 0 < (now := self.m - int(np.sum(self._adjusted(found)[0].p <= self.delta))) < left:
            left = now
            for title, each in found.items():
                if each.p_lower <= self.delta / left < each.p_value:
                    again = self._tested(title, self.delta / left)
                    found[title] = again if again.p_value <= each.p_value else each
        return found

    def _tested(self, title: str, threshold: float) -> CompareResult:
        column = self.columns[title]

        def measure(samples: list[Floats], _: Floats) -> Change:
            # The 2 pays for letting the values choose between these.
            change = change_between_bins if column.binned else change_between
            return change(samples, np.array([self.delta / (2 * self.m)]))

        one, other = _sides(column)
        return compared(one, other, np.array(threshold), self.settings, measure=measure)

    def _adjusted(self, found: dict[str, CompareResult]) -> tuple[Adjusted, Adjusted]:
        ends = [(c.p_value, c.log_p_value, c.p_lower, c.log_p_lower) for c in found.values()]
        upper, log_upper, lower, log_lower = np.transpose(ends)
        return holm(upper, log_upper, self.m, True), holm(lower, log_lower, self.m, False)

    def _judged(self, title: str, own: CompareResult, *ends: float) -> ColumnResult:
        upper, log_upper, lower, log_lower = ends
        status, is_large = own.status, own.tv_lower > self.settings.min_tv
        # A wide bracket that holds δ is one whose p-value is estimated to be well above it.
        if lower <= self.delta < upper and is_large and status != Status.WIDE:
            status = Status.UNDECIDED
        elif status == Status.UNDECIDED:
            is_wide = own.p_lower < own.p_value * (1 - self.settings.tolerance)
            status = Status.WIDE if is_wide else Status.OK
        alarm = (upper <= self.delta) & is_large
        fields: Any = vars(own) | {"alarm": alarm, "status": str(status)}
        column = self.columns[title]
        return ColumnResult(
            **fields,
            adjusted_p=upper,
            adjusted_p_lower=lower,
            log_adjusted_p=log_upper,
            log_adjusted_p_lower=log_lower,
            binned=column.binned,
            note=_ALL_POOLED if own.k == 1 < len(column.symbols) else column.note,
        )
