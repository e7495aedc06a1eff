"""What the intervals return."""

import dataclasses
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from jaxbound._core.numerics import Counts, Floats, Texts
from jaxbound._core.result import Result
from jaxbound._core.status import Status
from jaxbound._core.text import (
    LONGEST_SYMBOL,
    Report,
    Table,
    listed,
    rounded_down,
    rounded_up,
    shortened,
)
from jaxbound._radius.results import what_to_keep

if TYPE_CHECKING:
    import pandas as pd

QUANTITY_TITLES = {
    "entropy": "entropy",
    "kl": "D(w‖q)",
    "tv": "total variation",
    "information": "information",
    "capacity": "capacity",
}
_LISTED = 20
# In bits, an end is moved by more than the rounding of ln 2 and of the quotient.
_PAST_ROUNDING = 2.0**-50


def _only_these(k: int, what: str) -> str:
    return f"Assumed: only these {k:,} {what} are possible; --unseen adds more."


def proved_with(delta: float, claim: str) -> str:
    return f"Proved, with a probability of at least 1 − {delta}: {claim}"


def largest_first(values: np.ndarray, top: int | None) -> Counts:
    order = np.argsort(-values, kind="stable")
    return order[:_LISTED] if top is None else order[: top or None]


def frame_by_symbol(result: Any, *names: str) -> "pd.DataFrame":
    """Tabulate the named fields, which have a value for each symbol, and the status."""
    # Few calls should wait for pandas.
    import pandas as pd

    index = pd.Index(result.symbols, name="symbol")
    if batch := result.lower.shape[:-1]:
        index = pd.MultiIndex.from_product([*map(pd.RangeIndex, batch), index])
    status = np.repeat(np.array(result.status, object), len(result.symbols))
    columns = {name: getattr(result, name).ravel() for name in names}
    return pd.DataFrame(columns | {"status": status}, index)


@dataclasses.dataclass(frozen=True, eq=False)
class QuantityResult(Result):
    """An interval that holds a function of an unknown pmf with a probability of at least 1 − δ.

    Attributes:
        lower: Its lower end. Every quantity but the total variation is in nats.
        upper: Its upper end.
        estimate: The quantity at the empirical pmf, which proves nothing. It is NaN with no draws.
        t: The bound on N·D(ŵ‖w) that the interval rests on, summed over a channel's rows. It is
            infinite where no ball was needed.
        ball_delta: The part of δ that went to KL balls. The rest went to halfspaces.
        status: "ok", or "no_draws" for a row of a batch that has none, and the widest interval.
        inputs: Of a capacity: a pmf on the rows whose information is at least `lower`, whenever
            the interval's balls hold. It is None for the other quantities.
    """

    lower: Floats
    upper: Floats
    estimate: Floats
    t: Floats
    ball_delta: Floats
    status: Texts | str
    inputs: Floats | None = None
    # The number of a table's rows, and whether each was sampled by itself.
    _senders: int = dataclasses.field(default=0, kw_only=True, repr=False)
    _is_channel: bool = dataclasses.field(default=False, kw_only=True, repr=False)

    def _columns(self) -> dict[str, Any]:
        return {name: each for name, each in super()._columns().items() if name != "inputs"}

    def _report(self, notes: Sequence[str], top: int | None) -> Report:
        of = self.given["of"]
        if self._senders:
            assumed, fixed = self._about_the_table(top), "inputs and outputs"
        else:
            assumed = [_only_these(self.given["k"], "symbols")]
            fixed = "k" if of == "entropy" else "k, the same pmf"
        lower, upper = rounded_down(float(self.lower)), rounded_up(float(self.upper))
        findings = [proved_with(self.given["delta"], f"{lower} ≤ {QUANTITY_TITLES[of]} ≤ {upper}")]
        if self.given.get("anytime"):
            findings.append("That probability is for the intervals at every N at once.")
            findings.append(what_to_keep(fixed, self.given["horizon"]))
        return [self._ends(), "", *notes, *assumed, "", *findings]

    def _ends(self) -> Table:
        lower, estimate, upper = float(self.lower), float(self.estimate), float(self.upper)
        bit = math.log(2)
        rows = [
            ["bound", "nats", "bits", ""],
            ["upper", rounded_up(upper), rounded_up(upper / bit * (1 + _PAST_ROUNDING)), ""],
            ["estimate", f"{estimate:.6g}", f"{estimate / bit:.6g}", "not a bound"],
            ["lower", rounded_down(lower), rounded_down(lower / bit * (1 - _PAST_ROUNDING)), ""],
        ]
        if self.given["of"] != "tv":
            return Table(rows)
        return Table([["bound", "", ""], *([name, end, note] for name, end, _, note in rows[1:])])

    def _about_the_table(self, top: int | None) -> list[str]:
        if not self._is_channel:
            design = "one sample of pairs"
        elif self.given.get("anytime"):
            design = "totals that may depend on past outputs"
        else:
            design = "totals that do not depend on the outputs"
        names = self.given["rows"]
        named = f" ({listed(names)})" if names else ""
        lines = [
            f"Assumed: {self._senders:,} inputs{named}, with {design}.",
            _only_these(self.given["k"], "outputs"),
        ]
        if self.inputs is not None:
            names = names or [str(row + 1) for row in range(self._senders)]
            shares = (
                f"{shortened(names[i], LONGEST_SYMBOL)}: {self.inputs[i]:.3f}"
                for i in largest_first(self.inputs, top)
            )
            lines.append(f"Inputs that reach the lower end: {', '.join(shares)}")
        return lines


@dataclasses.dataclass(frozen=True, eq=False)
class IntervalResult(Result):
    """An interval that holds Σ w_y·f_y with a probability of at least 1 − δ.

    Attributes:
        lower: Its lower end.
        upper: Its upper end.
        mean: Σ ŵ_y·f_y, which is an estimate.
        xi: The radius that the method allows.
    """

    lower: Floats
    upper: Floats
    mean: Floats
    xi: Floats

    _COMPUTED = ("status",)

    @property
    def status(self) -> Texts | str:
        """Either "ok", or "no_draws" for a row with none, whose `mean` is NaN."""
        return np.where(np.isnan(self.mean), Status.NO_DRAWS, Status.OK).astype(object)[()]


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
    _for_any_alphabet: bool = dataclasses.field(default=False, kw_only=True, repr=False)

    _COMPUTED = ("status", "n")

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
        return frame_by_symbol(self, "observed", "estimate", "lower", "upper")

    def _report(self, notes: Sequence[str], top: int | None) -> Report:
        rows = [["symbol", "observed", "lower", "estimate", "upper", ""]]
        shown = np.sort(largest_first(self.observed, top))
        for i in shown:
            name, seen = shortened(self.symbols[i], LONGEST_SYMBOL), str(self.observed[i])
            lower, upper = rounded_down(self.lower[i]), rounded_up(self.upper[i])
            rows.append([name, seen, lower, f"{self.estimate[i]:.6g}", upper, ""])
        if rest := len(self.symbols) - shown.size:
            seen = str(self.n - self.observed[shown].sum())
            rows.append([f"({rest:,} more)", seen, "", "", "", "--top 0 lists them"])
        assumed = _only_these(len(self.symbols), "symbols")
        if self._for_any_alphabet:
            assumed = (
                "These hold whatever other symbols are possible; --unseen says how many there are."
            )
        claim = proved_with(self.given["delta"], "every symbol's probability is in its interval")
        return [Table(rows), "", *notes, assumed, "", claim]
