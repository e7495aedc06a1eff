"""Turn a span of a sweep's rows into a chunk of results."""

import dataclasses
import functools
from collections.abc import Iterator
from typing import NamedTuple

import jax
import numpy as np

from jaxbound import _data
from jaxbound._core.choices import PRECISIONS
from jaxbound._core.errors import InputError
from jaxbound._core.numerics import Counts, Floats, Texts
from jaxbound._execution.hardware import Hardware
from jaxbound._execution.rows import Rows, groups
from jaxbound._radius.methods import TOLERANCE, Options, methods_of
from jaxbound._sweep.chunk import Chunk, Span, blank, factorized
from jaxbound._sweep.chunking import Chunking
from jaxbound._sweep.faults import first_fault
from jaxbound._sweep.problems import Problems

# Some good rows of a chunk, and their padded weights.
_Group = tuple[Counts, Floats]


class Settings(NamedTuple):
    """The options that hold for every row of a sweep, and that its results depend on."""

    steps: int | None = None
    precision: str | None = None
    normalize: bool = False
    tolerance: float = TOLERANCE
    effort: float = 1.0

    def checked(self) -> "Settings":
        _data.check_cover_settings(1, None, self.steps)
        if self.precision not in (None, *PRECISIONS):
            raise InputError(f"precision must be {' or '.join(PRECISIONS)}, not {self.precision!r}")
        tolerance, effort = _data.checked_work_limits(self.tolerance, self.effort)
        steps = None if self.steps is None else int(self.steps)
        return Settings(steps, self.precision, bool(self.normalize), tolerance, effort)


@dataclasses.dataclass(frozen=True)
class Solver:
    problems: Problems
    settings: Settings
    hardware: Hardware

    @functools.cached_property
    def chunking(self) -> Chunking:
        return Chunking(self.problems, self.hardware)

    def solve(self, span: Span) -> Chunk:
        (chunk, by_width), methods = self._checked(span), methods_of("sweep")
        settings = self.settings._asdict()
        del settings["normalize"]
        options = Options(**settings, hardware=self.hardware, sweeping=True)
        for members, weights in by_width:
            for method, statistic, some in _alike(chunk["asked"], chunk["statistic"], members):
                at = members[some]
                columns = {name: chunk[name][at] for name in Rows._fields if name in chunk}
                _, rows = Rows.of(weights[some], **columns)
                # A route's FFTs take the default device, which each thread has for itself.
                with jax.default_device(self.hardware.exact.devices[0]):
                    fields = methods[method].radii(rows, options._replace(statistic=statistic))
                for name, values in fields.items():
                    chunk[name][at] = values
        return chunk

    def require_a_good_row(self) -> None:
        """Raise the first row's fault, if every row has one."""
        for axis in self.problems.axes.values():
            if all(axis.faults):
                raise InputError(axis.faults[0])
        for span in self.chunking.cut(Span(0, self.problems.rows)):
            if self._checked(span)[1]:
                return
        chunk, _ = self._checked(Span(0, 1))
        raise InputError(f"no row can be answered; in {chunk['pmf'][0]!r}, {chunk['note'][0]}")

    def _checked(self, span: Span) -> tuple[Chunk, list[_Group]]:
        """Return the rows with no answers yet, and the good ones, grouped by width."""
        pmfs, count = self.problems.pmfs, span.stop - span.start
        pmf, values, faults = self.problems.take(span)
        distinct, codes = np.unique(pmf, return_inverse=True)
        widths = pmfs.widths[pmfs.owner_of(pmf)]
        cells, most = values["num_cells"], _data.most_cells(widths)
        for row in np.flatnonzero((cells > most) & (faults == "")):
            faults[row] = f"{widths[row]} symbols can have at most {most[row]:g} cells each"
        if self.problems.statistics != {"kl"}:
            rows = np.flatnonzero(faults == "")
            for method, statistic, some in _alike(values["method"], values["statistic"], rows):
                faults[rows[some]] = _refusal(method, statistic)
        padded = self.chunking.padded(widths)
        padded = np.where(cells > _data.most_cells(padded), widths, padded)

        k, notes, by_width = np.zeros(count, np.int64), np.full(count, "", object), []
        for (width,), at in groups(count, padded):
            some, which = np.unique(pmf[at], return_inverse=True)
            weights, its_faults, its_notes = pmfs.read(some, width, self.settings.normalize)
            k[at] = np.where(its_faults == "", np.sum(weights > 0, axis=1), 0)[which]
            faults[at] = first_fault(its_faults[which], faults[at])
            notes[at] = first_fault(faults[at], its_notes[which])
            if (good := faults[at] == "").any():
                by_width.append((at[good], weights[which[good]]))
        labels = {"pmf": pmfs.labels(distinct)[codes], "asked": values["method"].copy()}
        known = values | labels | {"k": k, "note": notes}
        return blank(count, besides=known) | known, by_width


def _alike(methods: Texts, statistics: Texts, rows: Counts) -> Iterator[tuple[str, str, Counts]]:
    """Yield each method and statistic that these rows ask for together, and the places in them."""
    by_method, method_names = factorized(methods[rows])
    by_statistic, statistic_names = factorized(statistics[rows])
    for (method, statistic), some in groups(len(rows), by_method, by_statistic):
        yield method_names[method], statistic_names[statistic], some


def _refusal(method: str, statistic: str) -> str:
    """Say why this method cannot bound this statistic, if it cannot."""
    try:
        methods_of("sweep")[method].require(statistic, "sweep")
    except InputError as error:
        return str(error)
    return ""
