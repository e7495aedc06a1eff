"""A column of numbers as people write them: decimal commas, thousands, percentages, fractions."""

import math
import re
from collections.abc import Sequence
from decimal import Decimal

from jaxbound._core.errors import InputError
from jaxbound._read.numbers import parse_number

# This stands for a cell that was in quotes.
QUOTED = "\x02"
_GAPS = re.compile(r"(?<=\d)[ '’\u00a0\u2009\u202f](?=\d{3}(?!\d))|%$")
# For each decimal mark, a number whose thousands are grouped by the other.
_GROUPED = {
    ".": re.compile(r"[+-]?[1-9]\d{0,2}(,\d{2,3})*,\d{3}(\.\d*)?"),
    ",": re.compile(r"[+-]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?"),
}
_MISSING = re.compile(r"|[-–—]+|\?|\.|n/?a|nan|null|none|missing|#n/a|#[\w/]+[!?]", re.IGNORECASE)
NUMERAL = re.compile(r"[+−-]?[.,]?\d[\d\s.,'’/]*(e[+-]?\d+)?\s*%?|[+-]?inf(inity)?", re.IGNORECASE)


def is_numeral(field: str) -> bool:
    return NUMERAL.fullmatch(field) is not None


def may_be_value(field: str) -> bool:
    """Say whether a field looks like a value, even a mistyped or a missing one."""
    return bool(is_numeral(field) or _MISSING.fullmatch(field) or re.match(r"[\WlO]*\d", field))


def sums_to_a_whole(values: Sequence[float]) -> bool:
    return any(math.isclose(sum(values), whole, rel_tol=0.011) for whole in (1, 100))


def parse_values(fields: dict[str, str], mark: str | None, in_percent: bool = False) -> list[float]:
    """Read fields that share one notation, each under its place. Percentages become shares."""
    bare = {at: _GAPS.sub("", field).replace("−", "-").strip() for at, field in fields.items()}
    values, are_percentages = _by_either_mark(bare, mark)
    marked = any(field.endswith("%") for field in fields.values())
    for (place, field), value in zip(fields.items(), values, strict=True):
        if marked and value and not field.endswith("%"):
            raise InputError(f"{place} is {field!r} among percentages; give it a % too")
    if not (marked or are_percentages or (in_percent and sum(values) > 1.02)):
        return values
    # Moving the point gives the float that the share itself would be read as.
    return [*map(parse_number, (str(Decimal(repr(value)).scaleb(-2)) for value in values), fields)]


def _by_either_mark(fields: dict[str, str], mark: str | None) -> tuple[list[float], bool]:
    """Also say whether the values were taken for percentages, in settling their mark."""
    readings = {each: _read(fields, each) for each in ".,"}
    whole = {each: values for each, (values, fault) in readings.items() if not fault}
    if not whole:
        # The reading that got further names the field that is really at fault.
        raise InputError(max(readings.values(), key=lambda reading: len(reading[0]))[1])
    if mark in whole or len({*map(repr, whole.values())}) == 1:
        return whole.get(mark or "") or whole.popitem()[1], False
    smaller, texts = min(whole.values(), key=sum), " ".join(fields.values()) + " "
    fractional = re.fullmatch(r"(0 |\d+[.,]\d+ )+", texts) and texts.count("000 ") < len(fields)
    if fractional and sums_to_a_whole(smaller):
        return smaller, sum(smaller) > 2
    place, point, comma = next(x for x in zip(fields, *whole.values(), strict=True) if x[1] != x[2])
    raise InputError(
        f"{place} is {fields[place]!r}, whose mark may group thousands; pass --decimal . to read "
        f"it as {point:.15g}, or --decimal , to read it as {comma:.15g}"
    )


def with_point(field: str, mark: str) -> str | None:
    """Write a numeral with this decimal mark as Python does. None says that it has the other."""
    field, other = _GAPS.sub("", field).replace("−", "-").strip(), ".,".replace(mark, "")
    field = field.replace(other, "") if _GROUPED[mark].fullmatch(field) else field
    return None if other in field or field.count(mark) > 1 else field.replace(",", ".")


def _read(fields: dict[str, str], mark: str) -> tuple[list[float], str]:
    """Read with this decimal mark, as far as the first fault."""
    values: list[float] = []
    other = ".,".replace(mark, "")
    for place, field in fields.items():
        field = field.replace(other, "") if _GROUPED[mark].fullmatch(field) else field
        if (numeral := is_numeral(field)) and other in field:
            return values, f"{place} is {field!r}; use one decimal mark throughout"
        try:
            values.append(parse_number(field.replace(",", ".") if numeral else field, place))
        except InputError as error:
            return values, f"{error}; mend it"
    return values, ""
