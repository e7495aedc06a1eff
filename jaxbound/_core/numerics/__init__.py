"""φ, logarithms, precision and every rounding margin. Here: short names for kinds of array."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike as ArrayLike
from numpy.typing import NDArray

# A number for each symbol: an array of shape (..., k), or a dict or Series that names them.
BySymbol = ArrayLike | Mapping[Any, float]
# Raw rows: a frame, a dict of columns, or their tallies.
RawRows = ArrayLike | Mapping[Any, Iterable[Any]]

Floats = NDArray[np.float64]
Counts = NDArray[np.int64]
Complexes = NDArray[np.complex128]
Texts = NDArray[np.object_]
Flags = NDArray[np.bool_]
