"""The formats of a sweep's table of results, which is written as the chunks arrive."""

import importlib
import importlib.util
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, Protocol

from jaxbound._core.errors import InputError
from jaxbound._sweep.chunk import Packed
from jaxbound._write.output import Draft

# Each format's module, which is imported only when it is used.
_MODULES = {"csv": "spreadsheet", "parquet": "parquet"}
TABLE_FORMATS = tuple(_MODULES)


class Table(Protocol):
    """What the module of a format has."""

    def render(self, chunk: Packed) -> Any:
        """Do the costly part of writing a chunk. Any thread may, in any order."""

    def appending(self, draft: Draft) -> AbstractContextManager[Callable[[Any], None]]:
        """Give a function that takes what was rendered, in order. On exit the table is whole."""


def check_format(format: Any, has_folder: bool) -> None:
    if not (isinstance(format, str) and format in TABLE_FORMATS):
        raise InputError(f"format must be {' or '.join(TABLE_FORMATS)}, not {format!r}")
    if format != "csv" and not has_folder:
        raise InputError(f"the format {format} needs out, the folder to write it in")
    if format == "parquet" and not importlib.util.find_spec("pyarrow"):
        raise InputError("the format parquet needs pyarrow; run: pip install pyarrow")


def of_format(format: str) -> Table:
    return importlib.import_module(f"jaxbound._sweep.{_MODULES[format]}")
