"""Misreadings of a test's input that would pass for an alarm, and so are asked about."""

from collections.abc import Callable
from typing import Any

import numpy as np

from jaxbound._core.errors import EXACT_OPTION, POOL_OPTION, InputError
from jaxbound._core.numerics import Floats
from jaxbound._core.text import listed
from jaxbound._data.likeness import merged, twins_across
from jaxbound._data.matching import matched_by, with_ranks_settled
from jaxbound._data.names import places_of
from jaxbound._data.symbols import SymbolValues


def refuse_a_sample(pmf: SymbolValues, is_exact: bool) -> None:
    if pmf.is_tally and not is_exact:
        raise InputError(
            "the pmf is a tally of draws, whose own noise raises false alarms; use "
            f"jaxbound.compare, or pass {EXACT_OPTION} if its shares are exact"
        )


def names_on_one_side(one: SymbolValues, other: SymbolValues) -> tuple[str, ...]:
    """Return the names that go with bare values by position, if they have no order of their own."""
    if matched_by(one, other) == "name" or one.order or other.order:
        return ()
    names = one.symbols or with_ranks_settled(one, other).symbols or ()
    return names if places_of(names) is None else ()


def doubt_the_order(
    names: tuple[str, ...], one: Floats, other: Floats, alarm: Any, test: Callable[..., Any]
) -> None:
    """Ask, if most alarms go once the other side is put in the order that fits best."""
    if not (names and np.any(alarm)):
        return
    ours, theirs = (side.reshape(-1, side.shape[-1]).sum(axis=0) for side in (one, other))
    reordered = other[
        ..., np.argsort(theirs, kind="stable")[np.argsort(np.lexsort((theirs, ours)))]
    ]
    if np.array_equal(reordered, other):
        return
    if 2 * np.sum(test(one, reordered).alarm) < np.sum(alarm):
        raise InputError(
            f"only one side names its symbols, and {listed(names)} fit the other in another order; "
            "name both sides, as in a=0.9,b=0.1, or neither"
        )


def doubt_the_spelling(
    symbols: tuple[str, ...], one: Floats, other: Floats, alarm: Any, test: Callable[..., Any]
) -> None:
    """Ask, if most alarms go once the symbols that are alike are taken for one."""
    if not np.any(alarm):
        return
    totals = (side.reshape(-1, len(symbols)).sum(axis=0) for side in (one, other))
    if twins := twins_across(symbols, *totals):
        sides = (merged(symbols, side, twins) for side in (one, other))
        if 2 * np.sum(test(*sides).alarm) < np.sum(alarm):
            raise InputError(about_twins(twins))


def about_twins(twins: dict[str, str]) -> str:
    one, other = next(iter(twins.items()))
    return (
        f"the sides differ only in spelling, as in {other!r:.40} and {one!r:.40}; if those are one "
        f"symbol, spell them alike or pool them ({POOL_OPTION}), and if not the data has changed"
    )
