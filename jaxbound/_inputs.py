"""The checks on w, N and δ, made once on the host. Each failure is a ValueError of one line."""

import logging
import math
import numbers
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from jaxbound._errors import InputError

Floats = NDArray[np.float64]
Counts = NDArray[np.int64]

MAX_SYMBOLS = 100_000
MAX_DRAWS = 10**15
MIN_DELTA = 1e-300
MAX_CELLS = 128
MAX_STEPS = 1_000_000
MAX_ROWS = 10**8
# In all the rows of a batch, whose results are held at once.
_MAX_BATCH_SYMBOLS = 2**24
_MAX_CELL_PAIRS = 2**25
_TOLERANCE_RANGE = (1e-6, 1.0)
_EFFORT_RANGE = (1e-3, 1e3)
SUM_RANGE = (1e-100, 1e300)

_log = logging.getLogger("jaxbound")


class Pmf(NamedTuple):
    """Weights of shape (..., k), as given: the law is weights/Σweights, exactly."""

    weights: Floats
    symbols: tuple[str, ...] | None


def require_subnormals() -> None:
    """Refuse to go on where a rare symbol would pass for an impossible one."""
    if not math.ulp(0.0) * 3 > 0:
        raise RuntimeError("another library has set this thread to flush subnormal numbers to 0")


def check_size(value: Any, name: str, most: int = MAX_ROWS) -> None:
    """A range or a broadcast view can be huge and cost nothing, until it is converted."""
    if value[most:] if isinstance(value, range) else getattr(value, "size", 0) > most:
        raise InputError(f"{name} has more than the limit of {most:,} values")


def as_floats(value: Any, name: str, most: int = MAX_ROWS, booleans: bool = False) -> Floats:
    check_size(value, name, most)
    try:
        array = np.asarray(value)
        if array.dtype.kind in ("cSUmM" if booleans else "bcSUmM"):
            kind = "text" if array.dtype.kind in "SU" else array.dtype.name
            raise TypeError(f"it has {kind}")
        with np.errstate(over="ignore"):
            floats = array.astype(np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must be an array of real numbers: {error}") from None
    # A zero would declare a symbol impossible.
    if not np.can_cast(array.dtype, np.float64) and np.any((floats == 0) & (array != 0)):
        raise InputError(f"{name} has a value below float64's least, {math.ulp(0)}")
    return floats


def _row(index: tuple[int, ...]) -> str:
    return f"row {index[0] if len(index) == 1 else index}: " if index else ""


def _refuse(bad: NDArray[np.bool_], message: Callable[[tuple[int, ...]], str]) -> None:
    if bad.any():
        raise InputError(message(tuple(int(i) for i in np.argwhere(bad)[0])))


def _require(good: NDArray[np.bool_], values: Floats, rule: str) -> None:
    _refuse(~good, lambda at: f"{_row(at)}{rule}, not {values[at]:.16g}")


def checked_whole(value: Any, name: str, most: int) -> Floats:
    values = as_floats(value, name)
    whole = np.isfinite(values) & (values >= 1) & (values == np.floor(values))
    _require(whole, values, f"{name} must be a positive whole number")
    _require(values <= most, values, f"{name} must be at most {most:.6g}")
    return values


def checked_n(n: Any) -> Floats:
    return checked_whole(n, "N", MAX_DRAWS)


def checked_k(k: Any) -> Floats:
    return checked_whole(k, "the number of symbols", MAX_SYMBOLS)


def checked_delta(delta: Any) -> Floats:
    values = as_floats(delta, "delta")
    _require((values > 0) & (values <= 1), values, "delta must be in (0, 1]")
    _require(values >= MIN_DELTA, values, f"delta must be at least {MIN_DELTA:g}")
    return values


def checked_fraction(value: Any, name: str) -> Floats:
    values = as_floats(value, name)
    _require((values > 0) & (values < 1), values, f"{name} must be in (0, 1)")
    return values


def checked_xi(xi: Any) -> Floats:
    values = as_floats(xi, "xi")
    _require(values >= 0, values, "xi must be 0 or more")
    return values


def checked_positive(value: Any, name: str) -> Floats:
    values = as_floats(value, name)
    _require(values > 0, values, f"{name} must be above 0")
    return values


def checked_method(method: Any, methods: tuple[str, ...]) -> str:
    if not (isinstance(method, str) and method in methods):
        raise InputError(f"the method must be one of {', '.join(methods)}, not {method!r}")
    return method


def checked_refinement(
    method: Any, methods: tuple[str, ...], tolerance: Any, effort: Any
) -> tuple[str, float, float]:
    """Check the options that `radius` and `tail` share."""
    return checked_method(method, methods), *checked_work_limits(tolerance, effort)


def checked_work_limits(tolerance: Any, effort: Any) -> tuple[float, float]:
    tolerance = _one_number(tolerance, "tolerance", *_TOLERANCE_RANGE)
    return tolerance, _one_number(effort, "effort", *_EFFORT_RANGE)


def _one_number(value: Any, name: str, least: float, most: float) -> float:
    values = as_floats(value, name)
    if values.ndim or not least <= values <= most:
        raise InputError(f"{name} must be one number from {least:g} to {most:g}, not {value!r}")
    return float(values)


def check_batch(rows: int, k: int) -> None:
    if rows * k > _MAX_BATCH_SYMBOLS:
        raise InputError(
            f"the batch has {rows:,} rows of {k:,}, past the limit of {_MAX_BATCH_SYMBOLS:,} "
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


def most_cells(k: Any) -> Any:
    """The search holds k·cells·3·cells numbers, several times over."""
    return np.clip(np.floor(np.sqrt(_MAX_CELL_PAIRS // k)), 32, MAX_CELLS)


def check_cover_settings(k: int, num_cells: Any, steps: Any) -> None:
    """Refuse settings that are not whole numbers, or that would need too much memory."""
    if num_cells is not None:
        check_setting(num_cells, "the number of cells", 1, int(most_cells(k)))
    check_steps(steps)


def check_steps(steps: Any) -> None:
    if steps is not None:
        check_setting(steps, "steps", 0, MAX_STEPS)


def check_setting(value: Any, name: str, least: int, most: int) -> None:
    if not (isinstance(value, numbers.Integral) and least <= int(value) <= most):
        raise InputError(f"{name} must be a whole number from {least} to {most}, not {value!r}")


def checked_pmf(w: Any, normalize: bool = False) -> Pmf:
    """Accept counts, probabilities or percentages as a list, array, dict or pandas Series."""
    pmf = as_pmf(w)
    noted = np.argwhere(check_weights(pmf, normalize))
    if len(noted):
        at = tuple(int(i) for i in noted[0])
        others = f", like {len(noted) - 1} more rows" if len(noted) > 1 else ""
        _log.warning("%s%s and is renormalised%s", _row(at), sums_to(pmf.weights[at]), others)
    return pmf


def checked_counts(counts: Any) -> Floats:
    """Accept whole numbers of shape (..., k), whose totals are within the limits on N."""
    table = as_pmf(counts, name="the counts")
    values = checked_entries(table, "the counts", signed=False)
    _refuse(
        values != np.floor(values),
        lambda at: (
            f"{_entry(table, at, 'the counts')} is {values[at]:.9g}, not a whole number; "
            "shares and percentages do not say how many draws there were"
        ),
    )
    with np.errstate(over="ignore"):
        checked_whole(values.sum(axis=-1), "the total of the counts", MAX_DRAWS)
    return values


def checked_reals(given: Any, name: str, most: float) -> Floats:
    """Accept numbers of either sign, of shape (..., k). True and False are 1 and 0."""
    table = as_pmf(given, name=name, booleans=True)
    values = checked_entries(table, name, signed=True)
    _refuse(np.abs(values) > most, lambda at: f"{_entry(table, at, name)} is past ±{most:g}")
    return values


def as_pmf(
    w: Any, most: int = _MAX_BATCH_SYMBOLS, name: str = "the pmf", booleans: bool = False
) -> Pmf:
    """Check the form of the weights, but not their values."""
    symbols = None
    if isinstance(w, Mapping) or (hasattr(w, "items") and np.ndim(w) == 1):
        pairs = list(w.items())
        symbols, w = tuple(str(symbol) for symbol, _ in pairs), [value for _, value in pairs]
    weights = as_floats(w, name, most, booleans)
    if weights.ndim == 0:
        raise InputError(f"{name} must be a list with a value for each symbol, not one number")
    if weights.shape[-1] == 0:
        raise InputError(f"{name} must not be empty")
    checked_k(weights.shape[-1])
    return Pmf(weights, symbols)


def check_weights(pmf: Pmf, normalize: bool) -> NDArray[np.bool_]:
    """Check the values of the weights. Say which rows are renormalised enough to need a note."""
    return _check_sum(checked_entries(pmf, "the pmf", signed=False), normalize)


def checked_entries(table: Pmf, name: str, signed: bool) -> Floats:
    """Require a finite number for each symbol."""
    values = table.weights
    _refuse(np.isnan(values), lambda at: f"{_entry(table, at, name)} is NaN")
    if not signed:
        _refuse(values < 0, lambda at: f"{_entry(table, at, name)} is negative ({values[at]:g})")
    _refuse(np.isinf(values), lambda at: f"{_entry(table, at, name)} is infinite")
    return values


def _entry(table: Pmf, at: tuple[int, ...], name: str) -> str:
    which = f"symbol {table.symbols[at[-1]]!r}" if table.symbols else f"value {at[-1] + 1}"
    return f"{_row(at[:-1])}{which} of {name}"


def sums_to(weights: Floats) -> str:
    with np.errstate(over="ignore"):
        return f"the pmf sums to {weights.sum():.9g}"


def _check_sum(weights: Floats, normalize: bool) -> NDArray[np.bool_]:
    with np.errstate(over="ignore"):
        total = weights.sum(axis=-1)

    def sums(at: tuple[int, ...]) -> str:
        return _row(at) + sums_to(weights[at])

    least, most = SUM_RANGE
    _refuse(total == 0, lambda at: f"{sums(at)}: all its values are zero")
    _refuse((total < least) | (total > most), lambda at: f"{sums(at)}, outside {SUM_RANGE}")
    if normalize:
        return np.zeros(total.shape, bool)
    counts = np.all(weights == np.floor(weights), axis=-1)
    off = np.where(counts, 0.0, np.minimum(np.abs(total - 1), np.abs(total / 100 - 1)))
    _refuse(
        off > 0.01 + 1e-12,
        lambda at: (
            f"{sums(at)}, not 1 or 100; to rescale it, pass --normalize (normalize=True in Python)"
        ),
    )
    # Below this, the difference is only float32's rounding.
    return off > 1e-6
