"""Numbers as people type them."""

import decimal
import math
import re

import numpy as np

from jaxbound._core.errors import InputError
from jaxbound._core.numerics import Floats
from jaxbound._data import checked_whole

_NONZERO_MANTISSA = re.compile(r"[^eE]*[1-9]")
_MOST_IN_A_RANGE = 10**6
_THOUSANDS = re.compile(r"[1-9]\d{0,2}\.\d{3}")


def parse_number(text: str, name: str) -> float:
    """Read a decimal or a fraction such as 1/3. NaN and infinity are left to the later checks."""
    try:
        top, slash, bottom = text.partition("/")
        value = float(top) / float(bottom) if slash else float(top)
    except (ValueError, ZeroDivisionError):
        raise InputError(f"{name} is {text.strip()!r}, which is not a number") from None
    if value == 0 and _NONZERO_MANTISSA.match(top):
        # A zero would declare the symbol impossible.
        raise InputError(f"{name} is {text.strip()!r}, below float64's least, {math.ulp(0)}")
    return value


def parse_draws(text: str) -> float:
    """Read N, and refuse a fraction that float64 would pass off as a whole number."""
    n = parse_number(text, "N")
    if _THOUSANDS.fullmatch(text.strip()):
        raise InputError(f"the point in N = {text.strip()} may group thousands; remove it")
    if n.is_integer() and 1 <= n < 2**53 and "/" not in text and decimal.Decimal(text) != n:
        raise InputError(f"N must be a positive whole number, not {text.strip()}")
    return n


def parse_list(text: str, name: str, whole: bool) -> Floats:
    """Read `10,100,1000`, where an item may be FIRST:LAST:COUNT, evenly spaced in the logarithm."""
    return np.concatenate([_parse_item(item, name, whole) for item in text.split(",")])


def _parse_item(item: str, name: str, whole: bool) -> Floats:
    if re.fullmatch(r"0\d+", item):
        raise InputError(
            f"the list of {name} has the item {item}; commas part its values, so use a decimal "
            "point and no thousands separators"
        )
    if ":" not in item:
        return np.array([parse_draws(item) if name == "N" else parse_number(item, name)])
    fields = [parse_number(field, f"a part of the range of {name}") for field in item.split(":")]
    if len(fields) != 3 or not all(0 < end < math.inf for end in fields[:2]):
        form = "FIRST:LAST:COUNT with positive ends"
        raise InputError(f"a range of {name} is {form}, not {item.strip()!r}")
    count = int(checked_whole(fields[2], f"the count in the range of {name}", _MOST_IN_A_RANGE))
    if count == 1 and fields[0] != fields[1]:
        raise InputError(f"the range {item.strip()!r} needs a count of 2 or more, for its two ends")
    values = np.geomspace(fields[0], fields[1], count)
    # So that the decades are what the user means, on any machine.
    values[1:-1] = [float(f"{value:.11e}") for value in values[1:-1]]
    return np.round(values) if whole else values
