"""`jaxbound.tune`: check the input, run the stages over its rows, and return NumPy."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from typing import Any

import numpy as np
import optax

from jaxbound import _data
from jaxbound._core.errors import InputError
from jaxbound._core.numerics import ArrayLike, BySymbol
from jaxbound._execution.hardware import Hardware
from jaxbound._execution.rows import Fields, Progress, Rows, counting, shaped
from jaxbound._execution.waiting import result_of, workers
from jaxbound._radius.methods import Method, Options, methods_of
from jaxbound._radius.tuning import results
from jaxbound._radius.tuning.results import Stage, TuneResult
from jaxbound._radius.tuning.stages import at_most

_RESULTS: dict[str, type[Stage]] = {
    "paper": results.PaperStage,
    "paper_tuned": results.PaperStage,
    "cells": results.CellsStage,
    "cover": results.CoverStage,
    "sharp": results.SharpStage,
}


def tune(
    w: BySymbol,
    n: ArrayLike,
    delta: ArrayLike,
    *,
    stages: str | Iterable[str] = ("paper", "paper_tuned", "cells", "cover", "sharp"),
    num_cells: int | None = None,
    steps: int | None = None,
    optimizer: optax.GradientTransformation | None = None,
    rho: ArrayLike | None = None,
    varpi: ArrayLike | None = None,
    tune_boundaries: bool = True,
    normalize: bool = False,
    progress: Progress | None = None,
    on_stage: Callable[[str, Stage], object] | None = None,
) -> TuneResult:
    """Find a small ξ with a proof that P{D(ŵ‖w) > ξ} ≤ δ, for n i.i.d. draws from w.

    w must be known in advance, not estimated from the same draws. For an unknown w, use
    `jaxbound.uniform_radius`.

    Args:
        w: Counts, probabilities or percentages, of shape (..., k), or a dict or Series.
        n: The number of draws. It broadcasts against (...), as do delta, rho and varpi.
        delta: The risk, in (0, 1].
        stages: Which of "paper", "paper_tuned", "cells", "cover" and "sharp" to run. The cover
            backs up the others and always runs, so "cover" asks for it alone.
        num_cells: The cover's cells for each symbol. The default, 8, grows below δ = 1e-5.
        steps: The cover's steps of descent. The default is 50, or 120 below 8 symbols.
        optimizer: An optax optimiser for the cover. Each new object is compiled anew.
        rho: Fix ϱ at this value in every tuned stage but "sharp".
        varpi: Fix ϖ at this value in "paper_tuned" and "cells".
        tune_boundaries: False keeps the cells of "cells" equally wide in √n.
        normalize: Accept weights with any sum.
        progress: Called, from any thread, with the rows done in all stages and their total.
        on_stage: Called with the name and the result of each stage, in order, as it ends.

    Returns:
        A `TuneResult`, with the `xi` and `certificate` of the tightest stage that has one, each
        stage, and the radii that hold for every pmf.

    Raises:
        ValueError: On bad input, naming the cause and the row.

    Example:
        >>> import jaxbound as jb
        >>> result = jb.tune([0.5, 0.3, 0.2], 1000, 0.01)
        >>> print(f"{result.xi:.4f}", result.best, result.status)
        0.0047 sharp ok
    """
    pmf = _data.checked_pmf(w, normalize)
    columns = {"n": _data.checked_n(n), "delta": _data.checked_delta(delta)}
    for name, value in (("rho", rho), ("varpi", varpi)):
        if value is not None:
            columns[name] = _data.checked_fraction(value, name)
    shape, rows = Rows.of(pmf.weights, **columns)
    chosen = _stages(stages)
    _data.check_cover_settings(rows.w.shape[1], num_cells, steps)
    if optimizer is not None and not isinstance(optimizer, optax.GradientTransformation):
        raise InputError("optimizer must be an optax optimiser, such as optax.adam(0.03)")
    cells, equal = rows.filled(num_cells or np.nan), rows.filled(not tune_boundaries)
    rows = rows._replace(num_cells=cells, equal_cells=equal)
    hardware = Hardware.for_one_call(len(rows.w))
    options = Options(steps=steps, optimizer=optimizer, hardware=hardware, has_cover=True)
    problem = shaped({"n": rows.n.astype(np.int64), "delta": rows.delta, "w": rows.w}, shape)
    found: dict[str, Fields] = {}
    tuned: dict[str, Any] = {}
    with _under_way(chosen, rows, options, progress) as futures:
        for stage in chosen:
            fields = found[stage.name] = result_of(futures[stage.name])
            kind, behind = _RESULTS[stage.name], {}
            if stage.name == "sharp":
                fields, behind["_cover"] = at_most(fields, found["cover"]), tuned["cover"]
                fields["trivial"] = fields["by_cover"] & found["cover"]["trivial"]
            if issubclass(kind, results.CertifiedStage):
                behind["_problem"] = tuple(problem.values())
            tuned[stage.name] = kind(**shaped(fields, shape), **behind)
            if on_stage is not None:
                on_stage(stage.name, tuned[stage.name])
    return TuneResult(**problem, symbols=pmf.symbols, stages=tuned)


def _stages(stages: str | Iterable[str]) -> list[Method]:
    names, known = {stages} if isinstance(stages, str) else set(stages), methods_of("tune")
    if unknown := names - set(known):
        raise InputError(f"there is no stage {unknown.pop()!r}; the stages are {', '.join(known)}")
    return [method for name, method in known.items() if name in {*names, "cover"}]


@contextlib.contextmanager
def _under_way(
    stages: list[Method], rows: Rows, options: Options, progress: Progress | None
) -> Iterator[dict[str, Future[Fields]]]:
    """Run the last stage, which is the longest to compile, beside the others in their order."""
    advance = counting(progress, len(stages) * len(rows.w))
    options = options._replace(advance=advance)
    advance(0)
    with workers(2) as pool:
        order = [stages[-1], *stages[:-1]]
        yield {stage.name: pool.submit(stage.batch, stage, rows, options) for stage in order}
