"""`jaxbound.tally`: the door for raw observations."""

import collections
import itertools
import os
import unicodedata
from collections.abc import Hashable, Iterable, Iterator, Mapping, Set
from typing import Any

import numpy as np

from jaxbound._core.errors import InputError
from jaxbound._core.limits import MAX_SYMBOLS
from jaxbound._core.numerics import ArrayLike, Counts
from jaxbound._core.numerics.masks import refuse_masked
from jaxbound._data.containers import as_narwhals, is_pandas
from jaxbound._data.names import is_missing
from jaxbound._data.symbols import ByColumn

_NOT_OBSERVATIONS = (
    (
        str | bytes | os.PathLike,
        "pass list(text) for its letters, or use io.load_samples on a file",
    ),
    (Mapping | Set, "pass counts as they are, or a frame to tally each of its columns"),
)


def tally(observations: Iterable[Hashable] | ArrayLike, *, missing: str = "keep") -> Any:
    """Count how often each symbol was seen. Every other function takes counts, never observations.

    Args:
        observations: One symbol for each draw: a list or any iterable, a flat array, or a series
            of pandas, polars or pyarrow. Of a frame, each column is tallied.
        missing: "keep" counts None, NaN, NA and NaT as the one symbol None, and "drop" passes over
            them.

    Returns:
        A Counter, whose keys are Python's own values, with text in Unicode's composed form. A
        category of pandas that was never seen has a count of 0. For a frame, a dict of each
        column's Counter.

    Raises:
        ValueError: If these are not observations, or an array has anything masked.

    Example:
        >>> import jaxbound as jb
        >>> seen = jb.tally([200, 200, 404, 200, 500, 200])
        >>> seen
        Counter({200: 4, 404: 1, 500: 1})
        >>> bool(jb.goodness_of_fit(seen, {200: 0.9, 404: 0.05, 500: 0.05}).alarm)
        False
    """
    if missing not in ("keep", "drop"):
        raise InputError(f"missing must be 'keep' or 'drop', not {missing!r}")
    held = as_narwhals(observations)
    if hasattr(held, "columns"):
        columns = held.iter_columns()
        return ByColumn({each.name: tally(each.to_native(), missing=missing) for each in columns})
    counts = collections.Counter[Hashable]()
    for key, count in _counted(observations, held):
        counts[key] += count
    if missing == "drop":
        del counts[None]
    return counts


def places_in(counts: Mapping[Any, int], observations: Any) -> Counts:
    """Return the place of each observation among the keys of their tally."""
    if (held := as_narwhals(observations)) is not None and not is_pandas(observations):
        observations = held.to_list()
    elif held is None and hasattr(observations, "__array__"):
        observations = np.asarray(observations)
    place = {key: i for i, key in enumerate(counts)}
    return np.array([place[_plain(each)] for each in observations], np.int64)


def coded(observations: Any) -> tuple[Counts, list[Hashable]]:
    """Return a number for each observation, and the keys that those stand for, as they came."""
    given = list(observations) if isinstance(observations, Iterator) else observations
    if hasattr(held := as_narwhals(given), "columns"):
        raise InputError("the observations are a frame; pass one of its columns")
    # A column of ids is refused before each of them costs a step of Python.
    seen: set[Hashable] = set()
    for key in (key for key, count in _counted(given, held) if count):
        seen.add(key)
        check_stream_symbols(len(seen))
    if held is not None:
        is_plain = held.dtype.is_numeric() and not held.null_count()
        given = held.to_numpy() if is_plain else held.to_list()
    if hasattr(given, "__array__"):
        given = np.asarray(given)
        if given.dtype.kind in "biufmM":
            keys, first, codes = np.unique(given, return_index=True, return_inverse=True)
            order = np.argsort(first)
            return np.argsort(order)[codes], [*map(_plain, keys[order])]
        given = given.tolist()
    number: dict[Hashable, int] = collections.defaultdict(itertools.count().__next__)
    return np.fromiter(map(number.__getitem__, given), np.int64), [*map(_plain, number)]


def check_stream_symbols(k: int) -> None:
    if k > MAX_SYMBOLS:
        remedy = "group them, or put numbers in bins"
        raise InputError(f"a stream may have at most {MAX_SYMBOLS:,} symbols; {remedy}")


def _counted(given: Any, held: Any) -> Iterator[tuple[Hashable, int]]:
    """Give each key with its count. A key may come more than once."""
    try:
        for key, count in _pairs(given, held):
            # A series may have counted lists, which no dict can hold.
            hash(key)
            yield _plain(key), int(count)
    except TypeError as error:
        remedy = "give a number, a text or a tuple for each draw"
        raise InputError(f"the observations cannot be counted ({error}); {remedy}") from None


def _pairs(given: Any, held: Any) -> Iterable[tuple[Any, int]]:
    if held is not None and is_pandas(given):
        found = given.value_counts(sort=False, dropna=False)
        return zip(
            found.index.to_numpy() if found.index.dtype == "f4" else found.index, found, strict=True
        )
    if held is not None:
        keys, counts = held.alias("symbol").value_counts(sort=True).iter_columns()
        is_narrow = str(keys.dtype) == "Float32"
        return zip(keys.to_numpy() if is_narrow else keys.to_list(), counts.to_list(), strict=True)
    for kinds, remedy in _NOT_OBSERVATIONS:
        if isinstance(given, kinds):
            raise InputError(f"tally takes observations, not a {type(given).__name__}; {remedy}")
    refuse_masked(given, "the observations")
    if not hasattr(given, "__array__"):
        return collections.Counter(given).items()
    if (array := np.asarray(given)).ndim != 1:
        remedy = "flatten them, or pass map(tuple, rows) if each row is one symbol"
        raise InputError(f"the observations have the shape {array.shape}; {remedy}")
    if array.dtype.kind in "biufmM":
        return zip(*np.unique(array, return_counts=True), strict=True)
    return collections.Counter(array.tolist()).items()


def _plain(key: Any) -> Hashable:
    if isinstance(key, tuple):
        return tuple(map(_plain, key))
    if is_missing(key):
        return None
    if isinstance(key, np.float32 | np.float16):
        return float(str(key))
    key = key.item() if isinstance(key, np.number | np.bool_ | np.character) else key
    return unicodedata.normalize("NFC", key) if type(key) is str else key
