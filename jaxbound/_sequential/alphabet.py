"""The symbols of a stream, each with a place that never changes."""

import re
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from jaxbound._core.errors import InputError
from jaxbound._core.numerics import Counts
from jaxbound._data import likeness
from jaxbound._data.matching import spelled_as
from jaxbound._data.names import MISSING, is_missing, name_of, value_of, whole_number
from jaxbound._data.tally import check_stream_symbols, coded


class Alphabet:
    """The names that were given, and then those that the stream brought, as they came.

    Attributes:
        given: How many of the names are those of a pmf or a reference.
        is_numbered: Whether those had no names, so that each draw is a place.
    """

    def __init__(self, names: Sequence[str], given: int, is_numbered: bool) -> None:
        names = [MISSING if is_missing(name) else name for name in names]
        self.names, self.given, self.is_numbered = tuple(names), given, is_numbered
        self._by_text = {
            str(name): place for place, name in enumerate(names) if not is_missing(name)
        }
        self._by_value = {_value(name): place for place, name in reversed([*enumerate(names)])}

    def places(self, draws: Any) -> tuple[Counts, list[str]]:
        """Return each draw's place, and the new names that follow these. Nothing is changed."""
        if isinstance(draws, str):
            remedy = "pass [text] if it is one draw, or list(text) if each letter is"
            raise InputError(f"the draws are one text; {remedy}")
        codes, keys = coded(draws)
        new: dict[Hashable, tuple[int, str]] = {}
        places = np.array(
            [self._place(MISSING if key is None else name_of(key), new) for key in keys], np.int64
        )
        check_stream_symbols(len(self.names) + len(new))
        return places[codes], [name for _, name in new.values()]

    def extend(self, names: Sequence[str]) -> None:
        for place, name in enumerate(names, len(self.names)):
            self._by_value[_value(name)] = place
        self.names += tuple(names)

    def _place(self, name: str, new: dict[Hashable, tuple[int, str]]) -> int:
        if not is_missing(name) and name in self._by_text:
            return self._by_text[name]
        if (value := _value(name)) in self._by_value:
            return self._by_value[value]
        if self.is_numbered and whole_number(name) is None:
            rule = "each draw must be a whole number: its place, from 0"
            raise InputError(f"the symbols have no names, so {rule}, and not {name!r:.40}")
        return new.setdefault(value, (len(self.names) + len(new), name))[0]


def refuse_a_misspelling(name: str, given: Sequence[str]) -> None:
    """Ask, if a symbol that the stream brought is much like one that was given."""
    twin = given and (likeness.twins([name], given).get(name) or spelled_as([name], given)[0])
    if twin and twin != name:
        raise InputError(
            f"the draws have {name!r:.40} where {twin!r:.40} was given; spell them alike, or "
            f"list {name!r:.40} with a 0 if it is another symbol"
        )


def _value(name: str) -> Hashable:
    """It depends only on the text, which a saved state keeps. Codes such as 01 stay apart."""
    if is_missing(name):
        return None
    return str(name) if re.match(r"0\d", name) else value_of(str(name))
