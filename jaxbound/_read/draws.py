"""A stream's observations, spelled as in its pmf or its reference, and any arms."""

import bisect
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from jaxbound._core.errors import MISSING_REMEDY, ColumnError, InputError
from jaxbound._core.numerics import Counts
from jaxbound._core.text import listed
from jaxbound._data import names
from jaxbound._data.matching import spelled_as
from jaxbound._data.symbols import Ranked, Unnamed
from jaxbound._read.layout import Layout, Wanted
from jaxbound._read.numerals import is_numeral
from jaxbound._read.observations import (
    data_columns,
    observations_of,
    place_of_observations,
    without_totals,
)
from jaxbound._read.strays import OR_RULE_IT_OUT, refuse_a_slip
from jaxbound._read.stream import Part, tables_of, until_fault
from jaxbound._read.table import Column, Table

NAME_THEM = (
    "name the pmf's symbols, as in a=0.9,b=0.1, or in a file with the columns symbol,weight. "
    "Pass a file of raw observations as --reference"
)
# With no symbols to expect, so many rows tell a header from an observation.
_TELLING_ROWS = 10


class Piece(NamedTuple):
    """The observations of one read, with the number of each one's line."""

    lines: Counts
    symbols: Column
    arms: Column | None = None


class Draws:
    """A symbol that is not among the `given` ones keeps its own text.

    Attributes:
        is_numbered: Whether those have no names, so that they are taken to be 1 to k.
        swapped: Where 0 stands in the place of k, each of the two with the other.
    """

    def __init__(
        self, given: Mapping[str, float], is_pmf: bool, layout: Layout, by: str | None = None
    ) -> None:
        self.is_numbered = isinstance(given, Unnamed | Ranked)
        self.swapped: dict[str, str] = {}
        self._symbols, self._is_pmf, self._layout, self._by = list(given), is_pmf, layout, by
        self._k, self._may_shift = len(given), self.is_numbered and len({*given.values()}) == 1
        self._known = {symbol: place for place, symbol in enumerate(given)}
        # The place of each text that has come, and the texts that have none.
        self._places: dict[str, int] = {}
        self._others: set[str] = set()
        self.wanted = Wanted(layout, self._known, [*layout.picked, *filter(None, [by])])

    @property
    def spellings(self) -> list[str]:
        """How the stream has written the given symbols, which may settle how it writes the rest."""
        return [*self._places]

    def recall(self, spellings: Sequence[str]) -> None:
        self._match([*spellings])

    def pieces(self, parts: Iterator[Part], skip: int = 0) -> Iterator[Piece]:
        for table in tables_of(parts, self.wanted, self._has_begun, skip):
            yield from (piece for piece in until_fault(self._piece, table) if piece.lines.size)

    def _has_begun(self, table: Table) -> bool:
        cells = table.columns[self._place(table)].cells
        if not self._known:
            return table.titles is not None or len(cells) >= _TELLING_ROWS
        return any(cell in self._known or cell[:1].isdecimal() for cell in cells)

    def _place(self, table: Table) -> int:
        if self._by is None:
            return place_of_observations(table, self._layout)
        column = self._layout.column
        picked = data_columns(table) if column is None else [table.find(column)]
        if len(places := {*picked} - {table.find(self._by)}) != 1:
            remedy = "pick the arms with --by, and the observations of another with --column"
            raise ColumnError(f"it has the columns {table.names(range(table.width))}; {remedy}")
        return places.pop()

    def _piece(self, table: Table) -> Piece:
        layout, known = self._layout, self._known
        place, table = self._place(table), without_totals(table, layout, known)
        # How numbers are rewritten depends on their neighbours, and so on where a read ends.
        rows = observations_of(table, place, layout, known, as_written=not known)
        if self._by is None:
            return Piece(rows.lines, self._spelled(rows) if known else rows.columns[0])
        arms = observations_of(table, table.find(self._by), layout, (), as_written=True)
        lines, *kept = np.intersect1d(rows.lines, arms.lines, True, return_indices=True)
        both = (each.rows(its).columns[0] for each, its in zip((rows, arms), kept, strict=True))
        return Piece(lines, *(column.compact() for column in both))

    def _spelled(self, rows: Table) -> Column:
        codes, texts = rows.columns[0]
        places, others = self._places, self._others
        if new := [i for i, text in enumerate(texts) if text not in places and text not in others]:
            firsts = np.unique(codes, return_index=True)[1]
            new.sort(key=firsts.__getitem__)
            if rest := [*texts[new[self._match([*texts[new]]) :]]]:
                if self._is_pmf or self.is_numbered or not self._places:
                    self._refuse_a_misreading(rows, rest[0], firsts[new[-len(rest)]])
                found = spelled_as([*self._places, *rest], self._symbols, surely=True)
                for text, symbol in zip(rest, found[-len(rest) :], strict=True):
                    if symbol in self._known:
                        self._places[text] = self._known[symbol]
                    else:
                        others.add(text)
        found = [
            self._symbols[self._places[text]] if text in self._places else text for text in texts
        ]
        return Column(codes, np.array([self.swapped.get(each, each) for each in found], object))

    def _match(self, new: list[str]) -> int:
        """Give places to the new texts, up to the first that the pmf lacks, and count them."""
        numbers = [*map(names.whole_number, [*self._places, *new])] if self._may_shift else []
        if 0 in numbers and self._k not in numbers[: numbers.index(0)]:
            # The weights are equal, so 0 can take the place of k.
            self._known["0"] = self._known.pop(self._symbols[-1])
            self.swapped = {"0": self._symbols[-1], self._symbols[-1]: "0"}
            self._symbols[-1], self._may_shift = "0", False
        if all(text in self._known for text in new):
            self._places |= {text: self._known[text] for text in new}
            return len(new)

        def places(count: int) -> list[int | None]:
            texts = [*self._places, *new[:count]]
            spelled = spelled_as(texts, self._symbols, by_state=not self.is_numbered)
            return [*map(self._known.get, spelled)]

        count = len(new)
        if None in places(count):
            count = bisect.bisect(range(1, count + 1), False, key=lambda n: None in places(n))
        found = dict(zip([*self._places, *new], places(count), strict=False))
        if changed := [text for text, place in self._places.items() if found[text] != place]:
            raise InputError(
                f"{listed(changed)} may be bits or numbers; spell them as the pmf does"
            )
        self._places = {text: place for text, place in found.items() if place is not None}
        return count

    def _refuse_a_misreading(self, rows: Table, symbol: str, row: int) -> None:
        seen = {self._symbols[place] for place in self._places.values()}
        refuse_a_slip(rows, symbol, self._symbols, seen, self._layout)
        states = names.states([symbol])
        may_count_from_0 = names.whole_number(symbol) == 0 and self._symbols[-1] not in seen
        if symbol in self._known:
            doubt = "is written in another way above; spell them alike"
        elif not seen and symbol in names.GAPS:
            doubt = f"may be a missing value; {MISSING_REMEDY}"
        elif self.is_numbered and (
            not seen or may_count_from_0 or (states and states.size == self._k)
        ):
            doubt = f"is not among the places 1 to {self._k}; {NAME_THEM}"
        elif not seen and is_numeral(symbol) and not any(map(is_numeral, self._symbols)):
            remedy = f"match them, {OR_RULE_IT_OUT}"
            doubt = f"is a number, but the pmf has {listed(self._symbols)}; {remedy}"
        else:
            return
        raise rows.fault(row, f"({symbol!r:.40}) {doubt}")
