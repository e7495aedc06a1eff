"""A sweep's pmfs, in whatever form they were given, as one numbered list."""

import functools
import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from jaxbound._core.errors import InputError
from jaxbound._core.numerics import Counts, Floats, Texts
from jaxbound._data.weights import as_table, check_weights, sums_to
from jaxbound._read.layout import Layout
from jaxbound._read.numerals import is_numeral
from jaxbound._read.pmf import is_name, is_text_file, read
from jaxbound._read.stacks import ROW_OF_STACK, Stack, open_stack
from jaxbound._sweep.faults import find_faults, first_fault

_WEIGHTS_HASHED_AT_ONCE = 2**18
_MOST_WEIGHTS = 2**30
_UNNAMED = "pmfs"
_ONE_COLUMN = "each pmf is a row, and these have one column; flatten them if they are one pmf"


class Source(NamedTuple):
    """One pmf, or a stack of them whose labels are `label[0]`, `label[1]` and so on.

    Attributes:
        name: The name that defines the weights, if one does. Machines may round them differently.
    """

    label: str
    stack: Stack
    numbered: bool = False
    name: str = ""
    fault: str = ""
    is_text_file: bool = False

    def contents(self) -> Iterator[bytes]:
        """Yield what tells this source from any other."""
        rows, width, read = self.stack
        yield ascii((self.label, rows, width, self.numbered, self.name, bool(self.fault))).encode()
        step = max(_WEIGHTS_HASHED_AT_ONCE // width, 1)
        for start in range(0, 0 if self.name else rows, step):
            yield read(np.arange(start, min(start + step, rows))).astype("<f8").tobytes()


class Pmfs:
    def __init__(self, sources: list[Source]) -> None:
        if not sources:
            raise InputError("the sweep is empty: there are no pmfs")
        self.sources = sources
        self.counts = np.array([source.stack.rows for source in sources])
        self.widths = np.array([source.stack.width for source in sources])
        self._firsts = np.cumsum(self.counts) - self.counts

    def owner_of(self, indices: Counts) -> Counts:
        return np.searchsorted(self._firsts, indices, "right") - 1

    def labels(self, indices: Counts) -> Texts:
        """Label the pmfs at these sorted indices."""
        labels = np.empty(len(indices), object)
        for source, places, rows in self._runs(indices):
            label = source.label
            labels[places] = [f"{label}[{i}]" for i in rows.tolist()] if source.numbered else label
        return labels

    def read(self, indices: Counts, width: int, normalize: bool) -> tuple[Floats, Texts, Texts]:
        """Load the pmfs at these sorted indices, padded with zeros, and their faults and notes."""
        values = np.zeros((len(indices), width))
        unread, notes = np.full((2, len(indices)), "", object)
        for source, places, rows in self._runs(indices):
            values[places, : source.stack.width] = source.stack.read(rows)
            unread[places] = source.fault

        check = functools.partial(check_weights, normalize=normalize)
        faults = first_fault(unread, find_faults(check, values))
        good = np.flatnonzero(faults == "")
        for row in good[check(values[good])]:
            notes[row] = f"{sums_to(values[row])} and is renormalised"
        return values, faults, notes

    def _runs(self, indices: Counts) -> Iterator[tuple[Source, slice, Counts]]:
        owners, starts = np.unique(self.owner_of(indices), return_index=True)
        for owner, start, stop in zip(owners, starts, [*starts[1:], len(indices)], strict=True):
            yield self.sources[owner], slice(start, stop), indices[start:stop] - self._firsts[owner]


def from_argument(pmfs: Any, layout: Layout | None) -> Pmfs:
    """Read one pmf or stack, or a list, dict, Series or DataFrame of many."""
    if isinstance(pmfs, pd.DataFrame):
        if pmfs.shape[1] == 1:
            raise InputError(_ONE_COLUMN)
        pairs = [(str(i), row) for i, row in zip(pmfs.index, pmfs.to_numpy(), strict=True)]
    elif isinstance(pmfs, Mapping | pd.Series):
        pairs = [(str(label), value) for label, value in pmfs.items()]
    elif isinstance(pmfs, str | os.PathLike) or _is_numeric(pmfs):
        return Pmfs([source_of(pmfs, _label(pmfs, _UNNAMED), layout)])
    elif isinstance(pmfs, Iterable) and getattr(pmfs, "ndim", 1) > 0:
        pairs = [(_label(each, f"{_UNNAMED}[{i}]"), each) for i, each in enumerate(pmfs)]
    else:
        raise InputError(f"pmfs must be a pmf, or a list or dict of them, not {pmfs!r}")
    if pairs and all(_is_number(value) for _, value in pairs):
        pairs = [(_UNNAMED, [value for _, value in pairs])]
    return Pmfs([source_of(value, label, layout) for label, value in pairs])


def from_fields(fields: Iterable[Any], folder: str) -> tuple[Pmfs, Counts]:
    """Read a table's column, whose files lie in `folder`. Also return each row's pmf."""
    sources: list[Source] = []
    seen: dict[str | int, int] = {}
    codes = []
    for row, field in enumerate(fields):
        code = seen.setdefault(field if isinstance(field, str) else row, len(sources))
        if code == len(sources):
            sources.append(_one_source(field, _label(field, f"{_UNNAMED}[{row}]"), folder))
        codes.append(code)
    return Pmfs(sources), np.array(codes)


def _one_source(field: Any, label: str, folder: str) -> Source:
    if isinstance(field, InputError):
        return _unread(label, field)
    if isinstance(field, str) and field.strip() in ("", "-"):
        return _unread(label, "the pmf is missing")
    if isinstance(field, str) and folder and not is_name(field):
        row = ROW_OF_STACK.fullmatch(field)
        if os.path.exists(os.path.join(folder, row[1] if row else field)):
            field = os.path.join(folder, field)
    source = source_of(field, label)
    if source.stack.rows > 1:
        return _unread(label, f"a row takes one pmf, not a stack; pick one, as in {label}[0]")
    return source


def source_of(value: Any, label: str, layout: Layout | None = None) -> Source:
    is_file = isinstance(value, str | os.PathLike) and is_text_file(value)
    try:
        name = value.strip() if isinstance(value, str) and is_name(value) else ""
        if isinstance(value, str | os.PathLike):
            if stack := open_stack(os.fspath(value)):
                return _stacked(label, stack, name)
            if is_numeral(os.fspath(value).strip()) and "," not in os.fspath(value):
                raise InputError(f"the pmf {value!r} is one number; list them all, in one text")
            value = read(value, layout if layout and is_file else Layout()).values
        weights = as_table(value, most=_MOST_WEIGHTS).values
    except InputError as error:
        return _unread(label, error)
    if weights.ndim > 1:
        return _stacked(label, _in_memory(weights), name)
    return Source(label, _in_memory(weights), False, name, "", is_file)


def _stacked(label: str, stack: Stack, name: str) -> Source:
    if stack.width == 1 and stack.rows > 1:
        return _unread(label, _ONE_COLUMN)
    return Source(label, stack, True, name)


def _in_memory(weights: Floats) -> Stack:
    rows = weights.reshape(-1, weights.shape[-1])
    return Stack(len(rows), rows.shape[1], rows.__getitem__)


def _unread(label: str, fault: InputError | str) -> Source:
    return Source(label, _in_memory(np.ones(1)), fault=str(fault))


def _label(value: Any, otherwise: str) -> str:
    return os.fspath(value) if isinstance(value, str | os.PathLike) else otherwise


def _is_numeric(value: Any) -> bool:
    return hasattr(value, "__array__") and np.asarray(value).dtype.kind in "fiu"


def _is_number(value: Any) -> bool:
    if hasattr(value, "ndim"):
        return value.ndim == 0 and _is_numeric(value)
    return not isinstance(value, Iterable | os.PathLike)
