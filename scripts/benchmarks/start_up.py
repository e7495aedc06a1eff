"""Write results/start-up-PLATFORM.md: how long a new process takes to its first answer.

It needs git, and the package index that pip uses, for the row of the fresh clone.
"""

import functools
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import jax

import jaxbound as jb
from scripts.benchmarks._cases import Case, read_cases
from scripts.benchmarks._timing import ROOT, machine, medians, write_report

ROUNDS, NAMED_CASES = 5, 4
TUNE = ("-m", "jaxbound", "tune")
IN_JAX = "import jax, jaxbound as jb; print(jax.jit(jax.{})(jax.numpy.ones(10) / 10, 1000, 0.01))"


def python(*arguments: str, cache: str | None = None, cwd: str | None = None) -> str:
    """Return what a new process prints, with this cache or with an empty one."""
    with tempfile.TemporaryDirectory() as empty:
        environment = {name: value for name, value in os.environ.items() if "JAX" not in name}
        environment["XDG_CACHE_HOME"] = cache or empty
        line = [sys.executable, *arguments]
        return subprocess.check_output(line, env=environment, cwd=cwd, encoding="utf-8")


def first_answers() -> tuple[list[str], float]:
    """Return the rows, and the seconds of the imports."""
    with tempfile.TemporaryDirectory() as cache:
        cold = functools.partial(functools.partial, python)
        warm = functools.partial(cold, cache=cache)
        python(*TUNE, "uniform:10", cache=cache)
        programs = set(Path(cache).rglob("*.program"))
        others = ["zipf:10", "uniform:10 -n 50000 --delta 0.05", "uniform:7", "zipf:13"]
        for other in others:
            python(*TUNE, *other.split(), cache=cache)
        compiled = len(set(Path(cache).rglob("*.program")) - programs)
        in_python = "import jaxbound as jb; jb.tune([1] * 10, 1000, 0.01)"
        proved, estimated = map(
            IN_JAX.format, ("value_and_grad(jb.sharp_xi)", "grad(jb.smooth_xi)")
        )
        rows = {"`jaxbound tune uniform:10` | empty | 10 (5)": cold(*TUNE, "uniform:10")}
        for line in ["uniform:10", *others]:
            rows[f"`jaxbound tune {line}` | kept | 3.5 (2)"] = warm(*TUNE, *line.split())
        rows |= {
            "`jb.tune` | empty | ": cold("-c", in_python),
            "`jb.tune` | kept | ": warm("-c", in_python),
            "`jit(value_and_grad(jb.sharp_xi))` | empty | 20": cold("-c", proved),
            "`jit(grad(jb.smooth_xi))` | empty | 6": cold("-c", estimated),
            "`jaxbound --help` | | ": cold("-m", "jaxbound", "--help"),
            "`import jax, optax` | | ": cold("-c", "import jax, optax"),
        }
        times = medians(list(rows.values()), ROUNDS)
    lines = [
        f"| {row} | {seconds:.2f} s | {seconds / times[-1]:.1f} |"
        for row, seconds in zip(rows, times, strict=True)
    ]
    lines += ["", f"The four other problems added {compiled} programs to the cache."]
    return lines, times[-1]


def timed(*arguments: str, **options: str) -> tuple[str, float]:
    began = time.perf_counter()
    return python(*arguments, **options), time.perf_counter() - began


def headline_row(case: Case, unit: float) -> str:
    problem = "-n", str(case.n), "--delta", str(case.delta)
    truth = jb.radius(case.w, case.n, case.delta, normalize=True).lower
    with tempfile.TemporaryDirectory() as out:
        printed, tuning = timed(*TUNE, case.pmf, *problem, "--json")
        _, sweeping = timed("-m", "jaxbound", "sweep", "--pmf", case.pmf, *problem, "--out", out)
        (swept,) = jb.io.load_sweep(out).xi
    tuned = json.loads(printed)["xi"]
    return (
        f"| {case.cells} | {case.w.size} | {tuned / truth:.3f} | {tuning / unit:.1f} "
        f"| {swept / truth:.3f} | {sweeping / unit:.1f} |"
    )


def from_a_fresh_clone(unit: float) -> str:
    with tempfile.TemporaryDirectory() as clone:
        subprocess.run(["git", "clone", "--quiet", ROOT, clone], check=True)
        printed, seconds = timed("scripts/bootstrap.py", "jaxbound", "tune", "--json", cwd=clone)
    found = json.loads(printed)
    return (
        f"`python3 scripts/bootstrap.py jaxbound tune` took {seconds / unit:.0f} times the imports "
        "in a fresh clone, with its installing. Its headline was at most "
        f"{found['xi'] / found['bracket']['lower']:.3f} times the truth."
    )


def main() -> None:
    cases = read_cases(__doc__, NAMED_CASES)
    starts, unit = first_answers()
    headlines = [headline_row(case, unit) for case in cases]
    lines = [
        "# Start-up",
        "",
        f"Written by `scripts/benchmarks/start_up.py` {machine()}. Every time is that of a whole "
        "new process, with JAX's default float32. Ratios of time are to `import jax, optax`.",
        "",
        "## The first answer",
        "",
        f"Medians of {ROUNDS} runs. Unless a row says otherwise, k = 10, N = 1000 and δ = 0.01.",
        "",
        "| process | cache | target (goal) | time | ratio |",
        "|---|---|---|---|---|",
        *starts,
        "",
        "## Headlines",
        "",
        "`jaxbound tune` and `jaxbound sweep`, each run once with its defaults and an empty cache. "
        "Ratios of ξ are to the lower end of `radius`, so none is too small. Their target is 1.05.",
        "",
        "| pmf | N | δ | k | `tune`'s ξ | its time | `sweep`'s ξ | its time |",
        "|---" * 8 + "|",
        *headlines,
        "",
        from_a_fresh_clone(unit),
    ]
    write_report(f"start-up-{jax.devices()[0].platform}", lines)


if __name__ == "__main__":
    main()
