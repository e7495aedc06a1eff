"""Section V of Tope & Morris (2021), as traceable functions.

docs/proofs/paper.md lists the misprints that are repaired here.
"""

from jaxbound._radius.tuning.paper import G0, delta, xi
from jaxbound.paper._geometry import (
    bounding_box,
    cell_boundaries,
    extent_ratio,
    gamma,
    in_shingle,
    trajectory,
)

__all__ = [
    "G0",
    "bounding_box",
    "cell_boundaries",
    "delta",
    "extent_ratio",
    "gamma",
    "in_shingle",
    "trajectory",
    "xi",
]
