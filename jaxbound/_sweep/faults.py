"""Apply the checks of `tune` to many values, and learn which fail, in place of an error."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from jaxbound._errors import InputError
from jaxbound._numerics.arrays import Texts


def find_faults(check: Callable[[Any], object], values: NDArray[Any]) -> Texts:
    """Return why `check` refuses each value, or "". Good values are checked many at a time."""
    faults = np.full(len(values), "", object)
    pending = [(0, len(values))]
    while pending:
        start, stop = pending.pop()
        alone = stop - start == 1
        try:
            check(values[start] if alone else values[start:stop])
        except InputError as error:
            if alone:
                faults[start] = str(error)
            else:
                middle = (start + stop) // 2
                pending += [(start, middle), (middle, stop)]
    return faults


def first_fault(faults: Texts, others: Texts) -> Texts:
    return np.where(faults != "", faults, others)
