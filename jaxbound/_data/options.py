"""The checks on the options that say how to work, and how hard."""

import numbers
from collections.abc import Mapping
from typing import Any, TypeVar

import numpy as np

from jaxbound._core.errors import InputError
from jaxbound._core.limits import MAX_CELLS
from jaxbound._data.numbers import as_floats

_Method = TypeVar("_Method")

MAX_STEPS = 1_000_000
_MAX_CELL_PAIRS = 2**25
_TOLERANCE_RANGE = (1e-6, 1.0)
_EFFORT_RANGE = (1e-3, 1e3)


def checked_method(name: Any, methods: Mapping[str, _Method], what: str = "method") -> _Method:
    if not (isinstance(name, str) and name in methods):
        raise InputError(f"the {what} must be one of {', '.join(methods)}, not {name!r}")
    return methods[name]


def checked_work_limits(tolerance: Any, effort: Any) -> tuple[float, float]:
    tolerance = one_number(tolerance, "tolerance", *_TOLERANCE_RANGE)
    return tolerance, one_number(effort, "effort", *_EFFORT_RANGE)


def one_number(value: Any, name: str, least: float, most: float) -> float:
    values = as_floats(value, name)
    if values.ndim or not least <= values <= most:
        raise InputError(f"{name} must be one number from {least:g} to {most:g}, not {value!r}")
    return float(values)


def most_cells(k: Any) -> Any:
    """The search holds k·cells·3·cells numbers, several times over."""
    return np.clip(np.floor(np.sqrt(_MAX_CELL_PAIRS // k)), 32, MAX_CELLS)


def check_cover_settings(k: int, num_cells: Any, steps: Any) -> None:
    """Refuse settings that are not whole numbers, or that would need too much memory."""
    if num_cells is not None:
        check_setting(num_cells, "the number of cells", 1, int(most_cells(k)))
    if steps is not None:
        check_setting(steps, "steps", 0, MAX_STEPS)


def check_setting(value: Any, name: str, least: int, most: int) -> None:
    if not (isinstance(value, numbers.Integral) and least <= int(value) <= most):
        raise InputError(f"{name} must be a whole number from {least} to {most}, not {value!r}")
