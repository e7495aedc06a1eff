"""The parts of a tuned radius's report. `jaxbound tune` prints each row as its stage ends."""

from typing import TYPE_CHECKING, Any

from jaxbound import published
from jaxbound._core.text import Report, Table, rounded_down, rounded_up
from jaxbound._radius.results import RadiusResult

if TYPE_CHECKING:
    from jaxbound._radius.tuning.results import TuneResult

# The columns cannot be fitted to rows that are yet to come.
_WIDTHS = (14, 11, 11, 7)


def titles(bracket: RadiusResult | None) -> Table:
    ratio = ["/truth"] if bracket else []
    return Table([["bound", "ξ", "N·ξ", *ratio, ""]], _WIDTHS)


def row(name: str, xi: Any, note: str, n: int, bracket: RadiusResult | None) -> Table:
    ratio = [_ratio_to_truth(float(xi), bracket)] if bracket else []
    return Table([[name, rounded_up(float(xi)), rounded_up(float(xi), n), *ratio, note]], _WIDTHS)


def ending(result: "TuneResult", bracket: RadiusResult | None, certified: float) -> Report:
    """Return all that follows the stages' rows. `certified` is the certificate's radius."""
    n, xi, best = int(result.n), rounded_up(float(result.xi)), str(result.best)
    report: Report = [
        row(name, radius, "published" if name in published.__all__ else "for every pmf", n, bracket)
        for name, radius in result.baselines.items()
    ]
    report += ["", f"Proved: P{{D(ŵ‖w) > {xi}}} ≤ {result.delta}"]
    if (least := rounded_up(float(result.radii[best]))) != xi:
        kind = "published bound" if best in published.__all__ else "bound"
        report.append(f"The {kind} {best} is smaller here, with no certificate: ξ = {least}.")
    if rounded_up(certified) != xi:
        report.append(f"The certificate is for ξ = {rounded_up(certified)}.")
    if bracket:
        lower, upper = float(bracket.lower), float(bracket.xi)
        report.append(
            f"The truth, or least valid ξ, is from {rounded_down(lower)} to {rounded_up(upper)} "
            f"(N·ξ from {rounded_down(lower, n)} to {rounded_up(upper, n)}, by {bracket.method})."
        )
    return report


def _ratio_to_truth(radius: float, bracket: RadiusResult) -> str:
    truth = min(float(bracket.xi), radius)
    ratio = f"{radius / truth:#.3g}".rstrip(".") if truth > 0 else "-"
    if bracket.status != "ok":
        return f"≥{ratio}"
    return ratio if bracket.lower > 0 else "-"
