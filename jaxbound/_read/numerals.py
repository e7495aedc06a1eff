"""The one rule for numbers in a column: decimal commas, thousands, percentages and fractions."""

import math
import re
from collections.abc import Sequence
from decimal import Decimal

from jaxbound._core.errors import InputError
from jaxbound._read.numbers import parse_number

_SPACERS = re.compile(r"(?<=\d)[ '’\u00a0\u2009\u202f](?=\d{3}(?!\d))")
# For each decimal mark, a number whose thousands are grouped by the other.
_GROUPED = {
    ".": re.compile(r"[+-]?[1-9]\d{0,2}(,\d{2,3})*,\d{3}(\.\d*)?"),
    ",": re.compile(r"[+-]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?"),
}
_NUMERAL = re.compile(
    r"[+−-]?[.,]?\d[\d\s.,'’/]*+(e[+-]?\d+)?\s*%?|[+-]?inf(inity)?", re.IGNORECASE
)
_WHOLE = re.compile(r"[+-]?\d+")


def is_numeral(cell: str) -> bool:
    return _NUMERAL.fullmatch(cell) is not None


def may_group_thousands(value: object) -> bool:
    """In a format with types, a number that was written as a text may have either mark."""
    return type(value) is str and re.fullmatch(r"[\d.]*[.,]\d{3}", value) is not None


def sums_to_a_whole(values: Sequence[float]) -> bool:
    return any(math.isclose(sum(values), whole, rel_tol=0.011) for whole in (1, 100))


def with_point(numeral: str, mark: str) -> str | None:
    """Write a numeral with this decimal mark as Python does. None says that it has the other."""
    numeral, other = _SPACERS.sub("", numeral).replace("−", "-").strip(), ".,".replace(mark, "")
    if _GROUPED[mark].fullmatch(numeral):
        numeral = numeral.replace(other, "")
    return None if other in numeral or numeral.count(mark) > 1 else numeral.replace(",", ".")


def with_points(numerals: Sequence[str], mark: str | None) -> list[str] | None:
    """Rewrite numerals by the one decimal mark that fits them all, or give None if neither does.

    Where both fit and differ, `mark` decides, or else the user is asked.
    """
    readings: dict[str, list[str]] = {}
    for each in ".,":
        rewritten = [with_point(numeral, each) for numeral in numerals]
        if None not in rewritten:
            readings[each] = [*map(str, rewritten)]
    if mark in readings:
        return readings[mark]
    if len(readings) == 2:
        for numeral, point, comma in zip(numerals, *readings.values(), strict=True):
            if point != comma:
                raise InputError(
                    f"the mark in {numeral!r:.40} may group thousands; pass --decimal . to read "
                    f"it as {point:.40}, or --decimal , to read it as {comma:.40}"
                )
    return next(iter(readings.values()), None)


def parse_values(cells: dict[str, str], mark: str | None, in_percent: bool = False) -> list[float]:
    """Read the cells of a column, each under its place for messages. Percentages become shares."""
    for place, cell in cells.items():
        if not (is_numeral(cell) or cell.lower() == "nan"):
            remedy = "mend it or delete its row, or if it is a title pass it to --column"
            raise InputError(f"{place} is {cell!r:.40}, which is not a number; {remedy}")
    numerals = [cell.removesuffix("%").strip() for cell in cells.values()]
    if mark is None and (mark := _mark_of_shares(numerals)):
        in_percent = True
    try:
        plain = with_points(numerals, mark)
    except InputError as error:
        place = next(at for at, cell in cells.items() if re.search("[.,]", cell))
        raise InputError(f"{place}: {error}") from None
    if plain is None:
        # The reading that gets further names the cell that is really at fault.
        row = max([with_point(x, each) for x in numerals].index(None) for each in ".,")
        raise InputError(f"{[*cells][row]} is {numerals[row]!r}; use one decimal mark throughout")
    values = [*map(parse_number, plain, cells)]
    is_marked = any(cell.endswith("%") for cell in cells.values())
    for (place, cell), value in zip(cells.items(), values, strict=True):
        if is_marked and value and not cell.endswith("%"):
            raise InputError(f"{place} is {cell!r} among percentages; give it a % too")
    if not (is_marked or (in_percent and sum(values) > 1.02)):
        return values
    # Moving the point gives the float that the share itself would be read as.
    return [*map(parse_number, (str(Decimal(repr(value)).scaleb(-2)) for value in values), cells)]


def _mark_of_shares(numerals: list[str]) -> str | None:
    """12,300 and 87,700 are percentages with a decimal comma, since they then sum to 100."""
    if all(re.fullmatch(r"0|[1-9]\d?[.,]\d{3}", numeral) for numeral in numerals):
        values = [float(numeral.replace(",", ".")) for numeral in numerals]
        if sums_to_a_whole(values) and any(value % 1 for value in values):
            return "," if "," in "".join(numerals) else "."
    return None


def rough_number(cell: str) -> float:
    """Read a cell with either mark, only to compare sizes. Anything else is NaN."""
    try:
        return float(with_point(cell, ".") or with_point(cell, ",") or "nan")
    except ValueError:
        return math.nan


def whole_numbers(cells: Sequence[str]) -> list[int] | None:
    plain = [cell.removesuffix(".0") for cell in cells]
    return [*map(int, plain)] if all(len(x) < 40 and _WHOLE.fullmatch(x) for x in plain) else None


def counts_up(cells: Sequence[str]) -> bool:
    """Say whether these number their rows, from 0 or from 1."""
    return whole_numbers(cells) in ([*range(len(cells))], [*range(1, len(cells) + 1)])
