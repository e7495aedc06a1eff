"""The test of two sides that have the same symbols, which `compare` and `compare_tables` share."""

from typing import Any

import numpy as np

from jaxbound import _data
from jaxbound._core.numerics import Floats
from jaxbound._core.numerics.blocks import in_runs, row_sums
from jaxbound._data.pooling import with_rare_pooled
from jaxbound._data.symbols import SymbolValues
from jaxbound._execution.rows import Fields, Progress, counting, shaped
from jaxbound._radius.methods import Options
from jaxbound._testing.count_null import two_samples
from jaxbound._testing.ladder import tested
from jaxbound._testing.results import CompareResult
from jaxbound._testing.size import Size, size_of
from jaxbound._testing.verdicts import Settings

TITLES = "the first counts", "the second counts"


def compared(
    one: SymbolValues,
    other: SymbolValues,
    delta: Floats,
    settings: Settings,
    matched: str = "name",
    progress: Progress | None = None,
    size: Size | None = None,
) -> CompareResult:
    """Test two sides that have the same symbols. Any `size` of the change is taken as it is."""
    columns = {other.title: np.empty(other.values.shape[:-1]), "delta": delta}
    shape, a, (_, risks) = _data.broadcast_rows(one.values, columns, one.title)
    b = np.broadcast_to(other.values, (*shape, other.k)).reshape(a.shape)
    symbols = measured = tuple(map(str, one.symbols or ()))
    if size is None:
        is_open = one.is_tally or other.is_tally
        size = size_of([a, b], risks, is_open=is_open, asked=settings.asked)
    if settings.pool_rare:
        n_a, n_b = row_sums(a), row_sums(b)
        expected = (a + b) * (np.minimum(n_a, n_b) / np.maximum(n_a + n_b, 1))[:, None]
        symbols, (a, b) = with_rare_pooled(symbols, expected, settings.pool_rare, a, b)
    options = Options(settings.tolerance, settings.effort, advance=counting(progress, len(a)))

    def of_run(run: slice) -> Fields:
        first, second = a[run].astype(np.int64), b[run].astype(np.int64)
        n_a, n_b = row_sums(first), row_sums(second)
        # Every statistic is the same from either side, and the smaller sample has narrower windows.
        smaller = np.where((n_a <= n_b)[:, None], first, second)
        rows = smaller, a[run] + b[run], np.arange(len(smaller)), risks[run]
        fields, _ = tested(*rows, two_samples, settings.statistic, options, samples=2)
        return fields | {"a": first, "b": second, "n_a": n_a, "n_b": n_b}

    fields = settings.with_change(in_runs(of_run, len(a)), size)
    given = settings.given(delta, matched=matched)
    named: dict[str, Any] = {"symbols": symbols, "_measured": measured, "_size": size}
    return CompareResult(given=given, **named, **shaped(fields, shape))
