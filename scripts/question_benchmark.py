"""Write results/questions-PLATFORM.md: the time and width of p-values, alone and in batches."""

import functools
import logging
import time

import jax
import numpy as np
from poisson_limit import Floats
from timing import machine, medians, simulate, write_report

import jaxbound as jb

CASES = [
    ("9,3,3,1", 556),
    ("benford", 1000),
    ("benford:2", 265),
    ("uniform:100", 1000),
    ("zipf:100", 10**4),
    ("zipf:30", 10**5),
    ("zipf:100", 10**6),
    ("zipf:100", 10**9),
]
SAMPLES, ALONE, MOST_DRIFT = 10_000, 6, 300
SIMULATED = 100_000


def samples(w: Floats, n: int, drift: float) -> Floats:
    """Draw from pmfs whose N·KL from w is spread, mostly low, from 0 to about `drift`."""
    rng = np.random.default_rng(0)
    size = np.sqrt(2 * drift / n * rng.random((SAMPLES, 1)) ** 4)
    moved = w * np.exp(size * rng.normal(size=(SAMPLES, w.size)))
    return rng.multinomial(n, moved / moved.sum(axis=1, keepdims=True)).astype(float)


def row(name: str, n: int, drift: float) -> str:
    w = np.array([*jb.io.load_pmf(name).values()])
    counts = samples(w, n, drift)
    test = functools.partial(jb.goodness_of_fit, w=w)
    found = test(counts)
    some = np.argsort(found.kl)[np.linspace(0, SAMPLES - 1, ALONE).astype(int)]
    calls = [functools.partial(test, counts[place]) for place in some]
    *alone, simulated = medians([*calls, lambda: simulate(w, n, 0.05, SIMULATED)], rounds=1)
    start = time.perf_counter()
    test(counts)
    batch = time.perf_counter() - start
    widths = (1 - found.p_lower / found.p_value)[found.p_value > 1e-9]
    return (
        f"| {name} | {n:g} | {'yes' if drift else 'no'} | {max(alone):.2f} s "
        f"| {max(alone) / simulated:.2f} | {batch:.1f} s | {SAMPLES * np.mean(alone) / batch:.0f} "
        f"| {np.median(widths):.1%} | {np.mean(found.status != 'ok'):.1%} "
        f"| {found.alarm.mean():.1%} |"
    )


def main() -> None:
    logging.disable(logging.WARNING)
    lines = [
        "# P-values",
        "",
        f"Written by `scripts/question_benchmark.py` {machine()}.",
        "",
        f"Warm calls of `jb.goodness_of_fit` at δ = 0.05, on {SAMPLES:,} seeded samples. With "
        f"drift, their pmfs move from w by an N·KL of up to about {MOST_DRIFT}. *Alone* is the "
        f"slowest of {ALONE} samples that span the range of KL, and its target is 1 s. It is also "
        f"given over the time of {SIMULATED:,} simulated samples. The batch's target is 10 s, and "
        "its gain is over testing each sample alone. The width is the median of "
        "1 − p_lower/p_value where p > 1e-9. *Not ok* rows are `wide` or `undecided`.",
        "",
        "| pmf | N | drift | alone | over simulation | batch | gain | width | not ok | alarms |",
        "|---" * 10 + "|",
        *(row(name, n, drift) for name, n in CASES for drift in (0, MOST_DRIFT)),
    ]
    write_report(f"questions-{jax.devices()[0].platform}", lines)


if __name__ == "__main__":
    main()
