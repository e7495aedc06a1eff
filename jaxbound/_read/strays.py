"""An observation that the pmf lacks is an alarm, unless it may have been misread.

`test` and `watch` both ask here, so that they give one answer.
"""

import re
from collections.abc import Collection, Iterator, Sequence

from jaxbound._core.errors import InputError
from jaxbound._core.text import listed
from jaxbound._data import likeness, names
from jaxbound._read.entries import TOTAL
from jaxbound._read.values import is_numeral, with_point

OR_RULE_IT_OUT = "or give it a weight of 0 if it is impossible"
_REMARK = re.compile(r"#|//|--|==|```|\(\d+ \w+\)$")
_NEGATIVE = re.compile(r"^\((.*)\)$|^(.*)-$")


def refuse_a_slip(
    symbol: str, known: Sequence[str], seen: Collection[str], is_cut: bool, is_alone: bool
) -> None:
    """It `is_cut` if it is on a last line that has no end, and `is_alone` if it is all its line."""
    shown, parts = f"{symbol!r:.40}", symbol.split()
    if is_cut and (longer := [each for each in known if each.startswith(symbol)]):
        raise InputError(f"{shown} has no line end, and may be {listed(longer, 1)} cut short")
    if twin := _twin_of(symbol, known, [each for each in known if each not in seen]):
        remedy = f"spell them alike, or give {shown} a weight of 0 if it is impossible"
        raise InputError(f"it has {shown} where the pmf has {twin!r:.40}; {remedy}")
    if re.match(r'[\[{]\s*($|["\d])', symbol):
        raise InputError(f"{shown} may be JSON; give each observation a line")
    if _REMARK.match(symbol) and not any(each[:1] == symbol[0] for each in known):
        raise InputError(f"{shown} may be no observation; remove it, {OR_RULE_IT_OUT}")
    if is_alone and parts[1:] and any(is_numeral(part) or part in known for part in parts):
        raise InputError(
            f"{shown} may be several cells; give each observation a line, {OR_RULE_IT_OUT}"
        )


def refuse_a_total(symbol: str, totals: str | None) -> None:
    if TOTAL.fullmatch(symbol) and totals != "keep":
        raise InputError(f"{symbol!r:.40} may be a total; pass --totals drop or --totals keep")


def _twin_of(symbol: str, known: Sequence[str], unseen: Sequence[str]) -> str | None:
    pool = {first: name for name in known if (first := names.and_up(name)) is not None}
    if (number := names.whole_number(symbol)) is not None and pool and number >= max(pool):
        return pool[max(pool)]
    return next(iter(likeness.twins(_readings(symbol), known, unseen).values()), None)


def _readings(symbol: str) -> Iterator[str]:
    yield symbol
    if is_numeral(number := _NEGATIVE.sub(r"-\1\2", symbol)):
        yield from filter(None, (with_point(number, mark) for mark in ".,"))
