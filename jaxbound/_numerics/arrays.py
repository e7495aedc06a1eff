"""Short names for the NumPy arrays that the host works with."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Counts = NDArray[np.int64]
Complexes = NDArray[np.complex128]
Texts = NDArray[np.object_]
