"""Write results/p-values-PLATFORM.md: batches of tests, each beside its peer in one run.

A number as the argument scales the batches, as 0.1 does for a trial, which is only printed.
"""

import functools
import importlib.util
import logging.handlers
import sys
import tracemalloc
from collections.abc import Callable
from typing import Any

import jax
import numpy as np
from scipy import special, stats

import jaxbound as jb
from scripts.benchmarks._timing import machine, medians, simulated, write_report

SIMULATED, DRAWS = 100_000, 1000


def tables(rows: int, k: int) -> Any:
    """Draw tables that each have their own pmf and arms. A tenth of them have a change."""
    rng = np.random.default_rng(0)
    w, sizes = rng.dirichlet([4] * k, rows), rng.integers(3 * DRAWS // 10, 7 * DRAWS // 10, rows)
    v = w * np.exp(rng.normal(0, 0.2, w.shape) * (rng.random((rows, 1)) < 0.1))
    v /= v.sum(axis=1, keepdims=True)
    return rng.multinomial(sizes, w), rng.multinomial(DRAWS - sizes, v)


def samples(rows: int, k: int) -> Any:
    rng = np.random.default_rng(0)
    w = rng.dirichlet([2] * k, rows)
    return rng.multinomial((10 ** rng.uniform(2, 4, rows)).astype(int), w), w


def simulated_p(counts: Any, w: Any) -> float:
    n, w = sum(counts), np.array(w)
    return float(np.mean(simulated(w, n, SIMULATED) >= special.kl_div(counts, n * w).sum()))


def by_scipy(a: Any, b: Any) -> float:
    return float(stats.fisher_exact([a, b]).pvalue)


def with_share_searched(call: Callable[[], Any]) -> tuple[Any, float]:
    """Also return the part of the rows that the quick methods left to the search for one law."""
    log, heard = logging.getLogger("jaxbound"), logging.handlers.BufferingHandler(sys.maxsize)
    log.addHandler(heard)
    found = call()
    log.removeHandler(heard)
    notes = (each.getMessage() for each in heard.buffer if each.levelno == logging.DEBUG)
    searched = sum(int(note.split()[0]) for note in notes if "go to the search" in note)
    return found, searched / np.size(found.p_value)


def speed_row(
    title: str,
    test: Callable[..., Any],
    sides: Any,
    name: str,
    peer: Callable[..., float],
    few: int,
) -> str:
    """The peer takes the first few rows, one at a time."""
    rows, ours = len(sides[0]), functools.partial(test, *sides)
    listed = [side[:few].tolist() for side in sides]

    def theirs() -> list[float]:
        return [*map(peer, *listed)]

    found, searched = with_share_searched(ours)
    seconds, peer_seconds = np.divide(medians([ours, theirs], rounds=3), [rows, min(few, rows)])
    width, is_ok = np.median(1 - found.p_lower / found.p_value), np.mean(found.status == "ok")
    ratios = np.divide(theirs(), found.p_value[:few])[found.p_value[:few] > 0.01]
    return (
        f"| {title} | {rows:,} | {1 / seconds:,.0f} | {name} | {1 / peer_seconds:,.0f} "
        f"| {peer_seconds / seconds:,.1f} | {searched:.2%} | {is_ok:.2%} | {width:.1g} "
        f"| {np.median(ratios):.4f} |"
    )


def single_row() -> str:
    sides = tables(200, 2)
    fisher = functools.partial(jb.compare, statistic="probability")
    ours, theirs = medians([lambda: [*map(fisher, *sides)], lambda: [*map(by_scipy, *sides)]], 5)
    return (
        f"One 2 × 2 table alone, with its interval, takes {ours / theirs:.2f} times SciPy's time."
    )


def memory_row(rows: int) -> str:
    sides = tables(rows, 2)
    tracemalloc.start()
    found = jb.compare(*sides)
    held, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    # The inputs are held as floats, with a δ and a place for each row.
    inputs = 8 * (2 * sides[0].size + 2 * found.p_value.size)
    return (
        f"| {rows:,} | {inputs / 1e6:.0f} | {held / 1e6:.0f} | {(peak - held - inputs) / 1e6:.0f} |"
    )


def main(scale: float = 1.0) -> None:
    log = logging.getLogger("jaxbound")
    log.setLevel(logging.DEBUG)
    log.addHandler(logging.NullHandler())
    some, many = int(10_000 * scale), int(1_000_000 * scale)
    fit = functools.partial(jb.goodness_of_fit, progress=False)
    fisher = functools.partial(jb.compare, statistic="probability", progress=False)
    simulation = f"simulating {SIMULATED:,} samples"
    work: list[tuple[Any, ...]] = [
        (
            "One sample, k = 10, N from 100 to 1e4",
            fit,
            samples(some, 10),
            simulation,
            simulated_p,
            20,
        ),
        ("2 × 2, N = 1000", fisher, tables(many, 2), "SciPy's `fisher_exact`", by_scipy, 1000),
    ]
    if importlib.util.find_spec("exact_tests"):
        # This peer is under the GPL, so nothing else calls it, and nothing installs it.
        exact = importlib.import_module("exact_tests").fisher_exact
        peer = "`exact-tests`", lambda a, b: exact([a, b])
        work.append(("2 × 2, N = 1000", fisher, tables(many, 2), *peer, 100_000))
        work.append(("2 × 5, N = 1000", fisher, tables(some, 5), *peer, 300))
    lines = [
        "# Batches of p-values",
        "",
        f"Measured warm {machine()}. Every row has its own law.",
        "",
        "| Work | Rows | Rows a second | Peer | Its rows a second | Times as fast "
        "| Left to the search | Status ok | Median width | The peer's p over `p_value` |",
        "|---" * 10 + "|",
        *(speed_row(*each) for each in work),
        "",
        single_row(),
        "",
        "| 2 × 2 tables | Inputs, MB | Results, MB | The most memory beyond them, MB |",
        "|---" * 4 + "|",
        *map(memory_row, (many // 4, 2 * many)),
    ]
    if scale == 1:
        write_report(f"p-values-{jax.default_backend()}", lines)
    else:
        print("\n".join(lines))


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
