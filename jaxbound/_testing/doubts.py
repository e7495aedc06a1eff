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
from jaxbound._data.names import places_of, whole_number
from jaxbound._data.symbols import SymbolValues
from jaxbound._testing.pair import compared
from jaxbound._testing.report import exit_status
from jaxbound._testing.verdicts import Settings

_USE_COMPARE = "use jaxbound compare (jaxbound.compare in Python)"
_IF_EXACT = f"or pass {EXACT_OPTION} if its shares are exact"
# Raw draws are many, and nearly all of a stream's draws are among them.
_FEWEST_RAW, _AMONG_RAW = 30, 0.9


def checked_reference(pmf: SymbolValues, is_exact: bool | None) -> bool:
    """Refuse a tally as the pmf, and say whether to `doubt_the_reference`."""
    if pmf.is_tally and not is_exact:
        doubt = "the pmf is a tally of draws, and a sample's own noise raises false alarms"
        raise InputError(f"{doubt}; {_USE_COMPARE}, {_IF_EXACT}")
    if is_exact is not None:
        return False
    return bool(np.all(pmf.values % 1 == 0) and pmf.values.sum(axis=-1).max() <= MAX_DRAWS)


def doubt_the_reference(
    seen: SymbolValues,
    pmf: SymbolValues,
    delta: Floats,
    settings: Settings,
    verdicts: Any,
    remedy: str = _USE_COMPARE,
) -> None:
    """Ask, if the `verdicts` differ once the pmf's whole numbers are taken for a second sample."""
    if np.any(exit_status(compared(seen, pmf, delta, settings)) != verdicts):
        doubt = f"the pmf holds whole numbers, {pmf.values.sum():,.0f} in all"
        doubt += ", and the verdict differs if they are a sample"
        raise InputError(f"{doubt}; {remedy}, {_IF_EXACT}")


def doubt_the_counts(seen: SymbolValues, reference: Floats, delta: Floats) -> None:
    """Ask, if bare counts that repeat as raw draws do would fit what was `seen` if read as such."""
    values, counts = np.unique(reference, return_counts=True)
    if reference.size < max(_FEWEST_RAW, 2 * values.size):
        return
    places = zip(map(whole_number, seen.symbols or ()), seen.values, strict=True)
    drawn = {place: count for place, count in places if count}
    raw: dict[int | None, float] = dict(zip(map(int, values), counts, strict=True))
    sides = np.array([[side.get(x, 0.0) for x in drawn | raw] for side in (drawn, raw)], np.float64)
    if sides[0, sides[1] > 0].sum() < _AMONG_RAW * sides[0].sum():
        return
    one, other = (SymbolValues(side, None, "the draws") for side in sides)
    if not np.any(compared(one, other, delta, Settings()).alarm):
        raise InputError(
            "the reference must be counts, but the stream fits it if it is raw draws; "
            "pass tally(reference) if it is, and dict(enumerate(reference)) if it is not"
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


def doubt_the_rows(a: Any, b: Any) -> None:
    """Refuse two pandas frames that label their rows alike, but in different orders."""
    if not all(hasattr(side, "columns") and hasattr(side, "index") for side in (a, b)):
        return
    if len(a) == len(b) and not a.index.equals(b.index) and a.index.isin(b.index).all():
        raise InputError(
            "the frames have the same row labels in different orders; pair them by label with "
            "second.reindex(first.index), or by place with reset_index(drop=True) on both"
        )
