"""What the questions and `jaxbound.verify` return."""

import dataclasses
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from jaxbound._numerics import Counts, Floats, Texts, log_space
from jaxbound._status import Status
from jaxbound.results._result import Result


@dataclasses.dataclass(frozen=True, eq=False)
class RadiusResult(Result):
    """A bracket lower ≤ truth ≤ xi, where the truth is the least ξ with P{D(ŵ‖w) > ξ} ≤ δ.

    Attributes:
        xi: A radius that is proved to be valid, in nats.
        lower: No valid radius is smaller. It is 0 for a method that is not a bracket, and with
            `anytime`. `uniform_radius` computes it on first use, as by `width` or `repr`.
        method: What proved `xi`.
        status: "ok", "wide", "declined" or "outside_domain", or a forced stage's status.
    """

    xi: Floats
    lower: Floats
    method: Texts | str
    status: Texts | str

    @classmethod
    def _with_later_lower(cls, find_lower: Callable[[], Floats], **fields: Any) -> "RadiusResult":
        """Leave `lower` unset, so that its first use comes to `__getattr__`."""
        result = cls.__new__(cls)
        vars(result).update(fields, _find_lower=find_lower)
        return result

    # Type checkers would let every misspelt field pass.
    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            if name == "lower" and (find_lower := vars(self).get("_find_lower")):
                vars(self)[name] = find_lower()
                vars(self).pop("_find_lower", None)
            return object.__getattribute__(self, name)

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), "lower"})

    @property
    def width(self) -> Floats:
        """(xi − lower)/xi, or 0 where xi is below 2⁻⁶⁴ and so is not told from 0."""
        return log_space.relative_width(self.lower, self.xi)


@dataclasses.dataclass(frozen=True, eq=False)
class TailResult(Result):
    """A bracket lower ≤ P{D(ŵ‖w) > ξ} ≤ upper.

    Attributes:
        upper: It is 0 only if the tail is. Past float64's range it is the least positive number.
        lower: It is 0 for a bound that holds for every pmf.
        log_upper: The natural logarithm of `upper`, which holds past that range.
        log_lower: That of `lower`.
        method: What proved `upper`.
        status: "ok", "wide", "declined" or "outside_domain".
    """

    upper: Floats = dataclasses.field(init=False)
    lower: Floats = dataclasses.field(init=False)
    log_upper: Floats
    log_lower: Floats
    method: Texts | str
    status: Texts | str

    def __post_init__(self) -> None:
        object.__setattr__(self, "upper", log_space.exp_up(self.log_upper))
        object.__setattr__(self, "lower", log_space.exp_down(self.log_lower))


@dataclasses.dataclass(frozen=True, eq=False)
class SampleSizeResult(Result):
    """A number of draws at which P{D(ŵ‖w) > ξ} ≤ δ is proved, and what is known on each side.

    Attributes:
        n: The number of draws. For a known w, the proof is for this one alone.
        proved_xi: The radius that is proved at n. It is at most ξ.
        too_few: The largest N below n that was proved to fail, or 0.
        always_enough: Every N from this on passes. It is a float, as it may be past any int64.
        status: "ok", or for a known w "wide" if n is not shown to be within 2% of the least.
    """

    n: Counts
    proved_xi: Floats
    too_few: Counts
    always_enough: Floats
    status: Texts | str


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

    @property
    def status(self) -> Texts | str:
        """Either "ok", or "no_draws" for a row with none, whose `mean` is NaN."""
        return np.where(np.isnan(self.mean), Status.NO_DRAWS, Status.OK).astype(object)[()]


@dataclasses.dataclass(frozen=True, eq=False)
class RegionResult(Result):
    """A bound P{a @ ŵ ≥ b} ≤ upper, and the I-projection behind it.

    Attributes:
        upper: It is 0 only if no pmf on the possible symbols lies in the region.
        log_upper: Its natural logarithm, which is −N·kl.
        kl: At most the least D(p‖w) in the region.
        w_star: The pmf of the region that is nearest to w, as found, or NaN if there is none.
        status: "ok", "empty" or "unconverged".
    """

    upper: Floats
    log_upper: Floats
    kl: Floats
    w_star: Floats
    status: Texts | str


@dataclasses.dataclass(frozen=True)
class Verdict(Result):
    """Whether a certificate proves its claim. Its truth value is `valid`.

    Attributes:
        valid: Whether P{D(ŵ‖w) > xi} ≤ delta is proved.
        reason: The name of the check that failed, a colon, and what was wrong. Empty if valid.
        xi: The radius claimed.
        k: The number of symbols with a positive weight.
        n: The number of draws claimed.
        delta: The risk claimed.
    """

    valid: bool
    reason: str
    xi: float
    k: int
    n: int
    delta: float

    @property
    def status(self) -> str:
        """Either "ok" or "unproved"."""
        return str(Status.OK if self.valid else Status.UNPROVED)

    def __bool__(self) -> bool:
        return self.valid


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
