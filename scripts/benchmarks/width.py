"""Write results/width.md and width.csv: the width that `radius` reaches, over k and N.

It takes about two minutes on 2 cores.
"""

import logging
import math
from collections.abc import Callable

import numpy as np
import pandas as pd

import jaxbound as jb
from jaxbound.results import RadiusResult
from scripts.benchmarks._timing import RESULTS, Floats, write_report

DELTA = 0.01
SIZES = [2, 3, 10, 30, 100, 300, 1000, 3000, 10_000, 100_000]
POWERS = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 15]
FAMILIES: dict[str, Callable[[int], Floats]] = {
    "Uniform": np.ones,
    "Zipf": lambda k: 1 / np.arange(1.0, k + 1),
    "Geometric": lambda k: np.geomspace(1, 1e-6, k),
}


def percent(width: float) -> str:
    """Round up, so that nothing above the tolerance can look to be within it."""
    return "0" if width < 1e-6 else f"{math.ceil(width * 1e4) / 100:g}"


def table(rows: list[RadiusResult]) -> list[str]:
    lines = ["| k | " + " | ".join(f"N = 1e{power}" for power in POWERS) + " |"]
    lines.append("|---" * (len(POWERS) + 1) + "|")
    for k, row in zip(SIZES, rows, strict=True):
        cells = [
            f"**{percent(width)}** {name[:3]}" if width > 0.01 else f"{percent(width)} {name[:3]}"
            for width, name in zip(row.width, row.method, strict=True)
        ]
        lines.append(f"| {k} | {' | '.join(cells)} |")
    return lines


def main() -> None:
    logging.disable(logging.WARNING)
    maps = {
        family: [
            jb.radius(weights(k), 10.0 ** np.array(POWERS), DELTA, normalize=True) for k in SIZES
        ]
        for family, weights in FAMILIES.items()
    }
    widths = np.array([[row.width for row in rows] for rows in maps.values()])
    lines = [
        "# The width reached",
        "",
        f"Written by `scripts/benchmarks/width.py`: `jb.radius` "
        f"with default settings, at δ = {DELTA}. "
        f"The width (xi − lower)/xi is above 1% in {np.sum(widths > 0.01)} of {widths.size} "
        "problems. A larger `effort` narrows a wide bracket.",
        "",
        "![The widths above 1%](width.png)",
        "",
        "Each cell has the width in percent, rounded up (0 is below 0.0001), and the first letters "
        "of the method that proved `xi`. Widths above 1% are bold. Zipf weights are 1/i. Geometric "
        "ones fall from 1 to 1e-6.",
    ]
    for family, rows in maps.items():
        lines += ["", f"## {family}", "", *table(rows)]
    write_report("width", lines)
    cases = pd.MultiIndex.from_product([FAMILIES, SIZES, POWERS], names=["family", "k", "log10_n"])
    pd.DataFrame({"width": widths.ravel()}, cases).to_csv(RESULTS / "width.csv")


if __name__ == "__main__":
    main()
