"""The exact chance that growing counts ever cross a boundary. It uses no jaxbound code."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike, NDArray


def crossing_chance(
    w: ArrayLike, draws: int, crosses: Callable[[NDArray[np.int64]], ArrayLike]
) -> float:
    """Return the chance that the counts cross after any of the first `draws` i.i.d. draws from w.

    The work grows as draws^k, so this suits k ≤ 3 and some hundreds of draws.

    Args:
        crosses: From count vectors of shape (m, k), which all have one total, to m flags. It is
            asked only about those that a path can reach without having crossed.
    """
    pmf = np.asarray(w, float) / np.sum(w)
    axes, crossed = pmf.size - 1, 0.0
    # The chance of each count of all symbols but the last, on paths that have not crossed.
    alive = np.ones((1,) * axes)
    for n in range(1, draws + 1):
        before, alive = alive, np.zeros((n + 1,) * axes)
        for symbol, p in enumerate(pmf):
            moved = tuple(slice(1, None) if axis == symbol else slice(n) for axis in range(axes))
            alive[moved] += p * before
        places = np.argwhere(alive > 0)
        if not len(places):
            break
        hit = np.asarray(crosses(np.c_[places, n - places.sum(axis=1)]), bool)
        stopped = np.zeros(alive.shape, bool)
        stopped[alive > 0] = hit
        crossed += float(alive[stopped].sum())
        alive[stopped] = 0.0
    return crossed
