"""Write results/intervals-PLATFORM.md: the width and time of the intervals for an unknown pmf."""

import functools
import math

import jax
import numpy as np
from scipy import special, stats

import jaxbound as jb
from scripts.benchmarks._timing import Floats, machine, medians, write_report

DELTA, SAMPLES = 0.05, 5
ENTROPIES = [(10, 1000), (10, 10**5), (100, 10**4), (1000, 10**5)]
TIMED = [(10, 1000), (1000, 1000), (1000, 10**5), (1000, 10**9), (10**4, 10**6)]
DRAWS_A_ROW = [2000, 8000]


def zipf_counts(k: int, n: int, samples: int | None = None) -> Floats:
    w = 1 / np.arange(1, k + 1)
    return np.random.default_rng(0).multinomial(n, w / w.sum(), samples).astype(float)


def random_channel(inputs: int, outputs: int) -> Floats:
    return np.random.default_rng(0).dirichlet(np.ones(outputs), inputs)


def channels() -> dict[str, Floats]:
    return {
        "symmetric, 0.1": np.array([[0.9, 0.1], [0.1, 0.9]]),
        "erasure, 0.3": np.array([[0.7, 0.3, 0], [0, 0.3, 0.7]]),
        "erasure, 0.05": np.array([[0.95, 0.05, 0], [0, 0.05, 0.95]]),
        **{f"random {k} × {k}": random_channel(k, k) for k in (2, 4, 16)},
    }


def weissman_width(k: int, n: int) -> float:
    """Weissman's L1 radius, through Audenaert's bound on the change in entropy."""
    tv = math.sqrt((math.log(2**k - 2) - math.log(DELTA)) / (2 * n))
    return 2 * (tv * math.log(k - 1) + special.entr([tv, 1 - tv]).sum())


def entropy_row(k: int, n: int) -> str:
    counts = zipf_counts(k, n, SAMPLES)
    found = jb.entropy_interval(counts, DELTA)
    squares = np.sum(special.xlogy(np.sqrt(counts / n), counts / n) ** 2, axis=1)
    normal = 2 * stats.norm.isf(DELTA / 2) * np.sqrt((squares - found.estimate**2) / n)
    widths = np.mean(found.upper - found.lower), weissman_width(k, n), normal.mean()
    return f"| {k} | {n:g} | " + " | ".join(f"{width:.3g}" for width in widths) + " |"


def first_order_width(w: Floats, inputs: Floats, n: int) -> float:
    """The width of the information over the joint ball at the whole of δ, as N grows."""
    density = np.log(np.where(w > 0, w, 1) / (inputs @ w))
    variances = np.sum(w * density**2, axis=1) - np.sum(w * density, axis=1) ** 2
    t = jb.joint_radius(w.shape[1], [n] * len(w), DELTA).t
    return 2 * math.sqrt(2 * t * np.sum(inputs**2 * variances) / n)


def channel_row(name: str, w: Floats, n: int) -> str:
    tables = np.random.default_rng(0).multinomial(n, w, (SAMPLES, len(w)))
    uniform = best = np.full(len(w), 1 / len(w))
    for _ in range(5000):
        best = best * np.exp(special.rel_entr(w, best @ w).sum(axis=1))
        best /= best.sum()
    cells = []
    for found, inputs in [
        (jb.information_interval(tables, DELTA, uniform), uniform),
        (jb.information_interval(tables, DELTA), uniform),
        (jb.capacity_interval(tables, DELTA), best),
    ]:
        width = np.mean(found.upper - found.lower)
        cells.append(f"{width:.3g} ({width / first_order_width(w, inputs, n):.2f})")
    return f"| {name} | {n} | " + " | ".join(cells) + " |"


def time_row(k: int, n: int) -> str:
    counts, q, side = zipf_counts(k, n), np.ones(k), math.ceil(math.sqrt(k))
    table = np.random.default_rng(0).multinomial(n // side, random_channel(side, side))
    calls = [
        functools.partial(jb.entropy_interval, counts, DELTA),
        functools.partial(jb.divergence_interval, counts, q, DELTA),
        functools.partial(jb.divergence_interval, counts, q, DELTA, "tv"),
        functools.partial(jb.information_interval, table, DELTA, np.ones(side)),
        functools.partial(jb.information_interval, table, DELTA),
        functools.partial(jb.capacity_interval, table, DELTA),
    ]
    seconds = medians([*calls], rounds=3)
    return f"| {k} | {n:g} | " + " | ".join(f"{each:.2f} s" for each in seconds) + " |"


def report_lines() -> list[str]:
    """Return the report's tables in Markdown, each under its heading and its method."""
    return [
        "## The width of entropy",
        "",
        f"In nats, for zipf:k at δ = {DELTA}: the mean over {SAMPLES} seeded samples. *Weissman* "
        "is that L1 radius through Audenaert's continuity bound, and is not cut to the range. "
        "*Normal* is the plug-in estimate's normal interval, which proves nothing.",
        "",
        "| k | N | `entropy_interval` | Weissman | normal |",
        "|---" * 5 + "|",
        *(entropy_row(k, n) for k, n in ENTROPIES),
        "",
        "## The widths of information and capacity",
        "",
        "Likewise. *Channel* has uniform `inputs`, and *pairs* takes the same table without them. "
        "In brackets is the width over 2·√(2t·Σ p_x²·V_x/N_x), the ball's first-order width. Here "
        "t is `joint_radius` at the whole of δ, p is the uniform or the best inputs, and V_x is "
        "the variance of row x's information density. Random rows are Dirichlet(1).",
        "",
        "| w | draws a row | channel | pairs | capacity |",
        "|---" * 5 + "|",
        *(channel_row(name, w, n) for name, w in channels().items() for n in DRAWS_A_ROW),
        "",
        "## The time of an interval",
        "",
        "Warm calls on one sample of zipf:k against a uniform q, or on a random square table of "
        "about k cells. The target at k = 1000 is 1 s.",
        "",
        "| k | N | entropy | kl | tv | channel | pairs | capacity |",
        "|---" * 8 + "|",
        *(time_row(k, n) for k, n in TIMED),
    ]


def main() -> None:
    written = f"Written by `scripts/benchmarks/intervals.py` {machine()}."
    lines = ["# Intervals for an unknown pmf", "", written, "", *report_lines()]
    write_report(f"intervals-{jax.devices()[0].platform}", lines)


if __name__ == "__main__":
    main()
