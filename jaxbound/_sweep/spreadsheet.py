"""results.csv: bounds rounded outwards, and labels that a spreadsheet leaves as text."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from jaxbound._numerics import Floats, margins
from jaxbound._sweep.chunk import COLUMNS, Chunk, is_text
from jaxbound._text import printable

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_MONTH += r"(uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?"
_NUMBER = r"(\d+(,\d{2,})*(\.\d*)?|\.\d+|\d+(\.\d{3})*,\d+)(e[+-]?\d+)?-?"
_DATE_OR_TIME = r"\d+([-/:. t]\d+)+ ?(am|pm|z)?|\d+ ?[ap]m"
_NOT_LEFT_AS_TEXT = re.compile(
    rf"[=+\-@#'＝＋－＠].*|true|false|[($€£¥ ]*{_NUMBER}[ %$€£¥)]*|{_DATE_OR_TIME}"
    rf"|\d+[-/. ]*{_MONTH}[-/.,: \d]*|{_MONTH}[-/. ]*\d[-/.,: \d]*",
    re.IGNORECASE,
)


def csv_lines(chunks: Iterable[Chunk]) -> Iterator[bytes]:
    """Yield the header, and then the lines of each chunk."""
    names = list(COLUMNS)
    names.insert(names.index("lower"), "n_xi")
    yield (",".join(names) + "\n").encode()
    for chunk in chunks:
        xi = chunk["xi"] * (1 + margins.SPREADSHEET_MARGIN)
        lower = chunk["lower"] * (1 - margins.SPREADSHEET_MARGIN)
        bounds = {"xi": xi, "n_xi": xi * chunk["n"], "lower": lower}
        columns = [
            _written(bounds[name], "{:.14e}".format)
            if name in bounds
            else _written(chunk[name], _text if is_text(name) else _exact)
            for name in names
        ]
        yield ("\n".join(map(",".join, zip(*columns, strict=True))) + "\n").encode()


def _written(values: Floats, write: Callable[[Any], str]) -> list[str]:
    """Write each distinct value once. NaN has the code −1, and so an empty field."""
    codes, distinct = pd.factorize(values)
    fields = [write(value) if value else "0" if value == 0 else "" for value in distinct.tolist()]
    return np.array([*fields, ""], object)[codes].tolist()


def _exact(value: float) -> str:
    return repr(value).removesuffix(".0")


def _text(text: str) -> str:
    text = text if text.isprintable() else printable(text)
    mark = "'" if _NOT_LEFT_AS_TEXT.fullmatch(text.strip()) else ""
    return '"' + mark + text.replace('"', '""') + '"'
