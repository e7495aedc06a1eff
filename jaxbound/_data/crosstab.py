"""Counts by stratum, row and column, with their labels and what is known of the columns' order."""

import enum
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from jaxbound._core.errors import InputError, log
from jaxbound._core.limits import MAX_TABLE_CELLS
from jaxbound._core.numerics import Counts
from jaxbound._core.text import listed
from jaxbound._data.containers import as_narwhals
from jaxbound._data.names import GAPS, MISSING, is_missing, name_of, places_of, value_of
from jaxbound._data.symbols import SymbolValues, first_spellings, numbered, refuse_repeats
from jaxbound._data.weights import named_counts

_ORDER_OPTION = "--order a,b,c (order=[...] in Python), from the lowest to the highest"


class Order(enum.Enum):
    """What the order of some labels is worth."""

    ACCIDENT = enum.auto()
    # As a grid has them, which a person or a program may have chosen.
    WRITTEN = enum.auto()
    # An ordered categorical's, or the places of a bare grid.
    RANKS = enum.auto()


class Crosstab(NamedTuple):
    """Counts of shape (strata, r, c). With no strata there is one, and it has no label.

    `first_met` is the row that was given first, before any sorting.
    """

    counts: Counts
    strata: tuple[str, ...]
    rows: tuple[str, ...]
    columns: tuple[str, ...]
    order: Order
    first_met: str = ""

    @property
    def labels(self) -> tuple[tuple[str, ...], ...]:
        return self.strata or ("",), self.rows, self.columns

    def seen(self, axis: int) -> Counts:
        """Return the places of the strata, the rows or the columns that have draws."""
        return np.flatnonzero(self.counts.any(axis=tuple({0, 1, 2} - {axis})))

    def taken(self, axis: int, places: Sequence[int] | Counts) -> "Crosstab":
        name = ("strata", "rows", "columns")[axis]
        labels = getattr(self, name)
        kept: Any = {name: labels and tuple(labels[place] for place in places)}
        return self._replace(counts=self.counts.take(np.array(places, int), axis), **kept)

    def without_missing(self) -> "Crosstab":
        table = self
        for axis, labels in enumerate(self.labels):
            table = table.taken(axis, [i for i, each in enumerate(labels) if not is_missing(each)])
        if not table.counts.any():
            raise InputError("every pair has a missing value, so none is left to test")
        return table


def check_shape(*shape: int) -> None:
    if math.prod(shape) > MAX_TABLE_CELLS:
        size = " by ".join(f"{each:,}" for each in shape)
        raise InputError(
            f"the table would be {size}, past the limit of {MAX_TABLE_CELLS:,} cells; pool its "
            "rare labels, and see that no variable is an id or a measurement"
        )


def checked_counts(values: Any, labels: tuple[str, ...] | None = None) -> Counts:
    side = SymbolValues(values, labels, "the table")
    counts = named_counts(side, side.title, MAX_TABLE_CELLS).values
    named_counts([counts.sum()], side.title)
    return counts.astype(np.int64)


def of_array(values: Any) -> Crosstab:
    """Number the rows and the columns of a bare grid, and any strata, from 1."""
    check_shape(*getattr(values, "shape", ()))
    counts = checked_counts(values)
    if counts.ndim not in (2, 3):
        forms = "r by c, or strata by r by c"
        raise InputError(f"the table must be {forms}, and not of shape {counts.shape}")
    check_shape(*counts.shape)
    strata = numbered(len(counts)) if counts.ndim == 3 else ()
    r, c = counts.shape[-2:]
    return Crosstab(counts.reshape(-1, r, c), strata, numbered(r), numbered(c), Order.RANKS)


def of_keys(counts: Mapping[Any, Any], is_written: bool = False) -> Crosstab:
    """Take a count for each (row, column), or for each (stratum, row, column)."""
    return of_labels([*zip(*counts, strict=True)], [*counts.values()], is_written)


def of_labels(variables: Sequence[Any], counts: Any = None, is_written: bool = False) -> Crosstab:
    """Count the labels of any stratum, the row and the column, which come side by side.

    Each has one draw, or else its `counts`. If those have two axes, the last variable labels the
    second. Labels are sorted unless they are `is_written`, since the draws choose which is first.
    """
    coded = [_coded(cells) for cells in variables]
    check_shape(*(len(values) for _, values in coded))
    labels, places, firsts, order = [], [], [], Order.ACCIDENT
    for cells, (codes, values) in zip(variables, coded, strict=True):
        names = first_spellings([MISSING if is_missing(x) else name_of(x) for x in values])
        its, order = _arranged([*dict.fromkeys(names)], cells, is_written)
        place = {name: i for i, name in enumerate(its)}
        labels.append(its)
        firsts.append(names[0] if names else "")
        places.append(np.array([place[name] for name in names], int)[codes])
    counts = checked_counts(np.ones(len(places[0])) if counts is None else counts)
    if counts.ndim == 2:
        places[:-1] = (each[:, None] for each in places[:-1])
    table = np.zeros([*map(len, labels)], np.int64)
    np.add.at(table, tuple(places), counts)
    strata = labels[0] if len(labels) == 3 else ()
    table = table.reshape(-1, *table.shape[-2:])
    return Crosstab(table, strata, labels[-2], labels[-1], order, firsts[-2])


def _coded(cells: Any) -> tuple[Counts, Any]:
    """Return the distinct values, and before them the place of each cell among those."""
    import pandas as pd

    if not isinstance(cells, pd.Series | pd.Index | np.ndarray):
        held = as_narwhals(cells)
        cells = np.fromiter(cells if held is None else held.to_list(), object)
    try:
        codes, values = pd.factorize(cells)
    except TypeError as error:
        raise InputError(f"a label must be a number, a text or a tuple ({error})") from None
    # A missing value has the code −1.
    return codes, [*values, None] if np.any(codes < 0) else values


def _arranged(labels: list[str], cells: Any, is_written: bool) -> tuple[tuple[str, ...], Order]:
    categories, are_ranks = _categories(cells)
    if are_ranks or (categories and not is_written):
        rank = {name_of(category): i for i, category in enumerate(categories)}
        labels.sort(key=lambda label: rank.get(label, len(rank)))
    elif not is_written:
        labels = [labels[i] for i in sorted_places(labels)]
    order = Order.RANKS if are_ranks else Order.WRITTEN if is_written else Order.ACCIDENT
    return tuple(labels), order


def _categories(cells: Any) -> tuple[list[Any], bool]:
    """Return the categories that a column declares, and whether they are ordered."""
    dtype: Any = getattr(cells, "dtype", None)
    if hasattr(dtype, "ordered"):
        return [*dtype.categories], bool(dtype.ordered)
    # A Categorical of polars has them in the order in which it met them, and an Enum does not.
    if type(dtype).__name__ == "Enum":
        return [*dtype.categories], True
    if getattr(getattr(cells, "type", None), "ordered", False):
        whole = cells.combine_chunks() if hasattr(cells, "chunks") else cells
        return whole.dictionary.to_pylist(), True
    return [], False


def _numbers_of(labels: Sequence[str]) -> list[float] | None:
    truths = {"false": "0", "true": "1"}
    return places_of([truths.get(label.casefold(), label) for label in labels])


def sorted_places(labels: Sequence[str]) -> list[int]:
    """Sort by number if all are numbers, and otherwise by text. A missing value comes last."""
    present = [label for label in labels if not is_missing(label)]
    number = dict(zip(present, _numbers_of(present) or (), strict=False))
    keys = [(is_missing(label), number.get(label, 0), label) for label in labels]
    return sorted(range(len(labels)), key=keys.__getitem__)


def ranked(table: Crosstab, order: Iterable[Any] | None, is_one_sided: bool) -> Crosstab:
    """Put the columns in rising order, for a trend. Those with no draws and no rank are dropped."""
    if order is not None:
        return _in_order(table, order)
    if table.order is not Order.RANKS or MISSING in table.columns:
        table = table.taken(2, table.seen(2))
    labels = table.columns
    # Among words, `None` may be a level.
    if gaps := [
        x for x in labels if is_missing(x) or (x in GAPS and _numbers_of([*{*labels} - GAPS]))
    ]:
        raise _no_rank(gaps)
    if table.order is Order.RANKS:
        return table
    if (numbers := _numbers_of(labels)) and len({*numbers}) == len(labels):
        return table.taken(2, sorted_places(labels))
    if len(labels) < (2 if is_one_sided else 3):
        return table
    is_sorted = any([*labels] == sorted(labels, key=key) for key in (str, str.casefold))
    if table.order is Order.ACCIDENT or is_sorted:
        why = "are in alphabetical order" if table.order is Order.WRITTEN else "have no order"
        raise InputError(
            f"a trend needs ranks, and the columns {listed(labels, 8)} {why}; pass {_ORDER_OPTION}"
        )
    log.warning(
        "the columns are ranked as written, %s; if not, pass %s", listed(labels), _ORDER_OPTION
    )
    return table


def _in_order(table: Crosstab, order: Iterable[Any]) -> Crosstab:
    if isinstance(order, str | set | frozenset) or not isinstance(order, Iterable):
        raise InputError(f"order must be a list of the columns' labels, not {order!r:.40}")
    names = [name_of(label) for label in order]
    refuse_repeats(names, "the order")
    rank = {key: i for keys in (map(value_of, names), names) for i, key in enumerate(keys)}
    ranks = [rank.get(label, rank.get(value_of(label))) for label in table.columns]
    if lacking := [table.columns[i] for i in table.seen(2) if ranks[i] is None]:
        if {*lacking} <= GAPS:
            raise _no_rank(lacking)
        raise InputError(f"the order lacks {listed(lacking)}; it must list every column")
    kept = sorted((rank, place) for place, rank in enumerate(ranks) if rank is not None)
    if len(dict(kept)) < len(kept):
        raise InputError(f"two of the columns {listed(table.columns, 8)} have one rank; merge them")
    return table.taken(2, [place for _, place in kept])


def _no_rank(gaps: Sequence[str]) -> InputError:
    remedy = "pass --missing drop (missing='drop' in Python)"
    return InputError(f"a missing value ({listed(gaps)}) has no rank; {remedy}")
