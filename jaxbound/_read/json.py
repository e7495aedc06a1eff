"""JSON: a list of values, an object of symbol to value, or the rows of a table."""

import collections
import csv
import functools
import io
import json
import re
from typing import Any

from jaxbound._core.errors import InputError
from jaxbound._core.limits import MAX_OBSERVATIONS, MAX_SYMBOLS
from jaxbound._read.entries import weights_of
from jaxbound._read.layout import Layout
from jaxbound._read.typed import with_fourth_decimal


def looks_like_json(text: str, raw: bool) -> bool:
    """Observations such as [a] and [b], a line each, do not."""
    ends = text[:999].lstrip()[:1] + text[-999:].rstrip()[-1:]
    return (ends == "[]" and "]\n[" not in text) if raw else ends in ("[]", "{}")


def parse_json(text: str, layout: Layout) -> dict[str, float]:
    # Symbols may hold commas too, so this refuses only what is far past the limit.
    given = loaded(text, 10 * MAX_SYMBOLS, f"{MAX_SYMBOLS:,} symbols")
    items = given.items() if (named := isinstance(given, dict)) else enumerate(given, start=1)
    rows = {f"entry {key!r}": [str(key), value] for key, value in items}
    for place in (place for place, row in rows.items() if not isinstance(row[1], str)):
        raise InputError(f"value {place[6:46]} is {json.dumps(rows[place][1]):.40}; give a number")
    mark = "." if all(isinstance(row[1], _Number) for row in rows.values()) else layout.decimal
    # A key is no slip, so it is a symbol unless a flag says otherwise.
    layout = Layout(None, None, mark, None, layout.missing or "keep", layout.totals or "keep")
    return weights_of(rows, 1, 0 if named else None, layout)


def records_as_table(text: str) -> str | None:
    """Write JSON Lines, or a list of objects, as a table with tabs. Anything else gives None."""
    if re.match(r"\s*\[\s*\{", text):
        records = loaded(text, MAX_OBSERVATIONS, f"{MAX_OBSERVATIONS:,} cells")
    elif re.match(r"\s*\{.*\}\s*\n\s*\{", text):
        # Line breaks stay, so that a fault is reported on its own line.
        listed = "[" + re.sub(r"\}(?=[^\S\n]*\n\s*\S)", "},", text) + "]"
        records = loaded(listed, MAX_OBSERVATIONS, f"{MAX_OBSERVATIONS:,} cells")
    else:
        return None
    if not all(isinstance(record, dict) for record in records):
        raise InputError("it mixes objects with other values; give each row as an object")
    titles = [*dict.fromkeys(title for record in records for title in record)]
    if len(titles) * len(records) > MAX_OBSERVATIONS:
        raise InputError("its objects have too many different keys for a table; give them the same")
    writer = csv.DictWriter(table := io.StringIO(), titles, delimiter="\t", lineterminator="\n")
    writer.writeheader()
    for record in records:
        writer.writerow({title: _as_cell(value) for title, value in record.items()})
    # Half of a surrogate pair is no text.
    return table.getvalue().encode(errors="backslashreplace").decode()


def _as_cell(value: Any) -> Any:
    return with_fourth_decimal(value) if isinstance(value, _Number) else value


def as_lines(text: str) -> str:
    """Write a list of observations as a column. A null is an empty cell."""
    # A shot may be a list of its bits.
    if re.match(r"\s*\[\s*\[", text):
        text = re.sub(r"\[[01,\s]+\]", lambda bits: json.dumps(re.sub(r"\W", "", bits[0])), text)
    given = loaded(text, MAX_OBSERVATIONS - 1, f"{MAX_OBSERVATIONS:,} observations")
    if isinstance(given, dict) or {dict, list} & {*map(type, given)}:
        raise InputError("in JSON, observations are a list of texts or numbers; give one")
    return "".join('"' + ("" if x is None else str(x).replace('"', '""')) + '"\n' for x in given)


def loaded(text: str, most_commas: int, limit: str) -> Any:
    if text.count(",") > most_commas:
        raise InputError(f"it has more than the limit of {limit}; trim it")
    # Numbers stay text, so that one below float64's range is seen.
    hooks: Any = dict.fromkeys(("parse_float", "parse_int", "parse_constant"), _Number)
    unique = functools.partial(without_repeats, fault="it repeats the symbol {!r}; sum its values")
    try:
        given = json.loads(text, object_pairs_hook=unique, **hooks)
    except (json.JSONDecodeError, RecursionError) as error:
        fault = f"line {getattr(error, 'lineno', 1)} is not JSON"
        cause = getattr(error, "msg", "it is too deep")
        raise InputError(f"{fault}: {cause}; mend it, or write it with json.dump") from None
    if not isinstance(given, dict | list) or not given:
        raise InputError("it must be a list, or an object of symbol to value, and not empty")
    return given


class _Number(str):
    """The digits of a JSON number, whose point is always the decimal mark."""


def without_repeats(pairs: list[tuple[str, Any]], fault: str) -> dict[str, Any]:
    """A person would read the first of two values, and a program the second."""
    for key, count in collections.Counter(key for key, _ in pairs).most_common(1):
        if count > 1:
            raise InputError(fault.format(key))
    return dict(pairs)
