"""Check the default device, and write results/device-NAME.md, named after it.

It checks each kernel's validity against stored values or the host's search, and its agreement with
the CPU. It then times each beside simulation on the same device, and profiles it. It needs no
network and no python-flint, and takes a few minutes. The exit status is 1 if a check fails.
"""

import argparse
import collections
import functools
import itertools
import re
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
from jax.scipy.special import xlogy

# Run by its path, this file would not find the rest of the checkout.
sys.path.append(str(Path(__file__).resolve().parent.parent))

import jaxbound as jb
from scripts.benchmarks._cases import sweep_problems
from scripts.benchmarks._timing import RESULTS, machine, medians, write_report
from scripts.benchmarks.p_values import samples, tables

TRUTHS = Path(__file__).parent / "benchmarks" / "stored_truths.csv"
DELTA, SAMPLES = 0.01, 100_000
# The cover's descent turns a last digit into parts in 1000, or more at a few draws.
MOST_MEDIAN_DIFFERENCE, MOST_DIFFERENCE, MOST_SHARP_RATIO = 1e-3, 0.1, 1.05
CPU = jax.local_devices(backend="cpu")[:1]
IS_CPU = jax.default_backend() == "cpu"
# The rows to time.
RADII, TESTS = (2048, 256) if IS_CPU else (2**18, 2**15)
SWEEPS: dict[str, dict[str, Any]] = {
    "`cover`": {"method": "cover"},
    "`sharp`": {"method": "sharp"},
    "`sharp`, `tv`": {"statistic": "tv"},
    "`sharp`, `pearson`": {"statistic": "pearson"},
}
H100_TARGETS = {"`cover`": "100,000", "`sharp`": "50,000"}
BATCHES: dict[str, tuple[Callable[..., Any], Any]] = {
    "One sample, k = 10": (jb.goodness_of_fit, samples(TESTS, 10)),
    "2 × 5 tables": (functools.partial(jb.compare, statistic="probability"), tables(TESTS, 5)),
}
ROWS_SEARCHED = 24
sweep = functools.partial(jb.sweep, normalize=True, progress=False)


def store_truths() -> None:
    """Bracket problems that reach every route and every length of FFT, on the CPU."""
    pmfs = ["uniform:2", "999,1", "5,3,2", "uniform:4", "geometric:6:0.3", "benford", "uniform:10"]
    pmfs += ["zipf:10:2", "dirichlet:10:1:0.2[0]", ",".join(["1e6", *"1" * 9])]
    draws = [10, 100, 1000, 10**4, 10**5, 10**6, 10**9, 10**12]
    risks = {"kl": [0.1, 2e-3, 3e-9], "tv": [2e-3], "pearson": [2e-3]}
    with jax.default_device(CPU[0]):
        rows = pd.concat(
            sweep(pmfs, draws, delta, "radius", statistic=name, devices=CPU)
            for name, delta in risks.items()
        )
    rows[["pmf", "n", "delta", "statistic", "lower", "xi"]].to_csv(TRUTHS, index=False)


def checked_sweep(name: str) -> tuple[str, bool]:
    truths, options = pd.read_csv(TRUTHS), SWEEPS[name]
    truths = truths[truths.statistic == options.get("statistic", "kl")].reset_index()
    problems = truths[["pmf", "n", "delta"]]
    judged = (truths.n * truths.xi >= 0.01) & (truths.lower >= 0.99 * truths.xi)
    here = sweep(problems, **options).xi
    there = sweep(problems, devices=CPU, **options).xi
    invalid, ratios = int(np.sum(~(here >= truths.lower))), (here / truths.xi)[judged]
    differences = np.abs(here / there - 1)[judged]
    passed = invalid == 0 and (name == "`cover`" or ratios.max() <= MOST_SHARP_RATIO)
    passed &= (
        differences.median() <= MOST_MEDIAN_DIFFERENCE and differences.max() <= MOST_DIFFERENCE
    )
    return (
        f"| {name} | {len(truths)} | {invalid} | {ratios.median():.4f} | {ratios.max():.4f}"
        f" | {differences.median():.1e} | {differences.max():.1e} |"
    ), bool(passed)


def checked_batch(name: str) -> tuple[str, bool]:
    test, sides = BATCHES[name]
    found = test(*sides, progress=False)
    with jax.default_device(CPU[0]):
        alone = test(*(side[:ROWS_SEARCHED] for side in sides), tolerance=0.02, progress=False)
    lower, upper = found.p_lower[:ROWS_SEARCHED], found.p_value[:ROWS_SEARCHED]
    invalid = int(np.sum(~((lower <= alone.p_value) & (alone.p_lower <= upper))))
    ratios = upper / alone.p_value
    figures = f"{invalid} | {np.median(ratios):.4f} | {ratios.max():.4f}"
    line = f"| {name} | {ROWS_SEARCHED} | {figures} | | |"
    return line, invalid == 0 and ratios.max() <= MOST_SHARP_RATIO


def stored_sweep(name: str, rows: int = RADII) -> int:
    """Solve fresh problems, and write their file."""
    w, n = sweep_problems(rows)
    with tempfile.TemporaryDirectory() as out:
        options: Any = SWEEPS[name] | {"progress": False}
        return jb.store_sweep(w, out=out, n=n, delta=DELTA, paired=True, **options).rows


def tested(name: str) -> int:
    test, sides = BATCHES[name]
    return test(*sides, progress=False).p_value.size


@jax.jit
@jax.vmap
def simulated_quantile(key: jax.Array, w: jax.Array, n: jax.Array) -> jax.Array:
    counts = jax.random.multinomial(key, n, w, shape=(SAMPLES, w.size))
    values = jnp.sum(xlogy(counts, counts / (n * w[None])), axis=1)
    return jax.lax.top_k(values, round(DELTA * SAMPLES))[0][-1]


def simulation_rate(rows: int) -> float:
    """In float32, which is the simulation's best case."""
    given = jax.random.split(jax.random.key(0), rows), *sweep_problems(rows)
    return rows / medians([lambda: simulated_quantile(*given).block_until_ready()], rounds=2)[0]


def profile(work: Callable[[], int]) -> str:
    """List the operations of XLA that take the most time, with those of one name as one."""
    with tempfile.TemporaryDirectory() as folder:
        options = jax.profiler.ProfileOptions()
        options.python_tracer_level = 0
        with jax.profiler.trace(folder, profiler_options=options):
            rows = work()
        trace = jax.profiler.ProfileData.from_file(str(next(Path(folder).rglob("*.xplane.pb"))))
    planes = [plane for plane in trace.planes if plane.name.startswith("/device")] or trace.planes
    spent: collections.Counter[str] = collections.Counter()
    for event in (event for plane in planes for line in plane.lines for event in line.events):
        stats: dict[str, Any] = dict(event.stats)
        if "hlo_op" in stats and not event.name.startswith(("while", "call", "cond")):
            spent[re.sub(r"([._]\d+)+$|<.*", "", event.name)[:60]] += event.duration_ns
    shares = ", ".join(f"`{name}` {ns / spent.total():.0%}" for name, ns in spent.most_common(4))
    return f"{spent.total() / rows / 1000:.3g} | {shares}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=RESULTS, help="in place of results/")
    parser.add_argument("--store-truths", action="store_true", help=f"write {TRUTHS.name} again")
    parser.add_argument("--checks-only", action="store_true", help="time nothing, and only print")
    args, began, device = parser.parse_args(), time.perf_counter(), jax.devices()[0]
    if args.store_truths:
        store_truths()
    # Most of the checks' time is compiling, which threads can share.
    with ThreadPoolExecutor() as pool:
        results = pool.map(checked_sweep, SWEEPS), pool.map(checked_batch, BATCHES)
        checked, verdicts = zip(*itertools.chain(*results), strict=True)
    passed = all(verdicts)
    if args.checks_only:
        print(*checked, sep="\n")
        return int(not passed)
    simulating = simulation_rate(4 if IS_CPU else 128)
    works = {name: functools.partial(stored_sweep, name) for name in SWEEPS}
    works |= {name: functools.partial(tested, name) for name in BATCHES}
    seconds = {name: medians([work], rounds=1)[0] for name, work in works.items()}
    rates = {name: (RADII if name in SWEEPS else TESTS) / each for name, each in seconds.items()}
    # A trace is slow to read, so it takes fewer rows.
    works |= {name: functools.partial(stored_sweep, name, RADII // 8) for name in SWEEPS}
    lines = [
        f"# Device: {device.device_kind}",
        "",
        f"Written by `scripts/accelerator.py` {machine()}, in {time.perf_counter() - began:.0f} s. "
        f"**The checks {'pass' if passed else 'FAIL'}.**",
        "",
        "## Validity and agreement",
        "",
        "Sweeps of the problems in `scripts/benchmarks/stored_truths.csv`, "
        "which has the brackets of `radius`. "
        "A radius below the lower end is invalid. Ratios are to the upper end, and differences "
        "are relative to the same sweep on the CPU. Both count only where N·ξ ≥ 0.01. "
        "The first rows of each batch of tests are judged by the host's search for each alone.",
        "",
        "| method | problems | invalid | median ratio | greatest | median difference | greatest |",
        "|---|---|---|---|---|---|---|",
        *checked,
        "",
        "## Rows a second",
        "",
        f"Warm calls of `jb.store_sweep` with results.csv included, at k = 10 and δ = {DELTA}, on "
        "fresh Dirichlet(1) pmfs with N from 100 to 1e6. The simulation draws "
        f"{SAMPLES:,} samples a row with `jax.random.multinomial` on the same device, in float32. "
        "The tests are those of [the benchmark of batches](p-values-cpu.md), through the public "
        f"functions. There are {RADII:,} radii, and {TESTS:,} tests.",
        "",
        "| method | rows a second | ratio to simulation | target on an H100 |",
        "|---|---|---|---|",
        *(
            f"| {name} | {each:,.0f} | {each / simulating:,.0f} | {H100_TARGETS.get(name, '')} |"
            for name, each in rates.items()
        ),
        f"| simulation | {simulating:,.1f} | 1 | |",
        "",
        "## Profile",
        "",
        "| method | µs a row in XLA's operations, summed over threads | the largest |",
        "|---|---|---|",
        *(f"| {name} | {profile(work)} |" for name, work in works.items()),
    ]
    name = re.sub(r"\W+", "-", device.device_kind.lower()).strip("-")
    write_report(f"device-{name}", lines, args.out)
    return int(not passed)


if __name__ == "__main__":
    sys.exit(main())
