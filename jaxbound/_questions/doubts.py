"""Two misreadings of a test's input that would pass for an alarm, and so are asked about."""

from collections.abc import Callable
from typing import Any

import numpy as np

from jaxbound._errors import EXACT_OPTION, InputError
from jaxbound._inputs.matching import matched_by, with_ranks_settled
from jaxbound._inputs.names import places_of
from jaxbound._inputs.symbols import SymbolValues
from jaxbound._numerics import Floats
from jaxbound._text import listed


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
