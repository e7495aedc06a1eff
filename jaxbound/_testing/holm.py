"""Holm's correction of a family of p-values. docs/guides/tables.md has the proof."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from jaxbound._core.numerics import Floats
from jaxbound._core.numerics.log_space import log_down, log_up
from jaxbound._core.status import Status

_ENDS = "p_value", "log_p_value", "p_lower", "log_p_lower"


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


def least_of(tests: Mapping[str, Any]) -> tuple[dict[str, Any], int]:
    """Make one test of several, by the least adjusted p-value. Also return that one's place."""
    p, log_p, p_lower, log_p_lower = (np.asarray(tests[name]) for name in _ENDS)
    upper, lower = holm(p, log_p, p.size, True), holm(p_lower, log_p_lower, p.size, False)
    best, faults = int(np.argmin(log_p)), (Status.UNDECIDED, Status.WIDE)
    status = next((fault for fault in faults if fault in tests["status"]), Status.OK)
    ends = dict(zip(_ENDS, map(np.min, (*upper, *lower)), strict=True))
    return ends | {"method": tests["method"][best], "status": str(status)}, best
