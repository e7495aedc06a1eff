"""The one way that a kernel for one problem is run: for a row, a batch or a sweep's chunk."""

import functools
from collections.abc import Callable, Hashable, Iterable
from operator import itemgetter
from typing import Any

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from jaxbound._core.descent import Stepped
from jaxbound._core.numerics.forks import require_own_jax
from jaxbound._core.programs.program import PROGRAMS_PER_KERNEL, SPEED, START, SWEEP, Program
from jaxbound._execution import legs
from jaxbound._execution.hardware import WIDEST_QUICK_ROW, DeviceGroup, RowSize
from jaxbound._execution.rows import Advance
from jaxbound._execution.waiting import in_threads, interruptibly

_BY_ROW = PartitionSpec("rows")
# A descent that is compiled to start soon is weighed as this many, so that a long one is optimised.
_UNOPTIMISED_COST = 32


def run(
    kernel: Callable[..., Any],
    settings: tuple[Hashable, ...],
    rows: Any,
    group: DeviceGroup,
    size: RowSize,
    kept: tuple[str, ...] | None = None,
    x64: bool = True,
    advance: Advance = lambda count: None,
    threads: int = 1,
) -> Any:
    """Return `kernel(row, *settings)` for each row of a pytree, as a pytree of NumPy arrays.

    Each device takes a batch at a time. The last is padded, so there is one compiled shape.

    Args:
        kept: The only keys of the kernel's result to return. XLA drops the work behind the rest.
        threads: How many batches to keep in flight. Outside a sweep, an accelerator has two.
    """
    require_own_jax()
    leaves, devices = jax.tree.leaves(rows), group.devices
    count = len(leaves[0])
    each = group.batch_rows(count, size)
    stride = each * len(devices)
    mesh = Mesh(np.array(devices), ("rows",)) if len(devices) > 1 else None
    steps = kernel.steps(*settings) if isinstance(kernel, Stepped) else 0
    aim = SPEED if kept is None else SWEEP
    if group.is_one_off and size.symbols <= WIDEST_QUICK_ROW:
        aim, steps = START, steps * _UNOPTIMISED_COST
    is_long = legs.is_long(steps, each * size.step, devices[0].platform)
    shapes = stride, *(leaf.shape[1:] for leaf in leaves)
    key = (settings, kept, devices, mesh, aim, is_long, shapes)
    program = group.programs.setdefault((kernel, key), _recent_programs(kernel)(*key))

    def solve(begin: int) -> Any:
        places = np.minimum(np.arange(begin, begin + stride), count - 1)
        batch = jax.tree.map(itemgetter(places), rows)
        with jax.enable_x64(x64), jax.default_device(devices[0]):
            if mesh is not None:
                batch = jax.device_put(batch, NamedSharding(mesh, _BY_ROW))
            return jax.tree.map(np.asarray, program(batch))

    begins, results = range(0, count, stride), []
    if group.adaptive and devices[0].platform != "cpu":
        threads = max(threads, 2)
    found: Iterable[Any] = (interruptibly(program, functools.partial(solve, at)) for at in begins)
    if threads > 1 and len(begins) > 1:
        found = in_threads(solve, begins, threads)
    for begin, result in zip(begins, found, strict=True):
        results.append(result)
        advance(min(stride, count - begin))
    return jax.tree.map(lambda *parts: np.concatenate(parts)[:count], *results)


@functools.cache
def _recent_programs(kernel: Callable[..., Any]) -> Callable[..., Any]:
    return functools.lru_cache(PROGRAMS_PER_KERNEL)(functools.partial(_program, kernel))


def _program(
    kernel: Any,
    settings: Any,
    kept: Any,
    devices: Any,
    mesh: Mesh | None,
    aim: str,
    is_long: bool,
    shapes: Hashable,
) -> Any:
    """JAX frees compiled code with its function, so each of the `shapes` has its own."""

    def compiled(part: Any, by_row: int, kept: Any, aim: str = aim, **options: Any) -> Program:
        given = part, kernel, settings, by_row, kept, mesh
        return Program(_on_rows, *given, devices=devices, aim=aim, **options)

    if not is_long:
        return compiled(_whole, 1, kept)
    # The loop is a small part of the code and most of the work, so it is always optimised.
    go_on = compiled(legs.leg, 2, None, aim=SPEED if aim == START else aim, donated=(1,))
    set_out, arrive = compiled(legs.begin, 1, None), compiled(legs.end, 2, kept)
    return legs.in_legs(kernel.steps(*settings), set_out, go_on, arrive)


def _whole(kernel: Callable[..., Any], settings: tuple[Any, ...], row: Any) -> Any:
    return kernel(row, *settings)


def _on_rows(
    part: Any, kernel: Any, settings: Any, by_row: int, kept: Any, mesh: Mesh | None, *given: Any
) -> Any:
    """Run a part of a kernel on `by_row` arguments that differ by row, then any that do not."""

    def one(*given: Any) -> Any:
        found = part(kernel, settings, *given)
        return found if kept is None else {name: found[name] for name in kept}

    def many(*given: Any) -> Any:
        rows, rest = given[:by_row], given[by_row:]
        if len(jax.tree.leaves(rows)[0]) > 1:
            return jax.vmap(lambda row: one(*row, *rest))(rows)
        # Batching would only add a third to the time that tracing takes.
        return jax.tree.map(lambda leaf: leaf[None], one(*jax.tree.map(itemgetter(0), rows), *rest))

    if mesh is None:
        return many(*given)
    specs = (_BY_ROW,) * by_row + (PartitionSpec(),) * (len(given) - by_row)
    return jax.shard_map(many, mesh=mesh, in_specs=specs, out_specs=_BY_ROW, check_vma=False)(
        *given
    )
