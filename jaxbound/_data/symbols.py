"""An array whose last axis runs over symbols, with what is known of their names and their order."""

import collections
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from jaxbound._core.errors import InputError
from jaxbound._core.limits import MAX_SYMBOLS
from jaxbound._core.numerics import Floats
from jaxbound._core.text import listed
from jaxbound._data.names import is_missing, spelling_of
from jaxbound._data.numbers import check_batch, checked_k


class Unnamed(dict[str, float]):
    """Values that came without symbols. Their keys only number them, from 1."""

    row_numbers: tuple[str, ...] | None = None

    @classmethod
    def of(cls, values: Sequence[float]) -> "Unnamed":
        return cls(zip(numbered(len(values)), values, strict=True))


class ByColumn(dict[Any, Any]):
    """The tally of each column of a frame, which says nothing of their pairs."""


class Family(dict[str, float]):
    """Weights whose symbols the family's definition fixes, and no data."""


class Ranked(Family):
    """Weights whose keys are the ranks 1 to k, which other symbols may stand for by position."""


class SymbolValues(NamedTuple):
    """An array with a symbol along its last axis.

    Attributes:
        ordered: A tally's order is an accident, and it lacks the symbols that were not seen.
        order: A tally's symbols in an order of their own, as ordered categories have.
        fixed: Whether the symbols are those of a `Family`.
        numbering: What stands in the place of symbols, where there are none.
        maybe_labels: Row numbers, such as a RangeIndex, that may have been made from labels.
        rows: The labels of a table's rows, if they have any.
        may_be_columns: Whether the rows are a dict's values, which a frame takes for columns.
        may_be_list: Whether a batch may be a list of symbols and values. A match by name tells.
        is_tally: Whether it was counted from draws, so that it is a sample and lists only those.
        most_k: The most symbols that matching may give it.
        is_counter: Whether it is a Counter, beside which a list of values is in sorted order.
    """

    values: Floats
    symbols: tuple[str, ...] | None
    title: str
    ranked: bool = False
    ordered: bool = True
    order: tuple[str, ...] | None = None
    fixed: bool = False
    numbering: tuple[str, ...] | None = None
    maybe_labels: tuple[str, ...] | None = None
    rows: tuple[str, ...] | None = None
    may_be_columns: bool = False
    may_be_list: bool = False
    is_counter: bool = False
    is_tally: bool = False
    most_k: int = MAX_SYMBOLS

    @property
    def k(self) -> int:
        return self.values.shape[-1]


def numbered(k: int) -> tuple[str, ...]:
    return tuple(map(str, range(1, k + 1)))


def refuse_repeats(symbols: Sequence[str], title: str) -> None:
    if repeated := [name for name, times in collections.Counter(symbols).items() if times > 1]:
        raise InputError(f"{listed(repeated)} is repeated in {title}; give each symbol once")


def refuse_a_list(side: SymbolValues) -> None:
    if side.may_be_list:
        raise InputError(
            f"{side.title} may have a symbol in each row or in each column; pass a dict of each "
            "symbol to its value, or for a batch a list of such dicts or a bare array"
        )


def first_spellings(symbols: Sequence[str]) -> list[str]:
    """Spell each symbol as it first was: accents have two forms, and a missing value has many."""
    first: dict[str | None, str] = {}
    return [first.setdefault(spelling_of(symbol), symbol) for symbol in symbols]


def respelled(side: SymbolValues) -> SymbolValues:
    """Sum the values of symbols that are one."""
    names = first_spellings(side.symbols or ())
    distinct = tuple(dict.fromkeys(names))
    return side if len(distinct) == len(names) else spread(side, names, distinct)


def with_distinct_symbols(side: SymbolValues) -> SymbolValues:
    symbols = side.symbols or ()
    # A Counter has a key for each NaN.
    gaps = [] if side.ordered else [*{s for s in symbols if is_missing(s)}]
    refuse_repeats([s for s in symbols if not (gaps and is_missing(s))] + gaps, side.title)
    return side if side.ordered else respelled(side._replace(values=np.asarray(side.values)))


def spread(side: SymbolValues, names: Sequence[str], symbols: tuple[str, ...]) -> SymbolValues:
    """Move each column to its name's place among the symbols. The other places are 0."""
    check_batch(side.values.size // side.k, int(checked_k(len(symbols), most=side.most_k)))
    place = {name: index for index, name in enumerate(symbols)}
    values = np.zeros((*side.values.shape[:-1], len(symbols)))
    np.add.at(values.T, [place[name] for name in names], side.values.T)
    return side._replace(values=values, symbols=symbols)


def padded(counts: SymbolValues, k: int) -> SymbolValues:
    """Add symbols with a count of 0, up to k."""
    if counts.symbols is None:
        check_batch(counts.values.size // counts.k, k)
        widths = [(0, 0)] * (counts.values.ndim - 1) + [(0, k - counts.k)]
        return counts._replace(values=np.pad(counts.values, widths))
    spare = (f"unseen {rank}" for rank in range(1, k + 1))
    return spread(counts, counts.symbols, tuple(dict.fromkeys([*counts.symbols, *spare]))[:k])
