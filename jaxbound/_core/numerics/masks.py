"""NumPy and JAX drop masks and labels as they convert an array, and keep what was under them."""

import itertools
from collections.abc import Iterable
from typing import Any

import numpy as np

from jaxbound._core.errors import InputError


def refuse_masked(value: Any, name: str) -> None:
    if isinstance(value, list | tuple):
        kinds = {*map(type, value)}
        if kinds <= {list, tuple}:
            kinds = {*map(type, itertools.chain.from_iterable(value))}
        if any(issubclass(kind, np.ndarray | list | tuple) for kind in kinds - {np.ndarray}):
            for each in value:
                refuse_masked(each, name)
    elif isinstance(value, np.ndarray) and hasattr(value, "mask") and np.ma.is_masked(value):
        remedy = "pass .filled(0) if they are 0, or .compressed() to leave them out"
        raise InputError(f"some values of {name} are masked; {remedy}")


def refuse_unlike_labels(*arrays: Any) -> None:
    """Traceable functions go by position, so the symbols that are named must be in one order."""
    places = "column_names", "columns", "index"
    labels = [next((getattr(a, place) for place in places if hasattr(a, place)), 0) for a in arrays]
    named = [each for each in labels if isinstance(each, Iterable) and not hasattr(each, "step")]
    if len({tuple(map(str, each)) for each in named}) > 1:
        remedy = "put them in one order, as by .reindex, or pass .to_numpy()"
        raise InputError(f"the arguments name their symbols differently; {remedy}")
