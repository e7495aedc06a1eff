"""Each tuned stage over a batch: its kernel for one row, and the shapes that it compiles for."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from jaxbound import published
from jaxbound._core.descent import Course, Stepped
from jaxbound._core.laws.divergences import KL, Divergence
from jaxbound._core.numerics import Floats
from jaxbound._core.spectra.sizes import Sizes
from jaxbound._core.status import CODES, Status
from jaxbound._execution.hardware import Hardware
from jaxbound._execution.placing import placed
from jaxbound._execution.rows import Fields, Rows, in_groups
from jaxbound._execution.runner import run
from jaxbound._radius.ceilings import ceiling
from jaxbound._radius.methods import Method, Options
from jaxbound._radius.tuning import paper as paper_search
from jaxbound._radius.tuning.cells import search as cells_search
from jaxbound._radius.tuning.cover import float32
from jaxbound._radius.tuning.cover import search as cover_search
from jaxbound._radius.tuning.cover.size import row_size
from jaxbound._radius.tuning.problem import Problem
from jaxbound._radius.tuning.sharp import search as sharp_search

_NAMES = np.array([str(status) for status in CODES], object)
# `tune` takes 120 and 50. The start is so near the optimum that the rest buy about 0.5%.
_SWEEP_STEPS = (48, 16)
_BY_SYMBOL = ("lo", "hi", "anchors", "shares", "boundaries", "lumped")


def paper(method: Method, rows: Rows, options: Options) -> Fields:
    fields = _run(_paper, options, rows, method.name == "paper_tuned")
    return backed_by(published.agrawal(rows.k, rows.n, rows.delta), fields, rows.k)


paper_tuned = paper


def backed_by(floor: Any, fields: Fields, k: Any) -> Fields:
    """Raise the paper's radius to a published one where it is less, since its proof has a hole."""
    below = fields["xi"] < floor
    fields["status"][below] = str(Status.UNPROVED)
    fields["status"][k == 1] = str(Status.OK)
    return fields | {"xi": np.where(below | (k == 1), floor, fields["xi"])}


def cells(method: Method, rows: Rows, options: Options) -> Fields:
    solve = functools.partial(_run, cells_search.search, options)
    fields = in_groups(solve, rows, cells_search.default_max_cells(rows.delta))
    if not options.sweeping:
        # Missing cells become empty ones.
        fields["boundaries"] = _finite(np.fmax.accumulate(fields["boundaries"], -1), np.int64)
    return fields


def cover(method: Method, rows: Rows, options: Options) -> Fields:
    search, exact = _hardware(options, rows)

    def solve(rows: Rows, cells: int, steps: int, in_float32: int) -> Fields:
        if not in_float32:
            settings = cells, None if shares_a_program else steps, options.optimizer
            fields = _run(_cover, options, rows, *settings, cells=cells)
            if not options.sweeping:
                fields["history"] = fields["history"][:, : steps + 1]
            return fields
        # At 4 bytes a number, twice the rows fit.
        size = row_size(rows.w.shape[1], cells, itemsize=4)
        wide, narrow = run(_describe, (), rows, exact, size)
        descent = run(float32.explore, (cells, steps), narrow, search, size, x64=False)
        xi, codes = run(float32.conclude, (), (descent, wide), exact, row_size(size.symbols, cells))
        return {"xi": xi, "status": _NAMES[codes]}

    given = rows.num_cells
    cells = np.where(np.isnan(given), cover_search.default_cells(rows.delta), given)
    by_size = cover_search.default_steps(rows.k, *(_SWEEP_STEPS if options.sweeping else ()))
    narrow = options.precision == "float32" or (options.precision is None and search is not exact)
    in_float32 = narrow and float32.suits(rows.w, rows.n, rows.delta, rows.rho)
    shares_a_program = exact.is_one_off and options.steps is None and not options.sweeping
    steps = by_size if options.steps is None else options.steps
    fields = in_groups(solve, rows, cells, steps, in_float32)
    if not options.sweeping:
        # Missing cells become ones with no share.
        fields |= {name: _finite(fields[name], np.float64) for name in ("anchors", "shares")}
        fields |= {name: _finite(fields[name], np.int64) for name in ("lo", "hi")}
    return fields


def sharp(method: Method, rows: Rows, options: Options) -> Fields:
    hardware, divergence = _hardware(options, rows), Divergence.named(options.statistic)
    group, k = hardware.exact, rows.w.shape[1]
    width = group.width_for(k)
    narrows = options.precision != "float64"
    sizes = placed(hardware, functools.partial(Sizes.of, width), narrows)
    # A few rows of a sweep share the program of `tune`.
    kept = ("xi", "beats_cover") if options.sweeping and not group.is_one_off else None
    settings, orders = (sizes, divergence.family), rows.filled(divergence.order)
    fields = _padded_run(_sharp, options, rows, settings, cover_search.DEFAULT_CELLS, kept, orders)
    if divergence.family != KL:
        xi = divergence.of_mean_term(fields["xi"], 1)
        least = np.where(rows.w > 0, rows.w, np.inf).min(axis=1) / rows.w.sum(axis=1)
        closed, _ = ceiling(divergence, rows.k, rows.n, rows.delta, least)
        return {"xi": np.fmin(xi, closed), "status": rows.filled(Status.OK)}
    # A sweep spares the cover where it has no chance.
    at = np.flatnonzero(~(fields.pop("beats_cover") & options.sweeping))
    fields["status"] = rows.filled(Status.OK)
    if options.has_cover or not at.size:
        return fields
    some, quiet = Rows(*(column[at] for column in rows)), options._replace(advance=lambda _: None)
    least = at_most(
        {name: fields[name][at] for name in ("xi", "status")}, cover(method, some, quiet)
    )
    fields["xi"][at], fields["status"][at] = least["xi"], least["status"]
    return fields


def at_most(fields: Fields, covers: Fields) -> Fields:
    """Take the cover wherever `sharp` is no smaller."""
    by_cover = ~(fields["xi"] < covers["xi"])
    least = {name: np.where(by_cover, covers[name], fields[name]) for name in ("xi", "status")}
    return fields | least | {"by_cover": by_cover}


def _run(
    kernel: Callable[..., Fields],
    options: Options,
    rows: Rows,
    *settings: Any,
    cells: int = cover_search.DEFAULT_CELLS,
) -> Fields:
    kept = ("xi", "status") if options.sweeping else None
    fields = _padded_run(kernel, options, rows, settings, cells, kept)
    return fields | {"status": _NAMES[fields["status"]]}


def _padded_run(
    kernel: Callable[..., Fields],
    options: Options,
    rows: Rows,
    settings: tuple[Any, ...],
    cells: int,
    kept: tuple[str, ...] | None,
    *more: Floats,
) -> Fields:
    """Run a kernel on rows that are filled out to a shared width with impossible symbols.

    With `more` columns, its row is a tuple that starts with the row of `Rows`.
    """
    group, k = _hardware(options, rows).exact, rows.w.shape[1]
    width = group.width_for(k)
    padded = rows._replace(w=np.pad(rows.w, [(0, 0), (0, width - k)]))
    size = row_size(width, cells)
    given = (padded, *more) if more else padded
    fields = run(kernel, settings, given, group, size, kept, advance=options.advance)
    return {name: each[:, :k] if name in _BY_SYMBOL else each for name, each in fields.items()}


def _hardware(options: Options, rows: Rows) -> Hardware:
    return options.hardware or Hardware.for_one_call(len(rows.w), batch_rows=1)


def _finite(values: Any, dtype: type) -> Any:
    return np.where(np.isfinite(values), values, 0.0).astype(dtype, copy=False)


# The kernels. Each takes one row of `Rows`, traced.
def _paper(row: Any, tuned: bool) -> Fields:
    return paper_search.search(Problem.of(*row[:3]), row.rho, row.varpi, tuned)


def _prepare_cover(row: Any, *settings: Any) -> Any:
    return cover_search.explore.prepare((Problem.of(*row[:3]), row.rho), *settings)


def _cover_course(given: Any, *settings: Any) -> Course:
    course = cover_search.explore.course(given, *settings)
    return course.then(lambda descent: cover_search.conclude(descent, *given[:2])[0])


_cover = Stepped(_prepare_cover, _cover_course, cover_search.explore.steps)


def _sharp(given: Any, sizes: Sizes, family: str) -> Fields:
    row, order = given
    return sharp_search.search(row.w, row.n, row.delta, sizes, family, order)


def _describe(row: Any) -> Any:
    return float32.describe(Problem.of(*row[:3]), row.rho)
