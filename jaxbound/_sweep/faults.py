"""Apply the checks of `tune` to many values, and learn which fail, in place of an error."""

from collections.abc import Callable
from typing import Any

import numpy as np

from jaxbound._core.errors import InputError
from jaxbound._core.numerics import Texts


def find_faults(check: Callable[[Any], object], values: np.ndarray) -> Texts:
    """Return why `check` refuses each value, or "". Good values are checked many at a time."""
    try:
        check(values[0] if len(values) == 1 else values)
    except InputError as error:
        if len(values) == 1:
            return np.array([str(error)], object)
        return np.concatenate([find_faults(check, half) for half in np.array_split(values, 2)])
    return np.full(len(values), "", object)


def first_fault(faults: Texts, others: Texts) -> Texts:
    return np.where(faults != "", faults, others)
