"""What a command sets up before JAX computes."""

import os

_MEMORY_SHARES = ("XLA_CLIENT_MEM_FRACTION", "XLA_PYTHON_CLIENT_MEM_FRACTION")


def take_gpu_memory_as_needed() -> None:
    """JAX would take 75% of it at once. Whoever has named a share means to have that."""
    if not any(map(os.environ.get, _MEMORY_SHARES)):
        os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
