"""What `jaxbound.tune` returns."""

import dataclasses
import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from jaxbound._certificates.cover import cover_of, cover_of_cells
from jaxbound._core.numerics import Counts, Flags, Floats, Texts
from jaxbound._core.result import Result, givens
from jaxbound._core.text import Report
from jaxbound._execution.rows import by_row
from jaxbound._radius import brackets, closed_forms, tune_report
from jaxbound._radius.methods import Options
from jaxbound._radius.results import RadiusResult
from jaxbound.certificate import Certificate, CoverParameters, SharpParameters

_CERTIFIED = ("cover", "sharp", "cells")


@dataclasses.dataclass(frozen=True, eq=False)
class Stage(Result):
    """What every stage reports.

    Attributes:
        xi: The radius that it proves, in nats.
        status: "ok", "diverged", "unproved" or "outside_domain".
        rho: ϱ. The box may spend (1 − ϱ)·δ.
        history: An estimate of ξ before each step and after the last. These are not bounds.
    """

    xi: Floats
    status: Texts | str
    rho: Floats
    history: Floats = dataclasses.field(repr=False)

    @property
    def note(self) -> str:
        """For one problem, its chief parameters in words, after any status but "ok"."""
        parts = ["the trivial bound"] if getattr(self, "trivial", False) else self._parameters()
        return ", ".join(parts if self.status == "ok" else [str(self.status), *parts])

    def _parameters(self) -> list[str]:
        labels = {"rho": "ϱ", "varpi": "ϖ", "lam": "λ"}
        return [f"{labels[name]} = {x:.3g}" for name, x in self._fields().items() if name in labels]

    def _entries(self) -> dict[str, Any]:
        return {name: each for name, each in super()._entries().items() if name != "history"}


@dataclasses.dataclass(frozen=True, eq=False)
class PaperStage(Stage):
    """The paper's expression, at its own ϱ and ϖ or at tuned ones.

    Attributes:
        varpi: ϖ, the scale of the cells.
    """

    varpi: Floats


@dataclasses.dataclass(frozen=True, eq=False)
class CertifiedStage(Stage):
    """A stage whose radius `jaxbound.verify` can check.

    Attributes:
        trivial: Whether the trivial bound was the smaller, and is `xi`.
    """

    trivial: Flags
    _problem: tuple[Counts, Floats, Floats] = dataclasses.field(repr=False)

    @functools.cached_property
    def certificate(self) -> Any:
        """The `Certificate` of `xi`, or for a batch an object array of them."""
        return _for_each_row(self._certificate, self.xi)

    def _certificate(self, row: tuple[int, ...]) -> Certificate:
        n, delta, w = (each[row] for each in self._problem)
        claim = Certificate(float(self.xi[row]), int(n), float(delta), w, None)
        return claim if self.trivial[row] else dataclasses.replace(claim, **self._evidence(row))

    def _evidence(self, row: tuple[int, ...]) -> dict[str, Any]:
        raise NotImplementedError


@dataclasses.dataclass(frozen=True, eq=False)
class CellsStage(CertifiedStage):
    """The paper's construction, with cells tuned to w.

    Attributes:
        varpi: ϖ, the scale of the cells.
        boundaries: Of shape (k, most cells + 1). Cell i holds the counts from boundaries[i] up
            to, but not including, boundaries[i + 1]. It may be empty.
    """

    varpi: Floats
    boundaries: Counts = dataclasses.field(repr=False)

    _COMPUTED = ("num_cells",)

    @property
    def num_cells(self) -> Counts:
        """How many cells each symbol has."""
        return np.count_nonzero(np.diff(self.boundaries, axis=-1), axis=-1)

    def _evidence(self, row: tuple[int, ...]) -> dict[str, Any]:
        return {"cover": cover_of_cells(self.boundaries[row])}

    def _entries(self) -> dict[str, Any]:
        return super()._entries() | {"boundaries": _without_padding(self.boundaries)}


def _without_padding(boundaries: Counts) -> Any:
    return np.unique(boundaries) if boundaries.ndim == 1 else [*map(_without_padding, boundaries)]


@dataclasses.dataclass(frozen=True, eq=False)
class CoverStage(CertifiedStage):
    """The cover, with the parameters of its theorem.

    Attributes:
        lam: λ, the tilt on N·D.
        beta: β, the tilt on the sum of the counts.
        lo: The least count of each symbol in the box.
        hi: The largest.
        anchors: Each cell's mean count, of shape (k, cells).
        shares: Each cell's weight. A cell whose share is 0 is unused.
    """

    lam: Floats
    beta: Floats
    lo: Counts = dataclasses.field(repr=False)
    hi: Counts = dataclasses.field(repr=False)
    anchors: Floats = dataclasses.field(repr=False)
    shares: Floats = dataclasses.field(repr=False)

    def _evidence(self, row: tuple[int, ...]) -> dict[str, Any]:
        return {"cover": cover_of(*(getattr(self, name)[row] for name in CoverParameters._fields))}


@dataclasses.dataclass(frozen=True, eq=False)
class SharpStage(CertifiedStage):
    """The tightest stage, with its plan. `history` has the ξ that is proved after each attempt.

    Attributes:
        by_cover: Whether the cover was no larger, and is `xi`. Then the plan is not used.
        lo: The least count of each symbol in the box.
        hi: The largest.
        lumped: 1 for each symbol in the lump, and 0 for the others.
        lump: The least and the largest total count of the lump.
        length: M, the length of the FFTs, or 0 where the box is summed exactly.
        frequencies: J, the number of terms of the majorant.
        computed: How many of them are computed. The others are bounded.
        period: T, the majorant's period.
        lam: λ, the tilt on N·D.
        beta: β, the tilt on the sum of the counts.
        stretch: η, by which the lump's χ² is stretched.
        threshold: The t that passed the check, before the coupling's shift.
        step: The spacing of an exact sum's lattice, or 0.
    """

    by_cover: Flags
    lo: Counts = dataclasses.field(repr=False)
    hi: Counts = dataclasses.field(repr=False)
    lumped: Counts = dataclasses.field(repr=False)
    lump: Counts = dataclasses.field(repr=False)
    length: Counts
    frequencies: Counts
    computed: Counts
    period: Floats
    lam: Floats
    beta: Floats
    stretch: Floats
    threshold: Floats
    step: Floats
    _cover: CoverStage = dataclasses.field(repr=False)

    def _evidence(self, row: tuple[int, ...]) -> dict[str, Any]:
        if self.by_cover[row]:
            return self._cover._evidence(row)
        values = (getattr(self, name)[row] for name in SharpParameters._fields)
        return {"sharp": SharpParameters._make(v if v.ndim else v.item() for v in values)}

    def _parameters(self) -> list[str]:
        if self.by_cover:
            return ["the cover"]
        route = f"{self.computed} frequencies" if self.length else "an exact window"
        return [f"ϱ = {self.rho:.3g}", route]


def _least(radii: dict[str, Floats]) -> Texts | str:
    return np.array(list(radii), object)[np.argmin(list(radii.values()), axis=0)]


def _for_each_row(make: Callable[[tuple[int, ...]], Certificate], like: Floats) -> Any:
    certificates = np.empty(np.shape(like), dtype=object)
    for row in np.ndindex(certificates.shape):
        certificates[row] = make(row)
    return certificates[()]


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class TuneResult(Result):
    """A radius with P{D(ŵ‖w) > xi} ≤ delta, and how it was reached.

    Its `to_frame()` has the columns k, n, delta, xi, status and best, and one for each of `radii`.

    Attributes:
        w: The weights as given. The pmf is w/Σw.
        symbols: Their names, if they had any.
        n: The number of draws.
        delta: The risk.
        stages: A `Stage` for each stage that was run, by its name.
    """

    w: Floats
    symbols: tuple[str, ...] | None
    n: Counts
    delta: Floats
    stages: dict[str, Any]

    _COMPUTED = ("xi", "status", "k", "baselines", "tightest", "best")

    @property
    def tightest(self) -> Texts | str:
        """The name of the least of "cover", "sharp" and "cells" that ran. The first wins a tie."""
        return _least({name: self.stages[name].xi for name in _CERTIFIED if name in self.stages})

    @property
    def xi(self) -> Floats:
        """The radius of the `tightest` stage, in nats."""
        return self._of_the_tightest("xi")

    @property
    def status(self) -> Texts | str:
        """The status of the `tightest` stage."""
        return self._of_the_tightest("status")

    @property
    def history(self) -> Floats:
        """The cover's descent."""
        return self.stages["cover"].history

    @property
    def k(self) -> Counts:
        """The number of symbols with w_y > 0."""
        return np.sum(self.w > 0, axis=-1)

    @functools.cached_property
    def baselines(self) -> dict[str, Floats]:
        """The radii that hold for every pmf. `two_halfspaces` is there if some row has k = 2."""
        return closed_forms.uniform_radii(self.k, self.n, self.delta)

    @property
    def radii(self) -> dict[str, Floats]:
        """The radius of each stage that was run, and then the `baselines`."""
        return {name: stage.xi for name, stage in self.stages.items()} | self.baselines

    @property
    def best(self) -> Texts | str:
        """The name of the least of `radii`. The `tightest` stage wins a tie."""
        least = _least(self.radii)
        is_beaten = np.min(list(self.radii.values()), axis=0) < self.xi
        return np.where(is_beaten, least, self.tightest).astype(object)[()]

    @functools.cached_property
    def bracket(self) -> RadiusResult:
        """The truth from both sides, as `jaxbound.radius` finds it, and never above `xi`."""
        columns = {"n": np.asarray(self.n, float), "delta": self.delta, "cover": self.xi}
        answer = functools.partial(brackets.radius_of_row, brackets.AUTO, Options())
        xi, lower, method, status = by_row(answer, self.w, None, **columns)
        method = np.where(method == "cover", self.tightest, method).astype(object)[()]
        given = givens(k=self.k, n=self.n, delta=self.delta)
        return RadiusResult(xi, lower, method, status, given=given)

    @functools.cached_property
    def certificate(self) -> Any:
        """The `Certificate` of `xi`, or for a batch an object array of them."""
        names = np.asarray(self.tightest)
        return _for_each_row(lambda row: self.stages[names[row]]._certificate(row), self.xi)

    def _of_the_tightest(self, field: str) -> Any:
        names, found = self.tightest, np.array(getattr(self.stages["cover"], field))
        found = found.astype(object) if field == "status" else found
        for name, stage in self.stages.items():
            np.copyto(found, getattr(stage, field), where=names == name)
        return found[()]

    def _columns(self) -> dict[str, Any]:
        names = ("k", "n", "delta", "xi", "status", "best")
        return {name: getattr(self, name) for name in names} | self.radii

    def _entries(self) -> dict[str, Any]:
        entries = super()._entries()
        del entries["w"]
        # The command line gives its own bracket, or None, and then this one is not computed.
        bracket = entries["bracket"] if self.given else self.bracket
        return entries | {"symbols": self.symbols or (), "bracket": bracket and bracket._fields()}

    def _report(self, notes: Sequence[str], top: int | None) -> Report:
        rows = [
            tune_report.row(name, stage.xi, stage.note, int(self.n), self.bracket)
            for name, stage in self.stages.items()
        ]
        ending = tune_report.ending(self, self.bracket, float(self.xi))
        return [tune_report.titles(self.bracket), *rows, *ending, *notes]

    def __repr__(self) -> str:
        xi = np.asarray(self.xi).tolist() if np.size(self.xi) <= 8 else "[...]"
        return f"TuneResult(xi={xi}, status={self.status!r}, stages={list(self.stages)})"
