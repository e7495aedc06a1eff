"""What `watch` holds its stream against: a pmf, a reference sample, or neither."""

import argparse
import contextlib
import math
from typing import Any, NamedTuple

from jaxbound import _data
from jaxbound._core.errors import InputError, log
from jaxbound._data.symbols import respelled
from jaxbound._read.columns import is_titled_values
from jaxbound._read.layout import Layout, Reading, Wanted
from jaxbound._read.numerals import is_numeral
from jaxbound._read.pmf import is_name, is_text_file
from jaxbound._read.reader import read_table
from jaxbound._read.source import is_stored
from jaxbound._testing.doubts import checked_reference
from jaxbound.cli import _options, _sides

# So many rows, with at most half as many symbols, are raw observations.
_FEWEST_RAW = 10


class Baseline(NamedTuple):
    """`values` has each symbol once, and `options` are the monitor's."""

    reading: Reading
    values: dict[str, float]
    is_pmf: bool
    options: dict[str, Any]


def read_baseline(args: argparse.Namespace) -> Baseline:
    columns = args.against_column, args.against_symbol_column
    layout = Layout(*columns, args.decimal, args.against_header, args.missing, args.totals)
    if args.against is not None:
        reading = _read_against(args, layout)
        given = _data.named_pmf(reading.values, args.normalize)
    elif args.exact_reference:
        raise InputError("--exact-reference goes with --against")
    elif args.reference is not None:
        reading = _read_sample(args, layout)
        given = _data.named_counts(reading.values, "the reference")
    else:
        return Baseline(Reading({}), {}, False, {})
    given, is_pmf = respelled(given), args.against is not None
    weights, symbols = given.values.tolist(), given.symbols or tuple(reading.values)
    values = dict(zip(symbols, weights, strict=True))
    if len(values) == len(reading.values):
        # Its class says whether its keys only number the weights.
        values = type(reading.values)(values)
    is_exact = is_pmf and _options.exact_reference(args)
    if is_pmf and not is_exact and (given.is_tally or checked_reference(given, is_exact)):
        # Percentages and even splits are seldom counted. An alarm against them is checked.
        is_pmf = not given.is_tally and (sum(weights) in (1, 100) or len({*weights}) == 1)
        if not is_pmf:
            note = "%r is taken for a sample of %s draws; pass --exact-reference if it is the pmf"
            log.warning(note, args.against, f"{sum(weights):,.0f}")
    side = {"w": dict(values), "exact_reference": is_exact} if is_pmf else {"reference": {**values}}
    return Baseline(reading, values, is_pmf, side | {"normalize": True})


def _read_against(args: argparse.Namespace, layout: Layout) -> Reading:
    """It holds raw observations if the stream's column repeats in it, or if it has no weights."""
    source, tally = args.against, None
    if is_text_file(source) and is_stored(source) and not (layout.picked or args.against_samples):
        with contextlib.suppress(InputError):
            if not _has_counts(source, layout):
                tally = _sides.read_beside(source, _as_raw(args, layout), "against", raw=True)
    if tally is None or not _repeats(tally):
        return _sides.read_beside(source, layout, "against", args.against_samples)
    if args.column and not args.column.isdecimal():
        return tally
    try:
        weights = _sides.read_beside(source, layout, "against")
    except InputError:
        # A column of weights with a slip in it must keep its own message.
        if tally.width == 1 and any(map(is_numeral, tally.values)):
            raise
        return tally
    are_shares = math.isclose(sum(weights.values.values()), 1, rel_tol=0.01)
    if args.column and not (are_shares or _options.exact_reference(args)):
        remedy = "pass it as --reference if they are, or pick its weights with --against-column"
        raise InputError(f"{source!r}: its rows may be raw observations; {remedy}")
    return weights


def _as_raw(args: argparse.Namespace, layout: Layout) -> Layout:
    """Raw observations are laid out as the stream is, unless their own flags say otherwise."""
    header = args.header if layout.header is None else layout.header
    return layout._replace(column=layout.column or args.column, header=header)


def _repeats(tally: Reading) -> bool:
    return bool(tally.values.total() >= max(_FEWEST_RAW, 2 * len(tally.values)))


def _read_sample(args: argparse.Namespace, layout: Layout) -> Reading:
    source, as_raw = args.reference, _as_raw(args, layout)
    if is_name(source):
        raise InputError(f"{source.strip()!r} names a pmf, and no sample; pass it as --against")
    if args.against_samples or not (is_text_file(source) and is_stored(source)):
        raw = args.against_samples
        return _sides.read_beside(source, as_raw if raw else layout, "against", raw)
    tally = fault = None
    if not (layout.symbol_column or _has_counts(source, as_raw)):
        try:
            tally = _sides.read_beside(source, as_raw, "against", raw=True)
        except InputError as error:
            fault = error
        else:
            if _repeats(tally):
                return tally
    try:
        counts = _sides.read_beside(source, layout, "against")
    except InputError as error:
        if tally is not None and tally.width == 1:
            return tally
        if fault is None:
            raise
        raise InputError(f"as observations, {fault}. As counts, {error}") from None
    if counts.may_be_raw:
        remedy = "pass --against-samples if they are, or title the columns symbol,count"
        raise fault or InputError(f"{source!r}: its rows look like raw observations; {remedy}")
    return counts


def _has_counts(source: str, layout: Layout) -> bool:
    with contextlib.suppress(InputError, OSError, EOFError):
        table = read_table(source, Wanted(layout, (), layout.picked, only_picked=True))
        return any(is_titled_values(table, place) for place in range(table.width))
    return False
