"""Find where a table begins, and what parts its columns."""

import math
import re

from jaxbound._core.errors import InputError
from jaxbound._read.grid import NO_SEPARATOR
from jaxbound._read.layout import Layout
from jaxbound._read.values import sums_to_a_whole

# Excel's `sep=;`, and then blank lines and `# notes`. In `# 5` the mark is a symbol.
_PREAMBLE = re.compile(r'("?sep=(.)"?[,;\t]*\n)?(?:[ \t,;]*\n|"?#+[ \t]+(?![\d.,%]+\s*\n).*\n)*+')
# Around a table with bars, a database's shell or Markdown prints rules.
_RULE = re.compile(r"^(?=.*(--|:-))[-+|: ]+$", re.MULTILINE)
# A line that may end in one number with commas in it, and have no other comma.
_ONE_NUMBER = re.compile(r'([^,"]{0,999}\s)?(\d+(,\d+){0,99}) ?%?')


def without_preamble(text: str, layout: Layout) -> tuple[str, str | None]:
    """Blank what is above a table, keeping its line numbers. Also return any separator."""
    preamble = _PREAMBLE.match(text)
    assert preamble is not None
    text = "\n" * preamble[0].count("\n") + text[preamble.end() :]
    if preamble[2] is None and layout.header is not False and "|" in text[: 2**16]:
        # A shell that prints a rule ends with a count of the rows, on a line with no bar.
        is_ruled = _RULE.search(text[: 2**16])
        bare = re.sub(r"\n[^|\n]+\s*\Z", "\n", _RULE.sub("", text)) if is_ruled else text
        if _is_piped(bare, bool(is_ruled)):
            return bare, "|"
    return text, preamble[2]


def _is_piped(text: str, is_ruled: bool) -> bool:
    """A bar may also be inside a symbol, as in the genotype 0|1, so it must be in a header."""
    first, *rest = first_lines(text + "\n.") or [""]
    titles = {title.strip() for title in first.split("|")} - {""}
    cells = {cell.strip() for line in rest for cell in line.split("|")}
    is_header = not (titles & cells or re.search(r"[\t;,]|(^|[| ])\d+ *($|\|)", first))
    is_even = {line.count("|") for line in rest} == {first.count("|")}
    return "|" in first and is_even and (is_ruled or (is_header and len(titles) > 1))


def separator_of(text: str, candidates: str) -> str:
    """Pick the first candidate that cuts about as many of the last 50 lines as any other does."""
    lines = re.sub('".*?"', "x", text[-(2**16) :]).rsplit("\n", 999)[-999:]
    lines = [line.strip(" ") for line in lines if line.strip("\t ,;") and line[:2] != "# "] or lines
    if " " in candidates:
        # A title has spaces too, but seldom ends in a number.
        lines = [line for line in lines if re.search(r"\d[\s%,;]*$", line)] or lines
    lines = [re.sub(r" ?([\t,;]) ?", r"\1", re.sub(" +", " ", line)) for line in lines[-50:]]
    cuts = {mark: sum(mark in line for line in lines) for mark in candidates}
    enough = max(max(cuts.values()) * 0.6, len(lines) * 0.3, 1)
    return next((mark for mark in candidates if cuts[mark] >= enough), NO_SEPARATOR)


def first_lines(text: str) -> list[str]:
    """Return up to 49 whole lines that are not empty, with an x for each quoted cell."""
    lines = re.sub(r'"[^"]*"', "x", text[: 2**16]).split("\n", 50)[:50]
    return [line for line in lines if line][:-1]


def separator_of_log(text: str) -> str:
    """A cell such as `(X11; Linux)` holds a mark that the header lacks, and that parts nothing."""
    first, *rest = first_lines(text) or [""]
    marks = [mark for mark in "\t;," if mark in first]
    is_even = len(marks) == 1 and {line.count(marks[0]) for line in rest} == {first.count(marks[0])}
    return marks[0] if is_even else separator_of(text, "\t;,")


def separator_of_values(text: str, layout: Layout) -> str:
    """Commas may also be inside numbers that stand alone, or after a space."""
    separator = separator_of(text, "\t;, ")
    if separator != "," or layout.header is False:
        return separator
    lines = [line.strip() for line in text.split("\n") if line.strip()]
    first = next((i for i, line in enumerate(lines) if re.search(r"\d ?%?$", line[-3:])), 0)
    found = [match for line in lines[first:] if (match := _ONE_NUMBER.fullmatch(line))]
    if len(found) < max(len(lines) - first, 2) or (first and "," in lines[first - 1]):
        return separator
    numbers, inside = [match[2] for match in found], " " * any(match[1] for match in found)
    decimals = [float(n.replace(",", ".")) if n.count(",") < 2 else math.inf for n in numbers]
    grouped = inside or first or any("," not in n for n in numbers)
    grouped = grouped and all(re.fullmatch(r"[1-9]\d{0,2}(,\d{3})*", n) for n in numbers)
    whole = sums_to_a_whole(decimals)
    if (whole and max(decimals) < 1) or layout.decimal == "," or (layout.decimal and grouped):
        return inside or NO_SEPARATOR
    if grouped or first or whole:
        raise InputError(
            f"the comma in {lines[first]!r:.60} may be part of a number; pass --decimal , if it is "
            "the decimal mark, --decimal . if it groups thousands, or --no-header if it parts "
            "two columns"
        )
    return separator
