"""How the benchmarks measure and report, and the simulation that they compare with."""

import multiprocessing
import os
import platform
import statistics
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import jax
import numpy as np
from numpy.typing import NDArray
from scipy import special

Floats = NDArray[np.float64]

ROOT = Path(__file__).resolve().parents[2]
RESULTS = ROOT / "results"
_COUNTS_AT_ONCE = 10**6


def simulated(w: Floats, n: int, samples: int) -> Floats:
    """Draw values of N·D with NumPy."""
    rng, p, each = np.random.default_rng(0), w / w.sum(), _COUNTS_AT_ONCE // w.size
    batches = (rng.multinomial(n, p, min(each, samples - at)) for at in range(0, samples, each))
    return np.concatenate([special.kl_div(counts, n * p).sum(axis=1) for counts in batches])


def simulate(w: Floats, n: int, delta: float, samples: int) -> object:
    """Estimate the least valid N·ξ, which proves nothing."""
    return np.quantile(simulated(w, n, samples), 1 - delta)


def medians(calls: list[Callable[[], object]], rounds: int) -> list[float]:
    """Time warm calls in turn, so that a change in the machine's speed touches them all."""
    times: list[list[float]] = [[] for _ in calls]
    for _ in range(rounds + 1):
        for call, seconds in zip(calls, times, strict=True):
            start = time.perf_counter()
            call()
            seconds.append(time.perf_counter() - start)
    return [statistics.median(seconds[1:]) for seconds in times]


def peak_gigabytes(call: Callable[[], object]) -> float:
    """Return the most memory that a new process holds as it makes this call."""
    # A process that is spawned would inherit this one's peak.
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as fresh:
        return fresh.submit(_peak_after, call).result()


def _peak_after(call: Callable[[], object]) -> float:
    import resource  # Windows has none, and only the benchmarks of memory need it.

    call()
    return gigabytes(resource.getrusage(resource.RUSAGE_SELF))


def gigabytes(usage: Any) -> float:
    return usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9


def machine() -> str:
    return (
        f"on {os.cpu_count()} {platform.machine()} cores (device: {jax.devices()[0].device_kind}), "
        f"with Python {platform.python_version()} and jax {jax.__version__}"
    )


def write_report(name: str, lines: list[str], folder: Path = RESULTS) -> None:
    """Print the lines, and write them to results/NAME.md."""
    text = "\n".join(lines) + "\n"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{name}.md").write_text(text, encoding="utf-8")
    print(text)
