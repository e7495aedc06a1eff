"""The last line and the exit status of `jaxbound test` and `jaxbound compare`."""

import argparse
from typing import Any, NamedTuple

from jaxbound._core.errors import NO_VERDICT, InputError
from jaxbound._core.text import listed
from jaxbound._data.options import one_number
from jaxbound.cli._arguments import read_delta, read_numbers
from jaxbound.results import CompareResult, FitResult, TablesResult

Tested = FitResult | CompareResult | TablesResult


class Verdict(NamedTuple):
    status: int
    line: str


class Question(NamedTuple):
    """Whether there is a change at all, one above `min_tv`, or none above `max_tv`."""

    delta: float
    min_tv: float | None = None
    max_tv: float | None = None

    @classmethod
    def of(cls, args: argparse.Namespace) -> "Question":
        sizes = read_numbers(args, "min_tv", "max_tv")
        if len(sizes) > 1:
            raise InputError("--min-tv and --max-tv ask different questions; give one of them")
        checked = {name: one_number(size, name, 0, 1) for name, size in sizes.items()}
        return cls(read_delta(args.delta), **checked)

    def as_json(self, verdict: Verdict) -> dict[str, Any]:
        is_answered = self.max_tv is not None and verdict.status != NO_VERDICT
        return self._asdict() | {"within": verdict.status == 0 if is_answered else None}

    def verdict(self, result: Tested, meaning: str = "") -> Verdict:
        """`meaning` is what an alarm shows."""
        delta, min_tv, max_tv = self
        if max_tv is not None:
            return _within(result, max_tv)
        if result.alarm:
            large = "" if min_tv is None else f", by a total variation above {min_tv:g}"
            return Verdict(1, f"ALARM: p ≤ {delta}, so {meaning}{large}.")
        if result.status == "undecided":
            remedy = "More draws, or fewer symbols by --pool, would settle it"
            return Verdict(NO_VERDICT, f"No verdict: p may be on either side of {delta}. {remedy}.")
        if result.p_lower > delta:
            return Verdict(0, f"No alarm: p > {delta}.")
        if min_tv is None:
            return Verdict(0, f"No alarm: p is estimated, but not proved, to be above {delta}.")
        known = f"p ≤ {delta}, but " if result.p_value <= delta else ""
        return Verdict(0, f"No alarm: {known}the change is not proved to be above {min_tv:g}.")


def _within(result: Tested, most: float) -> Verdict:
    """Two tables are within it only if every column is."""
    parts = result.columns if isinstance(result, TablesResult) else {"": result}

    def subject(titles: list[str]) -> str:
        return "the total variation" + (f" of {listed(titles)}" if any(titles) else "")

    if above := [title for title, each in parts.items() if each.tv_lower > most]:
        return Verdict(1, f"ALARM: {subject(above)} is proved to be above {most:g}.")
    if unsure := [title for title, each in parts.items() if each.tv_upper > most]:
        doubt = f"{subject(unsure)} may be on either side of {most:g}"
        return Verdict(NO_VERDICT, f"No verdict: {doubt}. More draws would narrow its interval.")
    if isinstance(result, TablesResult) and result.passed_over:
        doubt = f"{subject([*result.passed_over])} was not measured"
        return Verdict(
            NO_VERDICT, f"No verdict: {doubt}. Name the columns that matter by --column."
        )
    return Verdict(0, f"The same within {most:g}: the total variation is proved to be no larger.")
