"""What `jaxbound.sweep` returns."""

import dataclasses
from collections.abc import Sequence

from jaxbound._core.result import Result
from jaxbound._core.status import Status
from jaxbound._core.text import Report


@dataclasses.dataclass(frozen=True)
class SweepResult(Result):
    """How a run of `jaxbound.store_sweep` went. `jaxbound.io.load_sweep` reads its rows.

    Attributes:
        results: The path of results.csv, or of results.parquet.
        rows: How many rows the sweep has.
        resumed: How many of them an earlier run had stored.
        statuses: How many rows have each status.
        seconds: The time to solve the other rows and to write `results`, with any compiling.
        rows_per_second: Those other rows, divided by `seconds`.
        devices: The number and the kind of this process's devices.
        processes: How many processes shared the work.
    """

    results: str
    rows: int
    resumed: int
    statuses: dict[str, int]
    seconds: float
    rows_per_second: float
    devices: str
    processes: int

    @property
    def status(self) -> str:
        """It is "ok" if every row's is, and otherwise the commonest of the others."""
        others = [status for status in self.statuses if status != Status.OK]
        return max(others, key=self.statuses.__getitem__, default=str(Status.OK))

    def _report(self, notes: Sequence[str], top: int | None) -> Report:
        statuses = ", ".join(f"{count:,} {status}" for status, count in self.statuses.items())
        report: Report = [f"{self.results}: {self.rows:,} rows ({statuses})", *notes]
        if self.resumed:
            report.append(f"{self.resumed:,} were stored already.")
        if solved := self.rows - self.resumed:
            hosts = f" in each of {self.processes} processes" if self.processes > 1 else ""
            decimals = 2 if self.rows_per_second < 10 else 0
            report.append(
                f"{solved:,} took {self.seconds:.1f} s on {self.devices}{hosts}: "
                f"{self.rows_per_second:,.{decimals}f} rows a second, with compiling and writing."
            )
        if Status.BAD_INPUT in self.statuses:
            remedy = "Mend it, and use a new --out."
            report.append(f"A bad row has no radius, and its note says why. {remedy}")
        return report
