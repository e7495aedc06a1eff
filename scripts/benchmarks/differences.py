"""Write results/differences-cpu.md: the widths of `difference_intervals`, and what a test gains."""

import functools
import itertools
from typing import Any

import numpy as np
from scipy import stats

import jaxbound as jb
from scripts.benchmarks._timing import machine, medians, write_report
from scripts.benchmarks.p_values import tables
from tests.oracles.quantities import newcombe_width

DELTA, BATCH = 0.05, 50_000
RATINGS, SHARES = np.arange(1, 6), np.array([[1, 1, 2, 3, 3], [1, 1, 1, 3, 4]]) / 10


def width(found: Any) -> Any:
    return found.upper - found.lower


def share_row(least: int) -> str:
    corners = [*itertools.product([1, 1.5, 3, 30, 1e4], repeat=4)]
    others = np.exp(np.random.default_rng(0).exponential(1.0, (1375, 4)).clip(0, 9))
    a, b = np.split(np.round(least * np.r_[corners, others]), 2, axis=1)
    once, always = (
        width(jb.difference_intervals(a, b, DELTA, anytime=anytime))[:, 0]
        / newcombe_width(a, b, DELTA)
        for anytime in (False, True)
    )
    ratios = once.min(), np.median(once), once.max(), np.median(always)
    return f"| {least:,} | {' | '.join(f'{ratio:.3f}' for ratio in ratios)} |"


def mean_row(n: int) -> str:
    counts = np.round(n * SHARES)
    variance = np.sum(SHARES @ RATINGS**2 - (SHARES @ RATINGS) ** 2) / n
    apart = functools.partial(jb.mean_interval, counts, RATINGS, DELTA / 2)
    widths = [
        width(jb.difference_intervals(counts[0], counts[1], DELTA, RATINGS)),
        min(width(apart(method=method)).sum() for method in ("ball", "fan", "halfspace")),
        width(jb.difference_intervals(counts[0], counts[1], DELTA, RATINGS, anytime=True)),
        width(apart(anytime=True)).sum(),
    ]
    normal = 2 * stats.norm.isf(DELTA / 2) * np.sqrt(variance)
    return f"| {n:,} | {' | '.join(f'{each / normal:.2f}' for each in widths)} |"


def size_row(k: int) -> str:
    a, b = (np.r_[x, [(10_000 - x) // (k - 1)] * (k - 1)] for x in (100, 200))
    found, alone = (jb.compare(rows, b, DELTA, samples=False) for rows in (a, [a] * 1001))
    ends = (found.tv_lower, found.tv_upper), (alone.tv_lower[0], alone.tv_upper[0])
    return f"| {k} | {' | '.join(f'{lower:.4f} to {upper:.4f}' for lower, upper in ends)} |"


def times() -> str:
    test = functools.partial(jb.compare, *tables(BATCH, 2), progress=False)
    calls = [test, functools.partial(test, min_tv=0.01), functools.partial(test, max_tv=0.1)]
    plain, least, most = medians([*calls], rounds=1)
    return (
        f"On {BATCH:,} tables of 2 × 2 with N = 1000, `compare` takes {least / plain:.1f} times as "
        f"long with `min_tv=0.01`. With `max_tv=0.1`, near most rows' upper ends, it takes "
        f"{most / plain:.0f} times as long."
    )


def main() -> None:
    lines = [
        "# Differences",
        "",
        f"Written by `scripts/benchmarks/differences.py` {machine()}, at δ = {DELTA}.",
        "",
        "## Two symbols",
        "",
        "The width over that of Newcombe's score interval, which is not proved. Each row has 2,000 "
        "tables, whose cells are from 1 to 10,000 times the least.",
        "",
        "| Least count in a cell | Least | Median | Most | Median with `anytime` |",
        "|---" * 5 + "|",
        *map(share_row, (5, 20, 100, 500, 100_000)),
        "",
        "## A mean",
        "",
        "Ratings from 1 to 5. Each width is over that of the normal approximation, which is not "
        "proved. Two separate intervals take δ/2 each, and the best method of `mean_interval`.",
        "",
        "| Draws in each sample | `difference_intervals` | Two intervals | With `anytime` "
        "| Two intervals with `anytime` |",
        "|---" * 5 + "|",
        *(mean_row(10**power) for power in (1, 2, 3, 4, 6)),
        "",
        "## The size of a change",
        "",
        "One symbol goes from 1% to 2% of 10,000 draws, and the others share the rest equally.",
        "",
        "| k | The total variation by `compare` | In a long batch, by all sets at once |",
        "|---" * 3 + "|",
        *map(size_row, (2, 3, 10, 50)),
        "",
        times(),
    ]
    write_report("differences-cpu", lines)


if __name__ == "__main__":
    main()
