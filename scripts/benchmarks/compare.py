"""Write results/compare-PLATFORM.md: two samples beside SciPy's simulation, and power."""

import csv
import functools
import logging
import math
from collections.abc import Iterator
from typing import Any

import jax
import numpy as np
from scipy import stats

import jaxbound as jb
from scripts.benchmarks._timing import ROOT, Floats, machine, medians, peak_gigabytes, write_report
from tests.oracles.exact_tests import STATISTICS

HARD = ROOT / "tests" / "two_sample_hard.csv"
LARGE = [("uniform:1000", 10**6), ("zipf:1000", 10**6), ("zipf:10", 10**6), ("zipf:10", 10**12)]
POWER = [("1,1", 0.2), ("9,3,3,1", 0.1), ("benford", 0.05), ("zipf:100", 0.3)]
RESAMPLES, SIMULATED = 9999, 20_000


def pmf_of(name: str) -> Floats:
    w = np.array([*jb.io.load_pmf(name).values()])
    return w / w.sum()


def moved(w: Floats, size: float) -> Floats:
    v = w * np.exp(size * np.resize([1, -1], w.size))
    return v / v.sum()


def drifting(name: str, n: int) -> Any:
    """Draw two samples whose drift adds about three deviations to their χ²."""
    w, rng = pmf_of(name), np.random.default_rng(0)
    size = math.sqrt(6 * math.sqrt(2 * w.size) / n)
    return np.array([rng.multinomial(n, w), rng.multinomial(n, moved(w, size))])


def tables() -> Iterator[tuple[str, Any, tuple[str, ...]]]:
    with HARD.open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            yield "hard", np.array([row["a"].split(), row["b"].split()], int), ("probability",)
    yield "far tail", np.array([[70, 20, 9, 1], [22, 40, 25, 13]]), ("probability",)
    for name, n in LARGE:
        yield name, drifting(name, n), STATISTICS


def simulated_p(table: Any) -> float:
    method = stats.MonteCarloMethod(n_resamples=RESAMPLES, rng=np.random.default_rng(0))
    return float(stats.fisher_exact(table[:, table.any(axis=0)], method=method).pvalue)


def table_row(name: str, table: Any, statistic: str) -> str:
    ours = functools.partial(jb.compare, table[0], table[1], statistic=statistic)
    found, rival = ours(), "| | |"
    if statistic == "probability" and table.sum() < RESAMPLES * table.size:
        seconds, theirs = medians([ours, lambda: simulated_p(table)], rounds=1)
        rival = f"| {simulated_p(table):.2g} | {seconds / theirs:.2g} |"
    else:
        (seconds,) = medians([ours], rounds=1)
    return (
        f"| {name} | {table.shape[1]} | {table[0].sum():g} | {statistic} | {found.p_value:.3g} "
        f"| {1 - found.p_lower / found.p_value:.1%} | {found.method} | {seconds:.2f} s {rival}"
    )


def power_row(name: str, size: float) -> str:
    w = pmf_of(name)
    v = moved(w, size)
    search = functools.partial(jb.draws_for_power, w, v, 0.8)
    found, (seconds,) = search(), medians([search], rounds=1)
    samples = np.random.default_rng(0).multinomial(found.n, v, SIMULATED)
    return (
        f"| {name} | {size} | {found.n} | {found.lower:.4f} | {found.upper:.4f} "
        f"| {jb.goodness_of_fit(samples, w).alarm.mean():.4f} | {seconds:.1f} s |"
    )


def main() -> None:
    logging.disable(logging.WARNING)
    name, n = LARGE[1]
    memory = peak_gigabytes(functools.partial(jb.compare, *drifting(name, n)))
    lines = [
        "# Two samples, and power",
        "",
        f"Written by `scripts/benchmarks/compare.py` {machine()}.",
        "",
        "## Two samples",
        "",
        "Warm calls of `jb.compare`. The *hard* tables are at or past the limit of R's "
        "`fisher.test`, and their target is about 1 s. Those of a named pmf are seeded, with a "
        "small drift. The target at k = 1000 is a width of 5% in 5 s. The width is "
        f"1 − p_lower/p_value. SciPy's `fisher_exact` draws {RESAMPLES:,} tables, so it proves "
        "nothing, and gives no p below 1e-4. SciPy 1.17 raises an error if the draws outnumber the "
        "cells of all those tables, and gives 1 where a table's probability underflows.",
        "",
        "| table | k | N in a row | statistic | p_value | width | method | time | SciPy's p "
        "| time over SciPy's |",
        "|---" * 10 + "|",
        *(table_row(name, table, each) for name, table, some in tables() for each in some),
        "",
        f"A new process that compares the samples of {name} peaks at {memory:.2f} GB. The target "
        "is 2 GB.",
        "",
        "## Power",
        "",
        "`jb.draws_for_power` for a power of 0.8 at δ = 0.05. The alternative multiplies the "
        "weights by exp(change) and exp(−change) in turn. *Simulated* is the share of "
        f"{SIMULATED:,} seeded samples on which `jb.goodness_of_fit` alarms, and has a deviation "
        "of 0.003. Its target is to be within 0.025 of 0.8.",
        "",
        "| pmf | change | N | lower | upper | simulated | time |",
        "|---" * 7 + "|",
        *(power_row(*case) for case in POWER),
    ]
    write_report(f"compare-{jax.devices()[0].platform}", lines)


if __name__ == "__main__":
    main()
