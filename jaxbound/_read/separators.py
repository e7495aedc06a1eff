"""The one rule for what parts a text's cells, and for the lines that are no part of its table."""

import collections
import re
from collections.abc import Collection

from jaxbound._core.errors import InputError
from jaxbound._read.cut import FILLED, NO_SEPARATOR, quoted_cell
from jaxbound._read.layout import Layout
from jaxbound._read.numerals import is_numeral, sums_to_a_whole

HEAD_CHARACTERS, MOST_TITLES = 2**16, 12
# Excel's `sep=;`, and then empty lines and `# notes`. In `# 5` the mark is a symbol.
_PREAMBLE = re.compile(r'("?sep=(.)"?[,;\t]*\n)?(?:[ \t,;]*\n|"?#+[ \t]+(?![\d.,%]+\s*\n).*\n)*+')
# A database's shell and Markdown draw a rule under the header, and may draw one around the table.
_RULE = r"(?=.*(?:--|:-))[-+|: ]+"
_RULED = re.compile(rf"(?m)^(?: .*|.*\|.*)\n{_RULE}$")
_QUOTED = re.compile(r'(?<![^\s,;|])"(?:[^"]++|"")*+"')
_DECIMAL_CELL = re.compile(r"(?<=[\t;]) *-?[\d.]+,\d+ ?%?(?=[\t;]|$)")
# A line that may end in one number with commas in it, and has no other comma.
_ONE_NUMBER = re.compile(r"([^,]{0,999}\s)?(-?\d+(,\d+){0,99}) ?%?")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(,\d{3})*")


def without_preamble(text: str, titles: set[str]) -> tuple[str, int, str | None]:
    """Return the text below any notes, its first line, and any separator that it declares.

    The last note is the header, if it alone has one of the `titles`.
    """
    preamble = _PREAMBLE.match(text)
    assert preamble is not None
    notes, rest = preamble[0], text[preamble.end() :]
    above, _, last = notes.rstrip("\n").rpartition("\n")
    lacking = [title for title in titles if title not in rest[:HEAD_CHARACTERS].casefold()]
    if any(title in last.casefold() for title in lacking):
        rest = notes[len(above) :].lstrip("\n# ") + rest
        notes = above + "\n" if above else ""
    return rest, notes.count("\n") + 1, preamble[2]


def is_ruled(text: str) -> bool:
    found = _RULED.search(text, 0, HEAD_CHARACTERS)
    return found is not None and text.count("\n", 0, found.start()) <= MOST_TITLES


def without_rules(text: str) -> str:
    """A shell that draws rules ends with a count of the rows, on a line with no bar or margin."""
    return re.sub(r"(?m)^[^|\s][^|\n]*(?=\s*\Z)", "", re.sub(rf"(?m)^{_RULE}$", "", text))


def without_comments(text: str, separator: str, width: int, known: Collection[str]) -> str:
    """Blank the lines that start with #, but for rows: `# note` fills no table, unlike `#tag`."""

    def unless_a_comment(found: re.Match[str]) -> str:
        line = found[0].rstrip(" ")
        if width == 1:
            is_row = line in known or not re.fullmatch(r"#+(\s.*)?", line)
        else:
            cells = re.split(f"{re.escape(separator)} *", _QUOTED.sub(FILLED, line))
            is_row = len(cells) == width and any(cells[1:]) if line[:2] == "# " else len(cells) > 1
        return found[0] if is_row or not line.startswith("#") else ""

    if "#" not in text or not (text.startswith("#") or "\n#" in text):
        return text
    return re.sub(rf"(?m)^#.*|{quoted_cell(separator)}", unless_a_comment, text)


def separator_of(head: str, layout: Layout, raw: bool, known: Collection[str]) -> str:
    """Pick the mark that cuts the most lines into equally many cells.

    A space parts `raw` observations only where they are in quotes.
    """
    lines = [line.strip(" ") for line in _QUOTED.sub(FILLED, head).split("\n")]
    lines = [line for line in lines if line.strip("\t ,;") and not line.startswith("# ")]
    lines = [FILLED if line in known else line for line in lines]
    ends_in_counts = not raw and all(re.search(r"\| *[\d.]+$", line) for line in lines)
    has_bars = ends_in_counts or (layout.header is not False and _bars_part_a_header(lines))
    marks = "\t;,|" if has_bars else "\t;,"
    bare = [_DECIMAL_CELL.sub("0", line) for line in lines]
    evenness = {mark: _evenness(bare, mark) for mark in marks}
    best = max(marks, key=evenness.__getitem__)
    if evenness[best] and not (best == "," and _commas_are_in_numbers(lines, layout, raw)):
        return best
    is_quoted = all(line.startswith(FILLED) for line in lines)
    return " " if _evenness(lines, " ") and (is_quoted or not raw) else NO_SEPARATOR


def _evenness(lines: list[str], mark: str) -> int:
    """Count the lines that have the usual number of this mark, if most have it below any titles."""
    counts = [line.count(mark) for line in lines]
    first = next((row for row, count in enumerate(counts[:MOST_TITLES]) if count), 0)
    # Titles do not repeat, as the lines of a log do.
    first = first if len({*lines[:first]}) == first else 0
    marked = [count for count in counts if count]
    if 2 * len(marked) <= len(counts) - first:
        return 0
    return collections.Counter(marked).most_common(1)[0][1]


def _bars_part_a_header(lines: list[str]) -> bool:
    """A bar may be inside a symbol, as in the genotype A|G, so it must part a row of titles."""
    first, *rest = [line for line in lines if "|" in line] or [""]
    titles = {title.strip() for title in first.split("|")} - {""}
    cells = {cell.strip() for line in rest for cell in line.split("|")}
    has_numbers = any(is_numeral(title.split()[-1]) for title in titles)
    return len(titles) > 1 and bool(rest) and not (has_numbers or titles & cells)


def _commas_are_in_numbers(lines: list[str], layout: Layout, raw: bool) -> bool:
    """The line `12,5` is two cells or one number. Ask, if anything suggests a number."""
    first = next((row for row, line in enumerate(lines) if _ONE_NUMBER.fullmatch(line)), 0)
    found = [match for line in lines[first:] if (match := _ONE_NUMBER.fullmatch(line))]
    if len(found) < max(len(lines) - first, 2) or (first and "," in lines[first - 1]):
        return False
    numbers = [match[2] for match in found]
    decimals = [float(x.replace(",", ".")) for x in numbers if x.count(",") < 2]
    is_whole = not raw and len(decimals) == len(numbers) and sums_to_a_whole(decimals)
    # Two cells would need a header with a comma, and a comma in every line.
    is_lone = bool(first) or any("," not in match[2] or match[1] for match in found)
    if is_lone and all(map(_THOUSANDS.fullmatch, numbers)):
        is_settled = layout.decimal is not None
    else:
        is_settled = len(decimals) == len(numbers) and layout.decimal == ","
        is_lone &= len(decimals) == len(numbers)
    if is_settled or (is_whole and max(decimals) < 1):
        return True
    if layout.header is False or not (is_lone or is_whole):
        return False
    raise InputError(about_commas(next(line for line in lines[first:] if "," in line)))


def about_commas(line: str) -> str:
    return (
        f"the comma in {line!r:.60} may be part of a number; pass --decimal , if it is the decimal "
        "mark, --decimal . if it groups thousands, or --no-header if it parts two columns"
    )
