"""A function that is traced and compiled once for each user, and not once for each process."""

import contextlib
import functools
import hashlib
import importlib.metadata
import inspect
import os
import pickle
import platform
import secrets
import sys
import threading
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Any

import jax
import jaxlib
import numpy as np
from jax.experimental import serialize_executable

import jaxbound
from jaxbound._core.numerics.precision import Device, default_device
from jaxbound._core.programs import cache
from jaxbound._core.progress import stop_if_given_up

# A compiled program holds tens of MiB, and about a hundred of the process's memory maps.
PROGRAMS_PER_KERNEL = 12
# What a compiled program is best at: starting soon, running, or sharing the cores with others.
# A plain one has XLA's own settings.
START, SPEED, SWEEP, PLAIN = "start", "speed", "sweep", "plain"


class Program:
    """`function(*settings, *arrays)`, compiled for the arrays' shapes. Never call it on tracers.

    The function and its settings must say all that it does, as they are its name in the cache.
    One that has a user's function among them, such as an optimiser, is not kept between runs.
    """

    def __init__(
        self,
        function: Callable[..., Any],
        *settings: Any,
        aim: str = SPEED,
        donated: tuple[int, ...] = (),
        devices: tuple[Device, ...] | None = None,
    ) -> None:
        self._function, self._settings = function, settings
        self._aim, self._donated, self._devices = aim, donated, devices
        self._compiled: dict[Hashable, Any] = {}
        self._lock = threading.Lock()

    def __call__(self, *arrays: Any) -> Any:
        leaves, tree = jax.tree.flatten(arrays)
        devices = self._devices or (default_device(),)
        # A loaded program's results have types that equal no other's, so only these parts count.
        types = ((each.shape, each.dtype.name, each.weak_type) for each in map(jax.typeof, leaves))
        form = devices, tree, jax.enable_x64.value, *types
        # A user who steps through a loop of their own still needs this as one program.
        with jax.disable_jit(False):
            with self._lock:
                if form not in self._compiled:
                    self._compiled[form] = self._load_or_compile(arrays, devices, form)
            return self._compiled[form](*arrays)

    def _load_or_compile(self, arrays: Any, devices: tuple[Device, ...], form: Hashable) -> Any:
        options = compiler_options(self._aim, devices[0].platform)
        name = _name_of((self._function, self._settings))
        is_kept = name is not None and jax.config.values["jax_enable_compilation_cache"]
        folder = cache.private_folder() if is_kept and _is_as_imported() else None
        if folder is None:
            return self._compile(arrays, options, "kernel")
        hardware = devices[0].device_kind, devices[0].client.platform_version
        key = repr((name, self._donated, options, form, hardware, _surroundings()))
        if data := cache.read(folder, key):
            code, given, returned = pickle.loads(data)
            with contextlib.suppress(jax.errors.JaxRuntimeError):
                return serialize_executable.deserialize_and_load(
                    code, given, returned, backend=devices[0].client, execution_devices=devices
                )
        # XLA cannot serialise code that it has run, or has read from JAX's own cache, and says so
        # only when that is loaded and run. Under a new name it is certain to compile afresh.
        compiled = self._compile(arrays, options, f"kernel_{secrets.token_hex(8)}")
        # Not every device's programs can be serialised.
        with contextlib.suppress(jax.errors.JaxRuntimeError, NotImplementedError, ValueError):
            cache.write(folder, key, pickle.dumps(serialize_executable.serialize(compiled)))
        return compiled

    def _compile(self, arrays: Any, options: dict[str, Any], name: str) -> Any:
        def kernel(*arrays: Any) -> Any:
            return self._function(*self._settings, *arrays)

        kernel.__name__ = name
        traced = jax.jit(kernel, donate_argnums=self._donated).trace(*arrays)
        stop_if_given_up()
        lowered = traced.lower()
        stop_if_given_up()
        return lowered.compile(options)


def compiler_options(aim: str, device_platform: str) -> dict[str, Any]:
    """Return faster CPU settings. XLA refuses a flag that it has dropped, so they are dated."""
    options: dict[str, Any] = {}
    if device_platform != "cpu" or aim == PLAIN:
        return options
    if aim == START and jax.__version_info__ < (0, 13):
        options["xla_backend_optimization_level"] = 0
        options["xla_llvm_disable_expensive_passes"] = True
        options["xla_cpu_parallel_codegen_split_count"] = 1
    if jax.__version_info__ <= (0, 11, 2):
        # YNNPACK's kernels take twice as long over these short axes.
        options["xla_cpu_experimental_ynn_fusion_type"] = ""
        if aim == SWEEP:
            # Its own threads fill the cores, and handing out short FFTs would double their cost.
            options["xla_cpu_multi_thread_eigen"] = False
            options["xla_disable_hlo_passes"] = "cpu-parallel-task-assigner"
    if jax.__version_info__ < (0, 11):
        # The older emitters compile these many small kernels in half the time.
        options["xla_cpu_use_fusion_emitters"] = False
        # In 0.11.2 this makes `arctan` return wrong values.
        options["xla_cpu_prefer_vector_width"] = 512
    return options


def _name_of(parts: Any) -> str | None:
    """Spell out functions and plain values, or return None if a name does not tell all of one."""
    leaves, tree = jax.tree.flatten(parts)
    names = [str(tree)]
    for leaf in leaves:
        name = f"{leaf.__module__}.{leaf.__qualname__}" if inspect.isfunction(leaf) else repr(leaf)
        if callable(leaf) and (not name.startswith("jaxbound.") or "<" in name):
            return None
        names.append(name)
    return " ".join(names)


def _sources() -> list[Path]:
    files = Path(jaxbound.__file__).parent.rglob("*.*")
    return [path for path in files if path.suffix in (".py", ".csv")]


def _is_as_imported() -> bool:
    """After an upgrade under a live process, its old code must not be kept as the new source's."""
    changes = [max(found.st_mtime, found.st_ctime) for found in map(Path.stat, _sources())]
    return bool(changes) and max(changes) < jaxbound._IMPORTED_AT


@functools.cache
def _surroundings() -> str:
    """Digest all else that compiled code depends on: this source, the libraries, and the host."""
    digest = hashlib.sha256(b"".join(map(Path.read_bytes, sorted(_sources()))))
    versions = [library.__version__ for library in (jax, jaxlib, np)]
    versions.append(importlib.metadata.version("optax"))
    flags = os.environ.get("XLA_FLAGS", "")
    return repr((digest.hexdigest(), versions, sys.version, flags, _host()))


def _host() -> tuple[Any, ...]:
    """Tell this processor from others, since XLA would run code that was compiled for another.

    Hosts that share a home folder differ in name. A virtual host may keep its name on other
    hardware, so the vector instructions that NumPy has found count too.
    """
    instructions = np.show_config(mode="dicts").get("SIMD Extensions")
    return platform.node(), platform.machine(), instructions
