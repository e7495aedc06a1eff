"""A forked process inherits JAX without its threads, and would wait on them for ever."""

import ctypes
import os
from pathlib import Path

# Every public way to ask whether JAX has started would start it.
from jax._src import xla_bridge

# Linux's PF_FORKNOEXEC, among the flags of /proc/self/stat.
_FORKED = 0x40

_is_inherited = False


def require_own_jax() -> None:
    if _is_inherited:
        raise RuntimeError(
            "this process was forked after its parent had started JAX, which cannot run here: "
            "start workers with multiprocessing.get_context('spawn') or 'forkserver' "
            "(mp_context= of ProcessPoolExecutor, multiprocessing_context= of DataLoader)"
        )


def _after_a_fork() -> None:
    global _is_inherited
    _is_inherited = _is_inherited or bool(xla_bridge._backends)
    # To free a client, as JAX does at exit, is to join threads that are gone, and to crash.
    for client in xla_bridge._backends.values():
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(client))


def _has_lost_its_threads() -> bool:
    """Tell of a fork that came before this module was imported. Only Linux keeps the evidence."""
    try:
        flags = int(Path("/proc/self/stat").read_bytes().rpartition(b")")[2].split()[6])
        names = (file.read_bytes() for file in Path("/proc/self/task").glob("*/comm"))
        return bool(flags & _FORKED) and not any(b"XLA" in name for name in names)
    except OSError:
        return False


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_a_fork)
    if "cpu" in xla_bridge._backends and _has_lost_its_threads():
        _after_a_fork()
