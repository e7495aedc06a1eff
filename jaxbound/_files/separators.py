"""Find what parts a table's columns."""

import math
import re

from jaxbound._errors import InputError
from jaxbound._files.layout import Layout
from jaxbound._files.values import sums_to_a_whole

_LINES_JUDGED = 50
_LONGEST_ROW = 1000
_QUOTED = re.compile(r'"[^"\n]*"')
# A line that may end in one number with commas in it, and have no other comma.
_ONE_NUMBER = re.compile(r'([^,"]*\s)?(\d+(,\d+)*) ?%?')
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(,\d{3})*")


def separator_of(text: str, candidates: str) -> str | None:
    """Pick the first candidate that cuts about as many of the last lines as any other does."""
    lines = [_QUOTED.sub("x", line).strip(" ") for line in text[-(2**16) :].split("\n")]
    lines = [line for line in lines if line.strip("\t,;") and not line.startswith("# ")] or lines
    if " " in candidates:
        # A title has spaces too, but seldom ends in a number.
        lines = [line for line in lines if re.search(r"\d[\s%,;]*$", line)] or lines
    lines = [re.sub(r" *([\t,;]) *", r"\1", line) for line in lines[-_LINES_JUDGED:]]
    cuts = {mark: sum(mark in line for line in lines) for mark in candidates}
    enough = max(max(cuts.values()) * 0.6, len(lines) * 0.3, 1)
    return next((mark for mark in candidates if cuts[mark] >= enough), None)


def separator_of_values(text: str, layout: Layout) -> str | None:
    """Commas may also be inside numbers that stand alone, or after a space."""
    separator = separator_of(text, "\t;, ")
    if separator != "," or layout.header is False:
        return separator
    lines = [line.strip() for line in text.split("\n") if line.strip()]
    first = next((i for i, line in enumerate(lines) if re.search(r"\d ?%?$", line[-3:])), 0)
    found = [
        _ONE_NUMBER.fullmatch(line) if len(line) < _LONGEST_ROW else None for line in lines[first:]
    ]
    numbers = [match[2] for match in found if match]
    if len(numbers) < max(len(found), 2) or any("," in line for line in lines[:first][-1:]):
        return separator
    inside = " " if any(match and match[1] for match in found) else None
    decimals = [float(n.replace(",", ".")) if n.count(",") < 2 else math.inf for n in numbers]
    if all(value < 1 for value in decimals) and sums_to_a_whole(decimals):
        return inside
    grouped = (inside or first or any("," not in n for n in numbers)) and all(
        map(_THOUSANDS.fullmatch, numbers)
    )
    if layout.decimal is not None and (grouped or layout.decimal == ","):
        return inside
    if grouped or first or sums_to_a_whole(decimals):
        raise InputError(
            f"the comma in {lines[first]!r:.60} may be part of a number; pass --decimal , if it is "
            "the decimal mark, --decimal . if it groups thousands, or --no-header if it parts "
            "two columns"
        )
    return separator
