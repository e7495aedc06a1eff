"""The evidence of a certificate of the kind "cover": how it is made, and how it is read."""

from typing import Any, NamedTuple

import numpy as np

from jaxbound._certificates.strict_json import numbers
from jaxbound._core.limits import MAX_CELLS
from jaxbound._core.numerics import Counts, Floats
from jaxbound._core.numerics.margins import SHARE_MARGIN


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


def cover_of(lo: Any, hi: Any, anchors: Any, shares: Any, lam: Any, beta: Any) -> CoverParameters:
    """Leave out the cells that no symbol uses."""
    used, box = np.any(shares > 0, axis=0), np.array([lo, hi]).astype(np.int64)
    return CoverParameters(
        box[0], box[1], anchors[:, used], shares[:, used], float(lam), float(beta)
    )


def cover_of_cells(boundaries: Any) -> CoverParameters:
    """The paper's cells are a cover with λ = 1, β = 0 and equal shares, which proves no less."""
    first, last = boundaries[:, :-1].astype(float), boundaries[:, 1:] - 1.0
    filled = last >= first
    # The anchor c has φ(first; c) = φ(last; c).
    stretch = np.where(filled, last - first, 0.0) / np.maximum(first, 1.0)
    fall = np.divide(np.log1p(stretch), stretch, out=np.ones_like(stretch), where=stretch > 0)
    anchors = np.where(filled, last * np.exp(np.where(first > 0, fall, 0.0) - 1), 0.0)
    shares = filled * (1 - SHARE_MARGIN) / np.maximum(filled.sum(axis=1, keepdims=True), 1)
    return cover_of(first[:, 0], last[:, -1], anchors, shares, 1.0, 0.0)


def parse(fields: Any, k: int) -> CoverParameters:
    if not isinstance(fields, dict):
        raise ValueError("cover must be an object")
    cover = CoverParameters(
        lo=numbers(fields, "lo", 1, np.int64),
        hi=numbers(fields, "hi", 1, np.int64),
        anchors=numbers(fields, "anchors", 2),
        shares=numbers(fields, "shares", 2),
        lam=numbers(fields, "lam", 0),
        beta=numbers(fields, "beta", 0),
    )
    lengths = {len(cover.lo), len(cover.hi), len(cover.anchors)}
    if lengths != {k} or cover.anchors.shape != cover.shares.shape:
        raise ValueError(f"the cover's lists do not fit a pmf of {k} symbols")
    if cover.anchors.shape[1] > MAX_CELLS:
        raise ValueError(f"it is past the limit of {MAX_CELLS} cells for each symbol")
    return cover
