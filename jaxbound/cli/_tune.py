"""`jaxbound tune`."""

import argparse
import dataclasses
import functools
from typing import Any

import numpy as np

import jaxbound
from jaxbound._core.errors import InputError
from jaxbound._core.progress import progress_bar
from jaxbound._core.text import rounded_down, rounded_up
from jaxbound._write.output import check_outputs, write_whole
from jaxbound._write.picture import picture_format, write_picture
from jaxbound.cli._arguments import live_symbols, read_delta, read_draws, read_numbers, read_pmf
from jaxbound.cli._printing import aligned, print_heading, print_json, print_lines
from jaxbound.results import (
    CellsStage,
    CertifiedStage,
    CoverStage,
    PaperStage,
    RadiusResult,
    SharpStage,
    Stage,
    TuneResult,
)

# Each row is printed as its stage ends, so the columns cannot be fitted to them.
_WIDTHS = (14, 11, 11, 7)


def run_tune(args: argparse.Namespace) -> None:
    # All that can be refused is refused before JAX loads.
    n, delta, pmf = read_draws(args.n), read_delta(args.delta), read_pmf(args)
    check_outputs([path for path in (args.certificate, args.plot) if path is not None], args.pmf)
    if args.plot is not None:
        picture_format(args.plot)
    options = read_numbers(args, "rho", "varpi")
    options |= {"num_cells": args.num_cells, "steps": args.steps}
    if args.certify and args.certificate is None:
        raise InputError("--certify needs --certificate FILE")
    stages = jaxbound.list_methods("tune")
    options["stages"] = args.certify or "cover" if args.cover_only else stages

    @functools.cache
    def begun() -> RadiusResult | None:
        """Bracket the truth, once `tune` has accepted its input, and while its stages compile."""
        found = None if args.no_bracket else jaxbound.radius(pmf, n, delta, normalize=True)
        if not args.json:
            print_heading(args.pmf, {"k": live_symbols(pmf), "N": n, "δ": delta})
            _print_row("bound", "ξ", "N·ξ", *(["/truth"] if found else []), "")
        return found

    def on_stage(name: str, stage: Stage) -> None:
        bracket = begun()
        if not args.json:
            _print_radius(name, stage.xi, n, bracket, stage)

    with progress_bar("compiling and tuning") as progress:
        options |= {"progress": progress, "on_stage": on_stage}
        result = jaxbound.tune(pmf, n, delta, normalize=True, **options)
    if (bracket := begun()) and result.xi < bracket.xi:
        bracket = result.bracket

    certified = result.stages[args.certify] if args.certify else result
    if args.certificate is not None:
        write_whole(args.certificate, certified.certificate.to_json().encode())
    if args.plot is not None:
        write_picture(args.plot, jaxbound.plot.summary(result))
    if args.json:
        print_json(_as_json(result, bracket))
        return
    for name, radius in result.baselines.items():
        _print_radius(name, radius, n, bracket)
    print_lines(["", *_findings(result, bracket, float(certified.xi))])


def _as_json(result: TuneResult, bracket: RadiusResult | None) -> dict[str, Any]:
    fields = {name: getattr(result, name) for name in ("xi", "status", "k", "n", "delta")}
    fields["symbols"] = list(result.symbols or ())
    fields["stages"] = {name: _stage_fields(stage) for name, stage in result.stages.items()}
    fields |= {"baselines": result.baselines, "tightest": result.tightest, "best": result.best}
    return fields | {"bracket": bracket and dataclasses.asdict(bracket)}


def _stage_fields(stage: Stage) -> dict[str, Any]:
    names = (field.name for field in dataclasses.fields(stage) if field.name != "history")
    fields = {name: getattr(stage, name) for name in names if not name.startswith("_")}
    if isinstance(stage, CellsStage):
        fields["num_cells"] = stage.num_cells
        fields["boundaries"] = [np.unique(row) for row in stage.boundaries]
    return fields


def _print_row(*fields: str) -> None:
    print_lines(aligned([list(fields)], _WIDTHS))


def _print_radius(
    name: str, xi: Any, n: int, bracket: RadiusResult | None, stage: Stage | None = None
) -> None:
    ratio = [_ratio_to_truth(float(xi), bracket)] if bracket else []
    note = _describe(stage) if stage else _origin(name)
    _print_row(name, rounded_up(float(xi)), rounded_up(float(xi), n), *ratio, note)


def _findings(result: TuneResult, bracket: RadiusResult | None, certified: float) -> list[str]:
    n, xi, best = int(result.n), rounded_up(float(result.xi)), str(result.best)
    findings = [f"Proved: P{{D(ŵ‖w) > {xi}}} ≤ {result.delta}"]
    if (least := rounded_up(float(result.radii[best]))) != xi:
        kind = "published bound" if best in jaxbound.published.__all__ else "bound"
        findings.append(f"The {kind} {best} is smaller here, with no certificate: ξ = {least}.")
    if rounded_up(certified) != xi:
        findings.append(f"The certificate is for ξ = {rounded_up(certified)}.")
    if bracket:
        lower, upper = float(bracket.lower), float(bracket.xi)
        findings.append(
            f"The truth, or least valid ξ, is from {rounded_down(lower)} to {rounded_up(upper)} "
            f"(N·ξ from {rounded_down(lower, n)} to {rounded_up(upper, n)}, by {bracket.method})."
        )
    return findings


def _origin(baseline: str) -> str:
    return "published" if baseline in jaxbound.published.__all__ else "for every pmf"


def _ratio(radius: float, unit: float) -> str:
    return f"{radius / unit:#.3g}".rstrip(".") if unit > 0 else "-"


def _ratio_to_truth(radius: float, bracket: RadiusResult) -> str:
    upper = min(float(bracket.xi), radius)
    if bracket.status != "ok":
        return f"≥{_ratio(radius, upper)}"
    return _ratio(radius, upper if bracket.lower > 0 else 0)


def _describe(stage: Stage) -> str:
    parts = [f"ϱ = {stage.rho:.3g}"]
    if isinstance(stage, PaperStage | CellsStage):
        parts.append(f"ϖ = {stage.varpi:.3g}")
    if isinstance(stage, CoverStage):
        parts.append(f"λ = {stage.lam:.3g}")
    if isinstance(stage, SharpStage):
        route = f"{stage.computed} frequencies" if stage.length else "an exact window"
        parts = ["the cover"] if stage.by_cover else [*parts, route]
    if isinstance(stage, CertifiedStage) and stage.trivial:
        parts = ["the trivial bound"]
    return ", ".join(parts if stage.status == "ok" else [str(stage.status), *parts])
