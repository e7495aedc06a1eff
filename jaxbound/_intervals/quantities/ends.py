"""An interval as it is narrowed."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from jaxbound._core.numerics import Counts, Floats


class Ends(NamedTuple):
    """The fields of a `QuantityResult` for each problem, as far as they are known."""

    lower: Floats
    upper: Floats
    estimate: Floats
    t: Floats
    ball_delta: Floats
    inputs: Floats | None = None

    def narrow(self, level: Floats, ends: Callable[[Counts], tuple[Floats, Floats]]) -> "Ends":
        """Intersect with the halfspaces' ends, at the problems that have given them some risk."""
        lower, upper = self.lower.copy(), self.upper.copy()
        if (at := np.flatnonzero(level < np.inf)).size:
            low, high = ends(at)
            lower[at], upper[at] = np.maximum(lower[at], low), np.minimum(upper[at], high)
        return self._replace(lower=lower, upper=upper)
