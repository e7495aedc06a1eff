"""Cut a text into a grid of fields, which stay text. The grid's index is the line number."""

import io
import re

import pandas as pd

from jaxbound._errors import InputError
from jaxbound._limits import MAX_SYMBOLS

_MOST_FIELDS = 2**25
# Blank lines and `# notes` at the top. In `# 5` the mark is a symbol.
_PREAMBLE = re.compile(r'(?:[ \t,;]*\n|"?#+[ \t]+(?![\d.,%]+[ \t]*$).*\n)*', re.MULTILINE)
# Excel's way to name the separator.
_DECLARED = re.compile(r'"?sep=(.)"?[,;\t]*\n')


def without_preamble(text: str) -> tuple[str, str | None]:
    """Blank the comments above a table, keeping its line numbers. Also return any separator."""
    declared = _DECLARED.match(text)
    text = "\n" + text[declared.end() :] if declared else text
    preamble = _PREAMBLE.match(text)
    assert preamble is not None
    blank = "\n" * preamble[0].count("\n")
    return blank + text[preamble.end() :], declared[1] if declared else None


def grid_of(text: str, separator: str | None) -> pd.DataFrame:
    """Return the rows and columns that are not empty. None as the separator gives one column."""
    if "\0" in text:
        raise InputError("it is not text; save it in UTF-8 (in a spreadsheet, as CSV)")
    if separator is None and (empty := re.search(r'^""$', text, re.MULTILINE)):
        line = text.count("\n", 0, empty.start()) + 1
        raise InputError(f"line {line} has an empty cell")
    separator = separator or "\x1f"
    lines = text.count("\n") + 1
    width = 1 + max(line.count(separator) for line in io.StringIO(text + "\n"))
    if width > MAX_SYMBOLS + 1:
        raise InputError(f"a line has more than the limit of {MAX_SYMBOLS:,} cells")
    if lines * width > _MOST_FIELDS:
        raise InputError(f"the table has more than the limit of {_MOST_FIELDS:,} cells")
    try:
        grid = pd.read_csv(
            # A first line of the full width spares pandas a guess at it.
            io.StringIO('""' + (separator + '""') * (width - 1) + "\n" + text),
            sep=separator,
            header=None,
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            low_memory=False,
        )
    except pd.errors.ParserError as error:
        row = re.search(r"row (\d+)", str(error))
        where = f"line {row[1]}" if row else "it"
        raise InputError(f"{where} is not CSV: a quotation mark is never closed") from None
    codes, distinct = pd.factorize(grid.to_numpy().ravel())
    # Only quotes can make a field of blanks, and that is a symbol.
    stripped = pd.Index([field.strip() or field for field in distinct], dtype=object).to_numpy()
    grid = pd.DataFrame(stripped[codes].reshape(grid.shape), dtype=object)
    filled = (stripped != "")[codes].reshape(grid.shape)
    broken = pd.Index(["\n" in field for field in distinct], dtype=bool).to_numpy()[codes]
    if broken.any():
        line = broken.argmax() // width
        raise InputError(f"line {line} is not CSV: a quotation mark is not closed on that line")
    return grid.loc[filled.any(axis=1), filled.any(axis=0)]
