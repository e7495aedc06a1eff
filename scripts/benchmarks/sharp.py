"""Write results/sharp.md and sharp.csv: `sharp` over the truth, across k, N, δ and skew.

It exits with status 1 if any radius is below the lower bound of `radius`.
"""

import logging
import math
import sys
from typing import Any

import numpy as np
import pandas as pd

import jaxbound as jb
from scripts.benchmarks._timing import RESULTS, write_report
from scripts.benchmarks.width import FAMILIES

SIZES, POWERS = [2, 3, 5, 10, 30, 100, 300, 1000, 5000], [1, 2, 3, 4, 5, 6, 7, 9, 12]
MOST_MEDIAN, MOST, LEAST_T = 1.03, 1.05, 0.01
RNG = np.random.default_rng(13)
SHAPES = FAMILIES | {
    "Dirichlet": lambda k: RNG.dirichlet(np.full(k, 0.2)),
    "Spike": lambda k: np.append(1, np.full(k - 1, 1e-4 / (k - 1))),
}


def measured() -> pd.DataFrame:
    rows = pd.MultiIndex.from_product([SHAPES, SIZES, POWERS], names=["family", "k", "log10_n"])
    rows = rows.to_frame(index=False).assign(delta=10.0 ** -RNG.integers(1, 10, len(rows)))
    pmfs = [SHAPES[family](k) for family, k in zip(rows.family, rows.k, strict=True)]
    problems = {
        "n": 10.0 ** rows.log10_n.to_numpy(),
        "delta": rows.delta.to_numpy(),
        "paired": True,
    }
    sharp, cover, truth = (
        jb.sweep(pmfs, method=method, normalize=True, **problems)
        for method in ("sharp", "cover", "radius")
    )
    rows = rows.assign(sharp=sharp.xi, cover=cover.xi, lower=truth.lower, upper=truth.xi)
    return rows.assign(judged=(truth.status == "ok") & (truth.n * truth.xi >= LEAST_T))


def cell(row: Any) -> str:
    """The ratio is rounded up."""
    ratio = f"{math.ceil(1000 * row.ratio) / 1000:.3f}" if row.ratio < 100 else "-"
    ratio = (f"**{ratio}**" if row.ratio > MOST else ratio) if row.judged else f"({ratio})"
    return f"{ratio}{' c' * (row.sharp == row.cover)} <sub>{-math.log10(row.delta):.0f}</sub>"


def main() -> int:
    logging.disable(logging.WARNING)
    rows = measured()
    rows.to_csv(RESULTS / "sharp.csv", index=False)
    rows["ratio"] = rows.sharp / rows.lower
    ratios, invalid = rows.ratio[rows.judged], int(np.sum(~(rows.sharp >= rows.lower)))
    lines = [
        "# `sharp` over the truth",
        "",
        "Written by `scripts/benchmarks/sharp.py`, from sweeps with default settings. "
        "Each cell is the ξ "
        "of `sharp` over the proved *lower* bound of `radius`, so it overstates the ratio to the "
        "truth by up to 1%. Its subscript is −log₁₀ δ, drawn from 1 to 9, and c marks the cover. "
        f"A cell in brackets is not judged, as N·ξ is below {LEAST_T} or the bracket is wide.",
        "",
        f"In the {ratios.size} judged cells of {len(rows)}, the median is {ratios.median():.3f} "
        f"and the greatest {ratios.max():.3f}. The targets are {MOST_MEDIAN} and {MOST}, and "
        f"{np.sum(ratios > MOST)} cells, in bold, miss. `sharp` is below the lower bound in "
        f"{invalid} cells, and above the cover in {np.sum(rows.sharp > rows.cover)}.",
        "",
        "Zipf weights are 1/i, and geometric ones fall from 1 to 1e-6. The Dirichlet's α is 0.2. A "
        "spike is one symbol of weight 1, and equal ones that sum to 1e-4.",
    ]
    for family, its in rows.groupby("family", sort=False):
        lines += ["", f"## {family}", "", f"| k | {' | '.join(f'N = 1e{p}' for p in POWERS)} |"]
        lines.append("|---" * (len(POWERS) + 1) + "|")
        lines += [f"| {k} | {' | '.join(map(cell, g.itertuples()))} |" for k, g in its.groupby("k")]
    write_report("sharp", lines)
    return int(invalid > 0)


if __name__ == "__main__":
    sys.exit(main())
