"""The counts and the pmf of a command, and which of them the flags about tables describe."""

import argparse
import contextlib
import os
import re
from collections.abc import Iterable

from jaxbound._core.errors import ColumnError, InputError
from jaxbound._core.text import listed, printable
from jaxbound._data.names import spelling_of
from jaxbound._read.counts import restore_shared_rows
from jaxbound._read.layout import Layout, Reading
from jaxbound._read.pmf import is_name, is_text_file, names_of, read
from jaxbound._read.source import WINDOWS, is_stored
from jaxbound.cli._arguments import read_layout

_OWN_FLAG = re.compile(r"--(no-)?(column|symbol-column|header|samples)")


def read_sides(args: argparse.Namespace) -> tuple[Reading, Reading]:
    """Return the counts and the pmf."""
    counts, pmf = _both_sides(args)
    restore_shared_rows(counts.values, pmf.values)
    # A pool may take in symbols that the pmf lacks, by their names or as the rest.
    pools = "\n".join(getattr(args, "pool", None) or ())
    seen = [symbol for symbol, count in counts.values.items() if count and symbol not in pools]
    refuse_another_encoding([] if "*" in pools else seen, pmf, counts.how)
    return counts, pmf


def _both_sides(args: argparse.Namespace) -> tuple[Reading, Reading]:
    """A column's title goes to each table that has it."""
    layout, counts, against = read_layout(args), args.counts, args.against
    if counts.strip() == against.strip() == "-":
        raise InputError("standard input can be the counts or the pmf, but not both; name a file")
    if is_name(counts) and not args.samples:
        remedy = "the counts go first, and it after --against"
        raise InputError(f"{counts.strip()!r} names a pmf; {remedy}")
    columns = {"column": args.against_column, "symbol_column": args.against_symbol_column}
    own = layout._replace(**columns, header=args.against_header)
    one_file = os.path.isfile(counts) and os.path.realpath(counts) == os.path.realpath(against)
    if one_file and own.column is None:
        raise InputError("the counts and the pmf are one file; pick the pmf with --against-column")
    if one_file:
        layout, own = layout._replace(beside=own.column), own._replace(beside=layout.column)
    if not is_text_file(counts) and not args.samples:
        return read(counts, Layout(decimal=layout.decimal)), _pmf(args, _or_else(own, layout))

    shared = _or_else(own, layout._replace(header=None))
    by_title = layout.picked and not any(map(str.isdecimal, layout.picked))
    # A pipe cannot be read a second time.
    if by_title and is_stored(against):
        titled = None
        # The title of raw observations is often that of the pmf's symbols, and not of its values.
        is_unlike = args.samples and not args.against_samples
        with contextlib.suppress(InputError if is_unlike else ColumnError):
            titled = _pmf(args, shared)
        if titled is not None:
            return _counts(args, layout, titled, its_columns=not own.picked)
    try:
        pmf = _pmf(args, own)
    except ColumnError as error:
        # A column's number goes to the pmf only where it needs one, and its table is as wide.
        if by_title or own.picked or not layout.picked or not is_stored(against):
            raise
        seen, pmf = _counts(args, layout, _pmf(args, shared))
        if seen.width != pmf.width:
            raise error from None
        return seen, pmf
    return _counts(args, layout, pmf)


def read_alone(source: str, layout: Layout) -> Reading:
    """Read a pmf that has no flags of its own for its columns."""
    try:
        return read(source, layout._replace(column=None, symbol_column=None, header=None))
    except InputError as error:
        if not _OWN_FLAG.search(str(error)):
            raise
        remedy = "give it two columns, headed symbol,weight"
        raise InputError(f"{str(error).partition('; ')[0]}; {remedy}") from None


def as_read(counts: Reading, pmf: Reading | None = None, matched: str = "") -> list[str]:
    sides = {"Counts": counts.how, "Pmf": pmf.how if pmf else ""}
    lines = [f"{name} read from: {printable(how)}" for name, how in sides.items() if how]
    return [*lines, f"Symbols matched by {matched}"] if matched else lines


def refuse_another_encoding(symbols: Iterable[str], pmf: Reading, how: str = "") -> None:
    """Any bytes pass for Windows-1252, so a file in another code page gives symbols of nonsense."""
    known = {*map(spelling_of, pmf.values)}
    odd = [symbol for symbol in symbols if not (symbol.isascii() or symbol in known)]
    if odd and names_of(pmf.values) and WINDOWS in pmf.how + how:
        doubt = f"the pmf lacks {listed(odd)}, which may be from a file in another encoding"
        raise InputError(f"{doubt}; save both files in UTF-8")


def _or_else(own: Layout, other: Layout) -> Layout:
    return Layout._make(b if a is None else a for a, b in zip(own, other, strict=True))


def _counts(
    args: argparse.Namespace, layout: Layout, pmf: Reading, its_columns: bool = False
) -> tuple[Reading, Reading]:
    """With `its_columns`, the titles may be the pmf's alone."""
    names = names_of(pmf.values)
    known = names if args.samples else None
    try:
        return read(args.counts, layout, known), pmf
    except ColumnError as error:
        if its_columns and is_stored(args.counts):
            with contextlib.suppress(ColumnError):
                bare = layout._replace(column=None, symbol_column=None)
                return read(args.counts, bare, known), pmf
        if not (args.samples or layout.symbol_column) and is_stored(args.counts):
            # A first column of numbers has the symbols, if they are all the pmf's.
            with contextlib.suppress(InputError):
                counts = read(args.counts, layout._replace(symbol_column="1"))
                if len(counts.values) > 1 and names.issuperset(counts.values):
                    return counts, pmf
        raise InputError(str(error)) from None


def _pmf(args: argparse.Namespace, layout: Layout) -> Reading:
    return read_beside(args.against, layout, "against", args.against_samples)


def read_beside(source: str, layout: Layout, prefix: str, raw: bool = False) -> Reading:
    """Read a second source, whose flags begin with `prefix`."""
    try:
        return read(source, layout, () if raw else None)
    except InputError as error:
        error.args = (_OWN_FLAG.sub(rf"--\1{prefix}-\2", str(error)),)
        raise
