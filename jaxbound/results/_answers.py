"""What the questions and `jaxbound.verify` return."""

import dataclasses
from typing import Any

import numpy as np
from numpy.typing import NDArray

from jaxbound._numerics.arrays import Counts, Floats
from jaxbound._numerics.log_space import exp_down, exp_up, relative_width


@dataclasses.dataclass(frozen=True, eq=False)
class RadiusResult:
    """A bracket lower ≤ truth ≤ xi, where the truth is the least ξ with P{D(ŵ‖w) > ξ} ≤ δ."""

    xi: Floats
    lower: Floats
    method: Any
    """What proved `xi`."""
    status: Any
    """One of "ok", "wide", "declined" and "outside_domain", or a forced stage's status."""

    @property
    def width(self) -> Floats:
        """(xi − lower)/xi, or 0 where xi is below 2⁻⁶⁴ and so is not told from 0."""
        return relative_width(self.lower, self.xi)


@dataclasses.dataclass(frozen=True, eq=False)
class TailResult:
    """A bracket lower ≤ P{D(ŵ‖w) > ξ} ≤ upper, and its natural logarithms."""

    upper: Floats = dataclasses.field(init=False)
    """It is 0 only if the tail is. Past float64's range it stays at the least positive number."""
    lower: Floats = dataclasses.field(init=False)
    log_upper: Floats
    log_lower: Floats
    method: Any
    """What proved `upper`."""
    status: Any
    """One of "ok", "wide", "declined" and "outside_domain"."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "upper", exp_up(self.log_upper))
        object.__setattr__(self, "lower", exp_down(self.log_lower))


@dataclasses.dataclass(frozen=True, eq=False)
class FitResult:
    """A bracket p_lower ≤ P{D(ŵ‖w) ≥ kl} ≤ p_value, where kl is the observed divergence."""

    kl: Floats
    n: Counts
    p_value: Floats
    """It is 0 only if an impossible symbol was seen."""
    p_lower: Floats
    log_p_value: Floats
    log_p_lower: Floats
    alarm: NDArray[np.bool_]
    """Whether p_value ≤ δ. If the counts come from w, that has a probability of at most δ."""
    chi_squared_p: Floats
    """The χ² tail of G = 2·N·kl. It is an approximation, which can err on either side."""
    method: Any
    """What proved `p_value`."""
    status: Any
    """One of "ok", "wide" and "undecided"."""
    symbols: tuple[str, ...] = dataclasses.field(repr=False)
    """The names along the last axis of the fields below, after matching and pooling."""
    observed: Counts = dataclasses.field(repr=False)
    expected: Floats = dataclasses.field(repr=False)
    contributions: Floats = dataclasses.field(repr=False)
    """Each symbol's part of kl. None is negative, and an impossible symbol's is infinite."""

    @property
    def order(self) -> Counts:
        """The symbols' places, from the one that contributes most to the one that does least."""
        return np.argsort(-self.contributions, kind="stable")

    @property
    def largest(self) -> NDArray[np.object_]:
        """The symbols themselves, in that order."""
        return np.array(self.symbols, object)[self.order]


@dataclasses.dataclass(frozen=True, eq=False)
class IntervalResult:
    """An interval that holds Σ w_y·f_y with a probability of at least 1 − δ."""

    lower: Floats
    upper: Floats
    mean: Floats
    """Σ ŵ_y·f_y, which is an estimate."""
    xi: Floats
    """The radius that the method allows."""


@dataclasses.dataclass(frozen=True, eq=False)
class RegionResult:
    """A bound P{a @ ŵ ≥ b} ≤ upper, and the I-projection behind it."""

    upper: Floats
    """It is 0 only if no pmf on the possible symbols lies in the region."""
    log_upper: Floats
    kl: Floats
    """At most the least D(p‖w) in the region: `log_upper` is −N·kl."""
    w_star: Floats
    """The pmf of the region that is nearest to w, as found. It is NaN if the region is empty."""
    status: Any
    """One of "ok", "empty" and "unconverged"."""


@dataclasses.dataclass(frozen=True)
class Verdict:
    """Whether a certificate proves its claim. Its truth value is `valid`."""

    valid: bool
    reason: str
    """The name of the check that failed, a colon, and what was wrong. It is empty if valid."""
    xi: float
    """The radius claimed, which is proved only if `valid`. The rest of the claim follows."""
    k: int
    n: int
    delta: float

    def __bool__(self) -> bool:
        return self.valid
