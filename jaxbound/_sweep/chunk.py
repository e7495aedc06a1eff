"""A run of results, as columns and as the bytes that are stored.

docs/guides/sweeps.md has the format.
"""

import io
import json
import re
import zipfile
from collections.abc import Container, Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from jaxbound._core.numerics import Counts, Texts
from jaxbound._core.status import Status

Chunk = dict[str, np.ndarray]

# What each column holds until it is filled in, and in a chunk that was stored before it existed.
COLUMNS: dict[str, str | float] = {
    "pmf": "",
    "k": 0,
    "n": np.nan,
    "delta": np.nan,
    "method": "",
    "xi": np.nan,
    "status": str(Status.BAD_INPUT),
    "lower": np.nan,
    "asked": "",
    "rho": np.nan,
    "varpi": np.nan,
    "num_cells": np.nan,
    "note": "",
    "statistic": "kl",
}
# Every stored chunk has these, unless it is damaged. Later columns come after them.
_FIRST_COLUMNS = tuple(COLUMNS)[:13]
_SURROGATE = re.compile(r"[\ud800-\udfff]")


def is_text(name: str) -> bool:
    return isinstance(COLUMNS[name], str)


def blank(rows: int, besides: Container[str] = ()) -> Chunk:
    kinds = {name: object if is_text(name) else None for name in COLUMNS if name not in besides}
    return {name: np.array([COLUMNS[name]], kind).repeat(rows) for name, kind in kinds.items()}


class Span(NamedTuple):
    """The rows from `start` up to, but not including, `stop`."""

    start: int
    stop: int


class Packed(NamedTuple):
    """A chunk as it is stored, so that work on a text is done once however many rows have it.

    Attributes:
        arrays: The columns. One of text holds indices into its list in `texts`.
    """

    arrays: Chunk
    texts: dict[str, list[str]]

    @property
    def rows(self) -> int:
        return len(self.arrays["xi"])

    def text(self, name: str, row: int) -> str:
        return self.texts[name][self.arrays[name][row]]

    def rows_with(self, name: str, text: str) -> np.ndarray:
        return np.array([each == text for each in self.texts[name]])[self.arrays[name]]


def pack(chunk: Chunk) -> Packed:
    arrays, texts = dict(chunk), {}
    for name in filter(is_text, chunk):
        codes, texts[name] = factorized(chunk[name])
        arrays[name] = codes.astype(np.min_scalar_type(len(texts[name])))
    return Packed(arrays, texts)


def factorized(texts: Texts) -> tuple[Counts, list[str]]:
    """Return each text's index among the distinct ones, and those."""
    # Most columns repeat one text, and counting it is several times faster than hashing.
    if len(texts) and texts[0] == texts[-1] and texts.tolist().count(texts[0]) == len(texts):
        return np.zeros(len(texts), np.int64), [texts[0]]
    codes, distinct = pd.factorize(texts)
    return codes, distinct.tolist()


def encode(chunk: Packed) -> bytes:
    """Write what `np.savez_compressed` would, at the fastest level, which it does not offer."""
    arrays = {"texts": np.array(json.dumps(chunk.texts).encode())}
    arrays |= {name: chunk.arrays[name] for name in COLUMNS}
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)
    return file.getvalue()


def decode(data: bytes) -> Packed:
    """Read a stored chunk, or raise ValueError if it is damaged in any way."""
    try:
        stored = _unzipped(data)
        listed = json.loads(stored["texts"].item())
        names = [name for name in COLUMNS if name in _FIRST_COLUMNS or name in stored]
        arrays = {name: stored[name] for name in names}
        texts = {name: listed[name] for name in filter(is_text, arrays)}
        rows = len(arrays["xi"])
        for name, array in arrays.items():
            if array.shape != (rows,) or array.dtype.kind not in ("iu" if is_text(name) else "iuf"):
                raise ValueError(f"its column {name} is malformed")
            if is_text(name) and not 0 <= array.min() <= array.max() < len(texts[name]):
                raise ValueError("a text is missing")
    except MemoryError:
        raise
    except Exception as error:
        # A stray bit can make zipfile ask for a password, or for any other decompressor.
        raise ValueError(str(error) or type(error).__name__) from None
    newer = pack(blank(rows, besides=arrays))
    return Packed(arrays | newer.arrays, texts | newer.texts)


def _unzipped(data: bytes) -> Chunk:
    """Read each array to its end, where its checksum is tested. `np.load` may stop short."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = {name.removesuffix(".npy"): archive.read(name) for name in archive.namelist()}
    return {name: np.lib.format.read_array(io.BytesIO(each)) for name, each in members.items()}


def as_frame(chunks: Iterable[Packed], index: Any = None) -> pd.DataFrame:
    parts = list(chunks)
    columns = {name: _joined(parts, name) for name in COLUMNS}
    n = columns["n"]
    if np.all((n == np.floor(n)) & (np.abs(n) < 2**53)):
        columns["n"] = n.astype(np.int64)
    return pd.DataFrame(columns, index=index, copy=False)


def _joined(parts: list[Packed], name: str) -> Any:
    """Take a column out of the parts as it is joined, so that the rows are never held twice."""
    if not is_text(name):
        return np.concatenate([part.arrays.pop(name) for part in parts])
    texts = [np.array(part.texts[name], object)[part.arrays.pop(name)] for part in parts]
    column = np.concatenate(texts)
    # Where pyarrow is installed, pandas' default type for text refuses what is not UTF-8.
    if all(is_utf8(part.texts[name]) for part in parts):
        return column
    return pd.array(column, "string[python]")


def is_utf8(texts: list[str]) -> bool:
    """A file's name may not be: Python keeps its stray bytes as lone surrogates."""
    joined = "".join(texts)
    return joined.isascii() or not _SURROGATE.search(joined)
