"""Rewrite the numerals of a log's columns, whose decimal commas and thousands would hide them."""

import re

import numpy as np

from jaxbound._core.errors import InputError
from jaxbound._data.observed import GAPS, Observed
from jaxbound._read.values import is_numeral, with_point

_NOT_PLAIN = re.compile(r"\d[,'’ \u00a0\u2009\u202f]\d|−\d|\d ?%")
_TWO_POINTS = re.compile(r"\.\d{3}\.")
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}(\.\d{3})?")


def with_plain_numbers(
    columns: dict[str, Observed], mark: str | None, separator: str
) -> dict[str, Observed]:
    """Where a column has two readings, the others in its file may tell which is meant."""
    readings = {title: _readings(column, mark, separator) for title, column in columns.items()}
    sure = {next(iter(each)) for each in readings.values() if len(each) == 1}
    if not sure and any(len(each) > 1 for each in readings.values()):
        cells = (cell for column in columns.values() for cell in column.values[:1000])
        sure = {"."} if any(re.fullmatch(r"\d+\.\d\d?", cell) for cell in cells) else sure
    mark = mark or (sure.pop() if len(sure) == 1 else None)
    plain = dict(columns)
    for title, each in readings.items():
        if len(each) > 1 and mark is None and (differ := each["."] != each[","]).any():
            cell = columns[title].values[differ.argmax()]
            raise InputError(
                f"the mark in {cell!r:.40}, in the column {title!r:.40}, may group thousands; pass "
                "--decimal . or --decimal , to say which is the decimal mark"
            )
        if each:
            plain[title] = columns[title]._replace(values=each.get(mark or "", each[max(each)]))
    return plain


def _are_plain(lines: str) -> bool:
    """Most columns have none of these marks, which is quicker to see than a pattern."""
    is_marked = not lines.isascii() or any(mark in lines for mark in ",' %")
    return not (is_marked and _NOT_PLAIN.search(lines)) and not _TWO_POINTS.search(lines)


def _readings(column: Observed, mark: str | None, separator: str) -> dict[str, np.ndarray]:
    """Rewrite a column of numerals with each decimal mark that fits all of them."""
    texts = column.values.tolist()
    if not any(map(is_numeral, texts[:: 1 + len(texts) // 1000])):
        return {}
    if mark != "," and _are_plain("\n".join(texts)):
        # Only beside semicolons may a point group thousands.
        if separator != ";" or not all(_THOUSANDS.fullmatch(t) or t in GAPS for t in texts):
            return {}
        if not any("." in text for text in texts if text not in GAPS):
            return {}
    # Dates have slashes, and a quantum computer's registers have spaces.
    numerals = np.array([is_numeral(text) and "/" not in text for text in texts])
    others = ~numerals & ~column.gaps()
    if numerals.sum() <= others.sum() or all(re.fullmatch("[01 ]*", text) for text in texts):
        return {}
    readings = {}
    for each in ".,":
        rewritten = [with_point(text, each) for text in column.values[numerals]]
        if None not in rewritten:
            readings[each] = column.values.copy()
            readings[each][numerals] = rewritten
    return readings
