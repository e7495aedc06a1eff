"""Two logs of raw rows, each cut once and tallied by column. Each helps to settle the other."""

import functools
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from jaxbound._core.errors import InputError, log
from jaxbound._core.limits import MAX_OBSERVATIONS
from jaxbound._core.numerics import Counts, Flags, Texts
from jaxbound._data.observed import GAPS, Observed
from jaxbound._read import grid, json, samples, separators
from jaxbound._read.entries import TOTAL
from jaxbound._read.grid import Table
from jaxbound._read.header import is_value, refuse_a_second_header
from jaxbound._read.layout import Layout
from jaxbound._read.notation import with_plain_numbers
from jaxbound._read.pmf import is_json, opened_table
from jaxbound._read.values import QUOTED

SEPARATORS = (
    "to part cells by another mark than a tab, comma, ; or |, put a line such as sep=: first"
)
_MOST_TITLE_ROWS = _MOST_FOOTER_ROWS = 8
_SIGNS = "$€£¥₹"
_LONE_NUMBER = re.compile(r"-?\d+(,\d+)?")


class Log(NamedTuple):
    """Each column's tally by its title, or by its number from 1 if there are no titles."""

    columns: dict[str, Observed]
    rows: int
    has_titles: bool
    form: str
    has_empty_lines: bool = False


class _Cells(NamedTuple):
    """A column, whose cell on line i is texts[codes[i]]."""

    codes: Counts
    texts: Texts

    def holds(self, text: str) -> Flags:
        return (self.texts == text)[self.codes]


class _Cut(NamedTuple):
    """A file whose header is not yet settled. `top` is the row of `head` that may be one."""

    name: str
    form: str
    separator: str
    layout: Layout
    head: Table
    cells: dict[int, _Cells]
    wanted: set[int]
    filled: dict[int, Flags]
    top: int = 0

    @property
    def titles(self) -> list[str]:
        return self.head.cells[self.top].tolist()


def read_logs(
    sources: Sequence[str], layout: Layout, picked: Sequence[str], whole: bool
) -> list[Log]:
    """Where the `picked` titles are found, no other column is tallied unless it is read `whole`."""
    cuts = {source: _cut(source, layout, picked, whole) for source in dict.fromkeys(sources)}
    logs, sign = {}, _only_currency([*cuts.values()])
    for source, other in zip(sources, sources[::-1], strict=True):
        cut = cuts[source]
        try:
            if source not in logs:
                has_header = _has_header(cut, cuts[other] if other != source else None)
                logs[source] = _tallied(cut, has_header, sign)
        except InputError as error:
            raise InputError(f"{cut.name}: {error}") from None
    for source, other in zip(sources, sources[::-1], strict=True):
        if logs[source].has_empty_lines and any(
            c.gaps().any() for c in logs[other].columns.values()
        ):
            raise InputError(
                f"{cuts[source].name} has empty lines, and {cuts[other].name} has missing values; "
                "pass --missing keep to count both, or --missing drop"
            )
    return [logs[source] for source in sources]


def _only_currency(cuts: list[_Cut]) -> str:
    """With several, a sign may be what changed."""
    texts = "\n".join("\n".join(column.texts) for cut in cuts for column in cut.cells.values())
    signs = [sign for sign in _SIGNS if sign in texts and _amount(sign).search(texts)]
    return signs[0] if len(signs) == 1 else ""


def _amount(sign: str) -> re.Pattern[str]:
    sign, number = rf"[^\S\n]?{re.escape(sign)}[^\S\n]?", r"\d(?:[\d.,' \u00a0\u202f]*\d)?"
    return re.compile(rf"^(?:(-?){sign}(-?{number})|(-?{number}){sign})$", re.MULTILINE)


def _separator_of_numbers(text: str, layout: Layout) -> str | None:
    """A lone column of cells such as `12,5` holds a mark that parts nothing."""
    text, declared = separators.without_preamble(text[: 2**16], layout)
    if declared or len(lines := separators.first_lines(text)) < 2:
        return None
    first, *rest = lines
    is_lone = "," not in first or _LONE_NUMBER.fullmatch(first)
    if is_lone and all(map(_LONE_NUMBER.fullmatch, rest)) and any("," in line for line in rest):
        if layout.decimal == ",":
            return grid.NO_SEPARATOR
        if not (layout.decimal or ("," in first and layout.header is not None)):
            raise InputError(
                "its commas may be decimal marks; pass --decimal , if they are, or --no-header if "
                "they part two columns"
            )
    return None


def _cut(source: str, layout: Layout, picked: Sequence[str], whole: bool) -> _Cut:
    if source.lower().endswith(".npy"):
        raise InputError(f"{source!r} is an array; load it, and pass it to jaxbound.compare")
    with opened_table(source, layout, True, () if whole else picked) as (
        text,
        form,
        separator,
        layout,
    ):
        if is_json(source, text, True, separator):
            text, separator, layout = json.as_lines(text), "\t", layout._replace(header=False)
        separator = separator or _separator_of_numbers(text, layout)
        text, separator, head, width = samples.head_of(text, separator, layout)
        named = None if layout.header is False else _row_naming(head, picked)
        wanted = set(range(width))
        if named is not None:
            layout, titles = layout._replace(header=True), {title.casefold() for title in picked}
            asked = [cell.casefold() in titles for cell in head.cells[named]]
            if sum(asked) >= len(titles) and not whole:
                wanted = set(head.places[asked].tolist())
        # pandas sorts a category's texts, which is slow if they seldom repeat.
        varied = {p for i, p in enumerate(head.places) if len({*head.column(i)}) > 300}
        types = [object if p in varied else "category" for p in range(width)]
        # The first column marks comments and totals. Of others, a byte tells what is empty.
        read = {*wanted, int(head.places[0])}
        types = [types[p] if p in read else "S1" for p in range(width + 1)]
        frame = grid.cut(text, separator, types)
    cells = {place: _coded(frame[place]) for place in sorted(read)}
    filled = {place: frame[place].to_numpy() != b"" for place in frame if place not in cells}
    filled |= {place: ~column.holds("") for place, column in cells.items()}
    name = "standard input" if source.strip() == "-" else repr(source)
    cut = _Cut(name, form, separator, layout, head, cells, wanted, filled)
    return cut._replace(top=_top(cut) if named is None else named)


def _coded(column: pd.Series) -> _Cells:
    if column.dtype == "category":
        return _Cells(column.array.codes, grid.stripped(column.cat.categories))
    codes, texts = pd.factorize(column.to_numpy())
    return _Cells(codes, grid.stripped(texts))


def _row_naming(head: Table, picked: Sequence[str]) -> int | None:
    titles = {title.casefold() for title in picked if not (title.isdecimal() and len(title) < 3)}
    rows = enumerate(head.cells[: 100 if titles else 0])
    return next((i for i, row in rows if titles & {cell.casefold() for cell in row}), None)


def _top(cut: _Cut) -> int:
    """Pass over the titles above a table: rows that are short, or that a gap parts from it."""
    head = cut.head
    widths = (head.cells[:, 1:] != "").sum(axis=1)
    top = int(np.argmax(widths >= np.sort(widths)[(widths.size - 1) // 2]))
    for row in range(top, min(top + _MOST_TITLE_ROWS, len(widths) - 1)):
        if cut.layout.header is False or _recurs(cut, row, cut) or _has_values(head, row):
            break
        top = row if row and head.lines[row] > head.lines[row - 1] + 1 else top
    return top


def _has_values(head: Table, row: int) -> bool:
    return any(map(is_value, head.cells[row]))


def _recurs(cut: _Cut, row: int, within: _Cut) -> bool:
    """Say whether a cell of this row is in its column of `within`, below the top."""
    first = 1 + (cut.head.lines[row] if within is cut else within.head.lines[within.top])
    return any(
        cell and place in within.cells and within.cells[place].holds(cell)[first:].any()
        for place, cell in zip(cut.head.places.tolist(), cut.head.cells[row], strict=True)
    )


def _has_header(cut: _Cut, other: _Cut | None) -> bool:
    if cut.layout.header is not None:
        return cut.layout.header
    titles, below = cut.titles, cut.head.cells[cut.top + 1 : cut.top + 101].T.tolist()
    has_values = _has_values(cut.head, cut.top)
    for title, cells in zip(titles, below, strict=True):
        present = [cell for cell in cells if cell not in GAPS]
        is_word = title not in GAPS and not has_values
        # A stray word may come first by chance, but is then unlikely to be the only one.
        is_word &= len(titles) > 1 or title not in present
        if is_word and 0 < len(present) * 0.9 <= sum(map(is_value, present)):
            return True
    # pandas writes `,0` above a Series without a name.
    if titles == ["", "0"]:
        return True
    if other and _recurs(cut, cut.top, other):
        return False
    words = {title.casefold() for title in titles if title and not is_value(title)}
    theirs = {title.casefold() for title in other.titles} if other else set()
    is_shared = 2 * len(words & theirs) >= max(len(words), 1)
    recurs = _recurs(cut, cut.top, cut)
    if is_shared and not recurs:
        return True
    if (has_values or recurs) and not is_shared:
        return False
    if not recurs and len(titles) > 1 and any(2 * len({*c}) <= len(c) for c in below):
        return True
    raise InputError(
        f"line {cut.head.lines[cut.top]} ({titles[0]!r:.40}) may be a header or an observation; "
        "pass --header or --no-header"
        + f"; {SEPARATORS}"
        * (len(titles) == 1 and bool(re.search("[:| ]", titles[0])))
    )


def _tallied(cut: _Cut, has_header: bool, sign: str) -> Log:
    places, line = cut.head.places.tolist(), int(cut.head.lines[cut.top])
    titles = dict(zip(places, cut.titles, strict=True)) if has_header else {}
    if has_header:
        body = cut.head.rows(slice(cut.top + 1, None))._replace(titles=cut.titles)
        refuse_a_second_header(body, cut.wanted)
    kept = _data_rows(cut, titles, line + 1 if has_header else int(cut.head.lines[0]))
    if not (rows := int(kept.sum())):
        raise InputError("it is empty: there are no rows below the header")
    if rows > MAX_OBSERVATIONS:
        raise InputError(samples.TOO_MANY)
    used = [p for p in sorted(cut.filled) if titles.get(p) or cut.filled[p][kept].any()]
    last = max((place for place, title in titles.items() if title), default=-1)
    if used[-1] not in cut.cells and not has_header:
        raise InputError(
            f"line {(cut.filled[used[-1]] & kept).argmax()} has more cells than others"
        )
    if has_header and used[-1] > last:
        raise InputError(grid.MORE_CELLS.format((cut.filled[used[-1]] & kept).argmax()))
    columns: dict[str, Observed] = {}
    for number, place in enumerate(used, start=1):
        # A first column without a title holds the rows' names, as pandas and R write them.
        if place not in cut.wanted or (has_header and number == 1 and not titles.get(place)):
            continue
        if (title := titles.get(place) or str(number)) in columns:
            raise InputError(f"two columns are called {title!r}; rename one")
        codes, texts = cut.cells[place]
        if sign and sign in "".join(texts):
            bare = functools.partial(_amount(sign).sub, r"\1\2\3")
            texts = np.array([*map(bare, texts)], object)
        counts = np.bincount(codes[kept], minlength=texts.size)
        cells = np.where(texts == QUOTED, "", texts)
        column = Observed(cells, counts, functools.partial(np.compress, kept, codes))
        columns[title] = column.where(counts > 0)
    # Where a point groups thousands, spreadsheets save with tabs as well as with semicolons.
    columns = with_plain_numbers(columns, cut.layout.decimal, cut.separator.replace("\t", ";"))
    inside = np.flatnonzero(kept)[[0, -1]]
    is_doubted = len(used) == 1 and cut.layout.missing is None
    has_empty_lines = is_doubted and not cut.filled[used[0]][slice(*inside)].all()
    return Log(columns, rows, has_header, cut.form, has_empty_lines)


def _data_rows(cut: _Cut, titles: dict[int, str], first: int) -> Flags:
    """Leave out empty rows, comments, a header that comes again, and any row of totals."""
    kept = np.any(list(cut.filled.values()), axis=0)
    last = kept.size - 1 - int(kept[::-1].argmax())
    if cut.head.width == 1 and cut.layout.missing == "keep":
        kept[:last] = True
    kept[:first] = False
    left = cut.cells[int(cut.head.places[0])]
    is_comment = np.array([text.startswith("# ") for text in left.texts])[left.codes]
    # A line that reaches the last of several columns is a row, and a typed file has no comments.
    if cut.head.width > 1:
        is_comment &= ~cut.filled[int(cut.head.places[-1])]
    kept &= ~is_comment | (cut.form in ("JSON", "Parquet"))
    if again := [cut.cells[p].holds(title) for p, title in titles.items() if p in cut.cells]:
        if (repeats := kept & np.all(again, axis=0)).any():
            log.warning("%s: the header comes again on line %d", cut.name, repeats.argmax())
        kept &= ~repeats
    if cut.head.width > 1:
        _settle_footer(cut, kept)
    return kept


def _settle_footer(cut: _Cut, kept: Flags) -> None:
    """Look among the last rows for those whose first filled cell comes nowhere else."""
    for line in np.flatnonzero(kept)[-_MOST_FOOTER_ROWS:].tolist():
        place, *others = [p for p in sorted(cut.filled) if cut.filled[p][line]]
        if (column := cut.cells.get(place)) is None:
            continue
        label = column.texts[column.codes[line]]
        # Below other rows, `all` may be a rare value, but `Total` is not.
        is_total = TOTAL.fullmatch(label) and (
            "total" in label.lower() or not kept[line + 1 :].any()
        )
        is_note = not others and cut.head.width > 2 and not kept[line + 1 :].any()
        if not (is_total or is_note) or column.holds(label).sum() > 1:
            continue
        if not cut.layout.totals:
            doubt = f"line {line} ({label!r:.40}) may be a {'total' if is_total else 'note'}"
            raise InputError(f"{doubt}; pass --totals drop or --totals keep")
        kept[line] = cut.layout.totals == "keep"
