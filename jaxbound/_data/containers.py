"""The one door for data in Python: take the numbers, and any names, from whatever holds them."""

import collections
import numbers
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from jaxbound._core.errors import InputError
from jaxbound._core.limits import MAX_SYMBOLS
from jaxbound._core.numerics.masks import refuse_masked
from jaxbound._data.names import first_of_equals, is_missing, name_of, places_of
from jaxbound._data.numbers import check_batch
from jaxbound._data.symbols import (
    Family,
    Ranked,
    SymbolValues,
    Unnamed,
    refuse_a_list,
    refuse_repeats,
    with_distinct_symbols,
)

# What pandas, polars and pyarrow call the counts that they make.
TALLY_TITLES = ("count", "counts", "len", "size", "proportion", "count_all")
_VALUE_TITLE = re.compile(r"count|weights?|prob(s|ability)?|freq(uency)?|observed", re.IGNORECASE)
# These may as well be symbols.
_DOUBTFUL_TITLE = re.compile(r"[npw]|total|share|hits|values?", re.IGNORECASE)
_MOST_COLUMNS_OF_A_LIST = 4
# Its `values` are not yet checked, and may be a list.
_side: Callable[..., SymbolValues] = SymbolValues


def unpacked(given: Any, title: str, lacking: float = 0.0) -> SymbolValues:
    """Where rows have names of their own, `lacking` stands for a symbol that one does not name."""
    refuse_masked(given, title)
    if isinstance(given, Mapping):
        return _mapping(given, title, lacking)
    if isinstance(given, tuple) and hasattr(given, "_asdict"):
        return _mapping(given._asdict(), title, lacking)
    if isinstance(given, list | tuple):
        return _rows(given, title, lacking)
    if fields := getattr(getattr(given, "dtype", None), "names", None):
        columns = [given[field] for field in fields]
        return _or_listed(_side(np.transpose(columns), fields, title), fields, columns)
    held = as_narwhals(given)
    if hasattr(held, "columns"):
        return _frame(given, held, title)
    if held is not None and len(held) and isinstance(held[0], Mapping):
        return _rows(held.to_list(), title, lacking)
    if held is not None:
        return _series(given, held.to_numpy(), held.name, title)
    return _side(given, None, title)


def as_narwhals(given: Any) -> Any:
    """Wrap a frame or a series of pandas, polars or pyarrow, and import none of them."""
    if isinstance(given, np.ndarray | np.generic | numbers.Number | Sequence | Mapping):
        return None
    import narwhals

    if arrow := narwhals.dependencies.get_pyarrow():
        given = arrow.table(given) if isinstance(given, arrow.RecordBatch) else given
        given = arrow.chunked_array([given]) if isinstance(given, arrow.Array) else given
    try:
        held = narwhals.from_native(given, pass_through=True, allow_series=True)
    except narwhals.exceptions.DuplicateError:
        raise InputError("the title of a column is repeated; give each one once") from None
    if isinstance(held, narwhals.LazyFrame):
        raise InputError("a lazy frame holds no data yet; pass its .collect()")
    return held if isinstance(held, narwhals.DataFrame | narwhals.Series) else None


def is_pandas(given: Any) -> bool:
    """Only pandas, and what imitates it, labels its rows."""
    return isinstance(getattr(given, "index", None), Iterable)


def _only_counts(index: Any) -> bool:
    """This is what pandas gives to values without names."""
    return (getattr(index, "start", 1), getattr(index, "step", 1)) == (0, 1) and index.name is None


def labels_of(given: Any) -> tuple[str, ...] | None:
    if isinstance(given, Mapping):
        return None if isinstance(given, Unnamed) else tuple(map(name_of, given))
    labelled = is_pandas(given) and not _only_counts(given.index)
    return tuple(map(name_of, given.index)) if labelled else None


def _mapping(given: Mapping[Any, Any], title: str, lacking: float) -> SymbolValues:
    values, labels = list(given.values()), labels_of(given)
    if values and isinstance(values[0], Mapping):
        return _rows(values, title, lacking)._replace(rows=labels)
    if values and np.ndim(values[0]):
        flat = all(np.ndim(each) == 1 and not labels_of(each) for each in values)
        is_table = flat and len({*map(len, values)}) == 1 and len(values) > 1
        wide = _rows(values, title, lacking)._replace(rows=labels, may_be_columns=True)
        return _or_listed(wide, labels or (), values) if is_table else wide
    ranked, ordered = isinstance(given, Ranked), not isinstance(given, collections.Counter)
    numbering = tuple(given) if labels is None else None
    side = _side(values, labels, title, ranked=ranked, ordered=ordered, numbering=numbering)
    maybe = getattr(given, "row_numbers", None)
    side = side._replace(is_counter=not ordered, is_tally=not ordered)
    return side._replace(fixed=isinstance(given, Family), maybe_labels=maybe)


def _rows(rows: Sequence[Any], title: str, lacking: float) -> SymbolValues:
    if not rows or isinstance(rows[0], numbers.Number | str):
        return _side(rows, None, title)
    if {*map(type, rows)} <= {list, tuple, np.ndarray} or not any(map(_has_names, rows)):
        refuse_a_list(side := _side(rows, None, title, may_be_list=_may_be_pairs(rows)))
        return side
    wide = lined_up(rows, title, lacking)
    is_table = wide.symbols and wide.ordered
    return (
        _or_listed(wide, wide.symbols or (), zip(*wide.values, strict=True)) if is_table else wide
    )


def lined_up(rows: Sequence[Any], title: str, lacking: float) -> SymbolValues:
    each = [with_distinct_symbols(unpacked(row, title, lacking)) for row in rows]
    if all(row.symbols is None for row in each):
        return _side([row.values for row in each], None, title)
    if any(row.symbols is None or np.ndim(row.values) != 1 for row in each):
        raise InputError(f"only some rows of {title} are named; name all of them, or none")
    first = first_of_equals(symbol for row in each for symbol in row.symbols or ())
    symbols = tuple(dict.fromkeys(first.values()))
    check_batch(len(each), len(symbols))
    names = [[first[symbol] for symbol in row.symbols or ()] for row in each]
    named = [dict(zip(its, row.values, strict=True)) for its, row in zip(names, each, strict=True)]
    for its in names:
        refuse_repeats(its, title)
    values = [[row.get(symbol, lacking) for symbol in symbols] for row in named]
    ordered = all(row.ordered and row.symbols == symbols for row in each)
    return _side(values, symbols, title, ordered=ordered, is_tally=any(r.is_tally for r in each))


def _has_names(row: Any) -> bool:
    is_record = hasattr(row, "columns") or hasattr(row, "_asdict")
    return isinstance(row, Mapping) or is_record or labels_of(row) is not None


def _series(given: Any, values: Any, name: Any, title: str) -> SymbolValues:
    if (labels := labels_of(given)) is None:
        numbering = tuple(map(str, given.index)) if is_pandas(given) else None
        # Counts that have a name are a table's column. A Series made from a dict has none.
        maybe = None if title.endswith(" counts") and name is not None else numbering
        return _side(values, None, title, numbering=numbering, maybe_labels=maybe)
    categories = tuple(map(name_of, getattr(given.index, "categories", ())))
    in_order = labels == categories or _ascend(labels)
    tallied = name in ("count", "proportion", "n") and not in_order and _by_count(values)
    is_tally = tallied or name == "count"
    order = categories if getattr(given.index, "ordered", False) else None
    return _side(values, labels, title, ordered=not tallied, order=order, is_tally=is_tally)


def _ascend(symbols: Sequence[str]) -> bool:
    return (places := places_of(symbols)) is not None and places == sorted(places)


def _by_count(counts: Any) -> bool:
    """`value_counts` sorts by count, and `reindex` and `sort_index` seldom leave that so."""
    steps = np.diff(counts) if np.asarray(counts).dtype.kind in "fiu" else np.zeros(0)
    return bool(np.all(steps <= 0) or (len(steps) > 1 and np.all(steps >= 0)))


def _frame(given: Any, held: Any, title: str) -> SymbolValues:
    """A frame has a symbol in each column, unless it lists a symbol and its value in each row."""
    titles = tuple(map(name_of, held.columns))
    one = titles[0] if len(titles) == 1 else ""
    if one in TALLY_TITLES or _VALUE_TITLE.fullmatch(one) or (one == "n" and labels_of(given)):
        return _series(given, held.to_numpy()[:, 0], titles[0], title)
    # narwhals takes a wide pandas frame a column at a time.
    values = given.to_numpy() if is_pandas(given) else held.to_numpy()
    if _only_counts(getattr(given, "columns", None)):
        return _side(values, None, title, maybe_labels=titles, rows=labels_of(given))
    wide = _side(values, titles, title, rows=labels_of(given))
    return _or_listed(wide, titles, (column.to_list() for column in held.iter_columns()))


def _or_listed(wide: SymbolValues, titles: Sequence[str], given: Iterable[Any]) -> SymbolValues:
    """Read a table with a symbol and its value in each row, if this is one and not a batch."""
    if not 1 < len(titles) <= _MOST_COLUMNS_OF_A_LIST or len(wide.values) > MAX_SYMBOLS:
        return wide
    columns = [list(column) for column in given]
    firsts = [next((cell for cell in column if not is_missing(cell)), 0) for column in columns]
    numeric = [i for i, first in enumerate(firsts) if _is_number(first)]
    tallies = [*TALLY_TITLES, *(f"{title}_count" for title in titles)]
    if len(numeric) == 2 == len(titles):
        labelled = [i for i in numeric if _may_label(columns[1 - i])]
        values = [i for i in numeric if titles[i] in tallies]
        values = values or [i for i in labelled if _VALUE_TITLE.fullmatch(titles[i])]
        if len(values) != 1:
            # Two letters, as in y,n or p,q, are symbols.
            titled = any(_DOUBTFUL_TITLE.fullmatch(titles[i]) for i in labelled)
            titled &= len("".join(titles)) > 2 or any(map(_is_run, columns))
            return wide._replace(may_be_list=titled and _sums_vary(zip(*columns, strict=True)))
        numeric = values
    if len(numeric) != 1:
        if numeric and any(isinstance(first, str) for first in firsts):
            refuse_a_list(wide._replace(may_be_list=True))
        return wide._replace(may_be_list=titles[-1] in tallies)
    counts = columns.pop(numeric[0])
    symbols = tuple(map(name_of, zip(*columns, strict=True) if columns[1:] else columns[0]))
    tallied = (titles[numeric[0]] in tallies or titles[numeric[0]] == "n") and not _ascend(symbols)
    is_tally = tallied or titles[numeric[0]] in ("count", "len")
    return _side(counts, symbols, wide.title, ordered=not tallied, is_tally=is_tally)


def _may_label(cells: Sequence[Any]) -> bool:
    """Say whether numbers are distinct, and either rise or have few gaps."""
    if len(cells) < 2 or not all(map(_is_number, cells)) or len({*cells}) < len(cells):
        return False
    return list(cells) == sorted(cells) or max(cells) - min(cells) < 2 * len(cells)


def _may_be_pairs(rows: Sequence[Any]) -> bool:
    """Recognise what `np.unique(x, return_counts=True)` and `Counter.most_common` return."""
    if isinstance(rows, tuple) and [type(row) for row in rows] == [np.ndarray] * 2:
        labels, counts = rows
        return labels.ndim == 1 and counts.dtype.kind == "i" and _is_run(labels.tolist())
    if not all(type(row) is tuple and len(row) == 2 and type(row[1]) is int for row in rows):
        return False
    labels, counts = zip(*rows, strict=True)
    return isinstance(labels[0], str) or (
        _is_run(labels) and _sums_vary(rows) and _by_count(counts)
    )


def _is_run(cells: Sequence[Any]) -> bool:
    return _may_label(cells) and np.all(np.diff(sorted(cells)) == 1).item()


def _sums_vary(rows: Iterable[Any]) -> bool:
    """Those of pmfs do not, nor do those of samples of one size."""
    sums = np.array([*rows], float).sum(axis=1)
    return not np.allclose(sums, sums[0])


def _is_number(cell: Any) -> bool:
    return isinstance(cell, numbers.Number) and not isinstance(cell, bool)
