"""What `difference_intervals` returns."""

import dataclasses
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from jaxbound._core.numerics import Counts, Floats, Texts
from jaxbound._core.result import Result
from jaxbound._core.status import Status
from jaxbound._core.text import LONGEST_SYMBOL, Report, Table, rounded_down, rounded_up, shortened
from jaxbound._intervals.results import frame_by_symbol, largest_first, proved_with

if TYPE_CHECKING:
    import pandas as pd


@dataclasses.dataclass(frozen=True, eq=False)
class DifferenceResult(Result):
    """Intervals for b less a, which all hold together with a probability of at least 1 − δ.

    Attributes:
        lower: The lower ends, of shape (..., k) for the shares, or (...) for a mean.
        upper: The upper ends.
        estimate: The difference that was seen. It is NaN where a sample has no draws.
        symbols: The names along the counts' last axis. Those without names are numbered from 1.
        a: The first sample's counts, after matching.
        b: The second's.
    """

    lower: Floats
    upper: Floats
    estimate: Floats
    symbols: tuple[str, ...] = dataclasses.field(repr=False)
    a: Counts = dataclasses.field(repr=False)
    b: Counts = dataclasses.field(repr=False)

    _COMPUTED = ("status", "n_a", "n_b")

    @property
    def n_a(self) -> Counts:
        """The total of the first sample."""
        return self.a.sum(axis=-1)

    @property
    def n_b(self) -> Counts:
        """That of the second."""
        return self.b.sum(axis=-1)

    @property
    def status(self) -> Texts | str:
        """For each pair of samples, "ok", or "no_draws" if one has none."""
        is_empty = np.minimum(self.n_a, self.n_b) == 0
        return np.where(is_empty, Status.NO_DRAWS, Status.OK).astype(object)[()]

    def to_frame(self) -> "pd.DataFrame":
        """Tabulate the intervals.

        Returns:
            A row for each symbol, with its name as the index. A batch's axes are levels before it.
            For a mean there is a row for each pair of samples.

        Example:
            >>> import jaxbound as jb
            >>> frame = jb.difference_intervals({"yes": 60, "no": 40}, {"yes": 80, "no": 20})
            >>> print(*frame.to_frame().columns)
            a b estimate lower upper status
        """
        if self.given["of"] == "mean":
            return super().to_frame()
        return frame_by_symbol(self, "a", "b", "estimate", "lower", "upper")

    def _stated(self) -> dict[str, Any]:
        sizes = None if np.ndim(self.n_a) else f"{self.n_a} and {self.n_b}"
        return super()._stated() | {"n": sizes}

    def _report(self, notes: Sequence[str], top: int | None) -> Report:
        def numbers(at: Any) -> list[str]:
            lower, upper = float(self.lower[at]), float(self.upper[at])
            return [rounded_down(lower), f"{self.estimate[at]:.6g}", rounded_up(upper), ""]

        if self.given["of"] == "mean":
            rows = [["", "lower", "estimate", "upper", ""], ["B − A", *numbers(())]]
            claim = "the mean of B less that of A is in the interval"
        else:
            rows = [["symbol", "A", "B", "lower", "B − A", "upper", ""]]
            shown = np.sort(largest_first(np.abs(self.estimate), top))
            for i in shown:
                name = shortened(self.symbols[i], LONGEST_SYMBOL)
                rows.append([name, str(self.a[i]), str(self.b[i]), *numbers(i)])
            if rest := len(self.symbols) - shown.size:
                rows.append([f"({rest:,} more)", *[""] * 5, "top=0 lists them"])
            claim = "every symbol's share in B less that in A is in its interval"
        assumed = f"Assumed: only these {len(self.symbols):,} symbols are possible."
        if self.given["any_alphabet"]:
            assumed = "These hold whatever other symbols are possible."
        findings = [proved_with(self.given["delta"], claim)]
        if self.given["anytime"]:
            findings.append("That probability is for the intervals at every look at once.")
        return [Table(rows), "", *notes, assumed, "", *findings]


def difference_result(
    ends: Floats,
    a: Floats,
    b: Floats,
    symbols: tuple[str, ...],
    given: dict[str, Any],
    values: Floats | None = None,
) -> DifferenceResult:
    """Add the estimate to the two ends, of the shares or of the mean of any `values`."""
    with np.errstate(invalid="ignore"):
        seen = b / b.sum(axis=-1, keepdims=True) - a / a.sum(axis=-1, keepdims=True)
    if values is not None:
        seen = np.sum(seen * (values - values.min(axis=-1, keepdims=True)), axis=-1)
    given = {"of": "shares" if values is None else "mean", "k": len(symbols), **given}
    # Adding 0 turns −0 into 0.
    lower, upper = ends + 0.0
    symbols = tuple(map(str, symbols))
    return DifferenceResult(
        lower, upper, seen, symbols, a.astype(np.int64), b.astype(np.int64), given=given
    )
