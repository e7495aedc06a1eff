"""The options that hold for every row of a sweep, and that its results depend on."""

from typing import NamedTuple

from jaxbound import _data
from jaxbound._core.choices import PRECISIONS
from jaxbound._core.errors import InputError
from jaxbound._radius.methods import TOLERANCE


class Settings(NamedTuple):
    """A new field needs a default that does as before, so that older folders resume."""

    steps: int | None = None
    precision: str | None = None
    normalize: bool = False
    tolerance: float = TOLERANCE
    effort: float = 1.0

    def checked(self) -> "Settings":
        _data.check_cover_settings(1, None, self.steps)
        if self.precision not in (None, *PRECISIONS):
            raise InputError(f"precision must be {' or '.join(PRECISIONS)}, not {self.precision!r}")
        tolerance, effort = _data.checked_work_limits(self.tolerance, self.effort)
        steps = None if self.steps is None else int(self.steps)
        return Settings(steps, self.precision, bool(self.normalize), tolerance, effort)
