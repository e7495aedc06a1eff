"""What `jaxbound.proportion_intervals` returns."""

import dataclasses
from typing import TYPE_CHECKING

import numpy as np

from jaxbound._core.numerics import Counts, Floats, Texts
from jaxbound._core.result import Result
from jaxbound._core.status import Status

if TYPE_CHECKING:
    import pandas as pd


@dataclasses.dataclass(frozen=True, eq=False)
class ProportionsResult(Result):
    """Intervals that all hold their symbols' probabilities, with a probability of at least 1 − δ.

    Attributes:
        lower: The lower ends, of shape (..., k).
        upper: The upper ends.
        estimate: Each count over the total. It is NaN in a row with no draws.
        symbols: The names along the last axis. Symbols that came without names are numbered from 1.
        observed: The counts.
    """

    lower: Floats
    upper: Floats
    estimate: Floats
    symbols: tuple[str, ...] = dataclasses.field(repr=False)
    observed: Counts = dataclasses.field(repr=False)

    @property
    def n(self) -> Counts:
        """The total of the counts."""
        return self.observed.sum(axis=-1)

    @property
    def status(self) -> Texts | str:
        """For each sample, "ok", or "no_draws" if it has none."""
        return np.where(self.n == 0, Status.NO_DRAWS, Status.OK).astype(object)[()]

    def to_frame(self) -> "pd.DataFrame":
        """Tabulate the intervals.

        Returns:
            A row for each symbol, with its name as the index. A batch's axes are levels before it.

        Example:
            >>> import jaxbound as jb
            >>> frame = jb.proportion_intervals({"yes": 60, "no": 40}, 0.05).to_frame()
            >>> print(*frame.columns, f"{frame.upper['yes']:.3f}")
            observed estimate lower upper status 0.697
        """
        # Few calls should wait for pandas.
        import pandas as pd

        index = pd.Index(self.symbols, name="symbol")
        if batch := self.lower.shape[:-1]:
            index = pd.MultiIndex.from_product([*map(pd.RangeIndex, batch), index])
        names = "observed", "estimate", "lower", "upper"
        status = np.repeat(np.array(self.status, object), len(self.symbols))
        columns = {name: getattr(self, name).ravel() for name in names}
        return pd.DataFrame(columns | {"status": status}, index)
