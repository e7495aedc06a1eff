"""Holm's correction of a family of p-values. docs/guides/tables.md has the proof."""

from typing import NamedTuple

import numpy as np

from jaxbound._core.numerics import Floats
from jaxbound._core.numerics.log_space import log_down, log_up


class Adjusted(NamedTuple):
    """Bounds on adjusted p-values, and on their logarithms."""

    p: Floats
    log_p: Floats


def holm(p: Floats, log_p: Floats, m: int, upwards: bool) -> Adjusted:
    """Adjust upper bounds, or lower ones. The family's other members, up to m, have p = 1."""
    order = np.lexsort((p, log_p))
    factors, rounded = m - np.arange(p.size), log_up if upwards else log_down
    with np.errstate(under="ignore"):
        products = np.nextafter(factors * p[order], np.inf if upwards else 0)
    logs = np.array([rounded(log) for log in np.log(factors) + log_p[order]])

    def running_largest(scaled: Floats, own: Floats, most: float) -> Floats:
        largest = np.maximum.accumulate(np.where(factors == 1, own[order], scaled))
        return np.minimum(largest, most)[np.argsort(order)]

    return Adjusted(running_largest(products, p, 1), running_largest(logs, log_p, 0))
