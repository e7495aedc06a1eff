"""What other programs print, each known by a form that no plain table has."""

import re

import numpy as np

from jaxbound._core.errors import ColumnError
from jaxbound._data.names import whole_number
from jaxbound._read.grid import Table, unquoted
from jaxbound._read.header import YEAR, is_dense
from jaxbound._read.layout import Layout
from jaxbound._read.values import QUOTED, is_numeral

UNIQ_TITLES = ["count", "symbol"]
_CODON = re.compile(r"\b([ACGTU]{3}) [^()\n]{1,30}\( *(\d+)\)")
# `uniq -c` pads a count to 7 places, or to 4 on a Mac. The rest of the line is the symbol.
_UNIQ = re.compile(r'( *[1-9]\d{0,17})(?: ("?)(\s?|\S(?:.*?\S)??)\2 *+)?')
_Rows = list[tuple[int, str, str]]


def printed_table(text: str, layout: Layout) -> Table | None:
    lines = {at: line for at, line in enumerate(text.split("\n"), 1) if line.strip()}
    codons = [(at, *codon) for at, line in lines.items() for codon in _CODON.findall(line)]
    for titles, rows in (
        (["Codon", "Number"], codons * (len(codons) == 64)),
        (UNIQ_TITLES, _uniq(lines, layout.column)),
        (["Var1", "Freq"], _printed_by_r(lines)),
    ):
        numbers = "12" * (titles is UNIQ_TITLES)
        if rows and {*layout.picked} <= {*titles, *numbers} and layout.column != "2":
            # Several may share a line.
            places = np.array([f"{at}, entry {i}" for i, (at, *_) in enumerate(rows, 1)])
            return Table(np.array(rows, object)[:, 1:], places, np.arange(2), titles)
    return None


def _uniq(lines: dict[int, str], column: str | None) -> _Rows:
    rows = [(at, m[1], m[3] or "") for at, line in lines.items() if (m := _UNIQ.fullmatch(line))]
    padded = {len(count) for _, count, _ in rows if count[0] == " " or len(count) < 4}
    if len(rows) < len(lines) or padded not in ({4}, {7}) or sum(not row[2] for row in rows) > 1:
        return []
    if padded == {4} and any("  " in rest for *_, rest in rows):
        return []
    # A table of numbered symbols may be aligned in the same way.
    left, right = [int(row[1]) for row in rows], [whole_number(row[2]) or 0 for row in rows]
    valued = all(re.search(r"(^| )[\d.,]+ ?%?$", rest) for *_, rest in rows)
    if not (valued and left == sorted(left)) or column:
        return [(at, count.strip(), rest) for at, count, rest in rows]
    if is_dense(right) > is_dense(left) or padded == {7}:
        raise ColumnError("either column may be counts; pass --column 1 for uniq -c, or else 2")
    return []


def _printed_by_r(lines: dict[int, str]) -> _Rows:
    """Below its name, R prints symbols over counts, in columns of one width that end in a space."""
    places, rows = [*lines][len(lines) % 2 :], _Rows()
    signs = (len(lines) % 2 or 1 not in lines) + all(lines[at][-1] == " " for at in places)
    for above, at in zip(places[::2], places[1::2], strict=True):
        names, counts = (lines[each].rstrip() + " " for each in (above, at))
        width = len(counts) // (many := len(counts.split()))
        cells = [re.findall(rf".{{{width - 2}}}\S ", s[: len(counts)]) for s in (names, counts)]
        aligned = {len(names), len(counts)} == {many * width} and {*map(len, cells)} == {many}
        if not (aligned and signs and (rows or many + signs > 3)):
            return []
        rows += [(at, name.strip(), count.strip()) for name, count in zip(*cells, strict=True)]
    numbers = [float(name) for _, name, _ in rows if re.fullmatch(r"-?\d+(\.\d+)?", name)]
    in_order = numbers == sorted({*numbers}) or (signs == len(places) == 2 and len(rows) > 2)
    return rows * (in_order and all(is_numeral(count) for *_, count in rows))


def without_notes(text: str, layout: Layout) -> str:
    """The last of the notes at the top is the header, if it has the title that was asked for."""
    if not (notes := re.match(r"((?:#.*\n|\n){0,999})#(.*)\n", text)):
        return text
    words = re.split(r"[\t,;]" if re.search(r"[\t,;]", notes[2]) else " +", notes[2].casefold())
    if any(name.casefold() in words for name in layout.picked if not name.isdecimal()):
        return "\n" * notes[1].count("\n") + text[notes.start(2) :]
    # A line of titles alone needs no space after its #.
    is_titles = re.fullmatch(r"[^\W\d]+([ \t,;]+[^\W\d]+)+ *", notes[2])
    return "\n" * notes[1].count("\n") + text[notes.end(2) :] if is_titles else text


def with_title_for_row_names(text: str, separator: str, layout: Layout) -> str:
    """R gives its row names no title, so its header is one cell short."""
    lines = unquoted(text[: 2**16].lstrip("\n"), separator).split("\n")[:-1][:100] or [""]
    head, *body = (line.split(separator.strip(" ") or None) for line in lines)
    body = [row for row in body if row]
    if layout.header is False or not head or {*map(len, body)} != {len(head) + 1}:
        return text
    # Spaces may also part thousands, or the words of a symbol. Two short rows may run across.
    spaced = all(any(map(is_numeral, row[:2])) for row in body) and len(head + body) > 3
    spaced = (spaced and any(len(row[-1]) != 3 for row in body)) or lines[0].startswith(" ")
    spaced = spaced or (len(head + body) > 3 and head[-1] in ("x", "Freq"))
    plain = (len(head) > 1 or head == ["x"]) and separator in "\t" + " " * spaced
    # A lone word above a row with a year is a title above the header.
    asked = layout.header and len(head) == 1 and lines[1] and not YEAR.fullmatch(body[0][1])
    names, texts = [row[0] for row in body], not any(map(is_numeral, head))
    fits = (plain or (asked and is_numeral(body[0][1]))) and texts and len({*names}) == len(names)
    from_r = fits or {*head, *names} == {QUOTED}
    return re.sub(r"^\s*", rf'\g<0>""{separator}', text, count=1) if from_r else text
