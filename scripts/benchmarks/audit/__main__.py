"""Write results/audit.md: every question against enumeration, and radii against simulation too.

It exits with status 1 if any bound is violated.
"""

import argparse
import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from scripts.benchmarks._timing import RESULTS, machine, write_report
from scripts.benchmarks.audit import divergences, kernels
from scripts.benchmarks.audit.findings import ORACLE_ERROR, table
from scripts.benchmarks.audit.questions import LOOKS, answered
from scripts.benchmarks.audit.radii import (
    FORCED_EFFORT,
    IMPROBABLE,
    LARGE,
    LARGE_DELTAS,
    PROBLEMS_PER_SEED,
    SIMULATED_COUNTS,
    enumerated,
    sampled,
)

QUESTIONS_PER_SEED = 3


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--problems", type=int, default=2000, help="how many to enumerate")
    parser.add_argument("--out", type=Path, default=RESULTS, help="in place of results/")
    args = parser.parse_args()
    seeds = range(-(-args.problems // PROBLEMS_PER_SEED))
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
        exact, wrong = table(list(pool.map(enumerated, seeds)))
        large, also_wrong = table(list(pool.map(sampled, LARGE)))
        asked, wrongly_asked = table(
            list(pool.map(answered, range(QUESTIONS_PER_SEED * len(seeds))))
        )
        others, others_wrong = table(list(pool.map(divergences.enumerated_divergences, seeds[::2])))
        huge, huge_wrong = table(list(pool.map(divergences.sampled_divergences, divergences.HUGE)))
        parts = [
            *pool.map(kernels.swept, kernels.STATISTICS),
            *pool.map(kernels.batched, kernels.TESTS),
        ]
        inverted, inverted_wrong = table(
            [{name: each for part in parts for name, each in part.items()}]
        )
    violations = wrong + also_wrong + wrongly_asked + others_wrong + huge_wrong + inverted_wrong
    huge_cases = ", ".join(f"{pmf} at N = {n:g}" for pmf, n in divergences.HUGE)
    cases = ", ".join(f"{pmf} at N = {n:g}" for pmf, n in LARGE)
    lines = [
        "# Audit",
        "",
        f"Written by `scripts/benchmarks/audit` {machine()}. **Violations: {violations}.**",
        "",
        "## Radii and tails, against enumeration",
        "",
        "Seeded problems with 2 to 5 symbols, some equal, rare or impossible, N from 1 to 3000, "
        "and δ from 1e-120 to 1. A radius is violated if its exact tail is above δ, and a lower "
        "bound if it is above the truth. `tail` is judged at a threshold near the truth, to the "
        f"oracle's own error of {ORACLE_ERROR:g}. Ratios are to the truth, or for `tail` to the "
        "exact tail, where that is not 0 and the bound is finite. The huge ones come from nearly "
        "certain outcomes, whose truth is nearly 0. Forced `fourier` and `coupling` run with an "
        f"effort of {FORCED_EFFORT}, and where they decline, a uniform bound stands in. A "
        "batch, a sweep, a row alone and a caller's `jit` each have their own compiler options. "
        "In float32, the problem is the one that float32 holds, and δ is at least 1e-37.",
        "",
        *exact,
        "",
        "## Radii, against simulation",
        "",
        f"{cases}; each at δ = {', '.join(map(str, LARGE_DELTAS))}, through `jb.sweep`, with "
        f"{SIMULATED_COUNTS:.0e}/k samples. A bound is violated if the samples beyond it would "
        f"have a chance below {IMPROBABLE:g}, were it valid. Ratios are to the samples' quantile, "
        "which is itself off by up to about 0.3%.",
        "",
        *large,
        "",
        "## The other divergences, against enumeration",
        "",
        f"Some of the same problems, with N cut to {divergences.MOST_DRAWS}. The oracle computes "
        "each divergence from its definition, in 80 digits. An infinite truth has no ratio.",
        "",
        *others,
        "",
        "## The other divergences, against simulation",
        "",
        f"{huge_cases}; each at δ = {', '.join(map(str, divergences.HUGE_DELTAS))}, through "
        f"`jb.radius`, with {divergences.SAMPLES:,} samples. The samples' quantile is off by up to "
        "about 1%.",
        "",
        *huge,
        "",
        "## The Fourier kernels, against enumeration",
        "",
        "Sweeps of seven symbols with N up to 16, and batches of tests of four with N up to 50, at "
        "a tolerance of 0.25. Some weights are equal or very rare.",
        "",
        *inverted,
        "",
        "## The other questions, against enumeration",
        "",
        "Seeded problems with 2 to 4 symbols of whole weights, some equal, rare or impossible, and "
        "δ from 0.001 to 0.9. Every outcome is listed. For a bound on a p-value, a power, a "
        "region or a mean, the ratio is to the exact value. A row marked *risk* is violated if "
        "the exact chance of a miss or a false alarm is above δ, and its ratio is that chance "
        f"over δ. Repeated looks are followed for {LOOKS} draws.",
        "",
        *asked,
    ]
    write_report("audit", lines, args.out)
    return int(violations > 0)


if __name__ == "__main__":
    sys.exit(main())
