"""The loop over a batch's rows, and the warnings about those that fell short."""

import logging
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from jaxbound._inputs import broadcast_rows, require_subnormals
from jaxbound._numerics.arrays import Floats

_log = logging.getLogger("jaxbound")


def by_row(
    answer: Callable[..., NamedTuple],
    w: Floats,
    columns: dict[str, Floats],
    options: tuple[Any, ...],
    progress: Callable[[int, int], None] | None = None,
) -> dict[str, Any]:
    """Return each field of `answer(w, *columns, *options)` as an array of the batch's shape."""
    require_subnormals()
    shape, rows, flat = broadcast_rows(w, columns)
    answers = []
    for row in zip(rows, *(column.tolist() for column in flat), strict=True):
        answers.append(answer(*row, *options))
        if progress is not None:
            progress(len(answers), len(rows))
    return {
        name: _stacked(values, shape)
        for name, values in zip(answers[0]._fields, zip(*answers, strict=True), strict=True)
    }


def _stacked(values: tuple[Any, ...], shape: tuple[int, ...]) -> Any:
    array = np.array(values, object if isinstance(values[0], str) else float)
    return array.reshape(shape + array.shape[1:])[()]


def by_row_with_warnings(
    answer: Callable[..., NamedTuple],
    w: Floats,
    columns: dict[str, Floats],
    options: tuple[str, float, float],
    progress: Callable[[int, int], None] | None,
) -> dict[str, Any]:
    """Answer each row, and warn of those that fell short of the method or the tolerance."""
    fields = by_row(answer, w, columns, options, progress)
    warn_of_short_rows(fields["status"], *options)
    return fields


def warn_of_short_rows(status: Any, method: str, tolerance: float, effort: float) -> None:
    notes = {
        "wide": f"a tolerance of {tolerance:g} is out of reach with an effort of {effort:g}",
        "declined": f"{method} does not apply or is past its limits, so a published bound is used",
    }
    for name, note in notes.items():
        warn(status == name, note, "the bracket is proved, but wider")


def warn(rows: Any, what: str, outcome: str) -> None:
    """Log one line if any of these rows is marked."""
    if count := np.count_nonzero(rows):
        where = f" in {count} of {np.size(rows)} rows" if np.ndim(rows) else ""
        _log.warning("%s%s; %s", what, where, outcome)
