"""The door for a table of two variables in Python: a grid, pairs with counts, or raw pairs."""

import numbers
from collections.abc import ItemsView, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from jaxbound._core.errors import InputError, log
from jaxbound._core.numerics.masks import refuse_masked
from jaxbound._core.text import listed
from jaxbound._data import crosstab, tables
from jaxbound._data.containers import as_narwhals, is_pandas, labels_of
from jaxbound._data.crosstab import Crosstab, Order
from jaxbound._data.likeness import outline
from jaxbound._data.names import is_missing, name_of
from jaxbound._data.observed import FEW
from jaxbound._data.symbols import ByColumn, numbered, refuse_repeats

_IF_RAW = "pass samples=True if they are raw pairs, or samples=False if they are counts"
_SAY = (
    "pass columns=[rows, columns, counts] for pairs with counts, or samples=True and "
    "columns=[rows, columns] for raw pairs, and any strata=; for a grid, make its labels the index"
)
# So many rows tell whether the rows repeat.
_SAMPLE = 10_000


class Meant(NamedTuple):
    """What the caller says of a table."""

    samples: bool | None = None
    columns: Sequence[Any] | None = None
    strata: Any = None

    @property
    def picks(self) -> bool:
        return self.columns is not None or self.strata is not None


def checked_crosstab(given: Any, meant: Meant) -> Crosstab:
    table = given if isinstance(given, Crosstab) else _checked(given, meant)
    for labels in table.labels:
        _note_twins(labels)
    return table


def _checked(given: Any, meant: Meant) -> Crosstab:
    refuse_masked(given, "the table")
    is_many = isinstance(given, Iterable) or as_narwhals(given) is not None
    if isinstance(given, str | bytes | ByColumn) or not is_many:
        forms = "a grid, a frame, pairs with counts or raw pairs"
        raise InputError(f"the table must be {forms}, not of type {type(given).__name__}")
    table = _of_anything([*given] if isinstance(given, Iterator | ItemsView) else given, meant)
    if not meant.samples:
        _refuse_totals(table)
    return table


def _of_anything(given: Any, meant: Meant) -> Crosstab:
    if hasattr(held := as_narwhals(given), "columns"):
        return _of_frame(given, held, meant)
    if is_pandas(given) and given.index.nlevels > 1 and not meant.samples:
        return _of_levels(given, meant)
    if held is not None:
        given = held.to_list()
    if isinstance(given, Mapping):
        return _of_mapping(given, meant)
    if fields := getattr(getattr(given, "dtype", None), "names", None):
        return _of_columns({field: given[field] for field in fields}, meant)
    if not (isinstance(given, list | tuple) and given):
        return _of_rows(given, meant)
    if all(type(row) is dict and not any(map(_is_tally, row.values())) for row in given):
        titles = dict.fromkeys(title for record in given for title in record)
        return _of_columns({title: [row.get(title) for row in given] for title in titles}, meant)
    if all(map(_is_tally, given)) and not meant.samples:
        return _of_mapping(dict(enumerate(given, 1)), meant)
    if not meant.samples and all(map(_is_item, given)):
        return _of_rows([(*key, count) for key, count in given], meant._replace(samples=False))
    return _of_rows(given, meant)


def _is_tally(given: Any) -> bool:
    """Say whether these are counts with labels."""
    if is_pandas(given):
        if given.ndim == 2:
            return labels_of(given) is not None
        is_keyed = _is_labelled(given.index) or (given.name is None and labels_of(given))
        return bool(is_keyed) and not _has_words(given)
    return isinstance(given, Mapping)


def _is_labelled(index: Any) -> bool:
    # Rows that were filtered or sorted keep their numbers, which label nothing.
    return any(index.names) or index.dtype.kind != "i"


def _is_item(row: Any) -> bool:
    """Recognise one of what `Counter.most_common` returns for pairs."""
    is_keyed = isinstance(row, tuple) and len(row) == 2 and isinstance(row[0], tuple)
    return is_keyed and not _has_words(row[1:])


def _of_rows(given: Any, meant: Meant) -> Crosstab:
    """A bare array of numbers is taken at its word, but tuples may be pairs."""
    is_said = meant.samples or meant.picks
    if not isinstance(given, list | tuple):
        if (array := np.asarray(given)).ndim == 2 and (is_said or array.dtype.kind in "bUO"):
            is_lying = meant.samples and len(array) == 2 < array.shape[1]
            return _of_columns(dict(enumerate(array if is_lying else array.T)), meant)
    elif all(map(_is_flat, given)) and len({*map(len, given)}) == 1:
        are_tuples = all(isinstance(row, tuple) for row in given)
        # As in (x, y), the variables may each come whole.
        is_lying = 1 < len(given) < min(len(given[0]), 4) and not are_tuples
        if is_lying and (meant.samples or any(_has_words(row[1:]) for row in given)):
            return _of_columns(dict(enumerate(given)), meant)
        if are_tuples or is_said or any(map(_has_words, given[:_SAMPLE])):
            return _of_columns(dict(enumerate(zip(*given, strict=True))), meant)
    if is_said:
        raise InputError("samples=, columns= and strata= need a frame, or rows of one length")
    table = crosstab.of_array(given)
    if all(tables.sums_last(table.counts)):
        log.warning("the last row and column are the sums of the others, but are kept")
    sides = table.counts[0].T if len(table.columns) == 2 else table.counts[0]
    if meant.samples is None and not table.strata and _may_be_raw([*sides]):
        log.warning("the numbers are read as counts, but repeat as raw pairs do; %s", _IF_RAW)
    if meant.samples is None and not table.strata and _list_pairs(table.counts[0].T.tolist()):
        log.warning("the numbers are read as a grid; if they list pairs, pass columns=[0, 1, 2]")
    return table


def _of_mapping(given: Mapping[Any, Any], meant: Meant) -> Crosstab:
    values = [*given.values()]
    are_named = any(map(_is_tally, values))
    if values and all(map(_is_flat, values)) and not (are_named and not meant.samples):
        if len({*map(len, values)}) > 1:
            raise InputError("the lists in the table's dict must be of one length")
        return _of_columns(dict(given), meant, keys_are_rows=True)
    if meant.samples or meant.picks:
        raise InputError("a dict of counts takes no samples=, columns= or strata=")
    counts = dict(_flattened(given, ()))
    if {*map(len, counts)} not in ({2}, {3}):
        keys = "(row, column), or each (stratum, row, column)"
        raise InputError(f"a dict must hold a dict for each row, or a count for each {keys}")
    table = crosstab.of_keys(counts, is_written=are_named)
    # A tally's order is an accident, and so is any on which the rows differ.
    while values and all(type(each) is dict for each in values):
        if all(tuple(map(name_of, each)) == table.columns for each in values):
            return table
        values = [inner for each in values for inner in each.values()]
    return table._replace(order=Order.ACCIDENT)


def _flattened(given: Any, above: tuple[Any, ...]) -> Iterator[tuple[tuple[Any, ...], Any]]:
    for key, value in given.items():
        if hasattr(value, "items"):
            yield from _flattened(value.T if hasattr(value, "columns") else value, (*above, key))
        else:
            yield (key if isinstance(key, tuple) and not above else (*above, key)), value


def _of_levels(counts: Any, meant: Meant) -> Crosstab:
    """This is what pandas' `groupby` and `value_counts` give."""
    index = counts.index
    names = [i if name is None else name for i, name in enumerate(index.names)]
    levels = {name: index.get_level_values(i) for i, name in enumerate(names)}
    strata = _popped(levels, meant.strata)
    variables = [*strata, *_picked(levels, meant.columns)]
    if len(variables) not in (2, 3) or len(names) > len({*names}):
        raise InputError(f"the index has the levels {_titles(names)}; it needs two, and any strata")
    return crosstab.of_labels(variables, counts.to_numpy())


def _of_frame(given: Any, held: Any, meant: Meant) -> Crosstab:
    columns = {each.name: each.to_native() for each in held.iter_columns()}
    if not is_pandas(given):
        # A pivot of polars has its columns in the order in which it met them.
        table = _of_columns(columns, meant)
        return table._replace(order=Order.ACCIDENT) if table.order is Order.WRITTEN else table
    index, is_pivot = given.index, any(given.columns.names)
    is_picked = meant.samples or meant.columns is not None or meant.strata in columns
    if is_picked or any(map(_has_words, columns.values())):
        return _of_columns(columns, meant)
    if not _is_labelled(index):
        if is_pivot and meant.samples is None and labels_of(given) is None:
            remedy = "make them its index, or pass samples=False if all are counts"
            raise InputError(f"a column of the pivot table may hold its rows' labels; {remedy}")
        return _of_columns(columns, meant, rows=labels_of(given))
    if len(columns) == 1 < index.nlevels:
        return _of_levels(given.iloc[:, 0], meant)
    if meant.samples is None and not is_pivot and _may_be_raw([*columns.values()]):
        raise InputError(f"the rows of the frame repeat; {_IF_RAW}")
    levels = {name or i: index.get_level_values(i) for i, name in enumerate(index.names)}
    strata = _popped(levels, meant.strata)
    if len(levels) != 1:
        remedy = "it needs one for the rows, and strata= may name another"
        raise InputError(f"the index has the levels {_titles(index.names)}; {remedy}")
    return _of_grid([*strata, *levels.values()], given.columns, given.to_numpy())


class _Columns:
    """The columns of a frame, less any of strata. Those with no titles are keyed by their places.

    Attributes:
        heads: The first cells of each.
        words: The places of those that cannot be counts.
        widths: How many columns of labels there may be. Of three, the first has the strata.
    """

    def __init__(self, columns: dict[Any, Any], strata: list[Any], is_bare: bool) -> None:
        self.titles, self.cells = [*columns], [*columns.values()]
        self.strata, self.is_bare = strata, is_bare
        if not self.cells or not len(self.cells[0]):
            raise InputError("the table must not be empty")
        self.heads = [_head(each) for each in self.cells]
        self.words = [i for i, head in enumerate(self.heads) if _has_words(head)]
        self.widths = (2, 3) if is_bare and not strata else (2,)

    def repeat(self, places: Iterable[int]) -> bool:
        """Say whether two rows of a stratum agree in these columns."""
        rows = [*zip(*map(_head, self.strata), *(self.heads[i] for i in places), strict=True)]
        return len({*rows}) < len(rows)

    def unclear(self, more: str = "") -> InputError:
        return InputError(f"the table has the columns {_titles(self.titles)}; {_SAY}{more}")


def _of_columns(
    given: dict[Any, Any], meant: Meant, keys_are_rows: bool = False, rows: Any = None
) -> Crosstab:
    """The last two arguments label a grid that has no column of labels."""
    is_bare = [*given] == [*range(len(given))]
    strata = _popped(given, meant.strata)
    if meant.columns is not None:
        picked = _picked(given, meant.columns)
        if len(picked) != (2 if meant.samples else 3):
            raise InputError(f"columns= has {len(picked)} titles; {_SAY}")
        counts = None if meant.samples else np.asarray(picked.pop())
        return crosstab.of_labels([*strata, *picked], counts)
    columns = _Columns(given, strata, is_bare)
    cells, words = columns.cells, columns.words
    may_be_raw = meant.samples is None and bool(words or not keys_are_rows)
    if meant.samples or (may_be_raw and _are_raw(columns)):
        if len(cells) not in columns.widths:
            raise columns.unclear()
        return crosstab.of_labels([*strata, *cells])
    if (place := _place_of_counts(columns, meant.samples is None)) is not None:
        counts = np.asarray(cells.pop(place))
        return crosstab.of_labels([*strata, *cells], counts)
    if len(words) == 1 and len(cells) > 2 and not columns.repeat(words):
        rows, _ = cells.pop(words[0]), columns.titles.pop(words[0])
        titles = None if is_bare else columns.titles
        return _of_grid([*strata, rows], titles, np.transpose([*map(np.asarray, cells)]))
    if words or strata:
        raise columns.unclear()
    if meant.samples is None:
        _doubt_a_grid(columns, keys_are_rows)
    grid = np.array([*map(np.asarray, cells)])
    if keys_are_rows:
        return _of_grid([columns.titles], None, grid)
    if is_bare and rows is None:
        return crosstab.of_array(grid.T)
    return _of_grid([rows or numbered(grid.shape[1])], columns.titles, grid.T)


def _are_raw(columns: _Columns) -> bool:
    """Say whether these can only be draws, and not counts in text or with titles among them."""
    words, width = columns.words, len(columns.cells)
    present = [[cell for cell in head if not is_missing(cell)] for head in columns.heads]
    is_mixed = any(len({isinstance(cell, str) for cell in cells}) > 1 for cells in present)
    if is_mixed or all(str(cell).isdecimal() for cells in present for cell in cells):
        return False
    return width in (2, len(words)) and any(columns.repeat([i]) for i in words)


def _place_of_counts(columns: _Columns, may_be_raw: bool) -> int | None:
    """Find the counts, if these are pairs with counts."""
    titles, words, last = [*map(name_of, columns.titles)], columns.words, len(columns.cells) - 1
    if columns.is_bare:
        is_listed = words and last not in words and (words[1:] or columns.repeat(words))
        is_listed = is_listed or (may_be_raw and not words and _list_pairs(columns.heads))
        place = last if is_listed else None
    else:
        place = tables.place_of_counts(titles, columns.heads, words)
    if place is None:
        return None
    labels = [i for i in range(last + 1) if i != place]
    if last not in columns.widths or not (words[1:] or any(columns.repeat([i]) for i in labels)):
        raise columns.unclear()
    # The numbers may be a third variable, such as a rating.
    if columns.is_bare:
        may_be_raw &= tables.may_be_raw([*zip(*columns.heads, strict=True)])
    else:
        may_be_raw &= columns.repeat(labels) and not tables.COUNT_TITLE.fullmatch(titles[place])
    if may_be_raw:
        raise columns.unclear()
    return place


def _list_pairs(columns: Sequence[Any]) -> bool:
    """Say whether the first two of three columns hold all the pairs of their values, once each.

    Most pairs are enough where the values number the rows and the columns of a grid.
    """
    if tables.pairs_among(columns) != 2:
        return False
    xs, ys, _ = columns
    are_places = all(tables.are_labels([*map(name_of, {*each})]) for each in (xs, ys))
    return len(xs) > 3 and (len({*xs}) * len({*ys}) == len(xs) or are_places)


def _doubt_a_grid(columns: _Columns, keys_are_rows: bool) -> None:
    """Among columns that all hold numbers, some may be labels."""
    heads = columns.heads
    if len(heads) == 2 and tables.may_be_raw([*zip(*heads, strict=True)]):
        raise InputError(f"the rows of the table repeat; {_IF_RAW}")
    has_labels = tables.pairs_among(heads) is not None
    if not columns.is_bare:
        first, *others = (name_of(title)[:1].isdigit() for title in columns.titles)
        has_corner = not first and all(others)
        steps = {*np.diff(np.array(heads[0], float))}
        is_numbered = steps == {1} or (len(heads[0]) > 2 and len(steps) == 1 and min(steps) > 0)
        has_labels |= len(heads) > 2 and not keys_are_rows and (has_corner or is_numbered)
        # So many rows are likelier a log's.
        has_labels |= len(heads[0]) > FEW
    if has_labels:
        raise columns.unclear(", or pass samples=False if all are counts")


def _of_grid(sides: list[Any], titles: Any, values: Any) -> Crosstab:
    """`sides` label the rows of the grid: with their strata, if there are any, and their own."""
    crosstab.check_shape(*values.shape)
    titles = numbered(values.shape[1]) if titles is None else titles
    names, rows = tuple(map(name_of, titles)), [*zip(*map(_listed, sides), strict=True)]
    refuse_repeats([name_of(row if row[1:] else row[0]) for row in rows], "the table's rows")
    if values.dtype.kind == "f" and np.isnan(values).any():
        raise InputError("the table has an empty cell; if its count is 0, pass .fillna(0)")
    counts = crosstab.checked_counts(values, names)
    if all(tables.sums_last(counts)):
        if not all(tables.MARGIN.fullmatch(name) for name in (name_of(rows[-1][0]), names[-1])):
            raise _total("last row and column are")
        log.warning("the last row and column are totals, and are left out")
        sides, titles, counts = (
            [_listed(each)[:-1] for each in sides],
            titles[:-1],
            counts[:-1, :-1],
        )
    return crosstab.of_labels([*sides, titles], counts, is_written=True)


def _refuse_totals(table: Crosstab) -> None:
    """Beside a column of successes, one called `total` is larger than the sum of the others."""
    for axis, labels in enumerate(table.labels):
        for place in (i for i, label in enumerate(labels) if tables.MARGIN.fullmatch(label)):
            its = table.counts.take(place, axis)
            if its.any() and len(labels) > 1 and np.all(2 * its >= table.counts.sum(axis=axis)):
                raise _total(f"{('stratum', 'row', 'column')[axis]} {labels[place]!r} is")


def _note_twins(labels: Sequence[str]) -> None:
    first: dict[str, str] = {}
    for label in labels if len(labels) <= _SAMPLE else ():
        if (twin := first.setdefault(outline(label), label)) != label:
            both = listed([twin, label])
            log.warning("%s are taken for two labels; spell them alike if they are one", both)
            return


def _total(which: str) -> InputError:
    remedy = "leave out the margins, or pass a bare array if it is none (or samples=True if raw)"
    return InputError(f"the table's {which} taken for a total; {remedy}")


def _popped(columns: dict[Any, Any], title: Any) -> list[Any]:
    """Take out the column with this title, if one is named."""
    if title is None:
        return []
    if not any(title is each or np.array_equal(title, each) for each in columns):
        raise InputError(f"there is no column {title!r:.40} left, among {_titles(columns)}")
    return [columns.pop(title)]


def _picked(columns: dict[Any, Any], titles: Sequence[Any] | None) -> list[Any]:
    if titles is None:
        return [*columns.values()]
    if not _is_flat(titles):
        raise InputError(f"columns= must be a list of titles, not {titles!r:.40}")
    return [cells for title in titles for cells in _popped(columns, title)]


def _titles(titles: Iterable[Any]) -> str:
    return listed([*map(str, titles)], 10)


def _is_flat(cells: Any) -> bool:
    if isinstance(cells, list | tuple):
        return not (cells and isinstance(cells[0], list | np.ndarray))
    return isinstance(cells, range) or np.ndim(cells) == 1


def _listed(cells: Any) -> list[Any]:
    if (held := as_narwhals(cells)) is not None:
        return held.to_list()
    return cells.tolist() if hasattr(cells, "tolist") else [*cells]


def _head(cells: Any) -> list[Any]:
    return _listed(cells.iloc[:_SAMPLE] if is_pandas(cells) else cells[:_SAMPLE])


def _has_words(cells: Any) -> bool:
    """Say whether some of these cannot be counts."""
    present = (cell for cell in _head(cells) if not is_missing(cell))
    return any(isinstance(x, bool) or not isinstance(x, numbers.Number) for x in present)


def _may_be_raw(columns: Sequence[Any]) -> bool:
    """Say whether these are two long columns, whose rows repeat."""
    if len(columns) != 2 or len(columns[0]) <= FEW:
        return False
    return tables.may_be_raw([*zip(*map(_head, columns), strict=True)])
