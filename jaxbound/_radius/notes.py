"""The warnings about rows that fell short."""

from typing import Any

import numpy as np

from jaxbound._core.errors import log
from jaxbound._core.status import Status
from jaxbound._radius.methods import Options


def warn_of_short_rows(status: Any, method: str, options: Options) -> None:
    aim = f"a tolerance of {options.tolerance:g} is out of reach"
    declined = f"{method} does not apply or is past its limits, so a bound for any pmf is used"
    outcome = "the bracket is proved, but wider"
    warn(status == Status.WIDE, f"{aim} with an effort of {options.effort:g}", outcome)
    warn(status == Status.DECLINED, declined, outcome)


def warn(rows: Any, what: str, outcome: str) -> None:
    """Log one line if any of these rows is marked."""
    if count := np.count_nonzero(rows):
        where = f" in {count} of {np.size(rows)} rows" if np.ndim(rows) else ""
        log.warning("%s%s; %s", what, where, outcome)
