"""What the comparison of two whole tables returns."""

import dataclasses
from typing import TYPE_CHECKING

from jaxbound._core.result import Result
from jaxbound._testing.results import CompareResult

if TYPE_CHECKING:
    import pandas as pd


@dataclasses.dataclass(frozen=True, eq=False, kw_only=True)
class ColumnResult(CompareResult):
    """One column of two tables. Its `p_value` is its own, and its `alarm` is the family's verdict.

    The intervals from `tv_lower` to `tv_upper` hold for all columns together, with a probability of
    at least 1 − δ. The status is "undecided" if the column has no verdict after Holm's correction.

    Attributes:
        adjusted_p: An upper bound on its p-value after Holm's correction. The column alarms if
            this is at most δ, and `tv_lower` is above any `min_tv`.
        adjusted_p_lower: A lower bound on the same.
        log_adjusted_p: The natural logarithm of `adjusted_p`, which holds past float64's range.
        log_adjusted_p_lower: That of `adjusted_p_lower`.
        binned: Whether its symbols are bins of numbers. The total variation is then over those.
        note: What is odd about its values, if anything.
    """

    adjusted_p: float
    adjusted_p_lower: float
    log_adjusted_p: float
    log_adjusted_p_lower: float
    binned: bool
    note: str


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
        columns: The `ColumnResult` of each column that was tested, by its title.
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
    columns: dict[str, ColumnResult] = dataclasses.field(repr=False)
    passed_over: dict[str, str]

    @property
    def ranked(self) -> list[str]:
        """The tested columns' titles: those that alarm first, and then by their p-values."""
        keys = {title: (not each.alarm, each.log_p_value) for title, each in self.columns.items()}
        return sorted(keys, key=keys.__getitem__)

    @property
    def alarms(self) -> list[str]:
        """The titles of the columns that alarm, in that order."""
        return [title for title in self.ranked if self.columns[title].alarm]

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
