"""Give one column of two tables its symbols: bins, or its values. docs/tables.md has the rules."""

import decimal
import itertools
import re
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from jaxbound._inputs import names, observed
from jaxbound._inputs.observed import FEW, GAPS, Observed, Pooled
from jaxbound._limits import MAX_SYMBOLS
from jaxbound._numerics import Floats
from jaxbound._text import listed

_MOST_WORDS, _WORDS, _PRESENT = 10, "(text)", "(present)"
_TRUTHS = {"false": 0, "true": 1}
_CODE = re.compile(r"0\d+")
_APART = "the two sides do not overlap, as with ids, times, or another unit or decimal mark"
# A spreadsheet saves 0.1 + 0.2 as 0.3, and Python as 0.30000000000000004.
_SAVED_DIGITS = decimal.Context(prec=15)


class Column(NamedTuple):
    """The counts of both tables, of shape (2, k), or else the note says why there are none.

    Attributes:
        is_passed_over: Whether the note says why its symbols are only "missing" and "present".
    """

    symbols: tuple[str, ...]
    counts: Floats
    binned: bool = False
    note: str = ""
    is_passed_over: bool = False


def column_of(title: str, sides: list[Observed], bins: int, missing: str, chosen: bool) -> Column:
    """A column that was `chosen` is passed over only if it has too many symbols."""
    reason = "" if chosen else observed.why_plainly_not_tested(title, sides)
    if reason and not any(side.gaps().any() for side in sides):
        return Column((), np.zeros((2, 0)), note=reason)
    sides = observed.without_placeholders(sides)
    sides, gaps = map(list, zip(*map(_without_gaps, sides), strict=True))
    numbers = [side.numbers() for side in sides]
    pooled = Pooled.of(sides, numbers)
    is_binned = bins > 0 and pooled.is_measured
    tells_nothing = not is_binned and pooled.k > FEW and pooled.seldom_repeat
    is_apart = not _emptiness(sides) and observed.lie_apart(sides, numbers, pooled)
    reason = ""
    if not chosen:
        reason = (
            pooled.why_not_tested(title) or "nearly all its values are distinct" * tells_nothing
        )
    if not (reason or is_binned) and pooled.k >= MAX_SYMBOLS:
        reason = f"it has more than the limit of {MAX_SYMBOLS:,} symbols"
    # Only the pooled values may choose between two tests. The sides may choose only to make none.
    presence = np.array([[part.counts.sum() for part in parts] for parts in (gaps, sides)]).T
    if reason and not chosen and missing == "keep" and presence[:, 0].any():
        return Column((names.MISSING, _PRESENT), presence * 1.0, note=reason, is_passed_over=True)
    if not chosen and (missing == "drop" or not pooled.k):
        reason = _emptiness(sides) or reason
    if not chosen and is_apart:
        reason = observed.why_apart(title, sides, pooled) or reason
    if reason:
        return Column((), np.zeros((2, 0)), note=reason)

    column = _binned(sides, numbers, pooled, bins) if is_binned else _by_value(sides)
    if tells_nothing:
        column = column._replace(note="nearly all its values are distinct, so little can be seen")
    elif is_apart and is_binned:
        column = column._replace(note=_APART)
    if missing == "drop" or not (spellings := {text for side in gaps for text in side.texts()}):
        return column
    # In a column of words, NA may be one of them.
    is_word = len(spellings) == 1 and not (pooled.numbers.size or spellings & {"", "nan"})
    symbols = (spellings.pop() if is_word else names.MISSING, *column.symbols)
    counts = np.column_stack([[side.counts.sum() for side in gaps], column.counts])
    note = column.note or observed.note_on_spellings(*_on_one_side(symbols, counts))
    return column._replace(symbols=symbols, counts=counts, note=note)


def _without_gaps(side: Observed) -> tuple[Observed, Observed]:
    side = side.where(side.counts > 0)
    gaps = side.gaps()
    return side.where(~gaps), side.where(gaps)


def _emptiness(sides: list[Observed]) -> str:
    empty = [not side.counts.size for side in sides]
    where = "both tables" if all(empty) else f"the {'first' if empty[0] else 'second'} table"
    return f"it is empty in {where}" * any(empty)


def _binned(sides: list[Observed], numbers: list[Floats], pooled: Pooled, bins: int) -> Column:
    """Words come before the numbers, so that every bin is an interval of one fixed order."""
    edges, words = _edges(pooled, bins), sorted(pooled.words)
    own = words if len(words) <= _MOST_WORDS else [_WORDS]
    place = {word: i for i, word in enumerate(own)}
    symbols, counts = (*own, *_labels(edges)), []
    for side, its in zip(sides, numbers, strict=True):
        places, is_word = len(own) + np.searchsorted(edges, its), np.isnan(its)
        places[is_word] = [place.get(word, 0) for word in side.values[is_word]]
        counts.append(np.bincount(places, side.counts, len(symbols)))
    note = f"it has {listed(words, 3)} among its numbers, counted apart" * bool(words)
    return Column(symbols, np.array(counts), True, note)


def _edges(pooled: Pooled, bins: int) -> Floats:
    """Return the largest value of each bin but the last."""
    below, last = np.cumsum(pooled.counts), pooled.numbers.size - 1
    places = np.searchsorted(below, np.arange(1, bins) * float(below[-1]) / bins)
    # A value that fills a bin gets it to itself, or it would hide all that lie just below it.
    heavy = places[np.diff(places, append=last) == 0]
    places = np.union1d(places, heavy - 1)
    return pooled.numbers[places[(places >= 0) & (places < last)]] + 0.0


def _labels(edges: Floats) -> list[str]:
    written = ([f"{edge:.{digits}g}" for edge in edges] for digits in range(6, 18))
    ends = next(texts for texts in written if len({*texts}) == edges.size)
    inner = (f"({low}, {high}]" for low, high in itertools.pairwise(ends))
    return [f"≤ {ends[0]}", *inner, f"> {ends[-1]}"]


def _by_value(sides: list[Observed]) -> Column:
    texts = [side.texts() for side in sides]
    symbol_of = _symbols(sorted({*texts[0], *texts[1]} - GAPS, key=lambda text: (len(text), text)))
    symbols = sorted({*symbol_of.values()})
    if on_a_line := names.places_of(symbols):
        symbols = [symbol for _, symbol in sorted(zip(on_a_line, symbols, strict=True))]
    place = {symbol: i for i, symbol in enumerate(symbols)}
    counts = np.zeros((2, len(symbols)))
    for row, its, side in zip(counts, texts, sides, strict=True):
        np.add.at(row, np.array([place[symbol_of[text]] for text in its], int), side.counts)
    return Column(tuple(symbols), counts, note=_slip(symbols, counts))


def _symbols(texts: list[str]) -> dict[str, str]:
    """Map each text to the first that has its value."""
    values: dict[str, Hashable] = {text: names.value_of(text) for text in texts}
    for text, value in values.items():
        if isinstance(value, decimal.Decimal) and value != value.to_integral_value():
            values[text] = _SAVED_DIGITS.plus(value)
    words = [text for text, value in values.items() if isinstance(value, str)]
    if {word.casefold() for word in words} <= _TRUTHS.keys():
        values |= {word: _TRUTHS[word.casefold()] for word in words}
    # A tally spells True and 1 as whichever its table had first.
    values |= {word: int(word == "True") for word in words if word in ("True", "False")}
    codes = [text for text in texts if _CODE.fullmatch(text)]
    if len({values[code] for code in codes}) < len(codes):
        values |= {code: code for code in codes}
    hexes = [text for text in texts if text[:2] == "0x"]
    if hexes and (bits := [text for text in texts if text[:2] != "0x"]):
        readings = names.states(hexes), names.states(bits)
        if readings[0] and readings[1] and readings[1].sure:
            values = dict(zip(hexes + bits, readings[0].numbers + readings[1].numbers, strict=True))
    first: dict[Hashable, str] = {}
    return {
        text: first.setdefault(values[text], re.sub(r"^(-?\d+)\.0$", r"\1", text)) for text in texts
    }


def _on_one_side(symbols: Sequence[str], counts: Floats) -> list[list[str]]:
    return [[symbols[i] for i in np.flatnonzero(row == 0).tolist()] for row in counts[::-1]]


def _slip(symbols: list[str], counts: Floats) -> str:
    """A new spelling may be the very change that is looked for, so it only gets a note."""
    ours, theirs = _on_one_side(symbols, counts)
    alike = {names.likeness_of(symbol): symbol for symbol in ours}
    for symbol in theirs:
        if twin := alike.get(names.likeness_of(symbol)):
            return f"{twin!r:.40} and {symbol!r:.40} are taken for two symbols"
    is_apart = ours and theirs and len(ours) + len(theirs) == len(symbols)
    return (
        "the two sides have no symbol in common"
        if is_apart
        else observed.note_on_spellings(ours, theirs)
    )
