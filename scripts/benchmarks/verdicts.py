"""Write results/verdicts.md: how often a default test has no verdict, and p beside χ²'s."""

import logging
import math
import time
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import stats

import jaxbound as jb
from scripts.benchmarks._timing import Floats, machine, write_report

PROBLEMS, LARGE_PROBLEMS, DELTA = 200, 60, 0.05
MOST_K, MOST_N, LARGE_MEAN, FAR = 1e5, 1e9, 1000, 1e-9


class Outcome(NamedTuple):
    samples: int
    k: int
    n: int
    least_mean: float
    p_value: float
    chi_squared_p: float
    status: str
    seconds: float


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def pmf(rng: np.random.Generator, k: int) -> Floats:
    shapes = [np.ones(k), np.arange(1.0, k + 1) ** -rng.uniform(0.3, 1.5), rng.gamma(2, size=k)]
    w = shapes[rng.integers(len(shapes))]
    return w / w.sum()


def changed(rng: np.random.Generator, w: Floats, n: float) -> Floats:
    """Leave half of the pmfs alone, and move the others' χ² up by as many as 12 deviations."""
    shift = rng.integers(2) * rng.uniform(0, 12) * math.sqrt(2 * w.size)
    v = w * np.exp(min(math.sqrt(shift / n), 3) * rng.standard_normal(w.size))
    return v / v.sum()


def outcome(rng: np.random.Generator, samples: int, w: Floats, n: int) -> Outcome:
    counts = rng.multinomial(n, changed(rng, w, n / samples))
    start = time.perf_counter()
    found: jb.results.FitResult | jb.results.CompareResult
    if samples == 1:
        found = jb.goodness_of_fit(counts, w, DELTA)
    else:
        found = jb.compare(counts, rng.multinomial(n, w), DELTA)
    seconds, chi_squared_p = (
        time.perf_counter() - start,
        stats.chi2.sf(2 * found.statistic, w.size - 1),
    )
    p_value, status = float(found.p_value), str(found.status)
    return Outcome(samples, w.size, n, n * w.min(), p_value, chi_squared_p, status, seconds)


def outcomes(seed: int, count: int, least_mean: float) -> Iterator[Outcome]:
    for problem in range(count):
        rng, fewest = np.random.default_rng([seed, problem]), math.inf
        while fewest > MOST_N:
            w = pmf(rng, round(log_uniform(rng, 2, MOST_K)))
            fewest = max(20, least_mean / w.min())
        yield outcome(rng, 1 + problem % 2, w, math.ceil(log_uniform(rng, fewest, MOST_N)))


def verdict_row(samples: int, found: list[Outcome]) -> str:
    statuses = [sum(each.status == name for each in found) for name in ("ok", "wide", "undecided")]
    seconds = [each.seconds for each in found]
    alarms = sum(each.p_value <= DELTA for each in found)
    counts = " | ".join(map(str, (samples, len(found), alarms, *statuses)))
    return f"| {counts} | {np.median(seconds):.1f} s | {max(seconds):.0f} s |"


def ratio_row(samples: int, found: list[Outcome]) -> str:
    ratios = [each.p_value / each.chi_squared_p for each in found if each.chi_squared_p >= FAR]
    beyond = [each.p_value for each in found if each.chi_squared_p < FAR]
    near = f"{len(ratios)} | {np.median(ratios):.2f} | {max(ratios):.1f}"
    return f"| {samples} | {near} | {len(beyond)} | {max(beyond):.1g} |"


def main() -> None:
    logging.getLogger("jaxbound").setLevel(logging.ERROR)
    every = [*outcomes(0, PROBLEMS, 0)]
    large = [each for each in every if each.least_mean > LARGE_MEAN]
    large += outcomes(1, LARGE_PROBLEMS, LARGE_MEAN)
    lines = [
        "# Verdicts",
        "",
        f"Written by `scripts/benchmarks/verdicts.py` {machine()}.",
        "",
        f"The default test at δ = {DELTA}, on {PROBLEMS} seeded problems. k from 2 to {MOST_K:g} "
        f"and N from 20 to {MOST_N:g} are log-uniform, and the weights are equal, Zipf's or "
        "random. Half have a change, of up to 12 deviations of χ². The target is at most 4 "
        "problems with no verdict.",
        "",
        "| samples | problems | alarms | `ok` | `wide` | no verdict | median time | longest |",
        "|---" * 8 + "|",
        *(verdict_row(m, [each for each in every if each.samples == m]) for m in (1, 2)),
        "",
        "## Beside χ²",
        "",
        f"Those whose means are all above {LARGE_MEAN:,}, with {LARGE_PROBLEMS} more of that kind. "
        f"The targets are a p within 100 times χ²'s down to {FAR:g}, and below 1e-7 beyond.",
        "",
        "| samples | problems | median ratio | largest | problems beyond | their largest p |",
        "|---" * 6 + "|",
        *(ratio_row(m, [each for each in large if each.samples == m]) for m in (1, 2)),
    ]
    write_report("verdicts", lines)


if __name__ == "__main__":
    main()
