"""What the audit finds, and its tables."""

from typing import Any

import numpy as np

from scripts.benchmarks._timing import Floats

# The error of the oracle's own probabilities.
ORACLE_ERROR = 1e-10

Findings = dict[str, list[tuple[bool, float]]]
"""For each method and problem: whether it is violated, and its ratio to the truth or NaN."""


def judged(
    wrong: Any, values: Any, truths: Floats, least: float = 1e-15
) -> list[tuple[bool, float]]:
    ratios = values / np.where(truths > least, truths, np.nan)
    return list(zip(wrong.tolist(), ratios.tolist(), strict=True))


def table(parts: list[Findings]) -> tuple[list[str], int]:
    """Return the lines of a table, and the number of violations."""
    lines = [
        "| method | problems | violations | least ratio | 5% | median | 95% | greatest |",
        "|---|---|---|---|---|---|---|---|",
    ]
    total = 0
    for name in parts[0]:
        wrong, ratios = np.array([each for part in parts for each in part[name]]).T
        finite = ratios[np.isfinite(ratios)]
        spread: Any = np.quantile(finite, [0, 0.05, 0.5, 0.95, 1]) if finite.size else []
        cells = [f"{ratio:.4g}" for ratio in spread] or [""] * 5
        lines.append(f"| {name} | {wrong.size:,} | {wrong.sum():.0f} | {' | '.join(cells)} |")
        total += int(wrong.sum())
    return lines, total
