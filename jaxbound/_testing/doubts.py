"""Misreadings of a test's input that would pass for an alarm, and so are asked about."""

from collections.abc import Callable
from typing import Any

import numpy as np

from jaxbound._core.errors import EXACT_OPTION, POOL_OPTION, InputError
from jaxbound._core.limits import MAX_DRAWS
from jaxbound._core.numerics import Floats
from jaxbound._core.text import listed
from jaxbound._data.likeness import merged, twins_across
from jaxbound._data.matching import matched_by, with_ranks_settled
from jaxbound._data.names import places_of
from jaxbound._data.symbols import SymbolValues
from jaxbound._testing.pair import compared
from jaxbound._testing.report import exit_status
from jaxbound._testing.verdicts import Settings

_IF_A_SAMPLE = (
    "use jaxbound compare (jaxbound.compare in Python), "
    f"or pass {EXACT_OPTION} if its shares are exact"
)


def checked_reference(pmf: SymbolValues, is_exact: bool | None) -> bool:
    """Refuse a tally as the pmf, and say whether to `doubt_the_reference`."""
    if pmf.is_tally and not is_exact:
        doubt = "the pmf is a tally of draws, and a sample's own noise raises false alarms"
        raise InputError(f"{doubt}; {_IF_A_SAMPLE}")
    if is_exact is not None:
        return False
    return bool(np.all(pmf.values % 1 == 0) and pmf.values.sum(axis=-1).max() <= MAX_DRAWS)


def doubt_the_reference(
    seen: SymbolValues, pmf: SymbolValues, delta: Floats, settings: Settings, verdicts: Any
) -> None:
    """Ask, if the `verdicts` differ once the pmf's whole numbers are taken for a second sample."""
    if np.any(exit_status(compared(seen, pmf, delta, settings)) != verdicts):
        doubt = f"the pmf holds whole numbers, {pmf.values.sum():,.0f} in all"
        raise InputError(f"{doubt}, and the verdict differs if they are a sample; {_IF_A_SAMPLE}")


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


def doubt_the_rows(a: Any, b: Any) -> None:
    """Refuse two pandas frames that label their rows alike, but in different orders."""
    if not all(hasattr(side, "columns") and hasattr(side, "index") for side in (a, b)):
        return
    if len(a) == len(b) and not a.index.equals(b.index) and a.index.isin(b.index).all():
        raise InputError(
            "the frames have the same row labels in different orders; pair them by label with "
            "second.reindex(first.index), or by place with reset_index(drop=True) on both"
        )
