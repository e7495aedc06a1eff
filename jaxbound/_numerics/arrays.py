"""Short names for the arrays that users give, and for those that the host works with."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

# A number for each symbol: an array of shape (..., k), or a dict or Series that names them.
BySymbol = ArrayLike | Mapping[Any, float]

Floats = NDArray[np.float64]
Counts = NDArray[np.int64]
Complexes = NDArray[np.complex128]
Texts = NDArray[np.object_]
