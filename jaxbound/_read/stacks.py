"""Many pmfs under one name: a `.npy` file, or a seeded Dirichlet family. Rows load on demand."""

import functools
import os
import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from jaxbound._core.errors import InputError
from jaxbound._core.limits import MAX_ROWS
from jaxbound._core.numerics import Counts, Floats
from jaxbound._data import as_floats, checked_k, checked_whole
from jaxbound._read.numbers import parse_number

ROW_OF_STACK = re.compile(r"(.+)\[(\d{1,18})\]")
_DIRICHLET = "dirichlet:K:COUNT[:ALPHA[:SEED]]"
_ALPHA_RANGE = (0.01, 1e12)
# Part of the family's definition: each run of this many weights has its own generator.
_WEIGHTS_PER_SEED = 4096


class Stack(NamedTuple):
    """Unchecked weights, a pmf to a row.

    Attributes:
        read: Return the rows at these indices.
    """

    rows: int
    width: int
    read: Callable[[Counts], Floats]


def open_stack(source: str) -> Stack | None:
    """Open the stack that `source` names, if it names one."""
    if ROW_OF_STACK.fullmatch(source):
        return None
    if source.strip().partition(":")[0] == "dirichlet":
        return _dirichlet(source.strip())
    return _npy(source) if source.lower().endswith(".npy") else None


def _dirichlet(text: str) -> Stack:
    fields = [parse_number(field, "an argument of dirichlet") for field in text.split(":")[1:]]
    if len(fields) not in range(2, 5):
        raise InputError(f"{text!r} must have the form {_DIRICHLET}")
    k, count, alpha, seed = fields + [1.0, 0.0][len(fields) - 2 :]
    width, rows = int(checked_k(k)), int(checked_whole(count, "dirichlet's count", MAX_ROWS))
    if not _ALPHA_RANGE[0] <= alpha <= _ALPHA_RANGE[1]:
        raise InputError(f"dirichlet's alpha must be from 0.01 to 1e12, not {alpha:g}")
    if not (seed.is_integer() and 0 <= seed < 2**32):
        raise InputError(f"dirichlet's seed must be a whole number below 2^32, not {seed:g}")
    return Stack(rows, width, functools.partial(_draw, np.full(width, alpha), int(seed)))


def _draw(alphas: Floats, seed: int, indices: Counts) -> Floats:
    per_seed = max(_WEIGHTS_PER_SEED // alphas.size, 1)
    runs, places = np.divmod(indices, per_seed)
    distinct, which = np.unique(runs, return_inverse=True)
    # Unlike Generator's, RandomState's streams are the same in every version of NumPy.
    state, drawn = np.random.RandomState(0), []
    for run in distinct:
        # Seeding takes a tenth of the time of making another.
        state.seed([seed, run])
        drawn.append(state.dirichlet(alphas, per_seed))
    return np.array(drawn)[which, places]


def _npy(path: str) -> Stack:
    array, stamp = _mapped(path)
    if array.dtype.kind not in "fiu" or array.ndim not in (1, 2) or array.size == 0:
        raise InputError(
            f"{path!r} must hold real numbers in the shape (pmfs, symbols), not "
            f"{array.dtype.name} in the shape {array.shape}"
        )

    def read(indices: Counts) -> Floats:
        # A map that stayed open would keep every page that it had touched in memory.
        array, its_stamp = _mapped(path)
        if its_stamp != stamp:
            raise InputError(f"{path!r} has changed since it was opened")
        return as_floats(np.atleast_2d(array)[indices], repr(path))

    return Stack(len(np.atleast_2d(array)), int(checked_k(array.shape[-1])), read)


def _mapped(path: str) -> tuple[np.ndarray, int]:
    try:
        return np.lib.format.open_memmap(path, mode="r"), os.stat(path).st_mtime_ns
    except OSError as error:
        raise InputError(f"{path!r}: {error.strerror}") from None
    except ValueError as error:
        raise InputError(f"{path!r} is not a whole .npy file of numbers: {error}") from None
