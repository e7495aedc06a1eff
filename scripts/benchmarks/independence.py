"""Write results/independence-PLATFORM.md: tables beside their rivals, and the chain's power."""

import csv
import functools
import importlib
import importlib.util
import logging
import math
from collections.abc import Iterator
from typing import Any

import jax
import numpy as np
from scipy import special, stats

import jaxbound as jb
from scripts.benchmarks._timing import ROOT, machine, medians, peak_gigabytes, write_report

RESAMPLES, PERMUTATIONS, DELTA = 9999, 10_000, 0.05
SEEDED = [(3, 3, 2000), (4, 6, 500), (5, 5, 50), (7, 7, 56), (10, 10, 10**6), (30, 30, 10**5)]
# Rows, columns, draws, and how many tables.
POWER = [(8, 8, 96, 200), (10, 10, 100, 300), (20, 20, 200, 100), (10, 10, 10**6, 100)]


def dependent(rng: np.random.Generator, r: int, c: int, n: int, deviations: float) -> Any:
    """Draw rows of one size, whose pmfs add about so many deviations to χ²."""
    degrees = (r - 1) * (c - 1)
    gaps = rng.normal(size=(r, c))
    gaps -= gaps.mean(axis=0)
    gaps -= gaps.mean(axis=1, keepdims=True)
    w = np.exp(gaps * math.sqrt(deviations * math.sqrt(2 * degrees) / n / np.mean(gaps**2)))
    return rng.multinomial(n // r, w / w.sum(axis=1, keepdims=True))


def tables() -> Iterator[tuple[str, Any]]:
    with (ROOT / "tests" / "fisher_tables.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            table = np.array([line.split() for line in row["table"].split(";")], int)
            yield f"{float(row['fisher']):.3g}" if row["fisher"] else "fails", table
    for r, c, n in SEEDED:
        yield "", dependent(np.random.default_rng(0), r, c, n, deviations=2)


def simulated_p(table: Any) -> float:
    method = stats.MonteCarloMethod(n_resamples=RESAMPLES, rng=np.random.default_rng(0))
    return float(stats.fisher_exact(table, method=method).pvalue)


def exact_tests_call(table: Any) -> Any:
    """That peer is under the GPL, so nothing installs it. It takes 3 × 3, and two short rows."""
    applies = table.shape == (3, 3) or (len(table) == 2 and table.shape[1] <= 5)
    if not applies or not importlib.util.find_spec("exact_tests"):
        return None
    return functools.partial(importlib.import_module("exact_tests").fisher_exact, table.tolist())


def table_row(by_r: str, table: Any) -> str:
    ours = functools.partial(jb.independence, table, 1e-9, "probability")
    found = ours()
    rivals = [functools.partial(simulated_p, table) if table.sum() < 10**5 else None]
    rivals.append(exact_tests_call(table))
    seconds, *theirs = medians([ours, *filter(None, rivals)], rounds=1)
    ratios = [f"{seconds / theirs.pop(0):.2g}" if rival else "" for rival in rivals]
    return (
        f"| {table.shape[0]} × {table.shape[1]} | {table.sum():,} | {by_r} | {found.p_value:.3g} "
        f"| {1 - found.p_lower / found.p_value:.1%} | {found.method} | {seconds:.2f} s "
        f"| {f'{simulated_p(table):.2g}' if rivals[0] else ''} | {' | '.join(ratios)} |"
    )


def strata_rows() -> Iterator[str]:
    rng = np.random.default_rng(0)
    cases = {
        "2 × 2, of 5 + 5": rng.multinomial(5, [[0.52, 0.48], [0.48, 0.52]], (1000, 2)),
        "2 × 2, about 20 a cell": rng.poisson(20, (1000, 2, 2)),
        "2 × 5, about 6 a cell": rng.poisson(6, (1000, 2, 5)),
        "3 × 3, about 6 a cell": rng.poisson(6, (1000, 3, 3)),
    }
    for name, strata in cases.items():
        for statistic in ("kl", "trend")[: 1 + (strata.shape[1] == 2)]:
            call = functools.partial(jb.independence, strata, 1e-9, statistic)
            found, (seconds,) = call(), medians([call], rounds=1)
            width = 1 - found.p_lower / found.p_value
            yield f"| {name} | {statistic} | {found.p_value:.3g} | {width:.1%} | {seconds:.2f} s |"


def g_test_p(table: Any, rng: np.random.Generator) -> float:
    drawn = stats.random_table(table.sum(axis=1), table.sum(axis=0), seed=rng).rvs(PERMUTATIONS)
    values = special.xlogy(drawn, drawn).sum(axis=(1, 2))
    return float(np.mean(values >= special.xlogy(table, table).sum() - 1e-7))


def power_row(r: int, c: int, n: int, count: int) -> str:
    rng = np.random.default_rng(1)
    alarms: list[list[object]] = []
    while len(alarms) < count:
        table = dependent(rng, r, c, n, deviations=2)
        found = jb.independence(table, DELTA, tolerance=0.2)
        if found.method == "chain":
            alarms.append([g_test_p(table, rng) <= DELTA, found.alarm])
    exact, chain = np.array(alarms, float).T
    error = np.std(exact - chain) / math.sqrt(count)
    return (
        f"| {r} × {c} | {n:,} | {count} | {exact.mean():.3f} | {chain.mean():.3f} "
        f"| {exact.mean() - chain.mean():.3f} ± {error:.3f} |"
    )


def largest_tables() -> None:
    for _, table in tables():
        if table.size >= 24 and table.sum() >= 200:
            jb.independence(table, 1e-9, "probability")


def main() -> None:
    logging.disable(logging.WARNING)
    memory = peak_gigabytes(largest_tables)
    lines = [
        "# Tables of any shape",
        "",
        f"Written by `scripts/benchmarks/independence.py` {machine()}.",
        "",
        "## Fisher's test",
        "",
        'Warm calls of `jb.independence` with `statistic="probability"`. The tables with an entry '
        "for R are those of `tests/fisher_tables.csv`, where R 4.5.3's `fisher.test` had a "
        "workspace of 2e8 and 15 s. The others are seeded. The targets are about 5 s for each of "
        "the first, 0.5 s for 3 × 3 at N = 2,000, and 10 s for 10 × 10. The width is "
        f"1 − p_lower/p_value. SciPy's `fisher_exact` draws {RESAMPLES:,} tables, so it proves "
        "nothing, and gives no p below 1e-4. `exact-tests` is timed if it is installed.",
        "",
        "| shape | N | R's p | p_value | width | method | time | SciPy's p | time over SciPy's "
        "| time over `exact-tests`' |",
        "|---" * 10 + "|",
        *(table_row(*each) for each in tables()),
        "",
        f"A new process that tests the largest of them peaks at {memory:.2f} GB. The "
        "target is 2 GB.",
        "",
        "## A thousand strata",
        "",
        "The target is 10 s.",
        "",
        "| strata | statistic | p_value | width | time |",
        "|---" * 5 + "|",
        *strata_rows(),
        "",
        "## The chain's power",
        "",
        f"The share of seeded tables with an alarm at δ = {DELTA}. Their rows have one size, and "
        "their pmfs add about two deviations to χ². The G test given both margins is simulated "
        f"for each table, from {PERMUTATIONS:,} others. The loss has its standard error. Its "
        "target is 0.03 where every total is about 10 or more. With 10 draws in a row, the "
        "columns' totals vary about 10, and many are below it.",
        "",
        "| shape | N | tables | the G test | the chain | loss |",
        "|---" * 6 + "|",
        *(power_row(*case) for case in POWER),
    ]
    write_report(f"independence-{jax.devices()[0].platform}", lines)


if __name__ == "__main__":
    main()
