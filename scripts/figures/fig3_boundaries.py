"""Fig. 3 of the paper: Algorithm 1's boundaries, and the χ² extent of each cell."""

import numpy as np
from _study import figure, save

import jaxbound as jb

N, VARPI = 1000, 1 / 64

padded, count = jb.paper.cell_boundaries(N, VARPI)
nu = np.asarray(padded[1:count])
index, extent = np.arange(nu.size) + 1, np.append(np.diff(nu) ** 2 / nu[:-1], np.nan)
save("fig3_boundaries", {"i": index, "boundary": nu, "chi_squared_extent": extent})

with figure("fig3_boundaries", 10, 4) as fig:
    left, right = fig.subplots(1, 2)
    for part, style, label in (
        (nu < VARPI, "s", "doubly exponential (line 5)"),
        (nu >= VARPI, "o", "even steps in each octave (line 9)"),
    ):
        left.semilogy(index[part], nu[part], style, label=label)
        right.plot(index[part], extent[part], style)
    right.axhline(VARPI, color="black", linestyle="--", label="ϖ")
    left.set(xlabel="index i", ylabel="boundary νᵢ (probability)")
    right.set(xlabel="index i", ylabel="χ² extent of the cell above νᵢ", ylim=(0, None))
    left.legend(loc="lower right")
    right.legend(loc="lower center")
    fig.suptitle(f"Algorithm 1 for N = {N} and ϖ = {VARPI}")
