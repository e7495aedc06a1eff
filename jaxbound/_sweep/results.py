"""What `jaxbound.sweep` returns."""

import dataclasses

from jaxbound._core.result import Result
from jaxbound._core.status import Status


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
