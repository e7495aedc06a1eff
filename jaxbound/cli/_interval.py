"""`jaxbound interval`."""

import argparse
import dataclasses
import math
from typing import Any, NamedTuple

import numpy as np

import jaxbound
from jaxbound import _data
from jaxbound._core.errors import InputError
from jaxbound._core.progress import progress_bar
from jaxbound._core.text import listed, printable, rounded_down, rounded_up, shortened
from jaxbound._data.matching import aligned, matched_by
from jaxbound._data.tables import checked_table, with_inputs
from jaxbound._data.weights import checked_unseen
from jaxbound._read.pmf import is_name, read
from jaxbound._write.output import check_outputs
from jaxbound._write.picture import picture_format, write_picture
from jaxbound.cli import _printing, _sides
from jaxbound.cli._arguments import read_delta, read_layout
from jaxbound.cli._every_n import read_looks, what_to_keep
from jaxbound.results import ProportionsResult, QuantityResult

_LONGEST_SYMBOL = 24
_TITLES = {"entropy": "entropy", "kl": "D(w‖q)", "tv": "total variation"}
_TITLES |= {"information": "information", "capacity": "capacity"}
_ANY_ALPHABET = "These hold whatever other symbols are possible; --unseen says how many there are."
# In bits, an end is moved by more than the rounding of ln 2 and of the quotient.
_PAST_ROUNDING = 2.0**-50


class _Answer(NamedTuple):
    """A result, with the counts that it rests on, and what was read and assumed."""

    result: Any
    counts: np.ndarray
    notes: list[str]
    rows: tuple[str, ...] | None = None


def run_interval(args: argparse.Namespace) -> None:
    delta, looks = read_delta(args.delta), read_looks(args)
    _check_flags(args)
    with progress_bar("proving the interval"):
        is_channel = args.of in ("information", "capacity")
        ask = _of_a_table if is_channel else _of_counts
        result, counts, notes, inputs = ask(args, delta, looks)
    problem = {"k": counts.shape[-1], "n": int(counts.sum()), "delta": delta}
    if args.plot is not None:
        write_picture(
            args.plot, jaxbound.plot.interval_summary(result, delta, _TITLES.get(args.of))
        )
    if args.json:
        fields = {field.name: getattr(result, field.name) for field in dataclasses.fields(result)}
        _printing.print_json(
            fields | {"status": result.status, "of": args.of, "rows": inputs} | problem | looks
        )
        return
    listing = _proportions(result, args.top) if args.of == "proportions" else _ends(result, args.of)
    rows, claim = listing
    findings = [*notes, "", f"Proved, with a probability of at least 1 − {delta}: {claim}"]
    if looks:
        fixed = "k" if args.against is None else "k, the same pmf"
        findings += [
            "That probability is for the intervals at every N at once.",
            what_to_keep(looks, "inputs and outputs" if is_channel else fixed),
        ]
    givens = dict(zip(("k", "N", "δ"), problem.values(), strict=True))
    _printing.print_report(args.counts, givens, rows, findings)


def _check_flags(args: argparse.Namespace) -> None:
    if (args.against is None) == (args.of in ("kl", "tv")):
        raise InputError("--against goes with --of kl and tv; for --of information, pass --inputs")
    if args.inputs is not None and args.of != "information":
        raise InputError("--inputs goes with --of information alone")
    if args.anytime and args.of == "proportions":
        raise InputError("--of proportions is for one N that is fixed in advance, not --anytime")
    if is_name(args.counts):
        raise InputError(f"{args.counts.strip()!r} names a pmf; give the counts that were seen")
    if args.top < 0:
        raise InputError(f"--top must be 0 or more, not {args.top}")
    if args.plot is not None:
        picture_format(args.plot)
        check_outputs([args.plot], *filter(None, (args.counts, args.against, args.inputs)))


def _of_counts(args: argparse.Namespace, delta: float, looks: dict[str, Any]) -> _Answer:
    result: Any
    if args.against is None:
        seen = read(args.counts, read_layout(args), () if args.samples else None)
        ask = jaxbound.entropy_interval if args.of == "entropy" else jaxbound.proportion_intervals
        result, notes = ask(seen.values, delta, unseen=args.unseen, **looks), _sides.as_read(seen)
        counts = _data.named_counts(seen.values)
        if counts.is_tally and args.unseen is None:
            return _Answer(result, counts.values, [*notes, _ANY_ALPHABET])
    else:
        seen, pmf = _sides.read_sides(args)
        sides = _data.named_counts(seen.values), _data.named_pmf(pmf.values, args.normalize)
        (counts, q), notes = aligned(*sides), _sides.as_read(seen, pmf, matched_by(*sides))
        lacking = [
            str(name) for name, weight in zip(q.symbols or (), q.values, strict=True) if not weight
        ]
        _sides.refuse_another_encoding([seen, pmf], lacking)
        notes += [f"The pmf gives no weight to {listed(lacking)}."] * bool(lacking)
        options: Any = {"unseen": checked_unseen(counts, args.unseen), "normalize": True} | looks
        result = jaxbound.divergence_interval(counts.values, q.values, delta, args.of, **options)
    every = _data.with_unseen(counts, args.unseen).values
    return _Answer(result, every, [*notes, _assumption(every, "symbols")])


def _of_a_table(args: argparse.Namespace, delta: float, looks: dict[str, Any]) -> _Answer:
    # Only a table is worth the wait for pandas.
    from jaxbound._read.crosstab import read_crosstab

    if args.counts.strip() == "-" == (args.inputs or "").strip():
        raise InputError("standard input can be the table or the inputs, but not both; name a file")
    seen = read_crosstab(args.counts, read_layout(args), args.samples)
    table = checked_table(seen.values, args.unseen, keep_sums=args.totals == "keep")
    counts, notes = table.values, _sides.as_read(seen)
    if args.inputs is None:
        result = getattr(jaxbound, f"{args.of}_interval")(counts, delta, **looks)
    else:
        given = _sides.read_alone(args.inputs, read_layout(args))
        notes += [f"Inputs read from: {printable(given.how)}"] * bool(given.how)
        counts, inputs = with_inputs(table, given.values, args.normalize)
        result = jaxbound.information_interval(counts, delta, inputs, normalize=True, **looks)
    is_pairs = args.of == "information" and args.inputs is None
    totals = (
        "totals that may depend on past outputs"
        if looks
        else "totals that do not depend on the outputs"
    )
    design = "one sample of pairs" if is_pairs else totals
    named = f" ({listed(table.rows)})" if table.rows else ""
    notes += [
        f"Assumed: {len(counts):,} inputs{named}, with {design}.",
        _assumption(counts, "outputs"),
    ]
    if result.inputs is not None:
        names = table.rows or [str(row + 1) for row in range(len(counts))]
        best = np.argsort(-result.inputs, kind="stable")[: args.top or None]
        shares = (f"{shortened(names[i], _LONGEST_SYMBOL)}: {result.inputs[i]:.3f}" for i in best)
        notes.append(f"Inputs that reach the lower end: {', '.join(shares)}")
    return _Answer(result, counts, notes, table.rows)


def _assumption(counts: np.ndarray, what: str) -> str:
    return f"Assumed: only these {counts.shape[-1]:,} {what} are possible; --unseen adds more."


def _ends(result: QuantityResult, of: str) -> tuple[list[list[str]], str]:
    lower, upper = float(result.lower), float(result.upper)
    rows = [["bound", "" if of == "tv" else "nats", "bits", ""]]
    for name, value, written, side, note in (
        ("upper", upper, rounded_up, 1, ""),
        ("estimate", float(result.estimate), "{:.6g}".format, 0, "not a bound"),
        ("lower", lower, rounded_down, -1, ""),
    ):
        bits = value / math.log(2) * (1 + side * _PAST_ROUNDING)
        rows.append([name, written(value), written(bits), note])
    rows = [[name, nats, note] for name, nats, _, note in rows] if of == "tv" else rows
    return rows, f"{rounded_down(lower)} ≤ {_TITLES[of]} ≤ {rounded_up(upper)}"


def _proportions(result: ProportionsResult, top: int) -> tuple[list[list[str]], str]:
    rows = [["symbol", "observed", "lower", "estimate", "upper", ""]]
    shown = np.sort(np.argsort(-result.observed, kind="stable")[: top or None])
    for i in shown:
        name, seen = shortened(result.symbols[i], _LONGEST_SYMBOL), str(result.observed[i])
        lower, upper = rounded_down(result.lower[i]), rounded_up(result.upper[i])
        rows.append([name, seen, lower, f"{result.estimate[i]:.6g}", upper, ""])
    if rest := len(result.symbols) - shown.size:
        seen = str(result.n - result.observed[shown].sum())
        rows.append([f"({rest:,} more)", seen, "", "", "", "--top 0 lists them"])
    return rows, "every symbol's probability is in its interval"
