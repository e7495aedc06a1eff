"""Run each stage's kernel over rows of problems, and name what comes back."""

from collections.abc import Callable
from typing import Any

import numpy as np
import optax

from jaxbound import _batch, published
from jaxbound._batch import Rows
from jaxbound._status import Status
from jaxbound._tuning.cells import search as cells
from jaxbound._tuning.cover import search as cover
from jaxbound._tuning.descent import FixedParameters
from jaxbound._tuning.paper import search as paper
from jaxbound._tuning.problem import Problem

Fields = dict[str, Any]
"""The fields of one stage's result, each with a row for each problem."""
Advance = Callable[[int], None]


def run_paper(rows: Rows, advance: Advance) -> dict[str, Fields]:
    solutions = _batch.run(paper.search, (), rows, advance)
    floor = published.agrawal(rows.k, rows.n, rows.delta)
    printed, tuned = (backed_by(floor, solution._asdict(), rows.k) for solution in solutions)
    return {"paper": printed, "paper_tuned": tuned}


def backed_by(floor: Any, fields: Fields, k: Any) -> Fields:
    """The paper's proof has a hole, so its number stands only at or above a published one."""
    below = fields["xi"] < floor
    return fields | {
        "xi": np.where(below | (k == 1), floor, fields["xi"]),
        "status": np.where(k == 1, Status.OK, np.where(below, Status.UNPROVED, fields["status"])),
    }


def run_cells(rows: Rows, advance: Advance) -> dict[str, Fields]:
    solution = _batch.run(cells.search, (cells.default_max_cells(rows.delta),), rows, advance)
    # Missing cells become empty ones.
    boundaries = np.fmax.accumulate(solution.boundaries, axis=-1)
    return {"cells": solution._asdict() | {"boundaries": _whole(boundaries)}}


def run_cover(
    rows: Rows,
    num_cells: int | None,
    steps: int | None,
    optimizer: optax.GradientTransformation | None,
    advance: Advance,
) -> dict[str, Fields]:
    its_cells = cover.default_cells(rows.delta) if num_cells is None else num_cells
    its_steps = cover.default_steps(rows.k) if steps is None else steps
    fields = _batch.run(_cover_fields, (its_cells, its_steps), rows, advance, optimizer)
    fields |= {name: _whole(fields[name]) for name in ("lo", "hi")}
    # Missing cells become ones with no share.
    fields |= {name: _finite(fields[name]) for name in ("anchors", "shares")}
    return {"cover": fields}


def _cover_fields(problem: Problem, fixed: FixedParameters, *settings: Any) -> Fields:
    fields = cover.search(problem, fixed.rho, *settings)._asdict()
    del fields["params"]
    return fields.pop("cover")._asdict() | fields


def _finite(values: Any) -> Any:
    return np.where(np.isfinite(values), values, 0.0)


def _whole(counts: Any) -> Any:
    return _finite(counts).astype(np.int64)
