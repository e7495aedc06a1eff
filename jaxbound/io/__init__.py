"""Read a pmf or observations as the command line does, or a stored sweep."""

import collections
import os
from collections.abc import Collection
from typing import TYPE_CHECKING, Any

from jaxbound._read.layout import Layout
from jaxbound._read.pmf import names_of, read
from jaxbound._read.source import Source

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["load_pmf", "load_samples", "load_sweep"]


def load_pmf(
    source: Source,
    *,
    column: str | int | None = None,
    symbol_column: str | int | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    missing: str | None = None,
    totals: str | None = None,
) -> dict[str, float]:
    """Return the value of each symbol, unnormalised: whatever takes them checks their sum.

    Args:
        source: A name (`benford`, `zipf:100:1.2`), a list (`1/2,1/3,1/6`), the path of a table or
            of JSON, `-` for standard input, or a row of a stack (`pmfs.npy[3]`). A name wins over
            a file called the same. A table is text, gzip, Parquet or xlsx (`book.xlsx[Sheet2]`).
        column: The title, or the number from 1, of a table's column of values.
        symbol_column: The same for its symbols.
        decimal: "." or ",": the decimal mark of a number such as 1,234 that has two readings.
        header: Whether a table has a header, if its first row leaves that in doubt.
        missing: "keep" makes an empty cell among the symbols a symbol, and "drop" drops its row.
        totals: "keep" or "drop" a row that looks like a total, such as `all,50`.

    Returns:
        A dict from each symbol to its value. Values without symbols are numbered from 1.
        The output of `uniq -c` gives a Counter, since the data chose its order.

    Raises:
        ValueError: If the source cannot be read, or can be read in two ways.

    Example:
        >>> import jaxbound as jb
        >>> jb.io.load_pmf("3,1")
        {'1': 3.0, '2': 1.0}
    """
    return read(source, Layout.of(column, symbol_column, decimal, header, missing, totals)).values


def load_samples(
    source: Source,
    *,
    column: str | int | None = None,
    header: bool | None = None,
    known: Collection[Any] | None = None,
    missing: str | None = None,
    decimal: str | None = None,
    totals: str | None = None,
) -> collections.Counter[str]:
    """Tally a file of raw observations, one a line.

    Args:
        source: The path of a file in any form that `load_pmf` reads, or `-` for standard
            input.
        column: The title, or the number from 1, of a table's column of observations.
        header: Whether the first line is a header, if the file leaves that in doubt.
        known: The symbols to expect, or a dict or Series that names them. They tell a first
            observation from a header.
        missing: "keep" counts the empty cells as one symbol, and "drop" passes over them.
        decimal: "." or ",": the decimal mark of a number such as 1,234 that has two readings.
        totals: "keep" or "drop" a last row that looks like a total or a note.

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
    layout = Layout.of(column, None, decimal, header, missing, totals)
    return collections.Counter(read(source, layout, names_of(known)).values)


def load_sweep(folder: str | os.PathLike[str]) -> "pd.DataFrame":
    """Return a stored sweep as `jaxbound.sweep` did. Of an unfinished one, return what there is.

    Args:
        folder: The `out` of a sweep, from this release or an earlier one.

    Returns:
        A DataFrame, whose index is the rows' numbers.

    Raises:
        ValueError: If it holds no sweep, or a damaged one.

    Example:
        >>> import jaxbound as jb
        >>> import tempfile
        >>> with tempfile.TemporaryDirectory() as out:
        ...     _ = jb.store_sweep("benford", out=out, n=[10, 100], delta=0.01, method="types")
        ...     jb.io.load_sweep(out).n.tolist()
        [10, 100]
    """
    # Every command reads a pmf, and few should wait for pandas.
    from jaxbound._sweep.store import Folder

    return Folder(folder).as_frame()
