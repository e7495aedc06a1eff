"""The one reader of a PMF or COUNTS argument: a name, an inline list, a stack's row or a file."""

import collections
import functools
import os
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np

from jaxbound._errors import InputError
from jaxbound._files import json, named, values
from jaxbound._files.layout import Layout, MissingColumnError
from jaxbound._files.stacks import ROW_OF_STACK, Stack, open_stack
from jaxbound._files.text_file import parse_file
from jaxbound._inputs.symbols import Ranked, Unnamed

Source = str | os.PathLike[str]

_MAX_BYTES, _MAX_SAMPLE_BYTES = 2**25, 2**28


def load_pmf(
    source: Source,
    *,
    column: str | int | None = None,
    symbol_column: str | int | None = None,
    decimal: str | None = None,
    header: bool | None = None,
) -> dict[str, float]:
    """Return the value of each symbol, unnormalised: whatever takes them checks their sum.

    Args:
        source: A name (`benford`, `zipf:100:1.2`), a list (`1/2,1/3,1/6`), the path of a table or
            of JSON, `-` for standard input, or a row of a stack (`pmfs.npy[3]`). A name wins over
            a file called the same.
        column: The title, or the number from 1, of a table's column of values.
        symbol_column: The same for its symbols.
        decimal: "." or ",": the decimal mark of a number such as 1,234 that has two readings.
        header: Whether a table has a header, if its first row leaves that in doubt.

    Returns:
        A dict from each symbol to its value. Values without symbols are numbered from 1.

    Raises:
        ValueError: If the source cannot be read, or can be read in two ways.

    Example:
        >>> import jaxbound as jb
        >>> jb.io.load_pmf("3,1")
        {'1': 3.0, '2': 1.0}
    """
    return read_weights(source, Layout.of(column, symbol_column, decimal, header))


def load_samples(
    source: Source,
    *,
    column: str | int | None = None,
    header: bool | None = None,
    known: Collection[Any] | None = None,
) -> collections.Counter[str]:
    """Tally a file of raw observations, one a line.

    Args:
        source: The path of a text file, or `-` for standard input.
        column: The title, or the number from 1, of a table's column of observations.
        header: Whether the first line is a header, if the file leaves that in doubt.
        known: The symbols to expect, or a dict or Series that names them. They tell a first
            observation from a header.

    Returns:
        How often each symbol was seen.

    Raises:
        ValueError: If the file cannot be read, or can be read in two ways.

    Example:
        >>> import jaxbound as jb
        >>> import pathlib, tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     _ = (file := pathlib.Path(folder, "tosses.txt")).write_text("H\\nT\\nT\\n")
        ...     jb.io.load_samples(file, known=["H", "T"])
        Counter({'T': 2, 'H': 1})
    """
    from jaxbound._files.samples import parse_samples

    if os.fspath(source).lower().endswith((".npy", ".json")):
        raise InputError(f"{os.fspath(source)!r}: observations are read from text, one a line")
    layout = Layout.of(column, None, None, header)
    # Numbers that only count or rank the weights are not names.
    keys: Any = () if known is None or isinstance(known, Unnamed | Ranked) else known
    keys = keys.keys() if hasattr(keys, "keys") else [keys] if isinstance(keys, str) else keys
    parse = functools.partial(parse_samples, layout=layout, known=set(map(str, keys)))
    return parse_file(_path(source), parse, _MAX_SAMPLE_BYTES)


def read_weights(source: Source, layout: Layout) -> dict[str, float]:
    if is_text_file(source):
        return parse_file(_path(source), lambda text: _parse(text, source, layout), _MAX_BYTES)
    weights = _not_from_text(os.fspath(source), layout)
    _refuse_columns(f"{os.fspath(source)!r:.60}", layout)
    return weights


def is_name(source: str) -> bool:
    return source.strip().partition(":")[0] in (*named.FAMILIES, "dirichlet")


def is_text_file(source: Source) -> bool:
    name = os.fspath(source)
    if re.search(r"\.npy(\[\d+\])?$", name, re.IGNORECASE):
        return False
    if not isinstance(source, str):
        return True
    return name.strip() == "-" or (os.path.exists(name) and not is_name(name))


def _path(source: Source) -> Path | None:
    return None if isinstance(source, str) and source.strip() == "-" else Path(source)


def _parse(text: str, source: Source, layout: Layout) -> dict[str, float]:
    if os.fspath(source).lower().endswith(".json") or json.looks_like_json(text):
        _refuse_columns("JSON", layout)
        return json.parse_json(text, layout.decimal)
    # Only a table is worth the wait for pandas.
    from jaxbound._files.table import parse_table

    return parse_table(text, layout)


def _refuse_columns(what: str, layout: Layout) -> None:
    if layout.picked:
        raise MissingColumnError(f"{what} is not a table, so has no column {layout.picked[0]!r}")


def _not_from_text(source: str, layout: Layout) -> dict[str, float]:
    row = ROW_OF_STACK.fullmatch(source)
    name = row[1] if row else source
    if stack := open_stack(name):
        return _row_of(stack, name, int(row[2]) if row else None)
    text = source.strip()
    if not text:
        raise InputError("the pmf is empty")
    if is_name(text):
        return named.named_pmf(text)
    fields = [field.strip() for field in text.split(";" if ";" in text else ",")]
    if not any(values.is_numeral(field) or field.lower() == "nan" for field in fields):
        names = ", ".join(family.usage for family in named.FAMILIES.values())
        raise InputError(f"{source!r} is not a file, a list of numbers or a pmf's name ({names})")
    places = [f"value {rank} of the list" for rank in range(1, len(fields) + 1)]
    for field, place in zip(fields, places, strict=True):
        if re.fullmatch(r"0\d+|.*\d\s+\d.*", field):
            remedy = "part the values by commas, and group no digits"
            raise InputError(f"{place} is {field!r}; {remedy}")
    return Unnamed.of(values.parse_values(fields, places, layout.decimal))


def _row_of(stack: Stack, name: str, index: int | None) -> dict[str, float]:
    if stack.rows > 1 if index is None else index >= stack.rows:
        remedy = f"pick one, from {name}[0] to [{stack.rows - 1}]"
        raise InputError(f"{name!r} holds {stack.rows} pmfs; {remedy}")
    return Unnamed.of(stack.read(np.array([index or 0]))[0].tolist())
