"""`jaxbound.sweep`."""

from __future__ import annotations

import functools
import inspect
import os
import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import pandas as pd

from jaxbound._core.errors import InputError
from jaxbound._core.numerics import ArrayLike
from jaxbound._core.numerics.precision import Device
from jaxbound._core.progress import rate_bar
from jaxbound._execution.hardware import Hardware
from jaxbound._execution.rows import Progress
from jaxbound._radius.methods import TOLERANCE
from jaxbound._read.layout import Layout
from jaxbound._sweep import columns, problems, store
from jaxbound._sweep.chunk import Packed, as_frame
from jaxbound._sweep.results import SweepResult
from jaxbound._sweep.run import Run
from jaxbound._sweep.solver import Settings, Solver

FilePath = str | os.PathLike[str]
ManyPmfs = FilePath | ArrayLike | Iterable[Any]


def sweep(
    pmfs: ManyPmfs,
    n: ArrayLike | None = None,
    delta: ArrayLike | None = None,
    method: str | Sequence[str] | None = None,
    out: FilePath | None = None,
    *,
    statistic: str | Sequence[str] | None = None,
    rho: ArrayLike | None = None,
    varpi: ArrayLike | None = None,
    num_cells: ArrayLike | None = None,
    paired: bool = False,
    format: str = "csv",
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
    make the same call, and each gets all the rows. docs/guides/sweeps.md lists the columns.

    Args:
        pmfs: A pmf; a name, file or `dirichlet:K:COUNT` as on the command line; an array with a
            pmf a row; a list or dict of any of those; or a DataFrame with a problem a row, whose
            columns are "pmf" and any of the arguments from n to num_cells.
        n: The numbers of draws: one, many, or a LIST such as "10:1e6:50". So are the other axes.
        delta: The risks, in (0, 1].
        method: Any stage of `tune`, published bound, "radius" or its routes. The default is
            "sharp", or "cover" if `rho` or `num_cells` is fixed. A stored sweep keeps its own.
        out: A folder to store the sweep in. The same call resumes it.
        statistic: The divergences to bound in place of D(ŵ‖w), by their names in `radius`. The
            default is "kl". A row whose method does not take its statistic is a bad row.
        rho: Values to fix ϱ at. None or NaN is tuned.
        varpi: Values to fix ϖ at, in "paper_tuned" and "cells".
        num_cells: The cover's cells for each symbol.
        paired: Give each pmf its own value from each list, in place of taking their product.
        format: Of the table of results in `out`: "csv", or "parquet", which needs pyarrow. A
            finished folder can be asked for the other one.
        steps: The cover's steps of descent. The default is 16, or 48 below 8 symbols.
        precision: "float32" narrows the cover's search, which is always hardened in float64.
            "float64" keeps the FFTs of "sharp" from complex64. The default suits the device.
        tolerance: As for `radius`.
        effort: As for `radius`.
        normalize: Accept weights with any sum.
        devices: Some of `jax.local_devices()`. The default is all of them. "radius" and its
            routes use only the first.
        batch_rows: The rows that each device takes at once. The default suits its memory.
        progress: Whether to show a bar on a terminal, or a function of the rows done and their
            total.

    Returns:
        A DataFrame with a row for each problem and method.

    Raises:
        ValueError: If the sweep as a whole is malformed, or `out` holds another or is unwritable.

    Example:
        >>> import jaxbound as jb
        >>> rows = jb.sweep(["uniform:10", "benford"], n=[100, 1000], delta=0.01, method="agrawal")
        >>> (rows.n * rows.xi).round(1).tolist()
        [21.4, 21.4, 19.9, 19.9]
    """
    lists = n, delta, method, statistic, rho, varpi, num_cells
    axes = dict(zip(columns.NAMES, lists, strict=True))
    settings = Settings(steps, precision, normalize, tolerance, effort)._asdict()
    read = functools.partial(problems.from_arguments, pmfs, axes, paired)
    chunks: list[Packed] = []
    run, _ = _completed(read, out, format, chunks.append, devices, batch_rows, progress, **settings)
    run.tally.warn()
    return as_frame(chunks)


def store_sweep(
    pmfs: ManyPmfs | None = None,
    *,
    out: FilePath,
    format: str = "csv",
    table: FilePath | None = None,
    paired: bool = False,
    column: str | int | None = None,
    symbol_column: str | int | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    missing: str | None = None,
    totals: str | None = None,
    **options: Any,
) -> SweepResult:
    """Run a sweep into a folder, as `jaxbound sweep` does, and never hold its rows in memory.

    Each row proves a ξ with P{D(ŵ‖w) > ξ} ≤ δ, or the same of its `statistic`. Unlike `sweep`,
    this refuses a name or a file that it cannot read, and a sweep with no good row, before it
    touches the folder.

    Args:
        pmfs: As for `sweep`.
        out: The folder. The same call resumes it, as does the same command.
        format: "csv" for results.csv, or "parquet" for results.parquet, which needs pyarrow.
        table: In place of `pmfs`, a CSV file with a problem a row.
        paired: As for `sweep`.
        column: How to read the pmfs' files, as for `jaxbound.io.load_pmf`.
        symbol_column: Likewise.
        decimal: Likewise.
        header: Likewise.
        missing: Likewise.
        totals: Likewise.
        **options: Any other arguments of `sweep`, by name: `n`, `delta`, `method` and the rest.

    Returns:
        A `SweepResult`, which counts the rows. `jaxbound.io.load_sweep(out)` reads them.

    Raises:
        ValueError: On such input, or if `out` holds another sweep or cannot be written.

    Example:
        >>> import jaxbound as jb
        >>> import tempfile
        >>> with tempfile.TemporaryDirectory() as out:
        ...     done = jb.store_sweep("benford", out=out, n="10:1e6:6", delta=0.01, method="types")
        >>> done.statuses
        {'ok': 6}
    """
    inspect.signature(sweep).bind(pmfs, **options)  # Refuse a keyword that neither takes.
    axes = {name: options.pop(name, None) for name in columns.NAMES}
    layout = Layout.of(column, symbol_column, decimal, header, missing, totals)
    read = functools.partial(problems.from_files, pmfs, table, layout, axes, paired)
    run, seconds = _completed(read, "" if out is None else out, format, None, **options)
    if run.cluster.leads:
        run.tally.warn()
    speed = seconds, (run.rows - run.resumed) / seconds
    kinds = dict.fromkeys(run.cluster.each(run.solver.hardware.describe))
    where = " or ".join(kinds), run.cluster.size
    results = os.path.join(out, store.RESULTS[format])
    return SweepResult(results, run.rows, run.resumed, dict(run.tally.statuses), *speed, *where)


def _completed(
    read: Callable[[], problems.Problems],
    out: FilePath | None,
    format: str,
    collect: Callable[[Packed], None] | None,
    /,
    devices: Sequence[Device] | None = None,
    batch_rows: int | None = None,
    progress: bool | Progress = True,
    **settings: Any,
) -> tuple[Run, float]:
    """Solve whatever is missing, and write the table. Also return the seconds that both took."""

    def prepare(stored: dict[str, Any]) -> Solver:
        if out is not None and not (isinstance(out, str | os.PathLike) and os.fspath(out)):
            raise InputError(f"out must be the path of a folder, not {out!r}")
        store.check_format(format, has_folder=out is not None)
        checked = Settings(**settings).checked()
        given = read().with_methods(stored)
        solver = Solver(given, checked, Hardware.of(devices, batch_rows, given.rows))
        # With no rows to look at, a caller would not see that all are bad.
        if collect is None:
            solver.require_a_good_row()
        return solver

    run, began = Run(prepare, out, format), time.perf_counter()
    if not (callable(progress) or run.cluster.leads):
        progress = False
    with rate_bar(progress) as report:
        run.complete(report, collect)
    return run, time.perf_counter() - began
