"""JSON as a table: a list of values, an object of symbol to value, or records."""

import collections
import functools
import json
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from jaxbound._core.errors import InputError
from jaxbound._core.limits import MAX_OBSERVATIONS, MAX_SYMBOLS
from jaxbound._read.numerals import may_group_thousands
from jaxbound._read.table import Column, LineError, Table, normalised

FORM = "JSON"


class _Number(str):
    """The digits of a JSON number, all of which are kept. Its point is the decimal mark."""


def looks_like_json(text: str) -> bool:
    """Observations such as [a] and [b], a line each, do not."""
    is_list = text[:999].lstrip()[:1] + text[-999:].rstrip()[-1:] == "[]" and "]\n[" not in text
    return is_list or begins_an_object(text) or is_json_lines(text)


def begins_an_object(text: str) -> bool:
    return re.match(r"""\s*\{\s*["'}]""", text) is not None


def is_json_lines(text: str) -> bool:
    """Notes above the objects are a fault, which is then reported as one of JSON."""
    return re.match(r'(.*\n){0,3}?\s*\{\s*".*\}[^\S\n]*\n\s*\{', text) is not None


def loaded(text: str, most_values: int, first_line: int = 1) -> Any:
    if text.count(",") >= most_values:
        raise InputError(f"it has more than the limit of {most_values:,} values; trim it")
    hooks: Any = dict.fromkeys(("parse_float", "parse_int", "parse_constant"), _Number)
    unique = functools.partial(without_repeats, fault="it repeats the symbol {!r}; sum its values")
    try:
        given = json.loads(text, object_pairs_hook=unique, **hooks)
    except (json.JSONDecodeError, RecursionError) as error:
        line, cause = getattr(error, "lineno", 1), getattr(error, "msg", "it is too deep")
        fault = f"is not JSON: {cause}; mend it, or write it with json.dump"
        raise LineError.at(first_line + line - 1, fault) from None
    if not isinstance(given, dict | list) or not given:
        raise InputError("it must be a list, or an object of symbol to value, and not empty")
    return given


def without_repeats(pairs: list[tuple[str, Any]], fault: str) -> dict[str, Any]:
    """A person would read the first of two values, and a program the second."""
    if len(found := dict(pairs)) < len(pairs):
        (key, _), *_ = collections.Counter(key for key, _ in pairs).most_common(1)
        raise InputError(fault.format(key))
    return found


def table_of_json(text: str, raw: bool) -> Table:
    if is_json_lines(text):
        return table_of_lines(text)
    is_flat = not (raw or re.match(r"\s*\[\s*\{", text))
    given = loaded(text, 10 * MAX_SYMBOLS if is_flat else MAX_OBSERVATIONS)
    if isinstance(given, list) and isinstance(given[0], dict):
        return _records(given, np.arange(1, len(given) + 1), None).replace(unit="entry")
    if not raw:
        for key, value in given.items() if isinstance(given, dict) else enumerate(given, start=1):
            if not isinstance(value, str):
                remedy = "give a number, or from pandas write a table with orient='records'"
                raise InputError(f"value {key!r:.40} is {json.dumps(value):.40}; {remedy}")
        return _table([given, given.values()] if isinstance(given, dict) else [given])
    # A quantum computer's shot may be a list of its bits.
    if all(isinstance(shot, list) and {*map(str, shot)} <= {"0", "1"} for shot in given):
        given = ["".join(shot) for shot in given]
    if isinstance(given, dict) or {dict, list} & {*map(type, given)}:
        raise InputError("in JSON, observations are a list of texts or numbers; give one")
    return _table([given])


def table_of_lines(text: str, first_line: int = 1, titles: list[str] | None = None) -> Table:
    """Read JSON Lines. With `titles`, other keys are passed over."""
    lines = [at for at, line in enumerate(text.split("\n"), first_line) if line.strip()]
    # Line breaks stay, so that a fault is reported on its own line.
    listed = "[" + re.sub(r"(?<=\S)(?=[^\S\n]*\n\s*\S)", ",", text).rstrip() + "]"
    records = loaded(listed, MAX_OBSERVATIONS, first_line) if lines else []
    if len(records) != len(lines):
        raise InputError("JSON Lines has one object on each line; write it so")
    return _records(records, np.array(lines, np.int64), titles)


def _records(records: list[Any], lines: np.ndarray, titles: list[str] | None) -> Table:
    if not all(isinstance(record, dict) for record in records):
        raise InputError("it mixes objects with other values; give each row as an object")
    titles = titles or [*dict.fromkeys(title for record in records for title in record)]
    if not 0 < len(titles) <= MAX_OBSERVATIONS / max(len(records), 1):
        raise InputError("its objects do not make a table; give them all the same keys")
    table = _table([[record.get(title) for record in records] for title in titles])
    return table.replace(titles=titles, lines=lines, unit="line")


def _table(given: Sequence[Any]) -> Table:
    columns = [Column.of([*map(_cell, values)]) for values in given]
    decimal = None if any(any(map(may_group_thousands, values)) for values in given) else "."
    lines = np.arange(1, len(given[0]) + 1)
    return Table(columns, lines, len(columns), form=FORM, unit="entry", decimal=decimal)


def _cell(value: Any) -> str:
    # Half of a surrogate pair is no text.
    return (
        "" if value is None else normalised(str(value).encode(errors="backslashreplace").decode())
    )
