"""Tell a name from an inline list from a file, and read it."""

import os
from pathlib import Path

import numpy as np

from jaxbound._errors import InputError
from jaxbound.io._named import FAMILIES, named_pmf
from jaxbound.io._numbers import is_number, parse_number
from jaxbound.io._stacks import ROW_OF_STACK, Stack, open_stack
from jaxbound.io._table import parse_table
from jaxbound.io._text_file import parse_file

_MAX_BYTES = 2**25


def load_pmf(source: str | os.PathLike[str]) -> dict[str, float]:
    """Return the weight of each symbol, as written: `jaxbound.tune` checks and normalises them.

    `source` is a name (`benford`, `zipf:100:1.2`), a list (`1/2,1/3,1/6`), the path of a
    `symbol,count` file, `-` for standard input, or a row of a stack (`pmfs.npy[3]`,
    `dirichlet:10:1000[3]`). A name wins over a file called the same.

    >>> load_pmf("3,1")
    {'1': 3.0, '2': 1.0}
    """
    row = ROW_OF_STACK.fullmatch(os.fspath(source))
    name = row[1] if row else os.fspath(source)
    if stack := open_stack(name):
        return _row_of(stack, name, int(row[2]) if row else None)
    if not isinstance(source, str):
        return _read(Path(source))
    text = source.strip()
    if not text:
        raise InputError("the pmf is empty")
    if is_name(text):
        return named_pmf(text)
    if text == "-":
        return _read(None)
    if os.path.exists(source):
        return _read(Path(source))
    fields = text.split(",")
    if any(map(is_number, fields)):
        return {
            str(rank): parse_number(field, f"value {rank} of the pmf")
            for rank, field in enumerate(fields, start=1)
        }
    names = ", ".join(family.usage for family in FAMILIES.values())
    raise InputError(f"{source!r} is not a file, a list of numbers or a pmf's name ({names})")


def is_name(source: str) -> bool:
    return source.strip().partition(":")[0] in (*FAMILIES, "dirichlet")


def _row_of(stack: Stack, name: str, index: int | None) -> dict[str, float]:
    if stack.rows > 1 if index is None else index >= stack.rows:
        raise InputError(
            f"{name!r} holds {stack.rows} pmfs; pick one, from {name}[0] to [{stack.rows - 1}]"
        )
    (weights,) = stack.read(np.array([index or 0])).tolist()
    return {str(rank): weight for rank, weight in enumerate(weights, start=1)}


def _read(path: Path | None) -> dict[str, float]:
    return parse_file(path, parse_table, _MAX_BYTES)
