"""What the tests of one sample and of two share: their options, their alarm and their notes."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from jaxbound import _data
from jaxbound._core.choices import STATISTIC_NAMES
from jaxbound._core.status import Status
from jaxbound._data.numbers import MAX_BATCH_SYMBOLS
from jaxbound._data.pooling import checked_pool_rare
from jaxbound._execution.rows import Fields
from jaxbound._radius.notes import warn
from jaxbound._testing.change import Change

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
            _data.checked_method(statistic, dict.fromkeys(STATISTIC_NAMES), "statistic")
        checked = _data.checked_min_tv(min_tv), checked_pool_rare(pool_rare)
        settings = cls(statistic, *checked, *_data.checked_work_limits(*limits))
        _data.require_subnormals()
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
