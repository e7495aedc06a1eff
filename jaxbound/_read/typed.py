"""Files whose cells have types: a workbook's sheet, and Parquet."""

import contextlib
import csv
import io
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from jaxbound._core.errors import InputError, log
from jaxbound._core.text import listed
from jaxbound._read.cut import column_of
from jaxbound._read.numerals import may_group_thousands
from jaxbound._read.source import check_bytes
from jaxbound._read.table import Table, normalised


@contextlib.contextmanager
def _refusing_damage(kind: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except InputError:
        raise
    except ImportError as error:
        package = str(error.name).partition(".")[0]
        raise InputError(f"{kind} needs {package}; run: pip install {package}") from None
    except Exception as error:  # Damage raises almost anything in these libraries.
        raise InputError(f"it is not a whole {kind} file ({error!s:.80}); save it again") from None


@_refusing_damage("xlsx")
def sheet_as_text(data: bytes, name: str | None, most: int) -> tuple[str, str, str | None]:
    """Write a sheet with tabs, since it may have titles and notes as a text does.

    Also return what was read, and the decimal mark unless some number was typed as a text.
    """
    import openpyxl

    # Markup makes a cell about eight times as long as its text.
    parts = zipfile.ZipFile(io.BytesIO(data)).infolist()
    check_bytes(sum(part.file_size for part in parts) // 8, most)
    book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    names = [sheet.title for sheet in book.worksheets if sheet.sheet_state == "visible"]
    if name is not None and name not in book:
        raise InputError(f"there is no sheet {name!r}; the sheets are {listed(names, 10)}")
    if name is None and names[1:]:
        log.warning("the first of the sheets %s is read; FILE.xlsx[NAME] picks one", listed(names))
    name, text, unsaved, is_typed = name or names[0], io.StringIO(), set(), True
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    for row in _rows(book[name]):
        values = [cell.value for cell in row]
        writer.writerow(values if any(value is not None for value in values) else [])
        check_bytes(text.tell(), most)
        is_typed &= not any(map(may_group_thousands, values))
        empty = (cell for cell in row if cell.value is None and cell.data_type == "n")
        unsaved |= {cell.coordinate for cell in empty if hasattr(cell, "coordinate")}
    if unsaved:
        # A formula that no spreadsheet has computed would pass for a missing value.
        formulas = openpyxl.load_workbook(io.BytesIO(data), read_only=True)[name]
        for cell in (cell for row in _rows(formulas) for cell in row):
            if cell.data_type == "f" and cell.coordinate in unsaved:
                remedy = "open it in a spreadsheet, and save it again"
                raise InputError(f"the formula in {cell.coordinate} has no saved value; {remedy}")
    return text.getvalue(), f"sheet {name!r}", "." if is_typed else None


def _rows(sheet: Any) -> Iterator[Any]:
    sheet.reset_dimensions()  # Some programs understate them.
    return sheet.rows


@_refusing_damage("Parquet")
def table_of_parquet(data: bytes, only: Sequence[str], most: int) -> Table:
    """If it has the columns in `only`, no others are read."""
    import pyarrow.parquet as pq

    about = pq.read_metadata(io.BytesIO(data))
    names = about.schema.names
    only = [*dict.fromkeys(only)] if {*only} <= {*names} else []
    groups = map(about.row_group, range(about.num_row_groups))
    places = [i for i, name in enumerate(names) if name in (only or names)]
    unpacked = sum(group.column(i).total_uncompressed_size for group in groups for i in places)
    check_bytes(max(unpacked, 2 * about.num_rows * len(places)), most)
    # Kept in their dictionaries, long texts that repeat take no room.
    table = pq.read_table(io.BytesIO(data), columns=only or None, read_dictionary=names)
    # A null would make floats of whole numbers, and merge the long ones.
    frame = table.to_pandas(integer_object_nulls=True)
    titles = [normalised(str(title)) for title in frame]
    if any(frame.index.names) or np.any(frame.index != np.arange(len(frame))):
        titles = [str(name or "") for name in frame.index.names] + titles
        frame = frame.reset_index(allow_duplicates=True)
    columns = [column_of(cells) for _, cells in frame.items()]
    lines = np.arange(1, len(frame) + 1)
    texts = (cells.unique() for _, cells in frame.items() if cells.dtype.kind == "O")
    decimal = None if any(any(map(may_group_thousands, each)) for each in texts) else "."
    return Table(columns, lines, len(columns), titles, "Parquet", "row", decimal=decimal)
