"""A run of results, as columns and as the bytes that are stored. docs/sweeps.md has the format."""

import io
import json
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Chunk = dict[str, NDArray[Any]]

COLUMNS = (
    *("pmf", "k", "n", "delta", "method", "xi", "status"),
    *("lower", "asked", "rho", "varpi", "num_cells", "note"),
)
TEXTS = ("pmf", "method", "status", "asked", "note")
BAD_INPUT = "bad_input"


def encode(chunk: Chunk) -> bytes:
    arrays: dict[str, Any] = {name: chunk[name] for name in COLUMNS}
    texts = {}
    for name in TEXTS:
        arrays[name], distinct = pd.factorize(chunk[name])
        texts[name] = distinct.tolist()
    file = io.BytesIO()
    np.savez_compressed(file, texts=np.array(json.dumps(texts).encode()), **arrays)
    return file.getvalue()


def decode(data: bytes) -> Chunk:
    with np.load(io.BytesIO(data)) as arrays:
        texts = json.loads(arrays["texts"].item())
        chunk = {name: arrays[name] for name in COLUMNS}
    return chunk | {name: np.array(texts[name], object)[chunk[name]] for name in TEXTS}


def as_frame(chunks: Iterable[Chunk], index: Any = None) -> pd.DataFrame:
    parts = list(chunks)
    # Each column's parts go as it is joined, so the rows are never held twice.
    columns = {name: np.concatenate([part.pop(name) for part in parts]) for name in COLUMNS}
    n = columns["n"]
    if np.all((n == np.floor(n)) & (np.abs(n) < 2**53)):
        columns["n"] = n.astype(np.int64)
    return pd.DataFrame(columns, index=index, copy=False)
