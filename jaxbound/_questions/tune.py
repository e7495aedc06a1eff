"""`jaxbound.tune`: check the input, run the stages over its rows, and return NumPy."""

import functools
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from typing import Any

import numpy as np
import optax

from jaxbound import _batch, _inputs
from jaxbound._errors import InputError
from jaxbound._methods import STAGES
from jaxbound._questions.stages import Advance, Fields, run_cells, run_cover, run_paper
from jaxbound._status import STATUS_NAMES
from jaxbound._tuning.descent import FixedParameters
from jaxbound.results import CellsStage, CoverStage, PaperStage, Stage, TuneResult

_Job = Callable[[Advance], dict[str, Fields]]
_Progress = Callable[[int, int], None]


def tune(
    w: Any,
    n: Any,
    delta: Any,
    *,
    stages: str | Iterable[str] = STAGES,
    num_cells: int | None = None,
    steps: int | None = None,
    optimizer: optax.GradientTransformation | None = None,
    rho: Any = None,
    varpi: Any = None,
    tune_boundaries: bool = True,
    normalize: bool = False,
    progress: _Progress | None = None,
) -> TuneResult:
    """Find a small ξ with a proof that P{D(ŵ‖w) > ξ} ≤ δ, for n i.i.d. draws from w.

    w must be known in advance, not estimated from the same draws. For an unknown w, use
    `jaxbound.published`, whose radii hold for every pmf.

    Args:
        w: Counts, probabilities or percentages, of shape (..., k), or a dict or Series.
        n: The number of draws. It broadcasts against (...), as do delta, rho and varpi.
        delta: The risk, in (0, 1].
        stages: Which of "paper", "paper_tuned", "cells" and "cover" to run. The cover is the
            result and always runs, so "cover" asks for it alone.
        num_cells: The cover's cells for each symbol. The default, 8, grows below δ = 1e-5.
        steps: The cover's steps of descent. The default is 50, or 120 below 8 symbols.
        optimizer: An optax optimiser for the cover. Each new object is compiled anew.
        rho: Hold ϱ at this value in every tuned stage.
        varpi: Hold ϖ at this value in "paper_tuned" and "cells".
        tune_boundaries: False keeps the cells of "cells" equally wide in √n.
        normalize: Accept weights with any sum.
        progress: Called, from any thread, with the rows done in all stages and their total.

    Raises:
        ValueError: On bad input, naming the cause and the row.

    >>> result = tune([0.1] * 10, 1000, 0.01, stages="cover")
    >>> bool(result.xi < 0.0153 < result.baselines["guo_richardson"]), result.status
    (True, 'ok')
    """
    pmf = _inputs.checked_pmf(w, normalize)
    shape, rows = _rows(pmf.weights, n, delta, rho, varpi, tune_boundaries)
    names = _stage_names(stages)
    _inputs.check_cover_settings(rows.w.shape[1], num_cells, steps)
    if optimizer is not None and not isinstance(optimizer, optax.GradientTransformation):
        raise InputError("optimizer must be an optax optimiser, such as optax.adam(0.03)")

    jobs: list[_Job] = [functools.partial(run_cover, rows, num_cells, steps, optimizer)]
    if "cells" in names:
        jobs.append(functools.partial(run_cells, rows))
    if names & {"paper", "paper_tuned"}:
        jobs.append(functools.partial(run_paper, rows))
    found = _run_jobs(jobs, len(rows.n), progress)

    def unflatten(column: Any) -> Any:
        return column.reshape(shape + column.shape[1:])[()]

    return TuneResult(
        w=unflatten(rows.w),
        symbols=pmf.symbols,
        n=unflatten(rows.n.astype(np.int64)),
        delta=unflatten(rows.delta),
        stages={name: _stage(name, found[name], unflatten) for name in STAGES if name in names},
    )


def _stage_names(stages: str | Iterable[str]) -> set[str]:
    names = {stages} if isinstance(stages, str) else set(stages)
    for name in names - set(STAGES):
        raise InputError(f"there is no stage {name!r}; the stages are {', '.join(STAGES)}")
    return names | {"cover"}


def _rows(
    w: Any, n: Any, delta: Any, rho: Any, varpi: Any, tune_boundaries: bool
) -> tuple[tuple[int, ...], _batch.Rows]:
    """Broadcast the arguments against each other, and flatten them."""
    columns = {
        "n": _inputs.checked_n(n),
        "delta": _inputs.checked_delta(delta),
        "rho": np.asarray(np.nan) if rho is None else _inputs.checked_fraction(rho, "rho"),
        "varpi": np.asarray(np.nan) if varpi is None else _inputs.checked_fraction(varpi, "varpi"),
    }
    shape, w, (n, delta, rho, varpi) = _inputs.broadcast_rows(w, columns)
    fixed: Any = (rho, varpi, np.full(len(w), not tune_boundaries))
    return shape, _batch.Rows(w, n, delta, FixedParameters(*fixed))


def _run_jobs(jobs: list[_Job], rows: int, progress: _Progress | None) -> dict[str, Fields]:
    """Run the first job here and the others beside it, so that they compile at the same time."""
    done, lock, abandoned = 0, threading.Lock(), threading.Event()

    def advance(count: int) -> None:
        nonlocal done
        if abandoned.is_set():
            raise CancelledError
        with lock:
            done += count
            if progress is not None:
                progress(done, len(jobs) * rows)

    advance(0)
    if len(jobs) == 1:
        return jobs[0](advance)
    with ThreadPoolExecutor(max_workers=1) as beside:
        others = [beside.submit(job, advance) for job in jobs[1:]]
        try:
            results = [jobs[0](advance), *(other.result() for other in others)]
        finally:
            abandoned.set()
            beside.shutdown(cancel_futures=True)
    return {name: fields for result in results for name, fields in result.items()}


def _stage(name: str, fields: Fields, unflatten: Callable[[Any], Any]) -> Stage:
    kind = {"cells": CellsStage, "cover": CoverStage}.get(name, PaperStage)
    named = fields | {"status": STATUS_NAMES[fields["status"]]}
    return kind(**{field: unflatten(column) for field, column in named.items()})
