"""results.csv: bounds rounded outwards, and labels that a spreadsheet leaves as text."""

import contextlib
import re
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from jaxbound._core.numerics import margins
from jaxbound._core.text import printable
from jaxbound._sweep.chunk import COLUMNS, Chunk, Packed, is_text
from jaxbound._write.output import Draft

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_MONTH += r"(uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?"
_NUMBER = r"(\d+(,\d{2,})*(\.\d*)?|\.\d+|\d+(\.\d{3})*,\d+)(e[+-]?\d+)?-?"
_DATE_OR_TIME = r"\d+([-/:. t]\d+)+ ?(am|pm|z)?|\d+ ?[ap]m"
_VALUE = rf"true|false|[($€£¥ ]*{_NUMBER}[ %$€£¥)]*|{_DATE_OR_TIME}"
_VALUE += rf"|\d+[-/. ]*{_MONTH}[-/.,: \d]*|{_MONTH}[-/. ]*\d[-/.,: \d]*"
# The line break before such a label. A stack's labels end in "]", which is quick to rule out.
_NOT_LEFT_AS_TEXT = re.compile(
    rf"\n(?= *+([=+\-@#'＝＋－＠]|(?!.*+(?<=\]))({_VALUE}) *$))", re.IGNORECASE | re.MULTILINE
)
_MOST_PADDED_CHARACTERS = 2**22


@contextlib.contextmanager
def appending(draft: Draft) -> Iterator[Callable[[np.ndarray], None]]:
    draft.write(f"{','.join(_names())}\n".encode())
    yield lambda characters: draft.write(characters.data)


def render(chunk: Packed) -> np.ndarray:
    """Return the lines' bytes. Fields are laid side by side, and their padding of NULs dropped."""
    widest = sum(max(map(len, texts)) for texts in chunk.texts.values())
    # Or one very long label would pad every row to its length.
    if chunk.rows > 1 and chunk.rows * widest > _MOST_PADDED_CHARACTERS:
        halves = slice(chunk.rows // 2), slice(chunk.rows // 2, None)
        return np.concatenate([render(chunk.part(half)) for half in halves])
    columns = _fields(chunk)
    # Each field is one byte wider than its text, for the comma or the line break.
    layout = [(name, f"S{columns[name].itemsize + 1}") for name in _names()]
    lines = np.empty(chunk.rows, layout)
    for name, fields in columns.items():
        lines[name] = fields
    ends = np.cumsum([lines.dtype[name].itemsize for name in _names()]) - 1
    characters = lines.view(np.uint8).reshape(chunk.rows, -1)
    characters[:, ends[:-1]], characters[:, -1] = ord(","), ord("\n")
    return characters[characters != 0]


def _names() -> list[str]:
    names = list(COLUMNS)
    names.insert(names.index("lower"), "n_xi")
    return names


def _fields(chunk: Packed) -> dict[str, np.ndarray]:
    """Write each column as an array of bytes, and each distinct value only once."""
    xi = chunk.arrays["xi"] * (1 + margins.SPREADSHEET_MARGIN)
    lower = chunk.arrays["lower"] * (1 - margins.SPREADSHEET_MARGIN)
    bounds: Chunk = {"xi": xi, "n_xi": xi * chunk.arrays["n"], "lower": lower}
    fields = {}
    for name, values in (chunk.arrays | bounds).items():
        if name not in bounds and is_text(name):
            codes, written = values, _quoted(chunk.texts[name])
        else:
            codes, distinct = pd.factorize(values.astype(float, copy=False), use_na_sentinel=False)
            written = _numerals(distinct, "{:.14e}".format if name in bounds else _exact)
        fields[name] = written if len(written) == 1 else written.take(codes)
    return fields


def _numerals(values: np.ndarray, write: Callable[[float], str]) -> np.ndarray:
    """NaN is empty, and zero is 0."""
    return np.array(["" if x != x else write(x) if x else "0" for x in values.tolist()], "S")


def _exact(value: float) -> str:
    return repr(value).removesuffix(".0")


def _quoted(texts: list[str]) -> np.ndarray:
    """Work on all the texts as one, with a line for each."""
    if not "".join(texts).isprintable():
        texts = [text if text.isprintable() else printable(text) for text in texts]
    marked = _NOT_LEFT_AS_TEXT.sub("\n'", "\n" + "\n".join(texts))[1:]
    quoted = '"' + marked.replace('"', '""').replace("\n", '"\n"') + '"'
    fields = np.array(quoted.encode().split(b"\n"))
    fields[fields == b'""'] = b""
    return fields
