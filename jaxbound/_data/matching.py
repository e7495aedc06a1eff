"""Line up counts with a pmf, or with values, by the names of their symbols or by position."""

import collections
from collections.abc import Hashable, Sequence

import numpy as np

from jaxbound._core.errors import POOL_OPTION, SYMBOLS_OPTION, InputError, log
from jaxbound._core.text import listed
from jaxbound._data import likeness, names
from jaxbound._data.names import States, and_up, whole_number
from jaxbound._data.symbols import (
    SymbolValues,
    first_spellings,
    numbered,
    padded,
    refuse_a_list,
    refuse_repeats,
    respelled,
    spread,
)

_NAME_BOTH = "name the symbols on both sides"


def aligned(
    counts: SymbolValues, other: SymbolValues, refuse_unknown: bool = False
) -> tuple[SymbolValues, SymbolValues]:
    """Give both sides the same symbols. One that `other` lacks gets 0, or is refused."""
    other = with_ranks_settled(counts, other)
    if counts.symbols is None or other.symbols is None:
        return _by_position(counts, other, refuse_unknown)
    if refuse_unknown:
        refuse_repeats(first_spellings(other.symbols), other.title)
    counts, other = respelled(counts), respelled(other)
    assert counts.symbols is not None
    assert other.symbols is not None
    ours, known = spelled_as(counts.symbols, other.symbols), set(other.symbols)
    if counts.ordered:
        refuse_repeats(ours, counts.title)
    _check_unknown([name for name in ours if name not in known], ours, other, refuse_unknown)
    symbols = tuple(dict.fromkeys([*ours, *other.symbols]))
    if counts.ordered and (unseen := symbols[len(set(ours)) :]):
        log.warning("the counts lack %s, taken as never seen", listed(unseen))
    counts, other = (side._replace(may_be_list=False) for side in (counts, other))
    return spread(counts, ours, symbols), spread(other, other.symbols or (), symbols)


def paired(one: SymbolValues, other: SymbolValues) -> tuple[SymbolValues, SymbolValues]:
    """Give two samples, or two pmfs, the same symbols. One that a side lacks gets 0 there."""
    one, other = with_ranks_settled(other, one), with_ranks_settled(one, other)
    if one.symbols is None or other.symbols is None:
        if other.symbols is None:
            return _by_position(one, other, False)
        return _by_position(other, one, False)[::-1]
    one, other = respelled(one), respelled(other)
    assert one.symbols is not None
    assert other.symbols is not None
    theirs = spelled_as(other.symbols, one.symbols, surely=True)
    if other.ordered:
        refuse_repeats(theirs, other.title)
    _check_overlap(one, other._replace(symbols=tuple(theirs)))
    symbols = tuple(dict.fromkeys([*one.symbols, *theirs]))
    # A side that lacks a symbol lists only those that were seen, as a tally does.
    one, other = (
        side._replace(may_be_list=False, is_tally=side.is_tally or side.k < len(symbols))
        for side in (one, other)
    )
    return spread(one, one.symbols or (), symbols), spread(other, theirs, symbols)


def _check_overlap(one: SymbolValues, other: SymbolValues) -> None:
    ours, theirs = set(one.symbols or ()), set(other.symbols or ())
    if not ours & theirs:
        refuse_a_list(one)
        refuse_a_list(other)
        log.warning("%s and %s have no symbol in common", one.title, other.title)
    if one.ordered or other.ordered:
        _refuse_a_lone_pool(ours ^ theirs)


def _refuse_a_lone_pool(on_one_side: set[str]) -> None:
    for name in sorted(on_one_side):
        if (first := and_up(name)) is not None:
            remedy = f"pool both alike, by {POOL_OPTION} {first}:"
            raise InputError(f"only one side has {name!r}; {remedy}")


def matched_by(counts: SymbolValues, other: SymbolValues) -> str:
    unnamed = None in (counts.symbols, with_ranks_settled(counts, other).symbols)
    return "position" if unnamed else "name"


def exactly_aligned(side: SymbolValues, other: SymbolValues) -> tuple[SymbolValues, SymbolValues]:
    """Put one side in the order of the other, where neither may lack a symbol."""
    if side.symbols is None or other.symbols is None:
        if side.k != other.k:
            lengths = f"{side.title} has {side.k} columns, and {other.title} has {other.k} symbols"
            raise InputError(f"{lengths}; make them equally long")
        _doubt(side, other)
        return _in_order(side, other, sorts=False), _in_order(other, side, True, sorts=False)
    ours = spelled_as(side.symbols, other.symbols)
    refuse_repeats(ours, side.title)
    if odd := sorted(set(ours) ^ set(other.symbols)):
        both = f"{side.title} and {other.title}"
        raise InputError(f"{both} must name the same symbols; only one has {listed(odd)}")
    return spread(side, ours, other.symbols), other


def spelled_as(
    ours: Sequence[str], theirs: Sequence[str], surely: bool = False, by_state: bool = True
) -> list[str]:
    """Spell our symbols as the other side does: by their text, their value, or their state.

    With `surely`, 10 and 11 are not taken for bit strings.
    """
    known = set(theirs)
    if known.issuperset(ours):
        return list(ours)
    by_spelling = {names.spelling_of(symbol): symbol for symbol in theirs}
    mine, other = _by_value(ours, theirs), _by_value(theirs, ours)
    by_value = {names.spelling_of(mine[value]): other[value] for value in mine.keys() & other}
    spellings = by_value | by_spelling
    found = [spellings.get(names.spelling_of(symbol), symbol) for symbol in ours]
    readings = found, (by_state and _by_state(ours, theirs, surely)) or found
    if readings[0] != readings[1] and all(map(known.issuperset, readings)):
        raise InputError(f"{listed(ours)} may be bits or numbers; spell both sides alike")
    return max(readings, key=lambda reading: sum(name in known for name in reading))


def _by_value(symbols: Sequence[str], others: Sequence[str]) -> dict[Hashable, str]:
    """A side that has two texts of one value, as the versions 2.1 and 2.10, means two things."""
    distinct = [*dict.fromkeys(first_spellings(symbols))]
    values = names.values_of(distinct, others)
    times = collections.Counter(values)
    return {value: s for value, s in zip(values, distinct, strict=True) if times[value] == 1}


def _by_state(ours: Sequence[str], theirs: Sequence[str], surely: bool) -> list[str] | None:
    """Match bit strings, hex keys and whole numbers with one another."""
    mine, other = (names.states(side) or _whole_numbers(side) for side in (ours, theirs))
    if mine is None or other is None or (surely and not (mine.sure and other.sure)):
        return None
    if not (names.states(ours) or names.states(theirs)):
        return None
    for side, beside in ((mine, other), (other, mine)):
        if side.size and not side.fit(beside.size or max(beside.numbers) + 1):
            return None
    spellings = dict(zip(other.numbers, theirs, strict=True))
    return [spellings.get(n, symbol) for n, symbol in zip(mine.numbers, ours, strict=True)]


def _whole_numbers(symbols: Sequence[str]) -> States | None:
    numbers = [number for number in map(whole_number, symbols) if number is not None]
    return States(numbers, 0, True) if len(numbers) == len(symbols) else None


def with_ranks_settled(counts: SymbolValues, other: SymbolValues) -> SymbolValues:
    """Name ranks or bare weights as the counts number theirs, or else drop the ranks' names."""
    if counts.symbols is None or not (other.ranked or other.symbols is None):
        return other
    if (symbols := _all_states(counts.symbols, other)) is not None:
        return other._replace(symbols=symbols or None, ranked=False)
    if not other.ranked:
        return other
    numbers = [number for number in map(whole_number, counts.symbols) if number is not None]
    if not any(0 <= number <= other.k for number in numbers):
        return other._replace(symbols=None, ranked=False)
    if 0 in numbers and max(numbers) < other.k:
        other = other._replace(symbols=tuple(map(str, range(other.k))))
    return other._replace(ranked=False)


def _all_states(seen: Sequence[str], other: SymbolValues) -> tuple[str, ...] | None:
    """Spell the states 0 to k − 1 as those seen are. None says that they are not states."""
    if (found := names.states(seen)) is None:
        return None
    as_ranks = all(whole_number(symbol) in range(other.k + 1) for symbol in seen)
    if other.k != found.size and (as_ranks or not found.sure):
        return None
    if found.fit(other.k) and max(found.numbers) < other.k:
        spellings = dict(zip(found.numbers, seen, strict=True))
        form = f"0{found.size.bit_length() - 1}b" if found.size else "#x"
        return tuple(spellings.get(state, format(state, form)) for state in range(other.k))
    if len(seen) != other.k and found.size:
        raise InputError(
            f"{listed(seen)} may be bit strings, but {other.title} has {other.k} symbols; give it "
            f"one for each state, or {_NAME_BOTH}"
        )
    return ()


def _check_unknown(unknown: list[str], ours: list[str], other: SymbolValues, refuse: bool) -> None:
    assert other.symbols is not None
    if len(unknown) == len(ours):
        raise InputError(
            f"the counts have the symbols {listed(ours)}, and none is among "
            f"{listed(other.symbols)} of {other.title}; spell them alike"
        )
    if not unknown:
        return
    if refuse:
        raise InputError(f"the counts have {listed(unknown)}, which {other.title} lack; add it")
    _refuse_a_lone_pool(set(ours) ^ set(other.symbols))
    unseen = sorted({*other.symbols} - {*ours})
    for name, twin in likeness.twins(unknown, other.symbols, unseen).items():
        raise InputError(
            f"the counts have {name!r} where {other.title} has {twin!r}; spell them alike, or "
            f"give {name!r} a weight of 0 if it is impossible"
        )


def _by_position(
    counts: SymbolValues, other: SymbolValues, of_values: bool
) -> tuple[SymbolValues, SymbolValues]:
    _doubt(counts, other)
    order_matters = bool(np.any(other.values != other.values[..., :1]))
    if other.symbols is not None and order_matters:
        other = _in_order(other, counts)
    elif counts.symbols is not None and order_matters:
        counts = _in_order(counts, other, of_values, counts.is_counter or not of_values)
        if names.places_of(counts.symbols or ()) is None:
            note = "only %s %s names, so they go with %s by position, in the order %s"
            verb = "have" if counts.title.endswith("s") else "has"
            log.warning(note, counts.title, verb, other.title, listed(counts.symbols or ()))
    elif counts.symbols is not None and not counts.ordered and counts.k < other.k:
        note = "%d symbols were seen, so the other %d of %s are taken as unseen"
        log.warning(note, counts.k, other.k - counts.k, other.title)
        counts = padded(counts, other.k)
    if counts.k != other.k:
        raise InputError(
            f"there are {counts.k} symbols in {counts.title} and {other.k} in {other.title}; make "
            f"them equally long, or {_NAME_BOTH}"
        )
    symbols = counts.symbols or other.symbols or numbered(counts.k)
    return counts._replace(symbols=symbols), other._replace(symbols=symbols)


def _doubt(one: SymbolValues, other: SymbolValues) -> None:
    """Refuse what only names could make sure of. pandas numbers rows as it labels them 0, 1, 2."""
    for bare, beside in ((one, other), (other, one)):
        refuse_a_list(bare)
        rows, labels = bare.maybe_labels, beside.symbols or beside.maybe_labels
        if rows is None or labels is None or beside.fixed:
            continue
        theirs = tuple(spelled_as(labels, rows))
        # Whole numbers in another order are sorted or refused, like those beside a list.
        same = theirs == rows or ({*theirs} == {*rows} and _whole_numbers(labels))
        if not same and {*theirs} & {*rows}:
            raise InputError(
                f"the index {rows[0]} to {rows[-1]} of {bare.title} may be symbols or only places, "
                f"beside {listed(labels)}; pass .to_dict() for symbols, or .to_numpy() for places "
                "(in a file, title that column 'symbol' or 'row')"
            )


def _in_order(
    named: SymbolValues, unnamed: SymbolValues, of_values: bool = False, sorts: bool = True
) -> SymbolValues:
    """Refuse names whose order is unlikely to be the other side's, or sort a tally.

    Values, unlike a pmf, are often made from the tally itself, and are then in its order.
    """
    if named.symbols is None:
        return named
    places = names.places_of(named.symbols) or []
    own_labels = of_values and len(places) == unnamed.k and np.all(unnamed.values == places)
    if own_labels or (named.ordered and places == sorted(places)):
        return named
    order = named.order
    if not named.ordered and order is None and len(places) == named.k:
        in_a_run = _whole_numbers(named.symbols) and max(places) - min(places) + 1 == named.k
        if in_a_run or all(map(names.is_bin, named.symbols)):
            order = tuple(name for _, name in sorted(zip(places, named.symbols, strict=True)))
    fits = named.k == unnamed.k and set(order or ()) == set(named.symbols)
    if order and fits and (sorts or order == named.symbols):
        return spread(named, named.symbols, order)
    why = "their numbers are out of order" if named.ordered else "the data chose their order"
    raise InputError(
        f"it is unclear which of {listed(named.symbols)} goes with which place in {unnamed.title}, "
        f"as {why}; {_NAME_BOTH}, or pass bare values in order (for a table, see {SYMBOLS_OPTION})"
    )
