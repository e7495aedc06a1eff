"""A stream's observations as places among the symbols of a pmf."""

import bisect
from collections.abc import Iterator, Mapping

import numpy as np

from jaxbound._core.errors import MISSING_REMEDY, InputError
from jaxbound._core.numerics import Counts
from jaxbound._core.text import listed
from jaxbound._data import names
from jaxbound._data.matching import spelled_as
from jaxbound._data.symbols import Ranked, Unnamed
from jaxbound._read.layout import Layout, Wanted
from jaxbound._read.numerals import is_numeral
from jaxbound._read.observations import observations_of, place_of_observations, without_totals
from jaxbound._read.source import name_of_source, named
from jaxbound._read.strays import OR_RULE_IT_OUT, refuse_a_slip
from jaxbound._read.stream import tables_of, until_fault
from jaxbound._read.table import Table

NAME_THEM = "name the pmf's symbols, as in a=0.9,b=0.1, or in a file with the columns symbol,weight"


class Draws:
    """The place of each observation among the pmf's symbols, in an array for each read.

    A symbol that the pmf lacks has the place after the last, and ends the stream.

    Attributes:
        symbols: The pmf's, and then any that it lacks.
        is_numbered: Whether the pmf names no symbols, so that they are taken to be 1 to k.
    """

    def __init__(self, source: str, pmf: Mapping[str, float], layout: Layout) -> None:
        self.symbols, self.name = list(pmf), name_of_source(source)
        self.is_numbered = isinstance(pmf, Unnamed | Ranked)
        self._source, self._layout = source, layout
        self._k, self._may_shift = len(pmf), self.is_numbered and len({*pmf.values()}) == 1
        self._known = {symbol: place for place, symbol in enumerate(pmf)}
        # The place of each text that has come.
        self._places: dict[str, int] = {}
        self._lines = np.zeros(0, np.int64)

    def __iter__(self) -> Iterator[Counts]:
        wanted = Wanted(self._layout, self._known, self._layout.picked)
        with named(self._source):
            for table in tables_of(self._source, wanted, self._has_begun):
                yield from (places for places in until_fault(self._placed, table) if places.size)
            if not self._places:
                raise InputError("it is empty: there are no observations")

    def line_of(self, index: int) -> int:
        """Return the number of the line of an observation in the last array."""
        return int(self._lines[index])

    def _has_begun(self, table: Table) -> bool:
        cells = table.columns[place_of_observations(table, self._layout)].cells
        return any(cell in self._known or cell[:1].isdecimal() for cell in cells)

    def _placed(self, table: Table) -> Counts:
        layout, known = self._layout, self._known
        place = place_of_observations(table, layout)
        rows = observations_of(without_totals(table, layout, known), place, layout, known)
        codes, texts = rows.columns[0]
        if new := [code for code, text in enumerate(texts) if text not in self._places]:
            firsts = np.unique(codes, return_index=True)[1]
            new.sort(key=firsts.__getitem__)
            if (matched := self._match([*texts[new]])) < len(new):
                stray, end = texts[new[matched]], firsts[new[matched]] + 1
                self._refuse_a_misreading(rows, stray, end - 1)
                self._places[stray], codes = self._k, codes[:end]
                self.symbols.append(stray)
        self._lines = rows.lines
        return np.array([self._places.get(text, self._k) for text in texts], np.int64)[codes]

    def _match(self, new: list[str]) -> int:
        """Give places to the new texts, up to the first that the pmf lacks, and count them."""
        numbers = [*map(names.whole_number, [*self._places, *new])] if self._may_shift else []
        if 0 in numbers and self._k not in numbers[: numbers.index(0)]:
            # The weights are equal, so 0 can take the place of k.
            self._known["0"] = self._known.pop(self.symbols[-1])
            self.symbols[-1], self._may_shift = "0", False
        if all(text in self._known for text in new):
            self._places |= {text: self._known[text] for text in new}
            return len(new)

        def places(count: int) -> list[int | None]:
            texts = [*self._places, *new[:count]]
            spelled = spelled_as(texts, self.symbols, by_state=not self.is_numbered)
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
        seen = {self.symbols[place] for place in self._places.values()}
        refuse_a_slip(rows, symbol, self.symbols, seen, self._layout)
        states = names.states([symbol])
        may_count_from_0 = names.whole_number(symbol) == 0 and self.symbols[-1] not in seen
        if symbol in self._known:
            doubt = "is written in another way above; spell them alike"
        elif not seen and symbol in names.GAPS:
            doubt = f"may be a missing value; {MISSING_REMEDY}"
        elif self.is_numbered and (
            not seen or may_count_from_0 or (states and states.size == self._k)
        ):
            doubt = f"is not among the places 1 to {self._k}; {NAME_THEM}"
        elif not seen and is_numeral(symbol) and not any(map(is_numeral, self.symbols)):
            doubt = (
                f"is a number, but the pmf has {listed(self.symbols)}; match them, {OR_RULE_IT_OUT}"
            )
        else:
            return
        raise rows.fault(row, f"({symbol!r:.40}) {doubt}")
