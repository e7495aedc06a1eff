"""What the tests of one sample and of two share: their options, their alarm and their notes."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from jaxbound import _inputs
from jaxbound._execution.rows import Fields
from jaxbound._inputs.numbers import MAX_BATCH_SYMBOLS
from jaxbound._inputs.pooling import checked_pool_rare
from jaxbound._methods import STATISTIC_NAMES
from jaxbound._methods.change import Change
from jaxbound._questions.notes import warn
from jaxbound._status import Status

Pools = str | Sequence[str] | Mapping[Any, Iterable[Any]] | None


# A test limits only the symbols that have weight, and those in `tested`.
ANY_K = MAX_BATCH_SYMBOLS


class Settings(NamedTuple):
    """A test's checked options."""

    statistic: str | None
    min_tv: float
    pool_rare: float
    tolerance: float
    effort: float

    @classmethod
    def of(cls, statistic: Any, min_tv: Any, pool_rare: Any, *limits: Any) -> "Settings":
        if statistic is not None:
            _inputs.checked_method(statistic, dict.fromkeys(STATISTIC_NAMES), "statistic")
        checked = _inputs.checked_min_tv(min_tv), checked_pool_rare(pool_rare)
        settings = cls(statistic, *checked, *_inputs.checked_work_limits(*limits))
        _inputs.require_subnormals()
        return settings

    def with_change(self, fields: Fields, change: Change) -> Fields:
        """Add the size of the change, and keep only the alarms at which it is large enough."""
        is_large = change.tv_lower > self.min_tv
        # A change that is not proved to be large raises no alarm, wherever its p-value lies.
        is_moot = (fields["status"] == Status.UNDECIDED) & ~is_large
        status = np.where(is_moot, str(Status.WIDE), fields["status"])
        return fields | change._asdict() | {"alarm": fields["alarm"] & is_large, "status": status}

    def warn(self, status: Any) -> None:
        # A tie that no effort can part is as likely a cause as the work limit.
        aim = f"a tolerance of {self.tolerance:g} is out of reach"
        warn(status == Status.WIDE, aim, "the bracket is proved, but wider")
        note = "there is no verdict"
        warn(status == Status.UNDECIDED, "delta lies inside the p-value's bracket", note)
