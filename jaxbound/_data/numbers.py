"""The checks on N, δ and other numbers, and on the size of a batch."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from jaxbound._core.errors import InputError
from jaxbound._core.limits import MAX_DRAWS, MAX_ROWS, MAX_SYMBOLS, MIN_DELTA
from jaxbound._core.numerics import Flags, Floats
from jaxbound._core.numerics.masks import refuse_masked

# In all the rows of a batch, whose results are held at once.
MAX_BATCH_SYMBOLS = 2**24


def require_subnormals() -> None:
    """Refuse to go on where a rare symbol would pass for an impossible one."""
    if not math.ulp(0.0) * 3 > 0:
        raise RuntimeError("another library has set this thread to flush subnormal numbers to 0")


def check_size(value: Any, name: str, most: int = MAX_ROWS) -> None:
    """A range or a broadcast view can be huge and cost nothing, until it is converted."""
    size = getattr(value, "size", 0)
    if value[most:] if isinstance(value, range) else isinstance(size, int) and size > most:
        raise InputError(f"{name} has more than the limit of {most:,} values")


def as_floats(value: Any, name: str, most: int = MAX_ROWS, booleans: bool = False) -> Floats:
    check_size(value, name, most)
    refuse_masked(value, name)
    try:
        array = np.asarray(value)
        if array.dtype.kind in ("cSUmM" if booleans else "bcSUmM"):
            kind = "text" if array.dtype.kind in "SU" else array.dtype.name
            raise TypeError(f"it has {kind}")
        with np.errstate(over="ignore"):
            floats = array.astype(np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        remedy = "; jaxbound.tally counts raw observations" * name.endswith(" counts")
        raise InputError(f"{name} must be an array of real numbers: {error}{remedy}") from None
    # A zero would declare a symbol impossible.
    if not np.can_cast(array.dtype, np.float64) and np.any((floats == 0) & (array != 0)):
        raise InputError(f"{name} has a value below float64's least, {math.ulp(0)}")
    return floats


def row_prefix(index: tuple[int, ...]) -> str:
    return f"row {index[0] if len(index) == 1 else index}: " if index else ""


def refuse(bad: Flags, message: Callable[[tuple[int, ...]], str]) -> None:
    if bad.any():
        raise InputError(message(tuple(int(i) for i in np.argwhere(bad)[0])))


def _require(good: Flags, values: Floats, rule: str) -> None:
    refuse(~good, lambda at: f"{row_prefix(at)}{rule}, not {values[at]:.16g}")


def checked_whole(value: Any, name: str, most: int) -> Floats:
    values = as_floats(value, name)
    whole = np.isfinite(values) & (values >= 1) & (values == np.floor(values))
    _require(whole, values, f"{name} must be a positive whole number")
    _require(values <= most, values, f"{name} must be at most {most:.6g}")
    return values


def checked_horizon(horizon: Any) -> float | None:
    if horizon is None:
        return None
    if (draws := checked_whole(horizon, "the horizon", MAX_DRAWS)).ndim:
        raise InputError(f"the horizon must be one number, not an array of shape {draws.shape}")
    return float(draws)


def checked_delta(delta: Any) -> Floats:
    values = _checked(delta, "delta", "in (0, 1]", lambda x: (x > 0) & (x <= 1))
    _require(values >= MIN_DELTA, values, f"delta must be at least {MIN_DELTA:g}")
    return values


def _checked(value: Any, name: str, rule: str, holds: Callable[[Floats], Flags]) -> Floats:
    values = as_floats(value, name)
    _require(holds(values), values, f"{name} must be {rule}")
    return values


checked_n = partial(checked_whole, name="N", most=MAX_DRAWS)
checked_k = partial(checked_whole, name="the number of symbols", most=MAX_SYMBOLS)
checked_fraction = partial(_checked, rule="in (0, 1)", holds=lambda x: (x > 0) & (x < 1))
checked_xi = partial(_checked, name="xi", rule="0 or more", holds=lambda x: x >= 0)
checked_positive = partial(_checked, rule="above 0", holds=lambda x: x > 0)


def check_batch(rows: int, k: int) -> None:
    if rows * k > MAX_BATCH_SYMBOLS:
        raise InputError(
            f"the batch has {rows:,} rows of {k:,}, past the limit of {MAX_BATCH_SYMBOLS:,} "
            "values in all; jaxbound.sweep takes more"
        )


def broadcast_rows(
    w: Floats, columns: dict[str, Floats], name: str = "w"
) -> tuple[tuple[int, ...], Floats, list[Floats]]:
    """Broadcast w's leading axes and the columns against each other. Return them flattened."""
    shapes = [w.shape[:-1], *(column.shape for column in columns.values())]
    try:
        shape = np.broadcast_shapes(*shapes)
    except ValueError:
        raise InputError(f"the rows of {name}, {', '.join(columns)} differ: {shapes}") from None
    size = math.prod(shape)
    if size == 0:
        raise InputError("the batch is empty: there are no rows")
    check_batch(size, w.shape[-1])
    flat = [np.broadcast_to(column, shape).ravel() for column in columns.values()]
    return shape, np.broadcast_to(w, shape + w.shape[-1:]).reshape(size, -1), flat
