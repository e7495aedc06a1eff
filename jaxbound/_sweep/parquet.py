"""results.parquet: the columns of `load_sweep`, with exact numbers and plain text."""

import contextlib
from collections.abc import Callable, Iterator

import pyarrow as pa
import pyarrow.parquet as pq

from jaxbound._sweep.chunk import COLUMNS, Packed, blank, is_text, is_utf8, pack
from jaxbound._write.output import Draft

# Chunks may be tiny, and a reader is slow on many small row groups. So they are gathered first.
_GROUP_BYTES, _GROUP_CHUNKS = 2**23, 2**10


@contextlib.contextmanager
def appending(draft: Draft) -> Iterator[Callable[[Packed], None]]:
    """Give a function that writes a chunk's rows. On exit the file is whole."""
    waiting: list[pa.Table] = []
    size = 0

    def flush() -> None:
        nonlocal size
        writer.write_table(pa.concat_tables(waiting))
        waiting.clear()
        size = 0

    def append(chunk: Packed) -> None:
        nonlocal size
        if size >= _GROUP_BYTES or len(waiting) >= _GROUP_CHUNKS:
            flush()
        waiting.append(_table(chunk))
        size += waiting[-1].nbytes

    with pq.ParquetWriter(draft, _table(pack(blank(1))).schema) as writer:
        yield append
        flush()


def _table(chunk: Packed) -> pa.Table:
    return pa.table({name: _column(chunk, name) for name in COLUMNS})


def _column(chunk: Packed, name: str) -> pa.Array:
    if not is_text(name):
        return pa.array(chunk.arrays[name])
    texts = chunk.texts[name]
    if not is_utf8(texts):
        texts = [text.encode(errors="backslashreplace").decode() for text in texts]
    return pa.array(texts, pa.large_string()).take(chunk.arrays[name])
