"""Write results/questions-PLATFORM.md: the time and width of p-values, and the time of regions."""

import functools
import logging
import time
from typing import Any

import jax
import numpy as np

import jaxbound as jb
from scripts.benchmarks._timing import Floats, machine, medians, simulate, write_report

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
REGIONS = ("redundant", "active", "equalities", "repeated", "box", "nested", "empty")
REGION_SYMBOLS, FEW, MANY = (10, 100, 1000, 5000), 100, 1000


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


def region(kind: str, k: int, m: int) -> tuple[Floats, Floats, Floats]:
    """Return w, a and b. All but an empty region hold a second pmf, v."""
    rng = np.random.default_rng(0)
    (w, v), a = rng.dirichlet(np.full(k, 3), 2), rng.normal(size=(m, k))
    slack: Any = 0.0
    if kind == "redundant":
        slack = 0.3 * rng.random(m) / np.sqrt(k)
    elif kind == "active":
        # v is then the nearest pmf, and every constraint binds there.
        v = w * np.exp(rng.random(m) @ a / np.sqrt(m))
    elif kind == "equalities":
        a[m // 2 :] = -a[: m // 2]
    elif kind == "repeated":
        a = a[rng.integers(10, size=m)] * rng.random((m, 1))
    elif kind == "box":
        a = (np.arange(k) == rng.integers(k, size=(m, 1))) * rng.choice([-1.0, 1.0], (m, 1))
        slack = 0.1 * rng.random(m) / k
    elif kind == "nested":
        a = (np.arange(k) < np.linspace(1, k - 1, m)[:, None]).astype(float)
        v = np.diff(np.cumsum(w) ** 0.7, prepend=0)
    else:
        a[-1], slack = -a[:-1].mean(axis=0), slack - 0.01
    return w, a, a @ v / v.sum() - slack


def region_cell(kind: str, k: int) -> str:
    problems = [region(kind, k, m) for m in (FEW, MANY)]
    calls = [functools.partial(jb.region_bound, w, 1000, a, b) for w, a, b in problems]
    few, many = medians([*calls], rounds=3)
    statuses = {str(call().status) for call in calls} - {"empty" if kind == "empty" else "ok"}
    return ", ".join([f"{many / few:.1f} ({1000 * many:.0f} ms)", *statuses])


def region_lines() -> list[str]:
    return [
        "## Regions",
        "",
        f"The time of `jb.region_bound` with {MANY} constraints over its time with {FEW}, and the "
        f"former in brackets. Linear growth is {MANY // FEW}. Each is the median of 3 warm calls, "
        "made in turn. The rows of `a` are Gaussian, but for *box*, which bounds single symbols, "
        "and *nested*, which bounds cumulative sums. In *active* every constraint binds, and "
        "*repeated* has multiples of 10 rows. A status is named if it is not the one expected.",
        "",
        "| constraints | " + " | ".join(f"k = {k}" for k in REGION_SYMBOLS) + " |",
        "|---" * (1 + len(REGION_SYMBOLS)) + "|",
        *(
            f"| {kind} | " + " | ".join(region_cell(kind, k) for k in REGION_SYMBOLS) + " |"
            for kind in REGIONS
        ),
    ]


def main() -> None:
    logging.disable(logging.WARNING)
    lines = [
        "# P-values and regions",
        "",
        f"Written by `scripts/benchmarks/questions.py` {machine()}.",
        "",
        "## P-values",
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
        "",
        *region_lines(),
    ]
    write_report(f"questions-{jax.devices()[0].platform}", lines)


if __name__ == "__main__":
    main()
