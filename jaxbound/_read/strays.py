"""An observation that the pmf lacks is an alarm, unless it may have been misread.

`test` and `watch` both ask here, so that they give one answer.
"""

import re
from collections.abc import Collection, Sequence

from jaxbound._core.limits import MAX_LINE
from jaxbound._core.text import listed
from jaxbound._data import likeness, names
from jaxbound._read import totals
from jaxbound._read.layout import Layout
from jaxbound._read.numerals import is_numeral, with_point
from jaxbound._read.source import WINDOWS
from jaxbound._read.table import Table

OR_RULE_IT_OUT = "or give it a weight of 0 if it is impossible"


def refuse_a_slip(
    rows: Table, symbol: str, known: Sequence[str], seen: Collection[str], layout: Layout
) -> None:
    """`rows` has one column, which holds the symbol. `seen` are the known ones that have come."""
    row = int(rows.columns[0].holds(symbol).argmax())
    parts = re.split(r"[\s,;]+", symbol)
    longer = [each for each in known if each.startswith(symbol)]
    unseen = [each for each in known if each not in seen]
    is_remark = totals.is_remark(symbol) and not any(each[:1] == symbol[0] for each in known)
    if rows.is_cut and row == len(rows) - 1 and longer:
        doubt = f"has no line end, and may be {listed(longer, 1)} cut short"
    elif (twin := _twin_of(symbol, known, unseen)) and twin != symbol:
        doubt = f"stands where the pmf has {twin!r:.40}; spell them alike, {OR_RULE_IT_OUT}"
    elif totals.LABEL.fullmatch(symbol) and layout.totals != "keep":
        doubt = f"may be a total; {totals.REMEDY}"
    elif rows.form == WINDOWS and not symbol.isascii():
        doubt = "is not in the pmf, and may be from another encoding; save both files in UTF-8"
    elif is_remark or not symbol.isprintable() or len(symbol) > MAX_LINE:
        doubt = f"may be no observation; remove it, {OR_RULE_IT_OUT}"
    elif rows.width == 1 and parts[1:] and any(is_numeral(x) or x in known for x in parts):
        doubt = f"may be several cells; give each observation a line, {OR_RULE_IT_OUT}"
    else:
        return
    raise rows.fault(row, f"({symbol!r:.40}) {doubt}")


def _twin_of(symbol: str, known: Sequence[str], unseen: Sequence[str]) -> str | None:
    pool = {first: name for name in known if (first := names.and_up(name)) is not None}
    if (number := names.whole_number(symbol)) is not None and pool and number >= max(pool):
        return pool[max(pool)]
    readings = [symbol]
    if is_numeral(symbol):
        readings += filter(None, (with_point(symbol, mark) for mark in ".,"))
    return next(iter(likeness.twins(readings, known, unseen).values()), None)
