"""`jaxbound interval`."""

import argparse
import dataclasses
from typing import Any

import jaxbound
from jaxbound import _data
from jaxbound._core.errors import InputError
from jaxbound._core.progress import progress_bar
from jaxbound._core.text import listed
from jaxbound._data.matching import aligned, matched_by
from jaxbound._data.tables import checked_table, with_inputs
from jaxbound._data.weights import checked_unseen
from jaxbound._intervals.results import QUANTITY_TITLES
from jaxbound._read.channel import read_channel
from jaxbound._read.pmf import is_name, read
from jaxbound._write.picture import write_picture
from jaxbound.cli import _options, _printing, _sides
from jaxbound.cli._arguments import read_delta, read_layout
from jaxbound.results import ProportionsResult, QuantityResult

# A result, and the lines that say what was read.
_Answer = tuple[QuantityResult | ProportionsResult, list[str]]


def run_interval(args: argparse.Namespace) -> None:
    delta, looks = read_delta(args.delta), _options.read_looks(args)
    _check_flags(args)
    with progress_bar("proving the interval"):
        if args.of in ("information", "capacity"):
            result, notes = _of_a_table(args, delta, looks)
        elif args.of in ("kl", "tv"):
            result, notes = _of_a_divergence(args, delta, looks)
        else:
            result, notes = _of_counts(args, delta, looks)
    if args.plot is not None:
        figure = jaxbound.plot.interval_summary(result, delta, QUANTITY_TITLES.get(args.of))
        write_picture(args.plot, figure)
    _printing.print_result(args, result, args.counts, notes)


def _check_flags(args: argparse.Namespace) -> None:
    if (args.against is None) == (args.of in ("kl", "tv")):
        raise InputError("--against goes with --of kl and tv; for --of information, pass --inputs")
    if args.inputs is not None and args.of != "information":
        raise InputError("--inputs goes with --of information alone")
    if args.anytime and args.of == "proportions":
        raise InputError("--of proportions is for one N that is fixed in advance, not --anytime")
    if is_name(args.counts):
        raise InputError(f"{args.counts.strip()!r} names a pmf; give the counts that were seen")
    _options.check_report(args, args.counts, args.against, args.inputs)


def _of_counts(args: argparse.Namespace, delta: float, looks: dict[str, Any]) -> _Answer:
    seen = read(args.counts, read_layout(args), () if args.samples else None)
    ask = jaxbound.entropy_interval if args.of == "entropy" else jaxbound.proportion_intervals
    return ask(seen.values, delta, unseen=args.unseen, **looks), _sides.as_read(seen)


def _of_a_divergence(args: argparse.Namespace, delta: float, looks: dict[str, Any]) -> _Answer:
    seen, pmf = _sides.read_sides(args)
    sides = _data.named_counts(seen.values), _data.named_pmf(pmf.values, args.normalize)
    (counts, q), notes = aligned(*sides), _sides.as_read(seen, pmf, matched_by(*sides))
    weights = zip(q.symbols or (), q.values, strict=True)
    if lacking := [str(name) for name, weight in weights if not weight]:
        notes.append(f"The pmf gives no weight to {listed(lacking)}.")
    options: Any = {"unseen": checked_unseen(counts, args.unseen), "normalize": True} | looks
    return jaxbound.divergence_interval(counts.values, q.values, delta, args.of, **options), notes


def _of_a_table(args: argparse.Namespace, delta: float, looks: dict[str, Any]) -> _Answer:
    if args.counts.strip() == "-" == (args.inputs or "").strip():
        raise InputError("standard input can be the table or the inputs, but not both; name a file")
    seen = read_channel(args.counts, read_layout(args), args.samples)
    table = checked_table(seen.values, args.unseen, keep_sums=args.totals == "keep")
    counts, notes = table.values, _sides.as_read(seen)
    if args.inputs is None:
        result = getattr(jaxbound, f"{args.of}_interval")(counts, delta, **looks)
    else:
        given = _sides.read_alone(args.inputs, read_layout(args))
        if given.how:
            notes.append(f"Inputs read from: {given.how}")
        counts, inputs = with_inputs(table, given.values, args.normalize)
        result = jaxbound.information_interval(counts, delta, inputs, normalize=True, **looks)
    return dataclasses.replace(result, given=result.given | {"rows": table.rows}), notes
