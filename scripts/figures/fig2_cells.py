"""Fig. 2 of the paper: Algorithm 1's cells lie inside the inner level set, on it, or outside."""

import numpy as np
import pandas as pd
from _study import figure, save, simplex_grid

import jaxbound as jb

W, XI_INNER, N, VARPI, PARTS = np.array([0.42, 0.33, 0.25]), 0.2, 16, 1 / 32, 499
CASES = ["I: inside, needs no shingle", "II: on it, has a shingle", "III: outside, in a shadow"]

padded, count = jb.paper.cell_boundaries(N, VARPI)
boundaries, grid = np.asarray(padded[:count]), simplex_grid(PARTS) / PARTS
points = pd.DataFrame(np.searchsorted(boundaries, grid) - 1, columns=["i_1", "i_2", "i_3"])
cells = points.assign(kl=jb.kl(grid, W)).groupby(list(points))["kl"]
case = (cells.transform("max") > XI_INNER).astype(int) + (cells.transform("min") > XI_INNER)
save("fig2_cells", points.assign(case=case + 1).drop_duplicates())

xy = jb.plot.simplex_xy(grid)
blue, orange, green, *_ = jb.plot.PALETTE
with figure("fig2_cells", 8.4, 5.2) as fig:
    ax = jb.plot.simplex_frame(fig.add_subplot(title=f"Cells for N = {N} and ϖ = {VARPI}"))
    ax.tricontourf(*xy, case, [-0.5, 0.5, 1.5, 2.5], colors=[green, orange, "0.88"])
    for symbol in range(3):
        ax.tricontour(*xy, grid[:, symbol], boundaries, colors="0.35", linewidths=0.4)
    ax.tricontour(*xy, jb.kl(grid, W), [XI_INNER], colors=[blue], linewidths=2)
    ax.plot(*jb.plot.simplex_xy(W), "k+", label="w")
    ax.plot([], color=blue, linewidth=2, label=f"inner level set: {XI_INNER} nats")
    for colour, label in zip([green, orange, "0.88"], CASES, strict=True):
        ax.fill([], [], color=colour, label=label)
    fig.legend(loc="outside right center")
