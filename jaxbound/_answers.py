"""What `radius` and `tail` share: the loop over rows, the last rounding and the warnings."""

import logging
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from jaxbound._inputs import Floats, broadcast_rows, require_subnormals

# The nudges alone can be this large, so a smaller radius is not told from 0.
_RESOLUTION = 2.0**-64

_log = logging.getLogger("jaxbound")


def nudged(xi: float, k: int, nudges: int) -> float:
    """Move ξ up or down. One nudge passes the rounding of Ŝ/N, and that of `jaxbound.kl`.

    The result is negative if it passes 0.
    """
    root = math.sqrt(xi) * (1 + nudges * 2.0**-32) + nudges * (k + 8) * 2.0**-51
    return root * abs(root)


def relative_width(lower: Floats | float, xi: Floats | float) -> Floats:
    with np.errstate(invalid="ignore"):
        return np.where(np.less(xi, _RESOLUTION), 0.0, 1 - np.divide(lower, xi))[()]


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
        name: np.array(values, object if isinstance(values[0], str) else float).reshape(shape)[()]
        for name, values in zip(answers[0]._fields, zip(*answers, strict=True), strict=True)
    }


def by_row_with_warnings(
    answer: Callable[..., NamedTuple],
    w: Floats,
    columns: dict[str, Floats],
    options: tuple[str, float, float],
    progress: Callable[[int, int], None] | None,
) -> dict[str, Any]:
    """Answer each row, and warn of those that fell short of the method or the tolerance."""
    fields = by_row(answer, w, columns, options, progress)
    status, (method, tolerance, effort) = fields["status"], options
    notes = {
        "wide": f"a tolerance of {tolerance:g} is out of reach with an effort of {effort:g}",
        "declined": f"{method} does not apply or is past its limits, so a published bound is used",
    }
    for name, note in notes.items():
        if rows := np.count_nonzero(status == name):
            where = f" in {rows} of {status.size} rows" if np.ndim(status) else ""
            _log.warning("%s%s; the bracket is proved, but wider", note, where)
    return fields
