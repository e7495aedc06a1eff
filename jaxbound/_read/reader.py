"""The one way from a file's bytes to its table."""

import os
import re

from jaxbound._core.errors import ColumnError, InputError
from jaxbound._core.limits import MAX_OBSERVATIONS
from jaxbound._read import json, typed
from jaxbound._read.cut import cut
from jaxbound._read.layout import Layout, Wanted
from jaxbound._read.numerals import is_numeral, whole_numbers
from jaxbound._read.shape import shape_of
from jaxbound._read.source import SHEET, Source, bytes_of, text_of
from jaxbound._read.table import Table

UNIQ = "uniq -c"
# `uniq -c` pads a count to 7 places, or to 4 on a Mac. The rest of the line is the symbol.
_COUNTED = re.compile(r'( *[1-9]\d{0,17})(?: ("?)(\s?|\S(?:.*?\S)??)\2 *+)?')


def read_table(source: Source, wanted: Wanted) -> Table:
    return table_of(bytes_of(source, wanted.most_bytes), source, wanted)


def is_typed(data: bytes) -> bool:
    return data.startswith((b"PK\3\4", b"PAR1\x15"))


def table_of(data: bytes, source: Source, wanted: Wanted) -> Table:
    is_raw, name = wanted.known is not None, os.fspath(source)
    if data.startswith(b"PAR1") and is_typed(data):
        only = wanted.picked if wanted.only_picked else ()
        table = typed.table_of_parquet(data, only, wanted.most_bytes)
    elif is_typed(data):
        sheet = found[2] if (found := SHEET.fullmatch(name)) else None
        text, form, decimal = typed.sheet_as_text(data, sheet, wanted.most_bytes)
        table = _table_of_text(text, wanted, "\t").replace(form=form, decimal=decimal)
    else:
        text, form = text_of(data)
        if json.looks_like_json(text) or re.search(r"\.json(\.gz)?$", name, re.IGNORECASE):
            table = json.table_of_json(text, is_raw)
        else:
            if len(text) > wanted.most_rows:
                # Every other line may be empty.
                _check_rows(text.count("\n") // 2, wanted)
            counted = _counted_by_uniq(text, wanted.layout) if wanted.takes_uniq else None
            table = counted or _table_of_text(text, wanted).replace(form=form)
    if not len(table):
        raise InputError("it is empty: there are no rows below the header")
    _check_rows(len(table), wanted)
    return table


def _table_of_text(text: str, wanted: Wanted, separator: str | None = None) -> Table:
    shape, text, line = shape_of(text, wanted, separator)
    is_cut, text = not text.endswith("\n"), shape.tidied(text.rstrip("\n"))
    types = shape.types(text)
    table = shape.placed(cut(text, shape.separator, line, types))
    titles = zip(table.columns, shape.titles or (), strict=False)
    if None in types and any(title and title in column.texts for column, title in titles):
        # Only the other columns can tell whether that is the header again.
        table = shape.placed(cut(text, shape.separator, line, shape.types()))
    return shape.without_headers(table).replace(is_cut=is_cut)


def _check_rows(rows: int, wanted: Wanted) -> None:
    if rows > wanted.most_rows:
        remedy = "is it --samples?" if wanted.most_rows < MAX_OBSERVATIONS else "read it in parts"
        raise InputError(f"it has more than the limit of {wanted.most_rows:,} rows; {remedy}")


def _counted_by_uniq(text: str, layout: Layout) -> Table | None:
    """`uniq -c` is known by its alignment, since its symbols may hold any mark."""
    if not _COUNTED.fullmatch(text.lstrip("\n").partition("\n")[0]) or layout.column == "2":
        return None
    lines = {at: line for at, line in enumerate(text.split("\n"), 1) if line.strip()}
    rows = [(m[1], m[3] or "") for line in lines.values() if (m := _COUNTED.fullmatch(line))]
    padded = {len(count) for count, _ in rows if count[0] == " " or len(count) < 4}
    if len(rows) < len(lines) or padded not in ({4}, {7}) or sum(not row[1] for row in rows) > 1:
        return None
    if padded == {4} and any("  " in symbol for _, symbol in rows):
        return None
    # A table of numbered symbols may be aligned in the same way.
    left = whole_numbers([count.strip() for count, _ in rows]) or []
    have_values = all(is_numeral(symbol.rpartition(" ")[2]) for _, symbol in rows)
    if have_values and left == sorted({*left}) and layout.column is None:
        raise ColumnError("either column may be counts; pass --column 1 for uniq -c, or else 2")
    return Table.of(rows, [*lines], titles=["count", "symbol"], form=UNIQ)
