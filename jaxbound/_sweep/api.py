"""`jaxbound.sweep`."""

import contextlib
import os
from collections.abc import Sequence
from typing import Any

import pandas as pd

from jaxbound._errors import InputError
from jaxbound._numerics.precision import Device
from jaxbound._progress import rate_bar
from jaxbound._questions.radius import TOLERANCE
from jaxbound._sweep import problems
from jaxbound._sweep.chunk import as_frame
from jaxbound._sweep.hardware import Hardware
from jaxbound._sweep.run import Progress, Run
from jaxbound._sweep.settings import Settings
from jaxbound._sweep.solver import Solver
from jaxbound._sweep.tally import Tally


def sweep(
    pmfs: Any,
    n: Any = None,
    delta: Any = None,
    method: str | Sequence[str] | None = None,
    out: str | os.PathLike[str] | None = None,
    *,
    rho: Any = None,
    varpi: Any = None,
    num_cells: Any = None,
    paired: bool = False,
    steps: int | None = None,
    precision: str | None = None,
    tolerance: float = TOLERANCE,
    effort: float = 1.0,
    normalize: bool = False,
    devices: Sequence[Device] | None = None,
    batch_rows: int | None = None,
    progress: bool | Progress = True,
) -> pd.DataFrame:
    """Prove a ξ with P{D(ŵ‖w) > ξ} ≤ δ for every combination of the arguments.

    Rows come in the order of the arguments, pmfs outermost. A bad row has the status "bad_input",
    a note that says why, and a ξ of NaN. After `jax.distributed.initialize`, every process must
    make the same call, and each gets all the rows. docs/sweeps.md lists the columns.

    Args:
        pmfs: A pmf; a name, file or `dirichlet:K:COUNT` as on the command line; an array with a
            pmf a row; a list or dict of any of those; or a DataFrame with a problem a row, whose
            columns are "pmf" and any of the arguments from n to num_cells.
        n: The numbers of draws: one, many, or a LIST such as "10:1e6:50". So are the next five.
        delta: The risks, in (0, 1].
        method: "cover" by default. Any stage of `tune`, published bound, "radius" or its routes.
        out: A folder to store the sweep in. The same call resumes it.
        rho: Values to hold ϱ at. None or NaN is tuned.
        varpi: Values to hold ϖ at, in "paper_tuned" and "cells".
        num_cells: The cover's cells for each symbol.
        paired: Give each pmf its own value from each list, in place of taking their product.
        steps: The cover's steps of descent. The default is 16, or 48 below 8 symbols.
        precision: Of the cover's search: "float64" where the device has it, or "float32".
            Hardening is always in float64.
        tolerance: As for `radius`.
        effort: As for `radius`.
        normalize: Accept weights with any sum.
        devices: Some of `jax.local_devices()`. The default is all of them.
        batch_rows: The rows that each device takes at once. The default suits its memory.
        progress: Whether to show a bar on a terminal, or a function of the rows done and their
            total.

    Raises:
        ValueError: If the sweep as a whole is malformed, or `out` holds another or is unwritable.

    >>> rows = sweep(["uniform:10", "benford"], n=[100, 1000], delta=0.01)
    >>> (rows.n * rows.xi).round().tolist()
    [16.0, 15.0, 15.0, 14.0]
    """
    arguments = {"n": n, "delta": delta, "method": method}
    arguments |= {"rho": rho, "varpi": varpi, "num_cells": num_cells}

    def prepare() -> Solver:
        if out is not None and not (isinstance(out, str | os.PathLike) and os.fspath(out)):
            raise InputError(f"out must be the path of a folder, not {out!r}")
        settings = Settings.of(steps, precision, normalize, tolerance, effort)
        rows = problems.from_arguments(pmfs, arguments, paired)
        return Solver(rows, settings, Hardware.of(devices, batch_rows))

    run, tally = Run(prepare, out), Tally()
    with contextlib.nullcontext(progress) if callable(progress) else rate_bar(progress) as report:
        run.complete(report)
    frame = as_frame(map(tally.add, run.chunks()))
    tally.warn()
    return frame
