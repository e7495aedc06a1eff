"""What the tests of one sample and of two return, and their power."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from jaxbound._core.numerics import Counts, Flags, Floats, Texts
from jaxbound._core.result import Result, how_proved
from jaxbound._core.text import (
    LONGEST_SYMBOL,
    Report,
    Table,
    exp_range,
    listed,
    rounded_down,
    rounded_up,
    shortened,
    title_for_two,
    title_of,
)
from jaxbound._intervals.differences.results import DifferenceResult, difference_result
from jaxbound._testing import report
from jaxbound._testing.size import Gaps, Size


def _in_percent(ends: Floats) -> str:
    lower, upper = rounded_down(ends[0], 100, 3), rounded_up(ends[1], 100, 3)
    return "" if np.isnan(ends[0]) else f"{lower}% to {upper}%"


@dataclasses.dataclass(frozen=True, eq=False)
class Bracketed(report.SymbolsResult):
    """A test with a bracket on its p-value, and an interval for the size of the change."""

    _size: Size = dataclasses.field(kw_only=True, repr=False)

    @property
    def tv_lower(self: Any) -> Floats:
        """With `tv_upper`, an interval for the total variation between the true pmfs.

        It holds with a probability of at least 1 − δ.
        """
        return self._size.change.tv_lower.reshape(np.shape(self.tv))[()]

    @property
    def tv_upper(self: Any) -> Floats:
        """Its upper end."""
        return self._size.change.tv_upper.reshape(np.shape(self.tv))[()]

    @property
    def within(self: Any) -> Any:
        """True if the total variation is proved to be at most `max_tv`, False if above, or None."""
        most = self.given["max_tv"]
        found = np.full(np.shape(self.status), None)
        if most is not None:
            found[self.tv_upper <= most] = True
            found[self.tv_lower > most] = False
        return found[()]

    def _fields(self) -> dict[str, Any]:
        fields = [*super()._fields().items()]
        after = [name for name, _ in fields].index("tv") + 1
        fields[after:after] = ("tv_lower", self.tv_lower), ("tv_upper", self.tv_upper)
        return dict(fields)

    def _proved_p(self: Any) -> str:
        lower, upper = exp_range(float(self.log_p_lower), float(self.log_p_value))
        return f"Proved: {lower} ≤ p ≤ {upper} ({how_proved(self.method, self.status)})"

    def _tv_ends(self: Any) -> tuple[str, str]:
        lower, upper = float(self.tv_lower), float(self.tv_upper)
        return rounded_down(lower, digits=3), rounded_up(upper, digits=3)

    def _size_of_change(self: Any) -> str:
        lower, upper = self._tv_ends()
        claim = f"{lower} ≤ total variation ≤ {upper} ({self.tv:.3g} is seen)"
        return f"Proved, with a probability of at least 1 − {self.given['delta']}: {claim}"

    def _about_the_ladder(self: Any) -> list[str]:
        if not self.rung:
            return []
        line = f"The test is the ladder, of several poolings. Its best rung: {self.rung}"
        return [line, *self._where_the_mass_went()] if self.alarm else [line]

    def _verdict(self, p_lower: Any, p_value: Any, meaning: str) -> str:
        if (most := self.given["max_tv"]) is not None:
            return report.verdict_on_size(most, {"": self}, [])
        return report.verdict(self, p_lower, p_value, meaning)


@dataclasses.dataclass(frozen=True, eq=False)
class FitResult(Bracketed):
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
            that of an impossible symbol which was seen is infinite. So is that of a count of 0,
            for "reverse_kl". Those of "renyi:A" are in proportion to its terms, but do not sum
            to it.
        statistic: The observed T: N·kl, Pearson's χ², −ln P{these counts}, the total variation or
            another divergence.
        tv: The total variation of ŵ from w, before rare symbols are pooled. It is an estimate.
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
    rung: Texts | str

    _COMPUTED = ("k", "impossible", "within")

    @property
    def k(self) -> Counts:
        """The number of symbols that w allows."""
        return np.sum(self.expected > 0, axis=-1)

    @property
    def impossible(self) -> tuple[str, ...]:
        """The symbols that w rules out and that were seen, in any sample of the batch."""
        is_impossible = np.isinf(self.contributions) & (self.observed > 0)
        seen = is_impossible.reshape(-1, len(self.symbols)).any(axis=0)
        return tuple(self.symbols[place] for place in np.flatnonzero(seen))

    def _report(self, notes: Sequence[str], top: int | None) -> Report:
        name = self.statistic_name
        findings = [
            f"KL = {self.kl:.7g} nats, and {report.statistic_seen(self, title_of(name), self.n)}",
            *self._about_the_ladder(),
            self._proved_p(),
        ]
        if not self.rung:
            approximated = "Pearson's statistic" if name == "pearson" else "G = 2·N·KL"
            tail = f"the χ² tail of {approximated} is {self.chi_squared_p:.3g}"
            findings.append(f"Approximation, not a bound: {tail}")
        verdict = self._verdict(self.p_lower, self.p_value, "the counts do not fit the pmf")
        if self.impossible and self.alarm and self.given["max_tv"] is None:
            verdict = f"ALARM: the pmf rules out {listed(self.impossible)}, which was seen."
        table = report.observed_and_expected(self, top)
        matched = f"Symbols matched by {self.matched}"
        return [table, "", *notes, matched, "", *findings, self._size_of_change(), verdict]

    def _where_the_mass_went(self) -> list[str]:
        counts = self.observed, self.expected
        return report.where_the_mass_went(str(self.rung), *counts, "the counts")


@dataclasses.dataclass(frozen=True, eq=False)
class CompareResult(Bracketed):
    """A bracket p_lower ≤ P{T ≥ statistic, given the pooled counts} ≤ p_value, for two samples.

    Attributes:
        statistic: The observed T: half of G, Pearson's χ², −ln P{this table}, the total
            variation or another divergence.
        p_value: It is never 0. Past float64's range it is the least positive number.
        p_lower: The exact p-value is no smaller.
        log_p_value: The natural logarithm of `p_value`, which holds past that range.
        log_p_lower: That of `p_lower`.
        alarm: Whether p_value ≤ δ, and `tv_lower` is above any `min_tv`. If the samples come from
            one pmf, its probability is at most δ.
        tv: The total variation between the samples, before rare symbols are pooled. It is an
            estimate, and is NaN if a sample has no draws.
        n_a: The total of the first sample.
        n_b: That of the second.
        method: What proved `p_value`.
        status: "ok", "wide", "undecided" or "no_draws".
        symbols: The names along the last axis of the fields below, after matching and pooling.
        a: The first sample's counts.
        b: The second's.
        contributions: Each symbol's part of the statistic. None is negative. Those of
            "probability" sum to it less a constant, and those of "renyi:A" do not sum to it.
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
    n_a: Counts
    n_b: Counts
    method: Texts | str
    status: Texts | str
    symbols: tuple[str, ...] = dataclasses.field(repr=False)
    a: Counts = dataclasses.field(repr=False)
    b: Counts = dataclasses.field(repr=False)
    contributions: Floats = dataclasses.field(repr=False)
    rung: Texts | str
    # The symbols before the rare ones were pooled.
    _measured: tuple[str, ...] = dataclasses.field(kw_only=True, repr=False)

    _COMPUTED = ("k", "within")
    _BY_SYMBOL = ("contributions", "a", "b")

    @property
    def _meaning(self) -> str:
        return "the samples are not from one pmf"

    @property
    def k(self) -> Counts:
        """The number of symbols that either sample has."""
        return np.sum(self.a + self.b > 0, axis=-1)

    @property
    def differences(self) -> DifferenceResult | None:
        """Intervals for each symbol's share in b less that in a, before rare symbols are pooled.

        They hold together with one another, and with `tv_lower` and `tv_upper`, with a probability
        of at least 1 − δ. A batch has None, and so do bins and pools that the data chose.
        """
        if (gaps := self._gaps) is None:
            return None
        ends = gaps.ends(np.divmod(np.arange(gaps.after.size), gaps.after.size))
        given = {"delta": gaps.risk[0], "anytime": False, "any_alphabet": gaps.is_open}
        return difference_result(ends, gaps.before[0], gaps.after[0], self._measured, given)

    @property
    def _gaps(self) -> Gaps | None:
        return None if np.ndim(self.tv) else self._size.gaps

    def _differences_at(self, places: Counts) -> Floats:
        """Return the ends for only these of `symbols`. They are NaN where there is no interval."""
        ends = np.full((2, len(places)), np.nan)
        if self._gaps is not None:
            place = {symbol: i for i, symbol in enumerate(self._measured)}
            at = np.array([place.get(self.symbols[i], -1) for i in places], int)
            ends[:, at >= 0] = self._gaps.ends((0 * at[at >= 0], at[at >= 0]))
        return ends

    def _entries(self) -> dict[str, Any]:
        found, names = self.differences, ("estimate", "lower", "upper")
        by_symbol = found and {
            name: dict(zip(found.symbols, getattr(found, name).tolist(), strict=True))
            for name in names
        }
        return super()._entries() | {"differences": by_symbol}

    def _stated(self) -> dict[str, Any]:
        sizes = None if np.ndim(self.n_a) else f"{self.n_a} and {self.n_b}"
        return super()._stated() | {"n": sizes}

    def _report(self, notes: Sequence[str], top: int | None) -> Report:
        verdict = self._verdict(self.p_lower, self.p_value, self._meaning)
        return [*self._findings([*notes, f"Symbols matched by {self.matched}"], top), verdict]

    def _findings(self, notes: Sequence[str], top: int | None) -> Report:
        name = self.statistic_name
        statistic = report.statistic_seen(self, title_for_two(name), self.n_a + self.n_b)
        if name.startswith(("hellinger", "reverse_kl", "renyi:")):
            statistic += ", of the counts from their expected values, and not of A from B"
        proofs = *self._about_the_ladder(), self._proved_p(), self._size_of_change()
        if self._gaps is not None:
            notes = [
                *notes,
                "The intervals for B − A hold together with that for the total variation",
            ]
        return [self._movers(top), "", *notes, "", statistic, *proofs]

    def _movers(self, top: int | None) -> Table:
        n_a, n_b, parts = int(self.n_a), int(self.n_b), report.parts_of_statistic(self)

        def numbers(places: Any) -> list[str]:
            a, b = int(self.a[places].sum()), int(self.b[places].sum())
            shares = f"{100 * a / max(n_a, 1):.4g}%", f"{100 * b / max(n_b, 1):.4g}%"
            return [str(a), str(b), *shares, f"{parts[places].sum():.4g}"]

        def direction(a: int, b: int) -> str:
            if b * n_a > a * n_b:
                return "up in B" if a else "only in B"
            if b * n_a < a * n_b:
                return "down in B" if b else "only in A"
            return ""

        shown, rest = report.listed_and_rest(self.order, top)
        statistic = title_for_two(self.statistic_name)
        rows = [["symbol", "A", "B", "share of A", "share of B", statistic, ""]]
        for i in shown:
            symbol = shortened(self.symbols[i], LONGEST_SYMBOL)
            rows.append([symbol, *numbers(i), direction(int(self.a[i]), int(self.b[i]))])
        if rest.size:
            rows.append([f"({rest.size} more)", *numbers(rest), ""])
        if self._gaps is not None:
            ranges = ["B − A, proved", *map(_in_percent, self._differences_at(shown).T), ""]
            for row, text in zip(rows, ranges, strict=False):
                row.insert(5, text)
        return Table(rows)

    def _where_the_mass_went(self) -> list[str]:
        pooled = self.a + self.b
        if self.rung == "collisions":
            alone = np.sum((pooled > 1) & ((self.a == 0) | (self.b == 0)))
            repeats = f"{np.sum(pooled > 1):,} symbols that repeat"
            return [f"Of {repeats}, {alone:,} are in one sample only."]
        share = int(self.n_b) / max(int(self.n_a + self.n_b), 1)
        return report.where_the_mass_went(str(self.rung), self.b, pooled * share, "B")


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

    def _report(self, notes: Sequence[str], top: int | None) -> Report:
        lower = rounded_down(float(self.lower), digits=4)
        upper = rounded_up(float(self.upper), digits=4)
        statistic, why_wide = title_of(self.given["statistic_name"]), "more --effort may narrow it"
        if np.isnan(self.threshold):
            rule = "The exact test alarms if any rung of its ladder does."
            why_wide = "the rungs may alarm together"
        elif np.isinf(self.threshold):
            rule = f"At this N, no threshold on {statistic} is proved to give an alarm."
        else:
            rule = f"The exact test alarms if {statistic} > {rounded_up(float(self.threshold))}."
        note = "" if self.status == "ok" else f"wide; {why_wide}"
        table = Table([["bound", "power", ""], ["upper", upper, note], ["lower", lower, ""]])
        findings = [
            rule,
            f"Proved: on {self.n:,} draws from the alternative, it alarms with a probability of at "
            f"least {lower}.",
        ]
        if self.given["power"] is not None:
            findings.append("Power rises in a sawtooth, so check any other N with -n.")
        return [table, "", *notes, f"Symbols matched by {self.given['matched']}", "", *findings]
