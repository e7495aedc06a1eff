"""An alarm may come of an id, or of two spellings of one value. Then read the tables again."""

import dataclasses
from typing import Any

import numpy as np

from jaxbound._core.errors import InputError
from jaxbound._core.status import Status
from jaxbound._data.column_symbols import spellings_of_gaps
from jaxbound._data.names import is_missing
from jaxbound._testing.doubts import about_twins
from jaxbound._testing.tables.reading import KEEPS_TO_A_SIDE, Reading
from jaxbound._testing.tables.results import TablesResult

_IN_BURSTS = "its values are shared unevenly between the tables, as a user's id would be"


def confirmed(first: Reading, result: TablesResult) -> TablesResult:
    """Keep the alarms that also hold on the tables' other reading, or ask if none does."""
    tables, unit = first.tables, first.likeliest_unit()
    alarms = {title: first.columns[title] for title in result.alarms}
    twins = {title: found for title, each in alarms.items() if (found := first.twins(each))}
    gaps = {
        title: spellings
        for title, each in alarms.items()
        for counts in first.splits(each)
        if (spellings := spellings_of_gaps(each.symbols, counts))
    }
    apart = [title for title, each in alarms.items() if each.is_apart and not tables.are_chosen]
    questions = [_about_an_id(unit, unit in apart, may_be_unit=True)] if unit else []
    questions += [f"in the column {title!r:.40}, {about_twins(twins[title])}" for title in twins]
    questions += [_about_gaps(title, gaps[title]) for title in gaps]
    questions += [_about_an_id(title, is_apart=True, may_be_unit=False) for title in apart]
    if not questions:
        return result
    if unit and not tables.have_rows(tables.titles, unit):
        raise InputError(questions[0])
    second = dataclasses.replace(
        first,
        missing="keep" if gaps else first.missing,
        unit=unit or first.unit,
        doubted=tuple(title for title in apart if title != unit),
        merges_twins=bool(twins),
    )
    try:
        again = second.result()
    except InputError:
        # No column may be left, or none of a pool's symbols.
        raise InputError(questions[0]) from None
    if not {*again.alarms} & {*alarms}:
        raise InputError(questions[0])
    if unit:
        again.passed_over[unit] = f"{_IN_BURSTS}, so {again.passed_over[unit]}"
    for title in {*again.alarms} - {*alarms}:
        unsure: Any = {"alarm": np.False_, "status": str(Status.UNDECIDED)}
        again.columns[title] = dataclasses.replace(again.columns[title], **unsure)
    return again


def _about_an_id(title: str, is_apart: bool, may_be_unit: bool) -> str:
    remedy = "--ignore (ignore=) to leave it out, or --column (columns=) to test it"
    if may_be_unit:
        remedy = f"--unit (unit=) if rows that share it belong together, {remedy}"
    cause = KEEPS_TO_A_SIDE if is_apart else _IN_BURSTS
    return f"the column {title!r:.40} is in doubt: {cause}; pass {remedy}"


def _about_gaps(title: str, spellings: tuple[str, ...]) -> str:
    ours, theirs = ("an empty cell" if is_missing(s) else repr(s) for s in spellings)
    return (
        f"the column {title!r:.40} has {ours} on one side and {theirs} on the other; if "
        "both mean a missing value pass --missing keep (missing='keep'), and if not it has changed"
    )
