"""Checked problems, one to a row, and the loops over them that need no JAX."""

import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from jaxbound._core.numerics import Counts, Floats
from jaxbound._core.progress import Progress as Progress
from jaxbound._core.progress import stop_if_given_up
from jaxbound._data import broadcast_rows, require_subnormals

# The fields of a result, each with a row for each problem.
Fields = dict[str, Any]
# Hears how many more rows are done.
Advance = Callable[[int], None]


class Rows(NamedTuple):
    """A pmf, N and δ in each row. The other columns fix a stage's parameter, unless they are NaN.

    Attributes:
        equal_cells: 1 keeps the cells of the stage `cells` equally wide in √n.
    """

    w: Floats
    n: Floats
    delta: Floats
    rho: Floats
    varpi: Floats
    num_cells: Floats
    equal_cells: Floats

    @classmethod
    def of(cls, w: Floats, **columns: Floats) -> tuple[tuple[int, ...], "Rows"]:
        """Broadcast and flatten. Also return the batch's shape."""
        shape, w, flat = broadcast_rows(w, columns)
        given, unset = dict(zip(columns, flat, strict=True)), np.full(len(w), np.nan)
        return shape, cls(w, *(given.get(name, unset) for name in cls._fields[1:]))

    @property
    def k(self) -> Counts:
        """Each row's number of live symbols."""
        return (self.w > 0).sum(axis=1)

    def filled(self, value: str | float) -> np.ndarray:
        return _column([value]).repeat(len(self.w))


def _column(values: Sequence[Any]) -> np.ndarray:
    is_text = isinstance(values[0], str)
    return np.array([*map(str, values)], object) if is_text else np.array(values, float)


def shaped(fields: Fields, shape: tuple[int, ...]) -> Fields:
    """Give each field the batch's shape. One problem's numbers become scalars."""
    return {name: each.reshape(shape + each.shape[1:])[()] for name, each in fields.items()}


def counting(progress: Progress | None, total: int) -> Advance:
    """Sum the rows that are done, from any thread."""
    done, lock = 0, threading.Lock()

    def advance(count: int) -> None:
        nonlocal done
        with lock:
            done += count
            if progress is not None:
                progress(done, total)

    return advance


def each_row(answer: Callable[..., Any], columns: Sequence[Floats], advance: Advance) -> list[Any]:
    """Return the columns of the tuples `answer(*row)`, which run on the host."""
    require_subnormals()
    answers = []
    for row in zip(*(each if each.ndim > 1 else each.tolist() for each in columns), strict=True):
        stop_if_given_up()
        answers.append(answer(*row))
        advance(1)
    return [_column(values) for values in zip(*answers, strict=True)]


def by_row(
    answer: Callable[..., Any], w: Floats, progress: Progress | None, **more: Any
) -> list[Any]:
    """Broadcast, and return the columns of `answer(w, *more)` in the batch's shape."""
    shape, w, flat = broadcast_rows(w, more)
    columns = each_row(answer, [w, *flat], counting(progress, len(w)))
    return [each.reshape(shape + each.shape[1:])[()] for each in columns]


def distinct_rows(table: Floats | Counts) -> tuple[Counts, Counts]:
    """Return the place of one row of each kind, and each row's kind."""
    # As bytes, rows are compared many times faster than by `axis=0`.
    keys = np.ascontiguousarray(table).view(f"V{table.shape[1] * table.itemsize}")
    _, first, kinds = np.unique(keys.ravel(), return_index=True, return_inverse=True)
    return first, kinds


def groups(count: int, *keys: Any) -> Iterator[tuple[tuple[int, ...], Counts]]:
    """Yield each combination of whole keys that occurs, with the rows that have it."""
    columns = np.array([np.broadcast_to(key, count) for key in keys], np.int64)
    left = np.arange(count)
    while left.size:
        same = np.all(columns[:, left] == columns[:, left[:1]], axis=0)
        yield tuple(columns[:, left[0]].tolist()), left[same]
        left = left[~same]


def in_groups(answer: Callable[..., Fields], rows: Rows, *keys: Any) -> Fields:
    """Join `answer(some rows, *their keys)`. A key is one whole number, or one for each row."""
    found = list(groups(len(rows.w), *keys))
    if len(found) == 1:
        return answer(rows, *found[0][0])
    parts = [answer(Rows(*(column[at] for column in rows)), *key) for key, at in found]
    order = np.argsort(np.concatenate([at for _, at in found]))
    return {name: _join([part[name] for part in parts])[order] for name in parts[0]}


def _join(parts: list[np.ndarray]) -> np.ndarray:
    """Concatenate rows whose numbers of cells or steps differ, filling the rest with NaN."""
    shape = np.max([part.shape for part in parts], axis=0)

    def widened(part: np.ndarray) -> np.ndarray:
        missing = [(0, 0)] + [(0, gap) for gap in (shape - part.shape)[1:]]
        return np.pad(part, missing, constant_values=np.nan) if np.any(missing) else part

    return np.concatenate([widened(part) for part in parts])
