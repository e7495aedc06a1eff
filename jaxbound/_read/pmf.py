"""A PMF or COUNTS argument: a name, an inline list, a stack's row or a file."""

import os
import re
from collections.abc import Collection
from typing import Any

import numpy as np

from jaxbound._core.errors import ColumnError, InputError
from jaxbound._data.names import name_of
from jaxbound._data.symbols import Ranked, Unnamed, refuse_repeats
from jaxbound._read import json, named, observations
from jaxbound._read import source as sources
from jaxbound._read.counts import counts_of, weights_of
from jaxbound._read.layout import Layout, Reading, Wanted
from jaxbound._read.numerals import is_numeral, parse_values
from jaxbound._read.reader import read_table
from jaxbound._read.source import SHEET, Source
from jaxbound._read.stacks import ROW_OF_STACK, Stack, open_stack


def read(source: Source, layout: Layout, known: Collection[str] | None = None) -> Reading:
    """With the symbols that are `known`, even none, a file holds raw observations."""
    name = os.fspath(source)
    if known is not None:
        return observations.read_tally(source, layout, known)
    if not is_text_file(source):
        weights = _not_from_text(name, layout)
        _refuse_columns(f"{name!r:.60}", layout)
        return Reading(weights)
    with sources.named(source):
        table = read_table(source, Wanted.values(layout)._replace(takes_uniq=True))
        if table.form != json.FORM or table.titles:
            return counts_of(table, layout)
        _refuse_columns(json.FORM, layout)
        # A key is no slip, so it is a symbol unless a flag says otherwise.
        layout = layout._replace(missing=layout.missing or "keep", totals=layout.totals or "keep")
        value, symbol = (1, 0) if table.width == 2 else (0, None)
        return Reading(weights_of(table, value, symbol, layout), json.FORM)


def names_of(known: Any) -> set[str]:
    """Numbers that only count or rank the weights are not names."""
    keys: Any = () if known is None or isinstance(known, Unnamed | Ranked) else known
    keys = keys.keys() if hasattr(keys, "keys") else [keys] if isinstance(keys, str) else keys
    return set(map(name_of, keys))


def is_name(source: str) -> bool:
    return source.strip().partition(":")[0] in (*named.FAMILIES, "dirichlet")


def is_text_file(source: Source) -> bool:
    name = os.fspath(source)
    if re.search(r"\.npy(\[\d+\])?$", name, re.IGNORECASE):
        return False
    if not isinstance(source, str):
        return True
    return sources.is_standard_input(name) or (
        os.path.exists(SHEET.sub(r"\1", name)) and not is_name(name)
    )


def _refuse_columns(what: str, layout: Layout) -> None:
    if layout.picked:
        raise ColumnError(f"{what} is not a table, so pick no column {layout.picked[0]!r}")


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
    symbols = None
    if all("=" in field for field in fields):
        symbols, _, texts = zip(*(field.rpartition("=") for field in fields), strict=True)
        symbols, fields = tuple(map(str.strip, symbols)), [*map(str.strip, texts)]
        refuse_repeats(symbols, "the list")
    if any("=" in field for field in fields) or "" in (symbols or ()):
        raise InputError(f"{source!r:.60} is not a file; in a list, name every value or none")
    if not any(is_numeral(field) or field.lower() == "nan" for field in fields):
        names = ", ".join(family.usage for family in named.FAMILIES.values())
        raise InputError(f"{source!r} is not a file, a list of numbers or a pmf's name ({names})")
    placed = {f"value {rank} of the list": field for rank, field in enumerate(fields, start=1)}
    for place, field in placed.items():
        if re.fullmatch(r"0\d+|.*\d\s+\d.*", field):
            raise InputError(f"{place} is {field!r}; use commas, and group no digits")
    weights = parse_values(placed, layout.decimal)
    return dict(zip(symbols, weights, strict=True)) if symbols else Unnamed.of(weights)


def _row_of(stack: Stack, name: str, index: int | None) -> dict[str, float]:
    if stack.rows > 1 if index is None else index >= stack.rows:
        remedy = f"pick one, from {name}[0] to [{stack.rows - 1}]"
        raise InputError(f"{name!r} holds {stack.rows} pmfs; {remedy}")
    return Unnamed.of(stack.read(np.array([index or 0]))[0].tolist())
