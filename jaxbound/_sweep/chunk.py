"""A run of results, as columns and as the bytes that are stored. docs/sweeps.md has the format."""

import io
import json
from collections.abc import Container, Iterable
from typing import Any

import numpy as np
import pandas as pd

from jaxbound._status import Status

Chunk = dict[str, np.ndarray]

# What each column holds until it is filled in, and in a chunk that was stored before it existed.
COLUMNS: dict[str, str | float] = {"pmf": "", "k": 0, "n": np.nan, "delta": np.nan, "method": ""}
COLUMNS |= {"xi": np.nan, "status": str(Status.BAD_INPUT), "lower": np.nan, "asked": ""}
COLUMNS |= {"rho": np.nan, "varpi": np.nan, "num_cells": np.nan, "note": ""}
# Every stored chunk has these, unless it is damaged. Later columns come after them.
FIRST_COLUMNS = tuple(COLUMNS)[:13]


def is_text(name: str) -> bool:
    return isinstance(COLUMNS[name], str)


def blank(rows: int, besides: Container[str] = ()) -> Chunk:
    kinds = {name: object if is_text(name) else None for name in COLUMNS if name not in besides}
    return {name: np.array([COLUMNS[name]], kind).repeat(rows) for name, kind in kinds.items()}


def encode(chunk: Chunk) -> bytes:
    arrays: dict[str, Any] = {name: chunk[name] for name in COLUMNS}
    texts = {}
    for name in filter(is_text, COLUMNS):
        arrays[name], distinct = pd.factorize(chunk[name])
        texts[name] = distinct.tolist()
    file = io.BytesIO()
    np.savez_compressed(file, texts=np.array(json.dumps(texts).encode()), **arrays)
    return file.getvalue()


def decode(data: bytes) -> Chunk:
    with np.load(io.BytesIO(data)) as arrays:
        texts = json.loads(arrays["texts"].item())
        chunk = {name: arrays[name] for name in COLUMNS if name in FIRST_COLUMNS or name in arrays}
    chunk |= {name: np.array(texts[name], object)[chunk[name]] for name in filter(is_text, chunk)}
    return chunk | blank(len(chunk["xi"]), besides=chunk)


def as_frame(chunks: Iterable[Chunk], index: Any = None) -> pd.DataFrame:
    parts = list(chunks)
    # Each column's parts go as it is joined, so the rows are never held twice.
    columns = {name: np.concatenate([part.pop(name) for part in parts]) for name in COLUMNS}
    n = columns["n"]
    if np.all((n == np.floor(n)) & (np.abs(n) < 2**53)):
        columns["n"] = n.astype(np.int64)
    return pd.DataFrame(columns, index=index, copy=False)
