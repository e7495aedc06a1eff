"""The evidence of a certificate of the kind "sharp", and its parser."""

import math
from typing import Any, NamedTuple

import numpy as np

from jaxbound._certificates.strict_json import numbers
from jaxbound._core.limits import (
    MAX_FFT_LENGTH,
    MAX_FFT_POINTS,
    MAX_FREQUENCIES,
    MAX_LATTICE_SYMBOLS,
    MAX_OUTCOMES,
)
from jaxbound._core.numerics import Counts

_LISTS = ("lo", "hi", "lumped", "lump")
_COUNTS = ("length", "frequencies", "computed")
_REALS = ("period", "lam", "beta", "stretch", "threshold", "step")


class SharpParameters(NamedTuple):
    """The plan of the stage `sharp`.

    Attributes:
        lo: The least count of each of the k symbols in the box.
        hi: The largest.
        lumped: 1 for each symbol in the lump, and 0 for the others.
        lump: The least and the largest total count of the lump.
        length: M, the length of the circular convolution. With 0 the box is summed exactly, and
            of the fields that follow only `step` is used.
        frequencies: J, the number of terms of the majorant.
        computed: How many of them are computed. The others are bounded.
        period: T, the majorant's period.
        lam: λ, the tilt on N·D.
        beta: β, the tilt on the sum of the counts.
        stretch: η, by which the lump's χ² is stretched.
        threshold: The t at which the series is small enough, before the coupling's shift.
        step: The spacing of an exact sum's lattice, or 0 if every outcome is listed.
    """

    lo: Counts
    hi: Counts
    lumped: Counts
    lump: Counts
    length: int
    frequencies: int
    computed: int
    period: float
    lam: float
    beta: float
    stretch: float
    threshold: float
    step: float


def parse(fields: Any, k: int) -> SharpParameters:
    if not isinstance(fields, dict):
        raise ValueError("sharp must be an object")
    lists = {name: numbers(fields, name, 1, np.int64) for name in _LISTS}
    counts = {name: numbers(fields, name, 0, np.int64) for name in _COUNTS}
    reals = {name: numbers(fields, name, 0) for name in _REALS}
    plan = SharpParameters(**lists, **counts, **reals)
    if {len(plan.lo), len(plan.hi), len(plan.lumped)} != {k} or len(plan.lump) != 2:
        raise ValueError(f"the plan's lists do not fit a pmf of {k} symbols")
    if not np.isin(plan.lumped, (0, 1)).all():
        raise ValueError("lumped must hold only 0 and 1")
    _require_within_limits(plan)
    return plan


def _require_within_limits(plan: SharpParameters) -> None:
    widths = np.maximum(plan.hi.astype(float) - plan.lo + 1, 1)[plan.lumped == 0]
    if plan.length == 0 and plan.step > 0:
        if np.sum(widths > 1) > MAX_LATTICE_SYMBOLS:
            raise ValueError(f"its lattice is past the limit of {MAX_LATTICE_SYMBOLS} symbols")
        return
    if plan.length == 0:
        if np.log(widths).sum() > math.log(MAX_OUTCOMES + 0.5):
            raise ValueError(f"its box is past the limit of {MAX_OUTCOMES} outcomes")
        return
    if plan.length > MAX_FFT_LENGTH or plan.frequencies > MAX_FREQUENCIES:
        limits = f"a length of {MAX_FFT_LENGTH} and {MAX_FREQUENCIES} frequencies"
        raise ValueError(f"it is past the limits of {limits}")
    if int(np.sum(widths > 1)) * plan.length * plan.computed > MAX_FFT_POINTS:
        raise ValueError(f"it is past the limit of {MAX_FFT_POINTS} points of convolution")
