"""What the sequential test returns."""

import dataclasses
import functools
from collections.abc import Sequence

import numpy as np

from jaxbound._core.numerics import Counts, Flags, Floats, Texts, margins
from jaxbound._core.numerics.deviance import deviance
from jaxbound._core.text import Report, exp_range, listed, rounded_down
from jaxbound._testing.report import SymbolsResult, observed_and_expected


@dataclasses.dataclass(frozen=True, eq=False)
class SequentialResult(SymbolsResult):
    """The evidence against a pmf w, at each look at a growing sample.

    Attributes:
        log_e_value: ln E, rounded down. Under w, E is a martingale of mean at most 1. It is
            infinite if an impossible symbol was seen.
        p_value: min(1, 1/E), rounded up, so it is 0 only for an impossible symbol. Under w, the
            probability that it is ever at most x is at most x.
        alarm: Whether p_value ≤ δ at this look. An alarm stands, even if a later look has none.
        n: The total of the counts.
        status: "ok" or "no_draws".
        symbols: The names along the last axis of the counts, after matching and pooling.
        observed: The counts.
    """

    log_e_value: Floats
    p_value: Floats
    alarm: Flags
    n: Counts
    status: Texts | str
    symbols: tuple[str, ...] = dataclasses.field(repr=False)
    observed: Counts = dataclasses.field(repr=False)
    _weights: Floats = dataclasses.field(repr=False)

    _COMPUTED = ("k", "impossible")
    _HEADING = ("k", "n", "delta", "horizon")

    @property
    def k(self) -> Counts:
        """The number of symbols that w allows."""
        return np.sum(np.broadcast_to(self._weights > 0, self.observed.shape), axis=-1)

    @functools.cached_property
    def expected(self) -> Floats:
        """N·w."""
        return self.n[..., None] * (self._weights / self._weights.sum(axis=-1, keepdims=True))

    @functools.cached_property
    def contributions(self) -> Floats:
        """Each symbol's part of D(ŵ‖w), which shows what moved. It is infinite if impossible."""
        log_mean = np.log(np.maximum(self.expected, margins.LEAST_PROBABILITY))
        parts = deviance(self.observed, self.observed - self.expected, self.expected, log_mean)
        return np.where(self._ruled_out, np.inf, parts / np.maximum(self.n, 1)[..., None])

    @property
    def impossible(self) -> tuple[str, ...]:
        """The symbols that w rules out and that were seen, at any look of the batch."""
        seen = self._ruled_out.reshape(-1, len(self.symbols)).any(axis=0)
        return tuple(self.symbols[place] for place in np.flatnonzero(seen))

    @property
    def _ruled_out(self) -> Flags:
        return (self.observed > 0) & (self._weights == 0)

    def _report(self, notes: Sequence[str], top: int | None) -> Report:
        matched = f"Symbols matched by {self.matched}"
        return [observed_and_expected(self, top), "", *notes, matched, "", *findings(self)]


def evidence_and_p(log_e_value: float) -> tuple[str, str]:
    """Write ln E rounded down, and its p-value rounded up."""
    _, p = exp_range(0.0, min(-log_e_value, 0.0), digits=3)
    return rounded_down(log_e_value, digits=4), p


def findings(result: SequentialResult, where: str = "") -> list[str]:
    """Return the proved p-value and the verdict of one look, which may say `where` it was."""
    evidence, p = evidence_and_p(float(result.log_e_value))
    delta = result.given["delta"]
    if result.impossible:
        verdict = f"ALARM{where}: the pmf rules out {listed(result.impossible)}, which was seen."
    elif result.alarm:
        verdict = f"ALARM{where}: p ≤ {delta}, so the counts do not fit the pmf."
    else:
        verdict = f"No alarm{where}: p > {delta}."
    return [f"Proved, however often you look: p ≤ {p} (ln E = {evidence})", verdict]
