"""Write results/sweep-PLATFORM.md: certified rows a second, against two rivals, and peak memory.

It needs Linux or macOS, and runs unchanged on a GPU. On 2 cores it takes about 9 minutes.
"""

import argparse
import importlib.util
import json
import os
import subprocess
import sys
import tempfile
import time
from typing import Any, NamedTuple

import jax
import numpy as np

import jaxbound as jb
from scripts.benchmarks._cases import sweep_problems
from scripts.benchmarks._one_by_one import Rival
from scripts.benchmarks._timing import Floats, gigabytes, machine, medians, simulate, write_report
from tests.oracles.poisson_limit import poisson_limit

DELTA, SAMPLES = 0.01, 100_000
OTHER_METHODS = ("cells", "guo_richardson", "radius")
LEAST_SECONDS, ROWS_JUDGED, ROWS_FOR_RIVALS = 3.0, 3000, 40
# A shorter sweep takes its rows one at a time, through other programs.
FEWEST_IN_BATCHES = 35


def sweep(w: Floats, n: Floats, method: str = "cover", **options: Any) -> tuple[Floats, float]:
    began = time.perf_counter()
    rows = jb.sweep(w, n, DELTA, method, paired=True, progress=False, **options)
    return rows["xi"].to_numpy(), time.perf_counter() - began


class Speed(NamedTuple):
    rate: float
    compiling: float
    worst: float
    """The largest ratio to the Poisson limit."""

    def cells(self, unit: "Speed") -> str:
        rate, ratio = f"{self.rate:,.{int(self.rate < 100)}f}", self.rate / unit.rate
        return f"{rate} | {ratio:.3g} | {self.compiling:.1f} s | {self.worst:.4f}"


def speed(k: int = 10, n: float | None = None, judged: int = 200, **options: Any) -> Speed:
    """Time a warm sweep, with enough rows to run for a while. Keep the faster of two runs."""
    jax.clear_caches()
    rows = FEWEST_IN_BATCHES
    cold, seconds = (sweep(*sweep_problems(rows, k, n), **options)[1] for _ in range(2))
    compiling = max(cold - seconds, 0.0)
    while seconds < LEAST_SECONDS or rows < judged * 10 // k:
        rows *= 8 if seconds < LEAST_SECONDS / 8 else 2
        seconds = sweep(*sweep_problems(rows, k, n), **options)[1]
    w, draws = sweep_problems(rows, k, n)
    xi, again = sweep(w, draws, **options)
    seconds = min(seconds, again)
    some = zip(w[: max(judged * 10 // k, 1)], draws, xi, strict=False)
    worst = max(n * xi / poisson_limit(w, n, DELTA) for w, n, xi in some)
    return Speed(rows / seconds, compiling, worst)


def rival_rows(ours: Speed) -> list[str]:
    w, n = sweep_problems(ROWS_FOR_RIVALS)
    with jax.enable_x64(True):
        rival = Rival(10)
        targets = zip(w, n, sweep(w, n)[0], strict=True)
        runs = [rival.seconds(p, draws, DELTA, xi) for p, draws, xi in targets]
    seconds, reached = np.mean(runs, axis=0)
    (simulated,) = medians(
        [lambda: [simulate(p, int(draws), DELTA, SAMPLES) for p, draws in zip(w, n, strict=True)]],
        rounds=3,
    )
    simulation = f"(b) NumPy's {SAMPLES:,} samples, which prove nothing"
    rates = {
        f"`cover` | (a) L-BFGS-B, as tight in {reached:.0%} of the rows | ": (ours, 1 / seconds),
        f"`cover` | {simulation} | 100": (ours, len(w) / simulated),
    }
    return [f"| {name} | {r:.3g} | {its.rate / r:.0f} |" for name, (its, r) in rates.items()]


def fresh_compilations(method: str) -> int:
    """Count the programs that are compiled for new pmfs, after a short sweep."""
    events: list[str] = []

    def listen(event: str, duration_secs: float, **details: Any) -> None:
        events.append(event)

    sweep(*sweep_problems(FEWEST_IN_BATCHES), method=method)
    jax.monitoring.register_event_duration_secs_listener(listen)
    sweep(*sweep_problems(ROWS_JUDGED, seed=1), method=method)
    jax.monitoring.unregister_event_duration_listener(listen)
    return sum(event.endswith("backend_compile_duration") for event in events)


def command(rows: int, method: str, format: str, cache: str) -> tuple[float, float, float]:
    """Return the wall time of a whole `jaxbound sweep`, its own rate, and its peak memory."""
    with tempfile.TemporaryDirectory() as out:
        line = [sys.executable, "-m", "jaxbound", "sweep", "--pmf", f"dirichlet:10:{rows // 5}"]
        line += ["-n", "100:1e6:5", "--delta", str(DELTA), "--method", method, "--format", format]
        environment = os.environ | {"JAX_COMPILATION_CACHE_DIR": cache}
        began = time.perf_counter()
        with subprocess.Popen(
            [*line, "--out", out, "--json"], env=environment, stdout=subprocess.PIPE
        ) as child:
            usage = os.wait4(child.pid, 0)[2]
            seconds, summary = time.perf_counter() - began, json.loads(child.communicate()[0])
    if summary["statuses"] != {"ok": rows}:
        raise RuntimeError(f"not every row is ok: {summary}")
    return seconds, summary["rows_per_second"], gigabytes(usage)


def growth_rows(most: int) -> list[str]:
    sizes = [(rows, method, "csv") for method in ("cover", "sharp") for rows in (most // 10, most)]
    formats = ("csv", "parquet") if importlib.util.find_spec("pyarrow") else ("csv",)
    sizes += [(20 * most, "sanov", format) for format in formats]
    with tempfile.TemporaryDirectory() as cache:
        for method in ("cover", "sharp"):
            command(FEWEST_IN_BATCHES, method, "csv", cache)
        runs = [command(*size, cache) for size in sizes]
    lines = []
    for place, (rows, method, format) in enumerate(sizes):
        (seconds, rate, memory), (last_seconds, _, last_memory) = runs[place], runs[place - 1]
        ratios = f"{seconds / last_seconds:.2f} | {memory / last_memory:.2f}"
        lines.append(
            f"| {method} | {format} | {rows:,} | {seconds:.1f} s | {rows / seconds:,.0f} "
            f"| {rate:,.0f} | {memory:.2f} GB | {ratios if place in (1, 3) else ' | '} |"
        )
    return lines


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10**5, help="a multiple of 50, for the longest")
    # Child processes go first: on a GPU this one takes most of the memory once it computes.
    growth = growth_rows(parser.parse_args().rows)
    os.environ["JAX_COMPILATION_CACHE_DIR"] = ""
    ours = speed(judged=ROWS_JUDGED)
    compiled, rivals = fresh_compilations("sharp"), rival_rows(ours)
    device = jax.devices()[0]
    batches = (1, 4, 16, 64, 256, 1024) if device.platform == "cpu" else (16, 256, 4096, 32768)
    changes: dict[str, dict[str, Any]] = {
        "search in float32": {"precision": "float32", "judged": ROWS_JUDGED},
        **{f"{steps} steps": {"steps": steps} for steps in (0, 8, 50)},
        **{f"batches of {rows}": {"batch_rows": rows} for rows in batches},
        **{f"k = {k}": {"k": k} for k in (3, 30, 100, 1000)},
        **{f"N = {n:g}": {"n": n} for n in (1e2, 1e4, 1e6, 1e12)},
        **{f"`{name}`": {"method": name, "judged": 50} for name in OTHER_METHODS},
    }
    varied = [f"| {name} | {speed(**change).cells(ours)} |" for name, change in changes.items()]
    if peak := (device.memory_stats() or {}).get("peak_bytes_in_use"):
        varied += ["", f"The device's memory peaked at {peak / 1e9:.2f} GB."]
    lines = [
        "# Sweeps",
        "",
        f"Written by `scripts/benchmarks/sweep.py` {machine()}. Unless a row says otherwise, the "
        f"method is `cover`, k = 10, δ = {DELTA}, and each problem has its own Dirichlet(1) pmf "
        "and its own N, spread evenly in the logarithm from 100 to 1e6.",
        "",
        "## Rows a second",
        "",
        f"The faster of two warm calls of `jb.sweep`, of {LEAST_SECONDS:g} s or so, from the input "
        "to the hardened rows. Compiling is the first call's extra time, with no cache on disk, "
        "and is 0 where an earlier row's program serves. The last "
        f"column is the largest ratio to the Poisson limit, among {ROWS_JUDGED:,} rows for "
        "`none` and float32, 50 for the last three and 2000/k for the rest. The cover's target is "
        "1.02.",
        "",
        "| change | rows a second | ratio | compiling | ξ/limit |",
        "|---|---|---|---|---|",
        f"| none | {ours.cells(ours)} |",
        *varied,
        "",
        f"After a sweep of {FEWEST_IN_BATCHES} rows, `sharp` compiled {compiled} programs for "
        f"{ROWS_JUDGED:,} new pmfs and N.",
        "",
        "## Rivals",
        "",
        f"Each takes the first {ROWS_FOR_RIVALS} problems in turn, in one Python thread. (a) has "
        "the same objective and start, a compiled gradient and one hardening. It is timed to the "
        "iteration that first proves the sweep's ξ, or else comes nearest, which an untimed run "
        "has found.",
        "",
        "| method | rival | target | rows a second | the sweep's ratio |",
        "|---|---|---|---|---|",
        *rivals,
        "",
        "## The whole command",
        "",
        "`jaxbound sweep --pmf dirichlet:10:COUNT -n 100:1e6:5`, with a warm compilation cache, "
        "from start-up to the finished file of results. The rate after start-up is the one that it "
        "prints, which includes that file. The ratios are to the line above, and their targets are "
        "11 and 1. `sanov` costs little, so its lines are about the most that this host can feed a "
        "device and store.",
        "",
        "| method | format | rows | time | rows a second | after start-up | peak resident "
        "| time ratio | memory ratio |",
        "|---|---|---|---|---|---|---|---|---|",
        *growth,
    ]
    write_report(f"sweep-{device.platform}", lines)


if __name__ == "__main__":
    main()
