"""Answer checked rows of one width by one method."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import numpy as np
from jaxtyping import Array

from jaxbound import published
from jaxbound._batch import Rows, groups, map_rows, on_problem, take
from jaxbound._methods import PUBLISHED, STAGES
from jaxbound._numerics.arrays import Floats
from jaxbound._questions.radius import radius_of_row
from jaxbound._questions.rows import by_row
from jaxbound._questions.stages import backed_by
from jaxbound._status import STATUS_NAMES, Status
from jaxbound._sweep.hardware import Hardware, Pool
from jaxbound._sweep.settings import Settings
from jaxbound._tuning.cells import search as cells_search
from jaxbound._tuning.cover import float32
from jaxbound._tuning.cover import search as cover_search
from jaxbound._tuning.descent import FixedParameters
from jaxbound._tuning.paper import search as paper_search
from jaxbound._tuning.problem import Problem

# `tune` takes 120 and 50. The start is so near the optimum that the rest buy about 0.5%.
_STEPS_WITH_FEW_SYMBOLS, _STEPS = 48, 16


class Job(NamedTuple):
    rows: Rows
    num_cells: Floats
    """NaN asks for the default."""
    settings: Settings
    hardware: Hardware


def answer(method: str, job: Job) -> dict[str, Any]:
    """Return each row's `xi` and `status`, and any `lower` and `method` of its own."""
    rows = job.rows
    if method in PUBLISHED:
        xi = getattr(published, method)(rows.k, rows.n, rows.delta)
        return {"xi": xi, "status": STATUS_NAMES[np.where(xi < np.inf, 0, Status.OUTSIDE_DOMAIN)]}
    if method not in STAGES:
        route = "auto" if method == "radius" else method
        options = (route, job.settings.tolerance, job.settings.effort)
        return by_row(radius_of_row, rows.w, {"n": rows.n, "delta": rows.delta}, options)
    fields = _cover(job) if method == "cover" else _earlier_stage(method, job)
    return fields | {"status": STATUS_NAMES[fields["status"]]}


def _by_group(run: Callable[..., Any], rows: Rows, *keys: Any) -> dict[str, Any]:
    xi, status = np.empty(len(rows.n)), np.empty(len(rows.n), np.int64)
    for key, members in groups(len(rows.n), *keys):
        xi[members], status[members] = run(take(rows, members), *key)
    return {"xi": xi, "status": status}


def _map(
    pool: Pool, shape: tuple[int, ...], kernel: Any, settings: Any, rows: Any, x64: bool = True
) -> Any:
    with jax.enable_x64(x64), jax.default_device(pool.devices[0]):
        return map_rows(kernel, settings, rows, pool.batch_rows(*shape), pool.devices)


def _cover(job: Job) -> dict[str, Any]:
    rows, num_cells, settings, (search, exact) = job

    def run(rows: Rows, cells: int, steps: int, in_float32: int) -> Any:
        shape = (rows.w.shape[1], cells)
        if not in_float32:
            return _map(exact, shape, on_problem, (_cover_kernel, cells, steps), rows)
        # At 4 bytes a number, twice the rows fit.
        wide, narrow = _map(exact, (*shape, 4), on_problem, (float32.describe,), rows)
        descent = _map(search, (*shape, 4), float32.explore, (cells, steps), narrow, x64=False)
        return _map(exact, shape, float32.conclude, (), (descent, wide))

    cells = np.where(np.isnan(num_cells), cover_search.default_cells(rows.delta), num_cells)
    by_size = cover_search.default_steps(rows.k, _STEPS_WITH_FEW_SYMBOLS, _STEPS)
    steps = by_size if settings.steps is None else settings.steps
    precision = settings.precision or ("float64" if search is exact else "float32")
    return _by_group(run, rows, cells, steps, precision == "float32" and float32.suits(rows))


def _earlier_stage(stage: str, job: Job) -> dict[str, Any]:
    def run(rows: Rows, *cells: int) -> Any:
        kernel = (_cells_kernel, *cells) if stage == "cells" else (_paper_kernel, stage)
        shape = (rows.w.shape[1], cover_search.DEFAULT_CELLS)
        return _map(job.hardware.exact, shape, on_problem, kernel, rows)

    rows = job.rows
    if stage == "cells":
        return _by_group(run, rows, cells_search.default_max_cells(rows.delta))
    fields = _by_group(run, rows)
    return backed_by(published.agrawal(rows.k, rows.n, rows.delta), fields, rows.k)


# Each kernel returns only what a row keeps, so XLA drops the work behind the rest.
def _cover_kernel(
    problem: Problem, fixed: FixedParameters, cells: int, steps: int
) -> tuple[Array, Array]:
    return cover_search.search(problem, fixed.rho, cells, steps)[:2]


def _cells_kernel(problem: Problem, fixed: FixedParameters, max_cells: int) -> tuple[Array, Array]:
    return cells_search.search(problem, fixed, max_cells)[:2]


def _paper_kernel(problem: Problem, fixed: FixedParameters, stage: str) -> tuple[Array, Array]:
    printed, tuned = paper_search.search(problem, fixed)
    return (printed if stage == "paper" else tuned)[:2]
