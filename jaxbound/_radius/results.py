"""What the questions about a radius return."""

import dataclasses
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from jaxbound._core.numerics import Counts, Floats, Texts, log_space
from jaxbound._core.result import Result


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
