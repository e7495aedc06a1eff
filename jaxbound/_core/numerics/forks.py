"""A forked process inherits JAX without its threads, and would wait on them for ever.

JAX has no public way to ask whether it has started, so this knows only of jaxbound's own use of it.
In any other case, JAX itself warns of the fork.
"""

import functools
import os


@functools.cache
def note_use_of_jax() -> int:
    """Return the process in which jaxbound first used JAX. A forked child inherits the answer."""
    return os.getpid()


def require_own_jax() -> None:
    if note_use_of_jax() != os.getpid():
        raise RuntimeError(
            "this process was forked after its parent had started JAX, which cannot run here: "
            "start workers with multiprocessing.get_context('spawn') or 'forkserver' "
            "(mp_context= of ProcessPoolExecutor, multiprocessing_context= of DataLoader)"
        )
