"""A column of raw observations, and the values of that column in two tables together."""

import math
import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from jaxbound._core.errors import InputError
from jaxbound._core.numerics import Counts, Flags, Floats, Texts
from jaxbound._data.names import GAPS, SAVED_DIGITS

# With more distinct values, numbers are measurements.
FEW = 32
# Among numbers these are missing too. Among words they may mean something, as - does beside +.
_PLACEHOLDER = re.compile(r"[-–—]+|[?.]|#[\w/]+[!?]")
DATES, NUMBERS, OTHERS = "(dates)", "(numbers)", "(others)"
_NEARLY_ALL, _HARDLY_ANY, SHORTEST_RUN = 0.9, 0.01, 8
_WORD = r"[^\W\d_]{3,9}"
_DATE = re.compile(
    r"(\d{4}-\d\d(-\d\d?)?|\d{4}[/.]\d\d?[/.]\d\d?|\d\d?[-.]\d\d?[-.]\d{4}|\d\d?/\d\d?/\d\d(\d\d)?"
    rf"|({_WORD},? )?(\d\d?[-/ ]{_WORD}[-/ ,]+|{_WORD}\.? +\d\d?,? )\d{{4}})"
    r"(,?[ T:]\d\d?:\d\d[\d:.,]*( ?[AaPp][Mm])?( ?(Z|[+-]\d[\d:]*))?( [A-Z]{3})?)?"
)
CODE = re.compile(r"0\d+")
# A number with a sign before it or a unit after it, as in $5 or 313 ms.
_WITH_UNIT = re.compile(r"(-?)([^\w\s.+-]?) ?([+-]?\d[\d.]*+)(\D*)")


class Observed(NamedTuple):
    """Values, which may repeat, and how often each was seen. They are all numbers, or all text.

    Attributes:
        rows: Gives the place of each row's value. A tally has none.
    """

    values: np.ndarray
    counts: Counts
    rows: Callable[[], Counts] | None = None

    @property
    def is_text(self) -> bool:
        return self.values.dtype == object

    def where(self, kept: Flags) -> "Observed":
        rows = self.rows
        return Observed(
            self.values[kept], self.counts[kept], rows and (lambda: (np.cumsum(kept) - 1)[rows()])
        )

    def codes(self) -> Counts:
        """Return the place of each row's value."""
        if self.rows is None:
            raise InputError("a tally has lost which values share a row; give the raw rows")
        return self.rows()

    def at(self, rows: Counts) -> "Observed":
        codes = self.codes()[rows]
        counts = np.bincount(codes, minlength=self.values.size)
        return Observed(self.values, counts, lambda: codes).where(counts > 0)

    def gaps(self) -> Flags:
        if self.is_text:
            return np.fromiter(map(GAPS.__contains__, self.values), bool, self.values.size)
        return np.isnan(self.values)

    def numbers(self) -> Floats:
        """Return each value as a number, or NaN if it is none."""
        if self.is_text:
            return np.fromiter(map(_number, self.values), float, self.values.size)
        numbers = self.values.astype(float)
        is_long = (self.values.dtype.kind != "f") & (np.abs(numbers) >= 10**SAVED_DIGITS)
        return np.where(is_long, np.nan, numbers)

    def texts(self) -> list[str]:
        return self.values.tolist() if self.is_text else list(map(str, self.values.tolist()))


def _number(text: str) -> float:
    # Python would read 2024_01 as one number, and a float cannot tell long whole numbers apart.
    if "_" in text or (len(text) > SAVED_DIGITS and text.isdecimal()):
        return np.nan
    try:
        return float(text)
    except ValueError:
        return np.nan


def _as_saved(numbers: Floats) -> Floats:
    """Round to the digits that a spreadsheet saves."""
    is_plain = (np.abs(numbers) > 1e-8) & (np.abs(numbers) < 10**SAVED_DIGITS)
    plain = np.where(is_plain, numbers, 1.0)
    scale = 10 ** (SAVED_DIGITS - 1 - np.floor(np.log10(np.abs(plain))))
    return np.where(is_plain, np.rint(plain * scale) / scale, numbers)


def form_of(word: str) -> str:
    """Name the kind of a word, for a symbol that stands for many."""
    if is_date(word):
        return DATES
    unit = (found[2] + found[4]).strip() if (found := _WITH_UNIT.fullmatch(word)) else ""
    return f"(numbers in {unit})" if unit else OTHERS


def is_date(text: str) -> bool:
    """A date has a year. A time of day alone may be a category, such as a slot."""
    return _DATE.fullmatch(text) is not None


def as_bare_numbers(sides: list[Observed]) -> list[Observed]:
    """Blank the marks for a missing number, and drop the one unit of many, as in `313 ms` or `$5`.

    A column that has any other words is left as it is.
    """
    bare, units, numbers = {}, set(), sum(side.values.size for side in sides if not side.is_text)
    for text in (text for side in sides if side.is_text for text in side.values):
        if text in GAPS:
            continue
        if not math.isnan(_number(text)):
            numbers += 1
        elif _PLACEHOLDER.fullmatch(text):
            bare[text] = ""
        elif found := _WITH_UNIT.fullmatch(text):
            bare[text] = found[1] + found[3]
            units.add((found[2] + found[4]).strip())
        else:
            return sides
    if units and (len(units) > 1 or len({*sides[0].texts(), *sides[1].texts()}) <= FEW):
        return sides
    if not (bare and (numbers or units)):
        return sides
    return [
        side._replace(values=np.array([bare.get(text, text) for text in side.values], object))
        if side.is_text
        else side
        for side in sides
    ]


def note_on_spellings(ours: list[str], theirs: list[str]) -> str:
    """Of symbols that only one side has, name two that may both stand for a missing value."""
    gaps = [[s for s in side if s in GAPS or _PLACEHOLDER.fullmatch(s)] for side in (ours, theirs)]
    if not all(gaps):
        return ""
    return f"{gaps[0][0]!r} and {gaps[1][0]!r} are taken for two symbols; pool them if they are one"


class Joint(NamedTuple):
    """The distinct values of both tables, less the missing ones: rising numbers, and then words.

    Whatever shapes a column's test reads `totals`, which know of no sides, and never `counts`.

    Attributes:
        counts: Of shape (2, k).
        places: For each side's own values, their places here, or −1 for a missing one.
    """

    numbers: Floats
    words: Texts
    counts: Counts
    totals: Counts
    places: list[Counts]
    has_codes: bool

    @classmethod
    def of(cls, sides: list[Observed]) -> "Joint":
        each = [_as_saved(side.numbers()) for side in sides]
        every = np.concatenate(each)
        numbers = np.unique(every[~np.isnan(every)])
        words: dict[str, int] = {}
        places, codes = [], 0
        for side, its in zip(sides, each, strict=True):
            place, is_word = np.searchsorted(numbers, its), np.isnan(its)
            place[is_word] = [
                -1 if word in GAPS else words.setdefault(word, numbers.size + len(words))
                for word in side.where(is_word).texts()
            ]
            places.append(place)
            lines = "\n".join(["", *side.values[its >= 0], ""]) if side.is_text else ""
            if re.search(r"\n0\d+\n", lines):
                codes += side.counts[[bool(CODE.fullmatch(text)) for text in side.values]].sum()
        size = numbers.size + len(words) + 1
        sums = (
            np.bincount(p + 1, side.counts, size) for p, side in zip(places, sides, strict=True)
        )
        counts = np.array([*sums], np.int64)[:, 1:]
        has_codes = bool(codes > _HARDLY_ANY * counts.sum())
        return cls(numbers, np.array([*words], object), counts, counts.sum(0), places, has_codes)

    @property
    def k(self) -> int:
        return self.totals.size

    def share(self, some: Flags | slice) -> float:
        """Return the part of the rows with a value that hold these."""
        return float(self.totals[some].sum() / max(self.totals.sum(), 1))

    @property
    def is_measured(self) -> bool:
        """Whether these are many numbers, and no codes such as 007, with few words."""
        few_words = self.words.size <= FEW or self.share(slice(self.numbers.size)) >= _NEARLY_ALL
        are_codes = self.has_codes and self.share(self.are_rare) < 0.5
        return self.numbers.size > FEW and few_words and not are_codes

    @property
    def are_rare(self) -> Flags:
        # Two tables may share their rows' names, so twice is no repeat.
        return self.totals <= 2

    @property
    def seldom_repeat(self) -> bool:
        return self.share(self.are_rare) >= _NEARLY_ALL

    @property
    def numbers_the_rows(self) -> bool:
        """Whether nearly all of the rare values are consecutive numbers, and few others repeat."""
        rare = self.numbers[self.are_rare[: self.numbers.size] & (np.abs(self.numbers) < 2**53)]
        steps = int(np.sum(np.diff(rare) == 1))
        return rare.size >= SHORTEST_RUN and steps + 2 >= _NEARLY_ALL * self.k

    def forms(self) -> Texts:
        return np.array([NUMBERS] * self.numbers.size + [*map(form_of, self.words)], object)

    def is_mostly(self, some: Flags) -> bool:
        return bool(2 * some.sum() > self.k or self.share(some) > 0.5)

    @property
    def ranges_lie_apart(self) -> bool:
        """Whether some point parts the sides' numbers, but for a hundredth of them."""
        counts = self.counts[:, : self.numbers.size]
        if not counts.any(axis=1).all():
            return False
        shares = counts / counts.sum(axis=1, keepdims=True)
        up_to = np.cumsum(shares, axis=1)
        # The point itself may be on both sides, unless it is a large part of both.
        strays = (1 - up_to) + (up_to - shares)[::-1] + (shares.min(axis=0) > 0.1)
        return bool(strays.min() <= _HARDLY_ANY)
