"""The one rule for rows that may be totals. They are asked about, unless a flag settles them."""

import math
import re
from collections.abc import Collection, Iterable

import numpy as np

from jaxbound._core.numerics import Flags, Floats, Texts
from jaxbound._read.numerals import is_numeral, rough_number
from jaxbound._read.table import Table

# Below two rows a sum proves nothing, so there the name has to tell.
LABEL = re.compile(r"\W*((grand |sub|sub-)?totals?\b.*|sum|all|overall)\W*", re.IGNORECASE)
REMEDY = "pass --totals drop or --totals keep"
# A mean, a range or a note may follow the total.
LAST_ROWS = 5


def is_called_total(label: str) -> bool:
    """Unlike `all` or `Total Wine`, this can hardly be anything else."""
    return re.fullmatch(r"\W*(grand |sub-?)?totals?\W*", label, re.IGNORECASE) is not None


def sums_among(values: Floats, fewest: int = 3) -> Flags:
    """Mark a first or late row that is the sum of the others, and what follows a late one.

    It must be the sum in every column, and of at least `fewest` rows. Two are enough where there
    are several columns.
    """
    marked, rows = np.zeros(len(values), bool), len(values)
    fewest = 2 if values.shape[1] > 1 else fewest
    with np.errstate(all="ignore"):
        for row in range(max(rows - LAST_ROWS, 3), rows):
            marked[row:] |= _is_sum(values[row], values[:row])
        if rows > fewest:
            marked[-1] |= _is_sum(values[-1], values[:-1]) and np.count_nonzero(values[:-1]) > 1
            marked[0] = _is_sum(values[0], values[1:]) and np.count_nonzero(values[1:]) > 1
    return marked


def _is_sum(row: Floats, others: Floats) -> bool:
    # Shares were rounded, so they come only near to their whole.
    are_shares = row.tolist() in ([1], [100]) and np.any(others % 1)
    is_near = np.allclose(row, np.nansum(others, axis=0), 0.01 if are_shares else 1e-9, 0)
    return bool(is_near and row.any() and np.isfinite(row).all())


def totals_among(labels: Texts, values: Floats, totals: str | None) -> Flags:
    """Mark the sums among rows of values. A list of words may hold "total", so that needs more."""
    sizes = values.sum(axis=1).tolist()
    whole, largest, above = sum(sizes), max(sizes), 0.0
    # Shares that make a whole with it, such as ½, ¼, ⅛ and ⅛, leave no room for a total.
    marked = sums_among(values, 2 if totals == "drop" else 3) & (not math.isclose(whole, 1))
    for row, (cells, size) in enumerate(zip(labels.tolist(), sizes, strict=True)):
        is_sum = 0 < size < whole and (math.isclose(2 * size, whole, rel_tol=0.01) or size == above)
        is_outer = row in (0, len(sizes) - 1) and size == largest < whole
        if label := next(filter(LABEL.fullmatch, cells), None):
            is_outer &= row > 0 or is_called_total(label)
            marked[row] |= label == "Total" or is_sum or is_outer
        elif not cells[0] and len(sizes) > 2:
            marked[row] |= is_sum and is_outer
        above += size
    return marked


def may_end_in_totals(sample: Texts, rows: int) -> list[int]:
    """From a log's first and last rows, find the columns that are worth a closer look."""
    edges, inner, places = sample[[0, *range(len(sample))[-LAST_ROWS:]]], sample[1:-1][:100], []
    for place, cells in enumerate(edges.T.tolist()):
        largest = max((abs(rough_number(cell)) for cell in cells if is_numeral(cell)), default=0)
        usual = abs(np.nansum([*map(rough_number, inner[:, place])])) if largest else 0
        is_large = largest > 0 and largest * len(inner) >= usual * rows / 10
        if is_large or not cells[-1] or any(map(is_called_total, cells)):
            places.append(place)
    return places


def in_a_log(table: Table, known: Collection[str]) -> Flags:
    """Mark a log's sums, its late rows that are called totals, and any notes below it."""
    rows = len(table)
    marked = _notes(table, known) if table.has_end else np.zeros(rows, bool)
    late = range(rows)[-LAST_ROWS:]
    for row in late:
        label = next(filter(None, table.rows([row]).cells[0]), "")
        if is_called_total(label) and label not in known:
            marked[row:] |= _are_unlike(table, range(row, rows), known, by_words=True)
    sample = table.rows([*range(min(rows, 100)), *range(max(late[0], 100), rows)])
    for place in may_end_in_totals(sample.cells, rows) if table.has_start and table.has_end else ():
        column = table.columns[place]
        numbers = np.array([*map(rough_number, column.texts)])[column.codes]
        numbers[~np.isfinite(numbers)] = 0
        # Among a few small numbers or row numbers, one is often the sum of the others by chance.
        if np.count_nonzero(numbers) > 3 and np.any(np.diff(numbers) != 1):
            sums = np.flatnonzero(sums_among(numbers[:, None]))
            marked[sums] |= _are_unlike(table, sums, known, by_words=False)
    return marked


def _are_unlike(table: Table, rows: Iterable[int], known: Collection[str], by_words: bool) -> Flags:
    """Mark these rows up to the first that has a cell of the pmf's, or one that another row has.

    Numbers say nothing `by_words`, since a total may be any of them.
    """
    are_new = []
    for row in rows:
        cells = [(column, column.texts[column.codes[row]]) for column in table.columns]
        cells = [(c, text) for c, text in cells if text and not (by_words and is_numeral(text))]
        are_new.append(not any(text in known or c.holds(text).sum() > 1 for c, text in cells))
    return np.logical_and.accumulate(np.array(are_new, bool))


def _notes(table: Table, known: Collection[str]) -> Flags:
    """Mark the last rows, if they alone have one cell, or if a mark or a gap sets them off."""
    first = table.columns[0]
    if table.width == 1:
        last = first.texts[first.codes[-1]]
        is_marked = [is_remark(text) for text in first.texts] if is_remark(last) else []
        gaps = np.flatnonzero(table.has_gaps and np.diff(table.lines) > 1)
        is_odd = first.holds(last) & (sum(is_marked) == 1)
        if len(gaps) == 1 and gaps[0] > 1:
            is_odd[gaps[0] + 1 :] |= len(table) - gaps[0] <= LAST_ROWS
    else:
        is_odd = np.all([column.holds("") for column in table.columns[1:]], axis=0)
    notes = int(is_odd.sum())
    if not (0 < notes <= min(LAST_ROWS, len(table) / 2) and is_odd[-notes:].all()):
        return np.zeros(len(table), bool)
    texts = first.texts[first.codes[-notes:]]
    are_new = (text and text not in known and first.holds(text).sum() == 1 for text in texts)
    return is_odd & (all(are_new) and not any(map(is_numeral, texts)))


def is_remark(text: str) -> bool:
    """Say whether a text starts as a footer, a comment or JSON does, and is no number."""
    return bool(re.match(r"[(\[{#/=`-].", text)) and not re.fullmatch(r"-\W?[\d.,e+-]+\S*", text)


def kept_rows(table: Table, marked: Flags, totals: str | None) -> Flags:
    """Drop the marked rows or keep them, as the flag says. With no flag, ask."""
    if totals or not marked.any():
        return ~marked | (totals == "keep")
    cells = [cell for cell in table.rows([marked.argmax()]).cells[0] if cell]
    label = next((cell for cell in cells if not is_numeral(cell)), cells[-1])
    raise table.fault(marked.argmax(), f"({label!r:.40}) may be a total or a note; {REMEDY}")
