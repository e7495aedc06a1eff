"""For a skewed pmf, a few tuned cells do the work of Algorithm 1's many."""

import numpy as np
from _study import figure, save

import jaxbound as jb

W, N, DELTA = {"A": 0.9, "B": 0.07, "C": 0.02, "D": 0.01}, 1000, 0.01

result = jb.tune(W, N, DELTA)
cells, cover = result.stages["cells"], result.stages["cover"]
marks = {"boundary": cells.boundaries, "anchor": cover.anchors}
save(
    "tuned_cells",
    [
        {"symbol": name, "mark": mark, "count": count}
        for mark, counts in marks.items()
        for symbol, name in enumerate(W)
        for count in np.unique(counts[symbol])
    ],
)

with figure("tuned_cells", 10, 6) as fig:
    for symbol, ax in enumerate(fig.subplots(2, 2).flat):
        jb.plot.cells(result, symbol, ax)
    fig.legend(*ax.get_legend_handles_labels(), loc="outside lower center", ncols=4)
    reached = ", ".join(
        f"{name} {np.ceil(10 * N * s.xi) / 10}" for name, s in result.stages.items()
    )
    fig.suptitle(f"N = {N}, δ = {DELTA}. N·ξ in nats: {reached}")
