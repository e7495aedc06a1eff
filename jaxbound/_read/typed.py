"""Write a workbook's sheet or a Parquet file as text, so that one set of rules reads them all."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from typing import Any

import numpy as np

from jaxbound._core.errors import InputError, log
from jaxbound._core.text import listed


def check_bytes(size: int, most: int) -> None:
    if size > most:
        raise InputError(f"unpacked, it is larger than the limit of {most >> 20} MiB; trim it")


class _Text(io.StringIO):
    def __init__(self, most: int) -> None:
        super().__init__()
        self.most = most

    def write(self, text: str) -> int:
        check_bytes(self.tell() + len(text), self.most)
        return super().write(text)


def as_text(
    data: bytes, is_workbook: bool, sheet: str | None, only: Any, most: int
) -> tuple[str, str]:
    """Also say what was read."""
    text = _Text(most)
    try:
        with warnings.catch_warnings(action="ignore"):
            form = _sheet(data, sheet, text) if is_workbook else _parquet(data, only, text)
    except InputError:
        raise
    except ImportError:
        raise InputError("Parquet needs pyarrow; run: pip install pyarrow") from None
    except Exception as error:  # Damage raises almost anything in these libraries.
        kind = "xlsx" if is_workbook else "Parquet"
        raise InputError(f"it is not a whole {kind} file ({error!s:.80}); save it again") from None
    return text.getvalue(), form


def with_fourth_decimal(value: object) -> str:
    """With a fourth decimal, 1.234 cannot be a thousand."""
    return re.sub(r"(?<=^[1-9]\.\d{3})$|(?<=^-[1-9]\.\d{3})$|(?<=\d\d\.\d{3})$", "0", str(value))


def _sheet(data: bytes, name: str | None, text: _Text) -> str:
    import openpyxl

    # Markup makes a cell about eight times as long as its text.
    parts = zipfile.ZipFile(io.BytesIO(data)).infolist()
    check_bytes(sum(part.file_size for part in parts) // 8, text.most)
    book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    names = [sheet.title for sheet in book.worksheets if sheet.sheet_state == "visible"]
    if name is not None and name not in book:
        raise InputError(f"there is no sheet {name!r}; the sheets are {listed(names, 10)}")
    if name is None and names[1:]:
        log.warning("the first of the sheets %s is read; FILE.xlsx[NAME] picks one", listed(names))
    sheet = book[name or names[0]]
    sheet.reset_dimensions()  # Some programs understate them.
    formulas = openpyxl.load_workbook(io.BytesIO(data), read_only=True)[sheet.title]
    formulas.reset_dimensions()
    rows = _saved_values(sheet, formulas)
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(rows)
    return f"sheet {sheet.title!r}"


def _saved_values(sheet: Any, formulas: Any) -> Iterator[list[Any]]:
    """A formula that no spreadsheet has computed would pass for a missing value."""
    unknown = set()
    for row in sheet.rows:
        unknown |= {
            c.coordinate
            for c in row
            if c.value is None and c.data_type == "n" and hasattr(c, "coordinate")
        }
        yield [with_fourth_decimal(c.value) if isinstance(c.value, float) else c.value for c in row]
    for cell in (cell for row in (formulas.rows if unknown else ()) for cell in row):
        if cell.data_type == "f" and cell.coordinate in unknown:
            remedy = "open it in a spreadsheet, and save it again"
            raise InputError(f"the formula in {cell.coordinate} has no saved value; {remedy}")


def _parquet(data: bytes, only: Any, text: _Text) -> str:
    import pyarrow.parquet as pq

    about = pq.read_metadata(io.BytesIO(data))
    names = about.schema.names
    only = only if only and {*only} <= {*names} else None
    groups = map(about.row_group, range(about.num_row_groups))
    places = [i for i, name in enumerate(names) if name in (only or names)]
    unpacked = sum(group.column(i).total_uncompressed_size for group in groups for i in places)
    check_bytes(max(unpacked, 2 * about.num_rows * len(places)), text.most)
    # Kept in their dictionaries, long texts that repeat take no room before the limit is checked.
    table = pq.read_table(io.BytesIO(data), columns=only, read_dictionary=names)
    # A null would make floats of whole numbers, and merge the long ones.
    frame = table.to_pandas(integer_object_nulls=True)
    labelled = any(frame.index.names) or np.any(frame.index != np.arange(len(frame)))
    frame.to_csv(
        text, sep="\t", index=labelled, float_format=with_fourth_decimal, lineterminator="\n"
    )
    return "Parquet"
