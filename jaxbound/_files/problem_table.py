"""A text table with a problem a row. Its fields stay text here, and the sweep judges each."""

import csv
import io
import re
import sys
from pathlib import Path

from jaxbound._errors import InputError
from jaxbound._files.text_file import parse_file

_MAX_BYTES = 2**28
_HEADER = re.compile(r'^(?!#)(.*[\t;,])?[ "]*pmf[ "]*([\t;,].*)?$', re.IGNORECASE | re.MULTILINE)

Field = str | InputError


def read_problem_table(path: str) -> dict[str, list[Field]]:
    """Return the columns by their titles. A row that does not fit has its fault as its pmf."""
    return parse_file(None if path == "-" else Path(path), _parse, _MAX_BYTES)


def _parse(text: str) -> dict[str, list[Field]]:
    header = _HEADER.search(text)
    if header is None:
        raise InputError("it has no header with a column called pmf, such as pmf,n,delta")
    above = text.count("\n", 0, header.start())
    delimiter = next((d for d in "\t;" if d in header[0]), ",")
    lines = io.StringIO(text[header.start() :])
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        titles = [title.strip().lower() for title in next(reader)]
        columns: dict[str, list[Field]] = {title: [] for title in titles if title}
        if "pmf" not in columns or len(columns) < sum(map(bool, titles)):
            raise InputError(f"line {above + 1} must name pmf, and no column twice: {titles}")
        for row in reader:
            fields = [sys.intern(field.strip()) for field in row]
            if any(fields) and not _is_comment(fields, titles):
                _add(columns, titles, fields, above + reader.line_num)
    except csv.Error as error:
        raise InputError(f"line {above + reader.line_num} is not CSV: {error}") from None
    return columns


def _is_comment(fields: list[str], titles: list[str]) -> bool:
    """A row that fills the table is a problem, even if its first field is #1 or #N/A."""
    return fields[0].startswith("#") and (len(fields) != len(titles) or not any(fields[1:]))


def _add(columns: dict[str, list[Field]], titles: list[str], fields: list[str], line: int) -> None:
    # A field past the last title may have pushed the others out of their columns.
    overflows = any(fields[max(i for i, title in enumerate(titles) if title) + 1 :])
    for title, field in zip(titles, fields + [""] * len(titles), strict=False):
        if title:
            columns[title].append("" if overflows else field)
    if overflows:
        columns["pmf"][-1] = InputError(
            f"line {line} has more cells than the header; put a pmf with commas in quotes, "
            "and write numbers without commas"
        )
