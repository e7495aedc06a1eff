"""results.csv: bounds rounded outwards, and labels that a spreadsheet leaves as text."""

import contextlib
import math
import re
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from jaxbound._core.numerics import Texts, margins
from jaxbound._core.text import printable
from jaxbound._sweep.chunk import COLUMNS, Chunk, Packed
from jaxbound._write.output import Draft

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_MONTH += r"(uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?"
_NUMBER = r"(\d+(,\d{2,})*(\.\d*)?|\.\d+|\d+(\.\d{3})*,\d+)(e[+-]?\d+)?-?"
_DATE_OR_TIME = r"\d+([-/:. t]\d+)+ ?(am|pm|z)?|\d+ ?[ap]m"
_VALUE = rf"true|false|[($€£¥ ]*{_NUMBER}[ %$€£¥)]*|{_DATE_OR_TIME}"
_VALUE += rf"|\d+[-/. ]*{_MONTH}[-/.,: \d]*|{_MONTH}[-/. ]*\d[-/.,: \d]*"
_NOT_LEFT_AS_TEXT = re.compile(rf" *+([=+\-@#'＝＋－＠]|({_VALUE}) *$)", re.IGNORECASE)


@contextlib.contextmanager
def appending(draft: Draft) -> Iterator[Callable[[Packed], None]]:
    """Write the header, and give a function that writes a chunk's rows."""
    names = list(COLUMNS)
    names.insert(names.index("lower"), "n_xi")

    def append(chunk: Packed) -> None:
        cells = _cells(chunk)
        rows = zip(*(cells[name].tolist() for name in names), strict=True)
        draft.write("\n".join(map(",".join, rows)).encode() + b"\n")

    draft.write(f"{','.join(names)}\n".encode())
    yield append


def _cells(chunk: Packed) -> dict[str, Texts]:
    """Spell out each column, and each of its distinct values only once."""
    xi = chunk.arrays["xi"] * (1 + margins.SPREADSHEET_MARGIN)
    lower = chunk.arrays["lower"] * (1 - margins.SPREADSHEET_MARGIN)
    bounds: Chunk = {"xi": xi, "n_xi": xi * chunk.arrays["n"], "lower": lower}
    cells = {}
    for name, values in (chunk.arrays | bounds).items():
        if name in chunk.texts:
            codes, spelled = values, [_quoted(text) for text in chunk.texts[name]]
        else:
            codes, distinct = pd.factorize(values, use_na_sentinel=False)
            spelled = [_numeral(value, name in bounds) for value in distinct.tolist()]
        cells[name] = np.array(spelled, object)[codes]
    return cells


def _numeral(value: float, is_bound: bool) -> str:
    """A bound gets the 15 digits that a spreadsheet keeps, and any other number is exact."""
    if math.isnan(value):
        return ""
    if value == 0:
        return "0"
    return f"{value:.14e}" if is_bound else repr(value).removesuffix(".0")


def _quoted(text: str) -> str:
    """Quote every text, or a spreadsheet that parts cells at semicolons could find a formula."""
    if not text:
        return ""
    if not text.isprintable():
        text = printable(text)
    if _NOT_LEFT_AS_TEXT.match(text):
        text = f"'{text}"
    return '"' + text.replace('"', '""') + '"'
