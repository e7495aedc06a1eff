"""Give one column of two tables its symbols: bins, or its values.

docs/guides/tables.md has the rules.
"""

import collections
import functools
import itertools
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from jaxbound._core.limits import MAX_SYMBOLS
from jaxbound._core.numerics import Counts, Flags, Floats, Texts
from jaxbound._core.text import listed
from jaxbound._data import likeness, names, observed
from jaxbound._data.matching import spelled_as
from jaxbound._data.observed import FEW, Joint, Observed

_MOST_WORDS, _WORDS = 10, "(text)"
APART = "the two sides share none of the values that repeat"
# Beyond the outer bins' edges, each further edge has this part of the rows, down to so many.
_BINS, _TAIL_PART, _FEWEST_IN_A_TAIL = 10, 1 / 4, 8
# A value stands out if it is seen so many times, and so many times as often as its neighbours.
_FEWEST_TO_STAND_OUT, _TIMES_AS_OFTEN, _MOST_SPIKES = 16, 5, 8
# Pooled values of one form are a symbol if they are this part of the rows.
_LEAST_FORM = 0.05


class Column(NamedTuple):
    """One column of both tables, as symbols. With none, there is no test.

    Attributes:
        sides: The values in each table.
        places: For those values, the places of their symbols, or −1 for one that is dropped.
        passed_over: Why none of its values is a symbol. Its missing ones may still be tested.
        unpooled: The counts before the data chose which values are rare.
        is_dated: Whether its dates are one symbol.
        twins: For a symbol that only one side has, one of the other side that is like it.
    """

    symbols: tuple[str, ...] = ()
    sides: Sequence[Observed] = ()
    places: Sequence[Counts] = ()
    binned: bool = False
    note: str = ""
    passed_over: str = ""
    unpooled: Floats | None = None
    is_dated: bool = False
    is_apart: bool = False
    twins: dict[str, str] | None = None

    @property
    def counts(self) -> Floats:
        """The counts of both tables, of shape (2, k)."""
        sides, size = zip(self.places, self.sides, strict=True), len(self.symbols) + 1
        return np.array([np.bincount(at + 1, side.counts, size)[1:] for at, side in sides], float)

    def rows(self) -> list[Counts]:
        """Return the place of each row's symbol, in each table."""
        return [at[side.codes()] for at, side in zip(self.places, self.sides, strict=True)]

    def renamed(self, names: Mapping[str, str], symbols: tuple[str, ...]) -> "Column":
        """Give some symbols other `names`, after which `symbols` are all that there are."""
        place = {symbol: i for i, symbol in enumerate(symbols)}
        moved = np.array([*(place[names.get(symbol, symbol)] for symbol in self.symbols), -1])
        return self._replace(symbols=symbols, places=[moved[at] for at in self.places])


def column_of(sides: list[Observed], bins: int | None, missing: str | None, chosen: bool) -> Column:
    """Only the pooled values may choose between two tests. The sides may choose only to make none.

    A column that was `chosen` has its rare values pooled only if they are too many.
    """
    sides = [side.where(side.counts > 0) for side in sides]
    sides = observed.as_bare_numbers(sides)
    joint = Joint.of(sides)
    forms = joint.forms() if not joint.is_measured else np.full(joint.k, observed.NUMBERS, object)
    dates, pooled = forms == observed.DATES, functools.partial(_pooled, sides, joint, forms)
    is_serial = not chosen and joint.numbers_the_rows
    tells_little = joint.k > FEW and joint.seldom_repeat
    if not chosen and joint.is_mostly(dates):
        # Among times that seldom repeat, one that is common is a filler, such as 1970-01-01.
        is_filler = (joint.totals >= _LEAST_FORM * joint.totals.sum()) & ~joint.are_rare
        is_filler &= dates & (joint.k > FEW) & (np.median(joint.totals) <= 2)
        column = pooled(dates & ~is_filler, "it holds dates")._replace(is_dated=not is_filler.any())
    elif is_serial:
        column = pooled(joint.are_rare, "it numbers the rows")
    elif bins != 0 and joint.is_measured:
        column = _binned(sides, joint, bins)
        if not chosen and _is_rising_serial(sides, joint):
            return Column(passed_over="it rises from row to row, and on into the other table")
    elif joint.k >= MAX_SYMBOLS:
        rare = joint.totals <= np.sort(joint.totals)[-MAX_SYMBOLS // 2]
        column = pooled(rare, "none of its values stands out among so many")
    elif tells_little and not chosen:
        column = pooled(joint.are_rare, "nearly all its values are distinct")
    else:
        column = _by_value(sides, [~side.gaps() for side in sides])
        if tells_little:
            column = column._replace(
                note="nearly all its values are distinct, so little can be seen"
            )
    if column.is_apart:
        column = column._replace(note=column.note or APART)

    is_empty = joint.counts.sum(axis=1) == 0
    if missing != "drop":
        is_one = missing == "keep" or column.binned or is_serial
        column = _with_gaps(column, is_one)
    if len(column.symbols) < 2 and (column.passed_over or is_empty.all()):
        return column if chosen else Column(passed_over=column.passed_over or "it is empty")
    if missing == "drop" and is_empty.any() and not chosen:
        return Column(passed_over="it is empty in one table or group")
    return column


def _with_gaps(column: Column, is_one: bool) -> Column:
    """`None` may be a level, so each spelling is a symbol unless `is_one`."""
    gaps = [side.gaps() for side in column.sides]
    texts = [
        [
            names.MISSING if is_one or not side.is_text or text in ("", "nan") else text
            for text in side.where(its_gaps).texts()
        ]
        for side, its_gaps in zip(column.sides, gaps, strict=True)
    ]
    if not (spellings := sorted({*texts[0], *texts[1]})):
        return column
    places = [at + len(spellings) for at in column.places]
    for at, its_gaps, its_texts in zip(places, gaps, texts, strict=True):
        at[its_gaps] = [*map(spellings.index, its_texts)]
    column = column._replace(symbols=(*spellings, *column.symbols), places=places)
    counts, unpooled = column.counts, column.unpooled
    note = column.note or observed.note_on_spellings(*_on_one_side(column.symbols, counts))
    if unpooled is not None:
        unpooled = np.hstack([counts[:, : len(spellings)], unpooled])
    return column._replace(note=note, unpooled=unpooled)


def spellings_of_gaps(symbols: Sequence[str], counts: Floats) -> tuple[str, ...]:
    """Say how each of two sides writes a missing value, if they have no way in common."""
    gaps = [place for place, symbol in enumerate(symbols) if symbol in names.GAPS]
    ours, theirs = ({symbols[place] for place in gaps if side[place]} for side in counts)
    return (min(ours), min(theirs)) if ours and theirs and not ours & theirs else ()


def _pooled(
    sides: list[Observed], joint: Joint, forms: Texts, merged: Flags, reason: str
) -> Column:
    """Pool some values by their form. `reason` says why, should that leave a single symbol."""
    is_left_out = np.append(merged, True)
    column, rest, pools = _by_value(sides, [~is_left_out[at] for at in joint.places]), merged, {}
    for form, values in sorted(collections.Counter(forms[merged].tolist()).items()):
        if form == observed.DATES or values >= _LEAST_FORM * joint.k:
            pools[form] = merged & (forms == form)
            rest = rest & ~pools[form]
    if rest.any():
        pools[observed.OTHERS] = rest | pools.get(observed.OTHERS, False)
    symbols, pool_of = (*column.symbols, *pools), np.full(joint.k + 1, -1)
    for place, members in enumerate(pools.values(), len(column.symbols)):
        pool_of[:-1][members] = place
    return column._replace(
        symbols=symbols,
        places=[*map(np.maximum, column.places, (pool_of[at] for at in joint.places))],
        passed_over="" if symbols[1:] else reason,
        unpooled=joint.counts.astype(float),
    )


def _is_rising_serial(sides: list[Observed], joint: Joint) -> bool:
    """Say whether whole numbers rise down each table, and one goes on where the other ends."""
    is_plain = not joint.words.size and joint.are_rare.all() and np.all(joint.numbers % 1 == 0)
    if not (is_plain and joint.ranges_lie_apart):
        return False
    runs = []
    for side, places in zip(sides, joint.places, strict=True):
        if side.rows is None or places.min() < 0 or side.counts.sum() < observed.SHORTEST_RUN:
            return False
        runs.append(joint.numbers[places[side.rows()]])
    earlier, later = sorted(runs, key=np.min)
    steps = np.append(np.diff(earlier), np.diff(later))
    return bool(steps.min() >= 0 and later[0] - earlier[-1] <= 2 * steps.max())


def _binned(sides: list[Observed], joint: Joint, bins: int | None) -> Column:
    """Words come before the numbers, so that every bin is an interval of one fixed order."""
    edges, words = _edges(joint, bins), sorted(joint.words)
    own = words if len(words) <= _MOST_WORDS else [_WORDS]
    place = {word: i for i, word in enumerate(own)}
    symbols, word_places = (*own, *_labels(edges)), [place.get(word, 0) for word in joint.words]
    of_value = np.append(len(own) + np.searchsorted(edges, joint.numbers), [*word_places, -1])
    places = [of_value[at] for at in joint.places]
    note = f"it has {listed(words, 3)} among its numbers, counted apart" if words else ""
    return Column(symbols, sides, places, True, note, is_apart=joint.ranges_lie_apart)


def _edges(joint: Joint, bins: int | None) -> Floats:
    """Return the largest value of each bin but the last. With no `bins`, it adds a few more."""
    below, last = np.cumsum(joint.totals[: joint.numbers.size]), joint.numbers.size - 1
    rows = float(below[-1])
    places = np.searchsorted(below, np.arange(1, bins or _BINS) * rows / (bins or _BINS))
    # A value that fills a bin gets it to itself, or it would hide all that lie just below it.
    heavy = places[np.diff(places, append=last) == 0]
    tails = rows / _BINS * _TAIL_PART ** np.arange(1, 0 if bins else 30)
    tails = tails[tails >= _FEWEST_IN_A_TAIL]
    # So does one that is far commoner than its neighbours, such as a new default.
    seen = np.pad(joint.totals[: last + 1], 1)
    least = np.maximum(_TIMES_AS_OFTEN * np.maximum(seen[:-2], seen[2:]), _FEWEST_TO_STAND_OUT)
    spikes = np.flatnonzero(seen[1:-1] >= least)
    spikes = spikes[np.argsort(-seen[spikes + 1], kind="stable")][: 0 if bins else _MOST_SPIKES]
    further = np.searchsorted(below, [*tails, *(rows - tails)])
    places = np.unique([*places, *(heavy - 1), *further, *spikes, *(spikes - 1)])
    return joint.numbers[places[(places >= 0) & (places < last)]] + 0.0


def _labels(edges: Floats) -> list[str]:
    written = ([f"{edge:.{digits}g}" for edge in edges] for digits in range(6, 18))
    ends = next(texts for texts in written if len({*texts}) == edges.size)
    inner = (f"({low}, {high}]" for low, high in itertools.pairwise(ends))
    return [f"≤ {ends[0]}", *inner, f"> {ends[-1]}"]


def _by_value(sides: list[Observed], kept: list[Flags]) -> Column:
    texts = [side.where(its).texts() for side, its in zip(sides, kept, strict=True)]
    symbol_of = _symbols(*(sorted({*each}) for each in texts))
    symbols = sorted({*symbol_of.values()})
    if on_a_line := names.places_of(symbols):
        symbols = [symbol for _, symbol in sorted(zip(on_a_line, symbols, strict=True))]
    place = {symbol: i for i, symbol in enumerate(symbols)}
    places = [np.full(its.size, -1) for its in kept]
    for at, its, its_texts in zip(places, kept, texts, strict=True):
        at[its] = [place[symbol_of[text]] for text in its_texts]
    column = Column(tuple(symbols), sides, places)
    counts = column.counts
    repeated = counts[:, counts.sum(axis=0) > 1] > 0
    is_apart = bool(repeated.any(axis=1).all() and not repeated.all(axis=0).any())
    twins = likeness.twins_across(symbols, *counts)
    note = _note_on_spellings(symbols, counts, twins)
    return column._replace(note=note, is_apart=is_apart and not twins, twins=twins)


def _symbols(ours: list[str], theirs: list[str]) -> dict[str, str]:
    """Map each text to its symbol, which is the shorter of its spellings in the two tables."""
    symbol_of = {text: text for text in ours}
    for text, ours_too in zip(theirs, spelled_as(theirs, ours, surely=True), strict=True):
        symbol_of[text] = symbol_of[ours_too] = min(text, ours_too, key=lambda s: (len(s), s))
    # A column of floats writes the whole numbers so.
    if all(re.fullmatch(r"-?\d+\.0", text) for text in (*ours, *theirs)):
        return {text: symbol.removesuffix(".0") for text, symbol in symbol_of.items()}
    return symbol_of


def _on_one_side(symbols: Sequence[str], counts: Floats) -> list[list[str]]:
    return [[symbols[i] for i in np.flatnonzero(row == 0).tolist()] for row in counts[::-1]]


def _note_on_spellings(symbols: list[str], counts: Floats, twins: dict[str, str]) -> str:
    for symbol, twin in twins.items():
        return f"{twin!r:.40} and {symbol!r:.40} are taken for two symbols"
    return observed.note_on_spellings(*_on_one_side(symbols, counts))
