"""Check the default device, and write results/device-NAME.md, named after it.

It checks validity against stored values and agreement with the CPU, times `cover` and `sharp`
beside simulation on the same device, and profiles them. It needs no network and no python-flint,
and takes a few minutes. The exit status is 1 if a check fails.
"""

import argparse
import collections
import functools
import re
import sys
import tempfile
import time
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

TRUTHS = Path(__file__).parent / "benchmarks" / "stored_truths.csv"
METHODS = ("cover", "sharp")
DELTA, SAMPLES, LEAST_SECONDS = 0.01, 100_000, 2.0
# The cover's descent turns a last digit into parts in 1000, or more at a few draws.
MOST_MEDIAN_DIFFERENCE, MOST_DIFFERENCE, MOST_SHARP_RATIO = 1e-3, 0.1, 1.05
H100_TARGETS = {"cover": 100_000, "sharp": 50_000}


def store_truths() -> None:
    """Bracket problems that reach every route and every length of FFT, on the CPU."""
    pmfs = ["uniform:2", "999,1", "5,3,2", "uniform:4", "geometric:6:0.3", "benford", "uniform:10"]
    pmfs += ["zipf:10:2", "dirichlet:10:1:0.2[0]", ",".join(["1e6", *"1" * 9])]
    draws = [10, 100, 1000, 10**4, 10**5, 10**6, 10**9, 10**12]
    cpu = jax.local_devices(backend="cpu")
    with jax.default_device(cpu[0]):
        rows = jb.sweep(pmfs, draws, [0.1, 2e-3, 3e-9], "radius", normalize=True, devices=cpu)
    rows[["pmf", "n", "delta", "lower", "xi"]].to_csv(TRUTHS, index=False)


def checks() -> tuple[list[str], bool]:
    truths = pd.read_csv(TRUTHS)
    problems, cpu = truths[["pmf", "n", "delta"]], jax.local_devices(backend="cpu")[:1]
    judged = (truths.n * truths.xi >= 0.01) & (truths.lower >= 0.99 * truths.xi)
    lines, passed = [], True
    for method in METHODS:
        solve = functools.partial(jb.sweep, problems, method=method, normalize=True, progress=False)
        here, there = solve().xi, solve(devices=cpu).xi
        invalid, ratios = int(np.sum(~(here >= truths.lower))), (here / truths.xi)[judged]
        differences = np.abs(here / there - 1)[judged]
        passed &= invalid == 0 and (method != "sharp" or ratios.max() <= MOST_SHARP_RATIO)
        passed &= differences.median() <= MOST_MEDIAN_DIFFERENCE
        passed &= differences.max() <= MOST_DIFFERENCE
        lines.append(
            f"| `{method}` | {len(truths)} | {invalid} | {ratios.median():.4f} | {ratios.max():.4f}"
            f" | {differences.median():.1e} | {differences.max():.1e} |"
        )
    return lines, bool(passed)


def timed_sweep(method: str, rows: int, seed: int) -> float:
    """Return the seconds that fresh problems take, with their file."""
    w, n = sweep_problems(rows, seed=seed)
    with tempfile.TemporaryDirectory() as out:
        began = time.perf_counter()
        jb.store_sweep(w, out=out, n=n, delta=DELTA, method=method, paired=True, progress=False)
        return time.perf_counter() - began


def rate(method: str) -> tuple[float, int]:
    """Return rows a second, and how many rows take a while."""
    rows = 1024
    timed_sweep(method, rows, 0)
    while (seconds := timed_sweep(method, rows, 1)) < LEAST_SECONDS:
        rows *= 4 if seconds < LEAST_SECONDS / 3 else 2
    return rows / min(seconds, timed_sweep(method, rows, 2)), rows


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


def profile(method: str, rows: int) -> list[str]:
    """List the operations of XLA that take the most time, with those of one name as one."""
    with tempfile.TemporaryDirectory() as folder:
        with jax.profiler.trace(folder):
            timed_sweep(method, rows, 3)
        trace = jax.profiler.ProfileData.from_file(str(next(Path(folder).rglob("*.xplane.pb"))))
    planes = [plane for plane in trace.planes if plane.name.startswith("/device")] or trace.planes
    spent: collections.Counter[str] = collections.Counter()
    for event in (event for plane in planes for line in plane.lines for event in line.events):
        stats: dict[str, Any] = dict(event.stats)
        if "hlo_op" in stats and not event.name.startswith(("while", "call", "cond")):
            spent[re.sub(r"([._]\d+)+$|<.*", "", event.name)[:60]] += event.duration_ns
    shares = ", ".join(f"`{name}` {ns / spent.total():.0%}" for name, ns in spent.most_common(6))
    return [f"| `{method}` | {spent.total() / rows / 1000:.3g} | {shares} |"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=RESULTS, help="in place of results/")
    parser.add_argument("--store-truths", action="store_true", help=f"write {TRUTHS.name} again")
    args, began, device = parser.parse_args(), time.perf_counter(), jax.devices()[0]
    if args.store_truths:
        store_truths()
    checked, passed = checks()
    rates = {method: rate(method) for method in METHODS}
    simulating = simulation_rate(4 if device.platform == "cpu" else 128)
    profiles = [line for name, (_, rows) in rates.items() for line in profile(name, rows // 4)]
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
        "are relative to the same sweep on the CPU. Both count only where N·ξ ≥ 0.01.",
        "",
        "| method | problems | invalid | median ratio | greatest | median difference | greatest |",
        "|---|---|---|---|---|---|---|",
        *checked,
        "",
        "## Rows a second",
        "",
        f"Warm calls of `jb.store_sweep` with results.csv included, at k = 10 and δ = {DELTA}, on "
        "fresh Dirichlet(1) pmfs with N from 100 to 1e6. The simulation draws "
        f"{SAMPLES:,} samples a row with `jax.random.multinomial` on the same device, in float32.",
        "",
        "| method | rows a second | ratio to simulation | target on an H100 |",
        "|---|---|---|---|",
        *(
            f"| `{name}` | {each:,.0f} | {each / simulating:,.0f} | {H100_TARGETS[name]:,} |"
            for name, (each, _) in rates.items()
        ),
        f"| simulation | {simulating:,.1f} | 1 | |",
        "",
        "## Profile",
        "",
        "| method | µs a row in XLA's operations, summed over threads | the largest |",
        "|---|---|---|",
        *profiles,
    ]
    name = re.sub(r"\W+", "-", device.device_kind.lower()).strip("-")
    write_report(f"device-{name}", lines, args.out)
    return int(not passed)


if __name__ == "__main__":
    sys.exit(main())
