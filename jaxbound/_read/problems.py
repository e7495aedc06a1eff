"""A table with a problem a row. Its cells stay text here, and the sweep judges each."""

from typing import Any

import numpy as np

from jaxbound._core.errors import InputError
from jaxbound._read.layout import Layout, Wanted
from jaxbound._read.reader import read_table
from jaxbound._read.source import named


def read_problem_table(path: str) -> dict[str, Any]:
    """Return the columns by their titles. A row that does not fit has its fault as its pmf."""
    with named(path):
        table = read_table(path, Wanted(Layout(), picked=["pmf"]))
        titles = [title.lower() for title in table.titles or ()]
        if "pmf" not in titles:
            raise InputError("it has no header with a column pmf; add one, as in pmf,n,delta")
        columns = {title: table.cells[:, table.find(title)] for title in titles if title}
    for row in np.flatnonzero(table.overflows()):
        table.cells[row] = ""
        columns["pmf"][row] = table.overflow(row)
    return columns
