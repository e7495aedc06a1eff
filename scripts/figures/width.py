"""Where the bracket stays wider than 1%. It draws what scripts/benchmarks/width.py has measured."""

import numpy as np
import pandas as pd
from _study import RESULTS, figure

families = pd.read_csv(RESULTS / "width.csv").groupby("family", sort=False)

with figure("width", 15, 4.2) as fig:
    for ax, (family, rows) in zip(fig.subplots(1, len(families)), families, strict=True):
        table = 100 * rows.pivot_table("width", "k", "log10_n")
        ax.imshow(np.digitize(table, [1, 2, 10], right=True), "Oranges", vmin=0, vmax=4.5)
        for i, j in np.argwhere(table > 1):
            percent = np.ceil(table.iloc[i, j] * 10) / 10
            ax.text(j, i, f"{percent:g}", ha="center", va="center", size=7)
        ax.set_xticks(range(table.shape[1]), table.columns)
        ax.set_yticks(range(table.shape[0]), table.index)
        ax.set(title=f"{family}: width in %, where above 1", xlabel="log₁₀ N (draws)")
        ax.set(ylabel="k (symbols)")
