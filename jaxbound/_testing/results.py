"""What the tests of one sample and of two return, and their power."""

import dataclasses

import numpy as np

from jaxbound._core.numerics import Counts, Flags, Floats, Texts
from jaxbound._core.result import Result


class _Test:
    """What the result of a test works out from its fields."""

    symbols: tuple[str, ...]
    contributions: Floats
    _matched: str
    _statistic_name: str

    @property
    def matched(self) -> str:
        """How the two sides were lined up: by "name" or by "position"."""
        return self._matched

    @property
    def statistic_name(self) -> str:
        """The statistic that was asked for: "kl", "pearson", "probability" or "tv"."""
        return self._statistic_name

    @property
    def order(self) -> Counts:
        """The symbols' places, from the one that contributes most to the one that does least."""
        return np.argsort(-self.contributions, kind="stable")

    @property
    def largest(self) -> Texts:
        """The symbols themselves, in that order."""
        return np.array(self.symbols, object)[self.order]


@dataclasses.dataclass(frozen=True, eq=False)
class FitResult(Result, _Test):
    """A bracket p_lower ≤ P{T ≥ statistic} ≤ p_value, for one sample against a pmf w.

    Attributes:
        kl: The observed divergence D(ŵ‖w), in nats.
        n: The total of the counts.
        p_value: It is 0 only if an impossible symbol was seen.
        p_lower: The exact p-value is no smaller.
        log_p_value: The natural logarithm of `p_value`, which holds past float64's range.
        log_p_lower: That of `p_lower`.
        alarm: Whether p_value ≤ δ, and `tv_lower` is above any `min_tv`. If the counts come from
            w, its probability is at most δ.
        chi_squared_p: The χ² tail of G = 2·N·kl, or of Pearson's statistic if that was asked for.
            It is an approximation, which can err on either side.
        method: What proved `p_value`.
        status: "ok", "wide", "undecided" or "no_draws".
        symbols: The names along the last axis of the next three, after matching and pooling.
        observed: The counts.
        expected: N·w.
        contributions: Each symbol's part of `kl`, or of another statistic. None is negative, and
            that of an impossible symbol which was seen is infinite.
        statistic: The observed T: N·kl, Pearson's χ², −ln P{these counts} or the total variation.
        tv: The total variation of ŵ from w, before rare symbols are pooled. It is an estimate.
        tv_lower: With `tv_upper`, an interval for that of the pmf which the draws are from. It
            holds with a probability of at least 1 − δ.
        tv_upper: Its upper end.
        rung: Where the ladder was used, its rung with the least p-value, and otherwise "". The
            p-value is then the ladder's, while `statistic` and `contributions` are the symbols'.
    """

    kl: Floats
    n: Counts
    p_value: Floats
    p_lower: Floats
    log_p_value: Floats
    log_p_lower: Floats
    alarm: Flags
    chi_squared_p: Floats
    method: Texts | str
    status: Texts | str
    symbols: tuple[str, ...] = dataclasses.field(repr=False)
    observed: Counts = dataclasses.field(repr=False)
    expected: Floats = dataclasses.field(repr=False)
    contributions: Floats = dataclasses.field(repr=False)
    statistic: Floats
    tv: Floats
    tv_lower: Floats
    tv_upper: Floats
    rung: Texts | str
    _matched: str = dataclasses.field(repr=False)
    _statistic_name: str = dataclasses.field(repr=False)

    @property
    def k(self) -> Counts:
        """The number of symbols that w allows."""
        return np.sum(self.expected > 0, axis=-1)

    @property
    def impossible(self) -> tuple[str, ...]:
        """The symbols that w rules out and that were seen, in any sample of the batch."""
        seen = np.isinf(self.contributions).reshape(-1, len(self.symbols)).any(axis=0)
        return tuple(self.symbols[place] for place in np.flatnonzero(seen))


@dataclasses.dataclass(frozen=True, eq=False)
class CompareResult(Result, _Test):
    """A bracket p_lower ≤ P{T ≥ statistic, given the pooled counts} ≤ p_value, for two samples.

    Attributes:
        statistic: The observed T: half of G, Pearson's χ², −ln P{this table} or the total
            variation.
        p_value: It is never 0. Past float64's range it is the least positive number.
        p_lower: The exact p-value is no smaller.
        log_p_value: The natural logarithm of `p_value`, which holds past that range.
        log_p_lower: That of `p_lower`.
        alarm: Whether p_value ≤ δ, and `tv_lower` is above any `min_tv`. If the samples come from
            one pmf, its probability is at most δ.
        tv: The total variation between the samples, before rare symbols are pooled. It is an
            estimate, and is NaN if a sample has no draws.
        tv_lower: With `tv_upper`, an interval for that between their pmfs. It holds with a
            probability of at least 1 − δ.
        tv_upper: Its upper end.
        n_a: The total of the first sample.
        n_b: That of the second.
        method: What proved `p_value`.
        status: "ok", "wide", "undecided" or "no_draws".
        symbols: The names along the last axis of the fields below, after matching and pooling.
        a: The first sample's counts.
        b: The second's.
        contributions: Each symbol's part of the statistic. None is negative. Those of
            "probability" sum to it less a constant.
        rung: Where the ladder was used, its rung with the least p-value, and otherwise "". The
            p-value is then the ladder's, while `statistic` and `contributions` are the symbols'.
    """

    statistic: Floats
    p_value: Floats
    p_lower: Floats
    log_p_value: Floats
    log_p_lower: Floats
    alarm: Flags
    tv: Floats
    tv_lower: Floats
    tv_upper: Floats
    n_a: Counts
    n_b: Counts
    method: Texts | str
    status: Texts | str
    symbols: tuple[str, ...] = dataclasses.field(repr=False)
    a: Counts = dataclasses.field(repr=False)
    b: Counts = dataclasses.field(repr=False)
    contributions: Floats = dataclasses.field(repr=False)
    rung: Texts | str
    _matched: str = dataclasses.field(repr=False)
    _statistic_name: str = dataclasses.field(repr=False)

    @property
    def k(self) -> Counts:
        """The number of symbols that either sample has."""
        return np.sum(self.a + self.b > 0, axis=-1)


@dataclasses.dataclass(frozen=True, eq=False)
class PowerResult(Result):
    """A bracket lower ≤ P{the exact test alarms} ≤ upper, for n draws from the alternative.

    Attributes:
        n: The number of draws.
        lower: The power is no smaller.
        upper: It is no larger.
        threshold: Every value of the statistic above this has an exact p-value of at most δ, and
            `lower` bounds the chance of one. The ladder has no one threshold, and gives NaN.
        status: "ok" or "wide".
    """

    n: Counts
    lower: Floats
    upper: Floats
    threshold: Floats
    status: Texts | str
