"""Turn rows of text into weights, and settle the totals and the missing symbols among them."""

import math
import re
from typing import Any

from jaxbound._core.errors import MISSING_REMEDY, InputError
from jaxbound._data.names import MISSING
from jaxbound._data.symbols import Unnamed
from jaxbound._read.layout import Layout
from jaxbound._read.values import QUOTED, is_numeral, parse_values

TOTAL = re.compile(r"\W*((grand |sub|sub-)?totals?\b.*|sum|all|overall)\W*", re.IGNORECASE)
_PERCENT_TITLE = re.compile(r"%|percent|(?<![a-z])pct(?![a-z])", re.IGNORECASE)


class Weights(dict[str, float]):
    """A table's values, and the rows that were dropped for totals only because they are sums."""

    dropped: dict[str, float]


def restore_shared_rows(one: Any, other: Any) -> None:
    """A row is no total if the other side has its symbol as an ordinary row."""
    for side, beside in ((one, other), (other, one)):
        if isinstance(side, Weights):
            side.update({name: n for name, n in side.dropped.items() if name in beside})


def weights_of(
    rows: dict[str, list[str]], value: int, symbol: int | None, layout: Layout, title: str = ""
) -> dict[str, float]:
    """Each row is under its place, for messages."""
    fields = {f"the value on {place}": row[value] for place, row in rows.items()}
    for place in (place for place, row in rows.items() if row[value] in ("", QUOTED)):
        remedy = "write one; if it is a title or a note, start it with '# ', or pass --header"
        raise InputError(f"{place} has an empty cell where a value goes; {remedy}")
    values = parse_values(fields, layout.decimal, bool(_PERCENT_TITLE.search(title)))
    kept = _without_totals(rows, values, layout.totals)
    if symbol is None:
        return Unnamed.of([*kept.values()])
    weights = Weights()
    every = zip(rows.items(), values, strict=True)
    gone = ((row[symbol], number) for (place, row), number in every if place not in kept)
    weights.dropped = {name: number for name, number in gone if not TOTAL.fullmatch(name)}
    for place, number in kept.items():
        if (name := rows[place][symbol] or MISSING) is MISSING and not layout.missing:
            raise InputError(f"{place} has an empty cell where its symbol goes; {MISSING_REMEDY}")
        if name.startswith("# ") and place.startswith("line"):
            raise InputError(f"{place} may be a comment or the symbol {name!r}; rename or drop it")
        if name in weights:
            raise InputError(f"{place} repeats the symbol {name!r}; sum them, or use --samples")
        if name is not MISSING or layout.missing == "keep":
            weights[name] = number
    return weights


def _without_totals(
    rows: dict[str, list[str]], values: list[float], totals: Any
) -> dict[str, float]:
    """A word list may hold "total", so the value must also be a sum, or last and the largest.

    A first or last value that is the sum of three or more others may be a total in any language.
    """
    whole, largest, running, kept = sum(values), max(values), 0.0, {}
    first, last, are_many = next(iter(rows)), next(reversed(rows)), sum(map(bool, values)) > 3
    for (place, row), value in zip(rows.items(), values, strict=True):
        label = next(filter(TOTAL.fullmatch, row), None)
        is_sum = math.isclose(2 * value, whole, rel_tol=0.01) or value == running
        fits = 0 < value < whole and (is_sum or (place == last and value == largest))
        # Shares that make a whole with it, such as ½, ¼, ⅛ and ⅛, leave no room for a total.
        is_outer = (
            place in (first, last) and are_many and not math.isclose(whole, 1) and whole < math.inf
        )
        sums_the_rest = is_outer and math.isclose(2 * value, whole, rel_tol=1e-9)
        is_total = (label and (fits or label == "Total")) or sums_the_rest
        if totals == "keep" or not is_total:
            kept[place] = value
        elif not totals:
            label = label or next((cell for cell in row if not is_numeral(cell)), "") or row[-1]
            remedy = "pass --totals drop or --totals keep"
            raise InputError(f"{place} ({label!r:.40}) may be a total; {remedy}")
        running += value
    return kept
