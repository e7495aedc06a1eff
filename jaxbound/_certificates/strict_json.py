"""JSON that has one reading, within limits on its size."""

import contextlib
import functools
import itertools
import json
import re
from typing import Any

import numpy as np

from jaxbound._read.json import without_repeats
from jaxbound._read.numbers import parse_number

# The largest certificate that `tune` writes has about 7 million values, in 160 MB.
MAX_BYTES, _MAX_VALUES, _MAX_DEPTH = 2**28, 2**23, 16
_MAX_CONTAINERS = 2**18
_NOT_BRACKETS = re.compile(r'"(?:[^"\\]++|\\.?)*+"?|[^][{}"]++', re.DOTALL)


def dumps(fields: dict[str, Any]) -> str:
    return json.dumps(fields, allow_nan=False, default=_listed) + "\n"


def loads(text: str) -> Any:
    _require_within_limits(text)
    number = functools.partial(parse_number, name="a number")
    unique = functools.partial(without_repeats, fault="it has the key {!r:.40} twice")
    return json.loads(
        text, object_pairs_hook=unique, parse_float=number, parse_constant=_refuse_constant
    )


def _listed(value: Any) -> Any:
    if not (isinstance(value, np.ndarray | np.generic) and np.can_cast(value.dtype, np.float64)):
        raise TypeError(f"a certificate holds float64 and whole numbers, not {value!r:.40}")
    if value.size > _MAX_VALUES:
        raise ValueError(f"it is past the limit of {_MAX_VALUES} values")
    return value.tolist()


def _require_within_limits(text: str) -> None:
    """Refuse, before it is parsed, text that would take much memory or stack."""
    if len(text) > MAX_BYTES or sum(map(text.count, ',"')) >= _MAX_VALUES:
        raise ValueError(f"it is past the limits of {MAX_BYTES >> 20} MiB and {_MAX_VALUES} values")
    if sum(map(text.count, "[]{}")) > 2 * _MAX_CONTAINERS:
        raise ValueError(f"it is past the limit of {_MAX_CONTAINERS} lists and objects")
    steps = (1 if bracket in "[{" else -1 for bracket in _NOT_BRACKETS.sub("", text))
    if any(depth > _MAX_DEPTH for depth in itertools.accumulate(steps)):
        raise ValueError(f"it is nested past the limit of {_MAX_DEPTH} levels")


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not a finite number, or JSON")


def numbers(fields: dict[str, Any], name: str, ndim: int, dtype: type = np.float64) -> Any:
    """Read a field as finite numbers with so many axes. With none, it is a Python number."""
    whole = dtype is np.int64
    array = np.array(fields[name], object)
    types = set(map(type, array.flat))
    if array.ndim == ndim and array.size and types <= ({int} if whole else {int, float}):
        with contextlib.suppress(OverflowError):
            read: np.ndarray = array.astype(dtype)
            if np.all(np.isfinite(read)):
                return read if ndim else read.item()
    form = ("a number", "a list of numbers", "a list of equally long lists of numbers")[ndim]
    raise ValueError(f"{name} must be {form}, {'whole and of 64 bits' if whole else 'finite'}")
