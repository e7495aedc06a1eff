"""The values that a sweep varies beside the pmf: N, δ, method, statistic, and what is fixed."""

import functools
import math
import re
from collections.abc import Callable, Iterable, Mapping, Set
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from jaxbound import _data
from jaxbound._core.choices import SWEEP_AXES, order_of
from jaxbound._core.errors import InputError
from jaxbound._core.limits import MAX_CELLS
from jaxbound._core.numerics import Floats, Texts
from jaxbound._core.numerics.masks import refuse_masked
from jaxbound._radius.methods import methods_of
from jaxbound._read.numbers import parse_draws, parse_list, parse_number
from jaxbound._sweep.faults import find_faults, first_fault


class Column(NamedTuple):
    values: np.ndarray
    faults: Texts


class _Kind(NamedTuple):
    title: str
    whole: bool
    check: Callable[[Any], object]


_cell_counts = functools.partial(_data.checked_whole, name="the number of cells", most=MAX_CELLS)
_KINDS = {
    "n": _Kind("N", True, _data.checked_n),
    "delta": _Kind("delta", False, _data.checked_delta),
    "rho": _Kind("rho", False, functools.partial(_data.checked_fraction, name="rho")),
    "varpi": _Kind("varpi", False, functools.partial(_data.checked_fraction, name="varpi")),
    "num_cells": _Kind("the number of cells", True, _cell_counts),
}
# From the outermost axis inwards, and those that may be left out or NaN.
NAMES, FIXABLE = SWEEP_AXES[2:], SWEEP_AXES[6:]
# The axes of names, and what a blank stands for. A blank method is filled in later.
_BLANKS = {"method": "", "statistic": "kl"}


def from_argument(name: str, value: Any) -> Column:
    """Read one value, many, or a LIST as the command line takes it."""
    if name in _BLANKS and value is not None:
        names = [each.strip() for each in value.split(",")] if isinstance(value, str) else value
        return from_fields(name, [_known(name, each) for each in _listed(name, names)])
    if isinstance(value, str):
        value = parse_list(value, _KINDS[name].title, _KINDS[name].whole)
    return from_fields(name, _listed(name, value))


def _known(name: str, value: Any) -> str:
    if name == "method":
        _data.checked_method(value, methods_of("sweep"))
    else:
        order_of(value)
    return str(value)


def _listed(name: str, value: Any) -> Any:
    if isinstance(value, Mapping | Set):
        raise InputError(f"{name} must be a list or an array, not a {type(value).__name__}")
    _data.check_size(value, name)
    refuse_masked(value, name)
    if hasattr(value, "__array__"):
        value = np.atleast_1d(np.asarray(value))
    else:
        value = list(value) if isinstance(value, Iterable) else [value]
    if len(value) == 0 or isinstance(value[0], list | tuple) or np.ndim(value[0]):
        raise InputError(f"{name} must be one value, or a flat list of one or more")
    return value


def from_fields(name: str, fields: Any) -> Column:
    """Read numbers or text, one value to a field. A bad one gets a fault, and is NaN if unread."""
    numeric = hasattr(fields, "dtype") and np.asarray(fields).dtype.kind in "fiu"
    if numeric and name not in _BLANKS:
        return _checked(name, np.asarray(fields, np.float64), np.full(len(fields), "", object))
    # As text, True and 1 are not taken for the same field.
    texts = ["" if field is None or field is pd.NA else _spelled(field) for field in fields]
    codes, distinct = pd.factorize(np.array(texts, object))
    values, faults = zip(*(_read_field(name, text) for text in distinct), strict=True)
    column = Column(np.array(values, object), np.array(faults, object))
    if name not in _BLANKS:
        column = _checked(name, column.values.astype(np.float64), column.faults)
    return Column(column.values[codes], column.faults[codes])


def _spelled(field: Any) -> str:
    if isinstance(field, float | np.floating):
        # In full, since float32's own shortest digits may stand for a larger δ.
        return "" if math.isnan(field) else f"{float(field):.17e}"
    return str(field).strip()


def _read_field(name: str, text: str) -> tuple[Any, str]:
    try:
        if name in _BLANKS:
            return _known(name, text) if text else _BLANKS[name], ""
        if text in ("", "NA"):
            return math.nan, "" if name in FIXABLE else f"{_KINDS[name].title} is missing"
        # No comma of these can group thousands.
        text = re.sub(r"^(0|\d(?=,\d+[eE])),", r"\1.", text)
        return parse_draws(text) if name == "n" else parse_number(text, _KINDS[name].title), ""
    except InputError as error:
        return text if name in _BLANKS else math.nan, str(error)


def _checked(name: str, values: Floats, faults: Texts) -> Column:
    distinct, codes = np.unique(values, return_inverse=True)
    found = find_faults(_KINDS[name].check, distinct)
    if name in FIXABLE:
        found[np.isnan(distinct)] = ""
    return Column(values, first_fault(faults, found[codes]))
