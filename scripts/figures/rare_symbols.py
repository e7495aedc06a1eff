"""The counterexample to eq. 45: a rare symbol leaves the paper's box far too often."""

import numpy as np
from _study import figure, save
from scipy import stats

import jaxbound as jb

K, N, DELTA_BOX, EXAMPLE = 10, 100, 0.005, 1e-4

claim = DELTA_BOX / (2 * K)
w = np.union1d(np.geomspace(1e-7, 0.6, 700), [EXAMPLE])
_, top = jb.paper.bounding_box(w, jb.paper.gamma(K, N, DELTA_BOX))
risk = stats.binom.sf(np.floor(N * top), N, w)
save("rare_symbols", {"w": w, "claimed": claim, "true": risk, "ratio": risk / claim})

(at_example,) = risk[w == EXAMPLE]
with figure("rare_symbols", 8, 4.8) as fig:
    ax = fig.add_subplot(title=f"The upper side of the paper's box, at N = {N}")
    ax.axvspan(3 * np.log(1 / claim) / N, 1, color="0.9", label="ε ≤ 1, where eq. 45 holds")
    ax.loglog(w, risk, label="true, from the binomial law")
    ax.axhline(claim, color="black", linestyle="--", label=f"claimed by eq. 47: {claim:g}")
    ax.plot(EXAMPLE, at_example, "o", label=f"w = {EXAMPLE:g}: {at_example / claim:.0f} times that")
    ax.set(xlabel="w (probability of the symbol)", ylabel="probability of passing the side")
    ax.set(xlim=(w[0], w[-1]), ylim=(1e-8, 0.1))
    ax.legend(loc="lower left")
