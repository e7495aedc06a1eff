"""The two sides of `jaxbound test`, and which of them the flags about tables describe."""

import argparse
import contextlib
import os
import re
from collections.abc import Mapping

from jaxbound._errors import InputError
from jaxbound._files.layout import Layout, MissingColumnError
from jaxbound._files.pmf import is_name, is_text_file, load_samples, read_weights
from jaxbound.cli._arguments import read_layout

Values = Mapping[str, float]
_OWN_FLAG = re.compile(r"--(no-)?(column|symbol-column|header)")


def read_sides(args: argparse.Namespace) -> tuple[Values, Values]:
    """Return the counts and the pmf. A column's title goes to each table that has it."""
    layout, counts, against = read_layout(args), args.counts, args.against
    if counts.strip() == against.strip() == "-":
        raise InputError("standard input can be the counts or the pmf, but not both")
    if is_name(counts) and not args.samples:
        remedy = "the counts go first, and it after --against"
        raise InputError(f"{counts.strip()!r} names a pmf; {remedy}")
    columns = args.against_column, args.against_symbol_column
    own = Layout(*columns, decimal=layout.decimal, header=args.against_header)
    one_file = os.path.isfile(counts) and os.path.realpath(counts) == os.path.realpath(against)
    if one_file and own.column is None:
        raise InputError("the counts and the pmf are one file; pick the pmf with --against-column")
    if not is_text_file(counts) and not args.samples:
        listed = read_weights(counts, Layout(decimal=layout.decimal))
        return listed, read_weights(against, own.or_else(layout))

    pmf, its_columns = _pmf_beside_a_table(against, own, layout)
    try:
        return _counts(args, layout, pmf), pmf
    except MissingColumnError:
        if not its_columns or counts.strip() == "-":
            raise
        return _counts(args, layout.without_columns(), pmf), pmf


def _counts(args: argparse.Namespace, layout: Layout, pmf: Values) -> Values:
    if not args.samples:
        return read_weights(args.counts, layout)
    return load_samples(args.counts, column=layout.column, header=layout.header, known=pmf)


def _pmf_beside_a_table(source: str, own: Layout, counts: Layout) -> tuple[Values, bool]:
    """Also say whether it has the columns that were asked for, by title, in the counts."""
    by_title = counts.picked and not any(map(str.isdecimal, counts.picked))
    try:
        # Standard input cannot be read a second time.
        if by_title and source.strip() != "-":
            with contextlib.suppress(MissingColumnError):
                pmf = read_weights(source, own.or_else(counts._replace(header=None)))
                return pmf, not own.picked
        return read_weights(source, own), False
    except InputError as error:
        raise InputError(_OWN_FLAG.sub(r"--\1against-\2", str(error))) from None
