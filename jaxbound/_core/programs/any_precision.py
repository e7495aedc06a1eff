"""Call a float64 kernel from a user's program, whether that is in float64 or in float32.

With x64 off, JAX narrows any float64 that it traces, batches, differentiates or lowers, and it does
those later and elsewhere. So the kernel enters such a program as finished StableHLO, which
`jax.export` makes with x64 on. Batching and differentiating it export it again, so transformed.
"""

import functools
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.custom_batching import custom_vmap
from jax.custom_derivatives import SymbolicZero
from jaxtyping import Array

from jaxbound._core.errors import InputError
from jaxbound._core.numerics import precision
from jaxbound._core.numerics.masks import refuse_masked
from jaxbound._core.programs.program import PROGRAMS_PER_KERNEL, Program

_WITH_FLOAT64 = ("cpu", "cuda", "rocm")


class Kernel(NamedTuple):
    """`function(*arguments, *settings)`, for one problem and in float64.

    An argument is an array, or one of jaxbound's named tuples of them.

    Attributes:
        core_axes: How many axes each array has in one problem. Any before those are broadcast.
            With None, nothing is.
        is_bound: Whether the first result is an upper bound, which float32 must round up.
        has_slopes: If not, its results are constants to `grad`.
    """

    function: Callable[..., Any]
    settings: tuple[Hashable, ...] = ()
    core_axes: tuple[int, ...] | None = None
    is_bound: bool = False
    has_slopes: bool = True

    def __call__(self, *given: Any) -> Any:
        """Return the results in JAX's default float. No argument is rounded on its way in."""
        precision.require_float64_device()
        leaves, tree = jax.tree.flatten(given, lambda x: not (x is given or _is_our_tuple(x)))
        arrays = [_carried(each) for each in leaves]
        if not self.has_slopes:
            arrays = [jax.lax.stop_gradient(each) if _is_traced(each) else each for each in arrays]
        call = _Call(self, tree, jax.dtypes.canonicalize_dtype(float).name)
        if _is_traced(arrays):
            # Each problem has its own slopes, so they are taken beneath the broadcasting.
            one = call._replace(kernel=self._replace(core_axes=None))
            return _broadcast(functools.partial(_differentiable, one), self.core_axes, arrays)
        return _run(call, arrays)


class _Call(NamedTuple):
    """A kernel as a program has transformed it.

    Attributes:
        tree: How the arrays make up the arguments.
        dtype: That of the results.
        transforms: From the innermost, (`_mapped` or `_with_slopes`, a flag for each array).
    """

    kernel: Kernel
    tree: Any
    dtype: str
    transforms: tuple[tuple[Callable[..., Any], tuple[bool, ...]], ...] = ()

    def under(self, transform: Callable[..., Any], flags: Sequence[bool]) -> "_Call":
        return self._replace(transforms=(*self.transforms, (transform, tuple(flags))))


def shape_of(value: Any) -> tuple[int, ...]:
    """Return an argument's shape, though it be a list that holds tracers."""
    return jnp.asarray(value).shape if _is_traced(value) else np.shape(value)


def _is_our_tuple(value: Any) -> bool:
    return isinstance(value, tuple) and type(value).__module__.startswith("jaxbound.")


def _is_traced(value: Any) -> bool:
    return any(isinstance(leaf, jax.core.Tracer) for leaf in jax.tree.leaves(value))


def _carried(value: Any) -> Any:
    """Leave a traced number as it is. Any other travels as the 8 bytes of its float64."""
    refuse_masked(value, "an argument")
    if _is_traced(value):
        is_wide = isinstance(value, list | tuple) and jax.enable_x64.value
        traced = jnp.asarray(jax.tree.map(precision.as_float64, value) if is_wide else value)
        if not (is_wide or all(_is_held_by(traced.dtype, x) for x in jax.tree.leaves(value))):
            raise InputError(
                f"a list with traced numbers would be rounded to {traced.dtype}: "
                "make it one array first, with jnp.array, and the result is for that array"
            )
        return traced.astype(int) if traced.dtype == np.uint8 else traced
    return np.array(value, np.float64)[..., None].view(np.uint8)


def _is_held_by(dtype: Any, value: Any) -> bool:
    if isinstance(value, jax.core.Tracer):
        return value.dtype == dtype
    wide = np.asarray(value, np.float64)
    with np.errstate(over="ignore"):
        return np.array_equal(wide.astype(dtype).astype(np.float64), wide, equal_nan=True)


def _widened(array: Array) -> Array:
    if array.dtype == np.uint8:
        return jax.lax.bitcast_convert_type(array, jnp.float64)
    # XLA could otherwise work out a narrow number again at each use, with other roundings.
    is_wide = array.dtype == np.float64
    return array if is_wide else precision.as_float64(jax.lax.optimization_barrier(array))


def _narrowed(wide: Array, dtype: str, upwards: bool) -> Array:
    narrow = wide.astype(dtype)
    if not upwards or narrow.dtype == wide.dtype:
        return narrow
    # XLA may skip a cast to float32 and back, so the digits are cut in the float64's own bits.
    spare = 2 ** (jnp.finfo(wide.dtype).nmant - jnp.finfo(dtype).nmant) - 1
    bits = jax.lax.bitcast_convert_type(wide, jnp.int64)
    raised = jax.lax.bitcast_convert_type((bits + spare) & ~spare, jnp.float64)
    raised = jnp.maximum(raised, float(jnp.finfo(dtype).tiny))
    return jnp.where(wide > 0, raised.astype(dtype), narrow)


def _in_float64(call: _Call, *arrays: Array) -> Any:
    """Widen, compute and narrow. This is traced only with x64 on."""
    function, settings, core_axes, is_bound, _ = call.kernel

    def one(*wide: Array) -> Any:
        return function(*call.tree.unflatten(wide), *settings)

    transformed: Callable[..., Any] = one
    for transform, flags in call.transforms:
        transformed = transform(transformed, flags)
    found, tree = jax.tree.flatten(_broadcast(transformed, core_axes, [*map(_widened, arrays)]))
    narrow = (_narrowed(each, call.dtype, is_bound and not at) for at, each in enumerate(found))
    return jax.tree.unflatten(tree, narrow)


def _mapped(function: Callable[..., Any], batched: Sequence[bool]) -> Callable[..., Any]:
    return jax.vmap(function, [0 if flag else None for flag in batched])


def _with_slopes(function: Callable[..., Any], moving: Sequence[bool]) -> Callable[..., Any]:
    places = tuple(np.flatnonzero(moving).tolist())
    both = jax.jacrev(lambda *given: (function(*given),) * 2, places, has_aux=True)
    return lambda *given: both(*given)[::-1]


def _broadcast(one: Callable[..., Any], core_axes: Sequence[int] | None, arrays: list[Any]) -> Any:
    if core_axes is None:
        return one(*arrays)
    leads = [
        each.shape[: each.ndim - (each.dtype == np.uint8) - axes]
        for each, axes in zip(arrays, core_axes, strict=True)
    ]
    batch = np.broadcast_shapes(*leads)
    for _ in batch:
        one = _mapped(one, [bool(lead) for lead in leads])
    spread = (
        jnp.broadcast_to(each, batch + each.shape[len(lead) :]) if lead else each
        for each, lead in zip(arrays, leads, strict=True)
    )
    return one(*spread)


def _run(call: _Call, arrays: Sequence[Any]) -> Any:
    """Numbers that are at hand go to a program of our own, which is kept between runs."""
    made = _made_for(call.kernel.function)
    forms = tuple(jax.ShapeDtypeStruct(each.shape, each.dtype) for each in arrays)
    if _is_traced(arrays):
        with jax.disable_jit(False):
            found = made(_exported, call, forms)(*arrays)
        # `shard_map` would take an exported call's results for the same on every device. A choice
        # that depends on the arguments, between two equal values, tells it otherwise.
        either = functools.reduce(jnp.logical_or, (jnp.any(each) for each in arrays))
        return jax.tree.map(lambda each: jnp.where(either, each, each), found)
    with jax.enable_x64(True):
        found = made(_kept, call, forms)(*map(np.asarray, arrays))
        # In JAX 0.12 a loaded program's results have types that equal no other's, and so would
        # fail in the caller's own transforms. Copies have ordinary ones.
        return jax.tree.map(lambda each: jnp.asarray(np.asarray(each)), found)


@functools.cache
def _made_for(function: Callable[..., Any]) -> Callable[..., Any]:
    """JAX frees compiled code with its function, so each shape has its own, and few are held."""
    return functools.lru_cache(PROGRAMS_PER_KERNEL)(lambda make, *details: make(*details))


def _kept(call: _Call, *_: Any) -> Callable[..., Any]:
    return Program(_in_float64, call)


def _exported(call: _Call, forms: Sequence[Any]) -> Callable[..., Any]:
    with jax.enable_x64(True):
        jitted = jax.jit(functools.partial(_in_float64, call))
        exported = jax.export.export(jitted, platforms=_WITH_FLOAT64)(*forms)
    batchable = custom_vmap(exported.call)

    @batchable.def_vmap
    def on_a_batch(size: int, batched: Sequence[bool], *arrays: Array) -> tuple[Any, Any]:
        found = _run(call.under(_mapped, batched), arrays)
        return found, jax.tree.map(lambda _: True, found)

    return jax.jit(batchable)


@functools.partial(jax.custom_jvp, nondiff_argnums=(0,))
def _differentiable(call: _Call, *arrays: Array) -> Any:
    return _run(call, arrays)


def _along_the_slopes(call: _Call, arrays: Sequence[Array], steps: Sequence[Any]) -> Any:
    """The slopes are a kernel's results too. What is left is linear, so JAX can transpose it."""
    moving = [not (isinstance(s, SymbolicZero) or s.dtype == jax.dtypes.float0) for s in steps]
    steps = [step for step, moves in zip(steps, moving, strict=True) if moves]
    found, slopes = _differentiable(call.under(_with_slopes, moving), *arrays)

    def change(value: Array, its_slopes: Sequence[Array]) -> Array:
        total = jnp.zeros_like(value)
        for slope, step in zip(its_slopes, steps, strict=True):
            product = slope * jnp.broadcast_to(step.astype(value.dtype), slope.shape)
            total += jnp.sum(product, axis=tuple(range(value.ndim, slope.ndim)))
        return total

    with jax.enable_x64(call.dtype == "float64"):
        return found, jax.tree.map(change, found, slopes)


_differentiable.defjvp(_along_the_slopes, symbolic_zeros=True)
