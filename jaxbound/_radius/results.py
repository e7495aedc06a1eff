"""What the questions about a radius return."""

import dataclasses
import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from jaxbound._core.laws.divergences import Divergence
from jaxbound._core.numerics import Counts, Floats, Texts, log_space
from jaxbound._core.result import Result, how_proved
from jaxbound._core.text import Report, Table, exp_range, rounded_down, rounded_up


def _formula(result: Result) -> str:
    return Divergence.named(result.given.get("statistic", "kl")).formula


def what_to_keep(fixed: str, horizon: int | None) -> str:
    """Say what a later look at a growing sample must not change."""
    aim = "no horizon" if horizon is None else f"the horizon {horizon}"
    return f"Look as often as you like, with the same {fixed}, the same δ and {aim}."


@dataclasses.dataclass(frozen=True, eq=False)
class RadiusResult(Result):
    """A bracket lower ≤ truth ≤ xi, where the truth is the least ξ with P{D(ŵ‖w) > ξ} ≤ δ.

    Attributes:
        xi: A radius that is proved to be valid, for the divergence `given["statistic"]`. That of
            "reverse_kl" is infinite if some count is 0 with a probability above δ.
        lower: No valid radius is smaller. It is 0 for a method that is not a bracket, and with
            `anytime`. `uniform_radius` computes it on first use, as by `width` or `summary()`.
        method: What proved `xi`.
        status: "ok", "wide", "declined" or "outside_domain", or a forced stage's status.
    """

    xi: Floats
    lower: Floats
    method: Texts | str
    status: Texts | str
    _for_every_pmf: bool = dataclasses.field(default=False, kw_only=True, repr=False)

    _COMPUTED = ("width",)

    @property
    def width(self) -> Floats:
        """(xi − lower)/xi, or 0 where xi is below 2⁻⁶⁴ and so is not told from 0."""
        return log_space.relative_width(self.lower, self.xi)

    def _report(self, notes: Sequence[str], top: int | None) -> Report:
        n, delta = int(self.given["n"]), self.given["delta"]
        xi, lower = float(self.xi), float(self.lower)
        scope = ", whatever w is" if self._for_every_pmf else ""
        rows = [
            ["bound", "ξ", "N·ξ", ""],
            ["upper", rounded_up(xi), rounded_up(xi, n), how_proved(self.method, self.status)],
        ]
        if self.given.get("anytime"):
            findings = [
                f"Proved: P{{D(ŵ‖w) > ξ_N at any N}} ≤ {delta}{scope}",
                f"The radii ξ_N hold at every N at once. At N = {n}, it is {rounded_up(xi)}.",
                what_to_keep("k" if self._for_every_pmf else "pmf", self.given["horizon"]),
            ]
        else:
            rows.append(["lower", rounded_down(lower), rounded_down(lower, n), ""])
            findings = [f"Proved: P{{{_formula(self)} > {rounded_up(xi)}}} ≤ {delta}{scope}"]
        if lower == math.inf:
            why = "some count is 0 with a probability above δ"
            findings.append(f"No finite ξ is valid: {'for some w, ' if scope else ''}{why}.")
        elif lower > 0:
            percent = math.ceil(self.width * 1e4) / 100
            findings.append(f"The least such ξ is at most {percent:g}% smaller.")
        return [Table(rows), "", *notes, *findings]


@dataclasses.dataclass(frozen=True, eq=False)
class UniformRadiusResult(RadiusResult):
    """A radius for every pmf. Its `lower` is costly, so `repr` omits it and first use finds it."""

    _find_lower: Callable[[], Floats] = dataclasses.field(repr=False)
    lower: Any = dataclasses.field(
        default=functools.cached_property(lambda self: self._find_lower()), init=False, repr=False
    )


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

    _HEADING = ("k", "n", "xi")

    def __post_init__(self) -> None:
        object.__setattr__(self, "upper", log_space.exp_up(self.log_upper))
        object.__setattr__(self, "lower", log_space.exp_down(self.log_lower))

    def _report(self, notes: Sequence[str], top: int | None) -> Report:
        log_lower, log_upper = float(self.log_lower), float(self.log_upper)
        lower, upper = exp_range(log_lower, log_upper)
        rows = [
            ["bound", "P", "ln P", ""],
            ["upper", upper, rounded_up(log_upper), how_proved(self.method, self.status)],
            ["lower", lower, rounded_down(log_lower), ""],
        ]
        claim = f"Proved: {lower} ≤ P{{{_formula(self)} > {self.given['xi']}}} ≤ {upper}"
        return [Table(rows), "", *notes, claim]


@dataclasses.dataclass(frozen=True, eq=False)
class SampleSizeResult(Result):
    """A number of draws at which P{D(ŵ‖w) > ξ} ≤ δ is proved, and what is known on each side.

    Attributes:
        n: The number of draws. For a known w, the proof is for this one alone.
        proved_xi: The radius that is proved at n. It is at most ξ.
        too_few: The largest N below n that was proved to fail, or 0.
        always_enough: Every N from this on passes. It is a float, as it may be past any int64,
            and is infinite if no N up to 1e300 is proved to be such.
        status: "ok", or for a known w "wide" if n is not shown to be within 2% of the least.
    """

    n: Counts
    proved_xi: Floats
    too_few: Counts
    always_enough: Floats
    status: Texts | str
    _for_every_pmf: bool = dataclasses.field(default=False, kw_only=True, repr=False)

    _COMPUTED = ("note",)
    _HEADING = ("k", "xi", "delta")

    @property
    def note(self) -> str:
        """How far the proof reaches."""
        if self._for_every_pmf:
            return "The proof holds whatever w is, and at every larger N."
        why = "the least valid radius does not fall steadily with N"
        return f"The proof is for this N alone: {why}."

    def _entries(self) -> dict[str, Any]:
        whole = np.frompyfunc(lambda n: int(n) if n < np.inf else n, 1, 1)
        return super()._entries() | {"always_enough": whole(self.always_enough)}

    def _report(self, notes: Sequence[str], top: int | None) -> Report:
        proved, enough = rounded_up(float(self.proved_xi)), self.always_enough
        rows = [["draws", "N", ""], ["enough", str(self.n), f"proves ξ = {proved}"]]
        if self.too_few:
            scope = " for some pmf" if self._for_every_pmf else ""
            rows.append(["too few", str(self.too_few), f"is proved to fail{scope}"])
        if enough < np.inf:
            rows.append(["always enough", str(int(enough)), "passes, as does every larger N"])
        claim = f"P{{{_formula(self)} > {self.given['xi']}}} ≤ {self.given['delta']}"
        return [Table(rows), "", *notes, f"Proved: {claim} at N = {self.n}", self.note]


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
