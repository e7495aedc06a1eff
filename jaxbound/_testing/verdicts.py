"""What the tests of one sample and of two share: their options, their alarm and their notes."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from jaxbound import _data
from jaxbound._core.choices import STATISTIC_NAMES, order_of, plain_statistic
from jaxbound._core.errors import InputError
from jaxbound._core.numerics import Floats
from jaxbound._core.numerics.deviance import LARGEST_TERM
from jaxbound._core.result import givens
from jaxbound._core.status import Status
from jaxbound._data.numbers import MAX_BATCH_SYMBOLS
from jaxbound._data.options import one_number
from jaxbound._data.pooling import checked_pool_rare
from jaxbound._execution.rows import Fields
from jaxbound._radius.notes import warn
from jaxbound._testing.size import Size

Pools = str | Sequence[str] | Mapping[Any, Iterable[Any]] | None


# A test limits only the symbols that have weight, and those in `tested`.
ANY_K = MAX_BATCH_SYMBOLS


class Settings(NamedTuple):
    """A test's checked options."""

    statistic: str | None = None
    min_tv: float | None = None
    max_tv: float | None = None
    pool_rare: float = 0.0
    tolerance: float = 0.04
    effort: float = 1.0

    @classmethod
    def of(
        cls, statistic: Any, min_tv: Any, max_tv: Any, pool_rare: Any, tolerance: Any, effort: Any
    ) -> "Settings":
        if statistic is not None:
            order_of(statistic, STATISTIC_NAMES)
        if min_tv is not None and max_tv is not None:
            both = "--min-tv and --max-tv (min_tv= and max_tv=)"
            raise InputError(f"{both} ask different questions; give one of them")
        min_tv = None if min_tv is None else one_number(min_tv, "min_tv", 0, 1)
        max_tv = None if max_tv is None else one_number(max_tv, "max_tv", 0, 1)
        pool_rare = checked_pool_rare(pool_rare)
        tolerance, effort = _data.checked_work_limits(tolerance, effort)
        _data.require_subnormals()
        return cls(statistic, min_tv, max_tv, pool_rare, tolerance, effort)

    def given(self, delta: Floats | float, **more: Any) -> dict[str, Any]:
        """Return what a result says of its question."""
        asked = {"min_tv": self.min_tv, "max_tv": self.max_tv}
        return givens(delta=delta, **asked, statistic_name=plain_statistic(self.statistic), **more)

    @property
    def asked(self) -> float | None:
        """The total variation on which the verdict depends, if any."""
        return self.max_tv if self.min_tv is None else self.min_tv

    def is_large(self, tv_lower: Floats) -> Any:
        """Say whether a change is proved to be above any `min_tv`."""
        return tv_lower > (-np.inf if self.min_tv is None else self.min_tv)

    def with_change(self, fields: Fields, size: Size) -> Fields:
        """Add the change that was seen, and keep only the alarms at which it is large enough."""
        if self.statistic == "reverse_kl":
            # The routes take the largest term in place of an infinite one.
            for name in ("statistic", "contributions"):
                is_infinite = fields[name] > LARGEST_TERM**0.5
                fields = fields | {name: np.where(is_infinite, np.inf, fields[name])}
        fields = fields | {"tv": size.rough.tv}
        if self.min_tv is None:
            return fields
        is_large = self.is_large(size.change.tv_lower)
        # A change that is not proved to be large raises no alarm, wherever its p-value lies.
        is_moot = (fields["status"] == Status.UNDECIDED) & ~is_large
        status = np.where(is_moot, str(Status.WIDE), fields["status"])
        return fields | {"alarm": fields["alarm"] & is_large, "status": status}

    def warn(self, status: Any) -> None:
        # A tie that no effort can part is as likely a cause as the work limit.
        aim = f"a tolerance of {self.tolerance:g} is out of reach"
        warn(status == Status.WIDE, aim, "the bracket is proved, but wider")
        note = "there is no verdict"
        warn(status == Status.UNDECIDED, "delta lies inside the p-value's bracket", note)
