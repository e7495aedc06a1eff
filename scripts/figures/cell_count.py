"""What more cells buy the cover. A smaller δ needs a wider box, and so more of them."""

from _study import figure, save

import jaxbound as jb

N, CELLS = 1000, [1, 2, 3, 4, 6, 8, 12, 16]

rows = jb.sweep(["uniform:10", "geometric:10"], N, [0.01, 1e-9], num_cells=CELLS, steps=100)
save("cell_count", rows[["pmf", "delta", "num_cells", "xi"]])

with figure("cell_count", 9, 4.6) as fig:
    ax = jb.plot.curves(rows, fig.add_subplot(title=f"N = {N}"), "num_cells", "n_xi")
    ax.set(xscale="log", ylim=(0, None))
    ax.set_xticks(CELLS, map(str, CELLS))
    ax.minorticks_off()
