"""A column of numbers as people write them: decimal commas, thousands, percentages, fractions."""

import math
import re
from collections.abc import Sequence

from jaxbound._errors import InputError
from jaxbound._files.numbers import parse_number

_SPACED_THOUSANDS = re.compile(r"(?<=\d)[ '’\u00a0\u2009\u202f](?=\d{3}(?!\d))")
# For each decimal mark, a number whose thousands are grouped by the other.
_GROUPED = {
    ".": re.compile(r"[+-]?[1-9]\d{0,2}(,\d{2,3})*,\d{3}(\.\d*)?"),
    ",": re.compile(r"[+-]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?"),
}
_OTHER_MARK = {".": ",", ",": "."}
_MISSING = re.compile(r"|[-–—]+|\?|\.|n/?a|nan|null|none|missing|#n/a|#[\w/]+[!?]", re.IGNORECASE)
_NUMERAL = re.compile(r"[+−-]?[.,]?\d[\d\s.,'’/]*(e[+-]?\d+)?\s*%?|[+-]?inf(inity)?", re.IGNORECASE)


def is_numeral(field: str) -> bool:
    return _NUMERAL.fullmatch(field) is not None


def may_be_value(field: str) -> bool:
    """Say whether a field looks like a value, even a mistyped or a missing one."""
    return bool(is_numeral(field) or _MISSING.fullmatch(field) or re.match(r"[\WlO]*\d", field))


def sums_to_a_whole(values: Sequence[float]) -> bool:
    return any(math.isclose(sum(values), whole, rel_tol=0.011) for whole in (1, 100))


def parse_values(
    fields: Sequence[str], places: Sequence[str], decimal: str | None, in_percent: bool = False
) -> list[float]:
    """Read fields that share one notation. Percentages come back as shares.

    `places` say where each field is, for messages.
    """
    bare = [_SPACED_THOUSANDS.sub("", f.replace("−", "-")).removesuffix("%") for f in fields]
    marked = [field.endswith("%") for field in fields]
    values, shares_only = _by_either_mark([field.strip() for field in bare], places, decimal)
    if any(marked):
        for field, place, value, has_sign in zip(fields, places, values, marked, strict=True):
            if value and not has_sign:
                raise InputError(f"{place} is {field!r} among percentages; give it a % too")
    elif not shares_only and not (in_percent and sum(values) > 1.02):
        return values
    # Moving the point gives the float that the share itself would be read as.
    return [
        parse_number(_shifted(value), place) if math.isfinite(value) else value
        for value, place in zip(values, places, strict=True)
    ]


def _shifted(value: float) -> str:
    digits, _, exponent = repr(value).partition("e")
    return f"{digits}e{int(exponent or 0) - 2}"


def _by_either_mark(
    fields: list[str], places: Sequence[str], decimal: str | None
) -> tuple[list[float], bool]:
    """Also say whether the values were taken for percentages, in settling their mark."""
    readings = {mark: _read(fields, places, mark) for mark in ".,"}
    whole = {mark: values for mark, (values, fault) in readings.items() if fault is None}
    if not whole:
        # The reading that got further names the field that is really at fault.
        _, fault = max(readings.values(), key=lambda reading: len(reading[0]))
        raise InputError(str(fault))
    first = next(iter(whole.values()))
    if len(whole) == 1 or repr(whole["."]) == repr(whole[","]):
        return first, False
    if decimal is not None:
        return whole[decimal], False
    if all(re.fullmatch(r"0|\d+[.,]\d+", field) for field in fields) and not all(
        field.endswith("000") for field in fields
    ):
        smaller = min(whole.values(), key=sum)
        if sums_to_a_whole(smaller):
            return smaller, sum(smaller) > 2
    at = next(i for i, pair in enumerate(zip(*whole.values(), strict=True)) if pair[0] != pair[1])
    raise InputError(
        f"{places[at]} is {fields[at]!r}, whose mark may group thousands; pass --decimal . to read "
        f"it as {whole['.'][at]:.15g}, or --decimal , to read it as {whole[','][at]:.15g}"
    )


def _read(
    fields: list[str], places: Sequence[str], mark: str
) -> tuple[list[float], InputError | None]:
    """Read with this decimal mark, as far as the first fault."""
    values: list[float] = []
    other = _OTHER_MARK[mark]
    for field, place in zip(fields, places, strict=True):
        if _GROUPED[mark].fullmatch(field):
            field = field.replace(other, "")
        if other in field and is_numeral(field):
            return values, InputError(f"{place} is {field!r}; use one decimal mark throughout")
        field = field.replace(",", ".") if is_numeral(field) else field
        try:
            values.append(parse_number(field, place))
        except InputError as error:
            return values, error
    return values, None
