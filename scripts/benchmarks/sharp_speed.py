"""Write results/sharp-speed-PLATFORM.md: `sharp` in each divergence, beside simulation."""

import functools
from collections.abc import Callable
from typing import Any

import jax
import numpy as np

import jaxbound as jb
from scripts.benchmarks._cases import sweep_problems
from scripts.benchmarks._timing import machine, medians, simulate, write_report

DELTA, SAMPLES, ROWS, ROWS_SIMULATED = 0.01, 100_000, 2048, 20
# The alphabet, the largest N, and the sweep's options.
SWEEPS: list[tuple[int, float, dict[str, Any]]] = [
    (10, 1e6, {}),
    (10, 1e6, {"precision": "float64"}),
    (3, 1e6, {}),
    *((10, 1e4, {"statistic": name}) for name in ("tv", "pearson", "hellinger", "reverse_kl")),
]


def sweeping(k: int, most: float, options: dict[str, Any]) -> Callable[[], object]:
    w, n = sweep_problems(ROWS, k)
    n = np.round(100 * (most / 100) ** (np.log10(n / 100) / 4))
    return functools.partial(jb.sweep, w, n, DELTA, paired=True, progress=False, **options)


def simulating() -> None:
    """Simulating costs about the same for each divergence, so KL's stands for all."""
    for w, n in zip(*sweep_problems(ROWS_SIMULATED), strict=True):
        simulate(w, int(10 * n**0.5), DELTA, SAMPLES)


def main() -> None:
    simulated, *seconds = medians([simulating, *(sweeping(*each) for each in SWEEPS)], rounds=1)
    rival = ROWS_SIMULATED / simulated
    lines = [
        "# The speed of `sharp`",
        "",
        f"Written by `scripts/benchmarks/sharp_speed.py` {machine()}. Each line is a warm call of "
        f"`jb.sweep` on {ROWS:,} rows at δ = {DELTA}. Each has its own Dirichlet(1) pmf and its "
        "own N, spread evenly in the logarithm from 100. NumPy simulates "
        f"{SAMPLES:,} samples a row at k = 10 and N up to 1e4, which proves nothing, at "
        f"{rival:.1f} rows a second. The other divergences' target is 50 times that.",
        "",
        "| statistic | k | largest N | FFTs | rows a second | over the first | over simulation |",
        "|---" * 7 + "|",
    ]
    for (k, most, options), each in zip(SWEEPS, seconds, strict=True):
        name, rate = options.get("statistic", "kl"), ROWS / each
        ffts = "complex128" if "precision" in options else "default"
        figures = f"{rate:,.0f} | {seconds[0] / each:.2f} | {rate / rival:.0f}"
        lines.append(f"| `{name}` | {k} | {most:g} | {ffts} | {figures} |")
    write_report(f"sharp-speed-{jax.default_backend()}", lines)


if __name__ == "__main__":
    main()
