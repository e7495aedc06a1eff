"""Run a kernel for one problem over many rows, in chunks of a few compiled shapes."""

import functools
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any, NamedTuple

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec
from numpy.typing import NDArray

from jaxbound._numerics.arrays import Counts
from jaxbound._numerics.precision import Device, real_float64
from jaxbound._tuning.descent import FixedParameters
from jaxbound._tuning.problem import Problem

# The most symbols in one chunk, over all its rows. It keeps memory flat as rows grow.
_CHUNK_SYMBOLS = 2048
_BY_ROW = PartitionSpec("rows")


def _compiler_options() -> dict[str, Any]:
    """Return faster CPU settings. XLA refuses a flag that it has dropped, so they are dated."""
    options: dict[str, Any] = {}
    if jax.__version_info__ <= (0, 11, 2):
        # YNNPACK's kernels take twice as long over these short axes.
        options |= {"xla_cpu_experimental_ynn_fusion_type": "", "xla_cpu_prefer_vector_width": 512}
    if jax.__version_info__ < (0, 11):
        # The older emitters compile these many small kernels in half the time.
        options["xla_cpu_use_fusion_emitters"] = False
    return options


class Rows(NamedTuple):
    """Checked problems, one to a row."""

    w: NDArray[np.float64]
    n: NDArray[np.float64]
    delta: NDArray[np.float64]
    fixed: FixedParameters

    @property
    def k(self) -> NDArray[np.int64]:
        """Each row's number of live symbols."""
        return (self.w > 0).sum(axis=1)


@functools.partial(jax.jit, static_argnums=(0, 1, 2), compiler_options=_compiler_options())
def _compiled(
    kernel: Callable[..., Any], settings: tuple[Hashable, ...], mesh: Mesh | None, rows: Any
) -> Any:
    def one(row: Any) -> Any:
        return kernel(row, *settings)

    def many(rows: Any) -> Any:
        if _count(rows) > 1:
            return jax.vmap(one)(rows)
        # Batching would only add a third to the time that tracing takes.
        return jax.tree.map(lambda leaf: leaf[None], one(take(rows, 0)))

    if mesh is None:
        return many(rows)
    sharded = jax.shard_map(many, mesh=mesh, in_specs=_BY_ROW, out_specs=_BY_ROW, check_vma=False)
    return sharded(rows)


def _count(rows: Any) -> int:
    return len(jax.tree.leaves(rows)[0])


def take(rows: Any, index: Any) -> Any:
    """Index every leaf of a pytree of rows."""
    return jax.tree.map(lambda column: column[index], rows)


def map_rows(
    kernel: Callable[..., Any],
    settings: tuple[Hashable, ...],
    rows: Any,
    size: int,
    devices: Sequence[Device] = (),
    advance: Callable[[int], None] = lambda count: None,
) -> Any:
    """Return `kernel(row, *settings)` for each row of a pytree, as a pytree of NumPy arrays.

    Each of `devices`, or else the default one, takes `size` rows at a time. The last rows are
    padded, so there is one compiled shape. `advance` hears how many rows each call has finished.
    """
    mesh = Mesh(np.array(devices), ("rows",)) if devices else None
    count, stride = _count(rows), size * max(len(devices), 1)
    results = []
    for begin in range(0, count, stride):
        batch = take(rows, np.minimum(np.arange(begin, begin + stride), count - 1))
        if mesh is not None:
            batch = jax.device_put(batch, NamedSharding(mesh, _BY_ROW))
        results.append(jax.tree.map(np.asarray, _compiled(kernel, settings, mesh, batch)))
        advance(min(stride, count - begin))
    return jax.tree.map(lambda *parts: np.concatenate(parts)[:count], *results)


def on_problem(row: Rows, kernel: Callable[..., Any], *settings: Hashable) -> Any:
    return kernel(Problem.of(row.w, row.n, row.delta), row.fixed, *settings)


def groups(count: int, *keys: Any) -> Iterator[tuple[tuple[int, ...], Counts]]:
    """Yield each combination of whole keys that occurs, with the rows that have it."""
    columns = np.array([np.broadcast_to(key, count) for key in keys], np.int64).reshape(-1, count)
    left = np.arange(count)
    while left.size:
        same = np.all(columns[:, left] == columns[:, left[:1]], axis=0)
        yield tuple(columns[:, left[0]].tolist()), left[same]
        left = left[~same]


def run(
    kernel: Callable[..., Any],
    keys: tuple[Any, ...],
    rows: Rows,
    advance: Callable[[int], None],
    *shared: Hashable,
) -> Any:
    """Return `kernel(problem, fixed, *keys, *shared)` for every row, on one device.

    Each key is a whole number that the kernel is compiled for, or one for each row.
    """
    most = max(_CHUNK_SYMBOLS // rows.w.shape[1], 1)
    results, places = [], []
    with real_float64():
        for key, members in groups(len(rows.n), *keys):
            size = min(1 << (len(members) - 1).bit_length(), most)
            settings, group = (kernel, *key, *shared), take(rows, members)
            results.append(map_rows(on_problem, settings, group, size, advance=advance))
            places.append(members)
    if len(results) == 1:
        return results[0]
    order = np.argsort(np.concatenate(places))
    return jax.tree.map(lambda *parts: _join(parts)[order], *results)


def _join(parts: tuple[NDArray[Any], ...]) -> NDArray[Any]:
    """Concatenate rows whose numbers of cells or steps differ, filling the rest with NaN."""
    shape = np.max([part.shape for part in parts], axis=0)

    def widened(part: NDArray[Any]) -> NDArray[Any]:
        missing = [(0, 0)] + [(0, gap) for gap in (shape - part.shape)[1:]]
        return np.pad(part, missing, constant_values=np.nan) if np.any(missing) else part

    return np.concatenate([widened(part) for part in parts])
