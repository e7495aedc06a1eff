"""Merge symbols into one, on both sides of a test: a range of numbers, a list, or the rare ones."""

import itertools
import math
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from jaxbound._core.errors import InputError, log
from jaxbound._core.limits import MAX_DRAWS
from jaxbound._core.numerics import Flags, Floats
from jaxbound._core.text import listed
from jaxbound._data.matching import aligned, spelled_as, with_ranks_settled
from jaxbound._data.names import and_up, name_of, whole_number
from jaxbound._data.options import one_number
from jaxbound._data.symbols import SymbolValues

_RANGE = re.compile(r"\s*(-?\d{1,18})?:(-?\d{1,18})?\s*")
_THE_REST = "*"
_FORMS = "FIRST:LAST, FIRST: or :LAST in whole numbers, NAME=SYMBOL,SYMBOL,... or NAME=*"

Sides = tuple[SymbolValues, SymbolValues]


class _Range(NamedTuple):
    name: str
    first: float
    last: float

    def holds(self, symbol: str) -> bool:
        if symbol == self.name:
            return True
        if (first := and_up(symbol)) is not None:
            last = math.inf
        elif (number := whole_number(symbol)) is not None:
            first = last = number
        else:
            return False
        inside = self.first <= first and last <= self.last
        if not inside and first <= self.last and self.first <= last:
            raise InputError(f"the symbol {symbol!r} is only partly in the pool {self.name!r}")
        return inside

    def skips(self, symbol: str) -> bool:
        is_fraction = re.fullmatch(r"-?\d*\.\d*[1-9]0*", symbol)
        return bool(is_fraction) and self.first <= float(symbol) <= self.last

    def members(self, side: SymbolValues) -> set[str]:
        return set(filter(self.holds, side.symbols or ()))


class _Listed(NamedTuple):
    name: str
    symbols: tuple[str, ...]

    def members(self, side: SymbolValues) -> set[str]:
        own = side.symbols or ()
        spelled = (*spelled_as(self.symbols, own, True), *spelled_as([self.name], own, True))
        return set(spelled) & set(own)


class _Rest(NamedTuple):
    name: str


def pooled(
    counts: SymbolValues, other: SymbolValues, given: Any, align: Callable[..., Sides] = aligned
) -> Sides:
    """Merge each pool on both sides, and then give them the same symbols."""
    if given is None:
        return align(counts, other)
    pools = parse_pools(given)
    other = with_ranks_settled(counts, other)
    if counts.k == other.k and None in (counts.symbols, other.symbols):
        counts, other = align(counts, other)
    # A side that still has no names has been pooled already, if its length fits.
    fixed = [pool for pool in pools if not isinstance(pool, _Rest)]
    ours, theirs = ([pool.members(side) for pool in fixed] for side in (counts, other))
    _check_members(fixed, ours, theirs, (counts, other))
    for pool, first, second in zip(fixed, ours, theirs, strict=True):
        counts, other = _merged(counts, pool.name, first), _merged(other, pool.name, second)
    for rest in pools[len(fixed) :]:
        if align is not aligned:
            remedy = "list its symbols, or pool the rare ones (--pool-rare, pool_rare=)"
            raise InputError(f"with two samples, the pool {rest.name!r} cannot be '*'; {remedy}")
        counts = _with_the_rest(counts, other, rest.name)
    return align(counts, other)


def parse_pools(given: Any) -> list[_Range | _Listed | _Rest]:
    """Put any pool of the rest last."""
    pools: list[_Range | _Listed | _Rest]
    if isinstance(given, Mapping):
        pools = [_by_name(name_of(name), symbols) for name, symbols in given.items()]
    else:
        is_many = isinstance(given, Iterable) and not isinstance(given, str)
        pools = [*map(_parse, given if is_many else [given])]
    ranges = sorted((pool for pool in pools if isinstance(pool, _Range)), key=lambda r: r.first)
    rests = [pool for pool in pools if isinstance(pool, _Rest)]
    if any(a.last >= b.first for a, b in itertools.pairwise(ranges)) or len(rests) > 1:
        raise InputError("the pools overlap")
    return [*ranges, *(pool for pool in pools if isinstance(pool, _Listed)), *rests]


def _parse(text: Any) -> _Range | _Listed | _Rest:
    if isinstance(text, str) and (named := re.fullmatch(r"\s*([^=\s][^=]*?)\s*=(.*\S.*)", text)):
        symbols = [symbol.strip() for symbol in named[2].split(",")]
        return _by_name(named[1], _THE_REST if symbols == [_THE_REST] else symbols)
    ends = _RANGE.fullmatch(text) if isinstance(text, str) else None
    if ends is None or not any(ends.groups()):
        raise InputError(f"a pool is {_FORMS}, not {text!r}")
    first, last = int(ends[1]) if ends[1] else -math.inf, int(ends[2]) if ends[2] else math.inf
    if first > last:
        raise InputError(f"the pool {text!r} ends before it begins")
    if not ends[2]:
        return _Range(f"{first}+", first, last)
    return _Range(f"{first}-{last}" if ends[1] else f"<={last}", first, last)


def _by_name(name: str, symbols: Any) -> _Listed | _Rest:
    if isinstance(symbols, str) and symbols == _THE_REST:
        return _Rest(name)
    is_list = isinstance(symbols, Iterable) and not isinstance(symbols, str | bytes)
    if not (is_list and (names := tuple(map(name_of, symbols)))):
        raise InputError(f"the pool {name!r} must be a list of symbols, or '*' for the rest")
    return _Listed(name, names)


def _check_members(
    pools: list[_Range | _Listed], ours: list[set[str]], theirs: list[set[str]], sides: Sides
) -> None:
    for members in (ours, theirs):
        if sum(map(len, members)) > len(set().union(*members)):
            raise InputError("the pools overlap")
    if len({pool.name for pool in pools}) < len(pools):
        raise InputError("two pools have one name; list all its symbols together")
    every = [symbol for side in sides for symbol in side.symbols or ()]
    for pool, *members in zip(pools, ours, theirs, strict=True):
        if isinstance(pool, _Range) and not any(members):
            raise InputError(f"the pool {pool.name!r} holds no symbol; it takes whole numbers")
        if isinstance(pool, _Range) and (left := [*filter(pool.skips, dict.fromkeys(every))]):
            log.warning("the pool %r takes whole numbers only, not %s", pool.name, listed(left))
        if isinstance(pool, _Listed):
            lacking = sorted({*spelled_as(pool.symbols, every, True)} - {*every})
            if lacking:
                log.warning("neither side has %s, of the pool %r", listed(lacking), pool.name)


def _with_the_rest(counts: SymbolValues, pmf: SymbolValues, name: str) -> SymbolValues:
    if counts.symbols is None or pmf.symbols is None or name not in pmf.symbols:
        raise InputError(f"to pool the rest as {name!r}, name the symbols, and that one in the pmf")
    known, spelled = set(pmf.symbols) - {name}, spelled_as(counts.symbols, pmf.symbols)
    rest = {own for own, theirs in zip(counts.symbols, spelled, strict=True) if theirs not in known}
    return _merged(counts, name, rest)


def _merged(side: SymbolValues, name: str, members: set[str]) -> SymbolValues:
    """Put the pool's sum where its first symbol was."""
    inside = np.array([symbol in members for symbol in side.symbols or ()], bool)
    if side.symbols is None or not inside.any():
        return side
    place = int(inside.argmax())
    symbols = [symbol for symbol, gone in zip(side.symbols, inside, strict=True) if not gone]
    symbols.insert(place, name)
    values = np.insert(side.values[..., ~inside], place, _summed(side.values[..., inside]), axis=-1)
    return side._replace(values=values, symbols=tuple(symbols))


def _summed(values: Floats) -> Floats:
    # `fsum` rounds once, so the order of the symbols does not matter.
    return np.apply_along_axis(math.fsum, -1, values)


def checked_pool_rare(least: Any) -> float:
    return 0.0 if least is None else one_number(least, "pool_rare", 0, MAX_DRAWS)


def with_rare_pooled(
    symbols: tuple[str, ...], expected: Floats, least: float, *tables: Floats
) -> tuple[tuple[str, ...], list[Floats]]:
    """In each row, move the possible symbols that are expected under `least` times to a last one.

    A symbol is dropped only if no row has it any more.
    """
    rare: Flags = (expected > 0) & (expected < least)
    rare &= rare.sum(axis=1, keepdims=True) > 1
    if not rare.any():
        return symbols, list(tables)
    kept = ~rare.any(axis=0) | np.any([(table > 0) & ~rare for table in tables], axis=(0, 1))
    name = next(
        name for i in itertools.count(1) if (name := f"{'(' * i}rare{')' * i}") not in symbols
    )
    return (*itertools.compress(symbols, kept), name), [
        np.column_stack([(table * ~rare)[:, kept], _summed(table * rare)]) for table in tables
    ]
