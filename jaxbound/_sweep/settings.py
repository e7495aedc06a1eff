"""The options that hold for every row of a sweep, and that its results depend on."""

from typing import Any, NamedTuple

from jaxbound import _inputs
from jaxbound._errors import InputError
from jaxbound._methods import PRECISIONS


class Settings(NamedTuple):
    """A new field needs a default that does as before, so that older folders resume."""

    steps: int | None
    precision: str | None
    normalize: bool
    tolerance: float
    effort: float

    @staticmethod
    def of(steps: Any, precision: Any, normalize: Any, tolerance: Any, effort: Any) -> "Settings":
        _inputs.check_steps(steps)
        if precision not in (None, *PRECISIONS):
            raise InputError(f"precision must be {' or '.join(PRECISIONS)}, not {precision!r}")
        tolerance, effort = _inputs.checked_work_limits(tolerance, effort)
        steps = None if steps is None else int(steps)
        return Settings(steps, precision, bool(normalize), tolerance, effort)
