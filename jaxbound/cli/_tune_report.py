"""A result of `tune`, as a table or as JSON."""

import dataclasses
from typing import Any

import numpy as np

from jaxbound._text import rounded_down, rounded_up
from jaxbound.cli._printing import print_report
from jaxbound.results import CellsStage, CoverStage, PaperStage, RadiusResult, Stage, TuneResult


def as_json(result: TuneResult, bracket: RadiusResult | None) -> dict[str, Any]:
    """Return what `--json` prints."""
    return {
        "xi": result.xi,
        "status": result.status,
        "k": result.k,
        "n": result.n,
        "delta": result.delta,
        "symbols": list(result.symbols or ()),
        "stages": {name: _stage_fields(stage) for name, stage in result.stages.items()},
        "baselines": result.baselines,
        "best": result.best,
        "bracket": bracket and dataclasses.asdict(bracket),
    }


def _stage_fields(stage: Stage) -> dict[str, Any]:
    fields = {field.name: getattr(stage, field.name) for field in dataclasses.fields(stage)}
    del fields["history"]
    if isinstance(stage, CellsStage):
        fields["num_cells"] = stage.num_cells
        fields["boundaries"] = [np.unique(row) for row in stage.boundaries]
    return fields


def print_table(result: TuneResult, bracket: RadiusResult | None, pmf_name: str) -> None:
    """Print every stage and baseline, with each radius rounded up, and then the bracket."""
    n, xi, radii, best = int(result.n), float(result.xi), result.radii, str(result.best)
    rows = [["bound", "ξ", "N·ξ", "/cover", *(["/truth"] if bracket else []), ""]]
    for name in radii:
        radius = float(radii[name])
        ratios = [_ratio(radius, xi), *([_ratio_to_truth(radius, bracket)] if bracket else [])]
        note = _describe(result.stages[name]) if name in result.stages else "published"
        rows.append([name, rounded_up(radius), rounded_up(radius, n), *ratios, note])
    findings = [f"Proved: P{{D(ŵ‖w) > {rounded_up(xi)}}} ≤ {result.delta}"]
    if rounded_up(float(radii[best])) != rounded_up(xi):
        kind = "published bound" if best in result.baselines else "stage"
        findings.append(
            f"The {kind} {best} is smaller here: use ξ = {rounded_up(float(radii[best]))}."
        )
    if bracket:
        lower, upper = float(bracket.lower), float(bracket.xi)
        findings.append(
            f"The truth, or least valid ξ, is from {rounded_down(lower)} to {rounded_up(upper)} "
            f"(N·ξ from {rounded_down(lower, n)} to {rounded_up(upper, n)}, by {bracket.method})."
        )
    print_report(pmf_name, {"k": result.k, "N": n, "δ": result.delta}, rows, findings)


def _ratio(radius: float, unit: float) -> str:
    return f"{radius / unit:#.3g}".rstrip(".") if unit > 0 else "-"


def _ratio_to_truth(radius: float, bracket: RadiusResult) -> str:
    if bracket.status != "ok":
        return f"≥{_ratio(radius, float(bracket.xi))}"
    return _ratio(radius, float(bracket.xi) if bracket.lower > 0 else 0)


def _describe(stage: Stage) -> str:
    parts = [f"ϱ = {stage.rho:.3g}"]
    if isinstance(stage, PaperStage | CellsStage):
        parts.append(f"ϖ = {stage.varpi:.3g}")
    if isinstance(stage, CoverStage):
        parts.append(f"λ = {stage.lam:.3g}")
    if isinstance(stage, CellsStage | CoverStage) and stage.trivial:
        parts = ["the trivial bound"]
    return ", ".join(parts if stage.status == "ok" else [str(stage.status), *parts])
