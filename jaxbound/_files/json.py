"""A pmf in JSON: a list of values, or an object of symbol to value."""

import collections
import functools
import json
from typing import Any

from jaxbound._errors import InputError
from jaxbound._files.values import parse_values
from jaxbound._inputs.symbols import Unnamed
from jaxbound._limits import MAX_SYMBOLS


def looks_like_json(text: str) -> bool:
    text = text.strip()
    return text[:1] + text[-1:] in ("[]", "{}")


def parse_json(text: str, decimal: str | None) -> dict[str, float]:
    # Symbols may hold commas too, so this refuses only what is far past the limit.
    if text.count(",") > 10 * MAX_SYMBOLS:
        raise InputError(f"it has more than the limit of {MAX_SYMBOLS:,} symbols")
    try:
        # Numbers stay text, so that one below float64's range is seen.
        hooks: Any = dict.fromkeys(("parse_float", "parse_int", "parse_constant"), _Number)
        unique = functools.partial(without_repeats, fault="it repeats the symbol {!r}")
        given = json.loads(text, object_pairs_hook=unique, **hooks)
    except json.JSONDecodeError as error:
        raise InputError(f"line {error.lineno} is not JSON: {error.msg}") from None
    except RecursionError:
        raise InputError("it is nested too deeply") from None
    if not isinstance(given, dict | list) or not given:
        forms = "a list of values, or an object of symbol to value"
        raise InputError(f"it must be {forms}, and not empty")
    items = given if isinstance(given, dict) else dict(enumerate(given, start=1))
    places = [f"value {key!r:.40}" for key in items]
    for place, value in zip(places, items.values(), strict=True):
        if not isinstance(value, str):
            raise InputError(f"{place} is {json.dumps(value):.40}, which is not a number")
    typed = all(isinstance(value, _Number) for value in items.values())
    values = parse_values(list(items.values()), places, "." if typed else decimal)
    return dict(zip(given, values, strict=True)) if isinstance(given, dict) else Unnamed.of(values)


class _Number(str):
    """The digits of a JSON number, whose point is always the decimal mark."""


def without_repeats(pairs: list[tuple[str, Any]], fault: str) -> dict[str, Any]:
    """A person would read the first of two values, and a program the second."""
    for key, count in collections.Counter(key for key, _ in pairs).most_common(1):
        if count > 1:
            raise InputError(fault.format(key))
    return dict(pairs)
