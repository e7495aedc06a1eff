"""The checks on a table that counts each input of a channel with each output."""

import itertools
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from jaxbound._core.errors import InputError, log
from jaxbound._core.limits import MAX_DRAWS, MAX_SYMBOLS
from jaxbound._core.numerics import Floats
from jaxbound._data import containers
from jaxbound._data.matching import aligned
from jaxbound._data.names import first_of_equals, name_of, whole_number
from jaxbound._data.numbers import checked_whole
from jaxbound._data.symbols import ByColumn, SymbolValues, padded, refuse_repeats
from jaxbound._data.weights import checked_unseen, named_counts, named_pmf

# These head the counts of a list of pairs. One letter, as in y,n, may be an output too.
COUNT_TITLE = re.compile(rf"{'|'.join(containers.TALLY_TITLES)}|cnt|freq|value|n|0", re.IGNORECASE)
MARGIN = re.compile(r"\W*(all|sum|overall|(\w+ )?totals?)\W*", re.IGNORECASE)
# A list of pairs has at least this share of all that its labels can make.
MOSTLY = 0.6
_FEWEST_RAW_PAIRS = 4
_TITLE = "the counts"


def checked_table(given: Any, unseen: Any, keep_sums: bool = False) -> SymbolValues:
    """The result's `ordered` is of its rows."""
    table = named_counts(_unpacked(given))
    is_tally = table.is_tally
    table = _pivoted(table) if table.values.ndim == 1 else table._replace(ordered=True)
    more = checked_unseen(table._replace(is_tally=is_tally), unseen)
    check_cells(table.values.shape[-2], table.k + more)
    if not keep_sums and (table.symbols or table.rows):
        _refuse_margins(table)
    totals = np.maximum(table.values.sum(axis=(-2, -1)), table.values.ndim > 2)
    checked_whole(totals, "the total of the table", MAX_DRAWS)
    return padded(table, table.k + more)


def _unpacked(given: Any) -> Any:
    """A bare array is taken at its word. A frame may be a grid, a list of pairs or a raw log."""
    if isinstance(given, ByColumn):
        raise InputError("these are each column's own counts; tally the pairs, by tally(zip(x, y))")
    if isinstance(given, Mapping) and all(hasattr(row, "items") for row in given.values()):
        rows = containers.lined_up(list(given.values()), _TITLE, 0.0)
        return rows._replace(rows=containers.labels_of(given))
    if isinstance(given, list) and {*map(type, given)} == {tuple} and {*map(len, given)} == {2}:
        _refuse_raw_pairs(given)
    held = containers.as_narwhals(given)
    if not hasattr(held, "columns"):
        return given
    titles = tuple(map(name_of, held.columns))
    if (labels := containers.labels_of(given)) is not None and len(titles) > 1:
        return SymbolValues(given.to_numpy(), titles, _TITLE, rows=labels)
    if len(titles) == 1 or not len(held):
        return given
    check_cells(len(held), len(titles) // 3 or 1)
    return _from_columns(titles, [column.to_list() for column in held.iter_columns()])


def _from_columns(titles: tuple[str, ...], columns: list[list[Any]]) -> SymbolValues:
    texts = [i for i, column in enumerate(columns) if isinstance(column[0], str | bool)]
    if (last := place_of_counts(titles, columns, texts)) is not None:
        counts = columns.pop(last)
        pairs = tuple(map(name_of, zip(*columns, strict=True)))
        return SymbolValues(np.array(counts), pairs, _TITLE, ordered=False, is_tally=True)
    words = [i for i, title in enumerate(titles) if whole_number(title) is None]
    is_run = [len(titles) > 2 and are_labels([*map(str, column)]) for column in columns]
    labels = texts or [
        i for i in words if len(words) == 1 < len(titles) - 1 and (i == 0 or is_run[i])
    ]
    if len(labels) == 1:
        rows = tuple(map(name_of, columns.pop(place := labels[0])))
        return SymbolValues(
            np.transpose(columns), titles[:place] + titles[place + 1 :], _TITLE, rows=rows
        )
    if len(titles) == 2:
        _refuse_raw_pairs([*zip(*columns, strict=True)])
    if labels or is_run[0] or pairs_among(columns) is not None:
        raise InputError(
            "some columns of the table may be labels; make the inputs its index, pass "
            "tally(zip(x, y)) for raw pairs, or pass .to_numpy() if all are counts"
        )
    return SymbolValues(np.transpose(columns), titles, _TITLE)


def place_of_counts(titles: Sequence[str], columns: Sequence[Any], texts: list[int]) -> int | None:
    """Find the counts, if three columns list pairs and their counts."""
    if len(columns) != 3 or len(texts) == 3:
        return None
    if len(texts) == 2:
        return 3 - sum(texts)
    titled = [i for i, title in enumerate(titles) if COUNT_TITLE.fullmatch(title)]
    sure = [i for i in titled if len(titles[i]) > 1 or i == pairs_among(columns)]
    return sure[0] if len(sure) == 1 else None


def pairs_among(columns: Sequence[Any]) -> int | None:
    """Return the third column, if two of three hold most pairs of their values, once each."""
    for first, second in itertools.combinations(range(3), 2) if len(columns) == 3 else ():
        xs, ys = columns[first], columns[second]
        sizes, rows = (len({*xs}), len({*ys})), len(xs)
        if max(sizes) < rows == len({*zip(xs, ys, strict=True)}) >= MOSTLY * sizes[0] * sizes[1]:
            return 3 - first - second
    return None


def are_labels(cells: Sequence[str]) -> bool:
    """Say whether these are the numbers from 0 or from 1, in any order."""
    numbers = {*map(whole_number, cells)}
    return len(cells) > 1 and numbers in ({*range(len(cells))}, {*range(1, len(cells) + 1)})


def may_be_raw(rows: Any) -> bool:
    return len(rows) >= _FEWEST_RAW_PAIRS and 4 * len({*map(tuple, rows)}) <= 3 * len(rows)


def _refuse_raw_pairs(rows: Sequence[Any]) -> None:
    if may_be_raw(rows):
        remedy = "pass tally(zip(x, y)) if they are, or an array if they are counts"
        raise InputError(f"the rows of the table repeat, so they may be raw pairs; {remedy}")


def with_inputs(table: SymbolValues, inputs: Any, normalize: bool) -> tuple[Floats, Floats]:
    """Match the table's rows with the weights of the inputs."""
    given, rows = named_pmf(inputs, normalize)._replace(title="the inputs"), table.values.shape[-2]
    if None in (table.rows, given.symbols) and given.k != rows:
        raise InputError(
            f"the table has {rows} rows and there are {given.k} inputs; give a weight for each "
            "row, or name the inputs on both sides"
        )
    refuse_repeats(table.rows or (), "the table's rows")
    if table.rows is None and given.symbols and not given.ranked:
        log.warning("only the inputs have names, so they go with the table's rows by position")
    by_input = SymbolValues(table.values.swapaxes(-1, -2), table.rows, "the table")
    by_input, given = aligned(by_input._replace(ordered=table.ordered), given)
    check_cells(given.k, table.k)
    return by_input.values.swapaxes(-1, -2), given.values


def _pivoted(pairs: SymbolValues) -> SymbolValues:
    parts = [getattr(symbol, "parts", ()) for symbol in pairs.symbols or ()]
    if {*map(len, parts)} != {2}:
        raise InputError(
            "the table needs a row for each input and a column for each output, or else a count "
            "for each pair (input, output)"
        )
    xs, ys = ([part[i] for part in parts] for i in (0, 1))
    (rows, at_row), (columns, at_column) = _numbered(xs), _numbered(ys)
    check_cells(len(rows), len(columns))
    values = np.zeros((len(rows), len(columns)))
    np.add.at(values, (at_row, at_column), pairs.values)
    return pairs._replace(values=values, symbols=columns, rows=rows)


def _numbered(names: list[str]) -> tuple[tuple[str, ...], list[int]]:
    first = first_of_equals(names)
    places = {name: place for place, name in enumerate(dict.fromkeys(first.values()))}
    return tuple(places), [places[first[name]] for name in names]


def sums_last(values: np.ndarray) -> list[bool]:
    """Say whether the last row, and the last column, is the sum of two or more before it."""
    return [
        each.shape[-1] > 2 and np.array_equal(each[..., :-1].sum(axis=-1), each[..., -1])
        for each in (values.swapaxes(-1, -2), values)
    ]


def _refuse_margins(table: SymbolValues) -> None:
    """`crosstab` and `pivot_table` can add the sums, under any name."""
    sums = sums_last(table.values)
    for what, names, is_sum in zip(
        ("row", "column"), (table.rows, table.symbols), sums, strict=True
    ):
        if is_sum and (all(sums) or (names and MARGIN.fullmatch(names[-1]))):
            remedy = "drop it, or pass a bare array (for a file, see --totals)"
            raise InputError(f"the last {what} of the table is the sum of the others; {remedy}")
        if is_sum:
            log.warning("the last %s of the table is the sum of the others, but is kept", what)


def check_cells(rows: int, columns: int) -> None:
    if not 1 <= rows * columns <= MAX_SYMBOLS:
        size = f"{rows:,} rows of {columns:,}"
        raise InputError(f"the table must have 1 to {MAX_SYMBOLS:,} cells, not {size}")
