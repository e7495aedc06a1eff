"""What the comparison of two whole tables returns."""

import dataclasses
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from jaxbound._core.result import Result
from jaxbound._core.text import LONGEST_SYMBOL, Report, Table, exp_range, listed, shortened
from jaxbound._testing import report
from jaxbound._testing.results import Bracketed, CompareResult

if TYPE_CHECKING:
    import pandas as pd


@dataclasses.dataclass(frozen=True, eq=False, kw_only=True)
class InFamily(Bracketed):
    """What every column has. Its `p_value` is its own, and its `alarm` is the family's verdict.

    The intervals from `tv_lower` to `tv_upper` and the `differences` hold for all columns together,
    with a probability of at least 1 − δ. The status is "undecided" if the column has no verdict
    after Holm's correction.

    Attributes:
        adjusted_p: An upper bound on its p-value after Holm's correction. The column alarms if
            this is at most δ, and `tv_lower` is above any `min_tv`.
        adjusted_p_lower: A lower bound on the same.
        log_adjusted_p: The natural logarithm of `adjusted_p`, which holds past float64's range.
        log_adjusted_p_lower: That of `adjusted_p_lower`.
        binned: Whether its symbols are bins of numbers. The total variation is then over those.
        apart: Whether the two sides share none of its values that repeat.
        note: What is odd about its values, if anything.
    """

    adjusted_p: float
    adjusted_p_lower: float
    log_adjusted_p: float
    log_adjusted_p_lower: float
    binned: bool
    apart: bool
    note: str

    def _report(self: Any, notes: Sequence[str], top: int | None) -> Report:
        in_bins = "Numbers put in bins at the quantiles of all rows together"
        notes = [
            *notes,
            *_about_the_groups(self.given),
            in_bins if self.binned else "Symbols matched by value",
        ]
        if self.note:
            notes.append(f"Note: {self.note}")
        findings = self._findings(notes, top)
        if self.log_adjusted_p != self.log_p_value:
            lower, upper = exp_range(self.log_adjusted_p_lower, self.log_adjusted_p)
            findings.append(f"Proved, after Holm's correction: {lower} ≤ p ≤ {upper}")
        return [*findings, self._verdict(self.adjusted_p_lower, self.adjusted_p, self._meaning)]

    def _row(self: Any, title: str) -> list[str]:
        logs = float(self.log_p_value), float(self.log_adjusted_p)
        at_most = [exp_range(log, log, digits=3)[1] for log in logs]
        marks = {
            "ALARM": self.alarm,
            "in bins": self.binned,
            "not proved large": self.adjusted_p <= self.given["delta"] and not self.alarm,
            str(self.status): self.status != "ok",
        }
        sizes = f"{self.tv:.3g}", " to ".join(self._tv_ends())
        note = ", ".join(mark for mark, applies in marks.items() if applies)
        return [shortened(title, LONGEST_SYMBOL), str(self.k), *at_most, *sizes, note]


@dataclasses.dataclass(frozen=True, eq=False, kw_only=True)
class ColumnResult(InFamily, CompareResult):
    """One column of two tables or groups. It has the fields of `CompareResult` and `InFamily`."""

    def _what_moved(self, top: int | None) -> Report:
        return [self._movers(top), *self._about_the_ladder()]


def _about_the_groups(given: dict[str, Any]) -> list[str]:
    if "by" not in given:
        return []
    labels, by = [*given["groups"]], listed([given["by"]])
    if labels[2:]:
        return [f"The {len(labels)} groups of {by}: {listed(labels, 10)}"]
    a, b = (f"{listed([label])} ({rows:,} rows)" for label, rows in given["groups"].items())
    return [f"Of the groups of {by}, A is {a}, and B is {b}"]


@dataclasses.dataclass(frozen=True, eq=False)
class TablesResult(Result):
    """A test of each column that two tables share, with Holm's correction.

    Attributes:
        p_value: The least `adjusted_p` of a column.
        p_lower: The least `adjusted_p_lower`.
        log_p_value: The natural logarithm of `p_value`, which holds past float64's range.
        log_p_lower: That of `p_lower`.
        alarm: Whether any column alarms. The probability that one does which has not changed is
            at most δ.
        m: The size of the family. It counts every column of the first table, unless some are
            named or ignored.
        status: "undecided" if some column is, and none alarms. Otherwise "wide" if some
            column's bracket is wide or undecided, and else "ok".
        columns: The `ColumnResult` of each column that was tested, by its title. Pairs have a
            `PairedResult`, and three groups or more a `GroupsResult`.
        passed_over: The reason for each column whose values were not. One that has missing values
            is in `columns` too, for the test of those alone.
    """

    p_value: float
    p_lower: float
    log_p_value: float
    log_p_lower: float
    alarm: bool
    m: int
    status: str
    columns: dict[str, Any] = dataclasses.field(repr=False)
    passed_over: dict[str, str]
    _unit: str | None = dataclasses.field(default=None, repr=False)

    _COMPUTED = ("alarms", "within")

    @property
    def ranked(self) -> list[str]:
        """The tested columns' titles: those that alarm first, and then by their p-values."""
        keys = {title: (not each.alarm, each.log_p_value) for title, each in self.columns.items()}
        return sorted(keys, key=keys.__getitem__)

    @property
    def alarms(self) -> list[str]:
        """The titles of the columns that alarm, in that order."""
        return [title for title in self.ranked if self.columns[title].alarm]

    @property
    def within(self) -> bool | None:
        """True if every column is proved to be within `max_tv`, False if one is not, or None."""
        found = {each.within for each in self.columns.values()}
        if False in found:
            return False
        return None if None in found or self._unmeasured else True

    @property
    def _unmeasured(self) -> list[str]:
        return [title for title in self.passed_over if title != self._unit]

    def to_frame(self) -> "pd.DataFrame":
        """Tabulate the columns that were tested.

        Returns:
            A row for each, with its title as the index.

        Example:
            >>> import jaxbound as jb
            >>> old = {"method": ["GET"] * 9, "status": [200] * 9}
            >>> new = {"method": ["PUT"] * 8 + ["GET"], "status": [200] * 9}
            >>> jb.compare_tables(old, new).to_frame()["alarm"].to_dict()
            {'method': True, 'status': False}
        """
        import pandas as pd

        rows = pd.concat([column.to_frame() for column in self.columns.values()])
        return rows.set_axis(pd.Index(list(self.columns), name="column"))

    def _stated(self) -> dict[str, Any]:
        return {"columns tested": len(self.columns), "delta": self.given["delta"]}

    def _report(self, notes: Sequence[str], top: int | None) -> Report:
        rows = [["column", "k", "p ≤", "adjusted p ≤", "TV seen", "TV proved", ""]]
        rows += [self.columns[title]._row(title) for title in self.ranked]
        lines: Report = [Table(rows), ""]
        for title in self.alarms:
            lines += [
                f"What moved in {listed([title])}:",
                *self.columns[title]._what_moved(top),
                "",
            ]
        lines += [*notes, *_about_the_groups(self.given)]
        lines += [f"Passed over {listed([t])}: {why}" for t, why in self.passed_over.items()]
        lines += [f"Note on {listed([t])}: {c.note}" for t, c in self.columns.items() if c.note]
        if (most := self.given["max_tv"]) is not None:
            verdict = report.verdict_on_size(most, self.columns, self._unmeasured)
        else:
            verdict = report.verdict(
                self, self.p_lower, self.p_value, f"{listed(self.alarms)} changed"
            )
        lower, upper = exp_range(self.log_p_lower, self.log_p_value)
        has_gaps = any(self.columns[title]._gaps for title in self.alarms)
        with_them = ", together with those for B − A" if has_gaps else ""
        return [
            *lines,
            "",
            f"Proved: {lower} ≤ least adjusted p ≤ {upper} "
            f"(Holm's correction, for {self.m} columns)",
            "The intervals for the total variation (TV) all hold with a probability of at least "
            f"1 − {self.given['delta']}{with_them}.",
            verdict,
        ]
