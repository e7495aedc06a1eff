"""What a report says of the ladder, for the commands and for the assertions."""

import numpy as np

from jaxbound._core.numerics import Counts, Floats
from jaxbound._testing.results import CompareResult, FitResult


def seen_and_expected(result: FitResult | CompareResult) -> tuple[Counts, Floats, str]:
    """Also name the sample. Of two, it is the second, and their pooled counts stand for the pmf."""
    if isinstance(result, FitResult):
        return result.observed, result.expected, "the counts"
    share = int(result.n_b) / max(int(result.n_a + result.n_b), 1)
    return result.b, (result.a + result.b) * share, "B"


def about_the_ladder(result: FitResult | CompareResult) -> list[str]:
    """Name the rung that decided, and after an alarm say where the mass went."""
    if not result.rung:
        return []
    lines = [f"The test is the ladder, of several poolings. Its best rung: {result.rung}"]
    if not result.alarm:
        return lines
    seen, expected, side = seen_and_expected(result)
    order = np.argsort(expected, kind="stable")[np.count_nonzero(expected == 0) :]
    counts, means = seen[order], expected[order]
    if result.rung == "collisions" and isinstance(result, CompareResult):
        repeats = result.a + result.b > 1
        alone = np.sum(repeats & ((result.a == 0) | (result.b == 0)))
        return [
            *lines,
            f"Of {repeats.sum():,} symbols that repeat, {alone:,} are in one sample only.",
        ]
    if result.rung == "collisions":
        most = int(np.max(counts[means < 1], initial=0))
        repeated = f"{np.sum(counts[means < 1] > 1):,} rare symbols repeat"
        return [*lines, f"In {side}, {repeated}, up to {most:,} times."]
    # The cut between two weights at which the rarer symbols are furthest from their mean.
    got, due = np.cumsum(counts), np.cumsum(means)
    cuts = np.flatnonzero(np.diff(means))
    if not cuts.size:
        return lines
    at = cuts[np.argmax((got - due)[cuts] ** 2 / (due * (due[-1] - due) + 1)[cuts])]
    rarest = f"the {at + 1:,} rarest symbols have a count of {got[at]:,}"
    return [*lines, f"In {side}, {rarest}, and expect {due[at]:,.1f}."]
