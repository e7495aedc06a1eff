"""The size of a change: a proved interval for a total variation.

No bound here needs to know which symbols are possible. docs/proofs/testing.md has the proofs.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jaxbound._core.numerics import Floats, margins
from jaxbound._core.numerics.blocks import along_the_longer_axis, in_blocks
from jaxbound._intervals.sums.ball import psi

# The parts of δ for each end, and for the bounds on the variances.
_END_SHARE, _VARIANCE_SHARE = 0.45, 0.1
_TILT_RATIO, _ROUNDS = 1.6, 4


class Change(NamedTuple):
    """An estimate of ½·Σ|P − Q| for each row, and an interval that holds it."""

    tv: Floats
    tv_lower: Floats
    tv_upper: Floats

    @classmethod
    def rounded(cls, estimate: Floats, lower: Floats, upper: Floats) -> "Change":
        """Round outwards. A row with no draws has an estimate of NaN, and the widest interval."""
        lower, upper = (np.where(np.isnan(estimate), np.nan, end) for end in (lower, upper))
        margin = margins.HARDENING_MARGIN
        return cls(estimate, np.fmax(lower - margin, 0.0), np.fmin(upper + margin, 1.0))


def change_between(samples: Sequence[Floats], delta: Floats, pmf: Floats | None = None) -> Change:
    """Take two samples of shape (rows, k), or one sample and the pmf to measure it from."""

    def of_block(delta: Floats, *tables: Floats) -> Floats:
        laid = [*map(along_the_longer_axis, tables)]
        return np.array(_change(laid[: len(samples)], delta, *laid[len(samples) :])).T

    tables = samples if pmf is None else [*samples, pmf]
    return Change(*in_blocks(of_block, 4 * samples[0].shape[1], delta, *tables).T)


def _change(samples: Sequence[Floats], delta: Floats, pmf: Floats | None = None) -> Change:
    sizes = np.maximum([sample.sum(axis=1) for sample in samples], 1.0)
    gaps = _gaps(samples, pmf)
    estimate = np.abs(gaps).sum(axis=1) / 2
    level = -np.log(delta * _END_SHARE)
    variance_level = math.log(3 * len(samples) / _VARIANCE_SHARE) - np.log(delta)
    others = sizes - np.array([sample.max(axis=1) for sample in samples])
    rest = np.minimum((np.sqrt(others) + np.sqrt(variance_level)) ** 2 / sizes, 0.5)
    variances = rest * (1 - rest)

    def cumulant(tilt: Floats) -> Floats:
        each = tilt / sizes
        by_variance = np.where(each < 8, variances * psi(np.minimum(each, 8)), np.inf)
        return np.sum(sizes * np.minimum(each**2 / 8, by_variance), axis=0)

    def best_tilt(nats: Floats) -> Floats:
        return np.sqrt(2 * nats / np.sum(variances / sizes, axis=0))

    tilt = best_tilt(level)
    upper = estimate + (level + cumulant(tilt)) / tilt

    # The lower end pays for its choice of tilt, from a grid that the counts have no say in.
    squares, tilt = np.nan_to_num(gaps / 2) ** 2, best_tilt(level + gaps.shape[1] * math.log(2))
    for _ in range(_ROUNDS):
        labelled = np.sum(squares / (squares + 1.4 / tilt[:, None] ** 2), axis=1)
        tilt = best_tilt(level + 1 + labelled * math.log(2))
    first = np.sqrt(8 * (level + 1) / np.sum(1 / sizes, axis=0))
    place = np.maximum(np.rint(np.log(tilt / first) / math.log(_TILT_RATIO)), 0)
    tilt = first * _TILT_RATIO**place
    with np.errstate(under="ignore"):
        doubt = np.log(2 / (1 + np.exp(-tilt[:, None] * np.abs(gaps)))).sum(axis=1)
    nats = doubt + level + np.log((place + 1) * (place + 2)) + cumulant(tilt)
    return Change.rounded(estimate, estimate - nats / tilt, upper)


def change_between_bins(samples: Sequence[Floats], delta: Floats) -> Change:
    """Take two samples in ordered bins, whose edges may have been chosen from the samples."""
    sizes = np.maximum([sample.sum(axis=1) for sample in samples], 1.0)
    gaps, reach = _gaps(samples), np.sqrt(np.log(4 / delta) / (2 * sizes)).sum(axis=0)

    def best_set(toll: Floats) -> Floats:
        """Return the most that a set of bins gains, less a toll for each edge that it uses."""
        inside, outside = gaps[:, 0], np.zeros(len(gaps))
        for gap in gaps.T[1:]:
            inside, outside = np.maximum((inside, outside), (outside - toll, inside - toll))
            inside = inside + gap
        return np.maximum(inside, outside)

    return Change.rounded(np.abs(gaps).sum(axis=1) / 2, best_set(reach), best_set(-reach))


def _gaps(samples: Sequence[Floats], pmf: Floats | None = None) -> Floats:
    with np.errstate(invalid="ignore"):
        shares = [sample / sample.sum(axis=1, keepdims=True) for sample in samples]
    return shares[0] - (shares[1] if pmf is None else pmf)
