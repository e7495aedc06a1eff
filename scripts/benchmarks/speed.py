"""Write results/speed-PLATFORM.md: time and memory of the bracket and the cover.

It needs Linux or macOS, and runs unchanged on a GPU.
"""

import functools
import importlib.util
import logging.handlers
import time

import jax
import numpy as np

import jaxbound as jb
from scripts.benchmarks._cases import Case, read_cases
from scripts.benchmarks._timing import (
    Floats,
    machine,
    medians,
    peak_gigabytes,
    simulate,
    write_report,
)

DELTA = 0.01
SAMPLES, MOST_COUNTS = 10**6, 3 * 10**7


def zipf(k: int) -> Floats:
    return 1 / np.arange(1.0, k + 1)


def cover(k: int, n: float, delta: float = DELTA) -> object:
    return jb.tune(zipf(k), n, delta, stages="cover", normalize=True)


def radius(k: int, n: float, delta: float = DELTA) -> object:
    return jb.radius(zipf(k), n, delta, normalize=True)


def radius_row(case: Case) -> str:
    _, w, n, delta = case
    samples = min(SAMPLES, MOST_COUNTS // w.size)
    bracket = functools.partial(jb.radius, w, n, delta, normalize=True)
    proved, simulated = medians([bracket, lambda: simulate(w, n, delta, samples)], rounds=5)
    simulated *= SAMPLES / samples
    mark, found = "*" * (samples < SAMPLES), bracket()
    return (
        f"| {case.cells} | {found.method} | {found.width:.2%} | {proved * 1e3:.3g} ms "
        f"| {simulated:.3g} s{mark} | {simulated / proved:.0f} |"
    )


def changing_rows() -> list[str]:
    """Count the compilations in a run of new problems, from a cold start."""
    rng, rows, done = np.random.default_rng(0), [], 0
    log = logging.handlers.BufferingHandler(10**6)
    logger = logging.getLogger("jax")
    logger.handlers, logger.propagate = [log], False
    for calls in (10, 90, 100):
        start = time.perf_counter()
        with jax.log_compiles():
            for k in rng.integers(8, 50, calls):
                jb.radius(rng.dirichlet(np.ones(k)), int(10 ** rng.uniform(2, 4)), DELTA)
        mean = (time.perf_counter() - start) / calls
        compiled = sum(record.getMessage().startswith("Compiling") for record in log.buffer)
        rows.append(f"| {done + 1} to {done + calls} | {compiled} | {mean * 1e3:.0f} ms |")
        done += calls
        log.flush()
    return rows


def memory_rows() -> list[str]:
    return [
        f"| {call.__name__} | {delta:g} "
        f"| {peak_gigabytes(functools.partial(call, 5000, 20_000, delta)):.2f} GB |"
        for call in (radius, cover)
        for delta in (DELTA, 1e-9)
    ]


def cover_rows() -> list[str]:
    small, huge = medians([lambda: cover(10, 1e3), lambda: cover(10, 1e12)], rounds=300)
    (simulated,) = medians([lambda: simulate(zipf(10), 1000, DELTA, 100_000)], rounds=10)
    rows = [
        ("cover, k = 10, N = 1e3 | ", 10, small),
        ("cover, k = 10, N = 1e12 | ", 10, huge),
    ]
    for k, delta in ((100, DELTA), (1000, DELTA), (5000, DELTA), (5000, 1e-9)):
        (seconds,) = medians([functools.partial(cover, k, 4 * k, delta)], rounds=5)
        target = "5 s" if k == 5000 else ""
        rows.append((f"cover, k = {k}, N = {4 * k}, δ = {delta:g} | {target}", k, seconds))
    rows.append(("NumPy's 100,000 samples, k = 10, N = 1e3 | ", 10, simulated))
    return [
        f"| {row} | {time * 1e3:.4g} ms | {time / small:.3g} | {time / small * 10 / k:.2f} |"
        for row, k, time in rows
    ]


def verify_rows() -> list[str]:
    cases = [(10, n, DELTA) for n in (1e3, 1e6, 1e15)] + [(10, 1e15, 1e-100)]
    cases += [(k, 1e6 * k, DELTA) for k in (100, 1000)]
    tuned = [jb.tune(zipf(k), n, d, stages="cover", normalize=True) for k, n, d in cases]
    checks = [functools.partial(jb.verify, result.certificate) for result in tuned]
    times = medians([*checks], rounds=3)
    return [
        f"| {k} | {n:g} | {delta:g} | {seconds:.2f} s | {seconds / k / (times[2] / 10):.2f} |"
        for (k, n, delta), seconds in zip(cases, times, strict=True)
    ]


def main() -> None:
    cases = read_cases(__doc__)
    # Child processes go first: on a GPU this one takes most of the memory once it computes.
    memory = memory_rows()
    changing = changing_rows()
    lines = [
        "# Speed",
        "",
        f"Written by `scripts/benchmarks/speed.py` {machine()}. "
        "Times are medians of wall time. The targets are for 2 cores.",
        "",
        "## The bracket against simulation",
        "",
        f"A warm `jb.radius(w, n, delta)`, and the quantile of {SAMPLES:,} samples in NumPy. A "
        f"time with a star is scaled up from {MOST_COUNTS:,} counts. The targets are a ratio above "
        "1 on every row, 20 at k = 10 and N = 1000, and 5 s at k = 5000. `--also PMF N DELTA` adds "
        "a row, such as those for count tables that the project does not ship.",
        "",
        "| pmf | N | δ | method | width | `radius` | simulation | ratio |",
        "|---|---|---|---|---|---|---|---|",
        *map(radius_row, cases),
        "",
        "## The bracket on changing problems",
        "",
        "Each call has a new Dirichlet pmf, with k from 8 to 49 and N from 100 to 10,000.",
        "",
        "| calls | compilations | mean time |",
        "|---|---|---|",
        *changing,
        "",
        "## The cover, warm",
        "",
        '`jb.tune(w, n, delta, stages="cover")` for a Zipf pmf, from checking the input to the '
        f"hardened result. δ = {DELTA} unless given. The ratios are to the first row. Up to 128 "
        "symbols, one row runs code that is compiled to start soon, and is slower for it.",
        "",
        "| call | target | time | ratio | ratio for each symbol |",
        "|---|---|---|---|---|",
        *cover_rows(),
        "",
        "## Verifying a certificate",
        "",
        "`jb.verify` for a Zipf pmf. The targets are 1 s at k = 10 for any N, and a time linear in "
        "k. The ratios are to the third row.",
        "",
        "| k | N | δ | time | ratio for each symbol |",
        "|---|---|---|---|---|",
        *(verify_rows() if importlib.util.find_spec("flint") else []),
        "",
        "## Peak memory of the process",
        "",
        "For a Zipf pmf with k = 5000 and N = 20,000. The target is 2 GB.",
        "",
        "| call | δ | resident |",
        "|---|---|---|",
        *memory,
    ]
    write_report(f"speed-{jax.devices()[0].platform}", lines)


if __name__ == "__main__":
    main()
