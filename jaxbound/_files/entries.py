"""Turn a table's entries into weights. An empty field, a repeated symbol or a total is refused."""

import math
from typing import NamedTuple

from jaxbound._errors import InputError, log
from jaxbound._files.header import TOTAL
from jaxbound._files.values import parse_values
from jaxbound._inputs.symbols import Unnamed


class Entry(NamedTuple):
    """A value of a table, with its place for messages.

    Attributes:
        labels: All else that stands with the value.
    """

    place: str
    symbol: str
    field: str
    labels: list[str]


def weights_of(
    entries: list[Entry], named: bool, decimal: str | None, in_percent: bool
) -> dict[str, float]:
    for place, symbol, field, labels in entries:
        if not field:
            title = "; if it is a title or a note, start it with '# '"
            which = repr(symbol or " ".join(labels).strip())
            raise InputError(f"{place} has an empty cell where the value of {which} goes{title}")
    places = [f"the value on {entry.place}" for entry in entries]
    values = parse_values([entry.field for entry in entries], places, decimal, in_percent)
    _refuse_total(entries, values)
    if not named:
        return Unnamed.of(values)
    weights: dict[str, float] = {}
    for (place, symbol, _, _), value in zip(entries, values, strict=True):
        if not symbol:
            raise InputError(f"{place} has an empty cell where its symbol goes")
        if symbol.startswith("# "):
            raise InputError(
                f"{place} may be a comment or the symbol {symbol!r}; remove or rename it"
            )
        if symbol in weights:
            raise InputError(f"{place} repeats the symbol {symbol!r}")
        weights[symbol] = value
    return weights


def _refuse_total(entries: list[Entry], values: list[float]) -> None:
    """A word list may hold "total", so the value must also be a sum, or last and the largest."""
    whole, largest, running = sum(values), max(values), 0.0
    for entry, value in zip(entries, values, strict=True):
        label = next(filter(TOTAL.fullmatch, entry.labels), None)
        is_last = entry is entries[-1]
        is_sum = math.isclose(2 * value, whole, rel_tol=0.01) or value == running
        fits = 0 < value < whole and (is_sum or (is_last and value == largest))
        if label and (fits or label == "Total"):
            raise InputError(f"{entry.place} ({label!r}) may be a total; remove or rename it")
        if is_last and len(values) > 3 and value > 1 and value == running:
            log.warning("%s is the sum of the values before it, but is kept", entry.place)
        running += value
