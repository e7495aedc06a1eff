"""The evidence of a certificate of the kind "cover", and its parser."""

from typing import Any, NamedTuple

import numpy as np

from jaxbound._certificates.strict_json import numbers
from jaxbound._limits import MAX_CELLS
from jaxbound._numerics import Counts, Floats


class CoverParameters(NamedTuple):
    """The parameters of the cover theorem.

    Attributes:
        lo: The least count of each of the k symbols in the box.
        hi: The largest.
        anchors: Each cell's mean count, of shape (k, cells).
        shares: Each cell's weight. A symbol's shares sum to at most 1.
        lam: λ, the tilt on N·D.
        beta: β, the tilt on the sum of the counts.
    """

    lo: Counts
    hi: Counts
    anchors: Floats
    shares: Floats
    lam: float
    beta: float


def parse(fields: Any, k: int) -> CoverParameters:
    if not isinstance(fields, dict):
        raise ValueError("cover must be an object")
    box = (numbers(fields, name, 1, np.int64) for name in ("lo", "hi"))
    cells = (numbers(fields, name, 2) for name in ("anchors", "shares"))
    cover = CoverParameters._make(
        [*box, *cells, numbers(fields, "lam", 0), numbers(fields, "beta", 0)]
    )
    lengths = {len(cover.lo), len(cover.hi), len(cover.anchors)}
    if lengths != {k} or cover.anchors.shape != cover.shares.shape:
        raise ValueError(f"the cover's lists do not fit a pmf of {k} symbols")
    if cover.anchors.shape[1] > MAX_CELLS:
        raise ValueError(f"it is past the limit of {MAX_CELLS} cells for each symbol")
    return cover
