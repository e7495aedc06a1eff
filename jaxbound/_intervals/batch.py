"""What the intervals for entropy and its kin share: their ends, and how a batch is answered."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from jaxbound import _data
from jaxbound._core.numerics import Counts, Flags, Floats, margins
from jaxbound._core.result import givens
from jaxbound._core.status import Status
from jaxbound._execution.rows import shaped
from jaxbound._intervals.results import QuantityResult
from jaxbound._radius.anytime import Looks, given_looks

# A batch is worked in blocks of about so many counts, each of which needs some dozens of numbers.
_BLOCK_COUNTS = 2**17


class Ends(NamedTuple):
    """The fields of a `QuantityResult` for each problem, as far as they are known."""

    lower: Floats
    upper: Floats
    estimate: Floats
    t: Floats
    ball_delta: Floats
    inputs: Floats | None = None

    def narrow(self, level: Floats, ends: Callable[[Counts], tuple[Floats, Floats]]) -> "Ends":
        """Intersect with the halfspaces' ends, at the problems that have given them some risk."""
        lower, upper = self.lower.copy(), self.upper.copy()
        if (at := np.flatnonzero(level < np.inf)).size:
            low, high = ends(at)
            lower[at], upper[at] = np.maximum(lower[at], low), np.minimum(upper[at], high)
        return self._replace(lower=lower, upper=upper)


def quantity_result(
    ends_of: Callable[..., Ends],
    columns: list[Floats],
    drawn: Flags,
    most: Floats | float,
    shape: tuple[int, ...],
    inputs: Floats | None = None,
    *,
    of: str,
    looks: Looks | None,
    names: tuple[str, ...] | None = None,
) -> QuantityResult:
    """Answer the rows that have draws, and cut every interval to the range from 0 to `most`.

    Args:
        columns: The arguments of `ends_of`, from the counts and δ on, with a row for each problem.
        inputs: What stands in that field where there are no draws, if the quantity has it.
        of: The quantity's name.
        names: Those of a table's rows.
    """
    _data.require_subnormals()
    widest = {"lower": 0.0, "upper": np.inf, "estimate": np.nan, "t": np.inf, "ball_delta": 0.0}
    fields = {name: np.full(drawn.size, value) for name, value in widest.items()}
    if inputs is not None:
        fields["inputs"] = inputs
    rows, block = np.flatnonzero(drawn), max(_BLOCK_COUNTS // columns[0][0].size, 1)
    for begin in range(0, rows.size, block):
        at = rows[begin : begin + block]
        with np.errstate(under="ignore"):
            ends = ends_of(*(column[at] for column in columns), looks=looks)
        for name, values in fields.items():
            values[at] = getattr(ends, name)

    # Adding 0 turns −0 into 0.
    fields["lower"] = np.fmax(fields["lower"], 0.0) + 0.0
    fields["upper"] = np.fmin(fields["upper"], most) + 0.0
    fields["estimate"] = np.clip(fields["estimate"], 0.0, most) + 0.0
    status = np.where(drawn, str(Status.OK), str(Status.NO_DRAWS)).astype(object)
    counts, risks = columns[:2]
    problem = shaped({"n": counts.reshape(len(counts), -1).sum(axis=1), "delta": risks}, shape)
    return QuantityResult(
        **shaped(fields | {"status": status}, shape),
        given=givens(of=of, rows=names, k=counts.shape[-1], **problem, **given_looks(looks)),
        _senders=counts.shape[1] if counts.ndim == 3 else 0,
        _is_channel=of == "capacity" or len(columns) > 2,
    )


def log_size(size: Floats | int) -> Floats:
    """Return the logarithm of a number of symbols, rounded up."""
    return np.log(size) * (1 + margins.LOG_MARGIN)
