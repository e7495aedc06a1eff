"""Raw observations, one a line, tallied into counts."""

import collections
import functools
import re
from collections.abc import Callable, Collection

import numpy as np
import pandas as pd

from jaxbound._core.errors import MISSING_REMEDY, ColumnError, InputError
from jaxbound._core.limits import MAX_OBSERVATIONS
from jaxbound._data.matching import spelled_as
from jaxbound._data.names import MISSING, states, whole_number
from jaxbound._data.observed import GAPS
from jaxbound._read import columns, grid, printed, separators
from jaxbound._read.entries import TOTAL
from jaxbound._read.grid import Table
from jaxbound._read.header import below, refuse_a_second_header, row_with
from jaxbound._read.layout import Layout, Reading
from jaxbound._read.strays import refuse_a_slip, refuse_a_total
from jaxbound._read.values import NUMERAL, QUOTED, is_numeral

_FIRST_ROWS, _MOST_STRAYS = 1000, 20
TOO_MANY = f"it has more than the limit of {MAX_OBSERVATIONS:,} observations; tally it in parts"
_NUMBER = re.compile(rf"{NUMERAL.pattern}|0x\w+", re.IGNORECASE)
_Tally = collections.Counter[str]
_Cut = Callable[[int], pd.DataFrame]


def head_of(text: str, given: str | None, layout: Layout) -> tuple[str, str, Table, int]:
    """Return the text to cut, its separator, its first rows, and the most cells that they have."""
    text, declared = separators.without_preamble(text, layout)
    if len(text) > MAX_OBSERVATIONS and text.count("\n") > MAX_OBSERVATIONS + _FIRST_ROWS:
        raise InputError(TOO_MANY)
    from_r = " " * bool(re.match(r'\s*".*"\n"[^"\n]*" \S', text))
    separator = given or declared or from_r or separators.separator_of_log(text)
    text = printed.with_title_for_row_names(text, separator, layout)
    rows = _FIRST_ROWS + min(len(text) - len(text.lstrip("\n")), 2**20)
    head, width = grid.table_of(text, separator, rows), grid.width_of(text, separator, rows)
    if not head.cells.size:
        raise InputError("it is empty: there are no observations")
    return text, separator, head, width


def parse_samples(text: str, given: str | None, layout: Layout, known: Collection[str]) -> Reading:
    """`known` are the symbols that are expected, which tell a first observation from a header."""
    text, separator, head, width = head_of(text, given, layout)

    @functools.cache
    def cut(place: int) -> pd.DataFrame:
        # Of the other cells, one byte tells whether they are empty.
        return grid.cut(text, separator, [*["S1"] * place, "category", *["S1"] * (width - place)])

    table = below(head, _header(head, layout, known, cut))
    place, *others = [table.find(layout.column)] if layout.column else columns.data_columns(table)
    refuse_a_second_header(table, {int(table.places[place])})
    if others:
        remedy = "pick the observations with --column, or quote those that hold the separator"
        raise ColumnError(f"it has the columns {table.names([place, *others])}; {remedy}")
    tally = _tidied(_tally(cut, table, place, layout.missing), known, layout.missing)
    if known and table.title(place) in tally.keys() - known:
        raise InputError(f"its header {table.title(place)!r} comes again below; remove it there")
    # Symbols that match by their value are not strays, and those are nearly all numbers.
    last = text[text.rfind("\n") + 1 :].rpartition(separator)[2].strip()
    for symbol in [s for s in tally if known and s not in known][:_MOST_STRAYS]:
        if layout.totals == "drop" and TOTAL.fullmatch(symbol):
            del tally[symbol]
        elif spelled_as([symbol], [*known])[0] not in known and not is_numeral(symbol):
            is_cut = symbol == last and tally[symbol] == 1
            refuse_a_slip(symbol, sorted(known), tally, is_cut, table.width == 1)
            refuse_a_total(symbol, layout.totals)
    return Reading(tally, f"observations in column {table.names([place])}", table.width)


def _tally(cut: _Cut, table: Table, i: int, missing: str | None) -> _Tally:
    """Count a column, from the table's first line on."""
    frame = cut(place := int(table.places[i])).iloc[table.lines[0] :]
    codes, names = frame[place].array.codes, grid.stripped(frame[place].cat.categories)
    filled = {other: frame[other].to_numpy() != b"" for other in frame if other != place}
    for other in filled:
        if table.titles and other > table.places[-1] and filled[other].any():
            raise InputError(grid.MORE_CELLS.format(frame.index[filled[other].argmax()]))
    seen, tally = pd.unique(codes), _Tally()
    for name, count in zip(names[seen], np.bincount(codes)[seen].tolist(), strict=True):
        tally[name] = tally.get(name, 0) + count
    if tally.pop("", 0) + tally.pop(QUOTED, 0) and missing != "drop":
        empty, quoted = (names == "")[codes], (names == QUOTED)[codes]
        # Below the last observation, only other columns go on.
        above = np.arange(len(codes)) < len(codes) - (empty | quoted)[::-1].argmin()
        lone = above & bool(missing and table.width == 1)
        gaps = quoted | (empty & np.any([lone, *filled.values()], axis=0))
        if missing and gaps.any():
            tally[MISSING] += int(gaps.sum())
        elif tally and (gaps & above).any():
            line = frame.index[gaps.argmax()]
            raise InputError(f"line {line} has an empty cell; {MISSING_REMEDY}")
    return tally


def _tidied(tally: _Tally, known: Collection[str], missing: str | None) -> _Tally:
    if tally.total() > MAX_OBSERVATIONS:
        raise InputError(TOO_MANY)
    for gap in sorted(GAPS - {*known, MISSING}) if missing else ():
        tally += _Tally({MISSING: tally.pop(gap, 0) * (missing == "keep")})
    odd = [s for s in tally if not (s.isalnum() or s in known)]
    registers = odd and states(odd) and len({*map(len, tally)}) == 1
    for symbol in odd:
        if symbol.startswith("# "):
            del tally[symbol]
        elif len(parts := symbol.split()) > 1 and all(map(is_numeral, parts)) and not registers:
            raise InputError(f"{symbol!r:.40} is several numbers; give each observation a line")
        elif "." in symbol and (number := whole_number(symbol)) is not None:
            tally[str(number)] += tally.pop(symbol)
    return tally


def _header(head: Table, layout: Layout, known: Collection[str], cut: _Cut) -> int | None:
    if (named := row_with(head, layout)) is not None or layout.header is not None:
        return named or (0 if layout.header else named)
    place = head.find(layout.column) if layout.column and layout.column.isdecimal() else -1
    top, corner = head.column(place)[:4], head.cells[0, 0]
    if top[0] in known or (_NUMBER.fullmatch(top[0]) and corner):
        return None
    texts = next((i for i, cell in enumerate(top) if _NUMBER.fullmatch(cell)), 0)
    others = _tally(cut, head, place, "drop") - collections.Counter(top[: texts or 1])
    numbers_below = texts and all(map(_NUMBER.fullmatch, others))
    if numbers_below and (texts == 1 or head.width > 1):
        return texts - 1
    if not numbers_below and (not corner or top[0] in others or top[0] in top[1:]):
        return None if corner else 0
    raise InputError(
        f"line {head.lines[0]} ({top[0]!r:.40}) may be a header or an observation; pass --column "
        "with the header's title, --header if it is the first line, or --no-header"
    )
