"""A sweep's rows: a table of pmfs and the values that go with each, times the axes."""

import dataclasses
import functools
import hashlib
import math
import os
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from jaxbound._core.errors import LAYOUT_OPTIONS, InputError, log
from jaxbound._core.limits import MAX_ROWS
from jaxbound._core.numerics import Counts, Texts
from jaxbound._core.numerics.masks import refuse_masked
from jaxbound._data.containers import as_narwhals, unpacked
from jaxbound._radius.methods import Method, methods_of
from jaxbound._read.layout import Layout
from jaxbound._read.problems import read_problem_table
from jaxbound._sweep import columns, pmfs
from jaxbound._sweep.chunk import Chunk, Span
from jaxbound._sweep.columns import FIXABLE, NAMES, Column
from jaxbound._sweep.faults import first_fault
from jaxbound._sweep.pmfs import Pmfs

_MOST_LISTED = 100
_NO_SYMBOLS = {"delta", "symbol", "count", "counts", "weight", "probability"}


@dataclasses.dataclass(frozen=True)
class Problems:
    """No row exists until it is taken, so a product takes no more memory than its axes.

    Attributes:
        order: The pmf in each line of the table. None is each pmf in turn.
        paired: Columns with a value for each line.
    """

    pmfs: Pmfs
    order: Counts | None
    paired: dict[str, Column]
    axes: dict[str, Column]

    def __post_init__(self) -> None:
        if self.rows == 0:
            raise InputError("the sweep is empty: there are no pmfs")
        if self.rows > MAX_ROWS:
            raise InputError(f"the sweep has {self.rows:,} rows, and the limit is {MAX_ROWS:,}")

    def with_methods(self, stored: dict[str, Any]) -> "Problems":
        """Give a method to each row that names none. `stored` is a folder's inputs, or is empty."""
        every, found = self.paired | self.axes, self
        fixed = {name for name in FIXABLE if not np.isnan(every[name].values).all()}
        if "" in every["method"].values:
            # `sharp` has nothing to fix.
            needs_cover = fixed.intersection(methods_of("sweep")["cover"].fixable)
            found = self._filled(["cover" if needs_cover else "sharp"])
            if stored:
                # A manifest lists only the first rows' methods, so the digest decides.
                tried = [*map(self._filled, (stored["method"], ["sharp"], ["cover"]))]
                same = (each for each in tried if each.describe()["sha256"] == stored["sha256"])
                found = next(same, tried[0])
        for name in sorted(fixed.intersection(self.axes)):
            if not any(name in method.fixable for method in found.methods):
                users = [user for user, its in methods_of("sweep").items() if name in its.fixable]
                raise InputError(f"{name} affects only the methods {', '.join(users)}")
        return found

    def _filled(self, names: list[str]) -> "Problems":
        if "method" in self.axes:
            axes = self.axes | {"method": columns.from_fields("method", names)}
            return dataclasses.replace(self, axes=axes)
        values, faults = self.paired["method"]
        column = Column(np.where(values == "", names[0], values), faults)
        return dataclasses.replace(self, paired=self.paired | {"method": column})

    @functools.cached_property
    def _shape(self) -> tuple[int, ...]:
        lines = int(self.pmfs.counts.sum()) if self.order is None else len(self.order)
        return lines, *(len(axis.values) for axis in self.axes.values())

    @property
    def rows(self) -> int:
        return math.prod(self._shape)

    @functools.cached_property
    def methods(self) -> list[Method]:
        asked = set((self.paired | self.axes)["method"].values)
        return [method for name, method in methods_of("sweep").items() if name in asked]

    @functools.cached_property
    def statistics(self) -> set[str]:
        return set((self.paired | self.axes)["statistic"].values)

    @functools.cached_property
    def _faulty(self) -> set[str]:
        return {name for name, column in (self.paired | self.axes).items() if any(column.faults)}

    def runs(self) -> tuple[Counts, Counts]:
        """Cut the rows into runs of one alphabet size. Return their lengths and those sizes."""
        inner = math.prod(self._shape[1:])
        if self.order is None:
            return self.pmfs.counts * inner, self.pmfs.widths
        return np.full(len(self.order), inner), self.pmfs.widths[self.order]

    def take(self, span: Span) -> tuple[Counts, Chunk, Texts]:
        """Return each row's pmf, its other values, and its fault."""
        line, *places = np.unravel_index(np.arange(*span), self._shape)
        indices = dict.fromkeys(self.paired, line) | dict(zip(self.axes, places, strict=True))
        values, faults = {}, np.full(len(line), "", object)
        for name, column in (self.paired | self.axes).items():
            values[name] = column.values[indices[name]]
            if name in self._faulty:
                faults = first_fault(faults, column.faults[indices[name]])
        return line if self.order is None else self.order[line], values, faults

    def describe(self) -> dict[str, Any]:
        """Return the inputs for a manifest: the first few of each, and a digest of them all."""
        digest = hashlib.sha256()
        for source in self.pmfs.sources:
            for part in source.contents():
                digest.update(part)
        digest.update(b"" if self.order is None else self.order.astype("<i8").tobytes())
        labels = [source.label for source in self.pmfs.sources[:_MOST_LISTED]]
        every = self.paired | self.axes
        # A sweep of KL alone is described as it was before there were other statistics.
        repeats_rows = "statistic" in self.axes and len(self.axes["statistic"].values) > 1
        if self.statistics == {"kl"} and not repeats_rows:
            del every["statistic"]
        paired = [name for name in self.paired if name in every]
        described: dict[str, Any] = {"pmfs": labels, "paired": paired}
        for name, (values, faults) in every.items():
            numbers = values.dtype != object
            digest.update(ascii((name, len(values), np.flatnonzero(faults).tolist())).encode())
            digest.update(values.astype("<f8").data if numbers else ascii(list(values)).encode())
            described[name] = [_for_json(value) for value in values[:_MOST_LISTED].tolist()]
        return described | {"rows": self.rows, "sha256": digest.hexdigest()}


def from_arguments(
    given: Any, arguments: dict[str, Any], paired: bool, layout: Layout | None = None
) -> Problems:
    """Read the arguments of `jaxbound.sweep`."""
    refuse_masked(list(given.values()) if isinstance(given, Mapping) else given, "pmfs")
    if not isinstance(given, pd.DataFrame | pd.Series) and (held := as_narwhals(given)) is not None:
        is_wide = hasattr(held, "columns")
        given = pd.DataFrame(held.to_dict(as_series=False)) if is_wide else held.to_list()
    is_frame = isinstance(given, pd.DataFrame)
    keys = given if is_frame or isinstance(given, Mapping) else []
    titles = [str(name).strip().lower() for name in keys]
    if "pmf" in titles and (is_frame or set(titles) & set(NAMES)):
        if len(set(titles)) < len(titles):
            raise InputError(f"the table names a column twice: {titles}")
        try:
            frame = pd.DataFrame(given)
        except ValueError as error:
            raise InputError(f"the table's columns do not fit together: {error}") from None
        return from_table(dict(frame.set_axis(titles, axis=1).items()), arguments, paired)
    if is_frame and "delta" not in titles and np.ndim((one := unpacked(given, "pmfs")).values) == 1:
        given = np.asarray(one.values)
    elif is_frame and (odd := _NO_SYMBOLS.intersection(titles)):
        raise InputError(
            f"a DataFrame needs a column called pmf, or else a pmf in each row; {min(odd)!r} does "
            "not look like a symbol (pass .to_numpy() if it is one)"
        )
    return _joined(pmfs.from_argument(given, layout), None, {}, arguments, paired)


def from_files(
    given: Any, table: Any, layout: Layout, arguments: dict[str, Any], paired: bool
) -> Problems:
    """Read the arguments of `jaxbound.store_sweep`."""
    if (given is None) == (table is None) or not isinstance(table, str | os.PathLike | None):
        raise InputError("the sweep needs either pmfs or a table's path, and not both")
    if table is None:
        found = from_arguments(given, arguments, paired, layout)
    else:
        read = read_problem_table(os.fspath(table))
        found = from_table(read, arguments, paired, os.path.dirname(table))
    sources = found.pmfs.sources if found.order is None else []
    # A mistyped name would otherwise tie the folder to a sweep that nobody wanted.
    if faults := [source.fault for source in sources if source.fault]:
        raise InputError(faults[0])
    if layout != Layout() and not any(source.is_text_file for source in sources):
        raise InputError(f"{LAYOUT_OPTIONS} describe a --pmf file, and there is none")
    if isinstance(given, list):
        sources[:] = [source._replace(label=source.label.strip()) for source in sources]
    return found


def from_table(
    table: Mapping[str, Any], arguments: dict[str, Any], paired: bool, folder: str = ""
) -> Problems:
    """Read a problem a row. Arguments supply the columns that the table lacks."""
    listed, order = pmfs.from_fields(table["pmf"], folder)
    if others := [name for name in table if name not in ("pmf", *NAMES)]:
        log.warning("the table's columns %s are not used", others)
    own = {name: columns.from_fields(name, table[name]) for name in NAMES if name in table}
    return _joined(listed, order, own, arguments, paired)


def _joined(
    listed: Pmfs,
    order: Counts | None,
    own: dict[str, Column],
    arguments: dict[str, Any],
    paired: bool,
) -> Problems:
    lines = listed.counts.sum() if order is None else len(order)
    axes: dict[str, Column] = {}
    for name in NAMES:
        value = arguments.get(name)
        if name in own:
            if value is not None:
                raise InputError(f"{name} is given twice: in the table, and beside it")
            continue
        if value is None and name in ("n", "delta"):
            raise InputError(f"the sweep needs {name}")
        column = columns.from_argument(name, value)
        count = len(column.values)
        if paired and isinstance(value, pd.Series):
            _require_same_order(name, value, listed)
        if paired and count not in (1, lines):
            raise InputError(f"to be paired with {lines} pmfs, {name} cannot have {count} values")
        (own if paired and count > 1 else axes)[name] = column
    return Problems(listed, order, own, axes)


def _require_same_order(name: str, values: pd.Series, listed: Pmfs) -> None:
    ours, theirs = [source.label for source in listed.sources], list(map(str, values.index))
    if ours != theirs and set(ours) == set(theirs):
        raise InputError(f"pairs go by position, and {name} has the pmfs' labels in another order")


def _for_json(value: str | float) -> str | float | None:
    if isinstance(value, str) or math.isinf(value):
        return str(value)
    return None if math.isnan(value) else value
