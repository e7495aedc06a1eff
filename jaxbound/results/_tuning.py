"""What `jaxbound.tune` returns."""

import dataclasses
import functools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from jaxbound import published
from jaxbound._numerics.arrays import Counts, Floats
from jaxbound.certificate import Certificate, CoverParameters


@dataclasses.dataclass(frozen=True, eq=False)
class Stage:
    """What every stage reports."""

    xi: Floats
    status: Any
    """One of "ok", "diverged", "unproved" and "outside_domain"."""
    rho: Floats
    """ϱ: the box may spend (1 − ϱ)·δ."""
    history: Floats = dataclasses.field(repr=False)
    """An estimate of ξ before each step and after the last. These are not bounds."""


@dataclasses.dataclass(frozen=True, eq=False)
class PaperStage(Stage):
    """The paper's expression, at its own ϱ and ϖ or at tuned ones."""

    varpi: Floats


@dataclasses.dataclass(frozen=True, eq=False)
class CellsStage(Stage):
    """The paper's construction, with cells tuned to w."""

    trivial: NDArray[np.bool_]
    """Whether the trivial bound was the smaller, and is `xi`."""
    varpi: Floats
    boundaries: Counts = dataclasses.field(repr=False)
    """(k, most cells + 1): cell i holds boundaries[i] ≤ n < boundaries[i + 1], and may be empty."""

    @property
    def num_cells(self) -> Counts:
        """How many cells each symbol has."""
        return np.count_nonzero(np.diff(self.boundaries, axis=-1), axis=-1)


@dataclasses.dataclass(frozen=True, eq=False)
class CoverStage(Stage):
    """The cover. A cell whose share is 0 is unused."""

    trivial: NDArray[np.bool_]
    """Whether the trivial bound was the smaller, and is `xi`."""
    lam: Floats
    beta: Floats
    lo: Counts = dataclasses.field(repr=False)
    hi: Counts = dataclasses.field(repr=False)
    anchors: Floats = dataclasses.field(repr=False)
    shares: Floats = dataclasses.field(repr=False)


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class TuneResult:
    """A radius with P{D(ŵ‖w) > xi} ≤ delta, and how it was reached."""

    w: Floats
    """The weights as given. The pmf is w/Σw."""
    symbols: tuple[str, ...] | None
    n: Counts
    delta: Floats
    stages: dict[str, Any]
    """A `Stage` for each of "paper", "paper_tuned", "cells" and "cover" that was run."""

    @property
    def xi(self) -> Floats:
        """The cover's radius, in nats."""
        return self._cover.xi

    @property
    def status(self) -> Any:
        """The cover's status."""
        return self._cover.status

    @property
    def history(self) -> Floats:
        """The cover's descent."""
        return self._cover.history

    @property
    def k(self) -> Counts:
        """The number of symbols with w_y > 0."""
        return np.sum(self.w > 0, axis=-1)

    @functools.cached_property
    def baselines(self) -> dict[str, Floats]:
        """The published radii. `two_halfspaces` is there if some row has k = 2."""
        bounds = [published.sanov, published.types, published.agrawal, published.guo_richardson]
        if np.any(self.k == 2):
            bounds.append(published.two_halfspaces)
        return {bound.__name__: bound(self.k, self.n, self.delta) for bound in bounds}

    @functools.cached_property
    def certificate(self) -> Any:
        """The `Certificate` of `xi`, or for a batch an object array of them."""
        certificates = np.empty(np.shape(self.xi), dtype=object)
        for row in np.ndindex(certificates.shape):
            certificates[row] = self._certificate(row)
        return certificates[()]

    @property
    def _cover(self) -> CoverStage:
        cover: CoverStage = self.stages["cover"]
        return cover

    def _certificate(self, row: tuple[int, ...]) -> Certificate:
        stage, cover = self._cover, None
        if not stage.trivial[row]:
            used = np.any(stage.shares[row] > 0, axis=0)
            anchors, shares = stage.anchors[row][:, used], stage.shares[row][:, used]
            lam, beta = float(stage.lam[row]), float(stage.beta[row])
            cover = CoverParameters(stage.lo[row], stage.hi[row], anchors, shares, lam, beta)
        claim = float(stage.xi[row]), int(self.n[row]), float(self.delta[row])
        return Certificate(*claim, self.w[row], cover)

    def __repr__(self) -> str:
        xi = np.asarray(self.xi).tolist() if np.size(self.xi) <= 8 else "[...]"
        return f"TuneResult(xi={xi}, status={self.status!r}, stages={list(self.stages)})"
