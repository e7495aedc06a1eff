"""Graham and Vaaler's minorant and majorant of exp(−decay·x)·1{x > 0}, in NumPy or in JAX."""

import math
from typing import Any


def extremal_pair(series: Any, u: Any, decay: Any, count: Any) -> tuple[Any, Any, Any]:
    """Return each as the a_j of Re Σ_j a_j·e^(2πijx/count), and a bound on the size of each a_j.

    u is j/count, from 0, and `series` is 1/(exp(decay + 2πiu) − 1).
    """
    minorant = (1 - u) * series + decay * (series[0] - series) / (1j * math.tau)
    both_signs = (1 + (u > 0)) / count
    size = (1 + decay) * (abs(series) + 1) * both_signs
    return minorant * both_signs, (minorant + 1 - u) * both_signs, size
